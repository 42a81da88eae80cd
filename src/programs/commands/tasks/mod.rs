//! Task runners. What a task runs is followed like the command itself.

mod dotenv;
mod files;
mod just;
mod make;
mod mise;
mod packages;
mod script;

use crate::analysis::Reason;
use crate::limits::MAX_TASK_DEPTH;
use crate::programs::{Call, Outcome, Program, Stop};
use crate::value::{Arg, Text};

pub(in crate::programs) const PROGRAMS: &[Program] = &[
    make::MAKE,
    just::JUST,
    mise::MISE,
    packages::NPM,
    packages::NPX,
    packages::PNPM,
    packages::YARN,
    packages::BUN,
    packages::RUN_ALL,
    packages::CONCURRENTLY,
    packages::CROSS_ENV,
];

/// Variables to set for a child, or with `None` to unset. A later one wins.
type Env = Vec<(String, Option<Text>)>;

fn variable(name: &str, value: impl Into<Text>) -> (String, Option<Text>) {
    (name.to_owned(), Some(value.into()))
}

/// An argument that decides what runs.
fn word<'a>(call: &Call, arg: &'a Arg) -> Outcome<&'a str> {
    arg.as_str().filter(|_| !arg.loose).ok_or_else(|| {
        Stop::value(format!("{} gets an argument that is only known at run time", call.name))
    })
}

/// Covers every order of the items, and their running side by side.
fn in_any_order<T>(
    call: &mut Call,
    items: &[T],
    mut run: impl FnMut(&mut Call, &T) -> Outcome,
) -> Outcome {
    let mut round = |call: &mut Call| {
        for item in items {
            run(call, item).unwrap_or_else(|stop| call.report(stop));
        }
        Ok(())
    };
    if items.len() > 1 { call.until_settled(round) } else { round(call) }
}

/// Enters one more level of a task's recursion. The count runs on through the tasks that it starts.
fn descend(call: &mut Call) -> Outcome {
    if !call.spend(1) {
        return Err(Stop::Done);
    }
    if *call.task_depth() >= MAX_TASK_DEPTH {
        let message = format!("{} goes more than {MAX_TASK_DEPTH} levels deep", call.name);
        return Err(Stop::Unknown(Reason::Limit, message));
    }
    *call.task_depth() += 1;
    Ok(())
}

fn ascend(call: &mut Call) {
    *call.task_depth() -= 1;
}
