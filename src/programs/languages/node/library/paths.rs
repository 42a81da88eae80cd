//! The modules `path` and `url`.

use super::properties::{has_only, option};
use crate::programs::languages::scripting::library::paths::{
    each, join, normalize, relative, split_extension, string,
};
use crate::programs::languages::scripting::tree::Shape;
use crate::programs::languages::scripting::{Atom, Entry, Machine, Value};
use crate::value::{Text, Truth};

pub(super) fn function(machine: &mut Machine, name: &str, given: &[Value]) -> Option<Value> {
    if !name.starts_with("path.") && !name.starts_with("url.") && name != "URL" {
        return None;
    }
    let given: Vec<_> = given.iter().map(|value| strings(machine, value)).collect();
    let text = |text: Text| Some(Value::from(string(text)));

    Some(match (name, &given[..]) {
        ("path.join", parts) | ("path.normalize", parts @ [_]) => {
            let whole = parts.iter().fold(Value::str(""), |all, part| {
                machine.product(&all, &part.filter(|atom| *atom != Atom::None), |_, start, more| {
                    glued(start, more)
                })
            });
            each(&whole, |path| text(keeping_end(path)))
        }
        ("path.resolve", parts) => {
            let whole = machine.join_all(Value::str(""), parts);
            machine.resolved(&whole)
        }
        ("path.relative", [from, to]) => {
            let (from, to) = (machine.resolved(from), machine.resolved(to));
            machine.product(&from, &to, |_, from, to| {
                relative(&from.text(), &to.text()).map_or_else(Value::data, Value::str)
            })
        }
        ("path.isAbsolute", [path]) => {
            each(path, |path| Some(Truth::from(path.starts_with("/")).into()))
        }
        ("path.dirname", [path]) => each(path, |path| text(plain(path)?.dirname())),
        ("path.basename", [path]) => each(path, |path| text(plain(path)?.basename())),
        ("path.basename", [path, ending]) => each(path, |path| {
            let (name, ending) = (plain(path)?.basename(), ending.as_str()?);
            let stem = name.as_str()?.strip_suffix(ending).unwrap_or(name.as_str()?);
            (!stem.is_empty()).then(|| Value::str(stem))
        }),
        ("path.extname", [path]) => {
            each(path, |path| text(split_extension(&plain(path)?.basename())?.1))
        }
        ("path.parse", [path]) => each(path, |path| parse(machine, plain(path)?)),
        ("path.format", [parts]) => {
            has_only(machine, parts, "base dir ext name root").then_some(())?;
            let [base, dir, ext, name, root] = ["base", "dir", "ext", "name", "root"].map(|key| {
                let part = option(machine, parts, key);
                if part.is_none() { Some(String::new()) } else { part.as_str().map(String::from) }
            });
            // Versions differ in whether they add a missing dot.
            let ext = ext.filter(|ext| ext.is_empty() || ext.starts_with('.'))?;
            let (base, dir, root) =
                (if base.as_ref()?.is_empty() { name? + &ext } else { base? }, dir?, root?);
            Value::str(if dir.is_empty() || dir == root {
                root + &base
            } else {
                format!("{dir}/{base}")
            })
        }
        ("url.pathToFileURL", [path]) => {
            let is_file = path.atoms().iter().all(|path| !path.text().ends_with("/"));
            is_file.then(|| Value::object("url", machine.resolved(path)))?
        }
        ("url.fileURLToPath", [url]) => {
            url.flat_map(|url| path_of_url(url).unwrap_or_else(Value::data))
        }
        ("URL", [way, base]) => {
            let (base, way) = (path_of_url(base.only()?)?, way.only()?.text());
            (way.known().is_some_and(|way| {
                !way.is_empty() && way.iter().all(|&it| is_plain(it) && it != b':')
            }))
            .then_some(())?;
            let is_directory = way.basename().is(".") || way.basename().is("..");
            let way = if is_directory { way.child("") } else { way };
            let directory =
                |base: &Text| if base.ends_with("/") { base.clone() } else { base.dirname() };
            (!way.outline().windows(2).any(|pair| pair == b"//")).then_some(())?;
            Value::object(
                "url",
                each(&base, |base| text(keeping_end(&join(&directory(base), &way)))),
            )
        }
        _ => return None,
    })
}

/// With what is only held as an object made into a string.
fn strings(machine: &Machine, value: &Value) -> Value {
    value.map(|atom| match atom {
        Atom::Object("timestamp", _) => Atom::str(machine.language().text(atom)),
        other => other.clone(),
    })
}

/// An argument that names a file.
pub(super) fn file(machine: &Machine, value: &Value) -> Value {
    strings(machine, value)
        .flat_map(|atom| atom.inside("url").cloned().unwrap_or_else(|| atom.clone().into()))
}

fn glued(start: &Atom, more: &Atom) -> Value {
    match (start.text(), more.text()) {
        (start, more) if start.is_empty() || more.is_empty() => string(start.plus(more)),
        (start, more) => string(start.child(more.strip_prefix("/").unwrap_or(more))),
    }
    .into()
}

fn keeping_end(path: &Text) -> Text {
    let normal = normalize(path);
    if path.ends_with("/") { normal.child("") } else { normal }
}

/// Node keeps doubled slashes, and the root has no name.
fn plain(path: &Text) -> Option<&Text> {
    (!path.is("/") && !path.outline().windows(2).any(|pair| pair == b"//")).then_some(path)
}

fn parse(machine: &mut Machine, path: &Text) -> Option<Value> {
    let (base, root) = (path.basename(), if path.starts_with("/") { "/" } else { "" });
    let (name, ext) = split_extension(&base)?;
    let dir = if path.without_end_slashes().outline().contains(&b'/') {
        path.dirname()
    } else {
        Text::default()
    };
    let parts = [("root", root.into()), ("dir", dir), ("base", base), ("name", name), ("ext", ext)];
    Some(
        machine
            .dict(Shape::Dict, parts.map(|(key, text)| Entry::sure(key, Value::str(text))).into()),
    )
}

/// Whether a URL has it as it is, in every version.
fn is_plain(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"/.-_+@,=:()".contains(&byte)
}

/// The path as a URL has it, after `start`.
pub(super) fn href(path: &Value, start: &str) -> Value {
    each(path, |path| {
        let mut url = String::from(start);
        for &byte in path.known()? {
            match byte {
                _ if is_plain(byte) => url.push(byte.into()),
                b' ' | 0x80.. => url.push_str(&format!("%{byte:02X}")),
                _ => return None,
            }
        }
        Some(Value::str(url))
    })
}

pub(super) fn path_of_url(url: &Atom) -> Option<Value> {
    if let Some(path) = url.inside("url") {
        return Some(path.clone());
    }
    let written = url.as_str()?.strip_prefix("file://").filter(|path| path.starts_with('/'))?;
    let mut pieces = written.split('%');
    let mut path = pieces.next()?.as_bytes().to_vec();
    for piece in pieces {
        let (digits, rest) = piece.split_at_checked(2)?;
        path.push(u8::from_str_radix(digits, 16).ok()?);
        path.extend(rest.bytes());
    }

    // Anything else in a URL is not taken as it stands.
    let path = Value::str(keeping_end(&path.into()));
    (href(&path, "").as_str() == Some(written)).then_some(path)
}
