//! What `grep` and `rg` print. Where a match is not sure, the name or the line is loose.

mod globs;
pub(super) mod grep;
mod ignore;
mod matcher;
pub(in crate::programs) mod rg;
#[cfg(test)]
mod tests;
mod walk;

use super::{may_be_unreadable, records};
use crate::programs::{Call, Parsed, roles};
use crate::value::{Arg, Hole, Item, Text, Truth};
use crate::view::{Follow, Kinds};
use matcher::Matcher;

roles! {
    /// The roles of the options of both.
    pub(in crate::programs) enum Role {
        Patterns,
        PatternFile,
        Basic,
        Extended,
        Fixed,
        Perl,
        IgnoreCase,
        HeedCase,
        SmartCase,
        Invert,
        WholeLine,
        WholeWord,
        MaxCount,
        MaxSize,
        Recursive,
        FollowsLinks,
        Include,
        Exclude,
        ExcludeDirectory,
        Globs,
        Types,
        Hidden,
        Unrestricted,
        NoIgnore,
        NoConfig,
        Numbers,
        NoNumbers,
        Names,
        NoNames,
        Null,
        /// To BSD's `grep`, it means compressed input.
        NullToGnu,
        Matches,
        Counts,
        FilesWith,
        FilesWithout,
        Files,
        Quiet,
        Color,
        /// It changes nothing that is followed, or only makes `rg` print less.
        Harmless,
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Report {
    FilesWith,
    FilesWithout,
    Counts,
    Lines,
    /// The matching parts of lines.
    Matches,
}

struct Search {
    matcher: Matcher,
    report: Report,
    /// Whether a line or a count comes after its file's name.
    shows_names: Truth,
    shows_numbers: bool,
    /// A name ends in NUL.
    has_null: bool,
    /// It may leave out what it would otherwise print.
    may_omit: bool,
    stdin_name: &'static str,
}

impl Search {
    /// What is printed for these files, among which `-` is standard input. `stdin` is its
    /// text, if that has been read already.
    fn output(
        mut self,
        call: &mut Call,
        files: Vec<Item>,
        mut stdin: Option<Text>,
    ) -> Option<Text> {
        let lists_files = matches!(self.report, Report::FilesWith | Report::FilesWithout);
        if self.has_null && !lists_files {
            return None;
        }
        let mut items = Vec::new();
        for file in files {
            let name = if file.text.is("-") { self.stdin_name.into() } else { file.text.clone() };
            let mut versions = match stdin.take_if(|_| file.text.is("-")) {
                Some(text) => vec![text],
                None => self.matcher.read(call, &file.text)?,
            };
            // A directory counts as a file without lines.
            if call.kinds(&file.text, Follow::Yes).has(Kinds::DIR) {
                versions.push(Text::default());
            }
            let loose = file.loose
                || self.may_omit
                || versions.len() > 1
                || may_be_unreadable(call, &file.text);
            for content in &versions {
                let found = match lists_files {
                    true => self.listed(call, &name, content),
                    false => self.lines(call, &name, content)?,
                };
                items.extend(found.into_iter().map(|it| Item { loose: it.loose || loose, ..it }));
            }
        }
        let end = if self.has_null { 0 } else { b'\n' };
        items.iter().all(|item| item.text.is_tame()).then(|| Text::from_records(items, end))
    }

    fn listed(&mut self, call: &mut Call, name: &Text, content: &Text) -> Vec<Item> {
        let found = self.matcher.selects_any(call, content);
        let is_listed = if self.report == Report::FilesWith { found } else { !found };
        let item = Item { text: name.clone(), loose: is_listed == Truth::Maybe };
        is_listed.is_possible().then_some(item).into_iter().collect()
    }

    fn lines(&mut self, call: &mut Call, name: &Text, content: &Text) -> Option<Vec<Item>> {
        let bare = match self.report {
            Report::Counts => vec![Item::sure(Hole::Digits)],
            _ if !self.matcher.selects_any(call, content).is_possible() => Vec::new(),
            _ => self.selected(call, content)?,
        };
        let named = |item: &Item| Item { text: name.plus(":").plus(&item.text), ..*item };
        Some(match self.shows_names {
            Truth::No => bare,
            Truth::Yes => bare.iter().map(named).collect(),
            Truth::Maybe => Item::all_loose(bare.iter().map(named).chain(bare.clone())),
        })
    }

    fn selected(&mut self, call: &mut Call, content: &Text) -> Option<Vec<Item>> {
        let mut items = Vec::new();
        let mut is_counted = true;
        for (index, line) in records(content, b'\n')?.into_iter().enumerate() {
            // For a binary file, some versions print a notice instead.
            if line.text.known().is_some_and(matcher::is_binary) {
                return None;
            }
            is_counted &= !line.loose;
            let selects =
                line.text.known().map_or(Truth::Maybe, |it| self.matcher.selects(call, it));
            let parts = match self.report {
                _ if selects == Truth::No => continue,
                Report::Matches => self.matcher.parts(line.text.known()?)?,
                _ => vec![line.text],
            };
            let start = match (self.shows_numbers, is_counted) {
                (false, _) => Text::default(),
                (true, true) => format!("{}:", index + 1).into(),
                (true, false) => Text::from(Hole::Digits).plus(":"),
            };
            let loose = line.loose || selects == Truth::Maybe;
            items.extend(parts.into_iter().map(|part| Item { text: start.plus(part), loose }));
        }
        call.spend(items.len() / 4).then_some(items)
    }
}

/// The values of `-e`, or else the first operand. Those in a file are not looked at.
fn take_patterns(call: &mut Call, parsed: &mut Parsed<Role>) -> Option<Vec<Text>> {
    Some(match (parsed.has(Role::PatternFile), parsed.has(Role::Patterns)) {
        (true, _) => vec![Text::any()],
        (false, true) => parsed.values(Role::Patterns).map(Text::from).collect(),
        (false, false) => vec![call.take_first(&mut parsed.operands)?.text],
    })
}

/// Whether it is this run that has no operands, out of those that loose ones get.
fn has_no_operands(call: &mut Call, operands: &[Arg]) -> bool {
    operands.iter().all(|path| path.loose) && (operands.is_empty() || call.either())
}

/// Whether there is more than one file to search, as far as the operands tell.
fn are_several(call: &mut Call, operands: &[Arg], recurses: bool) -> Truth {
    match operands {
        [path] if !path.loose => call.kinds(path, Follow::Yes).is(Kinds::DIR).and(recurses.into()),
        _ if operands.iter().filter(|path| !path.loose).count() > 1 => Truth::Yes,
        _ => Truth::Maybe,
    }
}
