//! A search, and what its expression makes of one entry.

use std::cmp::Ordering;

use super::walk::Entry;
use crate::programs::Call;
use crate::programs::framework::common::posix_regex::Regex;
use crate::value::{Arg, Pattern, Text, Truth};
use crate::view::{Follow, Kinds};
use crate::work;

/// Which symlinks a search follows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Links {
    #[default]
    None,
    Starts,
    All,
}

#[derive(Default)]
pub(super) struct Search {
    pub starts: Vec<Text>,
    pub links: Links,
    pub min_depth: usize,
    pub max_depth: Option<usize>,
    /// [`Expression::Prune`] has no effect, or may have none.
    pub ignores_prune: bool,
    /// It may leave out entries for reasons that are not followed.
    pub may_skip: bool,
    /// What it finds depends on more than each directory's listing at the time it was entered.
    pub looks_inside: bool,
    pub expression: Expression,
    pub actions: Vec<Action>,
}

pub(super) enum Expression {
    Constant(Truth),
    Not(Box<Self>),
    All(Vec<Self>),
    Any(Vec<Self>),
    /// Evaluates all, and has the value of the last. GNU's version may reorder them first.
    Sequence(Vec<Self>),
    Name(Pattern),
    Path(Pattern),
    NameRegex(Box<Regex>),
    PathRegex(Box<Regex>),
    Kind(Kinds),
    /// What a symlink leads to, or the symlink itself if it is broken.
    TargetKind(Kinds),
    /// A file's size, rounded up to units, compared with a count of them.
    Size(Ordering, usize, usize),
    Empty,
    Prune,
    /// The action with this index, and its value.
    Act(usize, Truth),
}

impl Default for Expression {
    fn default() -> Self {
        Self::Constant(Truth::Yes)
    }
}

/// Makes the text that stands for an entry from a format or an argument.
pub(super) type Fill = fn(&Text, &Entry) -> Text;

pub(super) enum Action {
    Print(Text, Fill),
    Delete,
    Run(Command),
}

pub(super) struct Command {
    pub argv: Vec<Arg>,
    pub fill: Fill,
    /// The argument that is repeated for many entries. Without one, each entry gets a run.
    pub batch_at: Option<usize>,
    /// It runs in the entry's directory.
    pub in_directory: bool,
}

/// What an expression does with one entry.
#[derive(Default)]
pub(super) struct Verdict {
    pub prunes: Truth,
    /// Each action that may be reached.
    pub actions: Vec<(usize, Truth)>,
}

impl Search {
    pub fn add_action(&mut self, action: Action, value: Truth) -> Expression {
        self.actions.push(action);
        Expression::Act(self.actions.len() - 1, value)
    }
}

impl Expression {
    pub const MAYBE: Self = Self::Constant(Truth::Maybe);

    /// Its value if it is evaluated. Whether it is, is `reached`.
    pub(super) fn evaluate(
        &self,
        call: &mut Call,
        entry: &Entry,
        reached: Truth,
        verdict: &mut Verdict,
    ) -> Truth {
        if !work::afford(work::SCANNED_BYTE) || reached == Truth::No {
            return Truth::Maybe;
        }
        match self {
            Self::Constant(value) => *value,
            Self::Not(inner) => !inner.evaluate(call, entry, reached, verdict),
            Self::All(parts) => parts.iter().fold(Truth::Yes, |so_far, part| {
                so_far.and(part.evaluate(call, entry, reached.and(so_far), verdict))
            }),
            Self::Any(parts) => parts.iter().fold(Truth::No, |so_far, part| {
                so_far.or(part.evaluate(call, entry, reached.and(!so_far), verdict))
            }),
            Self::Sequence(parts) => {
                let values = parts.iter().map(|it| it.evaluate(call, entry, reached, verdict));
                values.reduce(Truth::join).unwrap_or(Truth::Yes)
            }
            Self::Name(pattern) => pattern.matches(&entry.path.basename()),
            Self::Path(pattern) => pattern.matches(&entry.path),
            Self::NameRegex(regex) => on_one_line(&entry.path.basename(), |it| regex.is_match(it)),
            Self::PathRegex(regex) => on_one_line(&entry.path, |it| regex.matches_whole(it)),
            Self::Kind(kinds) => match entry.kinds.is(*kinds) {
                // The view does not tell a FIFO from a device.
                Truth::Yes if entry.kinds.has(Kinds::SPECIAL) => Truth::Maybe,
                value => value,
            },
            Self::TargetKind(kinds) if entry.kinds.may_be(Kinds::LINK) => {
                let target = call.kinds(&entry.path, Follow::Yes);
                let if_broken = if target.has(Kinds::MISSING) { Kinds::LINK } else { Kinds::NONE };
                (target.without(Kinds::MISSING) | if_broken).is(*kinds).and(Truth::Maybe)
            }
            Self::TargetKind(kinds) => Self::Kind(*kinds).evaluate(call, entry, reached, verdict),
            Self::Size(order, count, unit) => of_contents(call, entry, |text| {
                let Some(size) = text.known().map(<[u8]>::len) else { return Truth::Maybe };
                // The BSD version does not round to the larger units.
                let unrounded = size.cmp(&count.saturating_mul(*unit)) == *order;
                Truth::from(size.div_ceil(*unit).cmp(count) == *order).join(unrounded.into())
            }),
            Self::Empty => is_empty(call, entry),
            Self::Prune => {
                verdict.prunes = verdict.prunes.or(reached);
                Truth::Yes
            }
            Self::Act(index, value) => {
                verdict.actions.push((*index, reached));
                *value
            }
        }
    }
}

/// Dialects differ in what matches a newline.
fn on_one_line(subject: &Text, test: impl FnOnce(&[u8]) -> Truth) -> Truth {
    subject.known().filter(|bytes| !bytes.contains(&b'\n')).map_or(Truth::Maybe, test)
}

fn is_empty(call: &mut Call, entry: &Entry) -> Truth {
    if entry.kinds == Kinds::DIR {
        let Some(inside) = call.list(&entry.path) else { return Truth::Maybe };
        return inside.iter().fold(Truth::Yes, |empty, it| empty.and(!it.kinds.exists()));
    }
    if entry.kinds == Kinds::FILE {
        return of_contents(call, entry, |text| text.equals(&Text::default()));
    }
    entry.kinds.is(Kinds::FILE | Kinds::DIR).and(Truth::Maybe)
}

fn of_contents(call: &mut Call, entry: &Entry, test: impl Fn(&Text) -> Truth) -> Truth {
    let versions = if entry.kinds == Kinds::FILE { call.contents(&entry.path) } else { Vec::new() };
    versions.iter().map(test).reduce(Truth::join).unwrap_or(Truth::Maybe)
}
