//! What the screen shows, and what its keys do to the files.

use std::os::unix::process::ExitStatusExt;

use insta::assert_snapshot;
use rustix::process::Signal;

use super::pty::Terminal;
use super::{list, worked_on};
use crate::sandbox::Sandbox;

const ESCAPE: &str = "\x1b";

fn open(sandbox: &Sandbox) -> Terminal {
    Terminal::start(sandbox.takeback_command(&["review"]))
}

/// An edit tool's title holds the path, which is another in each run.
fn stable(screen: String) -> String {
    let line = |line: &str| {
        line.find("Write ").map_or(line.into(), |at| format!("{}Write …", &line[..at]))
    };
    screen.lines().map(line).collect::<Vec<String>>().join("\n")
}

#[test]
fn a_file_and_a_hunk_are_reverted_and_the_rest_is_kept() {
    let sandbox = worked_on();
    let (before, mut terminal) = (sandbox.tree(), open(&sandbox));
    assert_snapshot!("files", terminal.text());
    assert_snapshot!("hunks", stable(terminal.press(" j\rj\rjj ")));
    assert_snapshot!("plan", terminal.press("y"));
    assert_eq!(sandbox.tree(), before);
    assert!(terminal.finish("y").success() && terminal.text().contains("2 files went back"));
    assert_eq!(sandbox.read("list"), list("line TWO", "line 19"));
    assert_eq!([sandbox.read("gone"), sandbox.read("src/new")], ["old\n", "hi\n"]);
    sandbox.ok(&["redo", "--yes"]);
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn a_conflict_is_shown_and_only_forcing_gets_past_it() {
    let sandbox = worked_on();
    let (before, mut terminal) = (sandbox.tree(), open(&sandbox));
    let screen = terminal.press("j\rj yy");
    assert!(
        screen.starts_with("Conflict") && screen.contains("changed since by `Write list`"),
        "{screen}"
    );
    assert!(terminal.press("f").contains("overwrite list"));
    assert_eq!(sandbox.tree(), before);
    assert!(terminal.finish("y").success());
    assert_eq!(sandbox.read("list"), list("line 2", "line 19"));
}

#[test]
fn none_reaches_only_what_the_filter_lets_through() {
    let sandbox = worked_on();
    let mut terminal = open(&sandbox);
    assert_snapshot!("filter", terminal.press("/A.L\rn"));
    assert!(terminal.press(ESCAPE).contains("[~] ▸ 2 ignored files"));
    assert!(terminal.finish("yy").success());
    assert_eq!(sandbox.by_hand("ls"), "b.log\nlist\nsrc\n");
}

#[test]
fn the_history_rewinds_to_a_step() {
    let sandbox = worked_on();
    sandbox.ok(&["review", "--keep-all"]);
    let mut terminal = Terminal::start(sandbox.takeback_command(&["review", "--history"]));
    assert!(terminal.text().contains("> t1 tidy up"));
    let screen = terminal.press("j");
    assert_snapshot!("history", stable(screen.replace("1 minute ago", "just now")));
    assert!(terminal.press("G\r").contains("Rewind to s1"));
    assert!(terminal.finish("y").success());
    assert_eq!(sandbox.read("list"), list("line two", "line nineteen"));
    assert_eq!(sandbox.by_hand("ls"), "gone\nlist\n");
}

#[test]
fn every_way_out_gives_the_terminal_back_and_changes_nothing() {
    let sandbox = worked_on();
    let before = (sandbox.tree(), sandbox.json(&["review"]));
    for key in [ESCAPE, "q", "\x03"] {
        let mut terminal = open(&sandbox);
        terminal.press("n");
        terminal.send("\x1b[200~yy\x1b[201~");
        assert!(terminal.finish(key).success());
        assert_eq!(terminal.text().trim(), "Nothing was changed.");
    }
    for signal in [Signal::TERM, Signal::INT, Signal::HUP] {
        let mut terminal = open(&sandbox);
        terminal.press("ny");
        terminal.signal(signal);
        assert_eq!(terminal.finish("").signal(), Some(signal.as_raw()));
    }
    assert_eq!((sandbox.tree(), sandbox.json(&["review"])), before);
}

#[test]
fn odd_text_stays_text_at_any_size() {
    let sandbox = Sandbox::new("printf 'a\\0' > binary");
    let agent = sandbox.agent("one");
    agent.prompt("go");
    let text =
        format!("\x1b[2J\x07\u{202e}\ttab\r\n{}\n{}", "漢字".repeat(50), "x".repeat(1 << 20));
    agent.write("\x1b]0;title\x07\n", text);
    agent.write(&format!("{}/名前.txt", "長い".repeat(30)), "");
    let unknown = agent.call("Bash", serde_json::json!({"command": "./build"}));
    agent.around(unknown, || drop(sandbox.by_hand("cp binary copy")));
    agent.stop();
    sandbox.by_hand("echo mine > mine");
    agent.turn(&[]);
    let mut terminal = open(&sandbox);
    assert_snapshot!("odd_text", terminal.text());
    terminal.resize(41, 18);
    assert_snapshot!("narrow_and_panned", terminal.press(">"));
    for (columns, rows) in [(3, 2), (2, 9), (12, 30), (200, 3)] {
        terminal.resize(columns, rows);
        terminal.press("g\rj\rjdu\tjd\tnyjn/x\x7f\x7f");
    }
    assert!(terminal.finish("q").success());
}

#[test]
fn the_end_of_a_long_diff_is_reached_with_its_words_marked() {
    let sandbox = Sandbox::new("seq -f 'old %g' 20 > f");
    sandbox.agent("one").turn(&["seq -f 'new %g' 20 > f"]);
    let mut terminal = open(&sandbox);
    assert!(terminal.press("ddddK").contains("22–40 of 41\n+new 1\n"), "{}", terminal.text());
    let is_marked = |column| terminal.emulator.screen().cell(3, column).unwrap().inverse();
    assert_eq!([0, 1, 3, 5].map(is_marked), [false, true, true, false]);
}

#[test]
fn no_color_leaves_the_cursor_visible() {
    let sandbox = worked_on();
    for (value, is_wanted) in [("", true), ("1", false)] {
        let mut command = sandbox.takeback_command(&["review"]);
        command.env("NO_COLOR", value);
        let terminal = Terminal::start(command);
        let screen = terminal.emulator.screen();
        let mut cells = (0..24 * 80).filter_map(|at| screen.cell(at / 80, at % 80));
        assert_eq!(cells.any(|cell| cell.fgcolor() != vt100::Color::Default), is_wanted);
        assert!(screen.cell(1, 0).unwrap().inverse());
    }
}
