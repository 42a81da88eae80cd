//! The user's Neovim: where it keeps undo files, and how to run a script in it.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use rustix::fs::{Access, access};
use rustix::process::{Pid, Signal, kill_process_group};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::base::config::Config;
use crate::base::error::{At, Error, ErrorKind, Result};
use crate::base::places::home;
use crate::base::text::{show, show_path};
use crate::journal::create_private_directory;
use crate::model::bytes;

const PATIENCE: Duration = Duration::from_secs(30);
const SAVED: &str = "editor.json";

/// Asked for once and saved: a config may be slow to load, and a hook lacks the user's environment.
#[derive(Deserialize, Serialize)]
pub(super) struct Editor {
    program: PathBuf,
    pub undo_directories: Vec<PathBuf>,
    /// The options that decide how a file's bytes become lines.
    decoding: Value,
}

#[derive(Deserialize)]
struct Settings {
    undofile: bool,
    undodir: String,
    decoding: Value,
}

impl Editor {
    pub fn find(config: &Config) -> Result<Self> {
        let program = find_program()?;
        if let Some(undodir) = &config.neovim_undodir {
            let undo_directories = directories(undodir)?;
            return Ok(Self { program, undo_directories, decoding: json!({}) });
        }
        let scratch = tempfile::tempdir().at(&env::temp_dir())?;
        let settings: Settings =
            run(Command::new(&program), include_str!("settings.lua"), scratch.path())?;
        if !settings.undofile {
            return Err(
                ErrorKind::System.error("Neovim keeps no undo files; set `undofile` in its config")
            );
        }
        let undo_directories = directories(&settings.undodir)?;
        Ok(Self { program, undo_directories, decoding: settings.decoding })
    }

    pub fn save(&self, directory: &Path) -> Result {
        create_private_directory(directory)?;
        let draft = tempfile::NamedTempFile::new_in(directory).at(directory)?;
        serde_json::to_writer(&draft, self)
            .map_err(|it| ErrorKind::System.error(it.to_string()))?;
        draft.persist(directory.join(SAVED)).map(drop).map_err(|it| it.error).at(directory)
    }

    pub fn load(directory: &Path, config: &Config) -> Result<Self> {
        let mut editor: Self = read_json(&directory.join(SAVED))
            .map_err(|it| it.during("run `takeback install neovim` again"))?;
        // An upgrade may have moved it.
        if !is_program(&editor.program) {
            editor.program = find_program()?;
        }
        if let Some(undodir) = &config.neovim_undodir {
            editor.undo_directories = directories(undodir)?;
        }
        Ok(editor)
    }

    /// Whether both have the same settings. Any version of Neovim can update another's undo files.
    pub fn agrees_with(&self, other: &Self) -> bool {
        self.undo_directories == other.undo_directories && self.decoding == other.decoding
    }

    /// Where Neovim would read the history of a physical path from, or else where it would write it.
    pub fn undo_file(&self, path: &Path) -> Option<PathBuf> {
        let name = bytes(path).iter().map(|&byte| if byte == b'/' { b'%' } else { byte });
        let name = OsString::from_vec(name.collect());
        let mut files = self.undo_directories.iter().map(|it| it.join(&name));
        (files.clone().find(|it| it.symlink_metadata().is_ok()))
            .or_else(|| files.clone().find(|it| it.parent().is_some_and(Path::is_dir)))
            .or_else(|| files.next_back())
    }

    /// Runs `append.lua` on the files in `scratch`, without the user's config.
    pub fn append<T: DeserializeOwned>(&self, scratch: &Path, versions: usize) -> Result<T> {
        let job = json!({"versions": versions, "decoding": self.decoding});
        let mut command = Command::new(&self.program);
        command.args(["-u", "NONE"]).env("TAKEBACK_JOB", job.to_string());
        run(command, include_str!("append.lua"), scratch)
    }
}

fn is_program(path: &Path) -> bool {
    path.is_absolute() && path.is_file() && access(path, Access::EXEC_OK).is_ok()
}

fn find_program() -> Result<PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .map(|directory| directory.join("nvim"))
        .find(|it| is_program(it))
        .ok_or_else(|| ErrorKind::System.error("there is no `nvim` on the PATH"))
}

/// Reads a value of `undodir`, up to its first relative entry. Such an entry puts undo files into
/// the project, where they would be recorded and taken back like any other file.
fn directories(undodir: &str) -> Result<Vec<PathBuf>> {
    let absolute = |entry: &str| {
        let entry = entry.trim_start().replace('\0', ",").replace("\\ ", " ");
        match entry.strip_prefix("~/") {
            Some(rest) => Some(home()?.join(rest)),
            None => entry.starts_with('/').then(|| Path::new(&entry).components().collect()),
        }
    };
    let found: Vec<_> = undodir.replace("\\,", "\0").split(',').map_while(absolute).collect();
    if found.is_empty() {
        let undodir = show(undodir);
        return Err(ErrorKind::System.error(format!(
            "Neovim's `undodir` is `{undodir}`, and the sync needs it to start with an absolute path"
        )));
    }
    Ok(found)
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_slice(&fs::read(path).at(path)?)
        .map_err(|it| ErrorKind::System.error(it.to_string()).during(show_path(path)))
}

/// Runs a script in `scratch`. It answers in a file, because a config may print anything.
fn run<T: DeserializeOwned>(mut command: Command, script: &str, scratch: &Path) -> Result<T> {
    let (script_path, answer) = (scratch.join("script.lua"), scratch.join("answer.json"));
    fs::write(&script_path, script).at(scratch)?;
    let mut child = command
        .args(["--headless", "-n", "-i", "NONE"])
        .args(["-c", "lua dofile(vim.env.TAKEBACK_SCRIPT)", "-c", "noautocmd qall!"])
        .env("TAKEBACK_SCRIPT", script_path)
        .env("TAKEBACK_ANSWER", &answer)
        .env("NVIM_LOG_FILE", scratch.join("log"))
        // The agent may run in a terminal of Neovim's, and that one is not to be spoken to.
        .env_remove("NVIM")
        .env_remove("NVIM_LISTEN_ADDRESS")
        .current_dir(scratch)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .process_group(0)
        .spawn()
        .map_err(|it| Error::from(it).during("cannot start Neovim"))?;
    let start = Instant::now();
    while child.try_wait()?.is_none() {
        if start.elapsed() > PATIENCE {
            kill_process_group(Pid::from_child(&child), Signal::KILL).ok();
            child.wait()?;
            let seconds = PATIENCE.as_secs();
            return Err(
                ErrorKind::System.error(format!("Neovim did not answer in {seconds} seconds"))
            );
        }
        thread::sleep(Duration::from_millis(5));
    }
    read_json(&answer).map_err(|_| ErrorKind::System.error("Neovim ended without an answer"))
}

#[test]
fn undodir_is_read_as_neovim_reads_it() {
    let found = directories(r"/a/undo//, /b\,c\ d,.,/never").unwrap();
    assert_eq!(found, ["/a/undo", "/b,c d"].map(PathBuf::from));
    assert!(directories(".,/a").is_err() && directories("").is_err());
}
