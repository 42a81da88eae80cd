//! git's configuration: every value that a key may have when the command runs.

use super::config_file::parse;
use super::marks::{mark, marked};
use super::repository::{Store, inside};
use crate::limits::MAX_GIT_NESTING;
use crate::programs::{Call, Outcome, Stop};
use crate::value::Text;
use crate::view::{Follow, Kinds};

/// Which of these git reads depends on how it was built.
const SYSTEM_FILES: &[&str] =
    &["/etc/gitconfig", "/usr/local/etc/gitconfig", "/opt/homebrew/etc/gitconfig"];

#[derive(Clone, Debug)]
pub(super) struct Setting {
    /// With its section and its last name in lower case.
    pub key: String,
    pub value: Text,
    /// It surely applies, and so overrides those before it.
    is_sure: bool,
}

impl Setting {
    pub fn new(key: &str, value: Text) -> Self {
        let (section, rest) = key.split_once('.').unwrap_or((key, ""));
        let (middle, name) = rest.split_at(rest.rfind('.').unwrap_or(0));
        let key = format!("{}.{middle}{}", section.to_lowercase(), name.to_lowercase());
        Self { key, value, is_sure: true }
    }

    /// From `key=value`, as after `-c`.
    pub fn from_option(text: &Text) -> Outcome<Self> {
        let key = text.split(b'=').next().unwrap_or_default();
        let key =
            key.as_str().ok_or_else(|| Stop::value("git gets a setting that is not known"))?;
        Ok(Self::new(key, text.strip_prefix(format!("{key}=")).unwrap_or_else(|| "true".into())))
    }

    pub fn section(&self) -> &str {
        self.key.split('.').next().unwrap_or_default()
    }

    /// The host in a key such as `credential.https://example.com.helper`, if it is spelled out.
    pub fn host(&self) -> Option<&str> {
        let (_, address) = self.key.rsplit_once('.')?.0.split_once("://")?;
        address.split(['/', ':']).next().filter(|host| !host.contains(['*', '@', '%']))
    }

    pub fn name(&self) -> &str {
        self.key.rsplit('.').next().unwrap_or_default()
    }
}

/// The content of a file after git has put `setting` into it. To every other program this is any
/// text at all; [`Config`] reads it as the file's other versions plus that setting.
pub(super) fn edited(setting: Option<&Setting>) -> Text {
    mark(setting.iter().flat_map(|setting| [setting.key.as_str().into(), setting.value.clone()]))
}

fn edit_in(content: &Text) -> Option<Vec<Setting>> {
    match marked(content)? {
        [key, value] => Some(vec![Setting::new(key.as_str()?, value.clone())]),
        _ => Some(Vec::new()),
    }
}

/// The user's own files, in the order that git reads them.
pub(super) fn global_files(call: &mut Call) -> Vec<Text> {
    if let Some(file) = call.setting("GIT_CONFIG_GLOBAL") {
        return vec![file];
    }
    let home = call.env("HOME");
    let base = call.setting("XDG_CONFIG_HOME").filter(|base| !base.is_empty());
    let base = base.or_else(|| Some(home.as_ref()?.child(".config")));
    let files = [base.map(|it| it.child("git/config")), home.map(|it| it.child(".gitconfig"))];
    files.into_iter().flatten().collect()
}

/// A path from a setting, with `~/` expanded.
pub(super) fn expand(call: &mut Call, path: &Text) -> Text {
    match path.strip_prefix("~/") {
        Some(rest) => call.env("HOME").unwrap_or_else(Text::any).child(rest),
        None if path.starts_with("~") || path.starts_with("%(") => Text::any(),
        None => path.clone(),
    }
}

#[derive(Default)]
pub(super) struct Config {
    pub settings: Vec<Setting>,
}

impl Config {
    pub fn load(call: &mut Call, store: Option<&Store>, overrides: &[Setting]) -> Outcome<Self> {
        let mut config = Self::default();
        if !call.setting("GIT_CONFIG_NOSYSTEM").is_some_and(|it| it.is("1") || it.is("true")) {
            let named = call.setting("GIT_CONFIG_SYSTEM").map(|file| vec![file]);
            for file in named.unwrap_or_else(|| SYSTEM_FILES.iter().map(|&it| it.into()).collect())
            {
                config.read(call, &file, false, 0)?;
            }
        }
        for file in global_files(call) {
            config.read(call, &file, true, 0)?;
        }
        if let Some(store) = store {
            inside(call, &store.common, |call| config.read(call, &"config".into(), true, 0))?;
            inside(call, &store.own, |call| {
                config.read(call, &"config.worktree".into(), false, 0)
            })?;
        }
        for setting in overrides {
            config.add(call, setting.clone(), &".".into(), 0)?;
        }
        Ok(config)
    }

    pub fn read(&mut self, call: &mut Call, file: &Text, is_sure: bool, depth: usize) -> Outcome {
        let unreadable =
            || Stop::value(format!("git's settings in {file} cannot be read beforehand"));
        let versions = call.contents(file);
        let is_sure =
            is_sure && versions.len() == 1 && call.kinds(file, Follow::Yes) == Kinds::FILE;
        for version in versions {
            let settings = version.known().map_or_else(|| edit_in(&version), parse);
            let settings =
                settings.filter(|it| depth < MAX_GIT_NESTING && call.spend(it.len() + 1));
            for setting in settings.ok_or_else(unreadable)? {
                self.add(call, Setting { is_sure, ..setting }, file, depth)?;
            }
        }
        Ok(())
    }

    fn add(&mut self, call: &mut Call, setting: Setting, file: &Text, depth: usize) -> Outcome {
        if !matches!((setting.section(), setting.name()), ("include" | "includeif", "path")) {
            self.settings.push(setting);
            return Ok(());
        }
        let path = expand(call, &setting.value);
        let path = if path.starts_with("/") { path } else { file.dirname().child(path) };
        self.read(call, &path, setting.is_sure && setting.section() == "include", depth + 1)
    }

    /// The values that may be in force. `None` stands for the key being unset.
    pub fn values(&self, key: &str) -> Vec<Option<Text>> {
        let mut values = vec![None];
        for setting in self.settings.iter().filter(|setting| setting.key == key) {
            if setting.is_sure {
                values.clear();
            }
            values.push(Some(setting.value.clone()));
        }
        values
    }

    /// The settings that nothing later overrides.
    pub fn in_force(&self) -> impl Iterator<Item = &Setting> {
        let mut overridden = std::collections::BTreeSet::new();
        self.settings.iter().rev().filter(move |setting| {
            let applies = !overridden.contains(&setting.key);
            // Values of these add up, until an empty one clears the list.
            let adds_up = matches!(setting.name(), "helper" | "url" | "pushurl");
            if setting.is_sure && (!adds_up || setting.value.is_empty()) {
                overridden.insert(&setting.key);
            }
            applies
        })
    }

    pub fn may_be_on(&self, key: &str) -> bool {
        self.values(key).iter().flatten().any(|value| !is_off(value))
    }
}

pub(super) fn is_off(value: &Text) -> bool {
    ["", "false", "no", "off", "0"].iter().any(|word| value.is(word))
}
