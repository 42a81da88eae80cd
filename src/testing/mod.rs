//! The test harness: compares an answer with the expected one, then holds every "complete" against
//! what real bash does. `corpus/README.md` describes the notation of expected answers.

mod audit;
pub(crate) mod case_file;
mod corpus;
mod generated;
mod if_empty;
mod own_disk;
mod peer;
mod sample_tree;
mod scratch;
mod snapshot;
mod summary;
mod unlinking;

use std::sync::{LazyLock, Mutex};

use serde_json::{Value, json};

use crate::{Analysis, Context, Shell, Userland, analyze};
use peer::Peer;
use scratch::{Scratch, is_strict, lacks_program, macos_programs};
use summary::Summary;

/// If there is one, answers are held against it in place of bash.
static PEER: LazyLock<Option<Mutex<Peer>>> = LazyLock::new(|| Peer::start().map(Mutex::new));

/// Checks the answer for `command` in the sample tree, and audits it if it is complete.
#[track_caller]
pub(crate) fn check(command: &str, expected: &str) {
    case(command).check(expected);
}

/// Starts a case that needs more than [`check`] offers.
pub(crate) fn case(command: &str) -> Case {
    Case {
        command: command.to_owned(),
        setup: Vec::new(),
        shell: Shell::Bash,
        userland: Userland::Gnu,
        env: Vec::new(),
        rules: String::new(),
        process_env: false,
        analysis_only: false,
        runs_in_zsh: false,
        runs_on_macos: false,
    }
}

/// A command and its surroundings.
#[derive(Clone, Debug)]
#[must_use = "a case does nothing until it is checked"]
pub(crate) struct Case {
    command: String,
    setup: Vec<String>,
    shell: Shell,
    userland: Userland,
    env: Vec<(String, String)>,
    rules: String,
    process_env: bool,
    analysis_only: bool,
    runs_in_zsh: bool,
    runs_on_macos: bool,
}

impl Case {
    /// The text of the user's `rules.toml`.
    pub(crate) fn rules(mut self, text: &str) -> Self {
        self.rules = text.to_owned();
        self
    }

    /// Runs `script` in the sample tree first. It must succeed.
    pub(crate) fn setup(mut self, script: &str) -> Self {
        self.setup.push(script.to_owned());
        self
    }

    pub(crate) fn shell(mut self, shell: Shell) -> Self {
        self.shell = shell;
        self
    }

    /// Analyzes for the user's shell, and audits in zsh.
    pub(crate) fn in_zsh(mut self) -> Self {
        self.runs_in_zsh = true;
        self.shell(Shell::User)
    }

    /// Analyzes for BSD's programs, and audits with the stand-ins in `MACOS_BIN`, if that is set.
    pub(crate) fn on_macos(mut self) -> Self {
        self.runs_on_macos = true;
        self.userland(Userland::Bsd)
    }

    /// A case for other programs than GNU's is not run, unless it is [`Self::on_macos`].
    pub(crate) fn userland(mut self, userland: Userland) -> Self {
        self.userland = userland;
        self
    }

    /// Adds a variable to the command's environment, or replaces one.
    pub(crate) fn env(mut self, name: &str, value: &str) -> Self {
        self.env.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Gives the analyzer no environment, as a hook does. Bash still gets the scratch one.
    pub(crate) fn process_env(mut self) -> Self {
        self.process_env = true;
        self
    }

    /// Never runs the command. For whatever could touch something outside the scratch root.
    pub(crate) fn analysis_only(mut self) -> Self {
        self.analysis_only = true;
        self
    }

    #[track_caller]
    pub(crate) fn check(self, expected: &str) {
        if let Err(problem) = self.verify(expected) {
            panic!("\n$ {}\n{problem}\n", self.command);
        }
    }

    fn verify(&self, expected: &str) -> Result<(), String> {
        let expected = Summary::parse(expected)?;
        let Some(scratch) = self.scratch_unless_skipped()? else { return Ok(()) };
        let analysis = analyze(&self.command, &self.context(&scratch));
        let found = Summary::of(&analysis, &scratch);
        if found != expected {
            let mut problem = format!("expected: {expected}\n   found: {found}");
            for unknown in analysis.unknown() {
                problem += &format!("\n          {:?}: {}", unknown.span, unknown.message);
            }
            return Err(problem);
        }
        let effects = analysis.effects().iter().map(|effect| &effect.span);
        let mut spans = effects.chain(analysis.unknown().iter().map(|unknown| &unknown.span));
        if let Some(span) = spans.find(|&span| self.command.as_bytes().get(span.clone()).is_none())
        {
            return Err(format!("the span {span:?} is not within the command"));
        }
        if let Some(peer) = &*PEER {
            return self.compare(&mut peer.lock().expect("a peer"), &analysis, &scratch);
        }
        let can_run =
            self.userland == Userland::Gnu || self.runs_on_macos && macos_programs().is_some();
        if analysis.is_complete() && !self.analysis_only && can_run {
            let in_zsh = || format!("zsh -f -c '{}'", self.command.replace('\'', r"'\''"));
            let command = if self.runs_in_zsh { in_zsh() } else { self.command.clone() };
            audit::audit(&command, &analysis, &scratch)?;
        }
        Ok(())
    }

    fn compare(
        &self,
        peer: &mut Peer,
        analysis: &Analysis,
        scratch: &Scratch,
    ) -> Result<(), String> {
        let lower = |name: String| name.to_lowercase();
        let mut request = json!({
            "command": self.command, "cwd": scratch.cwd, "rules": self.rules,
            "shell": lower(format!("{:?}", self.shell)), "userland": lower(format!("{:?}", self.userland)),
        });
        if !self.process_env {
            request["env"] = json!(scratch.env);
        }

        let (mut ours, theirs) = (json!(analysis), peer.ask(&request)["answer"].take());
        ours["version"] = Value::from(1);
        if ours == theirs {
            Ok(())
        } else {
            Err(format!("      Rust: {ours}\nTypeScript: {theirs}"))
        }
    }

    /// The answer as it stands. The command is not run, since nobody has vouched for it yet.
    fn answer(&self) -> Result<Summary, String> {
        let scratch = self.scratch()?;
        Ok(Summary::of(&analyze(&self.command, &self.context(&scratch)), &scratch))
    }

    /// `None` if the set-up needs a program that is not installed, and that is tolerated.
    fn scratch_unless_skipped(&self) -> Result<Option<Scratch>, String> {
        match self.scratch() {
            Err(problem) if lacks_program(&problem) && !is_strict() => Ok(None),
            other => other.map(Some),
        }
    }

    fn scratch(&self) -> Result<Scratch, String> {
        let mut scratch = Scratch::new();
        if self.setup.iter().chain([&self.command]).any(|text| text.contains("git")) {
            scratch
                .prepare("git init -q --template= -b main && git add -A && git commit -qm first")?;
        }
        for script in &self.setup {
            scratch.prepare(script)?;
        }
        if let Some(programs) = macos_programs().filter(|_| self.runs_on_macos) {
            scratch.prefer(&programs);
        }
        scratch.env.extend(self.env.iter().cloned());
        Ok(scratch)
    }

    fn context(&self, scratch: &Scratch) -> Context {
        let context =
            Context::new(&scratch.cwd).with_shell(self.shell).with_userland(self.userland);
        let context = context.with_rules(self.rules.parse().expect("valid rules"));
        if self.process_env { context } else { context.with_env(&scratch.env) }
    }
}

#[test]
#[should_panic(expected = "expected: never-written")]
fn a_different_answer_fails() {
    check("true", "never-written");
}

#[test]
#[should_panic(expected = "the set-up failed")]
fn a_failed_setup_fails() {
    case("true").setup("false").check("");
}

#[test]
fn a_setup_that_lacks_a_program_fails_only_when_strict() {
    let outcome = case("true").setup("unheard-of; true").verify("never-written");
    assert_eq!(outcome.is_err(), is_strict());
}
