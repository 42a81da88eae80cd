//! Expressions other than calls.

use std::rc::Rc;

use super::{Machine, Members};
use crate::programs::languages::python::library::{paths, strings};
use crate::programs::languages::python::syntax::tree::{Expr, Shape};
use crate::programs::languages::python::value::{Atom, Value};
use crate::value::Truth;

impl Machine<'_, '_, '_> {
    pub(super) fn evaluate(&mut self, expr: &Expr) -> Value {
        self.heap.site = std::ptr::from_ref(expr).addr();
        self.nested(|this| match expr {
            Expr::Call(callee, arguments) => this.call_expression(callee, arguments),
            Expr::Comprehension(all) if all.shape.is_some() => this.comprehension(all),
            Expr::Comprehension(all) => {
                this.deferred(|this| this.comprehension(all));
                Value::data()
            }
            Expr::Binary(operator, sides) => {
                let [left, right] = this.evaluate_all(sides);
                this.binary(operator, &left, &right)
            }
            _ => this.plain(expr),
        })
    }

    /// As [`Self::evaluate`], where a generator is used up on the spot.
    pub(super) fn evaluate_at_once(&mut self, expr: &Expr) -> Value {
        match expr {
            Expr::Comprehension(all) => self.nested(|this| this.comprehension(all)),
            _ => self.evaluate(expr),
        }
    }

    fn evaluate_all<const N: usize>(&mut self, all: &[Expr; N]) -> [Value; N] {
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
            Expr::Function(function) => self.define(*function),
            Expr::Unsupported(what) => self.refuse(&format!("`{what}`")),
            Expr::Opaque(parts) => {
                parts.iter().for_each(|it| drop(self.evaluate(it)));
                Value::data()
            }
            Expr::Yield(parts) => {
                let members = self.sequence(parts);
                self.escaped(&members.any())
            }
            Expr::Format(pieces) => self.concatenate(pieces),
            Expr::Attribute(subject, name) => {
                self.evaluate(subject).flat_map(|atom| self.attribute(atom, name))
            }
            Expr::Index(parts) => {
                let [subject, key] = self.evaluate_all(parts);
                self.index(&subject, &key)
            }
            Expr::Slice(parts) => {
                let [subject, bounds @ ..] = self.evaluate_all(parts);
                subject.flat_map(|atom| self.slice(atom, &bounds))
            }
            Expr::Compare(operator, sides) => {
                let [left, right] = self.evaluate_all(sides);
                self.compare(operator, &left, &right).into()
            }
            Expr::Not(inner) => (!self.evaluate(inner).truth()).into(),
            Expr::Logic { is_and, sides } => self.logic(*is_and, sides),
            Expr::Conditional(parts) => self.conditional(parts),
            Expr::Tuple(parts) => match self.sequence(parts) {
                members if members.is_exact => self.tuple(members.values),
                members => self.container(Shape::List, members),
            },
            Expr::Collection(shape, parts) => self.collection(*shape, parts),
            Expr::Walrus(name, value) => {
                let value = self.evaluate(value);
                self.assign_outside(&Expr::Name(name.clone()), &value);
                value
            }
            _ => self.refuse("`*` in an unusual place"),
        }
    }

    fn concatenate(&mut self, pieces: &[Expr]) -> Value {
        let mut all = Value::from(Atom::str(""));
        for piece in pieces {
            let piece = self.evaluate(piece);
            all = self.product(&all, &piece, |_, a, b| Atom::str(a.text().plus(b.text())).into());
        }
        all
    }

    fn logic(&mut self, is_and: bool, [left, right]: &[Expr; 2]) -> Value {
        let left = self.evaluate(left);
        let goes_on = Truth::from(is_and);
        let mut result = left.filter(|atom| atom.truth() != goes_on);
        if left.truth() != !goes_on {
            self.perhaps(|this| result = result.or(&this.evaluate(right)));
        }
        result
    }

    fn conditional(&mut self, [yes, test, no]: &[Expr; 3]) -> Value {
        let truth = self.evaluate(test).truth();
        let mut result = Value::default();
        for (side, _) in [(yes, truth), (no, !truth)].iter().filter(|it| it.1.is_possible()) {
            self.perhaps(|this| result = result.or(&this.evaluate(side)));
        }
        result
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

    fn collection(&mut self, shape: Shape, parts: &[Expr]) -> Value {
        if shape == Shape::Dict && parts.iter().any(|it| matches!(it, Expr::Spread(_))) {
            for part in parts {
                let value =
                    self.evaluate(if let Expr::Spread(inner) = part { inner } else { part });
                self.escape(&value);
            }
            return Value::data();
        }
        let members = self.sequence(parts);
        self.container(shape, members)
    }

    pub fn index(&mut self, subject: &Value, key: &Value) -> Value {
        let position = |length: usize| {
            let index = key.as_int()?;
            usize::try_from(if index < 0 { index + length as i64 } else { index }).ok()
        };
        subject.flat_map(|atom| match atom {
            Atom::Container(id) if self.shape(*id) == Shape::Dict => {
                let pairs = self.entries(*id).any();
                pairs.flat_map(|pair| match pair {
                    Atom::Tuple(pair) => match &pair[..] {
                        [own, value] if own.equals(key).is_possible() => value.clone(),
                        _ => Value::default(),
                    },
                    _ => self.escaped(key),
                })
            }
            Atom::Tuple(_) | Atom::Container(_) => {
                let members = self.members(&atom.clone().into());
                let at = position(members.values.len()).filter(|_| members.is_exact);
                at.map_or_else(
                    || members.any(),
                    |at| members.values.get(at).cloned().unwrap_or_default(),
                )
            }
            Atom::Library(name) if &**name == "os.environ" => {
                self.environment(key, &Value::default())
            }
            other => self.escaped(&key.or(&other.clone().into())),
        })
    }

    fn slice(&mut self, subject: &Atom, [start, end, step]: &[Value; 3]) -> Value {
        let range = |length: usize| {
            let bound = |value: &Value, default| match value.only()? {
                Atom::None => Some(default),
                Atom::Int(Some(at)) if *at < 0 => {
                    Some(length.saturating_sub(at.unsigned_abs() as usize))
                }
                Atom::Int(Some(at)) => Some(length.min(*at as usize)),
                _ => None,
            };
            let (start, end) = (bound(start, 0)?, bound(end, length)?);
            (step.only() == Some(&Atom::None)).then_some(start..end.max(start))
        };
        if let Atom::Tuple(_) | Atom::Container(_) = subject {
            let mut members = self.members(&subject.clone().into());
            match range(members.values.len()).filter(|_| members.is_exact) {
                Some(range) => members.values = members.values.drain(range).collect(),
                None => members.is_exact = false,
            }
            return self.container(Shape::List, members);
        }
        let text = subject.as_str().filter(|text| text.is_ascii());
        match text.and_then(|text| text.get(range(text.len())?)) {
            Some(part) => Atom::str(part).into(),
            None => self.escaped(&subject.clone().into()),
        }
    }

    fn compare(&mut self, operator: &str, left: &Value, right: &Value) -> Truth {
        self.spend(left.atoms().len() * right.atoms().len() / 16);
        match operator {
            "==" => left.equals(right),
            "is" if right.only() == Some(&Atom::None) => left.equals(right),
            "!=" => !left.equals(right),
            "is not" => !self.compare("is", left, right),
            "not in" => !self.compare("in", left, right),
            "in" => right.test(|whole| match (left.as_str(), whole) {
                (_, Atom::Tuple(_) | Atom::Container(_)) => {
                    let members = self.members(&whole.clone().into());
                    let found = members.values.iter().map(|it| it.equals(left)).max();
                    let found = found.unwrap_or(Truth::No);
                    if members.is_exact { found } else { found.and(Truth::Maybe) }
                }
                (Some(part), _) => {
                    whole.as_str().map_or(Truth::Maybe, |it| it.contains(part).into())
                }
                _ => Truth::Maybe,
            }),
            _ => Truth::Maybe,
        }
    }

    pub(super) fn binary(&mut self, operator: &str, left: &Value, right: &Value) -> Value {
        self.product(left, right, |this, left, right| match (operator, left, right) {
            ("+", Atom::Str(a), Atom::Str(b)) => Atom::Str(Rc::new(a.plus(&**b))).into(),
            ("+" | "-" | "*", Atom::Int(a), Atom::Int(b)) => {
                let compute = match operator {
                    "+" => i64::checked_add,
                    "-" => i64::checked_sub,
                    _ => i64::checked_mul,
                };
                Atom::Int(a.zip(*b).and_then(|(a, b)| compute(a, b))).into()
            }
            ("/", Atom::Path(_), Atom::Path(_) | Atom::Str(_))
            | ("/", Atom::Str(_), Atom::Path(_)) => {
                paths::path(&paths::join(&left.text(), &right.text())).into()
            }
            ("%", Atom::Str(_), _) => strings::percent(left, right).into(),
            ("format", _, _) => strings::padded(left, right.as_str().unwrap_or_default()).into(),
            ("+", Atom::Container(_) | Atom::Tuple(_), Atom::Container(_) | Atom::Tuple(_)) => {
                let mut members = this.members(&left.clone().into());
                members.append(this.members(&right.clone().into()));
                this.container(Shape::List, members)
            }
            _ => this.escaped(&Value::from_iter([left.clone(), right.clone()])),
        })
    }
}
