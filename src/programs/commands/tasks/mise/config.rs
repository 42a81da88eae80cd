//! The files that mise reads for a directory.

use std::collections::BTreeMap;

use toml::de::{DeTable, DeValue};

use super::environment::{Environment, entries};
use super::own_directory;
use super::task::Task;
use crate::limits::MAX_TREE_DEPTH;
use crate::programs::commands::tasks::files::{self, may_exist, not_followed, refuse};
use crate::programs::commands::tasks::variable;
use crate::programs::framework::common::surroundings::setting_lines;
use crate::programs::framework::common::words::is_among;
use crate::programs::{Call, Outcome, Stop};
use crate::value::Text;
use crate::view::{Follow, Kinds};

/// Within one directory, a later one wins.
const FILES: &str = ".config/mise/config.toml .config/mise.toml .mise/config.toml mise/config.toml
    mise.toml .mise.toml mise.local.toml .mise.local.toml";

/// It reads these too.
const OTHER_FILES: &str = ".config/mise/conf.d .config/mise/config.local.toml .config/mise/mise.toml
    .config/mise/mise.local.toml .config/mise.local.toml .config/miserc.toml .config/mise/miserc.toml
    .mise/conf.d .mise/config.local.toml mise/conf.d mise/config.local.toml .miserc.toml .rtx.toml
    .rtx.local.toml";

const TASK_DIRECTORIES: &str = "mise-tasks .mise-tasks .mise/tasks .config/mise/tasks mise/tasks";

const HARMLESS_SETTINGS: &str =
    "color experimental jobs quiet task_output task_timings trusted_config_paths
    verbose yes";

/// Tools that only go on the `PATH`, and the starts of such.
const PLAIN_TOOLS: &str =
    "actionlint bun deno fd gh golangci-lint hk jq just node pnpm python ripgrep ruff
    shellcheck shfmt usage uv yarn yq";
const PLAIN_BACKENDS: &str = "aqua cargo github npm pipx ubi";

/// Tools with the variables that they set.
const TOOLS_WITH_VARIABLES: &[(&str, &str)] = &[
    ("go", "GOBIN GOPATH GOROOT"),
    ("java", "JAVA_HOME"),
    ("rust", "CARGO_HOME RUSTUP_HOME RUSTUP_TOOLCHAIN"),
];

pub(super) struct Project {
    pub start: Text,
    /// The nearest directory with a file of settings.
    pub innermost: Option<Text>,
    pub environment: Environment,
    pub tasks: BTreeMap<String, Task>,
}

impl Project {
    pub fn load(call: &mut Call, start: Text) -> Outcome<Self> {
        let mut project = Self {
            environment: Environment::new(&start),
            start,
            innermost: None,
            tasks: BTreeMap::new(),
        };

        // The tasks of these files run elsewhere, and so do not count.
        let user = own_directory(call, "XDG_CONFIG_HOME", ".config");
        for directory in [Text::from("/etc/mise")].into_iter().chain(user.clone()) {
            refuse_any(
                call,
                &directory,
                "conf.d config.local.toml mise.toml miserc.toml settings.toml",
            );
            project.read(call, &directory.child("config.toml"), &Text::any())?;
        }

        let directories: Vec<Text> = files::ancestors(&project.start).collect();
        for root in directories.iter().rev() {
            refuse_any(call, root, OTHER_FILES);
            let versions = files::read(call, &root.child(".tool-versions"))?.unwrap_or_default();
            for (tool, version) in
                setting_lines(&versions).map(|line| line.split_once(' ').unwrap_or((line, "")))
            {
                project.check_tool(call, tool, Some(version.trim()));
            }

            let is_own = |path: &Text| user.as_ref().is_none_or(|user| path.dirname() != *user);
            for path in FILES.split_ascii_whitespace().map(|name| root.child(name)).filter(is_own) {
                project.read(call, &path, root)?;
            }
            for directory in TASK_DIRECTORIES.split(' ').map(|name| root.child(name)) {
                let root = if is_own(&directory) { root.clone() } else { Text::any() };
                project.read_task_files(call, &directory, "", &root)?;
            }
        }
        Ok(project)
    }

    fn read(&mut self, call: &mut Call, path: &Text, root: &Text) -> Outcome {
        let Some(source) = files::read(call, path)? else { return Ok(()) };
        let table = DeTable::parse(&source)
            .map_err(|_| not_followed(call, format_args!("the syntax of {path}")))?;
        let table = DeValue::Table(table.into_inner());
        self.innermost = Some(root.clone());

        // A variable may be used before it stands in the file.
        let mut sections = entries(&table);
        sections.sort_by_key(|(name, _)| *name != "vars");
        for (name, section) in sections {
            match name {
                "min_version" => {}
                "vars" => self.environment.add_vars(call, section, root),
                "env" => self.environment.add(call, section, root)?,
                "tools" => entries(section)
                    .into_iter()
                    .for_each(|(tool, version)| self.check_tool(call, tool, version.as_str())),
                "settings"
                    if entries(section).iter().all(|(key, _)| is_among(key, HARMLESS_SETTINGS)) => {
                }
                "tasks" => {
                    for (name, definition) in entries(section) {
                        let task = Task::read(call, definition, root, path);
                        self.add_task(name.to_owned(), task);
                    }
                }
                _ => refuse(call, format_args!("[{name}] in {path}")),
            }
        }
        Ok(())
    }

    /// One from a nearer directory takes the place of the other. Two from one directory are merged.
    fn add_task(&mut self, name: String, mut task: Task) {
        if self.tasks.get(&name).is_some_and(|other| other.root == task.root) {
            task.unfollowed = Some("a second definition".to_owned());
        }
        self.tasks.insert(name, task);
    }

    /// `group` is the start of their names.
    fn read_task_files(
        &mut self,
        call: &mut Call,
        directory: &Text,
        group: &str,
        root: &Text,
    ) -> Outcome {
        let entries =
            call.list(directory).filter(|_| group.len() < MAX_TREE_DEPTH && call.spend(1));
        let unlisted =
            || Stop::value(format!("the tasks in {directory} are only known at run time"));

        for entry in
            entries.ok_or_else(unlisted)?.into_iter().filter(|entry| !entry.name.starts_with("."))
        {
            let (path, name) =
                (directory.child(&entry.name), entry.name.as_str().ok_or_else(unlisted)?);
            if call.kinds(&path, Follow::Yes).has(Kinds::DIR) {
                self.read_task_files(call, &path, &format!("{group}{name}:"), root)?;
            } else if name.ends_with(".toml") {
                refuse(call, path);
            } else if let Some(source) = files::read(call, &path)? {
                let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
                let name = format!("{group}{stem}");
                let task = Task::of_file(call, &source, root, &path);
                self.add_task(name.strip_suffix(":_default").unwrap_or(&name).to_owned(), task);
            }
        }
        Ok(())
    }

    /// A tool that is missing is installed first, by code that is not followed.
    fn check_tool(&mut self, call: &mut Call, tool: &str, version: Option<&str>) {
        let tool = if tool == "nodejs" { "node" } else { tool };
        let installs =
            own_directory(call, "XDG_DATA_HOME", ".local/share").map(|data| data.child("installs"));
        let place = installs.zip(version).map(|(installs, version)| {
            installs.child(tool.replace('@', "").replace([':', '/'], "-")).child(version)
        });
        let is_installed = version != Some("")
            && place.is_some_and(|place| call.kinds(&place, Follow::Yes) == Kinds::DIR);

        let variables =
            TOOLS_WITH_VARIABLES.iter().find(|(own, _)| *own == tool).map(|(_, names)| *names);
        let is_plain = is_among(tool, PLAIN_TOOLS)
            || tool.split_once(':').is_some_and(|(backend, _)| is_among(backend, PLAIN_BACKENDS));
        if !is_installed {
            refuse(call, format_args!("installing {tool}"));
        } else if !is_plain && variables.is_none() {
            refuse(call, format_args!("what the tool {tool} sets"));
        }
        let names = variables.unwrap_or_default().split_ascii_whitespace();
        self.environment.env.extend(names.map(|name| variable(name, Text::any())));
    }
}

fn refuse_any(call: &mut Call, directory: &Text, names: &str) {
    let mut paths = names.split_ascii_whitespace().map(|name| directory.child(name));
    if let Some(path) = paths.find(|path| may_exist(call, path)) {
        refuse(call, path);
    }
}
