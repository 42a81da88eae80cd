//! Makes arbitrary bytes safe to show on a terminal, and fits a line of them to its width.

use std::ops::Range;

use unicode_width::UnicodeWidthStr;

const ELLIPSIS: &str = "...";
/// How much of a long line is shown ahead of a mark, in bytes.
const LEAD_IN: usize = 12;
/// Bounds the work on a line of characters that take no room.
const MAX_BYTES_PER_COLUMN: usize = 8;

/// Spells out whatever could move the cursor, reorder the line, or is not UTF-8.
pub fn printable(bytes: &[u8]) -> String {
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            match c {
                _ if c.is_ascii_control() => text.extend((c as u8).escape_ascii().map(char::from)),
                '\u{80}'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                    text.extend(c.escape_unicode());
                }
                _ => text.push(c),
            }
        }
        text.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    text
}

/// As much of one line as fits.
pub struct Excerpt<'a> {
    line: &'a [u8],
    shown: Range<usize>,
}

impl<'a> Excerpt<'a> {
    /// The start of the line.
    pub fn new(line: &'a [u8], width: usize) -> Self {
        Self::starting_at(line, 0, width)
    }

    /// The part of the line that leads up to `offset` and goes on from there.
    pub fn around(line: &'a [u8], offset: usize, width: usize) -> Self {
        Self::starting_at(line, char_start(line, offset.saturating_sub(LEAD_IN)), width)
    }

    fn starting_at(line: &'a [u8], start: usize, width: usize) -> Self {
        let ending_at = |end| Self { line, shown: start..char_start(line, end).max(start) };
        let furthest = line.len().min(start + width * MAX_BYTES_PER_COLUMN);
        let fits = |end| ending_at(end).text().width() <= width;
        if fits(furthest) {
            return ending_at(furthest);
        }
        let ends: Vec<usize> = (start..furthest).collect();
        ending_at(start + ends.partition_point(|&end| fits(end)).saturating_sub(1))
    }

    /// Whether all of `span` is shown, or as much of it as any excerpt would show.
    pub fn shows(&self, span: &Range<usize>) -> bool {
        let is_at_the_start =
            char_start(self.line, span.start.saturating_sub(LEAD_IN)) <= self.shown.start;
        span.end.min(self.line.len()) <= self.shown.end || is_at_the_start
    }

    pub fn text(&self) -> String {
        let tail = if self.shown.end < self.line.len() { ELLIPSIS } else { "" };
        self.text_before(self.shown.end) + tail
    }

    /// The columns of [`Self::text`] that `span` takes: at least one.
    pub fn columns(&self, span: &Range<usize>) -> Range<usize> {
        let start = self.text_before(span.start).width();
        start..self.text_before(span.end).width().max(start + 1)
    }

    fn text_before(&self, offset: usize) -> String {
        let end = char_start(self.line, offset).clamp(self.shown.start, self.shown.end);
        let pieces = self.line[self.shown.start..end].split(|&byte| byte == b'\t');
        let head = if self.shown.start > 0 { ELLIPSIS } else { "" };
        head.to_owned() + &pieces.map(printable).collect::<Vec<_>>().join("    ")
    }
}

/// Steps back from `offset` to the start of the UTF-8 sequence that it falls in.
fn char_start(bytes: &[u8], offset: usize) -> usize {
    let continues = |at: usize| bytes.get(at).is_some_and(|byte| byte & 0xc0 == 0x80);
    (offset.saturating_sub(3)..=offset).rev().find(|&at| !continues(at)).unwrap_or(offset)
}
