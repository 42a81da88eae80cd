//! What several families of programs use. No program is described here.

pub(in crate::programs) mod editing;
pub(in crate::programs) mod globs;
pub(in crate::programs) mod input;
mod literal_module;
pub(in crate::programs) mod parse_tree;
pub(in crate::programs) mod paths;
pub(in crate::programs) mod posix_regex;
pub(in crate::programs) mod settings;
pub(in crate::programs) mod sql;
pub(in crate::programs) mod subcommands;
pub(in crate::programs) mod surroundings;
pub(in crate::programs) mod words;
