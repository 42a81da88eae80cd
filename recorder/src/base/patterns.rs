//! The config file's lists of patterns. They are matched as git does it: a regex engine would bring
//! Unicode tables, whose relocation every hook would pay for.

use std::path::{Path, PathBuf};
use std::str::Chars;

use gix_ignore::glob::pattern::Case;
use gix_ignore::glob::{Pattern, wildmatch};
use serde::Deserialize;

use crate::base::places::{home, physical};
use crate::base::spelling::{fold, is_folding};

/// What the braces of one pattern may stand for.
const MAX_ALTERNATIVES: usize = 1000;

/// As in `.gitignore`, with their braces spelt out. One that starts with `/` matches from the root and
/// from the workspace's top, one with `~/` from the home directory, and any other at any depth.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub(crate) struct Patterns(Vec<String>);

/// [`Patterns`] as they hold in one workspace.
#[derive(Default)]
pub(crate) struct Matcher {
    exact: Vec<Pattern>,
    /// For folded paths, on a disk that takes all spellings of a name for one.
    folded: Vec<Pattern>,
}

impl TryFrom<Vec<String>> for Patterns {
    type Error = String;

    fn try_from(lines: Vec<String>) -> Result<Self, String> {
        let mut patterns = Vec::new();
        for line in &lines {
            let fault = |what| format!("the pattern {line:?} {what}");
            let pattern = line.strip_prefix('!').unwrap_or(line);
            if !pattern.starts_with('/') && unanchored(pattern).trim().is_empty() {
                return Err(fault("names nothing"));
            }

            let line = if line.ends_with("\\ ") { line } else { line.trim_end() };
            patterns.append(&mut alternatives(&mut line.chars(), 0).map_err(fault)?.0);
        }
        Ok(Self(patterns))
    }
}

/// Reads to the end, or inside `depth` braces to a `,` or a `}`. Also gives the letter that it stopped at.
fn alternatives(
    text: &mut Chars,
    depth: usize,
) -> Result<(Vec<String>, Option<char>), &'static str> {
    let mut all = vec![String::new()];
    while let Some(letter) = text.next() {
        let choices = match letter {
            ',' | '}' if depth > 0 => return Ok((all, Some(letter))),
            '}' => return Err("has a `}` without a `{`"),
            '{' => choices_in_braces(text, depth + 1)?,
            '\\' => vec![format!("\\{}", text.next().ok_or("ends with a backslash")?)],
            '[' => vec![class(text)],
            _ => vec![letter.into()],
        };

        match &choices[..] {
            [only] => all.iter_mut().for_each(|start| start.push_str(only)),
            _ if all.len() * choices.len() > MAX_ALTERNATIVES => return Err("has too many braces"),
            _ => {
                let with = |start: String| choices.iter().map(move |it| format!("{start}{it}"));
                all = all.into_iter().flat_map(with).collect();
            }
        }
    }
    Ok((all, None))
}

fn choices_in_braces(text: &mut Chars, depth: usize) -> Result<Vec<String>, &'static str> {
    let mut choices = Vec::new();
    while depth < 100 && choices.len() <= MAX_ALTERNATIVES {
        let (mut more, end) = alternatives(text, depth)?;
        choices.append(&mut more);
        if end.ok_or("has a `{` without a `}`")? == '}' {
            return Ok(choices);
        }
    }
    Err("has too many braces")
}

/// What follows a `[`, in which braces are letters. A `[` that is never closed is a letter itself.
fn class(text: &mut Chars) -> String {
    let rest = text.as_str();
    let first = usize::from(rest.starts_with(['!', '^']));
    let Some((end, _)) = rest.match_indices(']').find(|(at, _)| *at > first) else {
        return "\\[".into();
    };

    *text = rest[end + 1..].chars();
    format!("[{}", &rest[..=end])
}

fn unanchored(pattern: &str) -> &str {
    pattern.trim_start_matches("./").trim_start_matches('/')
}

impl Patterns {
    pub fn in_workspace(&self, top: &Path) -> Matcher {
        let mut matcher = Matcher::default();
        for line in &self.0 {
            let (sign, pattern) = line.strip_prefix('!').map_or(("", &**line), |rest| ("!", rest));
            let rest = unanchored(pattern);
            let globs = match (pattern.strip_prefix("~/"), home()) {
                (Some(rest), Some(home)) => vec![anchored(home, rest)],
                _ if pattern.starts_with('/') => {
                    vec![anchored("/".into(), rest), anchored(top.into(), rest)]
                }
                _ if rest.trim_end_matches('/').contains('/') => vec![format!("**/{rest}")],
                _ => vec![rest.into()],
            };

            for glob in globs.iter().map(|glob| format!("{sign}{glob}")) {
                matcher.exact.extend(Pattern::from_bytes(glob.as_bytes()));
                matcher.folded.extend(Pattern::from_bytes(fold(&glob).as_bytes()));
            }
        }
        matcher
    }
}

/// The last pattern that matches the path has the word, or else the last for the nearest folder.
fn verdict(patterns: &[Pattern], path: &Path, is_dir: bool) -> Option<bool> {
    let relative = path.strip_prefix("/").unwrap_or(path);
    let entries = relative.ancestors().map(|entry| entry.as_os_str().as_encoded_bytes());

    entries.filter(|entry| !entry.is_empty()).enumerate().find_map(|(height, entry)| {
        let name = entry.iter().rposition(|&byte| byte == b'/').map(|slash| slash + 1);
        let (is_dir, mode) = (is_dir || height > 0, wildmatch::Mode::NO_MATCH_SLASH_LITERAL);
        let matches = |pattern: &&Pattern| {
            pattern.matches_repo_relative_path(
                entry.into(),
                name,
                Some(is_dir),
                Case::Sensitive,
                mode,
            )
        };
        patterns.iter().rfind(matches).map(|pattern| !pattern.is_negative())
    })
}

impl Matcher {
    pub fn is_empty(&self) -> bool {
        self.exact.is_empty()
    }

    /// `Some(false)` if a pattern with `!` has the last word on it, or on a folder above it.
    pub fn verdict(&self, path: &Path, is_dir: bool) -> Option<bool> {
        if self.is_empty() {
            return None;
        }
        let exact = verdict(&self.exact, path, is_dir);
        let folded =
            path.to_str().and_then(|path| verdict(&self.folded, fold(path).as_ref(), is_dir));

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

#[test]
fn patterns_are_gitignores_with_braces() {
    let read = |lines: &str| Patterns::try_from(Vec::from_iter(lines.split(';').map(String::from)));
    for (lines, path, expected) in [
        ("*.{pem,k{ey,db}}", "/top/a/b.kdb", true),
        ("*.{pem,key}", "/top/b.pe", false),
        (".env{,.local}", "/top/.env", true),
        ("{a/b,c}/", "/elsewhere/a/b/inside", true),
        ("c/", "/top/c", false),
        ("a/*", "/top/x/a/b", true),
        ("/*.pem", "/top/a/b.pem", false),
        ("/*.pem", "/top/b.pem", true),
        ("*.pem ;!public.*", "/top/public.pem", false),
        ("*.pem ;!public.*", "/top/private.pem", true),
        (r"[{,]\{x[", "/top/,{x[", true),
        ("data/**/*.csv", "/top/data/a/b/c.csv", true),
    ] {
        let matcher = read(lines).unwrap().in_workspace("/top".as_ref());
        assert_eq!(matcher.has(path.as_ref(), false), expected, "{lines} on {path}");
    }

    for lines in ["{a", "a}", "a\\", "./", &"{a,b}".repeat(20), &"{".repeat(100_000)] {
        assert!(read(lines).is_err(), "{lines}");
    }
}
