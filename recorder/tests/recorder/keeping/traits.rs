//! Owners, ACLs, extended attributes and hard links.

use super::FILES;
use crate::sandbox::Sandbox;
use crate::undoing::assert_says;

const TRAITS: &str = "for f in $(find . -mindepth 1 | sort); do stat -c '%n %U:%G %a' $f; [ -L $f ] || getfattr -dm- $f; done; grep -r . | sort";

/// `None`, so that the test is skipped, without the tools or on a disk without attributes.
fn furnished(setup: &str) -> Option<Sandbox> {
    let sandbox = Sandbox::new("mkdir d; echo 1 > d/f");
    let works =
        sandbox.bash("setfattr -n user.tag -v mine d d/f && setfacl -m u:nobody:r d/f").status == 0;
    assert!(works || std::env::var_os("AUDIT_STRICT").is_none(), "setfattr or setfacl fails");
    works.then(|| sandbox.by_hand(setup)).map(|_| sandbox)
}

#[test]
fn acls_and_attributes_come_back() {
    for script in [
        "echo 2 >> d/f",
        "rm -r d",
        "setfacl -b d/f; setfattr -x user.tag d; setfattr -n user.new -v 1 d/f",
        // What is restored must not inherit this.
        "setfacl -dm u:nobody:rwx .; rm plain",
    ] {
        let Some(sandbox) = furnished("echo 1 > plain; chmod 600 plain; setfacl -dm g:root:r d")
        else {
            return;
        };
        sandbox.comes_back(TRAITS, || drop(sandbox.agent("one").hidden_turn(script)));
    }
}

#[test]
fn an_attribute_that_was_set_since_stays() {
    let Some(sandbox) = furnished("") else { return };
    sandbox.agent("one").turn(&["echo 2 >> d/f"]);
    sandbox.by_hand("setfattr -n user.tag -v later d/f");

    sandbox.ok(&["undo", "--yes"]);
    assert_eq!(sandbox.by_hand("cat d/f; getfattr --only-values -n user.tag d/f"), "1\nlater");
}

#[test]
fn a_set_id_bit_comes_back_only_with_its_owner() {
    // Only root can make another user's file.
    if !rustix::process::geteuid().is_root() {
        return;
    }
    let sandbox =
        Sandbox::new("mkdir d; echo 1 > d/f; ln -s f d/l; chown -hR nobody d; chmod 4755 d/f");
    sandbox.comes_back("find . -printf '%p %u %m\\n' | sort", || {
        drop(sandbox.agent("one").turn(&["rm -r d"]))
    });

    let sandbox = Sandbox::unprivileged("");
    let roots = sandbox.project.join("f");
    std::fs::write(&roots, "1").unwrap();
    std::fs::set_permissions(&roots, std::os::unix::fs::PermissionsExt::from_mode(0o4755)).unwrap();
    sandbox.agent("one").turn(&["rm -f f"]);
    let undone = sandbox.takeback(&["undo", "--yes"]);
    assert_says(&undone.stderr, "without its set-id bit");
    assert_eq!((undone.status, sandbox.by_hand("stat -c %a f")), (3, "755\n".into()));
}

#[test]
fn hard_links_are_as_they_were_at_the_step() {
    for command in ["rm b", "rm a b", "sed -i s/1/2/ a", "echo 2 >> a"] {
        let sandbox = Sandbox::new("echo 1 > a; ln a b");
        sandbox.comes_back(FILES, || drop(sandbox.agent("one").turn(&[command])));
    }

    let sandbox = Sandbox::new("echo 1 > a");
    sandbox.agent("one").turn(&["echo 2 > a"]);
    sandbox.by_hand("ln a backup");
    sandbox.ok(&["undo", "--yes"]);
    assert_eq!(sandbox.by_hand("cat a backup"), "1\n2\n");
}
