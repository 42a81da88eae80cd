//! `getopts`. It is followed step by step while its place among the arguments is known.

use super::{not_followed, target, unknown_argument};
use crate::shell::Shell;
use crate::shell::dialect::Difference;
use crate::shell::state::{Nature, State, Value, Variable};
use crate::value::{Arg, Hole, Item, Text, Truth};

/// Holds the place, the OPTIND that goes with it, and the arguments. While it is absent, `getopts`
/// starts afresh. No variable can have this name.
pub(in crate::shell) const PROGRESS: &str = "$getopts";

/// The progress of a caller, which a function must not build on: dash keeps one for each call.
const OUTER: &str = "outer";

#[derive(Clone, Copy)]
struct Place {
    word: usize,
    /// Within a bundle such as `-ab`. The dash is at 0.
    letter: usize,
}

/// What one call finds.
struct Step {
    /// `None` once the options are used up.
    name: Option<u8>,
    value: Option<Text>,
    next: Place,
}

pub(super) fn getopts(shell: &mut Shell, by: &str, args: &[Arg]) -> Truth {
    let [letters, name, own @ ..] = args else { return Truth::No };
    let is_sure = !letters.loose && !name.loose && !letters.starts_with("-");
    let Some(letters) = letters.known().filter(|_| is_sure) else {
        return unknown_argument(shell, by);
    };
    let words: Vec<Item> = match own {
        [] => shell.state.arguments.to_vec(),
        own => own.iter().map(Arg::item).collect(),
    };
    shell.spend(words.len() / 8);

    let (found, values, status) =
        match place(shell, &words).and_then(|at| step(letters, &words, at)) {
            Some(step) => take(shell, step, words),
            None => {
                shell.set_text("OPTIND", Hole::Digits);
                let (mut found, mut values) = all_that_may_come(letters, &words);
                found.extend(kept(shell, &name.to_string()));
                values.extend(kept(shell, "OPTARG"));
                (found, values, Truth::Maybe)
            }
        };

    set_to_one_of(shell, by, "OPTARG", &values);
    match target(shell, by, name).filter(|target| target.index.is_none()) {
        Some(target) => set_to_one_of(shell, by, &target.name, &found),
        None => return Truth::Maybe,
    }
    status
}

fn place(shell: &Shell, words: &[Item]) -> Option<Place> {
    if shell.may(Difference::OwnGetopts) || words.iter().any(|word| word.loose) {
        return None;
    }

    let index = shell.variable("OPTIND").value;
    let Some(progress) = shell.state.variables.visible.get(PROGRESS) else {
        let is_fresh = index.candidates().iter().all(starts_afresh);
        return is_fresh.then_some(Place { word: 0, letter: 1 });
    };

    let items = progress.value.is_dense().then(|| progress.value.items())?;
    let [word, letter, own_index, own_words @ ..] = items.as_slice() else { return None };
    let number = |item: &Item| item.text.as_str()?.parse().ok();
    let is_current = own_words == words && index == Value::scalar(&own_index.text);
    is_current.then_some(Place { word: number(word)?, letter: number(letter)? })
}

fn starts_afresh(index: &Value) -> bool {
    matches!(index, Value::Scalar(text) if text.is("1") || text.is("0")) || *index == Value::Unset
}

/// `None` if the word at that place is not known well enough.
fn step(letters: &[u8], words: &[Item], at: Place) -> Option<Step> {
    let start_of = |word| Place { word, letter: 1 };
    let end = |word| Some(Step { name: None, value: None, next: start_of(word) });
    let bundle = match words.get(at.word).map(|word| &word.text) {
        Some(word) if word.is("--") => return end(at.word + 1),
        Some(word) if word.may_start_with_dash() && !word.is("-") => word.known()?,
        _ => return end(at.word),
    };

    let (&letter, rest) = bundle.get(at.letter..)?.split_first()?;
    let next =
        if rest.is_empty() { start_of(at.word + 1) } else { Place { letter: at.letter + 1, ..at } };
    let is_silent = letters.starts_with(b":");
    let fault = |name: u8| Step {
        name: Some(if is_silent { name } else { b'?' }),
        value: is_silent.then(|| vec![letter].into()),
        next,
    };

    let (value, next) = match (takes_value(letters, letter), words.get(at.word + 1)) {
        (None, _) => return Some(fault(b'?')),
        (Some(false), _) => (None, next),
        (Some(true), _) if !rest.is_empty() => (Some(rest.into()), start_of(at.word + 1)),
        (Some(true), Some(value)) => (Some(value.text.clone()), start_of(at.word + 2)),
        (Some(true), None) => return Some(fault(b':')),
    };
    Some(Step { name: Some(letter), value, next })
}

/// `None` if the letter is no option.
fn takes_value(letters: &[u8], letter: u8) -> Option<bool> {
    let at = letters.iter().position(|own| *own == letter && letter != b':')?;
    Some(letters.get(at + 1) == Some(&b':'))
}

/// Moves on, and gives what the name and OPTARG may be, and the status.
fn take(shell: &mut Shell, step: Step, words: Vec<Item>) -> (Vec<Value>, Vec<Value>, Truth) {
    let Step { name, value, next } = step;
    let differs = shell.may(Difference::OtherGetopts);
    let index: Text = match next.letter > 1 && differs {
        true => Hole::Digits.into(),
        false => (next.word + 1).to_string().into(),
    };
    shell.set_text("OPTIND", &index);

    if name.is_some() {
        let place = [next.word.to_string().into(), next.letter.to_string().into(), index];
        let progress = Value::list(place.into_iter().map(Item::sure).chain(words).collect());
        shell.state.set_progress(Some(progress));
    } else {
        shell.state.set_progress(Some(Value::Unknown));
    }

    let values = match value {
        Some(value) => vec![Value::scalar(value)],
        None if differs => {
            [Value::Unset, Value::scalar("")].into_iter().chain(kept(shell, "OPTARG")).collect()
        }
        None => vec![Value::Unset],
    };
    (vec![Value::scalar(vec![name.unwrap_or(b'?')])], values, name.is_some().into())
}

/// Any of the options, and any of the arguments that could be a value.
fn all_that_may_come(letters: &[u8], words: &[Item]) -> (Vec<Value>, Vec<Value>) {
    let (mut found, mut values) = (vec![Value::scalar("?")], vec![Value::Unset, Value::scalar("")]);
    let are_sure = words.iter().all(|word| !word.loose);

    for (index, word) in words.iter().enumerate() {
        if !word.text.may_start_with_dash() {
            continue;
        }
        let Some(bundle) = word.text.known().filter(|_| are_sure) else {
            return (vec![Value::Unknown], vec![Value::Unknown]);
        };

        for (at, &letter) in bundle.iter().enumerate().skip(1) {
            let takes_value = takes_value(letters, letter);
            found.push(Value::scalar(vec![if takes_value.is_some() { letter } else { b'?' }]));

            let attached = Some(Text::from(&bundle[at + 1..])).filter(|rest| !rest.is_empty());
            match (takes_value, attached.or_else(|| Some(words.get(index + 1)?.text.clone()))) {
                (Some(false), _) => continue,
                (Some(true), Some(value)) => values.push(Value::scalar(value)),
                _ => {
                    found.push(Value::scalar(":"));
                    values.push(Value::scalar(vec![letter]));
                }
            }
            if takes_value.is_some() {
                break;
            }
        }
    }
    (found, values)
}

/// The old value, where a shell may leave it.
fn kept(shell: &Shell, name: &str) -> Option<Value> {
    let old = shell.variable(name).value;
    (shell.may(Difference::OtherGetopts) && old != Value::Unknown).then_some(old)
}

fn set_to_one_of(shell: &mut Shell, by: &str, name: &str, values: &[Value]) {
    let variable = shell.variable(name);
    if variable.nature != Nature::Plain || variable.value.is_array() {
        not_followed(shell, &format!("{by}, with the attributes of {name},"));
    }
    shell.set_value(name, Value::join(values, false));
}

impl State {
    fn progress(&self) -> Option<&Value> {
        self.variables.visible.get(PROGRESS).map(|progress| &progress.value)
    }

    fn set_progress(&mut self, progress: Option<Value>) {
        if self.progress() != progress.as_ref() {
            self.variables_mut().put(PROGRESS, progress.map(Variable::plain));
        }
    }

    /// For when OPTIND gets this value.
    pub(in crate::shell) fn move_getopts(&mut self, index: &Value) {
        self.set_progress((!starts_afresh(index)).then_some(Value::Unknown));
    }

    /// For when the arguments are set anew, after which dash starts over.
    pub(in crate::shell) fn disturb_getopts(&mut self) {
        self.set_progress(self.progress().map(|_| Value::Unknown));
    }

    pub(in crate::shell) fn suspend_getopts(&mut self) {
        self.set_progress(self.progress().map(|_| Value::scalar(OUTER)));
    }

    /// After a function that has left `getopts` alone, its caller goes on where it was.
    pub(in crate::shell) fn resume_getopts(&mut self, caller: &Self) {
        let is_untouched = match self.progress() {
            None => caller.progress().is_none(),
            Some(progress) => *progress == Value::scalar(OUTER),
        };
        self.set_progress(if is_untouched {
            caller.progress().cloned()
        } else {
            Some(Value::Unknown)
        });
    }
}
