//! `~`

use super::Chunk;
use crate::shell::Shell;
use crate::shell::dialect::Difference;
use crate::syntax::{Part, Word};
use crate::value::Text;

/// Where in a word a `~` counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::shell) enum Tildes {
    Nowhere,
    AtStart,
    /// At the start, and after each `:`.
    InList,
    /// After the first `=`, and after each `:`.
    AfterEquals,
}

/// Whether an unquoted `~` follows a `=` or a `:`.
pub(super) fn has_later_tilde(word: &Word) -> bool {
    let holds_one = |bytes: &[u8]| bytes.windows(2).any(|pair| matches!(pair, b"=~" | b":~"));
    word.parts.iter().any(|part| matches!(part, Part::Bare(bytes) if holds_one(bytes)))
}

impl Shell<'_, '_> {
    /// Outside POSIX mode, bash treats any word that looks like an assignment as one.
    pub(in crate::shell) fn tildes_in(&mut self, word: &Word) -> Tildes {
        if !has_later_tilde(word) || !word.is_assignment() {
            Tildes::AtStart
        } else if self.takes(Difference::TildeAfterColon) {
            Tildes::InList
        } else if self.takes(Difference::TildeOnlyInAssignments) {
            Tildes::AtStart
        } else {
            Tildes::AfterEquals
        }
    }

    /// Adds unquoted text, which may be the `first` and the `last` part of its word.
    pub(super) fn push_bare(
        &mut self,
        bytes: &[u8],
        tildes: Tildes,
        first: bool,
        last: bool,
        chunks: &mut Vec<Chunk>,
    ) {
        let in_list = matches!(tildes, Tildes::InList | Tildes::AfterEquals);
        let equals = bytes.iter().position(|&byte| byte == b'=');
        let mut done = 0;
        for at in memchr::memchr_iter(b'~', bytes) {
            let is_live = match at.checked_sub(1) {
                None => first && tildes != Tildes::Nowhere,
                Some(before) if first && Some(before) == equals => tildes == Tildes::AfterEquals,
                // This may be the `=` after a subscript that holds an expansion.
                Some(_) if bytes[..at].ends_with(b"]=") => {
                    tildes == Tildes::AfterEquals && self.choose(2) == 1
                }
                Some(before) => in_list && bytes[before] == b':',
            };
            if !is_live || at < done {
                continue;
            }
            let length = bytes[at..].iter().position(|&byte| byte == b'/' || byte == b':');
            let Some(end) = length.map(|length| at + length).or(last.then_some(bytes.len())) else {
                // Quoted text follows. Bash leaves the `~`, and zsh looks for a user.
                if self.takes(Difference::OwnTildes) {
                    chunks.push(Chunk::Quoted(Text::any()));
                }
                continue;
            };
            if !in_list && bytes.get(end) == Some(&b':') && self.takes(Difference::TildeEndsAtSlash)
            {
                continue;
            }

            let directory = self.directory_for(&bytes[at..end]);
            chunks.push(Chunk::Bare(bytes[done..at].into()));
            if !directory.is_empty() || !self.takes(Difference::TildeIsSplit) {
                chunks.push(Chunk::Quoted(directory));
            }
            done = end;
        }
        chunks.push(Chunk::Bare(bytes[done..].into()));
    }

    fn directory_for(&mut self, prefix: &[u8]) -> Text {
        match prefix {
            b"~" => self.text("HOME").unwrap_or_else(Text::any),
            b"~+" | b"~-" if self.takes(Difference::LacksDirectoryTildes) => prefix.into(),
            b"~+" if self.takes(Difference::OwnTildes) => self.logical_directory(),
            b"~+" => self.text("PWD").unwrap_or_else(Text::any),
            b"~-" => self.previous_directory().unwrap_or_else(Text::any),
            _ => self.home_of(&prefix[1..]).unwrap_or_else(Text::any),
        }
    }

    /// A user who is not in the file may be known to the system in another way.
    fn home_of(&mut self, user: &[u8]) -> Option<Text> {
        if !self.world.goes_deep() {
            return None;
        }
        let users = self.as_program("~", |call| Ok(call.read(&"/etc/passwd".into())))??;
        users.known()?.split(|&byte| byte == b'\n').find_map(|line| {
            let mut fields = line.split(|&byte| byte == b':');
            (fields.next()? == user).then(|| fields.nth(4).map(Text::from))?
        })
    }
}
