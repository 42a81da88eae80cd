//! Keeps recorded text from being read as a host's markup.

/// What a host reads into the text that it is given to show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Markup {
    None,
    /// Markdown's emphasis, code and links, within each line.
    Inline,
}

impl Markup {
    pub fn inert(self, text: &str) -> String {
        match self {
            Self::None => text.to_owned(),
            Self::Inline => Vec::from_iter(text.lines().map(as_code)).join("\n"),
        }
    }
}

/// A line that has any of Markdown's signs becomes a span of code. These hosts know no escapes, so a
/// backquote in it becomes the accent that looks like one.
fn as_code(line: &str) -> String {
    match line.contains(['*', '_', '~', '`', '[', '<', '$', '\\']) || line.contains("://") {
        true => format!("`{}`", line.replace('`', "\u{2cb}")),
        false => line.to_owned(),
    }
}

#[test]
fn no_line_can_leave_its_span() {
    let shown = Markup::Inline.inert("plain\na` **b** `c\n[x](y)");
    assert_eq!(shown, "plain\n`a\u{2cb} **b** \u{2cb}c`\n`[x](y)`");
}
