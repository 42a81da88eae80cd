//! `tr`.

use Role::*;

use super::{produce, spend_on};
use crate::limits::MAX_REGEX_BYTES;
use crate::programs::framework::common::posix_regex::class_test;
use crate::programs::{Call, Options, Outcome, meanings, roles};
use crate::value::{Hole, Item, Text, Unit};

roles! {
    enum Role {
        Complement,
        Delete,
        Squeeze,
    }
}

const OPTIONS: Options<Role> = Options::leading("").with(meanings! {
    "-c -C --complement" => Complement,
    "-d --delete" => Delete,
    "-s --squeeze-repeats" => Squeeze,
});

pub(super) fn run(call: &mut Call) -> Outcome {
    let input = call.stdin();
    if !call.wants_output() || !spend_on(call, &input) {
        return Ok(());
    }
    produce(call, |call| {
        let table = Table::new(call)?;
        // As in `tr -dc a-z0-9 < /dev/urandom`.
        if !input.is_tame() && table.to.iter().flatten().all(|&byte| may_start_name(byte)) {
            return Some(if call.either() { Text::default() } else { Hole::Name.into() });
        }
        table.apply(&input)
    })
}

struct Table {
    /// What each byte becomes, unless it is deleted.
    to: [Option<u8>; 256],
    squeezed: Vec<u8>,
    /// Some versions work on characters, and then treat those beyond ASCII in their own way.
    needs_ascii: bool,
}

impl Table {
    fn new(call: &mut Call) -> Option<Self> {
        let parsed = OPTIONS.try_parse(call)?;
        let sets = parsed.operands.iter().map(|set| expand(set.known().filter(|_| !set.loose)?));
        let mut sets: Vec<Vec<u8>> = sets.collect::<Option<_>>()?;
        // As a target, a class must be one of the two cases, and face one.
        if let [from, onto] = parsed.operands.as_slice()
            && !parsed.has(Delete)
            && onto.outline().windows(2).any(|pair| pair == b"[:")
            && (parsed.has(Complement)
                || ![from, onto].iter().all(|it| it.is("[:upper:]") || it.is("[:lower:]")))
        {
            return None;
        }
        if parsed.has(Complement) {
            let first = sets.first_mut()?;
            *first = (0..=u8::MAX).filter(|byte| !first.contains(byte)).collect();
        }
        let mut to = std::array::from_fn(|byte| u8::try_from(byte).ok());
        match (parsed.has(Delete), parsed.has(Squeeze), sets.as_slice()) {
            (true, false, [set]) | (true, true, [set, _]) => {
                set.iter().for_each(|&byte| to[usize::from(byte)] = None);
            }
            (false, true, [_]) => {}
            (false, _, [from, onto]) => {
                for (at, &byte) in from.iter().enumerate() {
                    to[usize::from(byte)] = Some(*onto.get(at).or(onto.last())?);
                }
            }
            _ => return None,
        }
        let squeezed = if parsed.has(Squeeze) { sets.pop()? } else { Vec::new() };
        let has_class = parsed.operands.iter().any(|set| set.outline().contains(&b'['));
        Some(Self { to, squeezed, needs_ascii: has_class || parsed.has(Complement) })
    }

    fn map(&self, byte: u8) -> Option<u8> {
        self.to[usize::from(byte)]
    }

    fn apply(&self, input: &Text) -> Option<Text> {
        let mut output = Text::default();
        for unit in input.units() {
            match unit {
                Unit::Byte(byte) if self.needs_ascii && !byte.is_ascii() => return None,
                Unit::Byte(byte) => {
                    let is_repeat = |byte: &u8| {
                        output.outline().last() == Some(byte) && self.squeezed.contains(byte)
                    };
                    output.push_bytes(self.map(byte).filter(|byte| !is_repeat(byte)).as_slice());
                }
                Unit::Hole(hole) => output.push_text(&self.apply_to_hole(hole, input)?),
            }
        }
        Some(output)
    }

    fn apply_to_hole(&self, hole: &Hole, input: &Text) -> Option<Text> {
        let is_unchanged =
            |byte: u8| self.map(byte) == Some(byte) && !self.squeezed.contains(&byte);
        let stays_in_name = |byte: u8| match self.map(byte) {
            _ if self.squeezed.contains(&byte) => false,
            None => !may_start_name(byte),
            Some(to) if self.squeezed.contains(&to) => false,
            Some(to) => may_start_name(to) || !may_start_name(byte) && may_be_in_name(to),
        };
        let mut name_bytes = (0..=u8::MAX).filter(|&byte| may_be_in_name(byte));
        let is_kept = match hole {
            Hole::Digits => (b'0'..=b'9').all(is_unchanged),
            Hole::Fresh(_) => name_bytes.all(is_unchanged),
            Hole::Name => name_bytes.all(stays_in_name),
            // A run of squeezed bytes could reach across the edge of the records.
            Hole::Records { items, end, trimmed: false }
                if self.squeezed.is_empty() || input.len() == 1 =>
            {
                let end = self.map(*end).filter(|end| matches!(end, b'\n' | 0))?;
                let items = items.iter().map(|item| self.apply(item).map(Item::loose));
                return Some(Text::from_records(items.collect::<Option<Vec<_>>>()?, end));
            }
            _ => false,
        };
        is_kept.then(|| hole.clone().into())
    }
}

fn may_be_in_name(byte: u8) -> bool {
    !byte.is_ascii_control() && !b" /'\"*?[]\\".contains(&byte)
}

fn may_start_name(byte: u8) -> bool {
    may_be_in_name(byte) && !b"-.".contains(&byte)
}

/// The bytes of a set, in order.
fn expand(mut set: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    if !set.is_ascii() || set.len() > MAX_REGEX_BYTES {
        return None;
    }
    while !set.is_empty() {
        if let Some(rest) = set.strip_prefix(b"[:") {
            let len = memchr::memmem::find(rest, b":]")?;
            bytes.extend((0..128).filter(class_test(&rest[..len])?));
            set = &rest[len + 2..];
        } else if set.starts_with(b"[=") || set.starts_with(b"[") && set.contains(&b'*') {
            return None;
        } else {
            let low = next_byte(&mut set)?;
            let mut high = low;
            if let [b'-', rest @ ..] = set
                && !rest.is_empty()
            {
                set = rest;
                high = next_byte(&mut set).filter(|&high| high >= low)?;
            }
            bytes.extend(low..=high);
        }
    }
    Some(bytes)
}

fn next_byte(set: &mut &[u8]) -> Option<u8> {
    let byte = *set.split_off_first()?;
    if byte != b'\\' {
        return Some(byte);
    }
    let digits = set.iter().take(3).take_while(|digit| matches!(digit, b'0'..=b'7')).count();
    if digits > 0 {
        let octal = str::from_utf8(set.split_off(..digits)?).ok()?;
        return u8::from_str_radix(octal, 8).ok().filter(u8::is_ascii);
    }
    match *set.split_off_first()? {
        b'n' => Some(b'\n'),
        b'r' => Some(b'\r'),
        b't' => Some(b'\t'),
        other => Some(other).filter(|other| !other.is_ascii_alphanumeric()),
    }
}

#[cfg(test)]
mod tests {
    use super::super::check_prints;
    use crate::testing::check;

    #[test]
    fn bytes_are_mapped_deleted_and_squeezed() {
        check_prints("echo Ab-C | tr A-Z a-z; echo ab | tr '[:lower:]' '[:upper:]'", "ab-c\nAB\n");
        check_prints("echo 'a  b..c' | tr -s ' .' _; echo abcd | tr -d 'b-c\\012'", "a_b_c\nad");
        check_prints(
            "echo 'a, b' | tr -cs '[:alnum:]' -; echo '[a]' | tr '[a]' '(b)'",
            "a-b-(b)\n",
        );
        check("touch $(echo ab | tr ab '[x*]')", "?value");
    }

    #[test]
    fn unordered_lines_stay_lines() {
        check("touch $(ls -t logs | tr . _)", "app_log old_log");
        check("touch $(ls -t logs | tr -d '\\n')", "?value");
    }

    #[test]
    fn a_name_stays_one_unless_it_may_gain_a_slash() {
        check("touch out/$(uname -m | tr A-Z a-z).x", "out/<*.x>");
        check("touch out/$(uname -m | tr n /).x", "?value");
        check("touch out/$(tr -dc a-z0-9 < /dev/urandom | head -c 8).x", "out/<*.x> out/.x");
    }
}
