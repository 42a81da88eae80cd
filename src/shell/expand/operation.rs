//! The operators of `${…}`.

use super::parameter::{Found, count};
use super::{Chunk, Tildes, join_items};
use crate::analysis::Reason;
use crate::expansion::edits;
use crate::limits::MAX_GLOB_PATHS;
use crate::shell::dialect::Difference;
use crate::shell::state::{Flow, Opt, Value};
use crate::shell::variables::is_name;
use crate::shell::{Aborted, Attempt, Shell};
use crate::syntax::{Fallback, Operation, Parameter, Part, ReplacePlace, Subscript, Word};
use crate::value::{Item, Syntax, Text, Truth};

impl Found {
    /// Changes each text.
    fn map(self, change: impl Fn(&Text) -> Text) -> Self {
        match self {
            Self::Unset => Self::Unset,
            Self::One(text) => Self::One(change(&text)),
            Self::Unknown => Self::One(Text::any()),
            Self::Many { items, star } => {
                let items = items.into_iter().map(|item| Item { text: change(&item.text), ..item });
                Self::Many { items: items.collect(), star }
            }
        }
    }

    /// Whether it is unset, or with `colon`, empty.
    fn is_missing(&self, colon: bool) -> Truth {
        let is_empty = |text: &Text| Truth::from(colon).and(text.equals(&Text::default()));
        match self {
            Self::Unset => Truth::Yes,
            Self::Unknown => Truth::Maybe,
            Self::One(text) => is_empty(text),
            Self::Many { items, .. } if items.is_empty() => Truth::Yes,
            Self::Many { items, .. } => {
                let is_there = |item: &Item| !item.loose && is_empty(&item.text) == Truth::No;
                if items.iter().any(is_there) { Truth::No } else { Truth::Maybe }
            }
        }
    }
}

impl Shell<'_, '_> {
    pub(super) fn push_parameter(
        &mut self,
        parameter: &Parameter,
        quoted: bool,
        chunks: &mut Vec<Chunk>,
    ) -> Attempt<()> {
        let mut found = match parameter.operation {
            Operation::Names => Found::Many { items: vec![Item::anything()], star: false },
            _ => self.find_parameter(parameter)?,
        };
        if self.operates_otherwise(parameter, &found, quoted) {
            found = Found::Many { items: vec![Item::anything()], star: true };
        }
        if let Operation::Fallback { kind, colon, word } = &parameter.operation {
            let is_missing = found.is_missing(*colon);
            let is_idle = *kind != Fallback::Assign && only_reads(&word.parts);
            if is_missing == Truth::Maybe && is_idle && !self.can_afford(1024) {
                if *kind == Fallback::Error {
                    self.may_abort();
                }
                if word.as_plain().is_none() && self.option(Opt::NoUnset).is_possible() {
                    self.may_leave(Flow::Exit, Truth::No);
                }
                found = Found::Many { items: vec![Item::anything()], star: true };
            } else if self.decide(is_missing) != (*kind == Fallback::Alternative) {
                return self.push_fallback(parameter, *kind, word, quoted, chunks);
            } else if *kind == Fallback::Alternative {
                found = match found {
                    Found::Many { star: false, .. } if !self.takes(Difference::OwnArrays) => {
                        Found::Many { items: Vec::new(), star: false }
                    }
                    _ => Found::Unset,
                };
            }
            // Even unused, such a word may move the expansion's end, as `$'}'` does.
            if word.parts.iter().any(|part| matches!(part, Part::Invalid(_))) {
                self.unknown(Reason::Syntax, "bash may end this expansion elsewhere");
            }
        } else {
            let may_be_unset = match &found {
                // Before 4.4, bash takes an empty array for an unset one.
                Found::Many { items, .. } => {
                    parameter.subscript.is_some() && items.iter().all(|item| item.loose)
                }
                found => !matches!(found, Found::One(_)),
            };
            if self.heeds_guards()
                && matches!(found, Found::Unset)
                && self.option(Opt::NoUnset) == Truth::Yes
            {
                return Err(Aborted);
            }
            if may_be_unset && self.option(Opt::NoUnset).is_possible() {
                self.may_leave(Flow::Exit, Truth::No);
            }
            found = self.operate(parameter, found)?;
            // With nothing to split at, bash may leave edited items joined.
            if !quoted
                && !matches!(parameter.operation, Operation::None)
                && matches!(&found, Found::Many { items, .. } if items.len() > 1 || items.iter().any(|it| it.loose))
                && self.separators().is_none_or(|all| !all.contains(&b' '))
            {
                found = Found::Many { items: vec![Item::anything()], star: false };
            }
        }
        self.push_found(found, quoted, chunks);
        Ok(())
    }

    fn push_found(&mut self, found: Found, quoted: bool, chunks: &mut Vec<Chunk>) {
        match found {
            Found::Unset => self.push_value(Text::default(), quoted, chunks),
            Found::Unknown => self.push_value(Text::any(), quoted, chunks),
            Found::One(text) => self.push_value(text, quoted, chunks),
            Found::Many { items, .. } if items.len() > MAX_GLOB_PATHS => {
                chunks.push(Chunk::Items { items: vec![Item::anything()], splits: !quoted });
            }
            Found::Many { items, star } => {
                let separators = if star { self.separators() } else { None };
                let is_blank = separators.as_ref().is_some_and(|all| all.starts_with(b" "));
                // Without quotes, zsh keeps the items of `$*` apart.
                if star && (quoted || !is_blank && !self.takes(Difference::NoSplitting)) {
                    let text = match separators {
                        Some(all) if quoted || !all.is_empty() => {
                            join_items(&items, &all[..all.len().min(1)])
                        }
                        _ => Text::any(),
                    };
                    return self.push_value(text, quoted, chunks);
                }
                let may_split = self.may(Difference::NoSplitting)
                    && items.iter().any(|it| self.may_split(&it.text));
                let splits = !(quoted || may_split && self.takes(Difference::NoSplitting));
                // Zsh drops an empty item where it makes fields, but not where it joins them.
                let items = items.into_iter().map(|item| Item {
                    loose: item.loose || !quoted && !splits && item.text.is_empty(),
                    ..item
                });
                chunks.push(Chunk::Items { items: items.collect(), splits });
            }
        }
    }

    fn push_fallback(
        &mut self,
        parameter: &Parameter,
        kind: Fallback,
        word: &Word,
        quoted: bool,
        chunks: &mut Vec<Chunk>,
    ) -> Attempt<()> {
        if let Fallback::Default | Fallback::Alternative = kind {
            let mut inner =
                vec![Chunk::Quoted(Text::default()); usize::from(quoted && word.parts.is_empty())];
            // Inside an assignment, a `~` counts after a `:` too.
            let is_list = |part: &Part| matches!(part, Part::Bare(it) if it.windows(2).any(|pair| pair == b":~"));
            let may_be_list = word.parts.iter().any(is_list);
            if may_be_list && !self.can_afford(1024) {
                self.expand_text(word)?;
                self.push_value(Text::any(), quoted, chunks);
                return Ok(());
            }
            let in_list = may_be_list && self.choose(2) == 1;
            let tildes = if in_list { Tildes::InList } else { Tildes::AtStart };
            self.push_chunks(&word.parts, quoted, tildes, &mut inner)?;
            let has_tilde = word.bare_start().starts_with(b"~");
            for chunk in inner {
                match chunk {
                    Chunk::Quoted(text)
                        if has_tilde
                            && self.may(Difference::TildeIsSplit)
                            && self.may_split(&text)
                            && self.takes(Difference::TildeIsSplit) =>
                    {
                        chunks.push(Chunk::Split { text, globs: true });
                    }
                    Chunk::Bare(text)
                        if self.may(Difference::NoSplitting)
                            && self.may_split(&text)
                            && self.takes(Difference::NoSplitting) =>
                    {
                        chunks.push(Chunk::Bare(text));
                    }
                    Chunk::Bare(text) => chunks.push(Chunk::Split { text, globs: true }),
                    // Here the quotes make a field even of an empty `$@`.
                    Chunk::Items { items, .. } if quoted && items.is_empty() => {
                        chunks.push(Chunk::Items { items: vec![Item::sure("")], splits: false });
                    }
                    Chunk::Items { mut items, splits }
                        if quoted && items.iter().all(|it| it.loose) =>
                    {
                        items.push(Item::loose(""));
                        chunks.push(Chunk::Items { items, splits });
                    }
                    chunk => chunks.push(chunk),
                }
            }
            return Ok(());
        }
        let text = self.expand_text(word)?;
        let name = parameter.name.as_str();
        if kind == Fallback::Error || !is_name(name.as_bytes()) {
            return Err(Aborted);
        }
        if parameter.indirect {
            self.unknown(Reason::Code, "an assignment through an indirect name is not followed");
        } else if parameter.subscript.is_some() {
            let keyed = self.value(name).is_keyed();
            self.set_value(name, Value::bag([Item::anything()], keyed));
        } else if !self.set_text(name, text) {
            return Err(Aborted);
        }
        let assigned = self.text(name).unwrap_or_default();
        let has_quotes =
            word.parts.iter().any(|part| matches!(part, Part::Quoted(_) | Part::DoubleQuoted(_)));
        if !quoted
            && has_quotes
            && self.may_split(&assigned)
            && self.takes(Difference::AssignedStaysQuoted)
        {
            chunks.push(Chunk::anything());
        } else {
            self.push_value(assigned, quoted, chunks);
        }
        Ok(())
    }

    fn operate(&mut self, parameter: &Parameter, found: Found) -> Attempt<Found> {
        Ok(match &parameter.operation {
            Operation::None | Operation::Names | Operation::Fallback { .. } => found,
            Operation::Length => Found::One(match found {
                Found::Unset => "0".into(),
                Found::Unknown => edits::length(&Text::any()),
                Found::One(text) => edits::length(&text),
                Found::Many { items, .. } => count(&items),
            }),
            Operation::Trim { suffix, longest, pattern } => {
                let (pattern, syntax) = self.edit_pattern(pattern, &found)?;
                found.map(|text| edits::trim(text, &pattern, *suffix, *longest, syntax))
            }
            Operation::Replace { place, pattern: word, replacement } => {
                let (mut pattern, mut syntax) = self.edit_pattern(word, &found)?;
                // Whether these anchor the pattern when an expansion gives them depends on the version.
                let is_written = matches!(word.parts.first(), Some(Part::Bare(_)));
                if !is_written && (pattern.starts_with("#") || pattern.starts_with("%")) {
                    pattern = Text::any();
                }
                // In zsh an empty pattern matches everywhere.
                let is_anchored = matches!(place, ReplacePlace::Start | ReplacePlace::End);
                if pattern.is_empty() && !is_anchored && self.takes(Difference::OwnEdits) {
                    pattern = Text::any();
                }
                let replacement = self.expand_replacement(replacement)?;
                let mut replace = |ignore_case, text: &Text| {
                    syntax.ignore_case = ignore_case;
                    edits::replace(text, &pattern, &replacement, *place, syntax)
                };
                let mut ignores_case = self.option(Opt::NoCaseMatch);
                if self.may(Difference::ReplacesByCase) {
                    ignores_case = ignores_case.and(Truth::Maybe);
                }
                if let Found::One(text) = &found
                    && ignores_case == Truth::Maybe
                    && replace(true, text) == replace(false, text)
                {
                    ignores_case = Truth::No;
                }
                syntax.ignore_case = self.decide(ignores_case);
                found.map(|text| edits::replace(text, &pattern, &replacement, *place, syntax))
            }
            Operation::Case { upper, all, pattern: word } => {
                let (mut pattern, _) = self.edit_pattern(word, &found)?;
                // An empty pattern matches any character, unless it is quoted.
                if pattern.is_empty() && !word.parts.is_empty() {
                    pattern = Text::any();
                }
                found.map(|text| edits::change_case(text, &pattern, *upper, *all))
            }
            Operation::Slice { offset, length } => {
                self.slice(parameter, found, offset, length.as_ref())?
            }
            Operation::Transform(letter @ (b'U' | b'u' | b'L')) => found.map(|text| {
                edits::change_case(text, &Text::default(), *letter != b'L', *letter != b'u')
            }),
            Operation::Transform(letter) => {
                if *letter == b'P' {
                    self.unknown(Reason::Code, "@P runs the code in a variable");
                }
                let star = !matches!(found, Found::Many { star: false, .. });
                Found::Many { items: vec![Item::anything()], star }
            }
        })
    }

    /// Bash skips the pattern's expansion when there is nothing to match it against.
    fn edit_pattern(&mut self, word: &Word, subject: &Found) -> Attempt<(Text, Syntax)> {
        let earlier = self.state.variables.clone();
        let mut pattern = self.expand_pattern(word, Tildes::AtStart)?;
        if subject.is_missing(true).is_possible() {
            self.doubt_changes_since(&earlier);
        }
        let extended = self.option(Opt::ExtGlob);
        if extended == Truth::Maybe && super::fields::has_group(&pattern) {
            pattern = Text::any();
        }
        Ok((pattern, Syntax { extended: extended == Truth::Yes, ignore_case: false }))
    }

    fn slice(
        &mut self,
        parameter: &Parameter,
        found: Found,
        offset: &Word,
        length: Option<&Word>,
    ) -> Attempt<Found> {
        let earlier = self.state.variables.clone();
        // To zsh that is a modifier, as in `${file:h}`.
        let is_modifier = |word: &Word| matches!(word.parts.first(), Some(Part::Quoted(it)) if it.first().is_some_and(u8::is_ascii_alphabetic));
        let has_modifier = is_modifier(offset) || length.is_some_and(is_modifier);
        let offset = self.expand_text(offset)?;
        if has_modifier && self.takes(Difference::OwnEdits) {
            self.may_err();
            return Ok(found.map(|_| Text::any()));
        }
        let mut offset = self.arithmetic(&offset);
        let least_size = match &found {
            Found::One(text) if text.outline().is_ascii() => text.len(),
            Found::Many { items, .. } => items.iter().filter(|item| !item.loose).count(),
            _ => 0,
        };
        // From before the start, bash gives nothing and zsh all.
        let is_before_start = |it: i64| it < 0 && it.unsigned_abs() > least_size as u64;
        if offset.is_some_and(is_before_start) && self.takes(Difference::OwnEdits) {
            offset = None;
        }
        let length = length.map(|word| self.expand_text(word)).transpose()?;
        let length = length.map(|text| self.arithmetic(&text));
        if found.is_missing(false).is_possible() {
            self.doubt_changes_since(&earlier);
        }
        let may_be_negative = length.is_some_and(|length| length.is_none_or(i64::is_negative));
        let Found::Many { mut items, star } = found else {
            let sliced = found.map(|text| edits::slice(text, offset, length));
            let may_fail =
                sliced.is_missing(true).is_possible() || self.may(Difference::LacksNegativeIndex);
            if may_be_negative && may_fail {
                self.may_abort();
            }
            return Ok(sliced);
        };
        if parameter.indirect {
            return Ok(Found::Many { items: vec![Item::anything()], star });
        }
        let is_arguments = matches!(parameter.name.as_str(), "@" | "*");
        let is_dense = is_arguments || self.value(&parameter.name).is_dense();
        let reaches_name =
            offset.is_some_and(|offset| offset == 0 || offset < -(items.len() as i64));
        if is_arguments && reaches_name && self.takes(Difference::SlicesWithoutName) {
            return Ok(Found::Many { items: Item::all_loose(items), star });
        }
        if is_arguments {
            items.insert(0, Item::sure(self.own_name()));
        }
        if may_be_negative {
            self.may_abort();
        }
        let is_array = is_dense || !matches!(self.value(&parameter.name), Value::Scalar(_));
        let items = match (offset, length.unwrap_or(Some(i64::MAX))) {
            _ if !is_array => vec![Item::anything()],
            (Some(offset), Some(length @ 0..)) if is_dense => slice_items(items, offset, length),
            _ => Item::all_loose(items),
        };
        Ok(Found::Many { items, star })
    }
}

/// `${*#x}`, `${a[*]/x/y}` and the like.
pub(super) fn edits_joined_items(part: &Part) -> bool {
    matches!(part, Part::Parameter(it)
        if (it.name == "*" || matches!(it.subscript, Some(Subscript::Star)))
            && !matches!(it.operation, Operation::None | Operation::Length))
}

/// Whether expanding these parts assigns nothing and runs nothing.
pub(super) fn only_reads(parts: &[Part]) -> bool {
    parts.iter().all(|part| match part {
        Part::Bare(_) | Part::Quoted(_) => true,
        Part::DoubleQuoted(inner) => only_reads(inner),
        Part::Parameter(it) if it.subscript.is_none() && !it.indirect => match &it.operation {
            Operation::None => true,
            Operation::Fallback {
                kind: Fallback::Default | Fallback::Alternative, word, ..
            } => only_reads(&word.parts),
            _ => false,
        },
        _ => false,
    })
}

fn slice_items(items: Vec<Item>, offset: i64, length: i64) -> Vec<Item> {
    let size = |number: i64| usize::try_from(number.unsigned_abs()).unwrap_or(usize::MAX);
    let sure = items.iter().take_while(|item| !item.loose).count();
    let (start, length) = (size(offset), size(length));
    if sure == items.len() {
        let start = if offset < 0 { sure.checked_sub(start).unwrap_or(sure) } else { start };
        items.into_iter().skip(start).take(length).collect()
    } else if offset >= 0 && start <= sure && length >= u32::MAX as usize {
        items[start..].to_vec()
    } else {
        Item::all_loose(items.into_iter().skip(if offset < 0 { 0 } else { start.min(sure) }))
    }
}
