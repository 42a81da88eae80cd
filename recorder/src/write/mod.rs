//! Carries out a restore whose intent is in the journal. No other code writes recorded files.

mod writer;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use writer::Writer;

use crate::base::error::Result;
use crate::journal::Store;
use crate::model::{Known, State, StepId, WorkspaceId, bytes, has_name};
use crate::observe::{Progress, identity_at};

/// A file is written under this name and then renamed. Another try finds it by the same name.
fn draft_name(step: StepId) -> String {
    format!(".takeback-{}.tmp", step.0)
}

pub(crate) fn is_draft(path: &Path, step: StepId) -> bool {
    has_name(path, &draft_name(step))
}

/// Writes what a restoring step intends, from wherever an earlier try stopped. Gives the paths
/// that had to be left. The caller has the workspace to itself.
pub(crate) fn finish(
    store: &Store,
    workspace: WorkspaceId,
    step: StepId,
    progress: Progress,
) -> Result<BTreeMap<PathBuf, String>> {
    let mut changes = store.changes(step)?;
    changes.sort_unstable_by(|a, b| bytes(&a.path).cmp(bytes(&b.path)));
    let mut writer = Writer::new(store, step, progress);
    let stamps = writer.write_all(&changes)?;
    for change in changes.iter_mut().filter(|change| change.after.exists()) {
        change.identity = identity_at(&change.path);
    }

    store.write(|| {
        for (change, stamp) in changes.iter().zip(stamps) {
            if change.before == change.after || writer.left.contains_key(&change.path) {
                store.remove_change(change.id)?;
                continue;
            }
            let was_listed = !change.before.is_dir()
                || store.known(&change.path)?.is_some_and(|it| it.is_listed);
            let known = stamp.filter(|_| change.after.exists()).map(|stamp| Known {
                state: match &change.after {
                    State::File(file) => stamp.file(file.content),
                    other => other.clone(),
                },
                stamp,
                is_settled: change.after.hash().is_none(),
                is_listed: change.after.is_dir() && was_listed,
            });
            store.set_known(&change.path, known.as_ref())?;
            if change.identity.is_some() {
                store.update_change(change)?;
            }
        }
        for (change, was) in store.marks(step, |path| writer.left.contains_key(path))? {
            store.set_status(change, was)?;
            store.outdate_counts_of(change)?;
        }
        store.set_unfinished_restore(workspace, None)
    })?;
    Ok(writer.left)
}
