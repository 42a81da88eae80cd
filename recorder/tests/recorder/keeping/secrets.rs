//! What is excluded is never stored.

use crate::sandbox::Sandbox;

#[test]
fn an_excluded_file_is_not_stored_under_a_later_name() {
    for scripts in [
        &[
            "mv k.pem k.old",
            "echo more >> k.old; mv k.old k.older",
            "sed -i.bak s/more/less/ k.older",
        ][..],
        &["cp .env env.backup"],
        &["cp .env .env.bak; echo more >> .env"],
        &["mv .env .env.local; sed -i.0 s/2/33/ .env.local"],
        &["cp -p k.pem other; echo more >> .env; rm k.pem"],
        &["cp -r private private.bak"],
        &["mv private public", "echo more >> public/key"],
    ] {
        for is_named in [true, false] {
            let sandbox = Sandbox::new(
                "mkdir private; echo HUSH1 > k.pem; echo HUSH22 > .env; echo HUSH333 > private/key",
            );
            sandbox.configure("exclude = ['*.pem', '/.env', 'private/']");
            let agent = sandbox.agent("one");
            for script in scripts {
                _ = if is_named { agent.turn(&[script]) } else { agent.hidden_turn(script) };
            }
            assert_eq!(sandbox.bash(r#"grep -rl HUSH "$TAKEBACK_HOME""#).stdout, "", "{scripts:?}");
        }
    }
}

#[test]
fn nor_is_the_command_that_fills_it() {
    let sandbox = Sandbox::new("");
    sandbox.configure("exclude = ['/.env']");
    sandbox.agent("one").turn(&["echo KEY=HUSH > .env"]);
    assert_eq!(sandbox.bash(r#"grep -rl HUSH "$TAKEBACK_HOME""#).stdout, "");
}

#[test]
fn an_excluded_file_that_was_moved_is_moved_back() {
    let sandbox = Sandbox::new("echo HUSH > k.pem");
    sandbox.configure("exclude = ['*.pem']");
    sandbox.goes_there_and_back(&["mv k.pem k.old"]);
}
