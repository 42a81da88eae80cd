//! Conversations and their turns.

use std::path::Path;

use rusqlite::Row;

use super::Store;
use super::encoding::{Json, below};
use super::workspaces::workspace;
use crate::base::clock::now;
use crate::base::error::Result;
use crate::model::{ChangeId, Counts, Head, Session, SessionId, StepId, Turn, TurnId, WorkspaceId};

const SESSIONS: &str = "SELECT w.id, root, horizon, identity, s.id, host, key
                        FROM sessions s JOIN workspaces w ON w.id = workspace";

fn session(row: &Row) -> rusqlite::Result<Session> {
    Ok(Session { workspace: workspace(row)?, id: row.get(4)?, host: row.get(5)?, key: row.get(6)? })
}

pub(super) fn turn(row: &Row) -> rusqlite::Result<Turn> {
    Ok(Turn {
        id: row.get(0)?,
        session: row.get(1)?,
        prompt: row.get(2)?,
        time: row.get(3)?,
        start: row.get(4)?,
        end: row.get(5)?,
        head: row.get::<_, Option<Json<Head>>>(6)?.map(|head| head.0),
    })
}

impl Store {
    pub fn session(&self, id: SessionId) -> Result<Option<Session>> {
        self.one(&format!("{SESSIONS} WHERE s.id = ?"), [id], session)
    }

    pub fn session_by_key(&self, host: &str, key: &str) -> Result<Option<Session>> {
        self.one(&format!("{SESSIONS} WHERE host = ? AND key = ?"), [host, key], session)
    }

    pub fn session_with_key(&self, key: &str) -> Result<Option<Session>> {
        self.one(&format!("{SESSIONS} WHERE key = ? ORDER BY s.id DESC"), [key], session)
    }

    /// Newest first.
    pub fn sessions(&self, workspace: WorkspaceId) -> Result<Vec<Session>> {
        self.all(&format!("{SESSIONS} WHERE w.id = ? ORDER BY s.id DESC"), [workspace], session)
    }

    /// The conversation whose turn last changed something or was redone, or else the newest. What a job writes
    /// later, or a gap that is found late, does not make its conversation the latest.
    pub fn latest_session(&self, workspace: WorkspaceId) -> Result<Option<Session>> {
        let sql = "SELECT coalesce(
            (SELECT s.session FROM steps s NOT INDEXED LEFT JOIN turns t ON t.id = turn
             WHERE workspace = ?1 AND (kind = 3 OR turn NOT NULL AND coalesce(
                (SELECT min(id) FROM changes WHERE step = s.id) <= coalesce(finish, 1e18),
                turn = (SELECT max(turn) FROM steps WHERE workspace = ?1)))
             ORDER BY s.id DESC LIMIT 1),
            (SELECT session FROM steps WHERE workspace = ?1 AND turn NOT NULL ORDER BY turn DESC LIMIT 1),
            (SELECT max(id) FROM sessions WHERE workspace = ?1))";
        self.value(sql, [workspace])?.map_or(Ok(None), |id| self.session(id))
    }

    /// The conversation of another workspace whose changes below `place` stand, and are later than all
    /// of this workspace's own. If it is `for_redo`, those are the changes of undos and rewinds.
    pub fn later_visitor(
        &self,
        own: WorkspaceId,
        place: &Path,
        for_redo: bool,
    ) -> Result<Option<Session>> {
        let sql = "WITH meant AS NOT MATERIALIZED (SELECT * FROM steps WHERE iif(?4, kind IN (2, 4), turn NOT NULL))
            SELECT session FROM meant s WHERE workspace != ?1
            AND id > coalesce((SELECT max(id) FROM meant WHERE workspace = ?1), 0)
            AND EXISTS (SELECT 1 FROM changes INDEXED BY changes_by_step
                        WHERE step = s.id AND path > ?2 AND path < ?3 AND status = 0)
            ORDER BY id DESC LIMIT 1";
        let [start, end] = below(place);
        self.value(sql, (own, start, end, for_redo))?.map_or(Ok(None), |id| self.session(id))
    }

    pub fn has_steps(&self, session: &Session) -> Result<bool> {
        let sql = "SELECT 1 FROM turns t WHERE session = ?
                   AND EXISTS (SELECT 1 FROM steps WHERE workspace = ? AND turn = t.id)";
        Ok(self.value(sql, (session.id, session.workspace.id))?.unwrap_or(false))
    }

    /// When a host last began a conversation or a turn, or made a step in one.
    pub fn last_heard(&self, host: &str) -> Result<Option<i64>> {
        let sql = "WITH own AS (SELECT id, time FROM sessions WHERE host = ?)
            SELECT max(time) FROM (SELECT time FROM own
                UNION ALL SELECT time FROM turns WHERE session IN (SELECT id FROM own)
                UNION ALL SELECT time FROM steps WHERE turn NOT NULL AND session IN (SELECT id FROM own))";
        self.value(sql, [host])
    }

    pub fn add_session(&self, host: &str, key: &str, workspace: WorkspaceId) -> Result {
        let sql = "INSERT OR IGNORE INTO sessions (workspace, host, key, time) VALUES (?, ?, ?, ?)";
        self.run(sql, (workspace, host, key, now())).map(drop)
    }

    pub fn add_turn(
        &self,
        session: SessionId,
        prompt: &str,
        head: Option<&Head>,
    ) -> Result<TurnId> {
        let sql = "INSERT INTO turns (session, prompt, time, start, head) VALUES (?, ?, ?, ?, ?)";
        self.insert(sql, (session, prompt, now(), self.last_change()?, head.map(Json))).map(TurnId)
    }

    /// A turn ends only once.
    pub fn end_turn(&self, turn: TurnId, last: ChangeId) -> Result {
        let sql = "UPDATE turns SET finish = max(start, ?) WHERE id = ? AND finish IS NULL";
        self.run(sql, (last, turn)).map(drop)
    }

    pub fn turn(&self, id: TurnId) -> Result<Option<Turn>> {
        self.one("SELECT * FROM turns WHERE id = ?", [id], turn)
    }

    pub fn last_turn(&self, session: SessionId) -> Result<Option<Turn>> {
        self.one("SELECT * FROM turns WHERE session = ? ORDER BY id DESC LIMIT 1", [session], turn)
    }

    /// Newest first.
    pub fn turns(&self, session: SessionId) -> Result<Vec<Turn>> {
        self.all("SELECT * FROM turns WHERE session = ? ORDER BY id DESC", [session], turn)
    }

    /// The last change before each of the workspace's turns, in order.
    pub fn turn_starts(&self, workspace: WorkspaceId) -> Result<Vec<ChangeId>> {
        let sql = "SELECT start FROM turns JOIN sessions s ON s.id = session WHERE workspace = ? ORDER BY start";
        self.all(sql, [workspace], |row| row.get(0))
    }

    /// Those that were made when `last` was the turn's last change, unless they are out of date.
    pub fn counts(&self, turn: TurnId, last: ChangeId) -> Result<Option<Counts>> {
        let sql = "SELECT counts FROM turns WHERE id = ? AND counted = ?";
        let text: Option<String> = self.value(sql, (turn, last))?;
        // They can be made again, so damage does not matter.
        Ok(text.and_then(|text| serde_json::from_str(&text).ok()))
    }

    pub fn set_counts(&self, turn: TurnId, last: ChangeId, counts: &Counts) -> Result {
        let sql = "UPDATE turns SET counted = ?, counts = ? WHERE id = ?";
        self.run(sql, (last, Json(counts), turn)).map(drop)
    }

    /// Has the turn of a change counted again, after that has been altered.
    pub fn outdate_counts_of(&self, change: ChangeId) -> Result {
        let sql = "UPDATE turns SET counted = NULL WHERE counted NOT NULL
                   AND id = (SELECT turn FROM changes c JOIN steps s ON s.id = step WHERE c.id = ?)";
        self.run(sql, [change]).map(drop)
    }

    pub fn outdate_counts_marked_by(&self, step: StepId) -> Result {
        let sql = "UPDATE turns SET counted = NULL WHERE id IN (SELECT turn FROM steps WHERE id IN
                   (SELECT c.step FROM marks m JOIN changes c ON c.id = change WHERE m.step = ?))";
        self.run(sql, [step]).map(drop)
    }
}
