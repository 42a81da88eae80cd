//! From a name to its program, through a hash table that is built at compile time.

use crate::programs::{FAMILIES, Program};

/// Several for each name, so that a search soon meets an empty one.
const SLOTS: usize = 4096;

/// Positions in [`FAMILIES`]: a family, and a program in it. Unlike references, these need no
/// relocation when the process starts.
static TABLE: [[u8; 2]; SLOTS] = build();

const EMPTY: [u8; 2] = [u8::MAX; 2];

pub(in crate::programs) fn find(name: &str) -> Option<&'static Program> {
    let start = first_slot(name);
    let taken = (start..start + SLOTS).map(|slot| TABLE[slot % SLOTS]);
    taken
        .take_while(|entry| *entry != EMPTY)
        .map(|[family, program]| &FAMILIES[usize::from(family)].1[usize::from(program)])
        .find(|program| program.names.contains(&name))
}

/// FNV-1a.
const fn first_slot(name: &str) -> usize {
    let (mut hash, mut rest) = (0x811c_9dc5_u32, name.as_bytes());
    while let [byte, after @ ..] = rest {
        (hash, rest) = ((hash ^ *byte as u32).wrapping_mul(0x0100_0193), after);
    }
    hash as usize % SLOTS
}

const fn build() -> [[u8; 2]; SLOTS] {
    let mut table = [EMPTY; SLOTS];
    let mut family = 0;
    while family < FAMILIES.len() {
        let mut program = 0;
        while program < FAMILIES[family].1.len() {
            assert!(family < u8::MAX as usize && program < u8::MAX as usize);
            let mut names = FAMILIES[family].1[program].names;
            while let [name, rest @ ..] = names {
                let mut slot = first_slot(name);
                while table[slot][0] != EMPTY[0] {
                    slot = (slot + 1) % SLOTS;
                }
                (table[slot], names) = ([family as u8, program as u8], rest);
            }
            program += 1;
        }
        family += 1;
    }
    table
}

#[test]
fn each_name_leads_to_its_own_program() {
    for program in FAMILIES.iter().flat_map(|family| family.1) {
        for name in program.names {
            assert_eq!(find(name).map(|found| found.names), Some(program.names));
        }
    }
    assert!(find("no-such-program").is_none());
}
