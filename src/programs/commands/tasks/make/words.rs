//! Text as a list of words, and patterns with a `%`.

use std::ops::Range;

use super::lines::{from, is_space};
use crate::value::{Hole, Item, Text, Truth};
use crate::work;

/// Where the stretches between blanks are.
pub(super) fn ranges(text: &Text) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    let all = text.outline().split(is_space).map(move |piece| {
        let range = start..start + piece.len();
        start = range.end + 1;
        range
    });
    all.filter(|range| !range.is_empty()).take_while(|_| work::afford(work::TEXT))
}

/// A hole that [`joined`] has made gives its loose words back. Any other that could hide a blank
/// is [`Item::anything`].
pub(super) fn words(text: &Text) -> Vec<Item> {
    let mut found = Vec::new();
    for range in ranges(text) {
        let word = text.slice(range);
        match word.as_hole() {
            Some(Hole::Records { items, end: b' ', .. }) => {
                found.extend(items.iter().map(Item::loose))
            }
            _ if word.is_tame() => found.push(Item::sure(word)),
            _ => found.push(Item::anything()),
        }
    }
    found
}

/// The words with blanks between them. A run of loose ones becomes one hole.
pub(super) fn joined(items: impl IntoIterator<Item = Item>) -> Text {
    let mut pieces = Vec::new();
    let mut items = items.into_iter().peekable();
    while let Some(item) = items.next() {
        if !item.loose {
            pieces.push(item.text);
            continue;
        }

        let run = [item].into_iter().chain(std::iter::from_fn(|| items.next_if(|next| next.loose)));
        let members = Item::all_loose(run.flat_map(|item| words(&item.text)));
        pieces.push(match members.iter().all(|member| member.text.is_tame()) {
            true => Hole::Records {
                items: members.into_iter().map(|member| member.text).collect(),
                end: b' ',
                trimmed: true,
            }
            .into(),
            false => Text::any(),
        });
    }
    Text::joined(&pieces, b" ")
}

/// Changes each word. What is not tame stays unknown.
pub(super) fn map(text: &Text, mut change: impl FnMut(&Text) -> Option<Text>) -> Text {
    let affordable = words(text).into_iter().take_while(|_| !work::is_spent());
    joined(affordable.filter_map(|item| match item.text.is_tame() {
        true => Some(Item { text: change(&item.text)?, loose: item.loose }),
        false => Some(item),
    }))
}

/// Whether its holes can hold nothing that make reads as syntax.
pub(super) fn is_inert(text: &Text) -> bool {
    let is_name = |item: &Text| !item.outline().iter().any(|byte| b"$#:;=%|\\(),".contains(byte));
    text.holes().all(|hole| match hole {
        Hole::Records { items, end: b' ', .. } => items.iter().all(is_name),
        hole => hole.is_tame(),
    })
}

pub(super) fn is_empty(text: &Text) -> Truth {
    match text.is_tame() || words(text).iter().any(|word| !word.loose) {
        true => text.is_empty().into(),
        false => Truth::Maybe,
    }
}

pub(super) fn are_equal(a: &Text, b: &Text) -> Truth {
    // The blanks beside a hole for loose words may not be there.
    match (a, b) {
        (text, empty) | (empty, text) if empty.is_empty() => is_empty(text),
        _ if a.is_tame() && b.is_tame() => a.equals(b),
        _ => Truth::Maybe,
    }
}

/// Make takes `./a` and `a` for one file.
pub(super) fn without_leading_dots(name: &Text) -> Text {
    let (bytes, mut start) = (name.outline(), 0);
    while bytes[start..].starts_with(b"./") {
        start += 1 + bytes[start + 1..].iter().take_while(|byte| **byte == b'/').count();
    }
    if start > 0 && start == bytes.len() { "./".into() } else { from(name, start) }
}

/// The directory with its slash, or nothing, and the rest.
pub(super) fn split_directory(name: &Text) -> (Text, Text) {
    let start = name.outline().iter().rposition(|&byte| byte == b'/').map_or(0, |at| at + 1);
    (name.slice(0..start), from(name, start))
}

pub(super) fn percent_in(pattern: &Text) -> Option<usize> {
    memchr::memchr(b'%', pattern.outline())
}

/// Whether the word matches, and what the `%` then stands for.
pub(super) fn stem(pattern: &Text, word: &Text) -> (Truth, Text) {
    if !work::afford(work::TEXT + pattern.len())
        || !pattern.is_tame()
        || pattern.outline().contains(&b'\\')
    {
        return (Truth::Maybe, Text::any());
    }
    let Some(at) = percent_in(pattern) else { return (pattern.equals(word), Text::default()) };

    if let Some(bytes) = pattern.known() {
        let (start, end) = (&bytes[..at], &bytes[at + 1..]);
        if word.starts_with(start) && word.ends_with(end) && word.len() >= start.len() + end.len() {
            return (Truth::Yes, word.slice(start.len()..word.len() - end.len()));
        }
        if word.known().is_some() {
            return (Truth::No, Text::default());
        }
    }
    (with_stem(pattern, &Text::any()).equals(word).and(Truth::Maybe), Text::any())
}

pub(super) fn with_stem(pattern: &Text, stem: &Text) -> Text {
    match percent_in(pattern) {
        Some(at) if pattern.outline()[..at].ends_with(b"\\") => Text::any(),
        Some(at) => pattern.slice(0..at).plus(stem).plus(from(pattern, at + 1)),
        None => pattern.clone(),
    }
}

/// `$(patsubst)`
pub(super) fn substituted(pattern: &Text, replacement: &Text, text: &Text) -> Text {
    let has_percent = percent_in(pattern).is_some();
    let change = |word: &Text| match stem(pattern, word) {
        (Truth::No, _) => Some(word.clone()),
        (Truth::Maybe, _) => Some(Text::any()),
        (Truth::Yes, _) if replacement.is_empty() => None,
        (Truth::Yes, _) if !has_percent => Some(replacement.clone()),
        (Truth::Yes, stem) => Some(with_stem(replacement, &stem)),
    };
    if has_percent || !text.is_tame() {
        return map(text, change);
    }

    // Without a `%`, the blanks stay as they are.
    let (mut changed, mut end) = (Text::default(), 0);
    for range in ranges(text) {
        changed.push_text(&text.slice(end..range.start));
        end = range.end;
        changed.push_text(&change(&text.slice(range)).unwrap_or_default());
    }
    changed.plus(from(text, end))
}
