//! Writes the index, under its lock.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::Path;

use gix_hash::ObjectId;
use gix_index::State;
use gix_index::entry::{Flags, Mode, Stat};
use gix_index::write::{Extensions, Options};

use super::Restore;
use super::refs::changed_meanwhile;
use crate::base::disk::sync_fully;
use crate::base::error::{At, Result};
use crate::git::index::{entries_at, failure, hash_kind, open};
use crate::model::{Bytes, IndexEntry, Piece, Tree};

impl Restore<'_> {
    pub(super) fn write_index(
        &self,
        tree: &Tree,
        Piece { key, before, after, .. }: &Piece,
    ) -> Result {
        let own = self.repository.own(tree);
        let (live, draft) = (own.join("index"), own.join("takeback-index"));
        let mut index = open(&live, hash_kind(&self.repository.known_settings()?))?;
        let now = entries_at(&index, after.entries().iter().map(|(path, _)| path));
        if now == *after {
            return Ok(());
        } else if now != *before {
            return Err(changed_meanwhile(key));
        }

        replace(&mut index, after.entries())?;
        if after
            .entries()
            .iter()
            .any(|(path, entries)| !entries.is_empty() && clashes(&index, path))
        {
            return Err(changed_meanwhile(key));
        }

        let old = fs::metadata(&live).ok();
        let mut file = File::create(&draft).at(&draft)?;
        std::io::Write::write_all(&mut file, &encoded(index)?).at(&draft)?;
        if let Some(old) = old {
            // git trusts an entry's time only if it is older than the index.
            old.modified().and_then(|time| file.set_modified(time)).at(&draft)?;
            file.set_permissions(old.permissions()).ok();
        }

        self.refresh(tree, &draft);
        File::open(&draft)
            .and_then(|file| sync_fully(&file))
            .and_then(|()| fs::rename(&draft, &live))
            .at(&live)?;
        File::open(&own).and_then(|folder| sync_fully(&folder)).ok();
        Ok(())
    }

    /// Without their files' times, commands such as `git merge --abort` take the entries for edited.
    fn refresh(&self, tree: &Tree, draft: &Path) {
        let Some(top) = self.repository.top(tree).filter(|top| top.is_dir()) else { return };
        let filters = self.repository.settings_by(
            self.repository.git_in(tree).words("config"),
            r"^filter\..*\.(clean|process|required)$",
        );
        let Ok(filters) = filters else { return };

        let mut git =
            self.repository.git_in(tree).writing().inside(&top).env("GIT_INDEX_FILE", draft);
        git = git.env("GIT_CONFIG_COUNT", filters.len().to_string());
        for (number, (name, _)) in filters.iter().enumerate() {
            git = git
                .env(&format!("GIT_CONFIG_KEY_{number}"), name.path())
                .env(&format!("GIT_CONFIG_VALUE_{number}"), "");
        }
        fs::remove_file(draft.with_extension("lock")).ok();
        git.words("update-index -q --unmerged --ignore-submodules --refresh").run().ok();
    }
}

fn replace(index: &mut State, wanted: &[(Bytes, Vec<IndexEntry>)]) -> Result {
    let paths: BTreeSet<&[u8]> = wanted.iter().map(|(path, _)| &path.0[..]).collect();
    index.remove_entries(|_, path, _| paths.contains(&**path));

    for (path, entries) in wanted {
        for IndexEntry { mode, id, flags } in entries {
            let mut flags = Flags::from_bits_retain(*flags);
            flags.set(
                Flags::EXTENDED,
                flags.intersects(Flags::INTENT_TO_ADD | Flags::SKIP_WORKTREE),
            );
            let id = ObjectId::from_hex(id.as_bytes()).map_err(failure)?;
            index.dangerously_push_entry(
                Stat::default(),
                id,
                flags,
                Mode::from_bits_retain(*mode),
                path.0[..].into(),
            );
        }
    }
    index.sort_entries();
    Ok(())
}

/// Whether a file has been staged since where `path` needs a folder, or the other way round.
fn clashes(index: &State, path: &Bytes) -> bool {
    let is_merged =
        |name: &[u8]| index.entry_by_path_and_stage(name.into(), Default::default()).is_some();
    let mut above = (0..path.0.len().saturating_sub(1)).filter(|&end| path.0[end] == b'/');
    let below = index.prefixed_entries([&path.0[..], b"/"].concat()[..].into()).unwrap_or_default();
    is_merged(&path.0)
        && (above.any(|end| is_merged(&path.0[..end]) || is_merged(&path.0[..=end]))
            || below.iter().any(|entry| entry.stage_raw() == 0))
}

/// Without the caches, which git builds again.
fn encoded(index: State) -> Result<Vec<u8>> {
    let (kind, time) = (index.object_hash(), index.timestamp());
    let lacks_its_mark =
        !index.is_sparse() && index.entries().iter().any(|entry| entry.mode.is_sparse());

    let (mut bytes, options) =
        (Vec::new(), Options { extensions: Extensions::None, skip_hash: false });
    gix_index::File::from_state(index, "").write_to(&mut bytes, options).map_err(failure)?;
    if lacks_its_mark {
        // Only reading it tells gitoxide that it has become sparse.
        let (index, _) =
            State::from_bytes(&bytes, time, kind, Default::default()).map_err(failure)?;
        bytes.clear();
        gix_index::File::from_state(index, "").write_to(&mut bytes, options).map_err(failure)?;
    }
    Ok(bytes)
}
