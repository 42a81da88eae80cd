//! The patch that `git apply` takes. What a patch cannot hold is in comments, which git passes over.

use std::io::{self, Write};
use std::path::Path;

use super::readable::NO_NEWLINE;
use super::{Changeset, File};
use crate::compare::Comparison;
use crate::model::State;
use crate::model::bytes;

const PLAIN: u32 = 0o100644;
const LINK: u32 = 0o120000;

/// git knows only whether a file's owner may run it.
pub(super) fn git_mode(state: &State) -> Option<u32> {
    match state {
        State::File(file) => Some(if file.mode & 0o100 == 0 { PLAIN } else { 0o100755 }),
        State::Link(..) => Some(LINK),
        _ => None,
    }
}

/// A path with its prefix, in git's quoting.
fn quote(prefix: &str, path: &[u8]) -> String {
    let mut text = prefix.to_owned();
    for &byte in path {
        match b"\x07\x08\t\n\x0b\x0c\r\"\\"
            .iter()
            .zip("abtnvfr\"\\".chars())
            .find(|it| *it.0 == byte)
        {
            Some((_, letter)) => text.extend(['\\', letter]),
            None if (b' '..=b'~').contains(&byte) => text.push(byte.into()),
            None => text += &format!("\\{byte:03o}"),
        }
    }
    // git 2.39 cannot read a directory that ends in a space, unless it is quoted.
    if text.contains('\\') || text.contains(" /") { format!("\"{text}\"") } else { text }
}

impl Changeset<'_> {
    pub fn write_patch(&self, patch: &mut dyn Write) -> io::Result<()> {
        for notice in &self.notices {
            writeln!(patch, "# {notice}")?;
        }
        for file in &self.files {
            let text = self.comparison(file)?.map(|comparison| self.sections(file, &comparison));
            let (notes, text) = (file.notes().join("; "), text.unwrap_or_default());
            let name = self.name(file);
            if !file.is_in_patch() {
                writeln!(patch, "# {name} ({}) is not in this patch: {notes}", file.change())?;
                for line in text.split_inclusive(|&byte| byte == b'\n') {
                    patch.write_all(&[b"# ", line].concat())?;
                }
                continue;
            }
            let modes = [&file.edit.before, &file.edit.after].map(|it| it.file().map(|it| it.mode));
            let is_beyond_git =
                matches!(modes, [Some(old), Some(new)] if (old ^ new) & !0o111 != 0);
            if is_beyond_git || text.is_empty() || !file.edit.stretches.is_empty() {
                writeln!(patch, "# {name}: {notes}")?;
            }
            patch.write_all(&text)?;
        }
        Ok(())
    }

    fn sections(&self, file: &File, comparison: &Comparison) -> Vec<u8> {
        let mut text = Vec::new();
        let relative = |path| bytes(Path::strip_prefix(path, self.root()).unwrap_or(path));
        let paths = file.paths().map(relative).map(|it| it.strip_prefix(b"/").unwrap_or(it));
        let likeness = file.edit.from.as_ref().map(|from| from.1);
        match [&file.edit.before, &file.edit.after].map(git_mode) {
            // A patch cannot change a type, so one goes and the other comes.
            [Some(old), Some(new)] if (old == LINK) != (new == LINK) => {
                let [was, is] = [true, false].map(|is_old| comparison.with_reverted(|_| is_old));
                section(
                    &mut text,
                    paths,
                    [Some(old), None],
                    None,
                    &Comparison::new(was, Vec::new()),
                );
                section(
                    &mut text,
                    paths,
                    [None, Some(new)],
                    None,
                    &Comparison::new(Vec::new(), is),
                );
            }
            modes => section(&mut text, paths, modes, likeness, comparison),
        }
        text
    }
}

fn section(
    text: &mut Vec<u8>,
    [old, new]: [&[u8]; 2],
    modes: [Option<u32>; 2],
    likeness: Option<usize>,
    comparison: &Comparison,
) {
    let mut head = match modes {
        [None, Some(mode)] => format!("new file mode {mode:o}\n"),
        [Some(PLAIN), None] => format!("deleted file mode {PLAIN:o}\n"),
        // Without the second line, `git apply -R` (2.47) brings it back as a plain file.
        [Some(mode), None] => format!("deleted file mode {mode:o}\nnew mode {mode:o}\n"),
        // Unless git is told that a symlink moves away, it refuses a directory in its place.
        [Some(old), Some(new)] if old != new || old == LINK && likeness.is_some() => {
            format!("old mode {old:o}\nnew mode {new:o}\n")
        }
        _ => String::new(),
    };
    if let Some(percent) = likeness {
        let [old, new] = [old, new].map(|path| quote("", path));
        head += &format!("similarity index {percent}%\nrename from {old}\nrename to {new}\n");
    }
    let names = [quote("a/", old), quote("b/", new)];
    if !comparison.hunks.is_empty() {
        for ((sign, name), mode) in ["---", "+++"].iter().zip(&names).zip(modes) {
            let name = if mode.is_some() { name } else { "/dev/null" };
            // The tab tells where a name with spaces ends.
            head += &format!("{sign} {name}{}\n", if name.contains(' ') { "\t" } else { "" });
        }
    }
    if !head.is_empty() {
        text.extend(format!("diff --git {}\n{head}", names.join(" ")).bytes());
    }
    for hunk in &comparison.hunks {
        text.extend(format!("{}\n", hunk.header()).bytes());
        for (sign, line) in comparison.lines(hunk) {
            text.push(sign.letter() as u8);
            text.extend(line);
            if !line.ends_with(b"\n") {
                text.extend(format!("\n{NO_NEWLINE}\n").bytes());
            }
        }
    }
}
