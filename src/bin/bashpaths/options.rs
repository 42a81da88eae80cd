//! The command line.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;

use bashpaths::{Shell, Userland};
use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{CommandFactory, Parser, ValueEnum};

const AFTER_HELP: &str = "\
Examples:
  bashpaths 'sed -i s/a/b/ *.md'
  bashpaths --format paths --file script.sh
  echo '{\"command\": \"rm -r build\", \"cwd\": \"/p\"}' | bashpaths

Exit status: 0 answered, 1 bad request or usage, 3 incomplete under --require-complete.";

/// Names the files and directories that a bash command may change, without running it.
///
/// With no command, reads JSON requests from standard input and answers each on one line.
/// -C, --shell and --userland are then defaults, which a request's own fields override.
#[derive(Debug, Default, Parser)]
#[command(version, after_help = AFTER_HELP, verbatim_doc_comment)]
pub struct Options {
    /// The command, quoted as one argument
    pub command: Option<OsString>,

    /// Read the command from a file, or from standard input if FILE is -
    #[arg(long, conflicts_with = "command")]
    pub file: Option<PathBuf>,

    /// The directory in which the command starts
    #[arg(short = 'C', value_name = "DIR")]
    pub directory: Option<PathBuf>,

    /// How to answer [default: text for a command on a terminal, otherwise json]
    #[arg(long)]
    pub format: Option<Format>,

    /// End each path with a NUL byte; implies --format paths
    #[arg(short = '0')]
    pub null: bool,

    /// Which shell reads the command [default: bash, but user for a host's payload]
    #[arg(long)]
    pub shell: Option<ShellName>,

    /// Whose standard programs are installed [default: gnu on Linux, otherwise any]
    #[arg(long)]
    pub userland: Option<UserlandName>,

    /// Descriptions of your own programs [default: $XDG_CONFIG_HOME/bashpaths/rules.toml]
    #[arg(long, value_name = "FILE")]
    pub rules: Option<PathBuf>,

    /// Exit with status 3 if an answer is incomplete
    #[arg(long)]
    pub require_complete: bool,

    /// Print the script that completes these options in a shell
    #[arg(long, value_name = "SHELL", exclusive = true)]
    pub completions: Option<clap_complete::Shell>,

    /// Write the man page into a directory
    #[arg(long, value_name = "DIR", exclusive = true)]
    pub man: Option<PathBuf>,
}

impl Options {
    /// The error may also be the text of `--help` or `--version`.
    pub fn from_arguments() -> Result<Self, clap::Error> {
        // Hooks pass no options and run before every tool call, so they skip building the parser.
        let mut arguments = std::env::args_os().skip(1);
        let command = arguments.next();
        let is_option = |word: &OsString| word.as_encoded_bytes().starts_with(b"-");
        if arguments.len() == 0 && !command.as_ref().is_some_and(is_option) {
            return Ok(Self { command, ..Self::default() });
        }
        let mut options = Self::try_parse().map_err(suggest_quoting)?;
        if options.null && *options.format.get_or_insert(Format::Paths) != Format::Paths {
            let message = "-0 only goes with --format paths";
            return Err(Self::command().error(ErrorKind::ArgumentConflict, message));
        }
        Ok(options)
    }

    pub fn print_help() -> io::Result<()> {
        Self::command().print_help()
    }
}

/// The usual cause of a stray argument is `bashpaths rm -r build`.
fn suggest_quoting(mut error: clap::Error) -> clap::Error {
    if error.kind() == ErrorKind::UnknownArgument && error.get(ContextKind::SuggestedArg).is_none()
    {
        let tip = "quote the command as one argument: bashpaths 'rm -r build'";
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    }
    error
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Format {
    /// One line of JSON
    Json,
    /// The command, with its writes and unknowns marked
    Text,
    /// The paths, one a line; unknowns go to standard error
    Paths,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum ShellName {
    /// Plain `bash -c`
    Bash,
    /// Bash or zsh, with unknown options from its rc files
    User,
}

impl From<ShellName> for Shell {
    fn from(name: ShellName) -> Self {
        match name {
            ShellName::Bash => Self::Bash,
            ShellName::User => Self::User,
        }
    }
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum UserlandName {
    /// GNU's
    Gnu,
    /// Those of macOS and the BSDs
    Bsd,
    /// Either: the answer covers both
    Any,
}

impl From<UserlandName> for Userland {
    fn from(name: UserlandName) -> Self {
        match name {
            UserlandName::Gnu => Self::Gnu,
            UserlandName::Bsd => Self::Bsd,
            UserlandName::Any => Self::Any,
        }
    }
}
