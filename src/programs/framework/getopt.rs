//! One reader for every program's options.

use crate::programs::{Call, Outcome, Stop};
use crate::value::Arg;

/// A program's options. An option that is not listed makes the answer incomplete.
///
/// The table lists options between commas, each with its spellings between blanks. `=` after the
/// last spelling means that it takes a value, `==` two values, and `[=]` a value only when attached:
///
/// ```text
/// "-r -R --recursive, -t --target-directory=, -i --in-place[=], --arg=="
/// ```
///
/// `-NUM` stands for any number, as in `head -5`. A spelling of one dash and several letters, such
/// as `-name`, is matched as a whole word before bundles are tried.
#[derive(Debug)]
pub(crate) struct Options {
    table: &'static str,
    style: Style,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Style {
    Standard,
    Anywhere,
    Leading,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Takes {
    Nothing,
    Value,
    TwoValues,
    AttachedValue,
}

/// One option of a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Entry {
    spellings: &'static str,
    pub takes: Takes,
}

impl Entry {
    fn new(written: &'static str) -> Self {
        let written = written.trim_ascii();
        let marks = [("[=]", Takes::AttachedValue), ("==", Takes::TwoValues), ("=", Takes::Value)];
        let marked =
            marks.into_iter().find_map(|(mark, takes)| Some((written.strip_suffix(mark)?, takes)));
        let (spellings, takes) = marked.unwrap_or((written, Takes::Nothing));
        Self { spellings, takes }
    }

    pub fn spellings(self) -> impl Iterator<Item = &'static str> {
        self.spellings.split_ascii_whitespace()
    }

    /// Whether it is one of the options in `names`, which are between blanks.
    pub fn is(self, names: &str) -> bool {
        names.split_ascii_whitespace().any(|name| self.spellings().any(|own| own == name))
    }
}

/// An option that was given.
#[derive(Clone, Debug)]
pub(crate) struct Given {
    pub option: Entry,
    pub value: Option<Arg>,
    /// How many operands came before it.
    pub position: usize,
}

#[derive(Debug)]
pub(crate) struct Parsed {
    table: &'static Options,
    /// In the order given.
    pub options: Vec<Given>,
    pub operands: Vec<Arg>,
    /// How many operands came before `--`, if there was one.
    pub dashes_at: Option<usize>,
    /// Every argument was read as what it is. If not, the answer has been made incomplete.
    pub understood: bool,
}

impl Options {
    /// For the base system's programs. The GNU ones take options among the operands, shortened
    /// long options, `--help` and `--version`. For the BSD ones, options end at the first operand.
    pub const fn standard(table: &'static str) -> Self {
        Self { table, style: Style::Standard }
    }

    /// For programs that take options among their operands on every system.
    pub const fn anywhere(table: &'static str) -> Self {
        Self { table, style: Style::Anywhere }
    }

    /// For programs whose options end at the first operand.
    pub const fn leading(table: &'static str) -> Self {
        Self { table, style: Style::Leading }
    }

    pub fn entries(&self) -> impl Iterator<Item = Entry> + use<> {
        self.table.split(',').map(Entry::new).filter(|entry| !entry.spellings.is_empty())
    }

    pub fn find(&self, spelling: &[u8]) -> Option<Entry> {
        // A substring search is several times quicker than splitting a long table.
        let table = self.table.as_bytes();
        let is_whole = |&end: &usize| {
            table.get(end).is_none_or(|next| matches!(next, b',' | b' ' | b'\n' | b'=' | b'['))
                && table[..end].strip_suffix(spelling).is_some_and(|before| {
                    before.last().is_none_or(|byte| matches!(byte, b',' | b' ' | b'\n'))
                })
        };
        let last = spelling.last().filter(|_| !spelling.iter().any(|it| b", =".contains(it)))?;
        let end = memchr::memchr_iter(*last, table).map(|at| at + 1).find(is_whole)?;
        let is_comma = |byte: &u8| *byte == b',';
        let start = table[..end].iter().rposition(is_comma).map_or(0, |comma| comma + 1);
        let stop = table[end..].iter().position(is_comma).map_or(table.len(), |comma| end + comma);
        self.table.get(start..stop).map(Entry::new)
    }

    /// The one long option that starts with `prefix`.
    fn complete(&self, prefix: &[u8]) -> Option<Entry> {
        let fits = |entry: &Entry| entry.spellings().any(|it| it.as_bytes().starts_with(prefix));
        let mut found = self.entries().filter(fits);
        found.next().filter(|_| found.next().is_none() && self.style == Style::Standard)
    }

    /// Reads the call's arguments. What is not understood is reported, and the rest is still read.
    pub fn parse(&'static self, call: &mut Call) -> Outcome<Parsed> {
        self.parse_args(call, call.args)
    }

    /// As [`Self::parse`], for some of the arguments, such as those after a subcommand.
    pub fn parse_args(&'static self, call: &mut Call, args: &[Arg]) -> Outcome<Parsed> {
        Reader::new(self, call, args, true).read()
    }

    /// For programs that write nothing whatever their options, and whose options only decide what
    /// they print: `None` if any is not understood, and nothing is reported.
    pub fn try_parse(&'static self, call: &mut Call) -> Option<Parsed> {
        Reader::new(self, call, call.args, false).read().ok().filter(|parsed| parsed.understood)
    }
}

impl Parsed {
    /// The options that were given out of `names`, which are spellings between blanks.
    pub fn given<'a>(&'a self, names: &'a str) -> impl DoubleEndedIterator<Item = &'a Given> {
        let is_listed = |name: &str| self.table.find(name.as_bytes()).is_some();
        debug_assert!(names.split_ascii_whitespace().all(is_listed), "{names} is not in the table");
        self.options.iter().filter(move |given| given.option.is(names))
    }

    pub fn has(&self, names: &str) -> bool {
        self.given(names).next().is_some()
    }

    pub fn values<'a>(&'a self, names: &'a str) -> impl DoubleEndedIterator<Item = &'a Arg> {
        self.given(names).filter_map(|given| given.value.as_ref())
    }

    /// The last value that was given.
    pub fn value<'a>(&'a self, names: &'a str) -> Option<&'a Arg> {
        self.values(names).next_back()
    }

    /// For options that override each other: the one of `names` that was given last.
    pub fn last_of<'a>(&self, names: &'a str) -> Option<&'a str> {
        let last = self.given(names).next_back()?;
        names.split_ascii_whitespace().find(|name| last.option.is(name))
    }
}

struct Reader<'r, 'a, 'c> {
    call: &'r mut Call<'a, 'c>,
    rest: &'r [Arg],
    parsed: Parsed,
    reports: bool,
}

impl<'r, 'a, 'c> Reader<'r, 'a, 'c> {
    fn new(
        table: &'static Options,
        call: &'r mut Call<'a, 'c>,
        rest: &'r [Arg],
        reports: bool,
    ) -> Self {
        #[cfg(test)]
        super::tables::LAST_READ.set(Some(table));
        let (options, operands) = (Vec::new(), Vec::new());
        let parsed = Parsed { table, options, operands, dashes_at: None, understood: true };
        Self { call, rest, parsed, reports }
    }

    fn read(mut self) -> Outcome<Parsed> {
        while let Some((arg, rest)) = self.rest.split_first() {
            let is_operand = !arg.may_start_with_dash() || arg.is("-");
            if !is_operand && self.options_are_over() {
                break;
            }
            self.rest = rest;
            if is_operand {
                self.parsed.operands.push(arg.clone());
            } else if !arg.starts_with("-") || arg.loose && arg.known().is_none() {
                self.unknown_argument();
                self.parsed.operands.push(arg.clone());
            } else if arg.loose && self.call.either() {
                continue;
            } else if arg.is("--") {
                self.parsed.dashes_at = Some(self.parsed.operands.len());
                break;
            } else {
                self.option(arg)?;
            }
        }
        self.parsed.operands.extend_from_slice(self.rest);
        Ok(self.parsed)
    }

    fn options_are_over(&mut self) -> bool {
        if self.parsed.operands.is_empty() {
            return false;
        }
        let are_leading = match self.parsed.table.style {
            Style::Anywhere => false,
            Style::Leading => true,
            Style::Standard => self.call.is_bsd() || self.call.setting("POSIXLY_CORRECT").is_some(),
        };
        if are_leading && self.parsed.operands.iter().all(|arg| arg.loose) && self.call.either() {
            // None of those operands was there after all.
            self.parsed.operands.clear();
            return false;
        }
        are_leading
    }

    fn option(&mut self, arg: &Arg) -> Outcome {
        let (table, known) = (self.parsed.table, arg.prefix());
        let name_len = known.iter().position(|&byte| byte == b'=');
        let name = name_len.map(|len| &known[..len]).or(arg.known());
        let attached = name_len.map(|len| arg.with(arg.slice(len + 1..arg.len())));
        if let Some(entry) = name.filter(|name| name.len() > 2).and_then(|name| table.find(name)) {
            return self.give(entry, attached);
        }
        if arg.starts_with("--") {
            if table.style == Style::Standard && (arg.is("--help") || arg.is("--version")) {
                return Err(Stop::Done);
            }
            return match name.map(|name| (name, table.complete(name))) {
                Some((_, Some(entry))) => self.give(entry, attached),
                Some((name, None)) => {
                    self.unknown_option(name);
                    Ok(())
                }
                None => {
                    self.unknown_argument();
                    Ok(())
                }
            };
        }
        if arg.is_number()
            && let Some(entry) = table.find(b"-NUM")
        {
            return self.give(entry, Some(arg.with(arg.slice(1..arg.len()))));
        }
        for (at, &letter) in known.iter().enumerate().skip(1) {
            match table.find(&[b'-', letter]) {
                Some(entry) if entry.takes == Takes::Nothing => self.give(entry, None)?,
                Some(entry) => {
                    let value = arg.slice(at + 1..arg.len());
                    if value.least_len() == 0 && !value.is_empty() {
                        // If it is empty, the next argument is the value.
                        self.unknown_argument();
                    }
                    return self.give(entry, (!value.is_empty()).then(|| arg.with(value)));
                }
                None => {
                    self.unknown_option(&[b'-', letter]);
                    return Ok(());
                }
            }
        }
        if arg.known().is_none() {
            self.unknown_argument();
        }
        Ok(())
    }

    fn give(&mut self, option: Entry, attached: Option<Arg>) -> Outcome {
        let value = match (attached, option.takes) {
            (None, Takes::Value | Takes::TwoValues) => self.next_value(),
            (attached, _) => attached.map(|arg| Arg { loose: false, ..arg }),
        };
        if option.takes == Takes::TwoValues {
            self.next_value();
        }
        // That is printed in the place of the usual output.
        if option.is("--help --version") {
            self.call.print(crate::value::Text::any());
        }
        let position = self.parsed.operands.len();
        self.parsed.options.push(Given { option, value, position });
        Ok(())
    }

    fn next_value(&mut self) -> Option<Arg> {
        let loose = self.rest.iter().take_while(|arg| arg.loose).count();
        let index = self.call.choose(loose + 1);
        let value = self.rest.get(index).map(|arg| Arg { loose: false, ..arg.clone() });
        if index == loose {
            self.rest = self.rest.get(loose + 1..).unwrap_or_default();
        }
        value
    }

    fn unknown_option(&mut self, spelling: &[u8]) {
        let (name, spelling) = (self.call.name, crate::value::Text::from(spelling));
        self.fail(Stop::program(format!("{name}: the option {spelling} is not known")));
    }

    fn unknown_argument(&mut self) {
        let name = self.call.name;
        self.fail(Stop::value(format!("{name} gets an argument that is only known at run time")));
    }

    fn fail(&mut self, stop: Stop) {
        self.parsed.understood = false;
        if self.reports {
            self.call.report(stop);
        }
    }
}
