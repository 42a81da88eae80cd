//! The settings that bear on git's ignore rules, from all of its config files and their includes.

use std::env;
use std::path::{Path, PathBuf};

use gix_config::file::{Metadata, includes, init};
use gix_config::path::interpolate;
use gix_config::{Boolean, File, Source};

use super::git;
use crate::base::places::{config_home, home};
use crate::git::Repository;

pub(super) struct Settings {
    pub excludes_file: Option<PathBuf>,
    pub ignores_case: bool,
    /// Names are matched in their composed form.
    pub precomposes: bool,
}

impl Settings {
    /// For the project at `top`, which need not be a repository.
    pub fn of(top: &Path) -> Self {
        let home = home();
        let paths = interpolate::Context { home_dir: home.as_deref(), ..Default::default() };
        let config = read(top, paths);

        let excludes_file = match config.path("core.excludesFile") {
            Some(path) => path.interpolate(paths).ok().map(|path| top.join(path)),
            None => config_home().map(|directory| directory.join("git/ignore")),
        };
        Self {
            excludes_file,
            ignores_case: is_on(&config, "core.ignoreCase"),
            precomposes: cfg!(target_os = "macos") && is_on(&config, "core.precomposeUnicode"),
        }
    }
}

fn is_on(config: &File, key: &str) -> bool {
    config.boolean(key).is_ok_and(|value| value == Some(true))
}

/// git would refuse to run with a file that makes no sense. Here it only counts for nothing.
fn read(top: &Path, paths: interpolate::Context) -> File {
    let mut config = File::new(Metadata::api());
    for (path, source) in shared_files() {
        append(&mut config, path, source);
    }
    append(&mut config, git::common_directory(top).join("config"), Source::Local);

    let own = || Repository::at(top).map(|(repository, tree)| repository.own(&tree));
    if is_on(&config, "extensions.worktreeConfig")
        && let Some(own) = own()
    {
        append(&mut config, own.join("config.worktree"), Source::Worktree);
    }
    if let Ok(Some(overrides)) = File::from_env(init::Options::default()) {
        config.append(overrides).ok();
    }

    if ["include", "includeIf"].iter().any(|name| config.sections_by_name(name).is_some()) {
        let branch = git::head(top).and_then(|head| Some(format!("refs/heads/{}", head.branch?)));
        let own = own();
        let conditions = includes::conditional::Context {
            git_dir: own.as_deref(),
            branch_name: branch.as_ref().and_then(|name| name.as_str().try_into().ok()),
        };
        let includes = includes::Options::follow(paths, conditions);
        config.resolve_includes(init::Options { includes, ..Default::default() }).ok();
    }
    config
}

fn append(config: &mut File, path: PathBuf, source: Source) {
    // Anything but a file could block.
    if path.is_file()
        && let Ok(file) = File::from_path_no_includes(path, source)
    {
        config.append(file).ok();
    }
}

/// Those of the system and the user, the weakest first. gix-config would run git to find them.
fn shared_files() -> impl Iterator<Item = (PathBuf, Source)> {
    let is_true = |value| Boolean::try_from(value).is_ok_and(|value| value.0);
    let has_system = !env::var_os("GIT_CONFIG_NOSYSTEM").is_some_and(is_true);
    let system = env::var_os("GIT_CONFIG_SYSTEM").unwrap_or("/etc/gitconfig".into());

    let users = match env::var_os("GIT_CONFIG_GLOBAL") {
        Some(only) => [Some(only.into()), None],
        None => [
            config_home().map(|directory| directory.join("git/config")),
            home().map(|directory| directory.join(".gitconfig")),
        ],
    };
    let users = users.into_iter().flatten().map(|path| (path, Source::User));
    has_system.then(|| (system.into(), Source::System)).into_iter().chain(users)
}
