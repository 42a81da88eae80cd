//! Programs that query and edit structured data.

mod editors;
mod openssl;
mod sql;
mod sqlite;
#[cfg(test)]
mod tests;

use super::Program;

pub(super) const PROGRAMS: &[Program] =
    &[sqlite::SQLITE, editors::YQ, editors::SD, openssl::OPENSSL];
