//! What several families of programs use. No program is described here.

pub(super) mod editing;
pub(super) mod input;
pub(super) mod options;
pub(super) mod parse_tree;
pub(super) mod paths;
pub(super) mod posix_regex;
pub(super) mod subcommands;
pub(super) mod surroundings;
pub(super) mod words;
