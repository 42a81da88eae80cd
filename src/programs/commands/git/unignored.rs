//! The files of a work tree that git may not ignore. Only plain rules are trusted to leave one out.

use crate::limits::{MAX_IGNORE_RULES, MAX_TREE_DEPTH};
use crate::programs::Call;
use crate::value::{Pattern, Syntax, Text, Truth};
use crate::view::{Follow, Kinds};

struct Rule {
    /// For the last name of a path.
    name: Pattern,
    is_negated: bool,
    only_directories: bool,
    /// The depth that it is anchored at.
    depth: Option<usize>,
}

impl Rule {
    /// A rule that ignores is dropped unless it is sure. One with `!` is widened instead.
    fn parse(line: &str, depth: usize) -> Option<Self> {
        let path = line.strip_prefix('!').unwrap_or(line);
        let bare = path.strip_suffix('/').unwrap_or(path);
        let is_plain = !bare.contains(['\\', '[', '?']) && bare.trim_end() == bare;
        let pattern = |name: &str, ignore_case| {
            Pattern::new(name.as_bytes(), Syntax { extended: false, ignore_case })
        };

        if path != line {
            let last = bare.rsplit('/').next().filter(|_| is_plain).unwrap_or("*");
            let name = pattern(last, true);
            return Some(Self { name, is_negated: true, only_directories: false, depth: None });
        }

        let name = bare.strip_prefix('/').unwrap_or(bare);
        (is_plain && !name.contains('/') && !line.starts_with('#')).then(|| Self {
            name: pattern(name, false),
            is_negated: false,
            only_directories: bare != path,
            depth: (name != bare).then_some(depth),
        })
    }
}

struct Walk {
    rules: Vec<Rule>,
    ignored_too: bool,
    files: Vec<Vec<u8>>,
}

/// Those at or below `start`, which is a path from the top. The call must be at the top.
pub(super) fn unignored_files(
    call: &mut Call,
    start: &[u8],
    ignored_too: bool,
) -> Option<Vec<Vec<u8>>> {
    let mut walk = Walk { rules: Vec::new(), ignored_too, files: Vec::new() };
    let path = Text::from(start);
    let kinds = if start.is_empty() { Kinds::DIR } else { call.kinds(&path, Follow::No) };
    walk.visit(call, &path, kinds, 0)?;
    Some(walk.files)
}

impl Walk {
    fn visit(&mut self, call: &mut Call, path: &Text, kinds: Kinds, depth: usize) -> Option<()> {
        let is_repository = !path.is_empty()
            && kinds.may_be(Kinds::DIR)
            && call.kinds(&path.child(".git"), Follow::No) != Kinds::MISSING;
        if is_repository || !kinds.must_be(Kinds::DIR | Kinds::MISSING) {
            self.files.push(path.known()?.to_vec());
        }
        if !kinds.may_be(Kinds::DIR) {
            return Some(());
        }

        let entries = call.list(&path.child(".")).filter(|_| depth < MAX_TREE_DEPTH)?;
        let outer_rules = self.rules.len();
        self.read_rules(call, &path.child(".gitignore"), depth);
        if !call.spend(entries.len() * (1 + self.rules.len() / 8)) {
            return None;
        }

        for entry in entries.iter().filter(|entry| !entry.name.is(".git")) {
            if !self.ignores(entry.name.known()?, entry.kinds, depth) {
                self.visit(call, &path.child(&entry.name), entry.kinds, depth + 1)?;
            }
        }
        self.rules.truncate(outer_rules);
        Some(())
    }

    fn read_rules(&mut self, call: &mut Call, file: &Text, depth: usize) {
        let kinds = call.kinds(file, Follow::No);
        if kinds == Kinds::MISSING {
            return;
        }

        let versions = call.contents(file);
        let text = match &versions[..] {
            [only] if kinds == Kinds::FILE => only.as_str(),
            _ => None,
        };
        let text = text.filter(|text| text.lines().count() <= 4 * MAX_IGNORE_RULES).unwrap_or("!*");
        let lines = text.trim_start_matches('\u{feff}').lines();
        self.rules.extend(lines.filter_map(|line| Rule::parse(line, depth)));
    }

    fn ignores(&self, name: &[u8], kinds: Kinds, depth: usize) -> bool {
        let is_directory = kinds.must_be(Kinds::DIR | Kinds::MISSING);
        let keeps = |rule: &Rule| rule.is_negated && rule.name.matches_bytes(name).is_possible();
        let ignores = |rule: &Rule| {
            (is_directory || !rule.only_directories)
                && rule.depth.is_none_or(|anchor| anchor == depth)
                && rule.name.matches_bytes(name) == Truth::Yes
        };
        !self.ignored_too && !self.rules.iter().any(keeps) && self.rules.iter().any(ignores)
    }
}
