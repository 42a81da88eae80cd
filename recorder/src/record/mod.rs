//! From events to steps: each event observes the disk, has `decide` say whose each change is, and
//! commits that to the journal.

mod calls;
mod commit;
mod events;
mod moved;
mod observation;
mod pieces;
mod preparing;
mod question;
mod recorder;
mod runs;
mod saves;
mod scope;
mod threats;
mod turns;
mod unkept;
mod upkeep;

pub use events::Reply;
pub(crate) use events::{Action, Event, Kind, NewCall, Tasks, may_matter, note_in_passing};
pub(crate) use question::Asking;
pub use recorder::Recorder;
pub(crate) use recorder::WorkspaceLock;
pub(crate) use runs::{RUN_HOST, Run};
