//! The checks of one agent.

use std::path::Path;

use serde::Serialize;

use super::{Finding, ask, switches};
use crate::base::error::Result;
use crate::base::text::{count, show, show_path};
use crate::journal::{Flag, store_directory};
use crate::setup::install::programs::{is_executable, is_same, on_path};
use crate::setup::install::survey::Installed;
use crate::setup::install::{Agent, Level, entry};

#[derive(Serialize)]
pub(crate) struct Checkup {
    pub agent: &'static str,
    #[serde(skip)]
    pub title: &'static str,
    pub present: bool,
    pub installed: bool,
    pub version: Option<String>,
    /// Only Codex has this, and only if it could be asked.
    pub trusted: Option<bool>,
    pub last_fired: Option<i64>,
    pub findings: Vec<Finding>,
}

impl Checkup {
    /// `own` is this binary.
    pub(super) fn of(agent: &Agent, project: &Path, own: &str) -> Result<Self> {
        let all = Installed::all(agent, project, own)?;
        let mut checkup = Self {
            agent: agent.name,
            title: agent.title,
            present: agent.is_present() || all.iter().any(Result::is_ok),
            installed: all.iter().any(Result::is_ok),
            version: None,
            trusted: None,
            last_fired: None,
            findings: Vec::new(),
        };
        if !checkup.present {
            return Ok(checkup);
        }
        let program = on_path(agent.name);
        checkup.check_version(agent, program.as_deref(), project);
        checkup.check_files(agent, &all, own);
        let is_read = all.iter().flatten().any(|it| it.unreadable.is_none());
        if let Some((setting, file)) = switches::switched_off(agent, project) {
            let text = format!("hooks are switched off by {setting} in {}", show_path(&file));
            checkup.findings.push(Finding::problem("enabled", text, "Take that setting out."));
        } else if agent.name == "codex" && is_read {
            checkup.check_trust(agent, program.as_deref(), project, own);
        }
        Ok(checkup)
    }

    fn check_version(&mut self, agent: &Agent, program: Option<&Path>, project: &Path) {
        let unknown = |why: String| Finding::note("version", format!("version unknown: {why}"));
        let finding = match program.map(|it| ask::version(it, project)) {
            None => unknown(format!("`{}` is not on PATH", agent.name)),
            Some(Err(error)) => unknown(error.to_string()),
            Some(Ok(numbers)) => {
                let version = Vec::from_iter(numbers.iter().map(u64::to_string)).join(".");
                let is_below = |other: &&str| ask::version_in(other).is_some_and(|it| numbers < it);
                let text = format!("version {}", self.version.insert(version));
                match (agent.needs.filter(is_below), is_below(&agent.tested)) {
                    (Some(needs), _) => Finding::problem(
                        "version",
                        format!("{text} is too old"),
                        format!("Update {} to {needs} or later.", agent.title),
                    ),
                    (None, true) => Finding::note(
                        "version",
                        format!("{text} is older than {}, which was tested", agent.tested),
                    ),
                    (None, false) => Finding::ok("version", format!("{text} is new enough")),
                }
            }
        };
        self.findings.push(finding);
    }

    fn check_files(&mut self, agent: &Agent, all: &[Result<Installed>], own: &str) {
        for installed in all {
            match installed {
                Ok(installed) => self.check_file(agent, installed, own),
                Err(error) => {
                    self.findings.push(Finding::problem("hooks", error, "Mend that file."))
                }
            }
        }
        let places = Vec::from_iter(all.iter().flatten().map(|it| show_path(&it.path)));
        let plugin = store_directory().map(|store| Flag::plugin(&store, agent.name));
        if all.is_empty() && plugin.is_ok_and(|it| it.is_set()) {
            self.installed = true;
            let text =
                "takeback's plugin has run here; the agent's own list says whether it is still on";
            self.findings.push(Finding::note("hooks", text));
        } else if all.is_empty() {
            let next = format!("Run `takeback install {}`.", agent.name);
            self.findings.push(Finding::problem("hooks", "not installed", next));
        } else if places.len() > 1 {
            self.findings.push(Finding::problem(
                "hooks",
                format!("hooks may run twice, from {}", places.join(" and ")),
                format!("Keep one: run `takeback uninstall {} --project`.", agent.name),
            ));
        }
    }

    fn check_file(&mut self, agent: &Agent, installed: &Installed, own: &str) {
        let place = show_path(&installed.path);
        let option = if installed.level == Level::Project { " --project" } else { "" };
        let repair = format!("Run `takeback install {}{option}`.", agent.name);
        self.findings.push(match (installed.unreadable, &*installed.missing_events) {
            (Some(what), _) => Finding::problem(
                "hooks",
                format!("{} does not read {place}, which has {what}", agent.title),
                "Make that file plain JSON.",
            ),
            _ if installed.is_outdated => {
                Finding::problem("hooks", format!("{place} is not this release's plugin"), &repair)
            }
            (_, []) => Finding::ok("hooks", format!("installed in {place}")),
            (_, missing) => Finding::problem(
                "hooks",
                format!("{place} has no hook for {}", missing.join(", ")),
                &repair,
            ),
        });
        if !installed.narrowed_events.is_empty() {
            let events = installed.narrowed_events.join(", ");
            self.findings.push(Finding::problem(
                "hooks",
                format!("a matcher in {place} limits {events} to some tools"),
                "Take it out of takeback's entry: the calls of other tools are not recorded.",
            ));
        }
        if installed.is_hand_made {
            let text = "it was set up by hand, so what it runs is not checked";
            self.findings.push(Finding::note("binary", text));
        }
        for binary in &installed.binaries {
            let path = if binary.contains('/') { Some(binary.into()) } else { on_path(binary) };
            let text = format!("runs {}", show(binary));
            self.findings.push(match path.filter(|it| is_executable(it)) {
                None => {
                    Finding::problem("binary", text + ", which is gone or cannot be run", &repair)
                }
                Some(path) if is_same(&path, own) => Finding::ok("binary", text),
                Some(_) => Finding::note("binary", text + ", which is not this takeback"),
            });
        }
    }

    fn check_trust(&mut self, agent: &Agent, program: Option<&Path>, project: &Path, own: &str) {
        let problem = |text: String, next: &str| Finding::problem("trust", text, next);
        let mut hooks = match program.map(|it| ask::codex_hooks(it, project)) {
            Some(Ok(hooks)) => hooks,
            Some(Err(error)) => {
                let text = format!("cannot ask `codex app-server` about trust: {error}");
                return self.findings.push(problem(text, agent.to_start));
            }
            None => {
                let text = "trust unknown: look with /hooks in Codex, which skips unapproved hooks";
                return self.findings.push(Finding::note("trust", text));
            }
        };
        hooks.retain(|hook| {
            let command = hook["command"].as_str().unwrap_or_default();
            entry::is_hand_made(command, agent.name) || command == entry::command(own, agent.name)
        });
        let is_trusted = |status: Option<&str>| matches!(status, Some("trusted" | "managed"));
        let untrusted = hooks.iter().filter(|it| !is_trusted(it["trustStatus"].as_str())).count();
        let disabled = hooks.iter().filter(|it| it["enabled"] == false).count();
        self.trusted = Some(!hooks.is_empty() && untrusted == 0);
        self.findings.push(if hooks.is_empty() {
            let next = "If they are a project's, start Codex there and trust the project.";
            problem("Codex does not load the hooks".into(), next)
        } else if untrusted > 0 {
            problem(format!("{} not trusted", count(untrusted, "hook")), agent.to_start)
        } else if disabled > 0 {
            let text = format!("{} switched off", count(disabled, "hook"));
            Finding::problem("enabled", text, "Start Codex, type /hooks and switch them on.")
        } else {
            Finding::ok("trust", "trusted")
        });
    }
}
