//! The user's limits and exclusions.

use std::path::PathBuf;
use std::{env, fs, io};

use serde::{Deserialize, Deserializer, de};

use crate::base::error::{At, ErrorKind, Result};
use crate::base::patterns::Patterns;
use crate::base::places::config_home;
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
    pub max_precaution_size: u64,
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
    pub exclude: Patterns,
    pub rebuildable: Patterns,
    pub when_unprotected: WhenUnprotected,
    pub watch: Watching,
    pub max_watches: Option<usize>,
    /// Neovim's `undodir`, for when asking Neovim gives the wrong answer.
    pub neovim_undodir: Option<String>,
}

/// What happens before a command destroys something that could not be brought back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum WhenUnprotected {
    Ask,
    Warn,
}

/// When scans take the watcher's word for where to look.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(from = "bool")]
pub(crate) enum Watching {
    Never,
    /// A scan of a small workspace is as quick, and needs no trust.
    WhenLarge,
    Always,
}

impl From<bool> for Watching {
    fn from(is_on: bool) -> Self {
        if is_on { Self::WhenLarge } else { Self::Never }
    }
}

impl WhenUnprotected {
    /// A config file with an error turns nothing off.
    pub fn of_user() -> Self {
        Config::of_user().map_or(Self::Ask, |config| config.when_unprotected)
    }
}

impl Default for Config {
    fn default() -> Self {
        Self {
            keep_days: 30,
            max_store_size: 5 << 30,
            max_precaution_size: 1 << 30,
            max_named_file_size: u64::MAX,
            max_scanned_file_size: u64::MAX,
            max_ignored_file_size: u64::MAX,
            max_step_size: u64::MAX,
            max_step_seconds: 20,
            exclude: Patterns::default(),
            rebuildable: Patterns::default(),
            when_unprotected: WhenUnprotected::Ask,
            watch: Watching::WhenLarge,
            max_watches: None,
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

    pub fn watching(&self) -> Watching {
        match env::var("TAKEBACK_WATCH").as_deref() {
            Ok("never") => Watching::Never,
            Ok("always") => Watching::Always,
            _ => self.watch,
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_and_exclusions() {
        let text = "\u{feff}max-store-size = '1.5 GiB'\r\nmax-step-size = '2MB'\r\n\
                    exclude = ['*.pem', 'data/raw/', '/top/x', '/*.key', './own', '!public.pem']";
        let config = Config::parse(text).unwrap();
        assert_eq!((config.max_store_size, config.max_step_size), (3 << 29, 2_000_000));
        let excluded = config.exclude.in_workspace("/p".as_ref());
        let excludes = |path: &str| excluded.has(path.as_ref(), false);
        assert!(
            ["/p/a.pem", "/p/data/raw/x", "/top/x", "/p/top/x", "/a.key", "/p/own"]
                .into_iter()
                .all(excludes)
        );
        assert!(
            !["/p/public.pem", "/p/data/x", "/p/q/top/x", "/q/a.key"].into_iter().any(excludes)
        );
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
