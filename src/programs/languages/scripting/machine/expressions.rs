//! Expressions other than calls.

use std::ops::Range;

use super::{Machine, Members};
use crate::programs::languages::scripting::tree::{Expr, Logic, Shape};
use crate::programs::languages::scripting::{Arguments, Atom, Value};
use crate::value::{Hole, Truth};

impl Machine<'_, '_, '_> {
    pub(super) fn evaluate(&mut self, expr: &Expr) -> Value {
        self.heap.site = std::ptr::from_ref(expr).addr();
        self.nested(|this| match expr {
            _ if !this.state.is_live() => Value::default(),
            Expr::Call(callee, arguments) => {
                this.call_expression(callee, arguments, Arguments::default())
            }
            Expr::Await(inner) => {
                let promised = match &**inner {
                    Expr::Call(callee, arguments) => this.call_expression(
                        callee,
                        arguments,
                        Arguments { is_awaited: true, ..Arguments::default() },
                    ),
                    other => this.evaluate(other),
                };
                promised.awaited()
            }
            Expr::Comprehension(all) if all.shape.is_some() => this.comprehension(all),
            Expr::Comprehension(all) => this.later(|this| {
                // Each use of a generator gets some of its members.
                let members = this.comprehension(all);
                let members = Members::loose(this.members(&members).values);
                this.container(Shape::List, members)
            }),
            Expr::Binary(operator, sides) => {
                let [left, right] = this.evaluate_all(sides);
                this.language().operate(this, operator, &left, &right)
            }
            _ => this.plain(expr),
        })
    }

    /// As [`Self::evaluate`], where a generator is used up on the spot.
    pub(super) fn evaluate_at_once(&mut self, expr: &Expr) -> Value {
        match expr {
            Expr::Comprehension(all) => self.nested(|this| this.comprehension(all)),
            Expr::Call(callee, given) => self.nested(|this| {
                this.heap.site = std::ptr::from_ref(expr).addr();
                this.call_expression(
                    callee,
                    given,
                    Arguments { is_drained: true, ..Arguments::default() },
                )
            }),
            _ => self.evaluate(expr),
        }
    }

    pub(super) fn evaluate_all<const N: usize>(&mut self, all: &[Expr; N]) -> [Value; N] {
        let site = self.heap.site;
        let values = all.each_ref().map(|it| self.evaluate(it));
        self.heap.site = site;
        values
    }

    fn plain(&mut self, expr: &Expr) -> Value {
        match expr {
            Expr::Name(name) => self.load(name),
            Expr::Str(text) => Atom::Str(text.clone()).into(),
            Expr::Int(number) => Atom::Int(Some(*number)).into(),
            Expr::Bool(holds) => Atom::Bool(*holds).into(),
            Expr::None => Atom::None.into(),
            Expr::Null => Atom::Null.into(),
            Expr::Builtin(name) => Value::library(name),
            Expr::Function(function) => self.define(*function),
            Expr::Unsupported(what) => self.refuse(&format!("`{what}`")),
            Expr::Opaque(parts) => {
                parts.iter().for_each(|it| drop(self.evaluate(it)));
                Value::data()
            }
            Expr::Yield(parts) => {
                let members = self.sequence(parts);
                self.jumps.yielded.extend(members.values);
                Value::data()
            }
            Expr::Format(pieces) => self.concatenate(pieces),
            Expr::Attribute(subject, name) => {
                let [subject] = self.evaluate_all(std::array::from_ref(&**subject));
                let arguments = Arguments::of([subject, Value::str(&**name)]);
                self.call_value(&Value::library("."), &arguments)
            }
            Expr::Index(parts) => {
                let [subject, key] = self.evaluate_all(parts);
                self.index(&subject, &key)
            }
            Expr::Slice(parts) => {
                let [subject, bounds @ ..] = self.evaluate_all(parts);
                subject.flat_map(|atom| self.slice(atom, &bounds))
            }
            Expr::Not(inner) => (!self.holds(inner)).into(),
            Expr::Logic(logic, sides) => self.logic(*logic, sides),
            Expr::Sequence(parts) => {
                parts.iter().fold(Value::none(), |_, part| self.evaluate(part))
            }
            Expr::Update(operator, sides) => self.update(operator, sides),
            Expr::Conditional(parts) => self.conditional(parts),
            Expr::Tuple(parts) => match self.sequence(parts) {
                members if members.is_exact => self.tuple(members.values),
                members => self.container(Shape::List, members),
            },
            Expr::Collection(shape, parts) if shape.has_keys() => self.dict_literal(parts),
            Expr::Collection(shape, parts) => {
                let members = self.sequence(parts);
                let id = self.allocate(self.heap.site, *shape, members);
                self.heap.containers[id].is_literal = true;
                Atom::Container(id).into()
            }
            Expr::Assign(sides) => {
                let [target, value] = &**sides;
                let value = self.evaluate(value);
                self.assign_outside(target, &value);
                value
            }
            _ => self.refuse("`*` in an unusual place"),
        }
    }

    fn concatenate(&mut self, pieces: &[Expr]) -> Value {
        let mut all = Value::from(Atom::str(""));
        for piece in pieces {
            let piece = self.evaluate(piece);
            all = self.concatenated(&all, &piece);
        }
        all
    }

    pub fn concatenated(&mut self, left: &Value, right: &Value) -> Value {
        let language = self.language();
        self.product(left, right, |_, a, b| Value::str(language.text(a).plus(language.text(b))))
    }

    pub(super) fn holds(&mut self, test: &Expr) -> Truth {
        let value = self.evaluate(test);
        self.truth(&value)
    }

    pub fn truth(&mut self, value: &Value) -> Truth {
        value.test(|atom| match atom {
            Atom::Container(id) => self.language().truth(self, *id),
            other => other.truth(),
        })
    }

    fn logic(&mut self, logic: Logic, [left, right]: &[Expr; 2]) -> Value {
        let left = self.evaluate(left);
        let mut kept = Vec::new();
        let goes_on = left.test(|atom| {
            let goes_on = match logic {
                Logic::And => self.truth(&atom.clone().into()),
                Logic::Or => !self.truth(&atom.clone().into()),
                Logic::OrIfMissing => atom.is_missing(),
            };
            kept.extend((goes_on != Truth::Yes).then(|| atom.clone()));
            goes_on
        });

        let mut result = Value::from_iter(kept);
        match goes_on {
            Truth::Yes => result = self.evaluate(right),
            Truth::Maybe => self.perhaps(|this| result = result.or(&this.evaluate(right))),
            Truth::No => {}
        }
        result
    }

    fn conditional(&mut self, [yes, test, no]: &[Expr; 3]) -> Value {
        match self.holds(test) {
            Truth::Yes => self.evaluate(yes),
            Truth::No => self.evaluate(no),
            Truth::Maybe => self.either(&[yes, no], |this, side| this.evaluate(side)),
        }
    }

    fn sequence(&mut self, parts: &[Expr]) -> Members {
        let site = self.heap.site;
        let mut members = Members::exact(Vec::new());
        for part in parts {
            if let Expr::Spread(inner) = part {
                let inner = self.evaluate_at_once(inner);
                members.append(self.members(&inner));
            } else {
                members.values.push(self.evaluate(part));
            }
        }
        self.heap.site = site;
        members
    }

    /// `subject[key]`
    pub fn index(&mut self, subject: &Value, key: &Value) -> Value {
        subject.flat_map(|atom| self.language().index(self, atom, key))
    }

    /// `start` and `end` count from the end if they are negative.
    pub fn slice(&mut self, subject: &Atom, [start, end, step]: &[Value; 3]) -> Value {
        let range = |length| bounds(length, start, end).filter(|_| step.is_none());
        if let Atom::Tuple(_) | Atom::Container(_) = subject {
            let mut members = self.members(&subject.clone().into());
            match range(members.values.len()).filter(|_| members.is_exact) {
                Some(range) => members.values = members.values.drain(range).collect(),
                None => members.is_exact = false,
            }
            return self.container(Shape::List, members);
        }

        // The start of a name is one too.
        let is_start = (start.is_none() || start.as_int() == Some(0)) && end.as_int() > Some(0);
        if is_start && step.is_none() && *subject == Atom::str(Hole::Name) {
            return subject.clone().into();
        }

        let text = subject.as_str().filter(|text| text.is_ascii());
        match text.and_then(|text| text.get(range(text.len())?)) {
            Some(part) => Value::str(part),
            None => self.escaped(&subject.clone().into()),
        }
    }

    /// Whether a loop over `whole` gets `member`.
    pub fn contains(&mut self, whole: &Atom, member: &Value) -> Truth {
        let members = self.members(&whole.clone().into());
        self.spend(members.values.len() * member.atoms().len() / 16);
        member.test(|atom| {
            let wanted = Value::from(atom.clone());
            let found = members.values.iter().map(|own| own.equals(&wanted)).max();
            let found = found.unwrap_or(Truth::No);
            let is_sure = matches!(whole, Atom::Container(id) if self.surely_has(*id, &wanted));
            if members.is_exact || is_sure { found } else { found.and(Truth::Maybe) }
        })
    }
}

fn bounds(length: usize, start: &Value, end: &Value) -> Option<Range<usize>> {
    let size = |at: &i64| usize::try_from(at.unsigned_abs()).unwrap_or(usize::MAX);
    let bound = |value: &Value, default| match value.only()? {
        Atom::None => Some(default),
        Atom::Int(Some(at)) if *at < 0 => Some(length.saturating_sub(size(at))),
        Atom::Int(Some(at)) => Some(length.min(size(at))),
        _ => None,
    };
    let (start, end) = (bound(start, 0)?, bound(end, length)?);
    Some(start..end.max(start))
}
