//! Reading a makefile line by line, and its directives.

use super::conditionals::Conditionals;
use super::lines::{
    self, Assignment, Operator, first_word, from, split_assignment, without_continuations,
};
use super::rule_lines::Written;
use super::variables::{Modifiers, Origin, Variable};
use super::{Make, words};
use crate::programs::commands::tasks::files::not_followed;
use crate::programs::{Outcome, Stop};
use crate::value::Text;
use crate::view::{Follow, Kinds};
use crate::work;

/// Where an included file is looked for, after the directories of `-I`.
const INCLUDE_DIRECTORIES: &[&str] = &["/usr/gnu/include", "/usr/local/include", "/usr/include"];

/// A line that sets a variable.
pub(super) enum Definition {
    Line(Assignment),
    /// What follows `define`.
    Block(Text),
    /// What follows `undefine`.
    Removal(Text),
}

struct Reader {
    lines: std::vec::IntoIter<Text>,
    conditionals: Conditionals,
    /// The rule that further lines of a recipe belong to.
    rule: Option<Written>,
}

impl Make<'_, '_, '_> {
    pub(super) fn read_makefile(&mut self, name: &Text, source: &Text) -> Outcome {
        let Some(bytes) = source.known().filter(|bytes| !bytes.contains(&0)) else {
            return Err(Stop::code(format!("make: {name} cannot be read beforehand")));
        };
        let without_mark = bytes.strip_prefix("\u{feff}".as_bytes());
        if without_mark.is_some() && self.is_old() {
            self.refuse("a byte order mark in make 3.81");
        }
        let lines = without_mark.unwrap_or(bytes).split(|&byte| byte == b'\n');
        let lines: Vec<&[u8]> =
            lines.map(|line| line.strip_suffix(b"\r").unwrap_or(line)).collect();
        work::charge(work::TEXT * lines.len());

        let list = self.value("MAKEFILE_LIST")?;
        let list = if list.is_empty() { name.clone() } else { list.plus(" ").plus(name) };
        self.define("MAKEFILE_LIST", Variable::simple(list, Origin::File));
        self.makefiles.push(name.clone());
        self.read(&lines.join(&b'\n').into())
    }

    pub(super) fn read(&mut self, source: &Text) -> Outcome {
        if !words::is_inert(source) {
            self.refuse_value("the text of an eval");
        }
        let lines = lines::logical_lines(source).into_iter();
        let mut reader = Reader { lines, conditionals: Conditionals::default(), rule: None };

        self.deeper(|make| {
            while let Some(line) = reader.lines.next() {
                if !make.call.spend(1 + line.len() / 32) {
                    return Err(Stop::Done);
                }
                make.read_line(&mut reader, &line)?;
            }
            make.record(reader.rule.take())
        })
    }

    /// What the lines of a recipe start with.
    pub(super) fn recipe_prefix(&mut self) -> u8 {
        let set = self
            .globals
            .get(".RECIPEPREFIX")
            .and_then(|set| set.as_ref()?.value.outline().first().copied());
        set.filter(|_| !self.is_old()).unwrap_or(b'\t')
    }

    fn read_line(&mut self, reader: &mut Reader, written: &Text) -> Outcome {
        let prefix = self.recipe_prefix();
        if let Some(rule) = reader.rule.as_mut().filter(|_| written.starts_with([prefix])) {
            if !reader.conditionals.skip_lines() {
                rule.add_line(&from(written, 1), prefix);
            }
            return Ok(());
        }

        let line = self.without_comment(&without_continuations(written));
        if let Some((modifiers, definition)) = self.definition_in(&line) {
            let body = match definition {
                Definition::Block(_) => self.read_block(&mut reader.lines)?,
                _ => Text::default(),
            };
            if reader.conditionals.skip_lines() {
                return Ok(());
            }
            self.record(reader.rule.take())?;
            return self.read_definition(modifiers, definition, body);
        }

        let (keyword, rest) = first_word(&line);
        let name = keyword.as_str().unwrap_or_default();
        if keyword.is_empty()
            || self.read_conditional(&mut reader.conditionals, name, &lines::trim_end(&rest))?
            || reader.conditionals.skip_lines()
        {
            return Ok(());
        }

        self.record(reader.rule.take())?;
        match name {
            "export" | "unexport" => self.read_export(&rest, name == "export"),
            "include" | "-include" | "sinclude" => self.include(&rest, name == "include"),
            "vpath" => self.read_vpath(&rest),
            "load" | "-load" => Err(not_followed(self.call, "load")),
            _ if written.starts_with([prefix]) => {
                Err(not_followed(self.call, "a recipe without a rule"))
            }
            _ => self.read_rule(written).map(|rule| reader.rule = rule),
        }
    }

    pub(super) fn without_comment(&mut self, line: &Text) -> Text {
        if !line.outline().contains(&b'#') {
            return line.clone();
        }
        let (newer, older) =
            (lines::without_comment(line, true), lines::without_comment(line, false));
        if newer != older && self.is_old() { older } else { newer }
    }

    pub(super) fn definition_in(&mut self, line: &Text) -> Option<(Modifiers, Definition)> {
        let (mut modifiers, mut rest, mut is_private) = (Modifiers::default(), line.clone(), false);
        let definition = loop {
            if let Some(assignment) = split_assignment(&rest) {
                break Definition::Line(assignment);
            }
            let (word, after) = first_word(&rest);
            match word.as_str().filter(|_| !work::is_spent())? {
                "export" => modifiers.exports = true,
                "override" => modifiers.overrides = true,
                "private" => is_private = true,
                "define" => break Definition::Block(after),
                "undefine" => break Definition::Removal(after),
                _ => return None,
            }
            rest = after;
        };

        if is_private {
            self.refuse("private");
        }
        Some((modifiers, definition))
    }

    /// The lines up to the `endef`.
    fn read_block(&mut self, lines: &mut impl Iterator<Item = Text>) -> Outcome<Text> {
        let (prefix, mut body, mut depth) = (self.recipe_prefix(), Vec::new(), 1);
        for line in lines.map(|line| without_continuations(&line)) {
            match first_word(&line).0.as_str().filter(|_| !line.starts_with([prefix])) {
                Some("define") => depth += 1,
                Some("endef") if depth == 1 => return Ok(Text::joined(&body, b"\n")),
                Some("endef") => depth -= 1,
                _ => {}
            }
            body.push(line);
        }
        Err(not_followed(self.call, "a define without an endef"))
    }

    fn read_definition(
        &mut self,
        modifiers: Modifiers,
        definition: Definition,
        body: Text,
    ) -> Outcome {
        let assignment = match definition {
            Definition::Line(assignment) => assignment,
            // To make 3.81, an operator there is part of the name.
            Definition::Block(heading) => match split_assignment(&heading)
                .filter(|_| !self.is_old())
            {
                Some(heading) => Assignment { value: body, ..heading },
                None => Assignment { name: heading, operator: Operator::Recursive, value: body },
            },
            Definition::Removal(name) => return self.undefine(&name, modifiers.origin()),
        };

        if let Some(name) = self.assign(&assignment, modifiers.origin())?
            && modifiers.exports
        {
            self.set_exported(&name, true);
        }
        Ok(())
    }

    fn undefine(&mut self, written: &Text, origin: Origin) -> Outcome {
        if let Some(name) = self.variable_name(written)?
            && self.global(&name).is_some_and(|old| old.origin <= origin)
        {
            self.set_in_recipe.iter_mut().for_each(|set| set.push(name.clone()));
            self.globals.insert(name, None);
        }
        Ok(())
    }

    fn read_export(&mut self, names: &Text, exports: bool) -> Outcome {
        if names.is_empty() {
            self.exports_all = exports;
        }
        for name in words::words(&self.expand(names)?) {
            match name.text.as_str().filter(|_| !name.loose) {
                Some(name) if name.contains('=') => self.refuse("unexport with an assignment"),
                Some(name) => self.set_exported(name, exports),
                None => self.refuse_value("what is exported"),
            }
        }
        Ok(())
    }

    fn include(&mut self, written: &Text, is_needed: bool) -> Outcome {
        let expanded = self.expand(written)?;
        let names = self.names(&expanded)?;
        if names.iter().filter(|name| name.loose).count() > 1 {
            self.refuse_value("the order of the included files");
        }

        for name in names {
            if name.loose && !self.decide(crate::value::Truth::Maybe)? {
                continue;
            }
            let path = self.included_file(&name.text);
            match self.call.read(&path) {
                Some(source) => self.read_makefile(&path, &source)?,
                None => {
                    self.progress.lacking.extend(is_needed.then(|| path.clone()));
                    self.makefiles.push(path);
                }
            }
        }
        Ok(())
    }

    fn included_file(&mut self, name: &Text) -> Text {
        if name.starts_with("/") || self.call.kinds(name, Follow::Yes) == Kinds::FILE {
            return name.clone();
        }
        let usual = INCLUDE_DIRECTORIES.iter().copied().map(Text::from);
        let directories: Vec<Text> =
            self.flags.include_directories.iter().cloned().chain(usual).collect();

        let mut paths = [name.clone()]
            .into_iter()
            .chain(directories.iter().map(|directory| directory.child(name)));
        let is_found = |path: &Text| {
            let kinds = self.call.kinds(path, Follow::Yes);
            kinds != Kinds::MISSING && (!kinds.may_be(Kinds::MISSING) || self.call.either())
        };
        paths.find(is_found).unwrap_or_else(|| name.clone())
    }

    fn read_vpath(&mut self, written: &Text) -> Outcome {
        let (pattern, directories) = first_word(&self.expand(written)?);
        if directories.is_empty() {
            self.rules.search_paths.retain(|(own, _)| !pattern.is_empty() && *own != pattern);
        } else {
            self.rules.search_paths.push((pattern, directories));
        }
        Ok(())
    }
}
