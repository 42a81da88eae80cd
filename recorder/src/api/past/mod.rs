//! Questions about the past. A **moment** is the last change before it, since those are in order.

mod blame;
mod lineage;
mod moments;
mod version;

pub(crate) use blame::Blame;
pub(super) use lineage::Subjects;
pub(crate) use moments::Span;
pub(crate) use version::Version;
