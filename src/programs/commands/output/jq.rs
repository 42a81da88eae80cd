//! `jq`, for a query that picks one string or whole number out of one document.

use serde_json::Value;

use super::line;
use crate::programs::framework::common::input::read_unless_given_file;
use crate::programs::{Call, Outcome};
use crate::value::{Arg, Text};
use crate::work;

pub(super) fn run(call: &mut Call) -> Outcome {
    let (query, file) = match call.args {
        [raw, query, file @ ..] if is_raw(raw) && file.len() < 2 => (query, file.first()),
        [query, file, raw] if is_raw(raw) => (query, Some(file)),
        _ => return read_unless_given_file(call, 1),
    };
    let is_plain = |arg: &Arg| !arg.loose && (is_raw(arg) || !arg.may_start_with_dash());
    if !call.args.iter().all(is_plain) || !call.wants_output() {
        return read_unless_given_file(call, 1);
    }

    let document = match file {
        Some(file) => call.read(file),
        None => Some(call.stdin()),
    };
    if let Some(picked) = document.and_then(|document| pick(query, &document)) {
        call.print(line(picked));
    }
    Ok(())
}

fn is_raw(option: &Arg) -> bool {
    option.is("-r") || option.is("--raw-output")
}

/// For a query such as `.a.b`.
fn pick(query: &Text, document: &Text) -> Option<Text> {
    work::afford(work::DATA_BYTE * document.len()).then_some(())?;
    let document: Value = serde_json::from_str(document.as_str()?).ok()?;

    let is_name = |key: &str| {
        key.starts_with(|first: char| !first.is_ascii_digit())
            && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    };
    let mut keys = query.as_str()?.strip_prefix('.')?.split('.');
    match keys.try_fold(&document, |value, key| value.get(key).filter(|_| is_name(key)))? {
        Value::String(text) => Some(text.as_str().into()),
        // Versions differ in how they print any other number.
        Value::Number(number) => Some(i32::try_from(number.as_i64()?).ok()?.to_string().into()),
        _ => None,
    }
}

#[test]
fn a_field_is_part_of_a_name() {
    use crate::testing::check;

    check("touch v$(jq -r .version config.json) $(cat config.json | jq -r .name)", "v1.0.0 demo");
    check("touch $(jq -r '.name | ascii_upcase' config.json)", "?value");
    check("touch $(jq .name config.json)", "?value");
}
