//! The search for an implicit rule, and for a file in the directories of `VPATH`.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::Make;
use super::rules::{PatternRule, Prerequisite};
use super::words::{self, split_directory};
use crate::programs::Outcome;
use crate::value::{Item, Text, Truth};
use crate::view::Follow;
use crate::work;

/// A pattern rule that fits a target.
#[derive(Clone)]
pub(super) struct Match {
    pub rule: Rc<PatternRule>,
    /// With the target's directory, if the pattern has none.
    pub stem: Text,
    pub prerequisites: Vec<Prerequisite>,
    /// The target's pattern is `%` alone.
    matches_anything: bool,
    is_sure: bool,
}

/// The rules that make may choose, and whether it surely finds one.
#[derive(Default)]
pub(super) struct Found {
    pub matches: Vec<Match>,
    pub truth: Truth,
}

#[derive(Default)]
struct Chain {
    /// No rule is used twice in one chain.
    rules: Vec<Rc<PatternRule>>,
    impossible: BTreeSet<Text>,
}

impl Make<'_, '_, '_> {
    /// `explicit` are the prerequisites that the makefile gives the target.
    pub(super) fn find_implicit(
        &mut self,
        target: &Text,
        explicit: &[Prerequisite],
    ) -> Outcome<Found> {
        self.search(target, explicit, &mut Chain::default())
    }

    fn search(
        &mut self,
        target: &Text,
        explicit: &[Prerequisite],
        chain: &mut Chain,
    ) -> Outcome<Found> {
        let candidates = self.candidates(target, chain);
        let mut found = Found::default();

        // First with prerequisites that exist or ought to, and then with those that can be made.
        for may_chain in [false, true] {
            for candidate in
                candidates.iter().filter(|candidate| !may_chain || !candidate.rule.is_terminal)
            {
                chain.rules.push(Rc::clone(&candidate.rule));
                let applies = self.has_prerequisites(candidate, explicit, may_chain, chain);
                chain.rules.pop();

                let applies =
                    applies?.and(if candidate.is_sure { Truth::Yes } else { Truth::Maybe });
                let is_new =
                    !found.matches.iter().any(|earlier| Rc::ptr_eq(&earlier.rule, &candidate.rule));
                if applies.is_possible() && is_new {
                    found.matches.push(candidate.clone());
                }
                found.truth = found.truth.or(applies);
                if applies == Truth::Yes {
                    return Ok(found);
                }
            }
        }
        Ok(found)
    }

    fn has_prerequisites(
        &mut self,
        candidate: &Match,
        explicit: &[Prerequisite],
        may_chain: bool,
        chain: &mut Chain,
    ) -> Outcome<Truth> {
        let (mut all, mut intermediates) = (Truth::Yes, Vec::new());
        for Prerequisite { name, .. } in &candidate.prerequisites {
            work::charge(work::SCANNED_BYTE * explicit.len());
            let is_explicit =
                explicit.iter().any(|own| !own.name.loose && own.name.text == name.text);
            let mut there = Truth::from(is_explicit).or(self.rules.mentioned.holds(&name.text));
            if there != Truth::Yes {
                there = there.or(self.call.kinds(&name.text, Follow::Yes).exists());
                there = there
                    .or(self.in_search_path(&name.text).map_or(Truth::No, |(_, exists)| exists));
            }

            if there != Truth::Yes && may_chain && !chain.impossible.contains(&name.text) {
                let made = self.deeper(|make| make.search(&name.text, &[], chain))?.truth;
                match made {
                    Truth::No => drop(chain.impossible.insert(name.text.clone())),
                    _ => intermediates.push(&name.text),
                }
                there = there.or(made);
            }

            all = all.and(if name.loose { there.or(Truth::Maybe) } else { there });
            if all == Truth::No {
                return Ok(all);
            }
        }
        intermediates.into_iter().for_each(|name| self.rules.intermediate.add(name, Truth::Maybe));
        Ok(all)
    }

    /// The rules whose targets fit, in the order in which make tries them.
    fn candidates(&mut self, target: &Text, chain: &Chain) -> Vec<Match> {
        work::charge(work::SCANNED_BYTE * self.rules.patterns.len() * (1 + chain.rules.len()));
        let (mut found, mut has_specific) = (Vec::new(), false);
        let is_usable = |rule: &&Rc<PatternRule>| {
            (rule.recipe.is_some() || rule.prerequisites.is_empty())
                && !chain.rules.iter().any(|used| Rc::ptr_eq(used, rule))
        };

        // A slash at the end is part of the last name.
        let directory = split_directory(&target.slice(0..target.len().saturating_sub(1))).0;
        let file = super::lines::from(target, directory.len());
        for rule in self.rules.patterns.iter().filter(is_usable) {
            for pattern in &rule.targets {
                if pattern.is("%") && !chain.rules.is_empty() && !rule.is_terminal {
                    continue;
                }
                let has_slash = pattern.outline().contains(&b'/');
                let (matches, stem) = words::stem(pattern, if has_slash { target } else { &file });
                if matches == Truth::No || stem.is_empty() && (has_slash || directory.is_empty()) {
                    continue;
                }

                has_specific |= matches == Truth::Yes && !pattern.is("%");
                if rule.recipe.is_some() {
                    let directory = if has_slash { Text::default() } else { directory.clone() };
                    found.push(fitted(rule, pattern, &directory, &stem, matches));
                }
            }
        }
        found.retain(|candidate| {
            !has_specific || !candidate.matches_anything || candidate.rule.is_terminal
        });

        // Make 3.81 takes the first that fits, and later ones that with the shortest stem.
        if !found.is_sorted_by_key(|candidate| candidate.stem.len()) && !self.is_old() {
            found.sort_by_key(|candidate| candidate.stem.len());
        }
        found
    }

    /// The first place in the directories of `vpath` and `VPATH` where the file may be.
    pub(super) fn in_search_path(&mut self, name: &Text) -> Option<(Text, Truth)> {
        let mut paths = Vec::new();
        for (pattern, directories) in
            self.rules.search_paths.iter().filter(|_| !name.starts_with("/"))
        {
            let fits = words::stem(pattern, name).0;
            for directory in directories
                .split(b':')
                .flat_map(|piece| words::words(&piece))
                .filter(|_| fits.is_possible())
            {
                let path = words::without_leading_dots(&directory.text.child(name));
                paths.push((path, if directory.loose { Truth::Maybe } else { fits }));
            }
        }

        paths.into_iter().filter(|(path, _)| path != name).find_map(|(path, applies)| {
            let is_named = self.rules.mentioned.holds(&path).and(Truth::Maybe);
            let exists = self.call.kinds(&path, Follow::Yes).exists().or(is_named).and(applies);
            exists.is_possible().then_some((path, exists))
        })
    }
}

fn fitted(
    rule: &Rc<PatternRule>,
    pattern: &Text,
    directory: &Text,
    stem: &Text,
    matches: Truth,
) -> Match {
    let with_stem = |needed: &Prerequisite| match words::percent_in(&needed.name.text) {
        Some(_) => {
            let text = words::without_leading_dots(
                &directory.plus(words::with_stem(&needed.name.text, stem)),
            );
            Prerequisite {
                name: Item { text, loose: needed.name.loose },
                is_order_only: needed.is_order_only,
            }
        }
        None => needed.clone(),
    };

    Match {
        rule: Rc::clone(rule),
        stem: directory.plus(stem),
        prerequisites: rule.prerequisites.iter().map(with_stem).collect(),
        matches_anything: pattern.is("%"),
        is_sure: matches == Truth::Yes,
    }
}
