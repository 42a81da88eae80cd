//! Who made a change.

use std::path::Path;

use crate::model::{CallId, Life, OpenCall, Reach, SessionId, Watch};

/// A call that has been silent for this long may have died with its agent.
const OVERDUE_SECONDS: i64 = 10 * 60;

/// A path that differs from what was known.
pub(crate) struct Sighting<'s> {
    pub path: &'s Path,
    /// Something was known to be there.
    pub was_known: bool,
    /// Something is there now.
    pub is_there: bool,
    pub is_ignored: bool,
    /// When it changed, or else when that was seen.
    pub time: i64,
    /// The directories whose last scan would have seen it.
    pub scanned_from: &'s [&'s Path],
    /// If it is a piece of a repository's state: the directories from which git would change it.
    pub git_in: Option<&'s [&'s Path]>,
}

/// The event during which it was seen.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Moment {
    /// `None` for a person's command.
    pub session: Option<SessionId>,
    /// The call whose after-hook this is.
    pub returning: Option<CallId>,
    /// A new prompt has come, and nothing said when the agent stopped working on the last.
    pub is_after_silence: bool,
    /// The conversation's calls that are over lack a hook, so they may not have run in this interval.
    pub lacks_a_hook: bool,
}

impl Moment {
    pub fn after_silence(is_after_silence: bool) -> Self {
        Self { is_after_silence, ..Self::default() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Author {
    /// It is no change: nobody knows what was there before, as when an ignore rule has changed.
    FirstSight,
    /// The `suspects` could have made it too, but are not known to have been running.
    User { suspects: Vec<CallId> },
    /// One call, or one for each of the conversations that cannot be told apart.
    Calls(Vec<Claim>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Claim {
    pub call: CallId,
    pub is_named: bool,
}

/// How well a call explains a change, from worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    JobScanned,
    JobNamedTree,
    Scanned,
    JobNamedEntry,
    Named,
}

/// How a call stands to a change that it watches.
struct Standing<'s> {
    open: &'s OpenCall,
    strength: Strength,
    is_named: bool,
    /// It is not known to have been running.
    is_doubtful: bool,
    /// It gets a twin of the change if another conversation wins it.
    contests: bool,
}

/// `calls` are all that are open, oldest first.
pub(crate) fn author(sighting: &Sighting, calls: &[OpenCall], moment: Moment) -> Author {
    let mut ranked: Vec<Standing> =
        calls.iter().filter_map(|open| standing(open, sighting, moment)).collect();
    ranked.sort_by_key(|Standing { open, strength, is_doubtful, .. }| {
        let is_returning = moment.returning == Some(open.call.id);
        std::cmp::Reverse((!is_doubtful, *strength, is_returning, open.call.id))
    });

    let Some(best) = ranked.first().filter(|best| !best.is_doubtful) else {
        let suspects: Vec<CallId> = ranked.iter().map(|suspect| suspect.open.call.id).collect();
        let was_watched = !suspects.is_empty() && !moment.lacks_a_hook;
        let is_news = sighting.was_known || !sighting.scanned_from.is_empty() || was_watched;
        return if is_news { Author::User { suspects } } else { Author::FirstSight };
    };

    // Within a conversation the best call will do, since an undo of the turn takes them all.
    let needed = best.strength.min(Strength::JobNamedEntry);
    let (mut sessions, mut claims) = (Vec::new(), Vec::new());
    for Standing { open, strength, is_named, contests, .. } in ranked {
        if strength >= needed && contests && !sessions.contains(&open.session) {
            sessions.push(open.session);
            claims.push(Claim { call: open.call.id, is_named });
        }
    }
    Author::Calls(claims)
}

fn standing<'s>(open: &'s OpenCall, sighting: &Sighting, moment: Moment) -> Option<Standing<'s>> {
    let is_returning = moment.returning == Some(open.call.id);
    if open.life.is_abandoned() && !is_returning {
        return None;
    }

    let named = match sighting.git_in {
        Some(places) => {
            let mut watches = places.iter().flat_map(|place| watches_at(&open.watches, place));
            watches.any(|watch| watch.reach == Reach::Repository).then_some(Reach::Entry)
        }
        None => named_reach(&open.watches, sighting.path, sighting.was_known),
    };
    let is_overdue = sighting.time - open.time > OVERDUE_SECONDS;
    let is_unlikely = named.is_some_and(|reach| {
        let mut places = open.unlikely.iter().map(|place| &place.0);
        places
            .any(|it| sighting.path == it || reach != Reach::Entry && sighting.path.starts_with(it))
    });
    if is_unlikely && is_overdue {
        return None;
    }

    let is_unlikely = is_unlikely || open.only_removes && sighting.is_there && !is_returning;

    let scans = sighting.scanned_from.iter().flat_map(|root| watches_at(&open.watches, root));
    let scan = scans.map(|watch| watch.reach).filter(|reach| reach.is_scan()).max();
    let strength = match (named, open.life.is_job()) {
        (None, _) if scan.is_none() => return None,
        (None, true) => Strength::JobScanned,
        (None, false) => Strength::Scanned,
        (Some(Reach::Entry), true) => Strength::JobNamedEntry,
        (Some(_), true) => Strength::JobNamedTree,
        (Some(_), false) => Strength::Named,
    };

    let is_own_conversation = moment.session == Some(open.session);
    let is_vouched_for = is_returning || is_own_conversation && !moment.is_after_silence;
    let is_doubtful = match named {
        _ if moment.lacks_a_hook && is_own_conversation && open.life == Life::Foreground => true,
        _ if is_unlikely => true,
        // The user is at work again, so only its own return speaks for it.
        None if open.life == Life::Subagent && open.is_late => !is_returning,
        _ if is_vouched_for => false,
        Some(_) if open.life.is_job() => false,
        // To name a repository says little about which of its pieces will change.
        Some(_) if sighting.git_in.is_none() => is_overdue,
        _ => is_overdue || is_own_conversation,
    };

    // Only its return shows that the call ran at all.
    let has_said_so = named.is_some() || scan == Some(Reach::Worktree) && !sighting.is_ignored;
    let is_named = has_said_so && is_returning && open.life.is_at_work();
    // Otherwise a dead agent would block all others.
    let contests = !(is_doubtful && is_overdue || is_unlikely);
    Some(Standing { open, strength, is_named, is_doubtful, contests })
}

fn watches_at<'w>(watches: &'w [Watch], path: &'w Path) -> impl Iterator<Item = &'w Watch> {
    let start = watches.partition_point(|watch| *watch.path < *path);
    watches.iter().skip(start).take_while(move |watch| watch.path == path)
}

/// Whether the call said that it may change `path`, and that was looked at before it began.
pub(crate) fn names(open: &OpenCall, path: &Path, was_known: bool) -> bool {
    named_reach(&open.watches, path, was_known).is_some()
}

fn named_reach(watches: &[Watch], path: &Path, was_known: bool) -> Option<Reach> {
    // An entry is looked at by its name, even in a directory that cannot be listed.
    let has = |reach| watches_at(watches, path).any(|watch| watch.reach == reach);
    if has(Reach::Entry) && !has(Reach::Blind) {
        return Some(Reach::Entry);
    }

    let (mut found, mut child) = (None, None);
    for above in path.ancestors() {
        for watch in watches_at(watches, above) {
            let covers = match watch.reach {
                Reach::Blind if child.is_some() || !was_known => return None,
                Reach::Entry => child.is_none(),
                Reach::Tree | Reach::WholeTree => true,
                Reach::Children => child.is_some_and(|child| watch.matches(child)),
                Reach::Scan | Reach::Worktree | Reach::Blind | Reach::Repository => false,
            };
            found = found.or(covers.then_some(watch.reach));
        }
        child = Some(above);
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Call, Place, StepId};

    /// As in "a job entry": the conversation, the life, and how it watches /p/src/f.
    fn open_call(text: &str, number: i64) -> OpenCall {
        let words: Vec<&str> = text.split(' ').collect();
        let life = match words[1] {
            "call" | "rm" => Life::Foreground,
            "subagent" | "late-subagent" => Life::Subagent,
            "job" | "server" => Life::Background,
            _ => Life::Abandoned(StepId(0)),
        };
        let watch = |word: &&str| match *word {
            "entry" => Watch::new("/p/src/f", Reach::Entry),
            "other" => Watch::new("/p/src/g", Reach::Entry),
            "tree" => Watch::new("/p/src", Reach::Tree),
            "blind" => Watch::new("/p/src", Reach::Blind),
            "worktree" => Watch::new("/p", Reach::Worktree),
            "repository" => Watch::new("/p", Reach::Repository),
            "scan" => Watch::new("/p", Reach::Scan),
            pattern => Watch { pattern: pattern.into(), ..Watch::new("/p/src", Reach::Children) },
        };
        let mut watches: Vec<Watch> = words[2..].iter().map(watch).collect();
        watches.sort();

        let call = Call { id: CallId(number), ..Call::default() };
        OpenCall {
            call,
            session: session(words[0]),
            life,
            watches,
            is_late: words[1] == "late-subagent",
            only_removes: words[1] == "rm",
            unlikely: Vec::from_iter((words[1] == "server").then(|| Place("/p/src".into()))),
            ..OpenCall::default()
        }
    }

    fn session(letter: &str) -> SessionId {
        SessionId(letter.as_bytes()[0].into())
    }

    /// `event` is a conversation or "person", then any of a returning call's number, "silence",
    /// "denied", "git", "overdue", "ignored", "gone" and "unscanned".
    fn verdict(calls: &str, event: &str) -> String {
        let calls = calls.split_terminator(", ").zip(1..);
        let calls: Vec<OpenCall> = calls.map(|(text, number)| open_call(text, number)).collect();
        let words: Vec<&str> = event.split(' ').collect();
        let moment = Moment {
            session: (words[0] != "person").then(|| session(words[0])),
            returning: words.iter().find_map(|word| word.parse().ok()).map(CallId),
            is_after_silence: words.contains(&"silence"),
            lacks_a_hook: words.contains(&"denied"),
        };
        let top = [Path::new("/p")];
        let is_scanned = !words.contains(&"unscanned");
        let sighting = Sighting {
            path: Path::new("/p/src/f"),
            was_known: is_scanned,
            is_there: !words.contains(&"gone"),
            is_ignored: words.contains(&"ignored"),
            time: if words.contains(&"overdue") { 3600 } else { 5 },
            scanned_from: &[Path::new("/p")][..usize::from(is_scanned)],
            git_in: words.contains(&"git").then_some(&top[..]),
        };

        let claim = |claim: &Claim| {
            format!("{} {}", if claim.is_named { "named" } else { "observed" }, claim.call.0)
        };
        match author(&sighting, &calls, moment) {
            Author::FirstSight => "no change".into(),
            Author::User { suspects } if suspects.is_empty() => "you".into(),
            Author::User { suspects } => format!("you or {}", suspects[0].0),
            Author::Calls(claims) => Vec::from_iter(claims.iter().map(claim)).join(" and "),
        }
    }

    #[test]
    fn each_change_has_its_author() {
        for (calls, event, expected) in [
            ("", "a", "you"),
            ("", "a unscanned", "no change"),
            ("a call other", "a 1", "you"),
            ("a call entry", "a 1", "named 1"),
            ("a call entry", "a 1 unscanned", "named 1"),
            ("a call f*", "a 1", "named 1"),
            ("a call g*", "a 1", "you"),
            ("a call tree blind", "a 1 unscanned", "no change"),
            ("a call scan", "a 1", "observed 1"),
            ("a call scan", "a 1 unscanned", "no change"),
            ("a call worktree", "a 1", "named 1"),
            ("a call worktree", "a 1 ignored", "observed 1"),
            // A repository's state.
            ("a call repository", "a 1 git", "named 1"),
            ("a call repository", "a 1", "you"),
            ("a call tree", "a 1 git", "you"),
            ("a call scan", "a 1 git", "observed 1"),
            ("a call repository, b call scan", "b 2 git", "observed 1"),
            // It has not returned.
            ("a call entry", "a", "observed 1"),
            ("a call scan", "person", "observed 1"),
            ("a call scan", "a overdue", "observed 1"),
            ("a call scan", "b overdue", "you or 1"),
            ("a call entry", "person overdue", "you or 1"),
            ("a call scan", "a silence", "you or 1"),
            ("a call entry", "a silence", "observed 1"),
            ("a call repository", "a silence git", "you or 1"),
            ("a subagent scan", "a silence", "you or 1"),
            ("a late-subagent scan", "a", "you or 1"),
            ("a late-subagent scan", "a 1", "observed 1"),
            ("a late-subagent entry", "a", "observed 1"),
            ("a call entry", "a denied", "you or 1"),
            ("a call entry", "a denied unscanned", "no change"),
            ("a rm tree", "a gone", "observed 1"),
            ("a rm tree", "a", "you or 1"),
            ("a rm tree", "a 1", "named 1"),
            ("a rm tree, b call scan", "b 2", "observed 2"),
            ("a abandoned entry", "a", "you"),
            ("a abandoned scan", "a 1", "observed 1"),
            // Jobs.
            ("a job entry", "b overdue", "observed 1"),
            ("a job scan", "a", "observed 1"),
            ("a job scan", "a silence", "you or 1"),
            ("a job scan, a call scan", "a 2", "observed 2"),
            ("a job tree, b call scan", "b 2", "observed 2"),
            ("a job entry, b call scan", "b 2", "observed 1"),
            ("a job entry, a call entry", "a 2", "named 2"),
            // A job that was to format /p/src on its way to a server.
            ("a server tree", "a", "you or 1"),
            ("a server tree", "a overdue", "you"),
            ("a server tree, a call scan", "a 2", "observed 2"),
            ("a server tree, b call scan", "b 2", "observed 2"),
            ("a server tree entry", "a overdue", "observed 1"),
            // Calls that overlap.
            ("a call entry, b call scan", "b 2", "observed 1"),
            ("a call entry, a call entry", "a 1", "named 1"),
            ("a call entry, b call tree", "a 1", "named 1 and observed 2"),
            ("a call scan, b call scan", "b 2", "observed 2 and observed 1"),
            ("a call scan, b call scan", "a silence", "observed 2 and observed 1"),
            ("a call scan, b call scan", "b 2 overdue", "observed 2"),
            ("a job entry, b call entry", "b 2", "named 2 and observed 1"),
        ] {
            assert_eq!(verdict(calls, event), expected, "[{calls}] seen by [{event}]");
        }
    }
}
