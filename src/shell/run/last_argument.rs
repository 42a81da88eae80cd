//! `$_`, as in `mkdir d && cd $_`. It is known only right after a plain command, and followed only
//! in a text that mentions it: it would keep states apart that are otherwise equal.

use crate::shell::Shell;
use crate::shell::builtins::{self, Builtin};
use crate::shell::dialect::Difference;
use crate::shell::state::{State, Value, Variable};
use crate::value::Arg;

/// No variable can have this name.
pub(in crate::shell) const KEY: &str = "$_";

pub(in crate::shell) fn is_mentioned(source: &[u8]) -> bool {
    memchr::memchr_iter(b'$', source)
        .any(|at| matches!(source[at + 1..], [b'_', ..] | [b'{', b'_', ..]))
}

impl Shell<'_, '_> {
    pub(in crate::shell) fn last_argument(&self) -> Value {
        match self.state.variables.visible.get(KEY).map(|variable| &variable.value) {
            Some(value @ Value::Scalar(_)) => value.clone(),
            _ => Value::Unknown,
        }
    }

    pub(super) fn remember_last_argument(&self, word: &Arg, args: &[Arg], ends: &mut [State]) {
        if !self.follows_last_argument {
            return;
        }
        let definitions = &self.state.definitions;
        let is_plain = word.as_str().is_some_and(|name| {
            !definitions.functions.contains_key(name.as_bytes())
                && matches!(builtins::find(name), None | Some(Builtin::Plain(_)))
        });
        let last = args.last().unwrap_or(word);
        // Bash cuts the subscript off a word that `unset` has used.
        let is_cut = word.is("unset") && (!last.is_tame() || last.outline().contains(&b'['));
        let is_known = is_plain
            && !is_cut
            && !last.loose
            && definitions.traps.is_empty()
            && !self.may(Difference::LacksLastArgument);
        for end in ends {
            let value = is_known.then(|| Variable::plain(Value::scalar(last.text.clone())));
            end.variables_mut().put(KEY, value);
        }
    }

    pub(super) fn forget_last_argument(&self, mut states: Vec<State>) -> Vec<State> {
        if self.follows_last_argument {
            states.iter_mut().for_each(State::forget_last_argument);
        }
        states
    }
}

impl State {
    pub(in crate::shell) fn forget_last_argument(&mut self) {
        if self.variables.visible.contains_key(KEY) {
            self.variables_mut().put(KEY, None);
        }
    }
}
