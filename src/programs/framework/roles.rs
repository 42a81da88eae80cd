//! What options mean. An option is spelled once, in its table, and code asks for its role.

use std::marker::PhantomData;

use super::getopt::Entry;
use crate::programs::{Call, Parsed, Stop};
use crate::value::Text;

/// Roles that mean the same for any program. Reading the options acts on them at once, so a program
/// that changes its directory first, or may leave the file alone, needs a role of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Common {
    /// Its value is a file that is written.
    Overwrites,
    /// As [`Self::Overwrites`], where `-` stands for standard output.
    Outputs,
    /// It runs other code, so the answer is incomplete.
    RunsCode,
    /// It does something else that makes the answer incomplete.
    NotFollowed,
    /// It makes the program read standard input, as for the answer to a question.
    Prompts,
    /// It makes the program print what is not worked out.
    Prints,
    /// The entry is how BSD's version reads a spelling that the table also has without this mark.
    OnBsd,
    /// BSD's version may refuse it, and then prints nothing. For programs that only print.
    NotOnBsd,
}

/// The roles of a table that has none of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NoRole {}

impl Common {
    /// These take the lowest bits, which leaves room for 56 roles of a program's own.
    pub const BITS: u32 = 8;

    pub const fn bit(self) -> u64 {
        1 << self as u32
    }

    /// A common role fits a table of any type.
    pub const fn owner<R>(self) -> PhantomData<R> {
        PhantomData
    }
}

/// The options of a table that have roles. [`meanings!`] makes it.
pub(crate) struct Meanings<R> {
    /// Rows of options, each ended by `,;,`. One string needs one relocation when a process starts.
    pub rows: &'static str,
    /// The roles of each row.
    pub bits: &'static [u64],
    pub own: PhantomData<R>,
}

/// What code asks for: a role, or an array that stands for any of its roles.
pub(crate) trait Query<R>: Copy {
    fn fits(self, option: Entry) -> bool;
}

impl<R> Query<R> for Common {
    fn fits(self, option: Entry) -> bool {
        option.roles & self.bit() != 0
    }
}

impl<R, Q: Query<R>, const N: usize> Query<R> for [Q; N] {
    fn fits(self, option: Entry) -> bool {
        self.iter().any(|query| query.fits(option))
    }
}

/// Declares a program's own roles, or a family's, as an enum.
macro_rules! roles {
    ($(#[$about:meta])* $visible:vis enum $name:ident { $($(#[$note:meta])* $role:ident),+ $(,)? }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        $visible enum $name { $($(#[$note])* $role),+ }

        impl $name {
            $visible const fn bit(self) -> u64 {
                1 << ($crate::programs::Common::BITS + self as u32)
            }

            $visible const fn owner(self) -> std::marker::PhantomData<Self> {
                std::marker::PhantomData
            }
        }

        impl $crate::programs::framework::roles::Query<$name> for $name {
            fn fits(self, option: $crate::programs::framework::getopt::Entry) -> bool {
                option.roles & self.bit() != 0
            }
        }
    };
}

/// Gives options their roles, for [`Options::with`](super::getopt::Options::with). Each row has
/// options in the notation of a table, and the roles that all of them have.
macro_rules! meanings {
    ($($options:literal => $first:path $(| $more:path)*),+ $(,)?) => {
        $crate::programs::framework::roles::Meanings {
            rows: concat!($($options, ",;,"),+),
            bits: const { &[$($first.bit() $(| $more.bit())*),+] },
            // The array holds all roles to one type.
            own: [$($first.owner() $(, $more.owner())*),+][0],
        }
    };
}

pub(crate) use {meanings, roles};

/// Does what the common roles of the given options say.
pub(super) fn act(call: &mut Call, parsed: &Parsed) {
    for given in parsed.options.iter().filter(|given| given.has_role()) {
        if let Some(path) = &given.value
            && (given.is(Common::Overwrites) || given.is(Common::Outputs) && !path.is("-"))
        {
            call.write(path);
        }
        if given.is(Common::Prompts) {
            call.may_read_stdin();
        }
        if given.is(Common::Prints) {
            call.print(Text::any());
        }

        if given.is([Common::RunsCode, Common::NotFollowed]) {
            let does =
                if given.is(Common::RunsCode) { "runs other code" } else { "is not followed" };
            call.report(Stop::program(format!("{} {} {does}", call.name, given.option.name())));
        }
    }
}
