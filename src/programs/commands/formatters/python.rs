//! ruff, black and isort.

use Role::*;

use super::survey::{Search, Survey, holds, paths, paths_or_here, sets};
use super::{rewrite, unknown_subcommand};
use crate::programs::framework::common::surroundings::{in_config_home, refuse_settings};
use crate::programs::{Call, Options, Outcome, Stop, meanings, roles};
use crate::value::Text;

roles! {
    pub(super) enum Role {
        Informs,
        Config,
        Excludes,
        Fixes,
        OnlyChecks,
        Preview,
        Report,
        NoCache,
        Cache,
        Includes,
    }
}

const RUFF: Options<Role> = Options::anywhere(
    "--no-fix, --unsafe-fixes, --no-unsafe-fixes, --show-fixes, --statistics, --show-files,
     --show-settings, --ignore-noqa, --no-preview, --output-format=, --target-version=,
     --line-length=, --range=, --select=, --ignore=, --extend-select=, --extend-ignore=,
     --per-file-ignores=, --fixable=, --unfixable=, --extend-fixable=, --extend-exclude=,
     --respect-gitignore, --no-respect-gitignore, --force-exclude, --no-force-exclude,
     --stdin-filename=, -e --exit-zero, --exit-non-zero-on-fix, --exit-non-zero-on-format,
     --isolated, --color=, -v --verbose, -q --quiet, -s --silent",
)
.with(meanings! {
    "--check, --diff" => OnlyChecks,
    "--fix, --fix-only, --add-noqa" => Fixes,
    "--preview" => Preview,
    "-o --output-file=" => Report,
    "--exclude=" => Excludes,
    "-n --no-cache" => NoCache,
    "--cache-dir=" => Cache,
    "--config=" => Config,
    "-h --help" => Informs,
});

pub(super) const BLACK: Options<Role> = Options::anywhere(
    "-l --line-length=, -t --target-version=, --pyi, --ipynb, --python-cell-magics=,
     -x --skip-source-first-line, -S --skip-string-normalization, -C --skip-magic-trailing-comma,
     --preview, --unstable, --enable-unstable-feature=, --color, --no-color, --line-ranges=,
     --fast, --safe, --required-version=, --extend-exclude=, --force-exclude=, --stdin-filename=,
     -W --workers=, -q --quiet, -v --verbose, --no-cache",
)
.with(meanings! {
    "-c --code=, --check, --diff, --version, -h --help" => OnlyChecks,
    "--exclude=" => Excludes,
    "--include=" => Includes,
    "--config=" => Config,
});

const ISORT: Options<Role> = Options::anywhere(
    "--profile=, -l -w --line-length --line-width=, -m --multi-line=, -q --quiet, -v --verbose,
     --atomic --ac, --extend-skip=, --sg --skip-glob=, --gitignore --skip-gitignore,
     --filter-files, --sl --force-single-line-imports, --tc --trailing-comma, --float-to-top,
     --py --python-version=, -p --project=, -o --thirdparty=, -j --jobs[=], --color,
     --overwrite-in-place",
)
.with(meanings! {
    "-c --check --check-only, --diff --df, -d --stdout, -V --version, -h --help" => OnlyChecks,
    "-s --skip=" => Excludes,
});

const SOURCES: Search = Search {
    skipped: ".git .venv venv .tox .mypy_cache",
    follows_directory_links: true,
    ..Search::for_files(".py .pyi .pyw .ipynb")
};

/// Searches with the defaults, and again without those that a setting may have replaced.
fn survey(
    call: &mut Call,
    search: Search,
    roots: &[Text],
    given: Widening,
    widening: impl Fn(&mut Call, &Survey) -> Widening,
) -> Survey {
    let mut survey = search.run(call, roots);
    survey.configs.extend(given.configs.iter().cloned());
    let found = widening(call, &survey);
    let (any_name, any_directory) =
        (given.any_name || found.any_name, given.any_directory || found.any_directory);
    if any_name || any_directory {
        let endings = if any_name { "*" } else { search.endings };
        let skipped = if any_directory { ".git" } else { search.skipped };
        survey.files = Search { endings, skipped, ..search }.run(call, roots).files;
    }
    survey
}

#[derive(Default)]
struct Widening {
    any_name: bool,
    any_directory: bool,
    /// Config files that no search finds.
    configs: Vec<Text>,
}

/// The lines of a `pyproject.toml` that may be the tool's. Any other file is all its own.
pub(super) fn own_tables(text: &[u8], tool: &str) -> Vec<u8> {
    let mut is_foreign = false;
    let is_own = |line: &&[u8]| {
        if line.starts_with(b"[") && line.trim_ascii_end().ends_with(b"]") {
            let is_named = |start: &&str| {
                line[1..].strip_prefix(b"[").unwrap_or(&line[1..]).starts_with(start.as_bytes())
            };
            is_foreign =
                ["tool.", "project", "build-system"].iter().any(is_named) && !holds(line, tool);
        }
        !is_foreign
    };
    text.split_inclusive(|&byte| byte == b'\n').filter(is_own).flatten().copied().collect()
}

fn has_setting(call: &mut Call, survey: &Survey, tool: &str, keys: &[&str]) -> bool {
    let sets_any = |text: &[u8]| {
        let own = own_tables(text, tool);
        keys.iter().any(|key| sets(&own, key))
    };
    survey.config_where(call, sets_any).is_some()
}

pub(super) fn ruff(call: &mut Call) -> Outcome {
    let Some((subcommand, args)) = call.args.split_first() else { return Ok(()) };
    let formats = match subcommand.as_str() {
        Some("format") => true,
        Some("check") => false,
        Some(
            "--version" | "-V" | "version" | "--help" | "-h" | "help" | "rule" | "linter"
            | "config",
        ) => return Ok(()),
        _ => return Err(unknown_subcommand(call)),
    };
    let parsed = RUFF.parse_args(call, args)?;
    call.may_read_stdin();
    if parsed.has(Informs) {
        return Ok(());
    }
    let mut configs = ["ruff/ruff.toml", "ruff/.ruff.toml", "ruff/pyproject.toml"]
        .map(|name| in_config_home(call, name))
        .concat();
    let user_count = configs.len();
    for config in parsed.values(Config) {
        if config.outline().contains(&b'=') {
            call.report(Stop::program("ruff: settings given with --config are not read"));
        }
        configs.push(config.text.clone());
    }
    let (users, any_directory) = (configs[..user_count].to_vec(), parsed.has(Excludes));
    let endings = if formats { ".py .pyi .pyw .ipynb .md" } else { ".py .pyi .pyw .ipynb" };
    let search = Search {
        endings,
        configs: "pyproject.toml ruff.toml .ruff.toml",
        skipped: ".git .venv venv .tox .mypy_cache .ruff_cache node_modules site-packages",
        ..SOURCES
    };
    let given = Widening { any_name: false, any_directory, configs };
    let survey =
        survey(call, search, &paths_or_here(&parsed.operands), given, |call, survey| Widening {
            any_name: has_setting(
                call,
                survey,
                "ruff",
                &["include", "extend-include", "extension"],
            ),
            any_directory: has_setting(call, survey, "ruff", &["exclude"]),
            configs: Vec::new(),
        });
    if has_setting(call, &survey, "ruff", &["cache-dir", "extend"]) {
        call.report(Stop::code("ruff's config sets cache-dir or extend, which are not followed"));
    }
    let fixes =
        parsed.has(Fixes) || !formats && has_setting(call, &survey, "ruff", &["fix", "fix-only"]);
    if (formats || fixes) && !parsed.has(OnlyChecks) {
        // In preview mode it has fixes for its own settings.
        if fixes && (parsed.has(Preview) || has_setting(call, &survey, "ruff", &["preview"])) {
            let configs = Search { endings: "pyproject.toml ruff.toml", ..search };
            let found = configs.run(call, &paths_or_here(&parsed.operands));
            rewrite(call, &found.files);
        }
        rewrite(call, &survey.files);
    }
    let named = |call: &mut Call, option: Role, variable: &str| {
        parsed.value(option).map(|arg| arg.text.clone()).or_else(|| call.setting(variable))
    };
    if let Some(report) = named(call, Report, "RUFF_OUTPUT_FILE") {
        call.create_dirs(&report.dirname());
        call.write(&report);
    }
    if !parsed.has(NoCache) {
        let projects =
            survey.configs.iter().filter(|config| !users.contains(config)).map(Text::dirname);
        let usual = || projects.chain([".".into()]).map(|it| it.child(".ruff_cache")).collect();
        let caches: Vec<Text> =
            named(call, Cache, "RUFF_CACHE_DIR").map_or_else(usual, |it| vec![it]);
        for cache in caches {
            call.create_dirs(&cache.dirname());
            call.write_tree(&cache);
        }
    }
    Ok(())
}

pub(super) fn black(call: &mut Call) -> Outcome {
    let parsed = BLACK.parse(call)?;
    call.may_read_stdin();
    refuse_settings(call, &["BLACK_CACHE_DIR"]);
    refuse_search_path(call);
    if parsed.has(OnlyChecks) {
        return Ok(());
    }
    let mut configs = in_config_home(call, "black");
    configs.extend(parsed.value(Config).map(|arg| arg.text.clone()));
    let given =
        Widening { any_name: parsed.has(Includes), any_directory: parsed.has(Excludes), configs };
    let search = Search { configs: "pyproject.toml", ..SOURCES };
    let survey = survey(call, search, &paths(&parsed.operands), given, |call, survey| Widening {
        any_name: has_setting(call, survey, "black", &["include"]),
        any_directory: has_setting(call, survey, "black", &["exclude"]),
        configs: Vec::new(),
    });
    rewrite(call, &survey.files);
    Ok(())
}

pub(super) fn isort(call: &mut Call) -> Outcome {
    let parsed = ISORT.parse(call)?;
    call.may_read_stdin();
    refuse_search_path(call);
    if parsed.has(OnlyChecks) {
        return Ok(());
    }
    let search = Search {
        endings: ".py .pyi .pyx .pxd",
        configs: "pyproject.toml .isort.cfg setup.cfg tox.ini .editorconfig",
        interpreter: Some("python"),
        ..SOURCES
    };
    let given = Widening { any_directory: parsed.has(Excludes), ..Widening::default() };
    let survey = survey(call, search, &paths(&parsed.operands), given, |call, survey| Widening {
        any_name: has_setting(call, survey, "isort", &["supported_extensions"]),
        any_directory: has_setting(call, survey, "isort", &["skip"]),
        configs: Vec::new(),
    });
    rewrite(call, &survey.files);
    Ok(())
}

/// The user's own value is trusted, as `PATH` is.
pub(super) fn refuse_search_path(call: &mut Call) {
    if call.assigned_env().iter().any(|name| name == "PYTHONPATH") {
        refuse_settings(call, &["PYTHONPATH"]);
    }
}
