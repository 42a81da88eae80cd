//! What is said to be done survives a loss of power.

use crate::sandbox::Sandbox;

/// A copy of a disk's image has just what has reached that disk.
#[test]
#[ignore = "needs root, for a loop device"]
fn a_loss_of_power_after_done_loses_nothing() {
    // A few files are synced one by one, and many together.
    for files in [3, 300] {
        let mut sandbox = Sandbox::new(
            "cd; mkdir disk; truncate -s 64M image; mkfs.ext4 -q image; mount -o loop image disk",
        );
        (sandbox.project, sandbox.store) =
            (sandbox.home.join("disk/project"), sandbox.home.join("disk/store"));
        sandbox.by_hand(&format!("mkdir -p disk/project/d; cd disk/project; for n in $(seq {files}); do seq $n > d/$n; done; echo old > f"));
        let look = "find . -type f | sort | xargs cksum";
        let before = sandbox.by_hand(look);
        sandbox.agent("one").turn(&["rm -r d; echo new > f; echo new > g"]);
        sandbox.by_hand("sync -f .");

        let undone = sandbox.takeback(&["undo", "--yes"]);
        sandbox.by_hand("cd; cp image cut; umount disk; mount -o loop cut disk");
        let (after, status) = (sandbox.bash(look).stdout, sandbox.takeback(&["status"]).stdout);
        sandbox.by_hand("cd; umount disk");
        assert_eq!((undone.status, after), (0, before));
        assert!(status.contains("(undone)"), "{status}");
    }
}
