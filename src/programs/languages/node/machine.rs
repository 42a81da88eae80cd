//! The state of one walk through a program, and the walks that it takes to get an answer.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::builtins;
use super::files::FileChange;
use super::functions::Closure;
use super::syntax::{self, Changing};
use super::value::{Collection, Hazards, Shape, Value};
use crate::limits::{MAX_NODE_DEPTH, MAX_NODE_STEPS};
use crate::programs::framework::common::parse_tree::{Node, ParseTree};
use crate::programs::{Call, Outcome, Stop};
use crate::value::Text;

pub(super) struct Script {
    pub source: String,
    /// The physical path of its file, if it has one.
    pub file: Option<Text>,
    pub argv: Option<Vec<Text>>,
}

/// What is kept from one walk to the next.
#[derive(Default)]
pub(super) struct Memory {
    /// The sites of collections that may be changed.
    pub changed: HashSet<usize>,
    /// Directories are listed only once a path turns out to need it.
    pub lists_directories: bool,
    steps: usize,
}

struct Scope<'t> {
    parent: Option<usize>,
    /// `None` until the declaration has run.
    names: HashMap<&'t str, Option<Value>>,
}

pub(super) struct Machine<'t, 'a, 'c> {
    pub call: &'t mut Call<'a, 'c>,
    pub script: &'t Script,
    pub memory: &'t mut Memory,
    changing: &'t Changing<'t>,
    scopes: Vec<Scope<'t>>,
    pub scope: usize,
    pub closures: Vec<Closure<'t>>,
    /// What the function being walked may return.
    pub returns: Vec<Value>,
    pub hazards: Hazards,
    pub changes: Vec<FileChange>,
    /// It has looked at the tree, so its own changes may change its course.
    pub has_looked: bool,
    problem: Option<String>,
    depth: usize,
}

pub(super) fn run(call: &mut Call, script: &Script) -> Outcome {
    if !call.spend(script.source.len() / 4) {
        return Ok(());
    }
    let tree = call.parse_once(script.source.as_bytes(), || syntax::parse(&script.source));
    let tree = ParseTree::new((*tree).as_ref().map_err(|&why| Stop::code(why))?);
    let changing = Changing::find(&script.source, tree.root_node())?;
    let mut memory = Memory::default();
    // Whether another round could find more.
    let mut round = |call: &mut Call| loop {
        let (changed, steps) = (memory.changed.len(), memory.steps);
        let mut machine = Machine::new(call, script, &changing, &mut memory);
        machine.block(&syntax::parts(tree.root_node()));
        if machine.hazards.reads_unknown_key && machine.hazards.trusts_unknown_value {
            machine.refuse("a computed property that may lead to `constructor`");
        }
        let Machine { changes, problem, has_looked, .. } = machine;
        if !call.spend((memory.steps - steps) / 4) {
            return Ok(false);
        }
        let is_vague = changes.iter().any(FileChange::is_vague);
        let may_retry = memory.steps <= MAX_NODE_STEPS;
        if may_retry && memory.changed.len() > changed {
            continue;
        }
        if may_retry && is_vague && !memory.lists_directories {
            memory.lists_directories = true;
            continue;
        }
        changes.iter().for_each(|change| change.apply(call));
        let feeds_itself = has_looked || changes.iter().any(FileChange::carries_links);
        return match problem {
            Some(problem) => Err(Stop::code(problem)),
            None => Ok(feeds_itself && !changes.is_empty()),
        };
    };
    // Loops and callbacks may make the changes in any order.
    if round(call)? { call.until_settled(|call| round(call).map(drop)) } else { Ok(()) }
}

impl<'t, 'a, 'c> Machine<'t, 'a, 'c> {
    fn new(
        call: &'t mut Call<'a, 'c>,
        script: &'t Script,
        changing: &'t Changing<'t>,
        memory: &'t mut Memory,
    ) -> Self {
        Self {
            call,
            script,
            memory,
            changing,
            scopes: vec![Scope { parent: None, names: HashMap::new() }],
            scope: 0,
            closures: Vec::new(),
            returns: Vec::new(),
            hazards: Hazards::default(),
            changes: Vec::new(),
            has_looked: false,
            problem: None,
            depth: 0,
        }
    }

    pub fn text(&self, node: Node) -> &'t str {
        syntax::text(&self.script.source, node)
    }

    /// Makes the answer incomplete. The walk goes on, to list what it can.
    pub fn refuse(&mut self, what: &str) -> Value {
        self.problem.get_or_insert_with(|| {
            format!("node's code uses {}, which is not known to be safe", Text::from(what))
        });
        Value::Plain
    }

    pub fn spend(&mut self, steps: usize) -> bool {
        self.memory.steps = self.memory.steps.saturating_add(steps);
        let is_within = self.memory.steps <= MAX_NODE_STEPS && self.depth < MAX_NODE_DEPTH;
        if !is_within {
            self.problem.get_or_insert_with(|| "node's code is too involved to follow".into());
        }
        is_within
    }

    /// Does one step of work, one level deeper, unless a budget has run out.
    pub fn nested<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.spend(1).then(|| {
            self.depth += 1;
            let result = work(self);
            self.depth -= 1;
            result
        })
    }

    pub fn in_scope<T>(&mut self, parent: usize, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.scope, self.scopes.len());
        self.scopes.push(Scope { parent: Some(parent), names: HashMap::new() });
        let result = work(self);
        self.scope = outer;
        result
    }

    /// Hides outer variables of the pattern's names, from the start of the scope.
    pub fn declare(&mut self, pattern: Node) {
        for name in syntax::names_in(&self.script.source, pattern) {
            self.spend(1);
            self.scopes[self.scope].names.entry(name).or_insert(None);
        }
    }

    pub fn define(&mut self, name: &'t str, value: Value) {
        let is_assigned = self.changing.assigned.contains(name);
        let value = match value {
            _ if !is_assigned && !self.changing.counted.contains(name) => value,
            Value::Integer(_) if !is_assigned => Value::Integer(None),
            _ => self.release(&value),
        };
        let earlier = self.scopes[self.scope].names.insert(name, Some(value));
        if name == "undefined" || earlier.flatten().is_some() && !is_assigned {
            self.refuse(&format!("a second declaration of {name}"));
        }
    }

    pub fn look_up(&mut self, name: &str) -> Value {
        let mut next = Some(self.scope);
        while let Some(scope) = next.map(|index| &self.scopes[index]) {
            match scope.names.get(name) {
                Some(Some(value)) => return value.clone(),
                Some(None) => return self.refuse(&format!("{name} before its declaration")),
                None => next = scope.parent,
            }
        }
        if self.changing.assigned.contains(name) || self.changing.counted.contains(name) {
            return self.refuse(&format!("the undeclared variable {name}"));
        }
        self.global(name)
    }

    /// Hands a value to code that is not followed, which may call it or change it.
    pub fn release(&mut self, value: &Value) -> Value {
        self.nested(|this| match value {
            Value::Function(index) => this.release_function(*index),
            Value::Collection(all) => {
                this.memory.changed.insert(all.site);
                this.release_all(&all.items);
            }
            Value::Builtin(name) if !builtins::may_be_passed(name) => {
                this.refuse(&format!("{name} as a value"));
            }
            _ => {}
        });
        Value::Plain
    }

    pub fn release_all(&mut self, values: &[Value]) -> Value {
        for value in values {
            self.release(value);
        }
        Value::Plain
    }

    /// Hands a value to something that only looks at it.
    pub fn inspect(&mut self, value: &Value) {
        if !matches!(value, Value::Collection(_)) {
            self.release(value);
        }
    }

    /// One that holds code is not followed, since that code may be called unseen.
    pub fn collection(&mut self, site: Node, shape: Shape, items: Vec<Value>) -> Value {
        let holds_code =
            items.iter().any(|it| matches!(it, Value::Function(_) | Value::Builtin(_)));
        if holds_code || self.memory.changed.contains(&site.id()) || !self.spend(items.len()) {
            self.release_all(&items);
            return Value::Own;
        }
        Value::Collection(Rc::new(Collection { site: site.id(), shape, items }))
    }
}
