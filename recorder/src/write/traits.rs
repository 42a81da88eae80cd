//! Gives an entry its owner, ACLs, extended attributes and mode.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, lchown};
use std::path::Path;

use rustix::fs::{XattrFlags, lremovexattr, lsetxattr};

use crate::base::text::show;
use crate::model::{Details, Traits};
use crate::observe::traits_at;

const SET_USER: u32 = 0o4000;
const SET_GROUP: u32 = 0o2000;

pub(super) fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(mode))
}

/// A symlink has no `mode`. Gives what could not be set, if that is more than the owner.
pub(super) fn set_traits(
    path: &Path,
    mode: Option<u32>,
    traits: &Traits,
) -> io::Result<Option<String>> {
    let mut flaw = None;
    let mut allowed = 0o7777;
    if let Some((wanted, found)) = traits.details().zip(traits_at(path).details()) {
        // Only root can give a file away, but its group may be one of ours.
        if found.group != wanted.group && lchown(path, None, Some(wanted.group)).is_err() {
            allowed &= !SET_GROUP;
        }
        if found.owner != wanted.owner && lchown(path, Some(wanted.owner), None).is_err() {
            allowed &= !SET_USER;
        }
        let is_given_away = (found.owner, found.group) != (wanted.owner, wanted.group);
        if is_given_away || found.attributes != wanted.attributes {
            flaw = set_attributes(path, mode, wanted);
        }
    }

    let Some(mode) = mode else { return Ok(flaw) };
    if fs::symlink_metadata(path)?.permissions().mode() & 0o7777 != mode & allowed {
        set_mode(path, mode & allowed)?;
    }
    let lost_bit = "it is back without its set-id bit, since it could not be given to its owner";
    Ok(flaw.or((mode & !allowed != 0).then(|| lost_bit.into())))
}

fn set_attributes(path: &Path, mode: Option<u32>, wanted: &Details) -> Option<String> {
    // A new owner has cleared its capabilities, and a new file may have inherited an ACL.
    let found = traits_at(path).details()?.attributes.clone();
    let extra = found.keys().filter(|name| !wanted.attributes.contains_key(*name));
    let lacking = wanted.attributes.iter().filter(|(name, value)| found.get(*name) != Some(value));
    let mut changes: Vec<(&Vec<u8>, Option<&Vec<u8>>)> = extra
        .map(|name| (name, None))
        .chain(lacking.map(|(name, value)| (name, Some(value))))
        .collect();

    // Only who may write a file may set most attributes, and an ACL can take that right away.
    changes.sort_by_key(|(name, _)| name.starts_with(b"system."));
    if let Some(mode) = mode.filter(|_| !changes.is_empty()) {
        set_mode(path, mode & 0o700 | 0o200).ok();
    }

    let mut flaw = None;
    for (name, value) in changes {
        if let Err(error) = set_attribute(path, name, value.map(Vec::as_slice)) {
            flaw = Some(format!("it is back, except for its attribute {}: {error}", show(name)));
        }
    }
    flaw
}

/// `None` removes it.
fn set_attribute(path: &Path, name: &[u8], value: Option<&[u8]>) -> io::Result<()> {
    #[cfg(target_os = "macos")]
    if name == crate::observe::acl::ATTRIBUTE {
        let entries = exacl::from_reader(value.unwrap_or_default())?;
        return exacl::setfacl(&[path], &entries, exacl::AclOption::SYMLINK_ACL);
    }

    // A resource fork is written like a file, so the end of a longer one could stay.
    if name == b"com.apple.ResourceFork" && value.is_some() {
        lremovexattr(path, name).ok();
    }

    match value {
        Some(value) => Ok(lsetxattr(path, name, value, XattrFlags::empty())?),
        None => Ok(lremovexattr(path, name)?),
    }
}
