//! What Python and JavaScript share: a tree that both are lowered to, values, the interpreter, and
//! the work on files, processes and text that their libraries map to.

pub mod library;
mod machine;
pub mod parser;
pub mod tree;
mod value;

pub use machine::{Entry, Launch, Machine, Members, run};
pub use value::{Arguments, Atom, Value};

use crate::value::{Text, Truth};
use tree::{Name, Script};

/// What the interpreter leaves to a language: its names, its operators and its library.
pub trait Language {
    /// For messages, which start "Python's code …".
    fn name(&self) -> &'static str;

    /// The error ends the sentence "Python's code …".
    fn parse(&self, source: &Text) -> Result<Script, String>;

    /// Runs the program.
    fn start(&self, machine: &mut Machine);

    /// What a name means where no scope may have it. If some may, `is_fallback` is set.
    fn global(&self, machine: &mut Machine, name: &Name, is_fallback: bool) -> Value;

    /// `subject[key]`
    fn index(&self, machine: &mut Machine, subject: &Atom, key: &Value) -> Value;

    /// `subject[key] = value`. [`Atom::Unset`] deletes.
    fn put(&self, machine: &mut Machine, subject: &Atom, key: &Value, value: &Value);

    fn operate(&self, machine: &mut Machine, operator: &str, left: &Value, right: &Value) -> Value;

    /// Calls anything but a function of the script's own.
    fn call(&self, machine: &mut Machine, callee: &Atom, arguments: &Arguments) -> Value;

    /// Accounts for all that unseen code could do with a part of the library.
    fn escape(&self, machine: &mut Machine, atom: &Atom);

    /// What a loop gets from an [`Atom::Object`], if that is followed.
    fn members(&self, machine: &mut Machine, object: &Atom) -> Option<Members>;

    /// Whether a container counts as true.
    fn truth(&self, machine: &mut Machine, container: usize) -> Truth;

    /// What it becomes inside a string.
    fn text(&self, atom: &Atom) -> Text;
}
