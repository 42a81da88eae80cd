//! How `xargs` cuts its input into lines and words.

use super::xargs::Role::{self, *};
use crate::programs::{Call, Parsed};
use crate::value::{Item, Text, Unit};

/// The words of one line of input, or of one run.
#[derive(Clone, Default)]
pub(super) struct Group {
    pub words: Vec<Item>,
    /// It may come any number of times.
    pub loose: bool,
}

impl Group {
    pub fn anything() -> Self {
        Self { words: vec![Item::anything()], loose: true }
    }
}

/// `whole` means that blanks do not divide a line.
pub(super) fn read_lines(call: &mut Call, parsed: &Parsed<Role>, whole: bool) -> Vec<Group> {
    let input = match parsed.value(File).filter(|file| !file.is("-")) {
        Some(file) if call.goes_deep() => call.read(file).unwrap_or_default(),
        Some(_) => Text::any(),
        None => call.stdin(),
    };
    let delimiter =
        match (parsed.latest([Null, Delimiter]), parsed.value(Delimiter).and_then(|it| it.known()))
        {
            (None, _) => None,
            (Some(Null), _) | (_, Some(b"\\0")) => Some(0),
            (_, Some(b"\\n" | b"\n")) => Some(b'\n'),
            (_, Some(b"\\t")) if input.known().is_some() => Some(b'\t'),
            (_, Some([byte])) if input.known().is_some() => Some(*byte),
            _ => return vec![Group::anything()],
        };
    let Some(joined) = words_for_marker(call, parsed, whole) else {
        return vec![Group::anything()];
    };

    let mut lines = Vec::new();
    for Item { text, loose } in input.records(delimiter.unwrap_or(b'\n')) {
        let words = match delimiter {
            _ if !text.is_tame() => None,
            // A NUL also cuts off what follows the marker.
            _ if whole && text.outline().contains(&0) => None,
            Some(_) if text.is_empty() && !parsed.has(Delimiter) && call.is_bsd() => {
                Some(Vec::new())
            }
            Some(_) => Some(vec![text.clone()]),
            None if whole && call.is_bsd() => {
                split(&text, false).map(|words| words.chunks(joined).map(join_as_bsd).collect())
            }
            None => split(&text, whole),
        };

        // BSD's counts a line with no words, and may run the command for it.
        let has_spare_blank = joined < usize::MAX && delimiter.is_none() && has_spare_blank(&text);
        let is_blank = words.as_ref().is_some_and(Vec::is_empty);
        if (is_blank || has_spare_blank) && (whole || parsed.has(LineCount)) && call.is_bsd() {
            let words = whole.then(|| Item::sure("")).into_iter().collect();
            lines.push(Group { words, loose: true });
        }

        match words {
            Some(words) if words.is_empty() => {}
            Some(words) => {
                let words: Vec<_> =
                    words.iter().map(|word| Item::sure(word.before_nul())).collect();
                let loose = loose || parsed.has(MayLeaveOut);
                let runs = words.chunks(if whole { 1 } else { usize::MAX });
                lines.extend(runs.map(|words| Group { words: words.to_vec(), loose }));
            }
            None => lines.push(Group::anything()),
        }
    }
    // A blank at the end of a line joins the next to it.
    let joins = |line: Item| line.text.ends_with(" ") || line.text.ends_with("\t");
    if !whole && parsed.has(LineCount) && input.records(b'\n').into_iter().any(joins) {
        return vec![pooled(lines)];
    }
    lines
}

/// How many words of a line BSD's version joins for a marker. `None` if it may join several lines,
/// or stop inside one.
fn words_for_marker(call: &mut Call, parsed: &Parsed<Role>, has_marker: bool) -> Option<usize> {
    if !(has_marker && parsed.has([WordCount, LineCount, End]) && call.is_bsd()) {
        return Some(usize::MAX);
    }
    if parsed.has(End) || parsed.values(LineCount).any(|count| !count.is("1")) {
        return None;
    }
    let Some(count) = parsed.value(WordCount) else { return Some(usize::MAX) };
    let count = count.as_str()?.parse().ok().filter(|count| *count > 0)?;

    // To Apple's, a later `-n` means one word whatever its count, and a later `-L` undoes it.
    match parsed.latest([WordCount, LineCount, Marker]) {
        Some(WordCount) if call.either() => Some(1),
        _ if parsed.has(LineCount) && call.either() => Some(usize::MAX),
        _ => Some(count),
    }
}

/// It puts no blank after words that are all empty.
fn join_as_bsd(words: &[Text]) -> Text {
    let empty = words.iter().take_while(|word| word.is_empty()).count();
    Text::joined(&words[empty..], b" ")
}

/// Whether a blank in the line does not part two words.
fn has_spare_blank(line: &Text) -> bool {
    line.outline().split(|byte| b" \t".contains(byte)).any(<[u8]>::is_empty)
}

/// The words of a line, with quotes and backslashes removed. `None` if those are not closed in it.
fn split(line: &Text, whole: bool) -> Option<Vec<Text>> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<Text>, None);
    let mut units = line.units();
    while let Some(unit) = units.next() {
        match (unit, quote) {
            (Unit::Byte(byte), Some(open)) if byte == open => quote = None,
            (Unit::Byte(b' ' | b'\t'), None) if !whole || word.is_none() => {
                words.extend(word.take())
            }
            // Versions differ in whether these are skipped.
            (Unit::Byte(b'\r' | 0x0B | 0x0C), None) if word.is_none() => return None,
            (Unit::Byte(byte @ (b'\'' | b'"')), None) => {
                quote = Some(byte);
                word.get_or_insert_default();
            }
            (Unit::Byte(b'\\'), None) => word.get_or_insert_default().push(units.next()?),
            _ => word.get_or_insert_default().push(unit),
        }
    }
    words.extend(word);
    quote.is_none().then_some(words)
}

/// One group that stands for any run on any of the words.
pub(super) fn pooled(groups: Vec<Group>) -> Group {
    Group { words: Item::all_loose(groups.into_iter().flat_map(|it| it.words)), loose: true }
}
