//! What `date` prints: its format, with holes for the fields.

use Role::*;

use super::{is_c_locale, line};
use crate::programs::{Call, Parsed, roles};
use crate::value::{Hole, Text};

roles! {
    pub(in crate::programs) enum Role {
        Sets,
        NeverSets,
        /// It prints some time other than the present.
        OtherTime,
        /// A file of times, or with `Parses` the format of one.
        File,
        Parses,
        Iso,
        Rfc3339,
        OtherFormat,
    }
}

/// Fields of one format that may have two shapes. Each doubles the runs.
const MAX_UNSURE_FIELDS: usize = 3;

pub(in crate::programs) fn printed(call: &mut Call, parsed: &Parsed<Role>) -> Option<Text> {
    let is_many = parsed.has(File) && !parsed.has(Parses);
    if !parsed.understood || is_many || parsed.has(OtherFormat) {
        return None;
    }
    let format = match (parsed.given([Iso, Rfc3339]).next_back(), parsed.operands.last()) {
        (None, Some(format)) if !format.loose => format.known()?.strip_prefix(b"+")?,
        (Some(given), None) => match given.value.as_ref().map_or(Some("date"), |it| it.as_str())? {
            "date" => b"%F",
            "seconds" if given.is(Iso) => &b"%FT%T%:z"[..],
            "minutes" if given.is(Iso) => b"%FT%R%:z",
            _ => return None,
        },
        _ => return None,
    };
    // A time that it is given may be one that it cannot read.
    if parsed.has(OtherTime) && call.either() {
        return Some(Text::default());
    }
    let mut settings = ["LC_ALL", "LC_TIME", "LANG"].iter().filter_map(|name| call.setting(name));
    let locale = settings.find(|locale| !locale.is_empty());
    let is_english = locale.is_none_or(|it| is_c_locale(&it) || it.starts_with("en_"));
    Format { call, is_english, unsure_fields: 0 }.expand(format).map(line)
}

struct Format<'f, 'a, 'c> {
    call: &'f mut Call<'a, 'c>,
    /// In other languages, the name of a day or a month may be several words.
    is_english: bool,
    unsure_fields: usize,
}

impl Format<'_, '_, '_> {
    fn expand(&mut self, mut format: &[u8]) -> Option<Text> {
        let mut text = Text::default();
        while let Some(&byte) = format.split_off_first() {
            if byte != b'%' {
                text.push_bytes([byte]);
                continue;
            }
            let len = format.iter().position(|byte| !b"-:0123456789".contains(byte))?;
            let (flags, letter) = (format.split_off(..len)?, *format.split_off_first()?);
            let field = self.field(flags, letter)?;
            // Two numbers in a row are one.
            let follows_number = !text.is_empty() && text.suffix().is_empty() && field.is_number();
            if !(follows_number && text.holes().last() == field.as_hole()) {
                text.push_text(&field);
            }
        }
        Some(text)
    }

    fn field(&mut self, flags: &[u8], letter: u8) -> Option<Text> {
        let digits = Text::from(Hole::Digits);
        Some(match (flags, letter) {
            // Older BSD versions print the letter.
            ([] | [b'1'..=b'9'], b'N') => {
                if self.call.is_bsd() {
                    Hole::Name.into()
                } else {
                    digits
                }
            }
            (b"" | b"-", _) if b"CdgGHIjmMsSuUVwWyY".contains(&letter) => digits,
            (b"-", b'e' | b'k' | b'l') => digits,
            (b"", b'e' | b'k' | b'l') => Text::from(self.one_of("", " ")?).plus(digits),
            (b"", b'a' | b'A' | b'b' | b'B' | b'h' | b'p') if self.is_english => Hole::Name.into(),
            (b"", b'Z') => Text::from(self.one_of("", "-")?).plus(Hole::Name),
            (b"", b'z') => Text::from(self.one_of("+", "-")?).plus(digits),
            (b":", b'z') => self.expand(b"%z:%M")?,
            (b"", b'F') => self.expand(b"%Y-%m-%d")?,
            (b"", b'D') => self.expand(b"%m/%d/%y")?,
            (b"", b'T') => self.expand(b"%H:%M:%S")?,
            (b"", b'R') => self.expand(b"%H:%M")?,
            (b"", b'%') => "%".into(),
            _ => return None,
        })
    }

    fn one_of(&mut self, first: &'static str, second: &'static str) -> Option<&'static str> {
        self.unsure_fields += 1;
        let is_affordable = self.unsure_fields <= MAX_UNSURE_FIELDS;
        is_affordable.then(|| if self.call.either() { second } else { first })
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{case, check};

    #[test]
    fn fields_are_parts_of_a_name() {
        check("cp a.txt out/a-$(date +%Y%m%d_%H%M%S).txt", "out/<a-*_*.txt>");
        check("touch out/$(date -uI).log out/x$(date +%b%s%3N)", "out/<*-*-*.log> out/<x*>");
    }

    #[test]
    fn a_given_time_may_be_refused() {
        check("touch out/x$(date -d never +%s).y", "out/<x*.y> out/x.y");
    }

    #[test]
    fn other_formats_are_not_followed() {
        check("touch \"$(date +%x)\"", "?value");
        case("touch $(date +%B)").env("LC_ALL", "vi_VN").check("?value");
    }
}
