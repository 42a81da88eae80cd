//! Fits text into columns. What comes in has been through [`show`], unless it is bytes.

use ratatui::style::Stylize;
use ratatui::text::{Line, Span};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::base::text::show;

/// Few characters take more bytes than this for each column, even with accents on them.
const BYTES_PER_COLUMN: usize = 16;

/// A line's text without its end. No more is read than `columns` could show.
pub(super) fn readable(line: &[u8], columns: usize) -> String {
    let most = columns.saturating_mul(BYTES_PER_COLUMN);
    let parts = line.get(..most).unwrap_or(line).split(|&byte| byte == b'\t');
    parts.map(show).collect::<Vec<_>>().join("    ") + if line.len() > most { "…" } else { "" }
}

/// The `width` columns from `first` on, with a mark where more follows.
pub(super) fn window(spans: Vec<Span<'static>>, first: usize, width: usize) -> Vec<Span<'static>> {
    let is_cut = spans.iter().map(Span::width).sum::<usize>() > first + width;
    let end = (first + width).saturating_sub(is_cut.into());
    let mut column = 0;
    let mut clip = |span: Span<'static>| {
        let mut text = String::new();
        for letter in span.styled_graphemes(span.style).map(|it| it.symbol) {
            let start = column;
            column += letter.width();
            match start >= first && column <= end {
                true => text.push_str(letter),
                // Half of a wide character is a blank.
                false => text.extend((start.max(first)..column.min(end)).map(|_| ' ')),
            }
        }
        Span::styled(text, span.style)
    };
    let mut spans: Vec<_> = spans.into_iter().map(&mut clip).collect();
    spans.extend((is_cut && width > 0).then(|| "…".dim()));
    spans
}

/// The end of a path says the most, so its start gives way.
pub(super) fn tail(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.into();
    }
    let mut used = 1;
    let fits = |letter: &char| {
        used += letter.width().unwrap_or(0);
        used <= width
    };
    let end: Vec<char> = text.chars().rev().take_while(fits).collect();
    std::iter::once('…').chain(end.into_iter().rev()).collect()
}

/// `left` gives way to `right`, which ends at the edge.
pub(super) fn spread(
    left: Vec<Span<'static>>,
    right: Vec<Span<'static>>,
    width: usize,
) -> Line<'static> {
    let room = width.saturating_sub(right.iter().map(Span::width).sum());
    let mut spans = window(left, 0, room);
    spans.push(" ".repeat(room.saturating_sub(spans.iter().map(Span::width).sum())).into());
    spans.extend(right);
    spans.into()
}

/// Breaks after a space where there is one, and indents what follows.
pub(super) fn wrap(text: &str, width: usize) -> Vec<String> {
    const INDENT: &str = "    ";
    let width = width.max(4 * INDENT.len());
    let (mut lines, mut line) = (Vec::new(), String::new());
    for word in text.split_inclusive(' ') {
        let length = word.trim_end().width();
        if line.width() + length > width && INDENT.len() + length <= width {
            lines.push(std::mem::replace(&mut line, INDENT.into()));
        }
        let mut used = line.width();
        for letter in word.chars() {
            used += letter.width().unwrap_or(0);
            if used > width && letter != ' ' {
                lines.push(std::mem::replace(&mut line, INDENT.into()));
                used = INDENT.len() + letter.width().unwrap_or(0);
            }
            line.push(letter);
        }
    }
    lines.push(line);
    lines
}
