//! git's ignore rules as they stand in one directory. They apply with or without a repository.

use std::borrow::Cow;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gix_ignore::glob::pattern::Case;
use gix_ignore::glob::{Pattern, wildmatch};
use unicode_normalization::UnicodeNormalization;

use super::git_config::Settings;
use super::{cloud, git, open_regular};
use crate::model::bytes;

/// git passes over a larger file.
const MOST_BYTES: u64 = 100 << 20;

#[derive(Clone, Default, Hash)]
pub(crate) enum Ignores {
    #[default]
    Nothing,
    /// Inside an ignored directory, no rule can bring a file back.
    Everything,
    Rules(Arc<Level>),
}

/// The rules of one directory. They come before those further up.
#[derive(Hash)]
pub(crate) struct Level {
    directory: PathBuf,
    patterns: Vec<Pattern>,
    case: Case,
    precomposes: bool,
    above: Ignores,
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
            ignores = ignores.with_file_in(level);
        }
        ignores
    }

    /// What holds at the top of a project before its `.gitignore` is read.
    pub fn of_project(top: &Path) -> Self {
        let Settings { excludes_file, ignores_case, precomposes } = Settings::of(top);
        let own = git::common_directory(top).join("info/exclude");
        // Unlike a `.gitignore`, these may be symlinks.
        let files = excludes_file.into_iter().chain([own]).flat_map(|file| file.canonicalize());

        Self::Rules(Arc::new(Level {
            directory: top.into(),
            patterns: files.flat_map(|file| patterns_in(&file)).flatten().collect(),
            case: if ignores_case { Case::Fold } else { Case::Sensitive },
            precomposes,
            above: Self::Nothing,
        }))
    }

    /// What holds in a subdirectory before its `.gitignore` is read.
    pub fn below(&self, directory: &Path) -> Self {
        if self.has(directory, true) { Self::Everything } else { self.clone() }
    }

    /// With the `.gitignore` of `directory`.
    pub fn with_file_in(self, directory: &Path) -> Self {
        let (case, precomposes) = match &self {
            Self::Everything => return self,
            Self::Nothing => (Case::Sensitive, false),
            Self::Rules(level) => (level.case, level.precomposes),
        };
        let Some(patterns) = patterns_in(&directory.join(".gitignore")) else { return self };
        let directory = directory.into();
        Self::Rules(Arc::new(Level { directory, patterns, case, precomposes, above: self }))
    }

    /// Whether an entry of the directory is ignored.
    pub fn has(&self, path: &Path, is_dir: bool) -> bool {
        match self {
            Self::Nothing => false,
            Self::Everything => true,
            Self::Rules(level) => {
                level.verdict(path, is_dir).unwrap_or_else(|| level.above.has(path, is_dir))
            }
        }
    }
}

impl Level {
    /// The last pattern that matches has the word.
    fn verdict(&self, path: &Path, is_dir: bool) -> Option<bool> {
        let below = bytes(path).strip_prefix(bytes(&self.directory))?;
        let mut relative = Cow::from(below.strip_prefix(b"/").unwrap_or(below));
        if self.precomposes && !relative.is_ascii() {
            relative =
                str::from_utf8(&relative).ok()?.nfc().collect::<String>().into_bytes().into();
        }

        let name = relative.iter().rposition(|&byte| byte == b'/').map(|slash| slash + 1);
        let matches = |pattern: &&Pattern| {
            let (path, mode) = (relative[..].into(), wildmatch::Mode::NO_MATCH_SLASH_LITERAL);
            pattern.matches_repo_relative_path(path, name, Some(is_dir), self.case, mode)
        };
        self.patterns.iter().rfind(matches).map(|pattern| !pattern.is_negative())
    }
}

/// `None` for a symlink, and for whatever else is not to be read.
fn patterns_in(path: &Path) -> Option<Vec<Pattern>> {
    if cloud::is_placeholder_at(path) {
        return None;
    }
    let (mut file, _) = open_regular(path).ok().filter(|(_, stamp)| stamp.size <= MOST_BYTES)?;
    let mut text = Vec::new();
    file.read_to_end(&mut text).ok()?;

    // As git does, so that a last line may end with a bare CR.
    text.push(b'\n');
    Some(gix_ignore::parse(&text, false).map(|(pattern, ..)| pattern).collect())
}
