//! What the programs that run a command for each of many names have in common.

use crate::value::{Hole, Text};

/// What is printed when each piece may come any number of times, in any order.
pub(super) fn in_any_order(mut pieces: Vec<Text>) -> Text {
    pieces.push(Text::default());
    Text::join_streams(pieces)
}

/// The template with `value` in the place of each `marker`.
pub(super) fn substitute(template: &Text, marker: &[u8], value: &Text) -> Text {
    let is_wordlike =
        marker.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(byte));
    if template.holes().any(|hole| is_wordlike || !hole.is_tame()) {
        // A marker may lie in a hole, or reach into one.
        let kept =
            template.prefix().iter().take_while(|byte| Some(*byte) != marker.first()).count();
        return match template.starts_with(marker) {
            true => value.plus(Hole::Any),
            false => template.slice(0..kept).plus(Hole::Any),
        };
    }
    let (mut filled, mut from) = (Text::default(), 0);
    for at in memchr::memmem::find_iter(template.outline(), marker) {
        filled.push_text(&template.slice(from..at));
        filled.push_text(value);
        from = at + marker.len();
    }
    filled.plus(template.slice(from..template.len()))
}
