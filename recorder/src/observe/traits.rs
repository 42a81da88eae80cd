//! Reads an entry's owner, ACLs and extended attributes.

use std::collections::BTreeMap;
use std::path::Path;

use rustix::fs::{lgetxattr, lgetxattr_query, llistxattr, llistxattr_query, lstat};
use rustix::io::Errno;

use super::acl;
use crate::model::{Details, Traits};

/// The system sets these by itself, and seldom lets anyone else.
const SYSTEMS_OWN: [&str; 7] = [
    "security.selinux",
    "security.SMACK",
    "security.ima",
    "security.evm",
    "com.apple.lastuseddate",
    "com.apple.macl",
    "com.apple.provenance",
];

/// Less than this may be how the disk packs a file.
const LEAST_HOLE_BYTES: u64 = 4096;

// The fields' types differ between systems.
#[allow(clippy::unnecessary_cast)]
pub(crate) fn traits_at(path: &Path) -> Traits {
    let Ok(stat) = lstat(path) else { return Traits::UNKNOWN };
    let Some(attributes) = attributes_at(path) else { return Traits::UNKNOWN };
    let has_holes = stat.st_blocks as u64 * 512 + LEAST_HOLE_BYTES <= stat.st_size as u64;
    Details { owner: stat.st_uid, group: stat.st_gid, attributes, has_holes }.into()
}

/// `None` if some cannot be read.
fn attributes_at(path: &Path) -> Option<BTreeMap<Vec<u8>, Vec<u8>>> {
    let acl = acl::read(path).ok()?.map(|text| (acl::ATTRIBUTE.to_vec(), text));
    let mut attributes = BTreeMap::from_iter(acl);
    let length = match llistxattr_query(path) {
        Ok(length @ 1..) => length,
        // On macOS, even their names can be closed to us.
        Err(Errno::ACCESS) => return None,
        _ => return Some(attributes),
    };
    let mut names = vec![0; length];
    let length = llistxattr(path, &mut names[..]).ok()?;

    for name in names[..length].split(|&byte| byte == 0).filter(|name| !name.is_empty()) {
        if !SYSTEMS_OWN.iter().any(|own| name.starts_with(own.as_bytes())) {
            let mut value = vec![0; lgetxattr_query(path, name).ok()?];
            let length = lgetxattr(path, name, &mut value[..]).ok()?;
            value.truncate(length);
            attributes.insert(name.to_vec(), value);
        }
    }
    Some(attributes)
}
