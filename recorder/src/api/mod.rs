//! The queries and plans that every front end uses, as methods of [`Recorder`](crate::Recorder).

pub(crate) mod bookmarks;
pub(crate) mod calls;
pub(crate) mod changeset;
pub(crate) mod history;
pub(crate) mod lookup;
mod names;
pub(crate) mod operands;
pub(crate) mod own;
pub(crate) mod past;
pub(crate) mod projects;
pub(crate) mod restore;
pub(crate) mod review;
pub(crate) mod upkeep;
