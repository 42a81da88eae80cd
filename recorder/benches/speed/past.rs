//! `show` and `blame` beside git's, on the same long history.

use std::fs::{self, File};
use std::io::{BufWriter, Write};

use serde_json::json;
use takeback::Recorder;

use crate::peers::{Hooks, Kind};
use crate::report::heading;
use crate::timing::{race, time};
use crate::{Bench, Result};

const STEPS: usize = 100_000;
/// Each turn changes one line of the file that is asked about, and otherwise other files.
const STEPS_PER_TURN: usize = 100;
const LINES: usize = 500;
const ASKED: &str = "asked.txt";

/// Records the history, and writes the same for `git fast-import`.
fn record(hooks: &Hooks, mut commits: impl Write) -> Result {
    let (recorder, root) = (Recorder::open_at(hooks.store.path())?, &hooks.project.root);
    let mut lines = Vec::from_iter((0..LINES).map(|line| format!("line {line}\n")));
    for step in 0..STEPS {
        let is_first = step % STEPS_PER_TURN == 0;
        let (path, text) = if is_first {
            lines[step / STEPS_PER_TURN * 7 % (LINES - 1)] = format!("changed in step {step}\n");
            (ASKED.into(), lines.concat())
        } else {
            (format!("other-{}.txt", step % STEPS_PER_TURN), format!("{step}\n"))
        };

        let send = |name: &str| {
            let event =
                json!({"event": name, "session": "a", "cwd": root, "call": "a", "paths": [path]});
            recorder.send(&event.to_string())
        };
        is_first.then(|| send("turn_start")).transpose()?;
        send("before")?;
        fs::write(root.join(&path), &text)?;
        send("after")?;

        let head = format!("commit refs/heads/past\ncommitter a <a@example.com> {step} +0000");
        write!(commits, "{head}\ndata 0\nM 644 inline {path}\ndata {}\n{text}\n", text.len())?;
    }
    Ok(commits.flush()?)
}

pub fn questions(bench: &Bench) -> Result {
    let (programs, project) = (&bench.programs, bench.project(10)?);
    let hooks = Hooks::new(Kind::Takeback, programs, &project)?;
    record(&hooks, BufWriter::new(File::create(project.root.join(".git/commits"))?))?;

    let git = |arguments: &[&str]| time(programs.command("git", &project.root).args(arguments), "");
    let import = "git fast-import --quiet < .git/commits; git gc -q";
    time(programs.command("sh", &project.root).args(["-ec", import]), "")?;
    let middle = git(&["rev-parse", &format!("past~{}", STEPS / 2)])?.1;
    let theirs = format!("{}:{ASKED}", middle.trim());
    let ours = format!("s{}:{ASKED}", STEPS / 2);

    let takeback = |arguments: &[&str]| time(hooks.command(&programs.takeback).args(arguments), "");
    if takeback(&["show", &ours])?.1 != git(&["show", &theirs])?.1 {
        return Err("takeback and git show different files".into());
    }

    heading("A file with 1,000 versions, among 100,000 steps");
    let pairs: [(usize, &[&str], &[&str]); 2] = [
        (51, &["show", &ours], &["show", &theirs]),
        (3, &["blame", ASKED], &["blame", "past", "--", ASKED]),
    ];
    for (rounds, ours, theirs) in pairs {
        let times =
            race(rounds, &mut [&mut |_| Ok(takeback(ours)?.0), &mut |_| Ok(git(theirs)?.0)])?;
        bench.report.time(&format!("`{}`, against git's", ours[0]), times[0], times[1], 1.0);
    }
    Ok(())
}
