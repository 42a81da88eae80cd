//! A command with its surroundings, from JSON or from the command line.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use bashpaths::{Context, MAX_COMMAND_BYTES, Rules, Shell};

use super::{Object, hosts};
use crate::options::Options;

pub struct Request {
    pub command: Vec<u8>,
    pub cwd: PathBuf,
    pub context: Context,
}

impl Request {
    pub fn from_options(options: &Options) -> Result<Self, String> {
        let command = match &options.file {
            Some(file) => read_script(file)
                .map_err(|error| format!("cannot read {}: {error}", file.display()))?,
            None => options.command.clone().unwrap_or_default().into_encoded_bytes(),
        };
        let cwd = options.directory.clone().unwrap_or_default();
        Self::new(command, &cwd, Shell::Bash, &Object::default(), options)
    }

    pub fn from_json(fields: &Object, options: &Options) -> Result<Self, String> {
        let default_cwd = options.directory.as_deref();
        if hosts::is_payload(fields) {
            let (command, cwd) = hosts::shell_call(fields, default_cwd)?;
            return Self::new(command.into(), &cwd, Shell::User, fields, options);
        }
        let command = fields.string("command")?.ok_or("the request has no `command`")?;
        let cwd =
            default_cwd.unwrap_or(Path::new("")).join(fields.string("cwd")?.unwrap_or_default());
        Self::new(command.into(), &cwd, Shell::Bash, fields, options)
    }

    /// A field wins over a flag, and a flag over the default.
    fn new(
        command: Vec<u8>,
        cwd: &Path,
        default_shell: Shell,
        fields: &Object,
        options: &Options,
    ) -> Result<Self, String> {
        let cwd = absolute(cwd)?;
        let shell = fields.choice("shell")?.or(options.shell).map_or(default_shell, Shell::from);
        let mut context = Context::new(&cwd).with_shell(shell);
        if let Some(userland) = fields.choice("userland")?.or(options.userland) {
            context = context.with_userland(userland.into());
        }
        if let Some(file) = &options.rules {
            context = context.with_rules(Rules::from_file(file).map_err(|it| it.to_string())?);
        }
        if let Some(env) = fields.object("env")? {
            context = context.with_env(env.strings().map_err(|why| format!("in `env`, {why}"))?);
        }
        Ok(Self { command, cwd, context })
    }
}

fn absolute(cwd: &Path) -> Result<PathBuf, String> {
    if cwd.as_os_str().as_encoded_bytes().contains(&0) {
        return Err("the working directory holds a NUL byte".to_owned());
    }
    std::path::absolute(Path::new(".").join(cwd))
        .map_err(|error| format!("cannot find this process's working directory: {error}"))
}

/// Reads one byte past the limit at most, which is enough for the analysis to answer `limit`.
fn read_script(file: &Path) -> io::Result<Vec<u8>> {
    let reader: Box<dyn Read> =
        if file == Path::new("-") { Box::new(io::stdin()) } else { Box::new(File::open(file)?) };
    let mut script = Vec::new();
    reader.take(MAX_COMMAND_BYTES as u64 + 1).read_to_end(&mut script)?;
    Ok(script)
}
