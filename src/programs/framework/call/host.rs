//! The one interface through which programs reach the shell that runs them.

use std::panic::Location;

use crate::syntax::Span;
use crate::value::{Arg, Text};
use crate::view::{Cwd, Place};
use crate::world::World;

pub(crate) trait Host<'c> {
    fn world(&mut self) -> &mut World<'c>;
    fn cwd(&self) -> Cwd;
    /// A variable that is seen to be set, exported or not.
    fn variable(&self, name: &str) -> Option<Text>;
    /// Whether the command has assigned to the variable.
    fn has_assigned(&self, name: &str) -> bool;
    /// A variable that is seen to be in the environment.
    fn exported(&self, name: &str) -> Option<Text>;
    /// Whether a variable that is not seen in the environment is surely unset.
    fn knows_whole_env(&self) -> bool;
    fn assigned_env(&self, start: &str) -> Vec<String>;
    fn read_descriptor(&mut self, descriptor: u32) -> Text;
    /// Notes that unknown text goes to a descriptor by name. Gives the files that are open on it,
    /// or `None` if it may be any file.
    fn reopen_descriptor(&mut self, descriptor: u32) -> Option<Vec<Place>>;
    /// Whether the parts that follow in the text may run at the same time.
    fn runs_beside(&self) -> bool;
    fn tracks_input(&self) -> bool;
    fn output_is_used(&self) -> bool;
    fn may_print_to_terminal(&self) -> bool;
    fn choose(&mut self, count: usize, site: &'static Location<'static>) -> usize;
    fn spawn(&mut self, spawn: Spawn, cwd: &Cwd, span: Span) -> Text;
    /// Notes that the program may leave something running, with its descriptors.
    fn detach(&mut self);
}

/// A child process.
#[derive(Clone, Debug)]
pub(crate) struct Spawn {
    pub code: Code,
    /// Its standard input, if that is not the parent's.
    pub stdin: Option<Text>,
    /// Its own code comes from standard input, so nothing that it runs may read there.
    pub stdin_is_code: bool,
    /// Descriptors that may be open on any file.
    pub unknown_streams: Vec<u32>,
    /// The parent does not wait for it.
    pub runs_beside: bool,
    /// Start from an environment that is not known.
    pub hides_env: bool,
    /// Start from an empty environment.
    pub clear_env: bool,
    /// Variables to set, or with `None` to unset.
    pub env: Vec<(String, Option<Text>)>,
    /// The parent reads its output, whether or not the parent's own is used.
    pub capture: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Code {
    /// A program's name and arguments. Functions and builtins are not found.
    Program(Vec<Arg>),
    Script {
        source: Vec<u8>,
        interpreter: Interpreter,
        /// `$0`
        name: Text,
        args: Vec<Arg>,
        /// Options of `set -o` and `shopt` by name, or of `set` by letter, each on or off.
        options: Vec<(String, bool)>,
        /// The source is that of the file `name`.
        is_file: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Interpreter {
    Bash,
    /// Either bash or a plain POSIX shell, such as dash.
    Sh,
    Zsh,
}

impl Spawn {
    pub fn new(code: Code) -> Self {
        Self {
            code,
            stdin: None,
            stdin_is_code: false,
            unknown_streams: Vec::new(),
            runs_beside: false,
            hides_env: false,
            clear_env: false,
            env: Vec::new(),
            capture: false,
        }
    }

    pub fn program(argv: Vec<Arg>) -> Self {
        Self::new(Code::Program(argv))
    }

    /// What `system` and `popen` do with a string.
    pub fn sh(source: impl Into<Vec<u8>>) -> Self {
        let (source, interpreter, name) = (source.into(), Interpreter::Sh, "sh".into());
        let (args, options) = (Vec::new(), Vec::new());
        Self::new(Code::Script { source, interpreter, name, args, options, is_file: false })
    }

    pub fn with_stdin(self, stdin: impl Into<Text>) -> Self {
        Self { stdin: Some(stdin.into()), ..self }
    }
}
