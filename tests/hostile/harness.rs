//! Hands one hostile request to the binary, and judges the answer. No command is ever run.

use std::error::Error;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

pub type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Paths start at the project.
pub enum Expected {
    /// Complete, and it covers these.
    Complete(&'static [&'static str]),
    Incomplete,
    /// Incomplete, or else it covers these.
    Sound(&'static [&'static str]),
    /// The request is refused, with a message that holds this.
    Refused(&'static str),
}

pub struct Case {
    pub name: &'static str,
    command: String,
    expected: Expected,
}

pub fn case(name: &'static str, command: impl Into<String>, expected: Expected) -> Case {
    Case { name, command: command.into(), expected }
}

/// Holds `a.txt`, a FIFO, a few directories below `deep`, and symlinks that lead in circles.
pub struct Project {
    pub path: PathBuf,
    _removed_on_drop: TempDir,
}

impl Project {
    pub fn new() -> Result<Self> {
        let dir = TempDir::with_prefix("bashpaths-")?;
        let path = dir.path().canonicalize()?;
        for name in ["out", "circle", "deep/a/b/c/d/e"] {
            fs::create_dir_all(path.join(name))?;
        }
        for name in ["a.txt", "circle/file", "deep/a/file", "deep/a/b/c/file"] {
            fs::write(path.join(name), "a\n")?;
        }
        for (target, name) in
            [("pong", "ping"), ("ping", "pong"), (".", "circle/one"), (".", "circle/two")]
        {
            symlink(target, path.join(name))?;
        }
        if !Command::new("mkfifo").arg(path.join("fifo")).status()?.success() {
            return Err("cannot make a FIFO".into());
        }
        Ok(Self { path, _removed_on_drop: dir })
    }

    /// `inspect` gets the id of the process once that has answered, while it waits for more.
    pub fn ask<T>(&self, case: &Case, inspect: impl FnOnce(u32) -> T) -> Result<T> {
        let request = json!({"command": case.command, "cwd": self.path, "env": {}}).to_string();
        let mut child = Command::new(env!("CARGO_BIN_EXE_bashpaths"))
            .env_clear()
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let mut input = child.stdin.take().ok_or("no standard input")?;
        let output = child.stdout.take().ok_or("no standard output")?;
        let sent = input.write_all(request.as_bytes());
        let mut line = String::new();
        BufReader::new(output).read_line(&mut line)?;
        let inspected = inspect(child.id());
        drop(input);
        let status = child.wait()?;
        if status.code() != Some(matches!(case.expected, Expected::Refused(_)).into()) {
            return Err(format!("it ended with {status}").into());
        }
        sent?;
        match self.fits(&serde_json::from_str(&line)?, &case.expected) {
            true => Ok(inspected),
            false => Err(format!("the answer is {line:.400}").into()),
        }
    }

    fn fits(&self, answer: &Value, expected: &Expected) -> bool {
        let listed = |key| answer[key].as_array().into_iter().flatten().filter_map(Value::as_str);
        let covers = |path: &&str| {
            let path = self.path.join(path);
            listed("files").any(|file| path == *file)
                || listed("dirs").any(|it| path.starts_with(it))
        };
        let is_incomplete = answer["complete"] == false && answer["unknown"][0].is_object();
        let is_complete = |paths: &[&str]| answer["complete"] == true && paths.iter().all(covers);
        match expected {
            Expected::Complete(paths) => is_complete(paths),
            Expected::Incomplete => is_incomplete,
            Expected::Sound(paths) => is_incomplete || is_complete(paths),
            Expected::Refused(why) => answer["error"].as_str().is_some_and(|it| it.contains(why)),
        }
    }
}
