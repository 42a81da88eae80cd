//! The steps of word expansion that need no shell state. Each is sound for partly known text.

pub(crate) mod arithmetic;
pub(crate) mod braces;
pub(crate) mod edits;
pub(crate) mod fields;
pub(crate) mod glob;
#[cfg(test)]
mod tests;

use crate::limits::MAX_EXPANSION_STEPS;
use crate::value::{Text, Unit};
use crate::work;

/// The work that one expansion has done.
#[derive(Default)]
struct Budget(usize);

impl Budget {
    /// `None` once there has been too much.
    fn spend(&mut self, steps: usize) -> Option<()> {
        self.0 = self.0.saturating_add(steps);
        (self.0 <= MAX_EXPANSION_STEPS && work::afford(4 * steps)).then_some(())
    }
}

/// Each position of `text`, and whether a backslash made it literal. A last backslash is itself.
fn escaped_units(text: &Text) -> impl Iterator<Item = (Unit<'_>, bool)> {
    let mut units = text.units();
    std::iter::from_fn(move || {
        let unit = units.next()?;
        let protected = if unit == Unit::Byte(b'\\') { units.next() } else { None };
        Some((protected.unwrap_or(unit), protected.is_some()))
    })
}

fn unescape(text: &Text) -> Text {
    let mut plain = Text::default();
    escaped_units(text).for_each(|(unit, _)| plain.push(unit));
    plain
}
