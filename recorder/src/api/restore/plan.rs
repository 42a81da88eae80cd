//! Gathers what planning needs to know, and holds its result.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::Request;
use super::Selection;
use super::explain::Remarks;
use super::follow::{mark_moved, moved_out_of_sight};
use super::pieces::PlannedPiece;
use super::present::Present;
use crate::Recorder;
use crate::base::error::Result;
use crate::journal::state_as_bytes;
use crate::model::{
    CallId, Change, ChangeId, Content, Edit, File, Hash, Life, Reach, SessionId, State, Status,
    StepId, Target, Verb, Watch, Workspace, bytes, edits,
};
use crate::plan::{
    self, Followed, Item, Items, Obstacle, Rules, carry_later_edits, follow_spellings,
    spare_work_tree,
};

/// What a restore would do. Nothing is written until it is given to [`Recorder::apply`].
///
/// It displays as text for a person, and serializes as the JSON of `takeback undo --json`.
#[derive(Debug, Default)]
pub struct Plan {
    pub(super) workspace: Option<Workspace>,
    pub(super) session: Option<SessionId>,
    pub(super) verb: Verb,
    pub(super) target: Target,
    /// In the order of the paths' bytes.
    pub(super) items: Vec<Item>,
    /// By repository.
    pub(super) pieces: Vec<PlannedPiece>,
    /// The repositories that are left as they are, although the steps changed them.
    pub(super) spared_repositories: HashSet<PathBuf>,
    /// The steps with gaps that are losses.
    pub(super) losing_steps: Vec<StepId>,
    /// The calls that it counts as ended.
    pub(super) interrupted: Vec<CallId>,
    /// The earlier restores among what is taken back, oldest first.
    pub(super) restores: Vec<StepId>,
    /// The changes that count as undone, and whose results it brings back.
    pub(super) revived: Vec<ChangeId>,
    /// The workspace's last step when it was made.
    pub(super) last_step: StepId,
    /// What the request was limited to.
    pub(super) paths: Vec<PathBuf>,
    /// The changes of which only some hunks or paths are taken back.
    pub(super) partial: HashSet<ChangeId>,
    /// The paths to which it has followed a rename.
    pub(super) followed: HashSet<PathBuf>,
    pub(super) is_forced: bool,
    pub(super) writes_markers: bool,
    /// The conversation's own agent asked for it, and so needs no note.
    pub(crate) is_agents_own: bool,

    pub(super) title: String,
    /// Why each item that falls short, or conflicts, does so.
    pub(super) reasons: HashMap<PathBuf, String>,
    /// What has changed and is in no item, by where that is.
    pub(super) losses: BTreeMap<PathBuf, String>,
    pub(super) notices: Vec<String>,
}

impl Plan {
    /// Whether it would write nothing.
    pub fn is_empty(&self) -> bool {
        !self.items.iter().any(Item::is_written)
            && !self.pieces.iter().any(|piece| piece.item.is_written())
    }

    /// Whether later changes are in the way, so that it cannot be applied.
    pub fn has_conflicts(&self) -> bool {
        self.items.iter().any(Item::is_conflict)
            || self.pieces.iter().any(|piece| piece.item.is_conflict())
    }

    /// Whether all that is known to have changed would go back.
    pub fn is_exact(&self) -> bool {
        self.losses.is_empty()
            && self.pieces.iter().all(|piece| piece.reason.is_none())
            && !self.items.iter().any(|item| item.falls_short() || item.is_conflict())
    }

    /// The paths that it would write or remove.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.items.iter().filter(|item| item.is_written()).map(|item| &*item.path)
    }

    /// Two plans have the same id if they would do the same. See [`Request::with_plan`].
    pub fn id(&self) -> String {
        let mut hasher = blake3::Hasher::new();
        hasher.update(format!("{:?} {:?}", self.verb, self.losing_steps).as_bytes());

        // A log that grows does not make a plan another.
        for item in self.items.iter().filter(|item| !item.is_log) {
            hasher
                .update(&(bytes(&item.path).len() as u64).to_le_bytes())
                .update(bytes(&item.path));
            hasher.update(&[u8::from(item.is_written()), u8::from(item.is_conflict())]);
            for change in &item.changes {
                hasher.update(&change.0.to_le_bytes());
            }
            for state in [&item.now, &item.want] {
                hasher.update(&state_as_bytes(state));
            }
        }
        for PlannedPiece { repository, item, .. } in &self.pieces {
            hasher.update(format!("{repository:?} {item:?}").as_bytes());
        }
        hasher.finalize().to_hex()[..12].into()
    }

    /// Whether it has anything to write, or to record as taken back.
    pub(crate) fn has_work(&self) -> bool {
        !self.items.is_empty() || !self.pieces.is_empty() || !self.losses.is_empty()
    }
}

impl Recorder {
    /// Works out a restore, for the workspace that `directory` is in.
    pub fn plan(&self, directory: impl AsRef<Path>, request: &Request) -> Result<Plan> {
        let plan = match self.select(directory.as_ref(), request)? {
            Some(mut selection) => {
                let edits = edits(std::mem::take(&mut selection.changes));
                self.plan_edits(&selection, edits, request)?
            }
            None => Plan::default(),
        };
        request.check(&plan)?;
        Ok(plan)
    }

    /// `edits` are sorted as [`edits`] sorts them. Of `request`, only the ways with conflicts count.
    pub(crate) fn plan_edits(
        &self,
        selection: &Selection,
        mut edits: Vec<Edit>,
        request: &Request,
    ) -> Result<Plan> {
        let workspace = &selection.workspace;
        let is_rewind = selection.verb == Verb::Rewind;
        let Followed { moves: followed, obstacles } =
            if is_rewind { Followed::default() } else { self.follow(workspace, &mut edits)? };
        follow_spellings(&mut edits, &Present::new(&self.store));

        self.copy_current(
            workspace,
            edits.iter().map(|edit| Watch::new(&edit.path, Reach::Entry)),
        )?;
        self.find_missing_copies(&mut edits)?;
        let present = Present::new(&self.store);
        let carried = if is_rewind { Vec::new() } else { carry_later_edits(&mut edits, &present)? };

        let rivals = self.rivals(&edits)?;
        let contested = rivals.keys().map(|&change| (change, Obstacle::Contested(change)));
        let rules = Rules {
            is_rewind,
            force: request.force,
            writes_markers: request.writes_markers,
            partial: selection.partial.clone(),
            blocked: contested.chain(obstacles).collect(),
        };
        let (later_git, moved_away) = match selection.verb {
            Verb::Undo => (
                self.later_git(selection, &edits)?,
                moved_out_of_sight(&edits, &workspace.root, &present),
            ),
            Verb::Redo | Verb::Rewind => Default::default(),
        };
        let Items { mut items, spared_repositories } = plan::items(edits, &present, &rules)?;
        mark_moved(&mut items, moved_away);
        later_git.iter().for_each(|git| git.mark_set_aside(&mut items));

        // What goes back for one conversation has gone back for the other.
        for item in items.iter_mut().filter(|item| !rivals.is_empty() && !item.is_conflict()) {
            let twins = item.changes.iter().filter_map(|change| rivals.get(change)).flatten();
            item.changes.extend(Vec::from_iter(twins.map(|twin| twin.id)));
        }

        let pieces = self.plan_pieces(selection, &items, request)?;
        for top in pieces.iter().filter_map(PlannedPiece::staying_folder) {
            spare_work_tree(&mut items, &top);
        }

        let is_interrupted =
            |life, session| life == Life::Foreground && Some(session) == selection.session;
        let interrupted =
            selection.running.iter().filter(|open| is_interrupted(open.life, open.session));
        let losses = selection.gaps().filter(|(_, gap)| gap.is_loss());
        let mut plan = Plan {
            workspace: Some(workspace.clone()),
            session: selection.session,
            verb: selection.verb,
            target: selection.target.clone(),
            pieces,
            spared_repositories: selection
                .spared_pieces
                .iter()
                .map(|change| change.repository.clone())
                .collect(),
            partial: selection.partial.clone(),
            revived: self.revived(&items)?,
            items,
            losing_steps: losses.map(|(step, _)| step.id).collect(),
            interrupted: interrupted.map(|open| open.call.id).collect(),
            restores: selection
                .steps
                .iter()
                .filter(|step| step.is_restore())
                .map(|step| step.id)
                .collect(),
            last_step: self.store.last_step(workspace.id)?,
            paths: selection.paths.clone(),
            followed: followed.iter().map(|moved| moved.to.clone()).collect(),
            is_forced: request.force,
            writes_markers: request.writes_markers,
            ..Plan::default()
        };

        let staged = later_git.iter().flat_map(|git| git.staged(&plan)).collect();
        let remarks = Remarks { followed, carried, spared_repositories, staged, rivals };
        self.explain(&mut plan, selection, &remarks)?;
        Ok(plan)
    }

    /// A change is undone with nothing written if a later one has cancelled it. It stands again
    /// when that one goes.
    fn revived(&self, items: &[Item]) -> Result<Vec<ChangeId>> {
        let mut revived = Vec::new();
        for item in items.iter().filter(|item| item.is_written()) {
            let Some(&first) = item.changes.first() else { continue };
            let past = self.store.undone_past(&item.path, first)?;
            if past.first().is_some_and(|last| last.after == item.want) {
                let cancelled = past.iter().take_while(|change| change.after != item.now);
                let undone = cancelled.filter(|change| change.status == Status::Undone);
                revived.extend(undone.map(|change| change.id));
            }
        }
        Ok(revived)
    }

    /// For each change that other conversations share, their twins that stay.
    fn rivals(&self, edits: &[Edit]) -> Result<HashMap<ChangeId, Vec<Change>>> {
        let mut rivals = HashMap::new();
        for edit in edits.iter().filter(|edit| edit.is_contested) {
            for &id in &edit.changes {
                let mut twins = self.store.twins_of(id)?;
                twins.retain(|twin| {
                    twin.status != Status::Undone && !edit.changes.contains(&twin.id)
                });
                rivals.extend((!twins.is_empty()).then_some((id, twins)));
            }
        }
        Ok(rivals)
    }

    /// A file that had no copy may have one now, perhaps under the name that it was moved to.
    fn find_missing_copies(&self, edits: &mut [Edit]) -> Result {
        if edits.iter().all(|edit| edit.before.uncopied().or(edit.after.uncopied()).is_none()) {
            return Ok(());
        }

        let mut by_print: HashMap<u64, Hash> = HashMap::new();
        for edit in edits.iter() {
            let known = self.store.known(&edit.path)?;
            by_print.extend(known.and_then(|known| Some((known.print(), known.state.hash()?))));
        }

        for state in edits.iter_mut().flat_map(|edit| [&mut edit.before, &mut edit.after]) {
            if let State::File(File { content, .. }) = state
                && let Content::Watched(print, _) = content
                && let Some(hash) = by_print.get(print)
            {
                *content = Content::Kept(*hash);
            }
        }
        Ok(())
    }
}
