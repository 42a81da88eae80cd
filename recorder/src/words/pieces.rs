//! What happened in a repository, as a person would say it.

use std::path::Path;

use crate::base::text::{count, headline, show, show_path, show_relative, some_of};
use crate::model::{Bytes, Key, Note, Piece, PieceChange, Stash, Value, net_pieces};

const MOST_NAMES: usize = 3;
const SUBJECT_LETTERS: usize = 50;

/// A file that shows each kind of work to be in progress, and what that is called.
const OPERATIONS: [(&str, &str); 8] = [
    ("rebase-apply/applying", "`git am`"),
    ("rebase-", "a rebase"),
    ("MERGE_HEAD", "a merge"),
    ("CHERRY_PICK_HEAD", "a cherry-pick"),
    ("REVERT_HEAD", "a revert"),
    ("sequencer", "a cherry-pick"),
    ("BISECT_LOG", "a bisection"),
    ("", "a commit's message"),
];

/// What these changes, oldest first, come to. `root` is their workspace's.
pub(crate) fn repository_sentences<'c>(
    changes: impl IntoIterator<Item = &'c PieceChange>,
    root: &Path,
) -> Vec<String> {
    let mut sentences = Vec::new();
    for (repository, pieces) in net_pieces(changes) {
        let goes_without_saying = |piece: &&Piece| match &piece.key {
            Key::Index(_) => pieces.iter().any(|other| !matches!(other.key, Key::Index(_))),
            Key::Head(_) => [&piece.before, &piece.after].contains(&&Value::Absent),
            _ => false,
        };
        let told = pieces.iter().filter(|piece| !goes_without_saying(piece));
        sentences.extend(told.map(|piece| piece_sentence(piece) + &whereabouts(&repository, root)));
    }
    sentences
}

/// The end of a sentence, for a repository other than the workspace's own.
pub(crate) fn whereabouts(repository: &Path, root: &Path) -> String {
    let place = repository.parent().filter(|_| repository.ends_with(".git")).unwrap_or(repository);
    if place == root { String::new() } else { format!(" (in {})", show_relative(place, root)) }
}

pub(crate) fn piece_name(key: &Key) -> String {
    let name = match key {
        Key::Ref(name) if key.branch().is_some() => return format!("branch {}", short(name)),
        Key::Ref(name) => return format!("tag {}", short(name)),
        Key::Registration(tree) => return format!("work tree {}", show(&tree.0)),
        Key::Head(_) => "HEAD",
        Key::Stash => "the stashes",
        Key::Submodules => "the submodules in use",
        Key::Sparse(_) => "the sparse checkout",
        Key::Index(_) => "the index",
        Key::Operation(_) => "the work in progress",
        Key::RefFolders | Key::Settings => "the repository",
    };
    name.to_owned() + &in_tree(key)
}

fn in_tree(key: &Key) -> String {
    let linked = key.tree().filter(|tree| !tree.0.is_empty());
    linked.map(|tree| format!(" in work tree {}", show(&tree.0))).unwrap_or_default()
}

pub(crate) fn piece_sentence(Piece { key, before, after, note }: &Piece) -> String {
    let sentence = match (key, before, after) {
        (Key::Ref(_), _, Value::Absent) => format!("deleted {}", piece_name(key)),
        (Key::Ref(_), Value::Absent, _) => {
            let at = note.subject.as_ref().map(|subject| format!(" at {}", quoted(subject)));
            format!("created {}{}", piece_name(key), at.unwrap_or_default())
        }
        (Key::Ref(name), ..) => moved(key, &short(name), note),
        (Key::Registration(_), Value::Absent, _) => {
            return format!("added {}", work_tree(key, after));
        }
        (Key::Registration(_), _, Value::Absent) => {
            return format!("removed {}", work_tree(key, before));
        }
        (Key::Registration(_), ..) => {
            return format!("moved, locked or unlocked {}", work_tree(key, after));
        }
        (Key::Head(_), Value::Absent, _) => format!("checked out {}", position(after)),
        (Key::Head(_), _, Value::Absent) => format!("left {}", position(before)),
        (Key::Head(_), ..) => format!("switched from {} to {}", position(before), position(after)),
        (Key::Stash, ..) => stashes(before.stashes(), after.stashes()),
        (Key::Index(_), ..) => {
            let paths = after.entries().iter().map(|(path, _)| show(&path.0));
            format!("changed what is staged for {}", some_of(paths, MOST_NAMES))
        }
        (Key::Operation(_), Value::Absent, _) => format!("began {}", operation(after)),
        (Key::Operation(_), _, Value::Absent) => format!("ended {}", operation(before)),
        (Key::Operation(_), ..) => format!("went on with {}", operation(after)),
        _ => return format!("changed {}", piece_name(key)),
    };
    sentence + &in_tree(key)
}

fn moved(key: &Key, name: &str, Note { subject, gained, lost, .. }: &Note) -> String {
    let Some(subject) = subject.as_deref().map(quoted) else {
        return format!("moved {}", piece_name(key));
    };
    match (gained, lost) {
        (1, 0) => format!("committed {subject} on {name}"),
        (2.., 0) => format!("added {} to {name}, up to {subject}", count(*gained, "commit")),
        (0, 1..) => format!("moved {name} back to {subject}"),
        _ => format!("rewrote {name}, now at {subject}"),
    }
}

fn stashes(before: &[Stash], after: &[Stash]) -> String {
    let label = |stash: &Stash| {
        let message = String::from_utf8_lossy(&stash.message.0);
        let own = message.strip_prefix("On ").and_then(|rest| rest.split_once(": "));
        quoted(own.map_or(&*message, |(_, own)| own))
    };
    let part = |verb: &str, these: &[Stash], others: &[Stash]| {
        let names =
            some_of(these.iter().filter(|stash| !others.contains(stash)).map(label), MOST_NAMES);
        (!names.is_empty()).then(|| format!("{verb} {names}"))
    };

    let parts = [part("dropped stash", before, after), part("stashed", after, before)];
    let sentence = Vec::from_iter(parts.into_iter().flatten()).join(" and ");
    if sentence.is_empty() { "reordered the stashes".into() } else { sentence }
}

fn operation(value: &Value) -> &'static str {
    let has =
        |start: &str| value.files().iter().any(|(name, _)| name.0.starts_with(start.as_bytes()));
    OPERATIONS.iter().find(|(start, _)| has(start)).map_or("some work", |(_, name)| name)
}

fn work_tree(key: &Key, value: &Value) -> String {
    let folder = value
        .file("gitdir")
        .and_then(|pointer| pointer.path().parent())
        .filter(|it| it.is_absolute());
    folder.map_or_else(|| piece_name(key), |folder| format!("work tree {}", show_path(folder)))
}

fn position(head: &Value) -> String {
    match head {
        Value::Symbolic(name) => short(name),
        other => show(other.object().unwrap_or_default().get(..7).unwrap_or_default()),
    }
}

fn short(name: &Bytes) -> String {
    let rest = ["refs/heads/", "refs/tags/"]
        .iter()
        .find_map(|start| name.0.strip_prefix(start.as_bytes()));
    show(rest.unwrap_or(&name.0))
}

fn quoted(subject: &str) -> String {
    format!("'{}'", headline(subject, SUBJECT_LETTERS))
}
