//! Reads a `.cases` file, as `corpus/README.md` describes it. `benches/` and `tests/` share this file.

use std::path::{Path, PathBuf};

/// One command of the file, with the lines that belong to it.
#[derive(Debug, Default, PartialEq)]
pub struct Entry {
    /// The line on which the command starts, counted from 1.
    pub line: usize,
    pub setup: Vec<String>,
    pub options: Vec<String>,
    pub command: String,
    pub expected: Option<String>,
}

/// The corpus's files, sorted.
pub fn corpus_files() -> Vec<PathBuf> {
    let dir = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus");
    let entries = dir.read_dir().expect("the corpus directory");
    let mut files: Vec<PathBuf> = entries.map(|entry| entry.expect("an entry").path()).collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension == "cases"));
    files.sort();
    files
}

/// An error starts with its line number.
pub fn parse(text: &str) -> Result<Vec<Entry>, String> {
    let lines: Vec<&str> = text.lines().collect();
    let find = |from: usize, marks: &[&str]| {
        let is_wanted = |&at: &usize| mark_of(lines[at]).is_some_and(|mark| marks.contains(&mark));
        (from..lines.len()).find(is_wanted).unwrap_or(lines.len())
    };
    let mut entries: Vec<Entry> = Vec::new();
    let mut next = Entry::default();
    let (mut start, mut previous) = (0, "");
    while let Some(line) = lines.get(start) {
        let mark = mark_of(line).unwrap_or_default();
        let mut end = find(start + 1, &MARKS);
        // Between a command and its answer, `##` is a heading in a here-document.
        if mark == "$" {
            let answer = find(end, &MARKS[1..]);
            if lines.get(answer).is_some_and(|line| mark_of(line) == Some("=")) {
                end = answer;
            }
        }
        let block = lines[start..end].join("\n");
        let body = block[mark.len()..].trim_end_matches('\n');
        let body = body.strip_prefix(' ').unwrap_or(body).to_owned();
        match (mark, entries.last_mut()) {
            ("##", _) => {}
            ("%", _) => next.setup.push(body),
            ("@", _) => next.options.push(body),
            ("$", _) => {
                entries.push(Entry { line: start + 1, command: body, ..std::mem::take(&mut next) });
            }
            ("=", Some(entry)) if previous == "$" => entry.expected = Some(body),
            _ if block.trim().is_empty() => {}
            _ => return Err(format!("{}: this line belongs to no command", start + 1)),
        }
        (start, previous) = (end, mark);
    }
    if next != Entry::default() {
        return Err(format!("{}: a set-up or an option has no command after it", lines.len()));
    }
    Ok(entries)
}

const MARKS: [&str; 5] = ["##", "%", "@", "$", "="];

fn mark_of(line: &str) -> Option<&str> {
    line.split(' ').next().filter(|word| MARKS.contains(word))
}
