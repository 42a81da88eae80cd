//! The answer: what a command may change, and what was not understood.

use std::ops::Range;
use std::path::{Path, PathBuf};

/// What happens to a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Op {
    /// It is created or rewritten.
    Write,
    /// It is removed, or moved away.
    Delete,
    /// Only its mode, owner or times change.
    Metadata,
}

/// How much of an effect's path is meant.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Scope {
    /// The one entry: a file, a symlink, or a directory's own existence and mode.
    Entry,
    /// The entry and everything below it.
    Tree,
    /// Those children of the directory whose names match, each with everything below it.
    #[non_exhaustive]
    Children {
        /// A glob for one name, in which `*` also matches a leading dot. Literal `*`, `?` and `[`
        /// stand in brackets.
        pattern: String,
    },
    /// The files below the directory that git tracks or does not ignore.
    Worktree,
}

/// One thing that one part of the command may do.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Effect {
    /// Absolute and physical. It may not exist yet.
    pub path: PathBuf,
    /// What happens there.
    pub op: Op,
    /// How much of `path` is meant.
    pub scope: Scope,
    /// The program, or the redirection operator, that does it.
    pub by: String,
    /// The part of the command that does it, in bytes.
    pub span: Range<usize>,
    pub(crate) is_destructive: bool,
}

impl Effect {
    /// Whether what is at the path, if anything, may be deleted, truncated or overwritten.
    ///
    /// It is false for the source of a move, for `>>` and `tee -a`, for `touch` and `mkdir`, and
    /// for a change of mode, owner or times. Any write that is not known to be one of those counts.
    pub fn destroys_content(&self) -> bool {
        self.is_destructive
    }
}

/// Why a part of the command was not understood.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Reason {
    /// A program, or one of its options, is not known, or it runs the project's code.
    Program,
    /// A value that decides what is changed is only known once the command runs.
    Value,
    /// The command runs code that could not be read or followed.
    Code,
    /// The text is not bash that the parser accepts.
    Syntax,
    /// A budget ran out.
    Limit,
}

/// A part of the command that may change paths which are not listed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Unknown {
    /// The kind of cause.
    pub reason: Reason,
    /// The cause, for a person.
    pub message: String,
    /// The part of the command, in bytes.
    pub span: Range<usize>,
    /// Where that part runs, if that is known.
    pub cwd: Option<PathBuf>,
}

/// What a command may change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Analysis {
    files: Vec<PathBuf>,
    dirs: Vec<PathBuf>,
    effects: Vec<Effect>,
    unknown: Vec<Unknown>,
    /// Positions in `effects`, if anything may outlive the command.
    late: Option<Vec<usize>>,
    /// Positions in `effects`, and whether an unknown part may meet the files.
    unlinking: Vec<(usize, bool)>,
    if_empty: Vec<Effect>,
    repositories: Vec<PathBuf>,
}

impl Analysis {
    pub(crate) fn new(effects: Vec<Effect>, unknown: Vec<Unknown>) -> Self {
        let paths = |entries: bool| -> Vec<PathBuf> {
            let chosen = effects.iter().filter(|effect| (effect.scope == Scope::Entry) == entries);
            chosen.map(|effect| effect.path.clone()).collect()
        };
        let (mut files, mut dirs) = (paths(true), paths(false));
        // Paths compare by component, so whatever is below a directory follows it directly.
        dirs.sort_unstable();
        dirs.dedup_by(|later, kept| later.starts_with(kept));
        dirs.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
        files.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
        files.dedup_by(|later, kept| later.as_os_str() == kept.as_os_str());
        files.retain(|file| dirs.is_empty() || !file.ancestors().any(|above| holds(&dirs, above)));
        Self {
            files,
            dirs,
            effects,
            unknown,
            late: None,
            unlinking: Vec::new(),
            if_empty: Vec::new(),
            repositories: Vec::new(),
        }
    }

    pub(crate) fn with_late(self, late: Option<Vec<usize>>) -> Self {
        Self { late, ..self }
    }

    pub(crate) fn with_unlinking(self, unlinking: Vec<(usize, bool)>) -> Self {
        Self { unlinking, ..self }
    }

    pub(crate) fn with_effects_if_empty(self, if_empty: Vec<Effect>) -> Self {
        Self { if_empty, ..self }
    }

    pub(crate) fn with_repositories(self, mut repositories: Vec<PathBuf>) -> Self {
        repositories.sort_unstable();
        repositories.dedup();
        Self { repositories, ..self }
    }

    /// The directories in which git may change a repository's `HEAD`, branches, tags, index, stashes
    /// or work trees. What it writes inside its own directory is not among the [effects](Self::effects).
    ///
    /// If the answer is not complete, other repositories may change too.
    ///
    /// ```
    /// use bashpaths::{Context, analyze};
    ///
    /// let folder = tempfile::tempdir()?;
    /// let project = folder.path().canonicalize()?;
    /// let context = Context::new(&project);
    /// assert_eq!(analyze("git branch -D old", &context).repositories(), [project]);
    /// assert!(analyze("git branch; git stash list; git log", &context).repositories().is_empty());
    /// # Ok::<(), std::io::Error>(())
    /// ```
    pub fn repositories(&self) -> &[PathBuf] {
        &self.repositories
    }

    /// Whether every path that the command can change is covered.
    pub fn is_complete(&self) -> bool {
        self.unknown.is_empty()
    }

    /// Single entries that may change, sorted by their bytes. None is at or below one of
    /// [`Self::dirs`].
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// Whole trees that may change, sorted by their bytes. None is below another.
    pub fn dirs(&self) -> &[PathBuf] {
        &self.dirs
    }

    /// What is done where, and by which part of the command.
    pub fn effects(&self) -> &[Effect] {
        &self.effects
    }

    /// The parts that were not understood.
    pub fn unknown(&self) -> &[Unknown] {
        &self.unknown
    }

    /// Whether the command may leave something running that can write after the shell has ended.
    ///
    /// That is a `&` job that its shell does not surely wait for with a plain `wait`, a `coproc`,
    /// a `>(…)`, or what a program such as `setsid`, `tmux new`, `at` or `docker run -d` starts.
    /// Code that cannot be read, as for `pytest`, is taken to leave nothing, and so is `<(…)`.
    ///
    /// ```
    /// use bashpaths::{Context, analyze};
    ///
    /// let folder = tempfile::tempdir()?;
    /// let context = Context::new(folder.path());
    /// assert!(!analyze("make a & make b & wait", &context).may_outlive_command());
    ///
    /// let analysis = analyze("echo a > x; (sleep 9; echo b > y) &", &context);
    /// assert!(analysis.may_outlive_command());
    /// assert!(analysis.late_effects().all(|effect| effect.path.ends_with("y")));
    /// # Ok::<(), std::io::Error>(())
    /// ```
    pub fn may_outlive_command(&self) -> bool {
        self.late.is_some()
    }

    /// Those of [`Self::effects`] whose path may still change [after the shell has
    /// ended](Self::may_outlive_command), including files that are left open in a job.
    ///
    /// If the answer is not complete, a job may change other paths too.
    pub fn late_effects(&self) -> impl Iterator<Item = &Effect> {
        self.late.iter().flatten().filter_map(|&position| self.effects.get(position))
    }

    /// Those of [`Self::effects`] that only remove, rename or replace names, so that a second hard
    /// link, made beforehand, keeps the old files as they were.
    ///
    /// No part of the command that is understood writes those files, changes their mode or times,
    /// or acts on their link count, under this name or one that the command gives them. Other hard
    /// links that they have already are not looked for.
    ///
    /// The flag says that an [unknown](Self::unknown) part may meet the files: it may run before
    /// the effect or beside it, or after one that may leave them, as `mv`, `find` and `git clean`
    /// do. Without the flag, one meets them only if the removal fails or its branch is not taken.
    ///
    /// ```
    /// use bashpaths::{Context, analyze};
    ///
    /// let folder = tempfile::tempdir()?;
    /// let flags = |command| -> Vec<bool> {
    ///     let analysis = analyze(command, &Context::new(folder.path()));
    ///     analysis.unlinking_effects().map(|(_, meets_unknown)| meets_unknown).collect()
    /// };
    /// assert_eq!(flags("rm -rf data && make"), [false]);
    /// assert_eq!(flags("make && rm -rf data"), [true]);
    /// assert!(flags("chmod -R u+w data; rm -rf data").is_empty());
    /// # Ok::<(), std::io::Error>(())
    /// ```
    pub fn unlinking_effects(&self) -> impl Iterator<Item = (&Effect, bool)> {
        self.unlinking.iter().filter_map(|&(at, flag)| Some((self.effects.get(at)?, flag)))
    }

    /// What the command would [destroy](Effect::destroys_content), beyond [`Self::effects`], if
    /// variables that neither it nor the known environment sets were empty, or a `$(…)` of which
    /// nothing is known.
    ///
    /// They are taken to be unset, all at once and each by itself, so `${X:?}`, `set -u` and
    /// `[ -n "$X" ]` stop the command as they would in bash. Those that a shell or a login always
    /// sets are left alone. This is a warning and no promise: it may stop short, and a `find` over
    /// a large tree counts for whole folders.
    ///
    /// ```
    /// use bashpaths::{Context, analyze};
    ///
    /// let context = Context::new("/");
    /// let analysis = analyze(r#"rm -rf "$STAGING"/usr"#, &context);
    /// assert_eq!(analysis.effects_if_empty()[0].path.to_str(), Some("/usr"));
    /// assert!(analyze(r#"rm -rf "${STAGING:?}"/usr"#, &context).effects_if_empty().is_empty());
    /// ```
    pub fn effects_if_empty(&self) -> &[Effect] {
        &self.if_empty
    }

    /// Whether an absolute, physical path is one of [`Self::files`], or at or below one of
    /// [`Self::dirs`].
    pub fn covers(&self, path: impl AsRef<Path>) -> bool {
        let path: PathBuf = path.as_ref().components().collect();
        holds(&self.files, &path) || path.ancestors().any(|above| holds(&self.dirs, above))
    }
}

fn holds(sorted: &[PathBuf], path: &Path) -> bool {
    sorted.binary_search_by(|entry| entry.as_os_str().cmp(path.as_os_str())).is_ok()
}
