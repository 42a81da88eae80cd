//! Settings that keep installed hooks from running.

use std::path::{Path, PathBuf};

use jsonc_parser::ast::Value;

use crate::setup::install::json::{Document, elements, text_of};
use crate::setup::install::{Agent, Level, entry, file};

/// The setting that switches the agent's hooks off in `project`, and the file that has it.
pub(super) fn switched_off(agent: &Agent, project: &Path) -> Option<(&'static str, PathBuf)> {
    let at = |level, name| agent.folder(level, project).ok().map(|it| it.join(name));
    let (user, own) = (|name| at(Level::User, name), |name| at(Level::Project, name));
    let system =
        |linux, mac| Some(PathBuf::from(if cfg!(target_os = "macos") { mac } else { linux }));
    match agent.name {
        "claude" => {
            let managed = system(
                "/etc/claude-code/managed-settings.json",
                "/Library/Application Support/ClaudeCode/managed-settings.json",
            );
            let files =
                [managed, own("settings.local.json"), own("settings.json"), user("settings.json")];
            let has = |files, name| Some(name).zip(deciding(files, true, |it| flag(it, &[name])));
            has(&files, "disableAllHooks").or_else(|| has(&files[..1], "allowManagedHooksOnly"))
        }
        "gemini" => {
            let managed = system(
                "/etc/gemini-cli/settings.json",
                "/Library/Application Support/GeminiCli/settings.json",
            );
            let files = [managed, own("settings.json"), user("settings.json")];
            let all = deciding(&files, false, |it| flag(it, &["hooksConfig", "enabled"]));
            let ours = || deciding(&files, true, |it| lists_ours(it).then_some(true));
            Some("hooksConfig.enabled")
                .zip(all)
                .or_else(|| Some("hooksConfig.disabled").zip(ours()))
        }
        "codex" => {
            let files = [own("config.toml"), user("config.toml")];
            Some("features.hooks").zip(deciding(&files, false, codex_feature))
        }
        _ => None,
    }
}

/// The first of `files` that has the setting at all, if it has it as `off`.
fn deciding(
    files: &[Option<PathBuf>],
    off: bool,
    setting: impl Fn(&str) -> Option<bool>,
) -> Option<PathBuf> {
    let read = |path: &PathBuf| Some((setting(&file::read(path).ok()??)?, path.clone()));
    let (value, path) = files.iter().flatten().find_map(read)?;
    (value == off).then_some(path)
}

fn flag(text: &str, path: &[&str]) -> Option<bool> {
    Document::parse(text).ok()?.get(path).and_then(Value::as_boolean_lit).map(|it| it.value)
}

/// Gemini CLI lists a hook that has no name by its command.
fn lists_ours(text: &str) -> bool {
    Document::parse(text).is_ok_and(|document| {
        let mut names =
            elements(document.get(&["hooksConfig", "disabled"])).iter().filter_map(text_of);
        names.any(|it| entry::is_hand_made(it, "gemini"))
    })
}

fn codex_feature(text: &str) -> Option<bool> {
    let config: toml::Table = toml::from_str(text).ok()?;
    let features = config.get("features")?;
    features.get("hooks").or(features.get("codex_hooks"))?.as_bool()
}
