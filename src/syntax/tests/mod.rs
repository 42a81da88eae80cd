mod cases;
mod hostile;
mod print;
mod quoting;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::process::{Command, Output};

use super::*;

/// Runs bash in an empty directory and an empty environment.
fn bash(options: &[&str], script: &[u8]) -> Output {
    let scratch = tempfile::tempdir().unwrap();
    Command::new("bash")
        .args(options)
        .args(["-c", "--"])
        .arg(OsStr::from_bytes(script))
        .current_dir(&scratch)
        .env_clear()
        .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
        .env("HOME", scratch.path())
        .env("LC_ALL", "C.UTF-8")
        .output()
        .expect("these tests need bash")
}

/// What the spans of the commands, words and redirects cover, outermost first.
fn spanned(source: &str) -> Vec<&str> {
    fn in_list(list: &List, spans: &mut Vec<Span>) {
        for command in list.iter().flat_map(|chain| &chain.first.stages) {
            spans.push(command.span);
            if let CommandKind::Simple { words, .. } = &command.kind {
                words.iter().for_each(|word| in_word(word, spans));
            }
            for redirect in &command.redirects {
                spans.push(redirect.span);
                in_word(&redirect.target, spans);
            }
        }
    }
    fn in_word(word: &Word, spans: &mut Vec<Span>) {
        spans.push(word.span);
        for part in &word.parts {
            if let Part::Command(list) = part {
                in_list(list, spans);
            }
        }
    }
    let mut spans = Vec::new();
    in_list(&parse(source.as_bytes()).list, &mut spans);
    spans.iter().map(|span| &source[span.start..span.end]).collect()
}

#[test]
fn spans_leave_out_blanks_and_comments() {
    assert_eq!(spanned("  a 2> f  # b"), ["a 2> f", "a", "2> f", "f"]);
    assert_eq!(spanned("! { a; } >f ; f() (a) "), ["{ a; } >f", ">f", "f", "f() (a)"]);
}

#[test]
fn spans_in_backticks_point_into_the_original_text() {
    assert_eq!(spanned(r"`a \$b \`c\``")[3..], ["a", "$b", r"`c\`", "c", "c"]);
}

#[test]
fn spans_in_a_body_point_into_the_original_text() {
    let spans = spanned("a <<-E\n\tx\\\ny\n\t$(b)\nE");
    assert_eq!(spans, ["a <<-E", "a", "<<-E", "\tx\\\ny\n\t$(b)\n", "b", "b"]);
}

#[test]
fn a_long_delimiter_ends_its_body() {
    let delimiter = "E".repeat(1012);
    let source = format!("a <<{delimiter}\nb\n{delimiter}\nc");
    let script = parse(source.as_bytes());
    assert_eq!(print::script(&script, source.as_bytes()), "[a] HereDocument(‹b⏎›)\n[c]");
}

#[test]
fn expansions_are_read_as_in_double_quotes() {
    let read = |text: &str| print::word(&parse_expansions(text.as_bytes()), text.as_bytes());
    assert_eq!(read("i + $j*'$(a)' \"k\""), "‹i + ›·var(j)·‹*'›·output{[a]}·‹' ›·“‹k›”");
    assert_eq!(read("$(a"), "invalid(ERROR at «$(a»: `$(` has no closing `)`)");
}
