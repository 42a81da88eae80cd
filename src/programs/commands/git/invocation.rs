//! One run of git: its environment, the options before the subcommand, and aliases.

use std::rc::Rc;

use super::config::Setting;
use super::hooks::exec_path_in_hook;
use super::repository::{Repository, locate};
use super::triggers::Trigger;
use crate::programs::framework::common::words::is_among;
use crate::programs::{Call, Outcome, Stop};
use crate::value::{Arg, Text};

/// Variables that move git's files, or make it write or run more, in ways that are not followed.
const UNFOLLOWED: &[&str] = &[
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_CONFIG",
    "GIT_CONFIG_PARAMETERS",
    "GIT_CEILING_DIRECTORIES",
    "GIT_ICASE_PATHSPECS",
    "GIT_LITERAL_PATHSPECS",
];

/// Variables that a command may set: they are harmless, or are looked at where they matter.
const FOLLOWED: &str = "AUTHOR_NAME AUTHOR_EMAIL AUTHOR_DATE COMMITTER_NAME COMMITTER_EMAIL \
    COMMITTER_DATE TERMINAL_PROMPT OPTIONAL_LOCKS EDITOR SEQUENCE_EDITOR PAGER DIR WORK_TREE \
    INDEX_FILE CONFIG_GLOBAL CONFIG_SYSTEM CONFIG_NOSYSTEM CONFIG_COUNT EXTERNAL_DIFF SSH \
    SSH_COMMAND SSL_NO_VERIFY CURL_VERBOSE LFS_SKIP_SMUDGE MERGE_AUTOEDIT TRACE TRACE_PACKET \
    TRACE2 TRACE2_EVENT TRACE2_PERF TEMPLATE_DIR REFLOG_ACTION NO_REPLACE_OBJECTS PREFIX";

const TRACES: &[&str] =
    &["GIT_TRACE", "GIT_TRACE_PACKET", "GIT_TRACE2", "GIT_TRACE2_EVENT", "GIT_TRACE2_PERF"];

pub(super) struct Git<'g, 'a, 'c> {
    pub call: &'g mut Call<'a, 'c>,
    /// The subcommand.
    pub name: String,
    /// Settings from `-c` and the environment.
    pub overrides: Vec<Setting>,
    pub git_dir: Option<Text>,
    pub work_tree: Option<Text>,
    pub may_page: bool,
    pub found: Option<Rc<Repository>>,
    /// False for a subcommand that only lists or shows.
    pub changes_state: bool,
    /// Those whose hooks are still to be run.
    pub triggered: Vec<Trigger>,
    pub wrote_worktree: bool,
}

impl<'g, 'a, 'c> Git<'g, 'a, 'c> {
    pub fn new(call: &'g mut Call<'a, 'c>) -> Outcome<Self> {
        let has_own_programs =
            call.setting("GIT_EXEC_PATH").is_some_and(|path| path == exec_path_in_hook());
        let is_foreign = |name: &String| {
            name.strip_prefix("GIT_").is_some_and(|rest| {
                let is_followed = is_among(rest, FOLLOWED)
                    || rest == "EXEC_PATH" && has_own_programs
                    || rest.starts_with("CONFIG_KEY_")
                    || rest.starts_with("CONFIG_VALUE_");
                !is_followed
            })
        };
        let assigned = call.assigned_env_starting("GIT_").into_iter().find(is_foreign);
        let seen = UNFOLLOWED.iter().copied().find(|name| call.setting(name).is_some());
        if let Some(name) = assigned.as_deref().or(seen) {
            call.report(Stop::program(format!("what git does with {name} set is not known")));
        }
        for name in TRACES {
            if call.setting(name).is_some_and(|target| super::may_start_with(&target, "/")) {
                call.report(Stop::program(format!("git writes a trace to where {name} says")));
            }
        }
        let (git_dir, work_tree) = (call.setting("GIT_DIR"), call.setting("GIT_WORK_TREE"));
        let (name, overrides) = (String::new(), environment_settings(call)?);
        Ok(Self {
            call,
            name,
            overrides,
            git_dir,
            work_tree,
            may_page: true,
            found: None,
            changes_state: false,
            triggered: Vec::new(),
            wrote_worktree: false,
        })
    }

    /// Takes in the options before the subcommand, and gives the rest.
    pub fn read_global_options<'r>(&mut self, mut args: &'r [Arg]) -> Outcome<&'r [Arg]> {
        while let Some((arg, rest)) = args.split_first().filter(|it| it.0.starts_with("-")) {
            args = rest;
            let name = arg.split(b'=').next().unwrap_or_default();
            let mut value = || match arg.strip_prefix([name.prefix(), b"="].concat()) {
                Some(attached) => Ok(attached),
                None => match args.split_first() {
                    Some((value, rest)) if !value.loose => {
                        args = rest;
                        Ok(value.text.clone())
                    }
                    Some(_) => {
                        Err(Stop::value(format!("git {name} gets a value that is not known")))
                    }
                    None => Err(Stop::Done),
                },
            };
            self.found = None;
            match name.as_str().filter(|_| !arg.loose).unwrap_or_default() {
                "-C" => {
                    let directory = value()?;
                    if !directory.is_empty() {
                        self.call.chdir(&directory);
                    }
                }
                "-c" => self.overrides.push(Setting::from_option(&value()?)?),
                "--git-dir" => self.git_dir = Some(value()?),
                "--work-tree" => self.work_tree = Some(value()?),
                "-P" | "--no-pager" => self.may_page = false,
                "-p" | "--paginate" => self.may_page = true,
                "--no-optional-locks"
                | "--no-replace-objects"
                | "--no-advice"
                | "--no-lazy-fetch" => {}
                "-v" | "--version" | "-h" | "--help" | "--html-path" | "--man-path" => {
                    return Err(Stop::Done);
                }
                "--exec-path" if arg.is("--exec-path") => return Err(Stop::Done),
                _ => return Err(Stop::program(format!("git: the option {arg} is not known"))),
            }
        }
        Ok(args)
    }

    /// Ends a subcommand. Its hooks come last, so that they see all that it may have changed.
    pub fn finish(&mut self, outcome: Outcome) -> Outcome {
        let triggered = std::mem::take(&mut self.triggered);
        let hooked = self.run_hooks(&triggered);
        self.note_state();

        match outcome {
            Err(Stop::Unknown(..)) => outcome,
            _ => hooked.and(outcome),
        }
    }

    fn note_state(&mut self) {
        if self.changes_state {
            let start = self.git_dir.clone().unwrap_or(".".into());
            match locate(self.call, &start) {
                Ok(place) => self.call.note_repository(&place),
                Err(stop) => self.call.report(stop),
            }
        }
    }

    /// Says that it changes no state after all.
    pub fn only_looks(&mut self) -> &mut Self {
        self.changes_state = false;
        self
    }

    /// What an alias stands for.
    pub fn alias(&mut self, name: &str) -> Outcome<Text> {
        let repository = self.repository()?;
        let values = repository.config.values(&format!("alias.{}", name.to_ascii_lowercase()));
        let unknown = || Stop::program(format!("git {name} is not a known subcommand"));
        self.call.pick(values).flatten().ok_or_else(unknown)
    }

    pub fn words_of_alias(&mut self, alias: &Text) -> Outcome<Vec<Arg>> {
        let Some(words) = alias.as_str().filter(|text| !text.contains('\\')).and_then(split_words)
        else {
            return Err(Stop::code(format!("git {} is an alias that runs {alias}", self.name)));
        };
        Ok(words.into_iter().map(|word| self.call.arg(word)).collect())
    }

    pub fn unknown_value(&self, what: &str) -> Stop {
        Stop::value(format!("git {} gets {what} that is only known at run time", self.name))
    }

    pub fn unknown_action(&self, action: &str) -> Stop {
        Stop::program(format!("what git {} {action} does is not known", self.name))
    }

    /// Reports options that make git run some other program.
    pub fn refuse(&mut self, args: &[Arg], names: &str) {
        let Some(arg) = super::before_dashes(args)
            .iter()
            .find(|&arg| super::may_have(std::slice::from_ref(arg), names))
        else {
            return;
        };
        let stop = match arg.known() {
            Some(_) => Stop::code(format!("git {} {arg} may run another program", self.name)),
            None => self.unknown_value("an argument"),
        };
        self.call.report(stop);
    }
}

fn environment_settings(call: &mut Call) -> Outcome<Vec<Setting>> {
    let Some(count) = call.setting("GIT_CONFIG_COUNT") else { return Ok(Vec::new()) };
    let unknown = || Stop::value("git's settings in GIT_CONFIG_COUNT are not known");
    let count: u8 = count.as_str().and_then(|it| it.parse().ok()).ok_or_else(unknown)?;
    let setting = |number| {
        let key = call.setting(&format!("GIT_CONFIG_KEY_{number}")).ok_or_else(unknown)?;
        let value = call.setting(&format!("GIT_CONFIG_VALUE_{number}")).ok_or_else(unknown)?;
        Ok(Setting::new(key.as_str().ok_or_else(unknown)?, value))
    };
    (0..count).map(setting).collect()
}

/// Splits at blanks outside quotes.
fn split_words(text: &str) -> Option<Vec<String>> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    for character in text.chars() {
        match (quote, character) {
            (None, '"' | '\'') => {
                quote = Some(character);
                word.get_or_insert_default();
            }
            (None, ' ' | '\t' | '\n') => words.extend(word.take()),
            _ if quote == Some(character) => quote = None,
            _ => word.get_or_insert_default().push(character),
        }
    }
    words.extend(word);
    quote.is_none().then_some(words)
}
