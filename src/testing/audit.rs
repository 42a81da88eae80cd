//! Runs a command in real bash, and fails if it changes something that its answer does not cover.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::scratch::{Finished, Scratch, is_strict, lacks_program};
use super::snapshot::Snapshot;
use super::summary::name_of;
use crate::{Analysis, Effect, Scope};

/// What one run changed.
pub(super) struct Changes {
    pub count: usize,
    /// The names of those that the answer does not cover.
    pub missed: Vec<String>,
    pub output: String,
}

pub(super) fn audit(command: &str, analysis: &Analysis, scratch: &Scratch) -> Result<(), String> {
    if let Some(path) = outside(analysis, scratch).map(Path::display) {
        return Err(format!("not run: {path} is outside the scratch root; use analysis_only"));
    }
    let Changes { missed, output, .. } =
        changes(command, analysis, scratch, || scratch.bash(command))?;
    // Without the program the run proves nothing. That is tolerable anywhere but in CI.
    if lacks_program(&output) && is_strict() {
        return Err(format!("a program is missing; install it or use analysis_only\n{output}"));
    }
    if missed.is_empty() {
        Ok(())
    } else {
        Err(format!("SILENTLY WRONG: bash also changed {}\n{output}", missed.join(", ")))
    }
}

/// A listed path that is not in the scratch root.
pub(super) fn outside<'a>(analysis: &'a Analysis, scratch: &Scratch) -> Option<&'a Path> {
    let mut paths = analysis.effects().iter().map(|effect| effect.path.as_path());
    paths.find(|path| !path.starts_with(&scratch.root))
}

/// Compares the tree before and after `run`, which runs `command`.
pub(super) fn changes(
    command: &str,
    analysis: &Analysis,
    scratch: &Scratch,
    run: impl FnOnce() -> Result<Finished, String>,
) -> Result<Changes, String> {
    let effects = analysis.effects();
    let (before, ignored_before) = (Snapshot::take(&scratch.root), ignored(effects, scratch));
    let output = run()?.output;
    let (after, ignored_after) = (Snapshot::take(&scratch.root), ignored(effects, scratch));
    let mut changed = before.differences(&after);
    changed.retain(|path| !is_exempt(path, command, scratch));
    let is_missed = |path: &&&Path| {
        let ignored = if before.contains(path) { &ignored_before } else { &ignored_after };
        !(analysis.covers(path) && effects.iter().any(|effect| covers(effect, path, ignored)))
    };
    let missed = changed.iter().filter(is_missed).map(|path| name_of(path, scratch)).collect();
    Ok(Changes { count: changed.len(), missed, output })
}

fn covers(effect: &Effect, path: &Path, ignored: &[PathBuf]) -> bool {
    let Ok(below) = path.strip_prefix(&effect.path) else { return false };
    let child = below.iter().next();
    match &effect.scope {
        Scope::Entry => child.is_none(),
        Scope::Tree => true,
        Scope::Children { pattern } => child.is_some_and(|name| {
            glob::Pattern::new(pattern).is_ok_and(|glob| glob.matches(&name.to_string_lossy()))
        }),
        Scope::Worktree => !ignored.iter().any(|above| path.starts_with(above)),
    }
}

/// What git ignores, below the directories of the worktree effects.
fn ignored(effects: &[Effect], scratch: &Scratch) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for effect in effects.iter().filter(|effect| effect.scope == Scope::Worktree) {
        let listing = (scratch.command("git").arg("-C").arg(&effect.path))
            .args(["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"])
            .output()
            .expect("git is installed");
        let names = listing.stdout.split(|&byte| byte == 0).filter(|name| !name.is_empty());
        paths.extend(names.map(|name| effect.path.join(OsStr::from_bytes(name))));
        paths.push(effect.path.join(".git"));
    }
    paths
}

/// Whether the promise leaves `path` out.
fn is_exempt(path: &Path, command: &str, scratch: &Scratch) -> bool {
    let is_inside = |name: &str| path.iter().any(|part| part == name);
    let in_tmp = path.strip_prefix(&scratch.tmp).ok().and_then(|below| below.iter().next());
    is_inside("__pycache__")
        || path.starts_with(scratch.home.join(".npm"))
        || is_inside(".git") && runs_git(command)
        || in_tmp.and_then(OsStr::to_str).is_some_and(is_named_by_mktemp)
}

fn runs_git(command: &str) -> bool {
    command.split(|c: char| !c.is_alphanumeric() && !"._-".contains(c)).any(|word| word == "git")
}

fn is_named_by_mktemp(name: &str) -> bool {
    name.strip_prefix("tmp.").or(name.strip_prefix("tmp")).is_some_and(|random| {
        (8..=10).contains(&random.len()) && random.chars().all(|c| c.is_alphanumeric() || c == '_')
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Op;
    use crate::testing::case;

    /// Audits a made-up complete answer, and returns the first line of the complaint.
    fn complaint(command: &str, claims: &[(&str, Scope)]) -> String {
        let scratch = case(command).scratch().unwrap();
        let effect = |(path, scope): &(&str, Scope)| Effect {
            is_destructive: true,
            path: scratch.cwd.join(path).components().collect(),
            op: Op::Write,
            scope: scope.clone(),
            by: String::new(),
            span: 0..0,
        };
        let analysis = Analysis::new(claims.iter().map(effect).collect(), Vec::new());
        let problem = audit(command, &analysis, &scratch).err().unwrap_or_default();
        let line = problem.lines().next().unwrap_or_default();
        line.trim_start_matches("SILENTLY WRONG: bash also changed ").to_owned()
    }

    fn skips_git() -> bool {
        case("git").scratch_unless_skipped().unwrap().is_none()
    }

    #[test]
    fn every_kind_of_change_is_noticed() {
        for (command, missed) in [
            ("cat a.txt", ""),
            ("echo x > new", "new"),
            ("rm ~/notes.txt", "~/notes.txt"),
            ("touch a.txt", "a.txt"),
            ("chmod 700 out", "out"),
            ("ln -sf b.txt link.lnk", "link.lnk"),
            ("cp -p a.txt x && mv x a.txt", "a.txt"),
            ("echo CHARLIE > c.txt; touch -r a.txt c.txt", "c.txt"),
            ("mkfifo $TMPDIR/pipe", "$TMPDIR/pipe"),
            ("(sleep 0.2; touch late) >/dev/null 2>&1 &", "late"),
        ] {
            assert_eq!(complaint(command, &[]), missed, "{command}");
        }
    }

    #[test]
    fn a_scope_covers_no_more_than_it_says() {
        let logs = Scope::Children { pattern: "*.log".into() };
        assert_eq!(complaint("touch out/a.log out/b.txt", &[("out", logs)]), "out/b.txt");
        assert_eq!(complaint("mkdir -p d/e", &[("d", Scope::Entry)]), "d/e");
        assert_eq!(complaint("mkdir -p d/e", &[("d", Scope::Tree)]), "");
        if skips_git() {
            return;
        }
        let command = "git rm -q a.txt; touch new .env build/new";
        assert_eq!(complaint(command, &[(".", Scope::Worktree)]), ".env, build/new");
    }

    #[test]
    fn only_what_the_promise_leaves_out_is_exempt() {
        if skips_git() {
            return;
        }
        assert_eq!(complaint("mktemp; mkdir __pycache__; git tag v1", &[]), "");
        assert_eq!(complaint("rm .git/HEAD", &[]), ".git/HEAD");
    }

    #[test]
    fn an_answer_that_leaves_the_scratch_root_is_not_run() {
        assert!(complaint("true", &[("/elsewhere", Scope::Entry)]).contains("use analysis_only"));
    }
}
