//! How bash 3.2 scans a `$(…)`. It counts parentheses and quotes, and knows nothing of
//! here-documents or `case`.

use memchr::memmem;

use crate::syntax::{Part, Span, Word};
use crate::work;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Ending {
    Same,
    /// Nothing closes it, which is a syntax error.
    Never,
    Elsewhere,
}

/// `span` starts after the opening parenthesis, and ends after the closing one.
pub(super) fn ending(source: &[u8], span: Span, is_quoted: bool) -> Ending {
    let rest = source.get(span.start..).unwrap_or_default();
    let inside = source.get(span.start..span.end).unwrap_or_default();
    let holds = |piece: &str| memmem::find(inside, piece.as_bytes()).is_some();
    let is_garbled = holds("<<") && ["\\\n", "$'", "$\""].into_iter().any(holds);

    // It counts twice. The parser sees no comments inside double quotes, and the expansion does.
    match length(rest, !is_quoted) {
        None if !work::is_spent() => Ending::Never,
        Some(parsed) if parsed == inside.len() && length(inside, true) == Some(parsed) => {
            if is_garbled {
                Ending::Elsewhere
            } else {
                Ending::Same
            }
        }
        _ => Ending::Elsewhere,
    }
}

/// How much of the text belongs to a parenthesis that was opened just before it.
fn length(text: &[u8], heeds_comments: bool) -> Option<usize> {
    let mut closers = vec![b')'];
    let mut at = 0;
    while let Some(&closer) = closers.last() {
        let (byte, before) = (*text.get(at)?, text[..at].last().copied());
        work::afford(work::SCANNED_BYTE).then_some(())?;
        at += 1;

        let follows_dollar = before == Some(b'$');
        match (closer, byte) {
            (b'\'' | b'\n', _) if byte != closer => {}
            (_, b'\\') => at += 1,
            // It stands for the quote of `$'…'`, inside which a backslash counts.
            (b'$', b'\'') => _ = closers.pop(),
            (b'$', _) => {}
            _ if byte == closer => _ = closers.pop(),
            (b'`', _) => {}
            (_, b'"' | b'`') => closers.push(byte),
            (b'"', b'(') if follows_dollar => closers.push(b')'),
            (b'"' | b'}', b'{') if follows_dollar => closers.push(b'}'),
            (b'"', _) => {}
            (_, b'\'') => closers.push(if follows_dollar { b'$' } else { b'\'' }),
            (b')', b'(') => closers.push(b')'),
            (b')', b'#') if heeds_comments && before.is_none_or(|own| b" \t\n".contains(&own)) => {
                closers.push(b'\n');
            }
            _ => {}
        }
    }
    Some(at)
}

/// When it looks for braces, quotes do not nest: those in `"$(echo "{a,b}")"` seem to be bare.
pub(super) fn finds_other_braces(source: &[u8], word: &Word) -> bool {
    let nests = |part: &Part| match part {
        Part::DoubleQuoted(inside) => inside.iter().any(|part| match part {
            Part::Parameter(parameter) => parameter.operation.words().next().is_some(),
            part => matches!(part, Part::Command(_) | Part::Arithmetic(_)),
        }),
        _ => false,
    };
    if !word.parts.iter().any(nests) {
        return false;
    }

    let mut bare = Vec::new();
    for part in &word.parts {
        if let Part::Bare(bytes) = part {
            bare.extend_from_slice(bytes);
        }
    }
    let text = source.get(word.span.start..word.span.end).unwrap_or_default();
    !work::afford(work::SCANNED_BYTE * text.len())
        || brace_marks(&seemingly_bare(text)) != brace_marks(&bare)
}

fn seemingly_bare(mut text: &[u8]) -> Vec<u8> {
    let (mut bare, mut quote) = (Vec::new(), None);
    while let [byte, rest @ ..] = text {
        let mut skipped = 0;
        match (quote, *byte, rest.first()) {
            (Some(open), ..) if open == *byte => quote = None,
            (Some(b'\''), ..) => {}
            (_, b'\\', _) | (_, b'$', Some(b'{')) => skipped = 1,
            (Some(_), ..) => {}
            (None, b'"' | b'\'' | b'`', _) => quote = Some(*byte),
            (None, b'$', Some(b'(')) => {
                skipped = 1 + length(&rest[1..], true).unwrap_or(rest.len())
            }
            _ => bare.push(*byte),
        }
        text = rest.get(skipped..).unwrap_or_default();
    }
    bare
}

/// The marks between the outermost braces, if those may expand.
fn brace_marks(bare: &[u8]) -> Option<Vec<u8>> {
    let inside = bare.get(memchr::memchr(b'{', bare)?..memchr::memrchr(b'}', bare)?)?;
    let may_expand = inside.contains(&b',') || memmem::find(inside, b"..").is_some();
    may_expand.then(|| inside.iter().copied().filter(|byte| b"{,}".contains(byte)).collect())
}
