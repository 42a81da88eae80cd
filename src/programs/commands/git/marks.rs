//! Text that git made, of which a later git command knows a little. To all else it is any text.

use crate::value::{Hole, Text};

/// Ends the records of a mark. No program's output is split at it.
const END: u8 = 1;

pub(super) fn mark(items: impl IntoIterator<Item = Text>) -> Text {
    let records = Hole::Records { items: items.into_iter().collect(), end: END, trimmed: false };
    Text::any().plus(records).plus(Hole::Any)
}

/// The items that [`mark`] was given, if it made this text.
pub(super) fn marked(text: &Text) -> Option<&[Text]> {
    match text.holes().collect::<Vec<_>>()[..] {
        [Hole::Any, Hole::Records { items, end: END, .. }, Hole::Any] if text.len() == 3 => {
            Some(items)
        }
        _ => None,
    }
}
