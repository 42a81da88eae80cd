//! Reads a bash command before it runs and names the files and directories it may change.
//!
//! ```
//! use bashpaths::{Context, Reason, analyze};
//!
//! let folder = tempfile::tempdir()?;
//! let project = folder.path().canonicalize()?;
//! std::fs::create_dir_all(project.join("build"))?;
//! std::fs::write(project.join("a.md"), "")?;
//! let context = Context::new(&project);
//!
//! let analysis = analyze(r#"for f in *.md; do cp "$f" "$f.bak"; done; rm -r build"#, &context);
//! assert!(analysis.is_complete());
//! assert_eq!(analysis.files(), [project.join("a.md.bak")]);
//! assert_eq!(analysis.dirs(), [project.join("build")]);
//! assert!(analysis.covers(project.join("build/app.o")));
//!
//! // What cannot be known is said, and the rest is still listed.
//! let analysis = analyze("make > make.log", &context);
//! assert_eq!(analysis.unknown()[0].reason, Reason::Program);
//! assert_eq!(analysis.files(), [project.join("make.log")]);
//! # Ok::<(), std::io::Error>(())
//! ```
//!
//! If the answer [is complete](Analysis::is_complete), every path that the command creates, removes,
//! rewrites, touches or changes the mode of is [covered](Analysis::covers), whichever branches it
//! takes and whichever programs fail. `docs/promise.md` says what that assumes and leaves out.
//!
//! [`analyze`] reads the file system, through [`FileSystem`]. It never writes, never starts a
//! process and never fails, and it may be called from many threads at once.

mod analysis;
mod bytes;
mod context;
mod expansion;
mod file_system;
mod git_index;
mod jobs;
mod json;
mod limits;
mod os;
mod programs;
mod rules;
mod shell;
mod spelling;
mod syntax;
#[cfg(test)]
mod testing;
mod unlinks;
mod unseen;
mod value;
mod view;
mod work;
mod world;

pub use analysis::{Analysis, Effect, Op, Reason, Scope, Unknown};
pub use context::{Context, Shell, Userland};
pub use file_system::{FileKind, FileSystem, Machine, RealFileSystem};
pub use git_index::each_tracked_file;
pub use limits::MAX_COMMAND_BYTES;
pub use rules::{Rules, RulesError};
pub use spelling::{fold_name, other_spellings};

/// Names every path that `command` may change, or says which parts were not understood.
pub fn analyze(command: impl AsRef<[u8]>, context: &Context) -> Analysis {
    let command = command.as_ref();
    if command.len() > MAX_COMMAND_BYTES {
        let message = format!("the command is longer than {MAX_COMMAND_BYTES} bytes");
        let (span, cwd) =
            (0..command.len(), context.cwd.is_absolute().then(|| context.cwd.clone()));
        let unknown = Unknown { reason: Reason::Limit, message, span, cwd };
        let late = jobs::seems_to_hold_job(command).then(Vec::new);
        return Analysis::new(Vec::new(), vec![unknown]).with_late(late);
    }
    let findings = shell::interpret(command, context);
    Analysis::new(findings.effects, findings.unknown)
        .with_late(findings.late)
        .with_unlinking(findings.unlinking)
        .with_effects_if_empty(findings.if_empty)
        .with_repositories(findings.repositories)
}

/// Names every path that applying `patch` may change, for hosts whose editing tool takes a patch.
///
/// The patch is in the format of Codex's `apply_patch`, or is a unified diff, whose `a/` and `b/`
/// are dropped. Relative paths start at the context's directory, and spans cover the whole patch.
/// Text in any other format gives an incomplete answer.
///
/// ```
/// use bashpaths::{Context, analyze_patch};
///
/// let folder = tempfile::tempdir()?;
/// let project = folder.path().canonicalize()?;
/// let patch = "*** Begin Patch\n*** Add File: notes.md\n+hello\n*** End Patch\n";
///
/// let analysis = analyze_patch(patch, &Context::new(&project));
/// assert!(analysis.is_complete());
/// assert_eq!(analysis.files(), [project.join("notes.md")]);
/// # Ok::<(), std::io::Error>(())
/// ```
pub fn analyze_patch(patch: impl AsRef<[u8]>, context: &Context) -> Analysis {
    let findings = shell::interpret_patch(patch.as_ref(), context);
    Analysis::new(findings.effects, findings.unknown)
}
