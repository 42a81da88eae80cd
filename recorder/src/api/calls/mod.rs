//! The queries and plans as JSON, for the page. Over ssh, the same go through one connection.
//! `recorder/page/src/api.ts` has the types of the answers.

mod files;
mod plans;
mod timeline;

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, percent_encode};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::Recorder;
use crate::base::error::{ErrorKind, Result};
use crate::base::text::{show, show_path};
use crate::model::{Id, Verb, bytes};

/// A path as text that loses no byte.
#[derive(Deserialize)]
struct Key(String);

impl Key {
    fn of(path: &Path) -> String {
        const ESCAPED: &AsciiSet = &CONTROLS.add(b'%');
        percent_encode(bytes(path), ESCAPED).to_string()
    }

    fn path(&self) -> PathBuf {
        OsString::from_vec(percent_decode_str(&self.0).collect()).into()
    }
}

/// An id, not yet checked.
#[derive(Deserialize)]
struct Name(String);

impl Name {
    fn id(&self) -> Result<Id> {
        self.0.parse().map_err(|_| ErrorKind::Input.error(format!("{} is no id", show(&self.0))))
    }
}

#[derive(Deserialize)]
struct Envelope {
    /// Without it, the directory in which the server was started.
    project: Option<Key>,
    #[serde(flatten)]
    call: Call,
}

#[derive(Deserialize)]
#[serde(tag = "call", rename_all = "snake_case")]
enum Call {
    /// Changes whenever the history does.
    Revision,
    Projects,
    Timeline(timeline::Filter),
    Changes {
        id: Name,
    },
    File {
        id: Name,
        path: Key,
        from: Option<Key>,
    },
    Version {
        id: Option<Name>,
        path: Key,
    },
    Blame {
        id: Option<Name>,
        path: Key,
    },
    Plan {
        action: plans::Action,
    },
    Apply {
        action: plans::Action,
        plan: String,
    },
}

/// Answers a call. A failure is an answer too, with `error` and `kind`.
pub(crate) fn answer(open: impl Fn() -> Result<Recorder>, directory: &Path, call: &[u8]) -> Value {
    let answered = serde_json::from_slice(call)
        .map_err(|error| ErrorKind::Input.error(format!("the call is malformed: {error}")))
        .and_then(|Envelope { project, call }| {
            open()?.obey(&project.map_or(directory.into(), |key| directory.join(key.path())), call)
        });
    answered.unwrap_or_else(|error| json!({"error": error.to_string(), "kind": error.kind()}))
}

impl Recorder {
    fn obey(&self, directory: &Path, call: Call) -> Result<Value> {
        let optional = |name: Option<Name>| name.as_ref().map(Name::id).transpose();
        match call {
            Call::Revision => Ok(json!({"revision": self.store.revision()?})),
            Call::Projects => self.project_list(directory),
            Call::Timeline(filter) => self.timeline(directory, &filter),
            Call::Changes { id } => self.file_list(directory, id.id()?),
            Call::File { id, path, from } => self.file_sides(directory, id.id()?, &path, from),
            Call::Version { id, path } => self.file_version(directory, optional(id)?, &path),
            Call::Blame { id, path } => Ok(serde_json::to_value(self.blame_file(
                directory,
                &path.path(),
                optional(id)?,
            )?)?),
            Call::Plan { action } => self.show_plan(directory, &action),
            Call::Apply { action, plan } => self.apply_plan(directory, &action, plan),
        }
    }

    fn project_list(&self, directory: &Path) -> Result<Value> {
        let here = self.here(directory, None, Verb::Undo)?.map(|here| here.session.workspace.root);
        let entry = |root: &Path| json!({"key": Key::of(root), "name": show_path(root)});

        let mut roots = Vec::new();
        for workspace in self.store.workspaces()? {
            if !self.store.sessions(workspace.id)?.is_empty() {
                roots.push(entry(&workspace.root));
            }
        }
        Ok(json!({"projects": roots, "here": entry(here.as_deref().unwrap_or(directory))}))
    }
}
