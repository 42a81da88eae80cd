//! Where excluded entries have been seen, by which they are known again under other names.

use std::io;
use std::path::PathBuf;

use super::Store;
use super::encoding::path_in;
use crate::base::birth::Birth;
use crate::base::error::Result;
use crate::model::{Identity, Stamp, TurnId, bytes};

#[derive(Clone, Debug)]
pub(crate) struct Excluded {
    pub path: PathBuf,
    /// Stays with it when it is renamed.
    pub mark: u64,
    pub size: u64,
    /// The path that the config file excludes.
    pub origin: PathBuf,
}

impl Excluded {
    fn may_be_there(&self) -> bool {
        let print = || rustix::fs::lstat(&self.path).map(|stat| Stamp::of(&stat).print());
        match Birth::of_entry(&self.path).map(Identity::of) {
            Ok(Some(identity)) => identity.0.get() == self.mark,
            Ok(None) => self.mark == 0 || print() == Ok(self.mark),
            Err(error) => {
                !matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
            }
        }
    }
}

impl Store {
    pub fn excluded(&self) -> Result<Vec<Excluded>> {
        self.all("SELECT * FROM excluded", [], |row| {
            Ok(Excluded {
                path: path_in(row, 0)?.into(),
                mark: row.get::<_, i64>(1)?.cast_unsigned(),
                size: row.get::<_, i64>(2)?.cast_unsigned(),
                origin: path_in(row, 3)?.into(),
            })
        })
    }

    pub fn add_excluded(&self, entries: &[Excluded]) -> Result {
        self.write(|| {
            let turn = self.last_id("turns")?;
            for Excluded { path, mark, size, origin } in entries {
                let (mark, size) = (mark.cast_signed(), size.cast_signed());
                let values = (bytes(path), mark, size, bytes(origin), turn);
                self.run("REPLACE INTO excluded VALUES (?, ?, ?, ?, ?)", values)?;
            }
            Ok(())
        })
    }

    /// Drops those that have been gone since that turn. Until then, one may turn up under a new name.
    pub(super) fn drop_excluded(&self, gone_since: Option<TurnId>) -> Result {
        let mut present = self.excluded()?;
        present.retain(Excluded::may_be_there);
        self.add_excluded(&present)?;

        let sql = "DELETE FROM excluded WHERE turn < ?";
        self.run(sql, [gone_since]).map(drop)
    }
}
