//! POSIX regular expressions, basic and extended. Where implementations or locales may differ,
//! there is no answer.
//!
//! The pattern is built as a syntax tree and run on a plain NFA. That links neither a second parser
//! nor the Unicode tables, whose relocations every start of the process would pay for.

use std::cell::RefCell;
use std::ops::Range;

use regex_automata::nfa::thompson::pikevm::{Cache, PikeVM};
use regex_automata::nfa::thompson::{Compiler, Config};
use regex_automata::{Anchored, Input, MatchKind};
use regex_syntax::hir::{
    Capture, Class, ClassBytes, ClassBytesRange, Hir, HirKind, Look, Repetition,
};

use crate::limits::{MAX_PATTERN_STEPS, MAX_REGEX_BYTES, MAX_SYNTAX_NESTING};
use crate::value::Truth;
use crate::work;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Dialect {
    pub extended: bool,
    pub ignore_case: bool,
    /// Has `\w`, `\s`, `\b`, `\<` and their kin, and in basic patterns `\+`, `\?` and `\|`.
    pub gnu: bool,
}

pub(crate) struct Regex {
    /// Prefers matches as Perl does, and knows where the groups are.
    first: PikeVM,
    /// Finds the longest match from a given start, which is the one that POSIX wants.
    longest: PikeVM,
    caches: RefCell<(Cache, Cache)>,
    /// Every match holds these bytes.
    required: Vec<u8>,
    depends_on_locale: bool,
    has_choices: bool,
}

pub(crate) struct Match {
    pub range: Range<usize>,
    /// From the first group on; empty if implementations may divide the match differently.
    pub groups: Vec<Range<usize>>,
}

impl Regex {
    /// `None` for a pattern that is malformed, or whose meaning is not sure.
    pub fn new(pattern: &[u8], dialect: Dialect) -> Option<Self> {
        if pattern.len() > MAX_REGEX_BYTES || !work::afford(work::REGEX_STATE * pattern.len()) {
            return None;
        }
        let depends_on_locale = dialect.ignore_case;
        let mut parser =
            Parser { rest: pattern, dialect, groups: 0, depends_on_locale, has_choices: false };
        let tree = parser.alternatives(0).filter(|_| parser.rest.is_empty())?;
        let config = Config::new().utf8(false).nfa_size_limit(Some(MAX_PATTERN_STEPS));
        let nfa = Compiler::new().configure(config).build_from_hir(&tree).ok();
        // One that grew too large has cost the most.
        let states = nfa.as_ref().map_or(MAX_PATTERN_STEPS / 32, |nfa| nfa.states().len());
        work::charge(10 * work::STEP + work::REGEX_STATE * states);
        let nfa = nfa?;
        let first = PikeVM::new_from_nfa(nfa.clone()).ok()?;
        let all = PikeVM::config().match_kind(MatchKind::All);
        let longest = PikeVM::builder().configure(all).build_from_nfa(nfa).ok()?;
        let caches = RefCell::new((first.create_cache(), longest.create_cache()));
        let Parser { depends_on_locale, has_choices, .. } = parser;
        let required = required_bytes(&tree).to_vec();
        Some(Self { first, longest, caches, required, depends_on_locale, has_choices })
    }

    /// Whether it matches anywhere in `subject`. `^` and `$` stand for the subject's two ends.
    pub fn is_match(&self, subject: &[u8]) -> Truth {
        self.decide(subject, || self.first.is_match(&mut self.caches.borrow_mut().0, subject))
    }

    /// Bytes that every match holds.
    pub fn required(&self) -> &[u8] {
        &self.required
    }

    /// Whether it matches all of `subject`.
    pub fn matches_whole(&self, subject: &[u8]) -> Truth {
        self.decide(subject, || self.longest_end(subject, 0) == Some(subject.len()))
    }

    /// The matches that a global substitution replaces, or `None` if they are not sure.
    pub fn matches(&self, subject: &[u8]) -> Option<Vec<Match>> {
        let mut found: Vec<Match> = Vec::new();
        if self.is_match(subject) == Truth::No {
            return Some(found);
        }
        let mut captures = self.first.create_captures();
        let (mut start, mut searches) = (0, 0);
        while start <= subject.len() {
            searches += 1;
            if !self.can_search(subject, searches) {
                return None;
            }
            let input = Input::new(subject).range(start..);
            self.first.search(&mut self.caches.borrow_mut().0, &input, &mut captures);
            let Some(first) = captures.get_match() else { break };
            let range = first.start()..self.longest_end(subject, first.start())?;
            if range.is_empty() && !subject.is_ascii() {
                return None;
            }
            start = range.end + usize::from(range.is_empty());
            if range.is_empty() && found.last().is_some_and(|last| last.range.end == range.end) {
                continue;
            }
            let are_sure = !self.has_choices && range.end == first.end();
            let groups = captures.iter().skip(1).filter(|_| are_sure);
            let groups = groups.map(|span| span.map_or(0..0, |span| span.range())).collect();
            found.push(Match { range, groups });
        }
        Some(found)
    }

    fn decide(&self, subject: &[u8], search: impl FnOnce() -> bool) -> Truth {
        if memchr::memmem::find(subject, &self.required).is_none() {
            Truth::No
        } else if self.can_search(subject, 1) {
            search().into()
        } else {
            Truth::Maybe
        }
    }

    fn can_search(&self, subject: &[u8], times: usize) -> bool {
        let steps = subject.len().saturating_mul(self.first.get_nfa().states().len());
        steps.saturating_mul(times) <= MAX_PATTERN_STEPS
            && work::afford(work::SCANNED_BYTE * steps)
            && !subject.contains(&0)
            && (subject.is_ascii() || !self.depends_on_locale && str::from_utf8(subject).is_ok())
    }

    fn longest_end(&self, subject: &[u8], start: usize) -> Option<usize> {
        let input = Input::new(subject).range(start..).anchored(Anchored::Yes);
        Some(self.longest.find(&mut self.caches.borrow_mut().1, input)?.end())
    }
}

fn required_bytes(tree: &Hir) -> &[u8] {
    match tree.kind() {
        HirKind::Literal(literal) => &literal.0,
        HirKind::Capture(group) => required_bytes(&group.sub),
        HirKind::Concat(parts) => {
            parts.iter().map(required_bytes).max_by_key(|bytes| bytes.len()).unwrap_or_default()
        }
        _ => &[],
    }
}

struct Parser<'p> {
    rest: &'p [u8],
    dialect: Dialect,
    groups: u32,
    /// Text beyond ASCII may match in one locale and not in another.
    depends_on_locale: bool,
    /// It has alternatives or a repeated group.
    has_choices: bool,
}

impl Parser<'_> {
    fn next(&mut self) -> Option<u8> {
        self.rest.split_off_first().copied()
    }

    fn eat(&mut self, start: &[u8]) -> bool {
        self.rest.strip_prefix(start).map(|rest| self.rest = rest).is_some()
    }

    /// What follows the operator, if it is next. A basic pattern writes it with a backslash.
    fn after(&self, operator: u8) -> Option<usize> {
        match (self.dialect.extended, self.rest) {
            (true, [byte, ..]) if *byte == operator => Some(1),
            (false, [b'\\', byte, ..]) if *byte == operator => {
                (self.dialect.gnu || !b"+?|".contains(byte)).then_some(2)
            }
            _ => None,
        }
    }

    fn eat_operator(&mut self, operator: u8) -> bool {
        self.after(operator).map(|len| self.rest = &self.rest[len..]).is_some()
    }

    fn at_branch_end(&self) -> bool {
        self.rest.is_empty() || self.after(b'|').or(self.after(b')')).is_some()
    }

    fn alternatives(&mut self, depth: usize) -> Option<Hir> {
        let mut branches = Vec::new();
        loop {
            let mut pieces = Vec::new();
            while !self.at_branch_end() {
                let atom = self.atom(depth, pieces.is_empty())?;
                pieces.push(self.repeated(atom)?);
            }
            branches.push(Hir::concat(pieces));
            if !self.eat_operator(b'|') {
                return Some(Hir::alternation(branches));
            }
            self.has_choices = true;
        }
    }

    fn atom(&mut self, depth: usize, is_first: bool) -> Option<Hir> {
        if self.eat_operator(b'(') {
            self.groups += 1;
            let index = self.groups;
            let inner =
                (depth < MAX_SYNTAX_NESTING / 4).then(|| self.alternatives(depth + 1))??;
            let group = Capture { index, name: None, sub: Box::new(inner) };
            return self.eat_operator(b')').then(|| Hir::capture(group));
        }
        let extended = self.dialect.extended;
        match self.next()? {
            b'^' if extended || is_first => Some(Hir::look(Look::Start)),
            b'$' if extended || self.at_branch_end() => Some(Hir::look(Look::End)),
            b'*' if extended || !is_first => None,
            b'+' | b'?' | b'{' if extended => None,
            b'.' => Some(self.one_of(ClassBytes::empty(), true)),
            b'[' => self.bracket(),
            b'\\' => self.escape(),
            byte if byte.is_ascii() => Some(self.one_of(class_of(|it| *it == byte), false)),
            // Whether a repetition takes the character or its last byte depends on the locale.
            byte => {
                let is_repeated = self.rest.starts_with(b"*")
                    || b"+?{".iter().any(|&operator| self.after(operator).is_some());
                (!is_repeated && !self.dialect.ignore_case).then(|| Hir::literal([byte]))
            }
        }
    }

    fn escape(&mut self) -> Option<Hir> {
        let byte = self.next()?;
        let is_operator =
            b"<>`'".contains(&byte) || !self.dialect.extended && b"+?|{}".contains(&byte);
        if (byte.is_ascii_punctuation() || byte == b' ') && !is_operator {
            return Some(Hir::literal([byte]));
        }
        self.depends_on_locale = true;
        let word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
        Some(match self.dialect.gnu.then_some(byte)? {
            b'w' | b'W' => self.one_of(class_of(word), byte == b'W'),
            b's' | b'S' => self.one_of(named_class(b"space")?, byte == b'S'),
            b'b' => Hir::look(Look::WordAscii),
            b'<' => Hir::look(Look::WordStartAscii),
            b'>' => Hir::look(Look::WordEndAscii),
            _ => return None,
        })
    }

    fn bracket(&mut self) -> Option<Hir> {
        let negated = self.eat(b"^");
        let mut class = ClassBytes::empty();
        // `[:alpha:]` without its outer brackets is an error to some and a list to others.
        if self.rest.starts_with(b":") && self.rest.get(1).is_some_and(u8::is_ascii_lowercase) {
            return None;
        }
        while class.ranges().is_empty() || !self.eat(b"]") {
            match (self.next().filter(u8::is_ascii)?, self.rest) {
                (b'[', [b':', rest @ ..]) => {
                    let len = memchr::memmem::find(rest, b":]")?;
                    class.union(&named_class(&rest[..len])?);
                    (self.rest, self.depends_on_locale) = (&rest[len + 2..], true);
                }
                (b'[', [b'.' | b'=', ..]) => return None,
                (low, [b'-', high, rest @ ..]) if *high != b']' => {
                    let kinds =
                        [u8::is_ascii_digit, u8::is_ascii_lowercase, u8::is_ascii_uppercase];
                    if low > *high || !kinds.iter().any(|is| is(&low) && is(high)) {
                        return None;
                    }
                    class.push(ClassBytesRange::new(low, *high));
                    (self.rest, self.depends_on_locale) = (rest, true);
                }
                (byte, _) => class.push(ClassBytesRange::new(byte, byte)),
            }
        }
        Some(self.one_of(class, negated))
    }

    fn one_of(&mut self, mut class: ClassBytes, negated: bool) -> Hir {
        if self.dialect.ignore_case {
            class.case_fold_simple();
        }
        if negated {
            class.negate();
            // Any number of characters is any number of bytes; one character is not one byte.
            self.depends_on_locale |= !self.rest.starts_with(b"*");
        }
        Hir::class(Class::Bytes(class))
    }

    fn repeated(&mut self, atom: Hir) -> Option<Hir> {
        let (min, max) = if self.eat(b"*") {
            (0, None)
        } else if self.eat_operator(b'+') {
            (1, None)
        } else if self.eat_operator(b'?') {
            (0, Some(1))
        } else if self.eat_operator(b'{') {
            let min = self.count()?;
            let max = if self.eat(b",") { self.count() } else { Some(min) };
            (self.eat_operator(b'}') && max.is_none_or(|max| min <= max)).then_some((min, max))?
        } else {
            return Some(atom);
        };
        self.has_choices |= matches!(atom.kind(), HirKind::Capture(_));
        let is_anchor = matches!(atom.kind(), HirKind::Look(_));
        let repetition = Repetition { min, max, greedy: true, sub: Box::new(atom) };
        (!is_anchor).then(|| Hir::repetition(repetition))
    }

    /// A count that every system accepts. A larger one is left unread.
    fn count(&mut self) -> Option<u32> {
        let len = self.rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let count: u8 = str::from_utf8(&self.rest[..len]).ok()?.parse().ok()?;
        self.rest = &self.rest[len..];
        Some(count.into())
    }
}

fn class_of(holds: impl Fn(&u8) -> bool) -> ClassBytes {
    ClassBytes::new((0..128).filter(holds).map(|byte| ClassBytesRange::new(byte, byte)))
}

fn named_class(name: &[u8]) -> Option<ClassBytes> {
    class_test(name).map(class_of)
}

/// The test for a class such as `alpha`, within ASCII.
pub(crate) fn class_test(name: &[u8]) -> Option<fn(&u8) -> bool> {
    let holds: fn(&u8) -> bool = match name {
        b"alnum" => u8::is_ascii_alphanumeric,
        b"alpha" => u8::is_ascii_alphabetic,
        b"blank" => |byte| b" \t".contains(byte),
        b"cntrl" => u8::is_ascii_control,
        b"digit" => u8::is_ascii_digit,
        b"graph" => u8::is_ascii_graphic,
        b"lower" => u8::is_ascii_lowercase,
        b"print" => |byte| !byte.is_ascii_control(),
        b"punct" => u8::is_ascii_punctuation,
        b"space" => |byte| b" \t\n\x0b\x0c\r".contains(byte),
        b"upper" => u8::is_ascii_uppercase,
        b"xdigit" => u8::is_ascii_hexdigit,
        _ => return None,
    };
    Some(holds)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn regex(pattern: &str, extended: bool) -> Option<Regex> {
        Regex::new(pattern.as_bytes(), Dialect { extended, ignore_case: false, gnu: true })
    }

    #[test]
    fn operators_depend_on_the_dialect() {
        let basic = regex(r"^a+\(b\|c\)\{2\}$", false).unwrap();
        assert_eq!((basic.is_match(b"a+bc"), basic.is_match(b"aabc")), (Truth::Yes, Truth::No));
        let extended = regex(r"a+(b|c){2}", true).unwrap();
        assert_eq!(extended.matches_whole(b"aabc"), Truth::Yes);
        assert_eq!(extended.matches_whole(b"aabcd"), Truth::No);
        assert_eq!(regex(r"[]\]x$y^", false).unwrap().is_match(br"\x$y^"), Truth::Yes);
    }

    #[test]
    fn the_longest_match_wins() {
        let found = regex("a|ab", true).unwrap().matches(b"xabab").unwrap();
        assert_eq!(found.iter().map(|it| it.range.clone()).collect::<Vec<_>>(), [1..3, 3..5]);
    }

    #[test]
    fn what_is_not_sure_has_no_answer() {
        for pattern in [r"\(a\)\1", r"\d", "[A-z]", "[[.a.]]", "a**", r"\(a", "é*", r"a\{,2\}"] {
            assert!(regex(pattern, false).is_none(), "{pattern}");
        }
        assert_eq!(regex("^a.b$", false).unwrap().is_match("aéb".as_bytes()), Truth::Maybe);
        assert_eq!(regex("^a.*b$", false).unwrap().is_match("aéb".as_bytes()), Truth::Yes);
    }
}
