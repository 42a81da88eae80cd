//! What a command would destroy.

use std::collections::{HashMap, HashSet};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bashpaths::{Analysis, Effect, Op};

use super::scope::watch_for;
use crate::base::places::physical;
use crate::base::spelling::Spellings;
use crate::decide::{Harm, Threat};

#[derive(Debug)]
pub(super) struct Destruction {
    /// Stands for the command's text and the place where it starts.
    pub command: blake3::Hash,
    pub threats: Vec<Threat>,
    /// What is closed to us may not stay closed to it.
    pub may_gain_rights: bool,
}

impl Destruction {
    /// `None` for a command that destroys nothing.
    pub fn of(analysis: &Analysis, text: &[u8], cwd: &Path) -> Option<Self> {
        let doomed = doomed_moves(analysis.effects());
        let sure = analysis.effects().iter().filter_map(|effect| {
            let threat = threat(effect, false)?;
            let is_lost = threat.harm == Harm::Move && doomed.contains(&effect.span.start);
            Some(if is_lost { Threat { harm: Harm::Removal, ..threat } } else { threat })
        });
        let exists = |effect: &&Effect| effect.path.symlink_metadata().is_ok();
        let if_empty = analysis.effects_if_empty().iter().filter(exists);
        let mut threats: Vec<Threat> =
            sure.chain(if_empty.filter_map(|it| threat(it, true))).collect();
        if threats.is_empty() {
            return None;
        }
        respell(&mut threats);

        let mut words = text.split(|byte| !byte.is_ascii_alphanumeric());
        let may_gain_rights = words.any(|word| matches!(word, b"sudo" | b"doas" | b"chmod"));
        let command = blake3::hash(&[cwd.as_os_str().as_bytes(), text].join(&0));
        Some(Self { command, threats, may_gain_rights })
    }
}

/// Where the moves start whose destinations a later part removes, as in `mv data old; rm -r old`.
fn doomed_moves(effects: &[Effect]) -> HashSet<usize> {
    let removals =
        effects.iter().filter(|effect| effect.op == Op::Delete && effect.destroys_content());
    let removals: HashMap<&Path, usize> =
        removals.map(|effect| (&*effect.path, effect.span.start)).collect();

    let is_removed_later = |write: &&Effect| {
        write
            .path
            .ancestors()
            .filter_map(|above| removals.get(above))
            .any(|&start| start >= write.span.end)
    };
    let writes = effects.iter().filter(|effect| effect.op == Op::Write && !removals.is_empty());
    writes.filter(is_removed_later).map(|write| write.span.start).collect()
}

/// On a disk that folds case, `rm -r ~/.LOCAL` takes the store too.
fn respell(threats: &mut [Threat]) {
    let (mut spellings, mut folders) = (Spellings::default(), HashMap::new());
    for Threat { target, .. } in threats {
        let Some((folder, name)) = target.path.parent().zip(target.path.file_name()) else {
            continue;
        };
        let path = folders.entry(folder.to_owned()).or_insert_with(|| physical(folder)).join(name);
        target.path = spellings.other(&path).unwrap_or(path);
    }
}

fn threat(effect: &Effect, is_if_empty: bool) -> Option<Threat> {
    let harm = match (effect.op, effect.destroys_content()) {
        (Op::Delete, true) => Harm::Removal,
        (Op::Delete, false) => Harm::Move,
        (_, true) => Harm::Overwriting,
        (_, false) => return None,
    };
    Some(Threat { target: watch_for(effect), harm, is_if_empty })
}
