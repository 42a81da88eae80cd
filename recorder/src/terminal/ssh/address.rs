//! `ssh://[USER@]HOST[:PORT]/DIR`, and the user's own `ssh` that goes there.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::process::{Child, Command};

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::show;

#[derive(Debug, PartialEq, Eq)]
pub(in crate::terminal) struct Address {
    /// `HOST` or `USER@HOST`.
    destination: String,
    port: Option<u16>,
    /// As it was typed, with no escapes. A relative one starts in the home directory there.
    pub directory: OsString,
}

impl Address {
    /// `None` for a plain path.
    pub fn parse(text: &OsStr) -> Result<Option<Self>> {
        let Some(rest) = text.as_bytes().strip_prefix(b"ssh://") else { return Ok(None) };
        let refusal = |why| ErrorKind::Input.error(format!("{}: {why}", show(text.as_bytes())));
        let slash = rest.iter().position(|&byte| byte == b'/');
        let (authority, path) = rest.split_at(slash.ok_or_else(|| refusal("give ssh://HOST/DIR"))?);

        let authority = String::from_utf8_lossy(authority);
        let (destination, port) =
            match authority.rsplit_once(':').filter(|(_, port)| !port.contains(']')) {
                Some((start, port)) => {
                    (start, Some(port.parse().map_err(|_| refusal("the port is no number"))?))
                }
                None => (&*authority, None),
            };
        let destination = destination.replace(['[', ']'], "");

        // ssh would read a dash as an option, and its config may hand a name to a shell.
        let is_name = |name: &str| {
            let is_allowed = |letter: char| letter.is_alphanumeric() || "._-:+".contains(letter);
            !name.is_empty() && !name.starts_with('-') && name.chars().all(is_allowed)
        };
        if !destination.split('@').all(is_name) {
            return Err(refusal(
                "a host or a user has only letters, digits and ._-, and no dash first",
            ));
        }

        let directory = match path.strip_prefix(b"/~") {
            Some(below) if matches!(below.first(), None | Some(b'/')) => [b".", below].concat(),
            _ => path.to_vec(),
        };
        Ok(Some(Self { destination, port, directory: OsString::from_vec(directory) }))
    }

    /// Runs `script` in `sh`. It has no single quote, so that every login shell reads it alike.
    pub fn shell(&self, script: &str, options: &[&str]) -> Command {
        let mut ssh = Command::new("ssh");
        ssh.args(options).args(["-o", "ServerAliveInterval=5", "-o", "RemoteCommand=none"]);
        ssh.args(self.port.iter().flat_map(|port| ["-p".into(), port.to_string()]));
        let path = "PATH=$PATH:$HOME/.local/bin:$HOME/.cargo/bin";
        ssh.args(["--", &self.destination, &format!("sh -c '{path}; {script}'")]);
        ssh
    }

    pub fn start(&self, ssh: &mut Command) -> Result<Child> {
        ssh.spawn().map_err(|error| Error::from(error).during(format!("cannot run ssh to {self}")))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.destination)
    }
}

#[test]
fn only_plain_names_reach_ssh() {
    let parse = |text: &str| Address::parse(text.as_ref());
    for (text, destination, port, directory) in [
        ("ssh://a@b.c:22/it's %20 here", "a@b.c", Some(22), "/it's %20 here"),
        ("ssh://[::1]/~/x", "::1", None, "./x"),
        ("ssh://h/~x", "h", None, "/~x"),
    ] {
        let expected =
            Address { destination: destination.into(), port, directory: directory.into() };
        assert_eq!(parse(text).unwrap(), Some(expected));
    }
    for text in ["-oProxyCommand=x/", "-l@h/", "a@-h/", "[-h]/", "`x`/", "a b/", "/", "h", "h:x/"] {
        assert!(parse(&format!("ssh://{text}")).is_err(), "{text}");
    }
    assert_eq!(parse("ssh:/local").unwrap(), None);
}
