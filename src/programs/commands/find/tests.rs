use crate::Userland;
use crate::testing::{case, check};

#[test]
fn reading_is_complete_wherever_it_starts() {
    case("find / -name x -exec grep -l y {} + | xargs wc -l").analysis_only().check("");
    case("find /usr -type f -exec sed -n 1p {} ';'").analysis_only().check("");
    check(r#"find "$(uname -v)/x" -name "$(uname -v)" -execdir cat {} \;"#, "");
    check("find . -name *.txt", "");
}

#[test]
fn an_unknown_word_may_be_an_action() {
    check("find . $(uname -v)", "?value");
    check("find . -frobnicate", "?program");
    check(r#"find . -exec echo "$(uname -v)" -delete -name \;"#, "?value");
}

#[test]
fn a_refused_expression_only_opens_its_files() {
    check("find . -fprint x -exec rm {}", "x");
    check("find . -name a.txt b.txt -delete", "");
}

#[test]
fn tests_select_entries() {
    check("find . -iname '*.LOG' -delete", "logs/app.log logs/old.log");
    check("find src -maxdepth 1 -type f ! -name '*.py' -delete", "src/app.js");
    case("find docs -iname 'API*' -delete").setup("touch docs/é").check("docs/api.md");
    check("find src -mindepth 2 -delete", "src/lib/core.py");
    check(r"find . -regex '.*/\(ap+\|x\)\.jso?' -delete", "src/app.js");
    check("find . -regextype posix-extended -regex '.*(api|x).md' -delete", "docs/api.md");
    check("find . -path ./docs -prune -o -name '*.md' -exec rm {} +", "README.md notes.md");
    case("find -E docs -regex '.*(api|x).md' -delete").userland(Userland::Bsd).check("docs/api.md");
}

#[test]
fn an_unsure_test_goes_both_ways() {
    check("find logs -type f -mtime -1 -delete", "logs/app.log logs/old.log");
    check("find src -mtime -1 -prune -o -name core.py -exec rm {} +", "src/lib/core.py");
    check("find src -depth -name lib -prune -o -name core.py -exec rm {} +", "src/lib/core.py");
}

#[test]
fn symlinks_are_followed_only_when_asked() {
    check("find liblink -type f -delete", "");
    check("find liblink/ -type f -delete", "src/lib/core.py");
    check("find -H liblink -type f -delete", "src/lib/core.py");
    case("find -L docs -name api.md -delete").setup("ln -s . docs/loop").check("docs/api.md");
}

#[test]
fn sizes_and_broken_links_are_seen() {
    case("find docs -type f -size +1k -delete").setup("seq 999 > docs/big").check("docs/big");
    check("find docs -type f -size -7c -delete", "docs/api.md");
    case("find . -xtype l -delete").setup("ln -s nowhere broken").check("broken");
}

#[test]
fn deleting_empties_the_parents() {
    case("find out -empty -delete").setup("mkdir -p out/a/b").check("out out/a out/a/b");
}

#[test]
fn commands_get_the_names() {
    check(r"find src -name core.py -execdir touch x {}.y \;", "src/lib/x src/lib/core.py.y");
    check("find docs -type f -exec cp -t out {} +", "out/api.md out/guide.md");
    check(r"find . -name none -exec rm {} \;", "");
}

#[test]
fn a_walk_meets_new_files_only_in_directories_that_it_has_yet_to_read() {
    check(r"find logs -type f -exec cp {} {}.bak \;", "logs/app.log.bak logs/old.log.bak");
    check(
        r"find src -name main.py -exec touch src/lib/new \; -o -name new -exec touch {}er \;",
        "src/lib/new src/lib/newer",
    );
}

#[test]
fn files_made_outside_the_tree_are_not_met() {
    check(
        r"find logs -type f -exec cp {} {}.bak \; -exec cp {} out \;",
        "logs/app.log.bak logs/old.log.bak out/app.log out/old.log",
    );
}

#[test]
fn names_pass_through_basename() {
    check("find docs -type f | xargs -n1 basename | xargs touch", "api.md guide.md");
}

#[test]
fn output_names_the_entries() {
    check("find logs -type f -print0 | xargs -0 rm", "logs/app.log logs/old.log");
    check(r#"rm "$(find . -name core.py)""#, "src/lib/core.py");
    check(r"find docs -type f -printf 'out/%P\n' | xargs touch", "out/api.md out/guide.md");
    check("find . -name 'my*' | xargs touch", "my file.txt");
}

#[test]
fn a_tree_that_cannot_be_walked_is_listed_whole() {
    let deep = "mkdir -p out/$(printf 'd/%.0s' {1..130})";
    let tree = format!("out/{}", "d/".repeat(128));
    case("find out -name x -delete").setup(deep).check(&tree);
    case("find out -name x -exec rm -f {} +").setup(deep).check(&tree);
}

#[test]
fn bsd_has_ways_of_its_own() {
    let check = |command, answer| case(command).userland(Userland::Bsd).check(answer);
    check("find docs -d 1 -name api.md -delete", "docs/api.md");
    check("find docs -name api.md -exec rm {} ';;'", "docs/api.md");
    check("find src/lib -maxdepth 0 -execdir touch x ';'", "x src/x");
    check("find docs/ -type f ! -path docs/api.md -delete", "docs/api.md docs/guide.md");
}

#[test]
fn bsds_reads_one_letter_of_a_type() {
    case("find logs -type file -delete").on_macos().check("logs/app.log logs/old.log");
    case("find link.lnk ! -type f,l -delete").on_macos().check("link.lnk");
}

#[test]
fn bsds_enters_no_directory_when_it_follows_symlinks() {
    case(r"find -L docs -name api.md -execdir touch {} \;").on_macos().check("api.md docs/api.md");
}
