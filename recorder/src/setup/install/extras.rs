//! What an agent gets besides the recording: the chat's command, the MCP server and the skill.

use jsonc_parser::common::Ranged;
use serde_json::{Value, json};

use super::json::{Document, elements, property, text_of};
use super::plugin;
use crate::base::error::{ErrorKind, Result};

/// Each names a file in the agent's own folder.
#[derive(Clone, Copy)]
pub(crate) enum Extra {
    /// A file that is ours as a whole, and its source.
    File(&'static str, &'static str),
    /// Our member of `mcpServers`.
    JsonServer(&'static str),
    /// Our table in `mcp_servers`.
    TomlServer(&'static str),
    /// An element of the list `plugin`.
    Listed(&'static str, &'static str),
}

pub(super) const SKILL_FILE: &str = "skills/undo-with-takeback/SKILL.md";
pub(super) const SKILL: &str =
    include_str!("../../../plugins/claude/skills/undo-with-takeback/SKILL.md");

const TABLE: &str = "[mcp_servers.takeback";

impl Extra {
    pub fn file(self) -> &'static str {
        let (Self::File(file, _)
        | Self::JsonServer(file)
        | Self::TomlServer(file)
        | Self::Listed(file, _)) = self;
        file
    }

    pub fn purpose(self) -> &'static str {
        match self {
            Self::File(_, SKILL) => "a skill that tells the model when to mark, look and undo",
            Self::File(_, source) if !source.contains("mcpServers") => "the chat's /takeback",
            Self::Listed(..) => "the chat's /takeback",
            _ => "the MCP server, with which the model can undo its own changes",
        }
    }

    /// Whether `text` has something under our name, whoever put it there.
    pub fn is_in(self, text: &str) -> Result<bool> {
        Ok(self.without(text)?.as_deref() != Some(text))
    }

    /// `text` has nothing of ours.
    pub fn add_to(self, text: &str, binary: &str) -> Result<String> {
        let server = json!({"command": binary, "args": ["mcp"]});
        match self {
            Self::File(_, source) => Ok(plugin::render(source, binary)),
            Self::JsonServer(_) => append(text, "mcpServers", Some("takeback"), server),
            Self::Listed(_, element) => append(text, "plugin", None, json!(element)),
            Self::TomlServer(_) => {
                // Codex passes on only the variables that are listed.
                let table = format!(
                    "{}{TABLE}]\ncommand = {}\nargs = [\"mcp\"]\n\
                     env_vars = [\"TAKEBACK_HOME\", \"XDG_CONFIG_HOME\", \"XDG_STATE_HOME\"]\n",
                    if text.is_empty() { "" } else { "\n" },
                    server["command"]
                );
                let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
                let text = text.to_owned() + &table.replace('\n', newline);
                parse_toml(&text).map(|_| text)
            }
        }
    }

    /// `None` if the file goes.
    pub fn without(self, text: &str) -> Result<Option<String>> {
        let document = || Document::parse(text);
        let rest = match self {
            Self::File(..) => return Ok(None),
            Self::TomlServer(_) => Some(without_table(text)?),
            Self::JsonServer(_) => {
                let document = document()?;
                let servers = document.get(&["mcpServers"]);
                servers.and_then(|it| Some(document.remove(it, property(it, "takeback")?.range())))
            }
            Self::Listed(_, element) => {
                let document = document()?;
                let list = document.get(&["plugin"]);
                let own = elements(list).iter().find(|it| text_of(it) == Some(element));
                list.zip(own).map(|(list, own)| document.remove(list, own.range()))
            }
        };
        Ok(Some(rest.unwrap_or_else(|| text.to_owned())))
    }
}

/// Adds to the object, or without a `name` the list, that is called `container`.
fn append(text: &str, container: &str, name: Option<&str>, value: Value) -> Result<String> {
    let text = if Document::parse(text)?.root.is_some() {
        text.to_owned()
    } else {
        format!("{text}{{}}\n")
    };
    let document = Document::parse(&text)?;
    match (document.get(&[]), document.get(&[container])) {
        (_, Some(own))
            if if name.is_some() {
                own.as_object().is_some()
            } else {
                own.as_array().is_some()
            } =>
        {
            Ok(document.append(own, name, &value))
        }
        (Some(root), None) if root.as_object().is_some() => {
            let whole = name.map_or_else(|| json!([value]), |name| json!({name: value}));
            Ok(document.append(root, Some(container), &whole))
        }
        _ => Err(ErrorKind::Input.error(format!("\"{container}\" cannot be added to"))),
    }
}

fn parse_toml(text: &str) -> Result<toml::Table> {
    toml::from_str(text).map_err(|error| ErrorKind::Input.error(error.message()))
}

/// Takes out our table with those that Codex has added below it, and the blank line before each.
fn without_table(text: &str) -> Result<String> {
    let (mut kept, mut is_ours): (Vec<&str>, bool) = (Vec::new(), false);
    for line in text.split_inclusive('\n') {
        let start = line.trim_start_matches('\u{feff}').trim();
        if start.starts_with('[') {
            is_ours = start.strip_prefix(TABLE).is_some_and(|rest| rest.starts_with([']', '.']));
            kept.pop_if(|last| is_ours && last.trim().is_empty());
        }
        if !is_ours || start.is_empty() || start.starts_with('#') {
            kept.push(line);
        }
    }

    let rest = kept.concat();
    let servers = parse_toml(&rest)?.remove("mcp_servers");
    match servers.is_some_and(|it| it.get("takeback").is_some()) {
        true => Err(ErrorKind::Input.error("mcp_servers.takeback was set up by hand")),
        false => Ok(rest),
    }
}
