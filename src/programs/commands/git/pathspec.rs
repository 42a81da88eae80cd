//! Pathspecs, widened to what is easy to match. git reads them as text: `..` ignores symlinks.

use super::Git;
use super::repository::locate;
use crate::programs::Outcome;
use crate::value::{Arg, Pattern, Syntax, Text};

/// The default is the whole work tree.
#[derive(Default)]
pub(super) struct Pathspec {
    /// All that matches is at or below this path from the top. Empty for the top itself.
    pub base: Vec<u8>,
    /// The whole path, if it has wildcards.
    glob: Option<(Vec<u8>, Pattern)>,
    /// Nothing follows `base`, not even a slash.
    ends_in_name: bool,
}

pub(super) fn is_within(path: &[u8], directory: &[u8]) -> bool {
    let rest = path.strip_prefix(directory);
    directory.is_empty() || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(b"/"))
}

impl Pathspec {
    pub fn matches(&self, path: &[u8]) -> bool {
        is_within(path, &self.base)
            && self.glob.as_ref().is_none_or(|(written, pattern)| {
                is_within(path, written) || pattern.matches_bytes(path).is_possible()
            })
    }

    /// What the pathspec surely starts with, once git has spelled it from the top.
    pub fn plain_start(&self) -> Vec<u8> {
        let slash = if self.ends_in_name || self.base.is_empty() { "" } else { "/" };
        [&self.base, slash.as_bytes()].concat()
    }

    /// `None` for what is not followed.
    fn new(written: &[u8], root: &[u8], prefix: &[u8]) -> Option<Self> {
        let (start, rest) = match written {
            [b':', b'/', b'!' | b'^' | b':', ..] => return None,
            [b':', b'/', rest @ ..] => (&[][..], rest),
            [b':', ..] => return None,
            [b'/', ..] if is_within(written, root) => (&[][..], written.strip_prefix(root)?),
            [b'/', ..] => return None,
            _ => (prefix, written),
        };
        let mut names = Vec::new();
        for name in start.split(|&byte| byte == b'/').chain(rest.split(|&byte| byte == b'/')) {
            match name {
                b"" | b"." => {}
                b".." => drop(names.pop()?),
                _ => names.push(name),
            }
        }
        let is_plain = |name: &&[u8]| !name.iter().any(|byte| b"*?[\\".contains(byte));
        let plain: Vec<&[u8]> = names.iter().copied().take_while(is_plain).collect();
        let glob = (plain.len() < names.len()).then(|| {
            let whole = names.join(&b'/');
            // Wildcards in the name of the current directory are not wildcards to git.
            let source = if is_plain(&start) { &whole[..] } else { b"*" };
            let pattern = Pattern::new(source, Syntax { extended: false, ignore_case: false });
            (whole, pattern)
        });
        let last = rest.rsplit(|&byte| byte == b'/').next();
        let ends_in_name = glob.is_none() && !matches!(last, Some(b"" | b"." | b".."));
        Some(Self { base: plain.join(&b'/'), glob, ends_in_name })
    }
}

pub(super) fn is_exclusion(text: &Text) -> bool {
    [":!", ":^", ":(exclude)"].iter().any(|magic| text.starts_with(magic))
}

impl Git<'_, '_, '_> {
    /// The current directory, from the top of the work tree.
    pub fn prefix(&mut self) -> Outcome<Vec<u8>> {
        let (root, here) = (self.root()?, locate(self.call, &".".into())?);
        let below = here.names().skip(root.names().count());
        let names: Vec<&[u8]> = below.filter(|_| here.is_within(root.as_bytes())).collect();
        Ok(names.join(&b'/'))
    }

    /// A superset of what the operands select. Exclusions alone select from the whole tree.
    pub fn pathspecs(&mut self, operands: &[Arg]) -> Outcome<Vec<Pathspec>> {
        let (root, prefix) = (self.root()?, self.prefix()?);
        let (exclusions, wanted): (Vec<&Arg>, Vec<&Arg>) =
            operands.iter().partition(|arg| is_exclusion(arg));
        if !exclusions.is_empty() && wanted.iter().all(|arg| arg.loose) {
            return Ok(vec![Pathspec::default()]);
        }
        let read = |arg: &Arg| Pathspec::new(arg.known()?, root.as_bytes(), &prefix);
        Ok(wanted.into_iter().map(|arg| read(arg).unwrap_or_default()).collect())
    }
}
