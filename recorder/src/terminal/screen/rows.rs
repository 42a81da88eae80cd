//! One row of a list as a line of the screen.

use ratatui::style::Stylize;
use ratatui::text::{Line, Span};

use super::checklist::{Checklist, Row};
use super::fit::{readable, spread, tail};
use super::timeline::Moment;
use crate::Id;
use crate::api::review::{Checked, Part};
use crate::base::clock::ago;
use crate::base::text::{count, headline};
use crate::compare::{Lines, Sign};
use crate::model::Undone;

type Spans = Vec<Span<'static>>;

pub(super) fn change(word: &'static str) -> Span<'static> {
    match word {
        "new" => word.green(),
        "del" => word.red(),
        _ => word.yellow(),
    }
}

fn counts(Lines { added, removed }: Lines) -> Spans {
    let (added, removed) = (format!("+{added}"), format!("−{removed}"));
    vec![format!(" {added:>4}").green(), format!(" {removed:>4}").red()]
}

fn marks<const N: usize>(marks: [(bool, &str); N]) -> Spans {
    marks.iter().filter(|mark| mark.0).map(|mark| format!(" {}", mark.1).magenta()).collect()
}

fn has_no_copy(part: &Part) -> bool {
    part.edit.before.unprotected().is_some()
}

impl Checklist<'_> {
    pub fn line(&self, row: Row, width: usize) -> Line<'static> {
        let in_fold = |file| usize::from(self.file(file).is_ignored);
        let depth = match row {
            Row::Ignored => 0,
            Row::File(file) => in_fold(file),
            Row::Part(file, _) => in_fold(file) + 1,
            Row::Hunk(file, ..) => in_fold(file) + 2,
        };
        let checkbox = match self.checked(row) {
            Checked::Yes => "[x]".green(),
            Checked::Partly => "[~]".yellow(),
            Checked::No => "[ ]".red(),
        };
        let arrow = match row {
            Row::Hunk(..) => " ",
            _ if self.is_open(row) => " ▾ ",
            _ => " ▸ ",
        };
        let lead = vec!["  ".repeat(depth).into(), checkbox, arrow.dim()];
        let room = width.saturating_sub(lead.iter().map(Span::width).sum());
        let (left, right) = match row {
            Row::File(file) => self.file_spans(file, room),
            Row::Part(file, part) => self.part_spans(self.part(file, part), room),
            Row::Hunk(file, part, hunk) => {
                self.hunk_spans(file, part, hunk, room).unwrap_or_default()
            }
            Row::Ignored => {
                let lines = self.ignored.iter().filter_map(|&it| self.file(it).lines).sum();
                (vec![count(self.ignored.len(), "ignored file").dim()], counts(lines))
            }
        };
        spread([lead, left].concat(), right, width)
    }

    fn file_spans(&self, place: usize, width: usize) -> (Spans, Spans) {
        let file = self.file(place);
        let has_external = file.parts.iter().any(|part| part.is_external);
        let mut right = marks([
            (file.came_and_went(), "came and went"),
            (file.parts.iter().any(has_no_copy), "no copy"),
            (file.is_observed(), "observed"),
            (file.is_external(), "you"),
            (has_external && !file.is_external(), "partly you"),
        ]);
        right.extend(match file.lines {
            _ if file.is_dir() => vec!["    folder".dim()],
            Some(lines) => counts(lines),
            None => vec!["   no diff".dim()],
        });
        let room = width.saturating_sub(4 + right.iter().map(Span::width).sum::<usize>());
        (vec![change(file.change()), " ".into(), tail(&self.names[place], room).into()], right)
    }

    fn part_spans(&self, part: &Part, width: usize) -> (Spans, Spans) {
        let title = headline(&self.review.title_of(part), width);
        let left = vec![format!("{} ", Id::step(part.step)).cyan(), title.into()];
        let right = marks([
            (has_no_copy(part), "no copy"),
            (part.is_observed(), "observed"),
            (part.is_external, "you"),
        ]);
        (left, right)
    }

    fn hunk_spans(
        &self,
        file: usize,
        part: usize,
        hunk: usize,
        width: usize,
    ) -> Option<(Spans, Spans)> {
        let comparison = self.comparison(file, part)?;
        let hunk = comparison.hunks.get(hunk)?;
        let lines = hunk.changed_lines();
        let telling = if lines.added > 0 { Sign::Added } else { Sign::Removed };
        let (_, text) = comparison.lines(hunk).find(|line| line.0 == telling)?;
        let text = readable(text.trim_ascii(), width);
        Some((vec![hunk.header().cyan(), " ".into(), text.dim()], counts(lines)))
    }
}

impl Moment {
    pub fn line(&self, width: usize) -> Line<'static> {
        let undone = |undone| {
            marks([(undone == Undone::Yes, "undone"), (undone == Undone::Partly, "partly undone")])
        };
        let (left, right) = match self {
            Self::Turn(turn) => {
                let about = format!(" {}, {}", turn.tally, ago(turn.time));
                (
                    vec![format!("{} ", turn.id).cyan(), headline(&turn.prompt, width).bold()],
                    [undone(turn.undone), vec![about.dim()]].concat(),
                )
            }
            Self::Step(step) => {
                let indent = if step.turn.is_some() { "  " } else { "" };
                let about = format!(" {}", count(step.changes.len(), "path"));
                (
                    vec![
                        format!("{indent}{} ", step.id).cyan(),
                        headline(&step.title, width).into(),
                    ],
                    [undone(step.undone), vec![about.dim()]].concat(),
                )
            }
        };
        spread(left, right, width)
    }
}
