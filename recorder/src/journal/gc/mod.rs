//! Keeps the store within its limits. Whoever collects has the store to itself.

mod age;
mod held;
mod lots;
mod shares;
mod size;
mod sweep;
mod units;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

pub(super) use sweep::files_in;

use super::Store;
use crate::base::clock::DAY;
use crate::base::config::Config;
use crate::base::error::Result;
use crate::model::Rank;

/// What a collection has done.
#[derive(Debug, Default)]
pub(crate) struct Collected {
    /// How many were dropped.
    pub steps: usize,
    /// The bytes of the copies that were dropped from steps that stay.
    pub copies: BTreeMap<Rank, u64>,
    /// The roots of the workspaces that have lost some of either.
    pub workspaces: BTreeSet<PathBuf>,
    /// Something has gone for the store's size, and not for its age.
    pub has_made_room: bool,
    /// What the store holds afterwards.
    pub size: u64,
    /// If that is past the limit: the bytes that may not be dropped.
    pub kept: BTreeMap<Rank, u64>,
}

impl Store {
    /// Whether this process has added so much that the limit should not wait for the turn's end.
    pub fn has_grown(&self) -> bool {
        self.added.get() > 1 << 18
    }

    pub fn needs_collecting(&self, config: &Config) -> Result<bool> {
        let present = self.calendar()?.present;
        let since = self.setting("collected")?.map_or(u64::MAX, |last| present.abs_diff(last));

        Ok(since > DAY.cast_unsigned()
            || self.may_shrink(config.max_store_size, since > 0)?
            || self.is_forgetting()?
            || self.has_drafts()
            || !self.lost_holders()?.is_empty())
    }

    /// Drops what is past the limits.
    pub fn collect(&self, config: &Config) -> Result<Collected> {
        self.write(|| self.idle_calls(config)?.iter().try_for_each(|open| self.close_call(open)))?;
        self.release_lost_links()?;

        let collected = self.drop_excess(config)?;
        self.drop_old_files(config)?;
        self.drop_idle_repositories(config)?;
        if self.is_forgetting()? {
            self.finish_forgetting()?;
        } else {
            self.reclaim()?;
        }
        Ok(collected)
    }

    /// What [`Self::collect`] would drop.
    pub fn rehearse_collection(&self, config: &Config) -> Result<Collected> {
        self.rehearse(|| {
            for open in self.idle_calls(config)? {
                self.run("DELETE FROM calls WHERE id = ?", [open.call.id])?;
            }
            self.drop_excess(config)
        })
    }

    /// Changes only the journal.
    fn drop_excess(&self, config: &Config) -> Result<Collected> {
        let mut collected = Collected::default();
        self.write(|| {
            self.adopt_held()?;
            self.drop_expired(config, &mut collected)?;
            self.drop_unused_copies()?;
            self.doubt_known()?;
            self.unsettle_unheld()
        })?;

        self.shrink(config.max_store_size, &mut collected)?;
        self.set("collected", Some(self.calendar()?.present))?;
        Ok(collected)
    }
}
