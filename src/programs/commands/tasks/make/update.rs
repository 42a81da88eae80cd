//! From the goals to the recipes that may run.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::recipe::Job;
use super::rules::{Prerequisite, Recipe, Rule};
use super::variables::{Scope, Variable};
use super::{Make, words};
use crate::programs::commands::tasks::files::{missing, not_followed};
use crate::programs::{Outcome, Stop};
use crate::value::{Item, Text, Truth};
use crate::view::Follow;
use crate::work;

/// What has been done in one reading.
#[derive(Default)]
pub(super) struct Progress {
    /// The variables from the command line, as they are passed on.
    pub overrides: BTreeMap<String, Variable>,
    /// Options that the makefile has added.
    pub late_letters: String,
    /// Included files that are needed and were not found.
    pub lacking: Vec<Text>,
    /// How often `$(eval)` has been called.
    pub evaluations: usize,
    /// Whether each target may have been out of date. It is made once for each list of targets
    /// whose variables it may inherit.
    done: BTreeMap<(Text, Vec<Text>), bool>,
    /// The targets that are being made, outermost first.
    path: Vec<Text>,
    /// Those of them that have variables.
    owners: Vec<Text>,
    jobs: Vec<Job>,
    /// The jobs may run in another order.
    is_unordered: bool,
}

/// One way to make a target.
#[derive(Default)]
struct Plan {
    prerequisites: Vec<Prerequisite>,
    recipe: Option<Recipe>,
    stem: Option<Text>,
    /// Other targets that the recipe makes.
    group: Vec<Item>,
    has_two_colons: bool,
}

impl Make<'_, '_, '_> {
    /// Says whether a recipe may have run. Options such as `-n` do not hold for these.
    pub(super) fn remake_makefiles(&mut self) -> Outcome<bool> {
        let names: Vec<Item> =
            self.makefiles.iter().filter(|name| !name.is("-")).map(Item::sure).collect();
        let letters = self.flags.letters.clone();
        self.flags.letters.retain(|letter| !"nqt".contains(letter));
        let outcome = self.update_jobs(&names);
        self.flags.letters = letters;

        let jobs = outcome?;
        if let Some(name) =
            self.progress.lacking.iter().find(|name| !jobs.iter().any(|job| job.target == **name))
        {
            return Err(missing(self.call, name));
        }
        Ok(jobs.iter().any(|job| job.is_due))
    }

    pub(super) fn update_all(&mut self, goals: &[Item]) -> Outcome {
        self.update_jobs(goals).map(drop)
    }

    fn update_jobs(&mut self, goals: &[Item]) -> Outcome<Vec<Job>> {
        goals.iter().for_each(|goal| self.rules.mentioned.add(&goal.text, Truth::Maybe));
        for goal in goals {
            self.update_along_path(&mut goal.text.clone())?;
        }

        // Side by side, each job may see what any other does.
        let mut jobs = std::mem::take(&mut self.progress.jobs);
        if jobs.len() > 1 && (self.flags.is_parallel || self.progress.is_unordered) {
            jobs.iter_mut().for_each(|job| job.is_due = true);
            self.run_until_settled(&jobs)?;
        }

        for job in jobs.iter().filter(|job| job.is_due && !self.flags.skips_recipes()) {
            if self.rules.intermediate.holds(&job.target).is_possible() {
                self.call.remove(&job.target);
            }
        }
        Ok(jobs)
    }

    /// Says whether the target may have been out of date.
    fn update(&mut self, target: &Text) -> Outcome<bool> {
        let key = (target.clone(), self.progress.owners.clone());
        if let Some(was_stale) = self.progress.done.get(&key) {
            return Ok(*was_stale);
        }
        if self.progress.path.contains(target) {
            return Err(not_followed(
                self.call,
                format_args!("the circle of rules through {target}"),
            ));
        }
        if !target.is_tame() {
            self.refuse_value("a target");
            return Ok(true);
        }
        if target.starts_with("-l") || target.ends_with(")") {
            self.refuse(format_args!("the library {target}"));
        }

        let (outer_scopes, outer_owners) = (self.scopes.len(), self.progress.owners.len());
        self.progress.path.push(target.clone());
        let outcome = self.deeper(|make| {
            make.enter_scopes(target)?;
            let plans = make.plans(target)?;
            plans
                .into_iter()
                .try_fold(false, |was_stale, plan| Ok(make.follow(target, plan)? || was_stale))
        });
        self.progress.path.pop();
        self.progress.owners.truncate(outer_owners);
        self.scopes.truncate(outer_scopes);

        let was_stale = outcome?;
        self.progress.done.insert(key, was_stale);
        Ok(was_stale)
    }

    fn enter_scopes(&mut self, target: &Text) -> Outcome {
        let mut fitting = Vec::new();
        for entry in self.rules.pattern_variables.clone() {
            match words::stem(&entry.0, target) {
                (Truth::Maybe, _) => self.refuse_value("the target that a variable is set for"),
                (Truth::Yes, stem) if !stem.is_empty() || self.is_old() => fitting.push(entry),
                _ => {}
            }
        }
        // After make 3.81, a longer pattern wins.
        if !fitting.is_sorted_by_key(|(pattern, ..)| pattern.len()) && !self.is_old() {
            fitting.sort_by_key(|(pattern, ..)| pattern.len());
        }

        // They are set apart from the variables of the targets that need this one.
        let (mut of_patterns, outer) = (Rc::new(Scope::new()), std::mem::take(&mut self.scopes));
        let outcome = fitting.iter().try_for_each(|(_, assignment, modifiers)| {
            self.assign_in(&mut of_patterns, assignment, *modifiers)
        });
        self.scopes = outer;
        outcome?;

        if target.known().is_none()
            && self.rules.scopes.keys().any(|own| own.equals(target).is_possible())
        {
            self.refuse_value("the target that a variable is set for");
        }
        let own = [Some(of_patterns), self.rules.scopes.get(target).cloned()];
        let before = self.scopes.len();
        self.scopes.extend(own.into_iter().flatten().filter(|scope| !scope.is_empty()));
        self.progress.owners.extend((self.scopes.len() > before).then(|| target.clone()));
        Ok(())
    }

    /// Every way in which make may make the target.
    fn plans(&mut self, target: &Text) -> Outcome<Vec<Plan>> {
        let rules: Vec<_> = self
            .rules
            .explicit
            .get(target)
            .into_iter()
            .map(|(rule, is_sure)| (is_sure && rule.is_sure, rule))
            .collect();
        if !rules.iter().any(|(_, rule)| rule.has_two_colons) {
            return self.plans_from(target, &rules);
        }

        let mut plans = Vec::new();
        for rule in rules.chunks(1) {
            plans.extend(
                self.plans_from(target, rule)?
                    .into_iter()
                    .map(|plan| Plan { has_two_colons: true, ..plan }),
            );
        }
        Ok(plans)
    }

    /// `rules` are merged into one, and each says whether it surely applies.
    fn plans_from(&mut self, target: &Text, rules: &[(bool, Rc<Rule>)]) -> Outcome<Vec<Plan>> {
        let mut plans = Vec::new();
        for (index, (is_sure, rule)) in
            rules.iter().enumerate().rev().filter(|(_, (_, rule))| rule.recipe.is_some())
        {
            let stem = rules.iter().rev().find_map(|(_, rule)| rule.stem.clone());
            let prerequisites = merged(rules, Some(index));
            plans.push(Plan {
                prerequisites,
                recipe: rule.recipe.clone(),
                stem,
                group: rule.group.to_vec(),
                ..Plan::default()
            });
            if *is_sure || work::is_spent() {
                return Ok(plans);
            }
        }

        let explicit = merged(rules, None);
        if self.rules.phony.holds(target) != Truth::Yes {
            let found = self.find_implicit(target, &explicit)?;
            for found in found.matches {
                found
                    .prerequisites
                    .iter()
                    .for_each(|needed| self.rules.mentioned.add(&needed.name.text, Truth::Maybe));
                let group = found.rule.targets.iter().filter(|_| found.rule.targets.len() > 1);
                plans.push(Plan {
                    prerequisites: [found.prerequisites.as_slice(), &explicit].concat(),
                    recipe: found.rule.recipe.clone(),
                    group: group
                        .map(|pattern| Item::sure(words::with_stem(pattern, &found.stem)))
                        .collect(),
                    stem: Some(found.stem),
                    has_two_colons: false,
                });
            }
            if found.truth == Truth::Yes {
                return Ok(plans);
            }
        }

        let is_target = rules.iter().any(|(is_sure, _)| *is_sure)
            || self.rules.phony.holds(target) == Truth::Yes;
        let recipe = self.rules.recipe_of(&".DEFAULT".into()).filter(|_| !is_target);
        plans.push(Plan { prerequisites: explicit, recipe, ..Plan::default() });
        Ok(plans)
    }

    /// Says whether the target may be out of date.
    fn follow(&mut self, target: &Text, plan: Plan) -> Outcome<bool> {
        let Plan { mut prerequisites, recipe, stem, group, has_two_colons } = plan;
        prerequisites.retain(|needed| needed.name.text != *target);
        self.progress.is_unordered |=
            prerequisites.iter().filter(|needed| needed.name.loose).count() > 1;

        let is_missing = self.call.kinds(target, Follow::Yes).exists() != Truth::Yes;
        let is_forced = self.flags.has('B') && recipe.is_some()
            || has_two_colons && prerequisites.is_empty()
            || !group.is_empty();
        let mut is_stale = is_missing || is_forced || self.rules.phony.holds(target).is_possible();

        for needed in &mut prerequisites {
            let was_stale = self.update_along_path(&mut needed.name.text)?;
            is_stale |= !needed.is_order_only
                && (was_stale || !self.call.is_surely_as_new(target, &needed.name.text));
        }
        for other in group.iter().filter(|other| other.text != *target) {
            for (rule, _) in self.rules.explicit.get(&other.text) {
                rule.prerequisites
                    .iter()
                    .filter(|needed| needed.name.text != *target)
                    .try_for_each(|needed| self.update(&needed.name.text).map(drop))?;
            }
        }

        let has_inputs = prerequisites.iter().any(|needed| !needed.is_order_only);
        if let Some(recipe) = recipe.filter(|_| is_stale || has_inputs) {
            let (target, scopes) = (target.clone(), self.scopes.clone());
            let job = Job { target, prerequisites, recipe, stem, group, scopes, is_due: is_stale };
            if job.is_due {
                self.run_job(&job);
            }
            self.progress.jobs.push(job);
        }
        if work::is_spent() { Err(Stop::Done) } else { Ok(is_stale) }
    }

    /// Also changes the name to where `VPATH` finds the file. That is only followed for a file that
    /// nothing makes, since one that is remade goes by its own name again.
    fn update_along_path(&mut self, name: &mut Text) -> Outcome<bool> {
        let is_here = self.call.kinds(name, Follow::Yes).exists();
        let elsewhere = self
            .in_search_path(name)
            .filter(|_| is_here != Truth::Yes && self.rules.phony.holds(name) != Truth::Yes);
        let was_stale = self.update(name)?;
        let Some((path, is_there)) = elsewhere else { return Ok(was_stale) };

        let mut has_rule = false;
        for name in [&*name, &path] {
            has_rule |= self
                .plans(name)?
                .iter()
                .any(|plan| plan.recipe.is_some() || !plan.prerequisites.is_empty());
        }
        if has_rule || is_here != Truth::No || is_there != Truth::Yes {
            self.refuse(format_args!("the search for {name} along VPATH"));
        }
        *name = path;
        Ok(false)
    }
}

/// The prerequisites, if the recipe is that of the rule at `chosen`. Those of a rule with a recipe
/// go in front.
fn merged(rules: &[(bool, Rc<Rule>)], chosen: Option<usize>) -> Vec<Prerequisite> {
    let (mut front, mut back) = (Vec::new(), Vec::new());
    for (index, (is_sure, rule)) in rules.iter().enumerate() {
        let is_sure = *is_sure || chosen == Some(index);
        let own = rule.prerequisites.iter().map(|needed| Prerequisite {
            name: Item { text: needed.name.text.clone(), loose: needed.name.loose || !is_sure },
            is_order_only: needed.is_order_only,
        });

        match rule.recipe {
            None => back.extend(own),
            Some(_) if Some(index) <= chosen => front.extend(own.rev()),
            Some(_) => {}
        }
    }
    front.reverse();
    front.append(&mut back);
    front
}
