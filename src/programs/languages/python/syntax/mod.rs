//! tree-sitter-python's tree, lowered to our own.
//!
//! The grammar accepts more than Python does, which is harmless: Python then runs nothing. Where it
//! could read valid code differently (indentation, the ends of strings, `:=`, `*x`), its tree is
//! checked, and refused if in doubt.

mod classes;
mod expressions;
mod statements;
mod strings;

use std::collections::BTreeSet;

use crate::limits::{MAX_PYTHON_BYTES, MAX_PYTHON_INDENTS, MAX_SCRIPT_NESTING};
use crate::programs::framework::common::parse_tree::{Node, ParseTree};
use crate::programs::languages::scripting::parser::{
    self, Lowered, field, first, has_token, parts, unclear,
};
use crate::programs::languages::scripting::tree::{Function, Name, Script};
use crate::value::{Hole, Text, Unit};

/// Characters from here on stand for the source's holes.
const FIRST_HOLE: u32 = 0x10_0000;

struct Lowering<'s> {
    source: &'s str,
    holes: Vec<Hole>,
    functions: Vec<Function>,
    /// The function whose body is being read.
    current: Function,
    depth: usize,
    /// The class whose body is being read, by its base if that is a name.
    base: Option<Name>,
}

pub fn parse(source: &Text) -> Lowered<Script> {
    let (source, holes) = decode(source)?;
    let tree = parser::parse(&tree_sitter_python::LANGUAGE.into(), &source, usize::MAX)?;

    let (functions, current) = Default::default();
    let mut lowering =
        Lowering { source: &source, holes, functions, current, depth: 0, base: None };
    let body = lowering.block(ParseTree::new(&tree).root_node(), None)?;
    let main = Function { body, ..Function::default() };
    Ok(Script { main, functions: lowering.functions, ..Script::default() })
}

/// The text as Python's tokenizer sees it.
fn decode(source: &Text) -> Lowered<(String, Vec<Hole>)> {
    if source.len() > MAX_PYTHON_BYTES {
        return Err("is too long".into());
    }
    let (mut bytes, mut holes) = (Vec::new(), Vec::new());
    bytes.extend_from_slice(source.prefix());
    for unit in source.slice(bytes.len()..source.len()).units() {
        match unit {
            Unit::Byte(byte) => bytes.push(byte),
            Unit::Hole(hole) => {
                let mark = char::from_u32(FIRST_HOLE + holes.len() as u32)
                    .filter(|_| matches!(hole, Hole::Digits | Hole::Fresh(_)))
                    .ok_or("is only known at run time")?;
                bytes.extend(mark.to_string().bytes());
                holes.push(hole.clone());
            }
        }
    }
    let text = String::from_utf8(bytes).map_err(|_| "is not UTF-8")?;
    let mut text = text.trim_start_matches('\u{feff}').to_owned();
    if text.contains('\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n");
    }
    let marks = text.chars().filter(|&it| u32::from(it) >= FIRST_HOLE).count();
    if memchr::memchr2(0, b'\x0c', text.as_bytes()).is_some() || marks != holes.len() {
        return Err("holds unusual characters".into());
    }
    if text.lines().take(2).any(declares_other_encoding) {
        return Err("declares an encoding other than UTF-8".into());
    }
    if count_indents(&text) > MAX_PYTHON_INDENTS {
        return Err("is indented too deep".into());
    }
    Ok((text + "\n", holes))
}

/// How many widths of indentation the grammar's scanner may see. It cannot nest blocks any deeper.
fn count_indents(text: &str) -> usize {
    let widths = text.rsplit('\n').scan(0, |next: &mut usize, line| {
        let rest = line.trim_start_matches([' ', '\t']);
        let blanks = line[..line.len() - rest.len()].bytes();
        let own: usize = blanks.map(|blank| if blank == b'\t' { 8 } else { 1 }).sum();
        // After a backslash it counts on in the next line.
        *next = if rest == "\\" { own + *next } else { own };
        Some(*next)
    });
    widths.collect::<BTreeSet<_>>().len()
}

fn declares_other_encoding(line: &str) -> bool {
    let mut names = line.split("coding").skip(1).filter_map(|it| it.strip_prefix([':', '=']));
    line.trim_start().starts_with('#')
        && names.any(|name| {
            let name = name.trim_start().to_ascii_lowercase();
            !["utf-8", "utf8", "ascii"].iter().any(|known| name.starts_with(known))
        })
}

impl<'s> Lowering<'s> {
    fn text(&self, node: Node) -> &'s str {
        self.source.get(node.byte_range()).unwrap_or_default()
    }

    /// Python folds other letters into ASCII ones, so that two spellings may be one name.
    fn name(&self, node: Node) -> Lowered<Name> {
        let text = self.text(node);
        let is_plain = text.bytes().all(|it| it.is_ascii_alphanumeric() || b"_.".contains(&it));
        if is_plain { Ok(text.into()) } else { Err(unclear(node)) }
    }

    fn nested<T>(&mut self, lower: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<T> {
        if self.depth >= MAX_SCRIPT_NESTING {
            return Err("is nested too deeply".into());
        }
        self.depth += 1;
        let lowered = lower(self);
        self.depth -= 1;
        lowered
    }
}
