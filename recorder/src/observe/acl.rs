//! On macOS an ACL is no extended attribute. It is carried as one all the same, with a line of text
//! for each of its entries: `allow:flags:kind:name:rights`.

use std::io;
use std::path::Path;

use crate::model::Traits;

/// Like those of Linux's ACLs, it starts with "system.", and so is set last.
pub(crate) const ATTRIBUTE: &[u8] = b"system.macos_acl";

/// `None` if there is none.
#[cfg(target_os = "macos")]
pub(super) fn read(path: &Path) -> io::Result<Option<Vec<u8>>> {
    let unsupported = [rustix::io::Errno::NOTSUP.kind(), io::ErrorKind::Unsupported];
    match exacl::getfacl(path, exacl::AclOption::SYMLINK_ACL) {
        Ok(entries) if entries.is_empty() => Ok(None),
        Ok(entries) => Ok(Some(exacl::to_string(&entries)?.into())),
        Err(error) if unsupported.contains(&error.kind()) => Ok(None),
        Err(error) => Err(error),
    }
}

#[cfg(not(target_os = "macos"))]
pub(super) fn read(_: &Path) -> io::Result<Option<Vec<u8>>> {
    Ok(None)
}

/// Whether the entry may not be renamed, nor have another renamed over it.
pub(crate) fn denies_deletion(traits: &Traits) -> bool {
    let acl = traits.details().and_then(|details| details.attributes.get(ATTRIBUTE));
    let denies = |entry: &str| {
        let rights = entry.strip_prefix("deny:").and_then(|rest| rest.rsplit(':').next());
        rights.is_some_and(|rights| rights.split(',').any(|right| right == "delete"))
    };
    acl.is_some_and(|text| String::from_utf8_lossy(text).lines().any(denies))
}

#[test]
fn only_a_denial_of_deletion_pins_an_entry() {
    for (text, expected) in [
        ("allow::user:ann:read\ndeny::group:everyone:write,delete\n", true),
        ("allow::user:ann:delete\n", false),
        ("deny::user:delete:delete_child\n", false),
    ] {
        let attributes = [(ATTRIBUTE.into(), text.into())].into();
        let details = crate::model::Details { attributes, ..Default::default() };
        assert_eq!(denies_deletion(&details.into()), expected, "{text}");
    }
}
