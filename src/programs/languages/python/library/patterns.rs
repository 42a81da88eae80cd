//! `re` and `fnmatch`.

use crate::programs::languages::scripting::library::regex::substitute;
use crate::programs::languages::scripting::tree::Shape;
use crate::programs::languages::scripting::{Arguments, Atom, Machine, Members, Value};
use crate::value::{Pattern, Syntax, Truth};

impl Machine<'_, '_, '_> {
    pub(super) fn pattern_function(&mut self, name: &str, arguments: &Arguments) -> Option<Value> {
        let given = &arguments.positional[..];
        match (name, given) {
            ("fnmatch.fnmatch" | "fnmatch.fnmatchcase", [name, pattern]) => {
                Some(fnmatch(name, pattern).into())
            }
            ("fnmatch.filter", [names, pattern]) => {
                let mut names = self.members(names).values;
                names.retain(|name| fnmatch(name, pattern).is_possible());
                Some(self.container(Shape::List, Members::loose(names)))
            }
            ("re.compile", [source, ..]) if arguments.fit(2, "flags") => {
                source.as_str()?;
                Some(
                    Atom::object("regex", [source.clone(), flags(arguments.get(1, "flags"))?])
                        .into(),
                )
            }
            ("re.fullmatch" | "re.match" | "re.search" | "re.sub", [source, rest @ ..])
                if arguments.fit(3, "flags") =>
            {
                let (name, count) =
                    (name.strip_prefix("re.")?, if name == "re.sub" { 3 } else { 2 });
                let parts = [source.clone(), flags(arguments.get(count, "flags"))?];
                self.pattern_method(
                    "regex",
                    &parts,
                    name,
                    &Arguments::of(rest.get(..count - 1)?.to_vec()),
                )
            }
            _ => None,
        }
    }

    pub(super) fn pattern_method(
        &mut self,
        kind: &str,
        parts: &[Value],
        name: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        let given = arguments.plain()?;
        if kind == "match" {
            return match (name, given) {
                ("group", []) => parts.first().cloned(),
                ("group", [index]) => parts.get(usize::try_from(index.as_int()?).ok()?).cloned(),
                ("groups", []) => Some(self.tuple(parts.get(1..)?.to_vec())),
                _ => None,
            };
        }

        let (source, flags) = (parts.first()?.as_str()?, parts.get(1)?.as_str()?);
        let text = given.last()?.as_str()?;
        let regex = self.regex(source, flags)?;
        if let ("sub", [template, _]) = (name, given) {
            let template = template.as_str()?;
            let matches = self.matches(&regex, text, usize::MAX)?;
            return substitute(text, &matches, template, '\\').map(Value::str);
        }

        // The leftmost match starts at the beginning if any does.
        let found = self.matches(&regex, text, 1).filter(|_| given.len() == 1)?.pop();
        match found.filter(|found| name == "search" || found.range.start == 0) {
            None => Some(Value::none()),
            Some(found) if name == "fullmatch" && found.range.end < text.len() => None,
            Some(found) => Some(Atom::object("match", found.values()).into()),
        }
    }
}

fn flags(given: Option<Value>) -> Option<Value> {
    let Some(given) = given else { return Some(Value::str("")) };
    let Atom::Library(name) = given.only()? else { return None };
    Some(Value::str(match &**name {
        "re.I" | "re.IGNORECASE" => "i",
        "re.M" | "re.MULTILINE" => "m",
        "re.S" | "re.DOTALL" => "s",
        _ => return None,
    }))
}

fn fnmatch(name: &Value, pattern: &Value) -> Truth {
    let pattern = pattern.as_str().filter(|pattern| !pattern.contains(['[', '\\']));
    match (name.as_str().filter(|name| name.is_ascii()), pattern) {
        (Some(name), Some(pattern)) => {
            Pattern::new(pattern.as_bytes(), Syntax::default()).matches_bytes(name.as_bytes())
        }
        _ => Truth::Maybe,
    }
}
