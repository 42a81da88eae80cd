//! What each known program does to the tree.

mod commands;
mod framework;
mod languages;

pub(crate) use commands::patch::{apply_any_patch, with_literal_body};
pub(crate) use framework::call::{
    Call, Code, Copying, Host, Interpreter, Outcome, Spawn, Stop, Unlinking,
};
pub(crate) use framework::common::posix_regex::{Dialect as RegexDialect, Regex};
pub(crate) use framework::getopt::{Options, Parsed};
use framework::index::find;
pub(crate) use framework::launch::launch;
pub(crate) use framework::roles::{Common, meanings, roles};
#[cfg(test)]
pub(crate) use framework::tables;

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
    ("Files", commands::files::PROGRAMS),
    ("Shells and wrappers", commands::runners::PROGRAMS),
    ("Finding files", commands::find::PROGRAMS),
    ("sed", languages::sed::PROGRAMS),
    ("awk", languages::awk::PROGRAMS),
    ("Perl", languages::perl::PROGRAMS),
    ("Python", languages::python::PROGRAMS),
    ("Node", languages::node::PROGRAMS),
    ("Formatters", commands::formatters::PROGRAMS),
    ("ed", languages::ed::PROGRAMS),
    ("Archives and compressors", commands::archives::PROGRAMS),
    ("rsync", commands::rsync::PROGRAMS),
    ("Patches", commands::patch::PROGRAMS),
    ("git", commands::git::PROGRAMS),
    ("GitHub", commands::gh::PROGRAMS),
    ("Readers", commands::readers::PROGRAMS),
    ("Producers and filters", commands::output::PROGRAMS),
    ("Text and reports", commands::text::PROGRAMS),
    ("Network", commands::network::PROGRAMS),
    ("Data", commands::data::PROGRAMS),
    ("Task runners", commands::tasks::PROGRAMS),
    ("Toolchains", commands::toolchains::PROGRAMS),
    ("Services and the system", commands::services::PROGRAMS),
];
