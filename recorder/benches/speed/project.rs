//! Generated projects: a git repository of source-like files, with an ignored build folder.

use std::fmt::Write;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::Result;
use crate::peers::Programs;
use crate::timing::time;

const FILES_PER_DIRECTORY: usize = 10;
const WORDS: &str = "value index buffer request handle config result parse state count error path \
    token stream client render update filter source target cache entry length option format";
/// The file that a one-file edit rewrites.
pub const EDITED: &str = "notes.md";

pub struct Project {
    pub root: PathBuf,
}

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) as usize % bound
    }
}

/// From a few lines to a few hundred: about 3 KiB on average, and each one different.
fn source_text(seed: usize) -> String {
    let (mut random, mut text) = (Random(seed as u64), format!("// File {seed}\n"));
    let words: Vec<&str> = WORDS.split_whitespace().collect();
    for _ in 0..6 << random.below(6) {
        let [a, b, c, d] = [(); 4].map(|()| words[random.below(words.len())]);
        writeln!(text, "    let {a}_{b} = {c}.next_{d}({})?;", random.below(10_000)).ok();
    }
    text
}

impl Project {
    /// Makes it, unless an earlier part has.
    pub fn at(root: &Path, files: usize, programs: &Programs) -> Result<Self> {
        let project = Self { root: root.to_owned() };
        if root.exists() {
            return Ok(project);
        }
        // git reads a file again and again while it is as new as the index.
        let earlier = SystemTime::now() - Duration::from_secs(3600);
        for number in 0..files {
            let leaf = number / FILES_PER_DIRECTORY;
            let directory =
                root.join(format!("src/area{}/part{}/unit{leaf}", leaf / 100, leaf / 10));
            if number % FILES_PER_DIRECTORY == 0 {
                fs::create_dir_all(&directory)?;
            }
            let file = directory.join(format!("file{number}.rs"));
            fs::write(&file, source_text(number))?;
            fs::File::open(file)?.set_modified(earlier)?;
        }
        fs::create_dir(root.join("build"))?;
        fs::write(root.join("build/app.o"), "object")?;
        fs::write(root.join(".gitignore"), "build/\n*.log\n")?;
        project.edit(0)?;
        for arguments in [&["init", "-q"][..], &["add", "--intent-to-add", "."]] {
            time(programs.command("git", root).args(arguments), "")?;
        }
        // Writing all this to the disk would otherwise run beside what is measured.
        rustix::fs::sync();
        Ok(project)
    }

    /// Gives [`EDITED`] a content that it has not had.
    pub fn edit(&self, version: usize) -> Result {
        let moment = SystemTime::now();
        let text = format!("{}{}version {version} at {moment:?}\n", source_text(3), source_text(4));
        Ok(fs::write(self.root.join(EDITED), text)?)
    }
}

/// Reads every file, so that the first contestant pays neither for the disk nor for new access times.
pub fn warm(path: &Path) -> Result {
    match path.is_dir() {
        true => fs::read_dir(path)?.try_for_each(|entry| warm(&entry?.path())),
        false => Ok(fs::read(path).map(drop)?),
    }
}

/// The blocks that a tree takes, in MiB.
pub fn disk_use(path: &Path) -> Result<f64> {
    let metadata = fs::symlink_metadata(path)?;
    let mut total = metadata.blocks() as f64 / 2048.0;
    if metadata.is_dir() {
        for entry in fs::read_dir(path)? {
            total += disk_use(&entry?.path())?;
        }
    }
    Ok(total)
}
