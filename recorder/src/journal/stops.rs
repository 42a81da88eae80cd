//! The commands that were stopped in a conversation. They are plain files, since the journal may be
//! out of order.

use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::{create_private_directory, open_private};

pub(crate) struct Stops<'s> {
    pub store: Option<&'s Path>,
    pub host: &'s str,
    pub session: &'s str,
}

/// The endings of the lists from before the user's last prompt, and from after it.
const ANSWERED: &str = "answered";
const WAITING: &str = "waiting";

impl Stops<'_> {
    pub fn add(&self, command: &blake3::Hash) {
        let add_to = |list: &PathBuf| {
            let line = format!("{command}\n");
            open_private(list).is_ok_and(|mut file| file.write_all(line.as_bytes()).is_ok())
        };
        if !self.lists(WAITING).any(|list| add_to(&list)) {
            create_private_directory(&spare_directory()).ok();
            self.lists(WAITING).any(|list| add_to(&list));
        }
    }

    /// What was stopped since the last prompt may pass until the next one.
    pub fn note_prompt(&self) {
        for answered in self.lists(ANSWERED) {
            fs::remove_file(&answered).ok();
            fs::rename(answered.with_extension(WAITING), answered).ok();
        }
    }

    pub fn may_pass(&self, command: &blake3::Hash) -> bool {
        let mut lists = self.lists(ANSWERED).filter_map(|list| fs::read_to_string(list).ok());
        lists.any(|list| list.contains(command.to_hex().as_str()))
    }

    fn lists(&self, ending: &str) -> impl Iterator<Item = PathBuf> {
        let name = blake3::hash(format!("{}\0{}", self.host, self.session).as_bytes()).to_hex();
        let name = format!("{}.{ending}", &name[..32]);

        let spare = Some(spare_directory()).filter(|directory| is_private(directory));
        let directories = self.store.map(|store| store.join("flags")).into_iter().chain(spare);
        directories.map(move |directory| directory.join(&name))
    }
}

/// For when nothing can be written to the store. Without it, a stopped command would never pass.
fn spare_directory() -> PathBuf {
    env::temp_dir().join(format!("takeback-stops-{}", rustix::process::geteuid().as_raw()))
}

fn is_private(directory: &Path) -> bool {
    fs::symlink_metadata(directory).is_ok_and(|it| {
        it.is_dir() && it.uid() == rustix::process::geteuid().as_raw() && it.mode() & 0o077 == 0
    })
}
