//! Whether a command leaves work running that its host does not know of.

/// Whether a command seems to end a job with `&`. A wrong yes only keeps its call open for the turn.
pub(super) fn leaves_a_job(command: &str) -> bool {
    let mut lines = command.lines();
    while let Some(line) = lines.next() {
        if line.split_ascii_whitespace().any(ends_a_job) {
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

fn ends_a_job(word: &str) -> bool {
    let rest = word.trim_end_matches([')', '}', ';', '\'', '"']).strip_suffix('&');
    rest.is_some_and(|rest| !rest.ends_with(['&', '|', '>', '<', ';']))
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
        "(serve >log 2>&1&)",
        "sh -c 'serve &'; ls",
        "python3 - <<EOF &\npass\nEOF",
        "cat >a <<-'EOF'\ntext\n\tEOF\nserve &",
        "serve <<<$((1 << 2))\nserve &",
    ] {
        assert!(leaves_a_job(command), "{command}");
    }
    for command in ["a && b |& c &>log", "a >& 2", "curl 'h?a&b'", "cat >a <<'E'\nx & y\nE\nls"] {
        assert!(!leaves_a_job(command), "{command}");
    }
}
