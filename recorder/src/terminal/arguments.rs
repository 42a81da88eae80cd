//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use crate::Request;
use crate::api::history::Query;

/// Shows what a coding agent's replies changed, and takes any of it back.
#[derive(Debug, Parser)]
#[command(name = "takeback", version)]
pub(super) struct Arguments {
    /// Act as if started in DIR, which may be `ssh://[USER@]HOST[:PORT]/DIR`
    #[arg(short = 'C', value_name = "DIR", global = true)]
    pub directory: Option<PathBuf>,

    /// The conversation, by its id (c3) or its host's [default: an agent's own, or the last here that changed something]
    #[arg(long, value_name = "ID", global = true)]
    pub session: Option<String>,

    /// Answer in JSON
    #[arg(long, global = true)]
    pub json: bool,

    #[command(subcommand)]
    pub command: Option<Command>,
}

#[derive(Debug, Subcommand)]
pub(super) enum Command {
    /// Show what each turn changed (the default)
    Status(Range),
    /// Show turns and their steps, with the prompt or command behind each
    Log(super::log::Options),
    /// Show the lines that the last turn changed, or the given turns and steps
    Diff(super::diff::Options),
    /// Print a file as it was just after a turn, a step or a mark
    Show {
        /// Such as t12:src/main.rs
        #[arg(value_name = "ID:PATH", required = true)]
        words: Vec<OsString>,
    },
    /// Show, for each line of a file, the turn and prompt that last changed it
    Blame {
        /// The file, and perhaps an id to look at it as it was then
        #[arg(value_name = "PATH", required = true)]
        words: Vec<OsString>,
    },
    /// Give this moment a name that works as an id, or list those names
    Mark {
        /// Its files are kept past the store's limits, until it is removed
        name: Option<String>,
        /// Remove the mark
        #[arg(short = 'd', long, visible_alias = "delete", requires = "name")]
        remove: bool,
    },
    /// List every workspace, with its conversations and its share of the store
    Projects,
    /// Keep or revert what has not been reviewed yet, by file, step or hunk
    #[command(mut_arg("paths", |paths| paths.hide(true)))]
    Review(super::review::Options),
    /// Serve a page that shows the history as it grows, and takes any of it back
    Web(super::web::Options),
    /// Take back the last turn that changed something, or the given turns and steps
    Undo {
        /// Turns (t12), steps (s40), conversations (c3), or paths
        #[arg(value_name = "ID")]
        words: Vec<OsString>,
        /// Leave out changes that were only observed, and so could be your own
        #[arg(long)]
        named_only: bool,
        #[command(flatten)]
        options: Restoring,
    },
    /// Take back the last undo or rewind
    #[command(mut_arg("paths", |paths| paths.hide(true)))]
    Redo {
        /// Only what is at or below these
        #[arg(value_name = "PATH")]
        only: Vec<PathBuf>,
        #[command(flatten)]
        options: Restoring,
    },
    /// Put every recorded file as it was just after a turn, a step or a mark
    Rewind {
        /// A turn (t12), a step (s40) or a mark, and perhaps paths
        #[arg(value_name = "ID", required = true)]
        words: Vec<OsString>,
        /// As it was just before
        #[arg(long)]
        before: bool,
        #[command(flatten)]
        options: Restoring,
    },
    /// Go ahead with the plan that was last shown where there was no terminal to ask on
    Yes,
    /// Run one bash command and record it
    Run {
        /// Do not ask, even if it would destroy something that cannot be brought back
        #[arg(short, long)]
        yes: bool,
        /// The command as one argument, or a program and its arguments
        #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true)]
        command: Vec<OsString>,
    },
    /// Add takeback's hooks to the agents on this machine
    Install(super::install::Options),
    /// Take out what `install` added
    Uninstall {
        #[command(flatten)]
        options: super::install::Options,
        /// Also remove the store, with all that was recorded
        #[arg(long, conflicts_with_all = ["agents", "project"])]
        purge: bool,
    },
    /// Check that each agent is being recorded, and say what to do if not
    Doctor,
    /// Take one event from an agent on standard input
    Hook {
        /// The agent, or `generic`
        host: String,
    },
    /// Answer `/takeback` in an agent's chat; plugins call this
    Chat(super::chat::Options),
    /// Serve MCP on standard input and output, so that an agent can mark, look and undo its own work
    Mcp,
    /// Run a command line that has come over ssh
    #[command(hide = true)]
    Serve { protocol: u32, errand: Option<String> },
    /// Answer the page's calls that come over ssh
    #[command(hide = true)]
    Calls,
    /// Bring Neovim's undo files up to date
    #[command(hide = true)]
    SyncNeovim,
    /// Follow the file system's events for the hooks, one of which starts this
    #[command(hide = true)]
    Watch,
    /// Drop what is past the store's limits, now
    Gc {
        #[command(flatten)]
        consent: Consent,
    },
    /// Check the journal and every recorded content, and save what it can of a damaged store
    Verify,
    /// Erase the recorded contents of a file, or of all below a directory
    Forget {
        /// The file or directory, which need not exist any more
        path: PathBuf,
        #[command(flatten)]
        consent: Consent,
    },
    /// Print the script that completes takeback's commands in a shell
    Completions { shell: clap_complete::Shell },
    /// Write the man pages into a directory
    Man {
        /// The directory, such as ~/.local/share/man/man1
        #[arg(value_name = "DIR")]
        into: PathBuf,
    },
}

const RECENT_TURNS: usize = 20;

#[derive(Debug, Default, Args)]
pub(super) struct Range {
    /// Show the last N turns [default: 20]
    #[arg(short = 'n', value_name = "N")]
    most: Option<usize>,
    /// Show every turn of every conversation in this workspace
    #[arg(long)]
    all: bool,
}

impl Range {
    /// A conversation that `is_named` wins over `--all`.
    pub fn query(&self, is_named: bool, session: Option<String>) -> Query {
        let most = self.most.unwrap_or(if self.all { usize::MAX } else { RECENT_TURNS });
        Query { all_sessions: self.all && !is_named, session, most, ..Query::default() }
    }
}

#[derive(Debug, Args)]
pub(super) struct Restoring {
    /// Overwrite later changes that conflict; what is overwritten is kept
    #[arg(long)]
    pub force: bool,
    /// Where later changes touch the same lines, write conflict markers
    #[arg(long)]
    pub merge: bool,
    /// Leave git's HEAD, branches, tags, index and stashes as they are
    #[arg(long)]
    pub files_only: bool,
    /// Go ahead only if the plan is still the one with this id in --json
    #[arg(long, value_name = "ID")]
    pub plan: Option<String>,
    #[command(flatten)]
    pub consent: Consent,
    /// Only what is at or below these
    #[arg(last = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
}

impl Restoring {
    pub fn refine(&self, request: Request) -> Request {
        let request = request
            .with_force(self.force)
            .with_merge(self.merge)
            .with_files_only(self.files_only)
            .with_paths(&self.paths);
        self.plan.iter().fold(request, Request::with_plan)
    }
}

#[derive(Debug, Args)]
pub(super) struct Consent {
    /// Do not ask
    #[arg(short, long)]
    pub yes: bool,
    /// Stop at the plan
    #[arg(short = 'n', long)]
    pub dry_run: bool,
}
