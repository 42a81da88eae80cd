//! prettier, biome and eslint.

use super::survey::{Search, Survey, holds, paths, paths_or_here};
use super::{rewrite, unknown_subcommand};
use crate::programs::framework::common::options::write_values;
use crate::programs::framework::common::surroundings::refuse_settings;
use crate::programs::{Call, Options, Outcome, Stop};
use crate::value::Text;
use crate::view::{Follow, Kinds};

const PRETTIER: Options = Options::anywhere(
    "-w --write, -c --check, -l --list-different, -u --ignore-unknown, --config=, --no-config,
     --no-editorconfig, --ignore-path=, --log-level --loglevel=, --parser=, --print-width=,
     --tab-width=, --use-tabs, --no-semi, --single-quote, --jsx-single-quote, --trailing-comma=,
     --no-bracket-spacing, --bracket-same-line, --arrow-parens=, --prose-wrap=, --end-of-line=,
     --quote-props=, --stdin-filepath=, --no-error-on-unmatched-pattern, --no-color,
     -v --version, -h --help",
);

const BIOME: Options = Options::anywhere(
    "--write --fix --apply --apply-unsafe, --unsafe, --staged, --changed, --since=, --verbose,
     --colors=, --reporter=, --max-diagnostics=, --diagnostic-level=, --error-on-warnings,
     --no-errors-on-unmatched, --files-ignore-unknown=, --formatter-enabled=, --linter-enabled=,
     --assist-enabled=, --organize-imports-enabled=, --indent-style=, --indent-width=, --line-width=,
     --only=, --skip=, --config-path=, --stdin-file-path=, -h --help",
);

const ESLINT: Options = Options::anywhere(
    "--fix, --fix-dry-run, --fix-type=, --ext=, -c --config=, -f --format=, -o --output-file=,
     --quiet, --max-warnings=, --rule=, --ignore-pattern=, --no-ignore, --cache, --color, --no-color,
     --report-unused-disable-directives, --no-warn-ignored, -v --version, -h --help",
);

const ANY_FILE: Search = Search { skipped: ".git node_modules", ..Search::for_files("*") };

pub(super) fn prettier(call: &mut Call) -> Outcome {
    let parsed = PRETTIER.parse(call)?;
    call.may_read_stdin();
    refuse_settings(call, &["NODE_OPTIONS", "PRETTIER_EXPERIMENTAL_CLI"]);
    if parsed.has("-v -h") {
        return Ok(());
    }
    let search =
        Search { configs: ".prettierrc prettier.config. package.json package.yaml", ..ANY_FILE };
    let mut survey = with_patterns(call, &search, &paths(&parsed.operands));
    if let Some(file) = parsed.value("--stdin-filepath") {
        search.climb(call, &file.dirname(), &mut survey);
    }
    survey.configs.extend(parsed.value("--config").map(|arg| arg.text.clone()));
    if !parsed.has("--no-config")
        && let Some(config) = survey.configs.iter().find(|config| loads_code(call, config))
    {
        call.report(Stop::code(format!("prettier may load code through {config}")));
    }
    if parsed.has("-w") {
        rewrite(call, &survey.files);
    }
    Ok(())
}

/// Whether a config is code, names plugins, or is only the name of a module to load instead.
fn loads_code(call: &mut Call, config: &Text) -> bool {
    let is_code = ["js", "ts"].iter().any(|ending| config.ends_with(ending));
    let is_manifest = config.basename().starts_with("package.");
    is_code
        || call.contents(config).iter().any(|text| {
            let Some(text) = text.as_str() else { return true };
            if config.ends_with("package.json") {
                return text.split("\"prettier\"").skip(1).any(|rest| {
                    let value = rest.trim_start().strip_prefix(':').map_or("", str::trim_start);
                    // As a dependency it has a version, and as a script a command.
                    let is_module = |name: &str| {
                        !name.starts_with(|first: char| {
                            first.is_ascii_digit() || "^~<>=*".contains(first)
                        }) && !name.contains([' ', ':'])
                            && name != "latest"
                    };
                    value.starts_with('{') && text.contains("\"plugins\"")
                        || value
                            .strip_prefix('"')
                            .and_then(|it| it.split('"').next())
                            .is_some_and(is_module)
                });
            }
            let is_remark = |line: &&str| {
                line.is_empty() || ["#", "//", "---"].iter().any(|it| line.starts_with(it))
            };
            let first = text
                .lines()
                .map(|line| line.trim_matches(['\u{feff}', ' ', '\t']))
                .find(|line| !is_remark(line));
            let is_table = first.is_none_or(|line| {
                line.starts_with(['{', '['])
                    || line.contains(": ")
                    || line.contains('=')
                    || line.ends_with(':')
            });
            if is_manifest {
                text.contains("prettier")
            } else {
                !is_table || text.contains("plugins")
            }
        })
}

/// Searches for operands that may be globs. One stands for all files below its fixed start that
/// end as it does.
fn with_patterns(call: &mut Call, search: &Search, operands: &[Text]) -> Survey {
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
    if parsed.has("--write") {
        let mut roots = paths_or_here(&parsed.operands);
        // Without paths it starts from its config's directory.
        if parsed.operands.iter().all(|arg| arg.loose) || parsed.has("--staged --changed") {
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
    if parsed.has("-v -h") {
        return Ok(());
    }
    if parsed.has("--fix") {
        let search =
            Search { endings: ".js .jsx .cjs .mjs .ts .tsx .cts .mts .vue .svelte", ..ANY_FILE };
        let survey = with_patterns(call, &search, &paths_or_here(&parsed.operands));
        rewrite(call, &survey.files);
    }
    write_values(call, &parsed, "-o");
    Err(Stop::code("eslint runs the project's config and plugins"))
}
