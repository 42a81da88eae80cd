//! What git does not hold comes back too.

mod databases;
mod ignored;
mod large;
mod secrets;
#[cfg(target_os = "linux")]
mod traits;

use crate::sandbox::Sandbox;

impl Sandbox {
    /// As `look` prints it, the turn changes something, an undo puts it back, and a redo does it again.
    #[track_caller]
    fn comes_back(&self, look: &str, turn: impl FnOnce()) {
        let before = self.by_hand(look);
        turn();
        let after = self.by_hand(look);
        assert_ne!(after, before, "the turn changed nothing");

        for (verb, expected) in [("undo", &before), ("redo", &after), ("undo", &before)] {
            self.ok(&[verb, "--yes"]);
            assert_eq!(self.by_hand(look), *expected, "after the {verb}");
        }
    }

    /// What the store's files take, once the journal's log has been emptied.
    fn stored_bytes(&self) -> u64 {
        self.ok(&["gc"]);
        self.by_hand(r#"cat $(find "$TAKEBACK_HOME" -type f) | wc -c"#).trim().parse().unwrap()
    }
}

/// Lists every file with its number of links and its checksum.
const FILES: &str =
    "find . -type f | sort | while read f; do echo $(ls -l $f | cut -d' ' -f1,2) $(cksum $f); done";
