//! Makes a failing script shorter. Every step stays within the grammar, and so within its limits.

use std::collections::HashSet;

use super::derivation::Derivation;
use super::grammar::Grammar;

const MAX_ATTEMPTS: usize = 400;

pub(super) fn shrink<'g>(
    grammar: &'g Grammar,
    mut best: Derivation<'g>,
    mut fails: impl FnMut(&str) -> bool,
) -> String {
    let mut tried = HashSet::new();
    loop {
        let (length_before, mut at) = (best.text(grammar).len(), 0);
        while let Some(&node) = best.nodes().get(at) {
            let length = best.text(grammar).len();
            let mut candidates = stand_ins(grammar, node).map(|it| best.replacing(node, &it));
            let shorter = candidates.find(|candidate| {
                let text = candidate.text(grammar);
                let is_worth_it = text.len() < length && tried.len() < MAX_ATTEMPTS;
                is_worth_it && tried.insert(text.clone()) && fails(&text)
            });
            drop(candidates);
            match shorter {
                Some(shorter) => best = shorter,
                None => at += 1,
            }
        }
        let text = best.text(grammar);
        if text.len() == length_before {
            return text;
        }
    }
}

/// The rule's simplest text, then the uses of the same rule further down.
fn stand_ins<'g>(
    grammar: &'g Grammar,
    node: &Derivation<'g>,
) -> impl Iterator<Item = Derivation<'g>> {
    let inner = node.nodes().into_iter().skip(1).filter(|it| it.rule == node.rule).cloned();
    [Derivation::simplest(grammar, node.rule)].into_iter().chain(inner)
}

#[test]
fn only_what_fails_is_left() {
    let grammar = Grammar::parse("list = ‹word› ¦ 2× (‹list› ‹list›)\nword = a ¦ long ¦ bad");
    let scripts = (0..20).map(|number| {
        Derivation::random(&grammar, "list", &mut super::random::Random::new(0, number))
    });
    let failing = scripts.filter(|it| it.text(&grammar).contains("bad "));
    let shrunk: HashSet<_> =
        failing.map(|it| shrink(&grammar, it, |it| it.contains("bad"))).collect();
    assert_eq!(shrunk, HashSet::from(["bad".to_owned()]));
}
