use crate::testing::case;

const OTHER_BRANCH: &str =
    "git checkout -qb other; git rm -q c.txt; git commit -qm drop; git checkout -q main";

/// Checks each command after `setup`, and reports all that fail.
#[track_caller]
fn check_all(setup: &str, cases: &[(&str, &str)]) {
    let fails = |(command, expected): &&(&str, &str)| {
        let case = case(command).env("GIT_CONFIG_NOSYSTEM", "1").setup(setup);
        let case = if command.ends_with("# network") { case.analysis_only() } else { case };
        std::panic::catch_unwind(|| case.check(expected)).is_err()
    };
    let failed: Vec<_> = cases.iter().filter(fails).collect();
    assert!(failed.is_empty(), "{failed:?}");
}

#[test]
fn reading() {
    check_all(
        "",
        &[
            ("git status -sb && git --no-pager log --oneline -5 && git diff --stat", ""),
            ("git -C src diff --output=d.diff", "src/d.diff"),
            ("git log -p --output log.txt", "log.txt"),
            ("git log \"$(cat)\"", "?value"),
            ("git log --grep=\"$(cat)\" -- \"$(cat)\"", ""),
            ("git log --grep \"$(cat)\"", ""),
            ("git grep -e -- -Ovi", "?code"),
            ("git grep -nOvi foo", "?code"),
            ("git grep --open foo", "?code"),
            ("git -c core.pager='tee x' log", "?code"),
            ("git -c core.pager='less -FRX' log", ""),
            ("git -c diff.external=./tool diff", "?code"),
            ("GIT_EXTERNAL_DIFF=./tool git log --oneline", ""),
            ("GIT_TRACE=$PWD/trace git status", "?program"),
            ("cd \"$(cat)\" && git log --oneline", ""),
            ("cd \"$(cat)\" && git status", "?value"),
            ("git frobnicate", "?program"),
        ],
    );
}

#[test]
fn applying_patches() {
    check_all(
        "echo x >>a.txt; echo x >>src/main.py; git diff >out/p; git checkout -q .",
        &[
            ("git apply out/p", "a.txt src/main.py"),
            ("git apply --index <out/p", "a.txt src/main.py"),
            ("git apply --stat --apply out/p", "a.txt src/main.py"),
            ("git apply --check out/p; git apply --stat out/p", ""),
            ("git diff | git apply -R", "?code"),
        ],
    );
}

#[test]
fn restoring_a_directory_may_uncover_ignored_files() {
    check_all(
        "touch docs/.gitignore; git add .; git commit -qm a; echo x >docs/.gitignore; touch docs/x",
        &[("git checkout HEAD -- docs; git stash -u", "./")],
    );
}

#[test]
fn cleaning_only_what_is_ignored_takes_whole_folders() {
    check_all(
        "mkdir -p build/a/b src/logs/a src2/logs new/logs; touch {build/a/b,src/logs/a,src2,new}/f \
         {src2,new}/logs/f; git add src2",
        &[
            ("git clean -fdX -- build/app.o", "build/"),
            ("git clean -fX build/a/missing", "build/"),
            ("git clean -fX 'build/a/*.o'", "build/"),
            ("git clean -fX src/logs/a/f", "src/logs/"),
            ("git clean -fdX -e new new/f", "new/"),
            ("cd build/a && git clean -fdX", "build/"),
            ("git -C src clean -fX logs/a", "src/logs/"),
            ("git clean -fX build.log", "build.log build/"),
            ("git clean -fX log", "log logs/"),
            ("git clean -fX src", "src/logs/ src2/logs/"),
            ("git clean -fX src/", "src/logs/"),
            ("cd src && git clean -fdX", "src/logs/"),
            ("git clean -fX logs2/f", "logs2/f"),
            ("git clean -fX logs2/f docs/f", "docs/f logs/ logs2/f"),
            ("git clean -fX a.txt ':!logs'", "build/ logs/ new/ out/ src/logs/ src2/logs/"),
            ("git clean -fdx build/app.o log", "build/app.o log"),
            ("git clean -fd new/f", "new/f"),
            ("git stash -qu -- new/f", "new/f/"),
        ],
    );
}

#[test]
fn output() {
    check_all(
        "",
        &[
            ("git diff $(git merge-base HEAD main || git rev-parse HEAD~1)", ""),
            ("base=$(git merge-base HEAD main); git diff \"$base\" && git log $base..HEAD", ""),
            ("for c in $(git rev-list HEAD); do git show $c; done", ""),
            ("touch \"out/$(git branch --show-current)\"", "out/main"),
            ("git switch -qc a/b; touch \"$(git branch --show-current)\"", "?value"),
            ("cd src; cd \"$(git rev-parse --show-toplevel)\" && rm c.txt", "c.txt"),
            ("rm $(git ls-files '*.py')", "src/main.py src/util.py src/lib/core.py"),
            ("cd docs && rm $(git grep -l foo)", "docs/api.md docs/guide.md"),
            ("rm -f $(git diff --name-only -- docs)", "docs/api.md docs/guide.md"),
            ("touch \"out/v$(git describe --tags --always)\"", "out/v out/<v*>"),
            ("git add -f .env; rm $(git ls-files)", "?value"),
        ],
    );
}

#[test]
fn every_form_of_the_index_is_read_or_doubted() {
    let exact = [("git rm -q 'docs/*.md'", "docs docs/api.md docs/guide.md")];
    check_all("git update-index --index-version 4", &exact);
    check_all("touch new; git add -N new", &exact);
    check_all(
        "rm -rf .git; git init -q --object-format=sha256; git add .; git commit -qm a",
        &exact,
    );
    check_all("git update-index --split-index", &[("git rm -rq docs", "docs docs/<worktree>")]);
}

#[test]
fn a_commit_that_ends_a_merge_may_change_files() {
    let conflict = "git checkout -qb o; echo t >c.txt; git commit -qam t; git checkout -q main
        echo o >c.txt; git commit -qam o; echo dirty >>a.txt";
    let commit = "git add c.txt && git commit -q --no-edit";
    check_all(&format!("{conflict}; ! git merge --autostash o"), &[(commit, "./<worktree>")]);
    check_all(&format!("{conflict}; ! git -c rerere.enabled merge o"), &[(commit, "c.txt")]);
    check_all(&format!("{conflict}; ! git merge o"), &[(commit, "")]);
}

#[test]
fn moving_or_removing_a_submodule_edits_their_list() {
    let added =
        "git clone -q . ../lib; git -c protocol.file.allow=always submodule add -q ../lib docs/lib
        git commit -qm lib";
    check_all(
        added,
        &[("git mv docs new", ".gitmodules docs/ new/"), ("git mv src new", "src/ new/")],
    );
    check_all(
        &format!("{added}; git submodule deinit -f --all"),
        &[("git mv docs/lib new", ".gitmodules docs/lib/ new/")],
    );
}

#[test]
fn a_new_branch_checks_out_what_never_was() {
    check_all("rm .git/index", &[("git checkout -qb new", "./<worktree>")]);
    check_all(
        "git clone -q --no-checkout . ../c; git init -q ../empty",
        &[
            ("git -C ../c checkout -qb new", "~/c/<worktree>"),
            ("git -C ../empty checkout -qb new", ""),
            ("cd out; git init -q; git checkout -qb new; touch x", "out/x"),
        ],
    );
}

#[test]
fn what_is_in_the_way_of_a_tracked_file_goes_even_if_it_is_ignored() {
    check_all(
        "rm a.txt; mkdir a.txt; touch a.txt/.env",
        &[
            ("git add b.txt; git stash -q", "./<worktree> a.txt/"),
            ("git checkout -q HEAD -- .", "./<worktree> a.txt/"),
        ],
    );
}

#[test]
fn ssh_reads_its_own_settings() {
    let records = "~/.ssh/known_hosts ~/.ssh/known_hosts.old";
    check_all(
        "mkdir ~/.ssh; echo 'ProxyCommand touch side' >~/.ssh/config
         git remote add origin far.example:a.git",
        &[
            ("git fetch origin # network", &format!("{records} ?code")),
            ("git push https://example.com/a.git # network", ""),
            ("git -c remote.origin.promisor=true show # network", &format!("{records} ?code")),
        ],
    );
}

#[test]
fn git_lfs_installs_its_hooks_and_fetches_for_a_checkout() {
    check_all(
        "git config filter.lfs.process 'git-lfs filter-process'; mkdir .git/lfs ~/.ssh
         git remote add origin far.example:a.git; touch out/{pre-push,post-commit,post-merge}",
        &[
            ("git add .; git log", ""),
            ("git -c core.hooksPath=out add .", "out/post-checkout"),
            ("git checkout a.txt", "a.txt ~/.ssh/known_hosts ~/.ssh/known_hosts.old"),
        ],
    );
}

#[test]
fn settings() {
    let include = "git config --global includeIf.gitdir:~/.path more; \
                   git config -f ~/more filter.x.clean ./tool";
    check_all(include, &[("git add .", "?code"), ("git log", "")]);
    check_all(
        "git config alias.co 'checkout -q'; git config alias.x '!touch x'; git config alias.o o",
        &[("git co -- a.txt", "a.txt"), ("cd src; git x y", "x y"), ("git o", "?code")],
    );
    let submodule = "git init -q .git/m; mkdir -p .git/modules/a; mv .git/m/.git .git/modules/a/b; \
                     git config -f .git/modules/a/b/config core.fsmonitor ./tool";
    check_all(submodule, &[("git status", "?code")]);
    check_all(
        "",
        &[
            ("git config --global user.name x && git commit -qm x", "~/.gitconfig"),
            ("git config set --file my.cfg a.b c", "my.cfg"),
            ("git config --global --get user.name; git config --global user.name", ""),
            ("TERM=xterm git commit --amend", "?code"),
            ("git commit --amend", ""),
            ("git -c gc.repackFilterTo=../packs gc", "?code"),
            ("GIT_EDITOR=true git commit -q --amend", ""),
            ("GIT_INDEX_FILE=other git add a.txt", "other"),
        ],
    );
}

#[test]
fn named_paths() {
    check_all(
        "echo edit | tee -a a.txt src/main.py; rm -r docs; touch junk src/junk",
        &[
            ("git mv b.txt src", "b.txt src/b.txt"),
            ("git mv src/lib lib", "src/lib/ lib/"),
            ("git rm -q src/lib/core.py", "src/lib src/lib/core.py"),
            ("git rm -q --cached b.txt", ""),
            ("git checkout a.txt", "a.txt"),
            ("git -C src checkout HEAD -- main.py", "src/main.py/"),
            ("git checkout HEAD a.txt", "a.txt/"),
            ("git restore docs/api.md", "docs/"),
            ("cd src && git restore ../a.txt :/b.txt", "a.txt b.txt"),
            ("git restore --staged a.txt", ""),
            ("git restore -s HEAD src", "src src/<worktree>"),
            ("git restore -s HEAD -- \"$(cat)\"", "./<worktree>"),
            ("git clean -fdxq", ".env build/ junk logs/ out/ src/junk"),
            ("git clean -fdq", "./<worktree>"),
            ("git clean -nx", ""),
            ("git diff a.txt > p; git apply --check p", "p"),
        ],
    );
}

#[test]
fn the_work_tree() {
    check_all(
        &format!("{OTHER_BRANCH}; echo edit >> a.txt"),
        &[
            ("git checkout -qb new", ""),
            ("git checkout -qb new other", "./<worktree>"),
            ("cd src && git switch -q other && git status", "./<worktree>"),
            ("git stash -q && git merge -q other && git stash pop", "./<worktree>"),
            ("git stash -qa", "./"),
            ("git add -f .env && git reset -q --hard", "./"),
            ("git add -f build && git restore -s HEAD build", "build/"),
            ("rm .gitignore && git stash -qu", "./"),
            ("git reset -q --hard && git clean -fdq", "./"),
            ("git stash list", ""),
            ("git -c core.worktree=../out checkout -qf", "./<worktree> ?value"),
            ("git checkout -q HEAD -- no/such/deep/file", "no/"),
            ("git reset -q HEAD a.txt", ""),
            ("git reset -q --har", "./<worktree>"),
            ("git rebase -q --autostash other", "./<worktree>"),
            ("git rebase -x make other", "./<worktree> ?code"),
            ("EDITOR=vi git rebase -i other", "./<worktree> ?code"),
            ("git merge -s mine other", "./<worktree> ?code"),
        ],
    );
}

#[test]
fn remotes() {
    let records = "~/.ssh ~/.ssh/known_hosts ~/.ssh/known_hosts.old";
    check_all(
        "git remote add origin git@example.com:a/b.git; git init -q --bare ../r.git",
        &[
            ("git fetch origin && git push -u origin main # network", records),
            ("git pull --rebase # network", &format!("./<worktree> {records}")),
            ("git clone https://example.com/a/b.git # network", "b/"),
            ("git -c credential.helper=store push # network", &format!("{records} ?code")),
            ("GIT_SSH_COMMAND='ssh -i key -oBatchMode=yes' git fetch # network", records),
            ("GIT_SSH_COMMAND='ssh -vE log' git fetch # network", &format!("{records} ?code")),
            ("git credential reject </dev/null", ""),
            ("git -c credential.https://example.org.helper=x credential fill", "?code"),
            ("git fetch 'ext::sh -c x'", "?code"),
            ("git -c credential.https://example.org.helper=x fetch # network", records),
            (
                "git -c credential.https://example.org.helper=x fetch https://example.org/a # network",
                "?code",
            ),
            ("git remote add r ../r.git && git push r main", "~/r.git/"),
            ("git push ../r main; git -C ../r.git log", "~/r.git/"),
            ("echo : >../r.git/hooks/update; git push ../r.git main", "~/r.git/ ?code"),
            (
                "git -C ../r.git config receive.denyCurrentBranch updateInstead; git push ../r.git",
                "~/r.git/ ?code",
            ),
        ],
    );
}

#[test]
fn new_trees_and_files() {
    check_all(
        "git worktree add -q ../trees/w",
        &[
            ("git init -q a/b && cd a/b && touch x && git add x && git commit -qm x", "a a/b/"),
            ("git clone -q . ../copy && git -C ../copy status", "~/copy/"),
            ("git worktree add -q -b x ../x && git -C ../x status", "~/x/"),
            ("git worktree remove w", "w/ ~/trees/w/"),
            ("git worktree repair", "~/trees/w/.git"),
            ("git clone -q --bare . ../copy.git", "~/copy.git/"),
            ("git archive -o out/a.tar HEAD", "out/a.tar"),
            ("git bundle create -q all.bundle HEAD", "all.bundle"),
            ("git format-patch -q -1 -o out", "out/<*.patch>"),
        ],
    );
}
