//! `HEAD`, tags and the objects that are not packed, which the recent ones mostly are.

use std::fmt::Write;

use miniz_oxide::inflate::decompress_to_vec_zlib_with_limit;

use super::repository::{Store, inside, kinds_in, sure_content};
use crate::limits::MAX_VALUE_BYTES;
use crate::programs::Call;
use crate::view::Kinds;

pub(super) enum Head {
    /// The branch has no commit yet.
    Unborn,
    /// The commit's id, in hexadecimal.
    At(String),
}

pub(super) struct TreeEntry {
    pub name: Vec<u8>,
    pub mode: usize,
    pub id: Vec<u8>,
}

impl TreeEntry {
    pub fn is_directory(&self) -> bool {
        self.mode == 0o40000
    }
}

pub(super) fn hexadecimal(id: &[u8]) -> String {
    let mut text = String::new();
    id.iter().for_each(|byte| _ = write!(text, "{byte:02x}"));
    text
}

impl Store {
    /// `None` once the command may have changed references, or if they are kept in a table.
    fn packed_references(&self, call: &mut Call) -> Option<String> {
        if kinds_in(call, &self.common, "reftable") != Kinds::MISSING {
            return None;
        }
        Some(sure_content(call, &self.common, "packed-refs")?.as_str()?.to_owned())
    }

    pub fn head(&self, call: &mut Call) -> Option<Head> {
        let packed = self.packed_references(call)?;
        if packed.contains(" refs/replace/")
            || kinds_in(call, &self.common, "refs/replace") != Kinds::MISSING
        {
            return None;
        }

        let head = sure_content(call, &self.own, "HEAD")?;
        let head = head.as_str()?.trim_end();
        let Some(branch) = head.strip_prefix("ref: ") else { return Some(Head::At(head.into())) };
        if kinds_in(call, &self.common, branch) != Kinds::MISSING {
            let id = sure_content(call, &self.common, branch)?;
            return Some(Head::At(id.as_str()?.trim_end().into()));
        }

        let id = packed.lines().find_map(|line| line.strip_suffix(branch)?.strip_suffix(' '));
        Some(id.map_or(Head::Unborn, |id| Head::At(id.into())))
    }

    /// Whether the name of each tag is one plain word, with no slash.
    pub fn has_only_plain_tags(&self, call: &mut Call) -> bool {
        let is_plain = |name: &str| {
            name.starts_with(|first: char| first.is_ascii_alphanumeric())
                && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-+".contains(&byte))
        };
        let Some(packed) = self.packed_references(call) else { return false };
        let Some(loose) = inside(call, &self.common, |call| call.list(&"refs/tags".into())) else {
            return false;
        };

        packed.lines().filter_map(|line| line.split_once(" refs/tags/")).all(|tag| is_plain(tag.1))
            && loose
                .iter()
                .all(|tag| tag.kinds == Kinds::FILE && tag.name.as_str().is_some_and(is_plain))
    }

    /// The content of a loose object.
    pub fn object(&self, call: &mut Call, id: &str) -> Option<Vec<u8>> {
        let is_id = id.bytes().all(|byte| byte.is_ascii_hexdigit());
        let (folder, name) = id.split_at_checked(2).filter(|_| is_id)?;
        let stored = sure_content(call, &self.common, &format!("objects/{folder}/{name}"))?;

        let inflated = decompress_to_vec_zlib_with_limit(stored.known()?, MAX_VALUE_BYTES);
        let size = inflated.as_ref().map_or_else(|error| error.output.len(), Vec::len);
        let mut object = inflated.ok().filter(|_| call.spend(1 + size / 256))?;
        let header = memchr::memchr(0, &object)?;
        Some(object.split_off(header + 1))
    }

    /// The id of a commit's top directory.
    pub fn tree_of(&self, call: &mut Call, commit: &str) -> Option<String> {
        let content = self.object(call, commit)?;
        let id = content.strip_prefix(b"tree ")?.get(..commit.len())?;
        String::from_utf8(id.to_vec()).ok()
    }

    pub fn tree(&self, call: &mut Call, id: &str) -> Option<Vec<TreeEntry>> {
        let content = self.object(call, id)?;
        let (mut rest, mut entries) = (content.as_slice(), Vec::new());
        while !rest.is_empty() {
            let (label, after) = rest.split_at(memchr::memchr(0, rest)?);
            let (mode, name) = label.split_at(memchr::memchr(b' ', label)?);
            let (own_id, after) = after[1..].split_at_checked(id.len() / 2)?;

            let mode = usize::from_str_radix(str::from_utf8(mode).ok()?, 8).ok()?;
            entries.push(TreeEntry { name: name[1..].to_vec(), mode, id: own_id.to_vec() });
            rest = after;
        }
        call.spend(entries.len() / 4).then_some(entries)
    }
}
