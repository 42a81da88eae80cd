//! What the fuzz targets share: a tree in memory, and what must hold for every answer.
//!
//! Nothing here runs a command or touches the disk.

mod invariants;
mod tree;

use std::sync::Arc;

use bashpaths::{Context, Rules, Shell, Userland, analyze};
pub use invariants::check;
pub use tree::{HOME, PROJECT, Tree};

/// Lets the input's first byte pick one of `options`, and gives the rest of the input.
pub fn pick<'o, 'i, T>(options: &'o [T], input: &'i [u8]) -> (&'o T, &'i [u8]) {
    let (first, rest) = input.split_first().unwrap_or((&0, &[]));
    (&options[usize::from(*first) % options.len()], rest)
}

/// Plain bash with GNU's programs, in the project of `tree`.
pub fn context(tree: Tree) -> Context {
    Context::new(PROJECT)
        .with_env([("HOME", HOME), ("PATH", "/usr/bin:/bin"), ("TMPDIR", "/tmp")])
        .with_shell(Shell::Bash)
        .with_userland(Userland::Gnu)
        .with_rules(Rules::default())
        .with_file_system(Arc::new(tree))
}

/// Analyzes the command, and panics if the answer is malformed.
pub fn examine(command: &[u8], context: &Context) {
    check(&analyze(command, context), command.len());
}

/// Examines one of `commands`, with the input quoted as one word in place of its `CODE`.
pub fn examine_code(commands: &[&str], input: &[u8]) {
    let (command, code) = pick(commands, input);
    let (before, after) = command.split_once("CODE").expect("a command has a place for the code");
    let quoted = code.split(|&byte| byte == b'\'').collect::<Vec<_>>().join(&br"'\''"[..]);
    let command = [before.as_bytes(), b"'", &quoted, b"'", after.as_bytes()].concat();
    examine(&command, &context(Tree::sample()).with_userland(Userland::Any));
}
