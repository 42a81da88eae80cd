//! How `read` cuts a line into fields.

use super::escaped_units;
use crate::value::{Hole, Text, Unit};
use crate::work;

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Plain,
    /// Whitespace in `IFS`. A run of it counts once.
    Blank,
    /// Such whitespace behind a backslash.
    EscapedBlank,
    Delimiter,
}

type Cell<'t> = (Unit<'t>, Role);

/// What `read` assigns to `count` names, or without a count the fields of `read -a`. `raw` is `-r`.
/// `None` if that cannot be known.
pub(crate) fn split_line(
    line: &Text,
    ifs: &[u8],
    count: Option<usize>,
    raw: bool,
) -> Option<Vec<Text>> {
    work::afford(4 * work::SCANNED_BYTE * line.len()).then_some(())?;
    let cells = cells(line, ifs, raw)?;
    let mut rest = skip_blanks(&cells);
    let mut fields = Vec::new();
    while count.map_or(!rest.is_empty(), |count| fields.len() < count) {
        let (mut field, after) = next_field(rest);
        if count == Some(fields.len() + 1) && !after.is_empty() {
            // Here bash strips even escaped blanks, and garbles a rest that has nothing else.
            let kept = |cell: &Cell| matches!(cell.1, Role::Plain | Role::Delimiter);
            field = &rest[..=rest.iter().rposition(kept)?];
        }
        let mut text = Text::default();
        field.iter().for_each(|cell| text.push(cell.0));
        fields.push(text);
        rest = after;
    }
    Some(fields)
}

fn cells<'t>(line: &'t Text, ifs: &[u8], raw: bool) -> Option<Vec<Cell<'t>>> {
    let mut separates = [false; 256];
    ifs.iter().for_each(|&byte| separates[usize::from(byte)] = true);
    let splits_digits = b"0123456789-".iter().any(|&byte| separates[usize::from(byte)]);
    let splits_names = ifs.iter().any(|byte| !b" \t\n/".contains(byte));
    let cell = |(unit, escaped): (Unit<'t>, bool)| {
        let role = match unit {
            Unit::Hole(Hole::Digits) => (!splits_digits).then_some(Role::Plain)?,
            Unit::Hole(hole) => (hole.is_tame() && !splits_names).then_some(Role::Plain)?,
            Unit::Byte(b'\\') if !raw && !escaped => return None,
            Unit::Byte(byte) if !separates[usize::from(byte)] => Role::Plain,
            Unit::Byte(b' ' | b'\t' | b'\n') if escaped => Role::EscapedBlank,
            Unit::Byte(b' ' | b'\t' | b'\n') => Role::Blank,
            // Whether these are whitespace, or whole characters, varies with version and locale.
            Unit::Byte(0x01 | 0x0B..=0x0D | 0x7F..) => return None,
            Unit::Byte(_) if escaped => Role::Plain,
            Unit::Byte(_) => Role::Delimiter,
        };
        Some((unit, role))
    };
    let stays = |it: &(Unit, bool)| !matches!(it, (Unit::Byte(0), _) | (Unit::Byte(b'\n'), true));
    match raw {
        true => line.units().map(|unit| (unit, false)).filter(stays).map(cell).collect(),
        false => escaped_units(line).filter(stays).map(cell).collect(),
    }
}

fn skip_blanks<'a, 't>(cells: &'a [Cell<'t>]) -> &'a [Cell<'t>] {
    &cells[cells.iter().take_while(|cell| cell.1 == Role::Blank).count()..]
}

/// The first field, and what follows its separator.
fn next_field<'a, 't>(cells: &'a [Cell<'t>]) -> (&'a [Cell<'t>], &'a [Cell<'t>]) {
    let end = cells.iter().position(|cell| matches!(cell.1, Role::Blank | Role::Delimiter));
    let (field, rest) = cells.split_at(end.unwrap_or(cells.len()));
    match skip_blanks(rest) {
        [(_, Role::Delimiter), rest @ ..] => (field, skip_blanks(rest)),
        rest => (field, rest),
    }
}
