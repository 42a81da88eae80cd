//! bashpaths as a WebAssembly module. `../src/engine.ts` is the other side.

// No other target can link the imports. Clippy links nothing.
#![cfg(any(target_family = "wasm", clippy))]

mod host;

use std::collections::BTreeMap;
use std::error::Error;
use std::path::PathBuf;
use std::sync::Arc;

use bashpaths::{Analysis, Context, Shell, Userland};
use host::{Host, Message};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Request {
    text: String,
    is_patch: bool,
    cwd: PathBuf,
    env: Option<BTreeMap<String, String>>,
    shell: String,
    userland: String,
    rules: Option<String>,
    /// Whether the host has variables and the user's rules to give, besides files.
    is_machine: bool,
}

/// Asks the host for its request, and sends it the answer or what is wrong with the request.
#[expect(unsafe_code, reason = "JavaScript finds it by this name, which nothing else has")]
#[unsafe(no_mangle)]
pub extern "C" fn analyze() {
    let sent = match answer().and_then(|analysis| Ok(serde_json::to_vec(&analysis)?)) {
        Ok(json) => host::ask(Message::Answer, &json, 0),
        Err(error) => host::ask(Message::Refusal, error.to_string().as_bytes(), 0),
    };
    sent.ok();
}

fn answer() -> Result<Analysis, Box<dyn Error>> {
    let request: Request = serde_json::from_slice(&host::ask(Message::Request, b"", 0)?)?;
    let analyze = if request.is_patch { bashpaths::analyze_patch } else { bashpaths::analyze };
    Ok(analyze(&request.text, &request.context()?))
}

impl Request {
    fn context(&self) -> Result<Context, Box<dyn Error>> {
        let shell = match &*self.shell {
            "bash" => Shell::Bash,
            "user" => Shell::User,
            other => Err(format!("`shell` must be bash or user, not {other:?}"))?,
        };
        let userland = match &*self.userland {
            "gnu" => Userland::Gnu,
            "bsd" => Userland::Bsd,
            "any" => Userland::Any,
            other => Err(format!("`userland` must be gnu, bsd or any, not {other:?}"))?,
        };

        let cwd = PathBuf::from_iter(self.cwd.components());
        let mut context = Context::new(cwd).with_shell(shell).with_userland(userland);
        context = match self.is_machine {
            true => context.with_machine(Arc::new(Host)),
            false => context.with_file_system(Arc::new(Host)),
        };
        if let Some(env) = &self.env {
            context = context.with_env(env);
        }
        if let Some(rules) = &self.rules {
            context = context.with_rules(rules.parse().map_err(|why| format!("`rules`: {why}"))?);
        }
        Ok(context)
    }
}
