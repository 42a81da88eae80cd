//! The command with its writes and unknowns marked, like a compiler's diagnostics.

use std::env;
use std::io::{self, IsTerminal, Write};

use bashpaths::{Analysis, Op};
use clap::builder::styling::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use super::excerpt::Excerpt;
use super::marks::{Kind, Mark, marks};
use crate::input::Request;

const DEFAULT_WIDTH: usize = 100;
const MIN_WIDTH: usize = 40;
/// Of a longer run of lines without marks, only the first and the last are shown.
const MAX_UNMARKED_LINES: usize = 5;

pub fn write_answer(out: impl Write, request: &Request, analysis: &Analysis) -> io::Result<()> {
    let cwd = request.cwd.canonicalize().unwrap_or_else(|_| request.cwd.clone());
    let mut page = Page::new(out, &request.command, terminal_width(), wants_color());
    page.write_command(&marks(analysis, &cwd))?;
    page.write_verdict(analysis)
}

fn terminal_width() -> usize {
    let measured = || Some(usize::from(terminal_size::terminal_size_of(io::stdout())?.0.0));
    let stated = env::var("COLUMNS").ok().and_then(|columns| columns.parse::<u16>().ok());
    stated.map(usize::from).or_else(measured).unwrap_or(DEFAULT_WIDTH).max(MIN_WIDTH)
}

fn wants_color() -> bool {
    let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
    let is_capable =
        io::stdout().is_terminal() && env::var_os("TERM").is_none_or(|term| term != "dumb");
    !is_set("NO_COLOR") && (is_capable || is_set("CLICOLOR_FORCE"))
}

struct Page<'a, W> {
    out: W,
    lines: Vec<&'a [u8]>,
    /// The width of the line numbers.
    digits: usize,
    /// The columns to the right of the gutter.
    width: usize,
    color: bool,
}

impl<'a, W: Write> Page<'a, W> {
    fn new(out: W, command: &'a [u8], width: usize, color: bool) -> Self {
        let command = command.strip_suffix(b"\n").unwrap_or(command);
        let lines: Vec<&[u8]> = command.split(|&byte| byte == b'\n').collect();
        let digits = lines.len().to_string().len();
        Self { out, lines, digits, width: width - digits - " | ".len(), color }
    }

    fn write_command(&mut self, mut marks: &[Mark]) -> io::Result<()> {
        let (mut line_start, mut first_unwritten) = (0, 0);
        for index in 0..self.lines.len() {
            let line_end = line_start + self.lines[index].len();
            let is_last = index + 1 == self.lines.len();
            let count = marks.partition_point(|mark| is_last || mark.span.start <= line_end);
            if count > 0 {
                self.write_unmarked(first_unwritten, index)?;
                self.write_marked(index, line_start, &marks[..count])?;
                (marks, first_unwritten) = (&marks[count..], index + 1);
            }
            line_start = line_end + 1;
        }
        self.write_unmarked(first_unwritten, self.lines.len())
    }

    fn write_unmarked(&mut self, start: usize, end: usize) -> io::Result<()> {
        if end - start > MAX_UNMARKED_LINES {
            self.write_unmarked(start, start + 1)?;
            let note = format!("... {} lines ...", end - start - 2);
            self.write_row(None, &self.paint(Style::new().dimmed(), &note))?;
            return self.write_unmarked(end - 1, end);
        }
        (start..end).try_for_each(|index| {
            self.write_row(Some(index), &Excerpt::new(self.lines[index], self.width).text())
        })
    }

    /// A line that is too wide is shown in pieces, each with the marks that fall in it.
    fn write_marked(&mut self, index: usize, line_start: usize, marks: &[Mark]) -> io::Result<()> {
        let line = self.lines[index];
        let mut excerpt = Excerpt::new(line, self.width);
        self.write_row(Some(index), &excerpt.text())?;
        for mark in marks {
            let within_line = |offset: usize| offset.saturating_sub(line_start).min(line.len());
            let span = within_line(mark.span.start)..within_line(mark.span.end);
            if !excerpt.shows(&span) {
                excerpt = Excerpt::around(line, span.start, self.width);
                self.write_row(Some(index), &excerpt.text())?;
            }
            let columns = excerpt.columns(&span);
            self.write_mark(mark, columns.start, columns.len())?;
        }
        Ok(())
    }

    /// Labels stand beside the underline if they fit there, and otherwise below it.
    fn write_mark(&mut self, mark: &Mark, column: usize, length: usize) -> io::Result<()> {
        let (stroke, color) = match mark.kind {
            Kind::Unknown => ("?", AnsiColor::Yellow),
            Kind::Change(Op::Delete) => ("^", AnsiColor::Red),
            Kind::Change(_) => ("^", AnsiColor::Cyan),
        };
        let widest = mark.labels.iter().map(|label| label.width()).max().unwrap_or(0);
        let mut underline = stroke.repeat(length);
        let mut labels = mark.labels.iter();
        let mut label_column = column + length + 1;
        if label_column + widest > self.width {
            label_column = column.min(self.width.saturating_sub(widest));
        } else if let Some(first) = labels.next() {
            underline.extend([" ", first]);
        }
        let rows = labels.map(|label| (label_column, label));
        [(column, &underline)].into_iter().chain(rows).try_for_each(|(indent, text)| {
            self.write_row(None, &(" ".repeat(indent) + &self.paint(color.on_default(), text)))
        })
    }

    fn write_row(&mut self, index: Option<usize>, text: &str) -> io::Result<()> {
        let number = index.map_or(String::new(), |index| (index + 1).to_string());
        let gutter = self.paint(Style::new().dimmed(), &format!("{number:>0$} |", self.digits));
        writeln!(self.out, "{}", format!("{gutter} {text}").trim_end())
    }

    fn write_verdict(&mut self, analysis: &Analysis) -> io::Result<()> {
        let listed = match (analysis.files().len(), analysis.dirs().len()) {
            (0, 0) => None,
            (files, 0) => Some(count(files, "file")),
            (0, dirs) => Some(count(dirs, "tree")),
            (files, dirs) => Some(format!("{} and {}", count(files, "file"), count(dirs, "tree"))),
        };
        let gaps = count(analysis.unknown().len(), "unknown part");
        let (verdict, color) = match analysis.is_complete() {
            true => ("complete:", AnsiColor::Green),
            false => ("incomplete:", AnsiColor::Yellow),
        };
        let detail = match (analysis.is_complete(), listed) {
            (true, None) => "nothing changes".to_owned(),
            (true, Some(listed)) => format!("{listed} may change"),
            (false, None) => format!("{gaps} may change anything"),
            (false, Some(listed)) => format!("{listed} may change, and {gaps} may change more"),
        };
        writeln!(self.out, "\n{} {detail}", self.paint(color.on_default().bold(), verdict))
    }

    fn paint(&self, style: Style, text: &str) -> String {
        if self.color { format!("{style}{text}{style:#}") } else { text.to_owned() }
    }
}

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Draws `command` on a narrow page, with a mark under each of `parts`.
    fn drawn(command: &[u8], parts: &[&str]) -> String {
        let mark = |part: &&str| {
            let start = command.windows(part.len()).position(|at| at == part.as_bytes()).unwrap();
            let labels = vec!["writes x".to_owned()];
            Mark { span: start..start + part.len(), kind: Kind::Change(Op::Write), labels }
        };
        draw(command, &parts.iter().map(mark).collect::<Vec<_>>())
    }

    fn draw(command: &[u8], marks: &[Mark]) -> String {
        let mut out = Vec::new();
        Page::new(&mut out, command, MIN_WIDTH, false).write_command(marks).unwrap();
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn marks_line_up_after_tabs_wide_characters_and_escapes() {
        let command = ["\t: 日本\x1b".as_bytes(), b"\xff", " >é\r\n".as_bytes()].concat();
        insta::assert_snapshot!(drawn(&command, &[">é"]), @r"
        1 |     : 日本\x1b\xff >é\r
          |                    ^^ writes x
        ");
    }

    #[test]
    fn a_long_here_document_is_folded() {
        let command = format!("cat >x <<E\n{}E\n\ntouch \\\n  y", "text\n".repeat(20));
        insta::assert_snapshot!(drawn(command.as_bytes(), &[">x", "touch \\\n  y"]), @r"
         1 | cat >x <<E
           |     ^^ writes x
         2 | text
           | ... 20 lines ...
        23 |
        24 | touch \
           | ^^^^^^^ writes x
        25 |   y
        ");
    }

    #[test]
    fn a_long_line_is_shown_around_its_marks() {
        let command = format!(">a echo {} >b; echo {} >c", "x".repeat(500), "y".repeat(500));
        insta::assert_snapshot!(drawn(command.as_bytes(), &[">a", ">b", ">c"]), @r"
        1 | >a echo xxxxxxxxxxxxxxxxxxxxxxxxx...
          | ^^ writes x
        1 | ...xxxxxxxxxxx >b; echo yyyyyyyyy...
          |                ^^ writes x
        1 | ...yyyyyyyyyyy >c
          |                ^^ writes x
        ");
    }

    #[test]
    fn any_span_is_drawn_within_the_width() {
        let command =
            ["語\t\u{202e}é\n".repeat(2).as_bytes(), &[0x80; 20], "語".repeat(20).as_bytes()]
                .concat();
        for start in 0..command.len() + 2 {
            for end in [start, start + 1, start + 30] {
                let mark =
                    Mark { span: start..end, kind: Kind::Unknown, labels: vec!["why".into()] };
                let page = draw(&command, &[mark]);
                assert!(page.contains('?') && page.contains("why"), "{page}");
                assert!(page.lines().all(|row| row.width() <= MIN_WIDTH), "{page}");
            }
        }
    }
}
