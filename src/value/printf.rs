//! What `echo` and `printf` print. The shell's builtins and the programs of the same names share it.

use super::escapes::{Escapes, decode, decode_one, depends_on_locale};
use super::{Arg, Hole, Item, Text};
use crate::limits::MAX_VALUE_BYTES;

/// What `echo` prints. `decodes` says whether it reads escapes without being given `-e`.
pub(crate) fn echo(mut args: &[Arg], mut decodes: bool) -> Text {
    let mut newline = true;
    while let Some((arg, rest)) = args.split_first().filter(|(arg, _)| !arg.loose) {
        let letters = arg.known().and_then(|word| word.strip_prefix(b"-")).unwrap_or_default();
        if letters.is_empty() || !letters.iter().all(|letter| b"neE".contains(letter)) {
            break;
        }
        newline &= !letters.contains(&b'n');
        decodes = letters.iter().rfind(|&&letter| letter != b'n').map_or(decodes, |&it| it == b'e');
        args = rest;
    }
    if args.iter().any(|arg| arg.loose) {
        return Text::any();
    }
    let mut line = Text::joined(args.iter().map(|arg| &arg.text), b" ");
    if decodes && line.outline().contains(&b'\\') {
        let bytes = line.known().filter(|it| !depends_on_locale(it));
        let Some(bytes) = bytes else { return Text::any() };
        let (decoded, cut) = decode(bytes, Escapes::Echo);
        (line, newline) = (decoded.into(), newline && !cut);
    }
    line.push_bytes(if newline { "\n" } else { "" });
    line
}

/// Whether every `echo` that reads escapes reads those of `args` as bash does. Each has its own
/// idea of a second option.
pub(crate) fn echo_is_portable(args: &[Arg]) -> bool {
    let has_two_options =
        matches!(args, [first, second, ..] if first.starts_with("-") && second.starts_with("-"));
    !has_two_options && args.iter().all(|arg| has_only_escapes(arg, b"abfnrtv0"))
}

/// Whether every `printf` prints what bash's does. Some count characters, not bytes, and zsh takes
/// a number for arithmetic.
pub(crate) fn is_portable(format: &Text, args: &[Arg]) -> bool {
    let is_ascii = args.iter().all(|arg| arg.outline().is_ascii());
    let has_plain_escapes = args.iter().all(|arg| has_only_escapes(arg, b"abfnrtv0"));
    let has_octal = args.iter().any(|arg| arg.is_number() && arg.starts_with("0") && arg.len() > 1);
    let is_shared = |directive: &[u8]| {
        let flags = directive.iter().take_while(|it| b"-.0123456789".contains(it)).count();
        match (flags, directive.get(flags)) {
            (_, None) | (0, Some(b's')) => true,
            (_, Some(b's')) => is_ascii && !directive.starts_with(b"0"),
            (0, Some(b'b')) => has_plain_escapes,
            (_, Some(kind)) => b"diuxXo".contains(kind) && !has_octal,
        }
    };
    has_only_escapes(format, b"abfnrtv01234567")
        && format.outline().split(|&byte| byte == b'%').skip(1).all(is_shared)
}

/// Whether each backslash has another after it, or one of `letters`.
fn has_only_escapes(text: &Text, letters: &[u8]) -> bool {
    let mut bytes = text.outline().iter();
    while bytes.any(|&byte| byte == b'\\') {
        if !bytes.next().is_some_and(|next| *next == b'\\' || letters.contains(next)) {
            return false;
        }
    }
    true
}

/// What `printf` prints for a format and its arguments.
pub(crate) fn printf(format: &Text, args: &[Arg]) -> Text {
    let Some(format) = format.known() else {
        let is_plain =
            format.is_tame() && !format.outline().iter().any(|byte| b"%\\".contains(byte));
        return if is_plain { format.clone() } else { Text::any() };
    };
    let printed = match args.iter().any(|arg| arg.loose) {
        _ if depends_on_locale(format) => None,
        true => one_record_each(format, args),
        false => repeated(format, args),
    };
    printed.unwrap_or_else(Text::any)
}

fn repeated(format: &[u8], mut args: &[Arg]) -> Option<Text> {
    let mut out = Text::default();
    loop {
        let before = args.len();
        out.push_text(&once(format, &mut args)?);
        if args.is_empty() || args.len() == before {
            return Some(out);
        }
        if out.len() + format.len() >= MAX_VALUE_BYTES {
            return None;
        }
    }
}

/// `printf '%s\n' …` keeps a superset of names a superset.
fn one_record_each(format: &[u8], args: &[Arg]) -> Option<Text> {
    let mut probe = &[args.first()?.with(""), args.first()?.with("")][..];
    let bare = once(format, &mut probe).filter(|_| probe.len() == 1)?;
    let end = *bare.suffix().last().filter(|end| b"\n\0".contains(end))?;
    let mut records = Vec::new();
    for arg in args {
        let text = once(format, &mut std::slice::from_ref(arg))?.strip_suffix([end])?;
        records.push(Item { text, loose: arg.loose });
    }
    if args.iter().all(|arg| arg.loose) {
        records.push(Item::loose(bare.strip_suffix([end])?));
    }
    Some(Text::from_records(records, end))
}

fn once(mut format: &[u8], args: &mut &[Arg]) -> Option<Text> {
    let mut out = Text::default();
    while let Some((&byte, rest)) = format.split_first() {
        format = match (byte, rest) {
            (b'\\', _) => {
                let mut decoded = Vec::new();
                let rest = decode_one(rest, Escapes::Format, &mut decoded)?;
                out.push_bytes(decoded);
                rest
            }
            (b'%', [b'(', rest @ ..]) => {
                let (fields, rest) = rest.split_at(memchr::memchr(b')', rest)?);
                args.split_off_first().is_none_or(|time| time.is_number()).then_some(())?;
                out.push_text(&time(fields)?);
                rest.strip_prefix(b")T")?
            }
            (b'%', [b'%', rest @ ..]) | (..b'%' | b'&'.., rest) => {
                out.push_bytes([byte]);
                rest
            }
            _ => {
                let (directive, rest) = Directive::read(rest)?;
                let arg = args.split_off_first().map(|arg| arg.text.clone()).unwrap_or_default();
                out.push_text(&directive.format(&arg)?);
                rest
            }
        };
    }
    Some(out)
}

/// What `%(…)T` prints, if its fields are all numbers.
fn time(mut fields: &[u8]) -> Option<Text> {
    let mut out = Text::default();
    while let Some(&byte) = fields.split_off_first() {
        if byte != b'%' {
            out.push_bytes([Some(byte).filter(|byte| !b"(\\".contains(byte))?]);
            continue;
        }

        let (count, between) = match fields.split_off_first()? {
            b'F' => (3, "-"),
            b'T' => (3, ":"),
            b'Y' | b'y' | b'm' | b'd' | b'j' | b'H' | b'M' | b'S' | b's' => (1, ""),
            _ => return None,
        };
        out.push_text(&Text::joined(&vec![Text::from(Hole::Digits); count], between.as_bytes()));
    }
    Some(out).filter(|out| !out.is_empty())
}

#[derive(Default)]
struct Directive {
    left: bool,
    zeros: bool,
    width: usize,
    precision: Option<usize>,
    kind: u8,
}

impl Directive {
    fn read(mut format: &[u8]) -> Option<(Self, &[u8])> {
        fn number(format: &mut &[u8]) -> Option<usize> {
            let digits =
                format.split_off(..format.iter().take_while(|it| it.is_ascii_digit()).count())?;
            let value =
                str::from_utf8(digits).ok()?.parse().unwrap_or(usize::MAX * digits.len().min(1));
            (value < MAX_VALUE_BYTES).then_some(value)
        }
        let mut directive = Self::default();
        while let [flag @ (b'-' | b'0'), rest @ ..] = format {
            *if *flag == b'-' { &mut directive.left } else { &mut directive.zeros } = true;
            format = rest;
        }
        directive.width = number(&mut format)?;
        if let [b'.', rest @ ..] = format {
            format = rest;
            directive.precision = Some(number(&mut format)?);
        }
        directive.kind = *format.split_off_first()?;
        Some((directive, format))
    }

    fn format(&self, arg: &Text) -> Option<Text> {
        let is_plain = self.width == 0 && self.precision.is_none();
        let Some(bytes) = arg.known() else {
            return match self.kind {
                b's' if is_plain => Some(arg.clone()),
                b'd' | b'i' if is_plain || self.zeros && !self.left => Some(Hole::Digits.into()),
                _ => None,
            };
        };
        let is_safe = |byte: &u8| byte.is_ascii_alphanumeric() || b"_./-".contains(byte);
        let mut body = match self.kind {
            b's' => bytes.to_vec(),
            b'b' if depends_on_locale(bytes) => return None,
            b'b' => Some(decode(bytes, Escapes::Argument)).filter(|(_, cut)| !cut)?.0,
            b'q' if !bytes.is_empty() && bytes.iter().all(is_safe) => bytes.to_vec(),
            b'd' | b'i' | b'u' | b'x' | b'X' | b'o' => return self.integer(bytes),
            _ => return None,
        };
        body.truncate(self.precision.unwrap_or(usize::MAX));
        Some(self.pad(body))
    }

    fn integer(&self, written: &[u8]) -> Option<Text> {
        let written = str::from_utf8(written).ok()?;
        let value = match written.strip_prefix('0') {
            _ if written.is_empty() => 0,
            Some(octal) if !octal.is_empty() => u32::from_str_radix(octal, 8).ok()?,
            _ => written.parse().ok()?,
        };
        let padded = if self.zeros && !self.left { self.width } else { 0 };
        let digits = self.precision.unwrap_or(padded);
        if digits > 64 || self.precision == Some(0) {
            return None;
        }
        let body = match self.kind {
            b'x' => format!("{value:0digits$x}"),
            b'X' => format!("{value:0digits$X}"),
            b'o' => format!("{value:0digits$o}"),
            _ => format!("{value:0digits$}"),
        };
        Some(self.pad(body.into_bytes()))
    }

    fn pad(&self, body: Vec<u8>) -> Text {
        let blanks = vec![b' '; self.width.saturating_sub(body.len())];
        if self.left { [body, blanks] } else { [blanks, body] }.concat().into()
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    #[test]
    fn prints_what_bash_prints() {
        let lines: &[&[&str]] = &[
            &["printf", r"%s-%s\n", "a", "b", "c"],
            &["printf", r"p%03d|%-4s|%4s|%.2s|%x|100%%", "7", "a", "b", "xyz", "255"],
            &["printf", r#"\101\x41\0\q\"%b"#, r"\0101\t"],
            &["printf", "%d %d", "010", ""],
            &["printf", "plain", "unused"],
            &["echo", "-n", "-e", r"a\tb\101\0101"],
            &["echo", "-e", r"a\cb"],
            &["echo", "-x", r"a\n", "-n"],
        ];
        for line in lines {
            let truth =
                Command::new("bash").args(["-c", r#""$@""#, "_"]).args(*line).output().unwrap();
            let args: Vec<_> =
                line[1..].iter().map(|&it| Item::sure(it).at(Default::default())).collect();
            let ours =
                if line[0] == "echo" { echo(&args, false) } else { printf(&args[0], &args[1..]) };
            assert_eq!(ours, truth.stdout.into(), "{line:?}");
        }
    }
}
