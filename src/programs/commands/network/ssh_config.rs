//! What `ssh`, `scp` and `rsync` do on this machine, which their settings decide.

use super::ssh::Role;
use super::ssh::Role::{ConfigFile, Setting};
use crate::limits::MAX_INCLUDED_FILES;
use crate::programs::framework::common::surroundings::{
    in_home, refuse_settings, setting_lines, texts_of,
};
use crate::programs::framework::common::words::is_among;
use crate::programs::{Call, Outcome, Parsed, Stop};
use crate::value::Text;

/// Settings that neither write a file nor run a program.
const HARMLESS: &str = "addkeystoagent addressfamily batchmode casignaturealgorithms
    certificatefile challengeresponseauthentication checkhostip ciphers compression
    connectionattempts connecttimeout controlpersist exitonforwardfailure forwardagent
    forwardx11trusted globalknownhostsfile gssapiauthentication gssapidelegatecredentials
    gssapikexalgorithms hashknownhosts host hostkeyalgorithms hostkeyalias identitiesonly
    identityagent identityfile ignoreunknown ipqos kbdinteractiveauthentication kexalgorithms
    loglevel macs numberofpasswordprompts passwordauthentication port preferredauthentications
    protocol proxyjump pubkeyacceptedalgorithms pubkeyacceptedkeytypes pubkeyauthentication
    requesttty sendenv serveralivecountmax serveraliveinterval setenv stricthostkeychecking
    tcpkeepalive updatehostkeys usekeychain user visualhostkey";

/// Whether these words of a command line are options that leave all as [`connect`] lists it.
pub(in crate::programs) fn are_harmless<'w>(mut words: impl Iterator<Item = &'w str>) -> bool {
    while let Some(word) = words.next() {
        let (option, attached) = word.split_at_checked(2).unwrap_or_default();
        let mut value = || if attached.is_empty() { words.next() } else { Some(attached) };
        let is_harmless = match option {
            "-i" | "-l" | "-p" => value().is_some(),
            "-F" => value() == Some("/dev/null"),
            "-o" => value().map(str::to_lowercase).is_some_and(|setting| {
                setting == "userknownhostsfile=/dev/null"
                    || setting.split_once('=').is_some_and(|(key, _)| is_among(key, HARMLESS))
            }),
            _ => is_among(word, "-4 -6 -C -T -q -v -vv -vvv -x"),
        };
        if !is_harmless {
            return false;
        }
    }
    true
}

/// Lists the records of known hosts, and checks that nothing else happens here.
pub(in crate::programs) fn connect(
    call: &mut Call,
    ssh_options: Option<&Parsed<Role>>,
    destinations: &[Text],
) -> Outcome {
    let homes = in_home(call, ".ssh");
    if homes.is_empty() {
        return Err(Stop::value(format!("{} records hosts in an unknown home", call.name)));
    }
    for directory in &homes {
        call.create_dir(directory);
        record_hosts(call, &directory.child("known_hosts"));
    }
    refuse_settings(call, &["SSH_ASKPASS_REQUIRE", "SSH_SK_PROVIDER"]);
    if call.shell_changed("SSH_ASKPASS") {
        refuse_settings(call, &["SSH_ASKPASS"]);
    }
    destinations.iter().try_for_each(|host| require_other_machine(call, host))?;
    let mut files: Vec<Text> = homes.iter().map(|home| home.child("config")).collect();
    files.push("/etc/ssh/ssh_config".into());
    let values =
        |option: Role| ssh_options.into_iter().flat_map(move |parsed| parsed.values(option));
    files.extend(values(ConfigFile).map(|path| path.text.clone()));
    for option in values(Setting) {
        let unknown = || Stop::value(format!("{} -o is only known at run time", call.name));
        let line = option.as_str().ok_or_else(unknown)?;
        files.extend(apply(call, line)?);
    }
    for _ in 0..MAX_INCLUDED_FILES {
        let Some(file) = files.pop() else { return Ok(()) };
        for line in texts_of(call, &[file])?.iter().flat_map(|text| setting_lines(text)) {
            files.extend(apply(call, line)?);
        }
    }
    Err(Stop::code(format!("{}: its settings include too many files", call.name)))
}

/// Takes one setting, for whichever host it is meant, and gives the files that it includes.
fn apply(call: &mut Call, line: &str) -> Outcome<Vec<Text>> {
    let mut words = line.split([' ', '\t', '=']).filter(|word| !word.is_empty());
    let keyword = words.next().unwrap_or_default();
    let refusal = Stop::code(format!("{}: the setting {keyword} is not followed", call.name));
    let is_plain = !line.contains(['"', '\'', '\\', '%', '$']);
    let mut included = Vec::new();
    match keyword.to_lowercase().as_str() {
        "hostname" if is_plain => {
            words.try_for_each(|host| require_other_machine(call, &host.into()))?;
        }
        "userknownhostsfile" if is_plain && !line.contains('~') => {
            for path in words.filter(|path| !["/dev/null", "none"].contains(path)) {
                record_hosts(call, &path.into());
            }
        }
        "include" if is_plain => {
            for pattern in words {
                let Some(files) = included_files(call, pattern) else { return Err(refusal) };
                included.extend(files);
            }
        }
        "match" if is_plain && !line.to_lowercase().contains("exec") => {}
        "controlmaster" | "forwardx11" | "proxycommand" | "controlpath"
            if words.all(|word| word == "no" || word == "none") => {}
        key if is_among(key, HARMLESS) => {}
        _ => return Err(refusal),
    }
    Ok(included)
}

/// A pattern in the last name stands for the whole directory.
fn included_files(call: &mut Call, pattern: &str) -> Option<Vec<Text>> {
    let paths = match pattern.strip_prefix("~/") {
        Some(rest) => in_home(call, rest),
        None if pattern.starts_with('~') => return None,
        None if pattern.starts_with('/') => vec![pattern.into()],
        None => {
            let system = Text::from("/etc/ssh").child(pattern);
            [in_home(call, &format!(".ssh/{pattern}")), vec![system]].concat()
        }
    };
    let is_pattern = |path: &Text| path.outline().iter().any(|byte| b"*?[".contains(byte));
    let mut files = Vec::new();
    for path in paths {
        let directory = path.dirname();
        if is_pattern(&directory) {
            return None;
        } else if is_pattern(&path) {
            files.extend(call.list(&directory)?.into_iter().map(|it| directory.child(it.name)));
        } else {
            files.push(path);
        }
    }
    Some(files)
}

/// When a host has new keys, the file is replaced and the old one kept.
fn record_hosts(call: &mut Call, path: &Text) {
    call.write(path);
    call.replace(path);
    call.replace(&path.plus(".old"));
}

fn require_other_machine(call: &mut Call, destination: &Text) -> Outcome {
    let name = call.name;
    let after_user = destination.outline().iter().rposition(|&byte| byte == b'@');
    let host = destination.slice(after_user.map_or(0, |at| at + 1)..destination.len());
    let Some(host) = host.as_str().map(str::to_lowercase) else {
        return Err(Stop::value(format!("{name} gets a host that may be this machine")));
    };
    let host = host.trim_start_matches("ssh://");
    let first = host.split(['.', ':', '/']).next().unwrap_or_default();
    let mut own = texts_of(call, &["/etc/hostname".into()]).unwrap_or_default();
    let hosts = texts_of(call, &["/etc/hosts".into()]).unwrap_or_default();
    let lines = hosts.iter().flat_map(|text| setting_lines(text));
    let loopback = lines.filter(|line| line.starts_with("127.") || line.starts_with("::1"));
    own.extend(loopback.flat_map(|line| line.split_ascii_whitespace().skip(1)).map(str::to_owned));
    own.extend(call.inherited("HOSTNAME").map(|it| it.to_string()));
    let is_own = |own: &String| own.trim().to_lowercase().split('.').next() == Some(first);
    // Numbers have many spellings, so only the usual one of another machine passes.
    let is_odd_number = first.is_empty()
        || first.starts_with(['0', '['])
        || first.chars().all(|it| it.is_ascii_digit()) && (first == "127" || !host.contains('.'));
    match is_odd_number
        || host.contains("localhost")
        || host.contains("loopback")
        || own.iter().any(is_own)
    {
        true => Err(Stop::program(format!("{name} to {host} may change this machine"))),
        false => Ok(()),
    }
}
