//! Programs that return while their work goes on. What that work changes is never known.

use super::common::words::is_among;
use crate::jobs::seems_to_hold_job;
use crate::value::Arg;

/// When a program leaves something running.
enum When {
    Always,
    /// With one of these words among its arguments.
    Word(&'static str),
    /// With a word of the first list, and an option of the second.
    WordAndOption(&'static str, &'static str),
    Option(&'static str),
}

const DAEMONS: &[(&str, When)] = &[
    ("at batch systemd-run daemon daemonize dtach abduco sbatch qsub", When::Always),
    ("start-stop-daemon", When::Option("-S --start")),
    ("screen", When::Option("-d -X")),
    (
        "tmux",
        When::Word(
            "new new-session neww new-window splitw split-window send send-keys run run-shell
             respawnp respawn-pane respawnw respawn-window pipep pipe-pane",
        ),
    ),
    ("docker podman nerdctl docker-compose podman-compose", When::Word("start restart")),
    (
        "docker podman nerdctl docker-compose podman-compose",
        When::WordAndOption("run exec up", "-d --detach --wait"),
    ),
    ("pm2", When::Word("start restart reload resurrect serve")),
    ("forever systemctl service supervisorctl pg_ctl pg_ctlcluster", When::Word("start restart")),
    ("systemctl", When::WordAndOption("enable", "--now")),
    ("launchctl", When::Word("start load bootstrap kickstart submit")),
    ("gunicorn", When::Option("-D --daemon")),
    ("celery", When::Option("-D --detach")),
    ("redis-server", When::Option("--daemonize")),
    ("mongod", When::Option("--fork")),
    ("wget", When::Option("-b --background")),
];

/// These run a program that one of their arguments names.
const RUNNERS: &str = "npx npm pnpm pnpx yarn bun bunx uv uvx poetry pipenv";

/// Whether a program that is not understood may leave something running.
pub(super) fn may_detach(name: &str, args: &[Arg]) -> bool {
    let words: Vec<&[u8]> = args.iter().map(|arg| arg.outline()).collect();

    let is_daemon = |word: &[u8]| DAEMONS.iter().any(|(names, _)| is_among(word, names));
    let wrapped = is_among(name, RUNNERS).then(|| words.iter().position(|word| is_daemon(word)));
    let starts_daemon = match wrapped.flatten() {
        Some(at) => detaches(words[at], &words[at + 1..]),
        None => detaches(name.as_bytes(), &words),
    };
    starts_daemon || passes_job_to_shell(name, &words)
}

fn detaches(name: &[u8], words: &[&[u8]]) -> bool {
    let has_word = |wanted: &str| words.iter().any(|word| is_among(word, wanted));
    let has_option = |options: &str| {
        options.split(' ').any(|option| words.iter().any(|word| spells(word, option)))
    };

    DAEMONS.iter().filter(|(names, _)| is_among(name, names)).any(|(_, when)| match when {
        When::Always => true,
        When::Word(wanted) => has_word(wanted),
        When::WordAndOption(wanted, options) => has_word(wanted) && has_option(options),
        When::Option(options) => has_option(options),
    })
}

/// Whether the word is this option, or a bundle that has it.
fn spells(word: &[u8], option: &str) -> bool {
    match (option.as_bytes(), word) {
        ([b'-', letter], [b'-', bundle @ ..]) => {
            bundle.iter().all(u8::is_ascii_alphabetic) && bundle.contains(letter)
        }
        (long, _) => word.split(|&byte| byte == b'=').next() == Some(long),
    }
}

/// As in `uv run bash -c 'serve &'`, or `sh -c "$(…) &"`.
fn passes_job_to_shell(name: &str, words: &[&[u8]]) -> bool {
    let mut has_shell = name.ends_with("sh") || is_among(name, "su runuser");
    words.windows(2).any(|pair| {
        has_shell |= pair[0].ends_with(b"sh");
        has_shell && spells(pair[0], "-c") && seems_to_hold_job(pair[1])
    })
}
