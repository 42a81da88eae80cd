//! Finding programs, this one included.

use std::env;
use std::path::{Path, PathBuf};

use rustix::fs::{Access, access};

use super::lasting::{LastingCopy, is_in_a_package};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::places::physical;
use crate::base::text::show_path;

pub(super) fn is_executable(path: &Path) -> bool {
    path.is_file() && access(path, Access::EXEC_OK).is_ok()
}

/// Relative entries of `PATH` are left out: they would lead into the project.
pub(super) fn on_path(name: &str) -> Option<PathBuf> {
    let path = env::var_os("PATH")?;
    let places = env::split_paths(&path).filter(|it| it.is_absolute());
    places.map(|it| it.join(name)).find(|it| is_executable(it))
}

pub(super) fn this_program() -> Result<PathBuf> {
    env::current_exe().map_err(|it| Error::from(it).during("cannot find this program"))
}

/// The path that entries should name. A package manager's link outlives the release it leads to.
pub(super) fn own_path() -> Result<String> {
    let real = this_program()?;
    let called = env::args_os().next().map(PathBuf::from).filter(|it| it.is_absolute());
    let mut names = on_path("takeback").into_iter().chain(called).chain([real.clone()]);
    let path = match names.find(|it| is_same(it, &real) && !is_in_a_package(it)) {
        Some(path) => path,
        None => LastingCopy::of_user()?.path,
    };
    path.to_str().map(str::to_owned).ok_or_else(|| {
        ErrorKind::Input
            .error(format!("settings cannot name {}, which is not UTF-8", show_path(&path)))
    })
}

pub(super) fn is_same(one: impl AsRef<Path>, other: impl AsRef<Path>) -> bool {
    one.as_ref().is_absolute() && physical(one.as_ref()) == physical(other.as_ref())
}
