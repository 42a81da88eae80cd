//! The sync of Neovim's undo files, with the real Neovim that is on the PATH. Run with `--ignored`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::sandbox::{Sandbox, reply};

/// Neovim's undo files are in `~/undo`, and the sync is off.
fn with_neovim(config: &str) -> Sandbox {
    let sandbox = Sandbox::new("mkdir -p ~/.config/nvim ~/undo ~/bin");
    let config = format!("set undofile undodir=~/undo// nofixeol\necho 'noise'\n{config}");
    fs::write(sandbox.home.join(".config/nvim/init.vim"), config).unwrap();
    sandbox
}

fn synced() -> Sandbox {
    let sandbox = with_neovim("");
    sandbox.ok(&["install", "neovim", "--yes"]);
    sandbox
}

fn neovim(sandbox: &Sandbox, file: &str, script: &str) {
    let mut command = sandbox.command("nvim");
    command.args(["--headless", "-n", "-i", "NONE", "-c", script, "-c", "qa!", "--", file]);
    let reply = reply(&mut command, b"");
    assert!(reply.status == 0 && !reply.stderr.contains("Error"), "{reply:?}");
}

/// Makes a file whose history has one step, which leads to `content` and is saved.
fn edited(sandbox: &Sandbox, file: &str, content: impl AsRef<[u8]>) {
    fs::write(sandbox.project.join(file), content).unwrap();
    neovim(sandbox, file, "call append(0, 'older') | let &ul = &ul | 1delete | write!");
}

/// Waits for the workers that hooks and commands have started.
fn settle(sandbox: &Sandbox) {
    let journal = rusqlite::Connection::open(sandbox.store.join("journal.db")).unwrap();
    let sql = "SELECT count(*) FROM changes, settings WHERE name = 'neovim' AND id > value";
    let start = Instant::now();
    while journal.query_row(sql, [], |row| row.get::<_, i64>(0)).unwrap() > 0 {
        assert!(start.elapsed() < Duration::from_secs(120), "{}", errors(sandbox));
        std::thread::sleep(Duration::from_millis(20));
    }
}

fn errors(sandbox: &Sandbox) -> String {
    fs::read_to_string(sandbox.store.join("errors.log")).unwrap_or_default()
}

/// Opens a file, and gives what each press of `u` would save.
fn undone(sandbox: &Sandbox, file: &str) -> Vec<Vec<u8>> {
    settle(sandbox);
    assert_eq!(errors(sandbox), "");
    let out = tempfile::tempdir_in(&sandbox.home).unwrap();
    let script = format!(
        "let n = 0 | while undotree().seq_cur > 0 | silent undo | exe 'silent write! {}/' . n | let n += 1 | endwhile",
        out.path().display()
    );
    neovim(sandbox, file, &script);
    (0..).map_while(|n| fs::read(out.path().join(format!("{n}"))).ok()).collect()
}

fn texts(sandbox: &Sandbox, file: &str) -> Vec<String> {
    undone(sandbox, file).into_iter().map(|it| String::from_utf8(it).unwrap()).collect()
}

fn undo_file(sandbox: &Sandbox, file: &str) -> PathBuf {
    sandbox.home.join("undo").join(sandbox.project.join(file).to_str().unwrap().replace('/', "%"))
}

fn undo_files(sandbox: &Sandbox) -> usize {
    settle(sandbox);
    fs::read_dir(sandbox.home.join("undo")).unwrap().count()
}

#[test]
#[ignore = "needs Neovim"]
fn u_steps_back_through_the_agents_writes_and_on() {
    let sandbox = synced();
    sandbox.by_hand("echo zero > f");
    neovim(&sandbox, "f", "call setline(1, 'mine') | write");
    sandbox.agent("one").turn(&[
        "cat > f <<EOF\nby\ncat\nEOF",
        "python3 -c \"t = open('f').read(); open('f', 'w').write(t.replace('cat', 'python'))\"",
    ]);
    assert_eq!(texts(&sandbox, "f"), ["by\ncat\n", "mine\n", "zero\n"]);
    assert_eq!(sandbox.read("f"), "by\npython\n");
    let mode = fs::metadata(undo_file(&sandbox, "f")).unwrap().permissions().mode();
    assert_eq!((mode & 0o777, undo_files(&sandbox)), (0o600, 1));
    assert!(!sandbox.store.join("neovim/scratch").exists());
    neovim(&sandbox, "f", "earlier 2f | write! ~/earlier");
    assert_eq!(sandbox.read("../earlier"), "mine\n");
}

#[test]
#[ignore = "needs Neovim"]
fn restores_are_appended_too() {
    let sandbox = synced();
    edited(&sandbox, "f", "a\n");
    sandbox.ok(&["run", "echo b > f"]);
    sandbox.ok(&["run", "echo c > f"]);
    sandbox.ok(&["undo", "--yes"]);
    sandbox.ok(&["redo", "--yes"]);
    sandbox.ok(&["rewind", "t1", "--yes"]);
    assert_eq!(texts(&sandbox, "f"), ["c\n", "b\n", "c\n", "b\n", "a\n", "older\na\n", "a\n"]);
}

#[test]
#[ignore = "needs Neovim"]
fn the_users_own_saves_are_not_appended_again() {
    let sandbox = synced();
    let agent = sandbox.agent("one");
    sandbox.by_hand("echo a > f");
    agent.write("f", "b\n");
    settle(&sandbox);
    neovim(&sandbox, "f", "call setline(1, 'saved') | write");
    agent.write("f", "c\n");
    sandbox.by_hand("echo other editor > f");
    agent.write("f", "d\n");
    assert_eq!(texts(&sandbox, "f"), ["other editor\n", "c\n", "saved\n", "b\n", "a\n"]);
}

#[test]
#[ignore = "needs Neovim"]
fn a_stale_or_corrupt_history_is_left_as_it_is() {
    let sandbox = synced();
    edited(&sandbox, "stale", "a\n");
    sandbox.by_hand("echo unseen | tee stale corrupt");
    fs::write(undo_file(&sandbox, "corrupt"), "this is no undo file").unwrap();
    let histories = || ["stale", "corrupt"].map(|it| fs::read(undo_file(&sandbox, it)).unwrap());
    let before = histories();
    sandbox.agent("one").turn(&["echo b | tee stale corrupt"]);
    assert_eq!((undo_files(&sandbox), histories()), (2, before));
    let errors = errors(&sandbox);
    assert!(errors.contains("corrupt was left") && errors.contains("E823"), "{errors}");
    assert_eq!(errors.lines().count(), 1);
}

#[test]
#[ignore = "needs Neovim"]
fn the_old_bytes_come_back_in_every_encoding() {
    let cases: [(&str, &[u8], &[u8]); 13] = [
        ("crlf", b"a\r\nb\r\n", b"a\r\nc\r\n"),
        ("mixed", b"a\r\nb\n", b"a\r\nc\nd\r\n"),
        ("no final newline", b"a\nb", b"a\nc"),
        ("bom", b"\xef\xbb\xbfa\n", b"\xef\xbb\xbfb\n"),
        ("latin-1", b"caf\xe9\n", b"th\xe9\n"),
        ("utf-16", b"\xff\xfea\0\n\0", b"\xff\xfe\xac\x20\n\0"),
        ("nul", b"a\0b\n", b"a\0c\n\0\n"),
        ("-odd %#|\"'*\\ é\n$x", b"a\n", b"b\n"),
        ("emptied", b"a\nb\n", b""),
        ("was empty", b"", b"a\nb\n"),
        ("was a newline", b"\n", b""),
        ("now a newline", b"", b"\n"),
        ("repeats", b"a\na\n", b"a\na\na\n"),
    ];
    let sandbox = synced();
    for (file, old, new) in cases {
        fs::write(sandbox.project.join(file), old).unwrap();
        let leave_as_it_was = if old.is_empty() { "%delete" } else { "1delete" };
        let script = format!("call append(0, 'older') | let &ul = &ul | {leave_as_it_was} | write");
        neovim(&sandbox, file, &script);
        let older = undone(&sandbox, file);
        sandbox.agent(file).write(file, new);
        assert_eq!(older.len(), 2, "{file}");
        assert_eq!(undone(&sandbox, file), [vec![old.to_vec()], older].concat(), "{file}");
    }
}

#[test]
#[ignore = "needs Neovim"]
fn new_line_endings_and_encodings_stay() {
    let sandbox = synced();
    let agent = sandbox.agent("one");
    for (file, old, new, expected) in [
        ("to-lf", &b"a\r\n"[..], "b\n", &["a\n", "older\na\n", "a\n"][..]),
        ("gains-newline", b"a", "b\n", &["a\n", "older\na\n", "a\n"]),
        ("only-newline", b"a", "a\n", &["older\na\n", "a\n"]),
        ("to-utf-8", b"\xe9\n", "€\n", &["é\n", "older\né\n", "é\n"]),
    ] {
        edited(&sandbox, file, old);
        agent.write(file, new);
        assert_eq!(texts(&sandbox, file), expected, "{file}");
    }
}

#[test]
#[ignore = "needs Neovim"]
fn a_history_outlives_an_empty_file_a_deletion_and_a_symlink() {
    let sandbox = synced();
    edited(&sandbox, "f", "a\n");
    sandbox.by_hand("ln -s f link");
    for command in [": > f", "echo b > link", "rm f", "echo c > f"] {
        sandbox.ok(&["run", command]);
        settle(&sandbox);
    }
    assert_eq!(texts(&sandbox, "link"), ["b\n", "", "a\n", "older\na\n", "a\n"]);
}

#[test]
#[ignore = "needs Neovim"]
fn a_long_history_keeps_its_branches() {
    let sandbox = synced();
    let steps = "for n in range(1500) | call setline(1, n) | let &ul = &ul | endfor";
    neovim(&sandbox, "f", &format!("set ul=5000 | {steps} | undo | call setline(1, 'b') | write"));
    sandbox.ok(&["run", "echo c > f"]);
    settle(&sandbox);
    neovim(&sandbox, "f", "undo 1500 | write ~/branch | undo 1 | write ~/first");
    assert_eq!([sandbox.read("../branch"), sandbox.read("../first")], ["1499\n", "0\n"]);
}

#[test]
#[ignore = "needs Neovim"]
fn some_files_get_no_history() {
    let sandbox = synced();
    sandbox.configure("exclude = ['excluded']");
    let long = "n".repeat(250);
    let files = format!("plain private binary excluded large {long}");
    sandbox.by_hand(&format!(
        "echo a | tee {files} many{{1..201}}; chmod 644 *; chmod 600 private
         printf '\\0' >> binary; seq 700000 > large; echo secret > excluded"
    ));
    edited(&sandbox, "many7", "a\n");
    sandbox.agent("one").turn(&[&format!("echo b | tee -a {files} new"), "sed -i s/a/b/ many*"]);
    assert_eq!(undo_files(&sandbox), 2);
    assert_eq!(texts(&sandbox, "plain"), ["a\n"]);
    assert_eq!(texts(&sandbox, "many7"), ["a\n", "older\na\n", "a\n"]);
}

#[test]
#[ignore = "needs Neovim"]
fn nothing_waits_for_a_slow_neovim_and_nothing_is_missed() {
    let sandbox = with_neovim("");
    // This Neovim stands still from its start until the file `hold` is gone.
    sandbox.by_hand(&format!(
        r#"echo 0 > f; cat > ~/bin/nvim <<EOF
#!/bin/sh
test -e ~/hold && touch ~/held
while test -e ~/hold; do sleep 0.05; done
exec $(command -v nvim) "\$@"
EOF
        chmod +x ~/bin/nvim; PATH=~/bin:$PATH '{}' install neovim --yes; touch ~/hold"#,
        env!("CARGO_BIN_EXE_takeback")
    ));
    sandbox.ok(&["run", "echo 1 > f"]);
    sandbox.by_hand("for _ in {1..600}; do test -e ~/held && exit; sleep 0.1; done; false");
    sandbox.ok(&["run", "echo 2 > f"]);
    sandbox.ok(&["undo", "--yes"]);
    assert!(!undo_file(&sandbox, "f").exists());
    sandbox.by_hand("rm ~/hold");
    assert_eq!(texts(&sandbox, "f"), ["2\n", "1\n", "0\n"]);
}

#[test]
#[ignore = "needs Neovim"]
fn only_changes_while_it_is_on_are_synced() {
    let sandbox = with_neovim("");
    sandbox.by_hand("echo a | tee early on late");
    sandbox.ok(&["run", "echo b > early"]);
    sandbox.ok(&["install", "neovim", "--yes"]);
    sandbox.ok(&["run", "echo b > on"]);
    settle(&sandbox);
    sandbox.ok(&["uninstall", "neovim", "--yes"]);
    sandbox.ok(&["run", "echo b > late"]);
    sandbox.ok(&["sync-neovim"]);
    assert_eq!((undo_files(&sandbox), texts(&sandbox, "on")), (1, vec!["a\n".to_owned()]));
}

#[test]
#[ignore = "needs Neovim"]
fn neovims_settings_are_followed_or_refused() {
    for (config, cause) in [("set noundofile", "`undofile`"), ("set undodir=.", "`undodir`")] {
        let reply = with_neovim(config).takeback(&["install", "neovim", "--yes"]);
        let said = format!("{}{}", reply.stdout, reply.stderr);
        assert!(reply.status == 1 && said.contains(cause), "{reply:?}");
    }
    for (config, ours) in [
        ("set undodir&", ""),
        ("set undodir=~/missing,~/undo fileencodings=cp1251", ""),
        ("set noundofile | autocmd BufReadPre * setlocal undofile", "neovim-undodir = '~/undo'"),
    ] {
        let sandbox = with_neovim(config);
        sandbox.configure(ours);
        sandbox.ok(&["install", "neovim", "--yes"]);
        edited(&sandbox, "f", b"\xe6\n");
        sandbox.agent("one").write("f", b"\xe7\n");
        assert_eq!(
            undone(&sandbox, "f"),
            [&b"\xe6\n"[..], b"older\n\xe6\n", b"\xe6\n"],
            "{config}"
        );
    }
}

#[test]
#[ignore = "needs Neovim"]
fn install_offers_it_and_doctor_notices_new_settings() {
    let sandbox = with_neovim("");
    sandbox.by_hand("mkdir ~/.claude ~/other; echo a > f; ln -s $(command -v nvim) ~/bin");
    // With no other program on the PATH, no real agent is found.
    let ask = |words: &str| {
        let mut command = sandbox.takeback_command(&["--json"]);
        command.args(words.split(' ')).env("PATH", sandbox.home.join("bin"));
        serde_json::from_str::<Value>(&reply(&mut command, b"").stdout).unwrap()
    };
    let finding = || {
        let findings = ask("doctor")["findings"].as_array().unwrap().clone();
        findings.into_iter().find(|it| it["check"] == "neovim").unwrap_or_default()["status"]
            .clone()
    };
    assert_eq!(ask("install --project --dry-run")["neovim"], Value::Null);
    assert_eq!((&ask("install --dry-run")["neovim"], finding()), (&"on".into(), Value::Null));
    assert_eq!((&ask("install --yes")["neovim"], finding()), (&"on".into(), "ok".into()));
    assert_eq!(ask("install --yes")["applied"], false);

    sandbox.by_hand("echo 'set undodir=~/other' >> ~/.config/nvim/init.vim");
    assert_eq!(finding(), "problem");
    assert_eq!((&ask("install --yes")["neovim"], finding()), (&"on".into(), "ok".into()));
    sandbox.agent("one").write("f", "b\n");
    assert_eq!((texts(&sandbox, "f"), undo_files(&sandbox)), (vec!["a\n".to_owned()], 0));
    assert_eq!((&ask("uninstall --yes")["neovim"], finding()), (&"off".into(), Value::Null));
}

#[test]
#[ignore = "needs Neovim"]
fn a_reviews_revert_is_appended() {
    let sandbox = synced();
    sandbox.by_hand("echo a > f");
    sandbox.ok(&["run", "echo b > f"]);
    let review = sandbox.json(&["review"]);
    sandbox.ok(&["review", "--revert", review["files"][0]["id"].as_str().unwrap(), "--yes"]);
    assert_eq!(texts(&sandbox, "f"), ["b\n", "a\n"]);
}
