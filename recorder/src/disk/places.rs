//! Which file a path means, and which project it is in.

use std::fs;
use std::path::{Component, Path, PathBuf};

use crate::config::home;

const MAX_LINKS: usize = 40;

/// The path without symlinks or `..`, whether or not all of it exists.
pub(crate) fn physical(path: &Path) -> PathBuf {
    fn follow(resolved: &mut PathBuf, path: &Path, links_left: &mut usize) {
        for component in path.components() {
            if component == Component::ParentDir {
                resolved.pop();
            } else if component != Component::CurDir {
                resolved.push(component);
                if let (Ok(target), 1..) = (fs::read_link(&resolved), *links_left) {
                    *links_left -= 1;
                    resolved.pop();
                    follow(resolved, &target, links_left);
                }
            }
        }
    }
    let mut resolved = PathBuf::new();
    follow(&mut resolved, &std::path::absolute(path).unwrap_or(path.into()), &mut { MAX_LINKS });
    resolved
}

/// Directories that hold many things and are no project, though one may lie below them.
const SHARED: &str = "/tmp /var/tmp /dev /dev/shm /home /Users /mnt /media /Volumes /opt /srv /run \
    /etc /var /var/cache /var/lib /var/log /bin /sbin /lib /lib64 /Applications /Library /System \
    /usr /usr/bin /usr/sbin /usr/include /usr/lib /usr/local /usr/local/lib /usr/share";

/// False for the home directory, those above it, and the system's own.
pub(crate) fn is_scannable(directory: &Path) -> bool {
    // On macOS, some of them are links to their namesakes in /private.
    let public = Path::new("/").join(directory.strip_prefix("/private").unwrap_or(directory));
    public.parent().is_some()
        && !SHARED.split(' ').any(|it| public == Path::new(it))
        && !["/proc", "/sys"].iter().any(|it| directory.starts_with(it))
        && !home().is_some_and(|home| physical(&home).starts_with(directory))
}

/// The git top level above a physical directory, or else the directory. A repository of dotfiles
/// in the home directory does not count.
pub(crate) fn project_of(directory: &Path) -> PathBuf {
    let top = directory.ancestors().find(|above| above.join(".git").exists());
    top.filter(|top| is_scannable(top)).unwrap_or(directory).to_owned()
}

#[test]
fn the_systems_directories_are_no_projects() {
    for directory in ["/", "/tmp", "/private/etc", "/usr/lib", "/proc/1", "/sys/class/net"] {
        assert!(!is_scannable(Path::new(directory)), "{directory}");
    }
    for directory in ["/tmp/scratch", "/private/tmp/scratch", "/usr/src/app", "/dev/shm/build"] {
        assert!(is_scannable(Path::new(directory)), "{directory}");
    }
}

/// As [`physical`], but a symlink at the end is not followed.
pub(crate) fn physical_entry(path: &Path) -> Option<PathBuf> {
    Some(physical(path.parent()?).join(path.file_name()?))
}
