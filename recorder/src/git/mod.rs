//! Reads a repository's state, through git itself and gitoxide. Nothing here writes in a repository.

mod command;
mod commits;
mod dropped;
pub(crate) mod index;
mod mirror;
mod pushes;
mod refs;
mod repository;
pub(crate) mod trees;
mod watching;

pub(crate) use command::Git;
pub(crate) use refs::submodules_in;
pub(crate) use repository::Repository;
pub(crate) use watching::Reading;
