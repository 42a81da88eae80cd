//! Finds where an awk program writes, and whether it runs anything.

use std::collections::BTreeMap;

use super::tokens::Token;
use crate::programs::{Call, Stop};
use crate::value::Text;

/// Variables that awk sets by itself.
const BUILT_IN: &str = "ARGC ARGIND ERRNO FILENAME FNR NF NR RLENGTH RSTART RT";

/// The values that the command line gives to variables.
pub(super) type Assignments = BTreeMap<Vec<u8>, Vec<Text>>;

pub(super) fn list(call: &mut Call, tokens: &[Token], assignments: &Assignments) {
    let name = call.name;
    if tokens.iter().any(|token| token.is("system |")) {
        call.report(Stop::code(format!("{name} runs a command")));
    }
    if tokens.iter().any(|token| token.is("@ extension")) {
        call.report(Stop::code(format!(
            "{name} loads code, or calls a function by a computed name"
        )));
    }
    let targets = redirections(tokens);
    let constants =
        if targets.is_empty() { BTreeMap::new() } else { constants(tokens, &targets, assignments) };
    for target in targets {
        let mut path = Text::default();
        for (at, token) in target.iter().enumerate() {
            match (token, token.name().and_then(|name| constants.get(name))) {
                (Token::String(text), _) | (_, Some(&text)) => path.push_text(text),
                _ if token.is("( )") && (at == 0 || at + 1 == target.len()) => {}
                _ => path.push_text(&Text::any()),
            }
        }
        if !path.is("/dev/stdout") && !path.is("/dev/stderr") {
            call.write(&path);
        }
    }
}

/// The expression after each `>` or `>>` that redirects. In a `print`, any that is outside
/// parentheses does; anywhere else, it compares.
pub(super) fn redirections<'t, 's>(tokens: &'t [Token<'s>]) -> Vec<&'t [Token<'s>]> {
    let statements = tokens.split(|token| token.is("; { }"));
    let target = |statement: &'t [Token<'s>]| {
        let print = statement.iter().position(|token| token.is("print printf"))?;
        let mut depth = 0;
        let operator = statement[print..].iter().position(|token| {
            depth += i64::from(token.is("(")) - i64::from(token.is(")"));
            depth <= 0 && token.is("> >>")
        })?;
        Some(&statement[print + operator + 1..])
    };
    statements.filter_map(target).collect()
}

/// The variables with one value from `-v`, which the program uses only to name its output.
fn constants<'a>(
    tokens: &[Token],
    targets: &[&[Token]],
    assignments: &'a Assignments,
) -> BTreeMap<&'a [u8], &'a Text> {
    let mut other_uses: BTreeMap<&[u8], i64> = BTreeMap::new();
    let mut count = |token, step| {
        if let Some(name) = Token::name(token) {
            *other_uses.entry(name).or_default() += step;
        }
    };
    tokens.iter().for_each(|token| count(token, 1));
    targets.iter().copied().flatten().for_each(|token| count(token, -1));
    let is_closing = |four: &&[Token]| four[0].is("close") && four[1].is("(") && four[3].is(")");
    tokens.windows(4).filter(is_closing).for_each(|four| count(&four[2], -1));
    // Through these, any variable can be set.
    let is_indirect = tokens.iter().any(|token| token.is("ARGV SYMTAB"));
    let is_constant = |name: &[u8]| {
        !is_indirect && other_uses.get(name) == Some(&0) && !Token::Plain(name).is(BUILT_IN)
    };
    let single = |(name, values): (&'a Vec<u8>, &'a Vec<Text>)| match &values[..] {
        [value] if is_constant(name) => Some((&name[..], value)),
        _ => None,
    };
    assignments.iter().filter_map(single).collect()
}
