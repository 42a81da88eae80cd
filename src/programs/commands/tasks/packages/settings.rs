//! A package manager's settings. Its options, variables and files all set the same keys.

use std::collections::BTreeMap;

use crate::programs::commands::tasks::files::{not_followed, read, refuse};
use crate::programs::commands::tasks::{Env, variable, word};
use crate::programs::framework::common::words::is_among;
use crate::programs::{Call, Outcome, Stop};
use crate::value::{Arg, Hole, Text};

/// Keys of any of the managers that have no bearing on what a script or a query does.
const HARMLESS: &str = "access all allow-git allow-remote allow-same-version allow-scripts
    always-auth audit audit-level auth-type before bin-links ca cafile cert color commit-hooks
    depth description dev email engine-strict fetch-retries fetch-retry-factor
    fetch-retry-maxtimeout fetch-retry-mintimeout fetch-timeout force foreground-scripts
    format-package-lock fund git-tag-version global-prefix globalignorefile https-proxy include install-links
    install-strategy json key legacy-peer-deps lockfile-version loglevel long maxsockets message
    local-prefix min-release-age name node-gyp noproxy npm-version offline omit optional package-lock parseable prefer-dedupe
    prefer-offline prefer-online prod production progress provenance proxy python registry save
    save-dev save-exact save-prefix scope shrinkwrap sign-git-commit sign-git-tag silent
    strict-peer-deps strict-ssl tag tag-version-prefix unicode unsafe-perm update-notifier
    user-agent username yes

    allow-builds allowed-deprecated-versions auto-install-peers block-exotic-subdeps catalog
    catalog-mode catalogs cleanup-unused-catalogs dedupe-peer-dependents enable-pre-post-scripts
    frozen-lockfile hoist hoist-pattern hoist-workspace-packages ignore-workspace-root-check
    ignored-built-dependencies ignored-optional-dependencies link-workspace-packages lockfile
    manage-package-manager-versions minimum-release-age minimum-release-age-exclude
    never-built-dependencies only-built-dependencies overrides package-extensions
    package-import-method package-manager-strict patched-dependencies peer-dependency-rules
    prefer-frozen-lockfile prefer-workspace-packages public-hoist-pattern resolution-mode
    save-workspace-protocol shamefully-hoist shared-workspace-lockfile side-effects-cache
    store-dir strict-dep-builds strict-peer-dependencies supported-architectures trust-policy

    checksum-behavior compression-level default-semver-range-prefix enable-colors
    enable-global-cache enable-hardened-mode enable-immutable-installs enable-scripts
    enable-telemetry http-timeout ignore-engines ignore-optional last-update-check log-filters
    network-timeout nm-hoisting-limits nm-mode npm-always-auth npm-auth-token npm-minimal-age-gate
    npm-publish-access npm-registries npm-registry-server npm-scopes version-git-message
    version-git-tag version-tag-prefix wrap-output";

pub(super) fn is_harmless(key: &str) -> bool {
    let is_for_registry = key.starts_with(['/', '@', '_']);
    is_for_registry
        || key.starts_with("init-")
        || key.starts_with("init.")
        || is_among(key, HARMLESS)
}

/// Whether an option could be short for a harmless key.
pub(super) fn starts_harmless(start: &str) -> bool {
    HARMLESS.split_ascii_whitespace().any(|key| key.starts_with(start))
}

/// The value of a variable that a manager sets, where it is not worked out. It stands for any text,
/// and yet a manager that a script starts can tell it from one that the command has set.
pub(super) fn left_open() -> Text {
    Text::any().plus(Hole::Records { items: [].into(), end: 0, trimmed: false })
}

/// How a manager's options are spelled.
pub(super) struct Spellings {
    pub switches: &'static str,
    pub valued: &'static str,
    /// Other spellings, each with the long option that it stands for.
    pub short: &'static [(&'static str, &'static str)],
    /// Whether an option that is in neither list only sets a variable for the scripts.
    pub is_custom: fn(&str) -> bool,
}

/// Each key has the values from the first source that sets it, so read the strongest first.
#[derive(Default)]
pub(super) struct Settings {
    values: BTreeMap<String, Vec<Text>>,
    /// Keys that came from options, and so have been checked.
    given: Vec<String>,
}

impl Settings {
    pub fn get(&self, key: &str) -> Option<&Text> {
        self.all(key).last().filter(|value| !value.is_empty())
    }

    pub fn all(&self, key: &str) -> &[Text] {
        self.values.get(key).map_or(&[], Vec::as_slice)
    }

    pub fn is(&self, key: &str, value: &str) -> bool {
        self.get(key).is_some_and(|set| set.is(value))
    }

    pub fn is_option(&self, key: &str) -> bool {
        self.given.iter().any(|given| given == key)
    }

    pub fn add(&mut self, key: &str, value: Text) {
        self.values.entry(key.to_owned()).or_insert_with(|| vec![value]);
    }

    pub fn replace(&mut self, key: &str, value: Text) {
        self.values.insert(key.to_owned(), vec![value]);
    }

    /// Reads options, until `are_over` says so of the operands so far. Gives all operands.
    pub fn read_options(
        &mut self,
        call: &mut Call,
        spellings: &Spellings,
        mut args: &[Arg],
        are_over: impl Fn(&[Arg]) -> bool,
    ) -> Outcome<Vec<Arg>> {
        let mut operands = Vec::new();
        while let [arg, rest @ ..] = args
            && !are_over(&operands)
        {
            args = rest;
            if arg.is("--") && !arg.loose {
                break;
            }
            if !arg.may_start_with_dash() || arg.is("-") {
                operands.push(arg.clone());
                continue;
            }

            let written = word(call, arg)?;
            let (key, value) = read_option(spellings, written, &mut args).ok_or_else(|| {
                Stop::program(format!("{}: the option {written} is not known", call.name))
            })?;
            self.given.push(key.clone());
            self.values.entry(key).or_default().push(value);
        }
        operands.extend_from_slice(args);
        Ok(operands)
    }

    /// Reads the variables with this start, in any case.
    pub fn read_variables(&mut self, call: &mut Call, start: &str) {
        // A manager passes its own on in small letters, and those are read last.
        for name in call.env_names().into_iter().rev() {
            let lower = name.to_ascii_lowercase();
            let Some(key) = lower.strip_prefix(start) else { continue };
            let Some(value) = call.setting(&name) else { continue };

            let key = if key.starts_with('_') { key.to_owned() } else { key.replace('_', "-") };
            if !value.is_empty() && value != left_open() {
                self.add(&key, value);
            }
        }
    }

    /// Reads an `.npmrc`, or with a blank for `separator` a `.yarnrc`.
    pub fn read_file(&mut self, call: &mut Call, path: &Text, separator: char) -> Outcome {
        let source = read(call, path)?.unwrap_or_default();
        for line in source.split(['\n', '\r']).rev().map(str::trim) {
            if line.is_empty() || line.starts_with(['#', ';']) {
                continue;
            }
            if line.starts_with('[') {
                return Err(not_followed(call, format_args!("a section in {path}")));
            }
            let (key, value) = line.split_once(separator).unwrap_or((line, "true"));
            let key = key.trim().trim_matches('"').trim_end_matches("[]");

            // Only some managers take `scriptShell` for `script-shell`, so that stays unknown.
            let kebab = kebab_case(key);
            self.add(if is_harmless(&kebab) { &kebab } else { key }, ini_value(value));
        }
        Ok(())
    }

    /// Makes the answer incomplete if a key is set that is neither harmless nor `is_followed`.
    pub fn refuse_others(&self, call: &mut Call, is_followed: impl Fn(&str) -> bool) {
        let is_known = |key: &&String| is_harmless(key) || self.is_option(key) || is_followed(key);
        if let Some(key) = self.values.keys().find(|key| !is_known(key)) {
            refuse(call, format_args!("the setting {key}"));
        }
    }

    /// The `npm_config_*` that scripts get. Only those that `is_passed` picks are worked out.
    pub fn variables(&self, is_passed: impl Fn(&str) -> bool) -> Env {
        let exported = self.values.iter().filter(|(key, _)| !key.starts_with(['/', '@', '_']));
        let as_variable = |(key, values): (&String, &Vec<Text>)| {
            let value = match values.as_slice() {
                [only] if is_passed(key) && only.is("false") => Text::default(),
                [only] if is_passed(key) => only.clone(),
                _ => left_open(),
            };
            variable(&format!("npm_config_{}", key.replace('-', "_").to_lowercase()), value)
        };
        exported.map(as_variable).collect()
    }
}

fn read_option(spellings: &Spellings, written: &str, rest: &mut &[Arg]) -> Option<(String, Text)> {
    let (name, attached) =
        written.split_once('=').map_or((written, None), |(name, value)| (name, Some(value)));
    let short = spellings.short.iter().find(|(short, _)| is_among(name, short));
    let key = short.map_or(name, |(_, long)| long).strip_prefix("--")?;

    let mut next_if = |fits: fn(&Arg) -> bool| {
        let (next, after) = rest.split_first().filter(|(next, _)| !next.loose && fits(next))?;
        *rest = after;
        Some(next.text.clone())
    };
    if is_among(key, spellings.valued) {
        let value =
            attached.map(Text::from).or_else(|| next_if(|next| !next.may_start_with_dash()));
        return Some((key.to_owned(), value?));
    }

    let negated = key.strip_prefix("no-");
    let key = negated.unwrap_or(key);
    let is_custom = !is_among(key, spellings.switches);
    let is_truth = |value: &str| value == "true" || value == "false";
    // Some managers take the next word for the value, if it is one of these.
    let is_unclear = rest.first().is_some_and(|next| next.as_str().is_some_and(is_truth));
    if is_custom && !(spellings.is_custom)(key) || is_unclear {
        return None;
    }

    let value = match (attached, negated) {
        (None, None) => "true",
        (None, Some(_)) => "false",
        (Some(value), None) if is_custom || is_truth(value) => value,
        (Some(_), _) => return None,
    };
    Some((key.to_owned(), value.into()))
}

fn ini_value(written: &str) -> Text {
    let written = written.trim();
    let unquoted =
        ['"', '\''].into_iter().find_map(|quote| written.strip_prefix(quote)?.strip_suffix(quote));
    let value =
        unquoted.or(written.split([';', '#']).next().map(str::trim_end)).unwrap_or_default();

    if value.contains(['$', '\\', '"', '\'']) { Text::any() } else { value.into() }
}

pub(super) fn kebab_case(key: &str) -> String {
    let mut kebab = String::new();
    for letter in key.chars() {
        if letter.is_ascii_uppercase() {
            kebab.push('-');
        }
        kebab.push(letter.to_ascii_lowercase());
    }
    kebab
}
