//! A script as the alternatives that were chosen for it.

use super::grammar::{Grammar, Piece};
use super::random::Random;

/// Past either, only first alternatives are chosen, and those soon end.
const MAX_DEPTH: usize = 22;
const MAX_CHOICES: usize = 300;

#[derive(Clone)]
pub(super) struct Derivation<'g> {
    pub rule: &'g str,
    pub chosen: usize,
    /// One for each rule that the chosen alternative names.
    pub children: Vec<Self>,
}

impl<'g> Derivation<'g> {
    pub fn random(grammar: &'g Grammar, rule: &'g str, random: &mut Random) -> Self {
        let mut choices = 0;
        Self::grow(grammar, rule, 0, &mut |rule, depth| {
            choices += 1;
            if depth > MAX_DEPTH || choices > MAX_CHOICES {
                return 0;
            }
            let weights = grammar.alternatives(rule).iter().map(|it| it.weight);
            let drawn = random.below(weights.clone().sum());
            let sums = weights.scan(0, |sum, weight| {
                *sum += weight;
                Some(*sum)
            });
            sums.take_while(|&sum| sum <= drawn).count()
        })
    }

    pub fn simplest(grammar: &'g Grammar, rule: &'g str) -> Self {
        Self::grow(grammar, rule, 0, &mut |_, _| 0)
    }

    fn grow(
        grammar: &'g Grammar,
        rule: &'g str,
        depth: usize,
        choose: &mut impl FnMut(&str, usize) -> usize,
    ) -> Self {
        let chosen = choose(rule, depth);
        let rules = grammar.alternatives(rule)[chosen].rules();
        let children = rules.map(|rule| Self::grow(grammar, rule, depth + 1, choose)).collect();
        Self { rule, chosen, children }
    }

    pub fn text(&self, grammar: &Grammar) -> String {
        self.numbered_text(grammar, &mut 0)
    }

    fn numbered_text(&self, grammar: &Grammar, last_serial: &mut usize) -> String {
        let (mut text, mut serial, mut children) = (String::new(), None, self.children.iter());
        for piece in &grammar.alternatives(self.rule)[self.chosen].pieces {
            match piece {
                Piece::Text(written) => text += written,
                Piece::Serial => {
                    *last_serial += usize::from(serial.is_none());
                    text += &serial.get_or_insert(*last_serial).to_string();
                }
                Piece::Rule { wrapping, .. } => {
                    let child = children.next().expect("a child for each rule");
                    text += &wrapping.apply(&child.numbered_text(grammar, last_serial));
                }
            }
        }
        text
    }

    /// This node and all below it, parents first.
    pub fn nodes(&self) -> Vec<&Self> {
        [self].into_iter().chain(self.children.iter().flat_map(Self::nodes)).collect()
    }

    /// A copy in which `new` stands for `old`, which is one of [`Self::nodes`].
    pub fn replacing(&self, old: &Self, new: &Self) -> Self {
        if std::ptr::eq(self, old) {
            return new.clone();
        }
        let children = self.children.iter().map(|child| child.replacing(old, new)).collect();
        Self { children, ..*self }
    }
}

#[test]
fn serials_and_wrappings_are_filled_in() {
    let grammar = Grammar::parse("a = ‹#› ‹b|'› ‹b|\"›⏎‹#›\nb = '$‹#›'");
    let text = Derivation::simplest(&grammar, "a").text(&grammar);
    assert_eq!(text, "1 ''\\''$2'\\''' \"'\\$3'\"\n1");
}
