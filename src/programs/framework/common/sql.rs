//! What SQL, or a script for the `sqlite3` shell, may do.
//!
//! Words count wherever they stand, even in strings and comments, since SQLite takes a quoted
//! word for a name.

use crate::programs::framework::common::words::is_among;
use crate::programs::{Call, Outcome, Stop};
use crate::value::Text;
use crate::view::Follow;

/// Ways from SQL to other files or to other code.
const ESCAPES: &str = "attach writefile load_extension zipfile sha3_query fts3_tokenizer
    temp_store_directory data_store_directory";

/// A transaction that locks for writing gives an empty database its first page.
const CHANGES: &str = "insert update delete replace create drop alter vacuum reindex analyze
    pragma_optimize pragma_journal_mode immediate exclusive";

const READING_PRAGMAS: &str = "table_info table_xinfo table_list index_list index_info
    foreign_key_list foreign_key_check database_list integrity_check quick_check page_count";

const READING_COMMANDS: &str = "bail changes databases dbinfo dump echo eqp exit explain fullschema
    header headers help indexes indices mode nullvalue print quit schema separator show stats table
    tables timeout timer version width";

#[derive(Debug, Default)]
pub(crate) struct Script {
    pub changes_database: bool,
    /// Files that get what is printed.
    pub outputs: Vec<String>,
    /// Other databases that are written.
    pub backups: Vec<String>,
    /// Scripts that it reads.
    pub includes: Vec<String>,
}

/// Lists what a change to the database may write.
pub(crate) fn change(call: &mut Call, database: &Text) {
    journals(call, database).iter().for_each(|path| call.write(path));
    call.write(database);
}

/// They lie beside the real file, not beside a symlink to it.
pub(crate) fn journals(call: &mut Call, database: &Text) -> Vec<Text> {
    let files = call.physical(database, Follow::Yes).unwrap_or_else(|| vec![database.clone()]);
    files.iter().flat_map(|file| ["-journal", "-wal", "-shm"].map(|end| file.plus(end))).collect()
}

impl Script {
    pub fn add(&mut self, text: &str) -> Outcome {
        self.add_sql(&text.to_ascii_lowercase())?;
        let commands = text.lines().filter_map(|line| line.trim_start().strip_prefix('.'));
        commands.into_iter().try_for_each(|line| self.add_command(line))
    }

    /// `text` is in lower case.
    pub fn add_sql(&mut self, text: &str) -> Outcome {
        let refusal = |word| Stop::code(format!("sqlite3: `{word}` may reach other files"));
        let words = text.split(|it: char| !it.is_ascii_alphanumeric() && it != '_');
        let mut words = words.filter(|word| !word.is_empty()).peekable();
        let mut has_vacuum = false;
        while let Some(word) = words.next() {
            if is_among(word, ESCAPES) || has_vacuum && word == "into" {
                return Err(refusal(word));
            }
            has_vacuum |= word == "vacuum";
            self.changes_database |= is_among(word, CHANGES)
                || word == "pragma"
                    && !words.peek().is_some_and(|it| is_among(it, READING_PRAGMAS));
        }
        // `edit` is too common a word to refuse unless it may be called.
        let is_call = |rest: &str| {
            rest.trim_start_matches(['"', '`', ']']).trim_start().starts_with(['(', '/', '-'])
        };
        if text.split("edit").skip(1).any(is_call) { Err(refusal("edit")) } else { Ok(()) }
    }

    fn add_command(&mut self, line: &str) -> Outcome {
        let words: Vec<&str> = line.split_ascii_whitespace().collect();
        let refusal = || {
            let name = words.first().unwrap_or(&"");
            Stop::code(format!("sqlite3: this use of .{name} is not followed"))
        };
        let file = |word: &str| {
            let quoted = |quote| word.strip_prefix(quote)?.strip_suffix(quote);
            let name = quoted('\'').or(quoted('"')).unwrap_or(word);
            let is_odd = name.contains(['\'', '"', '\\', '|', ':', char::REPLACEMENT_CHARACTER]);
            if is_odd || name.starts_with(['-', '~']) {
                Err(refusal())
            } else {
                Ok(name.to_owned())
            }
        };
        match words[..] {
            [name, ..] if is_among(name, READING_COMMANDS) => {}
            ["output"] | ["output", "stdout"] => {}
            ["output" | "once", path] => self.outputs.push(file(path)?),
            ["backup" | "save", path] => self.backups.push(file(path)?),
            ["read", path] => self.includes.push(file(path)?),
            ["import" | "restore", ..] if !line.contains(['|', '\\']) => {
                self.changes_database = true
            }
            _ => return Err(refusal()),
        }
        Ok(())
    }
}
