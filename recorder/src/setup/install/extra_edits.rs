//! Plans the extras. Recording works without them, so one that cannot be set up is only a warning.

use std::path::Path;

use super::extras::Extra;
use super::receipt::Origin;
use super::survey::Installed;
use super::{AGENTS, Agent, Edit, Level, Setup, file};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::places::physical;
use crate::base::text::show_path;

impl Setup {
    /// They name this machine's binary, and a project's folder is shared, so they are the user's alone.
    pub(super) fn plan_extras(&mut self, agent: &'static Agent, are_wanted: bool) -> Result {
        let folder = agent.folder(Level::User, &self.project)?;
        let extras = if self.level == Level::User { agent.extras } else { &[] };
        for &extra in extras {
            let path = folder.join(extra.file());
            let planned = match are_wanted {
                true => self.addition(agent, extra, &path),
                false => self.removal(agent, extra, &path),
            };
            let added = planned.and_then(|edit| edit.map_or(Ok(()), |edit| self.add(edit)));
            if let Err(error) = added {
                let (title, place) = (agent.title, show_path(&path));
                self.warnings.push(format!("{title}: {place} is left as it is: {error}."));
            }
        }
        Ok(())
    }

    fn addition(&self, agent: &'static Agent, extra: Extra, path: &Path) -> Result<Option<Edit>> {
        // Two agents may share a folder of skills.
        if self.edits.iter().any(|edit| physical(&edit.path) == physical(path)) {
            return Ok(None);
        }

        let before = file::read(path)?;
        let (text, mut origin) = (before.as_deref().unwrap_or_default(), self.receipt.origin(path));
        let is_there = before.is_some() && extra.is_in(text)?;
        if is_there && !self.is_ours(extra, path, text) {
            return Err(not_ours());
        }

        let quoted = |binary: &str| serde_json::Value::from(binary).to_string();
        let after = match extra {
            Extra::File(..) => extra.add_to("", &self.binary)?,
            // What the user has added to our entry stays.
            _ if is_there => {
                let old = origin.written.as_deref().unwrap_or(&self.binary);
                text.replace(&quoted(old), &quoted(&self.binary))
            }
            _ => extra.add_to(text, &self.binary)?,
        };
        if !is_there {
            let bare = extra.without(&after)?.filter(|bare| bare != text);
            let replacement = bare.map(|bare| [bare, text.to_owned()]);
            origin = Origin { was_absent: before.is_none(), replacement, ..Origin::default() };
        }
        origin.written =
            Some(if let Extra::File(..) = extra { hash(&after) } else { self.binary.clone() });

        let (details, after) = (vec![extra.purpose().to_owned()], Some(after));
        Ok(Some(Edit { agent, path: path.into(), details, before, after, origin: Some(origin) }))
    }

    fn removal(&self, agent: &'static Agent, extra: Extra, path: &Path) -> Result<Option<Edit>> {
        let Some(text) = file::read(path)? else { return Ok(None) };
        let is_mentioned = matches!(extra, Extra::File(..)) || text.contains("takeback");
        if !is_mentioned || !extra.is_in(&text)? || self.is_still_used(agent, path) {
            return Ok(None);
        } else if !self.is_ours(extra, path, &text) {
            return Err(not_ours());
        }

        let Origin { was_absent, replacement, .. } = self.receipt.origin(path);
        let after = extra.without(&text)?.map(|rest| match replacement {
            Some([bare, original]) if bare == rest => original,
            _ => rest,
        });
        let after = after.filter(|rest| !(was_absent && rest.is_empty()));
        let details = vec![extra.purpose().to_owned()];
        Ok(Some(Edit {
            agent,
            path: path.into(),
            details,
            before: Some(text),
            after,
            origin: None,
        }))
    }

    /// By the receipt, or else by being exactly what we would write.
    fn is_ours(&self, extra: Extra, path: &Path, text: &str) -> bool {
        let is_receipted = self.receipt.origin(path).written.is_some_and(|written| match extra {
            Extra::File(..) => written == hash(text),
            _ => true,
        });
        let anew = extra
            .without(text)
            .and_then(|rest| extra.add_to(&rest.unwrap_or_default(), &self.binary));
        is_receipted || anew.is_ok_and(|anew| anew == text)
    }

    /// Whether another agent, which stays installed, reaches the same file.
    fn is_still_used(&self, leaving: &Agent, path: &Path) -> bool {
        let is_leaving = |agent: &Agent| {
            agent.name == leaving.name || self.changes().any(|it| it.agent.name == agent.name)
        };
        AGENTS.iter().filter(|agent| !is_leaving(agent)).any(|agent| {
            let folder = agent.folder(Level::User, &self.project).unwrap_or_default();
            agent.extras.iter().any(|extra| physical(&folder.join(extra.file())) == physical(path))
                && Installed::all(agent, &self.project, &self.binary)
                    .is_ok_and(|all| !all.is_empty())
        })
    }
}

fn hash(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_string()
}

fn not_ours() -> Error {
    ErrorKind::Input.error("you have made or edited what it has under takeback's name")
}
