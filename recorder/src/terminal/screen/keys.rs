//! What each key does, and the footer that says so.

use ratatui::crossterm::event::KeyCode::{self, *};
use ratatui::crossterm::event::{KeyEvent, KeyModifiers};

use super::state::{Cursor, Decision, Question, Screen, View};
use crate::Plan;
use crate::base::error::Result;
use crate::base::text::show;

const PAN_COLUMNS: isize = 20;

pub(super) enum Next {
    Stay,
    /// Something else may have written to the terminal, as a progress bar does.
    Repaint,
    Suspend,
    Leave,
    Decide(Box<Decision>),
}

/// How far a key moves in a list that shows `page` rows.
fn distance(key: KeyCode, page: usize) -> Option<isize> {
    let page = page.max(1).cast_signed();
    Some(match key {
        Up | Char('k') => -1,
        Down | Char('j') => 1,
        PageUp => -page,
        PageDown => page,
        Home | Char('g') => isize::MIN,
        End | Char('G') => isize::MAX,
        _ => return None,
    })
}

impl Screen<'_> {
    /// Each key that works now, with what it does.
    pub(super) fn hints(&self) -> Vec<(&'static str, &'static str)> {
        let (moving, diff) = (("↑↓ j k", "move"), [("J K d u", "scroll diff"), ("< >", "pan")]);
        match &self.question {
            Some(question) => {
                let answer = match question.plan.has_conflicts() {
                    true => (!question.is_forced).then_some(("f", "overwrite what is in the way")),
                    false => question.plan.has_work().then_some(("y", "go ahead")),
                };
                answer.into_iter().chain([("esc", "back"), ("↑↓ j k", "scroll")]).collect()
            }
            None if self.is_typing => vec![("enter", "keep the filter"), ("esc", "clear it")],
            None if self.view == View::History => {
                let own = [("enter", "rewind to just after this"), ("tab", "review")];
                [&[moving][..], &own, &[("esc", "leave")], &diff].concat()
            }
            None => {
                let escape =
                    if self.checklist.filter.is_empty() { "leave" } else { "clear filter" };
                let choosing =
                    [("space", "toggle"), ("a", "all"), ("n", "none"), ("enter", "open")];
                let rest = [("/", "filter"), ("y", "apply"), ("esc", escape), ("tab", "history")];
                [&[moving][..], &choosing, &rest, &diff].concat()
            }
        }
    }

    pub(super) fn press(&mut self, key: KeyEvent) -> Next {
        self.complaint = None;
        let next = match key.code {
            Char('c') if key.modifiers == KeyModifiers::CONTROL => Ok(Next::Leave),
            Char('z') if key.modifiers == KeyModifiers::CONTROL => Ok(Next::Suspend),
            Char('l') if key.modifiers == KeyModifiers::CONTROL => Ok(Next::Repaint),
            _ if !(key.modifiers - KeyModifiers::SHIFT).is_empty() => Ok(Next::Stay),
            key if self.question.is_some() => self.answer(key),
            key if self.is_typing => self.edit_filter(key),
            key => self.press_in_view(key),
        };
        next.unwrap_or_else(|error| {
            self.complaint = Some(show(error.to_string()));
            Next::Repaint
        })
    }

    pub(super) fn paste(&mut self, text: &str) {
        if self.is_typing {
            self.checklist.set_filter(self.checklist.filter.clone() + &show(text.trim()));
        }
    }

    fn edit_filter(&mut self, key: KeyCode) -> Result<Next> {
        let mut filter = self.checklist.filter.clone();
        match key {
            Char(letter) => filter += &show(letter.to_string()),
            Backspace => self.is_typing = filter.pop().is_some(),
            Enter => self.is_typing = false,
            Esc => (self.is_typing, filter) = (false, String::new()),
            _ => return self.move_cursor(distance(key, 1).unwrap_or(0)).map(|()| Next::Stay),
        }
        self.checklist.set_filter(filter);
        Ok(Next::Stay)
    }

    fn press_in_view(&mut self, key: KeyCode) -> Result<Next> {
        let list = &mut self.checklist;
        let page =
            if self.view == View::History { &self.timeline.cursor } else { &list.cursor }.page;
        match (self.view, key) {
            _ if let Some(by) = distance(key, page) => self.move_cursor(by)?,
            (_, Char(letter @ ('J' | 'K' | 'd' | 'u' | '<' | '>'))) => self.move_diff(letter),
            (View::Checklist, Esc) if !list.filter.is_empty() => list.set_filter(String::new()),
            (_, Esc | Char('q')) => return Ok(Next::Leave),
            (View::Checklist, Char('y')) | (View::History, Enter) => {
                return self.ask(self.setting.force);
            }
            (View::History, Tab | BackTab) => self.view = View::Checklist,
            (View::History, _) => {}
            (_, Tab | BackTab) => return self.show_history().map(|()| Next::Repaint),
            (_, Char(' ')) => list.toggle(),
            (_, Char(letter @ ('a' | 'n'))) => list.set_all_kept(letter == 'a'),
            (_, Char('/')) => self.is_typing = true,
            (_, Enter) => list.fold(self.recorder),
            (_, Right | Char('l')) if list.current().is_some_and(|row| !list.is_open(row)) => {
                list.fold(self.recorder)
            }
            (_, Left | Char('h')) => list.close(self.recorder),
            _ => {}
        }
        Ok(Next::Stay)
    }

    fn move_diff(&mut self, letter: char) {
        let Some(preview) = self.preview() else { return };
        let page = preview.cursor.page.saturating_sub(1).max(1).cast_signed();
        let (down, right) = match letter {
            'J' => (1, 0),
            'K' => (-1, 0),
            'd' => (page, 0),
            'u' => (-page, 0),
            '>' => (0, PAN_COLUMNS),
            _ => (0, -PAN_COLUMNS),
        };
        preview.cursor.step(down, preview.length);
        preview.pan = preview.pan.saturating_add_signed(right);
    }

    fn ask(&mut self, force: bool) -> Result<Next> {
        let Some(plan) = self.plan(force)? else { return Ok(Next::Stay) };
        let keeps_all = self.view == View::Checklist && !plan.has_work();
        let is_agreed = self.setting.skips_plan && self.question.is_none() && !plan.has_conflicts();
        if keeps_all || is_agreed {
            return Ok(self.decide(plan));
        }
        let (lines, cursor) = (Default::default(), Cursor::default());
        self.question = Some(Question { plan, is_forced: force, lines, cursor });
        Ok(Next::Repaint)
    }

    fn answer(&mut self, key: KeyCode) -> Result<Next> {
        let Some(Question { plan, cursor, lines, .. }) = &mut self.question else {
            return Ok(Next::Stay);
        };
        match key {
            _ if let Some(by) = distance(key, cursor.page) => cursor.step(by, lines.1.len()),
            Char('y') if plan.has_work() && !plan.has_conflicts() => {
                let plan = std::mem::take(plan);
                return Ok(self.decide(plan));
            }
            Char('f') if plan.has_conflicts() => return self.ask(true),
            Esc | Char('n' | 'q') => self.question = None,
            _ => {}
        }
        Ok(Next::Stay)
    }

    fn decide(&self, plan: Plan) -> Next {
        Next::Decide(Box::new(Decision { plan, is_review: self.view == View::Checklist }))
    }
}
