//! prettier, biome and eslint.

use Role::*;
use serde_json::Value;

use super::survey::{Search, Survey, holds, paths, paths_or_here};
use super::{rewrite, unknown_subcommand};
use crate::programs::Common::Overwrites;
use crate::programs::framework::common::settings::{is_code, read_settings};
use crate::programs::framework::common::surroundings::{refuse_settings, under, upwards};
use crate::programs::{Call, Options, Outcome, Stop, meanings, roles};
use crate::value::Text;
use crate::view::{Follow, Kinds};

roles! {
    enum Role { Informs, InputName, Config, NoConfig, Writes, Caches, CacheFile, AsksGit }
}

const PRETTIER: Options<Role> = Options::anywhere(
    "-c --check, -l --list-different, -u --ignore-unknown, --no-editorconfig, --ignore-path=,
     --log-level --loglevel=, --parser=, --print-width=, --tab-width=, --use-tabs, --no-semi,
     --single-quote, --jsx-single-quote, --trailing-comma=, --no-bracket-spacing,
     --bracket-same-line, --arrow-parens=, --prose-wrap=, --end-of-line=, --quote-props=,
     --no-error-on-unmatched-pattern, --no-color, --cache-strategy=",
)
.with(meanings! {
    "-w --write" => Writes,
    "--config=" => Config,
    "--no-config" => NoConfig,
    "--stdin-filepath=" => InputName,
    "--cache" => Caches,
    "--cache-location=" => CacheFile,
    "-v --version, -h --help" => Informs,
});

const BIOME: Options<Role> = Options::anywhere(
    "--unsafe, --since=, --verbose, --colors=, --reporter=, --max-diagnostics=,
     --diagnostic-level=, --error-on-warnings, --no-errors-on-unmatched, --files-ignore-unknown=,
     --formatter-enabled=, --linter-enabled=, --assist-enabled=, --organize-imports-enabled=,
     --indent-style=, --indent-width=, --line-width=, --only=, --skip=, --config-path=,
     --stdin-file-path=, -h --help",
)
.with(meanings! {
    "--write --fix --apply --apply-unsafe" => Writes,
    "--staged, --changed" => AsksGit,
});

const ESLINT: Options<Role> = Options::anywhere(
    "--fix-dry-run, --fix-type=, --ext=, -c --config=, -f --format=, --quiet, --max-warnings=,
     --rule=, --ignore-pattern=, --no-ignore, --color, --no-color,
     --report-unused-disable-directives, --no-warn-ignored",
)
.with(meanings! {
    "--fix" => Writes,
    "-o --output-file=" => Overwrites,
    "--cache" => Caches,
    "-v --version, -h --help" => Informs,
});

pub(super) const ANY_FILE: Search =
    Search { skipped: ".git node_modules", ..Search::for_files("*") };

pub(super) fn prettier(call: &mut Call) -> Outcome {
    let parsed = PRETTIER.parse(call)?;
    call.may_read_stdin();
    refuse_settings(call, &["NODE_OPTIONS", "PRETTIER_EXPERIMENTAL_CLI"]);
    if parsed.has(Informs) {
        return Ok(());
    }
    let search =
        Search { configs: ".prettierrc prettier.config. package.json package.yaml", ..ANY_FILE };
    let mut survey = with_patterns(call, &search, &paths(&parsed.operands));
    if let Some(file) = parsed.value(InputName) {
        search.climb(call, &file.dirname(), &mut survey);
    }
    survey.configs.extend(parsed.value(Config).map(|arg| arg.text.clone()));
    if !parsed.has(NoConfig)
        && let Some(config) = survey.configs.iter().find(|config| loads_code(call, config))
    {
        call.report(Stop::code(format!("prettier may load code through {config}")));
    }
    if parsed.has(Writes) {
        rewrite(call, &survey.files);
    }

    match parsed.value(CacheFile) {
        _ if parsed.operands.is_empty() => {}
        Some(file) => write_cache(call, file),
        None => use_default_cache(call, parsed.has(Caches))?,
    }
    Ok(())
}

fn write_cache(call: &mut Call, file: &Text) {
    call.create_dirs(&file.dirname());
    call.write(file);
}

/// A run of prettier that does not use its cache removes it.
fn use_default_cache(call: &mut Call, keeps: bool) -> Outcome {
    let mut directories = Vec::from_iter(under(call, "CACHE_DIR", "prettier"));
    if let Some(manifest) = upwards(call, "package.json")?.first() {
        let modules = manifest.dirname().child("node_modules");
        directories.push(modules.child(".cache/prettier"));

        // Before 3.1.1, any run makes the directory.
        let installed = read_settings(call, &modules.child("prettier/package.json"))?;
        let numbers = installed["version"].as_str().unwrap_or_default().split('.');
        if numbers.map(|number| number.parse().unwrap_or(0)).lt([3, 1, 1]) {
            directories.iter().for_each(|directory| call.create_dirs(directory));
        }
    }

    let temporary = call.setting("TMPDIR").unwrap_or_else(|| "/tmp".into());
    let is_in_package = !directories.is_empty();
    for (directory, is_used) in
        directories.into_iter().map(|own| (own, true)).chain([(temporary, !is_in_package)])
    {
        let file = directory.child(".prettier-cache");
        if keeps && is_used {
            write_cache(call, &file);
        } else if call.kinds(&file, Follow::No) != Kinds::MISSING {
            call.remove(&file);
        }
    }
    Ok(())
}

/// Whether a config is code, names plugins, or is only the name of a module to load instead.
fn loads_code(call: &mut Call, config: &Text) -> bool {
    let is_manifest = config.basename().starts_with("package.");
    match read_settings(call, config) {
        Ok(manifest) if is_manifest => names_module(&manifest["prettier"]),
        // TOML reads as one long string, if at all.
        Ok(settings) if !config.ends_with(".toml") => names_module(&settings),
        _ if is_code(config) => true,
        _ => call.contents(config).iter().any(|text| match text.as_str() {
            Some(text) if is_manifest => text.contains("prettier"),
            text => !text.is_some_and(is_plain_table),
        }),
    }
}

fn names_module(settings: &Value) -> bool {
    let mut overrides = settings["overrides"].as_array().into_iter().flatten();
    // Before version 3, a parser can be a file.
    let loads = |options: &Value| {
        !options["plugins"].is_null()
            || options["parser"].as_str().is_some_and(|name| name.contains(['.', '/']))
    };
    settings.is_string() || loads(settings) || overrides.any(|entry| loads(&entry["options"]))
}

/// For the formats that are not parsed, such as JSON5.
fn is_plain_table(text: &str) -> bool {
    let is_remark = |line: &&str| {
        line.is_empty() || ["#", "//", "---"].iter().any(|start| line.starts_with(start))
    };
    let mut lines = text.lines().map(|line| line.trim_matches(['\u{feff}', ' ', '\t']));
    let is_table = lines.find(|line| !is_remark(line)).is_none_or(|line| {
        line.starts_with(['{', '['])
            || line.contains(": ")
            || line.contains('=')
            || line.ends_with(':')
    });
    is_table && !text.contains("plugins")
}

/// Searches for operands that may be globs. One stands for all files below its fixed start that
/// end as it does.
pub(super) fn with_patterns(call: &mut Call, search: &Search, operands: &[Text]) -> Survey {
    let is_wild = |byte: &u8| b"*?[]{}()!\\".contains(byte);
    let (patterns, names): (Vec<_>, Vec<_>) = operands.iter().cloned().partition(|operand| {
        operand.outline().iter().any(is_wild)
            && call.kinds(operand, Follow::No).may_be(Kinds::MISSING)
    });
    let mut survey = search.run(call, &names);
    for pattern in patterns.iter().filter(|pattern| !pattern.starts_with("!")) {
        let bytes = pattern.outline();
        let wild = bytes.iter().position(is_wild).unwrap_or_default();
        let fixed =
            bytes[..wild].iter().rposition(|&byte| byte == b'/').map_or(0, |slash| slash + 1);
        let rest = &bytes[fixed..];
        if !pattern.is_tame() || holds(rest, "..") || holds(rest, "{/") || holds(rest, ",/") {
            call.report(Stop::value(format!(
                "{}: what {pattern} matches is not worked out",
                call.name
            )));
        }
        let root = if fixed == 0 { ".".into() } else { pattern.slice(0..fixed) };
        let recursive = rest.contains(&b'/') || holds(rest, "**");
        // Braces are expanded first, and a name out of them may be a symlink.
        let search = Search { recursive, follows_directory_links: rest.contains(&b'{'), ..*search };
        let mut found = search.run(call, &[root]);
        let endings = endings(bytes, is_wild);
        found
            .files
            .retain(|file| file.known().is_none() || endings.iter().any(|it| file.ends_with(it)));
        survey.files.append(&mut found.files);
        survey.configs.append(&mut found.configs);
    }
    survey
}

/// How the matches of a glob may end.
fn endings(pattern: &[u8], is_wild: impl Fn(&u8) -> bool) -> Vec<&[u8]> {
    let list = pattern.strip_suffix(b"}").and_then(|rest| rest.rsplit(|&byte| byte == b'{').next());
    match list.filter(|list| !list.iter().any(&is_wild)) {
        Some(list) => list.split(|&byte| byte == b',').collect(),
        None => pattern.rsplit(is_wild).take(1).collect(),
    }
}

pub(super) fn biome(call: &mut Call) -> Outcome {
    let Some((subcommand, args)) = call.args.split_first() else { return Ok(()) };
    match subcommand.as_str() {
        Some("check" | "format" | "lint" | "ci") => {}
        Some("--version" | "-V" | "version" | "--help" | "-h") => return Ok(()),
        _ => return Err(unknown_subcommand(call)),
    }
    let parsed = BIOME.parse_args(call, args)?;
    call.may_read_stdin();
    refuse_settings(call, &["NODE_OPTIONS", "BIOME_BINARY", "BIOME_LOG_FILE", "BIOME_LOG_PATH"]);
    if parsed.has(Writes) {
        let mut roots = paths_or_here(&parsed.operands);
        // Without paths it starts from its config's directory.
        if parsed.operands.iter().all(|arg| arg.loose) || parsed.has(AsksGit) {
            let mut configs = Survey::default();
            Search { configs: "biome.json .biome.json", ..ANY_FILE }.climb(
                call,
                &".".into(),
                &mut configs,
            );
            roots.extend(configs.configs.iter().map(Text::dirname));
        }
        let survey = Search { follows_directory_links: true, ..ANY_FILE }.run(call, &roots);
        rewrite(call, &survey.files);
    }
    Ok(())
}

pub(super) fn eslint(call: &mut Call) -> Outcome {
    let parsed = ESLINT.parse(call)?;
    if parsed.has(Informs) {
        return Ok(());
    }
    if parsed.has(Writes) {
        let search =
            Search { endings: ".js .jsx .cjs .mjs .ts .tsx .cts .mts .vue .svelte", ..ANY_FILE };
        let survey = with_patterns(call, &search, &paths_or_here(&parsed.operands));
        rewrite(call, &survey.files);
    }
    if parsed.has(Caches) {
        call.write(&".eslintcache".into());
    }
    Err(Stop::code("eslint runs the project's config and plugins"))
}
