//! What each command does and prints.

use crate::sandbox::Sandbox;

#[test]
fn a_turn_is_summed_up_undone_and_redone() {
    let sandbox =
        Sandbox::new("mkdir build; echo old > build/a; echo build > .gitignore; seq 3 > n");
    let (agent, before) = (sandbox.agent("one"), sandbox.tree());
    agent.prompt("tidy up");
    agent.bash("rm -r build");
    agent.write("n", "1\n2\nthree\nfour\n");
    assert_eq!(agent.stop()["systemMessage"], "takeback: 2 files changed +2 −2");
    assert_eq!(sandbox.json(&["status"])["turns"][0]["prompt"], "tidy up");
    let after = sandbox.tree();

    sandbox.ok(&["undo", "--yes"]);
    assert_eq!(sandbox.tree(), before);
    sandbox.ok(&["redo", "--yes"]);
    assert_eq!((sandbox.read("n").len(), sandbox.tree()), (15, after));
    agent.turn(&["cat n"]);
    assert_eq!(sandbox.json(&["status"])["turns"].as_array().unwrap().len(), 1);
}

#[test]
fn bash_completes_commands_and_each_has_a_man_page() {
    let sandbox = Sandbox::new("");
    let script = sandbox.ok(&["completions", "bash"]);
    let ask = "COMP_WORDS=(takeback rew) COMP_CWORD=1; _takeback takeback rew takeback";
    assert_eq!(sandbox.by_hand(&format!("{script}\n{ask}; echo $COMPREPLY")), "rewind\n");
    sandbox.ok(&["man", "man1"]);
    assert!(sandbox.read("man1/takeback.1").contains("takeback\\-undo(1)"));
    assert!(sandbox.read("man1/takeback-undo.1").contains("named\\-only"));
}
