//! Lays a frame out from top to bottom: heading, list, diff, footer.

use std::ops::Range;

use ratatui::buffer::Buffer;
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use super::fit::{spread, tail, window, wrap};
use super::state::{Question, Screen, View};
use crate::api::review::Checked;
use crate::base::text::count;

type Lines = Vec<Line<'static>>;

/// With fewer rows than this between heading and footer, the list gets them all.
const ROWS_FOR_A_DIFF: usize = 6;

impl Screen<'_> {
    pub(super) fn draw(&mut self, buffer: &mut Buffer) {
        let (width, height) = (buffer.area.width.into(), usize::from(buffer.area.height));
        let mut footer = self.footer(width);
        footer.truncate(height / 2);
        let room = height.saturating_sub(1 + footer.len());
        let mut lines = match &mut self.question {
            Some(question) => question.draw(width, room),
            None => self.view_lines(width, room),
        };
        lines.resize(height - footer.len(), Line::default());
        for (row, line) in (0..buffer.area.height).zip(lines.iter().chain(&footer)) {
            buffer.set_line(0, row, line, buffer.area.width);
        }
    }

    fn heading(&self, width: usize) -> Line<'static> {
        let review = &self.checklist.review;
        if self.view == View::History {
            return vec!["History".bold(), "  newest first".into()].into();
        }
        let right = match review.files.iter().filter(|it| it.checked() != Checked::Yes).count() {
            0 => " checked is kept".dim(),
            files => format!(" {} to revert", count(files, "file")).yellow(),
        };
        let in_git: String =
            review.repository.iter().map(|sentence| format!("; {sentence}")).collect();
        spread(
            vec!["Review".bold(), format!("  {}{in_git}", review.tally).into()],
            vec![right],
            width,
        )
    }

    fn view_lines(&mut self, width: usize, room: usize) -> Lines {
        let length = match self.view {
            View::Checklist => self.checklist.rows.len(),
            View::History => self.timeline.rows.len(),
        };
        let page = if room < ROWS_FOR_A_DIFF { room } else { length.clamp(1, room / 2) };
        let cursor = match self.view {
            View::Checklist => &mut self.checklist.cursor,
            View::History => &mut self.timeline.cursor,
        };
        let (at, range, mut lines) = (cursor.at, cursor.around(page, length), Vec::new());
        let mut heading = self.heading(width);
        if length > page {
            let place = format!(" {}/{length}", at + 1);
            heading = self.heading(width.saturating_sub(place.len() + 1));
            heading.spans.extend([" ".into(), place.dim()]);
        }
        lines.push(heading);
        lines.extend(range.map(|place| self.list_line(place, place == at, width)));
        lines.extend((length == 0).then(|| self.why_empty().dim().into()));
        if let Some(page) = room.checked_sub(page + 1)
            && let Some(preview) = self.preview()
        {
            let range = preview.cursor.onward(page, preview.length);
            let panned = (preview.pan > 0).then(|| format!(" from column {}", preview.pan + 1));
            let place = position(&range, preview.length) + &panned.unwrap_or_default();
            lines.push(rule(&preview.title, &place, width));
            lines.append(&mut preview.lines(range, width));
        }
        lines
    }

    fn list_line(&self, place: usize, is_current: bool, width: usize) -> Line<'static> {
        let width = width.saturating_sub(2);
        let mut line = match self.view {
            View::Checklist => self.checklist.line(self.checklist.rows[place], width),
            View::History => self.timeline.rows[place].line(width),
        };
        line.spans.insert(0, if is_current { "> " } else { "  " }.into());
        if is_current { line.to_string().reversed().into() } else { line }
    }

    fn why_empty(&self) -> &'static str {
        match self.view {
            View::History => "  No changes are recorded.",
            View::Checklist if self.checklist.filter.is_empty() => "  Nothing is left to review.",
            View::Checklist => "  No path matches the filter.",
        }
    }

    fn footer(&self, width: usize) -> Lines {
        let complaint = self.complaint.iter().flat_map(|text| wrap(text, width));
        let mut lines: Lines = complaint.map(|text| text.red().bold().into()).collect();
        let filter = &self.checklist.filter;
        let is_filtered = self.view == View::Checklist && self.question.is_none();
        if self.is_typing || is_filtered && !filter.is_empty() {
            let text = tail(filter, width.saturating_sub(2));
            let caret = if self.is_typing { " ".reversed() } else { "".into() };
            lines.push(vec!["/".bold(), text.into(), caret].into());
        }
        let mut line = Line::default();
        for (key, action) in self.hints() {
            if line.width() > 0 && line.width() + key.width() + 1 + action.width() > width {
                lines.push(std::mem::take(&mut line));
            }
            line.spans.extend([key.bold(), format!(" {action}  ").dim()]);
        }
        lines.push(line);
        lines
    }
}

impl Question {
    fn draw(&mut self, width: usize, room: usize) -> Lines {
        if self.lines.0 != width {
            let mut text = format!("{:#}", self.plan);
            // In a long plan, what is in the way would be out of sight.
            if let Some(conflicts) = text.find("\nIn the way:\n") {
                let last = text.split_off(conflicts + 1);
                text = format!("{last}\n{text}");
            }
            self.lines = (width, text.lines().flat_map(|line| wrap(line, width)).collect());
        }
        let (lines, range) = (&self.lines.1, self.cursor.onward(room, self.lines.1.len()));
        let heading = match self.plan.has_conflicts() {
            true => "Conflict: later changes build on this. Nothing is written.".red(),
            false if !self.plan.is_exact() => "Not all of this can be taken back.".yellow(),
            false => "Nothing is written until you go ahead.".into(),
        };
        let heading =
            spread(vec![heading.bold()], vec![position(&range, lines.len()).dim()], width);
        let text = lines.iter().take(range.end).skip(range.start).cloned().map(Line::from);
        std::iter::once(heading).chain(text).collect()
    }
}

/// Which lines are in view, unless all are.
fn position(range: &Range<usize>, length: usize) -> String {
    match range.len() < length {
        true => format!(" {}–{} of {length}", range.start + 1, range.end),
        false => String::new(),
    }
}

fn rule(title: &str, place: &str, width: usize) -> Line<'static> {
    let title = tail(title, width.saturating_sub(place.width() + 6));
    let rest = "─".repeat(width.saturating_sub(title.width() + place.width() + 4));
    let spans: Vec<Span> = vec!["── ".dim(), title.bold(), format!(" {rest}{place}").dim()];
    window(spans, 0, width).into()
}
