//! `head` and `tail`.

use Role::*;

use super::{is_terminated, number, record_end, records};
use crate::limits::MAX_PICKED_LINES;
use crate::programs::Common::NotOnBsd;
use crate::programs::{Call, Options, Parsed, meanings, roles};
use crate::value::{Hole, Item, Text};

roles! {
    pub(super) enum Role {
        Lines,
        Bytes,
        Zero,
    }
}

pub(super) const ENDS: Options<Role> = Options::standard("").with(meanings! {
    "-z --zero-terminated" => Zero | NotOnBsd,
    "-n --lines=, -NUM" => Lines,
    "-c --bytes=" => Bytes,
    "-q --quiet --silent" => NotOnBsd,
});

/// What is printed, counted from one end of the input.
#[derive(Clone, Copy)]
enum Part {
    Take(usize),
    Skip(usize),
}

pub(super) fn head(call: &mut Call, parsed: &Parsed<Role>, input: &Text) -> Option<Text> {
    let count = count(parsed);
    match count.strip_prefix("-") {
        Some(_) if call.may_fail_on_bsd() => Some(Text::default()),
        Some(count) => slice(call, parsed, input, number(&count).map(Part::Skip), true),
        None => slice(call, parsed, input, number(&count).map(Part::Take), false),
    }
}

pub(super) fn tail(call: &mut Call, parsed: &Parsed<Role>, input: &Text) -> Option<Text> {
    // The old `tail +2` names no file.
    if parsed.operands.iter().any(|operand| operand.starts_with("+")) {
        return None;
    }
    let count = count(parsed);
    if let Some(first) = count.strip_prefix("+") {
        let part = number(&first).map(|first: usize| Part::Skip(first.saturating_sub(1)));
        return slice(call, parsed, input, part, false);
    }
    let part = number(&count.strip_prefix("-").unwrap_or(count)).map(Part::Take);
    slice(call, parsed, input, part, true)
}

fn count(parsed: &Parsed<Role>) -> Text {
    parsed.value([Lines, Bytes]).map_or_else(|| "10".into(), Text::from)
}

fn slice(
    call: &mut Call,
    parsed: &Parsed<Role>,
    input: &Text,
    part: Option<Part>,
    from_end: bool,
) -> Option<Text> {
    if parsed.latest([Lines, Bytes]) == Some(Bytes) {
        return slice_bytes(input, part?, from_end);
    }
    let end = record_end(parsed.has(Zero));
    let mut items = records(input, end)?;
    let lacks_end = !is_terminated(input, end);
    let is_exact = part.is_some() && items.iter().all(|item| !item.loose);
    if lacks_end && !is_exact {
        return None;
    }
    let total = items.len();
    if from_end {
        items.reverse();
    }
    let sure = items.iter().take_while(|item| !item.loose).count();
    let mut kept = match part {
        Some(Part::Take(count)) if count <= sure || is_exact => {
            items.drain(..count.min(total)).collect()
        }
        Some(Part::Skip(count)) if count <= sure || is_exact => items.split_off(count.min(total)),
        Some(Part::Take(1)) if total <= MAX_PICKED_LINES => first_of(call, items),
        _ => Item::all_loose(items),
    };
    if from_end {
        kept.reverse();
    }
    let reaches_end = kept.len() == total || from_end == matches!(part, Some(Part::Take(_)));
    let output = Text::from_records(kept, end);
    if lacks_end && reaches_end && !output.is_empty() {
        output.strip_suffix([end])
    } else {
        Some(output)
    }
}

/// Each record that may come first gets a run, and so does there being none.
fn first_of(call: &mut Call, mut items: Vec<Item>) -> Vec<Item> {
    let loose = items.iter().take_while(|item| item.loose).count();
    let index = call.choose(loose + 1);
    items.drain(..).nth(index).map(|item| Item::sure(item.text)).into_iter().collect()
}

fn slice_bytes(input: &Text, part: Part, from_end: bool) -> Option<Text> {
    let Some(bytes) = input.known() else {
        let keeps_start = !from_end && matches!(part, Part::Take(1..));
        return (keeps_start && input.as_hole() == Some(&Hole::Name)).then(|| input.clone());
    };
    let (Part::Take(count) | Part::Skip(count)) = part;
    let count = count.min(bytes.len());
    let (front, back) = bytes.split_at(if from_end { bytes.len() - count } else { count });
    Some(if from_end == matches!(part, Part::Take(_)) { back } else { front }.into())
}

#[cfg(test)]
mod tests {
    use super::super::check_prints;
    use crate::testing::check;

    #[test]
    fn lines_and_bytes_are_counted_from_either_end() {
        check_prints("seq 4 | head -2; seq 4 | head -n -3; head -c 3 a.txt", "1\n2\n1\nalp");
        check_prints("seq 4 | tail -n 1; seq 4 | tail -n +3; tail -c +6 c.txt", "4\n3\n4\nie\n");
        check_prints("head -n 0 a.txt; tail -n 9 c.txt; head missing", "charlie\n");
    }

    #[test]
    fn a_missing_last_newline_stays_missing() {
        check_prints(
            "printf 'a\\nb' | tail -1; printf 'c\\nd' | head -1; printf e | head",
            "bc\ne",
        );
    }

    #[test]
    fn one_line_of_an_unordered_list_is_picked() {
        check("cp a.txt \"out/$(ls -t logs | head -1).x\"", "out/app.log.x out/old.log.x out/.x");
    }

    #[test]
    fn other_forms_are_not_followed() {
        for command in ["tail +2 < list.txt", "head list.txt c.txt", "head -v list.txt"] {
            check(&format!("touch $({command})"), "?value");
        }
    }
}
