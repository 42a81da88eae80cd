//! Files and variables, as JavaScript gives them.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
#[cfg(unix)]
use std::os::unix::ffi::OsStringExt;
#[cfg(target_os = "wasi")]
use std::os::wasi::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use bashpaths::{FileKind, FileSystem, Machine};

/// In the order of `MESSAGES` in `engine.ts`.
#[repr(u32)]
pub enum Message {
    Request,
    Answer,
    Refusal,
    Kind,
    ReadLink,
    ReadDir,
    Read,
    Modified,
    IsPlainDirectory,
    Variable,
    VariableNames,
}

/// What the host says in place of a length. Any other negative number is a failure.
const MISSING: isize = -1;
const NOT_A_DIRECTORY: isize = -2;
const NAME_TOO_LONG: isize = -3;

#[expect(unsafe_code, reason = "WebAssembly's imports are foreign functions")]
#[link(wasm_import_module = "host")]
unsafe extern "C" {
    /// Gives the room that the reply needs. The host only reads the subject.
    safe fn send(message: Message, subject: *const u8, length: usize, limit: usize) -> isize;
    /// Writes the reply within that room, and gives its length.
    fn receive(room: *mut u8, length: usize) -> usize;
}

pub fn ask(message: Message, subject: &[u8], limit: usize) -> io::Result<Vec<u8>> {
    let mut reply = match send(message, subject.as_ptr(), subject.len(), limit) {
        MISSING => Err(ErrorKind::NotFound)?,
        NOT_A_DIRECTORY => Err(ErrorKind::NotADirectory)?,
        NAME_TOO_LONG => Err(ErrorKind::InvalidFilename)?,
        ..0 => Err(io::Error::other("the file system gave no answer"))?,
        0 => return Ok(Vec::new()),
        room => vec![0; room.cast_unsigned()],
    };
    #[expect(unsafe_code, reason = "the host writes only within the room that it is given")]
    let length = unsafe { receive(reply.as_mut_ptr(), reply.len()) };
    reply.truncate(length);
    Ok(reply)
}

fn ask_about(message: Message, path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    ask(message, path.as_os_str().as_encoded_bytes(), limit)
}

/// A kind is sent as its first letter, and a symlink as `l`.
fn kind_in(reply: &[u8]) -> FileKind {
    match reply.first() {
        Some(b'f') => FileKind::File,
        Some(b'd') => FileKind::Dir,
        Some(b'l') => FileKind::Symlink,
        _ => FileKind::Special,
    }
}

/// A NUL byte ends each.
fn items(reply: &[u8]) -> impl Iterator<Item = &[u8]> {
    reply.split(|&byte| byte == 0).filter(|item| !item.is_empty())
}

pub struct Host;

impl FileSystem for Host {
    fn kind(&self, path: &Path) -> io::Result<FileKind> {
        Ok(kind_in(&ask_about(Message::Kind, path, 0)?))
    }

    fn read_link(&self, path: &Path) -> io::Result<PathBuf> {
        Ok(OsString::from_vec(ask_about(Message::ReadLink, path, 0)?).into())
    }

    fn read_dir(&self, path: &Path, limit: usize) -> io::Result<Vec<(OsString, FileKind)>> {
        let reply = ask_about(Message::ReadDir, path, limit)?;
        let entry = |item: &[u8]| (OsString::from_vec(item[1..].to_vec()), kind_in(item));
        Ok(items(&reply).take(limit).map(entry).collect())
    }

    fn read(&self, path: &Path, limit: usize) -> io::Result<Vec<u8>> {
        let mut bytes = ask_about(Message::Read, path, limit)?;
        bytes.truncate(limit);
        Ok(bytes)
    }

    fn modified(&self, path: &Path) -> Option<SystemTime> {
        let digits = String::from_utf8(ask_about(Message::Modified, path, 0).ok()?).ok()?;
        SystemTime::UNIX_EPOCH.checked_add(Duration::from_nanos(digits.parse().ok()?))
    }

    fn is_plain_directory(&self, path: &Path) -> bool {
        ask_about(Message::IsPlainDirectory, path, 0).is_ok()
    }
}

impl Machine for Host {
    fn var(&self, name: &str) -> Option<OsString> {
        ask(Message::Variable, name.as_bytes(), 0).ok().map(OsString::from_vec)
    }

    fn var_names(&self) -> Vec<OsString> {
        let reply = ask(Message::VariableNames, b"", 0).unwrap_or_default();
        items(&reply).map(|name| OsString::from_vec(name.to_vec())).collect()
    }
}
