//! The tracked files, as far as the index tells them.

use std::collections::BTreeSet;

use super::Git;
use super::paths::parents;
use super::pathspec::Pathspec;
use super::repository::{inside, sure_content};
use crate::analysis::Scope;
use crate::git_index::{self, Mode};
use crate::limits::MAX_PATH_BYTES;
use crate::programs::{Call, Outcome};
use crate::value::Text;
use crate::view::{Follow, Kinds};

pub(super) struct Tracked {
    /// From the top of the work tree.
    pub path: Vec<u8>,
    pub mode: Mode,
}

fn files_in(call: &mut Call, index: &Text, hash_bytes: usize) -> Option<Vec<Tracked>> {
    if !call.spend(index.len() / 1024) {
        return None;
    }

    // Neither a sparse nor a split index names all files itself.
    let mut tracked = Vec::new();
    let extensions = git_index::parse(index.known()?, hash_bytes, |path, mode, _| {
        let is_usable = mode != Mode::Directory && path.len() <= MAX_PATH_BYTES;
        is_usable.then(|| tracked.push(Tracked { path: path.to_vec(), mode }))
    })?;
    extensions.link.is_none().then_some(tracked)
}

impl Git<'_, '_, '_> {
    /// The tracked files, sorted, if they can be known. One in conflict stands once for each side.
    pub fn tracked(&mut self) -> Option<Vec<Tracked>> {
        let repository = self.repository().ok()?;
        if self.other_index().ok()?.is_some() {
            return None;
        }

        let content = sure_content(self.call, &repository.store.as_ref()?.own, "index")?;
        files_in(self.call, &content, repository.hash_bytes())
    }

    /// Lists what stands in the way of a tracked file. git removes that, ignored or not.
    pub fn clear_obstacles(&mut self, specs: &[Pathspec]) -> Outcome {
        let (root, repository) = (self.root()?, self.repository()?);
        let Some(store) = &repository.store else { return Ok(()) };
        let versions = inside(self.call, &store.own, |call| call.contents(&"index".into()));

        inside(self.call, &root, |call| {
            // After a checkout, nothing more can be seen.
            if call.kinds(&".gitignore".into(), Follow::No).has(Kinds::OPAQUE) {
                return;
            }
            for index in &versions {
                let mut files = files_in(call, index, repository.hash_bytes()).unwrap_or_default();
                if call.spend(files.len() * specs.len() / 64) {
                    files.retain(|file| specs.iter().any(|spec| spec.matches(&file.path)));
                    clear_obstacles(call, &files);
                }
            }
        });
        Ok(())
    }
}

fn clear_obstacles(call: &mut Call, files: &[Tracked]) {
    // In this order a directory comes before those that it holds.
    let directories: BTreeSet<&[u8]> = files.iter().flat_map(|file| parents(&file.path)).collect();
    let directories = directories.into_iter().map(|path| (path, Kinds::FILE | Kinds::LINK));
    let files = files.iter().filter(|file| file.mode != Mode::Submodule);

    let mut cleared = BTreeSet::new();
    for (path, obstacles) in directories.chain(files.map(|file| (&file.path[..], Kinds::DIR))) {
        let is_reached = !parents(path).any(|above| cleared.contains(above));
        if is_reached && call.kinds(&path.into(), Follow::No).has(obstacles) {
            call.write_anything(&path.into(), Scope::Tree);
            cleared.insert(path);
        }
    }
}
