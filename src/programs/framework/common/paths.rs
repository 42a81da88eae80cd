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

/// The path without `.`, and with each `..` cancelled by its spelling, whatever symlinks there are.
pub(crate) fn tidied(path: &Text) -> Text {
    if !path.is_tame() || path.is_empty() {
        return path.clone();
    }

    let mut names: Vec<Text> = Vec::new();
    for name in path.split(b'/').filter(|name| !name.is_empty() && !name.is(".")) {
        if !name.is("..") || names.pop_if(|last| !last.is("..")).is_none() {
            names.push(name);
        }
    }

    let joined = Text::joined(&names, b"/");
    match path.starts_with("/") {
        true => Text::from("/").plus(joined),
        false if joined.is_empty() => ".".into(),
        false => joined,
    }
}
