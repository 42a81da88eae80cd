//! Globs in the syntax of `.gitignore`, which `rg -g` has too.

use crate::limits::MAX_SCRIPT_COMMANDS;
use crate::value::{Pattern, Syntax, Text, Truth};

pub(super) struct Glob {
    /// It starts with `!`.
    pub is_negated: bool,
    /// It is matched against a whole relative path, and not against a name at any depth.
    pub is_anchored: bool,
    only_directories: bool,
    /// The patterns between the slashes, where `None` is `**`.
    names: Vec<Option<Pattern>>,
}

impl Glob {
    /// One glob for each alternative in braces. `None` if its meaning is not sure.
    pub fn parse(source: &str) -> Option<Vec<Self>> {
        let is_odd = source.is_empty() || source.starts_with('#') || source.trim() != source;
        if is_odd || source.contains('\\') || source.contains("[:") || !source.is_ascii() {
            return None;
        }
        let Some((before, rest)) = source.split_once('{') else {
            return Some(vec![Self::new(source)?]);
        };
        let (inside, after) = rest.split_once('}')?;
        let is_simple =
            !rest.contains('{') && !source.contains('[') && !inside.contains(['/', '*', '!']);
        let choices = inside.split(',').map(|choice| {
            Self::new(&format!("{before}{choice}{after}")).filter(|_| !choice.is_empty())
        });
        (is_simple && inside.len() <= 4 * MAX_SCRIPT_COMMANDS).then(|| choices.collect())?
    }

    fn new(source: &str) -> Option<Self> {
        let path = source.strip_prefix('!').unwrap_or(source);
        let bare = path.strip_suffix('/').unwrap_or(path);
        let name = |name: &str| match name {
            "**" => Some(None),
            _ if name.is_empty() || name.contains("**") || name.contains('}') => None,
            _ if name.contains('[') != name.contains(']') || name.contains("[!") => None,
            _ if name.contains("[^") => None,
            _ => Some(Some(Pattern::new(name.as_bytes(), Syntax::default()))),
        };
        let names = bare.strip_prefix('/').unwrap_or(bare).split('/').map(name);
        let names: Vec<_> = names.collect::<Option<_>>()?;
        let is_affordable = names.iter().filter(|name| name.is_none()).count() <= 2;
        let is_anchored = bare.contains('/') && !matches!(names[..], [None, Some(_)]);
        let (is_negated, only_directories) = (path != source, bare != path);
        is_affordable.then_some(Self { is_negated, is_anchored, only_directories, names })
    }

    /// Whether the end of the glob fits the end of the path: all there is to one that is not
    /// anchored.
    pub fn matches_name(&self, path: &Text, is_directory: bool) -> Truth {
        let last = self.names.last().and_then(Option::as_ref);
        let fits = last.map_or(Truth::Yes, |pattern| pattern.matches(&path.basename()));
        fits.and((is_directory || !self.only_directories).into())
    }

    /// `path` is relative to where the glob applies.
    pub fn matches(&self, path: &Text, is_directory: bool) -> Truth {
        let fits = self.matches_name(path, is_directory);
        match self.is_anchored && fits.is_possible() {
            true => fits.and(matches_all(&self.names, &path.split(b'/').collect::<Vec<_>>())),
            false => fits,
        }
    }
}

fn matches_all(patterns: &[Option<Pattern>], names: &[Text]) -> Truth {
    match (patterns, names) {
        ([], _) => names.is_empty().into(),
        (_, []) => Truth::No,
        ([None], _) => Truth::Yes,
        ([None, rest @ ..], _) => {
            (0..names.len()).fold(Truth::No, |any, at| any.or(matches_all(rest, &names[at..])))
        }
        ([Some(pattern), rest @ ..], [name, others @ ..]) => match pattern.matches(name) {
            Truth::No => Truth::No,
            fits => fits.and(matches_all(rest, others)),
        },
    }
}
