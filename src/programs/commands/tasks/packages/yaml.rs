//! The top level of a plain YAML file of settings.

use crate::programs::commands::tasks::files::{not_followed, read};
use crate::programs::{Call, Outcome};
use crate::value::Text;

pub(super) struct Field {
    pub key: String,
    /// What stands on the key's line.
    value: String,
    /// The lines below it, trimmed.
    lines: Vec<String>,
}

impl Field {
    pub fn text(&self) -> Text {
        scalar(&self.value).filter(|_| self.lines.is_empty()).map_or_else(Text::any, Text::from)
    }

    pub fn list(&self) -> Option<Vec<String>> {
        let owned = |item: &str| scalar(item).map(str::to_owned);
        if self.value.is_empty() {
            return self.lines.iter().map(|line| owned(line.strip_prefix("- ")?)).collect();
        }
        let inside = self.value.strip_prefix('[')?.strip_suffix(']')?;
        inside.split(',').filter(|item| !item.trim().is_empty()).map(owned).collect()
    }
}

/// None if there is no such file.
pub(super) fn fields(call: &mut Call, path: &Text) -> Outcome<Vec<Field>> {
    let source = read(call, path)?.unwrap_or_default();
    parse(&source).ok_or_else(|| not_followed(call, format_args!("the syntax of {path}")))
}

fn parse(source: &str) -> Option<Vec<Field>> {
    let mut fields: Vec<Field> = Vec::new();
    for line in source.split(['\n', '\r']) {
        let content = line.split(" #").next()?.trim();
        if content.is_empty() || content.starts_with('#') || content == "---" {
            continue;
        }
        if line.starts_with([' ', '-']) {
            fields.last_mut()?.lines.push(content.to_owned());
        } else {
            let (key, value) = content.split_once(':')?;
            let (key, value) = (scalar(key)?.to_owned(), value.trim().to_owned());
            fields.push(Field { key, value, lines: Vec::new() });
        }
    }
    Some(fields)
}

fn scalar(written: &str) -> Option<&str> {
    let written = written.trim();
    let unquoted =
        ['"', '\''].into_iter().find_map(|quote| written.strip_prefix(quote)?.strip_suffix(quote));
    let is_marked = written.starts_with(['&', '*', '!', '|', '>', '{', '[', '?', '<']);

    unquoted
        .or((!is_marked).then_some(written))
        .filter(|text| !text.contains(['"', '\'', '\\', '$']))
}
