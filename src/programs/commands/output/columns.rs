//! Filters that take lines apart or put them together: `cut`, `rev` and `paste`.

use std::ops::RangeInclusive;

use Role::*;

use super::{is_terminated, line, record_end, records};
use crate::limits::MAX_SCRIPT_COMMANDS;
use crate::programs::Common::NotOnBsd;
use crate::programs::{Call, Options, Parsed, meanings, roles};
use crate::value::{Hole, Item, Text};

roles! {
    pub(super) enum Role {
        Characters,
        Fields,
        Delimiter,
        OnlyDelimited,
        Complement,
        Zero,
        Serial,
    }
}

pub(super) const CUT: Options<Role> = Options::standard("").with(meanings! {
    "-z --zero-terminated" => Zero | NotOnBsd,
    "-b --bytes=, -c --characters=" => Characters,
    "-f --fields=" => Fields,
    "-d --delimiter=" => Delimiter,
    "-s --only-delimited" => OnlyDelimited,
    "--complement" => Complement,
});
pub(super) const PASTE: Options<Role> = Options::standard("").with(meanings! {
    "-s --serial" => Serial,
    "-d --delimiters=" => Delimiter,
});

/// A list such as `1,3-5,7-`.
fn ranges(list: &str) -> Option<Vec<RangeInclusive<usize>>> {
    let bound = |text: &str, open| match text {
        "" => Some(open),
        _ => text.parse().ok().filter(|&bound| bound > 0 && !text.starts_with('+')),
    };
    let range = |text: &str| {
        let (low, high) = text.split_once('-').unwrap_or((text, text));
        let range = bound(low, 1)?..=bound(high, usize::MAX)?;
        (!range.is_empty() && (low, high) != ("", "")).then_some(range)
    };
    list.split(',')
        .map(range)
        .collect::<Option<Vec<_>>>()
        .filter(|it| it.len() <= MAX_SCRIPT_COMMANDS)
}

pub(super) fn cut(_: &mut Call, parsed: &Parsed<Role>, input: &Text) -> Option<Text> {
    let is_refused = parsed.given([Characters, Fields]).count() > 1
        || parsed.has([Delimiter, OnlyDelimited]) && !parsed.has(Fields);
    if is_refused {
        return None;
    }
    let ranges = ranges(parsed.value([Characters, Fields])?.as_str()?)?;
    let (inverts, by_fields) = (parsed.has(Complement), parsed.has(Fields));
    let selects = |at: usize| ranges.iter().any(|range| range.contains(&(at + 1))) != inverts;
    let end = record_end(parsed.has(Zero));
    let delimiter = match parsed.value(Delimiter).map_or(Some(&b"\t"[..]), |it| it.known())? {
        &[byte] if byte.is_ascii() && byte != end => byte,
        _ => return None,
    };
    let mut items = Vec::new();
    for Item { text, loose } in records(input, end)? {
        let text = if !by_fields {
            characters(&text, selects)?
        } else if !text.holes().all(|hole| hole.is_free_of(&[delimiter])) {
            first_field(&text, delimiter).filter(|_| ranges == [1..=1] && !inverts)?
        } else if text.outline().contains(&delimiter) {
            let fields = text.split(delimiter).enumerate().filter(|(at, _)| selects(*at));
            Text::joined(&fields.map(|(_, field)| field).collect::<Vec<_>>(), &[delimiter])
        } else if parsed.has(OnlyDelimited) {
            continue;
        } else {
            text
        };
        items.push(Item { text, loose });
    }
    Some(Text::from_records(items, end))
}

/// The first field, if it ends before any part that is not known.
fn first_field(text: &Text, delimiter: u8) -> Option<Text> {
    Some(text.slice(0..text.prefix().iter().position(|&byte| byte == delimiter)?))
}

fn characters(text: &Text, selects: impl Fn(usize) -> bool) -> Option<Text> {
    if text.as_hole() == Some(&Hole::Name) && selects(0) {
        return Some(text.clone());
    }
    let bytes = text.known().filter(|bytes| bytes.is_ascii())?.iter().enumerate();
    Some(bytes.filter(|(at, _)| selects(*at)).map(|(_, byte)| *byte).collect::<Vec<_>>().into())
}

pub(super) fn rev(_: &mut Call, parsed: &Parsed, input: &Text) -> Option<Text> {
    // Versions differ on a missing last newline, and on whether `-` is a file.
    if !is_terminated(input, b'\n') || parsed.operands.iter().any(|file| file.is("-")) {
        return None;
    }
    let reverse = |item: Item| {
        let bytes = item.text.known().filter(|bytes| bytes.is_ascii() && !bytes.contains(&0))?;
        Some(Item { text: bytes.iter().rev().copied().collect::<Vec<_>>().into(), ..item })
    };
    let items: Option<Vec<_>> = records(input, b'\n')?.into_iter().map(reverse).collect();
    Some(Text::from_records(items?, b'\n'))
}

/// `-s` with one delimiter.
pub(super) fn paste(call: &mut Call, parsed: &Parsed<Role>, input: &Text) -> Option<Text> {
    // BSD's needs a file, or `-`.
    if parsed.operands.is_empty() && call.may_fail_on_bsd() {
        return Some(Text::default());
    }
    let delimiter = parsed.value(Delimiter).map_or(Some(&b"\t"[..]), |it| it.known())?;
    let items = records(input, b'\n')?;
    let is_plain = matches!(delimiter, [byte] if byte.is_ascii() && *byte != b'\\');
    let is_sure = !items.is_empty() && items.iter().all(|item| !item.loose);
    (parsed.has(Serial) && is_plain && is_sure)
        .then(|| line(Text::joined(items.iter().map(|item| &item.text), delimiter)))
}

#[cfg(test)]
mod tests {
    use super::super::check_prints;
    use crate::testing::check;

    #[test]
    fn cut_selects_fields_and_characters() {
        check_prints("cut -d, -f2 data.csv; echo abcde | cut -c4-,-2", "name\nbob\nann\nabde\n");
        check_prints("printf 'a:b:c\\nd' | cut -d: -f3,1; cut -sd' ' -f2 a.txt", "a:c\nd\none\n");
        check_prints("echo a.b.c | cut -d. -f2 --complement", "a.c\n");
    }

    #[test]
    fn a_part_that_is_not_known_may_hold_the_delimiter() {
        check("touch out/$(date +%F | cut -d_ -f1).x", "out/<*-*-*.x>");
        check("touch out/$(echo \"$(whoami).x\" | cut -d. -f2)", "?value");
    }

    #[test]
    fn rev_and_paste() {
        check_prints(
            "echo a.b.cd | rev | cut -d. -f2- | rev; seq 3 | paste -sd, -",
            "a.b\n1,2,3\n",
        );
        check("touch $(ls -t logs | paste -sd, -)", "?value");
    }
}
