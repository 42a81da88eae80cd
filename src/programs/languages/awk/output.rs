//! Works out what the most trivial programs print.

use super::tokens::Token;
use crate::value::{Item, Text};

/// `separator` is the value of `-F`. `None` if the program is not that simple.
pub(super) fn printed(tokens: &[Token], separator: Option<&Text>, input: &Text) -> Option<Text> {
    let ends = |token: Option<&Token>| token.is_none_or(|token| token.is("; }"));
    let is_idle = |at: usize| {
        tokens[at].is(";") && (ends(tokens.get(at + 1)) || at > 0 && tokens[at - 1].is("{"))
    };
    let tokens: Vec<&Token> =
        (0..tokens.len()).filter(|at| !is_idle(*at)).map(|at| &tokens[at]).collect();
    let brace = tokens.iter().position(|token| token.is("{")).unwrap_or(tokens.len());
    let (pattern, action) = tokens.split_at(brace);
    if !only_tests(pattern) {
        return None;
    }
    let field = match action {
        [] => return Some(input.loosened(b'\n')),
        [_, print, close] if print.is("print") && close.is("}") => b"0",
        [_, print, dollar, Token::Plain(field), close]
            if print.is("print") && dollar.is("$") && close.is("}") =>
        {
            *field
        }
        _ => return None,
    };
    let separator = match separator.map(Text::known) {
        None | Some(Some(b" ")) => None,
        // Some awks take `t` for a tab.
        Some(Some(&[byte])) if byte.is_ascii() && !b"t\\".contains(&byte) => Some(byte),
        Some(_) => return None,
    };
    let items = input.records(b'\n').into_iter().map(|record| {
        let text = select(record.text.known()?, field, separator)?.into();
        Some(Item { text, loose: record.loose || !pattern.is_empty() })
    });
    Some(Text::from_records(items.collect::<Option<Vec<_>>>()?, b'\n'))
}

/// Whether the pattern leaves the record and the separators as they are.
fn only_tests(pattern: &[&Token]) -> bool {
    let is =
        |at: Option<usize>, words| at.and_then(|at| pattern.get(at)).is_some_and(|it| it.is(words));
    if let [not, array, rest @ ..] = pattern
        && not.is("!")
        && array.name().is_some()
        && rest.len() == 5
        && rest.iter().zip(["[", "$", "0 1 2 NF", "]", "++"]).all(|(token, words)| token.is(words))
    {
        // `!seen[$0]++` drops repeated lines.
        return true;
    }
    pattern.iter().enumerate().all(|(at, token)| match token.name() {
        Some(_) => token.is("NR FNR NF length"),
        None if token.is("=") => is(at.checked_sub(1), "= ! <") || is(Some(at + 1), "="),
        None => !token.is("++ -- ;"),
    })
}

fn select<'l>(line: &'l [u8], field: &[u8], separator: Option<u8>) -> Option<&'l [u8]> {
    // Awks differ on which control characters are blanks.
    if line.iter().any(|byte| byte.is_ascii_control() && *byte != b'\t') {
        return None;
    }
    let fields = line.split(|byte| separator.map_or(b" \t".contains(byte), |own| own == *byte));
    let mut fields = fields.filter(|field| separator.is_some() || !field.is_empty());
    match field {
        b"0" => Some(line),
        b"NF" => Some(fields.next_back().unwrap_or(line)),
        [b'1'..=b'9', ..] => {
            let number: usize = str::from_utf8(field).ok()?.parse().ok()?;
            Some(fields.nth(number - 1).unwrap_or_default())
        }
        _ => None,
    }
}
