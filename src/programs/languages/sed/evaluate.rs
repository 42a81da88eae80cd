//! Works out what a simple script prints.

use super::script::{Action, Address, Command, Delimited};
use crate::limits::{MAX_SCRIPT_COMMANDS, MAX_SED_STEPS, MAX_VALUE_BYTES};
use crate::programs::Call;
use crate::programs::framework::common::posix_regex::{Dialect, Regex};
use crate::value::{Item, Text, Truth};

#[derive(Clone, Copy)]
pub(super) struct Mode {
    pub quiet: bool,
    pub dialect: Dialect,
    /// The byte that ends a record.
    pub end: u8,
}

/// What `commands` print for `input`. If the script has holes, it is not `exact`, and only the
/// kinds of its commands count.
pub(super) fn output(
    call: &mut Call,
    commands: &[Command],
    exact: bool,
    mode: Mode,
    input: &Text,
) -> Text {
    let only_selects = |command: &Command| {
        matches!(
            command.action,
            Action::Block(_) | Action::Plain(b'd' | b'p' | b'q' | b'Q' | b'}' | b'#')
        )
    };
    let evaluated = exact.then(|| evaluate(call, commands, mode, input)).flatten();
    evaluated.unwrap_or_else(|| match commands.iter().all(only_selects) {
        true => input.loosened(mode.end),
        false => Text::any(),
    })
}

fn evaluate(call: &mut Call, commands: &[Command], mode: Mode, input: &Text) -> Option<Text> {
    let records = input.records(mode.end);
    if commands.len() > MAX_SCRIPT_COMMANDS || !call.spend(commands.len()) {
        return None;
    }
    let is_positional = |command: &Command| {
        !matches!(command.addresses[..], [] | [Address::Pattern(_)])
            || matches!(command.action, Action::Plain(b'q' | b'Q' | b'='))
    };
    let is_loose = records.iter().any(|record| record.loose);
    let work = (records.len() + input.len() / 64).saturating_mul(commands.len());
    if is_loose && commands.iter().any(is_positional)
        || work > MAX_SED_STEPS
        || !call.spend(work / 8)
    {
        return None;
    }
    let steps = commands.iter().map(|command| Step::new(command, mode.dialect));
    let mut machine =
        Machine { steps: steps.collect::<Option<_>>()?, mode, printed: Vec::new(), size: 0 };
    let mut items = Vec::new();
    let mut prints_last = false;
    for (index, record) in records.iter().enumerate() {
        let position = Position { number: index + 1, is_last: index + 1 == records.len() };
        let goes_on = machine.cycle(record.text.known()?.to_vec(), position)?;
        prints_last = position.is_last && !machine.printed.is_empty();
        // FreeBSD's puts nothing between the copies of a last line that has no newline.
        if position.is_last
            && machine.printed.len() > 1
            && !mode.dialect.gnu
            && !input.ends_with([mode.end])
        {
            return Some(Text::any());
        }

        let loose = record.loose;
        items.extend(machine.printed.drain(..).map(|text| Item { text: text.into(), loose }));
        if !goes_on {
            break;
        }
    }
    let printed = Text::from_records(items, mode.end);
    // Where the input's last newline is missing, some seds add one.
    let lacks_end = prints_last && !is_loose && !input.ends_with([mode.end]);
    if lacks_end && call.either() { printed.strip_suffix([mode.end]) } else { Some(printed) }
}

#[derive(Clone, Copy)]
struct Position {
    number: usize,
    is_last: bool,
}

enum Test {
    Line(usize),
    Last,
    Pattern(Box<Regex>),
}

impl Test {
    fn holds(&self, line: &[u8], position: Position) -> Option<bool> {
        match self {
            Self::Line(number) => Some(*number == position.number),
            Self::Last => Some(position.is_last),
            Self::Pattern(regex) => match regex.is_match(line) {
                Truth::Maybe => None,
                truth => Some(truth == Truth::Yes),
            },
        }
    }
}

struct Step<'c> {
    command: &'c Command,
    tests: Vec<Test>,
    /// The pattern of `s`.
    regex: Option<Regex>,
    is_in_range: bool,
}

impl<'c> Step<'c> {
    fn new(command: &'c Command, dialect: Dialect) -> Option<Self> {
        let tests = command.addresses.iter().map(|address| match address {
            Address::Line(number) => Some(Test::Line(*number)),
            Address::Last => Some(Test::Last),
            Address::Pattern(pattern) => Some(Test::Pattern(compile(pattern, dialect)?.into())),
            Address::Other => None,
        });
        let regex = match &command.action {
            Action::Substitute { pattern, flags, .. } => {
                let ignore_case = flags.iter().any(|flag| b"iI".contains(flag));
                Some(compile(pattern, Dialect { ignore_case, ..dialect })?)
            }
            _ => None,
        };
        Some(Self { command, tests: tests.collect::<Option<_>>()?, regex, is_in_range: false })
    }

    fn selects(&mut self, line: &[u8], position: Position) -> Option<bool> {
        let (first, last) = match &self.tests[..] {
            [] => return Some(true),
            [only] => return only.holds(line, position),
            [first, last, ..] => (first, last),
        };
        let starts = !self.is_in_range;
        if starts && !first.holds(line, position)? {
            return Some(false);
        }
        self.is_in_range = match last {
            Test::Line(number) => position.number < *number,
            _ => starts || !last.holds(line, position)?,
        };
        Some(true)
    }

    /// Whether seds agree on what follows when this command does not see the line. They differ on
    /// a range whose numbered line passes by.
    fn may_miss(&self, position: Position) -> bool {
        let is_that_line =
            |test: &Test| matches!(test, Test::Line(line) if *line == position.number);
        self.tests.len() < 2 || !self.tests.iter().any(is_that_line)
    }
}

struct Machine<'c> {
    steps: Vec<Step<'c>>,
    mode: Mode,
    printed: Vec<Vec<u8>>,
    /// Bytes printed in all.
    size: usize,
}

impl Machine<'_> {
    /// Runs the script on one line, and says whether sed goes on to the next.
    fn cycle(&mut self, mut line: Vec<u8>, position: Position) -> Option<bool> {
        let mut index = 0;
        while let Some(step) = self.steps.get_mut(index) {
            let command = step.command;
            index += 1;
            if step.selects(&line, position)? == command.negated {
                if let Action::Block(end) = command.action {
                    self.steps[index..end]
                        .iter()
                        .all(|step| step.may_miss(position))
                        .then_some(())?;
                    index = end;
                }
                continue;
            }
            match &command.action {
                Action::Block(_) | Action::Plain(b'}' | b'#') => {}
                Action::Plain(b'd') => {
                    return self.steps[index..]
                        .iter()
                        .all(|step| step.may_miss(position))
                        .then_some(true);
                }
                Action::Plain(b'p') => self.print(line.clone())?,
                Action::Plain(b'=') if self.mode.end == b'\n' => {
                    self.print(position.number.to_string().into())?
                }
                Action::Plain(b'q') => return self.finish(line).map(|()| false),
                Action::Plain(b'Q') => return Some(false),
                Action::Plain(_) => return None,
                Action::Transliterate { from, to } => transliterate(&mut line, from, to)?,
                Action::Substitute { replacement, flags, .. } => {
                    let gnu = self.mode.dialect.gnu;
                    let changed =
                        substitute(&mut line, step.regex.as_ref()?, replacement, flags, gnu)?;
                    if changed && flags.contains(&b'p') {
                        self.print(line.clone())?;
                    }
                }
            }
        }
        self.finish(line).map(|()| true)
    }

    fn finish(&mut self, line: Vec<u8>) -> Option<()> {
        if self.mode.quiet { Some(()) } else { self.print(line) }
    }

    fn print(&mut self, line: Vec<u8>) -> Option<()> {
        self.size += line.len();
        self.printed.push(line);
        (self.size <= MAX_VALUE_BYTES).then_some(())
    }
}

/// Undoes sed's own escapes, and compiles the rest. An empty pattern means the one last used.
fn compile(pattern: &Delimited, dialect: Dialect) -> Option<Regex> {
    let mut plain = Vec::new();
    let mut bytes = pattern.text.iter().copied();
    while let Some(byte) = bytes.next() {
        if byte != b'\\' {
            plain.push(byte);
            continue;
        }
        // Seds differ on whether these escapes count inside brackets.
        let may_be_in_bracket = plain.contains(&b'[');
        match bytes.next()? {
            byte if byte == pattern.delimiter && !b"/#,:@!%;=_~".contains(&byte) => return None,
            b'n' if dialect.gnu || !may_be_in_bracket => plain.push(b'\n'),
            b't' if dialect.gnu => plain.push(b'\t'),
            byte if byte.is_ascii_alphanumeric() && !b"wWsSb".contains(&byte) => return None,
            byte => plain.extend([b'\\', byte]),
        }
    }
    (!plain.is_empty()).then(|| Regex::new(&plain, dialect))?
}

/// Says whether anything was replaced.
fn substitute(
    line: &mut Vec<u8>,
    regex: &Regex,
    replacement: &Delimited,
    flags: &[u8],
    gnu: bool,
) -> Option<bool> {
    let number: String =
        flags.iter().filter(|flag| !b"gpiI".contains(flag)).map(|&flag| char::from(flag)).collect();
    let first: usize = if number.trim().is_empty() { 1 } else { number.trim().parse().ok()? };
    let count = if flags.contains(&b'g') { usize::MAX } else { 1 };
    let matches = regex.matches(line)?;
    let (mut result, mut copied) = (Vec::new(), 0);
    for found in matches.iter().skip(first.checked_sub(1)?).take(count) {
        result.extend_from_slice(&line[copied..found.range.start]);
        copied = found.range.end;
        let mut bytes = replacement.text.iter().copied();
        while let Some(byte) = bytes.next() {
            match (byte, if byte == b'\\' { bytes.next() } else { None }) {
                (b'&', _) => result.extend_from_slice(&line[found.range.clone()]),
                (byte, None) => result.push(byte),
                (_, Some(byte)) if !byte.is_ascii_alphanumeric() => result.push(byte),
                (_, Some(byte)) if byte == replacement.delimiter => return None,
                (_, Some(digit @ b'1'..=b'9')) => {
                    let group = found.groups.get(usize::from(digit - b'1'))?;
                    result.extend_from_slice(&line[group.clone()]);
                }
                (_, Some(b'n')) if gnu => result.push(b'\n'),
                (_, Some(b't')) if gnu => result.push(b'\t'),
                _ => return None,
            }
            if result.len() > MAX_VALUE_BYTES {
                return None;
            }
        }
    }
    result.extend_from_slice(&line[copied..]);
    *line = result;
    Some(matches.len() >= first)
}

fn transliterate(line: &mut [u8], from: &Delimited, to: &Delimited) -> Option<()> {
    let (from, to) = (&from.text, &to.text);
    let is_plain = |set: &[u8]| set.is_ascii() && !set.contains(&b'\\');
    let is_distinct = (0..from.len()).all(|at| !from[..at].contains(&from[at]));
    (is_plain(from) && is_plain(to) && from.len() == to.len() && is_distinct).then_some(())?;
    for byte in line {
        *byte = memchr::memchr(*byte, from).map_or(*byte, |at| to[at]);
    }
    Some(())
}
