//! Programs that run code in a language of their own.

pub(super) mod awk;
pub(super) mod ed;
pub(super) mod node;
pub(super) mod perl;
pub(super) mod python;
mod scripting;
pub(super) mod sed;
