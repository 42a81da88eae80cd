//! Projects on other machines. The recording and the store are there, and so the command runs there.

mod address;
mod errand;
mod provision;

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal, Read, Seek, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

pub(super) use address::Address;
use errand::{BEGINNING, UNSPOKEN};
pub(super) use errand::{Errand, serve};
use serde_json::{Value, json};

use super::output::{complain, json, say};
use crate::base::error::{At, ErrorKind, Result};
use crate::base::text::{headline, show_path};

/// ssh's own failure.
const CUT: i32 = 255;
/// For a hook, from its start until takeback runs there.
const LOGIN_PATIENCE: Duration = Duration::from_secs(10);

/// Runs this process's command line there. `given` is the address as it was typed, and `page` the file of `--html`.
pub(super) fn run(
    address: &Address,
    given: &Path,
    page: Option<&Path>,
    wants_json: bool,
) -> Result<u8> {
    let mut words = Vec::from_iter(std::env::args_os().skip(1));
    replace_value(&mut words, "-C", given.as_os_str(), &address.directory)?;
    let Some(page) = page else {
        return finish(address, converse(address, &Errand::new(words), None)?, wants_json);
    };

    // The page is for a browser on this side.
    replace_value(&mut words, "--html", page.as_os_str(), "-".as_ref())?;
    words.retain(|word| word != "--json");
    let mut text = tempfile::tempfile()?;
    let status = finish(address, converse(address, &Errand::new(words), Some(&text))?, wants_json)?;
    if status == 0 {
        text.rewind().and_then(|()| super::diff::write_privately(page, text)).at(page)?;
        match wants_json {
            true => json(&json!({"page": page.to_string_lossy()})),
            false => say(format!("Wrote {}", show_path(page))),
        }?;
    }
    Ok(status)
}

/// The value may be a word of its own, or joined to its option. A short option may follow others.
fn replace_value(words: &mut [OsString], option: &str, old: &OsStr, new: &OsStr) -> Result {
    let is_option = |word: &[u8]| match (word, option.as_bytes()) {
        ([b'-', others @ .., last], [b'-', letter]) => last == letter && !others.contains(&b'-'),
        (word, option) => word == option,
    };

    let mut follows_option = false;
    for word in words {
        let start = word.as_bytes().strip_suffix(old.as_bytes());
        let is_start = |start: &&[u8]| match start.strip_suffix(b"=").unwrap_or(start) {
            b"" => follows_option,
            start => is_option(start),
        };
        if let Some(start) = start.filter(is_start) {
            *word = OsString::from_vec([start, new.as_bytes()].concat());
            return Ok(());
        }
        follows_option = is_option(word.as_bytes());
    }
    Err(ErrorKind::Input.error(format!("give {option} as a word of its own")))
}

/// At a terminal, the far side gets one too: it asks, pages and draws the review as it would here.
fn converse(address: &Address, errand: &Errand, output: Option<&File>) -> Result<ExitStatus> {
    let terminals =
        [io::stdin().is_terminal(), io::stdout().is_terminal(), io::stderr().is_terminal()];
    let attempt = || -> Result<ExitStatus> {
        if terminals == [true; 3] && output.is_none() {
            let mut ssh = address.command(errand, &["-t", "-o", "LogLevel=ERROR"])?;
            return Ok(address.start(&mut ssh)?.wait()?);
        }

        let mut ssh = address.start(address.command(errand, &["-T"])?.stdout(Stdio::piped()))?;
        if let Some(mut text) = ssh.stdout.take().map(BufReader::new) {
            let mut lines = (&mut text).split(b'\n').map_while(io::Result::ok);
            lines.find(|line| line.ends_with(BEGINNING.as_bytes()));
            match output {
                Some(mut file) => io::copy(&mut text, &mut file),
                None => io::copy(&mut text, &mut io::stdout()),
            }?;
        }
        Ok(ssh.wait()?)
    };

    let status = attempt()?;
    if status.code() == Some(UNSPOKEN) && address.provide()? { attempt() } else { Ok(status) }
}

fn finish(address: &Address, status: ExitStatus, wants_json: bool) -> Result<u8> {
    if let Some(code) = status.code().filter(|&code| code != CUT) {
        return Ok(code as u8);
    }

    let error = format!(
        "ssh ended with {CUT}, as when {address} could not be reached, or the connection was cut; \
         the next command there finishes a restore that had begun"
    );
    if wants_json {
        json(&json!({"error": error, "kind": ErrorKind::System}))?;
    }
    complain(error);
    Ok(CUT as u8)
}

fn has_begun(output: &File) -> bool {
    let mut text = vec![0; output.metadata().map_or(0, |it| it.len() as usize)];
    output.read_exact_at(&mut text, 0).is_ok() && String::from_utf8_lossy(&text).contains(BEGINNING)
}

/// Has the far side record a generic event whose `cwd` is there, and gives its answer.
pub(super) fn forward(address: &Address, mut event: Value) -> Result<String> {
    event["cwd"] = address.directory.to_string_lossy().into();
    for path in event.get_mut("paths").and_then(Value::as_array_mut).into_iter().flatten() {
        if let Some(own) = Address::parse(path.as_str().unwrap_or_default().as_ref())? {
            *path = match own.directory.to_string_lossy() {
                _ if own.to_string() != address.to_string() => {
                    return Err(
                        ErrorKind::Input.error(format!("a path is on {own}, not on {address}"))
                    );
                }
                text if text.starts_with('/') => text.into(),
                text => json!({"in_home": text}),
            };
        }
    }

    // Nobody can type a password. Files stand in for pipes, which a shared connection would hold open.
    let [mut input, mut output, mut complaints] =
        [tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?];
    input.write_all(event.to_string().as_bytes()).and_then(|()| input.rewind())?;
    let options = ["-T", "-o", "BatchMode=yes", "-o", "ConnectTimeout=5"];
    let mut ssh = address.command(&Errand::new(["hook".into(), "generic".into()]), &options)?;
    ssh.stdin(Stdio::from(input)).stdout(output.try_clone()?).stderr(complaints.try_clone()?);
    let mut ssh = address.start(&mut ssh)?;

    // Once takeback runs there, it keeps to its own limits.
    let start = Instant::now();
    while ssh.try_wait()?.is_none() && !has_begun(&output) {
        if start.elapsed() > LOGIN_PATIENCE {
            ssh.kill().and_then(|()| ssh.wait())?;
            return Err(ErrorKind::System.error(format!("{address} does not answer")));
        }
        thread::sleep(Duration::from_millis(2));
    }
    let status = ssh.wait()?;

    let last_line = |file: &mut File| {
        let mut bytes = Vec::new();
        file.rewind().and_then(|()| file.read_to_end(&mut bytes)).ok();
        String::from_utf8_lossy(&bytes).lines().last().unwrap_or_default().to_owned()
    };
    let why = match (last_line(&mut output), status.code()) {
        (answer, Some(0)) if serde_json::from_str::<Value>(&answer).is_ok() => return Ok(answer),
        (_, Some(UNSPOKEN)) => format!(
            "{address} has no takeback of this release; run `takeback -C ssh://{address}/` in a terminal"
        ),
        _ => {
            format!("{address} cannot be reached ({})", headline(&last_line(&mut complaints), 200))
        }
    };
    Err(ErrorKind::System.error(why))
}
