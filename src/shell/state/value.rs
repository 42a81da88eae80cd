//! Variables, their values and their scopes.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::SharedMap;
use crate::value::{Item, Text, Truth};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::shell) enum Value {
    Unset,
    Scalar(Rc<Text>),
    Indexed(Rc<BTreeMap<i64, Text>>),
    Keyed(Rc<BTreeMap<Vec<u8>, Text>>),
    /// An array of which only the elements are known, not their indices or keys.
    Bag {
        items: Rc<Vec<Item>>,
        keyed: bool,
    },
    /// One of several, none of which is a `OneOf`. Reading the variable picks one.
    OneOf(Rc<Vec<Value>>),
    /// Anything, or unset.
    Unknown,
}

impl Value {
    pub fn scalar(text: impl Into<Text>) -> Self {
        Self::Scalar(Rc::new(text.into()))
    }

    /// An indexed array that starts at 0.
    pub fn list(items: Vec<Item>) -> Self {
        match items.iter().any(|item| item.loose) {
            true => Self::Bag { items: Rc::new(items), keyed: false },
            false => {
                Self::Indexed(Rc::new((0..).zip(items.into_iter().map(|it| it.text)).collect()))
            }
        }
    }

    /// An array that holds any of the items, in any order.
    pub fn bag(items: impl IntoIterator<Item = Item>, keyed: bool) -> Self {
        Self::Bag { items: Rc::new(Item::all_loose(items)), keyed }
    }

    /// Any value of the same kind: what an assignment does depends on that.
    pub fn forgotten(&self) -> Self {
        if self.is_array() { Self::bag([Item::anything()], self.is_keyed()) } else { Self::Unknown }
    }

    pub fn is_keyed(&self) -> bool {
        matches!(self, Self::Keyed(_) | Self::Bag { keyed: true, .. })
    }

    pub fn is_array(&self) -> bool {
        matches!(self, Self::Indexed(_) | Self::Keyed(_) | Self::Bag { .. })
    }

    /// Whether it is an indexed array with no gaps.
    pub fn is_dense(&self) -> bool {
        matches!(self, Self::Indexed(map) if map.keys().copied().eq(0..map.len() as i64))
    }

    pub fn candidates(&self) -> &[Self] {
        match self {
            Self::OneOf(values) => values,
            value => std::slice::from_ref(value),
        }
    }

    /// `"${name[@]}"`. The order of an associative array is the shell's secret.
    pub fn items(&self) -> Vec<Item> {
        match self {
            Self::Unset => Vec::new(),
            Self::Scalar(text) => vec![Item::sure(&**text)],
            Self::Indexed(map) => map.values().map(Item::sure).collect(),
            Self::Keyed(map) if map.len() == 1 => map.values().map(Item::sure).collect(),
            Self::Keyed(map) => map.values().map(Item::loose).collect(),
            Self::Bag { items, .. } => items.to_vec(),
            Self::OneOf(_) | Self::Unknown => vec![Item::anything()],
        }
    }

    /// How many elements it has room for: the measure of what a copy costs.
    pub fn size(&self) -> usize {
        match self {
            Self::Indexed(map) => map.len(),
            Self::Keyed(map) => map.len(),
            Self::Bag { items, .. } => items.len(),
            _ => 1,
        }
    }

    /// A value that stands for all of `values`. With `widen`, their texts become one.
    pub fn join<'a>(values: impl IntoIterator<Item = &'a Self>, widen: bool) -> Self {
        let mut all: BTreeSet<&Self> = values.into_iter().flat_map(Self::candidates).collect();
        if all.contains(&Self::Unknown) {
            return Self::Unknown;
        }
        if all.len() > 1 && all.iter().any(|value| value.is_array()) {
            let keyed = all.iter().filter(|value| value.is_keyed()).count();
            return match keyed == 0 || keyed == all.len() {
                true => Self::bag(all.iter().flat_map(|value| value.items()), keyed > 0),
                false => Self::Unknown,
            };
        }
        let mut joined: Vec<Self> = all.take(&Self::Unset).into_iter().cloned().collect();
        if widen && all.len() > 1 {
            let texts = all.iter().flat_map(|value| value.items()).map(|item| item.text);
            joined.extend(texts.reduce(|a, b| a.widen(&b)).map(Self::scalar));
        } else {
            joined.extend(all.into_iter().cloned());
        }
        if joined.len() == 1 { joined.remove(0) } else { Self::OneOf(Rc::new(joined)) }
    }
}

/// What happens to a value that is assigned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::shell) enum Nature {
    Plain,
    Integer,
    Lower,
    Upper,
    Readonly,
    Unsure,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::shell) struct Variable {
    pub value: Value,
    pub exported: Truth,
    pub nature: Nature,
}

impl Variable {
    pub fn plain(value: Value) -> Self {
        Self { value, exported: Truth::No, nature: Nature::Plain }
    }

    pub fn exported(value: Value) -> Self {
        Self { exported: Truth::Yes, ..Self::plain(value) }
    }

    pub fn join(all: &[Self], widen: bool) -> Self {
        let nature = all.iter().map(|it| it.nature);
        Self {
            value: Value::join(all.iter().map(|it| &it.value), widen),
            exported: all.iter().map(|it| it.exported).reduce(Truth::join).unwrap_or(Truth::No),
            nature: nature
                .reduce(|a, b| if a == b { a } else { Nature::Unsure })
                .unwrap_or(Nature::Plain),
        }
    }
}

/// What a function's locals, or the assignments in front of a command, hide.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::shell) struct Frame {
    pub is_function: bool,
    pub hidden: BTreeMap<Rc<str>, Option<Variable>>,
}

impl Frame {
    pub fn hides(&self, name: &str) -> bool {
        self.hidden.contains_key(name)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::shell) struct Variables {
    /// Those that the command has touched, as they are seen from here.
    pub visible: SharedMap<Rc<str>, Variable>,
    pub frames: Vec<Frame>,
    /// The others come from the request's environment.
    pub inherits: bool,
    /// A name that is found nowhere is surely unset.
    pub is_whole: bool,
}

impl Variables {
    pub fn new(is_whole: bool) -> Self {
        Self { visible: SharedMap::default(), frames: Vec::new(), inherits: true, is_whole }
    }

    pub fn put(&mut self, name: &str, variable: Option<Variable>) {
        match variable {
            Some(variable) => self.visible.insert(name.into(), variable),
            None => self.visible.remove(name),
        }
    }

    pub fn enter(&mut self, is_function: bool) {
        self.frames.push(Frame { is_function, hidden: BTreeMap::new() });
    }

    pub fn leave(&mut self) {
        for (name, variable) in self.frames.pop().into_iter().flat_map(|frame| frame.hidden) {
            self.put(&name, variable);
        }
    }

    /// Makes a name the frame's own, and says whether it was not yet.
    pub fn hide(&mut self, name: &str, frame: usize) -> bool {
        let (outer, inner) = self.frames.split_at_mut(frame + 1);
        if outer[frame].hidden.contains_key(name) {
            return false;
        }
        let further_in = inner.iter_mut().find_map(|frame| frame.hidden.remove(name));
        let hidden = further_in.unwrap_or_else(|| self.visible.get(name).cloned());
        outer[frame].hidden.insert(name.into(), hidden);
        true
    }

    pub fn function_frame(&self) -> Option<usize> {
        self.frames.iter().rposition(|frame| frame.is_function)
    }
}
