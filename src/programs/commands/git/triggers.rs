//! The configured programs that a subcommand would run, and which hooks.

use super::config::{Config, Setting, is_off};
use super::hooks::refuse_hooks;
use super::repository::{Store, inside, kinds_in, locate, sure_content};
use super::{Git, large_files, may_start_with};
use crate::limits::MAX_GIT_NESTING;
use crate::programs::commands::network::ssh_config;
use crate::programs::framework::common::words::is_among;
use crate::programs::{Call, Outcome, Stop};
use crate::value::Text;
use crate::view::{Kinds, Place};

/// Something that a subcommand does, at which git may start another program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Trigger {
    /// It compares or writes the index and the work tree.
    Index,
    References,
    Diff,
    Merge,
    /// It signs, or checks a signature.
    Signature,
    Message,
    Network,
    Archive,
    Pager,
    /// It runs these hooks, which are between blanks.
    Hooks(&'static str),
}

const PAGERS: &str = "cat less more most delta bat batcat diff-so-fancy diff-highlight";
const SIGNERS: &str = "gpg gpg2 gpgsm ssh-keygen op-ssh-sign";
const CREDENTIAL_HELPERS: &str = "cache osxkeychain manager manager-core libsecret wincred";

impl Trigger {
    pub fn hooks(self) -> &'static str {
        match self {
            Self::Index => "post-index-change",
            Self::References => "reference-transaction pre-auto-gc",
            Self::Hooks(names) => names,
            _ => "",
        }
    }
}

/// Whether a command line only starts one of these programs, with options that name no file.
fn only_runs(command: &Text, names: &str) -> bool {
    let is_plain = |stage: &str| {
        let mut words = stage.split_ascii_whitespace();
        let program = words.next().unwrap_or("cat");
        let installed = program.rsplit('/').next().filter(|_| {
            ["/usr/", "/bin/", "/opt/", "/Applications/"].iter().any(|it| program.starts_with(it))
        });
        let logs = |word: &str| {
            let word = word.to_ascii_lowercase();
            program.ends_with("less") && word.contains('o') && !word.starts_with("--")
                || word.starts_with("--log")
        };
        is_among(installed.unwrap_or(program), names) && !words.any(logs)
    };
    command.as_str().is_some_and(|line| {
        !line.contains([';', '&', '>', '<', '$', '`', '\n', '(']) && line.split('|').all(is_plain)
    })
}

fn is_plain_ssh(command: &Text) -> bool {
    only_runs(command, "ssh")
        && command.as_str().is_some_and(|line| {
            ssh_config::are_harmless(line.split_ascii_whitespace().skip(1))
                && !line.contains(['|', '*', '?', '[', '{'])
        })
}

/// What makes git run the program that a setting names, unless that is known to be harmless.
pub(super) fn trigger_of(setting: &Setting) -> Option<Trigger> {
    let value = &setting.value;
    let is_switch = is_off(value) || ["true", "yes", "on", "1"].iter().any(|word| value.is(word));
    let (trigger, is_harmless) = match (setting.section(), setting.name()) {
        ("core", "fsmonitor") => (Trigger::Index, is_switch),
        ("filter", "clean" | "smudge" | "process") => {
            (Trigger::Index, large_files::is_its_filter(value))
        }
        ("diff", "external" | "command" | "textconv") => (Trigger::Diff, false),
        ("merge", "driver") => (Trigger::Merge, is_switch),
        ("pull", "twohead" | "octopus") => (Trigger::Merge, false),
        ("branch", "mergeoptions") => {
            (Trigger::Merge, value.is("--no-ff") || value.is("--ff-only"))
        }
        ("gpg", "program" | "defaultkeycommand") => (Trigger::Signature, only_runs(value, SIGNERS)),
        ("trailer", "cmd" | "command") => (Trigger::Message, false),
        ("gc", "recentobjectshook" | "repackfilterto") => (Trigger::References, false),
        ("tar", "command") => (Trigger::Archive, false),
        ("core", "pager") | ("pager", _) => (Trigger::Pager, is_switch || only_runs(value, PAGERS)),
        ("core", "sshcommand") => (Trigger::Network, is_plain_ssh(value)),
        ("core", "askpass" | "gitproxy" | "alternaterefscommand")
        | ("remote", "vcs" | "uploadpack" | "receivepack") => (Trigger::Network, false),
        ("http", "savecookies") => (Trigger::Network, is_off(value)),
        ("credential", "helper") => {
            let github =
                value.strip_prefix("!").and_then(|it| it.strip_suffix(" auth git-credential"));
            let is_known = value.as_str().is_some_and(|name| is_among(name, CREDENTIAL_HELPERS));
            (Trigger::Network, is_known || github.is_some_and(|program| only_runs(&program, "gh")))
        }
        _ => return None,
    };
    (!is_harmless && !value.is_empty()).then_some(trigger)
}

impl Git<'_, '_, '_> {
    /// Reports the programs that would run at one of `triggers`, and has their hooks run at the end.
    pub fn check(&mut self, triggers: &[Trigger]) -> Outcome {
        self.triggered.extend(triggers);
        self.check_programs(triggers)
    }

    pub fn check_programs(&mut self, triggers: &[Trigger]) -> Outcome {
        let mut triggers = triggers.to_vec();
        if self.may_page {
            triggers.push(Trigger::Pager);
        }
        self.check_environment(&triggers)?;
        let repository = match self.repository() {
            // A pager needs a terminal, so one that cannot even be seen is not worth an unknown.
            Err(_) if triggers.iter().all(|trigger| *trigger == Trigger::Pager) => return Ok(()),
            found => found?,
        };
        let (config, root) = (&repository.config, repository.root.as_ref());
        check_settings(&self.name, config, &triggers)?;
        let Some(store) = &repository.store else { return Ok(()) };
        if triggers.iter().any(|it| matches!(it, Trigger::Index | Trigger::Network)) {
            self.check_submodules(store, root, &triggers, 0)?;
        }

        let mut fetches = false;
        if triggers.contains(&Trigger::Index) {
            large_files::list_hooks(self, &repository);
            let checks_out = self.wrote_worktree || triggers.contains(&Trigger::Merge);
            fetches = checks_out && large_files::may_fetch(self, &repository);
        }

        // A partial clone fetches an object whenever it misses one.
        let is_partial = |setting: &Setting| matches!(setting.name(), "promisor" | "partialclone");
        fetches |= config.settings.iter().any(is_partial);
        if fetches && !triggers.contains(&Trigger::Network) {
            super::remote::connect(self, None, false)?;
        }
        Ok(())
    }

    fn check_environment(&mut self, triggers: &[Trigger]) -> Outcome {
        type IsHarmless = fn(&Text) -> bool;
        let variables: [(&str, Trigger, IsHarmless); 6] = [
            ("GIT_PAGER", Trigger::Pager, |value| only_runs(value, PAGERS)),
            ("PAGER", Trigger::Pager, |value| only_runs(value, PAGERS)),
            ("GIT_EXTERNAL_DIFF", Trigger::Diff, Text::is_empty),
            ("GIT_SSH_COMMAND", Trigger::Network, is_plain_ssh),
            ("GIT_SSH", Trigger::Network, is_plain_ssh),
            ("GIT_PROXY_COMMAND", Trigger::Network, Text::is_empty),
        ];
        for (name, trigger, is_harmless) in variables {
            if triggers.contains(&trigger)
                && self.call.setting(name).is_some_and(|it| !is_harmless(&it))
            {
                return Err(Stop::code(format!("git {} may run the program in {name}", self.name)));
            }
        }
        Ok(())
    }

    /// git runs itself in submodules, which have settings and hooks of their own.
    fn check_submodules(
        &mut self,
        store: &Store,
        root: Option<&Place>,
        triggers: &[Trigger],
        depth: usize,
    ) -> Outcome {
        let mut modules = Vec::new();
        find_modules(self.call, store.own.child(b"modules"), &mut modules, 0)?;
        // One that was cloned in place keeps its directory there.
        if let Some(root) =
            root.filter(|it| kinds_in(self.call, it, ".gitmodules").has(Kinds::FILE))
            && sure_content(self.call, root, ".gitmodules").is_some()
        {
            let mut listed = Config::default();
            inside(self.call, root, |call| listed.read(call, &".gitmodules".into(), true, 0))?;
            for setting in listed.settings.iter().filter(|setting| setting.name() == "path") {
                let own = inside(self.call, root, |call| locate(call, &setting.value))?;
                if own != *root && kinds_in(self.call, &own, ".git").has(Kinds::DIR) {
                    modules.push(own.child(b".git"));
                }
            }
        }
        for own in modules {
            if depth >= MAX_GIT_NESTING || !self.call.spend(16) {
                return Err(Stop::code("git's submodules are nested too deeply"));
            }
            let store = Store { common: own.clone(), own };
            let config = Config::load(self.call, Some(&store), &self.overrides)?;
            check_settings(&self.name, &config, triggers)?;
            let root = match config.values("core.worktree").pop().flatten() {
                Some(path) => inside(self.call, &store.own, |call| locate(call, &path)).ok(),
                None => None,
            };
            refuse_hooks(self, &config, &store, root.as_ref(), triggers)?;
            self.check_submodules(&store, None, triggers, depth + 1)?;
        }
        Ok(())
    }

    /// Reports the editor, unless it is one that leaves its file alone.
    pub fn opens_editor(&mut self, for_sequence: bool) -> Outcome {
        let repository = self.repository()?;
        let sources = ["GIT_SEQUENCE_EDITOR", "sequence.editor", "GIT_EDITOR", "core.editor"];
        let sources = sources.into_iter().skip(if for_sequence { 0 } else { 2 });
        let mut editors = vec![None];
        for source in sources.chain(["VISUAL", "EDITOR"]) {
            if editors.contains(&None) {
                // On a dumb terminal git passes over VISUAL.
                editors.retain(|editor| editor.is_some() || source == "VISUAL");
                match source.contains('.') {
                    true => editors.extend(repository.config.values(source)),
                    false => editors.push(self.call.setting(source)),
                }
            }
        }

        let is_idle = |editor: &Text| only_runs(editor, "true : false cat");
        // With no editor named, git starts none on a dumb terminal.
        let is_dumb = self.call.env("TERM").is_none_or(|terminal| terminal.is("dumb"));
        if !editors.iter().all(|editor| editor.as_ref().map_or(is_dumb, is_idle)) {
            let message = format!("git {} opens an editor; GIT_EDITOR=true skips it", self.name);
            self.call.report(Stop::code(message));
        }
        Ok(())
    }
}

fn find_modules(call: &mut Call, at: Place, found: &mut Vec<Place>, depth: usize) -> Outcome {
    let unknown = || Stop::value("git's submodules cannot be read beforehand");
    let entries = inside(call, &at, |call| call.list(&".".into()));
    let entries = entries.filter(|_| depth < MAX_GIT_NESTING).ok_or_else(unknown)?;
    if entries.iter().any(|entry| entry.name.is("HEAD")) {
        found.push(at);
        return Ok(());
    }
    for entry in entries.iter().filter(|entry| entry.kinds.may_be(Kinds::DIR)) {
        find_modules(call, at.child(entry.name.known().ok_or_else(unknown)?), found, depth + 1)?;
    }
    Ok(())
}

pub(super) fn check_settings(subcommand: &str, config: &Config, triggers: &[Trigger]) -> Outcome {
    let runs_hooks = triggers.iter().any(|trigger| !trigger.hooks().is_empty());
    for setting in config.in_force() {
        let applies = match (setting.section(), setting.name()) {
            ("hook", "command") => runs_hooks,
            ("trace2", name) => name.ends_with("target") && may_start_with(&setting.value, "/"),
            ("pager", name) if name != subcommand => false,
            // One for a single host is checked against the addresses that are used.
            ("credential", _) if setting.host().is_some() => false,
            _ => trigger_of(setting).is_some_and(|trigger| triggers.contains(&trigger)),
        };
        if applies {
            let Setting { key, value, .. } = setting;
            return Err(Stop::code(format!("git {subcommand} may use the setting {key}: {value}")));
        }
    }
    Ok(())
}
