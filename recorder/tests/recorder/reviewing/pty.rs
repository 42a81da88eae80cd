//! The real binary in a pseudo-terminal, with an emulator to say what a person would see.

use std::fs::File;
use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::process::{Child, Command, ExitStatus};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{LocalModes, Winsize, tcgetattr, tcsetwinsize};

const END_OF_FRAME: &[u8] = b"\x1b[?2026l";
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Terminal {
    pub emulator: vt100::Parser,
    keyboard: File,
    output: Receiver<Vec<u8>>,
    child: Child,
}

impl Terminal {
    /// Returns once the first frame is there, in 80 columns and 24 rows.
    pub fn start(mut command: Command) -> Self {
        let keyboard = File::from(pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap());
        rustix::io::fcntl_setfd(&keyboard, rustix::io::FdFlags::CLOEXEC).unwrap();
        pty::grantpt(&keyboard).and_then(|()| pty::unlockpt(&keyboard)).unwrap();
        let name = pty::ptsname(&keyboard, Vec::new()).unwrap();
        let open = || File::options().read(true).write(true).open(name.to_str().unwrap()).unwrap();
        command.stdin(open()).stdout(open()).stderr(open());
        set_size(&keyboard, 80, 24);
        let child = command.spawn().unwrap();
        let ((sender, output), mut reader) = (channel(), keyboard.try_clone().unwrap());
        std::thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(length @ 1..) = reader.read(&mut bytes) {
                sender.send(bytes[..length].to_vec()).ok();
            }
        });
        let mut terminal =
            Self { emulator: vt100::Parser::new(size(24), size(80), 0), keyboard, output, child };
        terminal.await_frame();
        terminal
    }

    fn await_frame(&mut self) {
        let mut frame = Vec::new();
        while !frame.ends_with(END_OF_FRAME) {
            let shown = |why| panic!("{why}: {:?}", String::from_utf8_lossy(&frame));
            let bytes = self.output.recv_timeout(PATIENCE).unwrap_or_else(shown);
            frame.extend(bytes);
        }
        self.emulator.process(&frame);
    }

    /// Sends one event, however many bytes it has.
    pub fn send(&mut self, event: &str) {
        self.keyboard.write_all(event.as_bytes()).unwrap();
        self.await_frame();
    }

    /// Gives the screen after the last key.
    pub fn press(&mut self, keys: &str) -> String {
        keys.chars().for_each(|key| self.send(&key.to_string()));
        self.text()
    }

    pub fn text(&self) -> String {
        let rows: Vec<_> = self.emulator.screen().rows(0, u16::MAX).collect();
        rows.iter().map(|row| row.trim_end()).collect::<Vec<_>>().join("\n")
    }

    pub fn resize(&mut self, columns: u16, rows: u16) {
        set_size(&self.keyboard, columns, rows);
        self.emulator.screen_mut().set_size(size(rows), size(columns));
        self.signal(Signal::WINCH);
        self.await_frame();
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// Presses the last keys, and checks that the terminal is left as it was found.
    pub fn finish(&mut self, keys: &str) -> ExitStatus {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        loop {
            match self.output.recv_timeout(PATIENCE) {
                Ok(bytes) => self.emulator.process(&bytes),
                Err(RecvTimeoutError::Disconnected) => break,
                Err(RecvTimeoutError::Timeout) => panic!("it is still open:\n{}", self.text()),
            }
        }
        let screen = self.emulator.screen();
        assert!(!screen.alternate_screen() && !screen.hide_cursor() && !screen.bracketed_paste());
        let modes = tcgetattr(&self.keyboard).unwrap().local_modes;
        assert!(modes.contains(LocalModes::ECHO | LocalModes::ICANON | LocalModes::ISIG));
        self.child.wait().unwrap()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}

fn set_size(terminal: &File, ws_col: u16, ws_row: u16) {
    tcsetwinsize(terminal, Winsize { ws_col, ws_row, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();
}

fn size(cells: u16) -> NonZeroU16 {
    NonZeroU16::new(cells).unwrap()
}
