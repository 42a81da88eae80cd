//! Runs a pattern's tokens over a subject.

use super::{Member, Token, ascii, in_class};
use crate::limits::MAX_PATTERN_STEPS;
use crate::work;

/// Follows every way of matching at once, as a set of positions, so nothing backtracks.
pub(super) struct Matcher<'a> {
    subject: &'a [u32],
    ignore_case: bool,
    steps: usize,
}

impl<'a> Matcher<'a> {
    pub fn new(subject: &'a [u32], ignore_case: bool) -> Self {
        Self { subject, ignore_case, steps: 0 }
    }

    pub fn advance(&mut self, tokens: &[Token], mut at: Vec<bool>) -> Option<Vec<bool>> {
        for token in tokens {
            self.steps += at.len();
            if self.steps > MAX_PATTERN_STEPS || !work::afford(2 * at.len()) {
                return None;
            }
            let Some(first) = at.iter().position(|&reached| reached) else { break };
            match token {
                Token::Star => at[first..].fill(true),
                Token::Group { kind, options } => at = self.group(*kind, options, &at)?,
                single => {
                    for index in (first..self.subject.len()).rev() {
                        at[index + 1] = at[index] && self.accepts(single, self.subject[index]);
                    }
                    at[first] = false;
                }
            }
        }
        Some(at)
    }

    fn once(&mut self, options: &[Vec<Token>], from: &[bool]) -> Option<Vec<bool>> {
        let mut all = vec![false; from.len()];
        for option in options {
            self.steps += from.len();
            add(&mut all, self.advance(option, from.to_vec())?);
        }
        (self.steps <= MAX_PATTERN_STEPS).then_some(all)
    }

    fn group(&mut self, kind: u8, options: &[Vec<Token>], from: &[bool]) -> Option<Vec<bool>> {
        if kind == b'!' {
            let mut all = vec![false; from.len()];
            for start in (0..from.len()).filter(|&start| from[start]) {
                let here: Vec<bool> = (0..from.len()).map(|at| at == start).collect();
                let ends = self.once(options, &here)?.into_iter().enumerate();
                add(&mut all, ends.map(|(at, matched)| at >= start && !matched));
            }
            return Some(all);
        }
        let mut all = self.once(options, from)?;
        if matches!(kind, b'*' | b'+') {
            loop {
                let more = self.once(options, &all)?;
                if !add(&mut all, more) {
                    break;
                }
            }
        }
        if matches!(kind, b'*' | b'?') {
            add(&mut all, from.iter().copied());
        }
        Some(all)
    }

    fn accepts(&self, token: &Token, code: u32) -> bool {
        let other_case = match ascii(code) {
            Some(byte) if self.ignore_case && byte.is_ascii_alphabetic() => u32::from(byte ^ 0x20),
            _ => code,
        };
        let holds = |member: &Member| match member {
            Member::Range(low, high) => {
                [code, other_case].iter().any(|c| (low..=high).contains(&c))
            }
            Member::Class(name) => ascii(code).and_then(|byte| in_class(name, byte)) == Some(true),
        };
        match token {
            Token::Char(wanted) => *wanted == code || *wanted == other_case,
            Token::Set { negated, members } => members.iter().any(holds) != *negated,
            _ => true,
        }
    }
}

/// Adds positions to a set, and says whether any was new.
fn add(set: &mut [bool], more: impl IntoIterator<Item = bool>) -> bool {
    let mut grew = false;
    for (member, new) in set.iter_mut().zip(more) {
        grew |= new && !*member;
        *member |= new;
    }
    grew
}
