//! Builtins that change where the shell goes next: `break`, `continue`, `return`, `exit`, `trap`.

use super::{not_followed, unknown_argument};
use crate::shell::Shell;
use crate::shell::dialect::Difference;
use crate::shell::state::{Event, Flow};
use crate::value::{Arg, Text, Truth};

/// What every bash can trap.
const EVENTS: &[&str] = &["0", "EXIT", "ERR", "HUP", "INT", "QUIT", "TERM"];

fn number(args: &[Arg]) -> Option<i64> {
    let [only @ Arg { loose: false, .. }] = args else { return None };
    only.as_str()?.parse().ok()
}

pub(super) fn leave_loop(shell: &mut Shell, name: &str, args: &[Arg]) -> Truth {
    let flow = if name == "break" { Flow::Break } else { Flow::Continue };
    let wanted = if args.is_empty() { Some(1) } else { number(args) };
    let Some(wanted) = wanted.and_then(|it| usize::try_from(it).ok()).filter(|it| *it > 0) else {
        return unknown_argument(shell, name);
    };
    let loops = shell.nesting.loops;
    // Shells differ in whether it reaches a loop outside the function or subshell.
    if wanted > loops && shell.nesting.has_outer_loop {
        shell.may_leave(flow(wanted), Truth::Yes);
    }
    if loops > 0 {
        shell.state.flow = flow(wanted.min(loops));
    } else if shell.may(Difference::StrayBreakIsFatal) {
        shell.may_abort();
    }
    Truth::Yes
}

pub(super) fn leave(shell: &mut Shell, name: &str, args: &[Arg]) -> Truth {
    let status = match number(args) {
        // Zsh keeps all of the number.
        Some(number)
            if number != 0 && number % 256 == 0 && shell.may(Difference::KeepsWholeStatus) =>
        {
            Truth::Maybe
        }
        Some(number) => (number % 256 == 0).into(),
        // The state's status is not `$?` everywhere: a pattern of `case` replaces it, for one.
        None => Truth::Maybe,
    };
    let is_refused = name == "logout" || name == "return" && !shell.nesting.can_return;
    if is_refused || args.iter().any(|arg| arg.is("--help")) {
        shell.may_leave(Flow::Next, Truth::No);
    }
    if args.len() > 1 {
        shell.may_err();
    }
    shell.state.flow = if name == "return" && !is_refused { Flow::Return } else { Flow::Exit };
    status
}

pub(super) fn trap(shell: &mut Shell, name: &str, args: &[Arg]) -> Truth {
    let args = &args[usize::from(args.first().is_some_and(|first| first.is("--")))..];
    let (code, events) = match args {
        _ if args.iter().any(|arg| arg.loose) => return unknown_argument(shell, name),
        [] => (None, args),
        [first, ..] if first.is("-l") || first.is("-p") => (None, &args[..0]),
        [first, ..] if args.len() == 1 || first.is_number() => (None, args),
        [first, events @ ..] => (Some(first).filter(|it| !it.is("-") && !it.is_empty()), events),
    };
    if events.is_empty() {
        shell.print(Text::any());
    }
    for event in events {
        let Some(written) = event.known() else { return unknown_argument(shell, name) };
        let upper = written.to_ascii_uppercase();
        let event = match upper.strip_prefix(b"SIG").unwrap_or(&upper) {
            // Bash refuses these with `SIG` in front, and zsh takes them.
            b"EXIT" | b"0" | b"ERR" | b"ZERR" if upper.starts_with(b"SIG") => {
                return not_followed(shell, &format!("a trap on {event}"));
            }
            b"EXIT" | b"0" => Event::Exit,
            b"ERR" | b"ZERR" => Event::Error,
            b"DEBUG" | b"RETURN" | b"CHLD" | b"17" | b"20" if code.is_some() => {
                return not_followed(shell, &format!("a trap on {event}"));
            }
            signal => Event::Signal(signal.to_vec()),
        };
        shell.spend(shell.state.definitions.traps.len());
        let traps = &mut shell.state.definitions_mut().traps;
        match code {
            Some(code) => traps.insert(event, code.text.clone()),
            None => traps.remove(&event),
        };
    }

    let is_known = |event: &Arg| {
        let name = event.strip_prefix("SIG").unwrap_or_else(|| event.text.clone());
        EVENTS.iter().any(|own| name.is(own))
    };
    let succeeds = !events.is_empty() && events.iter().all(is_known);
    if succeeds && !shell.may(Difference::OtherSignals) { Truth::Yes } else { Truth::Maybe }
}
