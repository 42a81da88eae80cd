//! The modules `fs` and `path`, and `require` of JSON.

use super::builtins::text_from_outside;
use super::machine::Machine;
use super::value::{Shape, Value};
use crate::programs::framework::common::parse_tree::Node;
use crate::programs::framework::common::words::is_among;
use crate::programs::{Call, Copying, Unlinking};
use crate::value::Text;
use crate::view::{Follow, Kinds};

pub(super) const PATH_FUNCTIONS: &[&str] =
    &["path.join", "path.resolve", "path.normalize", "path.dirname", "path.basename"];

pub(super) enum FileChange {
    Write(Text),
    Remove(Text),
    RemoveTree(Text),
    MakeDirs(Text),
    Metadata(Text),
    Copy(Text, Text),
    Rename(Text, Text),
}

impl FileChange {
    pub fn apply(&self, call: &mut Call) {
        call.set_unlinking(Unlinking::Plain);
        match self {
            Self::Write(path) => call.write(path),
            Self::Remove(path) => call.remove(path),
            Self::RemoveTree(path) => call.remove_tree(path),
            Self::MakeDirs(path) => call.create_dirs(path),
            Self::Metadata(path) => call.change_metadata(path, Follow::Yes),
            Self::Copy(from, to) => {
                call.copy(from, to, Copying::default());
                // A copy that fails removes its destination, even a symlink.
                if call.kinds(to, Follow::No).may_be(Kinds::LINK) {
                    call.remove(to);
                }
            }
            Self::Rename(from, to) => call.rename(from, to),
        }
    }

    pub fn is_vague(&self) -> bool {
        match self {
            Self::Copy(from, to) | Self::Rename(from, to) => !from.is_tame() || !to.is_tame(),
            Self::Write(path)
            | Self::Remove(path)
            | Self::RemoveTree(path)
            | Self::MakeDirs(path)
            | Self::Metadata(path) => !path.is_tame(),
        }
    }

    /// Whether it can change where another path leads.
    pub fn carries_links(&self) -> bool {
        !matches!(self, Self::Write(_) | Self::Metadata(_))
    }
}

impl<'t> Machine<'t, '_, '_> {
    pub fn call_fs(&mut self, site: Node<'t>, function: &str, args: &[Value]) -> Value {
        let path = |position: usize| args.get(position).map_or_else(Text::any, Value::to_path);
        let name = function.strip_prefix("promises.").or(function.strip_suffix("Sync"));
        let takes_callback = name.is_none();
        self.hazards.trusts_unknown_value |=
            takes_callback && args.iter().any(Value::may_be_foreign);
        args.iter().for_each(|arg| self.inspect(arg));
        let change = match name.unwrap_or(function) {
            "readdir" if function.ends_with("Sync") && args.len() == 1 => {
                return self.listing(site, &path(0));
            }
            "readFile" if args.get(1).is_none_or(opens_for_reading) => return Value::Plain,
            "writeFile" | "appendFile" | "write"
                if matches!(args.first(), Some(Value::Integer(Some(1 | 2)))) =>
            {
                return Value::Plain;
            }
            // A `flag` among the options makes `readFile` truncate.
            "writeFile" | "appendFile" | "truncate" | "readFile" => FileChange::Write(path(0)),
            "createWriteStream" if args.get(1).is_none_or(only_sets_flags) => {
                self.changes.push(FileChange::Write(path(0)));
                return Value::builtin("a file stream");
            }
            // A descriptor was listed when it was opened.
            "read" | "write" | "close" | "fsync" if function.ends_with("Sync") => {
                return Value::Primitive;
            }
            "open" if function == "openSync" => {
                if args.get(1).is_some_and(|flags| flags.as_str() != Some("r")) {
                    self.changes.push(FileChange::Write(path(0)));
                }
                return Value::Primitive;
            }
            "unlink" => FileChange::Remove(path(0)),
            "rm" | "rmdir" if args.len() == 1 => FileChange::Remove(path(0)),
            "rm" | "rmdir" => FileChange::RemoveTree(path(0)),
            "mkdir" => FileChange::MakeDirs(path(0)),
            "chmod" | "chown" | "utimes" => FileChange::Metadata(path(0)),
            "copyFile" => FileChange::Copy(path(0), path(1)),
            "rename" => FileChange::Rename(path(0), path(1)),
            name if is_among(name, "access exists lstat readdir readlink realpath stat") => {
                return Value::Plain;
            }
            _ => return self.refuse(&format!("fs.{function}")),
        };
        self.changes.push(change);
        Value::Plain
    }

    fn listing(&mut self, site: Node<'t>, directory: &Text) -> Value {
        if !self.memory.lists_directories {
            return Value::Own;
        }
        self.has_looked = true;
        let Some(entries) = self.call.list(directory) else { return Value::Own };
        let names = entries.into_iter().map(|entry| text_from_outside(entry.name)).collect();
        self.collection(site, Shape::Selection, names)
    }

    pub fn require_json(&mut self, path: &Text) -> Value {
        self.has_looked = true;
        let is_relative = path.starts_with("./") || path.starts_with("../");
        let file = match &self.script.file {
            Some(script) if is_relative => normalize(&script.dirname().child(path)),
            _ => absolute(self.call, path),
        };
        // The name behind any symlinks decides how the file is loaded.
        let is_json = |files: Vec<Text>| files.iter().all(|file| file.ends_with(".json"));
        let is_data = (is_relative || path.starts_with("/"))
            && !has_stand_in(self.call, &file)
            && self.call.physical(&file, Follow::Yes).is_some_and(is_json);
        if is_data { Value::Own } else { self.refuse(&format!("the module {path}")) }
    }
}

/// Other options of a stream can replace the functions that it calls.
fn only_sets_flags(options: &Value) -> bool {
    let is_plain = |key: &String| is_among(key, "flags encoding mode");
    match options {
        Value::Collection(all) => {
            matches!(&all.shape, Shape::Object(keys) if keys.iter().all(is_plain))
        }
        options => options.as_str().is_some(),
    }
}

fn opens_for_reading(options: &Value) -> bool {
    match options {
        Value::Collection(all) => {
            !matches!(&all.shape, Shape::Object(keys) if keys.iter().any(|key| key == "flag"))
        }
        options => !matches!(options, Value::Plain | Value::Own),
    }
}

/// Whether Node may load something else for this path: a directory's index, or the name with an
/// extension added.
pub(super) fn has_stand_in(call: &mut Call, path: &Text) -> bool {
    let kinds = call.kinds(path, Follow::Yes);
    let exists = |end: &&str| call.kinds(&path.plus(*end), Follow::Yes) != Kinds::MISSING;
    kinds.may_be(Kinds::DIR) || kinds != Kinds::FILE && [".js", ".json", ".node"].iter().any(exists)
}

pub(super) fn path_function(call: &mut Call, name: &str, args: &[Value]) -> Option<Text> {
    let paths: Vec<Text> =
        args.iter().map(Value::to_path).filter(|path| !path.is_empty()).collect();
    if !paths.iter().all(Text::is_tame) {
        return None;
    }
    Some(match (name, paths.as_slice()) {
        ("path.join" | "path.normalize", _) if name == "path.join" || args.len() == 1 => {
            normalize(&Text::joined(&paths, b"/"))
        }
        ("path.resolve", _) => {
            let start = paths.iter().rposition(|path| path.starts_with("/")).unwrap_or(0);
            absolute(call, &Text::joined(&paths[start..], b"/"))
        }
        // Node keeps doubled slashes, and the root has no name.
        (_, [path]) if path.is("/") || path.outline().windows(2).any(|pair| pair == b"//") => {
            return None;
        }
        ("path.dirname", [path]) if args.len() == 1 => path.dirname(),
        ("path.basename", [path]) if args.len() == 1 => path.basename(),
        ("path.basename", [path, extension]) if args.len() == 2 => {
            let (name, extension) = (path.basename(), extension.as_str()?);
            let stem = name.as_str()?.strip_suffix(extension).filter(|it| !it.is_empty())?;
            stem.into()
        }
        _ => return None,
    })
}

/// What `path.resolve` gives.
pub(super) fn absolute(call: &mut Call, path: &Text) -> Text {
    let whole = match call.physical(&".".into(), Follow::Yes).as_deref() {
        _ if path.starts_with("/") => path.clone(),
        Some([directory]) => directory.child(path),
        _ => return Text::any(),
    };
    normalize(&whole).without_end_slashes()
}

/// Drops `.` and `..` by the text alone, as Node does.
fn normalize(path: &Text) -> Text {
    if !path.is_tame() {
        return Text::any();
    }
    let is_absolute = path.starts_with("/");
    let mut names: Vec<Text> = Vec::new();
    for name in path.split(b'/').filter(|name| !name.is_empty() && !name.is(".")) {
        if !name.is("..") || names.pop_if(|last| !last.is("..")).is_none() && !is_absolute {
            names.push(name);
        }
    }
    let start = if is_absolute {
        "/"
    } else if names.is_empty() {
        "."
    } else {
        ""
    };
    let normal = Text::from(start).plus(Text::joined(&names, b"/"));
    if path.ends_with("/") && !normal.is("/") { normal.plus("/") } else { normal }
}
