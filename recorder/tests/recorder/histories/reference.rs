//! What the files should be: every deed that has not been taken back, done again in order.

use std::collections::BTreeMap;

pub const FOLDERS: usize = 2;
pub const FIRST_FILES: usize = 5;
pub const LINES: usize = 6;

/// A file is known by its number, whatever its name. Each deed's `mark` is used once.
#[derive(Clone, Copy, Debug)]
pub enum Deed {
    Edit { file: usize, line: usize, mark: usize },
    Create { file: usize, folder: usize },
    Delete { file: usize },
    Rename { file: usize, folder: usize, mark: usize },
    RenameFolder { folder: usize, mark: usize },
}

impl Deed {
    pub fn file(self) -> Option<usize> {
        match self {
            Self::Edit { file, .. }
            | Self::Create { file, .. }
            | Self::Delete { file }
            | Self::Rename { file, .. } => Some(file),
            Self::RenameFolder { .. } => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub deed: Deed,
    /// `None` for the user.
    pub turn: Option<usize>,
    pub stands: bool,
}

pub struct File {
    pub folder: usize,
    name: String,
    lines: Vec<String>,
}

pub struct Project {
    pub folders: Vec<String>,
    pub files: BTreeMap<usize, File>,
}

impl Project {
    /// `None` if an edit would be lost, because what made its file is taken back.
    pub fn after(entries: &[Entry]) -> Option<Self> {
        let folders = (0..FOLDERS).map(|folder| format!("folder-{folder}")).collect();
        let mut project = Self { folders, files: BTreeMap::new() };

        let first = (0..FIRST_FILES).map(|file| Deed::Create { file, folder: file % FOLDERS });
        let standing = entries.iter().filter(|entry| entry.stands).map(|entry| entry.deed);
        for deed in first.chain(standing.clone()) {
            let deletes =
                |other| matches!(other, Deed::Delete { file } if Some(file) == deed.file());
            if project.apply(deed).is_none() && !standing.clone().any(deletes) {
                return None;
            }
        }
        Some(project)
    }

    pub fn apply(&mut self, deed: Deed) -> Option<()> {
        match deed {
            Deed::Edit { file, line, mark } => {
                self.files.get_mut(&file)?.lines[line] = format!("edit {mark}\n");
            }
            Deed::Create { file, folder } => {
                let lines =
                    (0..3 * LINES).map(|line| format!("file {file}, line {line}\n")).collect();
                self.files.insert(file, File { folder, name: format!("file-{file}"), lines });
            }
            Deed::Delete { file } => drop(self.files.remove(&file)),
            Deed::Rename { file, folder, mark } => {
                if let Some(file) = self.files.get_mut(&file) {
                    (file.folder, file.name) = (folder, format!("name-{mark}"));
                }
            }
            Deed::RenameFolder { folder, mark } => self.folders[folder] = format!("place-{mark}"),
        }
        Some(())
    }

    pub fn path(&self, file: usize) -> Option<String> {
        self.files.get(&file).map(|file| format!("{}/{}", self.folders[file.folder], file.name))
    }

    pub fn text(&self, file: usize) -> String {
        self.files[&file].lines.concat()
    }

    /// Each path with its text. A folder has none.
    pub fn tree(&self) -> BTreeMap<String, String> {
        let files = self.files.keys().map(|&file| (self.path(file).unwrap(), self.text(file)));
        files.chain(self.folders.iter().map(|name| (name.clone(), String::new()))).collect()
    }
}

/// A file that the turn deleted may come back, even if the turn that made it was undone meanwhile.
/// Only in that is `on_disk` believed.
pub fn take_back(entries: &mut [Entry], turn: usize, on_disk: &BTreeMap<String, String>) {
    let mut deleted = Vec::new();
    for entry in entries.iter_mut().filter(|entry| entry.stands && entry.turn == Some(turn)) {
        entry.stands = false;
        deleted.extend(entry.deed.file().filter(|_| matches!(entry.deed, Deed::Delete { .. })));
    }

    deleted.retain(|file| on_disk.values().any(|text| text.contains(&format!("file {file},"))));
    for file in deleted {
        let mut own = entries.iter_mut().filter(|entry| entry.deed.file() == Some(file)).peekable();
        if let Some(Entry { deed: Deed::Create { .. }, stands: false, turn: maker }) = own.peek() {
            let maker = *maker;
            own.filter(|entry| entry.turn == maker).for_each(|entry| entry.stands = true);
        }
    }
}
