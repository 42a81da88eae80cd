//! The TypeScript library, in a process of its own. `benches/` shares this file.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::Value;

pub struct Peer {
    process: Child,
    replies: BufReader<ChildStdout>,
}

impl Peer {
    /// `None` unless `TYPESCRIPT_RUNTIME` names a program, such as `node` or `bun`.
    pub fn start() -> Option<Self> {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/typescript/tests/peer.ts");
        let mut command = Command::new(std::env::var_os("TYPESCRIPT_RUNTIME")?);
        command.arg(script).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.spawn().expect("TYPESCRIPT_RUNTIME starts");
        let replies = BufReader::new(process.stdout.take().expect("its output is piped"));
        Some(Self { process, replies })
    }

    /// `request` has the `command` and the library's options. Gives its `answer` and the `seconds` it took.
    pub fn ask(&mut self, request: &Value) -> Value {
        let input = self.process.stdin.as_mut().expect("its input is piped");
        input.write_all(format!("{request}\n").as_bytes()).expect("the peer reads");

        let mut reply = String::new();
        self.replies.read_line(&mut reply).expect("the peer writes");
        serde_json::from_str(&reply).expect("the peer answers")
    }
}
