//! Tells from the environment that an agent, not a person, has started this process.

use std::env;

/// For each host: a variable that it sets for its commands, and whether that holds its id for the
/// conversation.
const VARIABLES: &[(&str, &str, bool)] = &[
    ("claude", "CLAUDE_CODE_SESSION_ID", true),
    ("claude", "CLAUDECODE", false),
    ("codex", "CODEX_SESSION_ID", true),
    // For versions without the other. In a subagent, this one names no conversation.
    ("codex", "CODEX_THREAD_ID", true),
    ("copilot", "COPILOT_AGENT_SESSION_ID", true),
    ("droid", "FACTORY_DISABLE_SETTINGS_PERSISTENCE", false),
    ("gemini", "GEMINI_CLI", false),
    // Our plugin sets it.
    ("opencode", "TAKEBACK_OPENCODE_SESSION", true),
    ("opencode", "OPENCODE", false),
    ("pi", "PI_SESSION_ID", true),
    ("qwen", "QWEN_CODE_SESSION_ID", true),
];

/// An agent that was started by another has the marks of both.
#[derive(Debug, Default)]
pub(crate) struct Caller {
    /// The hosts' ids for their conversations.
    pub keys: Vec<String>,
    /// The hosts that give no id.
    pub hosts: Vec<&'static str>,
}

impl Caller {
    /// The variables by which this process is known as an agent's.
    pub fn marks() -> impl Iterator<Item = (&'static str, String)> {
        VARIABLES.iter().filter_map(|&(_, name, _)| Some((name, env::var(name).ok()?)))
    }

    /// `None` for a person.
    pub fn of_this_process() -> Option<Self> {
        let (mut caller, mut identified) = (Self::default(), Vec::new());
        for &(host, name, is_key) in VARIABLES {
            match env::var(name).ok().filter(|value| !value.is_empty()) {
                Some(key) if is_key => {
                    caller.keys.push(key);
                    identified.push(host);
                }
                Some(_) if !identified.contains(&host) => caller.hosts.push(host),
                _ => {}
            }
        }
        (!caller.keys.is_empty() || !caller.hosts.is_empty()).then_some(caller)
    }
}
