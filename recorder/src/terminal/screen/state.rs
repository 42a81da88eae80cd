//! What the screen shows, and what has been chosen on it.

use std::ops::Range;
use std::path::PathBuf;

use super::checklist::{Checklist, Row};
use super::preview::Preview;
use super::timeline::{FIRST_TURNS, Timeline};
use crate::api::review::Review;
use crate::base::error::Result;
use crate::{Id, Plan, Recorder, Request};

/// What the command line asked for.
pub(crate) struct Setting {
    pub directory: PathBuf,
    pub session: String,
    pub paths: Vec<PathBuf>,
    pub force: bool,
    pub merge: bool,
    /// A plan without conflicts goes ahead unseen.
    pub skips_plan: bool,
}

/// A plan that the person has agreed to.
pub(crate) struct Decision {
    pub plan: Plan,
    /// It comes from the checklist, and is no rewind.
    pub is_review: bool,
}

pub(crate) struct Screen<'s> {
    pub(super) recorder: &'s Recorder,
    pub(super) setting: Setting,
    pub(super) checklist: Checklist<'s>,
    pub(super) timeline: Timeline,
    pub(super) view: View,
    pub(super) is_typing: bool,
    /// Covers the view until it is answered.
    pub(super) question: Option<Question>,
    pub(super) preview: Option<(Subject, Preview)>,
    /// What went wrong with the last key.
    pub(super) complaint: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum View {
    Checklist,
    History,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Subject {
    Row(Row),
    Moment(Id),
}

pub(super) struct Question {
    pub plan: Plan,
    pub is_forced: bool,
    /// The plan's text, wrapped for this width.
    pub lines: (usize, Vec<String>),
    pub cursor: Cursor,
}

/// A place in a list, and the part of the list that is in view.
#[derive(Default)]
pub(super) struct Cursor {
    pub at: usize,
    top: usize,
    /// The rows that the last frame had room for.
    pub page: usize,
}

impl Cursor {
    pub fn step(&mut self, by: isize, length: usize) {
        self.at = self.at.saturating_add_signed(by).min(length.saturating_sub(1));
    }

    /// Scrolls no more than it takes to have the cursor in view.
    pub fn around(&mut self, page: usize, length: usize) -> Range<usize> {
        let lowest = (self.at + 1).saturating_sub(page);
        (self.top, self.page) =
            (self.top.max(lowest).min(self.at).min(length.saturating_sub(page)), page);
        self.top..length.min(self.top + page)
    }

    /// For text, in which the cursor is the first line in view.
    pub fn onward(&mut self, page: usize, length: usize) -> Range<usize> {
        (self.at, self.page) = (self.at.min(length.saturating_sub(page)), page);
        self.at..length.min(self.at + page)
    }
}

impl<'s> Screen<'s> {
    pub fn new(recorder: &'s Recorder, review: &'s mut Review, setting: Setting) -> Self {
        Self {
            recorder,
            setting,
            checklist: Checklist::new(review),
            timeline: Timeline::default(),
            view: View::Checklist,
            is_typing: false,
            question: None,
            preview: None,
            complaint: None,
        }
    }

    pub fn show_history(&mut self) -> Result {
        if self.timeline.turns == 0 {
            self.timeline.read(self.recorder, &self.setting, FIRST_TURNS)?;
        }
        self.view = View::History;
        Ok(())
    }

    pub(super) fn move_cursor(&mut self, by: isize) -> Result {
        let (checklist, timeline) = (&mut self.checklist, &mut self.timeline);
        if self.view == View::Checklist {
            checklist.cursor.step(by, checklist.rows.len());
            return Ok(());
        }
        timeline.cursor.step(by, timeline.rows.len());
        if timeline.has_more && timeline.cursor.at + 1 >= timeline.rows.len() {
            timeline.read(self.recorder, &self.setting, timeline.turns.saturating_mul(2))?;
        }
        Ok(())
    }

    /// The diff for the row under the cursor. It is worked out when it is first looked at.
    pub(super) fn preview(&mut self) -> Option<&mut Preview> {
        let subject = match self.view {
            View::Checklist => Subject::Row(self.checklist.current()?),
            View::History => Subject::Moment(self.timeline.current()?.id()),
        };
        if self.preview.as_ref().is_none_or(|(shown, _)| *shown != subject) {
            let preview = match subject {
                Subject::Row(row) => Preview::of_row(self.recorder, &self.checklist, row),
                Subject::Moment(_) => {
                    let workspace = &self.checklist.review.session.workspace;
                    Preview::of_moment(self.recorder, workspace, self.timeline.current()?)
                }
            };
            self.preview = Some((subject, preview));
        }
        self.preview.as_mut().map(|(_, preview)| preview)
    }

    /// What applying the checklist would do, or rewinding to the row under the cursor.
    pub(super) fn plan(&self, force: bool) -> Result<Option<Plan>> {
        let Setting { directory, session, paths, merge, .. } = &self.setting;
        let rewind = |id| {
            let request = Request::rewind(id).with_session(session).with_paths(paths);
            self.recorder.plan(directory, &request.with_force(force))
        };
        match self.view {
            View::Checklist => self
                .recorder
                .plan_review(
                    self.checklist.review,
                    &Request::undo().with_force(force).with_merge(*merge),
                )
                .map(Some),
            View::History => self.timeline.current().map(|it| rewind(it.id())).transpose(),
        }
    }
}
