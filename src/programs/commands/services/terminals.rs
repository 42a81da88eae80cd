//! `tmux` and `screen`. Whatever starts a session or types into one runs unknown code.

use Role::*;

use super::{ask, does_more};
use crate::programs::framework::common::subcommands::{Form, dispatch};
use crate::programs::{Call, Options, Outcome, Program, meanings, roles};
use crate::value::{Arg, Hole};

pub(super) const TMUX: Program = Program {
    names: &["tmux"],
    about: "its lists, `capture-pane` and `kill-session`",
    options: None,
    run: tmux,
};

pub(super) const SCREEN: Program = Program {
    names: &["screen"],
    about: "only `-ls`",
    options: None,
    run: |call| dispatch(call, call.args, &[("-ls, -list, -v, --version", Form::ReadsAlone)]),
};

roles! {
    enum Role {
        Socket,
        Version,
    }
}

const OPTIONS: Options<Role> = Options::leading("-L=").with(meanings! {
    "-S=" => Socket,
    "-V" => Version,
});

const FORMS: &[(&str, Form)] = &[
    (
        "new, new-session, new-window, split-window, send, send-keys",
        Form::Unknown("runs other commands"),
    ),
    (
        "ls, list-sessions, list-windows, list-panes, list-clients, has-session, has, capture-pane,
         display-message, display, show-options, show-environment, kill-session, kill-window,
         kill-pane, kill-server",
        Form::Reads,
    ),
];

fn tmux(call: &mut Call) -> Outcome {
    // A `;` starts another command, and a format can run one.
    let is_plain = |arg: &Arg| {
        arg.holes().all(|hole| *hole == Hole::Digits)
            && !arg.ends_with(";")
            && !arg
                .outline()
                .windows(2)
                .any(|pair| [b"#(", b"E:", b"T:"].iter().any(|it| *it == pair))
    };
    ask(call, &OPTIONS.untyped(), FORMS)?;
    // Before it looks for a server, it makes the directory of the user's sockets.
    if OPTIONS.try_parse(call).is_some_and(|parsed| !parsed.has([Socket, Version])) {
        let chosen = call.setting("TMUX_TMPDIR").filter(|it| !it.is_empty());
        for parent in chosen.into_iter().chain(["/tmp".into()]) {
            call.create_dir(&parent.child("tmux-").plus(Hole::Digits));
        }
    }
    if call.args.iter().all(is_plain) && !starts_session(call) {
        Ok(())
    } else {
        Err(does_more(call))
    }
}

/// That is what it does without a command.
fn starts_session(call: &mut Call) -> bool {
    OPTIONS.try_parse(call).is_none_or(|parsed| parsed.operands.is_empty() && !parsed.has(Version))
}
