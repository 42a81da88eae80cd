//! Reads what all work trees share: branches, tags, stashes and settings.

use std::fs;
use std::path::PathBuf;

use super::Repository;
use super::repository::{line_in, print_of};
use crate::base::error::Result;
use crate::journal::KnownPieces;
use crate::model::{Bytes, Key, Seen, Setting, Stash, Value, bytes};

const KINDS: [&str; 3] = ["refs/heads", "refs/tags", "refs/remotes"];
const TABLES: &str = "reftable/tables.list";
/// The print of a ref that has no file of its own.
const PACKED: u64 = 1;

/// What a loose ref holds, and `HEAD`.
pub(super) fn loose_value(line: &Bytes) -> Option<Value> {
    let is_id = [40, 64].contains(&line.0.len()) && line.0.iter().all(u8::is_ascii_hexdigit);
    match line.0.strip_prefix(b"ref:") {
        Some(name) => Some(Value::Symbolic(name.trim_ascii().into())),
        None => is_id.then(|| Value::Object(String::from_utf8_lossy(&line.0).into())),
    }
}

impl Repository {
    /// `folders` is the value of [`Key::RefFolders`]. git makes each loose ref by a rename.
    pub(super) fn refs_print(&self, folders: &Value) -> u64 {
        print_of(folders.files().iter().map(|(name, _)| self.common.join(name.path())))
    }

    /// All branches, tags and remotes' branches, and [`Key::RefFolders`], which also has the print of each place.
    pub(super) fn read_refs(
        &self,
        known: &KnownPieces,
        old_folders: &Value,
    ) -> Result<(KnownPieces, Seen)> {
        let mut places = Vec::new();
        let mut add = |name: PathBuf| {
            let print = print_of([self.common.join(&name)]);
            places.push((Bytes::from(bytes(&name)), Bytes::from(&print.to_string())));
        };
        ["packed-refs", TABLES].into_iter().for_each(|name| add(name.into()));
        let loose = self.loose_refs(add);

        let is_same = |name: &str| {
            let print =
                places.iter().find(|(own, _)| own.0 == name.as_bytes()).map(|(_, print)| print);
            print == old_folders.file(name) && print.is_some_and(|print| print.0 != b"0")
        };
        let reread =
            (is_same("packed-refs") && is_same(TABLES)).then(|| self.reread(known, &loose));
        let refs = reread.flatten().map_or_else(|| self.all_refs(&loose), Ok)?;

        // It holds only if nothing has changed while they were read.
        let has_held = |(name, print): &(Bytes, Bytes)| {
            print_of([self.common.join(name.path())]).to_string().as_bytes() == print.0
        };
        let is_steady = places.iter().all(has_held);
        let value = Value::Files(places);
        Ok((refs, Seen { print: if is_steady { self.refs_print(&value) } else { 0 }, value }))
    }

    /// Their prints. Each folder is visited before it is listed.
    fn loose_refs(&self, mut visit: impl FnMut(PathBuf)) -> Vec<(Key, u64)> {
        let (mut waiting, mut loose) = (Vec::from(KINDS.map(PathBuf::from)), Vec::new());
        while let Some(folder) = waiting.pop() {
            visit(folder.clone());
            for entry in fs::read_dir(self.common.join(&folder)).into_iter().flatten().flatten() {
                let name = folder.join(entry.file_name());
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    waiting.push(name);
                } else if !bytes(&name).ends_with(b".lock") {
                    loose.push((Key::Ref(bytes(&name).into()), print_of([entry.path()])));
                }
            }
        }
        loose.sort_unstable();
        loose
    }

    /// Reads only the loose ones that have changed. `None` if git has to be asked.
    fn reread(&self, known: &KnownPieces, loose: &[(Key, u64)]) -> Option<KnownPieces> {
        let is_loose = |key: &Key| loose.binary_search_by(|(own, _)| own.cmp(key)).is_ok();
        if known.iter().any(|(key, seen)| seen.print != PACKED && !is_loose(key)) {
            return None;
        }

        let mut refs = known.clone();
        for (key, print) in loose {
            if let Key::Ref(name) = key
                && known.get(key).is_none_or(|seen| seen.print != *print || *print == 0)
            {
                let value = loose_value(&line_in(&self.common.join(name.path()))?)?;
                refs.insert(key.clone(), Seen { print: *print, value });
            }
        }
        Some(refs)
    }

    fn all_refs(&self, loose: &[(Key, u64)]) -> Result<KnownPieces> {
        let format = "--format=%(refname) %(objectname) %(symref)";
        let listing = self.git().args(["for-each-ref", format]).args(KINDS).run()?;

        let read = |line: &[u8]| {
            let mut fields = line.split(|&byte| byte == b' ');
            let (key, id, target) =
                (Key::Ref(fields.next()?.into()), fields.next()?, fields.next()?);
            let value = if target.is_empty() {
                loose_value(&id.into())?
            } else {
                Value::Symbolic(target.into())
            };
            let print = loose
                .binary_search_by(|(own, _)| own.cmp(&key))
                .map_or(PACKED, |place| loose[place].1);
            Some((key, Seen { print, value }))
        };
        Ok(listing.split(|&byte| byte == b'\n').filter_map(read).collect())
    }

    /// As they are now.
    pub fn refs(&self) -> Result<KnownPieces> {
        self.all_refs(&[])
    }

    pub(super) fn stash_files(&self) -> [PathBuf; 3] {
        ["logs/refs/stash", "refs/stash", TABLES].map(|name| self.common.join(name))
    }

    pub fn stashes(&self) -> Result<Value> {
        if !self.stash_files().iter().any(|file| file.exists()) {
            return Ok(Value::Absent);
        }

        let log = self
            .git()
            .words("log --walk-reflogs --ignore-missing --format=%H%x20%gs refs/stash --")
            .run()?;
        let read = |line: &[u8]| {
            let (id, message) =
                line.split_at_checked(line.iter().position(|&byte| byte == b' ')?)?;
            Some(Stash { id: String::from_utf8_lossy(id).into(), message: message[1..].into() })
        };
        Ok(Value::of_stashes(log.split(|&byte| byte == b'\n').rev().filter_map(read).collect()))
    }

    /// Those of its own config file whose names match.
    pub fn settings(&self, pattern: &str) -> Result<Vec<Setting>> {
        self.settings_by(self.git().words("config --local"), pattern)
    }

    pub fn settings_by(&self, config: super::Git, pattern: &str) -> Result<Vec<Setting>> {
        let listing = config.args(["--null", "--get-regexp", pattern]).run_allowing(1)?;
        let read = |entry: &[u8]| {
            let mut parts = entry.splitn(2, |&byte| byte == b'\n');
            Some((
                parts.next().filter(|name| !name.is_empty())?.into(),
                parts.next().unwrap_or(b"true").into(),
            ))
        };
        Ok(listing.split(|&byte| byte == 0).filter_map(read).collect())
    }

    /// The value of [`Key::Settings`].
    pub fn known_settings(&self) -> Result<Value> {
        self.settings(r"^branch\.|^submodule\.|^extensions\.objectformat$").map(Value::Files)
    }
}

/// The value of [`Key::Submodules`], out of that of [`Key::Settings`].
pub(crate) fn submodules_in(settings: &Value) -> Value {
    let own = settings.files().iter().filter(|(name, _)| name.0.starts_with(b"submodule."));
    let mut own: Vec<Setting> = own.cloned().collect();
    own.sort_by(|(first, _), (second, _)| first.cmp(second));
    Value::of_files(own)
}
