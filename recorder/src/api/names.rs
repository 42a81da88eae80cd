//! The words for what needs the journal to be named.

use crate::Recorder;
use crate::base::error::Result;
use crate::base::text::headline;
use crate::model::{Cause, Id, Of, Step, Target};

/// An undo of an undo quotes it, and so on. A headline has room for no more than this.
const MOST_QUOTES: usize = 4;

impl Recorder {
    /// As in "t3: the start of its prompt".
    pub(super) fn title_of(&self, target: &Target) -> Result<String> {
        Ok(format!("{target}{}", self.quote(target, MOST_QUOTES)?))
    }

    /// A restore's label, too, quotes what it took back.
    pub(super) fn label_of(&self, step: &Step) -> Result<String> {
        self.label_within(step, MOST_QUOTES)
    }

    fn label_within(&self, step: &Step, depth: usize) -> Result<String> {
        match &step.cause {
            Cause::Restore { target, .. } => Ok(step.label() + &self.quote(target, depth)?),
            _ => Ok(step.label()),
        }
    }

    fn quote(&self, target: &Target, depth: usize) -> Result<String> {
        let ids = match (target, depth) {
            (Target::Ids(ids), 1..) => ids,
            (Target::Before(id), 1..) => std::slice::from_ref(id),
            _ => &[],
        };
        let text = match *ids {
            [Id(Of::Session(id))] => self
                .store
                .session(id)?
                .map(|session| format!("a conversation with {}", session.host)),
            [Id(Of::Turn(id))] => self.store.turn(id)?.map(|turn| turn.prompt),
            [Id(Of::Step(id))] => {
                self.store.step(id)?.map(|step| self.label_within(&step, depth - 1)).transpose()?
            }
            _ => None,
        };

        Ok(match text.as_deref() {
            None => String::new(),
            Some("") => ": (no prompt)".into(),
            Some(text) => format!(": {}", headline(text, 60)),
        })
    }
}
