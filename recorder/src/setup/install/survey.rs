//! What of takeback's is in an agent's settings now.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::agents::{Agent, Level, Means};
use super::hooks::Hooks;
use super::json::Document;
use super::programs::is_same;
use super::{file, plugin};
use crate::base::error::Result;
use crate::base::text::show_path;

pub(super) struct Installed {
    pub level: Level,
    pub path: PathBuf,
    /// The binaries that it runs, apart from those in hand-made entries.
    pub binaries: BTreeSet<String>,
    pub missing_events: Vec<String>,
    /// Those that a `matcher` limits to some tools.
    pub narrowed_events: Vec<String>,
    /// `install` did not put all of it there.
    pub is_hand_made: bool,
    /// A plugin that is not this release's.
    pub is_outdated: bool,
    /// Its agent cannot read the file, for this reason.
    pub unreadable: Option<&'static str>,
}

impl Installed {
    /// What each of the agent's files holds of ours, or why it cannot be read. `own` is this binary.
    pub fn all(agent: &Agent, project: &Path, own: &str) -> Result<Vec<Result<Self>>> {
        let mut all = Vec::new();
        for (level, path) in agent.all_files(project)? {
            all.extend(Self::at(agent, level, &path, own).transpose());
            if let Some(package) = plugin::as_package(agent, &agent.folder(level, project)?) {
                all.push(Ok(Self { is_hand_made: true, ..Self::new(level, &package) }));
            }
        }
        Ok(all)
    }

    pub fn at(agent: &Agent, level: Level, path: &Path, own: &str) -> Result<Option<Self>> {
        let Some(text) = file::read(path)? else { return Ok(None) };
        let mut installed = Self::new(level, path);
        match agent.means {
            Means::Plugin(_) if !plugin::is_ours(&text) => return Ok(None),
            Means::Plugin(source) => {
                let binary = plugin::binary_in(&text).unwrap_or_else(|| own.to_owned());
                installed.is_outdated = text != plugin::render(source, &binary);
                installed.binaries.insert(binary);
            }
            Means::Hooks(events) => {
                let document = Document::parse(&text).map_err(|it| it.during(show_path(path)))?;
                let hooks = Hooks { agent: agent.name, events, binary: own };
                let found = hooks.find(&document);
                if found.is_empty() {
                    return Ok(None);
                }
                installed.missing_events =
                    hooks.missing(&found).into_iter().map(|(event, _)| event.into()).collect();
                installed.narrowed_events =
                    hooks.narrowed(&found).into_iter().map(Into::into).collect();
                installed.is_hand_made = found.iter().any(|it| it.binary.is_none());
                installed.binaries = found.into_iter().filter_map(|it| it.binary).collect();
                installed.unreadable = unreadable(agent, &text);
            }
        }
        Ok(Some(installed))
    }

    fn new(level: Level, path: &Path) -> Self {
        Self {
            level,
            path: path.to_owned(),
            binaries: BTreeSet::new(),
            missing_events: Vec::new(),
            narrowed_events: Vec::new(),
            is_hand_made: false,
            is_outdated: false,
            unreadable: None,
        }
    }

    pub fn other_binaries(&self, own: &str) -> impl Iterator<Item = &String> {
        self.binaries.iter().filter(move |it| !is_same(it, own))
    }
}

/// What we keep in a file, though it makes the agent pass over all of it.
pub(super) fn unreadable(agent: &Agent, text: &str) -> Option<&'static str> {
    let Means::Hooks(_) = agent.means else { return None };
    if !["gemini", "qwen"].contains(&agent.name)
        && Document::parse(text).is_ok_and(|it| it.has_comments())
    {
        return Some("comments");
    }
    (agent.name != "claude" && text.starts_with('\u{feff}')).then_some("a byte order mark")
}
