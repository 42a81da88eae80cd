//! A small project in memory, with the names that the corpus uses.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use bashpaths::{FileKind, FileSystem};

pub const HOME: &str = "/home/user";
pub const PROJECT: &str = "/home/user/project";

/// Paths start at the project. A symlink's content is its target.
const SAMPLE: &[(&str, FileKind, &str)] = &[
    ("a.txt", FileKind::File, "alpha\nfoo one\nbeta\n"),
    ("b.txt", FileKind::File, "bravo\nfoo two"),
    ("c.txt", FileKind::File, "charlie\n"),
    ("my file.txt", FileKind::File, "spaced \u{e9}\r\n\0\n"),
    ("list.txt", FileKind::File, "b.txt\nc.txt\n"),
    ("notes.md", FileKind::File, "# Notes\n\nTODO: foo\n"),
    ("config.json", FileKind::File, "{\"name\": \"demo\"}\n"),
    ("data.csv", FileKind::File, "id,name\n2,bob\n1,ann\n"),
    (".env", FileKind::File, "PORT=8080\n"),
    (".gitignore", FileKind::File, "build/\nlogs/\n.env\n"),
    (".git/HEAD", FileKind::File, "ref: refs/heads/main\n"),
    (".git/config", FileKind::File, "[core]\n\tbare = false\n"),
    (".git/objects", FileKind::Dir, ""),
    ("src/main.py", FileKind::File, "import os\n"),
    ("src/app.js", FileKind::File, "const foo = 1;\n"),
    ("src/lib/core.py", FileKind::File, "def core():\n    return \"foo\"\n"),
    ("docs/guide.md", FileKind::File, "# Guide\nfoo\n"),
    ("docs/api.md", FileKind::File, ""),
    ("build/app.o", FileKind::File, "obj\0"),
    ("logs/app.log", FileKind::File, "started\n"),
    ("out", FileKind::Dir, ""),
    ("link.lnk", FileKind::Symlink, "a.txt"),
    ("liblink", FileKind::Symlink, "src/lib"),
    ("/tmp/loop", FileKind::Symlink, "loop"),
    ("/tmp/up", FileKind::Symlink, ".."),
    ("/tmp/fifo", FileKind::Special, ""),
    ("/dev/null", FileKind::Special, ""),
];

type Directory = BTreeMap<OsString, (FileKind, Vec<u8>)>;

/// Each directory by its path. Copies share them until one is changed.
#[derive(Clone, Default)]
pub struct Tree(Arc<BTreeMap<OsString, Arc<Directory>>>);

impl Tree {
    pub fn sample() -> Self {
        static TREE: LazyLock<Tree> = LazyLock::new(|| {
            SAMPLE.iter().fold(Tree::default(), |tree, (path, kind, content)| {
                tree.with(&Path::new(PROJECT).join(path), *kind, content.as_bytes())
            })
        });
        TREE.clone()
    }

    /// A relative `path` starts at the project.
    pub fn with_file(self, path: &str, content: &[u8]) -> Self {
        self.with(&Path::new(PROJECT).join(path), FileKind::File, content)
    }

    fn with(mut self, path: &Path, kind: FileKind, content: &[u8]) -> Self {
        let directories = Arc::make_mut(&mut self.0);
        if kind == FileKind::Dir {
            directories.entry(path.into()).or_default();
        }
        let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else { return self };
        Arc::make_mut(directories.entry(parent.into()).or_default())
            .insert(name.into(), (kind, content.to_vec()));
        self.with(parent, FileKind::Dir, b"")
    }

    fn directory(&self, path: &Path) -> io::Result<&Directory> {
        assert!(path.is_absolute(), "the file system was asked about {path:?}");
        Ok(self.0.get(path.as_os_str()).ok_or(ErrorKind::NotFound)?)
    }

    fn entry(&self, path: &Path) -> io::Result<(FileKind, &[u8])> {
        let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else {
            return self.directory(path).map(|_| (FileKind::Dir, &[][..]));
        };
        let (kind, content) = self.directory(parent)?.get(name).ok_or(ErrorKind::NotFound)?;
        Ok((*kind, content))
    }
}

impl FileSystem for Tree {
    fn kind(&self, path: &Path) -> io::Result<FileKind> {
        Ok(self.entry(path)?.0)
    }

    fn read_link(&self, path: &Path) -> io::Result<PathBuf> {
        match self.entry(path)? {
            (FileKind::Symlink, target) => Ok(String::from_utf8_lossy(target).as_ref().into()),
            _ => Err(ErrorKind::InvalidInput.into()),
        }
    }

    fn read_dir(&self, path: &Path, limit: usize) -> io::Result<Vec<(OsString, FileKind)>> {
        let entries = self.directory(path)?.iter().take(limit);
        Ok(entries.map(|(name, (kind, _))| (name.clone(), *kind)).collect())
    }

    fn read(&self, path: &Path, limit: usize) -> io::Result<Vec<u8>> {
        let (kind, content) = self.entry(path)?;
        assert_eq!(kind, FileKind::File, "the analysis opened {path:?}");
        Ok(content[..content.len().min(limit)].to_vec())
    }
}
