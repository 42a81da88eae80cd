//! What `rm … &&` has surely removed for the rest of its chain.

use crate::limits::MAX_CLEARED;
use crate::shell::Shell;
use crate::shell::state::State;
use crate::syntax::{CommandKind, Pipeline};

impl Shell<'_, '_> {
    /// Runs a pipeline. If all that follows needs it to succeed, what it removes counts as cleared.
    pub(super) fn run_clearing(
        &mut self,
        pipeline: &Pipeline,
        states: Vec<State>,
        must_succeed: bool,
    ) -> Vec<State> {
        let has_function = |state: &State| state.definitions.functions.contains_key(&b"rm"[..]);
        if !must_succeed || !is_plain_rm(pipeline) || states.iter().any(has_function) {
            return self.run_pipeline(pipeline, states);
        }

        let outer = self.world.unlinks.removals.replace(Vec::new());
        let ends = self.run_pipeline(pipeline, states);
        let runs = std::mem::replace(&mut self.world.unlinks.removals, outer).unwrap_or_default();

        let in_every_run = runs.into_iter().reduce(|mut common, run| {
            common.retain(|place| run.contains(place));
            common
        });
        self.world.unlinks.cleared.extend(in_every_run.into_iter().flatten());
        self.world.unlinks.cleared.truncate(MAX_CLEARED);
        ends
    }
}

fn is_plain_rm(pipeline: &Pipeline) -> bool {
    let [only] = pipeline.stages.as_slice() else { return false };
    let CommandKind::Simple { words, .. } = &only.kind else { return false };
    !pipeline.negated && words.first().and_then(|word| word.as_bare()) == Some(b"rm")
}
