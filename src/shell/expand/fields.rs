//! Splitting a word into fields, and matching each against the tree.

use std::mem;

use super::{Chunk, push_literal};
use crate::shell::dialect::Difference;

use crate::expansion::glob::{self, Globbing, Matches};
use crate::shell::Shell;
use crate::shell::state::Opt;
use crate::value::{Hole, Item, Text, Truth, Unit};
use crate::work;

#[derive(Default)]
struct Field {
    text: Text,
    /// The same, with backslashes before what was quoted.
    pattern: Text,
    /// It is a field even if it is empty.
    is_kept: bool,
    loose: bool,
}

/// The rest of the word may make any fields at all.
struct Lost;

struct Splitter {
    separators: Option<Vec<u8>>,
    fields: Vec<Field>,
    current: Field,
    /// Blanks have just ended a field, so that one other separator ends none.
    after_blanks: bool,
    /// Loose fields came last. Text right after them would be glued to one, but to which?
    after_loose: bool,
}

impl Splitter {
    fn add(&mut self, text: &Text, globs: bool) -> Result<(), Lost> {
        if self.after_loose || !work::afford(work::TEXT) {
            return Err(Lost);
        }
        self.current.text.push_text(text);
        match globs {
            true => self.current.pattern.push_text(text),
            false => push_literal(&mut self.current.pattern, text),
        }
        (self.current.is_kept, self.after_blanks) = (true, false);
        Ok(())
    }

    fn end_field(&mut self) {
        self.after_loose = false;
        if self.current.is_kept {
            self.fields.push(mem::take(&mut self.current));
        }
    }

    fn chunk(&mut self, chunk: &Chunk) -> Result<(), Lost> {
        match chunk {
            Chunk::Bare(text) if text.is_empty() => Ok(()),
            Chunk::Bare(text) => self.add(text, true),
            Chunk::Quoted(text) => self.add(text, false),
            Chunk::Split { text, globs } => self.split(text, *globs),
            Chunk::Items { items, splits } => self.items(items, *splits, true),
        }
    }

    fn items(&mut self, items: &[Item], splits: bool, globs: bool) -> Result<(), Lost> {
        let has_loose_end = [items.first(), items.last()].into_iter().flatten().any(|it| it.loose);
        // Beside a separator that is not blank, an empty item may or may not make a field.
        let is_hard = |all: &Vec<u8>| all.iter().any(|byte| !b" \t\n".contains(byte));
        if has_loose_end && (self.current.is_kept || self.after_loose)
            || splits && items.len() > 1 && self.separators.as_ref().is_none_or(is_hard)
        {
            return Err(Lost);
        }
        for (index, item) in items.iter().enumerate() {
            if index > 0 {
                self.end_field();
            }
            let first = self.fields.len();
            if splits { self.split(&item.text, globs) } else { self.add(&item.text, false) }?;
            if item.loose {
                self.end_field();
                self.fields[first..].iter_mut().for_each(|field| field.loose = true);
                self.after_loose = true;
            }
        }
        Ok(())
    }

    fn split(&mut self, text: &Text, globs: bool) -> Result<(), Lost> {
        if text.is_empty() {
            return Ok(());
        }
        let separators = self.separators.clone().ok_or(Lost)?;
        let mut start = 0;
        for (at, unit) in text.units().enumerate() {
            let stays_whole = match unit {
                Unit::Byte(byte) => !separators.contains(&byte),
                Unit::Hole(hole) => hole.is_free_of(&separators),
            };
            if stays_whole {
                continue;
            }
            if start < at {
                self.add(&text.slice(start..at), globs)?;
            }
            start = at + 1;
            match unit {
                Unit::Byte(b' ' | b'\t' | b'\n') => {
                    self.after_blanks |= self.current.is_kept;
                    self.end_field();
                }
                // Whether these count as blanks depends on the version.
                Unit::Byte(0x0B..=0x0D) => return Err(Lost),
                Unit::Byte(_) if self.after_loose => return Err(Lost),
                Unit::Byte(_) => {
                    self.current.is_kept |= !mem::take(&mut self.after_blanks);
                    self.end_field();
                }
                Unit::Hole(Hole::Records { items, end: b'\n', trimmed })
                    if separators.contains(&b'\n') =>
                {
                    self.items(&items.iter().map(Item::loose).collect::<Vec<_>>(), true, globs)?;
                    if !trimmed && separators.iter().all(|byte| b" \t\n".contains(byte)) {
                        // Each record has its newline, so nothing is glued to the last.
                        self.end_field();
                    }
                }
                Unit::Hole(_) => return Err(Lost),
            }
        }
        if start < text.len() { self.add(&text.slice(start..text.len()), globs) } else { Ok(()) }
    }
}

impl Shell<'_, '_> {
    pub(super) fn fields(&mut self, chunks: Vec<Chunk>) -> Vec<Item> {
        let splits = |chunk: &Chunk| matches!(chunk, Chunk::Split { .. } | Chunk::Items { .. });
        let separators = if chunks.iter().any(splits) { self.separators() } else { None };
        if let Some(text) = lone_field(&chunks, separators.as_deref()) {
            return vec![Item::sure(text)];
        }
        if self.may(Difference::LastSeparatorCounts)
            && ends_in_separator(&chunks, separators.as_deref())
            && self.takes(Difference::LastSeparatorCounts)
        {
            return vec![Item::anything()];
        }
        let (fields, current) = (Vec::new(), Field::default());
        let mut splitter =
            Splitter { separators, fields, current, after_blanks: false, after_loose: false };
        let is_followed = chunks.iter().try_for_each(|chunk| splitter.chunk(chunk)).is_ok();
        let mut rest = Vec::new();
        if is_followed {
            splitter.end_field();
        } else {
            // The field that has begun still starts as it does.
            let start = splitter.current.pattern.clone();
            if splitter.current.is_kept && !glob::has_wildcard(&start.plus("])"), true) {
                rest.push(Item::loose(splitter.current.text.plus(Hole::Any)));
            }
            rest.push(Item::anything());
        }
        let mut items = Vec::new();
        for field in splitter.fields {
            self.push_matches(field, &mut items);
        }
        items.append(&mut rest);
        items
    }

    fn push_matches(&mut self, field: Field, items: &mut Vec<Item>) {
        let Field { text, pattern, loose, .. } = field;
        if !text.is("[") {
            self.check_pattern(&pattern);
        }
        let extended = self.option(Opt::ExtGlob);
        let globs = !self.option(Opt::NoGlob);
        if globs == Truth::No || !glob::has_wildcard(&pattern, extended.is_possible()) {
            return items.push(Item { text, loose });
        }
        if self.option(Opt::FailGlob).is_possible() {
            self.may_abort();
        }
        let matched = self.match_files(&pattern, extended);
        if self.may(Difference::OwnPatterns)
            && matched.as_ref().is_none_or(|it| it.found != Truth::Yes)
        {
            self.may_err();
        }
        let Some(Matches { items: matches, found }) = matched else {
            return items.push(Item::loose(start_of_matches(&pattern).plus(Hole::Any)));
        };
        self.spend(matches.len() / 8);
        let is_filtered = ["GLOBIGNORE", "GLOBSORT"].iter().any(|it| self.setting(it).is_some());
        let is_unsure = loose || globs == Truth::Maybe || is_filtered;
        let found = if is_unsure { found.and(Truth::Maybe) } else { found };
        items.extend(matches.into_iter().map(|it| Item { loose: it.loose || is_unsure, ..it }));
        let stays = (!found).and((!self.option(Opt::NullGlob)).or(!globs));
        if stays.is_possible() {
            items.push(Item { text, loose: loose || stays == Truth::Maybe });
        }
    }

    fn match_files(&mut self, pattern: &Text, extended: Truth) -> Option<Matches> {
        if extended == Truth::Maybe && has_group(pattern) || !self.world.goes_deep() {
            return None;
        }
        let ignores = if self.setting("GLOBIGNORE").is_some() { Truth::Maybe } else { Truth::No };
        let how = Globbing {
            dotglob: self.option(Opt::DotGlob).or(ignores),
            globstar: self.option(Opt::GlobStar),
            nocase: self.option(Opt::NoCaseGlob),
            extglob: extended == Truth::Yes,
            c_locale: self.sorts_by_bytes(),
            old_dots: self.may(Difference::MatchesDots),
        };
        glob::expand(&mut self.world.view, &self.state.directory.physical, pattern, how)
    }

    fn sorts_by_bytes(&self) -> bool {
        let mut settings =
            ["LC_ALL", "LC_COLLATE", "LANG"].iter().filter_map(|it| self.setting(it));
        let locale = settings.find(|locale| !locale.is_empty());
        !self.may(Difference::OwnOrder)
            && self.state.variables.is_whole
            && locale.is_none_or(|it| it.is("C") || it.is("POSIX") || it.starts_with("C."))
    }
}

/// The one field that the chunks make, if they are known and nothing in them splits or matches.
fn lone_field(chunks: &[Chunk], separators: Option<&[u8]>) -> Option<Text> {
    let is_inert = |byte: &u8| !matches!(byte, b'*' | b'?' | b'[' | b'(' | b'\\');
    let mut field = Text::default();
    for chunk in chunks {
        let (text, is_whole) = match chunk {
            Chunk::Quoted(text) => (text, text.known().is_some()),
            Chunk::Bare(text) => (text, text.known()?.iter().all(is_inert)),
            Chunk::Split { text, .. } => {
                let separators = separators?;
                (text, text.known()?.iter().all(|it| is_inert(it) && !separators.contains(it)))
            }
            Chunk::Items { .. } => return None,
        };
        field.push_text(is_whole.then_some(text)?);
    }
    // Whether an empty one counts depends on the quotes, and one that is too long has a hole.
    field.known().is_some_and(|bytes| !bytes.is_empty()).then_some(field)
}

/// After a last separator that is not blank, zsh makes one more field.
fn ends_in_separator(chunks: &[Chunk], separators: Option<&[u8]>) -> bool {
    chunks.iter().any(|chunk| {
        let Chunk::Split { text, .. } = chunk else { return false };
        let last = text.outline().trim_ascii_end().last();
        last.zip(separators).is_some_and(|(last, all)| all.contains(last))
    })
}

/// Whether a pattern may have an unquoted `(`.
pub(super) fn has_group(pattern: &Text) -> bool {
    let bytes = pattern.outline();
    memchr::memchr_iter(b'(', bytes).any(|at| may_be_live(bytes, at))
}

/// Whether no backslash surely quotes the byte `at`.
pub(super) fn may_be_live(pattern: &[u8], at: usize) -> bool {
    at == 0 || pattern[at - 1] != b'\\' || pattern[..at].ends_with(b"\\\\")
}

/// Enough of how a pattern's matches start to tell that they are not options.
fn start_of_matches(pattern: &Text) -> Text {
    match pattern.prefix().first() {
        Some(b'/' | b'.') => pattern.slice(0..1),
        Some(first) if first.is_ascii_alphanumeric() => Hole::Name.into(),
        _ => Text::default(),
    }
}
