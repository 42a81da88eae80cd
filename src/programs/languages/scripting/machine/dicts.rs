//! Containers whose members are pairs of a key and a value.

use super::{Machine, Members};
use crate::programs::languages::scripting::tree::{Expr, Shape};
use crate::programs::languages::scripting::{Atom, Value};

/// The key and the value. A dict that has escaped holds [`Atom::Data`] in the place of pairs.
pub(super) fn halves(pair: &Value) -> [Value; 2] {
    [0, 1].map(|index| {
        pair.flat_map(|atom| match atom {
            Atom::Tuple(halves) => halves.get(index).cloned().unwrap_or_default(),
            _ => Value::data(),
        })
    })
}

pub(super) fn known_key(pair: &Value) -> Option<Value> {
    let [key, _] = halves(pair);
    let is_known = key.as_str().is_some() || key.as_int().is_some();
    (is_known || matches!(key.only(), Some(Atom::Library(_)))).then_some(key)
}

/// One entry of a dict that is being made.
pub struct Entry {
    pub key: Value,
    pub value: Value,
    pub is_sure: bool,
}

impl Entry {
    pub fn sure(key: &str, value: Value) -> Self {
        Self { key: Value::str(key), value, is_sure: true }
    }
}

impl Machine<'_, '_, '_> {
    /// An entry takes the place of earlier ones with its key.
    pub fn dict(&mut self, shape: Shape, entries: Vec<Entry>) -> Value {
        let mut kept: Vec<Entry> = Vec::new();
        for entry in entries {
            if !self.spend(1 + kept.len() / 16) {
                return Value::data();
            }
            if entry.is_sure && entry.key.as_str().is_some() {
                kept.retain(|earlier| earlier.key != entry.key);
            } else if entry.key.as_str().is_none() {
                for earlier in kept.iter_mut().filter(|it| it.key.equals(&entry.key).is_possible())
                {
                    earlier.value = earlier.value.or(&entry.value);
                }
            }
            kept.push(entry);
        }

        let site = self.heap.site;
        let pairs =
            kept.iter().map(|entry| self.tuple(vec![entry.key.clone(), entry.value.clone()]));
        let pairs = Members::exact(pairs.collect());
        let id = self.allocate(site, shape, pairs);
        let is_sure = |key: &Value| kept.iter().any(|entry| entry.is_sure && entry.key == *key);
        if kept.iter().any(|entry| !entry.is_sure) {
            self.heap.containers[id].exact = None;
            self.heap.containers[id].sure_keys.retain(is_sure);
        }
        Atom::Container(id).into()
    }

    pub(super) fn dict_literal(&mut self, parts: &[Expr]) -> Value {
        let (site, mut entries) = (self.heap.site, Vec::new());
        for part in parts {
            match part {
                Expr::Spread(inner) => {
                    let source = self.evaluate(inner);
                    entries.append(&mut self.entries_of(&source));
                }
                Expr::Tuple(pair) if pair.len() == 2 => {
                    let (key, value) = (self.evaluate(&pair[0]), self.evaluate(&pair[1]));
                    entries.push(Entry { key, value, is_sure: true });
                }
                other => drop(self.evaluate(other)),
            }
        }
        self.heap.site = site;
        self.dict(Shape::Dict, entries)
    }

    /// What a copy of `source` gets.
    pub fn entries_of(&mut self, source: &Value) -> Vec<Entry> {
        let mut entries: Vec<Entry> = Vec::new();
        for atom in source.atoms() {
            match atom {
                Atom::None | Atom::Null | Atom::Bool(_) => {}
                Atom::Container(id) if self.shape(*id).has_keys() => {
                    for [key, value] in self.entries(*id).values.iter().map(halves) {
                        // Equal keys are neighbours, as the pairs are sorted.
                        if let Some(last) = entries.last_mut().filter(|last| last.key == key) {
                            last.value = last.value.or(&value);
                            continue;
                        }
                        // An instance also holds what it inherits.
                        let is_own = source.only().is_some() && self.shape(*id) != Shape::Instance;
                        let is_sure = is_own && self.surely_has(*id, &key);
                        entries.push(Entry { key, value, is_sure });
                    }
                }
                _ if Self::is_environment(atom) => {
                    let (key, is_sure) = (atom.clone().into(), source.only().is_some());
                    entries.push(Entry { key, value: Value::data(), is_sure });
                }
                other => {
                    let value = self.escaped(&other.clone().into());
                    entries.push(Entry { key: Value::data(), value, is_sure: false });
                }
            }
        }
        entries
    }

    /// What the dict may hold under `key`, if it has that.
    pub fn look_up(&mut self, id: usize, key: &Value) -> Value {
        let pairs = self.entries(id).values;
        let matching = pairs.iter().map(halves).filter(|[own, _]| own.equals(key).is_possible());
        Value::any_of(matching.map(|[_, value]| value))
    }

    /// As [`Self::look_up`], with `default` where the key may be missing.
    pub fn look_up_or(&mut self, id: usize, key: &Value, default: &Value) -> Value {
        let found = self.look_up(id, key);
        if self.surely_has(id, key) { found } else { found.or(default) }
    }

    pub fn surely_has(&mut self, id: usize, key: &Value) -> bool {
        self.timing.note_container(id);
        let container = &self.heap.containers[id];
        let is_edited_dict = container.is_edited && self.shape(id).has_keys();
        let current = is_edited_dict.then(|| self.current(id)).flatten().unwrap_or_default();
        key.atoms().iter().cloned().map(Value::from).all(|key| {
            container.sure_keys.contains(&key) || current.iter().any(|pair| halves(pair)[0] == key)
        })
    }

    /// Allows for `container[key] = value`. [`Atom::Unset`] deletes.
    pub fn store_in(&mut self, id: usize, key: &Value, value: &Value) {
        if value.has(&Atom::Unset) {
            self.shrink(id);
        } else if self.shape(id).has_keys() {
            let pair = self.tuple(vec![key.clone(), value.clone()]);
            self.change(id, [pair]);
        } else {
            self.change(id, [value.clone()]);
        }
    }
}
