//! String literals. Their text is read again here, so that a wrong end cannot hide code.

use std::str::Chars;

use super::{FIRST_HOLE, Lowered, Lowering, field, first, has_token, parts, unclear};
use crate::programs::framework::common::parse_tree::Node;
use crate::programs::languages::scripting::tree::Expr;
use crate::value::{Hole, Text};

struct Quoting<'s> {
    quote: &'s str,
    is_raw: bool,
    is_format: bool,
}

impl Lowering<'_> {
    pub(super) fn string(&mut self, node: Node) -> Lowered<Expr> {
        let mut pieces = Vec::new();
        let mut is_bytes = false;
        for literal in if node.kind() == "string" { vec![node] } else { parts(node) } {
            let opening = self.text(first(literal)?);
            let quote = opening.trim_start_matches(['r', 'R', 'b', 'B', 'f', 'F', 'u', 'U']);
            let (is_raw, is_format) = (opening.contains(['r', 'R']), opening.contains(['f', 'F']));
            is_bytes |= opening.contains(['b', 'B']);
            if !quote.starts_with(['"', '\'']) {
                return Err(unclear(literal));
            }
            let quoting = Quoting { quote, is_raw, is_format };
            let mut at = literal.start_byte() + opening.len();
            for slot in parts(literal).into_iter().filter(|it| it.kind() == "interpolation") {
                let text = self.source.get(at..slot.start_byte());
                let text = text.and_then(|text| self.stretch(text, &quoting, false));
                pieces.push(Expr::Str(text.ok_or_else(|| unclear(literal))?.into()));
                pieces.push(self.slot(slot)?);
                at = slot.end_byte();
            }
            let text = self.source.get(at..literal.end_byte());
            let text = text.and_then(|text| self.stretch(text, &quoting, true));
            pieces.push(Expr::Str(text.ok_or_else(|| unclear(literal))?.into()));
        }
        Ok(if is_bytes { Expr::Opaque(pieces) } else { Expr::Format(pieces) })
    }

    /// One `{…}` of an f-string.
    fn slot(&mut self, node: Node) -> Lowered<Expr> {
        let inner = field(node, "expression")?;
        // Python reads `{x:=5}` as `x` with a format.
        if inner.kind() == "named_expression" {
            return Err(unclear(node));
        }
        let value = self.expression(inner)?;
        if parts(node).len() == 1 && !has_token(node, "=") {
            return Ok(value);
        }
        let mut used = vec![value];
        if let Some(format) = node.child_by_field_name("format_specifier") {
            let spec = self.text(format).trim_start_matches(':');
            if parts(node).len() == 2 && !has_token(node, "=") && spec.starts_with(['0', '%']) {
                let spec = Expr::Str(Text::from(spec).into());
                if parts(format).is_empty() {
                    used.push(spec);
                    let sides = used.try_into().map_err(|_| unclear(node))?;
                    return Ok(Expr::Binary("format".into(), sides));
                }
            }
            for slot in parts(format) {
                used.push(self.nested(|this| this.slot(slot))?);
            }
        }
        Ok(Expr::Opaque(used))
    }

    /// Decodes literal text, which must hold the closing quote at its end if `is_last`, and nowhere else.
    fn stretch(&self, source: &str, quoting: &Quoting, is_last: bool) -> Option<Text> {
        let mut text = Text::default();
        let mut chars = source.chars();
        loop {
            let is_special = |it: u8| matches!(it, b'"' | b'\'' | b'\\' | b'{' | b'}' | 0x80..);
            let rest = chars.as_str();
            let (plain, rest) =
                rest.split_at(rest.bytes().position(is_special).unwrap_or(rest.len()));
            text.push_bytes(plain);
            chars = rest.chars();
            if let Some(rest) = chars.as_str().strip_prefix(quoting.quote) {
                return (is_last && rest.is_empty()).then_some(text);
            }
            match chars.next() {
                None => return (!is_last).then_some(text),
                Some('\\') => escape(&mut chars, quoting, &mut text)?,
                Some(brace @ ('{' | '}')) if quoting.is_format => {
                    push(&mut text, chars.next().filter(|&next| next == brace)?);
                }
                Some(other) => match u32::from(other).checked_sub(FIRST_HOLE) {
                    Some(index) => text.push_hole(self.holes.get(index as usize)?.clone()),
                    None => push(&mut text, other),
                },
            }
        }
    }
}

fn escape(chars: &mut Chars, quoting: &Quoting, text: &mut Text) -> Option<()> {
    let next = chars.clone().next();
    let Some(letter) = next.filter(|it| it.is_ascii() && !"{}".contains(*it)) else {
        push(text, '\\');
        return next.is_none_or(|it| u32::from(it) < FIRST_HOLE).then_some(());
    };
    chars.next();
    let plain = "\\'\"abfnrtv".find(letter).and_then(|at| b"\\'\"\x07\x08\x0c\n\r\t\x0b".get(at));
    match (letter, plain) {
        _ if quoting.is_raw => text.push_bytes([b'\\', letter as u8]),
        (_, Some(&byte)) => text.push_bytes([byte]),
        ('\n', _) => {}
        // Which bytes these put into a file's name depends on the version and the locale.
        ('x' | 'u' | 'U' | 'N' | '0'..='7', _) => {
            text.push_hole(Hole::Any);
            let rest = chars.as_str();
            *chars = match rest.strip_prefix('{').filter(|_| letter == 'N') {
                Some(name) => name
                    .trim_start_matches(|it: char| it.is_ascii_alphanumeric() || " -".contains(it))
                    .strip_prefix('}')?,
                None => rest.trim_start_matches(|it: char| it.is_ascii_hexdigit()),
            }
            .chars();
        }
        _ => text.push_bytes([b'\\', letter as u8]),
    }
    Some(())
}

fn push(text: &mut Text, character: char) {
    text.push_bytes(character.encode_utf8(&mut [0; 4]));
}
