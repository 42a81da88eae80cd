//! The full-screen review. It only reads: what the person decides is carried out after it has closed.

mod checklist;
mod draw;
mod fit;
mod keys;
mod preview;
mod rows;
mod state;
mod terminal;
mod timeline;

use ratatui::crossterm::event::{self, Event};

use crate::base::error::Result;
use keys::Next;
pub(crate) use state::{Decision, Screen, Setting};
use terminal::Terminal;
pub(crate) use terminal::is_available;

impl Screen<'_> {
    /// Takes over the terminal until the person decides. `None` if they leave instead.
    pub fn run(mut self) -> Result<Option<Decision>> {
        let mut terminal = Terminal::enter()?;
        loop {
            // A held key must not run ahead of a slow diff.
            if !event::poll(std::time::Duration::ZERO)? {
                terminal.show(|buffer| self.draw(buffer))?;
            }
            match event::read()? {
                Event::Key(key) if !key.is_release() => match self.press(key) {
                    Next::Stay => {}
                    Next::Repaint => terminal.forget(),
                    Next::Suspend => terminal.suspend()?,
                    Next::Leave => return Ok(None),
                    Next::Decide(decision) => return Ok(Some(*decision)),
                },
                Event::Paste(text) => self.paste(&text),
                Event::Resize(..) => terminal.forget(),
                _ => {}
            }
        }
    }
}
