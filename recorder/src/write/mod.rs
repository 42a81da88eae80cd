//! Carries out a restore whose intent is in the journal. No other code writes recorded files.

mod contents;
mod database;
mod durable;
pub(crate) mod repository;
mod respelled;
mod traits;
mod uncopied;
mod writer;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use writer::Writer;

use crate::base::error::Result;
use crate::base::patterns::Matcher;
use crate::journal::Store;
use crate::model::{
    Change, Content, Known, Stamp, State, StepId, Why, WorkspaceId, bytes, has_name,
};
use crate::observe::database::may_be_database;
use crate::observe::{Progress, identity_at, traits_at};

/// A file is written under this name and then renamed. Another try finds it by the same name.
fn draft_name(step: StepId) -> String {
    format!(".takeback-{}.tmp", step.0)
}

pub(crate) fn is_draft(path: &Path, step: StepId) -> bool {
    path.file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(draft_name(step).as_bytes()))
}

/// Writes what a restoring step intends. If it `is_resumed`, that is from wherever an earlier try
/// stopped. Gives the paths that are not as they should be. The caller has the workspace to itself.
pub(crate) fn finish(
    store: &Store,
    workspace: WorkspaceId,
    step: StepId,
    is_resumed: bool,
    excluded: &Matcher,
    progress: Progress,
) -> Result<BTreeMap<PathBuf, String>> {
    let mut changes = store.changes(step)?;
    changes.sort_unstable_by(|a, b| bytes(&a.path).cmp(bytes(&b.path)));
    let mut writer = Writer::new(store, step, &changes, is_resumed, progress)?;
    let stamps = writer.write_all(&changes)?;
    let (mut left, mut flaws) = (writer.left, writer.flaws);
    let pointers = changes
        .iter()
        .filter(|change| has_name(&change.path, ".git") && change.after.file().is_some());
    for top in pointers.filter_map(|change| change.path.parent()) {
        flaws.extend(
            repository::point_back_at(top).err().map(|error| (top.into(), error.to_string())),
        );
    }
    left.append(&mut repository::finish(store, step, is_resumed, excluded)?);

    store.write_durably(|| {
        let mut new_prints = HashMap::new();
        for (change, stamp) in changes.into_iter().zip(stamps) {
            if change.before == change.after || left.contains_key(&change.path) {
                store.remove_change(change.id)?;
            } else {
                record(store, change, stamp, &mut new_prints)?;
            }
        }
        store.relabel(&new_prints)?;

        for (change, was) in store.marks(step, |path| left.contains_key(path))? {
            store.set_status(change, was)?;
            store.outdate_counts_of(change)?;
        }
        store.set_unfinished_restore(workspace, None)
    })?;

    flaws.append(&mut left);
    Ok(flaws)
}

/// Has the change, and what is known, say just what is there. A file that was made from a clone adds
/// to `new_prints`.
fn record(
    store: &Store,
    mut change: Change,
    stamp: Option<Stamp>,
    new_prints: &mut HashMap<u64, Content>,
) -> Result {
    if let (Some(print), Some(file)) = (change.before.print(), change.before.file())
        && store.held(print, file.size).is_some()
    {
        change.before.set_content(Content::Watched(print, Why::Held));
        store.update_change(&change)?;
    }
    let Some(stamp) = stamp.filter(|_| change.after.exists()) else {
        return store.set_known(&change.path, None);
    };

    let old = store.known(&change.path)?;
    let was_listed = !change.before.is_dir() || old.as_ref().is_some_and(|old| old.is_listed);
    let mut known =
        Known { stamp, is_listed: change.after.is_dir() && was_listed, ..Known::default() };
    known.worth = old.map(|old| old.worth).unwrap_or_default();

    change.identity = identity_at(&change.path);
    change.after = change.after.with_traits(traits_at(&change.path));
    if let State::File(file) = &mut change.after {
        (file.mode, file.shared) =
            (stamp.permissions(), if stamp.links > 1 { stamp.inode } else { 0 });
        match file.content {
            Content::Kept(hash) if may_be_database(&stamp) => {
                known.database = database::describe(store, &change.path, &hash)?.map(Box::new);
            }
            Content::Watched(print, why) if print != stamp.print() => {
                store.hold_again(print, &stamp)?;
                file.content = Content::Watched(stamp.print(), why);
                new_prints.insert(print, file.content);
            }
            // A file that was forgotten must not be read again for having moved.
            Content::Watched(_, why) => known.is_settled = why != Why::Held,
            Content::Kept(_) => {}
        }
    }

    store.update_change(&change)?;
    known.state = change.after;
    store.set_known(&change.path, Some(&known))
}
