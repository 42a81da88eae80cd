//! `takeback diff`.

mod against_git;
mod browser;
mod terminal;

use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use serde_json::json;

use crate::sandbox::Sandbox;
use crate::undoing::assert_says;

#[test]
fn an_ignored_file_shows_what_it_held() {
    let sandbox = Sandbox::new("mkdir .git; echo .env > .gitignore; printf 'A=1\\nB=2' > .env");
    sandbox.agent("one").turn(&["printf 'A=1\\nB=3\\n' > .env"]);
    let patch = "diff --git a/.env b/.env\n--- a/.env\n+++ b/.env\n@@ -1,2 +1,2 @@\n A=1\n-B=2\n\
                 \\ No newline at end of file\n+B=3\n";
    assert_eq!(sandbox.ok(&["diff"]), patch);
    assert_eq!(
        sandbox.ok(&["diff", "--stat"]),
        "mod +1 −1  .env\n1 file changed +1 −1  t1: do it\n"
    );
    let hunks = json!([{"header": "@@ -1,2 +1,2 @@", "lines": [" A=1\n", "-B=2", "+B=3\n"]}]);
    assert_eq!(sandbox.json(&["diff"])["files"][0]["hunks"], hunks);
}

#[test]
fn ids_and_paths_pick_what_is_shown() {
    let sandbox = Sandbox::new("");
    assert_eq!(sandbox.ok(&["diff"]), "");
    let agent = sandbox.agent("one");
    agent.turn(&["echo 1 > a", "echo 2 > b"]);
    agent.turn(&["echo 3 >> a"]);
    agent.turn(&["touch scratch", "rm scratch"]);
    let files = |arguments: &[&str]| {
        let stat = sandbox.ok(&[&["diff", "--stat"], arguments].concat());
        stat.lines().filter(|it| !it.contains("changed")).collect::<Vec<_>>().join("; ")
    };
    assert_eq!(files(&[]), "mod +1 −0  a");
    assert_eq!(files(&["t1"]), "new +1 −0  a; new +1 −0  b");
    assert_eq!(files(&["s2"]), "new +1 −0  b");
    assert_eq!(files(&["c1"]), "new +2 −0  a; new +1 −0  b");
    assert_eq!(files(&["--", "b"]), "new +1 −0  b");
    sandbox.ok(&["undo", "--yes"]);
    assert_eq!(files(&["t2"]), "mod +1 −0  a; ! All of this has been taken back.");
    assert_eq!(files(&["c1", "--", "a"]), "new +1 −0  a; ! What has been taken back is left out.");
    for (arguments, error) in
        [(["diff", "t9", "--"], "there is no t9"), (["diff", "--", "x"], "x does not exist")]
    {
        let reply = sandbox.takeback(&arguments);
        assert!(reply.status == 1 && reply.stderr.contains(error), "{reply:?}");
    }
}

#[test]
fn what_a_patch_cannot_hold_is_named_and_does_not_break_it() {
    let sandbox = Sandbox::new(
        r"printf '\0a' > bin; printf '\0b' > swap; printf '\0c' > moved; echo k > key; echo old > ../rc
          echo a > secret; mkdir -p sub/.git; seq 20 > text",
    );
    let agent = sandbox.agent("one");
    agent.turn(&[
        r"printf '\0z' > bin; rm swap; mkdir swap empty; echo x > swap/in; mv moved there",
        "chmod 600 key; echo new > ../rc; echo b > secret; echo c > sub/.git/config; echo 21 >> text",
    ]);
    sandbox.by_hand("echo mine >> text");
    agent.turn(&["echo 22 >> text"]);
    sandbox.ok(&["forget", "secret", "--yes"]);
    let reply = sandbox.takeback(&["diff", "c1"]);
    for said in [
        "# empty/: a directory was made\n",
        "# bin (mod) is not in this patch: binary file\n",
        "# key: mode 644 → 600\n",
        "# secret (mod) is not in this patch: no copy from before (erased",
        "# sub/.git/config (new) is not in this patch: git keeps",
        "# swap/in (new) is not in this patch: it trades places",
        "# text: includes what something else changed",
        "/rc (mod) is not in this patch: outside the workspace\n",
        "# -old\n# +new\n",
        "rename from moved\nrename to there\n",
    ] {
        assert_says(&reply.stdout, said);
    }
    assert!(reply.stderr.contains("the patch leaves out 6 files: bin, secret"), "{reply:?}");
    if sandbox.finds_git() {
        std::fs::write(sandbox.home.join("patch"), reply.stdout).unwrap();
        let after = sandbox.tree();
        sandbox.by_hand("git apply -R ../patch && seq 20 | cmp - text && test -f moved");
        sandbox.by_hand("git apply ../patch");
        assert_eq!(sandbox.tree(), after);
    }
}

#[test]
fn the_page_is_private_even_over_an_older_file() {
    let sandbox = Sandbox::new("echo old > page.html; chmod 666 page.html");
    sandbox.agent("one").turn(&["echo '<b>' > a"]);
    assert_eq!(
        sandbox.ok(&["diff", "--html", "page.html"]),
        "Wrote page.html: 1 file changed +1 −0\n"
    );
    let mode = sandbox.project.join("page.html").metadata().unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o600);
    assert!(sandbox.read("page.html").contains(">&lt;b&gt;</td>"));
    let reply = sandbox.takeback(&["diff", "--html", "no/page.html"]);
    assert!(reply.status == 1 && reply.stderr.contains("no/page.html: "), "{reply:?}");
}

#[test]
fn the_page_is_announced_in_json_wherever_that_is_asked_for() {
    let sandbox = Sandbox::new("");
    sandbox.agent("one").turn(&["echo 1 > a"]);
    let answer = sandbox.json(&["diff", "--html", "page.html"]);
    assert_eq!(answer["page"], json!(sandbox.project.join("page.html")));
    assert_eq!(answer["total"], json!({"files": 1, "added": 1, "removed": 0}));
    assert_eq!(sandbox.ok(&["diff", "--html", "page.html", "--json"]).parse().ok(), Some(answer));
    let reply = sandbox.takeback(&["--json", "diff", "--html", "-"]);
    assert!(reply.status == 1 && reply.stdout.starts_with("{\"version\":1,\"error\""), "{reply:?}");
}

#[test]
fn every_form_tells_of_a_loss_and_of_nothing_else() {
    let sandbox = Sandbox::new("mkdir -p node_modules/a");
    let agent = sandbox.agent("one");
    agent.turn(&["echo 1 > a; mystery-tool"]);
    assert_eq!(sandbox.json(&["diff"])["notices"], json!([]));

    agent.hidden_turn("rm -r node_modules");
    for form in [&[][..], &["--stat"], &["--json"], &["--html", "-"]] {
        let shown = sandbox.ok(&[&["diff"], form].concat());
        assert_says(&shown, "In `mystery-tool`, node_modules was removed");
    }
}

#[test]
fn a_long_patch_is_whole_and_a_slow_reader_does_not_hold_up_an_undo() {
    let sandbox = Sandbox::new("");
    let line = "x".repeat(99) + "\n";
    let agent = sandbox.agent("one");
    agent.prompt("do it");
    agent.write("long", line.repeat(50_000));

    let mut child = sandbox.takeback_command(&["diff"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut output = child.stdout.take().unwrap();
    output.read_exact(&mut [0]).unwrap();
    sandbox.ok(&["undo", "--yes"]);

    let patch = std::io::read_to_string(output).unwrap();
    assert!(child.wait().unwrap().success());
    assert!(patch.ends_with(&format!("+1,50000 @@\n{}", format!("+{line}").repeat(50_000))));
}

#[test]
fn json_has_no_bare_control_characters() {
    let sandbox = Sandbox::new("");
    sandbox.agent("one").write("a", "é\x7f\u{9b}\x1b\u{a0}");
    for command in ["diff", "review"] {
        assert_says(&sandbox.ok(&[command, "--json"]), "+é\\u007f\\u009b\\u001b\u{a0}");
    }
}
