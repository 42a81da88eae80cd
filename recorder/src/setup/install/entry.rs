//! The command that an agent runs. Codex's approval is of its exact text, so it may never change.

use std::path::Path;

/// The tail keeps a crash or a missing binary from blocking a tool call.
fn arguments(agent: &str) -> String {
    format!(" hook {agent} 2>/dev/null || true")
}

pub(super) fn command(binary: &str, agent: &str) -> String {
    quote(binary) + &arguments(agent)
}

/// The binary that a command names, if `install` wrote it. `own` counts whatever its name is.
pub(super) fn binary_in(command: &str, agent: &str, own: &str) -> Option<String> {
    let word = command.strip_suffix(&arguments(agent))?;
    let inner = word.strip_prefix('\'').and_then(|it| it.strip_suffix('\'')).unwrap_or(word);
    let binary = inner.replace("$''", "$").replace(r"'\''", "'");
    let name = Path::new(&binary).file_name()?.to_str()?;
    let is_ours = binary == own || name.contains("takeback") && binary.starts_with('/');
    (is_ours && quote(&binary) == word).then_some(binary)
}

/// Whether a command that `install` did not write seems to run the hook all the same.
pub(super) fn is_hand_made(command: &str, agent: &str) -> bool {
    command.contains("takeback") && command.contains(&format!(" hook {agent}"))
}

fn quote(path: &str) -> String {
    if path.chars().all(|it| it.is_ascii_alphanumeric() || "/._-+@".contains(it)) {
        return path.to_owned();
    }
    // Gemini CLI expands `$NAME` in its settings before any shell sees the quotes.
    format!("'{}'", path.replace('\'', r"'\''").replace('$', "$''"))
}

#[test]
fn only_our_own_commands_are_recognised() {
    for binary in ["/bin/takeback", "/a b/it's/$'x/$HOME/'$/\\/takeback"] {
        assert_eq!(binary_in(&command(binary, "codex"), "codex", "").as_deref(), Some(binary));
    }
    for program in ["/bin/other", "nice /bin/takeback", "/bin/nice /bin/takeback", "takeback"] {
        assert_eq!(binary_in(&(program.to_owned() + &arguments("codex")), "codex", ""), None);
    }
}
