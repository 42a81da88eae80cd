//! The one question, as far as it needs no store: who puts it, and the places that are vital.

use std::path::Path;

use super::{Event, Kind, NewCall, Reply};
use crate::base::config::WhenUnprotected;
use crate::base::places::{home, is_scannable, physical};
use crate::decide::{Danger, Harm, Surroundings, Vital, danger};
use crate::journal::Stops;
use crate::observe::measure::{children_of, size_of};
use crate::words::{AFTER_A_STOP, Loss};

/// How a question about a call would reach the user.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Asking {
    /// It cannot. The call is stopped, and passes after the user's next prompt.
    #[default]
    Stop,
    /// The host asks, and after a yes runs the call with no further hook.
    ThenRun,
    /// The host asks, and after a yes announces the call again.
    ThenRepeat,
    /// The host may not know of questions, so the call may run whatever is said.
    Unheeded,
    /// The user has agreed, or is being asked already.
    Done,
}

impl Asking {
    /// A call that gets a question is not begun.
    pub fn holds_back(self) -> bool {
        matches!(self, Self::Stop | Self::ThenRepeat)
    }
}

impl Reply {
    /// Also remembers a call that this stops.
    pub(super) fn asking(sentence: String, call: &NewCall, stops: &Stops) -> Self {
        let is_stop = call.asking == Asking::Stop;
        if let Some(command) = call.scope.command().filter(|_| is_stop) {
            stops.add(command);
        }

        Self {
            // Such a host shows the sentence in its own dialog.
            for_user: Vec::from_iter((call.asking != Asking::ThenRun).then(|| sentence.clone())),
            for_model: is_stop.then(|| AFTER_A_STOP.into()),
            question: Some(sentence),
            asking: call.asking,
        }
    }

    /// The call that this answers was not begun, and must not run.
    pub(crate) fn holds_back(&self) -> bool {
        self.question.is_some() && self.asking.holds_back()
    }

    /// Adds what was said later of the same event.
    pub(crate) fn and(mut self, mut later: Self) -> Self {
        self.for_user.append(&mut later.for_user);
        let main = if self.question.is_some() { self.clone() } else { later };
        Self { for_user: self.for_user, ..main }
    }
}

impl Event {
    /// Comes before the event is recorded, and works whatever state the store is in.
    pub fn screen(&mut self, store: Option<&Path>, policy: impl Fn() -> WhenUnprotected) -> Reply {
        let stops = Stops { store, host: &self.host, session: &self.session };
        match &mut self.kind {
            Kind::TurnStart { is_injected: false, .. } => stops.note_prompt(),
            Kind::Before(call) => return call.screen(&self.cwd, &stops, policy),
            _ => {}
        }
        Reply::default()
    }
}

impl NewCall {
    /// Asks if a vital place is in danger, and then gives up on copying it.
    pub fn screen(
        &mut self,
        cwd: &Path,
        stops: &Stops,
        policy: impl Fn() -> WhenUnprotected,
    ) -> Reply {
        let Some(command) = self.scope.command() else { return Reply::default() };
        if self.asking == Asking::Stop && stops.may_pass(command) {
            self.asking = Asking::Done;
        }
        let Some(danger) = self.danger(stops.store) else { return Reply::default() };

        let reply = match (self.asking, policy()) {
            (Asking::Done, _) => Reply::default(),
            (_, WhenUnprotected::Ask) => Reply::asking(sentence(&danger), self, stops),
            (_, WhenUnprotected::Warn) => {
                Reply { for_user: vec![sentence(&danger)], ..Reply::default() }
            }
        };

        self.is_in_question = reply.question.is_some() && self.asking == Asking::ThenRun;
        if self.is_in_question || danger.defeats_copies || danger.is_if_empty {
            self.scope.give_up(danger.is_if_empty, cwd);
        }
        self.asking = Asking::Done;
        reply
    }

    fn danger(&self, store: Option<&Path>) -> Option<Danger> {
        let (home, store) = (home().map(|home| physical(&home)), store.map(physical));
        let around = Surroundings {
            home: home.as_deref(),
            store: store.as_deref(),
            children: &children_of,
            is_systems: &|path| !is_scannable(path) && path.is_dir(),
        };
        danger(self.scope.threats(), &around)
    }
}

fn sentence(danger: &Danger) -> String {
    let name = match danger.vital {
        Vital::Root => Some("the root directory"),
        Vital::Home => Some("your home directory"),
        Vital::Store => Some("takeback's history in"),
        Vital::System => None,
    };
    let loss = loss_of([&*danger.path], danger.harm, danger.is_if_empty);
    loss.of_place(name, &danger.path, danger.is_emptied)
}

pub(super) fn loss_of<'p>(
    paths: impl IntoIterator<Item = &'p Path>,
    harm: Harm,
    is_if_empty: bool,
) -> Loss {
    let verb = match harm {
        Harm::Removal => "delete",
        Harm::Overwriting => "overwrite",
        Harm::Move => "move away",
    };
    let size = size_of(paths);
    Loss { verb, bytes: size.bytes, is_measured: size.is_whole, is_if_empty }
}
