//! Finds where a repository's state differs from what is known.

use std::fs;
use std::path::Path;

use super::dropped::Objects;
use super::repository::print_of;
use super::{Repository, index, mirror, submodules_in};
use crate::base::birth::Birth;
use crate::base::error::{At, Result};
use crate::base::patterns::Matcher;
use crate::journal::{Blob, KnownPieces, KnownRepository, Lock, Packer, Store};
use crate::model::{Bytes, Hash, Identity, Key, ObjectId, Piece, Seen, Tree, Value};

/// The name of the copy of an index that is missing.
const NO_INDEX: &str = "none";

/// What has changed in a repository. Nobody else looks at it until this is dropped.
pub(crate) struct Reading {
    pub repository: Repository,
    /// In the order of their keys. There are none at the first look.
    pub pieces: Vec<Piece>,
    /// A pack of what they dropped, with its size.
    pub dropped: Option<(Hash, u64)>,
    /// git could not tell its state.
    pub has_failed: bool,
    /// The state of all other pieces than refs, before.
    pub old: KnownPieces,
    known: KnownRepository,
    news: Vec<(Key, Option<Seen>)>,
    blob: Option<Blob>,
    _lock: Lock,
}

impl Repository {
    /// `None` if nothing can have changed. That takes a few `stat`s, and no git.
    pub fn read_changes(&self, store: &Store, excluded: &Matcher) -> Result<Option<Reading>> {
        let identity = Birth::of_target(&self.common).ok().and_then(Identity::of);
        let known = store.known_repository(&self.common, identity)?;
        let old = store.known_pieces(&known, false)?;
        let is_same = |(key, print): &(Key, u64)| {
            *print != 0 && old.get(key).is_some_and(|seen| seen.print == *print)
        };
        let prints = self.prints(&old);
        if prints.len() == old.len() && prints.iter().all(is_same) {
            return Ok(None);
        }

        let _lock = store.lock_repository(&known)?;
        let mut reading = Reading {
            repository: self.clone(),
            pieces: Vec::new(),
            dropped: None,
            has_failed: false,
            old: store.known_pieces(&known, false)?,
            known,
            news: Vec::new(),
            blob: None,
            _lock,
        };
        match reading.read(store, excluded) {
            Err(error) if error.as_damage().is_some() => return Err(error),
            Err(_) => {
                (reading.has_failed, reading.pieces, reading.news) = (true, Vec::new(), Vec::new())
            }
            Ok(()) => {}
        }
        Ok(Some(reading))
    }

    /// Of every piece but the refs. Those that others depend on come first.
    fn prints(&self, old: &KnownPieces) -> Vec<(Key, u64)> {
        let folders = old.get(&Key::RefFolders);
        let config = print_of([self.common.join("config")]);
        let mut prints = vec![
            (Key::Settings, config),
            (Key::Submodules, config),
            (Key::RefFolders, folders.map_or(0, |folders| self.refs_print(&folders.value))),
            (Key::Stash, print_of(self.stash_files())),
        ];
        for tree in self.trees() {
            prints.extend(
                Self::keys_of(&tree).map(|key| (key.clone(), self.tree_print(&key, &tree))),
            );
            prints.push((Key::Index(tree.clone()), print_of([self.own(&tree).join("index")])));
        }
        prints
    }
}

impl Reading {
    fn read(&mut self, store: &Store, excluded: &Matcher) -> Result {
        let repository = self.repository.clone();
        let prints = repository.prints(&self.old);
        let gone = self.old.keys().filter(|key| prints.iter().all(|(own, _)| own != *key));
        let gone: Vec<Key> = gone.cloned().collect();

        let mut public = Vec::new();
        for (key, print) in prints {
            if print != 0 && self.old.get(&key).is_some_and(|seen| seen.print == print) {
                continue;
            }
            let value = match &key {
                Key::RefFolders => {
                    public = self.read_refs(store)?;
                    continue;
                }
                Key::Settings => repository.known_settings()?,
                Key::Submodules => submodules_in(&self.new_value(&Key::Settings)),
                Key::Stash => repository.stashes()?,
                Key::Index(tree) => self.read_index(tree)?,
                other => repository.tree_value(other, other.tree().unwrap_or(&Tree::default()))?,
            };
            self.learn(key, Some(Seen { print, value }));
        }
        for key in gone {
            if let Key::Index(tree) = &key {
                self.read_index(tree)?;
            }
            self.learn(key, None);
        }

        if self.old.is_empty() {
            self.pieces.clear();
        }
        self.pieces.sort_by(|a, b| a.key.cmp(&b.key));

        let remotes: Vec<Piece> =
            self.pieces.extract_if(.., |piece| piece.key.is_remote()).collect();
        repository.note_unpushed(&mut self.pieces, public, &remotes);
        self.keep_objects(store, excluded)
    }

    fn old_value(&self, key: &Key) -> Value {
        self.old.get(key).map(|seen| seen.value.clone()).unwrap_or_default()
    }

    fn new_value(&self, key: &Key) -> Value {
        let news = self.news.iter().find(|(own, _)| own == key).and_then(|(_, seen)| seen.as_ref());
        news.map_or_else(|| self.old_value(key), |seen| seen.value.clone())
    }

    fn learn(&mut self, key: Key, seen: Option<Seen>) {
        let (before, after) = (
            self.old_value(&key),
            seen.as_ref().map(|seen| seen.value.clone()).unwrap_or_default(),
        );
        if before != after && !matches!(key, Key::Index(_) | Key::RefFolders | Key::Settings) {
            self.pieces.push(Piece::new(key.clone(), before, after));
        }
        if self.old.get(&key) != seen.as_ref() {
            self.news.push((key, seen));
        }
    }

    /// Gives the tips that the remotes' branches had before.
    fn read_refs(&mut self, store: &Store) -> Result<Vec<(Key, ObjectId)>> {
        let mut old = store.known_pieces(&self.known, true)?;
        let remotes = old.iter().filter(|(key, _)| key.is_remote());
        let public = remotes
            .filter_map(|(key, seen)| Some((key.clone(), seen.value.object()?.into())))
            .collect();
        let (new, folders) = self.repository.read_refs(&old, &self.old_value(&Key::RefFolders))?;

        for (key, seen) in new {
            let was = old.remove(&key);
            if was.as_ref() != Some(&seen) {
                let before = was.map(|was| was.value).unwrap_or_default();
                self.pieces.extend(
                    (before != seen.value)
                        .then(|| Piece::new(key.clone(), before, seen.value.clone())),
                );
                self.news.push((key, Some(seen)));
            }
        }

        let settings = self.old_value(&Key::Settings);
        for (key, was) in old {
            let mut piece = Piece::new(key.clone(), was.value, Value::Absent);
            let section = [b"branch.", key.branch().unwrap_or_default(), b"."].concat();
            let is_own = |name: &[u8]| {
                name.strip_prefix(&section[..]).is_some_and(|rest| !rest.contains(&b'.'))
            };
            piece
                .note
                .settings
                .extend(settings.files().iter().filter(|(name, _)| is_own(&name.0)).cloned());
            self.pieces.push(piece);
            self.news.push((key, None));
        }
        self.learn(Key::RefFolders, Some(folders));
        Ok(public)
    }

    /// Copies it, since the next look will need it. Gives the copy's name as a value.
    fn read_index(&mut self, tree: &Tree) -> Result<Value> {
        let (key, own, folder) =
            (Key::Index(tree.clone()), self.repository.own(tree), &self.known.folder);
        let old = self.old_value(&key);
        let live = own.join("index");
        let bytes = if live.is_file() { fs::read(&live).at(&live)? } else { Vec::new() };
        let name = if bytes.is_empty() {
            NO_INDEX.into()
        } else {
            format!("index-{}", &blake3::hash(&bytes).to_hex()[..32])
        };
        if old.object() == Some(&name) {
            return Ok(old);
        }

        if !bytes.is_empty() {
            fs::write(folder.join(&name), bytes).at(folder)?;
        }
        // A split index needs its other half.
        for shared in shared_indexes(&own).filter(|name| !folder.join(name).exists()) {
            fs::copy(own.join(&shared), folder.join("draft"))
                .and_then(|_| fs::rename(folder.join("draft"), folder.join(shared)))
                .ok();
        }

        if !self.old.is_empty() {
            let kind = index::hash_kind(&self.new_value(&Key::Settings));
            let open = |name: &str| index::open(&folder.join(name), kind);
            let was = old.object().unwrap_or(NO_INDEX);
            if was != NO_INDEX && !folder.join(was).exists() {
                return Err(index::failure("its copy is missing"));
            }
            let (before, after) = index::difference(&open(was)?, &open(&name)?);
            self.pieces.extend(
                (!before.is_empty())
                    .then(|| Piece::new(key, Value::Entries(before), Value::Entries(after))),
            );
        }
        Ok(Value::Object(name))
    }

    fn keep_objects(&mut self, store: &Store, excluded: &Matcher) -> Result {
        let (repository, mirror) = (&self.repository, self.known.folder.join("objects"));
        let top = (!excluded.is_empty()).then(|| repository.top(&Tree::default())).flatten();
        let is_excluded =
            |path: &Path| top.as_ref().is_some_and(|top| excluded.has(&top.join(path), false));

        let objects = Objects { repository, mirror: &mirror };
        fs::create_dir_all(&mirror).at(&mirror)?;
        objects.add_notes(&mut self.pieces);
        // They are most likely still in the repository, and a restore says so if they are not.
        if let Ok(Some(pack)) = objects.pack(&self.pieces, &mut Packer::new(store), &is_excluded) {
            (self.dropped, self.blob) = (Some((pack.hash, pack.size)), pack.blob);
        }

        if self.pieces.is_empty()
            && !self.old.is_empty()
            && !self.news.iter().any(|(key, _)| *key == Key::RefFolders)
        {
            return Ok(());
        } else if top.is_some() && self.tracks(&is_excluded)? {
            return fs::remove_dir_all(&mirror).at(&mirror);
        }
        mirror::update(&repository.common.join("objects"), &mirror);
        Ok(())
    }

    fn tracks(&self, is_meant: &dyn Fn(&Path) -> bool) -> Result<bool> {
        let index = index::open(
            &self.repository.common.join("index"),
            index::hash_kind(&self.new_value(&Key::Settings)),
        )?;
        Ok(index.entries().iter().any(|entry| is_meant(Bytes::from(entry.path(&index)).path())))
    }

    /// Makes what was read what is known. It runs in the transaction that records the pieces.
    pub fn commit(&mut self, store: &Store) -> Result {
        if self.has_failed {
            return store.forget_pieces(&self.known);
        }
        store.add_blobs(self.blob.take())?;
        self.news
            .iter()
            .try_for_each(|(key, seen)| store.set_known_piece(&self.known, key, seen.as_ref()))
    }

    /// Once that transaction has been committed.
    pub fn remove_old_copies(self) {
        let trees = self.repository.trees();
        let current = trees
            .iter()
            .filter_map(|tree| self.new_value(&Key::Index(tree.clone())).object().map(Into::into));
        let shared = trees
            .iter()
            .flat_map(|tree| Vec::from_iter(shared_indexes(&self.repository.own(tree))));
        let needed: Vec<String> = current.chain(shared).collect();

        let names = fs::read_dir(&self.known.folder).into_iter().flatten().flatten();
        for name in names.filter_map(|entry| entry.file_name().into_string().ok()) {
            if name.contains("index") && !needed.contains(&name) {
                fs::remove_file(self.known.folder.join(name)).ok();
            }
        }
    }
}

fn shared_indexes(own: &Path) -> impl Iterator<Item = String> {
    let names = fs::read_dir(own)
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|entry| entry.file_name().into_string().ok());
    names.filter(|name| name.starts_with("sharedindex."))
}
