//! Variables that the command uses, and that neither it nor the known environment sets.

use std::collections::BTreeSet;

use crate::limits::MAX_EMPTIED_ALONE;
use crate::value::Text;

/// Stands for `$1` and on.
pub(crate) const ARGUMENTS: &str = "@";

/// Stands for what a `$(…)` prints, where nothing is known of that.
const OUTPUT: &str = "$(";

/// Which of them a reading takes to be unset.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Emptied {
    #[default]
    None,
    All,
    Only(String),
}

impl Emptied {
    pub fn includes(&self, name: &str) -> bool {
        match self {
            Self::None => false,
            Self::All => true,
            Self::Only(only) => only == name,
        }
    }
}

#[derive(Default)]
pub(crate) struct Unseen {
    pub emptied: Emptied,
    /// The first few that were read.
    names: BTreeSet<String>,
    /// Since then, a change or some code was lost for want of a value.
    may_matter: bool,
}

impl Unseen {
    pub fn note_read(&mut self, name: &str) {
        if self.names.len() < MAX_EMPTIED_ALONE && !self.names.contains(name) {
            self.names.insert(name.to_owned());
        }
    }

    /// Whether this reading takes a program's output to be empty, as it is if the program fails.
    pub fn empties(&mut self, output: &Text) -> bool {
        if *output != Text::any() {
            return false;
        }
        self.note_read(OUTPUT);
        self.emptied.includes(OUTPUT)
    }

    pub fn note_missing_value(&mut self) {
        self.may_matter |= !self.names.is_empty();
    }

    /// The readings that are worth making. Each variable gets one of its own, because a guard
    /// against one ends the reading in which all are empty.
    pub fn readings(&self) -> Vec<Emptied> {
        if !self.may_matter {
            return Vec::new();
        }
        let alone = self.names.iter().filter(|_| self.names.len() > 1).cloned().map(Emptied::Only);
        [Emptied::All].into_iter().chain(alone).collect()
    }
}
