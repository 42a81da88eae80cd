use crate::Userland;
use crate::testing::{case, check};

#[test]
fn in_place_with_backups() {
    check("sed s/foo/bar/ a.txt -i b.txt", "a.txt b.txt");
    check("sed -ie s/foo/bar/ a.txt", "a.txt a.txte");
    check("sed --in=.orig --expression=1d a.txt", "a.txt a.txt.orig");
    check("sed -i'out/*' 1d a.txt", "a.txt out/a.txt");
    check("sed -i'*_*' 1d a.txt", "a.txt a.txt_a.txt");
    check("sed -i 1d src", "");
}

#[test]
fn symlinks() {
    check("sed -i 1d link.lnk", "link.lnk");
    check("sed -i.bak --follow-symlinks 1d link.lnk", "a.txt a.txt.bak");
    check("sed -i.bak 1d link.lnk; echo x > link.lnk.bak", "a.txt link.lnk link.lnk.bak");
}

#[test]
fn each_form_on_the_other_system() {
    check("sed -i '' 's/foo/bar/' a.txt", "a.txt");
    let any = |command| case(command).userland(Userland::Any);
    any("sed -i '' 's/foo/new/' a.txt").check("a.txt");
    any("sed -i 's/foo/new/' new.txt b.txt").check("new.txt b.txt");
    any("sed -i -e 1d a.txt").check("a.txt a.txt-e");
}

#[test]
fn the_bsd_form() {
    let bsd = |command| case(command).userland(Userland::Bsd);
    bsd("sed -I .bak 1d a.txt").check("a.txt a.txt.bak");
    bsd("sed 1d a.txt -i").check("");
    bsd("sed ':a;w x' a.txt").check("");
    bsd("gsed ':a;w x' a.txt -i").check("x a.txt");
}

#[test]
fn writing_commands_are_found() {
    check("sed -n '/foo/w one; two' a.txt", "'one; two'");
    check("sed 's/[/]/x/ gw x' a.txt", "x");
    check(r"sed -n '\,a,I,+2 ! {:l};y/a/b/;W x' a.txt", "x");
    check(r"sed -e 'a\' -e text -e 'w x' a.txt", "x");
    check(r"sed -e 'a\\' -e 'w x' a.txt", "x");
    check("sed -e 'w x' --sandbox --version", "x");
    check("echo 'w x' | sed -f - a.txt", "x");
}

#[test]
fn text_is_not_mistaken_for_commands() {
    check("sed '1a one; w x' a.txt", "");
    check(r"sed -e '1i\' -e 'w x' a.txt", "");
    check(r"sed 's/[[:alpha:]/]w x/\/w y/;# w z' a.txt", "");
    check("sed 'swawbw;bw;:w' a.txt", "");
    check("sed 'r in;w x' a.txt", "");
    check("sed --sandbox 'w x' a.txt", "");
}

#[test]
fn unknown_scripts_keep_their_files() {
    check("sed -i '1e touch x' a.txt", "a.txt ?code");
    check("sed 's/a/b/ge' a.txt", "?code");
    check("sed -i 's/where' a.txt", "a.txt ?code");
    check(r#"sed -i "s/a/$(cat /dev/urandom)/" a.txt"#, "a.txt ?value");
}

#[test]
fn tame_holes() {
    check(r#"sed -i "$$d;s|a|$RANDOM|" a.txt"#, "a.txt");
    check(r#"sed -i "s1a1$RANDOM" a.txt"#, "a.txt ?value");
}

#[test]
fn output_is_evaluated() {
    check(r#"touch "$(echo a.md | sed 's/\.md$/.rst/')""#, "a.rst");
    check(r"touch $(sed -nE '2,$s/(.*)\.txt/\1-&/p' list.txt)", "c-c.txt");
    check("touch $(sed '/b/!d;y/b/z/' list.txt)", "z.txt");
    check("touch $(echo baac | sed 's/a*/x/g')", "xbxcx");
    check(r"touch $(printf 'a\nb\nc\nd\n' | sed -n '/b/,/./{p;=};3q')", "b 2 c 3");
    check("touch $(sed -n 0~2p list.txt)", "b.txt c.txt");
    check("touch x$(sed G list.txt)", "?value");
}

#[test]
fn a_port_of_bsds_takes_options_after_the_files() {
    case("sed s/a/b/ a.txt -i -n").userland(Userland::Bsd).check("a.txt a.txt-n");
}

#[test]
fn only_gnus_takes_a_text_from_the_next_piece() {
    let command = r"sed -e '1i\' -e 'w x' a.txt";
    check(command, "");
    case(command).on_macos().check("x");
}
