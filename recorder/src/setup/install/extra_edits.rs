//! Plans the extras. Recording works without them, so one that cannot be set up is only a warning.

use std::path::Path;

use super::extras::Extra;
use super::receipt::Origin;
use super::{Agent, Edit, Level, Setup, file};
use crate::base::error::{ErrorKind, Result};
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
        let before = file::read(path)?;
        let text = before.as_deref().unwrap_or_default();
        let is_there = before.is_some() && extra.is_in(text)?;
        if is_there && !self.is_ours(extra, path, text) {
            return Err(ErrorKind::Input
                .error("what it has under takeback's name was not installed by takeback"));
        }

        let rest = extra.without(text)?.unwrap_or_default();
        let after = match is_there && self.is_current(extra, text) {
            true => text.to_owned(),
            false => extra.add_to(&rest, &self.binary)?,
        };

        let mut origin = self.receipt.origin(path);
        if !is_there {
            origin = Origin { was_absent: before.is_none(), ..Origin::default() };
            // Only a container that was blank or missing is not left as it was by taking ours out.
            let bare = extra.without(&after)?.filter(|bare| bare != text);
            origin.replacement = bare.map(|bare| [bare, text.to_owned()]);
        }
        let details = vec![extra.purpose().to_owned()];
        Ok(Some(Edit {
            agent,
            path: path.into(),
            details,
            before,
            after: Some(after),
            origin: Some(origin),
        }))
    }

    fn removal(&self, agent: &'static Agent, extra: Extra, path: &Path) -> Result<Option<Edit>> {
        let Some(text) = file::read(path)?.filter(|text| extra.is_in(text).unwrap_or(false)) else {
            return Ok(None);
        };
        if !self.is_ours(extra, path, &text) {
            return Ok(None);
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

    fn is_ours(&self, extra: Extra, path: &Path, text: &str) -> bool {
        self.receipt.has(path) || self.is_current(extra, text)
    }

    /// Whether it is what this release would write for this binary.
    fn is_current(&self, extra: Extra, text: &str) -> bool {
        match extra {
            Extra::File(..) => extra.add_to("", &self.binary).is_ok_and(|own| own == text),
            Extra::Listed(..) => true,
            Extra::JsonServer(_) | Extra::TomlServer(_) => {
                text.contains(&serde_json::json!(self.binary).to_string())
            }
        }
    }
}
