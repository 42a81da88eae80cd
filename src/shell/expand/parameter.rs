//! What a parameter holds, before any operator works on it.

use super::assign::position;
use crate::analysis::Reason;
use crate::expansion::arithmetic::Subscript as Index;
use crate::shell::dialect::Difference;
use crate::shell::state::Value;
use crate::shell::variables::is_name;
use crate::shell::{Attempt, Shell};
use crate::syntax::{Fallback, Operation, Parameter, Subscript};
use crate::unseen::ARGUMENTS;
use crate::value::{Hole, Item, Text};

#[derive(Clone, Debug)]
pub(super) enum Found {
    Unset,
    One(Text),
    /// With `star`, quotes make one field of them.
    Many {
        items: Vec<Item>,
        star: bool,
    },
    /// Any text, or unset.
    Unknown,
}

impl From<Option<&Text>> for Found {
    fn from(text: Option<&Text>) -> Self {
        text.map_or(Self::Unset, |text| Self::One(text.clone()))
    }
}

impl Shell<'_, '_> {
    pub(super) fn find_parameter(&mut self, parameter: &Parameter) -> Attempt<Found> {
        let name = parameter.name.as_str();
        let found = match &parameter.subscript {
            None => self.find_by_name(name),
            Some(Subscript::Index(word)) => {
                let earlier = self.state.variables.clone();
                let index = self.expand_subscript(word)?;
                let index = self.index_into(name, &index);
                match parameter.operation {
                    // The subscript of an unset array is skipped.
                    Operation::Length if !self.variable(name).value.is_array() => {
                        self.doubt_changes_since(&earlier);
                    }
                    Operation::Fallback { kind: Fallback::Assign, .. }
                        if earlier != self.state.variables =>
                    {
                        self.unknown(Reason::Value, "this subscript may be evaluated twice");
                    }
                    Operation::None => {}
                    _ if self.may(Difference::EvaluatesSubscriptTwice)
                        && earlier != self.state.variables =>
                    {
                        self.give_up_on(Difference::EvaluatesSubscriptTwice, Reason::Value);
                    }
                    _ => {}
                }
                self.find_element(name, &index)
            }
            // With an operator, `${!a[@]}` is no longer the keys: the elements name a variable.
            Some(_) if parameter.indirect && !matches!(parameter.operation, Operation::None) => {
                Found::Unknown
            }
            Some(all) => {
                let value = self.value(name);
                // To zsh, a name that is not set is no empty array.
                if value == Value::Unset && self.takes(Difference::OwnArrays) {
                    return Ok(Found::Unset);
                }
                let items = if parameter.indirect { keys(&value) } else { value.items() };
                return Ok(Found::Many { items, star: matches!(all, Subscript::Star) });
            }
        };
        Ok(if parameter.indirect { self.find_indirectly(&found) } else { found })
    }

    fn find_by_name(&mut self, name: &str) -> Found {
        let arguments = self.state.arguments.clone();
        let is_argument = name.starts_with(|first| matches!(first, '@' | '*' | '1'..='9'));
        if is_argument && arguments.first() == Some(&Item::anything()) {
            self.world.unseen.note_read(ARGUMENTS);
        }

        match name {
            "@" | "*" => Found::Many { items: arguments.to_vec(), star: name == "*" },
            "#" => Found::One(count(&arguments)),
            "?" | "$" => Found::One(Hole::Digits.into()),
            "!" if !self.can_afford(256) => Found::Unknown,
            "!" if self.choose(2) == 0 => Found::One(Hole::Digits.into()),
            "!" => Found::Unset,
            "-" => Found::One(Text::any()),
            _ => match name.parse::<usize>() {
                Ok(0) => Found::One(self.own_name()),
                Ok(position) => self.find_nth(&arguments, position - 1),
                Err(_) => match self.value(name) {
                    Value::Unset => Found::Unset,
                    Value::Scalar(text) => Found::One(Text::clone(&text)),
                    array if array.is_array() && self.takes(Difference::OwnArrays) => {
                        Found::Many { items: array.items(), star: true }
                    }
                    array => self.element_of(&array, &first_index(&array)),
                },
            },
        }
    }

    /// `$0`. In zsh it changes with each function and file.
    pub(super) fn own_name(&self) -> Text {
        match &self.state.definitions.shell_name {
            _ if self.nesting.can_return && self.may(Difference::RenamesItself) => Text::any(),
            Some(name) => name.clone(),
            None if self.may(Difference::StartsAsUserLeftIt) => Text::any(),
            None => Text::any().plus("bash"),
        }
    }

    fn find_nth(&mut self, items: &[Item], index: usize) -> Found {
        let sure = items.iter().take_while(|item| !item.loose).count();
        if index < sure || sure == items.len() {
            return items.get(index).map(|item| &item.text).into();
        }
        self.find_any_of(&items[sure..])
    }

    fn find_any_of(&mut self, items: &[Item]) -> Found {
        if items.contains(&Item::anything()) || !self.can_afford(items.len() + 1) {
            return Found::Unknown;
        }
        items.get(self.choose(items.len() + 1)).map(|item| &item.text).into()
    }

    /// What the text between an array's brackets means.
    pub(in crate::shell) fn index_into(&mut self, name: &str, text: &Text) -> Index {
        match self.value(name).is_keyed() {
            true => Index::Key(text.clone()),
            false => {
                let index = Index::Number(self.arithmetic(text));
                self.as_this_shell_counts(index)
            }
        }
    }

    pub(super) fn find_element(&mut self, name: &str, index: &Index) -> Found {
        let value = self.value(name);
        match index {
            Index::Number(Some(number @ 0..))
                if value.is_array() && self.takes(Difference::OwnArrays) =>
            {
                let is_dense = value.is_dense();
                match number {
                    0 => Found::Unset,
                    _ => self.element_of(&value, &Index::Number(is_dense.then_some(number - 1))),
                }
            }
            // There, a scalar's elements are its characters.
            _ if matches!(value, Value::Scalar(_)) && self.takes(Difference::OwnArrays) => {
                Found::Unknown
            }
            index => self.element_of(&value, index),
        }
    }

    pub(super) fn element_of(&mut self, value: &Value, index: &Index) -> Found {
        match (value, index) {
            (Value::Unset, _) => Found::Unset,
            (Value::Scalar(text), Index::Number(Some(number @ 0..))) => {
                (*number == 0).then_some(&**text).into()
            }
            (Value::Indexed(map), Index::Number(Some(number))) => {
                position(map, *number).and_then(|at| map.get(&at)).into()
            }
            (Value::Keyed(map), Index::Key(key)) if key.known().is_some() => {
                map.get(key.outline()).into()
            }
            (Value::Bag { items, keyed: false }, Index::Number(Some(number @ 0..))) => {
                self.find_nth(items, usize::try_from(*number).unwrap_or(usize::MAX))
            }
            _ => self.find_any_of(&value.items()),
        }
    }

    /// `${!name}`, given what `name` holds.
    fn find_indirectly(&mut self, holder: &Found) -> Found {
        let name = match holder {
            Found::One(name) => name.as_str(),
            Found::Unset => Some(""),
            _ => None,
        };
        match name {
            Some(name) if name.ends_with("[@]") && is_name(&name.as_bytes()[..name.len() - 3]) => {
                Found::Many { items: self.value(&name[..name.len() - 3]).items(), star: false }
            }
            Some(name) if is_name(name.as_bytes()) || name.parse::<usize>().is_ok() => {
                self.find_by_name(name)
            }
            Some(name) if !name.contains('[') => {
                self.may_abort();
                Found::Many { items: vec![Item::anything()], star: false }
            }
            _ => {
                self.unknown(
                    Reason::Code,
                    "this indirect name may hold a subscript that runs code",
                );
                Found::Unknown
            }
        }
    }
}

/// The element that an array's bare name means.
pub(super) fn first_index(array: &Value) -> Index {
    if array.is_keyed() { Index::Key("0".into()) } else { Index::Number(Some(0)) }
}

pub(super) fn count(items: &[Item]) -> Text {
    match items.iter().any(|item| item.loose) {
        true => Hole::Digits.into(),
        false => items.len().to_string().into(),
    }
}

fn keys(value: &Value) -> Vec<Item> {
    match value {
        Value::Unset => Vec::new(),
        Value::Scalar(_) => vec![Item::sure("0")],
        Value::Indexed(map) => map.keys().map(|key| Item::sure(key.to_string())).collect(),
        Value::Keyed(map) => map
            .keys()
            .map(|key| Item { text: key.as_slice().into(), loose: map.len() > 1 })
            .collect(),
        Value::Bag { keyed: false, .. } => vec![Item::loose(Hole::Digits)],
        _ => vec![Item::anything()],
    }
}
