//! One reader for every program's options.

use std::marker::PhantomData;

use super::roles::{self, Common, Meanings, NoRole, Query};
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
///
/// Options that mean something to the analysis are added by [`Self::with`], with roles of the type `R`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Options<R = NoRole> {
    plain: &'static str,
    rows: &'static str,
    roles_of_rows: &'static [u64],
    style: Style,
    own: PhantomData<R>,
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
    pub roles: u64,
}

impl Entry {
    fn new(written: &'static str, roles: u64) -> Self {
        let written = written.trim_ascii();
        let marks = [("[=]", Takes::AttachedValue), ("==", Takes::TwoValues), ("=", Takes::Value)];
        let marked =
            marks.into_iter().find_map(|(mark, takes)| Some((written.strip_suffix(mark)?, takes)));
        let (spellings, takes) = marked.unwrap_or((written, Takes::Nothing));
        Self { spellings, takes, roles }
    }

    /// Its first spelling, for a message.
    pub fn name(self) -> &'static str {
        self.spellings().next().unwrap_or_default()
    }

    fn is_bsds(self) -> bool {
        self.roles & Common::OnBsd.bit() != 0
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
pub(crate) struct Given<R = NoRole> {
    pub option: Entry,
    pub value: Option<Arg>,
    /// How many operands came before it.
    pub position: usize,
    own: PhantomData<R>,
}

impl<R> Given<R> {
    pub fn is(&self, role: impl Query<R>) -> bool {
        role.fits(self.option)
    }

    pub fn has_role(&self) -> bool {
        self.option.roles != 0
    }
}

#[derive(Debug)]
pub(crate) struct Parsed<R = NoRole> {
    /// In the order given.
    pub options: Vec<Given<R>>,
    pub operands: Vec<Arg>,
    /// How many operands came before `--`, if there was one.
    pub dashes_at: Option<usize>,
    /// Every argument was read as what it is. If not, the answer has been made incomplete.
    pub understood: bool,
}

impl Options {
    /// For the base system's programs. The GNU ones take options among the operands, shortened
    /// long options, `--help` and `--version`. For the BSD ones, options may end at the first operand.
    pub const fn standard(table: &'static str) -> Self {
        Self::new(table, Style::Standard)
    }

    /// For programs that take options among their operands on every system.
    pub const fn anywhere(table: &'static str) -> Self {
        Self::new(table, Style::Anywhere)
    }

    /// For programs whose options end at the first operand.
    pub const fn leading(table: &'static str) -> Self {
        Self::new(table, Style::Leading)
    }

    const fn new(plain: &'static str, style: Style) -> Self {
        Self { plain, rows: "", roles_of_rows: &[], style, own: PhantomData }
    }

    /// Adds the options that have roles.
    pub const fn with<R>(self, meanings: Meanings<R>) -> Options<R> {
        let Meanings { rows, bits, own } = meanings;
        Options { plain: self.plain, rows, roles_of_rows: bits, style: self.style, own }
    }

    pub fn entries(&self) -> impl Iterator<Item = Entry> + use<> {
        let rows = self.rows.split(';').zip(self.roles_of_rows.iter().copied());
        rows.chain([(self.plain, 0)])
            .flat_map(|(row, roles)| row.split(',').map(move |option| Entry::new(option, roles)))
            .filter(|entry| !entry.spellings.is_empty())
    }

    /// The entries with this spelling: GNU's or everyone's, and BSD's if that is another.
    fn readings(&self, spelling: &[u8]) -> (Option<Entry>, Option<Entry>) {
        let (mut usual, mut bsds) = (None, None);
        for (at, written) in spelled(self.rows, spelling) {
            let row = memchr::memchr_iter(b';', &self.rows.as_bytes()[..at]).count();
            let entry = Entry::new(written, self.roles_of_rows.get(row).copied().unwrap_or(0));
            *(if entry.is_bsds() { &mut bsds } else { &mut usual }) = Some(entry);
        }

        let plain = || spelled(self.plain, spelling).next().map(|found| Entry::new(found.1, 0));
        (usual.or_else(plain), bsds)
    }

    /// The one long option that starts with `prefix`.
    fn complete(&self, prefix: &[u8]) -> Option<&'static str> {
        let fits = |spelling: &&str| spelling.as_bytes().starts_with(prefix);
        let mut found = self.entries().filter_map(|entry| entry.spellings().find(fits));
        let first = found.next().filter(|_| self.style == Style::Standard)?;
        found.all(|other| other == first).then_some(first)
    }
}

/// Where `spelling` stands in a table, and its entry there as it is written.
fn spelled(table: &'static str, spelling: &[u8]) -> impl Iterator<Item = (usize, &'static str)> {
    // A substring search is several times quicker than splitting a long table.
    let bytes = table.as_bytes();
    let is_whole = move |&end: &usize| {
        bytes.get(end).is_none_or(|next| matches!(next, b',' | b' ' | b'\n' | b'=' | b'['))
            && bytes[..end].strip_suffix(spelling).is_some_and(|before| {
                before.last().is_none_or(|byte| matches!(byte, b',' | b' ' | b'\n'))
            })
    };
    let last = spelling.last().filter(|_| !spelling.iter().any(|byte| b", =;".contains(byte)));
    let ends = last.into_iter().flat_map(move |last| memchr::memchr_iter(*last, bytes));

    ends.map(|at| at + 1).filter(is_whole).filter_map(move |end| {
        let start = memchr::memrchr(b',', &bytes[..end]).map_or(0, |comma| comma + 1);
        let stop = memchr::memchr(b',', &bytes[end..]).map_or(bytes.len(), |comma| end + comma);
        Some((start, table.get(start..stop)?))
    })
}

impl<R> Options<R> {
    /// The same table, for code that does not ask for the program's own roles.
    pub const fn untyped(&self) -> Options {
        let Self { plain, rows, roles_of_rows, style, .. } = *self;
        Options { plain, rows, roles_of_rows, style, own: PhantomData }
    }

    /// The same table, for a version whose options end at the first operand.
    pub const fn as_leading(&self) -> Self {
        Self { style: Style::Leading, ..*self }
    }

    /// The same table, for a version that takes options among its operands on every system.
    pub const fn as_anywhere(&self) -> Self {
        Self { style: Style::Anywhere, ..*self }
    }

    pub fn find(&self, spelling: &[u8]) -> Option<Entry> {
        let (usual, bsds) = self.untyped().readings(spelling);
        usual.or(bsds)
    }

    /// Reads the call's arguments, and acts on their [`Common`] roles. What is not understood is
    /// reported, and the rest is still read.
    pub fn parse(&self, call: &mut Call) -> Outcome<Parsed<R>> {
        self.parse_args(call, call.args)
    }

    /// As [`Self::parse`], for some of the arguments, such as those after a subcommand.
    pub fn parse_args(&self, call: &mut Call, args: &[Arg]) -> Outcome<Parsed<R>> {
        let parsed = Reader::new(self.untyped(), call, args, true).read()?;
        roles::act(call, &parsed);
        if !parsed.understood {
            call.print(crate::value::Text::any());
        }
        Ok(parsed.typed())
    }

    /// For programs that write nothing whatever their options, and whose options only decide what
    /// they print: `None` if any is not understood. Nothing is reported, and of the common
    /// roles only [`Common::NotOnBsd`] is acted on.
    pub fn try_parse(&self, call: &mut Call) -> Option<Parsed<R>> {
        let parsed = Reader::new(self.untyped(), call, call.args, false).read().ok()?;

        // Few of the base system's programs have long options on macOS.
        let is_long = |arg: &Arg| arg.starts_with("--") && arg.len() > 2;
        let has_long = self.style != Style::Anywhere && call.args.iter().any(is_long);
        let is_refused = parsed.understood
            && (has_long || parsed.has(Common::NotOnBsd))
            && call.may_fail_on_bsd();
        (parsed.understood && !is_refused).then(|| parsed.typed())
    }
}

impl Parsed {
    fn typed<R>(self) -> Parsed<R> {
        let Self { options, operands, dashes_at, understood } = self;
        let typed = |Given { option, value, position, .. }: Given| Given {
            option,
            value,
            position,
            own: PhantomData,
        };
        Parsed {
            options: options.into_iter().map(typed).collect(),
            operands,
            dashes_at,
            understood,
        }
    }
}

impl<R> Parsed<R> {
    /// The options that were given with this role, or with any in an array of roles.
    pub fn given(&self, role: impl Query<R>) -> impl DoubleEndedIterator<Item = &Given<R>> {
        self.options.iter().filter(move |given| given.is(role))
    }

    pub fn has(&self, role: impl Query<R>) -> bool {
        self.given(role).next().is_some()
    }

    /// Whether no option without this role was given.
    pub fn has_only(&self, role: impl Query<R>) -> bool {
        self.options.iter().all(|given| given.is(role))
    }

    pub fn values(&self, role: impl Query<R>) -> impl DoubleEndedIterator<Item = &Arg> {
        self.given(role).filter_map(|given| given.value.as_ref())
    }

    /// The last value that was given.
    pub fn value(&self, role: impl Query<R>) -> Option<&Arg> {
        self.values(role).next_back()
    }

    /// For roles that override each other: the one that was given last.
    pub fn latest<Q: Query<R>, const N: usize>(&self, roles: [Q; N]) -> Option<Q> {
        let last = self.given(roles).next_back()?;
        roles.into_iter().find(|role| last.is(*role))
    }
}

struct Reader<'r, 'a, 'c> {
    call: &'r mut Call<'a, 'c>,
    table: Options,
    rest: &'r [Arg],
    parsed: Parsed,
    reports: bool,
    /// Decided once, when an option first follows an operand.
    ends_at_operand: Option<bool>,
}

impl<'r, 'a, 'c> Reader<'r, 'a, 'c> {
    fn new(table: Options, call: &'r mut Call<'a, 'c>, rest: &'r [Arg], reports: bool) -> Self {
        #[cfg(test)]
        super::tables::LAST_READ.set(Some(table));
        let (options, operands) = (Vec::new(), Vec::new());
        let parsed = Parsed { options, operands, dashes_at: None, understood: true };
        Self { call, table, rest, parsed, reports, ends_at_operand: None }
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
        let are_leading = match self.table.style {
            Style::Anywhere => false,
            Style::Leading => true,
            Style::Standard if self.call.setting("POSIXLY_CORRECT").is_some() => true,
            Style::Standard => *self
                .ends_at_operand
                .get_or_insert_with(|| self.call.is_bsd() && self.call.either()),
        };
        if are_leading && self.parsed.operands.iter().all(|arg| arg.loose) && self.call.either() {
            // None of those operands was there after all.
            self.parsed.operands.clear();
            return false;
        }
        are_leading
    }

    /// Where the systems differ, each gets a run.
    fn find(&mut self, spelling: &[u8]) -> Option<Entry> {
        match self.table.readings(spelling) {
            (Some(usual), Some(bsds)) => Some(if self.call.is_bsd() { bsds } else { usual }),
            (usual, bsds) => usual.or(bsds),
        }
    }

    fn complete(&mut self, prefix: &[u8]) -> Option<Entry> {
        self.find(self.table.complete(prefix)?.as_bytes())
    }

    fn option(&mut self, arg: &Arg) -> Outcome {
        let (table, known) = (self.table, arg.prefix());
        let name_len = known.iter().position(|&byte| byte == b'=');
        let name = name_len.map(|len| &known[..len]).or(arg.known());
        let attached = name_len.map(|len| arg.with(arg.slice(len + 1..arg.len())));
        if let Some(entry) = name.filter(|name| name.len() > 2).and_then(|name| self.find(name)) {
            return self.give(entry, attached);
        }
        if arg.starts_with("--") {
            if table.style == Style::Standard && (arg.is("--help") || arg.is("--version")) {
                return Err(Stop::Done);
            }
            return match name.map(|name| (name, self.complete(name))) {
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
            && let Some(entry) = self.find(b"-NUM")
        {
            return self.give(entry, Some(arg.with(arg.slice(1..arg.len()))));
        }
        for (at, &letter) in known.iter().enumerate().skip(1) {
            match self.find(&[b'-', letter]) {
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
        self.parsed.options.push(Given { option, value, position, own: PhantomData });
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
