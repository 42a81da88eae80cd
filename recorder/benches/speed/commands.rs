//! The commands to measure with.

use std::fs;

use serde::Deserialize;

use crate::Result;

/// A request is put in its pipe before the clock starts, so it has to fit there.
const MAX_BYTES: usize = 8 << 10;

/// For a run without a file.
const EXAMPLES: [&str; 10] = [
    "git status --short",
    "grep -rn 'fn main' src | head -20",
    "cargo test 2>&1 | tail -30",
    "ls -la src",
    "sed -i 's/old/new/' notes.md",
    "git diff --stat HEAD~1",
    "cat README.md",
    "mkdir -p out && cp notes.md out/",
    "find . -maxdepth 1 -name '*.md' | wc -l",
    "npm run build",
];

/// Those of a file with one `{"command": …}` a line.
pub fn load(file: Option<&str>) -> Result<Vec<String>> {
    #[derive(Deserialize)]
    struct Line {
        command: String,
    }
    let Some(file) = file else { return Ok(EXAMPLES.map(String::from).into()) };
    let text = fs::read_to_string(file).map_err(|error| format!("{file}: {error}"))?;
    let lines = serde_json::Deserializer::from_str(text.trim_start_matches('\u{feff}'));
    let lines: std::result::Result<Vec<Line>, _> = lines.into_iter().collect();
    let lines = lines.map_err(|error| format!("{file}: {error}"))?;
    let mut commands: Vec<String> = lines.into_iter().map(|line| line.command).collect();
    commands.retain(|command| command.len() <= MAX_BYTES);
    match commands.is_empty() {
        true => Err(format!("{file} has no commands").into()),
        false => Ok(commands),
    }
}

/// At most `most` of them, evenly spaced.
pub fn sample(commands: &[String], most: usize) -> Vec<&str> {
    commands.iter().step_by(commands.len().div_ceil(most)).map(String::as_str).collect()
}
