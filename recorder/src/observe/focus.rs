//! The part of a tree that a scan has to look at.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::database::main_file_for;
use crate::base::error::Result;
use crate::journal::Store;
use crate::model::Known;

#[derive(Default)]
pub(super) struct Focus {
    /// Each with all below it. None lies in another.
    trees: HashSet<PathBuf>,
    /// The directories above those, with the names that lead on.
    ways: HashMap<PathBuf, HashSet<OsString>>,
}

impl Focus {
    /// On what `paths` bear on. `None` if that is all below `root`.
    pub fn on(paths: &[PathBuf], root: &Path, store: &Store) -> Result<Option<Self>> {
        let mut is_listed: HashMap<&Path, bool> = HashMap::new();
        let mut tops = HashSet::new();
        for path in paths.iter().filter(|path| path.starts_with(root)) {
            let is_rules = path.file_name().is_some_and(|it| it.eq_ignore_ascii_case(".gitignore"));
            let mut top = path.parent().filter(|_| is_rules).unwrap_or(path);
            // A directory that was not listed is entered as a whole, or not at all.
            for above in path.ancestors().skip(1).take_while(|above| above.starts_with(root)) {
                if !is_listed.contains_key(above) {
                    is_listed.insert(above, store.known(above)?.is_some_and(|it| it.is_listed));
                }
                if is_listed.get(above) == Some(&false) {
                    top = above;
                }
            }
            tops.extend(main_file_for(top).into_iter().chain([top]));
        }
        if tops.contains(root) {
            return Ok(None);
        }

        let mut focus = Self { ways: [(root.into(), HashSet::new())].into(), ..Self::default() };
        for &top in tops.iter().filter(|top| !top.ancestors().skip(1).any(|it| tops.contains(it))) {
            focus.trees.insert(top.into());
            for step in top.ancestors().take_while(|&step| step != root) {
                let Some((above, name)) = step.parent().zip(step.file_name()) else { break };
                focus.ways.entry(above.into()).or_default().insert(name.into());
            }
        }
        Ok(Some(focus))
    }

    /// `None` if all of a directory's entries count.
    pub fn names_in(&self, directory: &Path) -> Option<&HashSet<OsString>> {
        self.ways.get(directory)
    }

    pub fn has(&self, path: &Path) -> bool {
        path.ancestors().any(|above| self.trees.contains(above))
    }

    /// Visits what is known of the paths that a walk with this focus looks for.
    pub fn each_known(&self, store: &Store, mut visit: impl FnMut(&Path, Known)) -> Result {
        for (directory, names) in &self.ways {
            for path in names.iter().map(|name| directory.join(name)) {
                store.known(&path)?.into_iter().for_each(|known| visit(&path, known));
                if self.trees.contains(&path) {
                    store.each_known_below(&path, &mut visit)?;
                }
            }
        }
        Ok(())
    }
}
