//! Carries out a restore whose intent is in the journal. No other code writes recorded files.

mod writer;

use std::collections::BTreeMap;
use std::path::PathBuf;

use writer::Writer;

use crate::error::Result;
use crate::state::{Known, State};
use crate::store::{Store, bytes};

/// Gets what is being done, how much of it is done, and how much there is.
type Progress<'p> = &'p dyn Fn(&str, usize, usize);

/// Writes what a restoring step intends, from wherever an earlier try stopped. Gives the paths
/// that had to be left. The caller has the store to itself.
pub(crate) fn finish(
    store: &Store,
    step: i64,
    progress: Progress,
) -> Result<BTreeMap<PathBuf, String>> {
    let mut changes = store.changes(step)?;
    changes.sort_unstable_by(|a, b| bytes(&a.path).cmp(bytes(&b.path)));
    let mut writer = Writer::new(store, step, progress);
    let stamps = writer.write_all(&changes)?;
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
        }
        for (change, was) in store.marks(step, |path| writer.left.contains_key(path))? {
            store.mark(None, change, was)?;
        }
        store.set_unfinished_step(None)
    })?;
    Ok(writer.left)
}
