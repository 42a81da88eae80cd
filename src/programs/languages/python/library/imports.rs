//! Finding the program's own modules.

use super::names;
use crate::programs::Stop;
use crate::programs::languages::python::shadowing;
use crate::programs::languages::scripting::library::paths::join;
use crate::programs::languages::scripting::tree::Shape;
use crate::programs::languages::scripting::{Atom, Machine, Members, Value};
use crate::value::Text;
use crate::view::{Follow, Kinds};

const SEARCH_PATH: &str = "sys.path";

/// In `sys.path`, it stands for the directories of the installation.
const INSTALLED: &str = "sys.prefix";

const INIT: &str = "/__init__.py";

/// Where a module may be.
enum Found {
    File(Text),
    /// A directory without `__init__.py`, by the path which that would have.
    Namespace(Text),
}

impl Machine<'_, '_, '_> {
    pub(super) fn search_path(&mut self) -> usize {
        self.single(SEARCH_PATH, Shape::List, |this| {
            let given = this.launch.search_path.iter().map(Value::str);
            Members::loose(given.chain([Value::library(INSTALLED)]))
        })
    }

    fn searched(&mut self) -> Vec<Text> {
        let id = self.search_path();
        let all = self.entries(id).any();
        all.atoms().iter().filter(|atom| !atom.is_library(INSTALLED)).map(Atom::text).collect()
    }

    /// The directories that the code has brought into the search for modules.
    pub fn further_search_path(&mut self) -> Vec<Text> {
        let mut added =
            if self.heap.single(SEARCH_PATH).is_some() { self.searched() } else { Vec::new() };
        added.retain(|directory| !self.launch.search_path.contains(directory));
        // A trial may not know them.
        if !added.is_empty() && self.end_trial() {
            return Vec::new();
        }

        let relative =
            added.iter().chain(&self.launch.search_path).filter(|it| !it.starts_with("/"));
        let moved = relative.flat_map(|path| self.visited.iter().map(|cwd| join(cwd, path)));
        let all = moved.chain(added.iter().cloned());
        all.map(|path| if path.is_empty() { ".".into() } else { path }).collect()
    }

    pub(super) fn import(&mut self, name: &str, wants_top: bool) -> Value {
        let top = name.split('.').next().unwrap_or_default();
        let found =
            if names::is_module(top) { self.library(name) } else { self.own_module(name, false) };
        match (wants_top && top != name, names::is_module(top)) {
            (false, _) => found,
            (true, true) => self.library(top),
            (true, false) => self.own_module(top, true),
        }
    }

    pub(super) fn import_from(&mut self, module: &str, name: &str) -> Value {
        if names::is_module(module.split('.').next().unwrap_or_default()) {
            return self.library(&format!("{module}.{name}"));
        }
        let Some(module) = self.absolute_name(module) else {
            return self.refuse("a relative import outside a package");
        };

        let owners = self.own_module(&module, true);
        self.either(owners.atoms(), |this, owner| {
            let Atom::Module(id) = owner else { return Value::data() };
            if this.module_variable(*id, name).has(&Atom::Unset) {
                this.submodule(*id, name, false);
            }
            this.module_attribute(*id, name)
        })
    }

    pub(super) fn import_all(&mut self, module: &str) -> Value {
        let Some(module) = self.absolute_name(module) else { return self.refuse("`import *`") };
        let owners = self.own_module(&module, false);
        self.either(owners.atoms(), |this, owner| {
            let Atom::Module(id) = *owner else { return Value::data() };
            // It may name modules to import, or be filled in later.
            if this.module_variable(id, "__all__") != Atom::Unset.into()
                || this.module(id).is_loading
            {
                return this.refuse("`import *` with `__all__`");
            }
            this.copy_variables(id, |name| (!name.starts_with('_')).into());
            Value::none()
        })
    }

    pub(super) fn module_attribute(&mut self, id: usize, name: &str) -> Value {
        let value = self.module_variable(id, name).filter(|atom| *atom != Atom::Unset);
        if value.atoms().is_empty() {
            return self.refuse(&format!("`{}.{name}`", self.module(id).name));
        }
        value
    }

    /// What a name with dots in front stands for.
    fn absolute_name(&self, name: &str) -> Option<String> {
        let rest = name.trim_start_matches('.');
        if rest == name {
            return Some(name.into());
        }
        let module = self.module(self.current_module());
        let is_package = module.file.as_ref().is_some_and(|file| file.ends_with(INIT));
        let mut base = module.name.as_str()?;
        for _ in usize::from(is_package)..name.len() - rest.len() {
            base = base.rsplit_once('.')?.0;
        }
        Some(if rest.is_empty() { base.into() } else { format!("{base}.{rest}") })
    }

    /// Imports a module and the packages above it. A bare directory only counts for what is in it.
    fn own_module(&mut self, name: &str, may_be_namespace: bool) -> Value {
        let found = self.nested(|this| match name.rsplit_once('.') {
            Some((package, last)) => {
                let packages = this.own_module(package, true);
                this.either(packages.atoms(), |this, package| match package {
                    Atom::Module(id) => this.submodule(*id, last, may_be_namespace),
                    _ => Value::data(),
                })
            }
            None => {
                let found = this.find_top(name);
                this.load_found(name, &found, may_be_namespace)
            }
        });
        if found.atoms().is_empty() { self.refuse(&format!("`{name}`")) } else { found }
    }

    fn submodule(&mut self, package: usize, name: &str, may_be_namespace: bool) -> Value {
        let found = self.find_in_package(package, name);
        let whole =
            format!("{}.{name}", String::from_utf8_lossy(self.module(package).name.outline()));
        let loaded = self.load_found(&whole, &found, may_be_namespace);

        let old = self.module_variable(package, name).filter(|atom| *atom != Atom::Unset);
        if !loaded.atoms().is_empty() {
            self.set_module_variable(package, name, old.or(&loaded));
        }
        loaded
    }

    fn load_found(&mut self, name: &str, found: &[Found], may_be_namespace: bool) -> Value {
        self.either(found, |this, found| match found {
            Found::File(file) => {
                // Python 2 compiles beside the source.
                if this.launch.may_be_python2 {
                    for ending in ["c", "o"] {
                        this.act(&Value::str(file.plus(ending)), |call, it| call.write(it));
                    }
                }
                this.load_file(&name.into(), file)
            }
            Found::Namespace(file) if may_be_namespace => {
                this.load_source(&name.into(), Some(file), &Text::default())
            }
            Found::Namespace(_) => Value::default(),
        })
    }

    fn find_top(&mut self, name: &str) -> Vec<Found> {
        if shadowing::is_standard(name) || !self.must_look() {
            return Vec::new();
        }
        let searched = Value::from_iter(self.searched().into_iter().map(Atom::str));
        let directories = self.absolute(&searched);
        self.find_module_in(directories.atoms().iter().map(Atom::text), name)
    }

    fn find_in_package(&mut self, package: usize, name: &str) -> Vec<Found> {
        if self.module_variable(package, "__path__") != Atom::Unset.into() {
            self.refuse("`__path__`");
        }
        let directory = self.module(package).file.as_ref().and_then(|file| file.strip_suffix(INIT));
        self.find_module_in(directory.into_iter(), name)
    }

    /// Which directory comes first is not kept, so each counts.
    fn find_module_in(
        &mut self,
        directories: impl Iterator<Item = Text>,
        name: &str,
    ) -> Vec<Found> {
        let (mut files, mut namespaces) = (Vec::new(), Vec::new());
        for directory in directories {
            let directory = directory.strip_suffix("/.").unwrap_or(directory);
            let package = directory.child(name);
            let is_dir = self.call.kinds(&package, Follow::Yes).may_be(Kinds::DIR);
            if is_dir {
                files.extend(self.source_in(&package, "__init__"));
                namespaces.push(Found::Namespace(package.plus(INIT)));
            }
            files.extend(self.source_in(&directory, name));
        }
        if files.is_empty() { namespaces } else { files.into_iter().map(Found::File).collect() }
    }

    fn source_in(&mut self, directory: &Text, stem: &str) -> Option<Text> {
        let source = directory.child(format!("{stem}.py"));
        let has_source = self.call.kinds(&source, Follow::Yes).may_be(Kinds::FILE);

        let is_compiled = |name: &Text| {
            name.starts_with(format!("{stem}."))
                && (name.ends_with(".so") || name.ends_with(".pyc") && !has_source)
        };
        let is_archive = self.call.kinds(directory, Follow::Yes).may_be(Kinds::FILE);
        let entries = self.call.list(directory).filter(|entries| self.spend(entries.len() / 16));
        if is_archive
            || entries.is_none_or(|entries| entries.iter().any(|it| is_compiled(&it.name)))
        {
            self.refuse(&format!("a module from {directory} that is not plain source"));
        }
        has_source.then_some(source)
    }

    /// `python -m`
    pub fn run_as_main(&mut self, module: &Text) {
        let name = module.as_str().unwrap_or_default();
        let (package, last) = name.rsplit_once('.').unwrap_or(("", name));
        let is_plain = name.split('.').all(|part| !part.is_empty() && !part.contains('/'));
        let top = name.split('.').next().unwrap_or_default();
        let is_own = is_plain
            && self.find_top(top).iter().any(|found| match found {
                Found::File(_) => true,
                Found::Namespace(_) if top != name => true,
                Found::Namespace(init) => {
                    self.call.may_exist(&init.dirname().child("__main__.py"), Follow::Yes)
                }
            });
        if !is_own {
            let message = format!("{} -m {module} runs code that is not known", self.call.name);
            return self.report(Stop::program(message));
        }

        if package.is_empty() {
            let found = self.find_top(name);
            return self.run_found(name, "__main__", &found);
        }
        self.run_in_package(package, last);
    }

    fn run_in_package(&mut self, package: &str, name: &str) {
        let packages = self.own_module(package, true);
        self.either(packages.atoms(), |this, atom| {
            if let Atom::Module(id) = atom {
                let found = this.find_in_package(*id, name);
                this.run_found(
                    &format!("{package}.{name}"),
                    &format!("{package}.__main__"),
                    &found,
                );
            }
            Value::none()
        });
    }

    fn run_found(&mut self, name: &str, main: &str, found: &[Found]) {
        if found.is_empty() {
            self.refuse(&format!("`{name}`"));
        }
        self.either(found, |this, found| match found {
            Found::File(file) if !file.ends_with(INIT) => this.load_file(&main.into(), file),
            _ => this.nested(|this| {
                this.run_in_package(name, "__main__");
                Value::none()
            }),
        });
    }
}
