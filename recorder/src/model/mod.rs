//! The facts of the timeline, as plain data. Nothing here reads a disk or chooses a word.
//!
//! What derives `Serialize` and `Deserialize` is stored as JSON, so its names are part of the format.

mod call;
mod change;
mod gap;
mod id;
mod known;
mod net;
mod path;
mod piece;
mod rank;
mod stamp;
mod state;
mod step;
mod traits;

pub(crate) use call::{Call, Life, OpenCall, Processes, Reach, Save, Title, Watch};
pub(crate) use change::{Change, Head, NewChange, Status};
pub(crate) use gap::{Gap, Sample};
pub use id::Id;
pub(crate) use id::{CallId, ChangeId, Of, SessionId, StepId, TurnId, WorkspaceId};
pub(crate) use known::{Counters, Database, Known, Worth};
pub(crate) use net::{Edit, comes_to_nothing, edits, pop_and_shrink};
pub(crate) use path::{Bytes, Place, bytes, has_name, is_under, repository_holding};
pub(crate) use piece::{
    Entries, IndexEntry, Key, Note, ObjectId, Piece, PieceChange, Rival, Seen, Setting, Stash,
    Tree, Value, net_pieces,
};
pub(crate) use rank::Rank;
pub(crate) use stamp::{Identity, Stamp, fingerprint};
pub(crate) use state::{Content, File, Hash, State, Why};
pub(crate) use step::{
    Cause, Counts, Session, Step, StepKind, Tally, Target, Turn, Undone, Verb, Workspace,
};
pub(crate) use traits::{Details, Traits};
