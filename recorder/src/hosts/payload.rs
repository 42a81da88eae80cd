//! The JSON that a host sends. Fields are named by JSON pointer, and unknown ones are ignored.

use std::path::PathBuf;

use serde_json::Value;

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::places::{absolute, respelled};

#[derive(Debug, Default)]
pub(crate) struct Payload(Value);

impl Payload {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let text = String::from_utf8_lossy(bytes);
        let text = text.trim_start_matches('\u{feff}');
        let parsed = serde_json::from_str(text)
            .or_else(|_| serde_json::from_str(&without_lone_surrogates(text)));
        match parsed.map_err(|error| {
            ErrorKind::Input.error(format!("the hook's input is not JSON: {error}"))
        })? {
            value @ Value::Object(_) => Ok(Self(value)),
            _ => Err(ErrorKind::Input.error("the hook's input is not a JSON object")),
        }
    }

    pub fn get(&self, field: &str) -> Option<&Value> {
        self.0.pointer(field).filter(|value| !value.is_null())
    }

    pub fn text(&self, field: &str) -> Option<&str> {
        self.get(field)?.as_str()
    }

    pub fn required(&self, field: &str) -> Result<&str> {
        let name = || field.trim_start_matches('/').replace('/', ".");
        self.text(field).ok_or_else(|| {
            ErrorKind::Input.error(format!("the hook's input has no text in `{}`", name()))
        })
    }

    pub fn is_true(&self, field: &str) -> bool {
        self.get(field).is_some_and(|value| *value == true)
    }

    pub fn list(&self, field: &str) -> &[Value] {
        self.get(field).and_then(Value::as_array).map_or(&[], Vec::as_slice)
    }

    /// The directory in `field`, or else this process's.
    pub fn directory(&self, field: &str) -> Result<PathBuf> {
        let directory = self.text(field).filter(|it| !it.is_empty()).unwrap_or(".");
        absolute(directory.as_ref())
            .map(respelled)
            .map_err(|error| Error::from(error).during("the working directory"))
    }
}

/// A host in JavaScript can cut a text between the halves of a character. The half becomes U+FFFD,
/// as it does when that host hands the text to a shell.
fn without_lone_surrogates(text: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let (mut mended, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(at) = rest.find('\\') {
        let (before, escape) = rest.split_at(at);
        mended.push_str(before);
        let (length, is_lone) = match (unit(escape), escape.get(6..).and_then(unit)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => (12, false),
            (Some(0xd800..0xe000), _) => (6, true),
            _ => (escape.ceil_char_boundary(2), false),
        };
        let (escape, after) = escape.split_at(length);
        mended.push_str(if is_lone { "\\ufffd" } else { escape });
        rest = after;
    }
    mended + rest
}

#[test]
fn half_a_character_does_not_cost_the_event() {
    let payload = Payload::parse(br#"{"a": "\ud83d \ud83d\ude00 \\ud83d \ude00"}"#).unwrap();
    assert_eq!(payload.text("/a"), Some("\u{fffd} \u{1f600} \\ud83d \u{fffd}"));
}
