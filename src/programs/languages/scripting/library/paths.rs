//! Computing with paths.

use crate::limits::MAX_PATH_BYTES;
use crate::programs::languages::scripting::{Atom, Machine, Value};
use crate::value::{Text, Truth};
use crate::view::{Follow, Kinds};

/// `os.path.join`
pub fn join(base: &Text, more: &Text) -> Text {
    match more {
        _ if more.starts_with("/") => more.clone(),
        _ if !more.is_tame() || !base.is_tame() => Text::any(),
        _ => base.child(more),
    }
}

pub fn components(text: &Text) -> Vec<Text> {
    text.split(b'/').filter(|it| !it.is_empty() && !it.is(".")).collect()
}

pub fn assemble(original: &Text, components: &[Text]) -> Text {
    let root = Text::from(if original.starts_with("/") { "/" } else { "" });
    let text = root.plus(Text::joined(components, b"/"));
    if text.is_empty() { ".".into() } else { text }
}

pub fn is_followable(text: &Text) -> bool {
    text.is_tame() && text.len() <= MAX_PATH_BYTES && !text.starts_with("//")
}

/// `Path(text)`
pub fn path(text: &Text) -> Atom {
    if is_followable(text) {
        Atom::Path(assemble(text, &components(text)).into())
    } else {
        Atom::Data
    }
}

pub fn normalize(text: &Text) -> Text {
    let mut kept: Vec<Text> = Vec::new();
    for component in components(text) {
        if component.is("..") && kept.last().map_or(text.starts_with("/"), |it| !it.is("..")) {
            kept.pop();
        } else {
            kept.push(component);
        }
    }
    if is_followable(text) { assemble(text, &kept) } else { Text::any() }
}

/// `os.path.split`
pub fn split(text: &Text) -> (Text, Text) {
    let at = text.outline().iter().rposition(|&it| it == b'/').map_or(0, |at| at + 1);
    (text.slice(0..at).without_end_slashes(), text.slice(at..text.len()))
}

/// `os.path.splitext`, where `pathlib` agrees with it in every version.
pub fn split_extension(text: &Text) -> Option<(Text, Text)> {
    let name = split(text).1;
    let dot = name.outline().iter().rposition(|&it| it == b'.').filter(|&at| at > 0);
    let extension = name.slice(dot.unwrap_or(name.len())..name.len());
    let is_plain = !name.starts_with("..") && !name.ends_with(".") && extension.known().is_some();
    (is_plain && (dot.is_some() || name.known().is_some()))
        .then(|| (text.slice(0..text.len() - extension.len()), extension))
}

/// The way from one absolute, normal path to another.
pub fn relative(from: &Text, to: &Text) -> Option<Text> {
    from.known().and(to.known())?;
    let (from, to) = (components(from), components(to));
    let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
    let up = from.iter().skip(shared).map(|_| Text::from(".."));
    Some(Text::joined(&up.chain(to.iter().skip(shared).cloned()).collect::<Vec<_>>(), b"/"))
}

pub fn string(text: Text) -> Atom {
    if text.is_tame() { Atom::str(text) } else { Atom::Data }
}

/// Applies `change` to each string or path.
pub fn each(value: &Value, mut change: impl FnMut(&Text) -> Option<Value>) -> Value {
    value.flat_map(|atom| match atom {
        // That throws.
        Atom::None => Value::default(),
        Atom::Str(text) | Atom::Path(text) if is_followable(text) => {
            change(text).unwrap_or_else(Value::data)
        }
        _ => Value::data(),
    })
}

impl Machine<'_, '_, '_> {
    /// `os.path.join`
    pub fn join_all(&mut self, start: Value, parts: &[Value]) -> Value {
        parts.iter().fold(start, |all, part| {
            let part = part.filter(|atom| *atom != Atom::None);
            self.product(&all, &part, |_, base, more| {
                string(join(&base.text(), &more.text())).into()
            })
        })
    }

    /// Absolute, and with `.` and `..` dropped by the text alone.
    pub fn resolved(&mut self, value: &Value) -> Value {
        each(&self.absolute(value), |text| Some(string(normalize(text)).into()))
    }

    pub fn absolute(&mut self, value: &Value) -> Value {
        let is_absolute = value.atoms().iter().all(|atom| atom.text().starts_with("/"));
        let cwd = if is_absolute { Value::str("/") } else { self.physical(&".".into()) };
        self.product(&cwd, value, |_, cwd, it| string(join(&cwd.text(), &it.text())).into())
    }

    /// The path with its symlinks resolved.
    pub fn physical(&mut self, text: &Text) -> Value {
        if !self.may_look() {
            return Value::data();
        }
        self.cwd().flat_map(|cwd| match self.call.physical(&join(&cwd.text(), text), Follow::Yes) {
            Some(all) if !all.is_empty() && !self.climbs_out_of_nothing(&cwd.text(), text) => {
                all.into_iter().map(string).collect()
            }
            _ => Value::data(),
        })
    }

    /// Python resolves `missing/..` by its spelling, where the system fails.
    fn climbs_out_of_nothing(&mut self, cwd: &Text, text: &Text) -> bool {
        let steps = components(text);
        let Some(last) = steps.iter().rposition(|it| it.is("..")) else { return false };
        let reached = assemble(text, steps.get(..=last).unwrap_or_default());
        self.call.kinds(&join(cwd, &reached), Follow::Yes) != Kinds::DIR
    }

    /// A file test. It is only decided where the entry is surely of another kind.
    pub fn may_be(&mut self, value: &Value, kind: Kinds) -> Value {
        let (cwd, may_look) = (self.cwd(), self.may_look());
        self.product(&cwd, value, |this, cwd, atom| {
            let place = join(&cwd.text(), &atom.text());
            let kinds = if may_look { this.call.kinds(&place, Follow::Yes) } else { Kinds::OPAQUE };
            let is_other = !kinds.may_be(kind) && kinds != Kinds::MISSING;
            if is_other { Truth::No } else { Truth::Maybe }.into()
        })
    }

    /// Whether an entry that has been found to exist is of this kind.
    pub fn is_of_kind(&mut self, path: &Atom, follow: Follow, kind: Kinds) -> Truth {
        let is_up_to_date = self.call.all_known_so_far() && !self.has_reported();
        match self.kinds_at(&path.text(), follow).filter(|_| is_up_to_date) {
            Some(kinds) if kinds == kind => Truth::Yes,
            Some(kinds) if !kinds.may_be(kind) && kinds != Kinds::MISSING => Truth::No,
            _ => Truth::Maybe,
        }
    }
}
