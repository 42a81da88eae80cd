use crate::testing::{case, check};

#[test]
fn redirections_are_listed() {
    check(r#"awk '{ print > "x"; printf("%s", $1) >> ("out/" "y") }' a.txt"#, "x out/y");
    check("awk '{ print $1,\n $2 > \"x\" }' a.txt", "x");
    check(r#"awk -v f=x '{ print > (f ".log"); close(f) }' a.txt"#, "x.log");
    check(r#"awk '{ n = $1 / 2; print n > "x"; n = n / 2 }' a.txt"#, "x");
    case("awk -f p.awk a.txt").setup(r#"echo '{ print > "x" }' > p.awk"#).check("x");
}

#[test]
fn comparisons_and_text_are_not_redirections() {
    check(r#"awk '$1 > 1 { print ($2 > 3), "a > b | c"; if ($3 > 4) n++ } # system' a.txt"#, "");
    check(r#"awk '/a|[/"]|system/ || NR > 1 { print > "/dev/stderr" }' a.txt"#, "");
}

#[test]
fn computed_names_and_commands_are_unknown() {
    check(r#"awk '{ print > $1 ".txt" }' a.txt"#, "?value");
    check("awk -v f=x '{ f = $1; print > f }' a.txt", "?value");
    check("awk -v f=x '{ print > f }' a.txt f=y b.txt", "?value");
    check(r#"awk '{ print > "x"; print | "sh" }' a.txt"#, "x ?code");
    check(r#"awk 'BEGIN { x = 1e3system("y") }'"#, "?code");
    check(r#"awk '{ if (1) /"/; system("y") } #"' a.txt"#, "?code");
    check(r#"awk '@load "x"'"#, "?code");
}

#[test]
fn in_place() {
    let gawk = |command| case(command).analysis_only();
    gawk("gawk -i inplace 1 a.txt n=1 b.txt").check("a.txt b.txt");
    gawk("gawk -i inplace -v inplace::suffix=.bak 1 a.txt").check("a.txt a.txt.bak");
    gawk(r#"gawk -i inplace 'BEGIN { ARGV[1] = "b.txt" } 1' a.txt"#).check("a.txt ?code");
    gawk("touch inplace.awk; gawk -i inplace 1 a.txt").check("inplace.awk a.txt ?code");
}

#[test]
fn trivial_programs_are_evaluated() {
    check("touch $(awk -F, '{ print $NF }' data.csv)", "name bob ann");
    check("touch $(echo ' x  y' | awk '{print $2;}')", "y");
    check("touch $(awk '!seen[$0]++' list.txt)", "b.txt c.txt");
    check(r#"touch x$(awk '$0 = "y"' list.txt)"#, "?value");
}

#[test]
fn simple_patterns_pick_their_lines() {
    check("touch $(awk 'NR == 2' list.txt)", "c.txt");
    check("touch x$(awk -F= '/^PORT/ { print $2 }' .env)", "x8080");
    check(r#"touch x$(awk -F, '$2 == "ann" { print $1 }' data.csv)"#, "x1");
    check("touch x$(awk -F, 'NR > 1 { print $2; exit }' data.csv)", "xbob");

    check("touch $(awk -F, 'NR > 1 && NF { print $2; exit }' data.csv)", "name bob ann");
    check(r"touch $(awk '/b\.t/' list.txt)", "b.txt c.txt");
    check("touch $(ls -t logs | awk 'NR == 2')", "app.log old.log");
}

#[test]
fn that_of_macos_passes_over_options_that_it_lacks() {
    let command = r#"awk -F, --source=1 -v f=x '{ print > f }' a.txt"#;
    case(command).analysis_only().check("");
    case(command).on_macos().check("x");
}
