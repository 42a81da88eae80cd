//! ruff, black and isort.

use super::survey::{Search, Survey, holds, paths, paths_or_here, sets};
use super::{rewrite, unknown_subcommand};
use crate::programs::framework::common::surroundings::{in_config_home, refuse_settings};
use crate::programs::{Call, Options, Outcome, Stop};
use crate::value::Text;

const RUFF: Options = Options::anywhere(
    "--check, --diff, --fix, --no-fix, --fix-only, --unsafe-fixes, --no-unsafe-fixes, --show-fixes,
     --add-noqa, --statistics, --show-files, --show-settings, --ignore-noqa, --preview, --no-preview,
     --output-format=, -o --output-file=, --target-version=, --line-length=, --range=, --select=,
     --ignore=, --extend-select=, --extend-ignore=, --per-file-ignores=, --fixable=, --unfixable=,
     --extend-fixable=, --exclude=, --extend-exclude=, --respect-gitignore, --no-respect-gitignore,
     --force-exclude, --no-force-exclude, -n --no-cache, --cache-dir=, --stdin-filename=,
     -e --exit-zero, --exit-non-zero-on-fix, --exit-non-zero-on-format, --config=, --isolated,
     --color=, -v --verbose, -q --quiet, -s --silent, -h --help",
);

pub(super) const BLACK: Options = Options::anywhere(
    "-c --code=, -l --line-length=, -t --target-version=, --pyi, --ipynb, --python-cell-magics=,
     -x --skip-source-first-line, -S --skip-string-normalization, -C --skip-magic-trailing-comma,
     --preview, --unstable, --enable-unstable-feature=, --check, --diff, --color, --no-color,
     --line-ranges=, --fast, --safe, --required-version=, --exclude=, --extend-exclude=,
     --force-exclude=, --stdin-filename=, --include=, -W --workers=, -q --quiet, -v --verbose,
     --version, --config=, --no-cache, -h --help",
);

const ISORT: Options = Options::anywhere(
    "-c --check --check-only, --diff --df, -d --stdout, --profile=, -l -w --line-length --line-width=,
     -m --multi-line=, -q --quiet, -v --verbose, -V --version, -h --help, --atomic --ac,
     -s --skip=, --extend-skip=, --sg --skip-glob=, --gitignore --skip-gitignore, --filter-files,
     --sl --force-single-line-imports, --tc --trailing-comma, --float-to-top, --py --python-version=,
     -p --project=, -o --thirdparty=, -j --jobs[=], --color, --overwrite-in-place",
);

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
fn own_tables(text: &[u8], tool: &str) -> Vec<u8> {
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
    if parsed.has("-h") {
        return Ok(());
    }
    let mut configs = ["ruff/ruff.toml", "ruff/.ruff.toml", "ruff/pyproject.toml"]
        .map(|name| in_config_home(call, name))
        .concat();
    let user_count = configs.len();
    for config in parsed.values("--config") {
        if config.outline().contains(&b'=') {
            call.report(Stop::program("ruff: settings given with --config are not read"));
        }
        configs.push(config.text.clone());
    }
    let (users, any_directory) = (configs[..user_count].to_vec(), parsed.has("--exclude"));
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
    let fixes = parsed.has("--fix --fix-only --add-noqa")
        || !formats && has_setting(call, &survey, "ruff", &["fix", "fix-only"]);
    if (formats || fixes) && !parsed.has("--check --diff") {
        rewrite(call, &survey.files);
    }
    let named = |call: &mut Call, option: &str, variable: &str| {
        parsed.value(option).map(|arg| arg.text.clone()).or_else(|| call.setting(variable))
    };
    if let Some(report) = named(call, "-o", "RUFF_OUTPUT_FILE") {
        call.create_dirs(&report.dirname());
        call.write(&report);
    }
    if !parsed.has("-n") {
        let projects =
            survey.configs.iter().filter(|config| !users.contains(config)).map(Text::dirname);
        let usual = || projects.chain([".".into()]).map(|it| it.child(".ruff_cache")).collect();
        let caches: Vec<Text> =
            named(call, "--cache-dir", "RUFF_CACHE_DIR").map_or_else(usual, |it| vec![it]);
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
    if parsed.has("--check --diff -c --version -h") {
        return Ok(());
    }
    let mut configs = in_config_home(call, "black");
    configs.extend(parsed.value("--config").map(|arg| arg.text.clone()));
    let given = Widening {
        any_name: parsed.has("--include"),
        any_directory: parsed.has("--exclude"),
        configs,
    };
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
    if parsed.has("-c --diff -d -V -h") {
        return Ok(());
    }
    let search = Search {
        endings: ".py .pyi .pyx .pxd",
        configs: "pyproject.toml .isort.cfg setup.cfg tox.ini .editorconfig",
        interpreter: Some("python"),
        ..SOURCES
    };
    let given = Widening { any_directory: parsed.has("-s"), ..Widening::default() };
    let survey = survey(call, search, &paths(&parsed.operands), given, |call, survey| Widening {
        any_name: has_setting(call, survey, "isort", &["supported_extensions"]),
        any_directory: has_setting(call, survey, "isort", &["skip"]),
        configs: Vec::new(),
    });
    rewrite(call, &survey.files);
    Ok(())
}

/// The user's own value is trusted, as `PATH` is.
fn refuse_search_path(call: &mut Call) {
    if call.assigned_env().iter().any(|name| name == "PYTHONPATH") {
        refuse_settings(call, &["PYTHONPATH"]);
    }
}
