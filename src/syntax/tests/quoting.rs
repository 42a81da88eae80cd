//! Generated quoting, whose value by our tree must be its value in bash.

use super::bash;
use crate::syntax::{CommandKind, Operation, Part, parse};

const PIECES: [&str; 24] = [
    "a", " ", "\n", "\t", "\\", "\\\\", "\\\n", "\\a", "\\\"", "\\'", "\\$", "\\}", "'", "\"", "}",
    "{", "$u", "$ ", "\\x41", "\\101", "\\cb", "\\u00e9", "#", "E",
];

const WRAPPERS: [(&str, &str); 6] =
    [("'", "'"), ("\"", "\""), ("$'", "'"), ("$\"", "\""), ("${u:-", "}"), ("\"${u-", "}\"")];

struct Generator(u64);

impl Generator {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) as usize % bound
    }

    fn text(&mut self, depth: usize) -> String {
        let pieces = (0..=self.below(3)).map(|_| {
            if depth == 0 || self.below(2) == 0 {
                return PIECES[self.below(PIECES.len())].to_owned();
            }
            let (open, close) = WRAPPERS[self.below(WRAPPERS.len())];
            [open, &self.text(depth - 1), close].concat()
        });
        pieces.collect()
    }
}

/// With every variable unset.
fn value(parts: &[Part]) -> Option<Vec<u8>> {
    let values = parts.iter().map(|part| match part {
        Part::Bare(text) | Part::Quoted(text) => Some(text.to_vec()),
        Part::DoubleQuoted(parts) => value(parts),
        Part::Utf8Only => Some(Vec::new()),
        Part::Parameter(parameter) => match &parameter.operation {
            Operation::Fallback { word, .. } => value(&word.parts),
            _ => parameter.name.starts_with('u').then(Vec::new),
        },
        _ => None,
    });
    Some(values.collect::<Option<Vec<_>>>()?.concat())
}

/// What `x` becomes, if `source` is one assignment or one `read` from a here-document.
fn assigned(source: &str) -> Option<Vec<u8>> {
    let script = parse(source.as_bytes());
    let ([chain], None) = (script.list.as_slice(), &script.error) else { return None };
    let command = &chain.first.stages[0];
    match (&command.kind, command.redirects.first()) {
        (_, Some(redirect)) => value(&redirect.target.parts),
        (CommandKind::Simple { assignments, words }, None) if words.is_empty() => {
            value(&assignments[0].value.parts)
        }
        _ => None,
    }
}

fn check(start: &str, end: &str) {
    let mut generator = Generator(1);
    let sources = std::iter::repeat_with(|| [start, &generator.text(3), end].concat());
    let cases: Vec<_> =
        sources.take(1200).filter_map(|source| Some((assigned(&source)?, source))).collect();
    assert!(cases.len() > 400, "only {} cases were understood", cases.len());
    let script = cases.iter().map(|(_, source)| {
        format!("x=failed; eval '{}'\nprintf '%s\\0' \"$x\"\n", source.replace('\'', r"'\''"))
    });
    let output = bash(&[], script.collect::<String>().as_bytes());
    let values: Vec<_> = output.stdout.split(|&byte| byte == 0).collect();
    assert_eq!(values.len(), cases.len() + 1);
    let differences: Vec<_> = std::iter::zip(&cases, values)
        .filter(|((ours, _), real)| ours != real)
        .map(|((ours, source), real)| {
            format!("{source:?}: ours {}, bash {}", ours.escape_ascii(), real.escape_ascii())
        })
        .collect();
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn words() {
    check("x=", "\n");
}

#[test]
fn here_documents() {
    check("IFS= read -rd '' x <<-E\n", "\n.\nE\n");
}
