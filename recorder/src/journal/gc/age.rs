//! Drops what is surely past `keep-days`.

use std::collections::HashSet;
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::{Collected, files_in};
use crate::base::clock::DAY;
use crate::base::config::Config;
use crate::base::error::{At, Result};
use crate::decide::{READING_SECONDS, Reading};
use crate::journal::encoding::path_in;
use crate::journal::{Readers, Store};
use crate::model::OpenCall;

/// What may still be in use gets a day, however short the history is.
fn idle_seconds(config: &Config) -> i64 {
    i64::from(config.keep_days.max(1)) * DAY
}

impl Store {
    pub(super) fn idle_calls(&self, config: &Config) -> Result<Vec<OpenCall>> {
        let mut idle = Vec::new();
        for open in self.open_calls()? {
            if self.has_been_open_for(&open, idle_seconds(config))? {
                idle.push(open);
            }
        }
        Ok(idle)
    }

    pub(super) fn drop_expired(&self, config: &Config, collected: &mut Collected) -> Result {
        let calendar = self.calendar()?;
        if let Some(then) = calendar.older_than(i64::from(config.keep_days) * DAY) {
            for unit in self.units()? {
                if unit.last_step() <= then.step && !unit.must_stay {
                    self.drop_unit(&unit, collected)?;
                }
            }
        }

        let idle = calendar.older_than(idle_seconds(config));
        idle.map_or(Ok(()), |then| self.drop_empty(then))?;
        self.drop_excluded(idle.map(|then| then.turn))?;
        self.drop_known(idle)
    }

    /// Drops the turns, conversations and workspaces of that time that hold nothing.
    fn drop_empty(&self, then: Reading) -> Result {
        let end = then.time + READING_SECONDS;
        for (sql, bound) in [
            (
                "DELETE FROM turns WHERE id <= ? AND id NOT IN (SELECT turn FROM steps WHERE turn NOT NULL UNION SELECT turn FROM calls)",
                then.turn.0,
            ),
            (
                "DELETE FROM sessions WHERE time < ? AND id NOT IN (SELECT session FROM turns UNION SELECT session FROM steps WHERE kind = 5)",
                end,
            ),
            (
                "DELETE FROM workspaces WHERE used < ? AND id NOT IN (SELECT workspace FROM sessions UNION SELECT workspace FROM steps)",
                end,
            ),
            // The one before it shows that it is sound.
            ("DELETE FROM readings WHERE id < ?", then.id - 1),
        ] {
            self.run(sql, [bound])?;
        }
        self.run("DELETE FROM quiet_calls WHERE turn NOT IN (SELECT id FROM turns)", [])?;
        self.run("DELETE FROM notes WHERE session NOT IN (SELECT id FROM sessions)", []).map(drop)
    }

    /// Of the workspaces that may have been used since `then`, or that have a bookmark.
    pub(super) fn roots_in_use(&self, then: Option<Reading>) -> Result<HashSet<PathBuf>> {
        let sql = "SELECT root FROM workspaces WHERE used >= ? OR id IN
                   (SELECT workspace FROM turns t JOIN sessions s ON s.id = session WHERE t.id > ?
                    UNION SELECT workspace FROM steps WHERE kind = 5)";
        let since = then.map_or((i64::MIN, 0), |then| (then.time + READING_SECONDS, then.turn.0));
        Ok(self.all(sql, since, |row| Ok(path_in(row, 0)?.into()))?.into_iter().collect())
    }

    /// Forgets what was seen of paths that no open call watches and no workspace in use holds.
    fn drop_known(&self, idle: Option<Reading>) -> Result {
        let mut roots = self.roots_in_use(idle)?;
        let watches = self.open_calls()?.into_iter().flat_map(|open| open.watches);
        roots.extend(watches.map(|watch| watch.path));

        let mut unused = Vec::new();
        self.each_known_below(Path::new("/"), |path, _| {
            if !path.ancestors().any(|above| roots.contains(above)) {
                unused.push(path.to_owned());
            }
        })?;
        unused.iter().try_for_each(|path| self.set_known(path, None))
    }

    /// The copies of their objects may be all that keeps those on the disk.
    pub(super) fn drop_idle_repositories(&self, config: &Config) -> Result {
        let roots = self.roots_in_use(self.calendar()?.older_than(idle_seconds(config)))?;
        let has_calls = !self.open_calls()?.is_empty();
        let is_in_use =
            |common: &Path| has_calls || common.ancestors().any(|above| roots.contains(above));
        self.write(|| self.drop_repositories(|common| common.exists() && is_in_use(common)))
    }

    /// Flags, calls that no hook has fetched, and damaged journals, which have only their own times.
    pub(super) fn drop_old_files(&self, config: &Config) -> Result {
        let end = self.calendar()?.present - idle_seconds(config);
        let last_end = self.setting("swept")?.unwrap_or(i64::MAX);

        let open: HashSet<String> = self.open_calls()?.into_iter().map(|open| open.flag).collect();
        let is_spent_flag = |file: &PathBuf| {
            file.file_name().and_then(|name| name.to_str()).is_some_and(|name| !open.contains(name))
                && fs::metadata(file).is_ok_and(|own| own.is_file())
                && file.extension().is_none()
        };
        let flags = files_in(&self.directory.join("flags")).filter(is_spent_flag);

        for path in flags.chain(Readers::files(&self.directory)).chain(self.damaged_journals()) {
            match fs::metadata(&path).ok().map(|own| own.mtime()).filter(|&time| time < end) {
                // The last sweep would have taken it, so it was made since, by a clock that was behind.
                Some(time) if time < last_end => {
                    File::open(&path).and_then(|file| file.set_modified(SystemTime::now())).ok();
                }
                Some(_) if path.is_dir() => fs::remove_dir_all(&path).at(&path)?,
                Some(_) => drop(fs::remove_file(&path)),
                None => {}
            }
        }
        self.set("swept", (end > 0).then_some(end))
    }
}
