//! Loops and comprehensions.

use std::collections::BTreeSet;
use std::mem::{replace, take};

use super::variables::State;
use super::{Machine, Members};
use crate::limits::{MAX_SCRIPT_CANDIDATES, MAX_SCRIPT_STEPS, MAX_SETTLING_ROUNDS};
use crate::programs::languages::scripting::library::listing::Query;
use crate::programs::languages::scripting::tree::{Block, Clause, Comprehension, Expr, Shape};
use crate::programs::languages::scripting::{Atom, Value};
use crate::value::Truth;

/// Rounds after which what still changes loses its detail.
const PRECISE_ROUNDS: usize = 2;

impl Machine<'_, '_, '_> {
    pub(super) fn with_loop(&mut self, otherwise: &Block, run: impl FnOnce(&mut Self)) {
        let outer = (take(&mut self.jumps.broken), take(&mut self.jumps.continued));
        run(self);
        let broken = replace(&mut self.jumps.broken, outer.0);
        self.jumps.continued = outer.1;
        self.block(otherwise);
        self.join(broken);
    }

    pub(super) fn round(&mut self, body: &Block) {
        self.block(body);
        let continued = take(&mut self.jumps.continued);
        self.join(continued);
    }

    pub(super) fn repeat_while(&mut self, test: &Expr, body: &Block, step: &Block) {
        let mut ended = State::default();
        let mut round = |this: &mut Self| {
            let truth = this.holds(test);
            if truth != Truth::Yes {
                ended.join(this.state.clone());
            }
            if truth.is_possible() {
                this.round(body);
                this.block(step);
            } else {
                this.stop();
            }
            truth
        };

        // While the test is decided, the rounds are known one by one.
        let is_counted = !self.is_trial && !matches!(test, Expr::Bool(_) | Expr::Int(_));
        for _ in 0..if is_counted { MAX_SCRIPT_CANDIDATES } else { 0 } {
            if !self.is_live() || self.steps > MAX_SCRIPT_STEPS / 4 || round(self) != Truth::Yes {
                break;
            }
        }
        self.settle(&mut |this| {
            this.perhaps(|this| _ = round(this));
            false
        });
        self.state = ended;
    }

    /// Gives whether each member had one round, in order.
    pub fn for_each(&mut self, source: &Value, body: &mut dyn FnMut(&mut Self, &Value)) -> bool {
        if let Some(Atom::Listing(listing)) = source.only()
            && listing.query == (Query::Walk { is_top_down: true })
            && self.walk_each(listing, body)
        {
            return false;
        }

        // What a loop uses up, such as a file, is only asked once.
        let is_object = source.atoms().iter().any(|atom| matches!(atom, Atom::Object("file", _)));
        let source = &if is_object { self.copy_of(source, Shape::List) } else { source.clone() };

        let mut members = self.members(source);
        if members.is_exact && members.values.len() <= MAX_SCRIPT_CANDIDATES {
            let mut before = self.state.clone();
            let ((), assigned) = self.watch(|this| {
                for member in &members.values {
                    if this.state.is_live() {
                        body(this, member);
                    }
                }
            });
            if self.members(source) == members {
                return true;
            }
            before.allow(&assigned);
            self.join(before);
        }
        // The body may add to what it loops over.
        let mut seen = BTreeSet::from_iter(take(&mut members.values));
        self.settle(&mut |this| {
            for member in &seen {
                this.perhaps(|this| body(this, member));
            }
            let count = seen.len();
            seen.extend(this.members(source).values);
            seen.len() > count
        });
        false
    }

    /// Runs code that may as well be skipped.
    pub fn perhaps(&mut self, run: impl FnOnce(&mut Self)) {
        if self.state.is_live() && self.spend(1) {
            let skipped = self.state.clone();
            run(self);
            self.join(skipped);
        }
    }

    /// Repeats `round` until it changes nothing, and does not ask for more.
    pub(super) fn settle(&mut self, round: &mut dyn FnMut(&mut Self) -> bool) {
        let (scopes, was_widening) = (self.scopes.len(), self.heap.is_widening);
        self.heap.loops += 1;
        self.call.set_repeating(true);
        let is_settled = (0..MAX_SETTLING_ROUNDS).any(|count| {
            self.heap.is_widening = was_widening || count > PRECISE_ROUNDS;
            let before = self.state.clone();
            let versions = (self.heap.version, self.call.view_version());
            let wants_more = round(self);
            let moved = self.state.moved_on(&before, scopes, count >= PRECISE_ROUNDS);
            !wants_more && !moved && versions == (self.heap.version, self.call.view_version())
        });
        self.call.set_repeating(false);
        self.heap.loops -= 1;
        self.heap.is_widening = was_widening;
        if !is_settled {
            self.give_up();
        }
    }

    pub(super) fn comprehension(&mut self, all: &Comprehension) -> Value {
        let mut found = Members::exact(Vec::new());
        let site = std::ptr::from_ref(all).addr();
        let scope = self.scope_inside(self.enclosing(), site, None);

        // The first source is evaluated outside the new scope.
        let Some(Clause::For(_, source)) = all.clauses.first() else { return Value::data() };
        let source = self.evaluate(source);
        self.in_scope(scope, |this| this.clauses(all, 0, Some(source), &mut found));
        self.heap.site = site;
        self.container(all.shape.unwrap_or(Shape::List), found)
    }

    fn clauses(
        &mut self,
        all: &Comprehension,
        at: usize,
        source: Option<Value>,
        found: &mut Members,
    ) {
        self.nested(|this| match all.clauses.get(at) {
            None => found.values.push(this.evaluate(&all.member)),
            Some(Clause::If(test)) => {
                let truth = this.holds(test);
                found.is_exact &= truth != Truth::Maybe;
                if truth.is_possible() {
                    this.perhaps(|this| this.clauses(all, at + 1, None, found));
                }
            }
            Some(Clause::For(target, expr)) => {
                let source = source.unwrap_or_else(|| this.evaluate(expr));
                let is_exact = this.for_each(&source, &mut |this, member| {
                    if this.launch.may_be_python2 && all.shape == Some(Shape::List) {
                        this.perhaps(|this| this.assign_outside(target, member));
                    }
                    this.assign(target, member);
                    // What takes a generator's members may stop at any of them.
                    this.perhaps(|this| this.clauses(all, at + 1, None, found));
                });
                found.is_exact &= is_exact;
            }
        });
    }

    /// Assigns in the function or module around any comprehensions.
    pub(super) fn assign_outside(&mut self, target: &Expr, value: &Value) {
        let is_comprehension = |id: &usize| {
            let scope = &self.scopes[*id];
            scope.function.is_none() && scope.locals.is_none() && scope.parent != Some(0)
        };
        let outer = self.chain(self.scope).into_iter().find(|id| !is_comprehension(id));
        let outer = outer.unwrap_or(self.scope);
        let inner = replace(&mut self.scope, outer);
        self.assign(target, value);
        self.scope = inner;
    }
}
