//! The pane that shows the diff of the row under the cursor. Only the lines in view are made into text.

use std::ops::Range;
use std::rc::Rc;

use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};

use super::checklist::{Checklist, Row};
use super::fit::{readable, window};
use super::rows::change;
use super::state::Cursor;
use super::timeline::Moment;
use crate::base::text::{count, show, show_relative};
use crate::compare::{Comparison, Hunk, Sign, change_word, why_no_text};
use crate::journal::Store;
use crate::model::{State, Workspace};
use crate::{Id, Recorder};

/// Of a turn or a step in the history. The other paths are only listed.
const MOST_DIFFS: usize = 20;

enum Block {
    Text(Vec<Span<'static>>),
    Hunk(Rc<Comparison>, usize),
}

#[derive(Default)]
pub(super) struct Preview {
    pub title: String,
    /// Each with the line at which it starts.
    blocks: Vec<(usize, Block)>,
    pub length: usize,
    pub cursor: Cursor,
    /// The columns that are out of view on the left.
    pub pan: usize,
}

impl Preview {
    pub fn of_row(recorder: &Recorder, list: &Checklist, row: Row) -> Self {
        let (mut preview, store) = (Self::default(), &recorder.store);
        let in_step = |file: usize, part| {
            format!("{} in {}", list.names[file], Id::step(list.part(file, part).step))
        };
        match row {
            Row::File(file) => {
                let parts = &list.file(file).parts;
                preview.title = format!("{}, {}", list.names[file], count(parts.len(), "step"));
                for (first, last) in parts.first().into_iter().zip(parts.last()) {
                    preview.add_diff(store, &first.edit.before, &last.edit.after);
                }
            }
            Row::Part(file, place) => {
                let part = list.part(file, place);
                preview.title = in_step(file, place);
                preview.add_quote(&list.review.title_of(part));
                preview.add_diff(store, &part.edit.before, &part.edit.after);
            }
            Row::Hunk(file, part, hunk) => {
                preview.title = format!("{}, hunk {}", in_step(file, part), hunk + 1);
                list.comparison(file, part).inspect(|it| preview.add_hunk(it, hunk));
            }
            Row::Ignored => {
                preview.title = "ignored by git".into();
                for &file in &list.ignored {
                    let name = format!(" {}", list.names[file]);
                    preview.add_text(vec![change(list.file(file).change()), name.into()]);
                }
            }
        }
        preview
    }

    pub fn of_moment(recorder: &Recorder, workspace: &Workspace, moment: &Moment) -> Self {
        let (store, id) = (&recorder.store, moment.id());
        let mut preview = Self { title: id.to_string(), ..Self::default() };
        let (quote, gaps) = match moment {
            Moment::Turn(turn) => (&turn.prompt, &[][..]),
            Moment::Step(step) => (&step.title, &step.gaps[..]),
        };
        preview.add_quote(quote);
        gaps.iter().for_each(|gap| preview.add_note(gap));
        let edits = recorder.edits_of(workspace, id);
        let edits =
            edits.inspect_err(|error| preview.add_note(&error.to_string())).unwrap_or_default();
        for (place, edit) in edits.iter().filter(|edit| edit.before != edit.after).enumerate() {
            let word = change(change_word(edit.before.exists(), edit.after.exists()));
            let name = format!(" {}", show_relative(&edit.path, &workspace.root));
            preview.add_text(vec![word, name.bold()]);
            if place < MOST_DIFFS {
                preview.add_diff(store, &edit.before, &edit.after);
            }
        }
        preview
    }

    fn add_text(&mut self, spans: Vec<Span<'static>>) {
        self.blocks.push((self.length, Block::Text(spans)));
        self.length += 1;
    }

    fn add_note(&mut self, note: &str) {
        self.add_text(vec![show(note).magenta()]);
    }

    /// A command or a prompt, in full.
    fn add_quote(&mut self, text: &str) {
        for line in text.trim().lines() {
            self.add_text(vec!["│ ".dim(), readable(line.as_bytes(), line.len()).into()]);
        }
    }

    fn add_hunk(&mut self, comparison: &Rc<Comparison>, place: usize) {
        let Some(hunk) = comparison.hunks.get(place) else { return };
        self.blocks.push((self.length, Block::Hunk(comparison.clone(), place)));
        self.length += 1 + hunk.old.len() + hunk.runs.iter().map(|run| run.1.len()).sum::<usize>();
    }

    fn add_diff(&mut self, store: &Store, before: &State, after: &State) {
        let (old, new, start) = (describe(before), describe(after), self.length);
        let is_text = |state: &State| state.file().is_some() || !state.exists();
        if old != new && (before.exists() && after.exists() || !is_text(before) || !is_text(after))
        {
            self.add_note(&format!("{old} → {new}"));
        }
        let Some(comparison) = Comparison::of(store, before, after).map(Rc::new) else {
            return self.add_note(&format!("No diff: {}.", why_no_text(store, before, after)));
        };
        (0..comparison.hunks.len()).for_each(|place| self.add_hunk(&comparison, place));
        if self.length == start {
            self.add_note(if before == after { "It ends as it began." } else { "An empty file." });
        }
    }

    pub fn lines(&self, range: Range<usize>, width: usize) -> Vec<Line<'static>> {
        let first = self.blocks.partition_point(|(start, _)| *start <= range.start);
        let mut lines = Vec::new();
        for (start, block) in self.blocks.iter().skip(first.saturating_sub(1)) {
            let wanted = range.start.saturating_sub(*start)..range.end.saturating_sub(*start);
            match block {
                _ if wanted.is_empty() => break,
                Block::Text(spans) => lines.push(window(spans.clone(), self.pan, width).into()),
                Block::Hunk(comparison, place) => {
                    let hunk = &comparison.hunks[*place];
                    lines.extend((wanted.start == 0).then(|| hunk.header().cyan().into()));
                    let wanted = wanted.start.saturating_sub(1)..wanted.end - 1;
                    lines.extend(self.hunk_lines(comparison, hunk, wanted, width));
                }
            }
        }
        lines
    }

    fn hunk_lines(
        &self,
        comparison: &Comparison,
        hunk: &Hunk,
        wanted: Range<usize>,
        width: usize,
    ) -> Vec<Line<'static>> {
        let line = |(place, (sign, line))| {
            let style = match sign {
                Sign::Same => Style::new(),
                Sign::Removed => Style::new().red(),
                Sign::Added => Style::new().green(),
            };
            let marked = pair_at(hunk, place).and_then(|pair| {
                let pieces = |it: &(Sign, Vec<(bool, &[u8])>)| -> Vec<_> {
                    it.1.iter().map(|&(is_marked, piece)| (is_marked, piece.len())).collect()
                };
                comparison.marked_lines(&pair).iter().find(|it| it.0 == sign).map(pieces)
            });
            let ((mut text, end), mut spans) = (split_end(line), Vec::new());
            for (is_marked, length) in marked.unwrap_or(vec![(false, text.len())]) {
                let piece = text.split_off(..length.min(text.len())).unwrap_or_default();
                let style = if is_marked { style.reversed() } else { style };
                spans.push(Span::styled(readable(piece, self.pan + width), style));
            }
            spans.extend((sign != Sign::Same).then(|| end.dim()));
            let mut spans = window(spans, self.pan, width.saturating_sub(1));
            spans.insert(0, Span::styled(sign.letter().to_string(), style));
            Line::from(spans)
        };
        comparison.lines(hunk).enumerate().take(wanted.end).skip(wanted.start).map(line).collect()
    }
}

/// The changed line at `place` and its counterpart, as a hunk of their own, so that words are marked
/// only in view.
fn pair_at(hunk: &Hunk, place: usize) -> Option<Hunk> {
    let mut added_before = 0;
    for (removed, added) in &hunk.runs {
        let within = place.checked_sub(removed.start - hunk.old.start + added_before)?;
        if within < removed.len() + added.len() {
            let offset = within.checked_sub(removed.len()).unwrap_or(within);
            let (old, new) = (removed.clone().nth(offset)?, added.clone().nth(offset)?);
            let (old, new) = (old..old + 1, new..new + 1);
            return Some(Hunk { runs: vec![(old.clone(), new.clone())], old, new });
        }
        added_before += added.len();
    }
    None
}

/// A line's text, and what to say of its end, which may be all that changed.
fn split_end(line: &[u8]) -> (&[u8], &'static str) {
    match line {
        [text @ .., b'\r', b'\n'] => (text, "\\r"),
        [text @ .., b'\n'] => (text, ""),
        text => (text, " (no newline)"),
    }
}

fn describe(state: &State) -> String {
    match state {
        State::Absent => "nothing".into(),
        State::File(file) => format!("file, mode {:o}", file.mode),
        State::Dir { mode, .. } => format!("folder, mode {mode:o}"),
        State::Link(..) => "symlink".into(),
        State::Special => "FIFO, socket or device".into(),
    }
}
