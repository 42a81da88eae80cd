//! Defining and calling functions, and running a file as `source` does.

use std::rc::Rc;

use crate::analysis::Reason;
use crate::shell::dialect::Difference;
use crate::shell::state::{Event, Flow, Function, Opt, State, Value, Variable};
use crate::shell::variables::SOURCE;
use crate::shell::{Nesting, Shell};
use crate::syntax::Command;
use crate::value::{Arg, Item, Text, Truth};
use crate::view::{Follow, Kinds};

/// Functions that the shell calls of its own accord.
const HOOKS: &[&[u8]] =
    &[b"command_not_found_handle", b"command_not_found_handler", b"chpwd", b"zshexit"];

impl Shell<'_, '_> {
    pub(super) fn define_function(&mut self, name: &[u8], body: &Rc<Command>) -> Vec<State> {
        if HOOKS.contains(&name) {
            let name = Text::from(name);
            self.unknown(Reason::Code, format!("the shell itself may call {name} at any time"));
        }
        let was_exported = self.state.definitions.functions.get(name).is_some_and(|it| it.exported);
        let can_export =
            if self.may(Difference::LacksExportedFunctions) { Truth::Maybe } else { Truth::Yes };
        let exported = was_exported || self.decide(self.option(Opt::AllExport).and(can_export));
        let function = Function {
            body: Rc::clone(body),
            is_foreign: self.world.outer_span.is_some(),
            source: sources(&self.state)
                .first()
                .filter(|file| !file.loose)
                .map(|file| file.text.clone()),
            exported,
        };
        self.spend(self.state.definitions.functions.len() / 32);
        self.state.definitions_mut().functions.insert(name.to_vec(), function);
        self.finish(Truth::Yes)
    }

    pub(super) fn call_function(&mut self, function: &Function, args: &[Arg]) -> Vec<State> {
        self.as_call(|shell| shell.run_function(function, args))
    }

    fn run_function(&mut self, function: &Function, args: &[Arg]) -> Vec<State> {
        let caller = self.state.clone();
        let mut start = caller.clone();
        start.arguments = Rc::new(args.iter().map(Arg::item).collect());
        start.variables_mut().enter(true);
        push_source(&mut start, function.source.clone().map_or_else(Item::anything, Item::sure));
        start.suspend_getopts();
        let nesting = Nesting { can_return: true, ..self.nesting.apart() };
        let mut ends = self.within(nesting, |shell| match function.is_foreign {
            true => shell.put_down_to_here(|shell| shell.run_command(&function.body, vec![start])),
            false => shell.run_command(&function.body, vec![start]),
        });
        if self.may(Difference::OwnExitTraps) {
            // There, a function's trap on EXIT runs when the function returns.
            let has_own = |end: &&State| end.definitions.traps != caller.definitions.traps;
            let returning: Vec<State> = ends.iter().filter(has_own).cloned().collect();
            let trapped = self.run_exit_traps(returning);
            ends.extend(trapped.into_iter().map(|end| State {
                definitions: Rc::clone(&caller.definitions),
                ..end.with_flow(Flow::Next)
            }));
            // And in a trap on EXIT, a function's `exit` only returns.
            let exits = ends.iter().filter(|end| self.nesting.in_trap && end.flow == Flow::Exit);
            let exits: Vec<State> = exits.cloned().collect();
            ends.extend(
                exits.into_iter().map(|it| it.with_flow(Flow::Next).with_status(Truth::Maybe)),
            );
        }
        let mut returned = Vec::with_capacity(ends.len());
        for mut end in ends {
            returned.extend(exit_from_inside(&end));
            end.variables_mut().leave();
            end.arguments = Rc::clone(&caller.arguments);
            end.resume_getopts(&caller);
            let end = come_back(end, &caller);
            // Bash sets the caller's trap on ERR aside for the call, and may put it back.
            if let Some(code) = caller.definitions.traps.get(&Event::Error)
                && end.definitions.traps.get(&Event::Error) != Some(code)
            {
                let mut restored = end.clone();
                restored.definitions_mut().traps.insert(Event::Error, code.clone());
                returned.push(restored);
            }
            returned.push(end);
        }
        returned
    }

    /// Runs a file's code in this shell, with `args` as its arguments if it has its own.
    pub(in crate::shell) fn run_file(
        &mut self,
        file: &Text,
        args: Option<&[Arg]>,
        by: &str,
    ) -> Vec<State> {
        let Some(source) = self.as_program(by, |call| call.read_code(file)) else {
            self.expect_unseen_variables();
            return self.finish(Truth::Maybe);
        };
        let caller = self.state.clone();
        let kinds = self.world.view.kinds_at(&caller.directory.physical, file, Follow::Yes);
        if kinds.has(Kinds::MISSING) {
            self.may_leave(Flow::Next, Truth::No);
        }
        if let Some(args) = args {
            self.state.arguments = Rc::new(args.iter().map(Arg::item).collect());
        }
        let given = Rc::clone(&self.state.arguments);
        push_source(&mut self.state, Item::sure(file));
        let stays_inside = self.may(Difference::BreakStaysInFile);
        let around = if stays_inside { self.nesting.apart() } else { self.nesting };
        let nesting = Nesting { can_return: true, ..around };
        let mut ends = Vec::new();
        for mut end in self.within(nesting, |shell| shell.run_text(&source.into(), by)) {
            // Arguments that the file has set for itself may stay.
            if args.is_none() || end.arguments != given {
                ends.push(come_back(end.clone(), &caller));
            }
            if args.is_some() {
                end.arguments = Rc::clone(&caller.arguments);
                ends.push(come_back(end, &caller));
            }
        }
        ends
    }
}

/// The state for a trap on EXIT that still sees the variables of the innermost frame.
pub(super) fn exit_from_inside(end: &State) -> Option<State> {
    let is_trapped = matches!(end.flow, Flow::Exit | Flow::Abort) && end.has_signal_or_exit_trap();
    let mut inside = is_trapped.then(|| end.clone())?;
    // An error that is not fatal goes on outside the frame.
    inside.flow = Flow::Exit;
    inside.variables_mut().frames.pop();
    Some(inside)
}

/// The files of the functions and scripts that are being run, the innermost first.
fn sources(state: &State) -> Vec<Item> {
    state.variables.visible.get(SOURCE).map_or(vec![Item::anything()], |own| own.value.items())
}

fn push_source(state: &mut State, file: Item) {
    let mut files = sources(state);
    files.insert(0, file);
    files.dedup_by(|later, kept| later.loose && later == kept);
    state.variables_mut().put(SOURCE, Some(Variable::plain(Value::list(files))));
}

fn come_back(mut end: State, caller: &State) -> State {
    let source = caller.variables.visible.get(SOURCE);
    if end.variables.visible.get(SOURCE) != source {
        end.variables_mut().put(SOURCE, source.cloned());
    }
    if end.flow == Flow::Return { end.with_flow(Flow::Next) } else { end }
}
