//! The files that a formatter finds below its operands, and the config files that apply to them.

use std::collections::BTreeSet;

use crate::limits::MAX_TREE_DEPTH;
use crate::programs::{Call, Stop};
use crate::value::{Arg, Text};
use crate::view::{Follow, Kinds};

/// How a formatter searches a directory. Lists are words between blanks.
#[derive(Clone, Copy)]
pub(super) struct Search {
    /// How the names of its files end. `*` stands for every file.
    pub endings: &'static str,
    /// Directories that it surely does not enter, unless they are named.
    pub skipped: &'static str,
    /// How the names of its config files start.
    pub configs: &'static str,
    /// It also takes a file whose `#!` line holds this.
    pub interpreter: Option<&'static str>,
    pub follows_directory_links: bool,
    pub recursive: bool,
}

#[derive(Default)]
pub(super) struct Survey {
    pub files: Vec<Text>,
    pub configs: BTreeSet<Text>,
    entered: BTreeSet<Vec<Text>>,
    climbed: BTreeSet<Text>,
}

impl Search {
    pub const fn for_files(endings: &'static str) -> Self {
        Self {
            endings,
            skipped: "",
            configs: "",
            interpreter: None,
            follows_directory_links: false,
            recursive: true,
        }
    }

    pub fn run(&self, call: &mut Call, roots: &[Text]) -> Survey {
        let mut survey = Survey::default();
        for root in roots {
            let kinds = call.kinds(root, Follow::Yes);
            let is_unseen = kinds.has(Kinds::OPAQUE);
            if kinds.may_be(Kinds::DIR) && (!is_unseen || root.is_tame()) {
                self.walk(call, root, 0, &mut survey);
                self.climb(call, root, &mut survey);
            }
            let is_idle = kinds == Kinds::MISSING && !self.takes_name(&root.basename());
            if kinds.without(Kinds::MISSING) != Kinds::DIR && !is_idle {
                survey.files.push(root.clone());
                self.climb(call, &root.dirname(), &mut survey);
            }
        }
        self.climb(call, &".".into(), &mut survey);
        survey
    }

    fn takes_name(&self, name: &Text) -> bool {
        let lower = name.outline().to_ascii_lowercase();
        let fits = |ending: &str| {
            let is_hidden = name.known().is_none() && ending.as_bytes().ends_with(name.suffix());
            ending == "*" || lower.ends_with(ending.as_bytes()) || is_hidden
        };
        self.endings.split_ascii_whitespace().any(fits)
    }

    fn has_interpreter(&self, call: &mut Call, file: &Text) -> bool {
        let Some(interpreter) = self.interpreter else { return false };
        call.contents(file).iter().any(|text| {
            let line = text.outline().split(|&byte| byte == b'\n').next().unwrap_or_default();
            line.len() > text.prefix().len() || line.starts_with(b"#") && holds(line, interpreter)
        })
    }

    fn is_config(&self, name: &Text) -> bool {
        self.configs.split_ascii_whitespace().any(|start| name.starts_with(start))
    }

    fn walk(&self, call: &mut Call, directory: &Text, depth: usize, survey: &mut Survey) {
        let physical = call.physical(directory, Follow::Yes);
        if physical.is_some_and(|physical| !survey.entered.insert(physical)) {
            return;
        }
        let Some(entries) = call.list(directory).filter(|_| depth < MAX_TREE_DEPTH) else {
            let message = format!(
                "the files that {} finds in {directory} are only known at run time",
                call.name
            );
            return call.report(Stop::value(message));
        };
        if !call.spend(entries.len()) {
            return;
        }
        for entry in entries {
            let path = directory.child(&entry.name);
            let kinds = if entry.kinds.may_be(Kinds::LINK) {
                call.kinds(&path, Follow::Yes)
            } else {
                entry.kinds
            };
            let is_skipped = self.skipped.split_ascii_whitespace().any(|name| entry.name.is(name));
            let entered = if self.follows_directory_links { kinds } else { entry.kinds };
            if self.recursive && !is_skipped && entered.may_be(Kinds::DIR) {
                self.walk(call, &path, depth + 1, survey);
            }
            if kinds.may_be(Kinds::FILE) {
                if self.is_config(&entry.name) {
                    survey.configs.insert(path.clone());
                }
                if self.takes_name(&entry.name) || self.has_interpreter(call, &path) {
                    survey.files.push(path);
                }
            }
        }
    }

    /// Adds the config files in the directory and above it, by its name and behind symlinks.
    pub fn climb(&self, call: &mut Call, directory: &Text, survey: &mut Survey) {
        if self.configs.is_empty() {
            return;
        }
        let named = std::iter::successors(Some(directory.clone()), parent).take(MAX_TREE_DEPTH);
        for start in named.take_while(|path| !path.ends_with("..") || path == directory) {
            for above in ancestors(call, &start) {
                if survey.climbed.insert(above.clone()) {
                    let entries = call.list(&above).unwrap_or_else(|| {
                        call.report(Stop::value(format!(
                            "{}'s config in {above} cannot be read beforehand",
                            call.name
                        )));
                        Vec::new()
                    });
                    let configs = entries.iter().filter(|entry| self.is_config(&entry.name));
                    survey.configs.extend(configs.map(|entry| above.child(&entry.name)));
                }
            }
        }
    }
}

impl Survey {
    /// A config file whose text may pass the test.
    pub fn config_where(&self, call: &mut Call, test: impl Fn(&[u8]) -> bool) -> Option<Text> {
        let mut passes =
            |file: &&Text| call.contents(file).iter().any(|text| text.known().is_none_or(&test));
        self.configs.iter().find(&mut passes).cloned()
    }

    /// A TOML or INI config file that may set one of the keys, in any table.
    pub fn config_setting(&self, call: &mut Call, keys: &[&str]) -> Option<Text> {
        self.config_where(call, |text| keys.iter().any(|key| sets(text, key)))
    }
}

fn parent(path: &Text) -> Option<Text> {
    Some(path.dirname()).filter(|parent| parent != path)
}

/// The directory and those above it, as physical paths, nearest first.
pub(super) fn ancestors(call: &mut Call, directory: &Text) -> Vec<Text> {
    let starts = call.physical(directory, Follow::Yes).unwrap_or_else(|| vec![Text::any()]);
    starts.into_iter().flat_map(|start| std::iter::successors(Some(start), parent)).collect()
}

pub(super) fn holds(text: &[u8], word: &str) -> bool {
    memchr::memmem::find(text, word.as_bytes()).is_some()
}

pub(super) fn sets(text: &[u8], key: &str) -> bool {
    memchr::memmem::find_iter(text, key.as_bytes()).any(|at| {
        let (before, after) = (&text[..at], &text[at + key.len()..]);
        before.last().is_none_or(|byte| !byte.is_ascii_alphanumeric() && !b"-_".contains(byte))
            && after
                .iter()
                .find(|byte| !b"\"' \t".contains(byte))
                .is_some_and(|byte| b"=:".contains(byte))
    })
}

/// The operands as paths, without `-`.
pub(super) fn paths(operands: &[Arg]) -> Vec<Text> {
    operands.iter().filter(|arg| !arg.is("-")).map(|arg| arg.text.clone()).collect()
}

/// As [`paths`], for a formatter that takes the current directory when it is given none.
pub(super) fn paths_or_here(operands: &[Arg]) -> Vec<Text> {
    let mut paths = paths(operands);
    if operands.iter().all(|arg| arg.loose) {
        paths.push(".".into());
    }
    paths
}
