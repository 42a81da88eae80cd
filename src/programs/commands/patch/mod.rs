//! Programs that apply patches: `patch`, `git apply` and Codex's `apply_patch`.

mod backups;
mod codex;
mod diff;
mod git;
mod names;
mod posix;
#[cfg(test)]
mod tests;

pub(crate) use codex::with_literal_body;
pub(super) use git::git_apply;

use crate::analysis::Scope;
use crate::programs::{Call, Outcome, Program, Stop};
use crate::value::Text;
use crate::view::{DirEntry, Follow, Kinds};
use diff::Section;
use names::Reader;

pub(in crate::programs) const PROGRAMS: &[Program] = &[posix::PATCH, codex::APPLY_PATCH];

/// Applies a patch that a host's own tool was given, in Codex's format or as a diff.
pub(crate) fn apply_any_patch(call: &mut Call, patch: &[u8]) -> Outcome {
    if codex::is_codex_patch(patch) {
        return codex::apply(call, patch);
    }
    let sections = diff::sections(call, patch, Reader::Git, true)?;
    if sections.is_empty() {
        return Err(Stop::code("the patch names no file, or its format is not known"));
    }
    for section in &sections {
        let has_prefix = |name: &Vec<u8>| name.starts_with(b"a/") || name.starts_with(b"b/");
        let strip = usize::from(section.is_git || section.names.iter().all(has_prefix));
        for name in section.stripped(strip) {
            change_file(call, section, &Text::default(), &name, section.removes(false));
        }
    }
    Ok(())
}

/// The patch in the file at `path`, or on standard input.
fn read_patch(call: &mut Call, path: Option<&Text>) -> Outcome<Vec<u8>> {
    if let Some(path) = path.filter(|path| !path.is("-")) {
        return call.read_code(path);
    }
    let name = call.name;
    let unknown = || Stop::code(format!("{name} gets a patch that is only known at run time"));
    call.stdin().known().map(<[u8]>::to_vec).ok_or_else(unknown)
}

fn below(root: &Text, name: &Text) -> Text {
    if root.is_empty() || name.starts_with("/") { name.clone() } else { root.child(name) }
}

/// Puts a patched file in the place of `name`, which is relative to `root`.
fn change_file(call: &mut Call, section: &Section, root: &Text, name: &Text, may_remove: bool) {
    let path = below(root, name);
    call.create_dirs(&path.dirname());
    if section.has_odd_mode {
        call.write_anything(&path, Scope::Entry);
    } else {
        call.create_file(&path);
    }
    if may_remove {
        call.remove(&path);
        remove_emptied_parents(call, root, name);
    }
}

fn remove_emptied_parents(call: &mut Call, root: &Text, name: &Text) {
    let mut parent = name.dirname();
    while !parent.is(".") && !parent.is("/") && parent.len() < name.len() {
        let path = below(root, &parent);
        let stays = |entry: &DirEntry| !entry.kinds.may_be(Kinds::MISSING);
        if !call.spend(1) || call.list(&path).is_some_and(|entries| entries.iter().any(stays)) {
            return;
        }
        if call.kinds(&path, Follow::No).may_be(Kinds::DIR) {
            call.remove(&path);
        }
        parent = parent.dirname();
    }
}
