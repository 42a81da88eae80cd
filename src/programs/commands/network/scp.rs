//! `scp`.

use super::any_names;
use super::ssh::Role;
use super::ssh::Role::{ConfigFile, Recursive, Setting};
use super::ssh_config::connect;
use crate::programs::{Call, Options, Outcome, Program, Stop, meanings};
use crate::value::Text;
use crate::view::{Follow, Kinds};

pub(super) const SCP: Program =
    Program { names: &["scp"], about: "what it downloads, and as `ssh`", options: None, run: scp };

const OPTIONS: Options<Role> = Options::anywhere(
    "-3, -4, -6, -A, -B, -C, -O, -p, -q, -v, -c=, -i=, -J=, -l=, -P=",
)
.with(meanings! {
    "-r" => Recursive,
    "-F=" => ConfigFile,
    "-o=" => Setting,
});

fn scp(call: &mut Call) -> Outcome {
    let mut parsed = OPTIONS.parse(call)?;
    let Some(target) = call.take_last(&mut parsed.operands) else { return Ok(()) };
    if parsed.options.iter().any(|given| given.position > 0) {
        call.report(Stop::program("scp may take an option after a file for another file"));
    }
    let upload = split_remote(&target)?;
    let mut hosts: Vec<Text> = upload.iter().map(|remote| remote.0.clone()).collect();
    for source in &parsed.operands {
        match (split_remote(source)?, &upload) {
            (Some((host, path)), None) => {
                download(call, &path, &target, parsed.has(Recursive));
                hosts.push(host);
            }
            (Some((host, _)), Some(_)) => hosts.push(host),
            (None, Some(_)) => {}
            (None, None) => return Err(Stop::program("scp between local paths is not followed")),
        }
    }
    connect(call, Some(&parsed), &hosts)
}

/// The host and the path, if the operand has a colon before any slash.
fn split_remote(operand: &Text) -> Outcome<Option<(Text, Text)>> {
    let end = operand.prefix().iter().position(|byte| b":/".contains(byte));
    if end.is_none() && operand.known().is_none() || operand.starts_with("scp://") {
        return Err(Stop::value(format!("scp: it is not known which machine {operand} is on")));
    }
    let colon = end.filter(|&at| at > 0 && operand.prefix().get(at) == Some(&b':'));
    Ok(colon.map(|at| (operand.slice(0..at), operand.slice(at + 1..operand.len()))))
}

fn download(call: &mut Call, remote: &Text, target: &Text, recursive: bool) {
    let kinds = call.kinds(target, Follow::Yes);
    let name = remote.basename();
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"._-+/".contains(byte);
    let below_home = remote.strip_prefix("~/");
    let is_named = below_home.as_ref().unwrap_or(remote).outline().iter().all(is_plain)
        && name.outline().iter().any(u8::is_ascii_alphanumeric);
    let mut paths = Vec::new();
    if kinds != Kinds::DIR || recursive && !is_named {
        paths.push(target.clone());
    }
    if kinds.may_be(Kinds::DIR) || target.ends_with("/") {
        call.create_dir(target);
        let names = if is_named { vec![name] } else { any_names() };
        paths.extend(names.into_iter().map(|name| target.child(name)));
    }
    for path in paths {
        call.write(&path);
        if recursive {
            call.write_tree_through_links(&path);
        }
    }
}
