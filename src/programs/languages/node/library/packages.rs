//! Well-known packages, which are taken to be what their names say.

use super::builtins::JSON;
use super::properties::{has_only, option};
use super::{files, paths, promises};
use crate::programs::framework::common::globs::{is_glob, matches_of};
use crate::programs::framework::common::words::is_among;
use crate::programs::languages::scripting::tree::Shape;
use crate::programs::languages::scripting::{Arguments, Atom, Machine, Members, Value};
use crate::value::{Text, Truth};
use crate::view::{Follow, Kinds};

/// All that these have only computes with strings.
pub(super) const HARMLESS: &str = "chalk kleur picocolors semver";

const OTHERS: &str = "fast-glob fs-extra glob graceful-fs mkdirp rimraf";

pub(super) fn is_known(name: &str) -> bool {
    is_among(name, HARMLESS) || is_among(name, OTHERS)
}

/// `None` unless the package is known, and nothing else is seen to be installed in its place.
pub(super) fn find(machine: &mut Machine, start: &Text, name: &str) -> Option<Value> {
    if !is_known(name) || !start.starts_with("/") || !start.is_tame() {
        return None;
    }

    let call = &mut *machine.call;
    for directory in
        std::iter::successors(Some(start.clone()), |it| (!it.is("/")).then(|| it.dirname()))
    {
        let place = directory.child("node_modules").child(name);
        if call.kinds(&place.plus(".js"), Follow::No) != Kinds::MISSING {
            return None;
        }
        if call.kinds(&place, Follow::No) == Kinds::MISSING {
            continue;
        }

        // A workspace is linked in from outside `node_modules`.
        let ending = format!("/node_modules/{name}");
        let is_installed =
            call.physical(&place, Follow::Yes)?.iter().all(|it| it.ends_with(&ending));
        let manifest = place.child("package.json");
        let [text] = &call.contents(&manifest)[..] else { return None };
        let json: serde_json::Value = serde_json::from_slice(text.known()?).ok()?;
        (is_installed && json["name"] == name && !call.was_written(&manifest)).then_some(())?;
        break;
    }
    Some(Value::library(if name == "graceful-fs" { "fs" } else { name }))
}

pub(super) fn function(machine: &mut Machine, name: &str, arguments: &Arguments) -> Option<Value> {
    let (package, member) = name.split_once('.').unwrap_or((name, ""));
    let last = member.rsplit('.').next().unwrap_or_default();
    let is_sync = last == "sync" || last.ends_with("Sync");
    let is_main = member.split('.').all(|part| {
        is_among(part, "sync async glob globSync mkdirp mkdirpSync rimraf rimrafSync")
            || part.is_empty()
    });

    let work = |machine: &mut Machine, arguments: &Arguments| match package {
        "fs-extra" => extra(machine, member.strip_suffix("Sync").unwrap_or(member), arguments),
        "mkdirp" if is_main && has_only(machine, &arguments.at(1), "mode") => {
            files::operation(machine, "mkdir", arguments)
        }
        "rimraf" if is_main => rimraf(machine, arguments),
        "glob" | "fast-glob" if is_main => {
            Some(glob(machine, arguments).unwrap_or_else(|| machine.consume(arguments)))
        }
        _ => None,
    };
    match package {
        "fs-extra" if member.starts_with("promises.") || member.ends_with("Stream") => {
            files::function(machine, &format!("fs.{member}"), arguments)
        }
        _ if !is_among(package, OTHERS) => None,
        _ if is_sync => work(machine, arguments),
        _ => promises::start_or_call_back(machine, arguments, work),
    }
}

fn extra(machine: &mut Machine, function: &str, arguments: &Arguments) -> Option<Value> {
    let (first, second) =
        (paths::file(machine, &arguments.at(0)), paths::file(machine, &arguments.at(1)));
    match function {
        "pathExists" => {}
        "readJson" | "readJSON" if second.is_none() => {
            let text = machine.contents(&first);
            return Some(machine.decode(&text, JSON));
        }
        "remove" => machine.act(&first, |call, path| call.remove_tree(path)),
        "ensureDir" | "mkdirp" | "mkdirs" => {
            machine.act(&first, |call, path| call.create_dirs(path))
        }
        "emptyDir" | "emptydir" => machine.act(&first, |call, directory| {
            call.create_dirs(directory);
            let Some(entries) = call.list(directory) else {
                return call.remove_tree(&directory.child(""));
            };
            entries.into_iter().for_each(|entry| call.remove_tree(&directory.child(entry.name)));
        }),
        "createFile" | "ensureFile" | "outputFile" | "outputJson" | "outputJSON" | "writeJson"
        | "writeJSON" => {
            has_only(machine, &arguments.at(2), "EOL encoding flag mode spaces").then_some(())?;
            machine.act(&first, |call, file| {
                call.create_dirs(&file.dirname());
                call.write(file);
            });
        }
        "copy" => {
            let options = arguments.at(2);
            machine.escape(&options.filter(|atom| matches!(atom, Atom::Function(_))));
            files::copy(machine, &first, &second, &options);
        }
        "move" => machine.transfer(&first, &second, |call, from, to| {
            call.create_dirs(&to.dirname());
            if call.kinds(to, Follow::No) != Kinds::MISSING {
                call.remove_tree(to);
            }
            call.rename(from, to);
        }),
        _ => return files::operation(machine, function, arguments),
    }
    Some(Value::data())
}

/// One string, or the strings of an array.
fn one_or_many(machine: &mut Machine, value: &Value) -> Value {
    value.flat_map(|atom| match atom {
        Atom::Container(id) => machine.entries(*id).any(),
        other => other.clone().into(),
    })
}

/// What a pattern may match, from a directory.
fn expand(
    machine: &mut Machine,
    directory: &Text,
    pattern: &Text,
    hidden_too: bool,
) -> Option<Vec<Text>> {
    let (place, start) = (machine.place(directory)?, machine.call.cwd.clone());
    machine.call.chdir(&place);
    let found = matches_of(machine.call, pattern, hidden_too);
    machine.call.cwd = start;
    found.ok().filter(|found| machine.spend(found.len()))
}

/// Up to version 3 it takes every path for a glob.
fn rimraf(machine: &mut Machine, arguments: &Arguments) -> Option<Value> {
    let options = arguments.at(1);
    let glob = option(machine, &options, "glob");
    let is_plain = glob.atoms().iter().all(|atom| matches!(atom, Atom::None | Atom::Bool(_)));
    (is_plain && has_only(machine, &options, "glob maxRetries preserveRoot retryDelay"))
        .then_some(())?;

    let mut paths = one_or_many(machine, &arguments.at(0));
    for pattern in paths.clone().atoms().iter().map(Atom::text).filter(is_glob) {
        let found = expand(machine, &".".into(), &pattern, false);
        paths =
            paths
                .or(&found
                    .map_or_else(Value::data, |found| found.into_iter().map(Atom::str).collect()));
    }
    machine.act(&paths, |call, path| call.remove_tree(path));
    Some(Value::data())
}

/// What is ignored or negated is left in.
fn glob(machine: &mut Machine, arguments: &Arguments) -> Option<Value> {
    let options = arguments.at(1);
    has_only(machine, &options, "absolute cwd dot ignore nodir onlyDirectories onlyFiles")
        .then_some(())?;
    let [absolute, cwd, dot, ignore] =
        ["absolute", "cwd", "dot", "ignore"].map(|name| option(machine, &options, name));
    machine.escape(
        &ignore.filter(
            |atom| !matches!(atom, Atom::Container(id) if machine.shape(*id) == Shape::List),
        ),
    );
    let cwd = if cwd.is_none() { ".".into() } else { cwd.only()?.text() };

    let mut found = Vec::new();
    for pattern in one_or_many(machine, &arguments.at(0)).atoms() {
        let pattern = pattern.as_str().filter(|pattern| !pattern.ends_with('/'))?;
        if pattern.starts_with('!') && !pattern.starts_with("!(") {
            continue;
        }
        // Versions differ in whether they keep a `./` in front.
        let bare = pattern.strip_prefix("./").unwrap_or(pattern);
        for path in expand(machine, &cwd, &bare.into(), dot.truth().is_possible())? {
            if absolute.truth().is_possible() {
                let whole = machine.join_all(Value::str(&cwd), &[Value::str(&path)]);
                found.push(machine.resolved(&whole));
            }
            if absolute.truth() != Truth::Yes {
                found.extend(
                    (bare != pattern).then(|| Value::outside(Text::from("./").plus(&path))),
                );
                found.push(Value::outside(path));
            }
        }
    }
    Some(machine.container(Shape::List, Members::loose(found)))
}
