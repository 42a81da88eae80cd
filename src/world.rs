//! What one reading of a command shares across all its branches: the view and the findings so far.

use std::any::Any;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;

use crate::analysis::{Effect, Op, Reason, Scope, Unknown};
use crate::context::Context;
use crate::jobs::Jobs;
use crate::limits::{MAX_EFFECTS, MAX_UNKNOWNS};
use crate::syntax::Span;
use crate::unlinks::{Fate, Manner, Unlinks};
use crate::unseen::Unseen;
use crate::value::{Hole, Text};
use crate::view::{Change, Cwd, Kinds, Place, View, glob_for};
use crate::work;

/// How much work goes into values that may turn out not to matter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effort {
    /// Globs and programs' output are left unknown. That settles most commands without a look at
    /// the disk.
    Quick,
    Full,
}

#[derive(Default)]
pub(crate) struct Findings {
    pub effects: Vec<Effect>,
    pub unknown: Vec<Unknown>,
    /// Positions in `effects`, if anything may outlive the command. Set at the end.
    pub late: Option<Vec<usize>>,
    /// Positions in `effects`, and whether an unknown part may meet the files. Set at the end.
    pub unlinking: Vec<(usize, bool)>,
    /// What else is destroyed if variables are empty. Set at the end.
    pub if_empty: Vec<Effect>,
    /// Where git may change a repository's state.
    pub repositories: Vec<PathBuf>,
    /// The position of each effect.
    seen: BTreeMap<(usize, Op, Scope, Place), usize>,
}

pub(crate) struct World<'c> {
    pub context: &'c Context,
    pub view: View<'c>,
    pub findings: Findings,
    pub jobs: Jobs,
    pub unlinks: Unlinks,
    pub unseen: Unseen,
    effort: Effort,
    /// Something was left unknown only for want of effort.
    skimped: bool,
    /// How many constructs around here stand for any number of rounds.
    pub repeating: usize,
    /// Entries that `find` has visited.
    pub walked: usize,
    /// How many of git's hooks are running around here.
    pub hook_depth: usize,
    /// How deep the Python and Node scripts stand that have started what is running.
    pub script_depth: usize,
    /// How deep the task runners around here have gone into their own files.
    pub task_depth: usize,
    /// A program around here reads what its child prints.
    pub is_captured: bool,
    /// Inside code from a string or a file, the part of the command that runs it.
    pub outer_span: Option<Span>,
    /// The latest code in another language, and what its parser made of it.
    pub last_parsed: Option<(Vec<u8>, Rc<dyn Any>)>,
    /// The budget has run out, and the answer says so.
    has_stopped: bool,
}

impl<'c> World<'c> {
    pub fn new(context: &'c Context, effort: Effort) -> Self {
        Self {
            context,
            view: View::new(context),
            findings: Findings::default(),
            jobs: Jobs::default(),
            unlinks: Unlinks::default(),
            unseen: Unseen::default(),
            effort,
            skimped: false,
            repeating: 0,
            walked: 0,
            hook_depth: 0,
            script_depth: 0,
            task_depth: 0,
            is_captured: false,
            outer_span: None,
            last_parsed: None,
            has_stopped: false,
        }
    }

    /// The world for another reading, with full effort.
    pub fn deepened(mut self) -> Self {
        self.view.restart(self.context);
        Self {
            view: self.view,
            last_parsed: self.last_parsed,
            ..Self::new(self.context, Effort::Full)
        }
    }

    /// Whether a costly value is to be worked out. If not, the caller leaves it unknown.
    pub fn goes_deep(&mut self) -> bool {
        self.skimped |= self.effort == Effort::Quick;
        self.effort == Effort::Full
    }

    /// Whether working out what was left unknown could make the answer tighter.
    pub fn effort_mattered(&self) -> bool {
        let Findings { effects, unknown, .. } = &self.findings;
        self.skimped
            && !work::is_spent()
            && (unknown.iter().any(|it| !matches!(it.reason, Reason::Program | Reason::Syntax))
                || effects.iter().any(|it| matches!(it.scope, Scope::Children { .. })))
    }

    /// Whether nothing so far was unknown. After an unknown part, the view may be out of date.
    pub fn is_complete(&self) -> bool {
        self.findings.unknown.is_empty()
    }

    /// Counts work. Once the budget is gone, says so and returns false: the caller must give up.
    pub fn spend(&mut self, steps: usize, span: Span) -> bool {
        if work::afford(steps.saturating_mul(work::STEP)) {
            return true;
        }
        if !std::mem::replace(&mut self.has_stopped, true) {
            let message = "analysis stopped here: the command takes too much work".to_owned();
            self.unknown(Reason::Limit, message, span, &Cwd::Unknown);
        }
        false
    }

    /// Ends the analysis of the text at `span`. The last piece of work may have been cut short.
    pub fn finish(mut self, span: Span) -> Findings {
        self.spend(0, span);

        if self.findings.unknown.iter().any(|unknown| unknown.reason == Reason::Limit) {
            self.jobs.abandon_all();
            self.unlinks.note_unknown(0);
        }
        let late = self.jobs.late_among(&self.findings.effects);
        self.findings.late = self.jobs.any_abandoned().then_some(late);

        let effects = self.findings.seen.iter().map(|((.., scope, place), at)| (*at, place, scope));
        // Those are told apart by their spelling.
        if !self.view.has_met_spellings() {
            self.findings.unlinking = self.unlinks.settle(effects, &mut self.view);
        }
        self.findings
    }

    /// Records what a file holds after a write.
    pub fn store(&mut self, place: &Place, text: &Text, append: bool) {
        if self.view.is_open(place) {
            return self.view.apply(place, Change::File(Text::any()));
        }
        if !append || text.is_empty() && self.view.kinds(place) == Kinds::MISSING {
            return self.view.apply(place, Change::File(text.clone()));
        }
        if self.repeating > 0 || text.as_hole() == Some(&Hole::Any) || !self.goes_deep() {
            return self.view.apply(place, Change::File(Text::any()));
        }
        let mut versions = self.view.contents(place);
        if self.view.kinds(place).may_be(Kinds::MISSING) {
            versions.push(Text::default());
        }
        for old in versions {
            self.view.apply(place, Change::File(old.plus(text)));
        }
    }

    /// How a change at `place` is listed, if it is.
    fn as_listed(&self, place: &Place, scope: Scope) -> Option<(Place, Scope)> {
        match place.split_at_symbol() {
            Some((parent, name)) if self.view.is_scratch(&parent.child(name)) => None,
            Some((parent, name)) => Some((parent, Scope::Children { pattern: glob_for(name) })),
            None => Some((place.clone(), scope)),
        }
    }

    /// Records that the enclosing jobs can write a file that was opened before they began.
    pub fn note_open_in_job(&mut self, file: &Place) {
        work::charge(work::STEP);
        for file in self.view.spellings(file).unwrap_or_else(|| vec![file.clone()]) {
            if let Some((place, scope)) = self.as_listed(&file, Scope::Entry)
                && let Some(path) = place.as_path()
            {
                self.jobs.note_change(path, &scope);
            }
        }
    }

    pub fn effect(
        &mut self,
        place: &Place,
        op: Op,
        scope: Scope,
        manner: Manner,
        by: &str,
        span: Span,
    ) {
        let Some(spellings) = self.view.spellings(place) else {
            return self.list(place, op, scope, manner, by, span);
        };
        for place in &spellings {
            self.list(place, op, scope.clone(), manner, by, span);
        }
    }

    fn list(&mut self, place: &Place, op: Op, scope: Scope, manner: Manner, by: &str, span: Span) {
        if !manner.only_unlinks && manner.fate != Fate::Spared {
            self.unlinks.note_touch(place, scope != Scope::Entry);
        }

        let Some((place, scope)) = self.as_listed(place, scope) else { return };
        let Some(path) = place.as_path() else { return };
        if self.findings.effects.len() >= MAX_EFFECTS {
            let message = format!("more than {MAX_EFFECTS} paths are changed");
            // Nothing more could be listed.
            work::charge(usize::MAX);
            self.has_stopped = true;
            return self.unknown(Reason::Limit, message, span, &Cwd::Unknown);
        }
        self.jobs.note_change(path, &scope);

        let span = self.outer_span.unwrap_or(span);
        let Findings { effects, seen, .. } = &mut self.findings;
        let key = (span.start, op, scope.clone(), place.clone());
        let position = *seen.entry(key).or_insert(effects.len());
        if position == effects.len() {
            work::charge(work::EFFECT + work::SCANNED_BYTE * place.as_bytes().len());
            let (path, by, span) = (path.to_owned(), by.to_owned(), span.start..span.end);
            effects.push(Effect { path, op, scope, by, span, is_destructive: false });
        }
        effects[position].is_destructive |= manner.fate.is_destructive();
        self.unlinks.note_effect(position, manner);
    }

    pub fn unknown(&mut self, reason: Reason, mut message: String, span: Span, cwd: &Cwd) {
        self.unlinks.note_unknown(self.unlinks.now());
        if matches!(reason, Reason::Value | Reason::Code) {
            self.unseen.note_missing_value();
        }

        // What is unknown once the budget is spent may be so for that reason alone.
        if !matches!(reason, Reason::Limit | Reason::Syntax) && !self.spend(1, span) {
            return;
        }
        let mut reason = reason;
        if reason == Reason::Value && self.view.is_exhausted() {
            reason = Reason::Limit;
            message.push_str(" (the budget for reading the file system ran out)");
        }
        let place = self.view.locate(cwd).map(|(place, _)| place);
        let cwd: Option<PathBuf> = place.and_then(|place| Some(place.as_path()?.to_owned()));
        let span = self.outer_span.unwrap_or(span);
        let span = span.start..span.end;
        let unknown = &mut self.findings.unknown;
        // One cause is enough for each part of the command, in each directory.
        let is_told =
            |told: &Unknown| told.span == span && told.reason == reason && told.cwd == cwd;
        if unknown.len() < MAX_UNKNOWNS && !unknown.iter().any(is_told) {
            unknown.push(Unknown { reason, message, span, cwd });
        }
    }
}
