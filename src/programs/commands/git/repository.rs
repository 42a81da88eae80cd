//! Finds the repository as git does.

use std::rc::Rc;

use super::Git;
use super::config::Config;
use super::hooks::index_in_hook;
use super::objects::Head;
use super::pathspec::Pathspec;
use crate::programs::{Call, Outcome, Stop};
use crate::value::Text;
use crate::view::{Change, Cwd, Follow, Kinds, Place};

/// A file in git's directory that exists only in the view, as a note to later git commands.
const TRACKS_IGNORED: &str = "tracks ignored files";

/// Another such note: a directory that may hold a `.gitignore` has been restored.
const RESTORED_RULES: &str = "restored ignore rules";

/// And another: a branch may have got a commit that was never in the index.
const FETCHED: &str = "got commits from elsewhere";

pub(super) struct Repository {
    /// `None` outside any repository.
    pub store: Option<Store>,
    /// The top of the work tree. A bare repository has none.
    pub root: Option<Place>,
    pub config: Config,
}

impl Repository {
    pub fn hash_bytes(&self) -> usize {
        let formats = self.config.values("extensions.objectformat");
        crate::git_index::hash_bytes(formats.iter().flatten().any(|format| format.is("sha256")))
    }
}

/// git's own directory.
pub(super) struct Store {
    /// Holds `HEAD` and the index.
    pub own: Place,
    /// Holds what linked work trees share: configuration, hooks and references.
    pub common: Place,
}

/// Runs `act` with relative paths starting at `directory`. An absolute path would be resolved
/// again, and be in doubt once a checkout may have changed the directories on its way.
pub(super) fn inside<T>(call: &mut Call, directory: &Place, act: impl FnOnce(&mut Call) -> T) -> T {
    let outer = std::mem::replace(&mut call.cwd, Cwd::At(directory.clone()));
    let result = act(call);
    call.cwd = outer;
    result
}

/// The directory that `path` leads to.
pub(super) fn locate(call: &mut Call, path: &Text) -> Outcome<Place> {
    let outer = call.cwd.clone();
    call.chdir(path);
    match std::mem::replace(&mut call.cwd, outer) {
        Cwd::At(place) => Ok(place),
        _ => Err(Stop::value("git runs in a repository that is only known at run time")),
    }
}

pub(super) fn kinds_in(call: &mut Call, directory: &Place, name: &str) -> Kinds {
    inside(call, directory, |call| call.kinds(&name.into(), Follow::Yes))
}

/// The file's content, if it has just one that is known. A missing file is empty.
pub(super) fn sure_content(call: &mut Call, directory: &Place, name: &str) -> Option<Text> {
    let mut versions = inside(call, directory, |call| call.contents(&name.into()));
    let content = versions.pop().unwrap_or_default();
    (versions.is_empty() && content.known().is_some()).then_some(content)
}

/// The directory that a file such as `.git` or `commondir` points to.
fn follow_pointer(call: &mut Call, directory: &Place, name: &str, start: &str) -> Outcome<Place> {
    let content = sure_content(call, directory, name).and_then(|text| text.strip_prefix(start));
    let Some(path) = content.as_ref().and_then(Text::known).map(<[u8]>::trim_ascii_end) else {
        return Err(Stop::value(format!("git's file {name} cannot be read beforehand")));
    };
    inside(call, directory, |call| locate(call, &path.into()))
}

impl Store {
    pub fn at(call: &mut Call, own: Place) -> Outcome<Self> {
        let common = match kinds_in(call, &own, "commondir") {
            Kinds::MISSING => own.clone(),
            _ => follow_pointer(call, &own, "commondir", "")?,
        };
        Ok(Self { own, common })
    }

    /// The one that the `.git` of a directory is, or points to.
    pub fn of(call: &mut Call, directory: &Place) -> Outcome<Self> {
        let own = match kinds_in(call, directory, ".git").may_be(Kinds::FILE) {
            true => follow_pointer(call, directory, ".git", "gitdir: ")?,
            false => inside(call, directory, |call| locate(call, &".git".into()))?,
        };
        Self::at(call, own)
    }
}

/// Whether the file is there. If it may or may not be, each gets a run.
fn is_there(call: &mut Call, directory: &Place, name: &str) -> bool {
    let kinds = kinds_in(call, directory, name);
    kinds != Kinds::MISSING && !(kinds.may_be(Kinds::MISSING) && call.either())
}

fn discover(call: &mut Call, mut at: Place) -> Outcome<(Option<Store>, Option<Place>)> {
    loop {
        if kinds_in(call, &at, ".git") != Kinds::MISSING {
            let store = Store::of(call, &at)?;
            if is_there(call, &store.own, "HEAD") {
                return Ok((Some(store), Some(at)));
            }
        }
        let is_bare = kinds_in(call, &at, "HEAD").has(Kinds::FILE)
            && (is_there(call, &at, "objects") || is_there(call, &at, "commondir"));
        if is_bare {
            return Ok((Some(Store::at(call, at)?), None));
        }
        if at == Place::root() {
            return Ok((None, None));
        }
        at.pop();
    }
}

impl Git<'_, '_, '_> {
    pub fn repository(&mut self) -> Outcome<Rc<Repository>> {
        if let Some(found) = &self.found {
            return Ok(Rc::clone(found));
        }
        let here = locate(self.call, &".".into())?;
        let (store, mut root) = match &self.git_dir {
            Some(path) => {
                let own = locate(self.call, path)?;
                (Some(Store::at(self.call, own)?), Some(here))
            }
            None => discover(self.call, here)?,
        };
        let config = Config::load(self.call, store.as_ref(), &self.overrides)?;
        if let Some(path) = &self.work_tree {
            root = Some(locate(self.call, path)?);
        } else if let Some(store) = &store
            && let Some(path) = self.call.pick(config.values("core.worktree")).flatten()
            // git heeds it only in the repository's own file, and not in every linked work tree.
            && self.call.either()
        {
            root = Some(inside(self.call, &store.own, |call| locate(call, &path))?);
        }
        Ok(Rc::clone(self.found.insert(Rc::new(Repository { store, root, config }))))
    }

    /// The top of the work tree. Without one, git refuses to go on.
    pub fn root(&mut self) -> Outcome<Place> {
        self.repository()?.root.clone().ok_or(Stop::Done)
    }

    /// Any file that git tracks or does not ignore may change.
    pub fn write_worktree(&mut self) -> Outcome {
        let (root, is_whole) = (self.root()?, self.may_track_ignored());
        self.clear_obstacles(&[Pathspec::default()])?;
        inside(self.call, &root, |call| match is_whole {
            true => call.write_whole_worktree(&".".into()),
            false => call.write_worktree(&".".into()),
        });
        self.wrote_worktree = true;
        self.changes_index()
    }

    /// Notes that a file which was ignored when the command began may now be tracked.
    pub fn tracks_ignored(&mut self) -> Outcome {
        self.outdate(TRACKS_IGNORED)
    }

    pub fn may_track_ignored(&mut self) -> bool {
        self.call.made_entry_named(TRACKS_IGNORED.as_bytes())
    }

    /// Whether the command itself has edited the rules for what is ignored.
    pub fn edited_ignore_rules(&mut self) -> bool {
        [".gitignore", "exclude", "ignore"]
            .iter()
            .any(|it| self.call.made_entry_named(it.as_bytes()))
            || self.overrides.iter().any(|setting| setting.name() == "excludesfile")
    }

    /// The same, or a checkout may have brought other rules.
    pub fn may_ignore_less(&mut self) -> Outcome<bool> {
        let root = self.root()?;
        let was_replaced = inside(self.call, &root, |call| call.was_written(&".gitignore".into()));
        let was_restored = self.call.made_entry_named(RESTORED_RULES.as_bytes());
        Ok(was_replaced || was_restored || self.edited_ignore_rules())
    }

    pub fn restores_ignore_rules(&mut self) -> Outcome {
        self.outdate(RESTORED_RULES)
    }

    pub fn gets_commits(&mut self) -> Outcome {
        self.outdate(FETCHED)
    }

    pub fn may_lack_index(&mut self, store: &Store) -> bool {
        kinds_in(self.call, &store.own, "index").may_be(Kinds::MISSING)
    }

    /// Whether `HEAD` may be a commit that was never checked out, as after `git clone -n`.
    pub fn may_await_checkout(&mut self) -> Outcome<bool> {
        let repository = self.repository()?;
        let Some(store) = &repository.store else { return Ok(false) };
        if self.other_index()?.is_some() {
            return Ok(true);
        }

        let is_new = kinds_in(self.call, &store.own, "HEAD").has(Kinds::MISSING)
            && self.call.was_written(&store.own.to_text().child("HEAD"))
            && !self.call.made_entry_named(FETCHED.as_bytes());
        Ok(!is_new
            && self.may_lack_index(store)
            && !matches!(store.head(self.call), Some(Head::Unborn)))
    }

    /// The file that stands in for the repository's own index.
    pub fn other_index(&mut self) -> Outcome<Option<Text>> {
        let Some(file) = self.call.setting("GIT_INDEX_FILE") else { return Ok(None) };
        let is_own =
            self.repository()?.store.as_ref().is_some_and(|store| file == index_in_hook(store));
        Ok((!is_own).then_some(file))
    }

    /// Keeps later parts of the command from trusting the index that is on disk.
    pub fn changes_index(&mut self) -> Outcome {
        let Some(file) = self.other_index()? else { return self.outdate("index") };
        let root = self.root()?;
        inside(self.call, &root, |call| call.write(&file));
        Ok(())
    }

    /// The same for the name of the current branch.
    pub fn changes_branch(&mut self) -> Outcome {
        self.outdate("HEAD")?;
        self.changes_references()
    }

    /// The same for the names of all branches and tags.
    pub fn changes_references(&mut self) -> Outcome {
        self.outdate("packed-refs")
    }

    fn outdate(&mut self, name: &str) -> Outcome {
        self.note_in_store(name, Text::any())
    }

    pub fn note_in_store(&mut self, name: &str, content: Text) -> Outcome {
        if let Some(store) = &self.repository()?.store {
            let directory = if name == "packed-refs" { &store.common } else { &store.own };
            let change = Change::File(content);
            inside(self.call, directory, |call| call.note_unlisted(&name.into(), &change));
        }
        Ok(())
    }
}
