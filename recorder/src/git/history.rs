//! Whether others rely on the commits that a branch would lose.

use std::collections::HashSet;

use super::Repository;
use crate::base::error::Result;
use crate::model::Bytes;

/// More branches at one time are not asked about.
const MOST_ROOTS: usize = 64;

/// Why some commits have to stay.
pub(crate) enum Claim {
    /// To this remote branch.
    Pushed(String),
    /// By this one.
    BuiltOn(String),
}

impl Repository {
    /// For moving `branch` from `now` to `want`, or deleting it. `older` are the other branches' tips
    /// as they were at the step, and `rivals` those that have been set since, with their names.
    pub fn claim_on(
        &self,
        branch: &Bytes,
        [now, want]: [Option<&str>; 2],
        older: &[&str],
        rivals: &[(String, &str)],
    ) -> Result<Option<Claim>> {
        let Some(now) = now else { return Ok(None) };
        let (own, roots) = self.commits(now, want.iter().chain(older))?;
        for (name, tip) in rivals.iter().filter(|(_, tip)| !own.contains(*tip)) {
            if self.reaches(tip, now, &own) {
                return Ok(Some(Claim::BuiltOn(name.clone())));
            }
        }
        if let Some(remote) = self.pushed_to("refs/remotes", now, &own, &roots)? {
            return Ok(Some(Claim::Pushed(remote)));
        }

        // What another branch had before may have been pushed as part of this one.
        let Some(want) = want else { return Ok(None) };
        let (all, roots) = self.commits(now, [&want])?;
        let name = String::from_utf8_lossy(&branch.0).replacen("refs/heads", "refs/remotes/*", 1);
        Ok(self.pushed_to(&name, now, &all, &roots)?.map(Claim::Pushed))
    }

    /// Those that `tip` has and `others` lack, and the first among them.
    fn commits<'o>(
        &self,
        tip: &str,
        others: impl IntoIterator<Item = &'o &'o str>,
    ) -> Result<(HashSet<String>, Vec<String>)> {
        let input = others.into_iter().map(|id| format!("^{id}")).chain([tip.into()]);
        let lines = self
            .git()
            .words("rev-list --ignore-missing --parents --stdin")
            .input_lines(input)
            .lines()?;

        let all: HashSet<String> =
            lines.iter().filter_map(|line| line.split(' ').next()).map(Into::into).collect();
        let first =
            lines.iter().filter(|line| line.split(' ').skip(1).all(|parent| !all.contains(parent)));
        let roots = first
            .filter_map(|line| line.split(' ').next())
            .take(MOST_ROOTS)
            .map(Into::into)
            .collect();
        Ok((all, roots))
    }

    /// Whether `tip` has one of `commits`, which `now` has too.
    fn reaches(&self, tip: &str, now: &str, commits: &HashSet<String>) -> bool {
        let bases =
            || self.git().args(["merge-base", "--all", tip, now]).lines().unwrap_or_default();
        !commits.is_empty() && bases().iter().any(|base| commits.contains(base))
    }

    /// Commits that only came from a remote may go again.
    fn pushed_to(
        &self,
        pattern: &str,
        now: &str,
        commits: &HashSet<String>,
        roots: &[String],
    ) -> Result<Option<String>> {
        if roots.is_empty() {
            return Ok(None);
        }
        let contains = roots.iter().map(|root| format!("--contains={root}"));
        let listing = self
            .git()
            .args(["for-each-ref", "--format=%(refname) %(symref)"])
            .args(contains)
            .args([pattern]);

        for remote in listing.lines()?.iter().filter_map(|line| line.strip_suffix(' ')) {
            let log = self
                .git()
                .words("log --walk-reflogs --format=%H%x20%gs")
                .args([remote, "--"])
                .lines()?;
            let is_fetch = |why: &str| {
                ["fetch", "pull", "clone", "remote"].iter().any(|verb| why.starts_with(verb))
            };
            let last_push =
                log.iter().filter_map(|line| line.split_once(' ')).find(|(_, why)| !is_fetch(why));
            // A clone leaves no log, and nor does git if it is told to keep none.
            let is_unlogged = log.is_empty() && !self.keeps_logs();
            if is_unlogged || last_push.is_some_and(|(tip, _)| self.reaches(tip, now, commits)) {
                return Ok(Some(remote.trim_start_matches("refs/remotes/").into()));
            }
        }
        Ok(None)
    }

    fn keeps_logs(&self) -> bool {
        self.git()
            .words("config --type=bool core.logAllRefUpdates")
            .lines()
            .map_or(true, |lines| lines != ["false"])
    }
}
