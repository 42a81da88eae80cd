//! Tells the model what went back.

use std::collections::BTreeMap;
use std::path::Path;

use crate::base::text::{show_relative, some_of};
use crate::model::{Change, pop_and_shrink};

/// Hosts cut a note at about 10,000 characters.
const MAX_NOTE_BYTES: usize = 8000;
const MOST_GIT_SENTENCES: usize = 8;

/// `restores` has the changes of each restore that the model has not heard of, oldest first, and `in_git`
/// says what they did to repositories.
pub(crate) fn note_for_model(
    restores: Vec<Vec<Change>>,
    in_git: &[String],
    is_only_redone: bool,
    root: &Path,
) -> Option<String> {
    // What was undone and then redone is as the model remembers it.
    let mut remembered = BTreeMap::new();
    for mut changes in restores {
        changes.reverse();
        while let Some(change) = pop_and_shrink(&mut changes) {
            let first = remembered.remove(&change.path).map_or(change.before, |(first, _)| first);
            if first != change.after {
                remembered.insert(change.path, (first, change.after.exists()));
            }
        }
    }
    let git = some_of(in_git.iter().map(|it| without_tags(it)), MOST_GIT_SENTENCES);
    let git = format!(
        "In git, takeback {git}. Run `git status` and `git log` again before you rely on them."
    );
    if remembered.is_empty() {
        return (!in_git.is_empty())
            .then(|| format!("The user changed the repository's state with takeback. {git}"));
    }
    let git = if in_git.is_empty() { String::new() } else { format!("\n{git}") };

    let mut list = String::new();
    for (listed, (path, (_, exists))) in remembered.iter().enumerate() {
        let removed = if *exists { "" } else { " (removed)" };
        let line = format!("\n- {}{removed}", without_tags(&show_relative(path, root)));
        if list.len() + line.len() > MAX_NOTE_BYTES {
            list += &format!("\n- and {} more", remembered.len() - listed);
            break;
        }
        list += &line;
    }

    let (news, advice) = if is_only_redone {
        ("reversed an undo with takeback, so these files changed again", "")
    } else {
        (
            "took back changes with takeback, so these files went back to an earlier state",
            ", and do not make the same changes again unless the user asks",
        )
    };
    Some(format!(
        "The user {news}:{list}\nWhat you remember of them is out of date. \
         Read them again before you rely on them or edit them{advice}.{git}"
    ))
}

/// Hosts wrap the note in tags, which a name must not be able to close.
fn without_tags(text: &str) -> String {
    text.replace('<', "\\u{3c}")
}
