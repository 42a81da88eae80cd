use crate::programs::commands::output::check_prints;
use crate::testing::{case, check};

#[test]
fn lines_are_selected() {
    check_prints("grep -v foo a.txt; grep -Hn 'o.e$' a.txt", "alpha\nbeta\na.txt:2:foo one\n");
    check_prints("grep -ix -e BETA -e ALPH a.txt; grep -oE '[0-9]+' README.md", "beta\n1\n0\n0\n");
    check_prints("fgrep . a.txt list.txt; grep -q foo a.txt", "list.txt:b.txt\nlist.txt:c.txt\n");
    check("rm $(ls | grep '^[ab]\\.txt')", "a.txt b.txt");
}

#[test]
fn a_pattern_that_is_not_evaluated_may_select_any_line() {
    check("rm $(grep -P '\\d|b' list.txt)", "b.txt c.txt");
    check("rm $(grep -vw b list.txt)", "b.txt c.txt");
    check("touch out/$(grep -c foo a.txt).n", "out/<*.n>");
}

#[test]
fn files_are_listed() {
    check_prints("grep -l foo ?.txt; grep -L foo ?.txt missing", "a.txt\nb.txt\nc.txt\n");
    check("rmdir $(grep -L foo out)", "out");
    check("rm $(grep -rl foo src)", "src/app.js src/lib/core.py src/main.py");
    check("rm $(grep -rl foo --include='*.py' --exclude-dir=lib)", "src/main.py");
    check("rm $(grep -rn helper src/ | cut -d: -f1 | sort -u)", "src/util.py");
    check("grep -rlZ bin build | while read -rd '' f; do rm $f; done", "build/app.bin");
}

#[test]
fn only_the_capital_option_follows_links() {
    check("rm $(grep -rl alpha .)", "a.txt");
    case("rm $(grep -Rl alpha .)").setup("ln -s .. src/up").check("a.txt link.lnk");
}

#[test]
fn a_file_that_was_written_may_match() {
    check("ps > docs/api.md; rm $(grep -rl PID docs)", "docs/api.md");
}

#[test]
fn other_output_is_not_followed() {
    for command in ["grep -A1 b list.txt", "grep --color=always b list.txt", "grep bin build/*"] {
        check(&format!("touch $({command})"), "?value");
    }
}

#[test]
fn rg_selects_by_glob_and_type() {
    check("rm $(rg -l foo src -g '*.{js,py}' -g '!lib')", "src/app.js src/main.py");
    check("rm $(rg -l -t py 'def \\w+' -g '!src/lib/**')", "src/main.py src/util.py");
    check("rm $(rg --files docs)", "docs/api.md docs/guide.md");
    check("rm $(cat list.txt | rg '^b')", "b.txt");
}

#[test]
fn rg_obeys_ignore_files() {
    let search = case("rm -f $(rg -l 'started|helper')");
    search.clone().check("logs/app.log src/util.py");
    search.clone().setup("git status").check("src/util.py");
    search.setup("git status; echo '!logs' > .ignore").check("logs/app.log src/util.py");
}

#[test]
fn on_macos_grep_may_be_gnus() {
    case("touch $(grep -r charlie c.txt)").on_macos().check("c.txt:charlie charlie");
}
