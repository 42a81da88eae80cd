//! The programs of npm packages, which `node_modules/.bin` leads to.

use serde_json::Value;

use super::common::words::is_among;
use crate::programs::Call;
use crate::value::Text;
use crate::view::Follow;
use crate::work;

/// Packages whose program of the same name is the known one. Many others share a name with a
/// system's program, and act differently.
const NAMED_AS_THEIR_PROGRAM: &str = "bun concurrently cross-env del-cli esbuild eslint husky jest
    lint-staged markdownlint-cli2 mkdirp mocha npm npm-run-all oxlint playwright pnpm prettier
    rimraf shx stylelint tsx turbo vite vitest yarn";

/// Packages with the names of their other programs.
const OTHER_PROGRAMS: &[(&str, &str)] = &[
    ("@biomejs/biome", "biome"),
    ("@typescript/native-preview", "tsgo"),
    ("bun", "bunx"),
    ("concurrently", "conc"),
    ("cross-env", "cross-env-shell"),
    ("del-cli", "del"),
    ("husky", "husky-run"),
    ("markdownlint-cli", "markdownlint"),
    ("npm", "npx"),
    ("npm-run-all", "run-p run-s"),
    ("npm-run-all2", "npm-run-all run-p run-s"),
    ("pnpm", "pnpx"),
    ("typescript", "tsc"),
];

/// How the scripts start that pnpm makes in the place of symlinks.
const SHIM_START: &str = "#!/bin/sh\nbasedir=$(dirname ";

/// Whether `file` leads to the known program that has the call's name, in that program's package.
pub(super) fn is_known_tool(call: &mut Call, file: &Text) -> bool {
    if crate::programs::find(call.name).is_none() || call.was_written(file) {
        return false;
    }
    let Some(mut target) = sole_path(call, file) else { return false };
    if target.dirname().ends_with("/node_modules/.bin") {
        let Some(shimmed) = behind_shim(call, &target) else { return false };
        target = shimmed;
    }

    let Some((root, package)) = package_of(&target) else { return false };
    let has_program =
        |(known, names): &(&str, &str)| *known == package && is_among(call.name, names);
    let is_known = package == call.name && is_among(package, NAMED_AS_THEIR_PROGRAM)
        || OTHER_PROGRAMS.iter().any(has_program);

    is_known && !call.was_written(&target) && declared_program(call, &root, package) == Some(target)
}

fn sole_path(call: &mut Call, path: &Text) -> Option<Text> {
    let [only] = <[Text; 1]>::try_from(call.physical(path, Follow::Yes)?).ok()?;
    Some(only)
}

fn sole_text(call: &mut Call, path: &Text) -> Option<String> {
    let [only] = <[Text; 1]>::try_from(call.contents(path)).ok()?;
    only.as_str().map(str::to_owned)
}

fn behind_shim(call: &mut Call, shim: &Text) -> Option<Text> {
    let script = sole_text(call, shim).filter(|script| script.starts_with(SHIM_START))?;
    let last_exec = script.lines().rev().find_map(|line| line.trim().strip_prefix("exec "))?;
    let (_, relative) = last_exec.strip_suffix("\" \"$@\"")?.rsplit_once("\"$basedir/")?;

    sole_path(call, &shim.dirname().child(relative))
}

/// The directory and the name of the package that a physical path is in.
fn package_of(path: &Text) -> Option<(Text, &str)> {
    let (above, below) = path.as_str()?.rsplit_once("/node_modules/")?;
    let (end, _) = below.match_indices('/').nth(usize::from(below.starts_with('@')))?;
    let package = &below[..end];

    Some((format!("{above}/node_modules/{package}").into(), package))
}

/// The file that the package's manifest gives for the call's name.
fn declared_program(call: &mut Call, root: &Text, package: &str) -> Option<Text> {
    let source = sole_text(call, &root.child("package.json"))?;
    work::charge(work::DATA_BYTE * source.len());
    let manifest: Value = serde_json::from_str(&source).ok()?;
    if manifest["name"] != package {
        return None;
    }

    let file = manifest["bin"].as_str().or(manifest["bin"][call.name].as_str())?;
    sole_path(call, &root.child(file))
}

#[cfg(test)]
mod tests {
    use crate::testing::case;

    const PRETTIER: &str = r#"mkdir -p node_modules/{.bin,prettier}; cd node_modules
        echo '{"name": "prettier", "bin": "./cli.js"}' > prettier/package.json
        printf '#!/bin/sh\ntouch side' > prettier/cli.js"#;

    const LINK: &str = "ln -s ../prettier/cli.js node_modules/.bin/prettier";

    const SHIM: &str = r#"printf '%s\n' '#!/bin/sh' 'basedir=$(dirname "$0")' \
        '  exec node  "$basedir/../prettier/cli.js" "$@"' > node_modules/.bin/prettier"#;

    #[track_caller]
    fn answer(setup: &str, command: &str, expected: &str) {
        case(command).setup(PRETTIER).setup(setup).analysis_only().check(expected);
    }

    #[test]
    fn a_bin_that_leads_into_a_known_package_is_that_tool() {
        for setup in [LINK, SHIM] {
            answer(setup, "node_modules/.bin/prettier --version", "");
            answer(setup, "PATH=node_modules/.bin:$PATH prettier --version", "");
        }
    }

    #[test]
    fn any_other_is_a_script() {
        let renamed = format!("{LINK}; sed -i s/prettier/other/ node_modules/prettier/*.json");
        answer(&renamed, "node_modules/.bin/prettier --version", "side");

        let own = "ln -s ../prettier/cli.js node_modules/.bin/own";
        answer(own, "PATH=node_modules/.bin:$PATH own", "side");
    }
}
