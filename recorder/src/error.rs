//! What can go wrong.

use std::path::Path;
use std::{fmt, io};

use crate::text::show_path;

/// A failure. Its text names the cause, for a person.
#[derive(Debug)]
pub struct Error {
    message: String,
    io_kind: Option<io::ErrorKind>,
    damage: Option<String>,
}

pub(crate) type Result<T = ()> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), io_kind: None, damage: None }
    }

    /// The journal cannot be trusted.
    pub(crate) fn damage(cause: impl fmt::Display) -> Self {
        let message = format!("the store is damaged ({cause}); run `takeback verify`");
        Self { damage: Some(cause.to_string()), ..Self::new(message) }
    }

    /// What is wrong with the journal, if that is the cause.
    pub(crate) fn as_damage(&self) -> Option<&str> {
        self.damage.as_deref()
    }

    pub(crate) fn is_disk_full(&self) -> bool {
        matches!(self.io_kind, Some(io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded))
    }

    pub(crate) fn is_broken_pipe(&self) -> bool {
        self.io_kind == Some(io::ErrorKind::BrokenPipe)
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
            (Some(DatabaseBusy), _) => Self::new("the store is locked by another process"),
            (Some(DiskFull), _) => Self::new("the disk that holds the store is full"),
            (Some(DatabaseCorrupt | NotADatabase), _)
            | (
                _,
                FromSqlConversionFailure(..) | IntegralValueOutOfRange(..) | InvalidColumnType(..),
            ) => Self::damage(error),
            _ => Self::new(format!("the store failed: {error}")),
        }
    }
}

#[doc(hidden)]
impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self { io_kind: Some(error.kind()), ..Self::new(error.to_string()) }
    }
}

#[doc(hidden)]
impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::new(error.to_string())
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
