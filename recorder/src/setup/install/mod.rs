//! Setting agents up to call takeback, and taking that out again. All is planned before anything is
//! written, so one file that cannot be read or written stops the whole.

mod agents;
pub(crate) mod doctor;
mod entry;
mod extra_edits;
mod extras;
mod file;
mod hooks;
mod json;
mod lasting;
mod plugin;
mod programs;
mod receipt;
mod survey;

use std::cmp::Ordering;
use std::fs;
use std::path::{Path, PathBuf};

use agents::Means;
pub(crate) use agents::{AGENTS, Agent, Level};
use hooks::Hooks;
use json::Document;
pub(crate) use lasting::{LastingCopy, upgrade_copy};
use receipt::{Origin, Receipt};
use survey::Installed;

use crate::base::error::{At, Error, ErrorKind, Result};
use crate::base::places::physical;
use crate::base::text::{show, show_path};

/// What is to become of one file.
pub(crate) struct Edit {
    pub agent: &'static Agent,
    pub path: PathBuf,
    /// For a person: what goes in or comes out.
    pub details: Vec<String>,
    /// `None` is no file.
    pub before: Option<String>,
    pub after: Option<String>,
    /// `None` when uninstalling.
    origin: Option<Origin>,
}

impl Edit {
    pub fn is_change(&self) -> bool {
        self.before != self.after
    }

    pub fn action(&self) -> &'static str {
        match (&self.before, &self.after) {
            _ if !self.is_change() => "keep",
            (None, _) => "create",
            (_, None) => "delete",
            _ => "change",
        }
    }
}

/// What is to become of the program's lasting copy.
pub(crate) enum Copying {
    Make(LastingCopy),
    Remove(LastingCopy),
}

pub(crate) struct Setup {
    pub edits: Vec<Edit>,
    pub copying: Option<Copying>,
    pub warnings: Vec<String>,
    level: Level,
    project: PathBuf,
    binary: String,
    receipt: Receipt,
}

impl Setup {
    pub fn new(level: Level, project: &Path) -> Result<Self> {
        Ok(Self {
            edits: Vec::new(),
            copying: None,
            warnings: Vec::new(),
            level,
            project: project.to_owned(),
            binary: programs::own_path()?,
            receipt: Receipt::load(),
        })
    }

    pub fn plan_install(&mut self, agent: &'static Agent) -> Result {
        let folder = agent.folder(self.level, &self.project)?;
        if let Some(package) = plugin::as_package(agent, &folder) {
            let place = show_path(&package);
            self.warnings
                .push(format!("Pi already loads {place} as a package, so it is left alone."));
            return Ok(());
        }
        let files = agent.files(self.level, &self.project)?;
        let mut installed = None;
        for path in &files {
            installed = installed.or(Installed::at(agent, self.level, path, &self.binary)?);
        }
        let path = installed.as_ref().map(|it| &it.path).or(files.first());
        let Some(path) = path.cloned() else { return Ok(()) };
        let before = file::read(&path)?;
        let mut origin = match installed {
            Some(_) => self.receipt.origin(&path),
            None => Origin { was_absent: before.is_none(), ..Origin::default() },
        };
        let others = installed.iter().flat_map(|it| it.other_binaries(&self.binary));
        let mut details: Vec<_> = others
            .map(|old| format!("run {} instead of {}", show(&self.binary), show(old)))
            .collect();
        let after = match agent.means {
            Means::Hooks(events) => {
                let hooks = Hooks { agent: agent.name, events, binary: &self.binary };
                let text = before.as_deref().unwrap_or_default();
                let in_file = |error: Error| error.during(show_path(&path));
                let document = Document::parse(text).map_err(in_file)?;
                if document.root.is_none() {
                    origin.blank_text = Some(text.to_owned());
                }
                let missing =
                    Vec::from_iter(hooks.missing(&hooks.find(&document)).iter().map(|it| it.0));
                if !missing.is_empty() {
                    details.push(format!("add  {}", show(hooks.command())));
                    details.push(format!("on   {}", missing.join(", ")));
                }
                hooks.add(text, &mut origin.blanks).map_err(in_file)?
            }
            Means::Plugin(_) if before.is_some() && installed.is_none() => {
                let place = show_path(&path);
                return Err(ErrorKind::Input
                    .error(format!("{place} is not takeback's; move it away first")));
            }
            Means::Plugin(source) => {
                let known = before.as_deref().and_then(plugin::binary_in);
                let binary = known.filter(|it| programs::is_same(it, &self.binary));
                let binary = binary.as_ref().unwrap_or(&self.binary);
                details.push(format!("this release's plugin, which runs {}", show(binary)));
                plugin::render(source, binary)
            }
        };
        if let Some(what) = survey::unreadable(agent, &after) {
            let (title, place) = (agent.title, show_path(&path));
            self.warnings.push(format!("{title} does not read {place} while it has {what}."));
        }
        self.warn_of_others(agent, &path, "takeback is also in", "so its hooks may run twice")?;
        self.add(Edit { agent, path, details, before, after: Some(after), origin: Some(origin) })?;
        self.plan_extras(agent, true)
    }

    /// After the agents are planned.
    pub fn plan_copy(&mut self) -> Result {
        let Ok(copy) = LastingCopy::of_user() else { return Ok(()) };
        let is_named = !self.edits.is_empty() && copy.path == Path::new(&self.binary);
        if is_named && !copy.is_of(&programs::this_program()?) {
            file::check_writable(copy.path.parent().unwrap_or(&copy.path))?;
            if copy.compare_release() == Some(Ordering::Greater) {
                let warning =
                    "The hooks go back to this release, which may not open a later one's store.";
                self.warnings.push(warning.into());
            }
            self.copying = Some(Copying::Make(copy));
        }
        Ok(())
    }

    /// Only for when all of takeback goes: no one can tell which projects' settings still name it.
    pub fn plan_removing_copy(&mut self) {
        let copy = LastingCopy::of_user().ok().filter(|copy| copy.path.exists());
        self.copying = copy.map(Copying::Remove);
    }

    pub fn plan_uninstall(&mut self, agent: &'static Agent) -> Result {
        let mut kept = PathBuf::new();
        for path in agent.files(self.level, &self.project)? {
            let Some(installed) = Installed::at(agent, self.level, &path, &self.binary)? else {
                continue;
            };
            let before = file::read(&path)?;
            let after = match agent.means {
                Means::Hooks(events) => {
                    self.without_hooks(agent, events, &path, before.as_deref())?
                }
                Means::Plugin(_) => None,
            };
            let details = installed.binaries.iter().map(|it| format!("stop running {}", show(it)));
            kept.clone_from(&path);
            self.add(Edit {
                agent,
                path,
                details: details.collect(),
                before,
                after,
                origin: None,
            })?;
        }
        self.plan_extras(agent, false)?;
        self.warn_of_others(agent, &kept, "takeback stays in", "so recording goes on")
    }

    fn without_hooks(
        &mut self,
        agent: &Agent,
        events: &[(&str, u32)],
        path: &Path,
        text: Option<&str>,
    ) -> Result<Option<String>> {
        let hooks = Hooks { agent: agent.name, events, binary: &self.binary };
        let (text, origin) = (text.unwrap_or_default(), self.receipt.origin(path));
        let document = Document::parse(text)?;
        if agent.name == "codex" && hooks.find(&document).iter().any(|it| it.is_ahead_of_others()) {
            let warning = "Codex ties approval to a hook's place in its list. \
                           Approve those that came after takeback's again, with /hooks.";
            self.warnings.push(warning.into());
        }
        let after = hooks.remove(text, &origin.blanks)?;
        Ok(match origin.blank_text.filter(|blank| hooks::is_bare_root_of(&after, blank)) {
            Some(_) if origin.was_absent => None,
            blank => blank.or(Some(after)),
        })
    }

    /// Tells of what this run does not manage: other files than `path`, and hand-made entries.
    fn warn_of_others(&mut self, agent: &Agent, path: &Path, fact: &str, result: &str) -> Result {
        let is_planned = |other: &Path| self.edits.iter().any(|it| it.path == other);
        for other in Installed::all(agent, &self.project, &self.binary)?.into_iter().flatten() {
            let (title, place) = (agent.title, show_path(&other.path));
            if physical(&other.path) != physical(path) && !is_planned(&other.path) {
                self.warnings.push(format!("{title}: {fact} {place}, {result}."));
            } else if other.is_hand_made {
                self.warnings
                    .push(format!("{title}: hand-made hooks in {place} are left as they are."));
            }
        }
        Ok(())
    }

    fn add(&mut self, mut edit: Edit) -> Result {
        // Both start from the same text, so the later write would wipe out the earlier one.
        let real = physical(&edit.path);
        let twin = self
            .changes()
            .find(|it| it.agent.name != edit.agent.name && physical(&it.path) == real);
        if let Some(twin) = twin.filter(|_| edit.is_change()) {
            let (one, other) = (show_path(&twin.path), show_path(&edit.path));
            return Err(ErrorKind::Input
                .error(format!("{one} and {other} are the same file; name one agent at a time")));
        }
        match edit.is_change() {
            true => file::check_writable(&edit.path)?,
            false => edit.details.clear(),
        }
        self.edits.push(edit);
        Ok(())
    }

    pub fn changes(&self) -> impl Iterator<Item = &Edit> {
        self.edits.iter().filter(|it| it.is_change())
    }

    pub fn apply(&self) -> Result {
        let mut receipt = Receipt::load();
        for edit in self.changes() {
            // An agent may have saved its settings while the question was open.
            if file::read(&edit.path)? != edit.before {
                let place = show_path(&edit.path);
                return Err(ErrorKind::Input
                    .error(format!("{place} has just changed, so nothing was done")));
            }
            edit.origin.iter().for_each(|origin| receipt.add(&edit.path, origin.clone()));
        }
        if let Some(Copying::Make(copy)) = &self.copying {
            copy.make_of(&programs::this_program()?)?;
        }
        receipt.save()?;
        for Edit { path, after, origin, .. } in self.changes() {
            let real = physical(path);
            match after {
                Some(text) => file::write(path, text)?,
                None if receipt.origin(path).was_absent => fs::remove_file(&real).at(path)?,
                // It may be a link to a file of the user's, such as one in a checkout.
                None => fs::remove_file(path).at(path)?,
            }
            if origin.is_none() {
                receipt.settle(&real);
            }
        }
        if let Some(Copying::Remove(copy)) = &self.copying {
            copy.remove()?;
        }
        receipt.save()
    }
}
