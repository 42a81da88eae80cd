//! What hooks do for the store in passing.

use super::Recorder;
use crate::base::error::Result;
use crate::journal::Access;

impl Recorder {
    /// Keeps the store within its limits, unless someone is using it.
    pub(super) fn tidy(&self) -> Result {
        if self.store.needs_collecting(&self.config)?
            && let Ok(_lock) = self.store.lock(Access::AloneIfIdle)
        {
            self.store.collect(&self.config)?;
        }
        Ok(())
    }
}
