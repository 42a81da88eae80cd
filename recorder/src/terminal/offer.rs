//! A plan that was shown where nobody could be asked, as in a chat. `takeback yes` takes it up.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};

use clap::Parser;
use serde::{Deserialize, Serialize};

use super::arguments::{Arguments, Command};
use crate::base::error::{At, ErrorKind, Result};
use crate::base::places::{physical, project_of};
use crate::hosts::Caller;
use crate::journal::{Flag, store_directory};

pub(super) const HINT: &str = "`takeback yes` goes ahead with this plan";

/// Each conversation has its own.
pub(super) struct Offer(Flag);

#[derive(Serialize, Deserialize)]
struct Terms {
    directory: OsString,
    words: Vec<OsString>,
    plan: String,
}

impl Offer {
    pub fn at(directory: &Path, session: Option<&str>) -> Result<Self> {
        let caller = || Caller::of_this_process().unwrap_or_default().keys.join(" ");
        let (asker, project) =
            (session.map_or_else(caller, Into::into), project_of(&physical(directory)));
        Ok(Self(Flag::offer(&store_directory()?, &asker, &project)))
    }

    /// For the command line of this process.
    pub fn make(&self, directory: &Path, plan: String) -> Result {
        let terms = Terms { directory: directory.into(), words: env::args_os().collect(), plan };
        self.0.set()?;
        fs::write(self.0.path(), serde_json::to_vec(&terms)?).at(self.0.path())
    }

    pub fn stands(&self) -> bool {
        self.0.is_set()
    }

    pub fn withdraw(&self) {
        self.0.clear();
    }

    /// The command that was stopped, now with consent to that one plan.
    pub fn accept(&self) -> Result<Arguments> {
        let text = fs::read(self.0.path()).unwrap_or_default();
        self.withdraw();
        let none = || ErrorKind::NotFound.error("no plan is waiting; start with `takeback undo`");
        let Terms { directory, words, plan } = serde_json::from_slice(&text).map_err(|_| none())?;

        let mut arguments = Arguments::try_parse_from(words).map_err(|_| none())?;
        let Some(
            Command::Undo { options, .. }
            | Command::Redo { options, .. }
            | Command::Rewind { options, .. },
        ) = &mut arguments.command
        else {
            return Err(none());
        };
        (options.consent.yes, options.plan) = (true, Some(plan));
        arguments.directory = Some(PathBuf::from(directory));
        Ok(arguments)
    }
}
