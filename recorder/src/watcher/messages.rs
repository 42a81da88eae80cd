//! What is said to the watcher, and its answers: a line of JSON each, on a connection of its own.

use serde::{Deserialize, Serialize};

use crate::model::Place;

/// Part of the watcher's address, so that other versions never meet it.
pub(super) const PROTOCOL: &str = concat!(env!("CARGO_PKG_VERSION"), " 1");

/// A place in the order of events. Those of a later watcher are all higher.
pub(crate) type Tick = u64;

#[derive(Serialize, Deserialize)]
pub(super) struct Message {
    /// A watcher that sees other mounts or processes than the sender cannot speak for it.
    pub view: String,
    pub request: Request,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Request {
    /// A conversation has begun in this workspace.
    Prepare(Place),
    /// A scan of this root is about to begin. The answer is [`Changes`].
    Changes(Place),
    Scanned(Report),
    /// The journal has new changes.
    News {
        has_follower: bool,
    },
    /// The answer is an empty line, when there is news.
    AwaitNews,
    /// The answer is [`Status`], for this workspace.
    Status(Place),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Changes {
    /// All events up to this one are accounted for.
    pub tick: Tick,
    /// The watcher is taking the root's first copies.
    pub is_preparing: bool,
    /// Those of the last report. Without them, the paths say nothing.
    pub notes: Option<String>,
    /// Nothing has changed since the scan of that report began, except at or below these.
    pub paths: Vec<Place>,
}

/// A scan has been committed.
#[derive(Serialize, Deserialize)]
pub(crate) struct Report {
    pub root: Place,
    /// From the answer that it began with.
    pub tick: Tick,
    /// What the next scan needs to know in order to pass over the rest.
    pub notes: Option<String>,
    /// The directories that it has met, and in which a change would matter.
    pub folders: Vec<Place>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Status {
    pub process: u32,
    pub watches: usize,
    /// A folder of the workspace that it had to leave to scans, and why.
    pub unwatched: Option<(Place, String)>,
}
