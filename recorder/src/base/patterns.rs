//! The config file's lists of patterns.

use std::path::{Path, PathBuf};

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::Deserialize;

use crate::base::places::{home, physical};

/// As in `.gitignore`. One that starts with `/` matches from the root and from the workspace's top,
/// one with `~/` from the home directory, and any other at any depth.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub(crate) struct Patterns(Vec<String>);

/// [`Patterns`] as they hold in one workspace.
#[derive(Default)]
pub(crate) struct Matcher(Option<Gitignore>);

impl TryFrom<Vec<String>> for Patterns {
    type Error = String;

    fn try_from(lines: Vec<String>) -> Result<Self, String> {
        let patterns = Self(lines);
        patterns.compile(Path::new("/"))?;
        Ok(patterns)
    }
}

impl Patterns {
    pub fn in_workspace(&self, top: &Path) -> Matcher {
        // They have compiled once, and the top adds only plain letters.
        Matcher((!self.0.is_empty()).then(|| self.compile(top).ok()).flatten())
    }

    fn compile(&self, top: &Path) -> Result<Gitignore, String> {
        let mut builder = GitignoreBuilder::new(".");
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
            for glob in globs {
                let added = builder.add_line(None, &format!("{sign}{glob}"));
                added.map_err(|error| error.to_string())?;
            }
        }
        builder.build().map_err(|error| error.to_string())
    }
}

impl Matcher {
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// `Some(false)` if a pattern with `!` has the last word on it, or on a folder above it.
    pub fn verdict(&self, path: &Path, is_dir: bool) -> Option<bool> {
        let relative = path.strip_prefix("/").unwrap_or(path);
        match self.0.as_ref()?.matched_path_or_any_parents(relative, is_dir) {
            Match::None => None,
            found => Some(found.is_ignore()),
        }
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
