//! Records what a coding agent's tool calls change, and takes any of it back.
//!
//! ```
//! use serde_json::json;
//! use takeback::{Recorder, Request};
//!
//! let (store, project) = (tempfile::tempdir()?, tempfile::tempdir()?);
//! let (recorder, file) = (Recorder::open_at(store.path())?, project.path().join("notes.txt"));
//! std::fs::write(&file, "precious")?;
//!
//! let mut event = json!({
//!     "event": "before", "session": "1", "call": "a", "cwd": project.path(), "command": "rm *.txt",
//! });
//! recorder.send(&event.to_string())?;
//! std::fs::remove_file(&file)?;
//! event["event"] = "after".into();
//! recorder.send(&event.to_string())?;
//!
//! let plan = recorder.plan(project.path(), &Request::undo())?;
//! assert!(recorder.apply(plan)?.is_exact());
//! assert_eq!(std::fs::read_to_string(&file)?, "precious");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod capture;
mod changeset;
#[doc(hidden)]
pub mod cli;
mod clock;
mod config;
mod diff;
mod disk;
mod error;
mod history;
mod hosts;
mod id;
mod install;
mod lookup;
mod neovim;
mod places;
mod recorder;
mod restore;
mod review;
mod screen;
mod state;
mod store;
mod text;
mod write;

pub use capture::Reply;
pub use error::Error;
pub use id::Id;
pub use recorder::Recorder;
pub use restore::{Outcome, Plan, Request};
