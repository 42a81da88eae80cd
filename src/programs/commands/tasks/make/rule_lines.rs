//! The lines that start a rule, or set a variable for some targets.

use std::rc::Rc;

use super::lines::{
    Assignment, Operator, closing_bracket, find_unquoted, from, trim, without_continuations,
};
use super::read::Definition;
use super::rules::{PatternRule, Prerequisite, Recipe, Rule};
use super::variables::{Modifiers, Origin, Variable};
use super::{Make, words};
use crate::expansion::glob::has_wildcard;
use crate::programs::Outcome;
use crate::programs::commands::tasks::files::not_followed;
use crate::value::{Item, Text, Truth};

/// A rule as it stands in the makefile.
pub(super) struct Written {
    targets: Vec<Item>,
    /// Of a static pattern rule.
    pattern: Option<Text>,
    prerequisites: Vec<Prerequisite>,
    has_two_colons: bool,
    /// `&:`
    is_grouped: bool,
    lines: Vec<Text>,
}

impl Written {
    /// A line that goes on loses the prefix on its further lines, and inside a reference its breaks.
    pub fn add_line(&mut self, line: &Text, prefix: u8) {
        let (bytes, mut kept, mut start) = (line.outline(), Text::default(), 0);
        while let Some(dollar) = memchr::memchr(b'$', &bytes[start..]).map(|at| start + at)
            && !crate::work::is_spent()
        {
            let end = closing_bracket(bytes, dollar + 1).unwrap_or(dollar) + 1;
            kept.push_text(&line.slice(start..dollar));
            kept.push_text(&without_continuations(&line.slice(dollar..end)));
            start = end;
        }

        let mut pieces: Vec<Text> = kept.plus(from(line, start)).split(b'\n').collect();
        for piece in pieces.iter_mut().skip(1).filter(|piece| piece.starts_with([prefix])) {
            *piece = from(piece, 1);
        }
        self.lines.push(Text::joined(&pieces, b"\n"));
    }
}

impl Make<'_, '_, '_> {
    /// `None` for a line that expands to nothing, or sets a variable.
    pub(super) fn read_rule(&mut self, written: &Text) -> Outcome<Option<Written>> {
        let end = find_unquoted(written, b";#").unwrap_or(written.len());
        let mut recipe = written.outline()[end..].starts_with(b";").then(|| from(written, end + 1));
        let heading = self.without_comment(&without_continuations(&written.slice(0..end)));

        // The colon may come out of a reference, and then all of the line has been expanded.
        let colon = find_unquoted(&heading, b":");
        let start = self.expand(&heading.slice(0..colon.unwrap_or(heading.len())))?;
        let (targets, rest) = match (colon, start.outline().iter().position(|&byte| byte == b':')) {
            (Some(colon), None) => (start, from(&heading, colon + 1)),
            (None, Some(colon)) if !start.outline().contains(&b'$') => {
                (start.slice(0..colon), from(&start, colon + 1))
            }
            (None, None) if trim(&start).is_empty() => return Ok(None),
            (None, None) if !start.is_tame() => {
                self.refuse_value("a line");
                return Ok(None);
            }
            _ => return Err(not_followed(self.call, format_args!("the line {heading}"))),
        };

        let grouped = targets.strip_suffix("&");
        let targets = self.names(grouped.as_ref().unwrap_or(&targets))?;
        let after_second = rest.strip_prefix(":");
        let rest = after_second.as_ref().unwrap_or(&rest);

        if let Some((modifiers, definition)) = self.definition_in(rest) {
            let Definition::Line(mut assignment) = definition else {
                return Err(not_followed(self.call, "define for one target"));
            };
            if let Some(more) = recipe {
                assignment.value = assignment.value.plus(";").plus(without_continuations(&more));
            }
            return self.assign_for(&targets, &assignment, modifiers).map(|()| None);
        }

        let mut rest = self.expand(rest)?;
        if let Some(semicolon) =
            rest.outline().iter().position(|&byte| byte == b';').filter(|_| recipe.is_none())
        {
            (recipe, rest) = (Some(from(&rest, semicolon + 1)), rest.slice(0..semicolon));
        }
        let second_colon = rest.outline().iter().position(|&byte| byte == b':');
        let pattern =
            second_colon.map(|colon| words::without_leading_dots(&trim(&rest.slice(0..colon))));
        let prerequisites =
            self.prerequisites(&from(&rest, second_colon.map_or(0, |colon| colon + 1)))?;

        self.note_default_goal(&targets)?;
        let (has_two_colons, is_grouped) = (after_second.is_some(), grouped.is_some());
        let mut rule = Written {
            targets,
            pattern,
            prerequisites,
            has_two_colons,
            is_grouped,
            lines: Vec::new(),
        };
        recipe.iter().for_each(|line| rule.add_line(line, b'\t'));
        Ok(Some(rule))
    }

    /// The files in an expanded list. A pattern that matches nothing stands for itself.
    pub(super) fn names(&mut self, text: &Text) -> Outcome<Vec<Item>> {
        if !words::is_inert(text) {
            self.refuse_value("the name of a file");
        }

        let mut names = Vec::new();
        for word in self.file_words(text).into_iter().filter(|word| word.text != Text::any()) {
            let word = Item { text: words::without_leading_dots(&word.text), ..word };
            if word.text.outline().contains(&b'\\') {
                self.refuse(format_args!("the backslash in {}", word.text));
            }
            if !has_wildcard(&word.text, false) {
                names.push(word);
                continue;
            }

            let matches = self.matches_of(&word);
            if matches.iter().any(|found| !found.text.is_tame()) {
                self.refuse_value("what a pattern matches");
            }
            if matches.iter().all(|found| found.loose) {
                names.push(Item { loose: word.loose || !matches.is_empty(), ..word });
            }
            names.extend(matches);
        }
        Ok(names)
    }

    fn prerequisites(&mut self, text: &Text) -> Outcome<Vec<Prerequisite>> {
        if self.rules.has(".SECONDEXPANSION") && text.outline().contains(&b'$') {
            self.refuse("a prerequisite that is expanded twice");
        }
        let bar = text.outline().iter().position(|&byte| byte == b'|').unwrap_or(text.len());

        let mut all = Vec::new();
        for (part, is_order_only) in [(text.slice(0..bar), false), (from(text, bar + 1), true)] {
            let names = self.names(&part)?.into_iter().filter(|name| !name.text.is(".WAIT"));
            all.extend(names.map(|name| Prerequisite { name, is_order_only }));
        }
        Ok(all)
    }

    fn note_default_goal(&mut self, targets: &[Item]) -> Outcome {
        if self.global(".DEFAULT_GOAL").is_some_and(|goal| !goal.value.is_empty()) {
            return Ok(());
        }
        let is_special = |name: &Text| name.starts_with(".") && !name.outline().contains(&b'/');
        let mut ordinary =
            targets.iter().take_while(|target| words::percent_in(&target.text).is_none());
        let Some(first) = ordinary.find(|target| !is_special(&target.text)) else {
            return Ok(());
        };

        let blank_escaped: Vec<Text> = first.text.split(b' ').collect();
        let goal = if first.loose { Text::any() } else { Text::joined(&blank_escaped, b"\\ ") };
        self.define(".DEFAULT_GOAL", Variable::simple(goal, Origin::File));
        Ok(())
    }

    fn assign_for(
        &mut self,
        targets: &[Item],
        assignment: &Assignment,
        modifiers: Modifiers,
    ) -> Outcome {
        if self.set_in_recipe.is_some() {
            self.refuse("a variable that a recipe sets for a target");
        }
        for target in targets {
            let mut assignment = assignment.clone();
            let is_pattern = words::percent_in(&target.text).is_some();
            if target.text.known().is_none() || is_pattern && target.loose {
                self.refuse_value("the target that a variable is set for");
            }

            // For a pattern, only `:=` is worked out now. For a loose target, it may not be set at all.
            if is_pattern && matches!(assignment.operator, Operator::Simple | Operator::PosixSimple)
            {
                let pieces: Vec<Text> = self.expand(&assignment.value)?.split(b'$').collect();
                assignment.value = Text::joined(&pieces, b"$$");
            }
            if is_pattern {
                self.rules.pattern_variables.push((target.text.clone(), assignment, modifiers));
                continue;
            }

            let mut scope = self.rules.scopes.remove(&target.text).unwrap_or_default();
            self.assign_in(&mut scope, &assignment, modifiers)?;
            if target.loose {
                for variable in Rc::make_mut(&mut scope).values_mut().flatten() {
                    variable.value = Text::any();
                }
            }
            self.rules.scopes.insert(target.text.clone(), scope);
            self.rules.mentioned.add(&target.text, Truth::Maybe);
        }
        Ok(())
    }

    /// Takes in a rule once its recipe is whole.
    pub(super) fn record(&mut self, written: Option<Written>) -> Outcome {
        let Some(Written { targets, pattern, prerequisites, has_two_colons, is_grouped, lines }) =
            written
        else {
            return Ok(());
        };
        if self.set_in_recipe.is_some() {
            return Err(not_followed(self.call, "a rule that a recipe defines"));
        }
        let recipe = (!lines.is_empty()).then(|| Recipe::Lines(lines.into()));

        let patterns =
            targets.iter().filter(|target| words::percent_in(&target.text).is_some()).count();
        if patterns > 0 {
            if patterns < targets.len()
                || pattern.is_some()
                || targets.iter().any(|target| target.loose)
            {
                return Err(not_followed(
                    self.call,
                    format_args!("the rule for {}", targets[0].text),
                ));
            }
            let targets = targets.into_iter().map(|target| target.text).collect();
            self.rules.replace_pattern(PatternRule {
                targets,
                prerequisites,
                recipe,
                is_terminal: has_two_colons,
            });
            return Ok(());
        }

        let group: Rc<[Item]> = if is_grouped { targets.as_slice().into() } else { [].into() };
        for target in targets {
            if !self.call.spend(1 + prerequisites.len() / 4) {
                break;
            }
            let (mut prerequisites, mut stem) = (prerequisites.clone(), None);
            if let Some(pattern) = &pattern {
                let (matches, found) = words::stem(pattern, &target.text);
                prerequisites.retain(|_| matches.is_possible());
                prerequisites.iter_mut().for_each(|needed| {
                    needed.name.text = words::with_stem(&needed.name.text, &found)
                });
                stem = Some(if matches.is_possible() { found } else { target.text.clone() });
            }

            self.note_special(&target.text);
            let (recipe, group, is_sure) = (recipe.clone(), Rc::clone(&group), !target.loose);
            self.rules.add(
                target.text,
                Rule { prerequisites, recipe, stem, group, is_sure, has_two_colons },
            );
        }
        Ok(())
    }

    fn note_special(&mut self, target: &Text) {
        if target.is(".POSIX") && !self.is_old() {
            for (name, value) in
                [("CC", "c99"), ("CFLAGS", "-O1"), ("ARFLAGS", "-rv"), (".SHELLFLAGS", "-ec")]
            {
                self.define(name, Variable::simple(value, Origin::Default));
            }
        }
    }
}
