//! Who last changed each line of a file. The field names are those of the JSON.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::lineage::Link;
use crate::Recorder;
use crate::api::history::lossy_path;
use crate::base::error::{ErrorKind, Result};
use crate::base::text::show_path;
use crate::compare::{Run, runs, text_of, why_no_text};
use crate::model::{Hash, Id, Step, StepId, StepKind};

#[derive(Serialize)]
pub(crate) struct Blame {
    #[serde(serialize_with = "lossy_path")]
    pub path: PathBuf,
    pub lines: Vec<Line>,
    /// Those that the lines name, oldest first.
    pub steps: Vec<Author>,
    pub notices: Vec<String>,
}

#[derive(Serialize)]
pub(crate) struct Line {
    /// From 1.
    pub line: usize,
    /// Without its end.
    pub text: String,
    /// `None` if it is older than the history.
    pub step: Option<Id>,
    pub turn: Option<Id>,
}

#[derive(Serialize)]
pub(crate) struct Author {
    pub id: Id,
    pub turn: Option<Id>,
    pub kind: StepKind,
    pub title: String,
    pub prompt: Option<String>,
    pub time: i64,
}

/// A line whose author is still looked for.
struct Wanted {
    /// Its place in the version that the search has reached.
    at: usize,
    /// And in the one that was asked about.
    line: usize,
}

impl Recorder {
    /// For the file as it was just after `id`, or else as it is now.
    pub(crate) fn blame_file(
        &self,
        directory: &Path,
        given: &Path,
        id: Option<Id>,
    ) -> Result<Blame> {
        let version = self.version(directory, given, id)?;
        let Some(text) = version.text() else {
            let why = why_no_text(&self.store, &version.state, &version.state);
            return Err(ErrorKind::Input.error(format!("{} has no lines: {why}", show_path(given))));
        };

        let mut notices = version.notices.clone();
        let links = self.lineage(&version.path, version.moment)?;
        let authors = self.authors(&text, &links, &mut notices)?;
        if version.workspace.horizon.0 > 0 && authors.contains(&None) {
            notices
                .push("the lines without a step may be from turns that are no longer kept".into());
        }

        let mut steps: BTreeMap<StepId, Author> = BTreeMap::new();
        let mut lines = Vec::new();
        for (index, (text, step)) in lines_of(&text).zip(authors).enumerate() {
            if let Some(id) = step.filter(|id| !steps.contains_key(id))
                && let Some(step) = self.store.step(id)?
            {
                steps.insert(id, self.author(&step)?);
            }
            lines.push(Line {
                line: index + 1,
                text: String::from_utf8_lossy(text).trim_end_matches(['\n', '\r']).into(),
                step: step.map(Id::step),
                turn: step.and_then(|id| steps.get(&id)?.turn),
            });
        }
        Ok(Blame {
            path: version.path.clone(),
            lines,
            steps: steps.into_values().collect(),
            notices,
        })
    }

    /// One for each line of `text`, which `links` have led to.
    fn authors(
        &self,
        text: &[u8],
        links: &[Link],
        notices: &mut Vec<String>,
    ) -> Result<Vec<Option<StepId>>> {
        let mut authors = vec![None; lines_of(text).count()];
        let mut wanted = Vec::from_iter((0..authors.len()).map(|line| Wanted { at: line, line }));

        // For each content, the oldest link that replaced it.
        let replaced =
            links.iter().enumerate().filter_map(|(at, it)| Some((it.before().hash()?, at)));
        let replaced: HashMap<Hash, usize> = replaced.collect();

        let (mut newer, mut next) = (text.to_vec(), 0);
        while let Some(link) = links.get(next).filter(|_| !wanted.is_empty()) {
            next += 1;

            // Lines keep their authors if a restore has brought them back, or the turn that took them.
            let earlier = link.change.after.hash().and_then(|hash| replaced.get(&hash));
            if let Some(&earlier) = earlier.filter(|&&earlier| earlier >= next)
                && (self.store.step(link.change.step)?.is_some_and(|step| step.is_restore())
                    || self.share_a_turn(link, &links[earlier])?)
            {
                next = earlier + 1;
                continue;
            } else if links.get(next).is_some_and(|twin| twin.change.is_twin_of(&link.change)) {
                continue;
            }

            // A file that a turn has removed and written anew is the same file.
            let mut before = link.before();
            if let Some(removal) = links.get(next).filter(|_| !before.exists())
                && self.share_a_turn(link, removal)?
            {
                (before, next) = (removal.before(), next + 1);
            }

            let Some(older) = text_of(&self.store, before) else {
                let why = why_no_text(&self.store, before, &link.change.after);
                let step = Id::step(link.change.step);
                notices.push(format!("the lines without a step are from {step} or before: {why}"));
                break;
            };
            for line in go_back(&mut wanted, &runs(&older, &newer)) {
                authors[line] = Some(link.change.step);
            }
            newer = older;
        }
        Ok(authors)
    }

    fn share_a_turn(&self, one: &Link, other: &Link) -> Result<bool> {
        let turn = |link: &Link| {
            Ok::<_, crate::Error>(self.store.step(link.change.step)?.and_then(|it| it.turn))
        };
        Ok(turn(one)?.is_some() && turn(one)? == turn(other)?)
    }

    fn author(&self, step: &Step) -> Result<Author> {
        let turn = step.turn.map_or(Ok(None), |turn| self.store.turn(turn))?;
        Ok(Author {
            id: Id::step(step.id),
            turn: step.turn.map(Id::turn),
            kind: step.kind(),
            title: self.label_of(step)?,
            prompt: turn.map(|turn| turn.prompt),
            time: step.time,
        })
    }
}

fn lines_of(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|&byte| byte == b'\n')
}

/// Moves `wanted` to the old side of `runs`. Takes out and gives the lines that those brought.
fn go_back(wanted: &mut Vec<Wanted>, runs: &[Run]) -> Vec<usize> {
    let (mut runs, mut ends, mut brought) = (runs.iter().peekable(), (0, 0), Vec::new());
    wanted.retain_mut(|Wanted { at, line }| {
        while let Some(passed) = runs.next_if(|run| run.new.end <= *at) {
            ends = (passed.old.end, passed.new.end);
        }

        let is_new = runs.peek().is_some_and(|run| run.new.contains(at));
        brought.extend(is_new.then_some(*line));
        *at = *at - ends.1 + ends.0;
        !is_new
    });
    brought
}
