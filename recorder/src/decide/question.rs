//! Whether a command names the destruction of something that could not be brought back.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use crate::model::{Reach, Watch, Why};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Harm {
    Removal,
    Overwriting,
    Move,
}

/// What one part of a command does to what is there now.
#[derive(Clone, Debug)]
pub(crate) struct Threat {
    pub target: Watch,
    pub harm: Harm,
    /// It comes about only if a variable that is not known is empty.
    pub is_if_empty: bool,
}

impl Threat {
    /// A write to a tree, as by a download of unknown name, says only where some files may change.
    fn reaches(&self, path: &Path) -> bool {
        self.target.covers(path) && (self.harm != Harm::Overwriting || self.target.path == path)
    }

    /// Whether it takes the folder away with all that it holds.
    fn takes_all_of(&self, folder: &Path) -> bool {
        self.harm != Harm::Overwriting && self.target.reach != Reach::Entry && self.reaches(folder)
    }
}

/// A `find` can make one for each of very many files, so they are looked up by path.
pub(crate) struct Threats<'t>(HashMap<&'t Path, Vec<&'t Threat>>);

impl<'t> Threats<'t> {
    pub fn new(threats: impl IntoIterator<Item = &'t Threat>) -> Self {
        let mut by_path: HashMap<&Path, Vec<&Threat>> = HashMap::new();
        for threat in threats {
            by_path.entry(&threat.target.path).or_default().push(threat);
        }
        Self(by_path)
    }

    fn all(&self) -> impl Iterator<Item = &'t Threat> {
        self.0.values().flatten().copied()
    }

    /// The surest and worst that `fits`, of those at or above `path`.
    fn worst(&self, path: &Path, fits: impl Fn(&Threat) -> bool) -> Option<&'t Threat> {
        let near = path.ancestors().filter_map(|above| self.0.get(above)).flatten().copied();
        near.filter(|threat| fits(threat)).min_by_key(|it| (it.is_if_empty, it.harm as u8))
    }

    fn taking_all_of(&self, folder: &Path) -> Option<&'t Threat> {
        self.worst(folder, |threat| threat.takes_all_of(folder))
    }

    fn taking(&self, path: &Path) -> Option<&'t Threat> {
        self.worst(path, |threat| threat.harm != Harm::Overwriting && threat.reaches(path))
    }
}

/// What is asked about without trying to keep it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Vital {
    Root,
    Home,
    Store,
    /// As `/usr`. It is too large to copy on the mere chance that a variable is empty.
    System,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Danger {
    pub vital: Vital,
    pub path: PathBuf,
    /// The folder stays, and all or nearly all in it goes.
    pub is_emptied: bool,
    pub harm: Harm,
    pub is_if_empty: bool,
    /// The store goes too, so a copy in it would be of no use.
    pub defeats_copies: bool,
}

/// An entry of a folder, with a few of the files at or below it.
pub(crate) struct Child {
    pub path: PathBuf,
    pub files: Vec<PathBuf>,
}

/// All paths are physical.
pub(crate) struct Surroundings<'s> {
    pub home: Option<&'s Path>,
    pub store: Option<&'s Path>,
    /// Asked only of a folder in which a command removes several things.
    pub children: &'s dyn Fn(&Path) -> Vec<Child>,
    pub is_systems: &'s dyn Fn(&Path) -> bool,
}

/// The entries of the store that hold history. The rest are logs, locks and flags.
const HISTORY: [&str; 4] = ["journal.db", "journal.db-wal", "objects", "held"];

/// The greatest danger to a vital place. One that is sure comes before one that needs an empty variable.
pub(crate) fn danger(threats: &[Threat], around: &Surroundings) -> Option<Danger> {
    let sure = threats.iter().filter(|threat| !threat.is_if_empty);
    danger_of(&Threats::new(sure), around).or_else(|| {
        threats.iter().find(|threat| threat.is_if_empty)?;
        let danger = danger_of(&Threats::new(threats), around)?;
        Some(Danger { is_if_empty: true, ..danger })
    })
}

fn danger_of(threats: &Threats, around: &Surroundings) -> Option<Danger> {
    let to_store = around.store.and_then(|store| threat_to_history(threats, store));
    let danger = |vital, path: &Path, threat: &Threat, is_emptied: bool| Danger {
        vital,
        path: path.into(),
        is_emptied,
        harm: threat.harm,
        is_if_empty: false,
        // Whether `~/*` takes hidden folders depends on the shell's options, so the store may stay.
        defeats_copies: to_store
            .is_some_and(|own| own.harm == Harm::Move || !is_emptied || vital == Vital::Root),
    };

    for (vital, folder) in [(Vital::Root, Some(Path::new("/"))), (Vital::Home, around.home)] {
        let Some(folder) = folder else { continue };
        if let Some(threat) = threats.taking_all_of(folder) {
            return Some(danger(vital, folder, threat, false));
        } else if let Some(threat) = emptying(threats, folder, around) {
            return Some(danger(vital, folder, threat, true));
        }
    }
    if let Some((store, threat)) = around.store.zip(to_store) {
        return Some(danger(Vital::Store, store, threat, false));
    }

    let takes_systems = |threat: &&Threat| {
        let path = &threat.target.path;
        threat.is_if_empty && threat.takes_all_of(path) && (around.is_systems)(path)
    };
    let threat = threats.all().filter(takes_systems).min_by_key(|threat| &threat.target.path)?;
    Some(danger(Vital::System, &threat.target.path, threat, false))
}

fn threat_to_history<'t>(threats: &Threats<'t>, store: &Path) -> Option<&'t Threat> {
    HISTORY.iter().map(|name| store.join(name)).find_map(|part| {
        let inside = || threats.all().find(|threat| threat.target.path.starts_with(&part));
        threats.taking(&part).or_else(inside)
    })
}

/// One of the threats that together take four in five of the folder's entries, or of those that `*`
/// matches. A single entry is never enough: it may be the only project in a new home.
fn emptying<'t>(threats: &Threats<'t>, folder: &Path, around: &Surroundings) -> Option<&'t Threat> {
    let removals = threats.all().filter(|threat| threat.harm != Harm::Overwriting);
    let mut touched = BTreeSet::new();
    let mut has_pattern = false;
    for Threat { target, .. } in removals {
        touched.extend(target.path.strip_prefix(folder).ok().and_then(|it| it.iter().next()));
        has_pattern |= target.reach == Reach::Children && target.path == folder;
    }
    if touched.len() < 2 && !has_pattern {
        return None;
    }

    let mut fates = Vec::new();
    for Child { path, files } in (around.children)(folder) {
        let by_files = || files.iter().map(|file| threats.taking(file)).reduce(Option::and)?;
        let threat = threats.taking_all_of(&path).or_else(by_files);
        let is_hidden = path.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"."));
        // A folder without files is no loss, and no comfort if it stays.
        if threat.is_some() || !files.is_empty() {
            fates.push((threat, is_hidden));
        }
    }

    [true, false].into_iter().find_map(|with_hidden| {
        let counted = fates.iter().filter(|(_, is_hidden)| with_hidden || !is_hidden);
        let lost: Vec<&Threat> = counted.clone().filter_map(|(threat, _)| *threat).collect();
        (lost.len() >= 2 && lost.len() * 5 >= counted.count() * 4).then(|| lost[0])
    })
}

/// A file of which there is no copy, or a folder that could not be listed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Unkept<'u> {
    pub path: &'u Path,
    pub why: Why,
    pub is_folder: bool,
}

/// What speaks against asking about it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Excuses {
    pub is_rebuildable: bool,
    pub is_log: bool,
    pub is_empty: bool,
    /// The command lacks the rights to remove it.
    pub resists_removal: bool,
    pub resists_writing: bool,
}

/// The threat by which it would be lost for good. Finding the `excuses` takes time, so that is done
/// only for what is threatened.
pub(crate) fn loss<'t>(
    threats: &Threats<'t>,
    Unkept { path, why, is_folder }: Unkept,
    excuses: impl FnOnce() -> Excuses,
) -> Option<&'t Threat> {
    let destroys = |threat: &Threat| {
        threat.harm != Harm::Move
            && if is_folder { threat.takes_all_of(path) } else { threat.reaches(path) }
    };
    let threat = threats.worst(path, destroys)?;

    let excuses = excuses();
    let resists = match threat.harm {
        Harm::Overwriting => excuses.resists_writing,
        _ => excuses.resists_removal,
    };
    let is_safe = why == Why::Unreadable && resists;
    (!(is_safe || excuses.is_rebuildable || excuses.is_log || excuses.is_empty)).then_some(threat)
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILES: &str = "/usr/lib/a /etc/hosts /var/db /h/.bashrc /h/.config/a /h/.ssh/key \
        /h/.local/store/journal.db /h/docs/a /h/docs/b /h/music/a /h/notes /h/project/a";

    /// Each is `rm`, `mv` or `>`, with `?` if it needs an empty variable, and then its paths. A path
    /// that ends in `/` is a tree, and one with `*` a pattern.
    fn threats(text: &str) -> Vec<Threat> {
        let mut threats = Vec::new();
        for part in text.split("; ") {
            let (verb, paths) = part.split_once(' ').unwrap();
            let harm = match verb.trim_end_matches('?') {
                "rm" => Harm::Removal,
                "mv" => Harm::Move,
                _ => Harm::Overwriting,
            };
            for path in paths.split_whitespace() {
                let target = match path.rsplit_once('/').unwrap() {
                    (_, "") => Watch::new(path, Reach::WholeTree),
                    (folder, pattern) if pattern.contains('*') => {
                        Watch { pattern: pattern.into(), ..Watch::new(folder, Reach::Children) }
                    }
                    _ => Watch::new(path, Reach::Entry),
                };
                threats.push(Threat { target, harm, is_if_empty: verb.ends_with('?') });
            }
        }
        threats
    }

    fn children(folder: &Path) -> Vec<Child> {
        let files = || FILES.split_whitespace().map(Path::new);
        let child = |file: &'static Path| file.ancestors().find(|it| it.parent() == Some(folder));
        let with_files = |path: &Path| Child {
            path: path.into(),
            files: files().filter(|file| file.starts_with(path)).map(Into::into).collect(),
        };
        BTreeSet::from_iter(files().filter_map(child)).into_iter().map(with_files).collect()
    }

    #[test]
    fn vital_places() {
        let around = Surroundings {
            home: Some("/h".as_ref()),
            store: Some("/h/.local/store".as_ref()),
            children: &children,
            is_systems: &|path| path == Path::new("/usr"),
        };
        for (command, expected) in [
            ("rm /", "Root, store too"),
            ("rm /usr/ /etc/ /var/ /h/", "Root, emptied, store too"),
            ("rm /h/", "Home, store too"),
            ("mv /h/", "Home, store too"),
            ("rm? /h/", "Home, if empty, store too"),
            ("rm /h/*", "Home, emptied"),
            ("mv /h/*", "Home, emptied, store too"),
            ("rm /h/docs/ /h/music/ /h/notes /h/project/", "Home, emptied"),
            ("rm /h/docs/a /h/docs/b /h/music/a /h/notes /h/project/a", "Home, emptied"),
            ("rm /h/docs/ /h/music/; rm? /h/notes /h/project/", "Home, emptied, if empty"),
            ("rm /h/.local/", "Store, store too"),
            ("rm /h/.*", "Store, store too"),
            ("mv /h/.local/store/", "Store, store too"),
            ("rm /h/.local/store/objects/a", "Store, store too"),
            ("> /h/.local/store/journal.db", "Store, store too"),
            ("rm /h/.local/; rm? /", "Store, store too"),
            ("rm? /usr/", "System, if empty"),
            ("rm /usr/", ""),
            ("rm /h", ""),
            ("rm /h/docs/ /h/music/ /h/project/", ""),
            ("rm /h/docs/a /h/music/a /h/notes /h/project/a", ""),
            ("rm /h/*.txt /h/.local/share/ /h/.local/store/errors.log", ""),
            ("> / /h/ /h/*", ""),
            ("rm? /h/project/", ""),
        ] {
            let found = danger(&threats(command), &around).map(|danger| {
                let marks = [
                    (danger.is_emptied, ", emptied"),
                    (danger.is_if_empty, ", if empty"),
                    (danger.defeats_copies, ", store too"),
                ];
                let marks: String = marks.iter().filter(|it| it.0).map(|it| it.1).collect();
                format!("{:?}{marks}", danger.vital)
            });
            assert_eq!(found.unwrap_or_default(), expected, "{command}");
        }
    }

    #[test]
    fn data_that_cannot_be_kept() {
        let file = |why| Unkept { path: "/p/d/f".as_ref(), why, is_folder: false };
        let folder = Unkept { path: "/p/d".as_ref(), why: Why::TooMany, is_folder: true };
        let (secret, closed, none) =
            (file(Why::Excluded), file(Why::Unreadable), Excuses::default());
        let fixed = Excuses { resists_removal: true, ..none };

        for (command, unkept, excuses, expected) in [
            ("rm /p/d/f", secret, none, true),
            ("rm /p/", secret, none, true),
            ("rm? /p/d/*", secret, none, true),
            ("> /p/d/f", secret, none, true),
            ("mv /p/d/f; rm /p/d/", secret, none, true),
            ("mv /p/d/f", secret, none, false),
            ("> /p/ /p/d/*", secret, none, false),
            ("rm /p/d /p/d/g /p/d/*.o", secret, none, false),
            ("rm /p/", secret, Excuses { is_rebuildable: true, ..none }, false),
            ("rm /p/", secret, Excuses { is_log: true, ..none }, false),
            ("rm /p/", secret, Excuses { is_empty: true, ..none }, false),
            ("rm /p/", closed, none, true),
            ("rm /p/", closed, fixed, false),
            ("> /p/d/f", closed, fixed, true),
            ("> /p/d/f", closed, Excuses { resists_writing: true, ..none }, false),
            ("rm /p/", folder, none, true),
            ("rm /p/d /p/d/f", folder, none, false),
            ("mv /p/d/", folder, none, false),
        ] {
            let threats = threats(command);
            let found = loss(&Threats::new(&threats), unkept, || excuses);
            assert_eq!(found.is_some(), expected, "{command} for {unkept:?} with {excuses:?}");
        }
    }
}
