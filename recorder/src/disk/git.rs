//! The little that takeback reads of a git repository. It never runs git.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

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

/// Where `HEAD` is, as in "1a2b3c4d5e6f (main)".
pub(crate) fn head(top: &Path) -> Option<String> {
    let head = line_in(&directory(top).join("HEAD"))?;
    let short = |commit: &str| commit.chars().take(12).collect::<String>();
    let Some(reference) = head.strip_prefix("ref:").map(str::trim) else {
        return Some(short(&head));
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
    Some(format!("{} ({branch})", commit.as_deref().map_or("no commit".into(), short)))
}

/// The `.git` that `path` is, or lies in.
pub(crate) fn repository_holding(path: &Path) -> Option<&Path> {
    path.ancestors().filter(|above| above.file_name() == Some(OsStr::new(".git"))).last()
}

/// Visits the directory of each tracked file, relative to the top level.
pub(super) fn each_tracked_directory(top: &Path, mut visit: impl FnMut(&Path)) -> Option<()> {
    let file = directory(top).join("index");
    let index = file.is_file().then(|| fs::read(file).ok())??;
    let config = line_in(&common_directory(top).join("config")).unwrap_or_default();
    let hash_len = if config.contains("objectformat = sha256") { 32 } else { 20 };
    let number = |at: usize| index.get(at..)?.first_chunk().map(|it| u32::from_be_bytes(*it));
    let (version, entries) = (number(4).filter(|_| index.starts_with(b"DIRC"))?, number(8)?);
    let (mut at, mut name, mut last) = (12, Vec::new(), Vec::new());
    for _ in 0..entries {
        let start = at;
        at += 40 + hash_len;
        at += if index.get(at)? & 0x40 == 0 { 2 } else { 4 };
        // Version 4 gives how much of the last name to drop, and then only the new end.
        let dropped = if version == 4 { offset(&index, &mut at)? } else { name.len() };
        name.truncate(name.len().checked_sub(dropped)?);
        let rest = std::ffi::CStr::from_bytes_until_nul(index.get(at..)?).ok()?.to_bytes();
        name.extend(rest);
        at += rest.len() + 1;
        if version != 4 {
            at = start + (at - start).next_multiple_of(8);
        }
        let parent = &name[..name.iter().rposition(|&byte| byte == b'/').unwrap_or(0)];
        if parent != last {
            last = parent.to_vec();
            visit(Path::new(OsStr::from_bytes(parent)));
        }
    }
    Some(())
}

/// git's own encoding of a number in as few bytes as it needs.
fn offset(bytes: &[u8], at: &mut usize) -> Option<usize> {
    let mut value: usize = 0;
    loop {
        let byte = *bytes.get(*at)?;
        *at += 1;
        value = value.checked_mul(128)?.checked_add(usize::from(byte & 0x7f))?;
        if byte & 0x80 == 0 {
            return Some(value);
        }
        value = value.checked_add(1)?;
    }
}
