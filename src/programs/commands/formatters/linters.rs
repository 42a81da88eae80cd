//! Linters for Python, Markdown and style sheets. One is unknown if its settings load code.

use Role::*;
use serde_json::Value;

use super::python::{own_tables, refuse_search_path};
use super::rewrite;
use super::survey::{Search, Survey, holds, paths, sets};
use super::web::{ANY_FILE, with_patterns};
use crate::programs::Common::Overwrites;
use crate::programs::framework::common::settings::{is_code, read_settings};
use crate::programs::framework::common::surroundings::{
    in_config_home, in_home, refuse_caches_in_project, refuse_settings,
};
use crate::programs::{Call, Options, Outcome, Parsed, Stop, meanings, roles};
use crate::value::Text;
use crate::view::{Follow, Kinds};

roles! {
    enum Role { Config, Cache, Format, Fixes, Informs }
}

const FLAKE8: Options<Role> = Options::anywhere(
    "-v --verbose, -q --quiet, --count, --statistics, --show-source, --exit-zero, --isolated,
     --select=, --ignore=, --extend-select=, --extend-ignore=, --per-file-ignores=, --exclude=,
     --extend-exclude=, --max-line-length=, --max-doc-length=, --max-complexity=, --format=,
     --color=, -j --jobs=, --version, -h --help",
)
.with(meanings! { "--config=, --append-config=" => Config });

const MYPY: Options<Role> = Options::anywhere(
    "--strict, --ignore-missing-imports, --follow-imports=, --python-version=, --platform=,
     --exclude=, -p --package=, -m --module=, --check-untyped-defs, --disallow-untyped-defs,
     --warn-unused-ignores, --warn-return-any, --no-strict-optional, --no-implicit-optional,
     --explicit-package-bases, --namespace-packages, --disable-error-code=, --enable-error-code=,
     --show-error-codes, --show-column-numbers, --pretty, --no-error-summary, --no-color-output,
     --no-incremental, -v --verbose",
)
.with(meanings! {
    "--config-file=" => Config,
    "--cache-dir=" => Cache,
    "-V --version, -h --help" => Informs,
});

const PYLINT: Options<Role> = Options::anywhere(
    "-d --disable=, -e --enable=, -E --errors-only, -j --jobs=, -r --reports=, -s --score=,
     --recursive=, --ignore=, --ignore-paths=, --fail-under=, --fail-on=, --max-line-length=,
     --exit-zero, --msg-template=, -v --verbose, --version, -h --help",
)
.with(meanings! {
    "--rcfile=" => Config,
    "-f --output-format=" => Format,
    "--output=" => Overwrites,
});

const MARKDOWNLINT: Options<Role> =
    Options::anywhere("-d --dot, -q --quiet, -i --ignore=, --no-globs").with(meanings! {
        "-c --config=" => Config,
        "-f --fix" => Fixes,
        "-V --version, -h --help" => Informs,
    });

const STYLELINT: Options<Role> = Options::anywhere(
    "-q --quiet, --allow-empty-input --aei, --max-warnings --mw=, -i --ignore-path=,
     --ignore-pattern --ip=, --color, --no-color",
)
.with(meanings! {
    "-c --config=" => Config,
    "--fix" => Fixes,
    "--cache" => Cache,
    "-v --version, -h --help" => Informs,
});

/// Makes the answer incomplete if a config here, above or among `others` has one of the keys.
fn refuse_keys(
    call: &mut Call,
    parsed: &Parsed<Role>,
    names: &'static str,
    others: Vec<Text>,
    keys: &[&str],
) {
    refuse_search_path(call);
    call.may_read_stdin();

    let mut survey = Survey::default();
    Search { configs: names, ..ANY_FILE }.climb(call, &".".into(), &mut survey);
    survey.configs.extend(others.into_iter().chain(parsed.values(Config).map(Text::from)));

    // A key that starts with a dash stands for all that end so.
    let tool = call.name;
    let has_key = |text: &[u8]| {
        let own = String::from_utf8_lossy(&own_tables(text, tool)).to_lowercase().replace('_', "-");
        let has = |key: &&str| {
            if key.starts_with('-') {
                holds(own.as_bytes(), key)
            } else {
                sets(own.as_bytes(), key)
            }
        };
        keys.iter().any(has)
    };
    if let Some(file) = survey.config_where(call, has_key) {
        call.report(Stop::code(format!("{file} may make {tool} load code or write more")));
    }
}

pub(super) fn flake8(call: &mut Call) -> Outcome {
    let parsed = FLAKE8.parse(call)?;
    refuse_keys(
        call,
        &parsed,
        "setup.cfg tox.ini .flake8",
        Vec::new(),
        &["output-file", "-plugins"],
    );
    Ok(())
}

pub(super) fn mypy(call: &mut Call) -> Outcome {
    let parsed = MYPY.parse(call)?;
    if parsed.has(Informs) {
        return Ok(());
    }
    if parsed.operands.iter().any(|operand| operand.starts_with("@")) {
        return Err(Stop::value("mypy reads more arguments from a file"));
    }

    let others = [in_config_home(call, "mypy/config"), in_home(call, ".mypy.ini")].concat();
    let keys = [
        "plugins",
        "cache-dir",
        "junit-xml",
        "install-types",
        "python-executable",
        "-report",
        "-stats",
    ];
    refuse_keys(call, &parsed, "mypy.ini .mypy.ini pyproject.toml setup.cfg", others, &keys);

    let cache = parsed.value(Cache).map(Text::from).or_else(|| call.setting("MYPY_CACHE_DIR"));
    let cache = cache.filter(|cache| !cache.is_empty()).unwrap_or_else(|| ".mypy_cache".into());
    if cache.starts_with("~") {
        return Err(Stop::value("mypy expands the name of its cache itself"));
    }
    if !cache.is("/dev/null") {
        call.create_dirs(&cache.dirname());
        call.write_tree(&cache);
    }
    Ok(())
}

pub(super) fn pylint(call: &mut Call) -> Outcome {
    let parsed = PYLINT.parse(call)?;
    let is_plain = |format: &str| format.bytes().all(|byte| byte.is_ascii_alphanumeric());
    if !parsed.values(Format).all(|format| format.as_str().is_some_and(is_plain)) {
        call.report(Stop::program("pylint's format may name a file or a class"));
    }

    let mut others = [in_home(call, ".pylintrc"), in_config_home(call, "pylintrc")].concat();
    others.extend(call.setting("PYLINTRC").into_iter().chain(["/etc/pylintrc".into()]));
    let keys = [
        "init-hook",
        "load-plugins",
        "output",
        "output-format",
        "-pkg-",
        "-any-extension",
        "-graph",
        "-dict-file",
    ];
    refuse_keys(
        call,
        &parsed,
        "pylintrc .pylintrc pyproject.toml setup.cfg tox.ini",
        others,
        &keys,
    );
    refuse_caches_in_project(call, &["PYLINTHOME"])
}

/// The settings in each config, of which a `package.json` has them under the tool's name.
fn settings_in(call: &mut Call, configs: impl IntoIterator<Item = Text>) -> Vec<(Text, Value)> {
    let mut found = Vec::new();
    for file in configs {
        match read_settings(call, &file) {
            Ok(manifest) if file.ends_with("package.json") => {
                found.push((file, manifest[call.name].clone()))
            }
            Ok(settings) => found.push((file, settings)),
            Err(stop) => call.report(stop),
        }
    }
    found
}

/// Makes the answer incomplete unless the settings have only these keys.
fn allow_keys(call: &mut Call, file: &Text, settings: &Value, keys: &[&str]) {
    let is_plain =
        settings.as_object().is_some_and(|all| all.keys().all(|key| keys.contains(&key.as_str())));
    if !is_plain && !settings.is_null() {
        call.report(Stop::code(format!("{file} may make {} load code or write more", call.name)));
    }
}

pub(super) fn markdownlint(call: &mut Call) -> Outcome {
    let parsed = MARKDOWNLINT.parse(call)?;
    call.may_read_stdin();
    refuse_settings(call, &["NODE_OPTIONS"]);
    if parsed.has(Informs) {
        return Ok(());
    }

    let mut operands = paths(&parsed.operands);
    operands.retain(|operand| !operand.starts_with("#"));
    operands
        .iter_mut()
        .for_each(|operand| *operand = operand.strip_prefix(":").unwrap_or(operand.clone()));
    let search = Search { configs: ".markdownlint package.json", skipped: ".git", ..ANY_FILE };
    let mut survey = with_patterns(call, &search, &operands);
    survey.configs.extend(parsed.values(Config).map(Text::from));

    // The other files hold only rules.
    let has_options = |file: &Text| {
        is_code(file)
            || !file.basename().starts_with(".markdownlint")
            || file.basename().starts_with(".markdownlint-cli2")
    };
    let mut fixes = parsed.has(Fixes);
    for (file, settings) in settings_in(call, survey.configs.into_iter().filter(has_options)) {
        let keys = [
            "$schema",
            "config",
            "ignores",
            "gitignore",
            "noBanner",
            "noProgress",
            "showFound",
            "fix",
        ];
        allow_keys(call, &file, &settings, &keys);
        fixes |= !settings["fix"].is_null() && settings["fix"] != false;
    }
    if fixes {
        rewrite(call, &survey.files);
    }
    Ok(())
}

pub(super) fn stylelint(call: &mut Call) -> Outcome {
    let parsed = STYLELINT.parse(call)?;
    call.may_read_stdin();
    refuse_settings(call, &["NODE_OPTIONS"]);
    if parsed.has(Informs) {
        return Ok(());
    }

    let search =
        Search { configs: ".stylelintrc stylelint.config. package.json .config", ..ANY_FILE };
    let mut survey = with_patterns(call, &search, &paths(&parsed.operands));
    let mut configs: Vec<Text> = parsed.values(Config).map(Text::from).collect();
    for config in std::mem::take(&mut survey.configs) {
        if !config.basename().starts_with(".config") {
            configs.push(config);
            continue;
        }
        let entries = call.list(&config).unwrap_or_default();
        let own = entries.iter().filter(|entry| entry.name.starts_with("stylelint"));
        configs.extend(own.map(|entry| config.child(&entry.name)));
    }
    for (file, settings) in settings_in(call, configs) {
        allow_keys(call, &file, &settings, &["$schema", "rules", "ignoreFiles", "defaultSeverity"]);
    }

    // A run without the cache removes it.
    let cache = Text::from(".stylelintcache");
    if parsed.has(Cache) || call.kinds(&cache, Follow::No) != Kinds::MISSING {
        rewrite(call, std::slice::from_ref(&cache));
        call.remove(&cache);
    }
    if parsed.has(Fixes) {
        rewrite(call, &survey.files);
    }
    Ok(())
}
