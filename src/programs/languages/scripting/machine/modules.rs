//! The program's own files.

use std::rc::Rc;

use super::Machine;
use super::variables::Scope;
use crate::limits::MAX_SCRIPT_MODULES;
use crate::programs::Stop;
use crate::programs::languages::scripting::tree::{Name, Script};
use crate::programs::languages::scripting::{Atom, Value};
use crate::value::{Text, Truth};

pub struct Module {
    /// What tells it from the others: Python's name for it, or Node's path.
    pub name: Text,
    pub file: Option<Text>,
    pub script: Rc<Script>,
    pub scope: usize,
    pub is_loading: bool,
    /// It has been followed as late code, which covers any later time that it may run.
    is_late: bool,
}

impl Machine<'_, '_, '_> {
    pub fn module(&self, id: usize) -> &Module {
        &self.modules[id]
    }

    /// The module whose code is running. The program itself is the first.
    pub fn current_module(&self) -> usize {
        self.scopes[self.scope].module
    }

    /// A variable of the module. It may be [`Atom::Unset`].
    pub fn module_variable(&mut self, id: usize, name: &str) -> Value {
        self.read((self.modules[id].scope, name.into()))
    }

    pub fn set_module_variable(&mut self, id: usize, name: &str, value: Value) {
        self.write((self.modules[id].scope, name.into()), value);
    }

    /// `from module import *`, for the names that pass.
    pub fn copy_variables(&mut self, id: usize, is_wanted: impl Fn(&str) -> Truth) {
        for name in self.state.names_in(self.modules[id].scope) {
            let (wanted, value) = (is_wanted(&name), self.module_variable(id, &name));
            let set = value.filter(|atom| *atom != Atom::Unset);
            match wanted {
                Truth::No => {}
                Truth::Yes if set == value => self.bind(&name, set),
                _ => self.perhaps(|this| this.bind(&name, set)),
            }
        }
    }

    /// Runs each text that the file may hold.
    pub fn load_file(&mut self, name: &Text, file: &Text) -> Value {
        let mut versions = self.call.contents(file);
        if versions.is_empty() || versions.iter().any(|text| text.known().is_none()) {
            let name = self.call.name;
            self.report(Stop::code(format!(
                "{name}: {file} cannot be read before the command runs"
            )));
            versions.retain(|text| text.known().is_some());
        }
        let loaded =
            self.either(&versions, |this, source| this.load_source(name, Some(file), source));
        if versions.is_empty() { Value::data() } else { loaded }
    }

    /// Runs a module, unless that has surely been done.
    pub fn load_source(&mut self, name: &Text, file: Option<&Text>, source: &Text) -> Value {
        let Some(id) = self.find_module(name, file, source) else { return Value::data() };
        let (key, loaded) =
            ((0, Name::from(format!("module {id}"))), Value::from(Atom::Module(id)));

        let run = |this: &mut Self| {
            this.store(key.clone(), loaded.clone());
            let (script, site) = (this.modules[id].script.clone(), this.heap.site);
            let outer = std::mem::replace(&mut this.scope, this.modules[id].scope);
            this.modules[id].is_loading = true;
            this.nested(|this| this.body(&script.main));
            this.modules[id].is_loading = false;
            (this.scope, this.heap.site) = (outer, site);
        };
        match self.state.get(&key) {
            state if !state.has(&Atom::Unset) => {}
            state if state.only().is_none() && self.modules[id].is_late => {}
            // Running it in each round would keep a loop from settling.
            _ if self.heap.loops > 0 => {
                self.modules[id].is_late = true;
                self.later(run);
            }
            state if state.only().is_some() => run(self),
            _ => self.perhaps(run),
        }
        loaded
    }

    fn find_module(&mut self, name: &Text, file: Option<&Text>, source: &Text) -> Option<usize> {
        let script = self.parse(file, source)?;
        let is_same = |module: &Module| {
            module.name == *name
                && module.file.as_ref() == file
                && Rc::ptr_eq(&module.script, &script)
        };
        if let Some(id) = self.modules.iter().position(is_same) {
            return Some(id);
        }
        if self.modules.len() >= MAX_SCRIPT_MODULES {
            self.give_up();
            return None;
        }

        let (id, scope) = (self.modules.len(), self.scopes.len());
        self.scopes.push(Scope {
            parent: Some(0),
            module: id,
            script: Some(script.clone()),
            site: Rc::as_ptr(&script).addr(),
            locals: script.main.locals.clone(),
            is_kept: true,
            ..Scope::default()
        });
        let (name, file) = (name.clone(), file.cloned());
        self.modules.push(Module { name, file, script, scope, is_loading: false, is_late: false });
        Some(id)
    }

    fn parse(&mut self, file: Option<&Text>, source: &Text) -> Option<Rc<Script>> {
        let language = self.language();
        if !self.memory.scripts.contains_key(source) {
            let parse = || language.parse(source).map(Rc::new);
            let parsed = match source.known() {
                Some(bytes) => {
                    let key = [language.name().as_bytes(), bytes].concat();
                    (*self.call.parse_once(&key, parse)).clone()
                }
                None => parse(),
            };
            self.memory.scripts.insert(source.clone(), parsed);
        }
        self.spend(source.len() / 256);

        let why = match self.memory.scripts.get(source)? {
            Ok(script) => return Some(script.clone()),
            Err(why) => why,
        };
        let place = file.map(|file| format!(" in {file}")).unwrap_or_default();
        let message = format!("{}'s code{place} {why}", language.name());
        self.report(Stop::code(message));
        None
    }
}
