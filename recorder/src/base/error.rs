//! What can go wrong.

use std::path::Path;
use std::{fmt, io};

use super::text::show_path;

/// A failure. Its text names the cause for a person, and its [kind](Self::kind) for a program.
#[derive(Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    /// What is wrong with the journal, if that is the cause.
    damage: Option<String>,
}

/// The kinds of failure. Their names in JSON are in `snake_case`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ErrorKind {
    /// An argument, an event or a settings file makes no sense.
    Input,
    /// An id, a conversation or a path is not in the store.
    NotFound,
    /// Later changes are in the way of a plan.
    Conflict,
    /// Something has changed since the plan was made.
    Stale,
    /// It could be done, but not safely, or not without consent.
    Refused,
    /// Another process has held a lock for too long.
    Busy,
    /// The store needs `takeback verify`.
    Damaged,
    /// A disk or a quota is full.
    DiskFull,
    /// Whoever read the output has gone.
    BrokenPipe,
    /// The system, or another program, has failed.
    System,
}

pub(crate) type Result<T = ()> = std::result::Result<T, Error>;

impl ErrorKind {
    pub(crate) fn error(self, message: impl Into<String>) -> Error {
        Error { kind: self, message: message.into(), damage: None }
    }
}

impl Error {
    /// What kind of failure it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The journal cannot be trusted.
    pub(crate) fn damage(cause: impl fmt::Display) -> Self {
        let message = format!("the store is damaged ({cause}); run `takeback verify`");
        Self { damage: Some(cause.to_string()), ..ErrorKind::Damaged.error(message) }
    }

    pub(crate) fn as_damage(&self) -> Option<&str> {
        self.damage.as_deref()
    }

    pub(crate) fn is_broken_pipe(&self) -> bool {
        self.kind == ErrorKind::BrokenPipe
    }

    /// Puts what was being done in front of the cause.
    pub(crate) fn during(self, what: impl fmt::Display) -> Self {
        Self { message: format!("{what}: {}", self.message), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

#[doc(hidden)]
impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        use rusqlite::Error::{
            FromSqlConversionFailure, IntegralValueOutOfRange, InvalidColumnType,
        };
        use rusqlite::ErrorCode::{DatabaseBusy, DatabaseCorrupt, DiskFull, NotADatabase};

        match (error.sqlite_error_code(), &error) {
            (Some(DatabaseBusy), _) => {
                ErrorKind::Busy.error("the store is locked by another process")
            }
            (Some(DiskFull), _) => {
                ErrorKind::DiskFull.error("the disk that holds the store is full")
            }
            (Some(DatabaseCorrupt | NotADatabase), _)
            | (
                _,
                FromSqlConversionFailure(..) | IntegralValueOutOfRange(..) | InvalidColumnType(..),
            ) => Self::damage(error),
            _ => ErrorKind::System.error(format!("the store failed: {error}")),
        }
    }
}

#[doc(hidden)]
impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        let kind = match error.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => ErrorKind::DiskFull,
            io::ErrorKind::BrokenPipe => ErrorKind::BrokenPipe,
            _ => ErrorKind::System,
        };
        kind.error(error.to_string())
    }
}

#[doc(hidden)]
impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        if error.is_io() {
            io::Error::from(error).into()
        } else {
            ErrorKind::Input.error(error.to_string())
        }
    }
}

/// Adds the path to an error of the file system.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|error| Error::from(error).during(show_path(path)))
    }
}
