//! Workspaces, their conversations, and the turns of those.

use std::path::{Path, PathBuf};

use rusqlite::Row;

use super::Store;
use super::encoding::{bytes, path_in};
use crate::clock::now;
use crate::error::Result;

#[derive(Clone, Debug)]
pub(crate) struct Workspace {
    pub id: i64,
    pub root: PathBuf,
    /// The last change that was dropped from its history.
    pub horizon: i64,
}

#[derive(Clone, Debug)]
pub(crate) struct Session {
    pub id: i64,
    pub host: String,
    /// The host's own id for it.
    pub key: String,
    pub workspace: Workspace,
}

#[derive(Clone, Debug)]
pub(crate) struct Turn {
    pub id: i64,
    pub session: i64,
    pub prompt: String,
    pub time: i64,
    /// The last change before it began.
    pub start: i64,
    pub head: Option<String>,
}

const SESSIONS: &str = "SELECT w.id, root, horizon, s.id, host, key FROM sessions s JOIN workspaces w ON w.id = workspace";
const TURNS: &str = "SELECT id, session, prompt, time, start, head FROM turns";

fn workspace(row: &Row) -> rusqlite::Result<Workspace> {
    Ok(Workspace { id: row.get(0)?, root: path_in(row, 1)?.into(), horizon: row.get(2)? })
}

fn session(row: &Row) -> rusqlite::Result<Session> {
    Ok(Session { workspace: workspace(row)?, id: row.get(3)?, host: row.get(4)?, key: row.get(5)? })
}

pub(super) fn turn(row: &Row) -> rusqlite::Result<Turn> {
    Ok(Turn {
        id: row.get(0)?,
        session: row.get(1)?,
        prompt: row.get(2)?,
        time: row.get(3)?,
        start: row.get(4)?,
        head: row.get(5)?,
    })
}

impl Store {
    pub fn workspace_at(&self, root: &Path) -> Result<Option<Workspace>> {
        self.one(
            "SELECT id, root, horizon FROM workspaces WHERE root = ?",
            [bytes(root)],
            workspace,
        )
    }

    pub fn workspace(&self, id: i64) -> Result<Option<Workspace>> {
        self.one("SELECT id, root, horizon FROM workspaces WHERE id = ?", [id], workspace)
    }

    /// Notes that what is known below `root` is in use, and gives the workspace's id.
    pub fn use_workspace(&self, root: &Path) -> Result<i64> {
        let sql = "INSERT INTO workspaces (root, used) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET used = ?2 RETURNING id";
        Ok(self.all(sql, (bytes(root), now()), |row| row.get(0))?.pop().unwrap_or_default())
    }

    pub fn session(&self, id: i64) -> Result<Option<Session>> {
        self.one(&format!("{SESSIONS} WHERE s.id = ?"), [id], session)
    }

    pub fn session_by_key(&self, host: &str, key: &str) -> Result<Option<Session>> {
        self.one(&format!("{SESSIONS} WHERE host = ? AND key = ?"), [host, key], session)
    }

    pub fn session_with_key(&self, key: &str) -> Result<Option<Session>> {
        self.one(&format!("{SESSIONS} WHERE key = ? ORDER BY s.id DESC"), [key], session)
    }

    /// Newest first.
    pub fn sessions(&self, workspace: i64) -> Result<Vec<Session>> {
        self.all(&format!("{SESSIONS} WHERE w.id = ? ORDER BY s.id DESC"), [workspace], session)
    }

    /// The conversation that last made a step, or else the newest.
    pub fn latest_session(&self, workspace: i64) -> Result<Option<Session>> {
        let sql = "SELECT coalesce(
            (SELECT session FROM steps NOT INDEXED WHERE workspace = ?1 AND turn NOT NULL ORDER BY id DESC LIMIT 1),
            (SELECT max(id) FROM sessions WHERE workspace = ?1))";
        self.number(sql, [workspace])?.map_or(Ok(None), |id| self.session(id))
    }

    /// When a host last began a conversation or a turn, or made a step in one.
    pub fn last_heard(&self, host: &str) -> Result<Option<i64>> {
        let sql = "WITH own AS (SELECT id, time FROM sessions WHERE host = ?)
            SELECT max(time) FROM (SELECT time FROM own
                UNION ALL SELECT time FROM turns WHERE session IN (SELECT id FROM own)
                UNION ALL SELECT time FROM steps WHERE turn NOT NULL AND session IN (SELECT id FROM own))";
        self.number(sql, [host])
    }

    pub fn add_session(&self, host: &str, key: &str, root: &Path) -> Result {
        self.write(|| {
            let sql =
                "INSERT OR IGNORE INTO sessions (workspace, host, key, time) VALUES (?, ?, ?, ?)";
            self.run(sql, (self.use_workspace(root)?, host, key, now())).map(drop)
        })
    }

    pub fn add_turn(&self, session: i64, prompt: &str, head: Option<&str>) -> Result<i64> {
        let sql = "INSERT INTO turns (session, prompt, time, start, head) VALUES (?, ?, ?, ?, ?)";
        self.insert(sql, (session, prompt, now(), self.last_change()?, head))
    }

    pub fn turn(&self, id: i64) -> Result<Option<Turn>> {
        self.one(&format!("{TURNS} WHERE id = ?"), [id], turn)
    }

    pub fn current_turn(&self, session: i64) -> Result<Option<i64>> {
        self.number("SELECT max(id) FROM turns WHERE session = ?", [session])
    }

    /// Newest first.
    pub fn turns(&self, session: i64) -> Result<Vec<Turn>> {
        self.all(&format!("{TURNS} WHERE session = ? ORDER BY id DESC"), [session], turn)
    }

    /// Has the session's model told of a restoring step at its next turn.
    pub fn add_note(&self, session: i64, step: i64) -> Result {
        self.run("INSERT OR IGNORE INTO notes VALUES (?, ?)", [session, step]).map(drop)
    }

    pub fn take_notes(&self, session: i64) -> Result<Vec<i64>> {
        self.all("DELETE FROM notes WHERE session = ? RETURNING step", [session], |row| row.get(0))
    }
}
