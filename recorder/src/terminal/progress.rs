//! A line that shows how far long work has come. It is written by hand because the crates for it
//! link the maths library, which every hook would then have to load.

use std::time::Duration;

/// Work that is done sooner needs no line.
const QUIET_TIME: Duration = Duration::from_millis(300);
const REDRAW_TIME: Duration = Duration::from_millis(100);
const BAR_WIDTH: usize = 20;
const CLEAR_LINE: &str = "\r\x1b[K";

#[derive(Default)]
pub(super) struct Progress {
    drawn_at: Option<Duration>,
}

impl Progress {
    /// What to write to the terminal, if anything, at `time` since the start.
    pub fn update(
        &mut self,
        time: Duration,
        what: &str,
        done: usize,
        total: usize,
    ) -> Option<String> {
        if done >= total {
            return self.drawn_at.take().map(|_| CLEAR_LINE.into());
        } else if time < self.drawn_at.map_or(QUIET_TIME, |last| last + REDRAW_TIME) {
            return None;
        }
        self.drawn_at = Some(time);
        let bar = "█".repeat(done * BAR_WIDTH / total);
        Some(format!("{CLEAR_LINE}{what} {bar:░<BAR_WIDTH$} {done}/{total}"))
    }
}

#[test]
fn only_long_work_shows_a_line_and_it_is_gone_at_the_end() {
    let mut progress = Progress::default();
    let mut at = |time, done| progress.update(Duration::from_millis(time), "Copying", done, 4);
    assert_eq!([at(10, 1), at(20, 4)], [None, None]);
    assert_eq!(at(400, 1).unwrap(), "\r\x1b[KCopying █████░░░░░░░░░░░░░░░ 1/4");
    assert_eq!([at(410, 2), at(420, 4)], [None, Some(CLEAR_LINE.into())]);
}
