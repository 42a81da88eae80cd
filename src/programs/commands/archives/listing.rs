//! Carries the members of a tar archive that the command makes to where the command unpacks it.
//!
//! The archive's bytes are described as records, one of which is anything at all. To other
//! programs that is unknown text; another record holds the members for [`members_in`].

use super::formats::{Member, Nature};
use crate::limits::MAX_TREE_DEPTH;
use crate::programs::Call;
use crate::value::{Hole, Text};
use crate::view::{Follow, Kinds};

const MARK: &[u8] = b"tar members\x01";
const SEPARATOR: u8 = 1;

/// Adds all that an archiver may find at `path`, under `name`.
pub(super) fn collect(
    call: &mut Call,
    path: &Text,
    name: &Text,
    members: &mut Vec<Member>,
) -> Option<()> {
    let mut pending = vec![(path.clone(), name.clone(), 0)];
    while let Some((path, name, depth)) = pending.pop() {
        let kinds = call.kinds(&path, Follow::No);
        if kinds.may_be(Kinds::SPECIAL) || depth > MAX_TREE_DEPTH || !call.spend(2) {
            return None;
        }
        let mut natures = Vec::new();
        if kinds.has(Kinds::FILE) {
            natures.push(Nature::File);
        }
        if kinds.has(Kinds::LINK) {
            for target in call.link_targets(&path) {
                natures.push(Nature::Symlink(target.known()?.to_vec()));
            }
        }
        if kinds.has(Kinds::DIR) {
            natures.push(Nature::Dir);
            let inside = call.list(&path)?.into_iter();
            pending.extend(inside.map(|it| (path.child(&it.name), name.child(it.name), depth + 1)));
        }
        let name = name.known()?;
        members.extend(natures.into_iter().map(|nature| Member { name: name.to_vec(), nature }));
    }
    Some(())
}

/// The description of an archive that holds at most these members.
pub(super) fn describe(members: &[Member]) -> Option<Text> {
    let mut record = MARK.to_vec();
    for member in members {
        let (letter, target) = match &member.nature {
            Nature::File => (b"f", &[][..]),
            Nature::Dir => (b"d", &[][..]),
            Nature::Symlink(target) => (b"l", target.as_slice()),
            Nature::HardLink(_) | Nature::Other => return None,
        };
        for field in [letter, member.name.as_slice(), target] {
            if field.contains(&SEPARATOR) {
                return None;
            }
            record.extend(field.iter().chain([&SEPARATOR]));
        }
    }
    let items = [Text::any(), record.into()].into();
    Some(Hole::Records { items, end: 0, trimmed: true }.into())
}

/// The members, if `archive` came from [`describe`].
pub(super) fn members_in(archive: &Text) -> Option<Vec<Member>> {
    let Hole::Records { items, end: 0, trimmed: true } = archive.as_hole()? else { return None };
    let [_, record] = &items[..] else { return None };
    let fields: Vec<_> = record.known()?.strip_prefix(MARK)?.split(|&it| it == SEPARATOR).collect();
    let member = |&[letter, name, target]: &[&[u8]; 3]| {
        let nature = match letter {
            b"f" => Nature::File,
            b"d" => Nature::Dir,
            _ => Nature::Symlink(target.to_vec()),
        };
        Member { name: name.to_vec(), nature }
    };
    Some(fields.as_chunks().0.iter().map(member).collect())
}
