//! The last that was seen of each repository.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::encoding::{Json, path_in};
use super::gc::files_in;
use super::{Access, Lock, Store};
use crate::base::error::Result;
use crate::model::{Identity, Key, Seen, bytes};

pub(crate) type KnownPieces = BTreeMap<Key, Seen>;

pub(crate) struct KnownRepository {
    id: i64,
    /// Of the store. It has copies of the repository's indexes and objects.
    pub folder: PathBuf,
}

impl Store {
    fn repository_folder(&self, id: i64) -> PathBuf {
        self.directory.join("repositories").join(id.to_string())
    }

    /// Nothing is known of one that has taken another's place.
    pub fn known_repository(
        &self,
        path: &Path,
        identity: Option<Identity>,
    ) -> Result<KnownRepository> {
        let find = || -> Result<Option<i64>> {
            self.value(
                "SELECT id FROM repositories WHERE path = ? AND identity IS ?",
                (bytes(path), identity),
            )
        };
        let add = || {
            self.insert("REPLACE INTO repositories VALUES (NULL, ?, ?)", (bytes(path), identity))
        };

        let id = find()?.map_or_else(|| self.write(|| find()?.map_or_else(add, Ok)), Ok)?;
        Ok(KnownRepository { id, folder: self.repository_folder(id) })
    }

    /// Held from the first look at a change until it is recorded. The caller has the store's lock.
    pub fn lock_repository(&self, repository: &KnownRepository) -> Result<Lock> {
        Lock::take(&repository.folder.join("lock"), Access::Alone, "a repository's history")
    }

    /// Either its branches and tags, of which there may be many, or the rest.
    pub fn known_pieces(&self, repository: &KnownRepository, refs: bool) -> Result<KnownPieces> {
        let sql = "SELECT key, print, value FROM known_pieces WHERE repository = ? AND is_ref = ?";
        let pieces = self.all(sql, (repository.id, refs), |row| {
            let (Json(key), print, Json(value)) = (row.get(0)?, row.get::<_, i64>(1)?, row.get(2)?);
            Ok((key, Seen { print: print.cast_unsigned(), value }))
        })?;
        Ok(pieces.into_iter().collect())
    }

    pub fn set_known_piece(
        &self,
        repository: &KnownRepository,
        key: &Key,
        seen: Option<&Seen>,
    ) -> Result {
        let (id, is_ref) = (repository.id, matches!(key, Key::Ref(_)));
        match seen {
            Some(Seen { print, value }) => {
                let values = (id, is_ref, Json(key), print.cast_signed(), Json(value));
                self.run("REPLACE INTO known_pieces VALUES (?, ?, ?, ?, ?)", values)?
            }
            None => {
                let sql =
                    "DELETE FROM known_pieces WHERE repository = ? AND is_ref = ? AND key = ?";
                self.run(sql, (id, is_ref, Json(key)))?
            }
        };
        Ok(())
    }

    pub fn forget_pieces(&self, repository: &KnownRepository) -> Result {
        self.run("DELETE FROM known_pieces WHERE repository = ?", [repository.id]).map(drop)
    }

    /// Drops all that is known of the repositories that are not `wanted`, and the copies. The caller
    /// has the store to itself.
    pub(super) fn drop_repositories(&self, wanted: impl Fn(&Path) -> bool) -> Result {
        let read = |row: &rusqlite::Row| Ok((row.get::<_, i64>(0)?, wanted(path_in(row, 1)?)));
        let mut kept = Vec::new();
        for (id, is_wanted) in self.all("SELECT id, path FROM repositories", [], read)? {
            if is_wanted {
                kept.push(self.repository_folder(id));
            } else {
                self.run("DELETE FROM repositories WHERE id = ?", [id])?;
            }
        }
        self.run(
            "DELETE FROM known_pieces WHERE repository NOT IN (SELECT id FROM repositories)",
            [],
        )?;

        // The store's folder may hold the user's own files too.
        let is_ours = |folder: &PathBuf| {
            folder.file_name().and_then(|it| it.to_str()?.parse::<u64>().ok()).is_some()
        };
        for folder in files_in(&self.directory.join("repositories"))
            .filter(|it| is_ours(it) && !kept.contains(it))
        {
            fs::remove_dir_all(folder).ok();
        }
        Ok(())
    }
}
