//! The options of `set` and `shopt` that bear on what a command changes.

use crate::shell::dialect::{Dialect, Difference};
use crate::value::Truth;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::shell) enum Opt {
    AllExport,
    BraceExpand,
    DotGlob,
    ErrExit,
    ExtGlob,
    FailGlob,
    GlobStar,
    LastPipe,
    NoCaseGlob,
    NoCaseMatch,
    NoGlob,
    NoUnset,
    NullGlob,
    Physical,
    PipeFail,
    XpgEcho,
}

/// What an rc file may have turned on, or zsh has on from the start.
const UP_TO_THE_USER: [Opt; 10] = [
    Opt::DotGlob,
    Opt::ExtGlob,
    Opt::GlobStar,
    Opt::LastPipe,
    Opt::NoCaseGlob,
    Opt::NoCaseMatch,
    Opt::NullGlob,
    Opt::Physical,
    Opt::PipeFail,
    Opt::XpgEcho,
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::shell) struct Options([Truth; Opt::XpgEcho as usize + 1]);

impl Options {
    pub fn new(dialect: Dialect) -> Self {
        let mut options = Self([Truth::No; _]);
        options.set(Opt::BraceExpand, Truth::Yes);

        let unsure: [(Difference, &[Opt]); 3] = [
            (Difference::StartsAsUserLeftIt, &UP_TO_THE_USER),
            (Difference::LacksBraces, &[Opt::BraceExpand]),
            (Difference::EchoReadsEscapes, &[Opt::XpgEcho]),
        ];
        for (_, own) in unsure.into_iter().filter(|(difference, _)| dialect.has(*difference)) {
            own.iter().for_each(|&option| options.set(option, Truth::Maybe));
        }
        options
    }

    pub fn get(self, option: Opt) -> Truth {
        self.0[option as usize]
    }

    pub fn set(&mut self, option: Opt, value: Truth) {
        self.0[option as usize] = value;
    }

    pub fn join(self, other: Self) -> Self {
        Self(std::array::from_fn(|index| self.0[index].join(other.0[index])))
    }
}
