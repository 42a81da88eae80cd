//! Every budget of an analysis. They are counts, not clocks, so that answers are repeatable.

/// The longest command that is analyzed, in bytes. A longer one is answered with [`Reason::Limit`].
///
/// [`Reason::Limit`]: crate::Reason::Limit
pub const MAX_COMMAND_BYTES: usize = 16 << 20;
