//! Puts a plan's obstacles into words, and adds what its paths do not tell.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::Plan;
use super::Selection;
use crate::Recorder;
use crate::api::lookup::runs_takeback;
use crate::base::error::Result;
use crate::base::text::{count, headline, show_path, show_relative, some_of};
use crate::model::{Call, Change, ChangeId, Gap, Id, Key, Of, Status, StepId, Target, Turn};
use crate::observe::{database, git, processes};
use crate::plan::{Item, Move, Obstacle, Verdict};
use crate::words::{gap_sentence, install_notices, piece_name, repository_sentences};

const MOST_NAMES: usize = 3;
const MOST_COMMANDS: usize = 5;
const MOST_TURNS: usize = 20;

/// What planning has come across.
pub(super) struct Remarks {
    pub followed: Vec<Move>,
    pub carried: Vec<Move>,
    pub spared_repositories: Vec<PathBuf>,
    /// Files that go back, and of which something has been staged or committed since.
    pub staged: Vec<PathBuf>,
    pub rivals: HashMap<ChangeId, Vec<Change>>,
}

impl Recorder {
    pub(super) fn explain(
        &self,
        plan: &mut Plan,
        selection: &Selection,
        remarks: &Remarks,
    ) -> Result {
        let root = &selection.workspace.root;
        plan.title = self.title_of(&plan.target)?;

        for item in &plan.items {
            if let Verdict::Left(obstacle) | Verdict::Conflict(obstacle) = &item.verdict {
                plan.reasons.insert(item.path.clone(), self.reason(item, obstacle, remarks, root)?);
            }
        }
        for (_, gap) in selection.gaps().filter(|(_, gap)| gap.is_loss()) {
            let path = gap.places().0.first().map_or(root.clone(), |place| root.join(&place.0));
            plan.losses.insert(path, gap_sentence(gap));
        }

        let mut notices = Vec::new();
        if selection.is_elsewhere {
            notices.push(format!("This is in another workspace, {}.", show_path(root)));
        }
        for path in &selection.unmatched {
            notices.push(format!("This takes nothing back at {}.", show_relative(path, root)));
        }
        let users = plan.paths().filter(|path| selection.users_paths.contains(*path));
        let users = some_of(users.map(|path| show_relative(path, root)), MOST_NAMES);
        if !users.is_empty() {
            notices.push(format!("This also takes back your own edits to {users}."));
        }
        notices.append(&mut self.passed_over_notices(selection)?);
        for open in &selection.running {
            let is_ended = plan.interrupted.contains(&open.call.id);
            let sequel = if is_ended { " Going ahead counts it as ended." } else { "" };
            notices.push(format!("{} may still be running.{sequel}", open.call.quoted()));
        }
        notices.extend(selection.gap_notices());
        notices.extend(restart_notice(&plan.items, root));
        let files = plan.items.iter().filter(|item| item.is_written() && item.want.exists());
        notices.extend(install_notices(files.map(|item| &*item.path), root));
        notices.extend(moves_notice("This follows later renames", &remarks.followed, root));
        notices.extend(moves_notice(
            "Later edits go back with the files that were moved",
            &remarks.carried,
            root,
        ));
        notices.extend(moves_notice(
            "These were moved, and come back only if you name their old paths too",
            &selection.cut_moves,
            root,
        ));
        let spared = some_of(repository_sentences(&selection.spared_pieces, root), MOST_COMMANDS);
        if !spared.is_empty() {
            notices.push(format!("In git, this stays as it is: {spared}."));
        } else if plan
            .pieces
            .iter()
            .all(|piece| matches!(piece.item.key, Key::Index(_) | Key::Stash))
        {
            notices.extend(self.head_notice(selection)?);
        }
        let staged = some_of(remarks.staged.iter().map(|it| show_relative(it, root)), MOST_NAMES);
        if !staged.is_empty() {
            notices
                .push(format!("git keeps what has been staged or committed since for {staged}."));
        }
        for repository in remarks.spared_repositories.iter().filter(|_| plan.pieces.is_empty()) {
            let place = show_relative(repository, root);
            notices.push(format!("git's own files in {place} stay as they are."));
        }

        plan.notices = notices;
        Ok(())
    }

    fn reason(
        &self,
        item: &Item,
        obstacle: &Obstacle,
        remarks: &Remarks,
        root: &Path,
    ) -> Result<String> {
        Ok(match obstacle {
            Obstacle::ChangedSince(last) => self.blame(item, *last)?,
            Obstacle::Contested(change) => {
                let twins = remarks.rivals.get(change).into_iter().flatten();
                let names = self.name_steps(twins.map(|twin| twin.step))?;
                format!("another conversation may have changed it at the same time, with {names}")
            }
            Obstacle::RenamedAgain => {
                format!("it has been renamed again{}", self.since(&item.path)?)
            }
            Obstacle::Replacing => {
                format!("it has taken another file's place{}", self.since(&item.path)?)
            }
            Obstacle::SetAside(key) => {
                format!("the change is no longer in this file, and may be in {}", piece_name(key))
            }
            Obstacle::MovedAway(path) => {
                format!("it is now in {}, where no scan looks", show_relative(path, root))
            }
            Obstacle::WorkTreeUsed => "it belongs to a work tree that stays".into(),
            Obstacle::NoCopyFromBefore(why) => {
                format!("there is no copy from before: {}", why.text())
            }
            Obstacle::NoCopyOfNow(why) => {
                format!("what is there now would be lost for good: {}", why.text())
            }
            Obstacle::CopyMissing => {
                "its copy is missing from the store; run `takeback verify`".into()
            }
            Obstacle::WasSpecial => "it was a FIFO, a socket or a device".into(),
            Obstacle::MayBeMovedSpecial => {
                "it may be a FIFO, a socket or a device that was only moved".into()
            }
            Obstacle::LogInUse => "it has been written since; --force puts the old one back".into(),
            Obstacle::Unlisted => "what it holds was not watched, so it is not removed".into(),
            Obstacle::Occupied(path) => {
                format!("a directory that holds other files is in its place{}", self.since(path)?)
            }
            Obstacle::NoDirectory(path) => {
                format!(
                    "{} is no longer a directory{}",
                    show_relative(path, root),
                    self.since(path)?
                )
            }
            Obstacle::Respelled(path) => {
                format!("{} is in its place, and is the same name here", show_relative(path, root))
            }
            Obstacle::Remote => "it was pushed to, and a remote is never touched".into(),
            Obstacle::RepositoryUsed => "git has used this repository since".into(),
            Obstacle::RepositoryReplaced => {
                "something else is in its place; move that away first".into()
            }
        })
    }

    /// Names who has changed the item's path after the change `last`.
    fn blame(&self, item: &Item, last: ChangeId) -> Result<String> {
        let mut later = self.store.later_changes(&item.path, last)?;
        later.retain(|change| !item.changes.contains(&change.id));

        // Work that was taken back again, and the undos that did that, are seldom the cause.
        let mut standing = Vec::new();
        for change in later.iter().filter(|change| change.status != Status::Undone) {
            if self.store.step(change.step)?.is_some_and(|step| !step.is_restore()) {
                standing.push(change.step);
            }
        }
        if standing.is_empty() {
            standing.extend(later.iter().map(|change| change.step));
        }

        Ok(if standing.is_empty() {
            "it has changed since".into()
        } else {
            format!("changed since by {}", self.name_steps(standing)?)
        })
    }

    /// The end of a sentence that names who last changed `path`, if anyone did.
    fn since(&self, path: &Path) -> Result<String> {
        let Some(change) = self.store.latest_change(path)? else { return Ok(String::new()) };
        Ok(format!(", because of {}", self.name_steps([change.step])?))
    }

    /// As in "`make` in t4, you". A turn's id is there for undoing it.
    fn name_steps(&self, steps: impl IntoIterator<Item = StepId>) -> Result<String> {
        let mut names = Vec::new();
        for id in steps {
            let Some(step) = self.store.step(id)? else { continue };
            let turn = step.turn.map(|turn| format!(" in {}", Id::turn(turn)));
            let name = step.quoted() + &turn.unwrap_or_default();
            if !names.contains(&name) {
                names.push(name);
            }
        }
        Ok(some_of(names, MOST_NAMES))
    }

    fn passed_over_notices(&self, selection: &Selection) -> Result<Vec<String>> {
        let mut notices = Vec::new();
        for turn in selection.passed_over.iter().take(MOST_TURNS) {
            let (calls, gaps) = self.calls_of(selection, turn)?;
            // With nothing to undo, only what may have gone unseen is news.
            let was_watched = calls.iter().any(|call| !call.only_reads);
            let is_news = !selection.steps.is_empty() || was_watched;
            let is_asking = !was_watched && turn.end.is_none();
            if !is_news || is_asking {
                continue;
            }

            let prompt = headline(&turn.prompt, 40);
            let ran = match some_of(calls.iter().map(Call::quoted), MOST_COMMANDS) {
                commands if commands.is_empty() => commands,
                commands => format!(" It ran {commands}."),
            };
            let id = Id::turn(turn.id);
            notices.push(format!(
                "This passes over {id} (\"{prompt}\"), in which nothing is to be taken back.{ran}"
            ));
            notices.extend(gaps.iter().map(|gap| format!("In {id}, {}.", gap_sentence(gap))));
        }

        if let more @ 1.. = selection.passed_over.len().saturating_sub(MOST_TURNS) {
            notices.push(format!("It also passes over {} before those.", count(more, "turn")));
        }
        Ok(notices)
    }

    /// Oldest first, and their gaps. Those that only read count if there are no others.
    fn calls_of(&self, selection: &Selection, turn: &Turn) -> Result<(Vec<Call>, Vec<Gap>)> {
        let (mut calls, mut gaps) = (Vec::new(), Vec::new());
        for step in self.store.steps(selection.workspace.id, Some(turn.id))? {
            calls.extend(step.call().cloned());
            gaps.extend(step.gaps);
        }
        for quiet in self.store.quiet_calls(turn.id)? {
            calls.push(quiet.call);
            gaps.extend(quiet.gaps);
        }
        let open = self.store.open_calls()?.into_iter().filter(|open| open.turn == turn.id);
        calls.extend(open.map(|open| open.call));

        calls.retain(|call| !runs_takeback(call));
        if calls.iter().any(|call| !call.only_reads) {
            calls.retain(|call| !call.only_reads);
        }
        calls.sort_by_key(|call| call.id);
        calls.dedup_by_key(|call| call.id);
        gaps.dedup();
        Ok((calls, gaps))
    }

    /// For a move that is not among what is taken back, such as the user's own commit.
    fn head_notice(&self, selection: &Selection) -> Result<Option<String>> {
        let Some(first) = selection.steps.iter().find(|step| step.call().is_some()) else {
            return Ok(None);
        };

        let has_whole_turns = match &selection.target {
            Target::Ids(ids) => !ids.iter().any(|id| matches!(id.0, Of::Step(_))),
            Target::Before(_) | Target::Review => false,
        };
        let turn = first.turn.filter(|_| has_whole_turns && !first.is_late());
        let at_its_start =
            turn.map_or(Ok(None), |turn| self.store.turn(turn))?.and_then(|turn| turn.head);
        let then = at_its_start.or_else(|| first.call()?.head.clone());

        let heads = then.zip(git::head(&selection.workspace.root));
        Ok(heads.filter(|(then, now)| then != now).map(|(then, now)| {
            format!("git's HEAD has moved from {then} to {now}. It stays there.")
        }))
    }
}

impl Selection {
    /// A sentence for each gap, with the first command that has it.
    pub(crate) fn gap_notices(&self) -> Vec<String> {
        let (mut said, mut notices) = (Vec::new(), Vec::new());
        for (step, gap) in self.gaps() {
            if !said.contains(&gap) {
                let cause = step.call().map_or("your own changes".into(), Call::quoted);
                notices.push(format!("In {cause}, {}.", gap_sentence(gap)));
                said.push(gap);
            }
        }
        notices
    }
}

/// A program goes on with a database that has been removed, and what it writes there is lost.
fn restart_notice(items: &[Item], root: &Path) -> Option<String> {
    let written = || items.iter().filter(|item| item.is_written());
    let coming: Vec<&Item> = written().filter(|item| database::has_pages(&item.want)).collect();
    let removed = if coming.is_empty() { HashSet::new() } else { processes::removed_but_open() };
    let is_removed = |path: &Path| {
        removed.contains(path)
            || database::companions(path).iter().any(|other| removed.contains(other))
    };
    let detached = coming.iter().copied().filter(|item| is_removed(&item.path));

    let has_place =
        |item: &&Item| !item.now.exists() && item.path.parent().is_some_and(Path::is_dir);
    let may_move_back = coming.iter().any(has_place);
    let going = written()
        .filter(|item| !may_move_back && !item.want.exists() && database::has_pages(&item.now));
    let going = going.filter(|item| database::is_open_database(&item.path));

    let names =
        some_of(detached.chain(going).map(|item| show_relative(&item.path, root)), MOST_NAMES);
    (!names.is_empty()).then(|| {
        format!("Restart the program that has {names} open, or what it writes next is lost.")
    })
}

fn moves_notice(what: &str, moves: &[Move], root: &Path) -> Option<String> {
    let arrow = |Move { from, to }: &Move| {
        format!("{} → {}", show_relative(from, root), show_relative(to, root))
    };
    (!moves.is_empty())
        .then(|| format!("{what}: {}.", some_of(moves.iter().map(arrow), MOST_NAMES)))
}
