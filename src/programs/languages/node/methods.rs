//! Methods of strings, arrays and other values that the program can make.

use super::machine::Machine;
use super::value::{Shape, Value};
use crate::programs::framework::common::parse_tree::Node;
use crate::programs::framework::common::words::is_among;
use crate::value::Text;

/// Standard methods that call none of their arguments.
const WITHOUT_CALLBACK: &str = "at add charAt charCodeAt codePointAt concat delete digest endsWith
    entries equals exec fill flat get getTime has includes indexOf isDirectory isFile
    isSymbolicLink join keys lastIndexOf localeCompare match matchAll normalize padEnd padStart pop
    push repeat reverse search set shift slice splice split startsWith subarray substr substring test
    toFixed toISOString toLocaleString toLowerCase toPrecision toString toUpperCase trim trimEnd
    trimStart unshift update values";

/// Those that call their first argument.
const WITH_CALLBACK: &str = "catch every filter finally find findIndex findLast flatMap forEach map
    reduce some sort toSorted";

/// The language's own ways from a plain value to `Function`, a prototype or a caller's arguments.
pub(super) fn leads_outside(property: &str) -> bool {
    property.starts_with("__")
        || is_among(property, "constructor prototype caller callee arguments")
}

/// Whether a property of this name may be called without a look at what it holds.
pub(super) fn is_called_by_name(property: &str) -> bool {
    let hooks = "valueOf toJSON then next return replace replaceAll __proto__";
    [WITHOUT_CALLBACK, WITH_CALLBACK, hooks].iter().any(|names| is_among(property, names))
}

impl<'t> Machine<'t, '_, '_> {
    pub fn call_method(
        &mut self,
        site: Node<'t>,
        object: &Value,
        key: &Value,
        args: Option<&[Value]>,
    ) -> Value {
        self.check_key(key);
        let name = key.as_str().unwrap_or_default();
        let followed = args.and_then(|args| match object {
            Value::String(text) => self.string_method(site, text.as_str()?, name, args),
            _ => self.array_method(site, object, name, args),
        });
        if let Some(result) = followed {
            return result;
        }
        let is_foreign = |position: usize| {
            args.is_none_or(|args| args.get(position).is_some_and(Value::may_be_foreign))
        };
        self.hazards.trusts_unknown_value |= match name {
            "replace" | "replaceAll" => is_foreign(1),
            "then" => is_foreign(0) || is_foreign(1),
            _ if is_among(name, WITH_CALLBACK) => is_foreign(0),
            _ => !is_among(name, WITHOUT_CALLBACK),
        };
        self.release(object);
        self.release_all(args.unwrap_or_default())
    }

    fn string_method(
        &mut self,
        site: Node<'t>,
        text: &str,
        name: &str,
        args: &[Value],
    ) -> Option<Value> {
        let args: Vec<&str> = args.iter().map(Value::as_str).collect::<Option<_>>()?;
        self.spend(text.len() / 64);
        Some(match (name, args.as_slice()) {
            ("startsWith", [start]) => Value::Bool(text.starts_with(start)),
            ("endsWith", [end]) => Value::Bool(text.ends_with(end)),
            ("includes", [part]) => Value::Bool(text.contains(part)),
            ("replace", [old, new]) if !new.contains('$') => {
                self.made_string(text.replacen(old, new, 1).into())
            }
            ("split", [separator]) if !separator.is_empty() => self.collection(
                site,
                Shape::Array,
                text.split(separator).map(Value::string).collect(),
            ),
            _ => return None,
        })
    }

    fn array_method(
        &mut self,
        site: Node<'t>,
        array: &Value,
        name: &str,
        args: &[Value],
    ) -> Option<Value> {
        let items = array.elements()?;
        Some(match (name, args) {
            ("forEach" | "map" | "filter", [callback]) => {
                let mut results = Vec::new();
                for item in items {
                    let args = [item.clone(), Value::Integer(None), array.clone()];
                    let result =
                        self.nested(|this| this.call_value(site, callback, Some(&args)))?;
                    match name {
                        "map" => results.push(result),
                        "filter" if result.truth() != Some(false) => results.push(item.clone()),
                        _ => {}
                    }
                }
                let keeps_order = name == "map" && array.sequence().is_some();
                let shape = if keeps_order { Shape::Array } else { Shape::Selection };
                if name == "forEach" {
                    Value::Undefined
                } else {
                    self.collection(site, shape, results)
                }
            }
            ("sort", []) if array.sequence().is_none() => array.clone(),
            ("slice", [Value::Integer(Some(start))]) => {
                let rest = array.sequence()?.get(*start as usize..).unwrap_or_default();
                self.collection(site, Shape::Array, rest.to_vec())
            }
            ("join", [Value::String(_)]) => {
                let separator = args.first()?.as_str().zip(array.sequence());
                let joined = separator.map_or_else(Text::any, |(separator, items)| {
                    Text::joined(
                        &items.iter().map(Value::to_text).collect::<Vec<_>>(),
                        separator.as_bytes(),
                    )
                });
                self.made_string(joined)
            }
            ("includes" | "indexOf", [_]) => Value::Primitive,
            _ => return None,
        })
    }
}
