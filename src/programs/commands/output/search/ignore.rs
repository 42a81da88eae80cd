//! The ignore files that `rg` obeys. Their order of precedence is not followed: a path counts as
//! ignored only if no rule at all may take that back.

use super::globs::Glob;
use crate::limits::MAX_IGNORE_RULES;
use crate::programs::Call;
use crate::value::{Text, Truth};
use crate::view::Follow;

/// One directory's rules.
#[derive(Default)]
struct Level {
    /// The directory as it is spelled in the walk's paths. `None` above the start.
    directory: Option<Text>,
    /// Each with whether it is git's, and so holds only inside the nearest repository.
    rules: Vec<(Glob, bool)>,
    is_repository: Truth,
    /// A rule that is not understood may keep any path.
    may_keep_all: bool,
}

/// The rules from the root down to the directory that a walk is in.
#[derive(Default)]
pub(super) struct Ignores {
    above: Vec<Level>,
    below: Vec<Level>,
}

impl Level {
    fn read(call: &mut Call, directory: &Text, is_walked: bool) -> Self {
        let is_repository = call.kinds(&directory.child(".git"), Follow::Yes).exists();
        let mut level = Self {
            directory: is_walked.then(|| directory.clone()),
            is_repository,
            ..Self::default()
        };
        for name in [".gitignore", ".ignore", ".rgignore"] {
            let file = directory.child(name);
            let is_sure = call.kinds(&file, Follow::Yes).exists() == Truth::Yes;
            match call.contents(&file).as_slice() {
                [] => {}
                [text] if is_sure => match text.as_str() {
                    Some(text) => level.add(text, name == ".gitignore"),
                    None => level.may_keep_all = true,
                },
                _ => level.may_keep_all = true,
            }
        }
        level.may_keep_all |= !call.spend(level.rules.len() / 4);
        level
    }

    fn add(&mut self, text: &str, is_gits: bool) {
        for line in text.lines().filter(|line| !line.starts_with('#')) {
            let is_negated = line.trim_start_matches('\u{feff}').starts_with('!');
            let has_room = self.rules.len() < MAX_IGNORE_RULES;
            match has_room.then(|| Glob::parse(line)).flatten() {
                Some(globs) => self.rules.extend(globs.into_iter().map(|glob| (glob, is_gits))),
                None => self.may_keep_all |= is_negated,
            }
        }
    }

    fn ignores(&self, path: &Text, is_directory: bool, obeys_git: bool) -> bool {
        let start = self.directory.as_ref().map(|directory| directory.child("").len());
        let relative = start.map(|start| path.slice(start.min(path.len())..path.len()));
        let rules =
            self.rules.iter().filter(|(glob, is_gits)| !glob.is_negated && (obeys_git || !is_gits));
        rules.map(|rule| &rule.0).any(|glob| match &relative {
            Some(relative) => glob.matches(relative, is_directory) == Truth::Yes,
            None => !glob.is_anchored && glob.matches_name(path, is_directory) == Truth::Yes,
        })
    }
}

impl Ignores {
    pub fn enter(&mut self, call: &mut Call, directory: &Text, depth: usize) {
        self.below.truncate(depth);
        self.below.push(Level::read(call, directory, true));
        if depth > 0 {
            return;
        }
        self.above.clear();
        match call.physical(&directory.child("."), Follow::Yes).as_deref() {
            Some([start]) => {
                let parent = |path: &Text| (!path.is("/")).then(|| path.dirname());
                let parents = std::iter::successors(parent(start), parent);
                self.above.extend(parents.map(|parent| Level::read(call, &parent, false)));
                self.above.reverse();
            }
            _ => self.above.push(Level { may_keep_all: true, ..Level::default() }),
        }
    }

    /// From the nearest directory outwards.
    fn levels(&self) -> impl Iterator<Item = &Level> {
        self.above.iter().chain(&self.below).rev()
    }

    /// Whether a rule with `!` may match.
    pub fn may_keep(&self, path: &Text, is_directory: bool) -> bool {
        let keeps = |(glob, _): &(Glob, bool)| {
            glob.is_negated && glob.matches_name(path, is_directory).is_possible()
        };
        self.levels().any(|level| level.may_keep_all || level.rules.iter().any(keeps))
    }

    /// Whether a rule without `!` surely matches.
    pub fn ignores(&self, path: &Text, is_directory: bool) -> bool {
        let mut obeys_git = self.levels().any(|level| level.is_repository == Truth::Yes);
        self.levels().any(|level| {
            let ignores = level.ignores(path, is_directory, obeys_git);
            obeys_git &= level.is_repository == Truth::No;
            ignores
        })
    }
}
