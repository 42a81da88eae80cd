//! A hunk's lines as the terminal and the page show them.

use crate::base::text::show;
use crate::compare::{Comparison, Hunk, Sign};

/// A line for a person, in pieces that are safe to print, each with whether its words changed.
pub(super) struct Line {
    pub sign: Sign,
    pub pieces: Vec<(bool, String)>,
    pub has_newline: bool,
}

pub(super) const NO_NEWLINE: &str = "\\ No newline at end of file";

pub(super) fn readable_lines(comparison: &Comparison, hunk: &Hunk) -> Vec<Line> {
    // A carriage return is only news where some lines have none.
    let is_crlf =
        comparison.lines(hunk).all(|(_, it)| it.ends_with(b"\r\n") || !it.ends_with(b"\n"));
    let lines = comparison.marked_lines(hunk).into_iter().map(|(sign, mut pieces)| {
        let mut strip = |end: &[u8]| {
            let last = pieces.iter_mut().rfind(|piece| !piece.1.is_empty());
            last.and_then(|last| last.1.strip_suffix(end).map(|rest| last.1 = rest)).is_some()
        };
        let has_newline = strip(b"\n");
        if has_newline && is_crlf {
            strip(b"\r");
        }
        let with_tabs = |text: &[u8]| {
            text.split(|&byte| byte == b'\t').map(show).collect::<Vec<_>>().join("\t")
        };
        pieces.retain(|piece| !piece.1.is_empty());
        let pieces = pieces.into_iter().map(|(is_marked, text)| (is_marked, with_tabs(text)));
        Line { sign, pieces: pieces.collect(), has_newline }
    });
    lines.collect()
}
