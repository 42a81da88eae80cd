//! Finds out whether recording works, and what to do if not. It repairs and approves nothing.

mod agent;
mod ask;
mod switches;

use std::fmt::Display;
use std::path::Path;
use std::thread;

pub(crate) use agent::Checkup;
use serde::Serialize;

use super::{AGENTS, file, programs};
use crate::base::clock::{DAY, ago, now};
use crate::base::config::{Config, Watching};
use crate::base::error::{ErrorKind, Result};
use crate::base::places::{config_home, physical, project_of};
use crate::base::text::{count, show, show_path};
use crate::journal::{ErrorLog, Store, journal_in, store_directory};
use crate::setup::neovim::{self, Switch};
use crate::watcher::{self, Link};

const ERRORS_SHOWN: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Status {
    Ok,
    Note,
    Problem,
}

#[derive(Serialize)]
pub(crate) struct Finding {
    pub check: &'static str,
    pub status: Status,
    pub text: String,
    /// What to do about a problem.
    pub next: Option<String>,
}

impl Finding {
    fn ok(check: &'static str, text: impl Display) -> Self {
        Self { check, status: Status::Ok, text: text.to_string(), next: None }
    }

    fn note(check: &'static str, text: impl Display) -> Self {
        Self { status: Status::Note, ..Self::ok(check, text) }
    }

    fn problem(check: &'static str, text: impl Display, next: impl Display) -> Self {
        Self { status: Status::Problem, next: Some(next.to_string()), ..Self::ok(check, text) }
    }
}

pub(crate) struct Report {
    pub agents: Vec<Checkup>,
    /// Those about takeback itself.
    pub findings: Vec<Finding>,
}

impl Report {
    pub fn of(project: &Path) -> Result<Self> {
        let own = &programs::own_path()?;
        // Each agent's program takes its time to start.
        let agents = thread::scope(|scope| {
            let start = |agent| scope.spawn(move || Checkup::of(agent, project, own));
            let checks = Vec::from_iter(AGENTS.iter().map(start)).into_iter();
            let failed = |_| Err(ErrorKind::Input.error("a check failed"));
            checks.map(|it| it.join().unwrap_or_else(failed)).collect::<Result<_>>()
        })?;
        let mut report = Self { agents, findings: check_config() };
        if let Err(error) = report.check_store() {
            let next = "Mend that: until then, changes may not be recorded.";
            report.findings.push(Finding::problem("store", error, next));
        }
        report.findings.extend(check_watcher(project));
        report.findings.extend(neovim::is_on().then(check_neovim));
        if !report.agents.iter().any(|it| it.present) {
            let next = "Install an agent, or name yours: `takeback install AGENT`.";
            report.findings.push(Finding::problem("agents", "no agent was found", next));
        }
        Ok(report)
    }

    pub fn problems(&self) -> usize {
        let all = self.agents.iter().flat_map(|it| &it.findings).chain(&self.findings);
        all.filter(|it| it.status == Status::Problem).count()
    }

    fn check_store(&mut self) -> Result {
        let directory = store_directory()?;
        self.findings.extend(recent_errors(&ErrorLog { store: &directory }));
        file::check_writable(&journal_in(&directory))?;
        let exists = journal_in(&directory).exists();
        let store = exists.then(|| Store::open(&directory)).transpose()?;
        for checkup in &mut self.agents {
            checkup.last_fired =
                store.as_ref().map_or(Ok(None), |it| it.last_heard(checkup.agent))?;
            let finding = match checkup.last_fired {
                Some(time) => Finding::ok("fired", format!("a hook last fired {}", ago(time))),
                None => Finding::note(
                    "fired",
                    "no hook has fired yet: send it a prompt, and look again",
                ),
            };
            checkup.findings.extend(checkup.installed.then_some(finding));
        }
        let state = if exists { "is in" } else { "will be made in" };
        self.findings
            .push(Finding::ok("store", format!("the store {state} {}", show_path(&directory))));
        Ok(())
    }
}

/// Without it all is as safe, and slower, so nothing here is a problem.
fn check_watcher(project: &Path) -> Option<Finding> {
    let off =
        |why: &str| Finding::note("watcher", format!("the watcher is off, so hooks scan: {why}"));
    if let Some(why) = watcher::UNAVAILABLE {
        return Some(off(why));
    } else if Config::of_user().ok()?.watching() == Watching::Never {
        return Some(off("`watch` in the config file, or TAKEBACK_WATCH, says so"));
    }

    let Some(status) =
        Link::to(&physical(&store_directory().ok()?)).status(&project_of(&physical(project)))
    else {
        return Some(match watcher::check() {
            Ok(()) => Finding::ok("watcher", "no watcher answers now; the next prompt starts one"),
            Err(error) => off(&format!("inotify cannot be used: {error}")),
        });
    };
    let text = format!(
        "the watcher, process {}, follows {}",
        status.process,
        count(status.watches, "folder")
    );
    Some(match status.unwatched {
        None => Finding::ok("watcher", text),
        Some((place, why)) => {
            Finding::note("watcher", format!("{text}; hooks scan {}: {why}", show_path(&place.0)))
        }
    })
}

fn check_neovim() -> Finding {
    let next = "Run `takeback install neovim` again, or `takeback uninstall neovim`.";
    match Switch::on() {
        Ok(None) => Finding::ok("neovim", "changes are appended to Neovim's undo files"),
        Ok(Some(_)) => Finding::problem("neovim", "Neovim's undo settings have changed", next),
        Err(error) => Finding::problem("neovim", error, next),
    }
}

fn check_config() -> Vec<Finding> {
    let finding = |check, path: &Path, fault: Option<String>| match fault {
        Some(fault) => Finding::problem(check, fault, "Mend that file."),
        None => Finding::ok(check, format!("{} is valid", show_path(path))),
    };
    let config = Config::path()
        .filter(|it| it.exists())
        .map(|path| finding("config", &path, Config::of_user().err().map(|it| it.to_string())));
    let rules = config_home().map(|it| it.join("bashpaths/rules.toml"));
    let rules = rules.filter(|it| it.exists()).map(|path| {
        finding(
            "rules",
            &path,
            bashpaths::Rules::from_file(&path).err().map(|it| show(it.to_string())),
        )
    });
    config.into_iter().chain(rules).collect()
}

/// The last failures of the past week. Only one of the past day asks for anything.
fn recent_errors(log: &ErrorLog) -> Vec<Finding> {
    let recent = log.after(now() - 7 * DAY).into_iter().take(ERRORS_SHOWN);
    let finding = |(index, (time, message)): (usize, (i64, String))| {
        let text = format!("an error was logged {}: {}", ago(time), show(message));
        let next = format!("Mend the cause, then delete {}.", show_path(&log.path()));
        match index == 0 && time > now() - DAY {
            true => Finding::problem("errors", text, next),
            false => Finding::note("errors", text),
        }
    };
    recent.enumerate().map(finding).collect()
}
