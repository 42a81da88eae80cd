//! How much of the store each workspace takes.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use crate::base::error::Result;
use crate::journal::Store;
use crate::journal::copies::CopyId;
use crate::model::{State, WorkspaceId};

impl Store {
    /// The bytes of their copies. One that several need is split among them.
    pub fn shares(&self) -> Result<HashMap<WorkspaceId, u64>> {
        let held = self.held_prints()?;
        let mut owners: HashMap<CopyId, BTreeSet<WorkspaceId>> = HashMap::new();
        let mut own = |state: &State, workspace| {
            CopyId::of(state, &held).map(|copy| owners.entry(copy).or_default().insert(workspace));
        };

        let sql = "SELECT before, after, workspace FROM changes CROSS JOIN steps s ON s.id = step";
        self.all(sql, [], |row| {
            own(&row.get(0)?, row.get(2)?);
            own(&row.get(1)?, row.get(2)?);
            Ok(())
        })?;
        let roots: HashMap<PathBuf, WorkspaceId> =
            self.workspaces()?.into_iter().map(|it| (it.root, it.id)).collect();
        self.each_known_below(Path::new("/"), |path, known| {
            let nearest = path.ancestors().find_map(|above| roots.get(above));
            nearest.into_iter().for_each(|&workspace| own(&known.state, workspace));
        })?;
        for (delta, parts) in self.parts_of_deltas()? {
            let of_delta = owners.get(&CopyId::Content(delta)).cloned().unwrap_or_default();
            for part in parts {
                owners.entry(CopyId::Content(part)).or_default().extend(&of_delta);
            }
        }

        let mut shares = HashMap::new();
        for (copy, bytes) in self.sizes_of_copies()? {
            let Some(owners) = owners.get(&copy) else { continue };
            for &workspace in owners {
                *shares.entry(workspace).or_default() += bytes / owners.len() as u64;
            }
        }
        Ok(shares)
    }
}
