//! Keeps the store within its limits, oldest first.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::encoding::{below, bytes, path_in};
use super::{Store, now};
use crate::config::Config;
use crate::error::Result;
use crate::state::{Hash, Known, State};

const DAY: i64 = 24 * 60 * 60;

/// A whole turn, or one step that belongs to none. Half a turn could not be undone exactly.
struct Unit {
    workspace: i64,
    turn: Option<i64>,
    step: i64,
    time: i64,
}

impl Store {
    pub fn size(&self) -> Result<u64> {
        let sql = "SELECT (SELECT page_count * page_size FROM pragma_page_count, pragma_page_size)
                        + (SELECT coalesce(sum(stored), 0) FROM contents WHERE data IS NULL)";
        Ok(self.number(sql, [])?.unwrap_or(0).cast_unsigned())
    }

    /// Whether this process has added so much that the cap should not wait for the turn's end.
    pub fn has_grown(&self) -> bool {
        self.added.get() > 1 << 18
    }

    pub fn needs_collecting(&self, config: &Config) -> Result<bool> {
        let is_due =
            self.setting("collected")?.is_none_or(|last| now().abs_diff(last) > DAY as u64);
        Ok(is_due || self.size()? > config.max_store_size)
    }

    /// Gives the number of steps that were dropped. The caller has the store to itself.
    pub fn collect(&self, config: &Config) -> Result<usize> {
        let oldest = now() - i64::from(config.keep_days) * DAY;
        let units = self.units()?;
        let (expired, mut rest) = units.split_at(units.partition_point(|unit| unit.time < oldest));
        let mut dropped = self.write(|| {
            for call in
                self.open_calls()?.iter().filter(|call| call.step.time < oldest.min(now() - DAY))
            {
                self.close_call(call)?;
            }
            let dropped = self.drop_units(expired)?;
            self.drop_unused(oldest.min(now() - DAY))?;
            self.drop_known(oldest)?;
            self.set("collected", Some(now()))?;
            Ok(dropped)
        })?;
        self.sweep()?;
        // Going a little below the cap keeps the next step from starting this again.
        let goal = if self.size()? > config.max_store_size {
            config.max_store_size / 10 * 9
        } else {
            u64::MAX
        };
        while self.size()? > goal && rest.len() > 1 {
            let (first, others) = rest.split_at(rest.len().div_ceil(8));
            dropped += self.write(|| self.drop_units(first))?;
            self.sweep()?;
            rest = others;
        }
        // The newest turn is what people undo, so what can be read again goes before it.
        for in_use_since in [now() - DAY, i64::MAX] {
            if self.size()? > config.max_store_size {
                self.write(|| self.drop_known(in_use_since))?;
                self.sweep()?;
            }
        }
        Ok(dropped)
    }

    /// Oldest first, without the turns that have an open call.
    fn units(&self) -> Result<Vec<Unit>> {
        let sql = "SELECT workspace, turn, max(id) AS last, max(time) AS latest FROM steps
                   WHERE turn IS NULL OR turn NOT IN (SELECT turn FROM calls)
                   GROUP BY coalesce(turn, -id) ORDER BY latest, last";
        self.all(sql, [], |row| {
            Ok(Unit {
                workspace: row.get(0)?,
                turn: row.get(1)?,
                step: row.get(2)?,
                time: row.get(3)?,
            })
        })
    }

    fn drop_units(&self, units: &[Unit]) -> Result<usize> {
        let mut dropped = 0;
        for unit in units {
            let steps = match unit.turn {
                Some(_) => {
                    self.steps(unit.workspace, unit.turn)?.iter().map(|step| step.id).collect()
                }
                None => vec![unit.step],
            };
            for &step in &steps {
                let sql = "UPDATE workspaces SET horizon = max(horizon, (SELECT coalesce(max(id), 0) FROM changes WHERE step = ?)) WHERE id = ?";
                self.run(sql, [step, unit.workspace])?;
                self.run(
                    "DELETE FROM reviewed WHERE change IN (SELECT id FROM changes WHERE step = ?)",
                    [step],
                )?;
                self.run("DELETE FROM changes WHERE step = ?", [step])?;
                self.run("DELETE FROM marks WHERE step = ?", [step])?;
                self.run("DELETE FROM steps WHERE id = ?", [step])?;
            }
            self.run("DELETE FROM turns WHERE id = ?", [unit.turn])?;
            dropped += steps.len();
        }
        Ok(dropped)
    }

    /// Drops the turns, conversations and workspaces from before `oldest` that hold nothing.
    fn drop_unused(&self, oldest: i64) -> Result {
        for sql in [
            "DELETE FROM turns WHERE time < ? AND id NOT IN (SELECT turn FROM steps WHERE turn NOT NULL UNION SELECT turn FROM calls)",
            "DELETE FROM sessions WHERE time < ? AND id NOT IN (SELECT session FROM turns)",
            "DELETE FROM workspaces WHERE used < ? AND id NOT IN (SELECT workspace FROM sessions UNION SELECT workspace FROM steps)",
        ] {
            self.run(sql, [oldest])?;
        }
        self.run("DELETE FROM notes WHERE session NOT IN (SELECT id FROM sessions) OR step NOT IN (SELECT id FROM steps)", [])?;
        let age = Duration::from_secs(now().abs_diff(oldest));
        remove_files(&self.directory.join("flags"), |file| {
            fs::metadata(file)
                .and_then(|it| it.modified())
                .is_ok_and(|time| time.elapsed().is_ok_and(|it| it > age))
        });
        Ok(())
    }

    /// Forgets what was seen of paths that no open call watches and no recently used workspace holds.
    fn drop_known(&self, in_use_since: i64) -> Result {
        let sql = "SELECT root FROM workspaces WHERE used >= ? UNION SELECT path FROM watches";
        let roots: HashSet<PathBuf> =
            self.all(sql, [in_use_since], |row| Ok(path_in(row, 0)?.into()))?.into_iter().collect();
        let mut unused = Vec::new();
        self.each_known_below(Path::new("/"), |path, _| {
            if !path.ancestors().any(|above| roots.contains(above)) {
                unused.push(path.to_owned());
            }
        })?;
        unused.iter().try_for_each(|path| self.set_known(path, None))
    }

    /// Deletes the contents that nothing refers to, and gives their space back.
    pub(super) fn sweep(&self) -> Result {
        self.write(|| {
            let used = self.used_contents()?;
            let unused = self.all("SELECT hash FROM contents", [], |row| {
                Ok(Some(row.get::<_, Hash>(0)?).filter(|it| !used.contains(it)))
            })?;
            for hash in unused.into_iter().flatten() {
                self.run("DELETE FROM contents WHERE hash = ?", [hash])?;
            }
            Ok(())
        })?;
        self.all("PRAGMA incremental_vacuum", [], |_| Ok(()))?;
        // The rows must be gone for good before their files go.
        self.empty_log()?;
        let sql = "SELECT hash, compressed FROM contents WHERE data IS NULL";
        let kept: HashSet<PathBuf> = self
            .all(sql, [], |row| Ok(self.object_path(&row.get(0)?, row.get(1)?)))?
            .into_iter()
            .collect();
        remove_files(&self.directory.join("objects"), |file| !kept.contains(file));
        Ok(())
    }

    pub(super) fn used_contents(&self) -> Result<HashSet<Hash>> {
        let mut used = HashSet::new();
        self.each_state(Path::new("/"), |_, state| used.extend(state.hash()))?;
        Ok(used)
    }

    /// Visits every recorded or known state at or below `root`.
    pub(super) fn each_state(&self, root: &Path, mut visit: impl FnMut(&Path, &State)) -> Result {
        let [start, end] = below(root);
        let sql = "SELECT path, before, after FROM changes NOT INDEXED WHERE path = ? OR path > ? AND path < ?";
        self.all(sql, (bytes(root), start, end), |row| {
            visit(path_in(row, 0)?, &row.get(1)?);
            visit(path_in(row, 0)?, &row.get(2)?);
            Ok(())
        })?;
        self.known(root)?.inspect(|known| visit(root, &known.state));
        self.each_known_below(root, |path, Known { state, .. }| visit(path, &state))
    }
}

fn remove_files(directory: &Path, is_unwanted: impl Fn(&Path) -> bool) {
    for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
        if is_unwanted(&entry.path()) {
            fs::remove_file(entry.path()).ok();
        }
    }
}
