//! How much something in the store would be missed.

/// From least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Rank {
    /// A tool makes it again.
    Rebuildable,
    /// A later version has taken its place.
    Superseded,
    /// A copy of a file that is still there, in a place where nobody has worked for a day.
    Spare,
    /// The only copy of what was removed more than a day ago, or the steps of that time.
    Old,
    /// The newest turn has removed it, and a tool makes it again.
    JustCleared,
    /// The only copy of what was removed in the last day.
    JustRemoved,
    /// A rewind to a bookmark needs it.
    Bookmarked,
    /// A copy of a file in a workspace that is in use. The next scan would only make it again.
    Present,
    /// An open call has named its file. What that is worth shows only when the call is over.
    Pending,
    /// The newest turn or an unfinished restore needs it.
    InUse,
}
