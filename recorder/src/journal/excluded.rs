//! Where excluded entries have been seen, by which they are known again under other names.

use std::path::PathBuf;

use super::Store;
use super::encoding::path_in;
use crate::base::error::Result;
use crate::model::bytes;

#[derive(Clone, Debug)]
pub(crate) struct Excluded {
    pub path: PathBuf,
    /// Stays with it when it is renamed.
    pub mark: u64,
    pub size: u64,
    /// The path that the config file excludes.
    pub origin: PathBuf,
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
            for Excluded { path, mark, size, origin } in entries {
                let values = (bytes(path), mark.cast_signed(), size.cast_signed(), bytes(origin));
                self.run("REPLACE INTO excluded VALUES (?, ?, ?, ?)", values)?;
            }
            Ok(())
        })
    }
}
