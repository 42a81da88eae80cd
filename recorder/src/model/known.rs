//! The last that was seen of a path.

use super::{Content, Stamp, State};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Known {
    pub state: State,
    pub stamp: Stamp,
    /// While the stamp is the same, so is the state.
    pub is_settled: bool,
    /// For a directory: every entry in it is known too, so that one which is not must be new.
    pub is_listed: bool,
    pub worth: Worth,
    /// A scan has copied it, just in case.
    pub is_precaution: bool,
    pub database: Option<Box<Database>>,
}

/// How much a file would be missed, from most to least. The numbers are stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Worth {
    /// git does not ignore it.
    #[default]
    Source = 0,
    Data = 1,
    /// It is in a folder that a tool makes again.
    Rebuildable = 2,
}

/// What is known of an SQLite database besides its main file's stamp.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Database {
    /// The print of its write-ahead log, or 0 if that is missing or empty.
    pub log: u64,
    /// Those of the copy.
    pub counters: Counters,
    /// The copy went through SQLite, so the file has the same rows and other counters.
    pub is_recounted: bool,
}

/// The bytes of a database's header that SQLite changes even if all rows stay as they are.
pub(crate) type Counters = [u8; 18];

impl Known {
    /// What it is known by without a copy.
    pub fn print(&self) -> u64 {
        self.stamp.print() ^ self.database.as_ref().map_or(0, |database| database.log)
    }

    /// Whether it is in `state`, of which there may be no copy.
    pub fn is(&self, state: &State) -> bool {
        let as_watched =
            |why| self.stamp.file(Content::Watched(self.print(), why), self.state.traits().clone());
        self.state == *state
            || self.state.file().is_some()
                && state.uncopied().is_some_and(|why| as_watched(why) == *state)
    }
}
