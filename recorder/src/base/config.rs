//! The user's limits and exclusions.

use std::path::{Path, PathBuf};
use std::{fs, io};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::{Deserialize, Deserializer, de};

use crate::base::error::{At, ErrorKind, Result};
use crate::base::places::{config_home, home, physical};
use crate::base::text::show_path;

/// Leaves a hook time to finish inside the timeout that `install` gives it.
const MOST_STEP_SECONDS: u64 = 30;

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Config {
    pub keep_days: u32,
    #[serde(deserialize_with = "bytes")]
    pub max_store_size: u64,
    #[serde(deserialize_with = "bytes")]
    pub max_named_file_size: u64,
    #[serde(deserialize_with = "bytes")]
    pub max_scanned_file_size: u64,
    #[serde(deserialize_with = "bytes")]
    pub max_ignored_file_size: u64,
    #[serde(deserialize_with = "bytes")]
    pub max_step_size: u64,
    #[serde(deserialize_with = "seconds")]
    pub max_step_seconds: u64,
    #[serde(deserialize_with = "patterns")]
    exclude: Option<Gitignore>,
    /// Neovim's `undodir`, for when asking Neovim gives the wrong answer.
    pub neovim_undodir: Option<String>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            keep_days: 30,
            max_store_size: 5 << 30,
            max_named_file_size: 1 << 30,
            max_scanned_file_size: 16 << 20,
            max_ignored_file_size: 1 << 20,
            max_step_size: 2 << 30,
            max_step_seconds: 20,
            exclude: None,
            neovim_undodir: None,
        }
    }
}

impl Config {
    pub fn path() -> Option<PathBuf> {
        Some(config_home()?.join("takeback/config.toml"))
    }

    pub fn of_user() -> Result<Self> {
        let Some(path) = Self::path() else { return Ok(Self::default()) };
        match fs::read_to_string(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Self::default()),
            read => Self::parse(&read.at(&path)?).map_err(|error| error.during(show_path(&path))),
        }
    }

    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}');
        toml::from_str(text).map_err(|error| {
            let before = text.bytes().take(error.span().map_or(0, |span| span.start));
            let line = 1 + before.filter(|&byte| byte == b'\n').count();
            ErrorKind::Input.error(format!("line {line}: {}", error.message()))
        })
    }

    pub fn excludes(&self, path: &Path, is_dir: bool) -> bool {
        let relative = path.strip_prefix("/").unwrap_or(path);
        let excludes =
            |it: &Gitignore| it.matched_path_or_any_parents(relative, is_dir).is_ignore();
        self.exclude.as_ref().is_some_and(excludes)
    }
}

/// A number of bytes, or text such as "5 GiB".
fn bytes<'de, D: Deserializer<'de>>(input: D) -> std::result::Result<u64, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a size, such as \"500 MiB\"")]
    enum Size {
        Bytes(u64),
        Text(String),
    }
    let text = match Size::deserialize(input)? {
        Size::Bytes(bytes) => return Ok(bytes),
        Size::Text(text) => text,
    };
    let lower = text.trim().to_lowercase();
    let (number, unit) = lower.split_at(lower.find(char::is_alphabetic).unwrap_or(lower.len()));
    let power =
        ["", "k", "m", "g", "t"].iter().position(|it| *it == unit.trim_end_matches(['i', 'b']));
    let base: f64 = if unit.len() == 2 && unit.ends_with('b') { 1000.0 } else { 1024.0 };
    match (number.trim().parse::<f64>(), power) {
        (Ok(number), Some(power)) if number >= 0.0 => Ok((number * base.powi(power as i32)) as u64),
        _ => Err(de::Error::custom(format!("{text:?} is not a size, such as \"500 MiB\""))),
    }
}

fn seconds<'de, D: Deserializer<'de>>(input: D) -> std::result::Result<u64, D::Error> {
    match u64::deserialize(input)? {
        seconds @ 1..=MOST_STEP_SECONDS => Ok(seconds),
        _ => {
            Err(de::Error::custom(format!("a step may take from 1 to {MOST_STEP_SECONDS} seconds")))
        }
    }
}

/// Patterns as in `.gitignore`. One that does not start with `/` or `~/` matches at any depth.
fn patterns<'de, D: Deserializer<'de>>(
    input: D,
) -> std::result::Result<Option<Gitignore>, D::Error> {
    let mut builder = GitignoreBuilder::new(".");
    for pattern in Vec::<String>::deserialize(input)? {
        let (sign, pattern) = pattern.strip_prefix('!').map_or(("", &*pattern), |rest| ("!", rest));
        let line = match (pattern.strip_prefix("~/"), home()) {
            (Some(rest), Some(home)) => anchored(home, rest),
            _ if pattern.starts_with('/') => anchored("/".into(), pattern.trim_start_matches('/')),
            _ => match pattern.trim_start_matches("./") {
                rest if rest.trim().is_empty() => {
                    return Err(de::Error::custom(format!(
                        "the pattern {pattern:?} names nothing"
                    )));
                }
                rest => format!("**/{rest}"),
            },
        };
        builder.add_line(None, &format!("{sign}{line}")).map_err(de::Error::custom)?;
    }
    builder.build().map(Some).map_err(de::Error::custom)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_and_exclusions() {
        let text = "\u{feff}max-store-size = '1.5 GiB'\r\nmax-step-size = '2MB'\r\n\
                    exclude = ['*.pem', 'data/raw/', '/top/x', '/*.key', './own', '!public.pem']";
        let config = Config::parse(text).unwrap();
        assert_eq!((config.max_store_size, config.max_step_size), (3 << 29, 2_000_000));
        let excludes = |path: &str| config.excludes(Path::new(path), false);
        assert!(
            ["/p/a.pem", "/p/data/raw/x", "/top/x", "/a.key", "/p/own"].into_iter().all(excludes)
        );
        assert!(!["/p/public.pem", "/p/data/x", "/p/top/x", "/p/a.key"].into_iter().any(excludes));
    }

    #[test]
    fn errors_name_the_line() {
        for text in [
            "\nkeep = 1",
            "\nmax-step-size = 'big'",
            "\nmax-step-seconds = 0",
            "\nexclude = ['{']",
            "\nexclude = ['']",
        ] {
            assert!(Config::parse(text).unwrap_err().to_string().starts_with("line 2: "), "{text}");
        }
    }
}
