//! Codex's `apply_patch`.

use memchr::memmem;

use super::read_patch;
use crate::programs::{Call, Outcome, Program, Stop};
use crate::value::Text;

pub(super) const APPLY_PATCH: Program = Program {
    names: &["apply_patch", "applypatch"],
    about: "the files that Codex's patch adds, updates, moves and deletes",
    options: None,
    run: apply_patch,
};

fn apply_patch(call: &mut Call) -> Outcome {
    let patch = match call.take_first(&mut call.args.to_vec()) {
        None => read_patch(call, None)?,
        Some(arg) => {
            let unknown = || Stop::code("apply_patch gets a patch that is only known at run time");
            arg.known().ok_or_else(unknown)?.to_vec()
        }
    };
    if !is_codex_patch(&patch) {
        return Err(Stop::code("apply_patch gets a patch with no `*** Begin Patch` line"));
    }
    apply(call, &patch)
}

pub(super) fn is_codex_patch(patch: &[u8]) -> bool {
    let text = String::from_utf8_lossy(patch);
    let mut lines = text.lines().map(|line| line.trim_start_matches('\u{feff}').trim());
    // A diff may quote such a patch in its hunks.
    lines.find(|line| *line == "*** Begin Patch" || line.starts_with("@@ -"))
        == Some("*** Begin Patch")
}

pub(super) fn apply(call: &mut Call, patch: &[u8]) -> Outcome {
    let text = str::from_utf8(patch).map_err(|_| Stop::code("the patch is not valid UTF-8"))?;
    let mut updated = Vec::new();
    for line in text.lines() {
        let Some(header) = line.trim().strip_prefix("*** ") else { continue };
        let Some((verb, path)) = header.split_once(':') else { continue };
        let paths = readings(path);
        match verb {
            "Delete File" => paths.iter().for_each(|path| call.remove(path)),
            "Update File" => {
                paths.iter().for_each(|path| call.write(path));
                updated = paths;
            }
            "Add File" | "Move to" => {
                for path in &paths {
                    call.create_dirs(&path.dirname());
                    call.write(path);
                }
                if verb == "Move to" {
                    updated.drain(..).for_each(|path| call.remove(&path));
                }
            }
            // An indented one is a line of the file.
            _ if !line.starts_with('*') => {}
            _ => call.report(Stop::code(format!("the patch header `*** {verb}` is not known"))),
        }
    }
    Ok(())
}

/// Hosts differ in whether they trim a path, and in whether `..` undoes a symlink.
fn readings(written: &str) -> Vec<Text> {
    let mut names = Vec::new();
    for name in written.trim().split('/') {
        match names.last() {
            Some(&last) if name == ".." && !matches!(last, "" | "." | "..") => drop(names.pop()),
            _ => names.push(name),
        }
    }
    let untrimmed = written.strip_prefix(' ').unwrap_or(written);
    let mut paths = vec![untrimmed.into(), written.trim().into(), Text::from(names.join("/"))];
    paths.dedup();
    paths
}

/// Codex applies `apply_patch <<EOF` itself, and expands nothing in the body. If `command` has that
/// form, this is the same command with the delimiter quoted.
pub(crate) fn with_literal_body(command: &[u8]) -> Option<Vec<u8>> {
    memchr::memchr(b'<', command)?;
    let first_line = command.trim_ascii_start().split(|&byte| byte == b'\n').next()?;
    let at = memmem::find(first_line, b"<<")?;
    let name = first_line[..at].trim_ascii_end();
    if !name.ends_with(b"apply_patch") && !name.ends_with(b"applypatch") {
        return None;
    }
    let gap = first_line[at + 2..].iter().take_while(|byte| b"- \t".contains(byte)).count();
    let (head, tail) = command.trim_ascii_start().split_at(at + 2 + gap);
    let is_bare = tail.first().is_some_and(|byte| !b"'\"\\<".contains(byte));
    (is_bare && tail.iter().any(|byte| b"$`\\".contains(byte)))
        .then(|| [head, b"\\", tail].concat())
}
