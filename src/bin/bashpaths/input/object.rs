//! A JSON object whose values are decoded only when asked for, so that no field which we ignore
//! can spoil a request.

use std::collections::BTreeMap;

use clap::ValueEnum;
use serde_json::value::RawValue;

/// A field that is `null` counts as absent.
#[derive(Clone, Default)]
pub struct Object<'a>(BTreeMap<String, &'a RawValue>);

impl<'a> Object<'a> {
    pub fn parse(text: &'a str) -> Result<Self, String> {
        Self::decode("a request", text)
    }

    fn decode(what: &str, text: &'a str) -> Result<Self, String> {
        if !text.starts_with('{') {
            return Err(format!("{what} must be an object, not {}", kind_of(text)));
        }
        let fields = serde_json::from_str(text);
        fields.map(Self).map_err(|_| format!("a name in {what} holds {LONE_SURROGATE}"))
    }

    pub fn raw(&self, name: &str) -> Option<&'a RawValue> {
        self.0.get(name).copied()
    }

    /// The field's JSON text.
    pub fn text(&self, name: &str) -> Option<&'a str> {
        self.raw(name).map(RawValue::get).filter(|&text| text != "null")
    }

    pub fn has(&self, name: &str) -> bool {
        self.text(name).is_some()
    }

    pub fn object(&self, name: &str) -> Result<Option<Self>, String> {
        self.text(name).map(|text| Self::decode(&format!("`{name}`"), text)).transpose()
    }

    pub fn string(&self, name: &str) -> Result<Option<String>, String> {
        let Some(text) = self.text(name) else { return Ok(None) };
        if !text.starts_with('"') {
            return Err(format!("`{name}` must be a string, not {}", kind_of(text)));
        }
        // Hosts disagree on which bytes such an escape stands for, so any reading could be wrong.
        serde_json::from_str(text).map_err(|_| format!("`{name}` holds {LONE_SURROGATE}"))
    }

    /// Every field, each of which must be a string.
    pub fn strings(&self) -> Result<Vec<(String, String)>, String> {
        let pair = |name: &String| Ok(self.string(name)?.map(|value| (name.clone(), value)));
        self.0.keys().map(pair).filter_map(Result::transpose).collect()
    }

    /// A field that takes the same words as the flag of its name.
    pub fn choice<T: ValueEnum>(&self, name: &str) -> Result<Option<T>, String> {
        let Some(word) = self.string(name)? else { return Ok(None) };
        T::from_str(&word, false).map(Some).map_err(|_| {
            let values = T::value_variants().iter().filter_map(T::to_possible_value);
            let words: Vec<String> = values.map(|value| value.get_name().to_owned()).collect();
            format!("`{name}` must be one of {}, not {word:?}", words.join(", "))
        })
    }
}

const LONE_SURROGATE: &str = r"a lone surrogate (\ud800 to \udfff), which is no character";

fn kind_of(json: &str) -> &'static str {
    match json.as_bytes().first() {
        Some(b'{') => "an object",
        Some(b'[') => "an array",
        Some(b'"') => "a string",
        Some(b't' | b'f') => "a boolean",
        _ => "a number",
    }
}
