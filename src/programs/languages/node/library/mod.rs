//! What the language, Node and a few well-known packages provide.

mod arrays;
pub mod builtins;
mod files;
mod modules;
mod objects;
mod options;
mod packages;
mod paths;
mod processes;
mod promises;
pub mod properties;
mod strings;

pub use modules::candidates;
