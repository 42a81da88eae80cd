//! Assignments to variables, to arrays and to their elements.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::parameter::{Found, first_index};
use super::tilde::{Tildes, has_later_tilde};
use crate::expansion::arithmetic::Subscript;
use crate::shell::dialect::Difference;
use crate::shell::state::{Nature, Value};
use crate::shell::{Aborted, Attempt, Shell};
use crate::syntax::{ArrayElement, Assignment, Part, Span};
use crate::value::{Item, Text};

/// One member of `(a [5]=b [k]+=c)`, expanded.
#[derive(Clone, Debug)]
pub(in crate::shell) struct Element {
    index: Option<Text>,
    append: bool,
    item: Item,
}

impl From<Item> for Element {
    fn from(item: Item) -> Self {
        Self { index: None, append: false, item }
    }
}

/// The arrays among the arguments of `declare`, by the span of the word that holds each.
pub(in crate::shell) type Elements = Vec<(Span, Vec<Element>)>;

impl Shell<'_, '_> {
    pub(in crate::shell) fn assign(&mut self, assignment: &Assignment) -> Attempt<()> {
        let Assignment { name, index, append, value, .. } = assignment;
        let is_done = match value.parts.as_slice() {
            [Part::Array(elements)] => {
                let elements = self.expand_elements(elements)?;
                index.is_none() && self.set_array(name, &elements, *append)
            }
            _ => {
                let text = self.expand_assigned(value)?;
                let index = index.as_ref().map(|word| self.expand_subscript(word)).transpose()?;
                self.assign_text(name, index.as_ref(), text, *append)
            }
        };
        if is_done { Ok(()) } else { Err(Aborted) }
    }

    /// `name[index]+=text`, with or without the index and the `+`. False if that is refused.
    pub(in crate::shell) fn assign_text(
        &mut self,
        name: &str,
        index: Option<&Text>,
        text: Text,
        append: bool,
    ) -> bool {
        let Some(index) = index else {
            let may_be_array = self.variable(name).value.is_array();
            return match append || may_be_array {
                true => self.set_first_element(name, text, append),
                false => self.set_text(name, text),
            };
        };
        let index = self.index_into(name, index);
        let text = self.element_text(name, &index, text, append);
        self.set_element(name, &index, text)
    }

    fn element_text(&mut self, name: &str, index: &Subscript, text: Text, append: bool) -> Text {
        let value = self.value(name);
        let is_plain = self.variable(name).nature == Nature::Plain;
        // Zsh appends to another element, and converts none.
        if value.is_array()
            && (!is_plain || append && !value.is_keyed())
            && self.takes(Difference::OwnArrays)
        {
            return Text::any();
        }
        let old = match append.then(|| self.element_of(&value, index)) {
            None | Some(Found::Unset) => return self.convert(name, text),
            Some(Found::One(old)) => old,
            Some(_) => Text::any(),
        };
        let is_sum = self.variable(name).nature == Nature::Integer && !old.is_empty();
        self.convert(
            name,
            if is_sum {
                Text::from("(").plus(old).plus(")+(").plus(text).plus(")")
            } else {
                old.plus(text)
            },
        )
    }

    /// Sets what `$name` gives, and leaves the other elements of an array.
    pub(in crate::shell) fn set_first_element(
        &mut self,
        name: &str,
        text: Text,
        append: bool,
    ) -> bool {
        let value = self.value(name);
        let index = first_index(&value);
        if value.is_array() && self.takes(Difference::OwnArrays) {
            return self.set_value(name, Value::Unknown);
        }
        let text = self.element_text(name, &index, text, append);
        match value {
            Value::Unknown => self.set_value(name, Value::Unknown),
            array if array.is_array() => self.set_element(name, &index, text),
            _ => self.set_value(name, Value::scalar(text)),
        }
    }

    pub(super) fn set_element(&mut self, name: &str, index: &Subscript, text: Text) -> bool {
        let old = self.value(name);
        // Zsh counts from 1, and fills gaps with empty elements.
        if !old.is_keyed() && self.takes(Difference::OwnArrays) {
            let items = old.items().into_iter().chain([Item::sure(text), Item::sure("")]);
            let is_array = old.is_array() || old == Value::Unset;
            let new = if is_array { Value::bag(items, false) } else { Value::Unknown };
            return self.set_value(name, new);
        }
        match with_element(old, index, Item::sure(text)) {
            Some(value) => self.set_value(name, value),
            None => false,
        }
    }

    pub(super) fn expand_elements(&mut self, elements: &[ArrayElement]) -> Attempt<Vec<Element>> {
        let mut expanded = Vec::new();
        for ArrayElement { index, append, value } in elements {
            let Some(index) = index else {
                let args = self.expand_words(std::slice::from_ref(value))?;
                // Here a `~` does not count after `=`, as it does in a command's words.
                if value.is_assignment() && has_later_tilde(value) {
                    expanded.push(Item::anything().into());
                    continue;
                }
                expanded.extend(args.iter().map(|arg| Element::from(arg.item())));
                continue;
            };
            let index = Some(self.expand_subscript(index)?);
            // Bash 5.2 leaves a `~` here alone, if the array is associative.
            let has_tilde = value.bare_start().starts_with(b"~") || has_later_tilde(value);
            let tildes =
                if has_tilde && self.choose(2) == 1 { Tildes::Nowhere } else { Tildes::InList };
            let mut text = self.text_of(&value.parts, tildes)?;
            // Braces make ordinary words of it, but only in an indexed array.
            if value.parts.iter().any(|part| matches!(part, Part::Bare(it) if it.contains(&b'{'))) {
                expanded.push(Item::anything().into());
                text = Text::any();
            }
            expanded.push(Element { index, append: *append, item: Item::sure(text) });
        }
        Ok(expanded)
    }

    /// `name=(…)` or `name+=(…)`. False if that is refused.
    pub(in crate::shell) fn set_array(
        &mut self,
        name: &str,
        elements: &[Element],
        append: bool,
    ) -> bool {
        let old = if append { self.value(name) } else { self.variable(name).value };
        if !matches!(self.variable(name).nature, Nature::Plain | Nature::Readonly)
            && self.takes(Difference::ElementsIgnoreAttributes)
        {
            self.may_abort();
            return self.set_value(name, Value::Unknown);
        }
        let keyed = old.is_keyed();
        // A variable that is no longer followed may be an associative array.
        let is_lost = old == Value::Unknown && self.state.variables.visible.contains_key(name);
        let is_integer = self.variable(name).nature == Nature::Integer;
        let mut value = match old {
            _ if !append && keyed => Value::Keyed(Rc::default()),
            Value::Scalar(text) if append => Value::list(vec![Item::sure(&*text)]),
            old if append && old != Value::Unset => old,
            _ => Value::list(Vec::new()),
        };
        let mut next = match &value {
            Value::Indexed(map) => {
                map.last_key_value().map_or(Some(0), |(last, _)| last.checked_add(1))
            }
            _ => None,
        };
        for Element { index, append, item } in elements {
            let has_formula = index.as_ref().is_some_and(|it| !keyed && !it.is_number());
            let calculates = has_formula || is_integer && !item.text.is_number();
            if has_formula && is_lost || calculates && !self.spend(value.size()) {
                value = Value::Unknown;
            }
            // Arithmetic sees the elements that are there so far.
            if calculates && !self.set_value(name, value.clone()) {
                return false;
            }
            let mut item = Item { text: self.convert(name, item.text.clone()), ..*item };
            let index = match index {
                Some(key) if keyed => Subscript::Key(key.clone()),
                Some(_) if self.takes(Difference::OwnArrays) => {
                    return self.set_value(name, Value::Unknown);
                }
                Some(index) => {
                    let index = Subscript::Number(self.arithmetic(index));
                    self.as_this_shell_counts(index)
                }
                // These are keys and values in turn, and are not split.
                None if keyed => return self.set_value(name, Value::bag([Item::anything()], true)),
                None if next.is_none() || item.loose => {
                    value = pushed(value, item);
                    next = None;
                    continue;
                }
                None => Subscript::Number(next),
            };
            if *append {
                item.text = Text::any();
            }
            if let Subscript::Number(number) = index {
                next = number.filter(|number| *number >= 0).and_then(|it| it.checked_add(1));
            }
            value = with_element(value, &index, item).unwrap_or(Value::Unknown);
        }
        self.set_value(name, value)
    }
}

/// The array with one more item at its end.
fn pushed(array: Value, item: Item) -> Value {
    let mut items = match array {
        Value::Bag { items, .. } => items,
        dense if dense.is_dense() => dense.items().into(),
        Value::Unknown => return Value::Unknown,
        sparse => Item::all_loose(sparse.items()).into(),
    };
    Rc::make_mut(&mut items).push(item);
    Value::Bag { items, keyed: false }
}

/// `None` if the index is out of range.
fn with_element(value: Value, index: &Subscript, item: Item) -> Option<Value> {
    Some(match (value, index) {
        (Value::Unknown, _) => Value::Unknown,
        (value @ (Value::Unset | Value::Scalar(_)), _) => {
            return with_element(Value::list(value.items()), index, item);
        }
        (Value::Indexed(mut map), Subscript::Number(Some(number))) => {
            let at = position(&map, *number)?;
            Rc::make_mut(&mut map).insert(at, item.text);
            Value::Indexed(map)
        }
        (Value::Keyed(mut map), Subscript::Key(key)) if key.known().is_some() => {
            Rc::make_mut(&mut map)
                .insert(key.known().filter(|key| !key.is_empty())?.to_vec(), item.text);
            Value::Keyed(map)
        }
        (value, _) => Value::bag(value.items().into_iter().chain([item]), value.is_keyed()),
    })
}

/// A negative index counts from the end.
pub(in crate::shell) fn position(map: &BTreeMap<i64, Text>, index: i64) -> Option<i64> {
    let end = map.last_key_value().map_or(0, |(last, _)| last.saturating_add(1));
    Some(if index < 0 { end + index } else { index }).filter(|at| *at >= 0)
}
