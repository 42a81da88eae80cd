//! The calls of a conversation that only read. Their hooks have no time to open the journal, so
//! they wait in a plain file until a turn begins or ends.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::gc::files_in;
use super::{next_call_id, open_private};
use crate::model::{Call, Title};

const FOLDER: &str = "readers";

pub(crate) struct Readers(PathBuf);

/// Each has the host's id for the call.
#[derive(Serialize, Deserialize)]
enum Line {
    Begun(String, Call),
    Returned(String, i64),
}

/// One that begins now.
pub(crate) fn reading_call(tool: &str, title: &Title) -> Call {
    let (id, tool, title) = (next_call_id(&[]), tool.into(), title.clone());
    Call { id, tool, title, is_complete: true, only_reads: true, ..Call::default() }
}

impl Readers {
    pub fn of(store: &Path, host: &str, session: &str) -> Self {
        let name = blake3::hash(format!("{host}\0{session}").as_bytes()).to_hex();
        Self(store.join(FOLDER).join(&name[..32]))
    }

    /// Those of all conversations.
    pub(super) fn files(store: &Path) -> impl Iterator<Item = PathBuf> + use<> {
        files_in(&store.join(FOLDER))
    }

    /// Until then, calls are not noted.
    pub fn listen(&self) {
        open_private(&self.0).ok();
    }

    pub fn begin(&self, key: &str, tool: &str, title: &Title) {
        self.add(&Line::Begun(key.into(), reading_call(tool, title)));
    }

    pub fn end(&self, key: &str, exit: i64) {
        self.add(&Line::Returned(key.into(), exit));
    }

    /// No undo depends on it, so a failure is not worth a word.
    fn add(&self, line: &Line) {
        if let Ok(mut file) = File::options().append(true).open(&self.0)
            && let Ok(text) = serde_json::to_string(line)
        {
            file.write_all((text + "\n").as_bytes()).ok();
        }
    }

    /// Oldest first.
    pub fn calls(&self) -> Vec<Call> {
        let text = fs::read(&self.0).unwrap_or_default();
        let mut calls: Vec<(String, Call)> = Vec::new();
        for line in text.split(|&byte| byte == b'\n').flat_map(serde_json::from_slice) {
            match line {
                Line::Begun(key, call) => calls.push((key, call)),
                Line::Returned(key, exit) => {
                    let own = calls.iter_mut().rfind(|(own, _)| *own == key);
                    own.into_iter().for_each(|(_, call)| call.exit = Some(exit));
                }
            }
        }
        calls.into_iter().map(|(_, call)| call).collect()
    }

    pub fn clear(&self) {
        fs::remove_file(&self.0).ok();
    }
}
