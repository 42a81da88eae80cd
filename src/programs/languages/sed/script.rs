//! Parses a sed script as GNU sed or BSD sed does.

use crate::value::{Hole, Text, Unit};
use crate::work;

#[derive(Debug)]
pub(super) struct Command {
    pub addresses: Vec<Address>,
    pub negated: bool,
    pub action: Action,
}

#[derive(Debug)]
pub(super) enum Address {
    Line(usize),
    Last,
    Pattern(Delimited),
    /// A step, an offset, or a pattern with flags.
    Other,
}

#[derive(Debug)]
pub(super) enum Action {
    /// `{`, with the index of the command that follows its `}`.
    Block(usize),
    Substitute {
        pattern: Delimited,
        replacement: Delimited,
        flags: Vec<u8>,
    },
    Transliterate {
        from: Delimited,
        to: Delimited,
    },
    /// Any other command, by its letter.
    Plain(u8),
}

/// The text between two delimiters, as it is written.
#[derive(Debug)]
pub(super) struct Delimited {
    pub text: Vec<u8>,
    pub delimiter: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fault {
    /// sed would refuse it.
    Malformed,
    /// Versions of sed read it differently.
    Ambiguous,
    /// An unknown part could change how the rest is read.
    Open,
}

/// All that was read, up to the fault if there is one.
#[derive(Debug, Default)]
pub(super) struct Script {
    pub commands: Vec<Command>,
    /// The files of `w`. sed empties them as soon as it has read their names.
    pub written: Vec<Text>,
    pub runs_commands: bool,
    pub fault: Option<Fault>,
}

pub(super) fn parse(source: &Text, bsd: bool) -> Script {
    if !work::afford(work::SCRIPT_BYTE * source.len()) {
        return Script { fault: Some(Fault::Open), ..Script::default() };
    }
    let (script, open_blocks) = (Script::default(), Vec::new());
    let holes = source.units().map(|unit| match unit {
        Unit::Byte(_) => None,
        Unit::Hole(hole) => Some(hole),
    });
    let holes = if source.known().is_some() { Vec::new() } else { holes.collect() };
    let mut parser = Parser { source, holes, at: 0, bsd, script, open_blocks };
    parser.script.fault = parser.commands().err();
    parser.script
}

type Parse<T = ()> = Result<T, Fault>;

struct Parser<'s> {
    source: &'s Text,
    /// The hole at each position; empty if there is none at all.
    holes: Vec<Option<&'s Hole>>,
    at: usize,
    bsd: bool,
    script: Script,
    open_blocks: Vec<usize>,
}

impl<'s> Parser<'s> {
    fn hole(&self) -> Option<&'s Hole> {
        self.holes.get(self.at).copied().flatten()
    }

    /// An unknown number reads as a digit.
    fn peek(&self) -> Option<u8> {
        let is_number = self.hole() == Some(&Hole::Digits);
        if is_number { Some(b'1') } else { self.source.outline().get(self.at).copied() }
    }

    /// The next byte, where its value decides the reading.
    fn next(&mut self) -> Parse<u8> {
        if self.hole().is_some() {
            return Err(Fault::Open);
        }
        let byte = self.peek().ok_or(Fault::Malformed)?;
        self.at += 1;
        Ok(byte)
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    fn skip(&mut self, holds: impl Fn(u8) -> bool) -> &'s [u8] {
        let start = self.at;
        while self.peek().is_some_and(&holds) {
            self.at += 1;
        }
        &self.source.outline()[start..self.at]
    }

    fn skip_blanks(&mut self) {
        self.skip(|byte| byte == b' ' || byte == b'\t');
    }

    fn commands(&mut self) -> Parse {
        if !self.source.is_tame() {
            return Err(Fault::Open);
        }
        loop {
            self.skip(|byte| byte == b';' || is_space(byte));
            if self.peek().is_none() {
                return if self.open_blocks.is_empty() { Ok(()) } else { Err(Fault::Malformed) };
            }
            let mut addresses = Vec::from_iter(self.address()?);
            self.skip_blanks();
            if self.eat(b',') {
                self.skip_blanks();
                addresses.push(self.address()?.ok_or(Fault::Open)?);
                self.skip_blanks();
            }
            let negated = !self.skip(|byte| byte == b'!').is_empty();
            self.skip_blanks();
            let action = self.action()?;
            self.script.commands.push(Command { addresses, negated, action });
        }
    }

    fn address(&mut self) -> Parse<Option<Address>> {
        let address = match self.peek() {
            Some(b'0'..=b'9' | b'+' | b'~') => {
                let written = self.skip(|byte| byte.is_ascii_digit() || b"+~ \t".contains(&byte));
                let number = str::from_utf8(written).ok().filter(|text| !text.starts_with('+'));
                let number = number.and_then(|text| text.trim_end().parse().ok());
                number.filter(|&line| line > 0).map_or(Address::Other, Address::Line)
            }
            Some(b'$') => self.next().map(|_| Address::Last)?,
            Some(b'/' | b'\\') => {
                self.eat(b'\\');
                let delimiter = self.delimiter()?;
                let pattern = self.delimited(delimiter, true)?;
                let flags = self.skip(|byte| b"IM \t".contains(&byte));
                if flags.trim_ascii().is_empty() {
                    Address::Pattern(pattern)
                } else {
                    Address::Other
                }
            }
            _ => return Ok(None),
        };
        Ok(Some(address))
    }

    fn action(&mut self) -> Parse<Action> {
        let letter = self.next()?;
        match letter {
            b'e' | b'F' | b'Q' | b'R' | b'T' | b'v' | b'W' | b'z' if self.bsd => {
                return Err(Fault::Malformed);
            }
            b'{' => {
                self.open_blocks.push(self.script.commands.len());
                return Ok(Action::Block(0));
            }
            b'}' => {
                let start = self.open_blocks.pop().ok_or(Fault::Malformed)?;
                self.script.commands[start].action = Action::Block(self.script.commands.len());
            }
            b's' => return self.substitution(),
            b'y' => {
                let delimiter = self.delimiter()?;
                let (from, to) =
                    (self.delimited(delimiter, false)?, self.delimited(delimiter, false)?);
                return self.end_of_command().map(|()| Action::Transliterate { from, to });
            }
            b'a' | b'i' | b'c' => self.text()?,
            b'e' => {
                self.script.runs_commands = true;
                self.text()?;
            }
            b'w' | b'W' => self.output_file()?,
            b'#' | b'r' | b'R' => drop(self.rest_of_line()),
            b':' | b'b' | b't' | b'T' | b'v' => self.label()?,
            b'q' | b'Q' | b'l' | b'L' => {
                self.skip_blanks();
                self.skip(|byte| byte.is_ascii_digit());
                self.end_of_command()?;
            }
            _ if b"=dDFgGhHnNpPxz".contains(&letter) => self.end_of_command()?,
            _ => return Err(Fault::Malformed),
        }
        Ok(Action::Plain(letter))
    }

    fn end_of_command(&mut self) -> Parse {
        self.skip(|byte| byte != b'\n' && is_space(byte));
        match self.peek() {
            None | Some(b'\n' | b';' | b'}' | b'#') => Ok(()),
            Some(_) => self.next().and(Err(Fault::Malformed)),
        }
    }

    fn rest_of_line(&mut self) -> Text {
        self.skip_blanks();
        let start = self.at;
        self.skip(|byte| byte != b'\n');
        self.source.slice(start..self.at)
    }

    fn output_file(&mut self) -> Parse {
        let name = self.rest_of_line();
        match name.outline().first() {
            None => Err(Fault::Malformed),
            Some(&byte) if is_space(byte) => Err(Fault::Ambiguous),
            Some(_) => {
                self.script.written.push(name);
                Ok(())
            }
        }
    }

    fn label(&mut self) -> Parse {
        if self.bsd {
            self.rest_of_line();
            return Ok(());
        }
        self.skip_blanks();
        let start = self.at;
        self.skip(|byte| !is_space(byte) && !b";}#".contains(&byte));
        match self.peek() {
            _ if self.source.slice(start..self.at).holes().any(is_name) => Err(Fault::Open),
            Some(b'#' | b'\r' | b'\x0b' | b'\x0c') => Err(Fault::Ambiguous),
            _ => Ok(()),
        }
    }

    /// The text of `a`, `i`, `c` and `e`: up to a newline with no backslash before it.
    fn text(&mut self) -> Parse {
        self.skip_blanks();
        if self.eat(b'\\') {
            if self.bsd {
                self.skip_blanks();
            }
            // Whatever follows is taken as it is, even a second backslash.
            if self.bsd && self.peek() == Some(b'\\') {
                return Err(Fault::Ambiguous);
            }
            self.at += usize::from(self.peek().is_some());
        }
        loop {
            self.skip(|byte| byte != b'\n' && byte != b'\\');
            if !self.eat(b'\\') || self.peek().is_none() {
                return Ok(());
            }
            self.at += 1;
        }
    }

    fn substitution(&mut self) -> Parse<Action> {
        let delimiter = self.delimiter()?;
        let pattern = self.delimited(delimiter, true)?;
        let replacement = self.delimited(delimiter, false)?;
        let is_flag = |byte: u8| byte.is_ascii_digit() || b"gpiImMe \t".contains(&byte);
        let flags = self.skip(is_flag).to_vec();
        if flags.contains(&b'e') {
            if self.bsd {
                return Err(Fault::Malformed);
            }
            self.script.runs_commands = true;
        }
        if self.eat(b'w') {
            self.output_file()?
        } else {
            self.end_of_command()?
        }
        Ok(Action::Substitute { pattern, replacement, flags })
    }

    fn delimiter(&mut self) -> Parse<u8> {
        match self.next()? {
            b'\n' | b'\\' | b'[' | 0x80.. => Err(Fault::Ambiguous),
            delimiter => Ok(delimiter),
        }
    }

    fn delimited(&mut self, delimiter: u8, is_pattern: bool) -> Parse<Delimited> {
        let start = self.at;
        let mut is_escaped = false;
        loop {
            if let Some(hole) = self.hole() {
                let is_wordlike = delimiter.is_ascii_alphanumeric() || b"._-".contains(&delimiter);
                if delimiter != b'/' && (is_name(hole) || is_wordlike) {
                    return Err(Fault::Open);
                }
                (self.at, is_escaped) = (self.at + 1, false);
                continue;
            }
            match self.next()? {
                _ if is_escaped => is_escaped = false,
                byte if byte == delimiter => break,
                b'\\' => is_escaped = true,
                b'\n' => return Err(Fault::Malformed),
                b'[' if is_pattern => self.bracket()?,
                _ => {}
            }
        }
        Ok(Delimited { text: self.source.outline()[start..self.at - 1].to_vec(), delimiter })
    }

    /// The rest of a bracket expression, in which neither a delimiter nor a backslash is special.
    fn bracket(&mut self) -> Parse {
        self.eat(b'^');
        self.eat(b']');
        loop {
            match (self.next()?, self.peek()) {
                (b']', _) => return Ok(()),
                (b'\n', _) => return Err(Fault::Malformed),
                (b'[', Some(mark @ (b':' | b'.' | b'='))) => {
                    self.at += 1;
                    self.skip(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
                    if !(self.eat(mark) && self.eat(b']')) {
                        return Err(Fault::Ambiguous);
                    }
                }
                _ => {}
            }
        }
    }
}

/// Such a hole may hold any punctuation but a slash, a quote, a backslash or a glob character.
fn is_name(hole: &Hole) -> bool {
    *hole == Hole::Name
}

fn is_space(byte: u8) -> bool {
    byte.is_ascii_whitespace() || byte == 0x0b
}
