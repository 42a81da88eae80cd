//! Settles which candidates are not read: those past the allowance, and those that a clone or a
//! second link keeps for less.

use std::collections::HashMap;
use std::io;
use std::path::Path;

use super::usage::{Use, is_in_use};
use super::{Candidate, Limit, Looker, Observer, Respelled, cloud, database, open_regular};
use crate::base::error::Result;
use crate::decide::{Allowance, Wish, is_named_as_a_log, looks_like_a_log};
use crate::journal::Hold;
use crate::model::{Known, Stamp, Watch, Why, Worth};

/// Reading more than this makes the agent wait. What is read can be compressed and shared.
const SLOW_BYTES: u64 = 16 << 20;

/// The call that is about to run.
pub(crate) struct Imminent<'i> {
    /// The name under which links are made for it.
    pub holder: &'i str,
    /// Where it is known only to remove, rename or replace names. Sorted.
    pub unlinked: &'i [Watch],
}

impl Imminent<'_> {
    fn only_unlinks(&self, path: &Path) -> bool {
        path.ancestors().any(|above| {
            let start = self.unlinked.partition_point(|watch| *watch.path < *above);
            let mut here = self.unlinked[start..].iter().take_while(|watch| watch.path == above);
            here.any(|watch| watch.covers(path))
        })
    }
}

pub(super) fn wish(worth: Worth, size: u64, old: Option<&Known>) -> Wish {
    Wish {
        worth,
        size,
        is_first: old.is_none_or(|old| old.state.hash().is_none()),
        was_refused: old.is_some_and(|old| old.state.uncopied() == Some(Why::PastAllowance)),
    }
}

impl Observer<'_> {
    pub(super) fn allowance(&self) -> Allowance {
        Allowance::new(self.config.max_precaution_size.min(self.config.max_store_size))
    }

    /// `scanned` counts the copies that scans have made.
    pub(super) fn save_effort(
        &self,
        candidates: &mut [Candidate],
        mut scanned: Allowance,
        respelled: &Respelled,
    ) -> Result {
        let mut unread = HashMap::new();
        for old in candidates.iter().filter_map(|candidate| candidate.old.as_ref()) {
            unread.extend(old.state.print().zip(old.state.uncopied()));
            if old.is_precaution {
                scanned.give_back(old.worth, old.stamp.size);
            }
        }

        let is_read = |it: &&mut Candidate| {
            it.stamp().is_some_and(|new| new.is_file() && it.refusal(&new, self.config).is_none())
        };
        let mut files: Vec<&mut Candidate> = candidates.iter_mut().filter(is_read).collect();
        self.ration(&mut files, scanned, &unread);

        // A clone or a link of a placeholder would go when its content leaves the cloud.
        files.retain(|file| !file.stamp().is_some_and(|stamp| cloud::is_placeholder(&stamp)));
        self.hold_by_clones(&mut files)?;

        // The call may write to a file under one spelling before it removes it under another.
        files.retain(|file| !respelled.covers(&file.path));
        self.imminent.as_ref().map_or(Ok(()), |call| self.hold_by_links(&mut files, call))
    }

    /// `unread` has the prints of the files that were known without a copy.
    fn ration(
        &self,
        files: &mut [&mut Candidate],
        mut scanned: Allowance,
        unread: &HashMap<u64, Why>,
    ) {
        let wish_of = |file: &Candidate| wish(file.worth, file.size(), file.old.as_ref());
        files.sort_by_cached_key(|file| wish_of(file));

        let mut outcomes = self.allowance();
        for file in files {
            let was = file
                .stamp()
                .filter(|_| !unread.is_empty())
                .and_then(|new| unread.get(&new.print()));
            let is_granted = match file.limit {
                Limit::Named => true,
                // A rename is no reason for a copy.
                Limit::Outcome if matches!(was, Some(Why::Held | Why::PastAllowance)) => false,
                Limit::Outcome => {
                    file.size() <= SLOW_BYTES / 16 && file.worth == Worth::Source
                        || outcomes.take(wish_of(file))
                }
                Limit::Ignored if file.size() > SLOW_BYTES && is_busy_log(file) => {
                    file.limit = Limit::Withheld(Why::TooLarge);
                    continue;
                }
                _ => scanned.take(wish_of(file)),
            };
            if !is_granted {
                file.limit = Limit::Withheld(Why::PastAllowance);
            }
        }
    }

    fn hold_by_clones(&self, files: &mut [&mut Candidate]) -> Result {
        let mut cloned = Vec::new();
        for file in files {
            let is_refused = file.limit == Limit::Withheld(Why::PastAllowance);
            let is_slow = file.limit <= Limit::Named && file.size() > SLOW_BYTES;
            let Some(stamp) =
                file.stamp().filter(|_| (is_refused || is_slow) && !file.keeps_its_copy())
            else {
                continue;
            };
            // A program that has a database open needs it put back through SQLite, from a copy.
            if database::may_be_database(&stamp) && database::is_database(&file.path) {
                continue;
            }

            if !matches!(self.store.held(stamp.print(), stamp.size), Some((_, Hold::Clone))) {
                if !self.budget.has_time() {
                    file.limit = Limit::Withheld(Why::OverBudget);
                    continue;
                }
                match self.store.hold_by_clone(&file.path, &stamp).map_err(|error| error.kind()) {
                    Ok(()) => cloned.push(stamp),
                    Err(
                        io::ErrorKind::Interrupted
                        | io::ErrorKind::NotFound
                        | io::ErrorKind::PermissionDenied,
                    ) => continue,
                    Err(_) => break,
                }
            }
            file.limit = Limit::Withheld(Why::Held);
        }
        if cloned.is_empty() { Ok(()) } else { self.store.expect_held(&cloned, None) }
    }

    fn hold_by_links(&self, files: &mut Vec<&mut Candidate>, call: &Imminent) -> Result {
        files.retain(|file| {
            file.limit == Limit::Named && !file.keeps_its_copy() && call.only_unlinks(&file.path)
        });
        if files.iter().map(|file| file.size()).fold(0, u64::saturating_add) <= SLOW_BYTES {
            return Ok(());
        }

        files.retain(|file| file.stamp().is_some_and(|stamp| self.may_link(&file.path, &stamp)));
        let stamps = files.iter().filter_map(|file| Some(&file.new.as_ref()?.stamp));
        self.store.expect_held(stamps, Some(call.holder))?;

        let mut looker = Looker::default();
        for file in files {
            if file.stamp().is_some_and(|stamp| self.store.hold_by_link(&file.path, &stamp)) {
                file.limit = Limit::Withheld(Why::Held);
                file.set_stamp(looker.stamp(&file.path).unwrap_or(file.stamp()));
            }
        }
        Ok(())
    }

    /// Whether nothing could write to the file once this name is gone.
    fn may_link(&self, path: &Path, stamp: &Stamp) -> bool {
        // A call that was turned down may have left ours on it.
        let has_ours =
            || matches!(self.store.held(stamp.print(), stamp.size), Some((_, Hold::Link)));
        (stamp.links == 1 || stamp.links == 2 && has_ours())
            && !(database::may_be_database(stamp) && database::is_split(path))
            && open_regular(path)
                .is_ok_and(|(file, _)| is_in_use(&file, Use::Writing) != Some(true))
    }
}

/// Every scan would read it again.
fn is_busy_log(file: &Candidate) -> bool {
    let has_changed = file.old.as_ref().is_some_and(|old| Some(old.stamp) != file.stamp());
    is_named_as_a_log(&file.path)
        || has_changed && file.path.file_name().is_some_and(|name| looks_like_a_log(name.as_ref()))
}
