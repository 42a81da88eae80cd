//! All that the store holds, by workspace. The field names are those of the JSON.

use std::path::PathBuf;

use serde::Serialize;

use super::history::lossy_path;
use crate::Recorder;
use crate::base::error::Result;
use crate::journal::Access;
use crate::model::Id;

#[derive(Serialize)]
pub(crate) struct Projects {
    /// The last used first.
    pub projects: Vec<Project>,
    /// Of the whole store.
    pub bytes: u64,
}

#[derive(Serialize)]
pub(crate) struct Project {
    #[serde(serialize_with = "lossy_path")]
    pub workspace: PathBuf,
    pub exists: bool,
    pub bytes: u64,
    /// Newest first.
    pub conversations: Vec<Conversation>,
}

#[derive(Serialize)]
pub(crate) struct Conversation {
    pub id: Id,
    pub host: String,
    pub turns: usize,
    /// Of its first turn.
    pub prompt: String,
    /// Of its last.
    pub time: i64,
}

impl Recorder {
    pub(crate) fn projects(&self) -> Result<Projects> {
        let store = &self.store;
        let _lock = store.lock(Access::Shared)?;
        let shares = store.shares()?;

        let mut projects = Vec::new();
        for workspace in store.workspaces()? {
            let mut conversations = Vec::new();
            for session in store.sessions(workspace.id)? {
                let turns = store.turns(session.id)?;
                conversations.extend(turns.first().zip(turns.last()).map(|(last, first)| {
                    Conversation {
                        id: Id::session(session.id),
                        host: session.host,
                        turns: turns.len(),
                        prompt: first.prompt.clone(),
                        time: last.time,
                    }
                }));
            }

            let bytes = shares.get(&workspace.id).copied().unwrap_or(0);
            if bytes > 0 || !conversations.is_empty() {
                let exists = workspace.root.exists();
                projects.push(Project { workspace: workspace.root, exists, bytes, conversations });
            }
        }
        Ok(Projects { projects, bytes: store.size()? })
    }
}
