//! An undo puts the repository back with the files.

mod later_work;
mod own_files;
mod sequences;
mod stories;

use crate::sandbox::Sandbox;

/// `topic` has one commit of its own, and so has `main`. Both change the second line of `a`.
pub const HISTORY: &str = "git config --global maintenance.auto false; git config --global core.editor true
    git config --global advice.sparseIndexExpanded false
    seq 9 > a; mkdir d; echo b > d/b; git add .; git commit -qm one
    git switch -qc topic; echo t > t; sed -i.0 2s/.*/topic/ a; rm a.0; git add .; git commit -qm topic
    git switch -q main; sed -i.0 2s/.*/main/ a; rm a.0; git commit -qam two";

/// All that git shows of each work tree, and the files in it. git itself leaves the same conflicts in a
/// sparse index or an expanded one, and words that differently, so those lines are left out.
const STATE: &str = r#"
    git for-each-ref refs/heads refs/tags; git stash list --format='%H %gs'; git config --get-regexp '^branch|^submodule' | sort
    git worktree list --porcelain | tee "$TAKEBACK_HOME.trees"
    for top in . $(sed -n '2,$s/^worktree //p' "$TAKEBACK_HOME.trees") $ALSO; do (
        cd "$top" 2>/dev/null || exit 0
        git rev-parse -q --verify HEAD; git ls-files -sv; git --no-optional-locks status | grep -v -e '^HEAD detached' -e '^Not currently'
        find . -name .git -prune -o -type f -print | sort | xargs cksum
    ) done 2>&1 | sed -e '/: unmerged (/d' -e 's/sparse checkout with .*/sparse checkout./'"#;

impl Sandbox {
    /// `None` if there is no git, or it is too old for these options of `git init`.
    pub fn with_repository(options: &str) -> Option<Self> {
        let sandbox = Self::new("");
        let works = sandbox.finds_git()
            && sandbox.bash(&format!("git init -qb main {options}")).status == 0;
        works.then(|| sandbox.by_hand(HISTORY)).map(|_| sandbox)
    }

    pub fn state(&self) -> String {
        self.by_hand(&STATE.replace("$ALSO", "sub"))
    }

    #[track_caller]
    pub fn assert_git_is_sound(&self) {
        let checked = self.bash("git fsck --no-dangling --no-progress && ! find .git -name '*.lock' -o -name 'takeback*' | grep .");
        assert_eq!(checked.status, 0, "{checked:?}");
    }
}
