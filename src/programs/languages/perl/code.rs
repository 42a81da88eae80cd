//! Reads Perl code token by token, and accepts only what is known to change no file.
//!
//! No reference may be followed: without `strict`, any string is one, to `@ARGV` or to a built-in.

use super::interpolation::check_interpolation;
use super::switches::PRAGMAS;
use crate::limits::MAX_QUOTED_CODE_DEPTH;
use crate::programs::framework::common::words::is_among;
use crate::work;

/// On refusal, the construct for the message.
pub(super) type Verdict<T = ()> = Result<T, String>;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Usage {
    /// It reads the files of `@ARGV`.
    pub reads_files: bool,
    /// It names `@ARGV`, and so may change which files those are.
    pub names_arguments: bool,
}

/// Words after which a term must follow.
const BEFORE_TERM: &str = "if elsif else unless while until for foreach and or not xor cmp eq ne \
    lt gt le ge my our local print printf sprintf split join grep map return push unshift \
    splice substr index rindex keys values each exists delete scalar pack unpack";

/// Words that may stand with or without an argument.
const FUNCTIONS: &str = "abs chomp chop chr defined die exit exp hex int last lc lcfirst length \
    localtime gmtime log next oct ord pop pos quotemeta rand redo reverse say shift sin cos sleep sqrt \
    time uc ucfirst undef warn STDIN STDOUT STDERR";

/// Variables through which an assignment runs code or loads it.
const HOOKS: &str = "SIG INC ISA";

pub(super) fn is_word_byte(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_'
}

/// What perl's own lexer expects next, which decides whether `/` divides or starts a pattern.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Expect {
    Term,
    Operator,
    Either,
}

/// `depth` counts the quotes around this code.
pub(super) fn check(code: &[u8], depth: usize) -> Verdict<Usage> {
    if depth > MAX_QUOTED_CODE_DEPTH {
        return Err("deeply nested quotes".into());
    }
    if !work::afford(work::SCRIPT_BYTE * code.len()) {
        return Err("too much code".into());
    }
    let (expect, usage) = (Expect::Term, Usage::default());
    let mut lexer = Lexer { rest: code, expect, last: b"", subscripts: Vec::new(), usage, depth };
    loop {
        lexer.skip_space()?;
        let start = lexer.rest;
        let Some(&first) = start.first() else { return Ok(lexer.usage) };
        lexer.expect = lexer.token(first)?;
        // `print(` is as `print` to what follows.
        if first != b'(' || !lexer.follows_print() {
            lexer.last = &start[..start.len() - lexer.rest.len()];
        }
    }
}

struct Lexer<'c> {
    rest: &'c [u8],
    expect: Expect,
    /// The token before.
    last: &'c [u8],
    /// For each open brace, whether it is a subscript's.
    subscripts: Vec<bool>,
    usage: Usage,
    depth: usize,
}

impl<'c> Lexer<'c> {
    fn take(&mut self, len: usize) -> &'c [u8] {
        let (taken, rest) = self.rest.split_at(len.min(self.rest.len()));
        self.rest = rest;
        taken
    }

    fn take_while(&mut self, holds: impl Fn(&u8) -> bool) -> &'c [u8] {
        self.take(self.rest.iter().take_while(|byte| holds(byte)).count())
    }

    fn eat(&mut self, start: &str) -> bool {
        self.rest.strip_prefix(start.as_bytes()).map(|rest| self.rest = rest).is_some()
    }

    fn skip_space(&mut self) -> Verdict {
        loop {
            let space = self.take_while(u8::is_ascii_whitespace);
            let starts_line = space.ends_with(b"\n") || self.last.is_empty();
            match self.rest {
                [b'=', b'a'..=b'z' | b'A'..=b'Z', ..] if starts_line => return self.refuse(),
                [b'#', ..] => self.take_while(|byte| *byte != b'\n'),
                _ => return Ok(()),
            };
        }
    }

    /// Skips to the next token, and says whether it starts with one of `bytes`.
    fn next_is(&mut self, bytes: &[u8]) -> Verdict<bool> {
        self.skip_space()?;
        Ok(self.rest.first().is_some_and(|byte| bytes.contains(byte)))
    }

    fn refuse<T>(&self) -> Verdict<T> {
        let shown = self.rest.iter().take(12).take_while(|byte| **byte != b'\n').count();
        Err(format!("`{}`", String::from_utf8_lossy(&self.rest[..shown])))
    }

    /// A scalar here may be a file handle.
    fn follows_print(&self) -> bool {
        is_among(self.last, "print printf say")
    }

    fn token(&mut self, first: u8) -> Verdict<Expect> {
        let is_operator = self.expect == Expect::Operator;
        match self.rest {
            [b'$' | b'@', ..] => return self.variable(),
            [b'0'..=b'9', ..] => return Ok(self.number()),
            _ if is_word_byte(&first) => return self.word(),
            [b'\'' | b'"', ..] => self.string(first == b'"')?,
            [b'-', b'>', ..] | [b':', b':', ..] => return self.refuse(),
            [b'+', b'+', ..] | [b'-', b'-', ..] => {
                self.take(2);
                return Ok(self.expect);
            }
            [b'-', test, rest @ ..]
                if b"rwxoRWXOezsfdlpSbctugkTBAMC".contains(test)
                    && !rest.first().is_some_and(is_word_byte) =>
            {
                self.take(2);
                return Ok(Expect::Either);
            }
            [b'&', b'&', ..] if self.expect != Expect::Term => return Ok(self.operator(2)),
            [b'/', b'/', ..] | [b'*', b'*', ..] | [b'<', b'<', ..] if is_operator => {
                return Ok(self.operator(2));
            }
            [b'/' | b'*' | b'<' | b'%' | b'&' | b'?', ..] if is_operator => {
                return Ok(self.operator(1));
            }
            [b'<', ..] => self.read_line()?,
            [b'/', ..] if self.expect == Expect::Term => self.pattern()?,
            [b'%', ..] if self.expect == Expect::Term => return self.variable(),
            [b'{', ..] => return self.open_brace(),
            [b'}' | b']' | b')', ..] => return self.close(first),
            _ if b"+-.,;:=!~^|>([\\".contains(&first) => return Ok(self.operator(1)),
            _ => return self.refuse(),
        }
        Ok(Expect::Operator)
    }

    fn operator(&mut self, len: usize) -> Expect {
        self.take(len);
        Expect::Term
    }

    fn number(&mut self) -> Expect {
        if self.eat("0x") {
            self.take_while(u8::is_ascii_hexdigit);
            return Expect::Operator;
        }
        self.take_while(|byte| byte.is_ascii_digit() || *byte == b'_');
        // The dot may be the number's own, or join it to what follows.
        if !self.rest.starts_with(b"..") && self.eat(".") {
            Expect::Either
        } else {
            Expect::Operator
        }
    }

    fn read_line(&mut self) -> Verdict {
        if self.eat("<>") || self.eat("<<>>") || self.eat("<ARGV>") {
            self.usage.reads_files = true;
        } else if !self.eat("<STDIN>") {
            return self.refuse();
        }
        Ok(())
    }

    fn open_brace(&mut self) -> Verdict<Expect> {
        let is_subscript = matches!(self.last, [b'$' | b'@' | b'%', _, ..]);
        self.subscripts.push(is_subscript);
        self.take(1);
        let inside = self.rest.trim_ascii_start();
        let after_key = &inside[inside.iter().take_while(|byte| is_word_byte(byte)).count()..];
        if is_subscript && after_key.trim_ascii_start().starts_with(b"}") {
            self.rest = after_key;
        }
        Ok(Expect::Term)
    }

    fn close(&mut self, bracket: u8) -> Verdict<Expect> {
        self.take(1);
        let is_block = bracket == b'}' && !self.subscripts.pop().unwrap_or(false);
        if !is_block && bracket != b')' && self.next_is(b"[{(")? {
            return Err("a reference".into());
        }
        Ok(if is_block { Expect::Either } else { Expect::Operator })
    }

    fn variable(&mut self) -> Verdict<Expect> {
        let start = self.rest;
        let is_scalar = self.take(1) == b"$" && !self.eat("#");
        let is_braced = self.eat("{");
        let name = self.take_while(is_word_byte);
        let is_sound = match name {
            [] if is_braced => false,
            [] => is_scalar && self.take(1).iter().any(|byte| b"&.,/\\\"!|;+-`'".contains(byte)),
            // A number's name ends at its last digit.
            [b'0'..=b'9', ..] if !name.iter().all(u8::is_ascii_digit) => false,
            _ => !is_among(name, HOOKS) && (!is_braced || self.eat("}")),
        };
        let is_qualified = self.rest.starts_with(b"'")
            || start.starts_with(b"$'") && self.rest.first().is_some_and(is_word_byte);
        if !is_sound || is_qualified {
            self.rest = start;
            return self.refuse();
        }
        let may_be_handle =
            self.follows_print() && self.rest.first().is_some_and(u8::is_ascii_whitespace);
        if name == b"ARGV" && (!is_scalar || self.next_is(b"[")?) {
            self.usage.names_arguments = true;
        }
        // After a handle, perl takes an operator with no blank behind it for the start of a term.
        let is_spaced = self.rest.trim_ascii_start().get(1).is_some_and(u8::is_ascii_whitespace);
        Ok(if may_be_handle && !is_spaced { Expect::Either } else { Expect::Operator })
    }

    fn word(&mut self) -> Verdict<Expect> {
        let word = self.take_while(is_word_byte);
        let refusal = || Err(format!("`{}`", word.escape_ascii()));
        let blanks = self.rest.iter().take_while(|byte| b" \t".contains(byte)).count();
        if self.rest[blanks..].starts_with(b"=>") {
            return Ok(Expect::Operator);
        }
        match word {
            b"q" | b"qw" | b"qq" => self.string(word == b"qq")?,
            b"m" | b"qr" => self.pattern()?,
            b"s" => self.substitution()?,
            b"tr" | b"y" => {
                self.two_parts()?;
                self.flags(b"cdsr")?;
            }
            // It would be part of a package's name.
            _ if self.rest.starts_with(b"'") && word != b"print" => return refusal(),
            [b'x', count @ ..]
                if self.expect == Expect::Operator && count.iter().all(u8::is_ascii_digit) =>
            {
                return Ok(if count.is_empty() { Expect::Term } else { Expect::Operator });
            }
            b"use" => {
                self.skip_space()?;
                let module = self.take_while(is_word_byte);
                if !PRAGMAS.iter().any(|it| it.as_bytes() == module) || !self.next_is(b";")? {
                    return refusal();
                }
            }
            b"eof" => {
                // With empty parentheses it opens the next file.
                self.usage.reads_files |= self.next_is(b"(")?;
                return Ok(Expect::Either);
            }
            b"close" if self.eat(" ARGV") || self.eat("(ARGV)") => return Ok(Expect::Either),
            b"BEGIN" | b"END" if self.next_is(b"{")? => return Ok(Expect::Term),
            // Anything else there names a file to run, or a function to call.
            b"do" if self.next_is(b"{")? => return Ok(Expect::Term),
            b"sort" if self.next_is(b"{@")? || self.rest.starts_with(b"keys ") => {
                return Ok(Expect::Term);
            }
            _ if is_among(word, BEFORE_TERM) => return Ok(Expect::Term),
            _ if is_among(word, FUNCTIONS) => return Ok(Expect::Either),
            _ => return refusal(),
        }
        Ok(Expect::Operator)
    }

    fn string(&mut self, interpolates: bool) -> Verdict {
        let open = self.opening()?;
        let body = self.body(open)?;
        if interpolates { check_interpolation(&body, false, self.depth) } else { Ok(()) }
    }

    fn pattern(&mut self) -> Verdict {
        let open = self.opening()?;
        let body = self.body(open)?;
        self.flags(b"msixpodualngc")?;
        check_interpolation(&body, true, self.depth)
    }

    fn substitution(&mut self) -> Verdict {
        let (pattern, replacement) = self.two_parts()?;
        check_interpolation(&pattern, true, self.depth)?;
        match self.flags(b"msixpodualngcer")?.iter().filter(|flag| **flag == b'e').count() {
            0 => check_interpolation(&replacement, false, self.depth),
            1 => {
                let inner = check(&replacement, self.depth + 1)?;
                self.usage.reads_files |= inner.reads_files;
                self.usage.names_arguments |= inner.names_arguments;
                Ok(())
            }
            _ => Err("`s///ee`".into()),
        }
    }

    fn two_parts(&mut self) -> Verdict<(Vec<u8>, Vec<u8>)> {
        let mut open = self.opening()?;
        let first = self.body(open)?;
        if closing(open) != open {
            open = self.opening()?;
        }
        Ok((first, self.body(open)?))
    }

    fn opening(&mut self) -> Verdict<u8> {
        if self.rest.first().is_some_and(u8::is_ascii_whitespace) {
            self.skip_space()?;
        }
        match self.rest.first() {
            Some(&open) if open.is_ascii_punctuation() && !b"\\_".contains(&open) => {
                Ok(self.take(1)[0])
            }
            _ => self.refuse(),
        }
    }

    /// The text up to the closing delimiter. perl drops the backslash of an escaped delimiter before
    /// it looks for variables.
    fn body(&mut self, open: u8) -> Verdict<Vec<u8>> {
        let (close, mut depth, mut body) = (closing(open), 0_usize, Vec::new());
        loop {
            match *self.take(if self.rest.starts_with(b"\\") { 2 } else { 1 }) {
                [b'\\', byte] if byte == open || byte == close => body.push(byte),
                [b'\\', byte] => body.extend([b'\\', byte]),
                [byte] if byte == close && depth == 0 => return Ok(body),
                [byte] => {
                    depth = depth + usize::from(byte == open) - usize::from(byte == close);
                    body.push(byte);
                }
                _ => return Err("a quote that is not closed".into()),
            }
        }
    }

    fn flags(&mut self, known: &[u8]) -> Verdict<&'c [u8]> {
        let flags = self.take_while(is_word_byte);
        match flags.iter().all(|flag| known.contains(flag)) {
            true => Ok(flags),
            false => Err(format!("the flags `{}`", flags.escape_ascii())),
        }
    }
}

fn closing(open: u8) -> u8 {
    b"([{<".iter().position(|byte| *byte == open).map_or(open, |at| b")]}>"[at])
}
