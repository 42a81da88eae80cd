//! Groups a list's tokens into chains and pipelines. That takes no grammar, since the lexer has
//! checked what follows what. Each compound command goes to the grammar whole.

use super::token::{Token, TokenKind};
use super::{Chain, Command, List, Parsed, lower};

/// The list that `tokens` spell.
pub(super) fn list(tokens: Vec<Token>) -> Parsed<List> {
    let mut list = Vec::new();
    let mut open: Option<Chain> = None;
    let mut tokens = tokens.into_iter();
    while let Some(next) = tokens.as_slice().first() {
        let chain = open.get_or_insert_default();
        let pipeline = chain.rest.last_mut().map_or(&mut chain.first, |(_, last)| last);
        match next.kind {
            TokenKind::Command(_) => {
                pipeline.stages.extend(tokens.next().and_then(lower::whole_command));
                continue;
            }
            TokenKind::Prefix { negated, timed } => {
                (pipeline.negated, pipeline.timed) = (negated, timed)
            }
            TokenKind::NoCommand | TokenKind::Pipe => {}
            TokenKind::Connector(connector) => chain.rest.push((connector, Default::default())),
            TokenKind::Semicolon | TokenKind::Ampersand => {
                chain.background = matches!(next.kind, TokenKind::Ampersand);
                list.extend(open.take());
            }
            _ => {
                let length = compound_length(tokens.as_slice());
                pipeline.stages.extend(compound(tokens.by_ref().take(length).collect())?);
                continue;
            }
        }
        tokens.next();
    }
    list.extend(open);
    Ok(list)
}

/// How many tokens the first command has, with all that is inside it.
fn compound_length(tokens: &[Token]) -> usize {
    let mut depth = 0_usize;
    let last = tokens.iter().position(|token| {
        match token.kind {
            // A `)` ends an arm's patterns too.
            TokenKind::Mark("(" | "{" | "if" | "while" | "until" | "for" | "case")
            | TokenKind::CasePatterns(_) => depth += 1,
            TokenKind::Mark(")" | "}" | "fi" | "done" | "esac") => depth = depth.saturating_sub(1),
            TokenKind::FunctionName(_) | TokenKind::Coproc => return false,
            _ => {}
        }
        depth == 0
    });
    last.map_or(tokens.len(), |last| last + 1)
}

fn compound(tokens: Vec<Token>) -> Parsed<Vec<Command>> {
    let span = tokens.first().map(|first| first.span).unwrap_or_default();
    match <[Chain; 1]>::try_from(lower::list(tokens)?) {
        Ok([Chain { first, rest, background: false }]) if rest.is_empty() => Ok(first.stages),
        _ => Err(lower::misread(span)),
    }
}
