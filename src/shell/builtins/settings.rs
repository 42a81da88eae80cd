//! `set`, `shopt` and `shift`.

use std::rc::Rc;

use super::{Flags, unknown_argument};
use crate::analysis::Reason;
use crate::shell::Shell;
use crate::shell::dialect::Difference;
use crate::shell::state::{Flow, Opt};
use crate::value::{Arg, Item, Text, Truth};

const FOLLOWED: &[(&str, Opt)] = &[
    ("allexport", Opt::AllExport),
    ("braceexpand", Opt::BraceExpand),
    ("errexit", Opt::ErrExit),
    ("noglob", Opt::NoGlob),
    ("nounset", Opt::NoUnset),
    ("physical", Opt::Physical),
    ("pipefail", Opt::PipeFail),
];

const FOLLOWED_BY_SHOPT: &[(&str, Opt)] = &[
    ("dotglob", Opt::DotGlob),
    ("extglob", Opt::ExtGlob),
    ("failglob", Opt::FailGlob),
    ("globstar", Opt::GlobStar),
    ("lastpipe", Opt::LastPipe),
    ("nocaseglob", Opt::NoCaseGlob),
    ("nocasematch", Opt::NoCaseMatch),
    ("nullglob", Opt::NullGlob),
    ("xpg_echo", Opt::XpgEcho),
];

/// On or off, these leave the answer as it is.
#[rustfmt::skip]
const HARMLESS: &[&str] = &[
    "errtrace", "functrace", "hashall", "ignoreeof", "monitor", "noclobber", "nolog", "notify",
    "verbose", "xtrace", "emacs", "vi", "checkwinsize", "checkhash", "checkjobs", "cmdhist",
    "histappend", "huponexit", "inherit_errexit", "shift_verbose", "gnu_errfmt", "progcomp",
    "hostcomplete", "promptvars", "force_fignore", "complete_fullquote",
];

/// These are on from the start, and only that is followed. For all others, only off is.
#[rustfmt::skip]
const USUALLY_ON: &[&str] = &[
    "interactive-comments", "interactive_comments", "extquote", "globasciiranges", "globskipdots",
    "patsub_replacement", "sourcepath",
];

#[rustfmt::skip]
const IN_POSIX: &[&str] = &[
    "allexport", "errexit", "ignoreeof", "monitor", "noclobber", "noglob", "nolog", "notify",
    "nounset", "verbose", "vi", "xtrace",
];

/// These came after bash 3.2.
#[rustfmt::skip]
const NEW: &[&str] = &[
    "checkjobs", "complete_fullquote", "globasciiranges", "globskipdots", "globstar",
    "inherit_errexit", "lastpipe", "patsub_replacement",
];

#[rustfmt::skip]
const LETTERS: &[(u8, &str)] = &[
    (b'a', "allexport"), (b'b', "notify"), (b'e', "errexit"), (b'f', "noglob"), (b'h', "hashall"),
    (b'k', "keyword"), (b'm', "monitor"), (b'n', "noexec"), (b'p', "privileged"), (b't', "onecmd"),
    (b'u', "nounset"), (b'v', "verbose"), (b'x', "xtrace"), (b'B', "braceexpand"),
    (b'C', "noclobber"), (b'E', "errtrace"), (b'H', "histexpand"), (b'P', "physical"),
    (b'T', "functrace"),
];

impl Shell<'_, '_> {
    /// Turns an option of `set -o` or `shopt` on or off. One letter stands for `set`'s flag.
    pub(in crate::shell) fn set_option(&mut self, name: &str, on: bool) {
        let by_letter = LETTERS.iter().find(|(letter, _)| [*letter] == name.as_bytes());
        let long = by_letter.map_or(name, |(_, long)| long);
        if name == "P" && on {
            self.give_up_on(Difference::OptionChangesArrays, Reason::Code);
        }
        if long == "extglob" && on {
            self.expect_glob_groups();
        }
        if !IN_POSIX.contains(&long) && self.may(Difference::LacksSetOptions) {
            self.may_abort();
        }
        let may_be_missing = NEW.contains(&long) && self.may(Difference::LacksNewOptions);

        let followed = FOLLOWED.iter().chain(FOLLOWED_BY_SHOPT).find(|(own, _)| *own == long);
        if let Some(&(_, option)) = followed {
            let is_common = matches!(option, Opt::AllExport | Opt::ErrExit | Opt::NoUnset);
            let is_sure = !may_be_missing && !self.may(Difference::OtherOptions)
                || is_common
                || option == Opt::NoGlob && !self.may(Difference::OwnSet);
            let (old, new) = (self.option(option), Truth::from(on));
            self.state.options.set(option, if is_sure { new } else { old.join(new) });
        } else if long == "xtrace" && on {
            let prompt = self.setting("PS4").unwrap_or_default();
            if prompt.outline().iter().any(|byte| b"(`[".contains(byte)) {
                self.unknown(Reason::Code, "PS4 may run code before each traced command");
            }
        } else if !HARMLESS.contains(&long) && on != USUALLY_ON.contains(&long) {
            self.unknown(Reason::Code, format!("the shell option {long} is not followed"));
        }
    }
}

pub(super) fn set(shell: &mut Shell, name: &str, mut args: &[Arg]) -> Truth {
    if args.is_empty() {
        shell.print(Text::any());
    }
    let mut sets_arguments = false;
    while let [arg, rest @ ..] = args
        && (arg.may_start_with_dash() || arg.starts_with("+"))
    {
        let Some([sign, letters @ ..]) = arg.known().filter(|_| !arg.loose) else {
            return unknown_argument(shell, name);
        };
        args = rest;
        sets_arguments = arg.is("--") || letters.is_empty() && shell.takes(Difference::OwnSet);
        // A lone `+` is an option with no letters.
        if sets_arguments || arg.is("-") {
            break;
        }
        for &letter in letters {
            let mut option = Text::from(vec![letter]);
            if letter == b'o' {
                let Some((long, rest)) = args.split_first() else {
                    shell.print(Text::any());
                    continue;
                };
                (option, args) = (long.text.clone(), rest);
            }
            let Some(option) = option.as_str() else { return unknown_argument(shell, name) };
            let is_shopts = FOLLOWED_BY_SHOPT.iter().any(|(own, _)| *own == option);
            let is_known =
                FOLLOWED.iter().any(|(own, _)| *own == option) || HARMLESS.contains(&option);
            if is_shopts || letter == b'o' && !is_known && option != "posix" && option != "history"
            {
                shell.unknown(Reason::Code, format!("the shell option {option} is not followed"));
            }
            shell.set_option(option, *sign == b'-');
        }
    }
    if sets_arguments || !args.is_empty() {
        let mut items: Vec<Item> = args.iter().map(Arg::item).collect();
        if !sets_arguments && items.iter().all(|item| item.loose) {
            items = Item::all_loose(items.into_iter().chain(shell.state.arguments.to_vec()));
        }
        shell.state.arguments = Rc::new(items);
        shell.state.disturb_getopts();
    }
    Truth::Yes
}

pub(super) fn shopt(shell: &mut Shell, name: &str, args: &[Arg]) -> Truth {
    let Some(flags) = Flags::parse(args, "supqo") else { return unknown_argument(shell, name) };
    if flags.has("s") == flags.has("u") || flags.operands.is_empty() {
        shell.print(Text::any());
        return Truth::Maybe;
    }
    let before = shell.state.options;
    for operand in flags.operands {
        let Some(option) = operand.as_str().filter(|it| !operand.loose && it.len() > 1) else {
            return unknown_argument(shell, name);
        };
        shell.set_option(option, flags.has("s"));
        // A name of the other kind is refused.
        let own = if flags.has("o") { FOLLOWED } else { FOLLOWED_BY_SHOPT };
        if !own.iter().any(|(own, _)| *own == option) {
            shell.state.options = shell.state.options.join(before);
            shell.may_leave(Flow::Next, Truth::No);
        }
    }
    // It goes on to the other names after one that it refuses.
    let is_new = |name: &Arg| NEW.iter().any(|new| name.is(new));
    let may_fail = shell.may(Difference::OtherOptions)
        || shell.may(Difference::LacksNewOptions) && flags.operands.iter().any(is_new);
    if may_fail { Truth::Maybe } else { Truth::Yes }
}

pub(super) fn shift(shell: &mut Shell, _: &str, args: &[Arg]) -> Truth {
    let count = match args {
        [] => Some(1),
        [count @ Arg { loose: false, .. }] => {
            count.as_str().and_then(|it| it.parse::<usize>().ok())
        }
        _ => None,
    };
    let arguments = Rc::clone(&shell.state.arguments);
    shell.spend(arguments.len() / 16);
    let sure = arguments.iter().take_while(|item| !item.loose).count();
    let (rest, status) = match count {
        Some(count) if count <= sure => (arguments[count..].to_vec(), Truth::Yes),
        Some(_) if sure == arguments.len() => return Truth::No,
        _ => (Item::all_loose(arguments.to_vec()), Truth::Maybe),
    };
    shell.state.arguments = Rc::new(rest);
    shell.state.disturb_getopts();
    status
}
