//! The plugins for Pi and opencode: one file each, which is ours as a whole.

use std::path::{Path, PathBuf};

use super::agents::Agent;
use super::file;
use super::json::{Document, elements, property, text_of};

const DECLARATION: &str = "const INSTALLED_AT = ";

/// Someone's own plugin for takeback may well begin with the same word.
pub(super) fn is_ours(text: &str) -> bool {
    text.starts_with("// takeback") && text.contains(DECLARATION)
}

/// The plugin's source, set to run `binary`.
pub(super) fn render(source: &str, binary: &str) -> String {
    let line = |path: &str| format!("{DECLARATION}{};", serde_json::Value::from(path));
    let server = |path: &str| format!("\"command\": {}", serde_json::Value::from(path));
    source.replacen(&line("takeback"), &line(binary), 1).replacen(
        &server("takeback"),
        &server(binary),
        1,
    )
}

pub(super) fn binary_in(text: &str) -> Option<String> {
    let value = text.lines().find_map(|line| line.strip_prefix(DECLARATION))?;
    serde_json::from_str(value.trim_end().strip_suffix(';')?).ok()
}

/// The extension, if Pi's settings in `folder` list it as a package.
pub(super) fn as_package(agent: &Agent, folder: &Path) -> Option<PathBuf> {
    let settings = (agent.name == "pi").then(|| folder.join("settings.json"))?;
    let text = file::read(&settings).ok()??;
    let document = Document::parse(&text).ok()?;
    let mut extensions = elements(document.get(&["packages"])).iter().filter_map(|package| {
        let source = text_of(property(package, "source").map_or(package, |it| &it.value))?;
        Some(folder.join(source).join("takeback.ts"))
    });
    extensions.find(|path| file::read(path).ok().flatten().is_some_and(|it| is_ours(&it)))
}
