//! A changeset as one page that needs no script and may load nothing.

use std::fmt::{self, Display, Formatter, Write};
use std::hash::{BuildHasher, RandomState};
use std::thread;

use super::readable::{Line, NO_NEWLINE, readable_lines};
use super::{Changeset, File};
use crate::diff::{Comparison, Hunk, Lines, Sign};
use crate::text::show_path;

const STYLE: &str = include_str!("page.css");
/// A file with more changed lines starts folded, so that the page opens at once.
const MAX_OPEN_LINES: usize = 2000;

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

impl Changeset {
    pub fn html(&self) -> String {
        let mut page = String::new();
        // Writing to a string cannot fail.
        self.write_page(&mut page).ok();
        page
    }

    fn write_page(&self, page: &mut String) -> fmt::Result {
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
        let labels: Vec<_> = self.files.iter().map(|file| self.label(file)).collect();
        page.push_str("<nav>\n");
        for (index, label) in labels.iter().enumerate() {
            writeln!(page, "<a href=\"#f{index}\">{label}</a>")?;
        }
        page.push_str("</nav>\n");
        let files: Vec<_> = self.files.iter().zip(&labels).enumerate().collect();
        let (first, second) = files.split_at(files.len() / 2);
        // Marking words is most of the work, so a second thread takes half of the files.
        thread::scope(|scope| {
            let other = thread::Builder::new().spawn_scoped(scope, || sections(second));
            page.push_str(&sections(first)?);
            let made = other.ok().and_then(|other| other.join().ok());
            page.write_str(&made.unwrap_or_else(|| sections(second))?)
        })?;
        page.write_str("</body></html>\n")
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

/// Each file comes with its place in the list and its label.
fn sections(files: &[(usize, (&File, &String))]) -> Result<String, fmt::Error> {
    let mut page = String::new();
    for (index, (file, label)) in files {
        let Lines { added, removed } = file.lines().unwrap_or_default();
        let open = if added + removed <= MAX_OPEN_LINES { " open" } else { "" };
        writeln!(page, "<details id=\"f{index}\"{open}><summary>{label}</summary>")?;
        if let Ok(comparison) = &file.body {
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
