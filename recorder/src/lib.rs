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

// Until another front end comes, the terminal is the only user of some queries.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod api;
mod base;
mod compare;
mod decide;
mod git;
mod hosts;
mod journal;
mod model;
mod observe;
mod plan;
mod record;
#[cfg(feature = "cli")]
mod setup;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod terminal;
mod watcher;
mod words;
mod write;

pub use api::restore::{Outcome, Plan, Request};
pub use base::error::{Error, ErrorKind};
pub use model::Id;
pub use record::{Recorder, Reply};
