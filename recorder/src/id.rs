//! The short names by which people refer to what was recorded.

use std::fmt;
use std::str::FromStr;

use crate::error::Error;
use crate::text::show;

/// A conversation (`c3`), a turn (`t12`) or a step (`s40`). A store never gives one out twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Id {
    pub(crate) of: Of,
    pub(crate) number: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Of {
    Session,
    Turn,
    Step,
}

const LETTERS: [(char, Of); 3] = [('c', Of::Session), ('t', Of::Turn), ('s', Of::Step)];

impl Id {
    pub(crate) fn session(number: i64) -> Self {
        Self { of: Of::Session, number }
    }

    pub(crate) fn turn(number: i64) -> Self {
        Self { of: Of::Turn, number }
    }

    pub(crate) fn step(number: i64) -> Self {
        Self { of: Of::Step, number }
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let letter = LETTERS.iter().find(|pair| pair.1 == self.of).map_or('?', |pair| pair.0);
        f.pad(&format!("{letter}{}", self.number))
    }
}

impl FromStr for Id {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let lower = text.trim().to_lowercase();
        let read = |&(letter, of): &(char, Of)| {
            Some(Self { of, number: lower.strip_prefix(letter)?.parse().ok()? })
        };
        let wrong =
            || format!("{} is not an id such as t12 or s40; paths go after `--`", show(text));
        LETTERS.iter().find_map(read).ok_or_else(|| Error::new(wrong()))
    }
}

impl serde::Serialize for Id {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
