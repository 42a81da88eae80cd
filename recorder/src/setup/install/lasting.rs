//! The copy of this program that hooks run when it came in a package from npm or PyPI. Such a package
//! goes when a cache is cleared, or with the version of Node or Python that it was installed for.

use std::cmp::Ordering;
use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::file;
use super::programs::{is_executable, this_program};
use crate::base::disk::sync_fully;
use crate::base::error::{At, ErrorKind, Result};
use crate::base::places::{absolute_variable, home};

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub(super) fn is_in_a_package(program: &Path) -> bool {
    program.iter().any(|name| name == "node_modules")
        || program.ancestors().nth(2).is_some_and(|top| top.join("pyvenv.cfg").exists())
}

pub(crate) struct LastingCopy {
    pub path: PathBuf,
}

impl LastingCopy {
    /// It need not exist.
    pub(super) fn of_user() -> Result<Self> {
        let data =
            absolute_variable("XDG_DATA_HOME").or_else(|| Some(home()?.join(".local/share")));
        let data = data.ok_or_else(|| ErrorKind::Input.error("cannot find the home directory"))?;
        Ok(Self { path: data.join("takeback/takeback") })
    }

    fn label(&self) -> PathBuf {
        self.path.with_file_name("version")
    }

    /// Its release against this one.
    pub(super) fn compare_release(&self) -> Option<Ordering> {
        let numbers = |version: &str| {
            Vec::from_iter(version.trim().split('.').map(|it| it.parse::<u64>().ok()))
        };
        Some(numbers(&fs::read_to_string(self.label()).ok()?).cmp(&numbers(VERSION)))
    }

    pub(super) fn is_of(&self, program: &Path) -> bool {
        let is_alike =
            fs::read(&self.path).is_ok_and(|copy| fs::read(program).is_ok_and(|it| it == copy));
        is_alike && self.label().exists() && is_executable(&self.path)
    }

    /// In one step, since a hook may start it at any moment.
    pub(super) fn make_of(&self, program: &Path) -> Result {
        let folder = self.path.parent().unwrap_or(&self.path);
        let replace = || -> io::Result<()> {
            fs::create_dir_all(folder)?;
            let mut draft = tempfile::NamedTempFile::with_prefix_in(".takeback", folder)?;
            io::copy(&mut File::open(program)?, draft.as_file_mut())?;
            draft.as_file().set_permissions(Permissions::from_mode(0o755))?;
            sync_fully(draft.as_file())?;
            // Linux does not run a file that is open for writing.
            Ok(draft.into_temp_path().persist(&self.path)?)
        };
        replace().at(&self.path)?;
        file::write(&self.label(), &format!("{VERSION}\n"))
    }

    pub(super) fn remove(&self) -> Result {
        fs::remove_file(&self.path).at(&self.path)?;
        fs::remove_file(self.label()).ok();
        self.path.parent().map(fs::remove_dir);
        Ok(())
    }
}

/// Gives the hooks this release if their copy is of an earlier one, which could not open the store
/// once this one has migrated it. Says whether it did.
pub(crate) fn upgrade_copy() -> Result<bool> {
    let copy = LastingCopy::of_user().ok();
    let Some(older) = copy.filter(|copy| copy.compare_release() == Some(Ordering::Less)) else {
        return Ok(false);
    };
    older.make_of(&this_program()?).map(|()| true)
}
