//! `package.json`.

use serde_json::Value;

use crate::programs::commands::tasks::files::{self, ancestors, missing, not_followed, not_found};
use crate::programs::commands::tasks::{Env, variable};
use crate::programs::{Call, Outcome};
use crate::value::Text;
use crate::view::Kinds;
use crate::work;

#[derive(Clone)]
pub(super) struct Package {
    /// An absolute path.
    pub directory: Text,
    pub manifest: Value,
}

impl Package {
    pub fn read(call: &mut Call, directory: &Text) -> Outcome<Option<Self>> {
        let path = directory.child("package.json");
        let Some(source) = files::read(call, &path)? else { return Ok(None) };

        match serde_json::from_str(&source) {
            Ok(manifest) => Ok(Some(Self { directory: directory.clone(), manifest })),
            Err(_) => Err(not_followed(call, format_args!("the syntax of {path}"))),
        }
    }

    /// For a program that fails without one.
    pub fn at(call: &mut Call, directory: &Text) -> Outcome<Self> {
        Self::read(call, directory)?.ok_or_else(|| missing(call, &directory.child("package.json")))
    }

    /// The one at `start` or nearest above it.
    pub fn nearest(call: &mut Call, start: &Text) -> Outcome<Self> {
        for directory in ancestors(start) {
            if let Some(package) = Self::read(call, &directory)? {
                return Ok(package);
            }
        }
        Err(not_found(call, "package.json"))
    }

    /// Stands in where a program is run outside any package.
    pub fn absent(directory: &Text) -> Self {
        Self { directory: directory.clone(), manifest: Value::Null }
    }

    pub fn name(&self) -> Option<&str> {
        self.manifest["name"].as_str()
    }

    pub fn script(&self, name: &str) -> Option<&str> {
        self.manifest["scripts"][name].as_str()
    }

    pub fn script_names(&self) -> impl Iterator<Item = &str> {
        self.manifest["scripts"].as_object().into_iter().flatten().map(|(name, _)| name.as_str())
    }

    /// Whether the package itself has a program of this name.
    pub fn declares_program(&self, name: &str) -> bool {
        let own_name = self.name().and_then(|own| own.rsplit('/').next());
        match &self.manifest["bin"] {
            Value::Null => !self.manifest["directories"]["bin"].is_null(),
            Value::String(_) => own_name == Some(name),
            Value::Object(programs) => programs.keys().any(|key| key.ends_with(name)),
            _ => true,
        }
    }

    /// The version that `packageManager` gives for this manager.
    pub fn pinned(&self, manager: &str) -> Option<&str> {
        self.manifest["packageManager"].as_str()?.strip_prefix(manager)?.strip_prefix('@')
    }

    /// `npm_package_*`. Beyond the name, the version and the strings in `config`, the managers and their versions
    /// differ in which fields they pass, and in what form.
    pub fn variables(&self) -> Env {
        let mut env = vec![variable("npm_package_json", self.directory.child("package.json"))];
        for (field, value) in self.manifest.as_object().into_iter().flatten() {
            flatten(&format!("npm_package_{field}"), value, &mut env);
        }
        if let (Some(name), true) = (self.name(), self.manifest["bin"].is_string()) {
            flatten(&format!("npm_package_bin_{name}"), &Value::Null, &mut env);
        }

        let config = self.manifest["config"].as_object().into_iter().flatten();
        let config = config.map(|(key, value)| (format!("config_{key}"), value));
        let own = ["name", "version"].map(|field| (field.to_owned(), &self.manifest[field]));
        for (field, value) in config.chain(own) {
            let text = value.as_str().filter(|text| !text.contains('\n'));
            env.extend(text.map(|text| variable(&format!("npm_package_{field}"), text)));
        }
        env
    }
}

/// Adds an unknown variable for each plain value.
fn flatten(name: &str, value: &Value, env: &mut Env) {
    if !work::afford(work::STEP + work::SCANNED_BYTE * name.len()) {
        return;
    }
    match value {
        Value::Object(fields) => {
            fields.iter().for_each(|(key, value)| flatten(&format!("{name}_{key}"), value, env));
        }
        Value::Array(items) => {
            let numbered = items.iter().enumerate();
            numbered.for_each(|(index, item)| flatten(&format!("{name}_{index}"), item, env));
        }
        _ => {
            env.push(variable(name, Text::any()));

            // All but npm put `_` for the letters that a shell does not take in a name.
            let plain = name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
            env.extend((plain != name).then(|| variable(&plain, Text::any())));
        }
    }
}

/// pnpm also takes a manifest in another format.
pub(super) fn refuse_other_formats(call: &mut Call, directory: &Text) {
    for path in ["package.yaml", "package.json5"].map(|name| directory.child(name)) {
        if files::may_exist(call, &path) {
            files::refuse(call, path);
        }
    }
}

/// Where npm and pnpm take the project to be: the nearest directory that looks like one.
pub(super) fn local_prefix(call: &mut Call, start: &Text) -> Text {
    let mut is_project = |directory: &Text| {
        files::is_there(call, &directory.child("package.json"), Kinds::FILE)
            || files::is_there(call, &directory.child("node_modules"), Kinds::DIR)
    };
    ancestors(start).find(&mut is_project).unwrap_or_else(|| start.clone())
}
