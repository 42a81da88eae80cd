//! `test` and `[`.

use super::target;
use crate::shell::Shell;
use crate::shell::dialect::Difference;
use crate::value::{Arg, Text, Truth};
use crate::view::{Follow, Kinds};

pub(in crate::shell) fn compare(left: Option<i64>, operator: &str, right: Option<i64>) -> Truth {
    let Some((left, right)) = left.zip(right) else { return Truth::Maybe };
    match operator {
        "-eq" => (left == right).into(),
        "-ne" => (left != right).into(),
        "-lt" => (left < right).into(),
        "-le" => (left <= right).into(),
        "-gt" => (left > right).into(),
        "-ge" => (left >= right).into(),
        _ => Truth::Maybe,
    }
}

pub(super) fn test(shell: &mut Shell, name: &str, mut args: &[Arg]) -> Truth {
    for pair in args.windows(2).filter(|pair| pair[0].is("-v")) {
        shell.test_one("-v", &pair[1]);
    }
    if args.iter().any(|arg| arg.loose) {
        return Truth::Maybe;
    }
    if name == "[" {
        match args.split_last() {
            Some((last, rest)) if last.is("]") => args = rest,
            _ => return Truth::Maybe,
        }
    }
    evaluate(shell, args)
}

/// Only forms that are free of errors are decided: an error fails with or without a `!`.
fn evaluate(shell: &mut Shell, args: &[Arg]) -> Truth {
    let empty = Text::default();
    let number = |arg: &Arg| arg.as_str()?.parse().ok();
    match args {
        [] => Truth::No,
        [only] => !only.equals(&empty),
        [left, operator, right] if operator.is("=") => left.equals(right),
        [left, operator, right]
            if operator.is("==") && !shell.may(Difference::LacksDoubleEquals) =>
        {
            left.equals(right)
        }
        // The other shells refuse `==`.
        [left, operator, right] if operator.is("==") => left.equals(right).and(Truth::Maybe),
        [left, operator, right] if operator.is("!=") => !left.equals(right),
        [left, operator, right] if operator.len() == 3 && operator.starts_with("-") => {
            compare(number(left), operator.as_str().unwrap_or_default(), number(right))
        }
        [_, operator, _]
            if operator.known().is_none() || operator.is("-a") || operator.is("-o") =>
        {
            Truth::Maybe
        }
        [not, rest @ ..]
            if not.is("!") && rest.len() <= 3 && rest.iter().all(|it| !it.is("==")) =>
        {
            !evaluate(shell, rest)
        }
        [operator, operand] => {
            operator.as_str().map_or(Truth::Maybe, |it| shell.test_one(it, operand))
        }
        _ => Truth::Maybe,
    }
}

impl Shell<'_, '_> {
    pub(in crate::shell) fn test_one(&mut self, operator: &str, operand: &Text) -> Truth {
        let (kinds, follow) = match operator {
            "-z" => return operand.equals(&Text::default()),
            "-n" => return !operand.equals(&Text::default()),
            "-v" => {
                // A subscript here is evaluated, and may run code.
                if let Some(super::Target { name, index: Some(index) }) =
                    target(self, "-v", operand)
                {
                    self.index_into(&name, &index);
                }
                return Truth::Maybe;
            }
            "-e" | "-f" | "-d" | "-L" | "-h" | "-r" | "-w" | "-x" | "-s" if operand.is_empty() => {
                return Truth::No;
            }
            "-e" => (Kinds::FILE | Kinds::DIR | Kinds::SPECIAL, Follow::Yes),
            "-f" => (Kinds::FILE, Follow::Yes),
            "-d" => (Kinds::DIR, Follow::Yes),
            "-L" | "-h" => (Kinds::LINK, Follow::No),
            _ => return Truth::Maybe,
        };
        // A loop uses such tests to sort what a glob found. Elsewhere both branches are listed.
        if !self.nesting.in_loop() || !self.world.is_complete() || operand.ends_with("/") {
            return Truth::Maybe;
        }
        let cwd = self.state.directory.physical.clone();
        // A path is resolved by name past what is missing, where the system gives up.
        let has_dots = operand.split(b'/').any(|name| name.is("..")) || operand.ends_with("/.");
        match self.world.view.kinds_at(&cwd, operand, follow) {
            found if found == Kinds::MISSING => Truth::Maybe,
            found if has_dots => found.is(kinds).and(Truth::Maybe),
            found => found.is(kinds),
        }
    }
}
