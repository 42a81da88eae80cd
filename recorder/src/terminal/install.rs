//! `takeback install` and `uninstall`.

use std::path::Path;

use clap::Args;
use clap::builder::PossibleValuesParser;
use serde_json::json;

use super::arguments::Consent;
use super::output::{complain, json, say};
use crate::base::config::Config;
use crate::base::error::{At, Error, ErrorKind, Result};
use crate::base::places::{physical, project_of};
use crate::base::text::{count, show_path, size};
use crate::journal::{purge, store_directory};
use crate::setup::install::{AGENTS, Agent, Copying, Level, Setup, upgrade_copy};
use crate::setup::neovim::{self, Switch};

#[derive(Debug, Args)]
pub(super) struct Options {
    /// Only these [default: all that are found]
    #[arg(value_name = "AGENT", value_parser = PossibleValuesParser::new(names()))]
    agents: Vec<String>,
    /// In this project's settings, instead of your own
    #[arg(long)]
    project: bool,
    #[command(flatten)]
    consent: Consent,
}

fn names() -> Vec<&'static str> {
    AGENTS.iter().map(|it| it.name).chain([neovim::NAME]).collect()
}

impl Options {
    fn level(&self) -> Level {
        if self.project { Level::Project } else { Level::User }
    }

    fn setup(&self, directory: &Path) -> Result<Setup> {
        directory.metadata().at(directory)?;
        Setup::new(self.level(), &project_of(&physical(directory)))
    }

    fn names_neovim(&self) -> bool {
        self.agents.iter().any(|name| name == neovim::NAME)
    }

    /// The Neovim sync is for all projects, so it is no part of one project's set-up.
    fn implies_neovim(&self) -> bool {
        self.agents.is_empty() && !self.project
    }

    fn chosen(&self, by_default: fn(&Agent) -> bool) -> Vec<&'static Agent> {
        let is_chosen = |agent: &&Agent| match self.agents.is_empty() {
            true => by_default(agent),
            false => self.agents.iter().any(|name| name == agent.name),
        };
        AGENTS.iter().filter(is_chosen).collect()
    }
}

fn untouched(error: Error) -> Error {
    error.during("nothing was changed")
}

pub(super) fn install(directory: &Path, options: &Options, wants_json: bool) -> Result<u8> {
    let (mut setup, agents) = (options.setup(directory)?, options.chosen(Agent::is_present));
    if agents.is_empty() && options.agents.is_empty() {
        return Err(ErrorKind::Input.error(format!(
            "no agent was found, on PATH or by its settings; name yours: takeback install {}",
            names().join("|")
        )));
    }
    agents.into_iter().try_for_each(|agent| setup.plan_install(agent)).map_err(untouched)?;
    setup.plan_copy().map_err(untouched)?;
    let sync = match options.names_neovim() {
        true => Switch::on().map_err(untouched)?,
        false => options.implies_neovim().then(Switch::offer).flatten(),
    };
    let mut next = Vec::from_iter(setup.changes().map(|it| it.agent.to_start));
    next.dedup();
    if options.project && setup.changes().any(|it| matches!(it.agent.name, "codex" | "pi")) {
        next.push("Codex and Pi read a project's settings only once you trust the project.");
    }
    next.push("`takeback doctor` checks that it all works.");
    if !wants_json && setup.changes().next().is_some() {
        say(what_is_kept()?)?;
    }
    carry_out(&setup, sync, None, options, &next, wants_json)
}

fn what_is_kept() -> Result<String> {
    // `doctor` and the hooks tell of a broken config file.
    let config = Config::of_user().unwrap_or_default();
    Ok(format!(
        "takeback will copy your agents' prompts and commands, the files of the projects they work in\n\
         (ignored ones such as .env too), and other files that their commands may change, into\n  {}\n\
         Only you can read that folder, and nothing is sent anywhere. It keeps {} of history, in about\n\
         {} at most. To leave files out, set `exclude` in {}.\n",
        show_path(&store_directory()?),
        count(config.keep_days as usize, "day"),
        size(config.max_store_size),
        Config::path().map_or("the config file".into(), |path| show_path(&path)),
    ))
}

pub(super) fn uninstall(
    directory: &Path,
    options: &Options,
    purges: bool,
    wants_json: bool,
) -> Result<u8> {
    let (mut setup, agents) = (options.setup(directory)?, options.chosen(|_| true));
    agents.into_iter().try_for_each(|agent| setup.plan_uninstall(agent)).map_err(untouched)?;
    if purges {
        setup.plan_removing_copy();
    }
    let next = [match purges {
        true => "Restart any agent that is running, or it goes on recording.",
        false => "Restart any agent that is running. What was recorded stays in the store.",
    }];
    let store = purges.then(store_directory).transpose()?.filter(|store| store.exists());
    let sync = (options.names_neovim() || options.implies_neovim()).then(Switch::off).flatten();
    carry_out(&setup, sync, store.as_deref(), options, &next, wants_json)
}

pub(super) fn upgrade_hooks() {
    match upgrade_copy() {
        Ok(true) => {
            complain("the hooks now run this release; `takeback doctor` says if they need more")
        }
        Ok(false) => {}
        Err(error) => complain(error.during("the hooks still run an earlier release")),
    }
}

fn carry_out(
    setup: &Setup,
    sync: Option<Switch>,
    purged: Option<&Path>,
    options: &Options,
    next: &[&str],
    wants_json: bool,
) -> Result<u8> {
    if !wants_json {
        show_plan(setup)?;
        sync.iter().try_for_each(|it| say(format!("Neovim: {}", it.describe())))?;
        if let Some(store) = purged {
            say(format!(
                "The store: remove {}. No undo is possible afterwards.",
                show_path(store)
            ))?;
        }
    }
    let has_work = setup.changes().next().is_some()
        || setup.copying.is_some()
        || sync.is_some()
        || purged.is_some();
    let is_applied = has_work && options.consent.is_given()?;
    if is_applied {
        setup.apply()?;
        sync.iter().try_for_each(Switch::apply)?;
        purged.into_iter().try_for_each(purge)?;
    }
    if wants_json {
        let files = Vec::from_iter(setup.edits.iter().map(|edit| {
            json!({
                "agent": edit.agent.name, "path": edit.path.to_string_lossy(),
                "action": edit.action(), "details": edit.details,
            })
        }));
        let program = setup.copying.as_ref().map(|copying| match copying {
            Copying::Make(copy) => json!({"action": "copy", "path": copy.path.to_string_lossy()}),
            Copying::Remove(copy) => {
                json!({"action": "delete", "path": copy.path.to_string_lossy()})
            }
        });
        json(&json!({
            "level": options.level(), "files": files, "program": program, "warnings": setup.warnings,
            "neovim": sync.map(|it| if it.is_on() { "on" } else { "off" }),
            "purge": purged.map(Path::to_string_lossy),
            "applied": is_applied, "next": if is_applied { next } else { &[] },
        }))?;
    } else if is_applied {
        say(format!("Done.\n  {}", next.join("\n  ")))?;
    } else if !has_work {
        say("There is nothing to change.")?;
    }
    Ok(0)
}

fn show_plan(setup: &Setup) -> Result {
    match &setup.copying {
        Some(Copying::Make(copy)) => {
            say(format!("This program: copy it to {}", show_path(&copy.path)))?;
            say("  hooks run it there, since its package may go")?;
        }
        Some(Copying::Remove(copy)) => {
            say(format!("The hooks' program: delete {}", show_path(&copy.path)))?
        }
        None => {}
    }
    for edit in &setup.edits {
        say(format!("{}: {} {}", edit.agent.title, edit.action(), show_path(&edit.path)))?;
        edit.details.iter().try_for_each(|line| say(format!("  {line}")))?;
    }
    setup.warnings.iter().try_for_each(|warning| say(format!("! {warning}")))
}
