//! A changeset as one page that needs no script and may load nothing.

use std::fmt::{self, Display, Formatter, Write};
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::{io, thread};

use super::readable::{Line, NO_NEWLINE, readable_lines};
use super::{Changeset, File};
use crate::base::text::show_path;
use crate::compare::{Comparison, Hunk, Lines, Sign};

const STYLE: &str = concat!(include_str!("theme.css"), include_str!("page.css"));
/// A file with more changed lines starts folded, so that the page opens at once.
const MAX_OPEN_LINES: usize = 2000;
/// About how many bytes of comparisons are made into HTML at a time.
const BATCH_BYTES: usize = 1 << 20;

/// Text that stays text. Nothing recorded goes into an attribute.
struct Text<'t>(&'t str);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if !self.0.bytes().any(|byte| matches!(byte, b'<' | b'>' | b'&')) {
            return f.write_str(self.0);
        }
        self.0.chars().try_for_each(|letter| match letter {
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '&' => f.write_str("&amp;"),
            _ => f.write_char(letter),
        })
    }
}

/// A file, ready for any thread to write out.
struct Section {
    /// Its place in the list.
    index: usize,
    label: String,
    comparison: Option<Arc<Comparison>>,
}

impl Changeset<'_> {
    pub fn write_html(&self, page: &mut dyn io::Write) -> io::Result<()> {
        let [high, low] = [0, 1].map(|it| RandomState::new().hash_one(it));
        let (nonce, tally) = (format!("{high:016x}{low:016x}"), self.tally());
        write!(
            page,
            "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n\
             <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; \
             style-src 'nonce-{nonce}'; base-uri 'none'; form-action 'none'\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <title>{tally}</title>\n<style nonce=\"{nonce}\">\n{STYLE}</style></head><body>\n\
             <h1>{tally}</h1>\n<p>{}</p>\n<p class=\"root\">{}</p>\n",
            Text(&self.title),
            Text(&show_path(self.root())),
        )?;
        for notice in &self.notices {
            writeln!(page, "<p class=\"note\">{}</p>", Text(notice))?;
        }

        writeln!(page, "<nav>")?;
        for (index, file) in self.files.iter().enumerate() {
            writeln!(page, "<a href=\"#f{index}\">{}</a>", self.label(file))?;
        }
        writeln!(page, "</nav>")?;

        let (mut batch, mut bytes) = (Vec::new(), 0);
        for (index, file) in self.files.iter().enumerate() {
            let (label, comparison) = (self.label(file), self.comparison(file)?);
            bytes += label.len() + comparison.as_deref().map_or(0, Comparison::memory);
            batch.push(Section { index, label, comparison });

            if bytes >= BATCH_BYTES || index + 1 == self.files.len() {
                write_batch(page, &batch)?;
                batch.clear();
                bytes = 0;
            }
        }
        writeln!(page, "</body></html>")
    }

    fn label(&self, file: &File) -> String {
        let counts = file.lines().map(|Lines { added, removed }| {
            format!("<span class=\"new\">+{added}</span> <span class=\"del\">−{removed}</span>")
        });
        format!(
            "<b class=\"{0}\">{0}</b> <bdi>{1}</bdi> <i class=\"note\">{2}</i> {3}",
            file.change(),
            Text(&self.name(file)),
            Text(&file.notes().join("; ")),
            counts.unwrap_or_default(),
        )
    }
}

/// Marking words is most of the work, so a second thread takes half of the files.
fn write_batch(page: &mut dyn io::Write, batch: &[Section]) -> io::Result<()> {
    let (first, second) = batch.split_at(batch.len() / 2);
    let halves = thread::scope(|scope| {
        let other = thread::Builder::new().spawn_scoped(scope, || sections(second));
        let own = sections(first);
        let made = other.ok().and_then(|other| other.join().ok());
        [own, made.unwrap_or_else(|| sections(second))]
    });

    for half in halves {
        page.write_all(half.map_err(io::Error::other)?.as_bytes())?;
    }
    Ok(())
}

fn sections(files: &[Section]) -> Result<String, fmt::Error> {
    let mut page = String::new();
    for Section { index, label, comparison } in files {
        let lines = comparison.as_deref().map(Comparison::changed_lines);
        let Lines { added, removed } = lines.unwrap_or_default();
        let open = if added + removed <= MAX_OPEN_LINES { " open" } else { "" };
        writeln!(page, "<details id=\"f{index}\"{open}><summary>{label}</summary>")?;
        if let Some(comparison) = comparison {
            page.push_str("<table><col class=\"n\"><col><col class=\"n\"><col>\n");
            comparison.hunks.iter().try_for_each(|hunk| write_hunk(&mut page, comparison, hunk))?;
            page.push_str("</table>");
        }
        page.push_str("</details>\n");
    }
    Ok(page)
}

fn write_hunk(page: &mut String, comparison: &Comparison, hunk: &Hunk) -> fmt::Result {
    writeln!(page, "<tr><th colspan=\"4\">{}</th></tr>", hunk.header())?;
    let mut numbers = [hunk.old.start, hunk.new.start];
    let lines = readable_lines(comparison, hunk);
    for run in lines.chunk_by(|a, b| (a.sign == Sign::Same) == (b.sign == Sign::Same)) {
        let without = |sign| run.iter().filter(|line| line.sign != sign).collect::<Vec<_>>();
        let sides = [without(Sign::Added), without(Sign::Removed)];
        for row in 0..sides[0].len().max(sides[1].len()) {
            page.push_str("<tr>");
            for (side, number) in sides.iter().zip(&mut numbers) {
                match side.get(row) {
                    Some(line) => write_cells(page, line, number)?,
                    None => page.push_str("<td colspan=\"2\" class=\"gap\"></td>"),
                }
            }
            page.push_str("</tr>\n");
        }
    }
    Ok(())
}

fn write_cells(page: &mut String, line: &Line, number: &mut usize) -> fmt::Result {
    *number += 1;
    let class = match line.sign {
        Sign::Same => "same",
        Sign::Removed => "removed",
        Sign::Added => "added",
    };
    write!(page, "<td class=\"n\">{number}</td><td class=\"{class}\">")?;
    for (is_marked, piece) in &line.pieces {
        match is_marked {
            true => write!(page, "<mark>{}</mark>", Text(piece))?,
            false => write!(page, "{}", Text(piece))?,
        }
    }
    if !line.has_newline {
        write!(page, "<small>{NO_NEWLINE}</small>")?;
    }
    page.write_str("</td>")
}
