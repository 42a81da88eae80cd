//! Finds the files that a unified, context, normal or git diff names.
//!
//! Only well-formed unified hunks are passed over. Any other line that looks like a header counts
//! as one, so a doubt adds names and never loses one.

use std::iter::Peekable;

use super::names::{self, Reader};
use crate::limits::{MAX_PATH_BYTES, REREAD_BYTES_PER_STEP};
use crate::programs::{Call, Outcome, Stop};
use crate::value::Text;

/// The headers of one file's changes.
#[derive(Clone, Default)]
pub(super) struct Section {
    /// As written, with any `a/` and `b/`.
    pub names: Vec<Vec<u8>>,
    /// From the lines of a rename or a copy, which have no `a/` or `b/`.
    pub bare_names: Vec<Vec<u8>>,
    pub is_git: bool,
    /// A symlink or a submodule may come of it.
    pub has_odd_mode: bool,
    pub is_ed_script: bool,
    /// The old side, and the new, may be no file at all.
    absent: [bool; 2],
    has_hunk: bool,
}

impl Section {
    pub fn removes(&self, reversed: bool) -> bool {
        self.absent[usize::from(!reversed)]
    }

    /// Whether it only changes a file that is there already.
    pub fn only_edits(&self) -> bool {
        self.absent == [false; 2] && self.bare_names.is_empty()
    }

    /// Its names under `-p count`.
    pub fn stripped(&self, count: usize) -> Vec<Text> {
        let full = self.names.iter().filter_map(|name| names::strip(name, count));
        let bare = self.bare_names.iter().filter_map(|it| names::strip(it, count.max(1) - 1));
        let mut all: Vec<Text> = full.chain(bare).map(Text::from).collect();
        all.sort_unstable();
        all.dedup();
        all
    }

    fn add_header(&mut self, rest: &[u8], side: usize, reader: Reader) {
        // `diff -N` dates a missing file at the start of 1970, in local time.
        let says = |year: &[u8]| memchr::memmem::find(rest, year).is_some();
        let names = names::in_header(rest, reader);
        let is_null = names.iter().any(|name| name == b"/dev/null");
        self.absent[side] |= is_null || says(b"1970") || says(b"1969");
        if !is_null {
            self.names.extend(names);
        }
    }

    /// Reads one of the lines that git puts after `diff --git`, if it is one.
    fn add_git_header(&mut self, line: &[u8]) -> bool {
        let after = |starts: &[&str]| starts.iter().find_map(|it| line.strip_prefix(it.as_bytes()));
        if let Some(name) = after(&["rename from ", "rename to ", "rename old ", "rename new "]) {
            self.bare_names.push(names::whole(name));
            self.absent = [true; 2];
        } else if let Some(name) = after(&["copy from ", "copy to "]) {
            self.bare_names.push(names::whole(name));
            self.absent[0] = true;
        } else if let Some(mode) =
            after(&["new file mode ", "deleted file mode ", "old mode ", "new mode "])
        {
            self.absent[0] |= line.starts_with(b"new file");
            self.absent[1] |= line.starts_with(b"deleted");
            self.has_odd_mode |= !mode.starts_with(b"100");
        } else if let Some(rest) = after(&["index "]) {
            let mode = rest.split(|&byte| byte == b' ').nth(1);
            self.has_odd_mode |= mode.is_some_and(|mode| !mode.starts_with(b"100"));
        } else {
            return after(&["similarity index ", "dissimilarity index "]).is_some();
        }
        true
    }
}

/// Cuts a patch into its files. Without `knows_unified`, unified hunks are text like any other.
pub(super) fn sections(
    call: &mut Call,
    patch: &[u8],
    reader: Reader,
    knows_unified: bool,
) -> Outcome<Vec<Section>> {
    if !call.spend(patch.len() / REREAD_BYTES_PER_STEP) {
        return Err(Stop::Done);
    }
    let mut done = Vec::new();
    let mut section = Section::default();
    let mut lines = patch.split(|&byte| byte == b'\n').peekable();
    while let Some(raw) = lines.next() {
        let raw = raw.split(|&byte| byte == 0).next().unwrap_or(raw);
        let raw = raw.strip_suffix(b"\r").unwrap_or(raw);
        let line = if reader == Reader::Patch { unindented(raw) } else { raw };
        if let Some(ranges) = unified_ranges(line) {
            section.has_hunk = true;
            for (absent, (start, count)) in section.absent.iter_mut().zip(ranges) {
                *absent |= start == 0 || count == 0;
            }
            if knows_unified && line.len() == raw.len() {
                skip_hunk(&mut lines, ranges.map(|(_, count)| count));
            }
            continue;
        }
        if reader == Reader::Patch && note_older_hunk(&mut section, line) {
            continue;
        }
        let starts = ["--- ", "+++ ", "*** ", "Index:", "diff --git "];
        let header =
            starts.into_iter().find_map(|it| Some((it, line.strip_prefix(it.as_bytes())?)));
        let Some((start, rest)) = header else {
            if !section.add_git_header(line) && section.is_git && reader == Reader::Git {
                done.push(std::mem::take(&mut section));
            }
            continue;
        };
        if rest.len() > 2 * MAX_PATH_BYTES {
            return Err(Stop::code(format!("{}: a header of the patch is too long", call.name)));
        }
        if !call.spend(1 + rest.len() * rest.len() / MAX_PATH_BYTES) {
            return Err(Stop::Done);
        }
        if section.has_hunk || start == "diff --git " {
            done.push(std::mem::take(&mut section));
        }
        match (start, reader) {
            ("diff --git ", _) => {
                section.is_git = true;
                section.names = names::in_git_line(rest);
            }
            ("Index:" | "*** ", Reader::Git) => {}
            ("Index:", _) => {
                section.names.push(names::whole(rest.trim_ascii()));
                // BSD's reads it as any other header.
                section.names.extend(names::in_header(rest, reader));
            }
            ("*** ", _) => section.add_header(rest, 0, reader),
            // In a context diff, `---` is the new side.
            ("--- ", _) => {
                let is_context = lines.peek().is_some_and(|it| unindented(it).starts_with(b"****"));
                section.add_header(rest, usize::from(is_context), reader);
            }
            _ => section.add_header(rest, 1, reader),
        }
    }
    done.push(section);
    done.retain(|it| it.has_hunk || !it.names.is_empty() || !it.bare_names.is_empty());
    Ok(done)
}

/// Whether BSD's `patch` may find a name where GNU's finds another, or none: it knows no quotes,
/// keeps a blank before a tab, and reads Perforce's headers.
pub(super) fn has_unportable_header(patch: &[u8]) -> bool {
    patch.split(|&byte| byte == b'\n').map(unindented).any(|line| {
        let has = |part: &[u8]| memchr::memmem::find(line, part).is_some();
        let starts = |start: &str| line.starts_with(start.as_bytes());
        let is_header = ["--- ", "+++ ", "*** ", "Index:"].into_iter().any(starts);
        starts("==== ") && has(b"/") || is_header && (has(b"\"") || has(b" \t"))
    })
}

/// `patch` takes a diff that is indented, or quoted as mail quotes it.
fn unindented(line: &[u8]) -> &[u8] {
    let indent = line.iter().take_while(|byte| b" \tX".contains(byte)).count();
    let mut line = &line[indent..];
    while let Some(rest) = line.strip_prefix(b"- ").filter(|rest| rest.starts_with(b"-")) {
        line = rest;
    }
    line
}

/// The start and the length of both sides in `@@ -1,2 +3 @@`.
fn unified_ranges(line: &[u8]) -> Option<[(usize, usize); 2]> {
    let mut sides = line.strip_prefix(b"@@ -")?.split(|byte| b"+@".contains(byte));
    let mut range = || {
        let text = str::from_utf8(sides.next()?).ok()?.trim();
        let (start, count) = text.split_once(',').unwrap_or((text, "1"));
        Some((start.parse().ok()?, count.parse().ok()?))
    };
    Some([range()?, range()?])
}

fn skip_hunk<'p>(lines: &mut Peekable<impl Iterator<Item = &'p [u8]>>, mut left: [usize; 2]) {
    while left != [0, 0] {
        let (old, new) = match lines.peek().map(|line| line.first()) {
            Some(None | Some(b' ' | b'\t' | b'\r' | b'=')) => (1, 1),
            Some(Some(b'-')) => (1, 0),
            Some(Some(b'+')) => (0, 1),
            Some(Some(b'\\')) => (0, 0),
            _ => return,
        };
        let (Some(old), Some(new)) = (left[0].checked_sub(old), left[1].checked_sub(new)) else {
            return;
        };
        left = [old, new];
        lines.next();
    }
}

/// Reads the line that starts a hunk of a context diff, a normal diff or an ed script, if it is one.
fn note_older_hunk(section: &mut Section, line: &[u8]) -> bool {
    let is_range = |text: &[u8]| {
        !text.is_empty() && text.iter().all(|byte| byte.is_ascii_digit() || *byte == b',')
    };
    let line = line.trim_ascii_end();
    let between =
        |start, end| line.strip_prefix(start)?.strip_suffix(end).filter(|it| is_range(it));
    if let Some(range) = between(b"*** ", b" ****") {
        section.absent[0] |= range.starts_with(b"0");
    } else if let Some(range) = between(b"--- ", b" ----") {
        section.absent[1] |= range.starts_with(b"0");
    } else {
        let mut sides = line.splitn(2, |byte| b"acdi".contains(byte));
        let (Some(old), Some(new)) = (sides.next(), sides.next()) else { return false };
        if !is_range(old) || !new.is_empty() && !is_range(new) {
            return false;
        }
        section.is_ed_script |= new.is_empty();
        section.absent[0] |= old == b"0";
        section.absent[1] |= new == b"0";
    }
    section.has_hunk = true;
    true
}
