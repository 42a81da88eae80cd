//! `rename`. Perl's and util-linux's share the name, and either may be installed, so only the forms
//! are known that one of them acts on and the other leaves alone.

use Role::*;

use crate::programs::framework::common::posix_regex::{Dialect, Regex};
use crate::programs::{Call, Options, Outcome, Program, Stop, meanings, roles};
use crate::value::Arg;

pub(super) const RENAME: Program = Program {
    names: &["rename"],
    about: "`s/old/new/` with plain text, `.`, `^` and `$`; and `.old .new`",
    options: None,
    run: rename,
};

roles! {
    enum Role {
        DryRun,
    }
}

/// Those that are harmless in both, if they are known at all.
const OPTIONS: Options<Role> = Options::leading("-v --verbose, -f --force").with(meanings! {
    "-n --nono --no-act" => DryRun,
});

struct Substitution<'a> {
    pattern: Regex,
    replacement: &'a str,
    global: bool,
}

fn rename(call: &mut Call) -> Outcome {
    let parsed = OPTIONS.parse(call)?;
    let unknown = || Stop::code("rename's new names cannot be worked out beforehand");
    let mut files = parsed.operands.as_slice();
    let expression = take_word(&mut files).ok_or_else(unknown)?;
    let substitution = match is_extension(expression) {
        true => take_word(&mut files).and_then(|new| Substitution::of_extension(expression, new)),
        false => Substitution::of_perl(expression),
    };
    // Without files, Perl's reads their names from standard input.
    let has_files = files.iter().any(|file| !file.loose) || call.stdin().is_empty();
    let substitution = substitution.filter(|_| has_files).ok_or_else(unknown)?;
    for file in files.iter().filter(|_| !parsed.has(DryRun)) {
        // Versions of util-linux's differ in whether they look at the directory's part.
        let is_unsure = |old: &str| match is_extension(expression) {
            true => old.rsplit_once('/').is_some_and(|(start, _)| start.contains(expression)),
            false => old.contains(expression),
        };
        let old = file.as_str().filter(|old| !is_unsure(old)).ok_or_else(unknown)?;
        let new = substitution.apply(old).ok_or_else(unknown)?;
        if new != old {
            call.rename(file, &new.into());
        }
    }
    Ok(())
}

fn take_word<'a>(operands: &mut &'a [Arg]) -> Option<&'a str> {
    operands.split_off_first().filter(|word| !word.loose)?.as_str()
}

/// To Perl, such a word is a syntax error or a number.
fn is_extension(word: &str) -> bool {
    let name = word.strip_prefix('.').unwrap_or_default();
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

fn is_plain(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || " _-.,".contains(letter)
}

impl<'a> Substitution<'a> {
    fn of_extension(old: &str, new: &'a str) -> Option<Self> {
        Self::new(&format!("\\{old}"), new, "")
    }

    fn of_perl(expression: &'a str) -> Option<Self> {
        let (pattern, rest) = expression.strip_prefix("s/")?.split_once('/')?;
        let (replacement, flags) = rest.split_once('/')?;
        let inner = pattern.strip_prefix('^').unwrap_or(pattern);
        let inner = inner.strip_suffix('$').unwrap_or(inner).replace("\\.", ".");
        let is_simple = !pattern.is_empty() && inner.chars().all(is_plain);
        Self::new(pattern, replacement, flags).filter(|_| is_simple)
    }

    fn new(pattern: &str, replacement: &'a str, flags: &str) -> Option<Self> {
        if !replacement.chars().all(is_plain) || !flags.chars().all(|flag| "gi".contains(flag)) {
            return None;
        }
        let dialect = Dialect { extended: true, ignore_case: flags.contains('i'), gnu: false };
        let pattern = Regex::new(pattern.as_bytes(), dialect)?;
        Some(Self { pattern, replacement, global: flags.contains('g') })
    }

    fn apply(&self, old: &str) -> Option<String> {
        // Perl sees bytes, and has its own view of a newline.
        if !old.is_ascii() || old.contains('\n') {
            return None;
        }
        let mut matches = self.pattern.matches(old.as_bytes())?;
        matches.truncate(if self.global { usize::MAX } else { 1 });
        let mut new = old.to_owned();
        for found in matches.into_iter().rev() {
            new.replace_range(found.range, self.replacement);
        }
        Some(new)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{case, check};

    #[test]
    fn plain_substitutions_are_worked_out() {
        let known = |command, answer| case(command).analysis_only().check(answer);
        known("rename 's/\\.txt$/.md/' a.txt notes.md", "a.txt a.md");
        known("rename -v 's/T/_/gi' a.txt", "a.txt a._x_");
        known("rename .py .txt src/main.py", "src/main.py src/main.txt");
        known("rename -n s/a/b/ a.txt", "");
    }

    #[test]
    fn whatever_perl_could_run_is_unknown() {
        for words in ["unlink x", "'s/a/unlink/e'", "'s/a/@{[unlink]}/'", "'s/a/b/;unlink'"] {
            check(&format!("rename {words} a.txt"), "?code");
        }
        check("ls | rename s/a/b/", "?code");
    }
}
