//! Takes the terminal over, and gives it back however the process ends.

use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use ratatui::backend::{Backend, CrosstermBackend};
use ratatui::buffer::Buffer;
use ratatui::crossterm::event::{DisableBracketedPaste, EnableBracketedPaste};
use ratatui::crossterm::{cursor, execute, queue, terminal};
use ratatui::layout::Rect;
use ratatui::style::Color;
use rustix::process::{Signal, kill_current_process_group};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

static IS_TAKEN: AtomicBool = AtomicBool::new(false);

pub(crate) fn is_available() -> bool {
    let is_dumb = std::env::var_os("TERM").is_some_and(|term| term == "dumb");
    io::stdin().is_terminal() && io::stdout().is_terminal() && !is_dumb
}

pub(super) struct Terminal {
    /// What is on it, so that only differences are sent.
    shown: Option<Buffer>,
    has_colour: bool,
}

impl Terminal {
    pub fn enter() -> io::Result<Self> {
        let mut signals = Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM])?;
        // A thread of its own answers even while a plan waits for the store's lock.
        std::thread::Builder::new().spawn(move || {
            for signal in signals.forever() {
                let _no_more_frames = io::stdout().lock();
                give_back();
                emulate_default_handler(signal).ok();
            }
        })?;
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            give_back();
            report(panic);
        }));
        let has_colour = std::env::var_os("NO_COLOR").is_none_or(|it| it.is_empty());
        let terminal = Self { shown: None, has_colour };
        take().map(|()| terminal)
    }

    /// Shows one frame, in one write.
    pub fn show(&mut self, draw: impl FnOnce(&mut Buffer)) -> io::Result<()> {
        let size = rustix::termios::tcgetwinsize(io::stdout())?;
        let or = |told: u16, usual: u16| if told == 0 { usual } else { told };
        let area = Rect::new(0, 0, or(size.ws_col, 80), or(size.ws_row, 24));
        let mut next = Buffer::empty(area);
        draw(&mut next);
        if !self.has_colour {
            next.content.iter_mut().for_each(|cell| cell.fg = Color::Reset);
        }
        let mut frame = Vec::new();
        queue!(frame, terminal::BeginSynchronizedUpdate)?;
        let shown = self.shown.take().filter(|shown| shown.area == area);
        if shown.is_none() {
            queue!(frame, terminal::Clear(terminal::ClearType::All))?;
        }
        let shown = shown.unwrap_or_else(|| Buffer::empty(area));
        CrosstermBackend::new(&mut frame).draw(shown.diff(&next).into_iter())?;
        queue!(frame, terminal::EndSynchronizedUpdate)?;
        self.shown = Some(next);
        let mut output = io::stdout().lock();
        output.write_all(&frame).and_then(|()| output.flush())
    }

    /// Has the next frame drawn in full.
    pub fn forget(&mut self) {
        self.shown = None;
    }

    /// Returns once the shell has brought the process back.
    pub fn suspend(&mut self) -> io::Result<()> {
        give_back();
        self.forget();
        // The whole job, as the terminal would: a program that started us would wait for ever.
        kill_current_process_group(Signal::TSTP)?;
        take()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        give_back();
    }
}

fn take() -> io::Result<()> {
    // Not locked yet, because this stops a process that is in the background.
    terminal::enable_raw_mode()?;
    let mut output = io::stdout().lock();
    IS_TAKEN.store(true, Ordering::SeqCst);
    // Pasted text must not count as keys.
    execute!(output, terminal::EnterAlternateScreen, cursor::Hide, EnableBracketedPaste)
}

fn give_back() {
    let mut output = io::stdout().lock();
    if IS_TAKEN.swap(false, Ordering::SeqCst) {
        execute!(output, DisableBracketedPaste, cursor::Show, terminal::LeaveAlternateScreen).ok();
    }
    terminal::disable_raw_mode().ok();
}
