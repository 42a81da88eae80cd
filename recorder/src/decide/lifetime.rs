//! What becomes of an open call when a turn of its conversation ends or begins.

use crate::model::{Life, OpenCall, Reach};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    /// The reply is finished. If the host `is_busy`, background commands or subagents go on.
    Stop { is_busy: bool },
    /// The user has stopped the agent. Some hosts do not stop its commands.
    Interrupt { commands_go_on: bool },
    /// The user has sent the next prompt.
    Prompt,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fate {
    Over,
    /// It stays as it is.
    GoesOn,
    /// From now on, only what it named is its work.
    Job(Life),
    /// See [`Life::Abandoned`].
    Abandoned,
}

/// `has_processes` says whether some that the call left behind are still running.
pub(crate) fn fate(open: &OpenCall, ending: Ending, has_processes: bool) -> Fate {
    let names_something = open.watches.iter().any(|watch| watch.reach < Reach::Scan);
    let is_command = open.call.command().is_some();

    match (open.life, ending) {
        (Life::Lingering, _) if has_processes && names_something => Fate::Job(Life::Lingering),
        (Life::Lingering, _) | (_, Ending::Stop { is_busy: false }) => Fate::Over,
        (Life::Background, _) => Fate::Job(Life::Background),
        (Life::Foreground, Ending::Interrupt { commands_go_on: true })
            if is_command && names_something =>
        {
            Fate::Job(Life::Lingering)
        }
        (Life::Foreground, Ending::Prompt) | (Life::Subagent, Ending::Interrupt { .. }) => {
            Fate::Abandoned
        }
        // No end of the turn has said that it goes on.
        (Life::Subagent, Ending::Prompt) if !open.is_late => Fate::Abandoned,
        // It may still get to write before it dies.
        (Life::Foreground, Ending::Interrupt { .. }) if names_something => Fate::Abandoned,
        (Life::Foreground, _) => Fate::Over,
        (Life::Subagent | Life::Abandoned(_), _) => Fate::GoesOn,
    }
}

#[test]
fn each_call_has_its_fate() {
    use Fate::{Abandoned, GoesOn, Job, Over};
    use Life::{Background, Foreground, Lingering, Subagent};

    use crate::model::{StepId, Title, Watch};

    let endings = [
        Ending::Stop { is_busy: false },
        Ending::Stop { is_busy: true },
        Ending::Interrupt { commands_go_on: false },
        Ending::Interrupt { commands_go_on: true },
        Ending::Prompt,
    ];
    let (lingers, background) = (Job(Lingering), Job(Background));
    for (life, reach, has_processes, expected) in [
        (Foreground, Reach::Entry, false, [Over, Over, Abandoned, lingers, Abandoned]),
        (Foreground, Reach::Scan, false, [Over, Over, Over, Over, Abandoned]),
        (Subagent, Reach::Scan, false, [Over, GoesOn, Abandoned, Abandoned, Abandoned]),
        (Background, Reach::Scan, false, [Over, background, background, background, background]),
        (Lingering, Reach::Entry, true, [lingers; 5]),
        (Lingering, Reach::Entry, false, [Over; 5]),
        (Lingering, Reach::Scan, true, [Over; 5]),
        (Life::Abandoned(StepId(1)), Reach::Scan, false, [Over, GoesOn, GoesOn, GoesOn, GoesOn]),
    ] {
        let mut open =
            OpenCall { life, watches: vec![Watch::new("/p", reach)], ..Default::default() };
        open.call.title = Title::Command("work".into());

        let fates = endings.map(|ending| fate(&open, ending, has_processes));
        assert_eq!(fates, expected, "{life:?} with {reach:?}");
    }
}
