//! Files that another program writes while they are read.

use std::fs::{self, File, OpenOptions};
use std::io::{Seek, SeekFrom, Write};
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use super::{Turn, WAYS, Way};
use crate::sandbox::Sandbox;
use crate::undoing::assert_says;

const SIZE: u64 = 8 << 20;

/// A turn that removes `busy`, while `write` is called again and again with a rising number.
fn removed_while(way: Way, write: fn(&mut File, u64)) -> Turn {
    let sandbox = Sandbox::unprivileged(&format!("head -c {SIZE} /dev/zero > busy"));
    let mut file = OpenOptions::new().write(true).open(sandbox.project.join("busy")).unwrap();
    let is_over = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| {
            // Bounded, so that a failing test still ends.
            for number in (1..100_000).take_while(|_| !is_over.load(Ordering::Relaxed)) {
                write(&mut file, number);
                thread::sleep(Duration::from_micros(100));
            }
        });
        Turn::doing(sandbox, way, "rm busy", |sandbox| {
            sandbox.by_hand("rm busy");
            is_over.store(true, Ordering::Relaxed);
        })
    })
}

#[test]
fn a_torn_copy_never_passes_for_the_file() {
    for way in WAYS {
        // At any moment, the number at the end is the one at the start or the one before.
        let turn = removed_while(way, |file, number| {
            for at in [0, SIZE - 8] {
                file.write_all_at(&number.to_le_bytes(), at).unwrap();
            }
        });
        // A read may fall into a pause of the writer's.
        if turn.sandbox.takeback(&["undo", "--yes"]).status == 0 {
            let bytes = fs::read(turn.sandbox.project.join("busy")).unwrap();
            let [start, end] = [bytes.first_chunk(), bytes.last_chunk()]
                .map(|it| u64::from_le_bytes(*it.unwrap()));
            assert!(start == end || start == end + 1, "{start} and {end} never stood together");
        } else {
            let reason = "it changed while it was read";
            assert_says(&turn.told, &format!("busy changed and cannot be taken back ({reason})"));
            assert_says(&turn.ok(&["diff", "t1"]), reason);
            assert!(!turn.sandbox.project.join("busy").exists());
        }
    }
}

#[test]
fn a_file_that_only_grows_comes_back_as_it_once_was() {
    for way in WAYS {
        let turn = removed_while(way, |file, number| {
            file.seek(SeekFrom::End(0)).unwrap();
            file.write_all(&number.to_le_bytes()).unwrap();
        });
        turn.ok(&["undo", "--yes"]);
        let bytes = fs::read(turn.sandbox.project.join("busy")).unwrap();
        let (zeros, added) = bytes.split_at(SIZE as usize);
        assert!(zeros == vec![0; SIZE as usize]);
        assert!(added.iter().copied().eq((1u64..).flat_map(u64::to_le_bytes).take(added.len())));
    }
}
