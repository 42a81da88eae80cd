//! git's ignore rules as they stand in one directory. They apply with or without a repository.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder, gitconfig_excludes_path};

use super::git;

#[derive(Clone, Default)]
pub(crate) enum Ignores {
    #[default]
    Nothing,
    /// Inside an ignored directory, no rule can bring a file back.
    Everything,
    Rules(Arc<(Gitignore, Ignores)>),
}

impl Ignores {
    /// The rules in force in `directory`, which is `root` or below it.
    pub fn at(root: &Path, directory: &Path) -> Self {
        let between = directory.ancestors().take_while(|above| above.starts_with(root));
        let mut ignores = Self::default();
        for level in between.collect::<Vec<_>>().into_iter().rev() {
            ignores = match level == root || level.join(".git").exists() {
                true => Self::of_project(level),
                false => ignores.below(level),
            };
            ignores = ignores.with_file(level, level.join(".gitignore"));
        }
        ignores
    }

    /// What holds at the top of a project before its `.gitignore` is read.
    pub fn of_project(top: &Path) -> Self {
        let files = gitconfig_excludes_path()
            .into_iter()
            .chain([git::common_directory(top).join("info/exclude")]);
        files.fold(Self::Nothing, |ignores, file| ignores.with_file(top, file))
    }

    /// What holds in a subdirectory before its `.gitignore` is read.
    pub fn below(&self, directory: &Path) -> Self {
        if self.has(directory, true) { Self::Everything } else { self.clone() }
    }

    pub fn with_file(self, directory: &Path, file: PathBuf) -> Self {
        if matches!(self, Self::Everything) || !file.is_file() {
            return self;
        }
        let mut builder = GitignoreBuilder::new(directory);
        // As for git, a line that makes no sense matches nothing.
        builder.add(file);
        match builder.build() {
            Ok(rules) if !rules.is_empty() => Self::Rules(Arc::new((rules, self))),
            _ => self,
        }
    }

    /// Whether an entry of the directory is ignored.
    pub fn has(&self, path: &Path, is_dir: bool) -> bool {
        match self {
            Self::Nothing => false,
            Self::Everything => true,
            Self::Rules(level) => {
                let found = level.0.matched(path, is_dir);
                if found.is_none() { level.1.has(path, is_dir) } else { found.is_ignore() }
            }
        }
    }
}
