//! Whether a search's patterns select a line, or any line of a file.

use memchr::memmem;

use crate::limits::{
    MAX_REGEX_SEARCHED_BYTES, MAX_SCRIPT_COMMANDS, MAX_SEARCHED_BYTES, OUTPUT_BYTES_PER_STEP,
};
use crate::programs::Call;
use crate::programs::framework::common::posix_regex::{Dialect, Regex};
use crate::value::{Text, Truth};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Flavor {
    Fixed,
    Basic,
    Extended,
    /// Perl's or Rust's, as far as it reads like an extended pattern.
    Perl,
}

#[derive(Clone, Copy)]
pub(super) struct Matching {
    pub flavor: Flavor,
    pub gnu: bool,
    pub ignore_case: bool,
    pub whole_line: bool,
    pub invert: bool,
    /// The real test is stricter, as with `-w`, so that only a mismatch is sure.
    pub is_stricter: bool,
}

pub(super) struct Matcher {
    /// `None` if any of them cannot be evaluated.
    patterns: Option<Vec<Alternative>>,
    how: Matching,
    bytes_left: usize,
    regex_bytes_left: usize,
}

enum Alternative {
    /// In small letters, if case is ignored.
    Literal(Vec<u8>),
    Regex(Box<Regex>),
}

/// The letters beyond ASCII that are another case of one within it.
const FOLDING_INTO_ASCII: [&str; 4] = ["\u{130}", "\u{131}", "\u{17f}", "\u{212a}"];

/// Opening a file costs about as much as searching this much of it.
const BYTES_PER_FILE: usize = 2048;

/// Running a regular expression over this much counts as one step.
const REGEX_BYTES_PER_STEP: usize = 32;

pub(super) fn is_binary(bytes: &[u8]) -> bool {
    memchr::memchr(0, bytes).is_some() || str::from_utf8(bytes).is_err() || has_mark(bytes)
}

/// `rg` decodes a file that starts with a byte order mark.
fn has_mark(bytes: &[u8]) -> bool {
    matches!(bytes, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [0xEF, 0xBB, 0xBF, ..])
}

impl Alternative {
    fn new(source: &[u8], how: Matching) -> Option<Self> {
        let is_special = |byte: &u8| br"\.[]*^$+?(){}|".contains(byte);
        if how.flavor == Flavor::Fixed || !source.iter().any(is_special) {
            let literal = if how.ignore_case { source.to_ascii_lowercase() } else { source.into() };
            return (source.is_ascii() || !how.ignore_case).then_some(Self::Literal(literal));
        }
        if how.flavor == Flavor::Perl && !reads_as_extended(source) {
            return None;
        }
        let (extended, ignore_case) = (how.flavor != Flavor::Basic, how.ignore_case);
        let regex = Regex::new(source, Dialect { extended, ignore_case, gnu: how.gnu })?;
        Some(Self::Regex(Box::new(regex)))
    }

    /// Whether the text may hold a match, by a test that is quick on any amount of it.
    fn may_be_in(&self, text: &[u8], ignore_case: bool) -> Truth {
        let holds = |text: &[u8], part: &[u8]| memmem::find(text, part).is_some();
        match self {
            Self::Regex(regex) => Truth::Maybe.and(holds(text, regex.required()).into()),
            Self::Literal(literal) if !ignore_case => holds(text, literal).into(),
            Self::Literal(literal) if holds(&text.to_ascii_lowercase(), literal) => Truth::Yes,
            Self::Literal(_) => {
                let may_fold = FOLDING_INTO_ASCII.iter().any(|it| holds(text, it.as_bytes()));
                Truth::Maybe.and(may_fold.into())
            }
        }
    }
}

/// The alternatives of a pattern without groups or brackets. Each has a quick test of its own.
fn branches(source: &[u8], how: Matching) -> Vec<&[u8]> {
    let is_basic = how.flavor == Flavor::Basic;
    if how.flavor == Flavor::Fixed || is_basic && !how.gnu {
        return vec![source];
    }
    let (mut all, mut start, mut is_escaped) = (Vec::new(), 0, false);
    for (at, &byte) in source.iter().enumerate() {
        match byte {
            b'[' => return vec![source],
            // Perl's quotation.
            b'Q' if is_escaped => return vec![source],
            b'(' if is_escaped == is_basic => return vec![source],
            b'|' if is_escaped == is_basic => {
                all.push(&source[start..at - usize::from(is_basic)]);
                start = at + 1;
            }
            _ => {}
        }
        is_escaped = byte == b'\\' && !is_escaped;
    }
    all.push(&source[start..]);
    all
}

/// Whether a pattern in Perl's or Rust's syntax is free of what they read in their own way.
fn reads_as_extended(source: &[u8]) -> bool {
    let has = |part: &[u8]| memmem::find(source, part).is_some();
    let mut brackets = source.split(|&byte| byte == b'[').skip(1);
    let is_plain = |bracket: &[u8]| {
        let inside = bracket.iter().position(|&byte| byte == b']').map(|end| &bracket[..end]);
        inside.is_some_and(|it| !matches!(it, [] | [b'^']) && !it.contains(&b'\\'))
    };
    brackets.all(is_plain) && ![br"\<", br"\>", b"&&", b"--", b"~~"].iter().any(|it| has(*it))
}

impl Matcher {
    pub fn new(sources: &[Text], how: Matching) -> Self {
        let lines: Vec<Text> = sources.iter().flat_map(|source| source.split(b'\n')).collect();
        let split = lines.iter().map(|source| Some(branches(source.known()?, how)));
        let all = split.collect::<Option<Vec<_>>>().map(|all| all.concat());
        let patterns = all
            .filter(|all| all.len() <= MAX_SCRIPT_COMMANDS)
            .and_then(|all| all.into_iter().map(|source| Alternative::new(source, how)).collect());
        let (bytes_left, regex_bytes_left) = (MAX_SEARCHED_BYTES, MAX_REGEX_SEARCHED_BYTES);
        Self { patterns, how, bytes_left, regex_bytes_left }
    }

    /// Each content that the file may have. Past this search's budget, it is not looked at.
    pub fn read(&mut self, call: &mut Call, file: &Text) -> Option<Vec<Text>> {
        let versions = match self.bytes_left {
            _ if file.is("-") => vec![call.stdin()],
            0 => return Some(vec![Text::any()]),
            _ => call.contents(file),
        };
        let size = versions.iter().map(|it| it.most_len().unwrap_or(it.len())).sum::<usize>();
        let size = size.saturating_mul(self.patterns.as_ref().map_or(1, Vec::len));
        self.bytes_left = self.bytes_left.saturating_sub(size.max(BYTES_PER_FILE));
        call.spend(1 + size / (4 * OUTPUT_BYTES_PER_STEP)).then_some(versions)
    }

    pub fn selects_any(&mut self, call: &mut Call, content: &Text) -> Truth {
        let (Some(bytes), Some(patterns)) = (content.known(), &self.patterns) else {
            return Truth::Maybe.and((!content.is_empty()).into());
        };
        let may_hold = |it: &Alternative| it.may_be_in(bytes, self.how.ignore_case).is_possible();
        if bytes.is_empty()
            || !self.how.invert && !has_mark(bytes) && !patterns.iter().any(may_hold)
        {
            return Truth::No;
        }
        if is_binary(bytes) {
            return Truth::Maybe;
        }
        let mut found = Truth::No;
        for line in bytes.strip_suffix(b"\n").unwrap_or(bytes).split(|&byte| byte == b'\n') {
            found = found.or(self.selects(call, line));
            if found == Truth::Yes || self.regex_bytes_left == 0 {
                return found.or(Truth::Maybe);
            }
        }
        found
    }

    pub fn selects(&mut self, call: &mut Call, line: &[u8]) -> Truth {
        let Some(patterns) = &self.patterns else { return Truth::Maybe };
        let Matching { ignore_case, whole_line, invert, is_stricter, .. } = self.how;
        let mut found = Truth::No;
        for pattern in patterns {
            found = found.or(match (pattern, pattern.may_be_in(line, ignore_case)) {
                (_, Truth::No) => Truth::No,
                (Alternative::Literal(literal), Truth::Yes) if whole_line => {
                    (literal.len() == line.len()).into()
                }
                (Alternative::Literal(_), holds) => holds,
                (Alternative::Regex(regex), _) => {
                    self.regex_bytes_left = self.regex_bytes_left.saturating_sub(line.len() + 1);
                    match self.regex_bytes_left > 0 && call.spend(line.len() / REGEX_BYTES_PER_STEP)
                    {
                        true if whole_line => regex.matches_whole(line),
                        true => regex.is_match(line),
                        false => Truth::Maybe,
                    }
                }
            });
        }
        let found = if is_stricter { found.and(Truth::Maybe) } else { found };
        if invert { !found } else { found }
    }

    /// The matches in a selected line, if they are sure.
    pub fn parts(&self, line: &[u8]) -> Option<Vec<Text>> {
        let Matching { flavor, ignore_case, whole_line, invert, is_stricter, gnu } = self.how;
        // Perl prefers the first alternative to the longest, and BSD's lets `^` match again.
        let is_longest = flavor != Flavor::Perl && gnu;
        match self.patterns.as_deref().filter(|_| !(whole_line || invert || is_stricter))? {
            [Alternative::Literal(literal)] if !ignore_case && !literal.is_empty() => {
                Some(memmem::find_iter(line, literal).map(|_| literal.clone().into()).collect())
            }
            [Alternative::Regex(regex)] if is_longest && self.regex_bytes_left > 0 => {
                let ranges = regex.matches(line)?.into_iter().map(|found| found.range);
                Some(ranges.filter(|it| !it.is_empty()).map(|it| line[it].into()).collect())
            }
            _ => None,
        }
    }
}
