//! Random changes to one project, with the names that scans treat specially.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use crate::property::Random;

const FOLDERS: [&str; 8] = ["a", "a", "b", "b", "dist", "node_modules", "data", "env"];
const FILES: [&str; 11] = [
    "f",
    "f",
    "f",
    "g",
    "g",
    "a",
    "x.log",
    ".gitignore",
    "package.json",
    "CACHEDIR.TAG",
    "pyvenv.cfg",
];
const RULES: [&str; 6] =
    ["dist\n", "data\n*.log\n", "b\n", "*\n!a\n!.gitignore\n", "dist\ndata\n", ""];

pub struct Storm<'s> {
    pub random: &'s mut Random,
    pub root: PathBuf,
    outside: PathBuf,
    /// The user's own ignore rules.
    global_rules: PathBuf,
    open_file: Option<File>,
    count: usize,
}

impl<'s> Storm<'s> {
    pub fn in_a_new_project(folder: &Path, home: &Path, random: &'s mut Random) -> Self {
        let (root, outside) = (folder.join("project"), folder.join("outside"));
        let global_rules = home.join(".config/git/ignore");
        for folder in [&root, &outside, global_rules.parent().unwrap()] {
            fs::create_dir_all(folder).unwrap();
        }
        fs::write(outside.join("linked"), "linked").unwrap();

        let mut storm = Self { random, root, outside, global_rules, open_file: None, count: 0 };
        for _ in 0..10 {
            storm.write_in_new_folders().ok();
        }
        storm
    }

    fn folder(&mut self) -> PathBuf {
        let depth = self.random.below(3);
        (0..depth).fold(self.root.clone(), |above, _| above.join(self.random.pick(&FOLDERS)))
    }

    pub fn subfolder(&mut self) -> PathBuf {
        self.folder().join(self.random.pick(&FOLDERS))
    }

    fn file(&mut self) -> PathBuf {
        self.folder().join(self.random.pick(&FILES))
    }

    /// Something that is there, if possible.
    pub fn entry(&mut self) -> PathBuf {
        let mut path = self.root.clone();
        while let Some(entries) = fs::read_dir(&path).ok().filter(|_| !path.is_symlink()) {
            let mut entries = Vec::from_iter(entries.map(|entry| entry.unwrap().path()));
            entries.sort();
            if entries.is_empty() || path != self.root && self.random.below(4) == 0 {
                break;
            }
            path = entries.swap_remove(self.random.below(entries.len()));
        }
        if path == self.root { self.file() } else { path }
    }

    /// Each text has a size of its own, so that no file is taken for an excluded one's copy.
    pub fn write(&mut self, file: &Path) -> io::Result<()> {
        self.count += 1;
        let has_rules = [".gitignore", "exclude", "ignore"].iter().any(|name| file.ends_with(name));
        let rules = if has_rules { self.random.pick(&RULES) } else { "" };
        fs::write(file, format!("{rules:#<size$}\n", size = 64 * self.count))
    }

    fn write_in_new_folders(&mut self) -> io::Result<()> {
        let file = self.file();
        fs::create_dir_all(file.parent().unwrap())?;
        self.write(&file)
    }

    /// It may fail, as a rename onto a folder does.
    pub fn change(&mut self) -> io::Result<()> {
        let (entry, linked, moved) =
            (self.entry(), self.outside.join("linked"), self.outside.join("moved"));
        match self.random.below(32) {
            0..=4 => self.write_in_new_folders(),
            5 => {
                let excluded = self.folder().join("k.pem");
                self.write(&excluded)
            }
            6..=10 => self.write(&entry),
            11 => {
                let time = entry.metadata()?.modified()?;
                let mut file = File::options().write(true).open(entry)?;
                file.write_all(&[b'0' + self.random.below(10) as u8])?;
                file.set_modified(time)
            }
            12 | 13 => fs::remove_file(entry),
            14 => fs::remove_dir_all(entry),
            15 | 16 => fs::rename(entry, self.file()),
            17 | 18 => fs::rename(entry, self.subfolder()),
            19 => fs::rename(entry, moved),
            20 => fs::rename(moved, self.subfolder()),
            21 => fs::set_permissions(
                entry,
                Permissions::from_mode([0o700, 0o755][self.random.below(2)]),
            ),
            22 => symlink(self.random.pick(&FOLDERS), self.file()),
            23 => fs::hard_link(linked, self.file()),
            24 => self.write(&linked),
            25 => {
                self.open_file = Some(File::options().append(true).open(entry)?);
                Ok(())
            }
            26 => self.open_file.iter_mut().try_for_each(|file| file.write_all(b"more\n")),
            27 => {
                let (other, between) = (self.entry(), self.outside.join("between"));
                fs::rename(&entry, &between)?;
                fs::rename(&other, &entry).ok();
                fs::rename(&between, &other)
            }
            28 => {
                let rules = self.folder().join(".git/info/exclude");
                fs::create_dir_all(rules.parent().unwrap())?;
                self.write(&rules)
            }
            29 => self.write(&self.global_rules.clone()),
            30 => fs::remove_dir_all(&entry).and_then(|()| fs::create_dir(&entry)),
            _ => fs::create_dir_all(self.subfolder()),
        }
    }

    /// Only as a storm's last change: no event tells of a write through a link that is gone again.
    pub fn write_through_a_new_link(&mut self) -> io::Result<()> {
        let link = self.root.join("link");
        fs::hard_link(self.entry(), &link)?;
        self.write(&link)
    }
}
