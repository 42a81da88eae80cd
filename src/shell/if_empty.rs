//! Reading a command again, with the variables that nothing is seen to set taken as unset.

use std::collections::HashSet;

use super::read;
use crate::analysis::Effect;
use crate::context::Context;
use crate::limits::{MAX_WALKED_ENTRIES, MAX_WALKED_IF_EMPTY};
use crate::syntax::Script;
use crate::unseen::Emptied;
use crate::world::{Effort, World};

/// What these readings destroy, beyond the `usual` effects.
pub(super) fn destruction(
    command: &[u8],
    script: &Script,
    context: &Context,
    readings: Vec<Emptied>,
    usual: &[Effect],
) -> Vec<Effect> {
    if readings.is_empty() {
        return Vec::new();
    }
    let key = |effect: &Effect| (effect.path.clone(), effect.op, effect.scope.clone());
    let mut listed: HashSet<_> = usual.iter().filter(|it| it.destroys_content()).map(key).collect();

    let mut found = Vec::new();
    for emptied in readings {
        let mut world = World::new(context, Effort::Full);
        world.unseen.emptied = emptied;
        // A walk from `/` would spend the budget before it came to the home directory.
        world.walked = MAX_WALKED_ENTRIES - MAX_WALKED_IF_EMPTY;
        read(command, script, &mut world);

        let effects = world.findings.effects.into_iter();
        found.extend(effects.filter(|it| it.destroys_content() && listed.insert(key(it))));
    }
    found
}
