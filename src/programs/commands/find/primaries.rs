//! The words of `find`'s expression, GNU's and BSD's together.

use std::cmp::Ordering;

use super::expression::Expression;
use crate::programs::framework::common::posix_regex::{Dialect, Regex};
use crate::programs::framework::common::words::is_among;
use crate::value::{Arg, Pattern, Syntax, Text};
use crate::view::Kinds;

/// Those that change the tree, or run something that may.
const WRITING: &str = "-delete -exec -execdir -ok -okdir -fprint -fprint0 -fprintf -fls";

/// Those that take no value.
const PLAIN: &str = "-print -print0 -ls -prune -quit -true -false -empty -depth -d -follow -xdev \
    -mount -daystart -noleaf -warn -nowarn -ignore_readdir_race -noignore_readdir_race -nouser \
    -nogroup -readable -writable -executable -acl -sparse -xattr -help --help -version --version";

/// Those that take one, apart from `-newerXY`.
const VALUED: &str = "-name -iname -path -ipath -wholename -iwholename -regex -iregex -regextype \
    -type -xtype -maxdepth -mindepth -printf -files0-from -lname -ilname -amin -cmin -mmin -Bmin \
    -atime -ctime -mtime -Btime -newer -anewer -cnewer -mnewer -Bnewer -used -size -perm -user \
    -uid -group -gid -links -inum -samefile -fstype -context -flags -xattrname";

pub(super) fn takes_value(word: &str) -> bool {
    let is_time_pair = |pair: &str| pair.len() == 2 && pair.chars().all(|it| "aBcmt".contains(it));
    is_among(word, VALUED) || word.strip_prefix("-newer").is_some_and(is_time_pair)
}

pub(super) fn is_plain(word: &str) -> bool {
    is_among(word, PLAIN)
}

pub(super) fn may_write(arg: &Arg) -> bool {
    arg.may_start_with_dash() && WRITING.split(' ').any(|word| may_be(arg, word))
}

pub(super) fn may_be(arg: &Arg, word: &str) -> bool {
    arg.equals(&word.into()).is_possible()
}

/// Whether `find` may take it for a primary or an operator rather than a path.
pub(super) fn may_be_syntax(arg: &Arg) -> bool {
    arg.may_start_with_dash() && !arg.is("-") && !(arg.prefix().is_empty() && has_slash(arg))
        || arg.len() == 1 && ["(", ")", "!", ","].iter().any(|word| arg.is(word))
}

fn has_slash(text: &Text) -> bool {
    text.outline().contains(&b'/')
}

/// Whether it may be a primary that takes the arguments after it.
pub(super) fn may_take_arguments(arg: &Arg) -> bool {
    may_write(arg) || arg.as_str().map_or(may_be_syntax(arg), takes_value)
}

pub(super) fn pattern(source: &[u8], ignore_case: bool) -> Pattern {
    Pattern::new(source, Syntax { extended: false, ignore_case })
}

/// `-size`
pub(super) fn size(source: &[u8]) -> Option<Expression> {
    let (order, source) = match source {
        [b'+', rest @ ..] => (Ordering::Greater, rest),
        [b'-', rest @ ..] => (Ordering::Less, rest),
        _ => (Ordering::Equal, source),
    };
    let (digits, unit) = match source {
        [digits @ .., b'c'] => (digits, 1),
        [digits @ .., b'k'] => (digits, 1 << 10),
        [digits @ .., b'M'] => (digits, 1 << 20),
        [digits @ .., b'G'] => (digits, 1 << 30),
        [digits @ .., b'b'] | digits => (digits, 512),
    };
    Some(Expression::Size(order, str::from_utf8(digits).ok()?.parse().ok()?, unit))
}

/// The value of `-type`.
pub(super) fn kinds(letters: &[u8]) -> Kinds {
    let of_letter = |letter: &[u8]| match letter {
        b"f" => Kinds::FILE,
        b"d" => Kinds::DIR,
        b"l" => Kinds::LINK,
        _ => Kinds::SPECIAL,
    };
    let all = letters.split(|&byte| byte == b',').map(of_letter);
    all.fold(Kinds::NONE, |all, one| all | one)
}

/// `-regex`, under the `-regextype` called `flavor`.
pub(super) fn regex(source: &[u8], flavor: &str, ignore_case: bool) -> Option<Expression> {
    let (source, extended, gnu) = match flavor {
        "emacs" | "findutils-default" => (emacs_as_basic(source)?, false, true),
        "posix-basic" | "sed" => (source.to_vec(), false, true),
        "posix-extended" | "posix-egrep" | "egrep" => (source.to_vec(), true, true),
        "bsd-basic" => (source.to_vec(), false, false),
        "bsd-extended" => (source.to_vec(), true, false),
        _ => return None,
    };
    Some(Expression::PathRegex(Regex::new(&source, Dialect { extended, ignore_case, gnu })?.into()))
}

/// Emacs's `+` and `?` need no backslash. Whether it has intervals and classes depends on the version.
fn emacs_as_basic(mut rest: &[u8]) -> Option<Vec<u8>> {
    let mut basic = Vec::new();
    loop {
        let taken = match rest {
            [] => return Some(basic),
            [b'\\', b'{', ..] => return None,
            [b'\\', b'+' | b'?', ..] => {
                rest = &rest[1..];
                1
            }
            [b'\\', _, ..] => 2,
            [b'+' | b'?', ..] => {
                basic.push(b'\\');
                1
            }
            [b'[', inside @ ..] => {
                let first = 1 + usize::from(inside.starts_with(b"^"));
                let end = first + inside.get(first..)?.iter().position(|&byte| byte == b']')?;
                if inside[..end].contains(&b'[') {
                    return None;
                }
                end + 2
            }
            _ => 1,
        };
        let (piece, after) = rest.split_at_checked(taken)?;
        basic.extend_from_slice(piece);
        rest = after;
    }
}
