//! What is known of a JavaScript value.

use std::rc::Rc;

use crate::value::{Hole, Text};

#[derive(Clone, Debug)]
pub(super) enum Value {
    /// Anything that the program can make without a [`Self::Builtin`].
    Plain,
    /// An array or object that the program made, with unknown contents.
    Own,
    /// Neither an object nor a function.
    Primitive,
    Undefined,
    Bool(bool),
    /// A whole number.
    Integer(Option<u32>),
    String(Rc<Text>),
    Collection(Rc<Collection>),
    /// An index into the machine's closures.
    Function(usize),
    /// Something of Node's, by its dotted name, such as `fs.rmSync`.
    Builtin(Rc<str>),
}

/// An array or object that nothing changes.
#[derive(Debug)]
pub(super) struct Collection {
    /// The syntax node that made it.
    pub site: usize,
    pub shape: Shape,
    pub items: Vec<Value>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    Array,
    /// An array of some of the items, in any order.
    Selection,
    /// An object, with the key of each item.
    Object(Vec<String>),
}

/// `x[key]` with an unknown key may be `x.constructor`, and so lead to `Function`, which runs any
/// text, or to a prototype. That is harmless as long as the result is only used as data.
#[derive(Default)]
pub(super) struct Hazards {
    pub reads_unknown_key: bool,
    /// The program calls a value that is not followed, stores one where it may get called, or
    /// changes an object that may not be its own.
    pub trusts_unknown_value: bool,
}

impl Value {
    pub fn string(text: impl Into<Text>) -> Self {
        Self::String(Rc::new(text.into()))
    }

    pub fn builtin(name: &str) -> Self {
        Self::Builtin(name.into())
    }

    /// What it becomes inside a template string.
    pub fn to_text(&self) -> Text {
        match self {
            Self::String(text) => Text::clone(text),
            Self::Integer(Some(number)) => number.to_string().into(),
            Self::Integer(None) => Hole::Digits.into(),
            _ => Text::any(),
        }
    }

    pub fn to_path(&self) -> Text {
        if let Self::String(text) = self { Text::clone(text) } else { Text::any() }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { text.as_str() } else { None }
    }

    pub fn truth(&self) -> Option<bool> {
        match self {
            Self::Undefined => Some(false),
            Self::Bool(holds) => Some(*holds),
            Self::String(text) => text.known().map(|bytes| !bytes.is_empty()),
            _ => None,
        }
    }

    /// Whether it may be a function whose code has not been seen.
    pub fn may_be_foreign(&self) -> bool {
        matches!(self, Self::Plain)
    }

    /// The items, if it is an array whose items are known.
    pub fn elements(&self) -> Option<&[Self]> {
        match self {
            Self::Collection(all) if !matches!(all.shape, Shape::Object(_)) => Some(&all.items),
            _ => None,
        }
    }

    /// The items, if their order is known too.
    pub fn sequence(&self) -> Option<&[Self]> {
        match self {
            Self::Collection(all) if all.shape == Shape::Array => Some(&all.items),
            _ => None,
        }
    }
}
