//! lint-staged, which runs the commands of its settings on the staged files.

use std::collections::BTreeSet;

use Role::*;
use serde_json::{Map, Value};

use super::Git;
use super::checkout::CHECKOUT;
use super::repository::{Store, inside, locate};
use super::staged::Staged;
use super::unignored::unignored_files;
use crate::programs::framework::common::globs::Glob;
use crate::programs::framework::common::paths::way_between;
use crate::programs::framework::common::settings::read_settings;
use crate::programs::framework::common::surroundings::refuse_settings;
use crate::programs::{Call, Options, Outcome, Parsed, Spawn, Stop, meanings, roles};
use crate::value::{Arg, Text};
use crate::view::{Change, Follow, Kinds, Place};

roles! {
    enum Role { Config, Directory, Relative, Informs }
}

const OPTIONS: Options<Role> = Options::anywhere(
    "--allow-empty, -p --concurrent=, -d --debug, --continue-on-error, --fail-on-changes,
     --no-revert, --no-stash, --no-hide-partially-staged, -q --quiet, -v --verbose",
)
.with(meanings! {
    "-c --config=" => Config,
    "--cwd=" => Directory,
    "-r --relative" => Relative,
    "-V --version, -h --help" => Informs,
});

/// A pattern's commands, and the staged files that it may match.
struct Task {
    directory: Place,
    commands: Vec<Vec<String>>,
    files: Vec<Text>,
}

type Patterns = Map<String, Value>;

pub(super) fn lint_staged(call: &mut Call) -> Outcome {
    let parsed = OPTIONS.parse(call)?;
    refuse_settings(call, &["NODE_OPTIONS"]);
    if parsed.has(Informs) {
        return Ok(());
    }

    let named = parsed.value(Config).map(|file| read_patterns(call, file)).transpose()?;
    if let Some(directory) = parsed.value(Directory) {
        call.chdir(directory);
    }
    let mut git = Git::new(call)?;
    git.name = "stash".into();
    let root = git.root()?;

    let outcome = match plan(&mut git, &parsed, named, &root) {
        Ok(tasks) if tasks.is_empty() => return Ok(()),
        planned => planned.and_then(|tasks| run_tasks(git.call, &tasks, &root)),
    };

    // If a task fails, it resets the work tree and puts all back from a stash. The same files stay staged.
    inside(git.call, &root, |call| call.list_worktree(&".".into()));
    git.found = None;
    git.changes_state = true;
    let checked = git.check(CHECKOUT);
    git.finish(checked).and(outcome)
}

/// `named` is what the file of `--config` holds.
fn plan(
    git: &mut Git,
    parsed: &Parsed<Role>,
    named: Option<Option<Patterns>>,
    root: &Place,
) -> Outcome<Vec<Task>> {
    let here = locate(git.call, &".".into())?;
    let staged = git.staged().ok_or(Stop::value("the staged files are only known at run time"))?;
    let configs = match named {
        Some(patterns) => Vec::from_iter(patterns.map(|patterns| (here, patterns))),
        None => find_configs(git.call, root, &here, &staged, parsed.has(Directory))?,
    };

    let tasks = tasks(git.call, &configs, root, &staged, parsed.has(Relative))?;
    if let Some(store) = git.repository()?.store.as_ref().filter(|_| !tasks.is_empty()) {
        note_staged_contents(git.call, store, root, &staged);
    }
    Ok(tasks)
}

fn is_config(name: &Text) -> bool {
    ["package.json", "package.yaml", "package.yml", ".lintstagedrc"].iter().any(|own| name.is(own))
        || [".lintstagedrc.", "lint-staged.config."].iter().any(|start| name.starts_with(start))
}

fn read_patterns(call: &mut Call, file: &Text) -> Outcome<Option<Patterns>> {
    let settings = read_settings(call, file)?;
    let is_manifest = file.basename().starts_with("package.");
    match if is_manifest { &settings["lint-staged"] } else { &settings } {
        Value::Null if is_manifest || call.kinds(file, Follow::Yes) == Kinds::FILE => Ok(None),
        Value::Object(patterns) => Ok(Some(patterns.clone())),
        _ => Err(Stop::code(format!("lint-staged's settings in {file} are not known"))),
    }
}

/// Each set of patterns, with a directory that its commands may run in.
fn find_configs(
    call: &mut Call,
    root: &Place,
    here: &Place,
    staged: &Staged,
    stays_here: bool,
) -> Outcome<Vec<(Place, Patterns)>> {
    let unknown = || Stop::value("lint-staged's settings cannot be found beforehand");
    let unignored = inside(call, root, |call| unignored_files(call, b"", false));
    let unignored = unignored.ok_or_else(unknown)?;
    let absolute = |path: &Vec<u8>| root.to_text().child(path.as_slice());
    let mut files: BTreeSet<Text> = (unignored.iter().chain(&staged.tracked).map(absolute))
        .filter(|file| is_config(&file.basename()))
        .collect();

    let mut above = here.clone();
    loop {
        let entries = inside(call, &above, |call| call.list(&".".into())).ok_or_else(unknown)?;
        let configs = entries.iter().filter(|entry| is_config(&entry.name));
        files.extend(configs.clone().map(|entry| above.to_text().child(&entry.name)));
        if configs.into_iter().any(|entry| entry.kinds == Kinds::FILE) || above == Place::root() {
            break;
        }
        above.pop();
    }

    let mut configs = Vec::new();
    for file in files {
        if call.kinds(&file, Follow::Yes) != Kinds::MISSING
            && let Some(patterns) = read_patterns(call, &file)?
        {
            configs.push((locate(call, &file.dirname())?, patterns));
        }
    }

    // Among several, each runs in its own directory. Which of them git ignores is not sure.
    let is_alone = configs.len() == 1 || stays_here;
    let mut readings = Vec::new();
    for (directory, patterns) in configs {
        if directory != *here && !is_alone {
            readings.push((directory.clone(), patterns.clone()));
        }
        readings.push((here.clone(), patterns));
    }
    Ok(readings)
}

fn tasks(
    call: &mut Call,
    configs: &[(Place, Patterns)],
    root: &Place,
    staged: &Staged,
    is_relative: bool,
) -> Outcome<Vec<Task>> {
    let mut tasks = Vec::new();
    for (directory, patterns) in configs {
        for (pattern, commands) in patterns.iter().filter(|(key, _)| *key != "$schema") {
            let glob = Glob::parse(pattern).map(Glob::by_name_without_slash);
            if !call.spend(staged.changed.len() * glob.as_ref().map_or(1, Glob::cost)) {
                return Err(Stop::Done);
            }

            let mut files = Vec::new();
            for path in &staged.changed {
                let absolute = root.to_text().child(path.as_slice());
                let relative = way_between(&directory.to_text(), &absolute);
                if (pattern.starts_with("../") || !relative.starts_with(".."))
                    && glob.as_ref().is_none_or(|glob| glob.may_match(relative.prefix()))
                {
                    files.push(if is_relative { relative } else { absolute });
                }
            }

            if !files.is_empty() {
                let unknown =
                    || Stop::code(format!("lint-staged's task for {pattern} is not known"));
                let commands = commands_in(commands).ok_or_else(unknown)?;
                tasks.push(Task { directory: directory.clone(), commands, files });
            }
        }
    }
    Ok(tasks)
}

fn commands_in(value: &Value) -> Option<Vec<Vec<String>>> {
    let commands = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    commands.iter().map(|command| words_of(command.as_str()?)).collect()
}

/// No shell reads a command. Quotes count only around a whole word.
fn words_of(command: &str) -> Option<Vec<String>> {
    let (mut words, mut rest) = (Vec::new(), command.trim_ascii_start());
    while let Some(first) = rest.chars().next() {
        let (word, after) = if matches!(first, '"' | '\'') {
            rest[1..].split_once(first)?
        } else {
            let split = rest.split_at(rest.find(' ').unwrap_or(rest.len()));
            let is_odd = |letter: char| letter.is_whitespace() || matches!(letter, '"' | '\'');
            (!split.0.contains(is_odd)).then_some(split)?
        };
        words.push(word.to_owned());
        rest = after.trim_ascii_start();
    }
    (!words.is_empty()).then_some(words)
}

/// While the tasks run, a file that is partly staged holds only what is staged.
fn note_staged_contents(call: &mut Call, store: &Store, root: &Place, staged: &Staged) {
    for (path, id) in &staged.blobs {
        let Some(content) = store.object(call, id).map(Text::from) else { continue };
        let path = Text::from(path.as_slice());
        inside(call, root, |call| {
            let is_link = call.kinds(&path, Follow::No) == Kinds::LINK;
            if !is_link && !call.contents(&path).contains(&content) {
                call.note_unlisted(&path, &Change::File(content));
            }
        });
    }
}

/// Tasks run side by side, and the commands of each in turn.
fn run_tasks(call: &mut Call, tasks: &[Task], root: &Place) -> Outcome {
    let round = |call: &mut Call| {
        for task in tasks {
            for words in &task.commands {
                let is_git = words[0].to_lowercase().starts_with("git");
                let directory = if is_git { root } else { &task.directory };
                run_command(call, directory, words, &task.files);
            }
        }
        Ok(())
    };
    if tasks.len() > 1 { call.until_settled(round) } else { round(call) }
}

fn run_command(call: &mut Call, directory: &Place, words: &[String], files: &[Text]) {
    let mut argv: Vec<Arg> = words.iter().map(|word| call.arg(word.as_str())).collect();
    argv.extend(files.iter().map(|file| Arg { loose: files.len() > 1, ..call.arg(file) }));

    let (mut search_path, mut above) = (Vec::new(), directory.clone());
    while above != Place::root() {
        search_path.push(above.to_text().child("node_modules/.bin"));
        above.pop();
    }
    search_path.extend(call.setting("PATH"));

    let env = vec![("PATH".to_owned(), Some(Text::joined(&search_path, b":")))];
    let spawn = Spawn { env, ..Spawn::program(argv) }.with_stdin("");
    inside(call, directory, |call| call.spawn(spawn));
}
