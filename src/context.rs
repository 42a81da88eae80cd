//! Where and how a command is about to run.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use crate::file_system::{FileSystem, Machine, RealFileSystem};
use crate::limits::MAX_WORK;
use crate::rules::{Rules, RulesError};

/// Which shell reads the command.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shell {
    /// Plain `bash -c`.
    #[default]
    Bash,
    /// The user's bash or zsh, with unknown options from its rc files. The answer covers every
    /// reading, and syntax that only zsh has is unknown.
    User,
}

/// Whose versions of the standard programs are installed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Userland {
    /// GNU's. The default on Linux.
    Gnu,
    /// Those of macOS and the BSDs.
    Bsd,
    /// Either: the answer covers both readings. The default on other systems.
    Any,
}

impl Default for Userland {
    fn default() -> Self {
        if cfg!(target_os = "linux") { Self::Gnu } else { Self::Any }
    }
}

#[derive(Clone)]
enum Source {
    ThisMachine,
    Machine(Arc<dyn Machine>),
    FilesOnly(Arc<dyn FileSystem>),
}

/// Everything about a command's surroundings that decides what it changes.
#[derive(Clone)]
pub struct Context {
    pub(crate) cwd: PathBuf,
    pub(crate) shell: Shell,
    pub(crate) userland: Userland,
    /// Tests that analyze many commands give up sooner.
    pub(crate) max_work: usize,
    env: Option<BTreeMap<OsString, OsString>>,
    source: Source,
    /// The directory as it was given, if that was relative.
    relative_cwd: Option<PathBuf>,
    rules: Option<Rules>,
    users_rules: OnceLock<Result<Rules, RulesError>>,
}

impl Context {
    /// A command that starts in `cwd`, under plain bash, on this machine's file system.
    ///
    /// A relative `cwd` is taken from this process's directory. Variables come from this process's
    /// environment, and one that is absent there is unknown.
    pub fn new(cwd: impl Into<PathBuf>) -> Self {
        let cwd = cwd.into();
        let relative_cwd = cwd.is_relative().then(|| cwd.clone());
        let cwd = if cwd.is_absolute() { cwd } else { std::path::absolute(&cwd).unwrap_or(cwd) };
        Self {
            cwd,
            shell: Shell::default(),
            userland: Userland::default(),
            max_work: MAX_WORK,
            env: None,
            source: Source::ThisMachine,
            relative_cwd,
            rules: None,
            users_rules: OnceLock::new(),
        }
    }

    /// Gives the shell's whole environment: a name that is absent from it is unset.
    #[must_use]
    pub fn with_env<K, V>(mut self, env: impl IntoIterator<Item = (K, V)>) -> Self
    where
        K: Into<OsString>,
        V: Into<OsString>,
    {
        self.env = Some(env.into_iter().map(|(name, value)| (name.into(), value.into())).collect());
        self
    }

    /// Says which shell reads the command.
    #[must_use]
    pub fn with_shell(mut self, shell: Shell) -> Self {
        self.shell = shell;
        self
    }

    /// Says whose versions of the standard programs are installed.
    #[must_use]
    pub fn with_userland(mut self, userland: Userland) -> Self {
        self.userland = userland;
        self
    }

    /// Analyzes against another file system than this machine's.
    ///
    /// Nothing is then taken from this machine. Without [`Self::with_env`] every variable is unknown,
    /// without [`Self::with_rules`] there are no rules, and a relative `cwd` is an unknown directory.
    #[must_use]
    pub fn with_file_system(self, file_system: Arc<dyn FileSystem>) -> Self {
        self.elsewhere(Source::FilesOnly(file_system))
    }

    /// Takes the files, the variables and the user's `rules.toml` from another machine than this.
    /// A relative `cwd` is then an unknown directory.
    #[must_use]
    pub fn with_machine(self, machine: Arc<dyn Machine>) -> Self {
        self.elsewhere(Source::Machine(machine))
    }

    fn elsewhere(mut self, source: Source) -> Self {
        (self.source, self.users_rules) = (source, OnceLock::new());
        self.cwd = self.relative_cwd.take().unwrap_or(self.cwd);
        self
    }

    /// Uses these rules, and not those of the user's `rules.toml`, which a context otherwise reads
    /// when it first meets an unknown program.
    #[must_use]
    pub fn with_rules(mut self, rules: Rules) -> Self {
        self.rules = Some(rules);
        self
    }

    pub(crate) fn rules(&self) -> Result<Rules, RulesError> {
        match (&self.rules, self.machine()) {
            (Some(rules), _) => Ok(rules.clone()),
            (None, Some(machine)) => {
                self.users_rules.get_or_init(|| Rules::of_user(machine)).clone()
            }
            (None, None) => Ok(Rules::default()),
        }
    }

    fn machine(&self) -> Option<&dyn Machine> {
        match &self.source {
            Source::ThisMachine => Some(&RealFileSystem),
            Source::Machine(machine) => Some(&**machine),
            Source::FilesOnly(_) => None,
        }
    }

    pub(crate) fn file_system(&self) -> &dyn FileSystem {
        match &self.source {
            Source::ThisMachine => &RealFileSystem,
            Source::Machine(machine) => &**machine,
            Source::FilesOnly(file_system) => &**file_system,
        }
    }

    /// Whether a name that [`Self::var`] does not find is surely unset.
    pub(crate) fn has_whole_env(&self) -> bool {
        self.env.is_some()
    }

    /// The names for which [`Self::var`] may find a value.
    pub(crate) fn var_names(&self) -> Vec<String> {
        let names: Vec<OsString> = match &self.env {
            Some(env) => env.keys().cloned().collect(),
            None => self.machine().map(Machine::var_names).unwrap_or_default(),
        };
        names.into_iter().filter_map(|name| name.into_string().ok()).collect()
    }

    pub(crate) fn var(&self, name: &str) -> Option<Cow<'_, OsStr>> {
        match &self.env {
            Some(env) => env.get(OsStr::new(name)).map(|value| Cow::Borrowed(value.as_os_str())),
            None => self.machine()?.var(name).map(Cow::Owned),
        }
    }
}

// The environment is left out: it holds secrets.
impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context")
            .field("cwd", &self.cwd)
            .field("shell", &self.shell)
            .field("userland", &self.userland)
            .finish_non_exhaustive()
    }
}
