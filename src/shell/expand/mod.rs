//! From words to values, in bash's order: braces, then `~` and `$`, then splitting and globs.

mod arithmetic;
mod assign;
mod fields;
mod operation;
mod other_shells;
mod parameter;
mod tilde;
mod zsh;

pub(super) use assign::{Element, Elements, position};
pub(super) use tilde::Tildes;
pub(super) use zsh::may_glob;

use super::builtins;
use super::state::Opt;
use super::{Aborted, Attempt, Shell};
use crate::analysis::Reason;
use crate::expansion::braces::{self, Braces, Ranges};
use crate::shell::dialect::Difference;
use crate::syntax::{Part, Word};
use crate::value::{Arg, Item, Text, Unit};

/// A stretch of a word, once its expansions are done.
#[derive(Clone, Debug)]
enum Chunk {
    /// Globs are live in it.
    Bare(Text),
    Quoted(Text),
    /// The result of an unquoted expansion, which is split into fields.
    Split {
        text: Text,
        globs: bool,
    },
    /// `"$@"`, or `$@` if it `splits`.
    Items {
        items: Vec<Item>,
        splits: bool,
    },
}

fn join_items(items: &[Item], separator: &[u8]) -> Text {
    match items.iter().any(|item| item.loose) {
        true => Text::any(),
        false => Text::joined(items.iter().map(|item| &item.text), separator),
    }
}

/// Beside a `"$@"`, bash may split what is not quoted, even in a word that makes no fields.
fn is_split_anyway(chunks: &[Chunk]) -> bool {
    chunks.iter().any(|it| matches!(it, Chunk::Items { splits: false, .. }))
        && chunks.iter().any(Chunk::splits)
}

/// Appends text to a pattern, in which it matches only itself.
fn push_literal(pattern: &mut Text, text: &Text) {
    for unit in text.units() {
        if matches!(unit, Unit::Byte(byte) if byte.is_ascii_punctuation() && byte != b'/') {
            pattern.push(Unit::Byte(b'\\'));
        }
        pattern.push(unit);
    }
}

impl Shell<'_, '_> {
    pub(super) fn expand_words(&mut self, words: &[Word]) -> Attempt<Vec<Arg>> {
        let mut args = Vec::with_capacity(words.len());
        for word in words {
            match word.as_inert().filter(|_| !self.may(Difference::OwnWords) || zsh::is_plain(word))
            {
                Some(text) => args.push(Item::sure(text.clone()).at(word.span)),
                None => self.with_braces(word, &mut args, Self::expand_fields)?,
            }
        }
        Ok(args)
    }

    /// The words of a simple command. Those of `declare` and the like may be assignments.
    pub(super) fn expand_command(&mut self, words: &[Word]) -> Attempt<(Vec<Arg>, Elements)> {
        let mut arrays = Elements::new();
        if !words.first().and_then(Word::as_bare).is_some_and(builtins::is_declaration) {
            return Ok((self.expand_words(words)?, arrays));
        }
        // Zsh has set `$_` to the builtin's name by now.
        if self.may(Difference::OwnDeclarations) {
            self.state.forget_last_argument();
        }
        let mut args = Vec::with_capacity(words.len());
        for word in words {
            let mut each = |shell: &mut Self, made: &Word, args: &mut Vec<Arg>| {
                // What braces make of an assignment, bash may split like any other word.
                let may_split = !std::ptr::eq(made, word) && made.as_plain().is_none();
                let word = made;
                if !word.is_assignment() || may_split && shell.choose(2) == 1 {
                    return shell.expand_fields(word, args);
                }
                let mut parts = word.parts.as_slice();
                if let [before @ .., Part::Array(elements)] = parts {
                    arrays.push((word.span, shell.expand_elements(elements)?));
                    parts = before;
                }
                let text = shell.text_of(parts, Tildes::AfterEquals)?;
                args.push(Item::sure(text).at(word.span));
                Ok(())
            };
            // Zsh leaves the braces of an assignment alone here too.
            let has_braces = || !matches!(braces::expand(word, Ranges::Current), Braces::Unchanged);
            match self.may(Difference::OwnBraces)
                && word.is_assignment()
                && has_braces()
                && self.takes(Difference::OwnBraces)
            {
                true => each(self, word, &mut args)?,
                false => self.with_braces(word, &mut args, each)?,
            }
        }
        Ok((args, arrays))
    }

    fn with_braces(
        &mut self,
        word: &Word,
        args: &mut Vec<Arg>,
        mut each: impl FnMut(&mut Self, &Word, &mut Vec<Arg>) -> Attempt<()>,
    ) -> Attempt<()> {
        let is_old = self.may(Difference::OldRanges)
            && braces::differs_in_old_bash(word)
            && self.takes(Difference::OldRanges);
        let mut expanded = braces::expand(word, if is_old { Ranges::Old } else { Ranges::Current });
        let differs = || {
            braces::differs_in_zsh(word)
                || matches!(expanded, Braces::Words(_)) && self.may_give_list(&word.parts, false)
        };
        if self.may(Difference::OwnBraces) && differs() && self.takes(Difference::OwnBraces) {
            expanded = Braces::Unsure;
        }
        if matches!(expanded, Braces::Unchanged) || !self.decide(self.option(Opt::BraceExpand)) {
            return each(self, word, args);
        }
        let earlier = self.state.variables.clone();
        if let Braces::Words(words) = &expanded
            && self.spend(words.len())
        {
            words.iter().try_for_each(|word| each(self, word, args))?;
            if word.may_assign() && earlier != self.state.variables {
                self.give_up_on(Difference::RepeatsNoAssignment, Reason::Value);
            }
            return Ok(());
        }
        if matches!(expanded, Braces::TooMany) {
            self.unknown(Reason::Limit, "these braces make too many words");
        }
        each(self, word, &mut Vec::new())?;
        if earlier != self.state.variables || word.has_substitution() {
            self.unknown(Reason::Value, "what these braces repeat is not followed");
        }
        args.push(Item::anything().at(word.span));
        Ok(())
    }

    fn expand_fields(&mut self, word: &Word, args: &mut Vec<Arg>) -> Attempt<()> {
        if let Some(text) =
            word.as_plain().filter(|_| !self.may(Difference::OwnWords) || zsh::is_plain(word))
        {
            args.push(Item::sure(text).at(word.span));
            return Ok(());
        }
        let tildes = self.tildes_in(word);
        let mut chunks = Vec::new();
        self.push_chunks(&word.parts, false, tildes, &mut chunks)?;
        // A `$` that starts no expansion can make bash forget to split the word.
        let has_dollar = |part: &Part| matches!(part, Part::Bare(it) if it.contains(&b'$'));
        if word.parts.iter().any(has_dollar)
            && chunks.iter().any(Chunk::splits)
            && self.choose(2) == 1
        {
            chunks = chunks
                .into_iter()
                .map(|chunk| match chunk {
                    Chunk::Split { text, .. } => Chunk::Bare(text),
                    Chunk::Items { splits: true, .. } => Chunk::anything(),
                    chunk => chunk,
                })
                .collect();
        }
        if self.may(Difference::NoSplitting)
            && zsh::has_value_in_brackets(&chunks)
            && self.takes(Difference::NoSplitting)
        {
            self.may_err();
            chunks = vec![Chunk::anything()];
        }
        if self.joins_fields(&chunks) {
            chunks = vec![Chunk::anything()];
        }
        args.extend(self.fields(chunks).into_iter().map(|item| item.at(word.span)));
        Ok(())
    }

    /// A word that is neither split nor matched against files.
    pub(super) fn expand_text(&mut self, word: &Word) -> Attempt<Text> {
        self.text_of(&word.parts, Tildes::AtStart)
    }

    /// An operand of `[[ … ]]`, or the subject of `case`.
    pub(super) fn expand_compared(&mut self, word: &Word) -> Attempt<Text> {
        let tildes = self.tildes_in(word);
        self.text_of(&word.parts, tildes)
    }

    pub(super) fn expand_here_document(&mut self, word: &Word) -> Attempt<Text> {
        let text = self.expand_text(word)?;
        Ok(if self.keeps_quotes_in_document(word) { Text::any() } else { text })
    }

    pub(super) fn expand_here_string(&mut self, word: &Word) -> Attempt<Text> {
        // Whether a `~` counts after a `:` depends on the version.
        let in_list = tilde::has_later_tilde(word) && self.choose(2) == 1;
        let text =
            self.text_of(&word.parts, if in_list { Tildes::InList } else { Tildes::AtStart })?;

        // It is split by the IFS in front of the command, which is not set yet.
        let is_quoted = |part: &Part| matches!(part, Part::Quoted(_) | Part::DoubleQuoted(_));
        let stays = word.parts.iter().all(is_quoted)
            || text.outline().iter().all(u8::is_ascii_alphanumeric);
        Ok(if !stays && self.takes(Difference::SplitsHereStrings) { Text::any() } else { text })
    }

    /// The right side of an assignment.
    pub(super) fn expand_assigned(&mut self, word: &Word) -> Attempt<Text> {
        self.text_of(&word.parts, Tildes::InList)
    }

    /// What stands between an array's brackets. Whether a `~` counts there varies with the place.
    pub(super) fn expand_subscript(&mut self, word: &Word) -> Attempt<Text> {
        let text = self.expand_text(word)?;
        // To zsh, quotes are part of the key.
        let is_quoted = |part: &Part| matches!(part, Part::Quoted(_) | Part::DoubleQuoted(_));
        let differs = word.parts.iter().any(is_quoted) && self.takes(Difference::OwnArrays);
        Ok(if differs || word.bare_start().starts_with(b"~") { Text::any() } else { text })
    }

    /// A chunk of `parts`, where no fields are made.
    fn flatten(&mut self, chunk: Chunk, parts: &[Part]) -> Text {
        match chunk {
            Chunk::Bare(text) | Chunk::Quoted(text) | Chunk::Split { text, .. } => text,
            Chunk::Items { items, splits: true } if self.splits_anyway(&items) => Text::any(),
            Chunk::Items { items, .. } => {
                // Some operators, and some shells, join with the first separator.
                let is_sure = items.len() < 2
                    || !self.may(Difference::JoinsWithSeparator) && operation::only_reads(parts)
                    || self.separators().is_some_and(|all| all.starts_with(b" "));
                if is_sure { join_items(&items, b" ") } else { Text::any() }
            }
        }
    }

    fn text_of(&mut self, parts: &[Part], tildes: Tildes) -> Attempt<Text> {
        let mut chunks = Vec::new();
        self.push_chunks(parts, false, tildes, &mut chunks)?;
        if is_split_anyway(&chunks) {
            return Ok(Text::any());
        }
        let mut texts = chunks.into_iter().map(|chunk| self.flatten(chunk, parts));
        let mut all = texts.next().unwrap_or_default();
        texts.for_each(|text| all.push_text(&text));
        Ok(all)
    }

    /// A word as a pattern: what was quoted has backslashes.
    pub(super) fn expand_pattern(&mut self, word: &Word, tildes: Tildes) -> Attempt<Text> {
        let pattern = self.escaped_text(word, tildes, |live| live)?;
        self.check_pattern(&pattern);
        Ok(pattern)
    }

    /// The same for a regular expression.
    pub(super) fn expand_regex(&mut self, word: &Word) -> Attempt<Text> {
        let tildes = self.tildes_in(word);
        self.escaped_text(word, tildes, |live| live)
    }

    /// The same for a replacement, where what a backslash in a value does depends on the version.
    fn expand_replacement(&mut self, word: &Word) -> Attempt<Text> {
        self.escaped_text(word, Tildes::AtStart, |live| {
            if live.outline().contains(&b'\\') { Text::any() } else { live }
        })
    }

    fn escaped_text(
        &mut self,
        word: &Word,
        tildes: Tildes,
        read_live: fn(Text) -> Text,
    ) -> Attempt<Text> {
        let mut chunks = Vec::new();
        self.push_chunks(&word.parts, false, tildes, &mut chunks)?;
        if is_split_anyway(&chunks) {
            return Ok(Text::any());
        }
        let (mut pattern, mut has_bracket) = (Text::default(), false);
        for chunk in chunks {
            let is_quoted = matches!(chunk, Chunk::Quoted(_) | Chunk::Items { splits: false, .. });
            let is_value = !matches!(chunk, Chunk::Bare(_));
            let text = self.flatten(chunk, &word.parts);
            // To zsh, a value matches only itself.
            let is_special = || {
                zsh::may_glob(&text)
                    || text.outline().contains(&b'\\')
                    || has_bracket && zsh::acts_in_brackets(&text)
            };
            let is_literal = is_quoted
                || is_value
                    && self.may(Difference::NoSplitting)
                    && is_special()
                    && self.takes(Difference::NoSplitting);
            has_bracket |= text.outline().contains(&b'[');
            match is_literal {
                true => push_literal(&mut pattern, &text),
                false => pattern.push_text(&read_live(text)),
            }
        }
        Ok(pattern)
    }

    fn push_chunks(
        &mut self,
        parts: &[Part],
        quoted: bool,
        tildes: Tildes,
        chunks: &mut Vec<Chunk>,
    ) -> Attempt<()> {
        let first = chunks.len();
        for (index, part) in parts.iter().enumerate() {
            if !self.spend(0) {
                return Err(Aborted);
            }
            match part {
                Part::Bare(bytes) => {
                    self.push_bare(bytes, tildes, index == 0, index + 1 == parts.len(), chunks);
                }
                Part::Quoted(bytes) => chunks.push(Chunk::Quoted(bytes.clone().into())),
                Part::DoubleQuoted(inner) => self.push_double_quoted(inner, chunks)?,
                Part::Parameter(parameter) => {
                    self.nested(|shell| shell.push_parameter(parameter, quoted, chunks))?;
                }
                Part::Command(list) => {
                    let text = self.substitute_command(list)?;
                    let globs =
                        !(quoted || zsh::may_glob(&text) && self.takes(Difference::NoSplitting));
                    chunks.push(if quoted {
                        Chunk::Quoted(text)
                    } else {
                        Chunk::Split { text, globs }
                    });
                }
                Part::Process { reads, list } => {
                    chunks.push(Chunk::Quoted(self.substitute_process(list, *reads)?));
                }
                Part::Arithmetic(expression) => {
                    let expression = self.nested(|shell| shell.expand_text(expression))?;
                    let text = self.arithmetic_text(&expression);
                    self.push_value(text, quoted, chunks);
                }
                Part::Array(elements) => {
                    self.expand_elements(elements)?;
                    chunks.push(Chunk::Quoted(Text::any()));
                }
                Part::BashOnly => {}
                Part::Utf8Only if self.has_utf8_locale() => {}
                Part::Utf8Only => self.unknown(
                    Reason::Value,
                    r"a \u escape depends on the locale, which is not known to be UTF-8",
                ),
                Part::Invalid(error) => {
                    self.report_syntax(error, &self.state.directory.clone().physical);
                    self.push_value(Text::any(), quoted, chunks);
                }
            }
        }
        let has_numbered = || parts.iter().any(|part| matches!(part, Part::Utf8Only));
        if self.may(Difference::OwnWords) && self.zsh_reads_otherwise(parts, quoted)
            || self.may(Difference::LacksUnicodeEscapes)
                && has_numbered()
                && self.takes(Difference::LacksUnicodeEscapes)
        {
            chunks.truncate(first);
            chunks.push(Chunk::anything());
        }
        let steps = parts.len() / 8 + chunks[first..].iter().map(Chunk::size).sum::<usize>();
        self.spend(steps).then_some(()).ok_or(Aborted)
    }

    fn push_double_quoted(&mut self, parts: &[Part], chunks: &mut Vec<Chunk>) -> Attempt<()> {
        let mut inner = Vec::new();
        self.push_chunks(parts, true, Tildes::AtStart, &mut inner)?;
        // With nothing in "$@", the quotes around it make no field.
        if inner.iter().any(|chunk| matches!(chunk, Chunk::Items { .. })) {
            // Beside it, bash splits an edited `$*` in spite of the quotes.
            let expansions = parts.iter().filter(|part| !matches!(part, Part::Quoted(_)));
            if parts.len() > 1 && parts.iter().any(operation::edits_joined_items)
                || expansions.count() > 1
                    && !matches!(inner.last(), Some(Chunk::Items { .. }))
                    && self.takes(Difference::ForgetsItems)
            {
                inner = vec![Chunk::anything()];
            }
            // Whether an empty value beside it does depends on its kind and on the shell.
            let is_empty = |chunk: &Chunk| matches!(chunk, Chunk::Quoted(text) if text.is_empty());
            if !inner.iter().any(is_empty) || self.choose(2) == 0 {
                inner.retain(|chunk| !is_empty(chunk));
            }
        } else if inner.is_empty() {
            inner.push(Chunk::Quoted(Text::default()));
        }
        chunks.append(&mut inner);
        Ok(())
    }

    /// The value of a parameter, which zsh neither splits nor matches.
    fn push_value(&mut self, text: Text, quoted: bool, chunks: &mut Vec<Chunk>) {
        let is_whole = quoted
            || self.may(Difference::NoSplitting)
                && self.may_split(&text)
                && self.takes(Difference::NoSplitting);
        chunks.push(if is_whole {
            Chunk::Quoted(text)
        } else {
            Chunk::Split { text, globs: true }
        });
    }
}

impl Chunk {
    /// Any fields at all.
    fn anything() -> Self {
        Self::Items { items: vec![Item::anything()], splits: false }
    }

    fn splits(&self) -> bool {
        matches!(self, Self::Split { .. } | Self::Items { splits: true, .. })
    }

    /// What it costs, in steps.
    fn size(&self) -> usize {
        match self {
            Self::Bare(text) | Self::Quoted(text) => text.len() / 8192,
            Self::Split { text, .. } => text.len() / 128,
            Self::Items { items, .. } => {
                items.len() / 4 + items.iter().map(|it| it.text.len()).sum::<usize>() / 512
            }
        }
    }
}
