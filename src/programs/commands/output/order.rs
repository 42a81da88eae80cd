//! Filters that reorder or drop whole lines: `uniq`, `shuf` and `tac`.

use Role::*;

use super::{is_terminated, record_end, records};
use crate::limits::MAX_PICKED_LINES;
use crate::programs::{Call, Parsed, roles};
use crate::value::{Hole, Item, Text};

roles! {
    /// The roles of the options of `uniq` and `shuf`.
    pub(in crate::programs) enum Role {
        Zero,
        /// What it prints is not the lines of its input.
        OtherOutput,
        Echo,
        Range,
        Count,
        RandomSource,
    }
}

fn is_exact(items: &[Item]) -> bool {
    items.iter().all(|item| !item.loose && item.text.known().is_some())
}

pub(in crate::programs) fn uniq(parsed: &Parsed<Role>, input: &Text) -> Option<Text> {
    if !parsed.understood || parsed.has(OtherOutput) {
        return None;
    }
    let end = record_end(parsed.has(Zero));
    let mut items = records(input, end)?;
    if parsed.has_only(Zero) && is_exact(&items) {
        items.dedup();
    } else {
        items = Item::all_loose(items);
    }
    Some(Text::from_records(items, end))
}

/// `input` is `None` with `-e` and `-i`, which read none.
pub(in crate::programs) fn shuf(
    call: &mut Call,
    parsed: &Parsed<Role>,
    input: Option<&Text>,
) -> Option<Text> {
    if !parsed.understood || parsed.has(OtherOutput) {
        return None;
    }
    let end = record_end(parsed.has(Zero));
    let mut items = match input {
        Some(input) => records(input, end)?,
        None if parsed.has(Range) => vec![Item::sure(Hole::Digits)],
        None => parsed.operands.iter().map(|operand| operand.item()).collect(),
    };
    let takes_one = parsed.has(Count) && parsed.values(Count).all(|count| count.is("1"));
    if !takes_one || items.len() > MAX_PICKED_LINES {
        return Some(Text::from_records(Item::all_loose(items), end));
    }
    let index = call.choose(items.len() + usize::from(items.iter().all(|item| item.loose)));
    Some(Text::from_records(items.drain(..).nth(index).map(|item| Item::sure(item.text)), end))
}

pub(super) fn tac(_: &mut Call, _: &Parsed, input: &Text) -> Option<Text> {
    // A last line without a newline is glued to the one before it.
    let items = records(input, b'\n').filter(|_| is_terminated(input, b'\n'))?;
    Some(Text::from_records(items.into_iter().rev(), b'\n'))
}

#[cfg(test)]
mod tests {
    use super::super::check_prints;
    use crate::testing::check;

    #[test]
    fn a_plain_order_is_worked_out() {
        check_prints("printf 'b\\na\\nb' | sort -ru; seq 9 10 | sort", "b\na\n10\n9\n");
        check_prints("seq 9 10 | sort -rn; tac list.txt", "10\n9\nc.txt\nb.txt\n");
        check_prints("printf 'a\\na\\nb\\na' | uniq", "a\nb\na\n");
    }

    #[test]
    fn any_other_keeps_every_line() {
        check("rm $(sort -k2 list.txt | uniq -u | shuf | head -1)", "b.txt c.txt");
        check(
            "touch out/$(shuf -n1 -e a b).x out/n$(shuf -i 1-9 -n 1)",
            "out/a.x out/b.x out/<n*>",
        );
    }

    #[test]
    fn changed_lines_are_not_followed() {
        check("touch $(uniq -c list.txt)", "?value");
        check("touch $(printf 'a\\nb' | tac)", "?value");
    }
}
