//! Pathname expansion, against the file-system view.

use std::collections::BTreeMap;

use super::{Budget, escaped_units, unescape};
use crate::limits::{MAX_GLOB_PATHS, MAX_PATH_BYTES, MAX_TREE_DEPTH};
use crate::value::{Item, Pattern, Syntax, Text, Truth, Unit, surely_in_order};
use crate::view::{Cwd, DirEntry, Follow, Kinds, View};

/// The shell's options that bear on globs.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Globbing {
    pub dotglob: Truth,
    /// `Maybe` also covers zsh's `***/`.
    pub globstar: Truth,
    pub nocase: Truth,
    pub extglob: bool,
    pub c_locale: bool,
    /// `.*` may match `.` and `..`, as it does before bash 5.2.
    pub old_dots: bool,
}

#[derive(Debug)]
pub(crate) struct Matches {
    pub items: Vec<Item>,
    /// Whether anything matches.
    pub found: Truth,
}

/// Whether the known bytes of `pattern` make it a glob. Holes count as literal.
pub(crate) fn has_wildcard(pattern: &Text, extglob: bool) -> bool {
    let (mut in_bracket, mut previous) = (false, 0);
    escaped_units(pattern).any(|unit| {
        let byte = if let (Unit::Byte(byte), false) = unit { byte } else { 0 };
        let before = std::mem::replace(&mut previous, byte);
        in_bracket = byte == b'[' || in_bracket && byte != b'/';
        match byte {
            b'*' | b'?' => true,
            b']' => in_bracket,
            b'(' => extglob && b"+@!".contains(&before),
            _ => false,
        }
    })
}

/// The paths that match, or `None` if they cannot be known. In `pattern` a backslash makes the next
/// byte literal. No match gives no items: keeping the word itself is up to the caller.
pub(crate) fn expand(view: &mut View, cwd: &Cwd, pattern: &Text, how: Globbing) -> Option<Matches> {
    if !pattern.is_tame() || pattern.len() > 2 * MAX_PATH_BYTES {
        return None;
    }
    let components = components(pattern, how.extglob)?;
    let has = |stars| components.iter().any(|component| component.is(stars));
    let readings: &[Stars] = match how.globstar {
        Truth::Yes => &[Stars::Recursive],
        Truth::Maybe if has("***") => &[Stars::Plain, Stars::Recursive, Stars::ThroughLinks],
        Truth::Maybe if has("**") => &[Stars::Plain, Stars::Recursive],
        _ => &[Stars::Plain],
    };
    let mut walk = Walk { view, cwd, how, budget: Budget::default(), paths: 0 };
    let mut found = None;
    // For each path, how many readings surely have it, and the last one that may.
    let mut counts: BTreeMap<Text, (usize, usize)> = BTreeMap::new();
    let mut repeats = false;
    for (done, &stars) in readings.iter().enumerate() {
        let paths = walk.run(&components, stars)?;
        let any = paths.iter().fold(Truth::No, |any, path| any.or(path.there));
        found = Some(found.unwrap_or(any).join(any));
        for Path { text, there } in paths {
            let (sure, last_reading) = counts.entry(text).or_default();
            repeats |= *last_reading > done;
            (*sure, *last_reading) = (*sure + usize::from(there == Truth::Yes), done + 1);
        }
    }
    let in_order = |(a, b): (&Text, &Text)| {
        a.known().zip(b.known()).is_some_and(|(a, b)| how.c_locale || surely_in_order(a, b))
    };
    let ordered = !repeats && counts.keys().zip(counts.keys().skip(1)).all(in_order);
    let item = |(text, (sure, _))| Item { text, loose: !ordered || sure < readings.len() };
    Some(Matches { items: counts.into_iter().map(item).collect(), found: found? })
}

/// The pattern between its slashes, quoted or not. `None` if one may be inside an extended glob.
fn components(pattern: &Text, extglob: bool) -> Option<Vec<Text>> {
    let (mut all, mut current, mut open) = (Vec::new(), Text::default(), 0_usize);
    for (unit, escaped) in escaped_units(pattern) {
        match (unit, escaped) {
            (Unit::Byte(b'/'), _) if open > 0 => return None,
            (Unit::Byte(b'/'), _) => {
                all.push(std::mem::take(&mut current));
                continue;
            }
            (Unit::Byte(b'('), false) if extglob => open += 1,
            (Unit::Byte(b')'), false) => open = open.saturating_sub(1),
            (Unit::Byte(_), true) => current.push_bytes("\\"),
            _ => {}
        }
        current.push(unit);
    }
    all.push(current);
    Some(all)
}

/// What a component of nothing but stars means.
#[derive(Clone, Copy, PartialEq)]
enum Stars {
    Plain,
    Recursive,
    /// As in zsh, where `***/` also follows symlinks.
    ThroughLinks,
}

/// A match, or a directory on the way to one. Such a directory is empty or ends in a slash.
#[derive(Clone)]
struct Path {
    text: Text,
    there: Truth,
}

impl Path {
    fn plus(&self, more: impl Into<Text>, there: Truth) -> Self {
        Self { text: self.text.plus(more), there: self.there.and(there) }
    }
}

/// One component with wildcards.
struct NameTest {
    /// One pattern for each way that case may count.
    patterns: Vec<Pattern>,
    /// The best that a match can be: a hole was taken for a star.
    at_most: Truth,
    hidden: Truth,
    cost: usize,
}

impl NameTest {
    fn new(component: &Text, how: Globbing) -> Option<Self> {
        let holds = |bytes: &[u8]| component.outline().iter().any(|byte| bytes.contains(byte));
        let at_most = if component.known().is_some() { Truth::Yes } else { Truth::Maybe };
        if at_most == Truth::Maybe && holds(b"[(") {
            return None;
        }
        let byte = |unit| if let Unit::Byte(byte) = unit { byte } else { b'*' };
        let source: Vec<u8> = component.units().map(byte).collect();
        let cases = [false, true].into_iter().filter(|&case| how.nocase != Truth::from(!case));
        let compile =
            |ignore_case| Pattern::new(&source, Syntax { extended: how.extglob, ignore_case });
        let patterns: Vec<Pattern> = cases.map(compile).collect();
        let hidden = how.dotglob.or(patterns.first()?.names_leading_dot());
        let groups = source.iter().filter(|&&byte| how.extglob && byte == b'(').count();
        let cost = source.len() * 8_usize.pow(groups.min(4) as u32);
        Some(Self { patterns, at_most, hidden, cost })
    }

    fn accepts(&self, name: &Text) -> Truth {
        let shown = if name.starts_with(".") { self.hidden } else { Truth::Yes };
        let matches = self.patterns.iter().map(|pattern| pattern.matches(name)).reduce(Truth::join);
        matches.unwrap_or(Truth::Maybe).and(shown).and(self.at_most)
    }
}

struct Walk<'a, 'c> {
    view: &'a mut View<'c>,
    cwd: &'a Cwd,
    how: Globbing,
    budget: Budget,
    paths: usize,
}

impl Walk<'_, '_> {
    fn run(&mut self, components: &[Text], stars: Stars) -> Option<Vec<Path>> {
        let recurses = |it: &Text| {
            stars != Stars::Plain && it.is("**") || stars == Stars::ThroughLinks && it.is("***")
        };
        let mut paths = vec![Path { text: Text::default(), there: Truth::Yes }];
        let mut after_wildcard = false;
        for (index, component) in components.iter().enumerate() {
            let next = components.get(index + 1);
            let is_last = next.is_none();
            let is_wild = has_wildcard(component, self.how.extglob);
            // Bash keeps doubled slashes only before the first wildcard.
            let is_spare = component.is_empty() && (after_wildcard || is_last);
            // Beside `**` they change the matches, in no way that has a rule.
            if is_spare && !is_last && components.iter().any(recurses) {
                return None;
            }
            if is_spare || recurses(component) && next == Some(component) {
                after_wildcard = true;
                continue;
            }
            let test = if is_wild { Some(NameTest::new(component, self.how)?) } else { None };
            let ends_here = components[index + 1..].iter().all(Text::is_empty);
            let mut out = Vec::new();
            for path in &paths {
                match &test {
                    None => self.literal(path, component, is_last, &mut out)?,
                    Some(_) if recurses(component) => {
                        let mut own = path.clone();
                        if is_last && after_wildcard {
                            own.text = own.text.without_end_slashes();
                        }
                        self.keep(own, &mut out)?;
                        let descent = Descent {
                            is_last,
                            through_links: component.is("***"),
                            links: if ends_here { Truth::Yes } else { Truth::Maybe },
                        };
                        self.descend(path, descent, 0, &mut out)?;
                    }
                    Some(test) => self.matching(path, test, is_last, &mut out)?,
                }
            }
            paths = out;
            after_wildcard |= is_wild;
        }
        paths.retain(|path| !path.text.is_empty());
        Some(paths)
    }

    fn keep(&mut self, path: Path, out: &mut Vec<Path>) -> Option<()> {
        if path.there.is_possible() {
            self.paths += 1;
            out.push(path);
        }
        (self.paths <= MAX_GLOB_PATHS).then_some(())
    }

    fn literal(
        &mut self,
        at: &Path,
        name: &Text,
        is_last: bool,
        out: &mut Vec<Path>,
    ) -> Option<()> {
        let mut path = at.plus(unescape(name), Truth::Yes);
        if !is_last {
            path.text.push_bytes("/");
        }
        let follow = if is_last { Follow::No } else { Follow::Yes };
        self.budget.spend(path.text.len())?;
        let kinds = self.view.kinds_at(self.cwd, &path.text, follow);
        path.there = path.there.and(if is_last { kinds.exists() } else { kinds.is(Kinds::DIR) });
        self.keep(path, out)
    }

    fn list(&mut self, at: &Path) -> Option<Vec<DirEntry>> {
        self.budget.spend(at.text.len())?;
        let here = Text::from(".");
        self.view.list_at(self.cwd, if at.text.is_empty() { &here } else { &at.text })
    }

    /// The entry as a match, or else as a directory to go on in.
    fn step(&mut self, at: &Path, entry: &DirEntry, matches: Truth, is_last: bool) -> Path {
        let named = if entry.name.known().is_some() { Truth::Yes } else { Truth::Maybe };
        let path = at.plus(&entry.name, entry.kinds.exists().and(matches).and(named));
        match (is_last, entry.kinds.has(Kinds::LINK)) {
            (true, _) => path,
            (false, false) => path.plus("/", entry.kinds.is(Kinds::DIR)),
            (false, true) => {
                path.plus("/", self.view.kinds_at(self.cwd, &path.text, Follow::Yes).is(Kinds::DIR))
            }
        }
    }

    fn matching(
        &mut self,
        at: &Path,
        test: &NameTest,
        is_last: bool,
        out: &mut Vec<Path>,
    ) -> Option<()> {
        let mut entries = self.list(at)?;
        if self.how.old_dots && test.patterns.first()?.names_leading_dot().is_possible() {
            let kinds = Kinds::DIR | Kinds::MISSING;
            entries.extend([".", ".."].map(|name| DirEntry { name: name.into(), kinds }));
        }
        for entry in &entries {
            self.budget.spend(test.cost * entry.name.len() / 4)?;
            let matches = test.accepts(&entry.name);
            if matches.is_possible() {
                let path = self.step(at, entry, matches, is_last);
                self.keep(path, out)?;
            }
        }
        Some(())
    }

    fn descend(
        &mut self,
        at: &Path,
        how: Descent,
        depth: usize,
        out: &mut Vec<Path>,
    ) -> Option<()> {
        if depth > MAX_TREE_DEPTH {
            return None;
        }
        for entry in self.list(at)? {
            let shown = if entry.name.starts_with(".") { self.how.dotglob } else { Truth::Yes };
            let real = if how.through_links { Truth::Yes } else { entry.kinds.is(Kinds::DIR) };
            let path = self.step(at, &entry, shown.and(real.or(how.links)), how.is_last);
            self.keep(path, out)?;
            if shown.and(real).is_possible() {
                let inner = self.step(at, &entry, shown.and(real), false);
                if inner.there.is_possible() {
                    self.descend(&inner, how, depth + 1, out)?;
                }
            }
        }
        Some(())
    }
}

/// How a `**` walks.
#[derive(Clone, Copy)]
struct Descent {
    /// It ends the pattern, and so matches files too.
    is_last: bool,
    through_links: bool,
    /// Whether a symlink can be its last name. Bash lets it in `./**/x`, but not in `**/x`.
    links: Truth,
}
