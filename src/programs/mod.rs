//! What each known program does to the tree. One family a file.

mod archives;
mod awk;
mod call;
mod common;
mod daemons;
mod data;
mod described;
mod ed;
mod files;
mod find;
mod formatters;
mod getopt;
mod gh;
mod git;
#[cfg(test)]
mod help_check;
mod index;
mod launch;
mod link_counts;
#[cfg(test)]
mod listing;
mod network;
mod node;
mod output;
mod patch;
mod perl;
mod python;
mod readers;
mod rsync;
mod runners;
mod sed;
mod services;
#[cfg(test)]
pub(crate) mod tables;
mod text;
mod toolchains;

pub(crate) use call::{Call, Code, Copying, Host, Interpreter, Outcome, Spawn, Stop, Unlinking};
pub(crate) use getopt::{Options, Parsed};
use index::find;
pub(crate) use launch::launch;
pub(crate) use patch::{apply_any_patch, with_literal_body};

/// A program that is understood.
pub(crate) struct Program {
    pub names: &'static [&'static str],
    /// What is understood of it, for the list in the docs.
    #[cfg_attr(not(test), expect(dead_code, reason = "read by the test that writes the docs"))]
    pub about: &'static str,
    /// Its table of options, for the test that holds that against the installed program's help.
    #[cfg_attr(not(test), expect(dead_code, reason = "read by that test"))]
    pub options: Option<&'static Options>,
    pub run: fn(&mut Call) -> Outcome,
}

/// Every family's programs, under its heading in the docs.
const FAMILIES: &[(&str, &[Program])] = &[
    ("Files", files::PROGRAMS),
    ("Shells and wrappers", runners::PROGRAMS),
    ("Finding files", find::PROGRAMS),
    ("sed", sed::PROGRAMS),
    ("awk", awk::PROGRAMS),
    ("Perl", perl::PROGRAMS),
    ("Python", python::PROGRAMS),
    ("Node", node::PROGRAMS),
    ("Formatters", formatters::PROGRAMS),
    ("ed", ed::PROGRAMS),
    ("Archives and compressors", archives::PROGRAMS),
    ("rsync", rsync::PROGRAMS),
    ("Patches", patch::PROGRAMS),
    ("git", git::PROGRAMS),
    ("GitHub", gh::PROGRAMS),
    ("Readers", readers::PROGRAMS),
    ("Producers and filters", output::PROGRAMS),
    ("Text and reports", text::PROGRAMS),
    ("Network", network::PROGRAMS),
    ("Data", data::PROGRAMS),
    ("Toolchains", toolchains::PROGRAMS),
    ("Services and the system", services::PROGRAMS),
];
