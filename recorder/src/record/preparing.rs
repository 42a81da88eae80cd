//! A workspace's first copies, which the watcher takes while the user writes a prompt.

use std::fs;
use std::path::Path;

use super::Recorder;
use crate::base::error::{At, Result};
use crate::decide::Moment;
use crate::journal::{Access, Flag};

/// Each has a step's budget, so that an undo never waits long.
const MOST_SCANS: usize = 12;

impl Recorder {
    /// The user's recorder, for the watcher's own use.
    pub(crate) fn open_for_a_chore() -> Result<Self> {
        Ok(Self { is_watchers_own: true, ..Self::open()? })
    }

    pub(crate) fn prepare(&self, root: &Path) -> Result {
        let all = self.store.workspaces()?;
        let Some(workspace) = all.iter().find(|own| own.root == root) else { return Ok(()) };

        // One scan says what to watch, and the next finds what has changed until that was watched.
        let mut whole_scans = 0;
        for _ in 0..MOST_SCANS {
            let lock = self.lock(workspace.id, Access::Shared)?;
            // Whose a change is depends on the event that finds it, so that is left to hooks.
            if self.store.open_calls()?.iter().any(|open| open.workspace == workspace.id) {
                break;
            }
            let scan = Vec::from_iter(workspace.scan());
            whole_scans += self.observe(workspace, &scan, Moment::default(), |findings, _| {
                Ok(usize::from(findings.uncopied.is_empty()))
            })?;
            drop(lock);

            self.tidy()?;
            self.leave_notices(root)?;
            if whole_scans == 2 {
                break;
            }
        }
        Ok(())
    }

    fn leave_notices(&self, root: &Path) -> Result {
        self.take_notices_left(root);
        let (flag, notices) = (Flag::untold(&self.store.directory, root), self.notices.take());
        if !notices.is_empty() {
            flag.set()?;
            fs::write(flag.path(), notices.join("\n")).at(flag.path())?;
        }
        Ok(())
    }

    pub(super) fn take_notices_left(&self, root: &Path) {
        let flag = Flag::untold(&self.store.directory, root);
        if let Ok(text) = fs::read_to_string(flag.path()) {
            self.notices.borrow_mut().extend(text.lines().map(String::from));
            flag.clear();
        }
    }
}
