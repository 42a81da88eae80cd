//! The numbers of the journal's rows, and the short names by which people refer to some of them.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::base::error::{Error, ErrorKind};
use crate::base::text::show;

macro_rules! numbers {
    ($($name:ident),+) => {$(
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[derive(Serialize, Deserialize)]
        pub(crate) struct $name(pub i64);
    )+};
}

// Each kind counts up with time.
numbers!(WorkspaceId, SessionId, TurnId, CallId, StepId, ChangeId);

/// A conversation (`c3`), a turn (`t12`) or a step (`s40`). A store never gives one out twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Id(pub(crate) Of);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Of {
    Session(SessionId),
    Turn(TurnId),
    Step(StepId),
}

impl Id {
    pub(crate) fn session(id: SessionId) -> Self {
        Self(Of::Session(id))
    }

    pub(crate) fn turn(id: TurnId) -> Self {
        Self(Of::Turn(id))
    }

    pub(crate) fn step(id: StepId) -> Self {
        Self(Of::Step(id))
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&match self.0 {
            Of::Session(SessionId(number)) => format!("c{number}"),
            Of::Turn(TurnId(number)) => format!("t{number}"),
            Of::Step(StepId(number)) => format!("s{number}"),
        })
    }
}

impl FromStr for Id {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let lower = text.trim().to_lowercase();
        match lower.split_at_checked(1).map(|(letter, digits)| (letter, digits.parse())) {
            Some(("c", Ok(number))) => Ok(Self::session(SessionId(number))),
            Some(("t", Ok(number))) => Ok(Self::turn(TurnId(number))),
            Some(("s", Ok(number))) => Ok(Self::step(StepId(number))),
            _ => {
                Err(ErrorKind::Input
                    .error(format!("{} is not an id such as t12 or s40", show(text))))
            }
        }
    }
}

impl Serialize for Id {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Id {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        String::deserialize(input)?.parse().map_err(serde::de::Error::custom)
    }
}
