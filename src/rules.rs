//! The user's descriptions of programs: where the file is, and what it may say.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

use serde::Deserialize;
use toml::Spanned;

use crate::file_system::{FileSystem, Machine, RealFileSystem};
use crate::limits::MAX_VALUE_BYTES;

/// Descriptions of programs that `bashpaths` does not know. `docs/rules.md` has the format.
///
/// ```
/// use bashpaths::{Context, Rules, analyze};
///
/// let rules: Rules = "[render]\nwrites = ['-o']".parse()?;
/// let analysis = analyze("render -o /page.html page.md", &Context::new("/").with_rules(rules));
/// assert!(analysis.is_complete() && analysis.covers("/page.html"));
/// # Ok::<(), bashpaths::RulesError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Rules(Arc<[(Vec<String>, Rule)]>);

/// Why a rules file cannot be used. Its text names the file and the line.
#[derive(Clone, Debug)]
pub struct RulesError {
    file: Option<PathBuf>,
    line: Option<usize>,
    message: String,
}

type Spellings = Vec<Spanned<String>>;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Rule {
    pub read_only: bool,
    pub flags: Spellings,
    pub values: Spellings,
    pub writes: Spellings,
    pub writes_tree: Spellings,
    pub operands: Operands,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Operands {
    #[default]
    Read,
    Write,
    WriteTree,
    WriteFirst,
    WriteLast,
}

impl Rules {
    /// Reads a rules file.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, RulesError> {
        let path = path.as_ref();
        Self::from_read(path, RealFileSystem.read(path, MAX_VALUE_BYTES + 1))
    }

    /// There need not be any.
    pub(crate) fn of_user(machine: &dyn Machine) -> Result<Self, RulesError> {
        // A relative directory would be in the project, where the agent could edit the rules.
        let absolute = |name| machine.var(name).map(PathBuf::from).filter(|it| it.is_absolute());
        let config =
            absolute("XDG_CONFIG_HOME").or_else(|| Some(absolute("HOME")?.join(".config")));
        let Some(path) = config.map(|it| it.join("bashpaths/rules.toml")) else {
            return Ok(Self::default());
        };
        match machine.read(&path, MAX_VALUE_BYTES + 1) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Self::default()),
            read => Self::from_read(&path, read),
        }
    }

    fn from_read(path: &Path, read: io::Result<Vec<u8>>) -> Result<Self, RulesError> {
        let whole = |message: String| RulesError { file: None, line: None, message };
        let rules = match read.as_deref().map(|bytes| (bytes, str::from_utf8(bytes))) {
            Err(error) => Err(whole(error.to_string())),
            Ok((bytes, _)) if bytes.len() > MAX_VALUE_BYTES => {
                Err(whole(format!("the file is longer than {MAX_VALUE_BYTES} bytes")))
            }
            Ok((bytes, Err(error))) => Err(RulesError::at(bytes, error.valid_up_to(), "not UTF-8")),
            Ok((_, Ok(text))) => text.parse(),
        };
        rules.map_err(|error| RulesError { file: Some(path.to_owned()), ..error })
    }

    /// Each rule, with the words that a command must start with.
    pub(crate) fn iter(&self) -> impl Iterator<Item = &(Vec<String>, Rule)> {
        self.0.iter()
    }
}

impl std::str::FromStr for Rules {
    type Err = RulesError;

    fn from_str(text: &str) -> Result<Self, RulesError> {
        let text = text.trim_start_matches('\u{feff}');
        let fault = |at, message: &str| RulesError::at(text.as_bytes(), at, message);
        let tables: BTreeMap<Spanned<String>, Rule> = toml::from_str(text)
            .map_err(|error| fault(error.span().map_or(0, |it| it.start), error.message()))?;
        let mut rules = Vec::new();
        for (name, rule) in tables {
            let words: Vec<String> = name.get_ref().split_whitespace().map(Into::into).collect();
            if words.is_empty() {
                return Err(fault(name.span().start, "the program's name is empty"));
            }
            rule.check(name.span().start).map_err(|(at, message)| fault(at, &message))?;
            rules.push((words, rule));
        }
        Ok(Self(rules.into()))
    }
}

impl Rule {
    /// A fault comes with its offset in the text. The rule itself begins at `start`.
    fn check(&self, start: usize) -> Result<(), (usize, String)> {
        let writes = !self.writes.is_empty()
            || !self.writes_tree.is_empty()
            || self.operands != Operands::Read;
        if self.read_only == writes {
            return Err((start, "say either `read-only = true` or what the program writes".into()));
        }
        let mut seen = Vec::new();
        for option in
            [&self.flags, &self.values, &self.writes, &self.writes_tree].into_iter().flatten()
        {
            let (at, spelling) = (option.span().start, option.get_ref());
            let name = spelling.trim_start_matches('-');
            let is_plain = |letter: char| letter.is_ascii_graphic() && !",=[]".contains(letter);
            if name == spelling || name.is_empty() || !name.chars().all(is_plain) {
                return Err((
                    at,
                    format!("{spelling:?} is not an option such as \"-o\" or \"--out\""),
                ));
            }
            if seen.contains(&spelling) {
                return Err((at, format!("{spelling} is listed twice")));
            }
            seen.push(spelling);
        }
        Ok(())
    }
}

impl RulesError {
    fn at(text: &[u8], offset: usize, message: &str) -> Self {
        let line = 1 + text.iter().take(offset).filter(|&&byte| byte == b'\n').count();
        Self { file: None, line: Some(line), message: message.to_owned() }
    }
}

impl fmt::Display for RulesError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(file) = &self.file {
            write!(f, "{}: ", file.display())?;
        }
        if let Some(line) = self.line {
            write!(f, "line {line}: ")?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for RulesError {}

#[test]
fn errors_name_the_line() {
    for (text, start) in [
        ("[a]\nread-only = true\n[b", "line 3: "),
        ("[a]\n\nreadonly = true", "line 3: unknown field `readonly`"),
        ("[a]\noperands = 'all'", "line 2: unknown variant `all`"),
        ("\n[a]\nflags = ['-q']", "line 2: say either"),
        ("[a]\nread-only = true\nwrites = ['-o']", "line 1: say either"),
        ("[a]\nwrites = [\n'out']", "line 3: \"out\" is not an option"),
        ("[a]\nflags = ['-o']\nwrites = ['-o']", "line 3: -o is listed twice"),
    ] {
        let error = text.parse::<Rules>().unwrap_err().to_string();
        assert!(error.starts_with(start), "{text:?}: {error}");
    }
    assert!("\u{feff}[a]\r\nread-only = true\r\n".parse::<Rules>().is_ok());
}
