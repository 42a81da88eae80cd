//! The little that takeback reads of a git repository. It never runs git.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::model::Head;

fn line_in(file: &Path) -> Option<String> {
    // Anything but a file could block.
    file.is_file().then(|| fs::read_to_string(file).ok())?.map(|text| text.trim().to_owned())
}

/// The repository's own directory, given its top level.
fn directory(top: &Path) -> PathBuf {
    let dot_git = top.join(".git");
    let linked =
        line_in(&dot_git).and_then(|line| Some(top.join(line.strip_prefix("gitdir:")?.trim())));
    linked.unwrap_or(dot_git)
}

/// The directory that all work trees of the repository share.
pub(super) fn common_directory(top: &Path) -> PathBuf {
    let own = directory(top);
    line_in(&own.join("commondir")).map_or(own.clone(), |relative| own.join(relative))
}

pub(super) fn index_of(top: &Path) -> PathBuf {
    directory(top).join("index")
}

pub(crate) fn is_linked_work_tree(top: &Path) -> bool {
    directory(top).join("commondir").is_file()
}

pub(crate) fn head(top: &Path) -> Option<Head> {
    let head = line_in(&directory(top).join("HEAD"))?;
    let short = |commit: &str| commit.chars().take(12).collect::<String>();
    let Some(reference) = head.strip_prefix("ref:").map(str::trim) else {
        return Some(Head { commit: Some(short(&head)), branch: None });
    };

    let common = common_directory(top);
    let packed = || {
        let lines = line_in(&common.join("packed-refs"))?;
        lines
            .lines()
            .find_map(|line| Some(line.strip_suffix(reference)?.strip_suffix(' ')?.to_owned()))
    };
    let commit = line_in(&common.join(reference)).or_else(packed);
    let branch = reference.trim_start_matches("refs/heads/");
    Some(Head { commit: commit.as_deref().map(short), branch: Some(branch.into()) })
}

/// Visits the directory of each tracked file, relative to the top level.
pub(super) fn each_tracked_directory(top: &Path, mut visit: impl FnMut(&Path)) {
    let mut last = Vec::new();
    let visit_parent = |name: &[u8]| {
        let parent = &name[..name.iter().rposition(|&byte| byte == b'/').unwrap_or(0)];
        if parent != last {
            last = parent.to_vec();
            visit(Path::new(OsStr::from_bytes(parent)));
        }
    };
    // To git too, an index that cannot be read tracks nothing.
    bashpaths::each_tracked_file(&directory(top), visit_parent).ok();
}
