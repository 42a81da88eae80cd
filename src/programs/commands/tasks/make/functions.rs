//! The functions whose arguments are expanded first.

use super::Make;
use super::lines::{from, trim};
use super::variables::Origin;
use super::words::{self, joined, split_directory, words};
use crate::expansion::glob::{Globbing, has_wildcard};
use crate::programs::commands::tasks::files::{self, not_followed};
use crate::programs::{Outcome, Stop};
use crate::value::{Hole, Item, Text, Truth};
use crate::view::Follow;
use crate::work;

/// Every function of any version, by the most arguments that it takes.
const FUNCTIONS: &[(usize, &str)] = &[
    (1, "abspath basename dir error eval firstword flavor guile info lastword notdir origin realpath
         shell sort strip suffix value warning wildcard words"),
    (2, "addprefix addsuffix file filter filter-out findstring join word"),
    (3, "foreach if let patsubst subst wordlist"),
    (usize::MAX, "and call intcmp or"),
];

pub(super) fn find(name: &[u8]) -> Option<(&'static str, usize)> {
    FUNCTIONS.iter().find_map(|(most, names)| {
        Some((names.split_ascii_whitespace().find(|own| own.as_bytes() == name)?, *most))
    })
}

impl Make<'_, '_, '_> {
    pub(super) fn apply(&mut self, name: &str, args: &[Text]) -> Outcome<Text> {
        let nothing = Text::default();
        let [first, second, third] = [0, 1, 2].map(|index| args.get(index).unwrap_or(&nothing));

        Ok(match name {
            "info" | "warning" => Text::default(),
            "error" => return Err(Stop::Done),
            "shell" => self.shell_output(first, true)?,
            "eval" => {
                self.progress.evaluations += 1;
                self.read(first)?;
                Text::default()
            }
            "value" | "origin" | "flavor" => self.describe(name, first)?,
            "wildcard" => {
                let patterns = self.file_words(first);
                joined(
                    patterns
                        .iter()
                        .flat_map(|pattern| self.matches_of(pattern))
                        .collect::<Vec<_>>(),
                )
            }
            "abspath" => {
                let directory = files::working_directory(self.call)?;
                words::map(first, |word| Some(files::resolved(&directory, word)))
            }
            "realpath" => joined(
                words(first).iter().flat_map(|word| self.real_paths(word)).collect::<Vec<_>>(),
            ),
            "file" => self.file(first, args.get(1))?,
            _ => on_text(name, first, second, third)
                .ok_or_else(|| not_followed(self.call, format_args!("$({name})")))?,
        })
    }

    fn describe(&mut self, aspect: &str, name: &Text) -> Outcome<Text> {
        let Some(variable) = self.known_name(name)?.and_then(|name| self.definition(&name)) else {
            return Ok(if aspect == "value" { "" } else { "undefined" }.into());
        };
        Ok(match (aspect, variable.origin) {
            ("value", _) => variable.value,
            // Such a variable may not be defined at all.
            _ if variable.value.as_hole() == Some(&Hole::Any) => Text::any(),
            ("flavor", _) => if variable.is_recursive { "recursive" } else { "simple" }.into(),
            (_, Origin::Default) => "default".into(),
            (_, Origin::Environment) => "environment".into(),
            (_, Origin::File) => "file".into(),
            // It only says `environment override` once the makefile has tried to set it.
            (_, Origin::EnvironmentOverride) => Text::from("environment").plus(Text::any()),
            (_, Origin::CommandLine) => "command line".into(),
            (_, Origin::Override) => "override".into(),
            (_, Origin::Automatic) => "automatic".into(),
        })
    }

    /// The words, with `~` for the home directory and with a backslash before a blank in a name.
    pub(super) fn file_words(&mut self, text: &Text) -> Vec<Item> {
        let mut found: Vec<Item> = Vec::new();
        for mut word in words(text) {
            if let Some(start) = found.pop_if(|last| last.text.ends_with("\\")) {
                word.text = start.text.slice(0..start.text.len() - 1).plus(" ").plus(word.text);
            } else if word.text.is("~") || word.text.starts_with("~/") {
                word.text =
                    self.value("HOME").unwrap_or_else(|_| Text::any()).plus(from(&word.text, 1));
            } else if word.text.starts_with("~") {
                word = Item::anything();
            }
            found.push(word);
        }
        found
    }

    /// The files that are there and match.
    pub(super) fn matches_of(&mut self, pattern: &Item) -> Vec<Item> {
        if !has_wildcard(&pattern.text, false)
            && pattern.text.is_tame()
            && !pattern.text.outline().contains(&b'\\')
        {
            // Versions differ in whether a dangling symlink counts.
            let [there, leads_somewhere] = [Follow::No, Follow::Yes]
                .map(|follow| self.call.kinds(&pattern.text, follow).exists());
            let loose = pattern.loose || there.and(leads_somewhere) != Truth::Yes;
            return Vec::from_iter(
                there.is_possible().then(|| Item { text: pattern.text.clone(), loose }),
            );
        }

        let locale = ["LC_ALL", "LC_COLLATE", "LANG"]
            .into_iter()
            .find_map(|name| self.call.setting(name).filter(|value| !value.is_empty()));
        let c_locale = locale
            .is_some_and(|locale| locale.is("C") || locale.is("POSIX") || locale.is("C.UTF-8"));
        let Some(matches) = self
            .call
            .glob(&pattern.text, Globbing { c_locale, old_dots: true, ..Globbing::default() })
        else {
            return vec![Item::anything()];
        };
        matches
            .into_iter()
            .map(|item| Item { loose: item.loose || pattern.loose, ..item })
            .collect()
    }

    fn real_paths(&mut self, word: &Item) -> Vec<Item> {
        let exists = self.call.kinds(&word.text, Follow::Yes).exists();
        match self.call.physical(&word.text, Follow::Yes) {
            _ if exists == Truth::No => Vec::new(),
            Some(paths) => {
                let loose = word.loose || exists != Truth::Yes || paths.len() != 1;
                paths.into_iter().map(|text| Item { text, loose }).collect()
            }
            None => vec![Item::anything()],
        }
    }

    /// `$(file >name,text)` and `$(file <name)`
    fn file(&mut self, operation: &Text, text: Option<&Text>) -> Outcome<Text> {
        if self.is_old() {
            return Ok(Text::default());
        }
        let path = |start| Some(super::lines::trim_start(&operation.strip_prefix(start)?));
        if let Some(path) = path("<") {
            let content = self.call.read(&path).unwrap_or_default();
            return Ok(content.strip_suffix("\n").unwrap_or(content));
        }

        let written = path(">>")
            .or_else(|| path(">"))
            .ok_or_else(|| not_followed(self.call, "this $(file)"))?;
        let content =
            text.map(|text| if text.ends_with("\n") { text.clone() } else { text.plus("\n") });
        self.call.write_text(&written, &content.unwrap_or_default(), operation.starts_with(">>"));
        Ok(Text::default())
    }
}

fn on_text(name: &str, first: &Text, second: &Text, third: &Text) -> Option<Text> {
    Some(match name {
        "strip" => joined(words(first)),
        "subst" => replaced(first, second, third),
        "patsubst" => words::substituted(first, second, third),
        "findstring" => match (first.known(), second.known()) {
            (Some(part), Some(whole)) => {
                memchr::memmem::find(whole, part).map(|_| first.clone()).unwrap_or_default()
            }
            _ if words(first).len() == 1 => joined([Item::loose(first)]),
            _ => Text::any(),
        },
        "filter" | "filter-out" => filtered(&words(first), second, name == "filter"),
        "sort" => {
            let mut items = words(first);
            let is_sure = items.iter().all(|item| !item.loose && item.text.known().is_some());
            items.sort_unstable();
            items.dedup();
            joined(if is_sure { items } else { Item::all_loose(items) })
        }
        "words" => {
            sure_words(first).map_or(Hole::Digits.into(), |words| words.len().to_string().into())
        }
        "firstword" => first_of(words(first).into_iter()),
        "lastword" => first_of(words(first).into_iter().rev()),
        "word" => range_of(first, first, second),
        "wordlist" => range_of(first, second, third),
        "dir" => words::map(first, |word| {
            Some(split_directory(word).0)
                .filter(|directory| !directory.is_empty())
                .or(Some("./".into()))
        }),
        "notdir" => words::map(first, |word| Some(split_directory(word).1)),
        "suffix" => {
            words::map(first, |word| Some(split_suffix(word).1).filter(|suffix| !suffix.is_empty()))
        }
        "basename" => words::map(first, |word| Some(split_suffix(word).0)),
        "addprefix" => words::map(second, |word| Some(first.plus(word))),
        "addsuffix" => words::map(second, |word| Some(word.plus(first))),
        "join" => {
            sure_words(first).zip(sure_words(second)).map_or_else(Text::any, |(starts, ends)| {
                let at =
                    |words: &[Text], index: usize| words.get(index).cloned().unwrap_or_default();
                joined(
                    (0..starts.len().max(ends.len()))
                        .map(|index| Item::sure(at(&starts, index).plus(at(&ends, index)))),
                )
            })
        }
        _ => return None,
    })
}

fn sure_words(text: &Text) -> Option<Vec<Text>> {
    words(text).into_iter().map(|item| (!item.loose).then_some(item.text)).collect()
}

/// Any of the loose words at the start may be first, or the sure one after them.
pub(super) fn first_of(items: impl Iterator<Item = Item>) -> Text {
    let mut candidates = Vec::new();
    for item in items {
        if !item.loose && candidates.is_empty() {
            return item.text;
        }
        candidates.push(Item::loose(item.text));
        if !item.loose {
            break;
        }
    }
    joined(candidates)
}

fn range_of(first: &Text, last: &Text, text: &Text) -> Text {
    let number = |written: &Text| trim(written).as_str()?.parse::<usize>().ok();
    let Some((first, last)) = number(first).zip(number(last)).filter(|_| text.is_tame()) else {
        return joined(Item::all_loose(words(text)));
    };

    // The blanks between the words stay as they are.
    let chosen = words::ranges(text).take(last).skip(first.saturating_sub(1));
    let whole = chosen.reduce(|so_far, next| so_far.start..next.end);
    whole.map(|range| text.slice(range)).unwrap_or_default()
}

/// The name before its last dot, and the rest. A hole may hide a dot.
fn split_suffix(word: &Text) -> (Text, Text) {
    let last = word.outline().iter().rposition(|byte| b"./".contains(byte));
    if !from(word, last.unwrap_or(0)).holes().all(|hole| hole.is_free_of(b".")) {
        return (Text::any(), Text::any());
    }
    let end = last.filter(|&at| word.outline()[at] == b'.').unwrap_or(word.len());
    (word.slice(0..end), from(word, end))
}

fn replaced(old: &Text, new: &Text, text: &Text) -> Text {
    let Some(old_bytes) = old.known() else { return Text::any() };
    let cuts_cleanly = text.holes().all(|hole| hole.is_free_of(old_bytes));
    if old_bytes.is_empty() {
        return text.plus(new);
    }
    if !cuts_cleanly {
        return match words(old).as_slice() {
            [only] if only.text == *old => words::map(text, |word| {
                Some(if word.known().is_some() { replaced(old, new, word) } else { Text::any() })
            }),
            _ => Text::any(),
        };
    }

    let (mut result, mut start) = (Text::default(), 0);
    for at in memchr::memmem::find_iter(text.outline(), old_bytes).take_while(|_| !work::is_spent())
    {
        result.push_text(&text.slice(start..at));
        result.push_text(new);
        start = at + old_bytes.len();
    }
    result.plus(from(text, start))
}

fn filtered(patterns: &[Item], text: &Text, keeps_matches: bool) -> Text {
    let are_literal = patterns.iter().all(|pattern| words::percent_in(&pattern.text).is_none());
    let mut kept = Vec::new();
    for word in words(text).into_iter().take_while(|_| !work::is_spent()) {
        let matches = |pattern: &Item| {
            words::stem(&pattern.text, &word.text).0.and(if pattern.loose {
                Truth::Maybe
            } else {
                Truth::Yes
            })
        };
        let is_match = patterns.iter().map(matches).fold(Truth::No, Truth::or);

        match if keeps_matches { is_match } else { !is_match } {
            Truth::No => {}
            Truth::Yes => kept.push(word),
            Truth::Maybe if keeps_matches && are_literal && word.text.known().is_none() => {
                kept.extend(Item::all_loose(patterns.to_vec()))
            }
            Truth::Maybe => kept.push(Item::loose(word.text)),
        }
    }
    joined(kept)
}
