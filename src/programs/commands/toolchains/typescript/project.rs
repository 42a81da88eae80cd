//! A `tsconfig.json`, with those that it extends.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use crate::limits::{MAX_PATH_BYTES, MAX_SETTINGS_NESTING};
use crate::programs::framework::common::paths::tidied;
use crate::programs::framework::common::settings::read_settings;
use crate::programs::framework::common::words::is_among;
use crate::programs::{Call, Outcome, Stop};
use crate::value::Text;
use crate::view::{Follow, Kinds};

const PATHS: &str = "outdir outfile rootdir declarationdir tsbuildinfofile baseurl";
const UNFOLLOWED: &[&str] =
    &["out", "generatetrace", "generatecpuprofile", "pprofdir", "modulesuffixes"];

/// All paths are absolute, and settings are named in lower case.
#[derive(Default)]
pub(super) struct Project {
    pub config: Option<Text>,
    settings: Map<String, Value>,
    paths: BTreeMap<String, Text>,
    /// `files`, `include`, `exclude`, `rootDirs` and `typeRoots`, where they are given.
    pub lists: BTreeMap<&'static str, Vec<Text>>,
    /// Those of `paths`.
    pub aliases: Vec<Alias>,
    pub references: Vec<Text>,
}

/// Where an import may lead. A star in `pattern` takes any text over to the star in `target`.
pub(super) struct Alias {
    pub pattern: String,
    pub target: String,
    /// Where a relative target starts.
    pub directory: Text,
}

impl Alias {
    /// One for each string in `targets`, however deep.
    pub fn all(call: &mut Call, pattern: &str, targets: &Value, directory: &Text) -> Vec<Self> {
        let (mut aliases, mut pending) = (Vec::new(), vec![targets]);
        let cost = 1 + (pattern.len() + directory.len()) / 256;
        while let Some(value) = pending.pop().filter(|_| call.spend(cost)) {
            match value {
                Value::String(target) => {
                    let (pattern, target) = (pattern.to_owned(), target.clone());
                    aliases.push(Self { pattern, target, directory: directory.clone() });
                }
                Value::Array(items) => pending.extend(items),
                Value::Object(conditions) => pending.extend(conditions.values()),
                _ => {}
            }
        }
        aliases
    }

    pub fn target_for(&self, name: &str) -> Option<String> {
        match self.pattern.split_once('*') {
            Some((start, end)) => {
                let taken = name.strip_prefix(start)?.strip_suffix(end)?;
                let is_path = self.target.matches('*').count() * taken.len() <= MAX_PATH_BYTES;
                is_path.then(|| self.target.replace('*', taken))
            }
            // A folder is mapped with all that is in it.
            None if self.pattern.ends_with('/') => {
                Some(format!("{}{}", self.target, name.strip_prefix(&self.pattern)?))
            }
            None => (self.pattern == name).then(|| self.target.clone()),
        }
    }
}

/// tsc goes by spelling, and takes a backslash for a slash.
pub(super) fn resolved(directory: &Text, path: impl Into<Text>) -> Text {
    let path = Text::joined(&path.into().split(b'\\').collect::<Vec<_>>(), b"/");
    tidied(&if path.starts_with("/") { path } else { directory.child(path) })
}

fn strings(value: &Value) -> impl Iterator<Item = &str> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    items.iter().filter_map(Value::as_str)
}

impl Project {
    pub fn of_files(files: Vec<Text>) -> Self {
        Self { lists: [("files", files)].into(), ..Self::default() }
    }

    pub fn read(call: &mut Call, config: &Text) -> Outcome<Self> {
        let mut project = Self { config: Some(config.clone()), ..Self::default() };
        let settings = project.add_file(call, config, 0)?;

        let references = settings["references"].as_array().into_iter().flatten();
        let paths = references.filter_map(|reference| reference["path"].as_str());
        project.references = paths.map(|path| resolved(&config.dirname(), path)).collect();
        Ok(project)
    }

    fn add_file(&mut self, call: &mut Call, file: &Text, depth: usize) -> Outcome<Value> {
        if depth > MAX_SETTINGS_NESTING || !call.spend(16) {
            return Err(Stop::code("tsc's settings extend too many others"));
        }
        let (settings, directory) = (read_settings(call, file)?, file.dirname());
        for name in strings(&settings["extends"]) {
            let base = extended_file(call, &directory, name)?;
            self.add_file(call, &base, depth + 1)?;
        }

        let options = &settings["compilerOptions"];
        let own = ["files", "include", "exclude"].map(|name| (name, &settings[name]));
        let roots = ["rootDirs", "typeRoots"].map(|name| (name, &options[name]));
        for (name, list) in own.into_iter().chain(roots).filter(|(_, list)| list.is_array()) {
            let paths = strings(list).map(|path| self.place(&directory, path)).collect();
            self.lists.insert(name, paths);
        }

        for (pattern, targets) in options["paths"].as_object().into_iter().flatten() {
            self.aliases.extend(Alias::all(call, pattern, targets, &directory));
        }
        if let Some(options) = options.as_object() {
            self.add_settings(options, &directory);
        }
        Ok(settings)
    }

    /// With the settings from the command line.
    pub fn with(mut self, settings: &Map<String, Value>, directory: &Text) -> Self {
        self.add_settings(settings, directory);
        self
    }

    fn add_settings(&mut self, settings: &Map<String, Value>, directory: &Text) {
        for (name, value) in settings {
            let name = name.to_ascii_lowercase();
            match value.as_str().filter(|_| is_among(&name, PATHS)) {
                Some(path) => self.paths.insert(name.clone(), self.place(directory, path)),
                None => self.paths.remove(&name),
            };
            self.settings.insert(name, value.clone());
        }
    }

    pub fn place(&self, directory: &Text, path: &str) -> Text {
        match path.strip_prefix("${configDir}").zip(self.config.as_ref()) {
            Some((rest, config)) => resolved(&config.dirname(), format!("./{rest}")),
            None => resolved(directory, path),
        }
    }

    pub fn path(&self, name: &str) -> Option<&Text> {
        self.paths.get(name)
    }

    pub fn is_set(&self, name: &str) -> bool {
        self.settings.get(name).is_some_and(|value| !value.is_null())
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.settings.get(name) == Some(&Value::Bool(true))
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.settings.get(name)?.as_str()
    }

    pub fn has_word(&self, name: &str, word: &str) -> bool {
        self.text(name).is_some_and(|value| value.eq_ignore_ascii_case(word))
    }

    pub fn unfollowed_setting(&self) -> Option<&'static str> {
        UNFOLLOWED.iter().copied().find(|name| self.is_set(name))
    }
}

/// The file that `extends` names, by its path or in a package.
fn extended_file(call: &mut Call, directory: &Text, name: &str) -> Outcome<Text> {
    let unknown = || Stop::code(format!("tsc's settings extend {name}, which is not found"));
    let first_file = |call: &mut Call, path: Text| {
        let mut spellings =
            [path.clone(), path.plus(".json"), path.child("tsconfig.json")].into_iter();
        spellings.find(|file| call.kinds(file, Follow::Yes).may_be(Kinds::FILE))
    };
    if name.starts_with(['.', '/']) {
        return first_file(call, resolved(directory, name)).ok_or_else(unknown);
    }

    let names = if name.starts_with('@') { 2 } else { 1 };
    let end = name.match_indices('/').nth(names - 1).map_or(name.len(), |slash| slash.0);
    let (package, inner) = name.split_at(end);
    let parent = |path: &Text| (!path.is("/") && path.is_tame()).then(|| path.dirname());
    let mut places = std::iter::successors(Some(directory.clone()), parent)
        .map(|above| above.child("node_modules").child(package));
    let package =
        places.find(|path| call.kinds(path, Follow::Yes) != Kinds::MISSING).ok_or_else(unknown)?;

    let manifest = read_settings(call, &package.child("package.json"))?;
    let inner = match (&manifest["exports"], manifest["tsconfig"].as_str()) {
        (Value::Null, Some(own)) if inner.is_empty() => own,
        (Value::Null, _) => inner,
        (exports, _) => exports[format!(".{inner}")].as_str().ok_or_else(unknown)?,
    };
    let file = first_file(call, resolved(&package, format!("./{inner}"))).ok_or_else(unknown)?;
    call.physical(&file, Follow::Yes).and_then(|files| call.pick(files)).ok_or_else(unknown)
}
