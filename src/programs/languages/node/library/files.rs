//! The module `fs`.

use super::properties::{has_only, option, trust};
use super::strings::is_utf8;
use super::{paths, promises};
use crate::limits::MAX_TREE_DEPTH;
use crate::programs::framework::common::words::is_among;
use crate::programs::languages::scripting::library::files::hard_link;
use crate::programs::languages::scripting::library::paths::{join, normalize};
use crate::programs::languages::scripting::tree::Shape;
use crate::programs::languages::scripting::{Arguments, Atom, Machine, Members, Value};
use crate::programs::{Call, Copying};
use crate::value::{Text, Truth};
use crate::view::{Follow, Kinds};

pub(super) fn function(machine: &mut Machine, name: &str, arguments: &Arguments) -> Option<Value> {
    let function = name.strip_prefix("fs.")?;
    if let Some(function) = function.strip_prefix("promises.") {
        return promises::start(machine, arguments, |machine| {
            match operation(machine, function, arguments)? {
                _ if function == "open" => Some(Value::object("handle", Value::data())),
                result => Some(result),
            }
        });
    }
    if let Some(function) = function.strip_suffix("Sync") {
        return operation(machine, function, arguments);
    }

    if !is_among(function, "createReadStream createWriteStream") {
        return promises::start_or_call_back(machine, arguments, |machine, rest| {
            operation(machine, function, rest)
        });
    }
    // Other options can replace the functions that a stream calls.
    let options = arguments.at(1);
    has_only(machine, &options, "encoding end flags highWaterMark mode start").then_some(())?;
    if function == "createWriteStream" || may_write(&option(machine, &options, "flags")) {
        let file = paths::file(machine, &arguments.at(0));
        machine.later(|machine| machine.act(&file, |call, file| call.write(file)));
    }
    Some(Value::library("stream"))
}

fn may_write(flags: &Value) -> bool {
    !flags.atoms().iter().all(|flags| *flags == Atom::None || flags.as_str() == Some("r"))
}

/// Does the work of a function, in whichever form it is called.
pub(super) fn operation(
    machine: &mut Machine,
    function: &str,
    arguments: &Arguments,
) -> Option<Value> {
    let (first, second) =
        (paths::file(machine, &arguments.at(0)), paths::file(machine, &arguments.at(1)));
    // A descriptor was listed when it was opened.
    let is_descriptor =
        |atom: &Atom| matches!(atom, Atom::Int(Some(1 | 2)) | Atom::Object("descriptor", _));

    match function {
        "readFile" => return Some(read(machine, &first, &second)),
        "readdir" => return Some(list(machine, &first, &second)),
        "stat" | "lstat" => {
            let follows = Atom::Bool(function == "stat").into();
            let found = Value::from(Atom::object("stat", [machine.absolute(&first), follows]));
            return Some(if second.is_none() { found } else { found.or(&Value::none()) });
        }
        "realpath" if second.is_none() => {
            let path = machine.resolved(&first).or(&first);
            return Some(path.flat_map(|path| machine.physical(&path.text())));
        }
        "mkdtemp" => {
            let starts = machine.targets(&first);
            let made = starts
                .iter()
                .map(|start| machine.call.create_fresh(start, &Text::default(), true, false));
            return Some(made.map(Atom::str).collect());
        }
        "open" => {
            if may_write(&second) {
                machine.act(&first, |call, file| call.write(file));
            }
            return Some(Value::object("descriptor", Value::data()));
        }
        "writeFile" | "appendFile" | "truncate" => {
            let files = first.filter(|atom| !is_descriptor(atom));
            if !files.atoms().is_empty() {
                machine.act(&files, |call, file| call.write(file));
            }
        }
        "unlink" => machine.act(&first, |call, path| call.remove(path)),
        "rm" | "rmdir" => match option(machine, &second, "recursive").truth() {
            Truth::No => machine.act(&first, |call, path| call.remove(path)),
            _ => machine.act(&first, |call, path| call.remove_tree(path)),
        },
        "mkdir" => machine.act(&first, |call, path| call.create_dirs(path)),
        "chmod" | "chown" | "utimes" => {
            machine.act(&first, |call, path| call.change_metadata(path, Follow::Yes))
        }
        "copyFile" => machine.transfer(&first, &second, copy_file),
        "cp" => {
            let options = arguments.at(2);
            copy(machine, &first, &second, &options);

            let exceptions = ["dereference", "verbatimSymlinks"];
            if exceptions.iter().all(|name| option(machine, &options, name).truth() != Truth::Yes) {
                machine.transfer(&first, &second, |call, from, to| anchor_links(call, from, to, 0));
            }
        }
        "rename" => machine.transfer(&first, &second, |call, from, to| call.rename(from, to)),
        "symlink" => machine.link(&second, &first),
        "link" => machine.transfer(&first, &second, hard_link),
        _ if is_among(function, "access close exists fstat fsync read readlink realpath write") => {
        }
        _ => return None,
    }
    Some(Value::data())
}

fn copy_file(call: &mut Call, from: &Text, to: &Text) {
    call.copy(from, to, Copying::default());
    // A copy that fails removes its destination, even a symlink.
    if call.kinds(to, Follow::No).may_be(Kinds::LINK) {
        call.remove(to);
    }
}

/// `fs.cp`, and `copy` of fs-extra.
pub(super) fn copy(machine: &mut Machine, from: &Value, to: &Value, options: &Value) {
    let filter = option(machine, options, "filter");
    trust(machine, &filter);
    machine.escape(&filter);

    let dereferences = option(machine, options, "dereference").truth();
    let ways = [(true, dereferences), (false, !dereferences)];
    machine.transfer(from, to, |call, from, to| {
        call.create_dirs(&to.dirname());
        for (follows, _) in ways.iter().filter(|way| way.1.is_possible()) {
            // Versions differ in what they do with a symlink that is in the way.
            for replace in [false, true] {
                let (keep_named_link, follow_inner_links) = (!follows, *follows);
                call.copy(
                    from,
                    to,
                    Copying {
                        recursive: true,
                        keep_named_link,
                        follow_inner_links,
                        replace,
                        preserve: false,
                    },
                );
            }
        }
    });
}

/// Unlike fs-extra, `fs.cp` has the copy of a relative symlink lead where the original does.
fn anchor_links(call: &mut Call, from: &Text, to: &Text, depth: usize) {
    let kinds = call.kinds(from, Follow::No);
    // Its copy is just as unknown.
    if kinds.has(Kinds::OPAQUE) {
        return;
    }

    for target in call.link_targets(from).iter().filter(|target| !target.starts_with("/")) {
        // Versions differ in whether they go by the spelling or by the file system.
        let [starts, mut anchored] = [&".".into(), from]
            .map(|path| call.physical(path, Follow::Yes).unwrap_or_else(|| vec![Text::any()]));
        let beside = from.dirname().child(target);
        anchored.extend(starts.iter().map(|start| normalize(&join(start, &beside))));
        anchored.iter().for_each(|target| call.symlink(to, target));
    }

    if kinds.may_be(Kinds::DIR) {
        let Some(entries) = call.list(from).filter(|_| depth < MAX_TREE_DEPTH) else {
            return call.write_tree(to);
        };
        for entry in entries.iter().filter(|entry| entry.kinds.may_be(Kinds::LINK | Kinds::DIR)) {
            anchor_links(call, &from.child(&entry.name), &to.child(&entry.name), depth + 1);
        }
    }
}

fn read(machine: &mut Machine, file: &Value, options: &Value) -> Value {
    // A `flag` among the options can make it truncate.
    if may_write(&option(machine, options, "flag")) {
        machine.act(file, |call, file| call.write(file));
    }
    let encoding = if options.as_str().is_some() {
        options.clone()
    } else {
        option(machine, options, "encoding")
    };
    match machine.contents(file) {
        text if is_utf8(&encoding) => text,
        text if options.is_none() && text.as_str().is_some() => Value::object("buffer", text),
        _ => Value::data(),
    }
}

fn list(machine: &mut Machine, directories: &Value, options: &Value) -> Value {
    let [has_types, is_recursive] =
        ["withFileTypes", "recursive"].map(|name| option(machine, options, name).truth());
    let is_followed =
        has_only(machine, options, "recursive withFileTypes") && has_types != Truth::Maybe;
    if !is_followed || options.as_str().is_some() && !is_utf8(options) {
        return Value::data();
    }

    let mut found = Vec::new();
    for directory in directories.atoms().iter().filter(|atom| **atom != Atom::None) {
        let Some(entries) = below(machine, &directory.text(), is_recursive.is_possible()) else {
            return Value::data();
        };
        found.extend(entries.into_iter().map(|way| {
            if has_types == Truth::No {
                return Value::outside(way);
            }
            let path = directory.text().child(&way);
            let is_inner = way.outline().contains(&b'/');
            let parent =
                if is_inner { Value::str(path.dirname()) } else { directory.clone().into() };
            Atom::object(
                "entry",
                [machine.absolute(&Value::str(path)), Value::outside(way.basename()), parent],
            )
            .into()
        }));
    }
    machine.container(Shape::List, Members::loose(found))
}

/// The entries of a directory, as paths from there.
fn below(machine: &mut Machine, directory: &Text, is_recursive: bool) -> Option<Vec<Text>> {
    let (mut found, mut pending) = (Vec::new(), vec![(Text::default(), 0)]);
    while let Some((way, depth)) = pending.pop() {
        for entry in
            machine.entries_at(&directory.child(&way)).filter(|_| depth < MAX_TREE_DEPTH)?
        {
            let way = way.child(entry.name);
            if is_recursive
                && machine.kinds_at(&directory.child(&way), Follow::Yes)?.may_be(Kinds::DIR)
            {
                pending.push((way.clone(), depth + 1));
            }
            found.push(way);
        }
    }
    Some(found)
}

pub(super) fn method(
    machine: &mut Machine,
    kind: &str,
    parts: &[Value],
    name: &str,
    arguments: &Arguments,
) -> Option<Value> {
    if kind == "handle" {
        let is_covered =
            is_among(name, "appendFile close read readFile stat sync truncate write writeFile");
        return is_covered.then(|| machine.consume(arguments).promised());
    }

    let wanted = match name {
        "isDirectory" => Kinds::DIR,
        "isFile" => Kinds::FILE,
        "isSymbolicLink" => Kinds::LINK,
        _ => return None,
    };
    let follow =
        if kind == "stat" && parts[1].truth() == Truth::Yes { Follow::Yes } else { Follow::No };
    Some(parts[0].test(|path| machine.is_of_kind(path, follow, wanted)).into())
}
