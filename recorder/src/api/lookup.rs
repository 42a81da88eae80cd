//! What a person's directories, paths and ids stand for in the journal.

use std::path::{Path, PathBuf};

use crate::Recorder;
use crate::base::clock::now;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::places::{is_scannable, physical, physical_entry, project_of};
use crate::base::text::{show, show_path};
use crate::hosts::Caller;
use crate::journal::{Access, Store};
use crate::model::{Call, Id, Of, OpenCall, Session, Step, Verb, Workspace};
use crate::observe::git;
use crate::record::{RUN_HOST, WorkspaceLock};

const WHOSE_IS_UNCLEAR: &str = "an agent takes back only its own conversation, and none here is clearly \
    this one's; name it with --session, or give a turn's id";

/// What a person may mean by these paths: a symlink itself, what it leads to, or what was there
/// before a symlink took a directory's place. Each in all its spellings.
pub(crate) fn meant_paths(
    store: &Store,
    directory: &Path,
    paths: &[PathBuf],
) -> Result<Vec<PathBuf>> {
    let readings = |given: &PathBuf| {
        let path = directory.join(given);
        let itself = physical_entry(&path);
        itself.into_iter().chain([physical(&path), physical(directory).join(given)])
    };
    let spellings = paths.iter().flat_map(readings).map(|path| store.spellings_of(&path));
    Ok(spellings.collect::<Result<Vec<_>>>()?.concat())
}

/// Whether it may be the call that has started this very command.
pub(super) fn runs_takeback(call: &Call) -> bool {
    let is_separator = |letter: char| letter.is_whitespace() || "/;&|()'\"".contains(letter);
    call.command().is_some_and(|text| text.split(is_separator).any(|word| word == "takeback"))
        || calls_our_tool(call)
}

/// Each host has its own way of joining the names of an MCP server and its tool.
pub(super) fn calls_our_tool(call: &Call) -> bool {
    call.tool.contains("takeback")
}

/// The history that a directory leads to.
pub(crate) struct Here {
    pub session: Session,
    /// If the conversation belongs elsewhere: the project in which it has changed something.
    pub visited: Option<PathBuf>,
}

impl Recorder {
    /// The recorded workspace that `directory` is in.
    pub(crate) fn workspace_around(&self, directory: &Path) -> Result<Option<Workspace>> {
        let directory = physical(directory);
        let project = project_of(&directory);
        // The home directory is not the workspace of every repository below it.
        let is_repository = project.join(".git").exists();
        let may_hold_it =
            |above: &&Path| is_scannable(above) || !is_repository || *above == project;

        for above in directory.ancestors().filter(may_hold_it) {
            if let Some(workspace) = self.workspace_now_at(above)?
                && !self.store.sessions(workspace.id)?.is_empty()
            {
                return Ok(Some(workspace));
            }
        }
        Ok(None)
    }

    /// As [`Self::workspace_around`], or else one that was deleted from `directory`, if that came later.
    pub(super) fn workspace_for(&self, directory: &Path) -> Result<Option<Workspace>> {
        let (store, around) = (&self.store, self.workspace_around(directory)?);
        let mut candidates = Vec::from_iter(around.clone());

        for other in store.workspaces()? {
            let mut above = other.root.ancestors().skip(1);
            let Some(nearest) = above.find(|above| above.starts_with(directory) && above.exists())
            else {
                continue;
            };
            // One that has only been renamed is not missing.
            if project_of(nearest) != project_of(directory)
                || !other.root.exists() && self.workspace_now_at(&other.root)?.is_none()
            {
                continue;
            }

            // It stays in reach after an undo has brought it back, for the redo.
            let last_step = store.last_step(other.id)?;
            let came_or_went = store.latest_change(&other.root)?.is_some_and(|change| {
                !change.after.exists() || !change.before.exists() && change.step == last_step
            });
            let is_wanted = came_or_went || around.is_none() && !other.root.exists();
            if is_wanted && !store.sessions(other.id)?.is_empty() {
                candidates.push(other);
            }
        }

        let dated = candidates.into_iter().map(|own| Ok((store.last_step(own.id)?, own)));
        let latest = dated.collect::<Result<Vec<_>>>()?.into_iter().max_by_key(|(step, _)| *step);
        Ok(latest.map(|(_, workspace)| workspace))
    }

    /// The conversation that is named by our id or its host's, or else the latest at `directory`.
    pub(crate) fn here(
        &self,
        directory: &Path,
        name: Option<&str>,
        verb: Verb,
    ) -> Result<Option<Here>> {
        let directory = physical(directory);
        // This also notices that the project has moved.
        let workspace = self.workspace_for(&directory)?;
        if let Some(name) = name {
            return Ok(Some(Here { session: self.session_named(name)?, visited: None }));
        } else if let Some(workspace) = workspace {
            return self.latest_in(&workspace, &directory, verb);
        }

        let project = project_of(&directory);
        let visitor = self.visitors(&project)?.into_iter().next();
        Ok(visitor.map(|session| Here { session, visited: Some(project) }))
    }

    /// The workspace's own latest conversation, unless one from elsewhere has been at work here since.
    fn latest_in(
        &self,
        workspace: &Workspace,
        directory: &Path,
        verb: Verb,
    ) -> Result<Option<Here>> {
        let project = project_of(directory);
        let is_work_tree = project != workspace.root && git::is_linked_work_tree(&project);
        let place = if is_work_tree { &project } else { &workspace.root };

        let visitor = is_scannable(place)
            .then(|| self.store.later_visitor(workspace.id, place, verb == Verb::Redo));
        let visitor = visitor
            .transpose()?
            .flatten()
            .filter(|session| !session.workspace.root.starts_with(place));
        let visited = (is_work_tree || visitor.is_some()).then(|| place.clone());
        let session = visitor.or(self.store.latest_session(workspace.id)?);
        Ok(session.map(|session| Here { session, visited }))
    }

    /// As [`Self::here`], with its workspace locked for reading, and its running calls looked at.
    pub(super) fn enter(
        &self,
        directory: &Path,
        name: Option<&str>,
        verb: Verb,
    ) -> Result<Option<(Here, Vec<OpenCall>, WorkspaceLock)>> {
        let Some(mut here) = self.here(directory, name, verb)? else { return Ok(None) };
        let workspace = &here.session.workspace;
        let lock = self.lock(workspace.id, Access::Shared)?;
        let running = self.refresh(workspace)?;

        // An interrupted call may just have got its step, and so have made its conversation the latest.
        if name.is_none() && here.visited.is_none() && !running.is_empty() {
            here.session = self.store.latest_session(workspace.id)?.unwrap_or(here.session);
        }
        Ok(Some((here, running, lock)))
    }

    /// The conversations of other workspaces that have changed something in `project`, the latest first.
    fn visitors(&self, project: &Path) -> Result<Vec<Session>> {
        let mut visitors = Vec::new();
        if is_scannable(project) {
            for id in self.store.sessions_at_work_below(project)? {
                visitors.extend(self.store.session(id)?);
            }
        }
        visitors.retain(|session| !session.workspace.root.starts_with(project));
        Ok(visitors)
    }

    fn session_named(&self, name: &str) -> Result<Session> {
        let found = match (self.store.session_with_key(name)?, name.parse()) {
            (None, Ok(Id(Of::Session(id)))) => self.store.session(id)?,
            (found, _) => found,
        };
        found.ok_or_else(|| {
            ErrorKind::NotFound.error(format!("there is no conversation {}", show(name)))
        })
    }

    /// The conversation that an agent means at `directory`: its own. `None` if nothing has been
    /// recorded there, and an error if the agent's is not to be told from the others.
    pub(crate) fn conversation_of(&self, caller: &Caller, directory: &Path) -> Result<Option<Id>> {
        let Some(Here { session: latest, .. }) = self.here(directory, None, Verb::Undo)? else {
            return Ok(None);
        };
        let mut sessions = self.store.sessions(latest.workspace.id)?;
        if let Some(around) = self.workspace_around(directory)? {
            sessions.append(&mut self.store.sessions(around.id)?);
        }
        if caller.keys.iter().any(|key| sessions.iter().all(|session| session.key != *key)) {
            sessions.extend(self.visitors(&project_of(&physical(directory)))?);
        }
        sessions.sort_by_key(|session| session.id);
        sessions.dedup_by_key(|session| session.id);

        let calls = self.store.open_calls()?;
        let is_calling = |session: &Session| {
            let mut own = calls.iter().filter(|open| open.session == session.id);
            own.any(|open| open.life.is_at_work() && runs_takeback(&open.call))
        };
        let has_key = |session: &Session| caller.keys.contains(&session.key);
        let has_host = |session: &Session| caller.hosts.contains(&&*session.host);
        let is_latest_run = |session: &Session| session.id == latest.id && session.host == RUN_HOST;

        // From the best sign to the worst. An agent without hooks may use `takeback run`.
        let signs: [&dyn Fn(&Session) -> bool; 5] = [
            &|session| is_calling(session) && has_key(session),
            &|session| is_calling(session) && (has_host(session) || !sessions.iter().any(has_key)),
            &has_key,
            &has_host,
            &is_latest_run,
        ];
        for fits in signs {
            match Vec::from_iter(sessions.iter().filter(|session| fits(session)))[..] {
                [] => {}
                [only] => return Ok(Some(Id::session(only.id))),
                _ => break,
            }
        }
        Err(ErrorKind::Refused.error(WHOSE_IS_UNCLEAR))
    }

    /// The conversation that is running takeback with these `arguments` at `directory` just now.
    pub(crate) fn calling_conversation(
        &self,
        arguments: &[String],
        directory: &Path,
    ) -> Result<Option<Id>> {
        const RECENT_SECONDS: i64 = 10 * 60;
        let is_this_command = |call: &Call| {
            let text = call.command().unwrap_or_default();
            runs_takeback(call) && arguments.iter().all(|word| text.contains(word))
        };
        let mut calls = self.store.open_calls()?;
        calls.retain(|open| {
            open.life.is_at_work()
                && now() - open.time < RECENT_SECONDS
                && is_this_command(&open.call)
        });
        if calls.is_empty() {
            return Ok(None);
        }

        let workspace = self.workspace_around(directory)?.map(|workspace| workspace.id);
        calls.retain(|open| Some(open.workspace) == workspace);
        calls.dedup_by_key(|open| open.session);
        match &calls[..] {
            [] => Ok(None),
            [only] => Ok(Some(Id::session(only.session))),
            _ => Err(ErrorKind::Refused.error(WHOSE_IS_UNCLEAR)),
        }
    }

    /// The workspace of a step, a turn or a conversation.
    pub(super) fn workspace_of(&self, id: Id) -> Result<Workspace> {
        let store = &self.store;
        let of_session = |id| Ok::<_, Error>(store.session(id)?.map(|session| session.workspace));
        let found = match id.0 {
            Of::Session(session) => of_session(session)?,
            Of::Turn(turn) => {
                store.turn(turn)?.map_or(Ok(None), |turn| of_session(turn.session))?
            }
            Of::Step(step) => {
                store.step(step)?.map_or(Ok(None), |step| store.workspace(step.workspace))?
            }
        };

        let why = || format!("there is no {id} in the store; `takeback log` lists what there is");
        found.ok_or_else(|| ErrorKind::NotFound.error(why()))
    }

    /// The steps that an id stands for, oldest first.
    pub(super) fn steps_of(&self, id: Id) -> Result<Vec<Step>> {
        let (store, workspace) = (&self.store, self.workspace_of(id)?.id);
        let turns = match id.0 {
            Of::Step(step) => return Ok(Vec::from_iter(store.step(step)?)),
            Of::Turn(turn) => vec![turn],
            Of::Session(session) => store.turns(session)?.iter().map(|turn| turn.id).collect(),
        };

        let mut steps = Vec::new();
        for turn in turns {
            steps.append(&mut store.steps(workspace, Some(turn))?);
        }
        steps.sort_by_key(|step| step.id);
        Ok(steps)
    }

    /// Whether one of them is there, or ever was.
    pub(super) fn knows_of(&self, meant: &[PathBuf]) -> Result<bool> {
        for path in meant {
            if path.symlink_metadata().is_ok()
                || self.store.latest_change(path)?.is_some()
                || self.store.workspace_at(path)?.is_some()
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// A path that is not there, and never was, is mistyped.
    pub(crate) fn check_exists(&self, given: &Path, meant: &[PathBuf]) -> Result {
        if self.knows_of(meant)? {
            return Ok(());
        }
        let why = format!("{} does not exist, and no change to it is recorded", show_path(given));
        Err(ErrorKind::NotFound.error(why))
    }
}
