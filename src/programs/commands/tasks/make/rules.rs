//! The rules that have been read.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::lines::Assignment;
use super::variables::{Modifiers, Scope};
use super::{Make, builtin};
use crate::programs::Outcome;
use crate::programs::framework::common::words::is_among;
use crate::value::{Item, Text, Truth};
use crate::work;

#[derive(Clone, PartialEq)]
pub(super) struct Prerequisite {
    pub name: Item,
    pub is_order_only: bool,
}

#[derive(Clone)]
pub(super) enum Recipe {
    Lines(Rc<[Text]>),
    /// A built-in one that is not followed.
    Other,
}

/// One rule for one target.
pub(super) struct Rule {
    pub prerequisites: Vec<Prerequisite>,
    pub recipe: Option<Recipe>,
    pub stem: Option<Text>,
    /// The targets that are made together with it.
    pub group: Rc<[Item]>,
    /// The target is surely one of the rule's.
    pub is_sure: bool,
    pub has_two_colons: bool,
}

pub(super) struct PatternRule {
    pub targets: Vec<Text>,
    pub prerequisites: Vec<Prerequisite>,
    pub recipe: Option<Recipe>,
    pub is_terminal: bool,
}

/// Values by the names of files. A name with holes may be any that fits it.
pub(super) struct ByName<T> {
    known: BTreeMap<Text, Vec<T>>,
    vague: Vec<(Text, T)>,
}

impl<T> Default for ByName<T> {
    fn default() -> Self {
        Self { known: BTreeMap::new(), vague: Vec::new() }
    }
}

impl<T: Clone> ByName<T> {
    pub fn add(&mut self, name: &Text, value: T) {
        work::charge(4 * work::LOOKUP);
        match name.known() {
            Some(_) => self.known.entry(name.clone()).or_default().push(value),
            None => self.vague.push((name.clone(), value)),
        }
    }

    /// The values in order, each with whether it is surely for this name.
    pub fn get(&self, name: &Text) -> Vec<(T, bool)> {
        let mut found = Vec::new();
        if name.known().is_some() {
            found.extend(
                self.known.get(name).into_iter().flatten().map(|value| (value.clone(), true)),
            );
        } else {
            work::charge(work::LOOKUP * self.known.len());
            let fitting = self.known.iter().filter(|(own, _)| own.equals(name).is_possible());
            found
                .extend(fitting.flat_map(|(_, values)| values).map(|value| (value.clone(), false)));
        }

        let fitting = self.vague.iter().filter(|(own, _)| own.equals(name).is_possible());
        found.extend(fitting.map(|(_, value)| (value.clone(), false)));
        work::charge(work::LOOKUP * (2 + found.len() + self.vague.len()));
        found
    }
}

impl ByName<Truth> {
    pub fn holds(&self, name: &Text) -> Truth {
        let weakened =
            |(truth, is_sure): (Truth, bool)| if is_sure { truth } else { truth.and(Truth::Maybe) };
        self.get(name).into_iter().map(weakened).fold(Truth::No, Truth::or)
    }
}

#[derive(Default)]
pub(super) struct Rules {
    pub explicit: ByName<Rc<Rule>>,
    pub patterns: Vec<Rc<PatternRule>>,
    /// Targets and prerequisites. Versions differ in whether the latter ought to exist.
    pub mentioned: ByName<Truth>,
    pub phony: ByName<Truth>,
    pub intermediate: ByName<Truth>,
    pub scopes: BTreeMap<Text, Rc<Scope>>,
    pub pattern_variables: Vec<(Text, Assignment, Modifiers)>,
    /// The patterns of `vpath`, with their directories.
    pub search_paths: Vec<(Text, Text)>,
    pub suffixes: Vec<Text>,
}

impl Rules {
    pub fn new(has_builtin: bool) -> Self {
        let suffixes = builtin::SUFFIXES.split_ascii_whitespace().filter(|_| has_builtin);
        Self { suffixes: suffixes.map(Text::from).collect(), ..Self::default() }
    }

    /// Whether a special target has been named.
    pub fn has(&self, special: &str) -> bool {
        self.explicit.known.contains_key(&special.into())
    }

    pub fn add(&mut self, target: Text, rule: Rule) {
        let truth = |is_sure: bool| if is_sure { Truth::Yes } else { Truth::Maybe };
        if target.is(".SUFFIXES") && rule.prerequisites.is_empty() {
            self.suffixes.clear();
        }

        for Prerequisite { name, .. } in &rule.prerequisites {
            match target.as_str() {
                Some(".PHONY") => self.phony.add(&name.text, truth(!name.loose)),
                Some(".INTERMEDIATE") => self.intermediate.add(&name.text, Truth::Maybe),
                Some(".SUFFIXES") => self.suffixes.push(name.text.clone()),
                _ => {}
            }
            self.mentioned.add(&name.text, Truth::Maybe);
        }
        self.mentioned.add(&target, truth(rule.is_sure));
        self.explicit.add(&target, Rc::new(rule));
    }

    /// The recipe that the makefile gives a special target or a suffix rule.
    pub fn recipe_of(&self, target: &Text) -> Option<Recipe> {
        self.explicit.known.get(target)?.iter().rev().find_map(|rule| rule.recipe.clone())
    }

    fn position_of(&self, rule: &PatternRule) -> Option<usize> {
        work::charge(work::SCANNED_BYTE * self.patterns.len());
        self.patterns
            .iter()
            .position(|own| own.targets == rule.targets && own.prerequisites == rule.prerequisites)
    }

    pub fn replace_pattern(&mut self, rule: PatternRule) {
        if let Some(old) = self.position_of(&rule) {
            self.patterns.remove(old);
        }
        self.patterns.push(Rc::new(rule));
    }

    /// Adds a rule, unless the makefile has one for the same patterns.
    fn add_pattern(
        &mut self,
        target: Text,
        needed: &[Text],
        is_terminal: bool,
        recipe: Option<Recipe>,
    ) {
        let prerequisites = needed
            .iter()
            .map(|name| Prerequisite { name: Item::sure(name), is_order_only: false })
            .collect();
        let rule = PatternRule { targets: vec![target], prerequisites, recipe, is_terminal };
        if self.position_of(&rule).is_none() {
            self.patterns.push(Rc::new(rule));
        }
    }

    /// Turns suffix rules into pattern rules, and adds the built-in ones.
    fn add_implicit(&mut self, has_builtin: bool) {
        let own =
            self.explicit.known.keys().filter(|name| {
                self.suffixes.iter().any(|suffix| name.starts_with(suffix.outline()))
            });
        let built_in = builtin::SUFFIX_RECIPES
            .iter()
            .map(|(name, _)| *name)
            .chain(builtin::OTHER_SUFFIX_RULES.split_ascii_whitespace());
        let names: Vec<Text> =
            own.cloned().chain(built_in.filter(|_| has_builtin).map(Text::from)).collect();
        work::charge(work::SCANNED_BYTE * self.suffixes.len() * self.explicit.known.len());

        let (suffixes, percent) = (self.suffixes.clone(), Text::from("%"));
        for source in suffixes.iter().take_while(|_| work::afford(work::SCANNED_BYTE * names.len()))
        {
            self.add_pattern(percent.plus(source), &[], false, None);
            let mut ends: Vec<(usize, Text)> = Vec::new();
            for end in names.iter().filter_map(|name| name.strip_prefix(source.outline())) {
                let rank = if end.is_empty() {
                    Some(0)
                } else {
                    suffixes.iter().position(|own| *own == end).map(|at| at + 1)
                };
                ends.extend(rank.filter(|_| end != *source).map(|rank| (rank, end)));
            }
            ends.sort_unstable();

            for (_, end) in ends {
                let name = source.plus(&end);
                if let Some(recipe) =
                    self.recipe_of(&name).or_else(|| built_in_recipe(&name).filter(|_| has_builtin))
                {
                    self.add_pattern(
                        percent.plus(end),
                        &[percent.plus(source)],
                        false,
                        Some(recipe),
                    );
                }
            }
        }

        for (target, needed, is_terminal, recipe) in
            builtin::PATTERN_RULES.iter().filter(|_| has_builtin)
        {
            let needed: Vec<Text> = needed.split(' ').map(Text::from).collect();
            self.add_pattern(
                (*target).into(),
                &needed,
                *is_terminal,
                Some(recipe.map_or(Recipe::Other, from_lines)),
            );
        }
    }
}

fn from_lines(lines: &str) -> Recipe {
    Recipe::Lines(lines.lines().map(Text::from).collect())
}

fn built_in_recipe(name: &Text) -> Option<Recipe> {
    let followed = builtin::SUFFIX_RECIPES.iter().find(|(own, _)| name.is(own));
    let other = is_among(name.outline(), builtin::OTHER_SUFFIX_RULES).then_some(Recipe::Other);
    followed.map(|(_, lines)| from_lines(lines)).or(other)
}

impl Make<'_, '_, '_> {
    pub(super) fn finish_reading(&mut self) -> Outcome {
        let mut late = std::mem::take(&mut self.progress.late_letters);
        if late.contains(['r', 'R']) && self.is_old() {
            late.retain(|letter| letter != 'r' && letter != 'R');
        }
        self.flags.letters.push_str(&late);

        self.exports_all |= self.rules.has(".EXPORT_ALL_VARIABLES");
        let directories = self.value("VPATH")?;
        if !super::lines::trim(&directories).is_empty() {
            self.rules.search_paths.push(("%".into(), directories));
        }
        self.rules.add_implicit(self.flags.has_builtin_rules());
        Ok(())
    }
}
