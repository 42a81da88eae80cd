//! `~`

use super::Chunk;
use crate::shell::Shell;
use crate::value::Text;

/// Where in a word a `~` counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tildes {
    AtStart,
    /// At the start, and after each `:`.
    InList,
    /// After the first `=`, and after each `:`.
    AfterEquals,
}

impl Shell<'_, '_> {
    /// Adds unquoted text, which may be the `first` and the `last` part of its word.
    pub(super) fn push_bare(
        &mut self,
        bytes: &[u8],
        tildes: Tildes,
        first: bool,
        last: bool,
        chunks: &mut Vec<Chunk>,
    ) {
        let in_list = tildes != Tildes::AtStart;
        let equals = bytes.iter().position(|&byte| byte == b'=');
        let mut done = 0;
        for at in memchr::memchr_iter(b'~', bytes) {
            let is_live = match at.checked_sub(1) {
                None => first,
                Some(before) if first && Some(before) == equals => tildes == Tildes::AfterEquals,
                Some(before) => in_list && bytes[before] == b':',
            };
            if !is_live || at < done {
                continue;
            }
            let length = bytes[at..].iter().position(|&byte| byte == b'/' || byte == b':');
            let Some(end) = length.map(|length| at + length).or(last.then_some(bytes.len())) else {
                // Quoted text follows. Bash leaves the `~`, and zsh looks for a user.
                if self.as_zsh() {
                    chunks.push(Chunk::Quoted(Text::any()));
                }
                continue;
            };
            chunks.push(Chunk::Bare(bytes[done..at].into()));
            chunks.push(Chunk::Quoted(self.directory_for(&bytes[at..end])));
            done = end;
        }
        chunks.push(Chunk::Bare(bytes[done..].into()));
    }

    fn directory_for(&mut self, prefix: &[u8]) -> Text {
        match prefix {
            b"~" => {
                let home = self.text("HOME").unwrap_or_else(Text::any);
                match home.as_str() {
                    Some(home) => {
                        shellexpand::tilde_with_context("~", || Some(home)).as_ref().into()
                    }
                    None => home,
                }
            }
            b"~+" if self.as_zsh() => self.logical_directory(),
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
