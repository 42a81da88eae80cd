//! From a path as written to the places that it may mean, through symlinks and `..`.

use std::borrow::Cow;

use super::overlay::Node;
use super::place::{encode, is_wild};
use super::{Kinds, Place, View};
use crate::limits::{MAX_LINKS_FOLLOWED, MAX_PATH_BYTES};
use crate::value::Text;
use crate::work;

/// A physical working directory.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Cwd {
    /// Where the command starts. Looked up only when needed, as most commands change nothing.
    Start,
    At(Place),
    /// There, unless something that the view cannot see into redirected the way.
    Probably(Place),
    Unknown,
}

/// Whether a symlink at the end of a path is followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Follow {
    Yes,
    No,
}

#[derive(Debug, Default)]
pub(crate) struct Resolved {
    pub places: Vec<Place>,
    /// It may also lead somewhere else.
    pub doubtful: bool,
    /// The way there went by plain names, of which none that was followed may be a symlink.
    is_direct: bool,
}

impl Resolved {
    /// Each place as a directory to work in.
    pub fn into_cwds(self) -> Vec<Cwd> {
        let make = if self.doubtful { Cwd::Probably } else { Cwd::At };
        match self.places.is_empty() {
            true => vec![Cwd::Unknown],
            false => self.places.into_iter().map(make).collect(),
        }
    }
}

/// One way through the tree: where it has got to, and the rest of the path.
struct Way<'p> {
    at: Place,
    rest: Cow<'p, [u8]>,
    links: usize,
}

/// The kernel gives up on a path after this many symlinks.
const LINK_LOOP: usize = 40;

impl View<'_> {
    /// Where the command starts, resolved.
    pub fn start(&mut self) -> Cwd {
        if self.start.is_none() {
            let place = Place::as_written(self.start_path).filter(|place| !place.is_system());
            self.start = place.filter(|place| self.disk.is_plain_directory(place)).map(Cwd::At);
        }
        if self.start.is_none() {
            let path = Text::from(self.start_path);
            let resolved = self.resolve(&Cwd::Unknown, &path, Follow::Yes);
            self.start = resolved.and_then(|it| it.into_cwds().pop()).or(Some(Cwd::Unknown));
        }
        self.start.clone().unwrap_or(Cwd::Unknown)
    }

    /// The directory's place, if it is known at all, and whether that is in doubt.
    pub fn locate(&mut self, cwd: &Cwd) -> Option<(Place, bool)> {
        match if *cwd == Cwd::Start { self.start() } else { cwd.clone() } {
            Cwd::At(place) => Some((place, false)),
            Cwd::Probably(place) => Some((place, true)),
            Cwd::Start | Cwd::Unknown => None,
        }
    }

    /// The places that `path` may mean, or `None` if it, or the directory that it is relative to,
    /// is not known well enough. Names that do not exist are taken as written.
    pub fn resolve(&mut self, cwd: &Cwd, path: &Text, follow: Follow) -> Option<Resolved> {
        let rest = encode(path)
            .filter(|_| work::afford(work::LOOKUP + work::SCANNED_BYTE * path.len()))?;
        let mut resolved = Resolved::default();
        // The kernel refuses both.
        if rest.is_empty() || rest.len() > MAX_PATH_BYTES {
            return Some(resolved);
        }
        let mut at = Place::root();
        if !rest.starts_with(b"/") {
            (at, resolved.doubtful) = self.locate(cwd)?;
            resolved.doubtful |= rest.windows(2).any(|pair| pair == b"..") && self.was_moved(&at);
        }
        if path.known().is_some()
            && let Some((place, _)) = self.walk_plainly(&at, &rest, follow)
        {
            resolved.is_direct = !rest.split(|&byte| byte == b'/').any(|name| name == b".");
            resolved.places = vec![place];
            return Some(resolved);
        }
        let (mut first, mut ways) = (Some(Way { at, rest, links: 0 }), Vec::new());
        let mut followed = 0;
        while let Some(way) = first.take().or_else(|| ways.pop()) {
            followed += 1;
            if followed > MAX_LINKS_FOLLOWED || !work::afford(way.rest.len()) {
                resolved.doubtful = true;
                break;
            }
            self.walk(way, follow, &mut ways, &mut resolved);
        }
        resolved.places.sort_unstable();
        resolved.places.dedup();
        Some(resolved)
    }

    /// What may be at `path`. A path that is not known is opaque.
    pub fn kinds_at(&mut self, cwd: &Cwd, path: &Text, follow: Follow) -> Kinds {
        if let Some(kinds) = self.plain_kinds(cwd, path) {
            return kinds;
        }
        let Some(resolved) = self.resolve(cwd, path, follow) else { return Kinds::OPAQUE };
        let mut kinds = if resolved.doubtful { Kinds::OPAQUE } else { Kinds::NONE };
        for place in &resolved.places {
            kinds |= if place.is_system() { Kinds::OPAQUE } else { self.kinds(place) };
        }
        let is_direct = resolved.is_direct && !kinds.has(Kinds::LINK);
        if follow == Follow::Yes {
            kinds = kinds.without(Kinds::LINK);
        }
        // A symlink on the way that the command makes or removes may not be there.
        let may_break = resolved.places.len() > 1 || !is_direct && self.may_break_off(cwd, path);
        if kinds == Kinds::NONE || may_break { kinds | Kinds::MISSING } else { kinds }
    }

    /// The short way to [`Self::kinds_at`], for a path with no symlink, `.` or `..` in it.
    fn plain_kinds(&mut self, cwd: &Cwd, path: &Text) -> Option<Kinds> {
        let path = path.known().filter(|it| (1..=MAX_PATH_BYTES).contains(&it.len()))?;
        work::afford(work::LOOKUP + work::SCANNED_BYTE * path.len()).then_some(())?;
        let is_odd = |pair: &[u8]| matches!(pair, b".." | b"./" | [0, _]);
        if matches!(path.last(), Some(b'.' | b'/' | 0)) || path.windows(2).any(is_odd) {
            return None;
        }
        let from = match path.starts_with(b"/") {
            true => Place::root(),
            false => self.locate(cwd).filter(|(_, is_doubtful)| !is_doubtful)?.0,
        };
        self.walk_plainly(&from, path, Follow::Yes)?.1.filter(|kinds| *kinds != Kinds::NONE)
    }

    /// The entries of the directory at `path`: none if it is not one, `None` if they are unknown.
    pub fn list_at(&mut self, cwd: &Cwd, path: &Text) -> Option<Vec<super::DirEntry>> {
        let resolved = self.resolve(cwd, path, Follow::Yes).filter(|it| !it.doubtful)?;
        let unsure =
            resolved.places.len() > 1 || !resolved.is_direct && self.may_break_off(cwd, path);
        let mut entries = Vec::new();
        for place in &resolved.places {
            entries.append(&mut self.list(place)?);
        }
        if unsure {
            entries.sort_by(|a, b| a.name.cmp(&b.name));
            entries.dedup_by(|later, kept| {
                let same = later.name == kept.name;
                kept.kinds |= if same { later.kinds } else { Kinds::NONE };
                same
            });
            entries.iter_mut().for_each(|entry| entry.kinds |= Kinds::MISSING);
        }
        Some(entries)
    }

    /// Whether the way to a place that is there may be barred.
    fn may_break_off(&mut self, cwd: &Cwd, path: &Text) -> bool {
        self.climbs_out_of_doubt(cwd, path) || self.crosses_changed_link(cwd, path)
    }

    /// `name/..` is resolved by its spelling, but the system needs a directory there.
    fn climbs_out_of_doubt(&mut self, cwd: &Cwd, path: &Text) -> bool {
        let ends = memchr::memmem::find_iter(path.outline(), "/..").filter(|end| *end > 0);
        ends.take(MAX_LINKS_FOLLOWED + 1).enumerate().any(|(count, end)| {
            let left = self.resolve(cwd, &path.slice(0..end), Follow::Yes).unwrap_or_default();
            count == MAX_LINKS_FOLLOWED
                || left.places.iter().any(|place| self.kinds(place) != Kinds::DIR)
        })
    }

    fn crosses_changed_link(&mut self, cwd: &Cwd, path: &Text) -> bool {
        if self.overlay.is_empty() {
            return false;
        }
        let ends = path.outline().iter().enumerate().filter(|(at, byte)| *at > 0 && **byte == b'/');
        ends.map(|(at, _)| at).chain([path.len()]).any(|end| {
            let places =
                self.resolve(cwd, &path.slice(0..end), Follow::No).unwrap_or_default().places;
            places.iter().any(|place| {
                let kinds = self.kinds(place);
                kinds.has(Kinds::LINK) && (kinds != Kinds::LINK || self.links(place).len() > 1)
            })
        })
    }

    fn was_moved(&self, place: &Place) -> bool {
        let (mut at, mut level) = (Place::root(), vec![&self.overlay]);
        place.names().any(|name| {
            for node in std::mem::take(&mut level) {
                node.add_matching(&at, name, &self.folding, &mut level);
            }
            at.push(name);
            level.iter().any(|node| node.moved)
        })
    }

    /// Where a known path leads, if it is like most: it has no `..`, and meets no symlink, no copy,
    /// nothing opaque and no system directory. This looks at each name only once, and also
    /// gives what the last one that it followed may be.
    fn walk_plainly(
        &mut self,
        from: &Place,
        path: &[u8],
        follow: Follow,
    ) -> Option<(Place, Option<Kinds>)> {
        let (mut node, mut inherited) = self.overlay.sole_origin(from)?;
        if inherited.has(Kinds::OPAQUE) || from.is_system() {
            return None;
        }
        let (mut at, mut is_dead_end, mut last) = (from.clone(), false, None);
        let mut names = path.split(|&byte| byte == b'/').peekable();
        while let Some(name) = names.next() {
            if matches!(name, b"" | b".") {
                continue;
            }
            at.push(name);
            let is_involved =
                |node: &Node| !node.is_plain_for(name) || node.below.has(Kinds::OPAQUE);
            if name == b".." || node.is_some_and(is_involved) || at.is_system() {
                return None;
            }
            inherited |= node.map_or(Kinds::NONE, |node| node.below);
            node = node.and_then(|node| node.children.get(name));
            let is_last = names.peek().is_none();
            if is_last && follow == Follow::No {
                break;
            }
            let on_disk = if is_dead_end { Kinds::MISSING } else { self.disk.kind(&at) };
            if !is_dead_end && !is_last && on_disk.must_be(Kinds::MISSING | Kinds::FILE) {
                self.disk.note_dead_end(&at);
                is_dead_end = true;
            }
            let kinds = inherited | node.map_or(on_disk, |node| node.kinds_over(on_disk));
            if kinds.may_be(Kinds::LINK) || node.is_some_and(|node| !node.copies.is_empty()) {
                return None;
            }
            last = Some(kinds);
        }
        Some((at, last))
    }

    /// Follows one way to its end, and queues the others that branch off it.
    fn walk(&mut self, way: Way, follow: Follow, ways: &mut Vec<Way>, resolved: &mut Resolved) {
        let Way { mut at, rest: path, links } = way;
        let mut rest = &*path;
        while !rest.is_empty() {
            let end = rest.iter().position(|&byte| byte == b'/').unwrap_or(rest.len());
            let (name, after) = rest.split_at(end);
            rest = after.get(1..).unwrap_or_default();
            match name {
                b"" | b"." => continue,
                b".." => {
                    at.pop();
                    continue;
                }
                _ => {}
            }
            let is_last = rest.iter().all(|&byte| byte == b'/');
            // A trailing slash makes some programs follow the link, and others not.
            let follows = follow == Follow::Yes || !after.is_empty();
            if is_wild(name) && follows {
                self.branch_on_matches(&at, name, after, links, ways, resolved);
            }
            let parent_len = at.as_bytes().len();
            at.push(name);
            if at.is_system() {
                // These lead back out, to places that depend on the process.
                let is_portal = matches!(name, b"cwd" | b"root" | b"exe" | b"map_files");
                let in_fds = at.as_bytes()[..parent_len].ends_with(b"/fd");
                resolved.doubtful |= is_portal || in_fds && (!is_last || at.descriptor().is_none());
                continue;
            }
            if !follows {
                break;
            }
            let kinds = self.kinds(&at);
            resolved.doubtful |= kinds.has(Kinds::OPAQUE);
            if !kinds.has(Kinds::LINK) {
                continue;
            }
            for target in self.links(&at).iter().filter(|_| links < LINK_LOOP) {
                let Some(rest) = encode(target) else {
                    resolved.doubtful = true;
                    continue;
                };
                let mut from = if rest.starts_with(b"/") { Place::root() } else { at.clone() };
                from.pop();
                let rest = [&rest, after].concat().into();
                ways.push(Way { at: from, rest, links: links + 1 });
            }
            let goes_on = match is_last {
                true => kinds != Kinds::LINK || follow == Follow::No,
                false => kinds.may_be(Kinds::DIR),
            };
            if !goes_on {
                return;
            }
        }
        resolved.places.push(at);
    }

    /// A partly known name may be that of a symlink, or of a directory that holds one.
    fn branch_on_matches(
        &mut self,
        directory: &Place,
        name: &[u8],
        after: &[u8],
        links: usize,
        ways: &mut Vec<Way>,
        resolved: &mut Resolved,
    ) {
        if directory.is_system() || is_wild(directory.as_bytes()) {
            resolved.doubtful |= directory.is_system();
            return;
        }
        let Some(entries) = self.list(directory) else {
            resolved.doubtful = true;
            return;
        };
        let leads_on = if after.is_empty() { Kinds::LINK } else { Kinds::LINK | Kinds::DIR };
        for entry in entries.iter().filter(|entry| entry.kinds.may_be(leads_on)) {
            match entry.name.known() {
                Some(known) if self.folding.may_match(directory, known, name) => {
                    ways.push(Way {
                        at: directory.clone(),
                        rest: [known, after].concat().into(),
                        links,
                    });
                }
                None if entry.kinds.may_be(Kinds::LINK) => resolved.doubtful = true,
                _ => {}
            }
        }
    }
}
