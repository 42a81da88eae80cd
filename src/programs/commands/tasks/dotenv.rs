//! `.env` files.

use super::files::{not_followed, read};
use super::script::is_variable_name;
use crate::programs::framework::common::surroundings::setting_lines;
use crate::programs::{Call, Outcome};
use crate::value::Text;

/// The variables in order, or `None` if there is no such file.
pub(super) fn load(call: &mut Call, path: &Text) -> Outcome<Option<Vec<(String, Text)>>> {
    let Some(source) = read(call, path)? else { return Ok(None) };
    let variables: Option<Vec<_>> = setting_lines(&source).map(assignment).collect();

    variables.map(Some).ok_or_else(|| not_followed(call, format_args!("a line of {path}")))
}

fn assignment(line: &str) -> Option<(String, Text)> {
    let (name, written) = line.strip_prefix("export ").unwrap_or(line).split_once('=')?;
    let (name, written) = (name.trim(), written.trim());

    let (value, special) = match written.chars().next() {
        Some(quote @ ('"' | '\'')) => {
            let (inside, rest) = written[1..].split_once(quote)?;
            let is_whole = rest.is_empty() || rest.starts_with(" #");
            (is_whole.then_some(inside)?, "$\\")
        }
        _ if written.contains(['"', '\'', '`']) => return None,
        _ => (written.split(" #").next()?.trim_end(), "$\\# \t"),
    };

    // Readers differ in these.
    let is_plain = !value.contains(|letter| special.contains(letter));
    let value = if is_plain { value.into() } else { Text::any() };
    is_variable_name(name).then(|| (name.to_owned(), value))
}

#[test]
fn only_plain_values_are_known() {
    let value = |line| assignment(line).map(|(_, value)| value);

    assert_eq!(value("export A = b # note"), Some("b".into()));
    assert_eq!(value("A='b #c'"), Some("b #c".into()));
    assert_eq!(value("A=$B/c"), Some(Text::any()));
    assert_eq!(value("A=\"first line"), None);
}
