//! `split` and `csplit`.

use Role::*;

use crate::limits::MAX_NAMED_PIECES;
use crate::programs::{Call, Options, Outcome, Parsed, Program, Stop, meanings, roles};
use crate::value::{Arg, Hole, Text};

pub(super) const SPLIT: Program = Program {
    names: &["split", "gsplit"],
    about: "its pieces: by name if they can be counted, and else by their prefix",
    options: Some(&SPLIT_OPTIONS.untyped()),
    run: split,
};

pub(super) const CSPLIT: Program = Program {
    names: &["csplit", "gcsplit"],
    about: "its pieces",
    options: Some(&CSPLIT_OPTIONS.untyped()),
    run: csplit,
};

roles! {
    enum Role {
        Lines,
        Bytes,
        Chunks,
        /// The pieces, or their names, are not worked out.
        Uncounted,
        Width,
        /// Its value, if it has one, is the first number.
        Numeric,
        Ending,
        Filter,
        Prefix,
        Format,
    }
}

const SPLIT_OPTIONS: Options<Role> =
    Options::standard("-e --elide-empty-files, -u --unbuffered, --verbose").with(meanings! {
        "-l --lines=, -NUM" => Lines,
        "-b --bytes=" => Bytes,
        "-n --number=" => Chunks,
        "-C --line-bytes=, -t --separator=, -p=, -x, --hex-suffixes[=]" => Uncounted,
        "-a --suffix-length=" => Width,
        "-d, --numeric-suffixes[=]" => Numeric,
        "--additional-suffix=" => Ending,
        "--filter=" => Filter,
    });
const CSPLIT_OPTIONS: Options<Role> = Options::standard(
    "-k --keep-files, --suppress-matched, -s -q --quiet --silent, -z --elide-empty-files",
)
.with(meanings! {
    "-f --prefix=" => Prefix,
    "-n --digits=" => Width,
    "-b --suffix-format=" => Format,
});

fn number(text: &Text) -> Option<usize> {
    text.as_str()?.parse().ok().filter(|&number| number > 0)
}

fn split(call: &mut Call) -> Outcome {
    let parsed = SPLIT_OPTIONS.parse(call)?;
    if parsed.has(Filter) {
        return Err(Stop::code("split runs a command for each piece"));
    }
    let mut operands = parsed.operands.clone();
    let inputs = match call.take_first(&mut operands).filter(|path| !path.is("-")) {
        Some(path) => call.contents(&path),
        None => vec![call.stdin()],
    };
    let prefix =
        call.take_first(&mut operands).filter(|prefix| !(prefix.is_empty() && call.is_bsd()));
    let prefix = prefix.map_or_else(|| "x".into(), |arg| arg.text);
    let end = parsed.value(Ending).map(Text::from).unwrap_or_default();
    for suffix in suffixes(&parsed, &inputs).unwrap_or_else(|| vec![Hole::Name.into()]) {
        call.write(&prefix.plus(suffix).plus(&end));
    }
    Ok(())
}

/// The suffix of each piece, where there are few and the input is known.
fn suffixes(parsed: &Parsed<Role>, inputs: &[Text]) -> Option<Vec<Text>> {
    let starts_late = parsed.value(Numeric).is_some();
    if starts_late || parsed.has(Uncounted) || inputs.is_empty() {
        return None;
    }
    let mut count = 1;
    for input in inputs {
        count = count.max(pieces(parsed, input)?);
    }
    let width = parsed.value(Width).map_or(Some(2), |width| number(width)).filter(|it| *it < 16)?;
    let (zero, base) = if parsed.has(Numeric) { (b'0', 10) } else { (b'a', 26) };
    let suffix = |mut index: usize| {
        let mut digits = vec![zero; width];
        for digit in digits.iter_mut().rev() {
            *digit += (index % base) as u8;
            index /= base;
        }
        Text::from(digits)
    };
    (count <= MAX_NAMED_PIECES).then(|| (0..count).map(suffix).collect())
}

fn pieces(parsed: &Parsed<Role>, input: &Text) -> Option<usize> {
    if let Some(chunks) = parsed.value(Chunks) {
        return number(&chunks.strip_prefix("l/").unwrap_or_else(|| chunks.into()));
    }
    let bytes = input.known()?;
    if let Some(size) = parsed.value(Bytes) {
        // A unit only makes the pieces fewer. BSD's reads `b` as bytes, and a leading zero as octal.
        let size = Some(size).filter(|size| !size.starts_with("0"))?;
        let digits = size.known()?.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let unit = if digits < size.len() && !matches!(size.outline()[digits], b'b' | b'B') {
            1000
        } else {
            1
        };
        return Some(bytes.len().div_ceil(number(&size.slice(0..digits))?.saturating_mul(unit)));
    }
    let each = parsed.value(Lines).map_or(Some(1000), |lines| number(lines))?;
    Some(bytes.split_inclusive(|&byte| byte == b'\n').count().div_ceil(each))
}

fn csplit(call: &mut Call) -> Outcome {
    let parsed = CSPLIT_OPTIONS.parse(call)?;
    call.stdin();
    let prefix = parsed.value(Prefix).map_or_else(|| "xx".into(), Text::from);
    let digits = parsed.value(Width).map_or_else(|| "2".into(), Text::from);
    let format =
        parsed.value(Format).map_or_else(|| Text::from("%0").plus(digits).plus("d"), Text::from);
    let unknown = || Stop::value(format!("csplit: the names that {format} gives are not known"));
    let (before, width, after) = format.as_str().and_then(read_format).ok_or_else(unknown)?;
    let is_single = |arg: &Arg| !arg.loose && arg.known().is_some() && !arg.starts_with("{");
    let numbers: Vec<Text> = match parsed.operands.iter().skip(1).all(is_single) {
        true => (0..parsed.operands.len()).map(|it| format!("{it:0width$}").into()).collect(),
        false => vec![Hole::Digits.into()],
    };
    for number in numbers {
        call.write(&prefix.plus(before).plus(number).plus(after));
    }
    Ok(())
}

/// The parts of a format such as `part%03d.txt`.
fn read_format(format: &str) -> Option<(&str, usize, &str)> {
    let (before, rest) = format.split_once('%')?;
    let (width, after) = rest.split_once(['d', 'i', 'u']).filter(|it| !it.1.contains('%'))?;
    let width: u8 = if width.is_empty() { 0 } else { width.strip_prefix('0')?.parse().ok()? };
    Some((before, width.into(), after))
}

#[cfg(test)]
mod tests {
    use crate::Userland;
    use crate::testing::{case, check};

    #[test]
    fn split_names_the_pieces_that_it_can_count() {
        check("split -l 1 data.csv", "xaa xab xac");
        check("split -db 10 -a 3 --additional-suffix=.p data.csv out/", "out/000.p out/001.p");
        check("printf 'a\\nb' | split -1 - p", "paa pab");
        check("split -n l/2 a.txt", "xaa xab");
        check("split -C 8 a.txt out/p", "out/<p*>");
        case("split -b 10b data.csv ''").userland(Userland::Bsd).check("xaa xab");
        check("split --filter=cat a.txt", "?code");
    }

    #[test]
    fn csplit_makes_one_piece_more_than_its_patterns() {
        check("csplit a.txt /foo/", "xx00 xx01");
        check("csplit -f out/ -b p%d.txt a.txt 2 3", "out/p0.txt out/p1.txt out/p2.txt");
        check("csplit -f out/p a.txt /a/ '{*}'", "out/<p*>");
    }
}
