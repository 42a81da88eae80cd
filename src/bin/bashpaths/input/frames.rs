//! Cuts a stream into the texts of its requests, and finds the next one after a broken one.
//!
//! Nothing here reads past the byte that ends a request or proves it broken: the host may be
//! waiting for the answer before it sends more.

use std::collections::VecDeque;
use std::io::{self, BufRead, Read};

use bashpaths::MAX_COMMAND_BYTES as MAX_REQUEST_BYTES;
use serde::Deserialize;
use serde::de::IgnoredAny;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// A request that was cut short takes those after it for its own values. At most this many are
/// read a second time, which keeps recovery linear.
const MAX_REQUESTS_REREAD: usize = 8;

/// Yields the text of each well-formed JSON object or array, and an error for anything else.
pub struct Frames<R> {
    source: Source<R>,
    in_broken_request: bool,
}

impl<R: BufRead> Frames<R> {
    pub fn new(reader: R) -> Self {
        let source =
            Source { bytes: reader.bytes(), again: VecDeque::new(), ended: false, error: None };
        Self { source, in_broken_request: false }
    }

    fn read_request(&mut self, first: u8) -> Result<String, String> {
        self.source.again.push_front(first);
        let mut recorder = Recorder { source: &mut self.source, text: Vec::new() };
        let checked = match first {
            b'{' | b'[' => check_syntax(&mut recorder),
            _ => Err(format!(
                "a request is a JSON object, but this starts with `{}`",
                first.escape_ascii()
            )),
        };
        let text = recorder.text;
        if let Err(problem) = checked {
            self.back_up_over(&text);
            return Err(problem);
        }
        String::from_utf8(text)
            .map_err(|error| format!("the request is not UTF-8: {}", error.utf8_error()))
    }

    fn back_up_over(&mut self, text: &[u8]) {
        let mut swallowed = (1..text.len()).rev().filter(|&at| text[at - 1..=at] == *b"\n{");
        let oldest = swallowed.nth(MAX_REQUESTS_REREAD - 1);
        self.in_broken_request = oldest.is_none();
        for &byte in text[oldest.unwrap_or(0)..].iter().rev() {
            self.source.again.push_front(byte);
        }
    }

    /// Skips from the start of a broken request to where its brackets balance and its line ends,
    /// or to a `{` that is outside its brackets or starts a line.
    fn skip_broken_request(&mut self) {
        let (mut depth, mut in_string, mut escaped) = (0_usize, false, false);
        let mut previous = None;
        while let Some(byte) = self.source.next() {
            match byte {
                b'\n' if depth == 0 => return,
                b'\n' => (in_string, escaped) = (false, false),
                _ if escaped => escaped = false,
                b'\\' => escaped = in_string,
                b'"' => in_string = !in_string,
                _ if in_string => {}
                b'{' if previous.is_some_and(|previous| previous == b'\n' || depth == 0) => {
                    return self.source.again.push_front(byte);
                }
                b'{' | b'[' => depth += 1,
                b'}' | b']' => depth = depth.saturating_sub(1),
                _ => {}
            }
            if !BYTE_ORDER_MARK.contains(&byte) {
                previous = Some(byte);
            }
        }
    }
}

impl<R: BufRead> Iterator for Frames<R> {
    type Item = Result<String, String>;

    fn next(&mut self) -> Option<Self::Item> {
        if std::mem::take(&mut self.in_broken_request) {
            self.skip_broken_request();
        }
        // Concatenated files bring a byte order mark each.
        match self
            .source
            .find(|byte| !byte.is_ascii_whitespace() && !BYTE_ORDER_MARK.contains(byte))
        {
            Some(first) => Some(self.read_request(first)),
            None => {
                self.source.error.take().map(|error| Err(format!("cannot read requests: {error}")))
            }
        }
    }
}

/// Skipping a value does not recurse, so no depth of nesting overflows the stack.
fn check_syntax(reader: impl Read) -> Result<(), String> {
    match IgnoredAny::deserialize(&mut serde_json::Deserializer::from_reader(reader)) {
        Ok(IgnoredAny) => Ok(()),
        Err(error) if error.is_io() => Err(io::Error::from(error).to_string()),
        Err(error) => Err(format!("the request is not valid JSON: {error}")),
    }
}

/// The input, after any bytes that were put back. It ends for good at the first error.
struct Source<R> {
    bytes: io::Bytes<R>,
    again: VecDeque<u8>,
    ended: bool,
    error: Option<io::Error>,
}

impl<R: BufRead> Iterator for Source<R> {
    type Item = u8;

    fn next(&mut self) -> Option<u8> {
        if self.ended || !self.again.is_empty() {
            return self.again.pop_front();
        }
        match self.bytes.next() {
            Some(Ok(byte)) => return Some(byte),
            Some(Err(error)) => self.error = Some(error),
            None => {}
        }
        self.ended = true;
        None
    }
}

/// Hands out one byte at a time and keeps a copy, up to the size limit.
struct Recorder<'a, R> {
    source: &'a mut Source<R>,
    text: Vec<u8>,
}

impl<R: BufRead> Read for Recorder<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.text.len() == MAX_REQUEST_BYTES {
            let mebibytes = MAX_REQUEST_BYTES >> 20;
            return Err(io::Error::other(format!("the request is larger than {mebibytes} MiB")));
        }
        let Some(slot) = buffer.first_mut() else { return Ok(0) };
        let Some(byte) = self.source.next() else { return Ok(0) };
        *slot = byte;
        self.text.push(byte);
        Ok(1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The frames, with `!` for an error.
    fn frames(input: &str) -> Vec<String> {
        Frames::new(input.as_bytes()).map(|frame| frame.unwrap_or_else(|_| "!".into())).collect()
    }

    const GOOD: &str = r#"{"a":"}{\"","b":[{}]}"#;

    #[test]
    fn a_broken_request_gets_one_error_and_costs_no_other() {
        for broken in [
            "rm -r build",
            "42",
            "\"open",
            "}",
            "{",
            "[",
            "{'a': 1}",
            r#"{"a": oops, "b": {"command": "inner"}}"#,
            "{\n  \"a\": oops,\n  \"b\": [\n    {\"command\": \"inner\"}\n  ]\n}",
            "{\"a\": \"raw\nnewline\"}",
            r#"{"a": "\q"}"#,
        ] {
            assert_eq!(frames(&format!("{broken}\n{GOOD}\n{GOOD}")), ["!", GOOD, GOOD], "{broken}");
        }
    }

    #[test]
    fn a_request_may_be_cut_short_anywhere() {
        for length in 1..GOOD.len() {
            let cut = &GOOD[..length];
            for between in ["\n", "\r\n", "\n\u{feff}"] {
                let input = [cut, GOOD, cut, cut, GOOD, cut].join(between);
                assert_eq!(frames(&input), ["!", GOOD, "!", "!", GOOD, "!"], "{input}");
            }
        }
    }

    #[test]
    fn recovery_within_a_line() {
        assert_eq!(frames(&format!("{{oops}}{GOOD} null {GOOD}")), ["!", GOOD, "!", GOOD]);
    }

    #[test]
    fn each_line_of_junk_gets_an_error() {
        assert_eq!(frames("ls\npwd\n\n"), ["!", "!"]);
    }

    #[test]
    fn an_unindented_inner_object_is_no_new_request() {
        let text = "{\n\"env\":\n{\n}\n}";
        assert_eq!(frames(text), [text]);
    }

    #[test]
    fn rereading_is_bounded() {
        assert_eq!(frames(&"{\"a\":\n".repeat(50_000)).len(), 1 + MAX_REQUESTS_REREAD);
    }
}
