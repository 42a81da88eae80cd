//! The script's own classes, and their instances.

use super::names;
use crate::programs::framework::common::words::is_among;
use crate::programs::languages::scripting::tree::{Name, Shape};
use crate::programs::languages::scripting::{Arguments, Atom, Entry, Machine, Members, Value};

/// Keys that no attribute can have.
const CLASS: &str = "class ";
const FIELDS: &str = "fields ";
const IS_DATACLASS: &str = "dataclass ";

/// Python calls any other such method where we do not look for it.
const SPECIAL: &str = "__init__ __post_init__ __repr__ __str__ __slots__ __doc__";

impl Machine<'_, '_, '_> {
    pub(super) fn define_class(&mut self, members: &Value, bases: &[Value]) -> Value {
        let mut own = self.entries_of(members);
        let is_special = |name: &str| name.starts_with("__") && !is_among(name, SPECIAL);
        if own.iter().any(|entry| entry.key.as_str().is_none_or(is_special)) {
            return self.refuse("a class with a special method");
        }

        let is_data = |entry: &Entry| {
            entry.value.atoms().iter().all(|it| it.is_scalar() || matches!(it, Atom::Tuple(_)))
        };
        let has_methods = !own.iter().all(is_data);
        let is_hook =
            |entry: &Entry| matches!(entry.key.as_str(), Some("__init__" | "__str__" | FIELDS));
        let is_library = |base: &Value| matches!(base.only(), Some(Atom::Library(_)));

        let mut entries = match bases.iter().map(Value::only).collect::<Vec<_>>()[..] {
            [] => Vec::new(),
            [Some(base)] if base.is_library("object") || base.is_library("abc.ABC") => Vec::new(),
            [Some(base)] if base.is_library("typing.TypedDict") => return Value::library("dict"),
            [Some(base)] if base.is_library("typing.NamedTuple") && !has_methods => {
                let names = self.look_up_fields(&own);
                return self
                    .record_class(&names, &own)
                    .unwrap_or_else(|| self.refuse("`NamedTuple` in this way"));
            }
            [.., Some(base)]
                if base.is_library("enum.Enum") && !has_methods && bases.iter().all(is_library) =>
            {
                own.retain(|entry| entry.key.as_str() != Some(FIELDS));
                return self.enumeration(&own);
            }
            [Some(Atom::Library(base))]
                if names::is_exception(base) && own.len() > 1 && own.iter().all(is_hook) =>
            {
                return Value::object("exception class", self.dict(Shape::Class, own));
            }
            [Some(Atom::Library(base))] if names::is_exception(base) && own.len() == 1 => {
                return Value::library("Exception");
            }
            [Some(Atom::Container(id))]
                if self.shape(*id) == Shape::Class && !self.is_dataclass(*id) =>
            {
                self.entries_of(&Atom::Container(*id).into())
            }
            _ => return self.refuse("a class with such a base"),
        };
        entries.extend(own);
        self.dict(Shape::Class, entries)
    }

    fn look_up_fields(&self, members: &[Entry]) -> Value {
        let fields = members.iter().find(|entry| entry.key.as_str() == Some(FIELDS));
        fields.map(|entry| entry.value.clone()).unwrap_or_default()
    }

    /// `made` is the place in the journal of the call of `functools.partial`.
    pub fn call_partial(&mut self, made: &Value, arguments: &Arguments) -> Value {
        let Some((_, _, mut all)) =
            made.as_int().and_then(|at| self.heap.journal.get(at as usize)).cloned()
        else {
            return self.refuse("`partial` in a loop");
        };
        let function = all.positional.remove(0);
        all.positional.extend_from_slice(&arguments.positional);
        for (name, value) in &mut all.keywords {
            match arguments.keyword(name) {
                Some(given) if arguments.is_open => *value = value.or(&given),
                Some(given) => *value = given,
                None => {}
            }
        }
        let is_new = |given: &&(Name, Value)| all.keywords.iter().all(|own| own.0 != given.0);
        let new: Vec<_> = arguments.keywords.iter().filter(is_new).cloned().collect();
        all.keywords.extend(new);
        all.is_open = arguments.is_open;
        self.nested(|this| this.call_value(&function, &all))
    }

    /// A cached function may skip its body, and give the result of any earlier call.
    pub fn call_cached(&mut self, parts: &[Value], arguments: &Arguments) -> Value {
        let Some(&Atom::Container(results)) = parts[1].only() else { return Value::data() };
        self.perhaps(|this| {
            let result = this.nested(|this| this.call_value(&parts[0], arguments));
            this.change(results, [result]);
        });
        self.entries(results).any()
    }

    /// The library takes any object for a file or the like, and may call all its methods.
    pub(super) fn lend(&mut self, value: &Value) {
        let is_own = |atom: &Atom| match atom {
            Atom::Container(id) => self.shape(*id) > Shape::Dict,
            other => matches!(other, Atom::Module(_) | Atom::Object("record" | "xml", _)),
        };
        self.escape(&value.filter(is_own));
    }

    /// `hasattr`, which runs a property.
    pub(super) fn probe(&mut self, subject: &Value, name: &Value) {
        self.either(subject.atoms(), |this, atom| match (atom, name.as_str()) {
            (Atom::Container(id), name) if this.shape(*id) == Shape::Instance => match name {
                Some(name) if name.starts_with("__") => Value::data(),
                Some(name) => this.own_attribute(*id, name).or(&Value::data()),
                None => this.escaped(&atom.clone().into()),
            },
            _ => Value::data(),
        });
    }

    /// Whoever catches it gets unknown data.
    pub fn new_exception(&mut self, class: &Value, arguments: &Arguments) -> Value {
        let Some(Atom::Container(class)) = class.only() else { return Value::data() };
        let instance = self.instantiate(*class, arguments);
        for entry in self.entries_of(&instance) {
            if entry.key.as_str() != Some(CLASS) {
                self.escape(&entry.value);
            }
        }
        self.consume(arguments)
    }

    fn member(&mut self, id: usize, name: &str) -> Value {
        self.look_up(id, &Value::str(name))
    }

    fn is_dataclass(&mut self, class: usize) -> bool {
        !self.member(class, IS_DATACLASS).atoms().is_empty()
    }

    pub(super) fn class_function(&mut self, name: &str, arguments: &Arguments) -> Option<Value> {
        let wrapped = |kind| {
            let is_function = |value: &&Value| matches!(value.only(), Some(Atom::Function(_)));
            let function =
                arguments.plain().filter(|all| all.len() == 1)?.first().filter(is_function)?;
            Some(Value::object(kind, function.clone()))
        };
        match (name, &arguments.positional[..]) {
            ("abc.abstractmethod" | "decorator", [function]) => Some(function.clone()),
            ("functools.partial", [_, ..]) if !arguments.is_open => {
                self.heap.journal.push((None, name.into(), arguments.clone()));
                Some(Value::object("partial", Value::int(self.heap.journal.len() - 1)))
            }
            ("functools.cache" | "functools.lru_cache", [function])
                if matches!(function.only(), Some(Atom::Function(_))) =>
            {
                let results = self.container(Shape::List, Members::default());
                Some(Atom::object("cached", [function.clone(), results]).into())
            }
            ("functools.lru_cache", size)
                if arguments.fit(1, "maxsize typed")
                    && size.iter().all(|size| size.is_none() || size.as_int().is_some()) =>
            {
                Some(Value::library("functools.cache"))
            }
            ("functools.wraps", [_]) => Some(Value::library("decorator")),
            ("contextlib.contextmanager", [function]) => {
                self.heap.may_suppress = true;
                Some(function.clone())
            }
            ("collections.namedtuple", [_, names]) if arguments.fit(2, "") => {
                self.record_class(names, &[])
            }
            ("Exception.__init__", [_, rest @ ..]) => {
                Some(self.consume(&Arguments::of(rest.to_vec())))
            }
            ("staticmethod", _) => wrapped("staticmethod"),
            ("classmethod", _) => wrapped("classmethod"),
            ("property", _) => wrapped("property"),
            ("dataclasses.dataclass", []) if arguments.fit(0, "eq frozen order slots") => {
                Some(Value::library(name))
            }
            ("dataclasses.dataclass", [class]) => {
                let Atom::Container(id) = class.only()? else { return None };
                self.store_in(*id, &Value::str(IS_DATACLASS), &Value::none());
                Some(class.clone())
            }
            ("dataclasses.field", []) if arguments.fit(0, "default_factory") => {
                let factory = arguments.keyword("default_factory")?;
                matches!(factory.only()?, Atom::Library(_) | Atom::Function(_))
                    .then(|| Value::object("factory", factory))
            }
            _ => None,
        }
    }

    pub fn instantiate(&mut self, class: usize, arguments: &Arguments) -> Value {
        let site = self.heap.site;
        let is_generated = self.is_dataclass(class);
        let mut entries = vec![Entry::sure(CLASS, Atom::Container(class).into())];
        if is_generated {
            entries.append(&mut self.fields(class, arguments));
        }
        self.heap.site = site;
        let instance = self.dict(Shape::Instance, entries);

        let initializer = self.member(class, "__init__");
        if is_generated && !initializer.atoms().is_empty() {
            return self.refuse("a dataclass with `__init__`");
        }
        self.call_value(&initializer, &with_first(&instance, arguments));
        if is_generated {
            let finisher = self.member(class, "__post_init__");
            self.call_back(&finisher, [instance.clone()]);
        }
        for name in ["__repr__", "__str__"] {
            let method = self.member(class, name);
            self.any_time(|this| this.call_back(&method, [instance.clone()]));
        }
        // `**` calls it.
        let keys = self.member(class, "keys").filter(|atom| matches!(atom, Atom::Function(_)));
        if !keys.atoms().is_empty() {
            self.any_time(|this| this.call_back(&keys, [instance.clone()]));
        }
        instance
    }

    fn fields(&mut self, class: usize, arguments: &Arguments) -> Vec<Entry> {
        let names = self.member(class, FIELDS);
        let mut entries = Vec::new();
        for (position, key) in self.members(&names).values.into_iter().enumerate() {
            let given = arguments.get(position, key.as_str().unwrap_or_default());
            let mut value = given.clone().unwrap_or_default();
            if given.is_none() || arguments.is_open {
                value = value.or(&self.look_up(class, &key).flat_map(|atom| {
                    match atom.inside("factory") {
                        Some(factory) => self.call_back(factory, []),
                        None => atom.clone().into(),
                    }
                }));
            }
            entries.push(Entry { key, value, is_sure: true });
        }
        entries
    }

    /// An instance's class, or the class itself.
    fn class_of(&mut self, id: usize) -> Value {
        if self.shape(id) == Shape::Class {
            Atom::Container(id).into()
        } else {
            self.member(id, CLASS)
        }
    }

    fn class_member(&mut self, id: usize, name: &str) -> Value {
        self.class_of(id).flat_map(|class| match class {
            Atom::Container(class) => self.member(*class, name),
            _ => Value::data(),
        })
    }

    pub(super) fn own_attribute(&mut self, id: usize, name: &str) -> Value {
        if name.starts_with("__") && name != "__init__" {
            return self.refuse(&format!("`.{name}`"));
        }
        let is_instance = self.shape(id) == Shape::Instance;
        let own = if is_instance { self.member(id, name) } else { Value::default() };
        if is_instance && self.surely_has(id, &Value::str(name)) {
            return own;
        }

        let bound = || Atom::Method(Atom::Container(id).into(), name.into()).into();
        let mut inherited = self.class_member(id, name);
        if name == "__init__" && inherited.atoms().is_empty() {
            inherited = Value::library("Exception.__init__");
        }
        let found = own.or(&self.either(inherited.atoms(), |this, atom| match atom {
            Atom::Function(_) | Atom::Object("cached", _) if is_instance => bound(),
            Atom::Object("classmethod", _) => bound(),
            Atom::Object("staticmethod", parts) => parts[0].clone(),
            Atom::Object("property", parts) if is_instance => {
                this.call_back(&parts[0], [Atom::Container(id).into()])
            }
            other => other.clone().into(),
        }));
        // Every class has `mro`.
        if name == "mro" { self.refuse("`.mro`") } else { found }
    }

    pub(super) fn own_method(&mut self, id: usize, name: &str, arguments: &Arguments) -> Value {
        let (class, members) = (self.class_of(id), self.class_member(id, name));
        self.either(members.atoms(), |this, member| match member.inside("classmethod") {
            Some(function) => this.call_value(function, &with_first(&class, arguments)),
            None => this.call_value(
                &member.clone().into(),
                &with_first(&Atom::Container(id).into(), arguments),
            ),
        })
    }
}

fn with_first(first: &Value, arguments: &Arguments) -> Arguments {
    let mut all = arguments.clone();
    all.positional.insert(0, first.clone());
    all
}
