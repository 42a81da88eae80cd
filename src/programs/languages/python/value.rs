//! What a Python expression may evaluate to.

use std::rc::Rc;

use super::syntax::tree::Name;
use crate::limits::MAX_PYTHON_CANDIDATES;
use crate::programs::framework::common::words::is_among;
use crate::value::{Hole, Text, Truth};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Atom {
    /// Any object, even a path or a function that has [escaped](super::machine::Machine::escape).
    /// Only what is harmless for all of them may be done with it.
    Data,
    None,
    Bool(bool),
    Int(Option<i64>),
    Str(Rc<Text>),
    /// A `pathlib.Path`, as it prints.
    Path(Rc<Text>),
    /// In a variable: that it may have no value.
    Unset,
    Tuple(Rc<[Value]>),
    /// A list, set or dict, by its place in the heap.
    Container(usize),
    Listing(Rc<Listing>),
    /// A `TemporaryDirectory` or `NamedTemporaryFile`.
    Temporary {
        path: Rc<Text>,
        is_dir: bool,
    },
    Function(Rc<Closure>),
    /// A module, or something in one, by its full name.
    Library(Name),
    /// An attribute that may be a method.
    Method(Rc<Atom>, Name),
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Closure {
    pub function: usize,
    pub scope: usize,
    /// One for each parameter.
    pub defaults: Vec<Value>,
}

/// An iterator that reads directories as it goes.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Listing {
    pub query: Query,
    pub root: Text,
    pub cwd: Value,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Query {
    Names,
    Glob { pattern: String, recursive: bool },
    PathGlob(String),
    Walk,
}

/// One of several atoms. With none, the code cannot get here.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Value(Rc<[Atom]>);

impl Atom {
    pub fn str(text: impl Into<Text>) -> Self {
        Self::Str(Rc::new(text.into()))
    }

    pub fn pair(first: impl Into<Value>, second: impl Into<Value>) -> Self {
        Self::Tuple([first.into(), second.into()].into())
    }

    /// Whether [`Atom::Data`] can stand for it with no more ado.
    pub fn is_scalar(&self) -> bool {
        *self < Self::Unset
    }

    /// What `str` makes of it.
    pub fn text(&self) -> Text {
        match self {
            Self::Str(text) | Self::Path(text) => Text::clone(text),
            Self::Int(Some(number)) => number.to_string().into(),
            Self::Int(None) => Hole::Digits.into(),
            _ => Text::any(),
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Self::Str(text) = self { text.as_str() } else { None }
    }

    pub fn truth(&self) -> Truth {
        match self {
            Self::None => Truth::No,
            Self::Bool(holds) => (*holds).into(),
            Self::Int(Some(number)) => (*number != 0).into(),
            Self::Str(text) if text.is_tame() => (!text.is_empty()).into(),
            Self::Path(_) => Truth::Yes,
            _ => Truth::Maybe,
        }
    }

    pub fn equals(&self, other: &Self) -> Truth {
        match (self, other) {
            (Self::Str(a), Self::Str(b)) | (Self::Path(a), Self::Path(b)) => a.equals(b),
            (Self::Int(Some(a)), Self::Int(Some(b))) => (a == b).into(),
            (Self::None, Self::None) => Truth::Yes,
            (Self::None, Self::Str(_) | Self::Path(_))
            | (Self::Str(_) | Self::Path(_), Self::None) => Truth::No,
            _ => Truth::Maybe,
        }
    }
}

impl Value {
    pub fn data() -> Self {
        Atom::Data.into()
    }

    pub fn atoms(&self) -> &[Atom] {
        &self.0
    }

    pub fn only(&self) -> Option<&Atom> {
        self.0.first().filter(|_| self.0.len() == 1)
    }

    pub fn as_str(&self) -> Option<&str> {
        self.only()?.as_str()
    }

    pub fn as_int(&self) -> Option<i64> {
        if let Atom::Int(number) = self.only()? { *number } else { None }
    }

    pub fn has(&self, atom: &Atom) -> bool {
        self.0.binary_search(atom).is_ok()
    }

    pub fn or(&self, other: &Self) -> Self {
        if self == other {
            return self.clone();
        }
        self.0.iter().chain(other.atoms()).cloned().collect()
    }

    pub fn map(&self, change: impl FnMut(&Atom) -> Atom) -> Self {
        self.0.iter().map(change).collect()
    }

    pub fn flat_map(&self, mut change: impl FnMut(&Atom) -> Self) -> Self {
        match self.only() {
            Some(atom) => change(atom),
            None => Self::any_of(self.0.iter().map(change)),
        }
    }

    pub fn any_of(values: impl IntoIterator<Item = Self>) -> Self {
        let mut values = values.into_iter().fuse();
        match [values.next(), values.next()] {
            [Some(only), None] => only,
            first => {
                let mut atoms = Vec::new();
                first
                    .into_iter()
                    .flatten()
                    .chain(values)
                    .for_each(|it| atoms.extend_from_slice(&it.0));
                atoms.into_iter().collect()
            }
        }
    }

    pub fn filter(&self, keep: impl Fn(&Atom) -> bool) -> Self {
        Self(self.0.iter().filter(|atom| keep(atom)).cloned().collect())
    }

    pub fn test(&self, test: impl FnMut(&Atom) -> Truth) -> Truth {
        self.0.iter().map(test).reduce(Truth::join).unwrap_or(Truth::Maybe)
    }

    pub fn truth(&self) -> Truth {
        self.test(Atom::truth)
    }

    pub fn equals(&self, other: &Self) -> Truth {
        self.test(|a| other.test(|b| a.equals(b)))
    }

    /// The value with its strings and numbers forgotten, so that a loop cannot change it further.
    pub fn widened(&self) -> Self {
        self.map(|atom| match atom {
            Atom::Int(_) => Atom::Int(None),
            Atom::Str(_) | Atom::Path(_) => Atom::Data,
            Atom::Tuple(members) => Atom::Tuple(members.iter().map(Self::widened).collect()),
            other => other.clone(),
        })
    }
}

impl FromIterator<Atom> for Value {
    fn from_iter<I: IntoIterator<Item = Atom>>(atoms: I) -> Self {
        let mut atoms = atoms.into_iter().fuse();
        let mut atoms: Vec<Atom> = match [atoms.next(), atoms.next()] {
            [Some(only), None] => return only.into(),
            first => first.into_iter().flatten().chain(atoms).collect(),
        };
        atoms.sort();
        atoms.dedup();
        if atoms.contains(&Atom::Int(None)) {
            atoms.retain(|atom| !matches!(atom, Atom::Int(Some(_))));
        }
        let scalars = atoms.partition_point(Atom::is_scalar);
        if scalars > MAX_PYTHON_CANDIDATES || atoms.first() == Some(&Atom::Data) {
            atoms.splice(..scalars, [Atom::Data]);
        }
        Self(atoms.into())
    }
}

impl From<Atom> for Value {
    fn from(atom: Atom) -> Self {
        Self([atom].into())
    }
}

impl From<Truth> for Value {
    fn from(truth: Truth) -> Self {
        match truth {
            Truth::Maybe => Self([Atom::Bool(false), Atom::Bool(true)].into()),
            sure => Atom::Bool(sure == Truth::Yes).into(),
        }
    }
}

/// The arguments of a call.
#[derive(Clone, Default)]
pub struct Arguments {
    pub positional: Vec<Value>,
    pub keywords: Vec<(Name, Value)>,
    /// There may be any others, all of them [`Atom::Data`].
    pub is_open: bool,
}

impl Arguments {
    pub fn unknown() -> Self {
        Self { is_open: true, ..Self::default() }
    }

    pub fn keyword(&self, name: &str) -> Option<Value> {
        let given = self.keywords.iter().find(|it| &*it.0 == name).map(|it| it.1.clone());
        given.or_else(|| self.is_open.then(Value::data))
    }

    pub fn get(&self, position: usize, name: &str) -> Option<Value> {
        self.positional.get(position).cloned().or_else(|| self.keyword(name))
    }

    /// An argument without which the call fails.
    pub fn need(&self, position: usize, name: &str) -> Value {
        self.get(position, name).unwrap_or_else(Value::data)
    }

    /// The arguments, if they are all positional.
    pub fn plain(&self) -> Option<&[Value]> {
        (!self.is_open && self.keywords.is_empty()).then_some(&self.positional)
    }

    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.positional.iter().chain(self.keywords.iter().map(|it| &it.1))
    }

    /// Whether there are no more than these.
    pub fn fit(&self, positional: usize, keywords: &str) -> bool {
        !self.is_open
            && self.positional.len() <= positional
            && self.keywords.iter().all(|it| is_among(&*it.0, keywords))
    }
}
