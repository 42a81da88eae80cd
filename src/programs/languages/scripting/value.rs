//! What an expression may evaluate to.

use std::rc::Rc;

use super::library::listing::Listing;
use super::tree::Name;
use crate::limits::MAX_SCRIPT_CANDIDATES;
use crate::programs::framework::common::words::is_among;
use crate::value::{Hole, Text, Truth};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Atom {
    /// Any object, even a path or a function that has [escaped](super::machine::Machine::escape).
    /// Only what is harmless for all of them may be done with it.
    Data,
    /// Python's `None`, and JavaScript's `undefined`.
    None,
    Null,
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
    /// Something that the library has made, by its kind, with what is known of it.
    Object(&'static str, Rc<[Value]>),
    Function(Rc<Closure>),
    /// One of the program's own modules.
    Module(usize),
    /// A module of the library, or something in one, by its full name.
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

    pub fn object(kind: &'static str, parts: impl IntoIterator<Item = Value>) -> Self {
        Self::Object(kind, parts.into_iter().collect())
    }

    /// The first part of an object of this kind.
    pub fn inside(&self, kind: &str) -> Option<&Value> {
        match self {
            Self::Object(own, parts) if *own == kind => parts.first(),
            _ => None,
        }
    }

    pub fn is_library(&self, name: &str) -> bool {
        matches!(self, Self::Library(own) if &**own == name)
    }

    /// Whether it is `None`, `undefined` or `null`.
    pub fn is_missing(&self) -> Truth {
        match self {
            Self::None | Self::Null => Truth::Yes,
            _ if self.may_be_anything() => Truth::Maybe,
            _ => Truth::No,
        }
    }

    /// An attribute that has not been looked into may be plain data.
    pub fn may_be_anything(&self) -> bool {
        matches!(self, Self::Data | Self::Library(_) | Self::Method(..))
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
            Self::None | Self::Null => Truth::No,
            Self::Bool(holds) => (*holds).into(),
            Self::Int(Some(number)) => (*number != 0).into(),
            Self::Str(text) if text.is_tame() => (!text.is_empty()).into(),
            Self::Object("bytes" | "enum member" | "record", _) => Truth::Maybe,
            Self::Path(_) | Self::Object(..) | Self::Function(_) | Self::Module(_) => Truth::Yes,
            _ => Truth::Maybe,
        }
    }

    pub fn equals(&self, other: &Self) -> Truth {
        match (self, other) {
            (Self::Str(a), Self::Str(b)) | (Self::Path(a), Self::Path(b)) => a.equals(b),
            (Self::Int(Some(a)), Self::Int(Some(b))) => (a == b).into(),
            (Self::Bool(a), Self::Bool(b)) => (a == b).into(),
            (Self::Module(a), Self::Module(b)) => (a == b).into(),
            (Self::None, Self::None) | (Self::Null, Self::Null) => Truth::Yes,
            (Self::None | Self::Null, one) | (one, Self::None | Self::Null) => {
                one.is_missing().and(Truth::Maybe)
            }
            _ => Truth::Maybe,
        }
    }
}

impl Value {
    pub fn data() -> Self {
        Atom::Data.into()
    }

    pub fn none() -> Self {
        Atom::None.into()
    }

    pub fn str(text: impl Into<Text>) -> Self {
        Atom::str(text).into()
    }

    /// A name or an argument. Bytes that are not UTF-8 are replaced or escaped on the way in.
    pub fn outside(text: Text) -> Self {
        if text.known().is_some() && text.as_str().is_none() {
            Self::data()
        } else {
            Self::str(text)
        }
    }

    pub fn int(number: usize) -> Self {
        Atom::Int(number.try_into().ok()).into()
    }

    pub fn library(name: &str) -> Self {
        Atom::Library(name.into()).into()
    }

    pub fn object(kind: &'static str, part: Self) -> Self {
        Atom::object(kind, [part]).into()
    }

    /// A promise of this value.
    pub fn promised(&self) -> Self {
        Self::object("promise", self.awaited())
    }

    pub fn awaited(&self) -> Self {
        self.flat_map(|atom| atom.inside("promise").cloned().unwrap_or_else(|| atom.clone().into()))
    }

    pub fn is_none(&self) -> bool {
        self.only() == Some(&Atom::None)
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
            Atom::Object(kind, parts) => Atom::object(kind, parts.iter().map(Self::widened)),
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
        if scalars > MAX_SCRIPT_CANDIDATES || atoms.first() == Some(&Atom::Data) {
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
#[derive(Clone, Default, PartialEq)]
pub struct Arguments {
    pub positional: Vec<Value>,
    pub keywords: Vec<(Name, Value)>,
    /// There may be any others, all of them [`Atom::Data`].
    pub is_open: bool,
    /// `this`
    pub receiver: Option<Value>,
    /// The name under which the function was found on it.
    pub method: Option<Name>,
    /// The caller waits for the promise at once.
    pub is_awaited: bool,
    /// The caller uses up the iterator at once.
    pub is_drained: bool,
}

impl Arguments {
    pub fn unknown() -> Self {
        Self { is_open: true, ..Self::default() }
    }

    pub fn of(positional: impl IntoIterator<Item = Value>) -> Self {
        Self { positional: positional.into_iter().collect(), ..Self::default() }
    }

    /// An argument that is `None` if it is left out.
    pub fn at(&self, position: usize) -> Value {
        self.get(position, "").unwrap_or_else(Value::none)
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
