//! What hooks do for the store in passing.

use super::Recorder;
use crate::base::error::Result;
use crate::base::text;
use crate::journal::{Access, Collected, Flag};
use crate::model::Rank;
use crate::words::{what_was_dropped, why_past_limit};

impl Recorder {
    /// Keeps the store within its limits, unless someone is using it.
    pub(super) fn tidy(&self) -> Result {
        self.store.read_clock();
        if self.store.needs_collecting(&self.config)?
            && let Ok(_lock) = self.store.lock(Access::AloneIfIdle)
        {
            self.tell_of(&self.store.collect(&self.config)?);
        }
        Ok(())
    }

    /// That history ends after `keep-days` is no news.
    fn tell_of(&self, collected: &Collected) {
        let Collected { steps, copies, workspaces, size, kept, .. } = collected;
        let (limit, mut notices) = (self.config.max_store_size, self.notices.borrow_mut());
        if collected.has_made_room {
            let dropped = what_was_dropped(*steps, copies, workspaces);
            notices.push(format!("the store was past `max-store-size`, and has dropped {dropped}"));
        }

        let told = Flag::told(&self.store.directory, "store", "past its limit");
        let pending = kept.get(&Rank::Pending).copied().unwrap_or(0);
        if *size <= limit {
            told.clear();
        } else if size.saturating_sub(pending) > limit && told.set_first() {
            let (held, why) = (text::size(*size), why_past_limit(kept));
            notices.push(format!("the store holds {held}, past `max-store-size`, {why}"));
        }
    }
}
