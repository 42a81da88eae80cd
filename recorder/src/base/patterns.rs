//! The config file's lists of patterns.

use std::path::{Path, PathBuf};

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::Deserialize;

use crate::base::places::{home, physical};
use crate::base::spelling::{fold, is_folding};

/// As in `.gitignore`. One that starts with `/` matches from the root and from the workspace's top,
/// one with `~/` from the home directory, and any other at any depth.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub(crate) struct Patterns(Vec<String>);

/// [`Patterns`] as they hold in one workspace.
#[derive(Default)]
pub(crate) struct Matcher {
    exact: Option<Gitignore>,
    /// For folded paths, on a disk that takes all spellings of a name for one.
    folded: Option<Gitignore>,
}

impl TryFrom<Vec<String>> for Patterns {
    type Error = String;

    fn try_from(lines: Vec<String>) -> Result<Self, String> {
        let patterns = Self(lines);
        compile(patterns.globs(Path::new("/"))?)?;
        Ok(patterns)
    }
}

impl Patterns {
    pub fn in_workspace(&self, top: &Path) -> Matcher {
        // They have compiled once, and the top adds only plain letters.
        let Some(globs) = self.globs(top).ok().filter(|globs| !globs.is_empty()) else {
            return Matcher::default();
        };
        let folded = compile(globs.iter().map(|glob| fold(glob))).ok();
        Matcher { exact: compile(globs).ok(), folded }
    }

    fn globs(&self, top: &Path) -> Result<Vec<String>, String> {
        let mut all = Vec::new();
        for line in &self.0 {
            let (sign, pattern) = line.strip_prefix('!').map_or(("", &**line), |rest| ("!", rest));
            let rest = pattern.trim_start_matches("./").trim_start_matches('/');
            let globs = match (pattern.strip_prefix("~/"), home()) {
                (Some(rest), Some(home)) => vec![anchored(home, rest)],
                _ if pattern.starts_with('/') => {
                    vec![anchored("/".into(), rest), anchored(top.into(), rest)]
                }
                _ if rest.trim().is_empty() => {
                    return Err(format!("the pattern {pattern:?} names nothing"));
                }
                _ => vec![format!("**/{rest}")],
            };
            all.extend(globs.iter().map(|glob| format!("{sign}{glob}")));
        }
        Ok(all)
    }
}

fn compile(globs: impl IntoIterator<Item = String>) -> Result<Gitignore, String> {
    let mut builder = GitignoreBuilder::new(".");
    for glob in globs {
        builder.add_line(None, &glob).map_err(|error| error.to_string())?;
    }
    builder.build().map_err(|error| error.to_string())
}

impl Matcher {
    pub fn is_empty(&self) -> bool {
        self.exact.is_none()
    }

    /// `Some(false)` if a pattern with `!` has the last word on it, or on a folder above it.
    pub fn verdict(&self, path: &Path, is_dir: bool) -> Option<bool> {
        let verdict = |globs: &Gitignore, path: &Path| {
            let relative = path.strip_prefix("/").unwrap_or(path);
            match globs.matched_path_or_any_parents(relative, is_dir) {
                Match::None => None,
                found => Some(found.is_ignore()),
            }
        };
        let exact = verdict(self.exact.as_ref()?, path);
        let folded = self.folded.as_ref().zip(path.to_str());
        let folded = folded.and_then(|(globs, path)| verdict(globs, fold(path).as_ref()));

        // The disk is asked only where it matters.
        folded.filter(|_| folded != exact && path.parent().is_some_and(is_folding)).or(exact)
    }

    pub fn has(&self, path: &Path, is_dir: bool) -> bool {
        self.verdict(path, is_dir) == Some(true)
    }
}

/// `pattern` below `base`. Recorded paths have no symlinks in them, so its plain start may have none.
fn anchored(base: PathBuf, pattern: &str) -> String {
    const SPECIAL: [char; 7] = ['*', '?', '[', ']', '{', '}', '\\'];
    let parts = || pattern.split_inclusive('/');
    let is_plain = |part: &&str| !part.contains(SPECIAL);
    let start = physical(&base.join(parts().take_while(is_plain).collect::<String>()));
    let mut line = String::new();
    for letter in start.to_string_lossy().trim_end_matches('/').chars() {
        line.extend(SPECIAL.contains(&letter).then_some('\\').into_iter().chain([letter]));
    }
    let rest: String = parts().skip_while(is_plain).collect();
    if rest.is_empty() { line } else { format!("{line}/{rest}") }
}
