//! GNU's backups: `-b`, `--backup` and `-S`, shared by `cp`, `mv`, `ln` and `install`.

use super::transfer::Role::{self, BacksUp, Suffix};
use crate::programs::{Call, Parsed, Stop};
use crate::value::{Hole, Text};
use crate::view::{Follow, Kinds};

/// The longest name that a file system takes. The name of a backup is cut to fit.
const NAME_MAX: usize = 255;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Method {
    Simple,
    Numbered,
    /// Numbered if the file has such a backup already.
    Existing,
}

const METHODS: [(&str, Option<Method>); 8] = [
    ("none", None),
    ("off", None),
    ("simple", Some(Method::Simple)),
    ("never", Some(Method::Simple)),
    ("existing", Some(Method::Existing)),
    ("nil", Some(Method::Existing)),
    ("numbered", Some(Method::Numbered)),
    ("t", Some(Method::Numbered)),
];

pub(super) struct Backup {
    method: Method,
    suffix: Text,
    /// One file may be backed up any number of times.
    repeats: bool,
}

impl Backup {
    /// The backups that the options and the environment ask for, if any.
    pub fn of(call: &mut Call, parsed: &Parsed<Role>) -> Option<Self> {
        if !parsed.has([BacksUp, Suffix]) {
            return None;
        }
        let control = parsed.value(BacksUp).filter(|control| !control.is_empty()).map(Text::from);
        let control = control.or_else(|| call.setting("VERSION_CONTROL")).unwrap_or_default();
        let suffix = parsed.value(Suffix).map(Text::from);
        let suffix = suffix.or_else(|| call.setting("SIMPLE_BACKUP_SUFFIX"));

        let is_usable = |suffix: &Text| !suffix.is_empty() && !suffix.outline().contains(&b'/');
        let method = match control.as_str() {
            Some("") => Method::Existing,
            Some(start) => {
                let named = METHODS.iter().find(|(name, _)| name.starts_with(start));
                named?.1?
            }
            None => {
                let name = call.name;
                call.report(Stop::value(format!("{name}'s backups are only known at run time")));
                Method::Existing
            }
        };
        let suffix = suffix.filter(is_usable).unwrap_or_else(|| "~".into());
        let repeats = call.may_repeat() || parsed.operands.iter().any(|operand| operand.loose);
        Some(Self { method, suffix, repeats })
    }

    /// Backups that are always named by one suffix.
    pub fn simple(suffix: Text) -> Self {
        Self { method: Method::Simple, suffix, repeats: false }
    }

    /// Moves aside whatever is at `path`.
    pub fn make(&self, call: &mut Call, path: &Text) {
        if call.kinds(path, Follow::No) == Kinds::MISSING {
            return;
        }
        let path = path.without_end_slashes();
        for suffix in self.suffixes(call, &path) {
            let backup = path.plus(suffix);
            if backup.basename().len() >= NAME_MAX {
                call.report(Stop::value(format!("the name of the backup of {path} is cut short")));
            }
            call.rename(&path, &backup);
            // Coreutils 9.1 may put it in the working directory.
            if self.method == Method::Simple && !call.is_bsd() {
                call.rename(&path, &backup.basename());
            }
        }
    }

    fn suffixes(&self, call: &mut Call, path: &Text) -> Vec<Text> {
        if self.method == Method::Simple {
            return vec![self.suffix.clone()];
        }
        let numbered = |number: Text| Text::from(".~").plus(number).plus("~");
        let any_number = numbered(Hole::Digits.into());
        let Some(highest) = highest_numbers(call, path) else {
            return vec![self.suffix.clone(), any_number];
        };
        let suffix_after = |highest: u64| match (highest, self.method) {
            (0, Method::Existing) => self.suffix.clone(),
            _ if self.repeats => any_number.clone(),
            _ => numbered((u128::from(highest) + 1).to_string().into()),
        };
        highest.into_iter().map(suffix_after).collect()
    }
}

/// Each number that the last backup of `path` may have, with 0 for none.
fn highest_numbers(call: &mut Call, path: &Text) -> Option<Vec<u64>> {
    let name = path.basename();
    let start = name.plus(".~");
    let any_backup = start.plus(Hole::Digits).plus("~");
    let mut possible = vec![0];
    let mut highest_sure = 0;
    for entry in call.list(&path.dirname())? {
        if !entry.name.equals(&any_backup).is_possible() {
            continue;
        }
        let digits = entry.name.known()?.strip_prefix(start.known()?)?.strip_suffix(b"~")?;
        if digits.starts_with(b"0") || !digits.iter().all(u8::is_ascii_digit) {
            continue;
        }
        let number = str::from_utf8(digits).ok()?.parse().ok()?;
        possible.push(number);
        if !entry.kinds.may_be(Kinds::MISSING) {
            highest_sure = highest_sure.max(number);
        }
    }
    possible.retain(|&number| number >= highest_sure);
    Some(possible)
}

#[cfg(test)]
mod tests {
    use crate::testing::{case, check};

    #[test]
    fn only_what_is_there_is_backed_up() {
        check("cp -b a.txt b.txt", "b.txt b.txt~");
        check("cp -b a.txt new", "new");
        check("cp --backup=off a.txt b.txt", "b.txt");
        check("cp -b b.txt link.lnk", "link.lnk link.lnk~");
    }

    #[test]
    fn the_suffix_comes_from_the_option_or_the_environment() {
        check("mv -S .old a.txt b.txt", "a.txt b.txt b.txt.old");
        check("SIMPLE_BACKUP_SUFFIX=.bak ln -sb a.txt b.txt", "b.txt b.txt.bak");
        check("install -S x/y a.txt b.txt", "b.txt b.txt~");
    }

    #[test]
    fn numbers_go_on_from_the_highest() {
        check("VERSION_CONTROL=nu cp -b a.txt b.txt", "b.txt b.txt.~1~");
        let backups = "touch b.txt.~2~ b.txt.~9~ b.txt.~010~";
        case("cp -b a.txt b.txt").setup(backups).check("b.txt b.txt.~10~");
        case("cp --backup=never a.txt b.txt").setup(backups).check("b.txt b.txt~");
        check("cp --backup=t a.txt b.txt; cp -b c.txt b.txt", "b.txt b.txt~ b.txt.~1~ b.txt.~2~");
    }
}
