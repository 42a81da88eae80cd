//! Whether a command leaves work running that its host does not know of.

/// Whether a command seems to end a job with `&`. A wrong yes only keeps its call open for the turn.
pub(super) fn leaves_a_job(command: &str) -> bool {
    let mut lines = command.lines();
    while let Some(line) = lines.next() {
        if ends_a_job(line) {
            return true;
        }
        for end in line.split("<<").skip(1).filter_map(delimiter) {
            // With no such line, the `<<` was a shift or stood in quotes.
            let mut rest = lines.clone();
            if rest.any(|line| line.trim() == end) {
                lines = rest;
            }
        }
    }
    false
}

/// Quoted text may be a script, as for `sh -c`, but an `&` within a word of it is more likely a URL's.
fn ends_a_job(line: &str) -> bool {
    let (mut letters, mut quote, mut last) = (line.char_indices(), None, ' ');
    while let Some((at, letter)) = letters.next() {
        match (letter, quote) {
            ('\\', None | Some(('"', _))) => _ = letters.next(),
            ('\'' | '"', None) => quote = Some((letter, takes_a_script(&line[..at]))),
            (_, Some((end, _))) if letter == end => quote = None,
            ('&', _) if !"&|><;".contains(last) => {
                let next = line[at + 1..].chars().next().unwrap_or(' ');
                let is_code = quote.is_none_or(|(_, is_script)| is_script);
                if is_code && !"&>".contains(next) || " \t)};'\"".contains(next) {
                    return true;
                }
            }
            _ => {}
        }
        last = letter;
    }
    false
}

/// Whether the word after this text is run by a shell.
fn takes_a_script(text: &str) -> bool {
    let mut words = text.split_ascii_whitespace().rev();
    match words.next() {
        Some(option) if option.starts_with('-') && option.ends_with('c') => {
            words.find(|it| !it.starts_with('-')).is_some_and(|it| it.ends_with("sh"))
        }
        word => word == Some("eval"),
    }
}

/// The word that ends a here-document, given what follows its `<<`.
fn delimiter(text: &str) -> Option<&str> {
    let text = text.trim_start_matches(['-', ' ', '\t', '\\', '\'', '"']);
    text.split(|it| " \t'\";&|<>)".contains(it)).next().filter(|word| !word.is_empty())
}

#[test]
fn a_job_is_seen_anywhere_but_in_a_here_document() {
    for command in [
        "serve &",
        "serve&echo x",
        "serve 'é'&wait_for it",
        "bash -lc 'serve&echo x'",
        "(serve >log 2>&1&)",
        "sh -c 'serve &'; ls",
        "python3 - <<EOF &\npass\nEOF",
        "cat >a <<-'EOF'\ntext\n\tEOF\nserve &",
        "serve <<<$((1 << 2))\nserve &",
    ] {
        assert!(leaves_a_job(command), "{command}");
    }
    for command in [
        "a && b |& c &>log",
        "a >& 2",
        "curl 'h?a&b'",
        r#"curl "\"h?a&b" h?a\&b"#,
        "a&&b 2>&1",
        "cat >a <<'E'\nx & y\nE\nls",
    ] {
        assert!(!leaves_a_job(command), "{command}");
    }
}
