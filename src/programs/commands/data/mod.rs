//! Programs that query and edit structured data.

mod editors;
mod openssl;
mod sql;
mod sqlite;
#[cfg(test)]
mod tests;

use crate::programs::Program;

pub(in crate::programs) const PROGRAMS: &[Program] =
    &[sqlite::SQLITE, editors::YQ, editors::SD, openssl::OPENSSL];
