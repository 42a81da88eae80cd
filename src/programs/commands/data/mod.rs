//! Programs that query and edit structured data.

mod clients;
mod editors;
mod media;
mod openssl;
mod sqlite;
#[cfg(test)]
mod tests;

use crate::programs::Program;

pub(in crate::programs) const PROGRAMS: &[Program] = &[
    sqlite::SQLITE,
    clients::PSQL,
    clients::REDIS,
    editors::YQ,
    editors::SD,
    openssl::OPENSSL,
    media::FFMPEG,
];
