//! A repository's state, in pieces that change apart from each other.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Bytes, ChangeId, Hash, Status, StepId};

/// In hexadecimal.
pub(crate) type ObjectId = String;

/// A work tree, by its name in the repository. The main one's is empty.
pub(crate) type Tree = Bytes;

/// Which piece. They are written in this order.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum Key {
    /// The files that tie a linked work tree to the repository.
    Registration(Tree),
    /// A branch or a tag, by its full name. A remote's branch is only known, and never a change.
    Ref(Bytes),
    Head(Tree),
    Stash,
    /// The files that say which paths are checked out.
    Sparse(Tree),
    Index(Tree),
    /// The files of a merge, a rebase or the like that is in progress.
    Operation(Tree),
    /// The settings that say which submodules are in use.
    Submodules,

    /// Only known, and never a change: where loose refs lie.
    RefFolders,
    /// The same: the hash function, and the branches' upstreams.
    Settings,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Value {
    #[default]
    Absent,
    Object(ObjectId),
    /// The full name of a ref.
    Symbolic(Bytes),
    /// Oldest first.
    Stashes(Vec<Stash>),
    /// Of the index, only the paths that changed.
    Entries(Entries),
    /// Names and contents, sorted.
    Files(Vec<(Bytes, Bytes)>),
}

/// By path. A path has no entry if it is not in the index, and several in a conflict.
pub(crate) type Entries = Vec<(Bytes, Vec<IndexEntry>)>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct IndexEntry {
    pub mode: u32,
    pub id: ObjectId,
    /// With its stage, as the index has them.
    pub flags: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Stash {
    pub id: ObjectId,
    pub message: Bytes,
}

/// A name and a value in git's config.
pub(crate) type Setting = (Bytes, Bytes);

/// The last that was seen of a piece.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Seen {
    /// While the files that it was read from have this print, the value holds. 0 never does.
    pub print: u64,
    pub value: Value,
}

/// What became of one piece.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Piece {
    pub key: Key,
    pub before: Value,
    pub after: Value,
    #[serde(default)]
    pub note: Note,
}

/// What the values of a branch do not tell.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Note {
    /// Of the commit that it is at afterwards.
    pub subject: Option<String>,
    /// How many commits, counted up to a limit.
    pub gained: usize,
    pub lost: usize,
    /// Those that went with it, if it was deleted.
    pub settings: Vec<Setting>,
    /// The first of the commits that it gained and that no remote had. One that has them later got them from here.
    pub unpushed: Vec<ObjectId>,
    /// What the remotes' branches of its name had before, or were fetched up to. A restore notes none.
    pub namesakes: Option<Vec<ObjectId>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct PieceChange {
    pub id: ChangeId,
    pub step: StepId,
    /// The directory that all its work trees share.
    pub repository: PathBuf,
    pub piece: Piece,
    /// A pack of the objects that only the state before had.
    pub dropped: Option<Hash>,
    pub status: Status,
    pub is_named: bool,
    /// Another conversation has a claim as good, and a twin of this change.
    pub is_contested: bool,
}

/// A tip that has been set since a step, and may rely on its commits.
pub(crate) struct Rival<'r> {
    pub key: &'r Key,
    pub tip: &'r str,
    /// It is more than a spare name for a commit.
    pub is_in_use: bool,
}

impl Key {
    pub fn tree(&self) -> Option<&Tree> {
        match self {
            Self::Registration(tree)
            | Self::Head(tree)
            | Self::Sparse(tree)
            | Self::Index(tree)
            | Self::Operation(tree) => Some(tree),
            _ => None,
        }
    }

    /// Without `refs/heads/`.
    pub fn branch(&self) -> Option<&[u8]> {
        if let Self::Ref(name) = self { name.0.strip_prefix(b"refs/heads/") } else { None }
    }

    /// Whether it is a remote's branch with the name of `branch`.
    pub fn is_namesake_of(&self, branch: &Self) -> bool {
        let Self::Ref(name) = self else { return false };
        let below = name.0.strip_prefix(b"refs/remotes/");
        let own = below.and_then(|below| below.splitn(2, |&byte| byte == b'/').nth(1));
        own.is_some() && own == branch.branch()
    }

    pub fn is_remote(&self) -> bool {
        matches!(self, Self::Ref(name) if name.0.starts_with(b"refs/remotes/"))
    }
}

impl Value {
    pub fn object(&self) -> Option<&str> {
        if let Self::Object(id) = self { Some(id) } else { None }
    }

    /// The ref that it names.
    pub fn target(&self) -> Option<Key> {
        if let Self::Symbolic(name) = self { Some(Key::Ref(name.clone())) } else { None }
    }

    pub fn stashes(&self) -> &[Stash] {
        if let Self::Stashes(list) = self { list } else { &[] }
    }

    pub fn of_stashes(list: Vec<Stash>) -> Self {
        if list.is_empty() { Self::Absent } else { Self::Stashes(list) }
    }

    pub fn entries(&self) -> &[(Bytes, Vec<IndexEntry>)] {
        if let Self::Entries(list) = self { list } else { &[] }
    }

    pub fn files(&self) -> &[(Bytes, Bytes)] {
        if let Self::Files(list) = self { list } else { &[] }
    }

    pub fn of_files(list: Vec<(Bytes, Bytes)>) -> Self {
        if list.is_empty() { Self::Absent } else { Self::Files(list) }
    }

    pub fn file(&self, name: &str) -> Option<&Bytes> {
        self.files().iter().find(|(own, _)| own.0 == name.as_bytes()).map(|(_, content)| content)
    }

    /// The objects that it cannot do without.
    pub fn needs(&self) -> Vec<&str> {
        const SUBMODULE: u32 = 0o160_000;
        let entries = self.entries().iter().flat_map(|(_, entries)| entries);
        let staged = entries.filter(|entry| entry.mode != SUBMODULE);
        let stashed = self.stashes().iter().map(|stash| &*stash.id);
        self.object().into_iter().chain(stashed).chain(staged.map(|entry| &*entry.id)).collect()
    }

    /// Those, and whatever looks like an object's id in its files.
    pub fn mentions(&self) -> Vec<&str> {
        let words = self
            .files()
            .iter()
            .flat_map(|(_, text)| text.0.split(|byte| !byte.is_ascii_hexdigit()));
        let ids = words.filter(|word| [40, 64].contains(&word.len())).flat_map(str::from_utf8);
        self.needs().into_iter().chain(ids).collect()
    }
}

impl Piece {
    pub fn new(key: Key, before: Value, after: Value) -> Self {
        Self { key, before, after, note: Note::default() }
    }

    /// Adds what became of the same piece next.
    fn absorb(&mut self, next: &Self) {
        if let Key::Index(_) = self.key {
            let merged = |first: &Value, second: &Value| -> BTreeMap<Bytes, Vec<IndexEntry>> {
                second.entries().iter().chain(first.entries()).cloned().collect()
            };
            let pairs = merged(&self.before, &next.before)
                .into_iter()
                .zip(merged(&next.after, &self.after));
            let (before, after) = pairs.filter(|(before, after)| before != after).unzip();
            (self.before, self.after) = (Value::Entries(before), Value::Entries(after));
        } else {
            let taken_again = next.note.lost.min(self.note.gained);
            self.note.lost += next.note.lost - taken_again;
            self.note.gained = self.note.gained - taken_again + next.note.gained;
            (self.after, self.note.subject) = (next.after.clone(), next.note.subject.clone());
        }
    }
}

/// What these changes, oldest first, come to in each repository.
pub(crate) fn net_pieces<'c>(
    changes: impl IntoIterator<Item = &'c PieceChange>,
) -> BTreeMap<PathBuf, Vec<Piece>> {
    let mut nets: BTreeMap<(&PathBuf, &Key), Piece> = BTreeMap::new();
    for PieceChange { repository, piece, .. } in changes {
        let net = nets.entry((repository, &piece.key));
        net.and_modify(|net| net.absorb(piece)).or_insert_with(|| piece.clone());
    }

    let mut by_repository: BTreeMap<PathBuf, Vec<Piece>> = BTreeMap::new();
    for ((repository, _), net) in nets.into_iter().filter(|(_, net)| net.before != net.after) {
        by_repository.entry(repository.clone()).or_default().push(net);
    }
    by_repository
}
