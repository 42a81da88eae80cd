use super::code;
use crate::testing::{case, check};

#[test]
fn in_place_with_backups() {
    check("perl -pi -e 's/foo/bar/g' a.txt link.lnk", "a.txt link.lnk");
    check("perl -0777 -CSD -Mutf8 -pi.bak -e's{foo} {bar}' -- a.txt", "a.txt a.txt.bak");
    check("perl -i'out/*' -F, -lane 'print $F[0]' data.csv", "data.csv out/data.csv");
    check("perl -i -e 'print while <>' a.txt", "a.txt");
    check("perl -i -e 'print 1' a.txt", "");
    check("perl -ne 'print if /foo/' a.txt -i", "");
}

#[test]
fn unknown_code_keeps_its_files() {
    check("perl -pi -e 'unlink $x' a.txt", "a.txt ?code");
    check("perl -pi fix.pl a.txt", "a.txt ?code");
    check("perl -MFile::Path -pi -e 1 a.txt", "a.txt ?code");
    check("perl '-F/@{[unlink]}/' -e 1 a.txt", "?code");
    case("perl -pi -e 1 a.txt").env("PERL5OPT", "-Mx").check("a.txt ?code");
}

#[test]
fn operands_can_be_more_than_names() {
    check("perl -ne print '>x'", "?code");
    check("perl -ne print 'touch x| '", "?code");
    check("perl -e 'print $ARGV[0]' '>x'", "");
    check(r#"perl -pe 'BEGIN { @ARGV = ">x" }'"#, "?code");
}

#[test]
fn filters_are_accepted() {
    for source in [
        r#"s/(\w+)@x\.com$/\U$1 ${2}s `ls` $ENV{HOME}/g; tr/a-z/A-Z/ unless $. % 2"#,
        r#"$sum += $F[1] / 2; END { printf "%d $F[$#F]\n", $sum }"#,
        r"s#unlink#system#; s{a{2}}{open}x # unlink",
        r"s/(\d+)/$1 * 2/ge; print unless $seen{$_}++; close ARGV if eof",
        r"print join ',', map { lc } sort { $a <=> $b } split /\s+$|[ab]/",
    ] {
        assert_eq!(code::check(source.as_bytes(), 0).err(), None, "{source}");
    }
}

#[test]
fn hidden_code_is_refused() {
    #[rustfmt::skip]
    let sources = [
        "`x`", "qx(x)", "s/a/unlink/e", "s/a/$_/ee", "s/a/@{[unlink]}/", r#""${\unlink}""#,
        r#""$x[unlink]""#, r#""$x{a}{unlink()}""#, r#""$x'y->[unlink]""#, r#""$ {\unlink}""#,
        "/(?{unlink})/", r"s@a@\@{[unlink]}@", "$x / 1; unlink; 1 / 2", "do {1} / 1; unlink; 1 / 2",
        "1./1; unlink; 1/1", "-s / 1; unlink; 1 / 2 / 3", "print $x /'/; unlink; #'", "&$x", "$x->()",
        "$$x[0] = 1", "$h{a}[0] = 1", "$^I = 1", "$main'ARGV[0] = 1", "$SIG{__DIE__} = 1", "*x = 1",
        "do 'x'", "sort $x @y", "use lib", "print <<x", r#""\c\\@{[unlink]}""#, "$h{s}; unlink; $h{s}",
    ];
    for source in sources {
        assert!(code::check(source.as_bytes(), 0).is_err(), "{source}");
    }
}
