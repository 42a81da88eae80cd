//! Programs that print numbers: `seq`, `expr` and `wc`.

use Role::*;

use super::{line, may_be_unreadable, number};
use crate::limits::{MAX_BRACE_WORDS, OUTPUT_BYTES_PER_STEP};
use crate::programs::{Call, Options, Parsed, meanings, roles};
use crate::value::{Arg, Hole, Item, Text};

roles! {
    pub(super) enum Role {
        Format,
        Separator,
        EqualWidth,
        Bytes,
        Lines,
    }
}

const SEQ: Options<Role> = Options::leading("").with(meanings! {
    "-f --format=" => Format,
    "-s --separator=" => Separator,
    "-w --equal-width" => EqualWidth,
});
pub(super) const WC: Options<Role> = Options::standard("-m --chars, -w --words").with(meanings! {
    "-c --bytes" => Bytes,
    "-l --lines" => Lines,
});

/// From here on, `%g` prints an exponent.
const EXPONENT_FROM: u64 = 1_000_000;

pub(super) fn seq(call: &mut Call) -> Option<Text> {
    let parsed = SEQ.try_parse(call)?;
    let operands = parsed.operands.as_slice();
    if operands.iter().any(|operand| operand.loose || !operand.is_number()) {
        return None;
    }
    let values: Option<Vec<i32>> = operands.iter().map(|operand| number(operand)).collect();
    let some_numbers = || {
        let numbers = Text::from_records([Item::loose(Hole::Digits)], b'\n');
        Some(numbers).filter(|_| {
            !parsed.has([Format, Separator]) && !operands.iter().any(|it| it.starts_with("-"))
        })
    };
    let (first, step, last) = match values.as_deref() {
        None => return some_numbers(),
        Some(&[last]) => (1, None, last),
        Some(&[first, last]) => (first, None, last),
        Some(&[first, step, last]) if step != 0 => (first, Some(step), last),
        Some(_) => return None,
    };
    let step = step.unwrap_or_else(|| if first > last && call.is_bsds_own() { -1 } else { 1 });
    let [first, step, last] = [first, step, last].map(i64::from);
    let is_large = first.unsigned_abs().max(last.unsigned_abs()) >= EXPONENT_FROM;
    if is_large && (parsed.has(Format) || call.is_bsd()) {
        return None;
    }
    if (last - first) / step >= MAX_BRACE_WORDS as i64 {
        return some_numbers();
    }
    let (before, width, after) = match parsed.value(Format) {
        Some(format) => simple_format(format.as_str()?).filter(|_| !parsed.has(EqualWidth))?,
        None if parsed.has(EqualWidth) => ("", equal_width(call, operands)?, ""),
        None => ("", 0, ""),
    };
    let separator = match parsed.value(Separator) {
        // BSD's also prints it after the last number.
        Some(separator) => separator.known().filter(|_| !call.is_bsd())?,
        None => b"\n",
    };
    let values = std::iter::successors(Some(first), |value| Some(value + step));
    let mut output = Text::default();
    for value in values.take_while(|value| (last - value) * step.signum() >= 0) {
        output.push_bytes(if output.is_empty() { b"" } else { separator });
        output.push_bytes(format!("{before}{value:0width$}{after}"));
        output.known()?;
    }
    let is_affordable = call.spend(output.len() / OUTPUT_BYTES_PER_STEP);
    is_affordable.then(|| if output.is_empty() { output } else { line(output) })
}

/// That of the wider bound. GNU's counts leading zeros, and BSD's does not.
fn equal_width(call: &mut Call, operands: &[Arg]) -> Option<usize> {
    let bounds = [operands.first()?, operands.last()?];
    let is_padded = bounds.iter().any(|bound| bound.len() > 1 && bound.starts_with("0"));
    let width = bounds[0].len().max(bounds[1].len());
    (width <= usize::from(u8::MAX) && !(is_padded && call.is_bsd())).then_some(width)
}

/// The text around a `%g` or `%03g`, and the width.
fn simple_format(format: &str) -> Option<(&str, usize, &str)> {
    let (before, rest) = format.split_once('%').filter(|_| !format.contains('\\'))?;
    let (width, after) = rest.split_once('g').filter(|_| !rest.contains('%'))?;
    let width: u8 = if width.is_empty() { 0 } else { width.strip_prefix('0')?.parse().ok()? };
    Some((before, width.into(), after)).filter(|_| !rest.starts_with("0+"))
}

/// One operation on two integers.
pub(super) fn expr(call: &mut Call) -> Option<Text> {
    let [left, operator, right] = call.args else { return None };
    if call.args.iter().any(|arg| arg.loose) || !left.is_number() || !right.is_number() {
        return None;
    }
    // FreeBSD's may take a negative number for an option.
    if (left.starts_with("-") || right.starts_with("-")) && call.may_fail_on_bsd() {
        return None;
    }

    let operation = match operator.as_str()? {
        "+" => i64::checked_add,
        "-" => i64::checked_sub,
        "*" => i64::checked_mul,
        "/" => i64::checked_div,
        "%" => i64::checked_rem,
        _ => return None,
    };
    match (number(left), number(right)) {
        (Some(left), Some(right)) => Some(line(operation(left, right)?.to_string())),
        // A division by zero would print nothing.
        (_, right) => operation(1, right.unwrap_or(0)).map(|_| line(Hole::Digits)),
    }
}

/// One count of one input. With more, the columns' widths vary.
pub(super) fn wc(call: &mut Call, parsed: &Parsed<Role>, input: &Text) -> Option<Text> {
    let [counted] = parsed.options.as_slice() else { return None };
    let count: Text = match input.known() {
        Some(bytes) if counted.is(Bytes) => bytes.len().to_string().into(),
        Some(bytes) if counted.is(Lines) => {
            memchr::memchr_iter(b'\n', bytes).count().to_string().into()
        }
        _ => Hole::Digits.into(),
    };
    // BSD's fills eight columns.
    let digits = count.known().map(<[u8]>::len);
    let blanks = match call.is_bsds_own() {
        true => 1 + digits.map_or_else(|| call.choose(7), |digits| 7_usize.saturating_sub(digits)),
        false => 0,
    };
    let count = Text::from(" ".repeat(blanks)).plus(count);
    match parsed.operands.first() {
        None => Some(line(count)),
        Some(file) if !file.is_tame() || file.outline().contains(&b'\n') => None,
        Some(file) if may_be_unreadable(call, file) && call.either() => Some(Text::default()),
        Some(file) => Some(line(count.plus(" ").plus(file))),
    }
}

#[cfg(test)]
mod tests {
    use super::super::check_prints;
    use crate::Userland;
    use crate::testing::{case, check};

    #[test]
    fn seq_counts() {
        check_prints("seq 2; seq 3 1; seq 5 -2 1; seq -ws, 9 10", "1\n2\n5\n3\n1\n09,10\n");
        check_prints("seq -f 'p%03g.x' 0 5 9; seq -w 008 9", "p000.x\np005.x\n008\n009\n");
        case("touch $(seq 2 1)").userland(Userland::Bsd).check("1 2");
        check("for i in $(seq $(nproc)); do touch out/$i.x; done", "out/<*.x>");
        check("touch $(seq 0 0.5 1)", "?value");
    }

    #[test]
    fn expr_computes() {
        check_prints("expr 7 / 2; expr 010 '*' -2", "3\n-20\n");
        check("touch x$(expr 1 / $RANDOM)", "?value");
    }

    #[test]
    fn wc_counts() {
        check_prints("wc -l < a.txt; wc -c c.txt", "3\n8 c.txt\n");
        check("touch out/$(ps | wc -l).n", "out/<*.n>");
        case("touch \"n$(wc -l < a.txt)\"").userland(Userland::Bsd).check("'n       3' n3");
    }
}
