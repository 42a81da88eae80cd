//! The two hooks around a call.

use std::path::Path;

use super::{Call, Gaps, Occasion, notes};
use crate::Recorder;
use crate::clock::now;
use crate::disk::git;
use crate::error::Result;
use crate::store::{Flag, Life, OpenCall, Reach, Session, Step, StepKind, Watch};
use crate::text::show_relative;

impl Recorder {
    pub(super) fn begin_call(&self, session: &Session, call: Call) -> Result<Vec<String>> {
        let (store, workspace) = (&self.store, &session.workspace);
        let flag = Flag::open_call(&store.directory, &session.host, &session.key, &call.id);
        if flag.is_set() && !call.may_have_twin {
            // The id has come round again, so its last use is over.
            self.settle(
                session,
                false,
                |it| it.step.session == Some(session.id) && it.key == call.id,
                || Ok(()),
            )?;
        }
        flag.set()?;
        let is_complete = call.scope.is_complete();
        let (watches, mut sentences) = call.scope.watches(&workspace.root);
        let occasion =
            Occasion { workspace, session: Some(session.id), after: None, is_bounded: true };
        let warnings = self.observe(&watches, occasion, |gaps, open| {
            let head = git::head(&workspace.root);
            let turn = match store.current_turn(session.id)? {
                Some(turn) => turn,
                None => store.add_turn(session.id, "", head.as_deref())?,
            };
            for scan in watches.iter().filter(|watch| watch.reach.is_scan()) {
                store.use_workspace(&scan.path)?;
            }
            sentences.extend(notes::blind_spots(&gaps, &workspace.root));
            let step = Step {
                id: 0,
                workspace: workspace.id,
                session: Some(session.id),
                turn: Some(turn),
                kind: StepKind::Call,
                tool: call.tool,
                title: call.title,
                time: now(),
                head,
                is_complete,
                gaps: sentences.iter().flat_map(|it| [it, "\n"]).collect(),
            };
            let mut watches = watches.clone();
            watches.extend(gaps.blind.keys().map(|path| Watch::new(path, Reach::Blind)));
            self.tell_once(session, notes::losses(&gaps, &workspace.root));
            let (key, life, leaves_a_job) = (call.id, call.life, call.leaves_a_job);
            store.add_call(
                &OpenCall { id: 0, key, flag, life, leaves_a_job, step, watches },
                open,
            )?;
            Ok(notes::unprotected("cannot be protected", &gaps.uncopied, &workspace.root))
        })?;
        self.tell_once(session, sentences);
        Ok(warnings)
    }

    pub(super) fn end_call(
        &self,
        session: &Session,
        key: &str,
        goes_on: bool,
        stray: Option<&Path>,
    ) -> Result<Vec<String>> {
        let (store, workspace) = (&self.store, &session.workspace);
        let is_it = |call: &OpenCall| call.step.session == Some(session.id) && call.key == key;
        let Some(OpenCall { id, watches, step: Step { id: earlier, .. }, .. }) =
            store.open_calls()?.into_iter().find(is_it)
        else {
            let flag = Flag::open_call(&store.directory, &session.host, &session.key, key);
            let was_missed = flag.is_set();
            flag.clear();
            return Ok(Vec::from_iter(was_missed.then(|| {
                "the last call was not protected: its snapshot did not finish".to_owned()
            })));
        };
        let occasion =
            Occasion { workspace, session: Some(session.id), after: Some(id), is_bounded: true };
        self.observe(&watches, occasion, |gaps, calls| {
            let Some(call) = calls.iter_mut().find(|call| call.id == id) else {
                return Ok(Vec::new());
            };
            // What other hooks saw while it ran was not late after all.
            for mut change in if earlier == 0 { Vec::new() } else { store.changes(earlier)? } {
                if !change.is_named && call.life < Life::Lingering && call.names(&change.path, true)
                {
                    change.is_named = true;
                    store.update_change(&change)?;
                }
            }
            let mut warnings = self.note_blindness(call, &gaps, &workspace.root)?;
            if let Some(path) = stray {
                warnings.extend(self.note_stray(call, path, &workspace.root)?);
            }
            match goes_on {
                true => store.set_life(id, Life::Background)?,
                false if call.leaves_a_job => store.set_life(id, Life::Lingering)?,
                false => store.close_call(call)?,
            }
            warnings.extend(notes::losses(&gaps, &workspace.root));
            Ok(warnings)
        })
    }

    /// Adds to the call's step what has gone out of sight since it began.
    pub(super) fn note_blindness(
        &self,
        call: &mut OpenCall,
        gaps: &Gaps,
        root: &Path,
    ) -> Result<Vec<String>> {
        let is_watched = |path: &Path| {
            call.watches.iter().any(|it| it.reach != Reach::Blind && path.starts_with(&it.path))
        };
        let is_new = |path: &Path| {
            !call.watches.iter().any(|it| it.reach == Reach::Blind && it.path == path)
        };
        let blind = gaps.blind.iter().filter(|(path, _)| is_watched(path) && is_new(path));
        let blind = blind.map(|(path, skip)| (path.clone(), *skip)).collect();
        let sentences = notes::blind_spots(&Gaps { blind, ..Gaps::default() }, root);
        for sentence in &sentences {
            self.store.add_gap(self.store.step_for(call)?, sentence)?;
        }
        Ok(sentences)
    }

    /// Adds to the call's step that its write to `path` was missed, unless a scan has found it.
    fn note_stray(&self, call: &mut OpenCall, path: &Path, root: &Path) -> Result<Option<String>> {
        let step = self.store.step_for(call)?;
        if self.store.changes(step)?.iter().any(|change| *change.path == *path) {
            return Ok(None);
        }
        let sentence = format!(
            "{} was written in place of the file that the call named, and cannot be taken back",
            show_relative(path, root)
        );
        self.store.add_gap(step, &sentence)?;
        Ok(Some(sentence))
    }
}
