//! A store serves one machine, since all who use a journal share memory through it. On a file system
//! that several may mount, each has a store of its own.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use super::{journal_in, private_file};
use crate::base::error::{Error, ErrorKind};

/// In a store: the machine that made it, or was the first to find it on a network.
const OWNER: &str = "machine";
/// Holds the stores of all others.
const MACHINES: &str = "machines";

/// Where this machine's store is, given the place that the user has for stores.
pub(crate) fn for_this_machine(place: &Path) -> PathBuf {
    if is_on_network(place) { for_machine(place, &this_machine()) } else { place.into() }
}

fn for_machine(place: &Path, machine: &str) -> PathBuf {
    let is_own = journal_in(place).exists() && claim(place, machine);
    if is_own { place.into() } else { place.join(MACHINES).join(machine) }
}

/// Keeps other machines out of the store, should they come to see it.
pub(super) fn mark_as_own(store: &Path) {
    claim(store, &this_machine());
}

/// Whether the store is this machine's. One that is nobody's becomes so.
fn claim(store: &Path, machine: &str) -> bool {
    let path = store.join(OWNER);
    let owner = || fs::read_to_string(&path).ok().filter(|name| !name.is_empty());
    if owner().is_none()
        && let Ok(mut file) = private_file().open(&path)
        && file.lock().is_ok()
        && file.metadata().is_ok_and(|own| own.len() == 0)
    {
        file.write_all(machine.as_bytes()).ok();
    }
    owner().is_some_and(|name| name == machine)
}

/// Clones of one image share the id, and strangers may share the name.
fn this_machine() -> String {
    let name = rustix::system::uname().nodename().to_string_lossy().replace('/', "");
    let id = blake3::hash(&fs::read("/etc/machine-id").unwrap_or_default()).to_hex();
    format!("{name}-{}", &id[..8])
}

/// Adds the remedy to a failure to open or lock something at `path`, if a network may be the cause.
pub(super) fn with_remedy(error: Error, path: &Path) -> Error {
    if !matches!(error.kind(), ErrorKind::System) || !is_on_network(path) {
        return error;
    }
    ErrorKind::Refused.error(format!(
        "the store does not work on this network file system ({error}); \
         set TAKEBACK_HOME to a directory on a local disk"
    ))
}

/// The path need not exist yet.
fn is_on_network(path: &Path) -> bool {
    let found = path.ancestors().find_map(|above| rustix::fs::statfs(above).ok());
    found.is_some_and(|disk| is_network(&disk))
}

#[cfg(target_os = "linux")]
fn is_network(disk: &rustix::fs::StatFs) -> bool {
    const KINDS: [u32; 15] = [
        0x0000_6969, // NFS
        0x0000_517b, // SMB
        0xfe53_4d42, // SMB 2
        0xff53_4d42, // CIFS
        0x5346_414f, // OpenAFS
        0x6b41_4653, // AFS
        0x00c3_6400, // Ceph
        0x0bd0_0bd0, // Lustre
        0x4750_4653, // GPFS
        0x1983_0326, // BeeGFS
        0x0116_1970, // GFS2
        0x7461_636f, // OCFS2
        0x0102_1997, // 9P
        0x786f_4256, // VirtualBox
        0x6573_5546, // FUSE, such as sshfs, GlusterFS and virtiofs
    ];
    KINDS.contains(&(disk.f_type as u32))
}

#[cfg(not(target_os = "linux"))]
fn is_network(disk: &rustix::fs::StatFs) -> bool {
    const MNT_LOCAL: u64 = 0x1000;
    disk.f_flags as u64 & MNT_LOCAL == 0
}

#[test]
fn no_two_machines_share_a_store() {
    let scratch = tempfile::tempdir().unwrap();
    let place = scratch.path();
    let own = |machine| place.join(MACHINES).join(machine);
    assert_eq!(["a", "b"].map(|machine| for_machine(place, machine)), [own("a"), own("b")]);

    // One that was there before goes to the first who comes.
    fs::write(journal_in(place), "").unwrap();
    let found = ["c", "d", "c"].map(|machine| for_machine(place, machine));
    assert_eq!(found, [place.into(), own("d"), place.into()]);
}
