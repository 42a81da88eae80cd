//! The one question, about what a call's snapshot could not keep, and what follows the answer.

use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::fs::Access;

use super::observation::{Findings, why_blind};
use super::question::loss_of;
use super::{Asking, NewCall, Recorder, Reply};
use crate::base::config::WhenUnprotected;
use crate::base::error::Result;
use crate::base::places::{home, physical};
use crate::decide::{Excuses, Harm, Threats, Unkept, looks_like_a_log, loss};
use crate::journal::Stops;
use crate::model::{Gap, OpenCall, Sample, Session, Worth};
use crate::observe::{Ignores, is_in_rebuildable, measure};

impl Recorder {
    /// `None` unless the call would destroy some of what the `findings` lack.
    pub(super) fn ask_about_unkept(
        &self,
        session: &Session,
        call: &NewCall,
        findings: &Findings,
    ) -> Option<Reply> {
        let is_wanted =
            call.asking != Asking::Done && self.config.when_unprotected == WhenUnprotected::Ask;
        if !is_wanted || findings.uncopied.is_empty() && findings.blind.is_empty() {
            return None;
        }

        let files =
            findings.uncopied.iter().map(|(path, &why)| Unkept { path, why, is_folder: false });
        let folders = findings.blind.iter().filter_map(|(path, &skip)| {
            Some(Unkept { path, why: why_blind(path, skip)?, is_folder: true })
        });

        let (root, threats) = (&session.workspace.root, Threats::new(call.scope.threats()));
        let mut judge = Judge::new(self, root, call.scope.may_gain_rights());
        let lost: Vec<_> = (files.chain(folders))
            .filter_map(|it| Some((it, loss(&threats, it, || judge.excuses(it))?)))
            .collect();

        let paths = || lost.iter().map(|(unkept, _)| unkept.path);
        let (sample, why) = (Sample::of(paths(), root)?, lost.first()?.0.why);
        let is_removal = lost.iter().any(|(_, threat)| threat.harm == Harm::Removal);
        let harm = if is_removal { Harm::Removal } else { Harm::Overwriting };
        let is_if_empty = lost.iter().all(|(_, threat)| threat.is_if_empty);
        let sentence = loss_of(paths(), harm, is_if_empty).of_files(&sample, why);

        let store = Some(&*self.store.directory);
        let stops = Stops { store, host: &session.host, session: &session.key };
        Some(Reply::asking(sentence, call, &stops))
    }

    /// Closes those of the calls in question that `was_declined` picks. They never ran, so whatever
    /// has changed since is somebody else's.
    pub(super) fn withdraw(
        &self,
        session: &Session,
        was_declined: impl Fn(&OpenCall) -> bool,
    ) -> Result {
        for mut open in self.store.open_calls()? {
            let is_waiting = open.is_in_question && open.life.is_at_work();
            if open.session == session.id && is_waiting && was_declined(&open) {
                self.store.release_links(&open.flag)?;
                open.gaps.clear();
                self.store.write(|| self.store.close_call(&open))?;
            }
        }
        Ok(())
    }
}

/// What the call has removed of that which nobody tried to keep.
pub(super) fn forfeited(open: &mut OpenCall, root: &Path) -> Option<Gap> {
    let is_gone = |path: &Path| fs::symlink_metadata(path).is_err();
    let gone = open.given_up.extract_if(.., |place| is_gone(&place.0));
    Sample::of(gone.map(|place| place.0), root).map(Gap::RemovedUnlisted)
}

/// Finds the [`Excuses`] of one path after another.
struct Judge<'j> {
    recorder: &'j Recorder,
    root: &'j Path,
    home: Option<PathBuf>,
    may_gain_rights: bool,
    is_rebuildable: HashMap<PathBuf, bool>,
}

impl<'j> Judge<'j> {
    /// Each costs a reading of the ignore rules above it. A walk has judged the others.
    const MOST_FOLDERS: usize = 200;

    fn new(recorder: &'j Recorder, root: &'j Path, may_gain_rights: bool) -> Self {
        let home = home().map(|home| physical(&home));
        Self { recorder, root, home, may_gain_rights, is_rebuildable: HashMap::new() }
    }

    fn excuses(&mut self, Unkept { path, is_folder, .. }: Unkept) -> Excuses {
        let parent = path.parent().unwrap_or(path);
        let known = self.recorder.store.known(path).ok().flatten();
        if known.is_some_and(|known| known.worth == Worth::Rebuildable)
            || self.is_rebuildable(if is_folder { path } else { parent })
        {
            return Excuses { is_rebuildable: true, ..Excuses::default() };
        }

        let bases = [Some(self.root), self.home.as_deref(), Some(parent)];
        let name = bases.into_iter().flatten().find_map(|base| path.strip_prefix(base).ok());
        let is_source =
            || path.starts_with(self.root) && !Ignores::at(self.root, parent).has(path, is_folder);
        let has_a_logs_name = path.file_name().is_some_and(|own| looks_like_a_log(own.as_ref()));
        // A folder that cannot be listed cannot be emptied either.
        let resists_removal = !self.may_gain_rights && (is_folder || !may_unlink(path, parent));
        Excuses {
            is_rebuildable: false,
            is_log: has_a_logs_name || name.is_some_and(looks_like_a_log) && !is_source(),
            is_empty: measure::is_empty(path),
            resists_removal,
            // Another file can be renamed over it.
            resists_writing: resists_removal && rustix::fs::access(path, Access::WRITE_OK).is_err(),
        }
    }

    fn is_rebuildable(&mut self, folder: &Path) -> bool {
        if let Some(&found) = self.is_rebuildable.get(folder) {
            return found;
        } else if self.is_rebuildable.len() >= Self::MOST_FOLDERS {
            return folder.ancestors().any(|above| self.is_rebuildable.get(above) == Some(&true));
        }

        let patterns = self.recorder.config.rebuildable.in_workspace(self.root);
        let found = is_in_rebuildable(folder, self.root, &patterns);
        self.is_rebuildable.insert(folder.into(), found);
        found
    }
}

fn may_unlink(path: &Path, parent: &Path) -> bool {
    const STICKY: u32 = 0o1000;
    let user = rustix::process::geteuid().as_raw();
    let is_own = |path| fs::symlink_metadata(path).is_ok_and(|it| it.uid() == user);
    let is_sticky = fs::metadata(parent).is_ok_and(|it| it.mode() & STICKY != 0);

    rustix::fs::access(parent, Access::WRITE_OK | Access::EXEC_OK).is_ok()
        && (!is_sticky || is_own(path) || is_own(parent))
}
