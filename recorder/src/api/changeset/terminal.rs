//! A changeset for a person at a terminal, and its `--stat`.

use std::io::{self, Write};

use super::readable::{NO_NEWLINE, readable_lines};
use super::{Changeset, File};
use crate::compare::{Comparison, Hunk, Lines, Sign};

const BOLD: &str = "1";
const RED: &str = "31";
const GREEN: &str = "32";
const YELLOW: &str = "33";
const CYAN: &str = "36";
const REVERSED: &str = "7";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Colours {
    On,
    Off,
}

impl Colours {
    fn paint(self, style: &str, text: &str) -> String {
        match self == Self::On && !style.is_empty() {
            true => format!("\x1b[{style}m{text}\x1b[m"),
            false => text.to_owned(),
        }
    }
}

impl Changeset<'_> {
    /// The list of files with their counts, then the summary line.
    pub fn write_stat(&self, output: &mut dyn Write, colours: Colours) -> io::Result<()> {
        let tally = self.tally();
        let widths = [tally.added, tally.removed].map(|most| most.to_string().len() + 1);
        for file in &self.files {
            write!(output, "{}", self.file_line(file, widths, colours))?;
        }
        write!(output, "{}", self.summary(colours))
    }

    pub fn write_for_terminal(&self, output: &mut dyn Write, colours: Colours) -> io::Result<()> {
        write!(output, "{}", self.summary(colours))?;
        self.write_files(output, colours)
    }

    /// Without the summary.
    pub fn write_files(&self, output: &mut dyn Write, colours: Colours) -> io::Result<()> {
        for file in &self.files {
            write!(output, "\n{}", self.file_line(file, [0, 0], colours))?;
            let Some(comparison) = self.comparison(file)? else { continue };
            for hunk in &comparison.hunks {
                write!(output, "{}", hunk_text(&comparison, hunk, colours))?;
            }
        }
        Ok(())
    }

    fn summary(&self, colours: Colours) -> String {
        let line = match &self.workspace {
            None => "Nothing has been recorded here.".into(),
            Some(_) if self.title.is_empty() => "No changes are left to show.".into(),
            Some(_) => {
                format!("{}  {}", colours.paint(BOLD, &self.tally().to_string()), self.title)
            }
        };
        let notices = self.notices.iter().map(|it| colours.paint(YELLOW, &format!("! {it}")));
        std::iter::once(line).chain(notices).map(|line| line + "\n").collect()
    }

    fn file_line(&self, file: &File, [left, right]: [usize; 2], colours: Colours) -> String {
        let [added, removed] =
            file.lines().map_or(["-".into(), "-".into()], |Lines { added, removed }| {
                [format!("+{added}"), format!("−{removed}")]
            });
        let notes = match file.notes().join("; ") {
            notes if notes.is_empty() => notes,
            notes => colours.paint(YELLOW, &format!("  ({notes})")),
        };
        format!(
            "{} {} {}  {}{notes}\n",
            file.change(),
            colours.paint(GREEN, &format!("{added:>left$}")),
            colours.paint(RED, &format!("{removed:>right$}")),
            colours.paint(BOLD, &self.name(file)),
        )
    }
}

fn hunk_text(comparison: &Comparison, hunk: &Hunk, colours: Colours) -> String {
    let mut text = colours.paint(CYAN, &hunk.header()) + "\n";
    for line in readable_lines(comparison, hunk) {
        let plain = match line.sign {
            Sign::Same => "",
            Sign::Removed => RED,
            Sign::Added => GREEN,
        };
        text += &colours.paint(plain, &line.sign.letter().to_string());
        for (is_marked, piece) in &line.pieces {
            text += &match is_marked {
                true => colours.paint(&format!("{plain};{REVERSED}"), piece),
                false => colours.paint(plain, piece),
            };
        }
        text += "\n";
        if !line.has_newline {
            text.extend([NO_NEWLINE, "\n"]);
        }
    }
    text
}
