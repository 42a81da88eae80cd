//! `declare` and its kin, `unset` and `let`.

use std::rc::Rc;

use super::{Flags, Target, not_followed, target, unknown_argument};
use crate::analysis::Reason;
use crate::expansion::arithmetic::Subscript;
use crate::shell::Shell;
use crate::shell::dialect::Difference;
use crate::shell::expand::{Element, Elements, position};
use crate::shell::state::{Flow, Nature, Value, Variable};
use crate::value::{Arg, Item, Text, Truth};

/// What one call of `declare`, `typeset`, `local`, `export` or `readonly` does to each name.
struct Declaring<'a> {
    by: &'a str,
    on: Vec<u8>,
    off: Vec<u8>,
    /// The frame in which the names become local.
    frame: Option<usize>,
}

pub(in crate::shell) fn declare(
    shell: &mut Shell,
    by: &str,
    mut args: &[Arg],
    arrays: &Elements,
) -> Truth {
    let mut how = Declaring { by, on: Vec::new(), off: Vec::new(), frame: None };
    while let [arg, rest @ ..] = args
        && let Some([sign @ (b'-' | b'+'), letters @ ..]) = arg.known().filter(|_| !arg.loose)
    {
        args = rest;
        if letters == b"-" {
            break;
        }
        if letters.is_empty() {
            return not_followed(shell, &format!("{by} -"));
        }
        if *sign == b'-' { &mut how.on } else { &mut how.off }.extend(letters);
    }
    let allowed: &[u8] = match by {
        "export" => b"fnp",
        "readonly" => b"aAp",
        _ => b"aAfFgilprtux",
    };
    if let Some(letter) = how.on.iter().chain(&how.off).find(|it| !allowed.contains(it)) {
        return not_followed(shell, &format!("{by} -{}", char::from(*letter)));
    }
    if how.off.iter().any(|letter| b"aA".contains(letter)) {
        return not_followed(shell, &format!("{by} +a"));
    }
    let is_outside = by == "local" && shell.state.variables.function_frame().is_none();
    // Bash assigns an array while it expands the words, whatever the builtin then does.
    if is_outside || b"fFp".iter().any(|letter| how.has(*letter)) {
        for arg in args.iter().filter(|arg| arrays.iter().any(|(span, _)| *span == arg.span)) {
            let name = arg.prefix().split(|byte| b"+=".contains(byte)).next().unwrap_or_default();
            shell.set_value(&String::from_utf8_lossy(name), Value::Unknown);
        }
    }
    let has_new_letter = how.on.iter().chain(&how.off).any(|letter| b"Aglu".contains(letter));
    if has_new_letter && shell.takes(Difference::LacksNewAttributes) {
        return only_arrays(shell, by, args, arrays);
    }
    if how.has(b'f') || how.has(b'F') {
        return how.functions(shell, args);
    }
    // Zsh shows a variable that is declared again.
    let shows = shell.may(Difference::OwnDeclarations)
        && by != "export"
        && args.iter().any(|arg| !arg.outline().contains(&b'='));
    if args.iter().all(|arg| arg.loose) || how.has(b'p') || shows {
        shell.print(Text::any());
    }
    match by {
        "export" if how.has(b'n') => how.off.push(b'x'),
        "export" => how.on.push(b'x'),
        "readonly" => how.on.push(b'r'),
        _ if how.has(b'p') => return Truth::Maybe,
        _ => how.frame = shell.state.variables.function_frame().filter(|_| !how.has(b'g')),
    }
    // In a function, zsh's `readonly` makes a local, and its `declare -x` does not.
    let frame = shell.state.variables.function_frame();
    let is_swapped = by == "readonly" || matches!(by, "declare" | "typeset") && how.has(b'x');
    if is_swapped && frame.is_some() && shell.takes(Difference::OwnDeclarations) {
        how.frame = frame.filter(|_| by == "readonly");
    }
    // Bash refuses that, and zsh takes it for a plain assignment.
    // A trap may run while the shell exits from a function.
    if is_outside
        && !shell.takes(Difference::OwnDeclarations)
        && !(shell.nesting.in_trap && shell.choose(2) == 1)
    {
        return Truth::No;
    }
    let mut status = Truth::Yes;
    for arg in args {
        let earlier = arg.loose.then(|| Rc::clone(&shell.state.variables));
        let elements = arrays.iter().find(|(span, _)| *span == arg.span).map(|(_, it)| &it[..]);
        if !how.operand(shell, arg, elements) {
            status = Truth::Maybe;
        }
        if let Some(earlier) = earlier {
            shell.doubt_changes_since(&earlier);
        }
    }
    status
}

/// What is left of a declaration whose options are refused: its arrays are made before that.
fn only_arrays(shell: &mut Shell, by: &str, args: &[Arg], arrays: &Elements) -> Truth {
    let is_array = |arg: &&Arg| arrays.iter().any(|(span, _)| *span == arg.span);
    let args: Vec<Arg> = args.iter().filter(is_array).cloned().collect();
    if !args.is_empty() {
        declare(shell, if by == "readonly" { "export" } else { by }, &args, arrays);
    }
    Truth::No
}

impl Declaring<'_> {
    fn has(&self, letter: u8) -> bool {
        self.on.contains(&letter)
    }

    fn functions(&self, shell: &mut Shell, names: &[Arg]) -> Truth {
        if self.has(b'r') || self.has(b'n') || !self.off.is_empty() {
            return not_followed(shell, self.by);
        }
        shell.print(Text::any());
        let exports = (self.by == "export" || self.has(b'x'))
            && !shell.takes(Difference::LacksExportedFunctions);
        for name in names.iter().filter(|_| exports) {
            let Some(name) = name.known() else { return unknown_argument(shell, self.by) };
            if let Some(function) = shell.state.definitions_mut().functions.get_mut(name) {
                function.exported = true;
            }
        }
        Truth::Maybe
    }

    fn operand(&self, shell: &mut Shell, arg: &Text, elements: Option<&[Element]>) -> bool {
        let (left, value) = split_assignment(arg);
        let appended_to = left.strip_suffix("+").filter(|_| value.is_some());
        let append = appended_to.is_some();
        if append && shell.may(Difference::LacksAppendingDeclaration) {
            shell.may_err();
        }
        let Some(Target { name, index }) = target(shell, self.by, &appended_to.unwrap_or(left))
        else {
            return false;
        };
        // Bash wants a whole variable there.
        if index.is_some()
            && matches!(self.by, "export" | "readonly")
            && !shell.takes(Difference::OwnDeclarations)
        {
            return false;
        }
        if self.has(b'g') && shell.state.variables.frames.iter().any(|it| it.hides(&name)) {
            not_followed(shell, &format!("{} -g, beside a local {name},", self.by));
        }
        let is_readonly = shell.variable(&name).nature == Nature::Readonly;
        if is_readonly && (value.is_some() || self.frame.is_some()) {
            // A local may hide another that is read-only, but not a global.
            if self.frame.is_some() || elements.is_some() {
                not_followed(shell, &format!("{} of the read-only {name}", self.by));
            }
            return false;
        }
        // Zsh refuses a plain value for an array.
        let wants_array =
            self.has(b'a') || self.has(b'A') || shell.variable(&name).value.is_array();
        if wants_array
            && value.is_some()
            && elements.is_none()
            && shell.may(Difference::OwnDeclarations)
        {
            shell.may_err();
        }
        self.prepare(shell, &name, value.is_some());
        if name == "HISTFILESIZE" && value.is_none() {
            shell.truncate_history();
        }
        let prepared = shell.variable(&name).value;
        let is_array = prepared.is_array();
        if self.has(if prepared.is_keyed() { b'a' } else { b'A' }) {
            not_followed(shell, &format!("{} of an array of the other kind", self.by));
        }
        let is_done = match (elements, value) {
            (Some(elements), _) => shell.set_array(&name, elements, append),
            (None, Some(text)) if is_array && (text.starts_with("(") || !text.is_tame()) => {
                not_followed(shell, &format!("{} of an array from a string", self.by));
                shell.set_value(&name, Value::Unknown)
            }
            (None, Some(_))
                if is_array && self.has(b'r') && shell.takes(Difference::ReadonlyComesFirst) =>
            {
                false
            }
            (None, Some(text)) => shell.assign_text(&name, index.as_ref(), text, append),
            (None, None) => true,
        };
        let mut variable = shell.variable(&name);
        if self.has(b'x') || self.off.contains(&b'x') {
            variable.exported = (!self.off.contains(&b'x')).into();
        }
        if self.has(b'r') {
            variable.nature = Nature::Readonly;
        }
        if self.has(b'x') || self.has(b'r') {
            let_outlast_call(shell, &name, &variable);
        }
        shell.state.variables_mut().put(&name, Some(variable));
        is_done
    }

    /// Gives the name its scope, and the attributes that bear on what is assigned.
    fn prepare(&self, shell: &mut Shell, name: &str, has_value: bool) {
        let mut variable = shell.variable(name);
        let frames = &shell.state.variables.frames;
        let around = self.frame.and_then(|frame| frames.get(frame + 1..)).unwrap_or_default();
        if around.iter().any(|it| it.hides(name)) {
            let message = format!("whether {name} is local depends on the assignment in front");
            shell.unknown(Reason::Code, message);
        }

        let is_bare = !has_value && !self.has(b'a') && !self.has(b'A');
        let blank = || Value::scalar(if self.has(b'i') { "0" } else { "" });
        if let Some(frame) = self.frame
            && shell.state.variables_mut().hide(name, frame)
        {
            // A new local is unset in bash, empty in zsh, and keeps its value in dash. One that
            // was assigned in front of the function's name keeps it in bash too.
            let frames = &shell.state.variables.frames;
            let was_given = frames.iter().any(|it| !it.is_function && it.hides(name));
            let mut values = vec![Value::Unset];
            if !has_value && (was_given || shell.may(Difference::LocalKeepsValue)) {
                values.push(variable.value.clone());
            }
            if is_bare && shell.may(Difference::DeclarationGivesValue) {
                values.push(blank());
            }
            let exported = if has_value && !shell.may(Difference::LocalMayNotExport) {
                variable.exported
            } else {
                variable.exported.and(Truth::Maybe)
            };
            variable = Variable { exported, ..Variable::plain(Value::join(&values, false)) };
            if name == "OPTIND" {
                shell.state.move_getopts(&Value::Unset);
            }
        }
        if is_bare
            && variable.value == Value::Unset
            && shell.takes(Difference::DeclarationGivesValue)
        {
            variable.value = blank();
        }
        // Zsh converts or empties the value that is there, and keeps the one from before a change of case.
        let converts = b"ilu".iter().any(|it| self.has(*it) && !has_value || self.off.contains(it));
        let empties =
            !has_value && !variable.value.is_array() && (self.has(b'a') || self.has(b'A'));
        if (converts || empties)
            && variable.value != Value::Unset
            && shell.takes(Difference::OwnDeclarations)
        {
            variable.value = Value::Unknown;
        }
        for (letter, nature) in
            [(b'i', Nature::Integer), (b'l', Nature::Lower), (b'u', Nature::Upper)]
        {
            if self.has(letter) && variable.nature != nature {
                variable.nature =
                    if variable.nature == Nature::Plain { nature } else { Nature::Unsure };
            } else if self.off.contains(&letter) && variable.nature == nature {
                variable.nature = Nature::Plain;
            }
        }
        variable.value = match variable.value {
            Value::Unset if self.has(b'A') => Value::Keyed(Rc::default()),
            value if value.is_array() => value,
            value if self.has(b'A') => Value::bag(value.items(), true),
            value if self.has(b'a') => Value::list(value.items()),
            value => value,
        };
        shell.state.variables_mut().put(name, Some(variable));
    }
}

/// After `name=value command`, bash may keep the variable if the command gave it an attribute.
fn let_outlast_call(shell: &mut Shell, name: &str, variable: &Variable) {
    let frames = &mut shell.state.variables_mut().frames;
    let given = frames.iter().rposition(|it| !it.is_function && it.hides(name));
    for frame in frames.iter_mut().take(given.map_or(0, |at| at + 1)) {
        if let Some(hidden) = frame.hidden.get_mut(name) {
            let outer = hidden.take().unwrap_or(Variable::plain(Value::Unknown));
            *hidden = Some(Variable::join(&[outer, variable.clone()], false));
        }
    }
}

/// Cuts at the first `=` that is not in a subscript.
fn split_assignment(arg: &Text) -> (Text, Option<Text>) {
    let mut depth = 0_usize;
    let equals = arg.outline().iter().position(|&byte| {
        depth = (depth + usize::from(byte == b'[')).saturating_sub(usize::from(byte == b']'));
        byte == b'=' && depth == 0
    });
    equals.map_or((arg.clone(), None), |at| (arg.slice(0..at), Some(arg.slice(at + 1..arg.len()))))
}

pub(super) fn unset(shell: &mut Shell, by: &str, args: &[Arg]) -> Truth {
    let Some(flags) = Flags::parse(args, "fv") else { return unknown_argument(shell, by) };
    for arg in flags.operands {
        if arg.loose && shell.choose(2) == 0 {
            continue;
        }
        let is_function =
            arg.known().is_some_and(|it| shell.state.definitions.functions.contains_key(it));
        // With neither option, a function goes only if there is no variable of its name.
        let drops_function = is_function
            && !flags.has("v")
            && (flags.has("f") || {
                let is_unset = shell.variable(&arg.to_string()).value == Value::Unset;
                shell.decide(if is_unset && !shell.may(Difference::OwnUnset) {
                    Truth::Yes
                } else {
                    Truth::Maybe
                })
            });
        if drops_function {
            shell.state.definitions_mut().functions.remove(arg.outline());
        } else if flags.has("f") && arg.known().is_some() {
            continue;
        } else if let Some(Target { name, index }) = target(shell, by, arg) {
            match index {
                _ if shell.variable(&name).nature == Nature::Readonly => {}
                Some(index) => unset_element(shell, &name, &index),
                None => unset_variable(shell, &name),
            }
        }
    }
    Truth::Maybe
}

fn unset_variable(shell: &mut Shell, name: &str) {
    shell.set_value(name, Value::Unset);
    let variables = &shell.state.variables;
    let hiding = variables.frames.iter().rposition(|frame| frame.hides(name));
    // Bash uncovers what a caller's local was hiding.
    let uncovers = hiding.filter(|frame| Some(*frame) != variables.function_frame());
    if let Some(frame) = uncovers
        && (!shell.may(Difference::OwnUnset) || shell.choose(2) == 0)
    {
        let variables = shell.state.variables_mut();
        let hidden = variables.frames[frame].hidden.remove(name).flatten();
        // A local and an assignment in front of its function's name may be one variable.
        let was_given =
            variables.frames[..frame].iter().any(|it| !it.is_function && it.hides(name));
        let unsure = Variable { exported: Truth::Maybe, ..Variable::plain(Value::Unknown) };
        return variables.put(name, if was_given { Some(unsure) } else { hidden });
    }
    shell.state.variables_mut().put(name, Some(Variable::plain(Value::Unset)));
}

fn unset_element(shell: &mut Shell, name: &str, index: &Text) {
    let is_all = index.is("@") || index.is("*");
    let earlier = Rc::clone(&shell.state.variables);
    let index = if is_all { Subscript::Number(None) } else { shell.index_into(name, index) };
    // The subscript of an unset array is skipped.
    if !shell.variable(name).value.is_array() {
        shell.doubt_changes_since(&earlier);
    }
    let value = match (shell.value(name), index) {
        (Value::Indexed(mut map), Subscript::Number(Some(number)))
            if !shell.takes(Difference::OwnArrays) =>
        {
            if let Some(at) = position(&map, number) {
                Rc::make_mut(&mut map).remove(&at);
            }
            Value::Indexed(map)
        }
        (Value::Keyed(mut map), Subscript::Key(key)) if key.known().is_some() => {
            Rc::make_mut(&mut map).remove(key.outline());
            Value::Keyed(map)
        }
        (value, _) => {
            let emptied = shell.may(Difference::OwnArrays).then(|| Item::loose(""));
            Value::bag(value.items().into_iter().chain(emptied), value.is_keyed())
        }
    };
    shell.set_value(name, value);
}

/// `let`
pub(super) fn evaluate(shell: &mut Shell, by: &str, args: &[Arg]) -> Truth {
    let mut status = Truth::No;
    for (index, arg) in args.iter().enumerate() {
        if arg.loose {
            return unknown_argument(shell, by);
        }
        // An error skips the rest.
        if index > 0 && status == Truth::Maybe {
            shell.may_leave(Flow::Next, Truth::No);
        }
        status = shell.arithmetic_status(arg);
    }
    status
}
