//! What unpacking an archive does to the tree.

use super::formats::{self, Member, Nature};
use crate::analysis::Scope;
use crate::limits::INFLATED_BYTES_PER_STEP;
use crate::programs::{Call, Outcome, Stop};
use crate::value::Text;
use crate::view::{Follow, Kinds};

#[derive(Default)]
pub(super) struct Extraction {
    pub into: Text,
    /// How many leading components each name loses.
    pub strip: usize,
    /// A file that is there is opened, not replaced.
    pub overwrites: bool,
    pub is_bsdtar: bool,
    /// bsdtar then also removes a symlink that stands for a directory above a member.
    pub unlinks: bool,
}

impl Extraction {
    /// Unpacks the members or, if those are not known, anything that stays below the directory.
    pub fn run(&self, call: &mut Call, members: Option<&[Member]>) -> Outcome {
        let climbs = |name: &[u8]| name.split(|&byte| byte == b'/').any(|part| part == b"..");
        // bsdtar drops what would start a path on Windows.
        let is_foreign = |name: &[u8]| {
            self.is_bsdtar
                && name
                    .split(|&byte| byte == b'/')
                    .any(|part| matches!(part, [b'\\', ..] | [_, b':', ..]))
        };
        let is_plain = |member: &Member| match &member.nature {
            Nature::HardLink(target) if climbs(target) || is_foreign(target) => false,
            _ => !climbs(&member.name) && !is_foreign(&member.name),
        };
        let Some(members) = members.filter(|members| members.iter().all(is_plain)) else {
            return self.anything(call);
        };
        for member in members {
            let Some(path) = self.path_of(&member.name).filter(|_| call.spend(2)) else { continue };
            if self.is_bsdtar {
                self.clear_the_way(call, &path);
            }
            call.create_dirs(&path.dirname());
            match &member.nature {
                Nature::Dir => call.put_dir(&path),
                Nature::File => {
                    if self.overwrites {
                        call.write(&path);
                    }
                    call.create_file(&path);
                }
                Nature::Symlink(target) => call.symlink(&path, &target.as_slice().into()),
                Nature::HardLink(target) => match self.path_of(target) {
                    Some(existing) => call.hard_link(&path, &existing, Follow::No),
                    None => call.write_anything(&path, Scope::Entry),
                },
                Nature::Other => call.write_anything(&path, Scope::Entry),
            }
        }
        Ok(())
    }

    /// bsdtar removes what stands where it needs a directory.
    fn clear_the_way(&self, call: &mut Call, path: &Text) {
        let slashes = memchr::memchr_iter(b'/', path.outline()).filter(|&at| at > self.into.len());
        for parent in slashes.map(|at| path.slice(0..at)) {
            let is_unlinked = self.unlinks && call.kinds(&parent, Follow::No).may_be(Kinds::LINK);
            if is_unlinked || call.kinds(&parent, Follow::Yes).may_be(Kinds::FILE | Kinds::SPECIAL)
            {
                call.put_dir(&parent);
            }
        }
    }

    fn anything(&self, call: &mut Call) -> Outcome {
        let (name, into) = (call.name, &self.into);
        let may_escape =
            call.kinds(into, Follow::Yes) != Kinds::MISSING && call.holds_links(into).is_possible();
        if may_escape {
            return Err(Stop::value(format!(
                "{name} unpacks an archive that cannot be listed beforehand, \
                 and may write through a symlink below {into}"
            )));
        }
        call.write_tree(into);
        Ok(())
    }

    fn path_of(&self, name: &[u8]) -> Option<Text> {
        // bsdtar counts slashes, where GNU's counts names.
        let parts =
            name.split(|&byte| byte == b'/').filter(|part| self.is_bsdtar || !part.is_empty());
        let parts: Vec<_> = parts.skip(self.strip).filter(|part| !part.is_empty()).collect();
        match &parts[..] {
            [] if self.strip > 0 => None,
            [] => Some(self.into.child(".")),
            parts => Some(self.into.child(parts.join(&b'/'))),
        }
    }
}

/// The archive at `path`. Each version gets a run.
pub(super) fn read_archive(call: &mut Call, path: &Text) -> Outcome<Text> {
    let versions = call.contents(path);
    call.pick(versions).ok_or_else(|| Stop::code(format!("{}: {path} was not found", call.name)))
}

/// What a gzip file holds.
pub(super) fn inflated(call: &mut Call, bytes: &[u8]) -> Option<Vec<u8>> {
    let mut out = Vec::new();
    let result = formats::gunzip(bytes, &mut out);
    let is_affordable = call.spend(out.len().max(bytes.len()) / INFLATED_BYTES_PER_STEP);
    (is_affordable && result.is_some()).then_some(out)
}
