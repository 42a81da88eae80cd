//! Which file a path means, which project it is in, and where the user's own directories are.

use std::path::{Component, Path, PathBuf};
use std::{env, fs, io};

use crate::base::spelling::Spellings;

const MAX_LINKS: usize = 40;

/// The path without symlinks or `..`, as the disk spells it, whether or not all of it exists.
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
                } else if let Some(own) = Spellings::default().other(resolved) {
                    *resolved = own;
                }
            }
        }
    }
    let mut resolved = PathBuf::new();
    follow(&mut resolved, &std::path::absolute(path).unwrap_or(path.into()), &mut { MAX_LINKS });
    resolved
}

/// As [`physical`], but the last name stays as it is, even that of a symlink.
pub(crate) fn physical_entry(path: &Path) -> Option<PathBuf> {
    Some(physical(path.parent()?).join(path.file_name()?))
}

/// Directories that hold many things and are no project, though one may lie below them.
const SHARED: &str = "/tmp /var/tmp /dev /dev/shm /home /Users /mnt /media /Volumes /opt /srv /run \
    /etc /var /var/cache /var/lib /var/log /bin /sbin /lib /lib64 /Applications /Library /System \
    /System/Volumes /usr /usr/bin /usr/sbin /usr/include /usr/lib /usr/local /usr/local/lib \
    /usr/share";

/// False for the home directory, those above it, and the system's own.
pub(crate) fn is_scannable(directory: &Path) -> bool {
    // On macOS, most of them are also on the data volume, and some are links into /private.
    let rooted =
        |path: &Path, top: &str| Path::new("/").join(path.strip_prefix(top).unwrap_or(path));
    let usual = rooted(directory, "/System/Volumes/Data");
    let public = rooted(&usual, "/private");
    let home = home().map(|home| physical(&home));

    public.parent().is_some()
        && !SHARED.split(' ').any(|it| public == Path::new(it))
        && !["/proc", "/sys"].iter().any(|it| directory.starts_with(it))
        && !home.is_some_and(|home| home.starts_with(directory) || home.starts_with(&usual))
}

/// The git top level above a physical directory, or else the directory. A repository of dotfiles
/// in the home directory does not count.
pub(crate) fn project_of(directory: &Path) -> PathBuf {
    let top = directory.ancestors().find(|above| above.join(".git").exists());
    top.filter(|top| is_scannable(top)).unwrap_or(directory).to_owned()
}

/// A command may have deleted the directory that this process is in. The shell still knows its name.
pub(crate) fn absolute(path: &Path) -> io::Result<PathBuf> {
    let remembered = || Some(Path::new(&env::var_os("PWD")?).join(path));
    std::path::absolute(path)
        .or_else(|error| remembered().filter(|it| it.is_absolute()).ok_or(error))
}

/// The path that was meant by one which has U+FFFD for bytes that are not UTF-8, if only one fits.
pub(crate) fn respelled(path: PathBuf) -> PathBuf {
    if !path.to_string_lossy().contains(char::REPLACEMENT_CHARACTER) || path.exists() {
        return path;
    }
    let fits = |other: &Path, text: &Path| other.to_string_lossy() == text.to_string_lossy();
    if let Some(here) = env::current_dir().ok().filter(|here| fits(here, &path)) {
        return here;
    }
    path.iter().fold(PathBuf::new(), |above, name| {
        let given = above.join(name);
        let entries = fs::read_dir(&above).into_iter().flatten().flatten().map(|it| it.path());
        let fitting: Vec<_> = entries.filter(|it| fits(it, &given)).collect();
        <[_; 1]>::try_from(fitting).map_or(given, |[only]| only)
    })
}

pub(crate) fn absolute_variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute())
}

pub(crate) fn config_home() -> Option<PathBuf> {
    absolute_variable("XDG_CONFIG_HOME").or_else(|| Some(home()?.join(".config")))
}

pub(crate) fn home() -> Option<PathBuf> {
    env::home_dir().filter(|path| path.is_absolute())
}

#[test]
fn the_systems_directories_are_no_projects() {
    for directory in ["/", "/tmp", "/private/etc", "/usr/lib", "/proc/1", "/sys/class/net"] {
        assert!(!is_scannable(Path::new(directory)), "{directory}");
    }
    for directory in ["", "Users", "private/tmp"] {
        assert!(!is_scannable(&Path::new("/System/Volumes/Data").join(directory)), "{directory}");
    }
    for directory in ["/tmp/scratch", "/private/tmp/scratch", "/usr/src/app", "/dev/shm/build"] {
        assert!(is_scannable(Path::new(directory)), "{directory}");
    }
}
