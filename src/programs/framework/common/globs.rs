//! Globs as Node's libraries read them. They differ in details, so these match no less than any.

use crate::limits::{MAX_GLOB_ALTERNATIVES, MAX_PATH_BYTES, MAX_TREE_DEPTH};
use crate::programs::{Call, Outcome, Stop};
use crate::value::{Pattern, Syntax, Text};
use crate::view::{Follow, Kinds};

enum Name {
    Literal(String),
    Wild(Pattern),
    /// `**`
    Directories,
}

pub(crate) struct Glob {
    /// The names between the slashes, for each way through the braces.
    alternatives: Vec<Vec<Name>>,
}

pub(crate) fn is_glob(text: &Text) -> bool {
    text.outline().iter().any(|byte| b"*?[{(\\".contains(byte))
}

fn expand_braces(source: &str) -> Option<Vec<String>> {
    let (mut pending, mut plain) = (vec![source.to_owned()], Vec::new());
    while let Some(source) = pending.pop() {
        let Some((before, after)) = source.split_once('}') else {
            plain.push(source);
            continue;
        };
        let (before, choices) = before.rsplit_once('{').filter(|split| split.1.contains(','))?;
        for choice in choices.split(',') {
            pending.push(format!("{before}{choice}{after}"));
            if pending.len() + plain.len() > MAX_GLOB_ALTERNATIVES {
                return None;
            }
        }
    }
    Some(plain)
}

impl Name {
    fn parse(name: &str) -> Self {
        // Case is folded on macOS. A bracket may be a class or itself.
        let wild = |name: &str| {
            Self::Wild(Pattern::new(name.as_bytes(), Syntax { extended: false, ignore_case: true }))
        };
        match name {
            "**" => Self::Directories,
            _ if name.contains(['[', '(']) => wild("*"),
            _ if name.contains(['*', '?']) && name.is_ascii() => wild(&name.replace('?', "*")),
            _ if name.contains(['*', '?']) => wild("*"),
            _ => Self::Literal(name.to_owned()),
        }
    }

    fn may_match(&self, name: &[u8]) -> bool {
        match self {
            Self::Literal(own) => own.as_bytes() == name,
            Self::Wild(pattern) => pattern.matches_bytes(name).is_possible(),
            Self::Directories => true,
        }
    }
}

impl Glob {
    /// `None` for one whose meaning is not worked out, such as a negation.
    pub fn parse(source: &str) -> Option<Self> {
        let is_odd = source.contains(['\\', '"']) || source.starts_with('!');
        if is_odd || source.len() > MAX_PATH_BYTES {
            return None;
        }

        let mut alternatives = Vec::new();
        for source in expand_braces(source)? {
            // A group that holds a slash, or a bar outside a group, is not read name by name.
            let is_whole = |name: &str| {
                name.matches('(').count() == name.matches(')').count()
                    && (name.contains('(') || !name.contains('|'))
                    && (name == "**" || !name.contains("**"))
            };
            if !source.split('/').all(is_whole) {
                return None;
            }
            alternatives.push(source.split('/').map(Name::parse).collect());
        }
        Some(Self { alternatives })
    }

    /// Makes one without a slash match a name in any directory.
    pub fn by_name_without_slash(mut self) -> Self {
        for names in self.alternatives.iter_mut().filter(|names| names.len() == 1) {
            names.insert(0, Name::Directories);
        }
        self
    }

    /// The steps that one match is counted as.
    pub fn cost(&self) -> usize {
        self.alternatives.iter().map(Vec::len).sum()
    }

    pub fn may_match(&self, path: &[u8]) -> bool {
        let path: Vec<&[u8]> = path.split(|&byte| byte == b'/').collect();
        self.alternatives.iter().any(|names| {
            // How many of the path's names may have been passed.
            let mut reached = vec![false; path.len() + 1];
            reached[0] = true;
            for name in names {
                match name {
                    Name::Literal(dot) if dot == "." || dot.is_empty() => {}
                    Name::Directories => {
                        (1..=path.len()).for_each(|at| reached[at] |= reached[at - 1])
                    }
                    name => {
                        for at in (0..path.len()).rev() {
                            reached[at + 1] = reached[at] && name.may_match(path[at]);
                        }
                        reached[0] = false;
                    }
                }
            }
            reached[path.len()]
        })
    }

    /// The paths that may match. A wildcard skips a leading dot unless `hidden_too`.
    fn paths(&self, call: &mut Call, sources: &[String], hidden_too: bool) -> Option<Vec<Text>> {
        let mut found = Vec::new();
        for (names, source) in self.alternatives.iter().zip(sources) {
            let start = Text::from(if source.starts_with('/') { "/" } else { "" });
            let mut paths = vec![start];
            for (name, written) in names.iter().zip(source.split('/')) {
                let takes_hidden =
                    hidden_too || written.starts_with(['.', '[']) || written.contains('(');
                paths = step(call, paths, name, takes_hidden)?;
            }

            // `a/**` matches `a` too.
            paths.retain(|path| !path.is_empty() && call.kinds(path, Follow::No) != Kinds::MISSING);
            found.extend(paths);
        }
        found.sort_unstable();
        found.dedup();
        Some(found)
    }
}

fn step(call: &mut Call, paths: Vec<Text>, name: &Name, takes_hidden: bool) -> Option<Vec<Text>> {
    if let Name::Literal(name) = name {
        return call
            .spend(paths.len())
            .then(|| paths.iter().map(|path| path.child(name.as_str())).collect());
    }

    let is_deep = matches!(name, Name::Directories);
    let mut found = if is_deep { paths.clone() } else { Vec::new() };
    let mut pending: Vec<_> = paths.into_iter().map(|path| (path, 0)).collect();
    while let Some((directory, depth)) = pending.pop() {
        if !call.kinds(&directory.child("."), Follow::Yes).may_be(Kinds::DIR) {
            continue;
        }
        let entries = call.list(&directory.child(".")).filter(|_| depth < MAX_TREE_DEPTH)?;
        if !call.spend(1 + entries.len()) {
            return None;
        }

        for entry in entries.iter().filter(|entry| takes_hidden || !entry.name.starts_with(".")) {
            let path = directory.child(&entry.name);
            if is_deep && entry.kinds.may_be(Kinds::DIR | Kinds::LINK) {
                pending.push((path.clone(), depth + 1));
            }
            if entry.name.known().is_none_or(|own| name.may_match(own)) {
                found.push(path);
            }
        }
    }
    Some(found)
}

/// The paths that a glob may match.
pub(crate) fn matches_of(call: &mut Call, source: &Text, hidden_too: bool) -> Outcome<Vec<Text>> {
    let paths = source
        .as_str()
        .and_then(|source| Glob::parse(source)?.paths(call, &expand_braces(source)?, hidden_too));
    paths.ok_or_else(|| {
        Stop::value(format!("{}: what {source} matches is not worked out", call.name))
    })
}

#[test]
fn a_glob_matches_no_less_than_it_would() {
    let matches = |source: &str, path: &str| {
        Glob::parse(source).unwrap().by_name_without_slash().may_match(path.as_bytes())
    };
    assert!(matches("*.{js,ts{,x}}", "a/b.tsx") && matches("*.@(js|ts)", "a.js"));
    assert!(matches("src/**/*.js", "src/a.js") && matches("./src/**", "src/a/b"));
    assert!(!matches("*.js", "a.json") && !matches("src/*.js", "lib/src/a.js"));
    assert!(["!*.js", "{1..3}", "(a/b|c)", "a**"].iter().all(|odd| Glob::parse(odd).is_none()));
}
