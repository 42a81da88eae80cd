//! Sources and a destination: how `cp`, `mv`, `ln` and `install` read their operands.

use Role::*;

use crate::programs::Common::Prompts;
use crate::programs::{Call, Parsed, roles};
use crate::value::{Arg, Text};
use crate::view::{Follow, Kinds};

roles! {
    /// The roles of the options of all four.
    pub(super) enum Role {
        /// Its value is the directory that the sources go into.
        IntoDirectory,
        /// The last operand is the new name, even if it is a directory.
        AsName,
        /// A symlink to a directory is a name too.
        LinkIsName,
        StripsSlashes,
        Force,
        NoClobber,
        /// It may leave a file, or undo `NoClobber`.
        Update,
        /// Its value, if it has one, says how backups are named.
        BacksUp,
        Suffix,
        Recursive,
        /// `cp -r`, which follows symlinks on macOS.
        OldRecursive,
        FollowsAll,
        FollowsNamed,
        FollowsNone,
        Preserves,
        /// A symlink at the destination may be replaced, not written through.
        MayReplaceLink,
        /// Whatever is at the destination is removed first.
        Replaces,
        ReplacesDirectory,
        HardLinks,
        Symlinks,
        Relative,
        Parents,
        MakesDirectories,
        AttributesOnly,
        Exchange,
        Strips,
        /// A file that is the same already is kept.
        Compares,
        /// BSD's `install` has the letter for something else.
        OtherToGnu,
    }
}

/// One source, and the exact path that it may end up at.
pub(super) struct Transfer {
    pub from: Arg,
    pub to: Text,
}

/// What the destination is taken for.
pub(super) enum Destination {
    /// The last operand: a directory to go into if it is one, and else the new name.
    Either(Follow),
    /// The last operand, as the new name.
    Name,
    /// The last operand, as the new name of each source in turn.
    NameOfEach,
    /// The last operand, as a directory.
    LastDirectory,
    Directory(Text),
}

impl Destination {
    /// By GNU's `-t` and `-T`. `follow` says whether a symlink to a directory counts as one.
    pub fn of(parsed: &Parsed<Role>, follow: Follow) -> Self {
        match parsed.value(IntoDirectory) {
            Some(directory) => Self::Directory(directory.into()),
            None if parsed.has(AsName) => Self::Name,
            None => Self::Either(follow),
        }
    }
}

pub(super) struct Layout {
    pub destination: Destination,
    /// The path that a source gets inside a directory.
    pub name: fn(&Text) -> Text,
    /// Whether a directory may come of it, so that the new name may end in a slash.
    pub makes_directories: bool,
    /// The directory that BSD's version takes an empty destination for.
    pub if_empty: Option<&'static str>,
}

impl Layout {
    pub fn new(destination: Destination) -> Self {
        Self { destination, name: last_name, makes_directories: false, if_empty: None }
    }

    /// Every way that the operands may be paired, judged by the tree before any of them is acted on.
    pub fn transfers(&self, call: &mut Call, mut sources: Vec<Arg>) -> Vec<Transfer> {
        let target = match &self.destination {
            Destination::Directory(directory) => directory.clone(),
            _ => match call.take_last(&mut sources) {
                Some(last) => last.text,
                None => return Vec::new(),
            },
        };
        let target = match self.if_empty {
            _ if !target.is_empty() => target,
            Some(directory) if call.is_bsd() => directory.into(),
            _ => return Vec::new(),
        };

        let sure = sources.iter().filter(|source| !source.loose).count();
        let has_slash = target.ends_with("/");
        let (as_directory, as_name) = match self.destination {
            Destination::Name | Destination::NameOfEach => (false, true),
            Destination::Either(follow) => {
                let kinds = call.kinds(&target, if has_slash { Follow::Yes } else { follow });
                // What is meant as a directory may have been made by something that is not known.
                let is_meant = (has_slash || sure > 1) && kinds.has(Kinds::MISSING);
                (kinds.may_be(Kinds::DIR) || is_meant, kinds != Kinds::DIR)
            }
            Destination::LastDirectory | Destination::Directory(_) => (true, false),
        };
        let mut transfers = Vec::new();
        for from in sources {
            let may_be_alone = sure == usize::from(!from.loose)
                || matches!(self.destination, Destination::NameOfEach);
            // With `-T`, a directory is backed up before the slash is found to be wrong.
            let is_named = !has_slash
                || self.may_make_directory(call, &from)
                || !as_directory && call.kinds(&target, Follow::Yes).may_be(Kinds::DIR);
            if as_name && may_be_alone && is_named {
                transfers.push(Transfer { from: from.clone(), to: target.clone() });
            }
            if as_directory && !from.is_empty() {
                transfers.push(Transfer { to: target.child((self.name)(&from)), from });
            }
        }
        transfers
    }

    fn may_make_directory(&self, call: &mut Call, source: &Text) -> bool {
        self.makes_directories && call.kinds(source, Follow::Yes).may_be(Kinds::DIR)
    }
}

/// The source's own name. What is in `..` goes straight into the directory, as with `.`.
pub(super) fn last_name(source: &Text) -> Text {
    let name = source.basename();
    if name.is("..") { ".".into() } else { name }
}

/// The operands, after GNU's `--strip-trailing-slashes`, which leaves the last one alone.
pub(super) fn stripped_operands(parsed: &Parsed<Role>) -> Vec<Arg> {
    let mut operands = parsed.operands.clone();
    if parsed.has(StripsSlashes) {
        let sources = operands.len().saturating_sub(usize::from(!parsed.has(IntoDirectory)));
        for source in &mut operands[..sources] {
            source.text = source.without_end_slashes();
        }
    }
    operands
}

/// Whether `-n` surely keeps the program from replacing `path`.
pub(super) fn is_spared(call: &mut Call, parsed: &Parsed<Role>, path: &Text) -> bool {
    parsed.latest([NoClobber, Force]) == Some(NoClobber)
        && !parsed.has(Update)
        && !parsed.has(Prompts)
        && call.kinds(path, Follow::No) == Kinds::FILE
        && call.all_known_so_far()
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    #[test]
    fn the_last_operand_is_a_directory_if_it_is_one() {
        check("cp a.txt out", "out/a.txt");
        check("cp a.txt liblink", "src/lib/a.txt");
        check("cp a.txt new", "new");
        check("cp a.txt b.txt c.txt", "");
        check("cp a.txt ''", "");
    }

    #[test]
    fn a_directory_that_the_command_makes_may_not_be_there() {
        check("mkdir d; cp a.txt d", "d d/a.txt");
        check("rmdir out; cp -r docs out", "out/");
    }

    #[test]
    fn options_settle_what_the_destination_is() {
        check("cp -vt out a.txt b.txt", "out/a.txt out/b.txt");
        check("mv -T docs out", "docs/ out/");
    }

    #[test]
    fn only_a_directory_takes_a_new_name_with_a_slash() {
        check("mv docs new/", "docs/ new/");
        check("cp a.txt new/", "new/a.txt");
    }
}
