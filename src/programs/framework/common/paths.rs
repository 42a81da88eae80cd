//! Computing with paths.

use crate::value::Text;

/// The relative path from `start` to `end`, which are both physical.
pub(crate) fn way_between(start: &Text, end: &Text) -> Text {
    let names = |path: &Text| path.split(b'/').filter(|it| !it.is_empty()).collect::<Vec<_>>();
    let (start, end) = (names(start), names(end));
    let shared = start.iter().zip(&end).take_while(|(a, b)| a == b && a.known().is_some()).count();
    let up = Text::from("..");
    let steps = std::iter::repeat_n(&up, start.len() - shared).chain(&end[shared..]);
    let way = Text::joined(steps, b"/");
    if way.is_empty() { ".".into() } else { way }
}
