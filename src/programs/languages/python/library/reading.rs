//! Files that are read, and what is parsed from them.

use crate::programs::languages::scripting::library::data::Format;
use crate::programs::languages::scripting::library::strings::{is_simple, split};
use crate::programs::languages::scripting::tree::Shape;
use crate::programs::languages::scripting::{Arguments, Atom, Entry, Machine, Members, Value};
use crate::value::Truth;

const JSON: Format = Format::Json { null: || Atom::None };

pub(super) fn is_utf8(arguments: &Arguments) -> bool {
    let encoding = arguments.keyword("encoding").unwrap_or(Value::str("utf-8"));
    encoding.as_str().is_some_and(|name| matches!(name, "utf-8" | "utf8" | "UTF-8"))
}

impl Machine<'_, '_, '_> {
    /// The object holds its path, whether it gives text, and the scope and name of a variable that
    /// has the same path as long as nothing has been read. `mode` is that argument's position.
    pub(super) fn open_for_reading(
        &mut self,
        file: &Value,
        arguments: &Arguments,
        mode: usize,
    ) -> Value {
        if !arguments.fit(mode + 1, "encoding mode newline")
            || !is_utf8(arguments)
            || arguments.keyword("newline").is_some_and(|it| it.as_str() != Some(""))
            || !self.may_look()
        {
            return Value::data();
        }
        let is_binary = |mode: Value| mode.as_str().is_none_or(|mode| mode.contains('b'));
        let is_text = !arguments.get(mode, "mode").is_some_and(is_binary);
        let (path, name) = (self.absolute(file), format!("file {}", self.heap.site));

        self.write((self.scope(), name.as_str().into()), path.clone());
        let parts = [path, Atom::Bool(is_text).into(), Value::int(self.scope()), Value::str(name)];
        Atom::object("file", parts).into()
    }

    /// Notes that the file has been read from. Gives its path if it had not, and whether it is text.
    pub(super) fn use_up(&mut self, file: &Atom) -> Option<(Value, bool)> {
        let Atom::Object("file", parts) = file else { return None };
        let [path, is_text, scope, name] = &parts[..] else { return None };
        let key = (usize::try_from(scope.as_int()?).ok()?, name.as_str()?.into());

        let is_unread = self.read(key.clone()) == *path;
        self.write(key, Value::data());
        is_unread.then(|| (path.clone(), is_text.truth() == Truth::Yes))
    }

    fn whole_text(&mut self, file: &Atom) -> Option<Value> {
        let (path, _) = self.use_up(file).filter(|(_, is_text)| *is_text)?;
        Some(self.contents(&path))
    }

    pub fn lines(&mut self, file: &Atom) -> Option<Members> {
        let text = self.whole_text(file)?;
        Some(Members::exact(text.as_str()?.split_inclusive('\n').map(Value::str).collect()))
    }

    pub(super) fn file_method(
        &mut self,
        file: &Atom,
        name: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        match name {
            _ if !arguments.fit(0, "") => None,
            "read" => self.whole_text(file),
            _ => self.lines(file).map(|lines| self.container(Shape::List, lines)),
        }
    }

    /// The rows of a table without quotes.
    fn rows(&mut self, file: &Atom, has_header: bool) -> Option<Value> {
        let text = self.whole_text(file)?;
        let text =
            text.as_str().filter(|text| !text.contains('"') && self.spend(text.len() / 4))?;
        let mut lines = text.lines().map(|line| Vec::from_iter(line.split(',')));
        let header = if has_header { lines.next() } else { None };

        let mut rows = Vec::new();
        for cells in lines {
            rows.push(match &header {
                _ if cells == [""] => return None,
                Some(names) if names.len() != cells.len() => return None,
                Some(names) => {
                    let entries = names
                        .iter()
                        .zip(cells)
                        .map(|(name, cell)| Entry::sure(name, Value::str(cell)));
                    self.dict(Shape::Dict, entries.collect())
                }
                None => self.list_of(cells.into_iter().map(Value::str)),
            });
        }
        Some(self.container(Shape::List, Members::loose(rows)))
    }

    pub(super) fn reading_function(&mut self, name: &str, arguments: &Arguments) -> Option<Value> {
        let format = if name.starts_with("json.") { JSON } else { Format::Toml };
        match (name, arguments.plain()) {
            ("json.loads" | "tomllib.loads", Some([text])) => Some(self.decode(text, format)),
            ("json.load" | "tomllib.load", Some([file])) => {
                let (path, _) = self.use_up(file.only()?)?;
                let text = self.contents(&path);
                Some(self.decode(&text, format))
            }
            ("json.dump" | "json.dumps", _)
                if arguments.fit(2, "ensure_ascii indent separators sort_keys") =>
            {
                Some(Value::data())
            }
            ("csv.reader" | "csv.DictReader", Some([file])) => {
                self.later(|this| this.rows(file.only()?, name == "csv.DictReader"))
            }
            ("shlex.split", Some([text])) => {
                let text =
                    text.as_str().filter(|it| is_simple(it) && !it.contains(['"', '\'', '\\']))?;
                let words = split(text, "split", &[], usize::MAX)?;
                Some(self.list_of(words.into_iter().map(Value::str)))
            }
            _ => None,
        }
    }
}
