//! The definition of a task, in TOML or at the top of a script.

use toml::de::{DeTable, DeValue};

use super::environment::{Directive, directives, entries, split_template, strings};
use crate::programs::Call;
use crate::programs::commands::tasks::files::refuse;
use crate::programs::framework::common::words::is_among;
use crate::value::Text;

/// These only say how a task is shown, or when it may be skipped.
const HARMLESS_FIELDS: &str =
    "confirm description hide outputs quiet raw run_windows silent sources wait_for";

/// How a line of a script starts that holds one of its fields.
const HEADERS: &[&str] =
    &["#MISE", "# MISE", "# [MISE]", "#[MISE]", "//MISE", "// [MISE]", "# mise "];

#[derive(Default)]
pub(super) struct Task {
    /// The directory whose configuration it belongs to.
    pub root: Text,
    /// The file that defines it.
    pub source: Text,
    /// Templates, as all strings here are.
    pub scripts: Vec<String>,
    pub file: Option<String>,
    /// It is the file that defines it.
    pub is_script: bool,
    pub aliases: Vec<String>,
    pub before: Vec<String>,
    pub after: Vec<String>,
    pub directory: Option<String>,
    pub shell: Option<String>,
    pub env: Vec<Directive>,
    /// What keeps it from being followed, should it run.
    pub unfollowed: Option<String>,
}

impl Task {
    pub fn read(call: &mut Call, definition: &DeValue, root: &Text, source: &Text) -> Self {
        let mut task = Self { root: root.clone(), source: source.clone(), ..Self::default() };
        if !definition.is_table() {
            task.add(call, "run", definition);
        }
        entries(definition).into_iter().for_each(|(name, value)| task.add(call, name, value));
        task
    }

    pub fn of_file(call: &mut Call, code: &str, root: &Text, path: &Text) -> Self {
        let fields = code
            .lines()
            .filter_map(|line| HEADERS.iter().find_map(|start| line.strip_prefix(start)));
        let header = fields.map(str::trim).collect::<Vec<_>>().join("\n");
        let table = DeTable::parse(&header).map(|table| DeValue::Table(table.into_inner()));
        if table.is_err() {
            refuse(call, format_args!("the header of {path}"));
        }

        let mut task =
            Self::read(call, &table.unwrap_or_else(|_| DeValue::Table(DeTable::new())), root, path);
        task.is_script = true;
        if code.contains("USAGE") {
            task.unfollowed = Some("usage".to_owned());
        }
        task
    }

    fn add(&mut self, call: &mut Call, name: &str, value: &DeValue) {
        // All but the scripts are rendered whichever task is to run.
        if !is_among(name, "run run_windows usage") && !has_plain_templates(value) {
            refuse(call, format_args!("the template in a task's {name}"));
        }

        let text = value.as_str().map(str::to_owned);
        let followed = match name {
            "run" => strings(value).map(|scripts| self.scripts = scripts),
            "alias" => strings(value).map(|aliases| self.aliases = aliases),
            "depends" => strings(value).map(|tasks| self.before = tasks),
            "depends_post" => strings(value).map(|tasks| self.after = tasks),
            "env" => directives(value).map(|env| self.env = env),
            "dir" => text.map(|directory| self.directory = Some(directory)),
            "file" => text.map(|file| self.file = Some(file)),
            "shell" => text.map(|shell| self.shell = Some(shell)),
            _ => is_among(name, HARMLESS_FIELDS).then_some(()),
        };
        if followed.is_none() {
            self.unfollowed = Some(name.to_owned());
        }
    }
}

fn has_plain_templates(value: &DeValue) -> bool {
    match value {
        DeValue::String(template) => split_template(template).is_some(),
        DeValue::Array(items) => items.iter().all(|item| has_plain_templates(item.get_ref())),
        _ => entries(value).into_iter().all(|(_, value)| has_plain_templates(value)),
    }
}
