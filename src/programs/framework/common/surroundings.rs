//! The files and variables that configure a program from outside its arguments.

use crate::programs::{Call, Outcome, Stop};
use crate::value::Text;
use crate::view::{Follow, Kinds};

/// Variables that only change how output looks.
const COSMETIC: &[&str] =
    &["CI", "COLUMNS", "FORCE_COLOR", "LANG", "LC_ALL", "LINES", "NO_COLOR", "TERM", "TZ"];

/// What git and husky give to a hook, which only tells them where they are.
const OF_HOOKS: &str = "GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_AUTHOR_DATE GIT_EDITOR GIT_DIR
    GIT_SEQUENCE_EDITOR GIT_REFLOG_ACTION GIT_EXEC_PATH GIT_PREFIX GIT_INDEX_FILE HUSKY_GIT_PARAMS
    HUSKY_GIT_STDIN husky_skip_init";

/// How the names start of those with which task runners tell a task about itself.
const OF_TASKS: &str = "BERRY_ COLOR EDITOR INIT_CWD MAKEFLAGS MAKELEVEL MFLAGS MISE_ PNPM_ PROJECT_CWD npm_ task_part_";

/// For programs that take too many variables to list: only cosmetic ones and `harmless` may be set
/// by the command. `PATH` has been followed already.
pub(crate) fn refuse_assigned(call: &mut Call, harmless: &[&str]) {
    let is_in_hook = *call.hook_depth() > 0;
    let is_safe = |name: &str| {
        COSMETIC.contains(&name)
            || is_in_hook && super::words::is_among(name, OF_HOOKS)
            || harmless.contains(&name)
            || ["NODE", "PATH", "PWD", "OLDPWD"].contains(&name)
            || OF_TASKS.split(' ').any(|start| name.starts_with(start))
    };
    if let Some(variable) = call.assigned_env().iter().find(|name| !is_safe(name)) {
        call.report(Stop::code(format!("{variable} may change what {} does", call.name)));
    }
}

/// Makes the answer incomplete if a variable is set that can add options, or name a program or a file.
pub(crate) fn refuse_settings(call: &mut Call, variables: &[&str]) {
    for variable in variables {
        if call.setting(variable).is_some_and(|value| !value.is_empty()) {
            let name = call.name;
            call.report(Stop::code(format!("with {variable}, {name} may run or write more")));
        }
    }
}

/// `name` in the directory that `variable` holds, if that is set.
pub(crate) fn under(call: &mut Call, variable: &str, name: &str) -> Option<Text> {
    Some(call.setting(variable).filter(|it| !it.is_empty())?.child(name))
}

/// `name` in the home directory. Some programs ask the system for that, and ignore a new `HOME`.
pub(crate) fn in_home(call: &mut Call, name: &str) -> Vec<Text> {
    let inherited = call.inherited("HOME").map(|home| home.child(name));
    let mut paths: Vec<_> = under(call, "HOME", name).into_iter().chain(inherited).collect();
    paths.dedup();
    paths
}

/// `name` in the user's directory of settings, wherever that may be.
pub(crate) fn in_config_home(call: &mut Call, name: &str) -> Vec<Text> {
    let mut paths = in_home(call, &format!(".config/{name}"));
    paths.extend(in_home(call, &format!("Library/Application Support/{name}")));
    paths.extend(under(call, "XDG_CONFIG_HOME", name));
    paths
}

/// The entries called `name` that may be in the working directory or above it, nearest first.
pub(crate) fn upwards(call: &mut Call, name: &str) -> Outcome<Vec<Text>> {
    let starts = call.physical(&".".into(), Follow::Yes).unwrap_or_default();
    let Some(mut directory) = call.pick(starts).filter(Text::is_tame) else {
        let message = format!("{} runs in a directory that is only known at run time", call.name);
        return Err(Stop::value(message));
    };
    let mut found = Vec::new();
    loop {
        let path = directory.child(name);
        if call.kinds(&path, Follow::Yes) != Kinds::MISSING {
            found.push(path);
        }
        if directory.len() <= 1 {
            return Ok(found);
        }
        directory = directory.dirname();
    }
}

/// Every text that the files may hold. One that is missing holds none.
pub(crate) fn texts_of(call: &mut Call, paths: &[Text]) -> Outcome<Vec<String>> {
    let mut texts = Vec::new();
    for path in paths {
        for text in call.contents(path) {
            let Some(bytes) = text.known() else {
                let name = call.name;
                return Err(Stop::code(format!("{name}: {path} cannot be read beforehand")));
            };
            texts.push(String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}').to_owned());
        }
    }
    Ok(texts)
}

/// The lines that are neither blank nor `#` comments, trimmed.
pub(crate) fn setting_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'))
}

/// Makes the answer incomplete if one of the files mentions one of `words`, in any case.
pub(crate) fn refuse_mentions(call: &mut Call, paths: &[Text], words: &[&str]) {
    for path in paths {
        let texts = texts_of(call, std::slice::from_ref(path));
        let texts = texts.map_err(|stop| call.report(stop)).unwrap_or_default();
        let mut lines = texts.iter().flat_map(|text| setting_lines(text)).map(str::to_lowercase);
        if let Some(word) = lines.find_map(|line| words.iter().find(|word| line.contains(**word))) {
            let name = call.name;
            call.report(Stop::code(format!("`{word}` in {path} may change what {name} does")));
        }
    }
}

/// The promise leaves out a tool's cache only while that is outside the project.
pub(crate) fn refuse_caches_in_project(call: &mut Call, variables: &[&str]) -> Outcome {
    for variable in variables {
        let Some(cache) = call.setting(variable).filter(|it| !it.is_empty()) else { continue };
        let root = upwards(call, ".git")?.first().map_or(".".into(), Text::dirname);
        let (roots, caches) =
            (call.physical(&root, Follow::Yes), call.physical(&cache, Follow::Yes));
        let is_outside = roots.zip(caches).is_some_and(|(roots, caches)| {
            let is_inside = |cache: &Text| {
                roots.iter().any(|root| cache.child("").starts_with(root.child("").prefix()))
            };
            !caches.iter().any(is_inside)
        });
        if !is_outside {
            return Err(Stop::value(format!("{variable} puts a cache in the project")));
        }
    }
    Ok(())
}
