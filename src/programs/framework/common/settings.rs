//! Tools' files of settings: JSON, also with comments, and the plainest YAML and JavaScript.

use serde_json::{Map, Value};

use super::literal_module::exported;
use crate::limits::MAX_SETTINGS_NESTING;
use crate::programs::{Call, Outcome, Stop};
use crate::value::Text;

/// Whether Node would run the file to get the settings.
pub(crate) fn is_code(file: &Text) -> bool {
    [".js", ".cjs", ".mjs", ".ts", ".cts", ".mts"].iter().any(|ending| file.ends_with(ending))
}

/// Null if the file is missing. Each version of it gets a run.
pub(crate) fn read_settings(call: &mut Call, file: &Text) -> Outcome<Value> {
    let Some(text) = call.read(file) else { return Ok(Value::Null) };
    let text = text.as_str().filter(|text| call.spend(text.len() / 32));
    let text = text.map(|text| text.trim_start_matches('\u{feff}'));
    if is_code(file) {
        // What loads TypeScript may keep a cache.
        let settings = text.filter(|_| file.ends_with("js")).and_then(exported);
        return settings
            .ok_or_else(|| Stop::code(format!("{} runs the code in {file}", call.name)));
    }

    let settings = text.and_then(|text| {
        let as_json = serde_json::from_str(&without_comments(text)).ok();
        as_json.or_else(|| yaml(text).filter(|_| !file.ends_with(".json")))
    });
    settings.ok_or_else(|| Stop::code(format!("{}: {file} cannot be read beforehand", call.name)))
}

/// Also drops a comma before a closing bracket.
fn without_comments(text: &str) -> String {
    let (mut plain, mut rest) = (String::new(), text);
    while let Some(first) = rest.chars().next() {
        if rest.starts_with("//") {
            rest = rest.find(['\n', '\r']).map_or("", |end| &rest[end..]);
        } else if let Some(comment) = rest.strip_prefix("/*") {
            rest = comment.split_once("*/").map_or("", |split| split.1);
        } else {
            let length = if first == '"' { quoted_length(rest) } else { first.len_utf8() };
            if matches!(first, '}' | ']') && plain.ends_with(',') {
                plain.pop();
            }
            if !first.is_ascii_whitespace() {
                plain.push_str(&rest[..length]);
            }
            rest = &rest[length..];
        }
    }
    plain
}

/// The length of the string in double quotes that `text` starts with.
fn quoted_length(text: &str) -> usize {
    let mut is_escaped = true;
    let closes = |byte: u8| {
        let was_escaped = std::mem::take(&mut is_escaped);
        is_escaped = byte == b'\\' && !was_escaped;
        byte == b'"' && !was_escaped
    };
    text.bytes().position(closes).map_or(text.len(), |end| end + 1)
}

/// A line's indentation, and its text.
type Line<'t> = (usize, &'t str);

/// `None` for anchors, tags, scalars of several lines and all else that is not plain.
fn yaml(text: &str) -> Option<Value> {
    let lines = text.lines().map(|line| {
        let content = line.trim_start_matches(' ');
        (line.len() - content.len(), content.trim_end())
    });
    let mut lines: Vec<Line> = lines.filter(|line| !is_over(line.1)).collect();
    if lines.first().is_some_and(|line| line.1 == "---") {
        lines.remove(0);
    }
    if lines.iter().any(|line| line.1.contains(['\r', '\t'])) {
        return None;
    }
    block(&lines, 0)
}

fn is_over(rest: &str) -> bool {
    rest.is_empty() || rest.starts_with('#')
}

fn is_item(text: &str) -> bool {
    text == "-" || text.starts_with("- ")
}

fn block(lines: &[Line], depth: usize) -> Option<Value> {
    let Some(&(indent, first)) = lines.first() else { return Some(Value::Null) };
    if depth > MAX_SETTINGS_NESTING {
        return None;
    }
    if !is_item(first) && key_of(first).is_none() {
        return if lines.len() == 1 { inline(first) } else { None };
    }

    let (mut items, mut fields, mut rest) = (Vec::new(), Map::new(), lines);
    while let Some((&(own_indent, text), after)) = rest.split_first() {
        if own_indent != indent || is_item(text) != is_item(first) {
            return None;
        }
        let is_inner = |line: &&Line| line.0 > indent || !is_item(text) && is_item(line.1);
        let inner;
        (inner, rest) = after.split_at(after.iter().take_while(is_inner).count());

        if is_item(text) {
            let content = text[1..].trim_start();
            let own = (!is_over(content)).then_some((indent + text.len() - content.len(), content));
            items.push(block(&[own.as_slice(), inner].concat(), depth + 1)?);
        } else {
            let (key, value) = key_of(text)?;
            let value = match value {
                _ if is_over(value) => block(inner, depth + 1)?,
                _ if inner.is_empty() => inline(value)?,
                _ => return None,
            };
            fields.insert(key, value);
        }
    }
    Some(if is_item(first) { items.into() } else { fields.into() })
}

/// The key of a line, and what follows its colon.
fn key_of(text: &str) -> Option<(String, &str)> {
    let (key, rest) = quoted(text).or_else(|| {
        let colon = text.find(": ").or_else(|| Some(text.strip_suffix(':')?.len()))?;
        Some((plain(&text[..colon]).filter(|key| *key != "<<")?.to_owned(), &text[colon..]))
    })?;
    Some((key, rest.trim_start().strip_prefix(':')?.trim_start()))
}

/// The string in quotes that `text` starts with, and what follows it.
fn quoted(text: &str) -> Option<(String, &str)> {
    if text.starts_with('"') {
        let (string, rest) = text.split_at(quoted_length(text));
        return Some((serde_json::from_str(string).ok()?, rest));
    }
    let (string, rest) = text.strip_prefix('\'')?.split_once('\'')?;
    (!rest.starts_with('\'')).then(|| (string.to_owned(), rest))
}

fn plain(text: &str) -> Option<&str> {
    let is_special =
        text.starts_with(['&', '*', '!', '|', '>', '{', '[', '"', '\'', '%', '@', '?']);
    (!is_special && !text.contains(" #") && !text.contains(": ")).then(|| text.trim())
}

fn inline(text: &str) -> Option<Value> {
    if let Some((string, rest)) = quoted(text) {
        return is_over(rest.trim_start()).then(|| string.into());
    }
    if let Ok(json) = serde_json::from_str(text) {
        return Some(json);
    }

    let text = text.split(" #").next()?.trim_end();
    let Some(list) = text.strip_prefix('[') else {
        let word = plain(text)?;
        return Some(serde_json::from_str(word).unwrap_or_else(|_| word.into()));
    };
    let item = |item: &str| match quoted(item.trim()) {
        Some((string, rest)) => rest.is_empty().then_some(string),
        None => plain(item.trim()).map(str::to_owned),
    };
    list.strip_suffix(']')?.split(',').map(item).collect()
}

#[test]
fn comments_and_last_commas_are_dropped() {
    let text = "// a\n{ \"a//b\": [1, /* \" */ \"\\\"}\", ], }";
    assert_eq!(without_comments(text), r#"{"a//b":[1,"\"}"]}"#);
}

#[test]
fn plain_yaml_is_read_and_other_yaml_is_not() {
    let text =
        "---\r\n'*.js': # a\r\n- x --y\r\n- k: true\r\n  l: [a, 'b']\r\nm:\r\n  n: \"o\" # p\r\n";
    let expected = r#"{"*.js":["x --y",{"k":true,"l":["a","b"]}],"m":{"n":"o"}}"#;
    assert_eq!(yaml(text).unwrap().to_string(), expected);

    for odd in ["a: &x b", "a: |\n  b", "a: b\n  c", "<<: *x", "a: {b: c}", "a: ['b,c']"] {
        assert_eq!(yaml(odd), None, "{odd}");
    }
}
