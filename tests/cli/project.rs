//! Runs the binary in a scratch project.

use std::fs::{self, File};
use std::io::{Seek, Write};
use std::path::PathBuf;
use std::process::{Command, Output};

use serde_json::{Value, json};
use tempfile::TempDir;

/// A project that holds `src/x.py`, `src/.hidden` and `build/`. Output shows its path as `/p`.
pub struct Project {
    pub path: PathBuf,
    _removed_on_drop: TempDir,
}

pub struct Reply {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    pub fn new() -> Self {
        let dir = TempDir::with_prefix("bashpaths-").unwrap();
        let path = dir.path().canonicalize().unwrap();
        for name in ["src", "build"] {
            fs::create_dir(path.join(name)).unwrap();
        }
        for name in ["src/x.py", "src/.hidden"] {
            fs::write(path.join(name), "a\n").unwrap();
        }
        Self { path, _removed_on_drop: dir }
    }

    pub fn bashpaths(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_bashpaths"));
        command.args(arguments).current_dir(&self.path).env_clear();
        command
    }

    pub fn run(&self, arguments: &[&str], input: impl AsRef<[u8]>) -> Reply {
        self.reply(self.bashpaths(arguments).stdin(file_with(input)).output().unwrap())
    }

    pub fn reply(&self, output: Output) -> Reply {
        let text =
            |bytes| String::from_utf8(bytes).unwrap().replace(self.path.to_str().unwrap(), "/p");
        Reply {
            status: output.status.code().unwrap(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    /// The files of the answer to one request, which must be complete.
    #[track_caller]
    pub fn files(&self, arguments: &[&str], request: &Value) -> Value {
        let answer = self.run(arguments, request.to_string()).answer();
        assert_eq!(answer["complete"], true, "{request} gave {answer}");
        answer["files"].clone()
    }
}

impl Reply {
    pub fn answers(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    #[track_caller]
    pub fn answer(&self) -> Value {
        let [answer] = self.answers().try_into().expect("one answer");
        answer
    }
}

pub fn file_with(content: impl AsRef<[u8]>) -> File {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(content.as_ref()).unwrap();
    file.rewind().unwrap();
    file
}

/// Checks that `request` gets an error that names `cause`, and that the next one is answered.
#[track_caller]
pub fn assert_refused(request: impl AsRef<[u8]>, cause: &str) {
    let reply = Project::new().run(&[], [request.as_ref(), b"\n{\"command\":\">next\"}"].concat());
    let [refusal, next] = reply.answers().try_into().expect("two answers");
    let error = refusal["error"].as_str().expect("an error");
    assert!(error.contains(cause), "{error}");
    let empty = json!({"version": 1, "complete": false, "error": error,
        "files": [], "dirs": [], "effects": [], "unknown": []});
    assert_eq!(refusal, empty);
    assert_eq!(next["files"], json!(["/p/next"]));
    assert_eq!((reply.status, reply.stderr), (1, format!("bashpaths: {error}\n")));
}
