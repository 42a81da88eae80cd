//! `rtk`, which runs a command and shortens what it prints.

use crate::programs::framework::common::surroundings::{
    in_config_home, refuse_mentions, refuse_settings, under,
};
use crate::programs::framework::common::words::is_among;
use crate::programs::{Call, Outcome, Program, Spawn, Stop, find};
use crate::value::{Arg, Text};

pub(super) const RTK: Program = Program {
    names: &["rtk"],
    about: "the command that it runs, for git, gh, go, cargo, curl and `proxy`, and its own records",
    options: None,
    run: rtk,
};

/// These get their arguments as they stand, but for some that shape the output.
const PASSED_ON: &str = "git gh go cargo curl tree";

const READERS: &str = "ls read json deps env diff log wc --version -V --help -h";

/// Of the other actions of `git stash`, some versions drop the word.
const STASH_ACTIONS: &str = "list show pop apply drop push";

fn rtk(call: &mut Call) -> Outcome {
    keep_records(call);
    let Some((first, rest)) = call.args.split_first() else { return Ok(()) };
    let Some(command) = first.as_str().filter(|_| !first.loose) else {
        return Err(Stop::value("what rtk is to run is only known at run time"));
    };

    match command {
        "proxy" if rest.first().is_some_and(|word| word.outline().contains(&b' ')) => {
            return Err(Stop::program("rtk proxy may split its command into words"));
        }
        "proxy" => _ = call.spawn(Spawn::program(rest.to_vec())),
        "grep" => run(call, &["rg"], rest),
        "err" | "test" | "summary" => {
            let code = Text::joined(rest.iter().map(|word| &word.text), b" ");
            let code = code.known().filter(|_| rest.iter().all(|word| !word.loose));
            let code = code.ok_or(Stop::code("rtk runs code that is only known at run time"))?;
            call.spawn(Spawn::sh(code));
        }
        _ if is_among(command, PASSED_ON) => run(call, &[command], rest),
        _ if is_among(command, READERS) => call.may_read_stdin(),
        _ => {
            // It likely runs the program of that name, but how depends on its version.
            if find(command).is_some() {
                run(call, &[command], rest);
            }
            return Err(Stop::program(format!("what rtk {command} runs is not known")));
        }
    }

    match rest {
        [word, ..] if command == "git" && word.is("add") => {
            run(call, &["git", "-P", "diff", "--cached"], &[])
        }
        [word, action, ..]
            if command == "git"
                && word.is("stash")
                && !is_among(action.outline(), STASH_ACTIONS) =>
        {
            run(call, &["git", "stash"], &[]);
        }
        _ => {}
    }
    Ok(())
}

fn run(call: &mut Call, words: &[&str], args: &[Arg]) {
    let argv = words.iter().map(|word| call.arg(*word)).chain(args.iter().cloned()).collect();
    call.spawn(Spawn::program(argv));
}

/// It keeps a database of what it has run, and the whole output of what failed.
fn keep_records(call: &mut Call) {
    refuse_settings(call, &["RTK_DB_PATH", "RTK_TEE_DIR"]);
    let settings = in_config_home(call, "rtk/config.toml");
    refuse_mentions(call, &settings, &["database_path", "directory"]);

    let directory = if call.is_bsd() {
        under(call, "HOME", "Library/Application Support/rtk")
    } else {
        let named = under(call, "XDG_DATA_HOME", "rtk").filter(|path| path.starts_with("/"));
        named.or_else(|| under(call, "HOME", ".local/share/rtk"))
    };
    let directory = directory.unwrap_or_else(Text::any);
    call.create_dirs(&directory.dirname());
    call.write_tree(&directory);
}
