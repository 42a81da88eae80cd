//! Keeps the store within its limits, oldest first.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Store;
use super::contents::{is_draft, is_object};
use super::encoding::{below, path_in};
use crate::base::clock::{DAY, now};
use crate::base::config::Config;
use crate::base::error::{At, Result};
use crate::model::{Hash, Known, State, StepId, TurnId, WorkspaceId, bytes};

/// A whole turn, or one step that belongs to none. Half a turn could not be undone exactly.
struct Unit {
    workspace: WorkspaceId,
    turn: Option<TurnId>,
    step: StepId,
    time: i64,
}

/// What a collection drops.
#[derive(Debug, Default)]
pub(crate) struct Collected {
    pub steps: usize,
    /// The roots of the workspaces that those were in.
    pub workspaces: BTreeSet<PathBuf>,
    /// What the store holds afterwards.
    pub size: u64,
}

impl Store {
    /// Without the journal's free pages, which a collection gives back.
    pub fn size(&self) -> Result<u64> {
        let sql = "SELECT (SELECT (page_count - freelist_count) * page_size
                           FROM pragma_page_count, pragma_freelist_count, pragma_page_size)
                        + (SELECT coalesce(sum(stored), 0) FROM contents WHERE data IS NULL)";
        Ok(self.value(sql, [])?.unwrap_or(0i64).cast_unsigned())
    }

    /// Whether this process has added so much that the cap should not wait for the turn's end.
    pub fn has_grown(&self) -> bool {
        self.added.get() > 1 << 18
    }

    pub fn needs_collecting(&self, config: &Config) -> Result<bool> {
        let is_due =
            self.setting("collected")?.is_none_or(|last| now().abs_diff(last) > DAY as u64);
        // What a killed hook left of a large copy counts in no size.
        let has_drafts = || files_in(&self.directory.join("objects")).any(|file| is_draft(&file));
        Ok(is_due || self.size()? > config.max_store_size || self.is_forgetting()? || has_drafts())
    }

    /// Drops what is past the limits. The caller has the store to itself.
    pub fn collect(&self, config: &Config) -> Result<Collected> {
        let idle_since = oldest_kept(config).min(now() - DAY);
        self.write(|| {
            let calls = self.open_calls()?;
            calls.iter().filter(|it| it.time < idle_since).try_for_each(|it| self.close_call(it))
        })?;
        let collected = self.drop_excess(config)?;
        self.drop_damaged_journals(oldest_kept(config))?;
        let age = Duration::from_secs(now().abs_diff(idle_since));
        remove_files(&self.directory.join("flags"), |file| {
            fs::metadata(file).is_ok_and(|it| {
                it.len() == 0
                    && it.modified().is_ok_and(|time| time.elapsed().is_ok_and(|it| it > age))
            })
        });
        match self.is_forgetting()? {
            true => self.finish_forgetting()?,
            false => _ = self.reclaim()?,
        }
        Ok(collected)
    }

    /// What [`Self::collect`] would drop.
    pub fn rehearse_collection(&self, config: &Config) -> Result<Collected> {
        self.rehearse(|| {
            let idle_since = oldest_kept(config).min(now() - DAY);
            self.run("DELETE FROM calls WHERE time < ?", [idle_since])?;
            self.drop_excess(config)
        })
    }

    /// Changes only the journal.
    fn drop_excess(&self, config: &Config) -> Result<Collected> {
        let (oldest, mut collected) = (oldest_kept(config), Collected::default());
        let units = self.units()?;
        let (expired, rest) = units.split_at(units.partition_point(|unit| unit.time < oldest));
        self.drop_with_contents(|| {
            self.drop_units(expired, &mut collected)?;
            self.drop_unused(oldest.min(now() - DAY))?;
            self.drop_known(oldest)?;
            self.set("collected", Some(now()))
        })?;
        if self.size()? > config.max_store_size {
            self.shrink(rest, config.max_store_size, &mut collected)?;
        }
        Ok(Collected { size: self.size()?, ..collected })
    }

    /// Drops history, and the copies of idle workspaces' files, in the order of their age. The
    /// newest turn is what people undo, so it stays whatever its size.
    fn shrink(&self, units: &[Unit], cap: u64, collected: &mut Collected) -> Result {
        // Going a little below the cap keeps the next step from starting this again.
        let goal = cap / 10 * 9;
        let newest = units.iter().rposition(|unit| unit.turn.is_some());
        let mut units = units.split_at(newest.unwrap_or(units.len().saturating_sub(1))).0;
        let mut uses: Vec<i64> =
            self.all("SELECT DISTINCT used FROM workspaces ORDER BY used DESC", [], |row| {
                row.get(0)
            })?;
        while self.size()? > if units.is_empty() { cap } else { goal } {
            let is_older =
                |used: &mut i64| units.first().is_none_or(|unit| *used < unit.time - DAY);
            // If the files' present copies fill the store, giving up history would not help.
            let is_futile = self.size_of_known()? > goal;
            if let Some(used) = uses.pop_if(|used| is_futile || is_older(used)) {
                self.drop_with_contents(|| self.drop_known(used.saturating_add(1)))?;
            } else if units.is_empty() {
                break;
            } else {
                let (first, rest) = units.split_at(units.len().div_ceil(16));
                self.drop_with_contents(|| self.drop_units(first, collected))?;
                units = rest;
            }
        }
        Ok(())
    }

    fn size_of_known(&self) -> Result<u64> {
        let mut hashes = HashSet::new();
        self.each_known_below(Path::new("/"), |_, known| hashes.extend(known.state.hash()))?;
        let mut size = 0u64;
        self.all("SELECT hash, stored FROM contents", [], |row| {
            if hashes.contains(&row.get::<_, Hash>(0)?) {
                size = size.saturating_add_signed(row.get(1)?);
            }
            Ok(())
        })?;
        Ok(size)
    }

    fn drop_with_contents(&self, drop_rows: impl FnOnce() -> Result) -> Result {
        self.write(|| drop_rows().and_then(|()| self.drop_unused_contents()))
    }

    /// Oldest first, without the turns that have an open call, and unfinished restores.
    fn units(&self) -> Result<Vec<Unit>> {
        let sql = "SELECT workspace, turn, max(id) AS last, max(time) AS latest FROM steps
                   WHERE (turn IS NULL OR turn NOT IN (SELECT turn FROM calls))
                   AND id NOT IN (SELECT restoring FROM workspaces WHERE restoring NOT NULL)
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

    fn drop_units(&self, units: &[Unit], collected: &mut Collected) -> Result {
        for unit in units {
            let steps = match unit.turn {
                Some(_) => {
                    self.steps(unit.workspace, unit.turn)?.iter().map(|step| step.id).collect()
                }
                None => vec![unit.step],
            };
            for &step in &steps {
                let sql = "UPDATE workspaces SET horizon = max(horizon, (SELECT coalesce(max(id), 0) FROM changes WHERE step = ?)) WHERE id = ?";
                self.run(sql, (step, unit.workspace))?;
                self.run(
                    "DELETE FROM reviewed WHERE change IN (SELECT id FROM changes WHERE step = ?)",
                    [step],
                )?;
                self.run("DELETE FROM changes WHERE step = ?", [step])?;
                self.run("DELETE FROM marks WHERE step = ?", [step])?;
                self.run("DELETE FROM steps WHERE id = ?", [step])?;
            }
            self.run("DELETE FROM turns WHERE id = ?", [unit.turn])?;
            self.run("DELETE FROM quiet_calls WHERE turn = ?", [unit.turn])?;
            collected.steps += steps.len();
            collected.workspaces.extend(self.workspace(unit.workspace)?.map(|it| it.root));
        }
        Ok(())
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
        self.run("DELETE FROM quiet_calls WHERE turn NOT IN (SELECT id FROM turns)", [])?;
        self.run("DELETE FROM notes WHERE session NOT IN (SELECT id FROM sessions) OR step NOT IN (SELECT id FROM steps)", [])?;
        Ok(())
    }

    /// Forgets what was seen of paths that no open call watches and no recently used workspace holds.
    fn drop_known(&self, in_use_since: i64) -> Result {
        let sql = "SELECT root FROM workspaces WHERE used >= ?";
        let in_use = self.all(sql, [in_use_since], |row| Ok(path_in(row, 0)?.into()))?;
        let watched = self.open_calls()?.into_iter().flat_map(|call| call.watches);
        let roots: HashSet<PathBuf> = watched.map(|watch| watch.path).chain(in_use).collect();
        let mut unused = Vec::new();
        self.each_known_below(Path::new("/"), |path, _| {
            if !path.ancestors().any(|above| roots.contains(above)) {
                unused.push(path.to_owned());
            }
        })?;
        unused.iter().try_for_each(|path| self.set_known(path, None))
    }

    /// Deletes the rows of the contents that nothing refers to.
    pub(super) fn drop_unused_contents(&self) -> Result {
        let (used, mut unused) = (self.used_contents()?, Vec::new());
        self.all("SELECT hash FROM contents", [], |row| {
            unused.extend(Some(row.get::<_, Hash>(0)?).filter(|it| !used.contains(it)));
            Ok(())
        })?;
        unused
            .iter()
            .try_for_each(|hash| self.run("DELETE FROM contents WHERE hash = ?", [hash]).map(drop))
    }

    /// Gives the space of deleted rows back. False if a reader keeps them in the journal's files.
    pub(super) fn reclaim(&self) -> Result<bool> {
        // The rows must be gone for good before their files go.
        let log = self.directory.join(super::opening::LOG);
        fs::File::open(&log).and_then(|it| it.sync_all()).at(&log)?;
        let sql = "SELECT hash, compressed FROM contents WHERE data IS NULL";
        let kept: HashSet<PathBuf> = self
            .all(sql, [], |row| Ok(self.object_path(&row.get(0)?, row.get(1)?)))?
            .into_iter()
            .collect();
        remove_files(&self.directory.join("objects"), |file| {
            is_draft(file) || is_object(file) && !kept.contains(file)
        });
        // This needs room on the disk, which the files may just have made.
        self.all("PRAGMA incremental_vacuum", [], |_| Ok(()))?;
        self.empty_log()
    }

    pub(super) fn used_contents(&self) -> Result<HashSet<Hash>> {
        let mut used = HashSet::new();
        self.each_state(Path::new("/"), |_, state| used.extend(state.hash()))?;
        for (delta, parts) in self.parts_of_deltas()? {
            if used.contains(&delta) {
                used.extend(parts);
            }
        }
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

fn oldest_kept(config: &Config) -> i64 {
    now() - i64::from(config.keep_days) * DAY
}

pub(super) fn files_in(directory: &Path) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn remove_files(directory: &Path, is_unwanted: impl Fn(&Path) -> bool) {
    for file in files_in(directory).filter(|file| is_unwanted(file)) {
        fs::remove_file(file).ok();
    }
}
