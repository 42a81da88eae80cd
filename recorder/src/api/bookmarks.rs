//! Names for moments. A person calls them marks.

use std::path::Path;

use serde::Serialize;

use crate::Recorder;
use crate::base::clock::now;
use crate::base::error::{ErrorKind, Result};
use crate::base::places::{is_scannable, physical, project_of};
use crate::base::text::{show, show_path};
use crate::journal::Access;
use crate::model::{Cause, Id, Session, Step};

const MAX_NAME_BYTES: usize = 100;

#[derive(Serialize)]
pub(crate) struct Bookmark {
    pub name: String,
    pub id: Id,
    pub time: i64,
}

impl Bookmark {
    fn of(step: &Step) -> Option<Self> {
        Some(Self { name: step.bookmark()?.0.into(), id: Id::step(step.id), time: step.time })
    }
}

/// What would be taken for something else on a command line is no name.
fn is_name(text: &str) -> bool {
    let is_allowed = |letter: char| letter.is_alphanumeric() || " -_.".contains(letter);
    text.starts_with(char::is_alphanumeric)
        && !text.ends_with([' ', '.'])
        && text.len() <= MAX_NAME_BYTES
        && text.chars().all(is_allowed)
        && !text.contains("..")
        && text.parse::<Id>().is_err()
}

impl Recorder {
    /// Names the present. Also gives the bookmark that had the name, and is gone.
    pub(crate) fn add_bookmark(
        &self,
        directory: &Path,
        name: &str,
    ) -> Result<(Bookmark, Option<Bookmark>)> {
        if !is_name(name) {
            return Err(ErrorKind::Input.error(format!(
                "`{}` cannot be a mark's name: use up to {MAX_NAME_BYTES} letters, digits, `-`, `_` \
                 and single dots, and nothing that looks like an id",
                show(name)
            )));
        }
        let session = self.session_to_bookmark(directory)?;
        let (store, workspace) = (&self.store, &session.workspace);
        let _lock = self.lock(workspace.id, Access::Shared)?;
        self.catch_up(workspace)?;
        store.write_durably(|| {
            let former = self.bookmark_named(directory, name)?;
            former.iter().try_for_each(|step| store.remove_bookmark(step.id))?;

            let time = now();
            let id = store.add_step(&Step {
                workspace: workspace.id,
                session: Some(session.id),
                time,
                cause: Cause::Bookmark { name: name.into(), last: store.last_change()? },
                ..Step::default()
            })?;
            let new = Bookmark { name: name.into(), id: Id::step(id), time };
            Ok((new, former.as_ref().and_then(Bookmark::of)))
        })
    }

    pub(crate) fn drop_bookmark(&self, directory: &Path, name: &str) -> Result {
        let missing = || ErrorKind::NotFound.error(format!("there is no mark {} here", show(name)));
        self.store.remove_bookmark(self.bookmark_named(directory, name)?.ok_or_else(missing)?.id)
    }

    /// Oldest first.
    pub(crate) fn bookmarks_at(&self, directory: &Path) -> Result<Vec<Bookmark>> {
        Ok(self.bookmark_steps(directory)?.iter().filter_map(Bookmark::of).collect())
    }

    pub(crate) fn bookmark_named(&self, directory: &Path, name: &str) -> Result<Option<Step>> {
        let steps = if is_name(name) { self.bookmark_steps(directory)? } else { Vec::new() };
        Ok(steps.into_iter().find(|step| step.bookmark().is_some_and(|(own, _)| own == name)))
    }

    fn bookmark_steps(&self, directory: &Path) -> Result<Vec<Step>> {
        let workspace = self.workspace_for(&physical(directory))?;
        workspace.map_or(Ok(Vec::new()), |workspace| self.store.bookmarks(workspace.id))
    }

    /// A workspace is found only while it has a conversation.
    fn session_to_bookmark(&self, directory: &Path) -> Result<Session> {
        let around = self.workspace_around(directory)?.filter(|it| is_scannable(&it.root));
        if let Some(session) = around.map_or(Ok(None), |it| self.store.latest_session(it.id))? {
            return Ok(session);
        }

        let project = project_of(&physical(directory));
        if !is_scannable(&project) {
            let why = format!("{} is no project, so it is not copied", show_path(&project));
            return Err(ErrorKind::Refused.error(why));
        }
        self.session_of_runs(&project)
    }
}
