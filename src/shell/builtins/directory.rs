//! `cd`, `pushd`, `popd`, `dirs` and `pwd`.

use std::rc::Rc;

use super::{Flags, write_status};
use crate::os::OsStrExt;
use crate::shell::Shell;
use crate::shell::dialect::Difference;
use crate::shell::state::{Directory, Flow, Opt, Value, Variable};
use crate::value::{Arg, Text, Truth};
use crate::view::{Cwd, Follow, Kinds};

/// Where `cd -` leads in zsh, whatever `OLDPWD` is set to. No variable can have this name.
const PREVIOUS: &str = "~-";

impl Shell<'_, '_> {
    /// `~-`
    pub(in crate::shell) fn previous_directory(&mut self) -> Option<Text> {
        let differs = self.variable("OLDPWD").value != self.variable(PREVIOUS).value;
        let name = if differs && self.takes(Difference::OwnTildes) { PREVIOUS } else { "OLDPWD" };
        self.text(name)
    }

    /// The working directory as the shell spells it, which may lead through symlinks.
    pub(in crate::shell) fn logical_directory(&mut self) -> Text {
        if let Some(logical) = &self.state.directory.logical {
            return logical.clone();
        }
        // A new shell believes the PWD that it is given, if that leads to where it is.
        let context = self.world.context;
        let start = self.world.view.start();
        let mut spellings: Vec<Text> =
            context.var("PWD").iter().map(|it| it.as_bytes().into()).collect();
        spellings.retain(|path| self.cwds(&Cwd::Unknown, path) == [start.clone()]);
        if spellings.is_empty() || !context.has_whole_env() {
            spellings.push(self.physical_text(&start));
        }
        if !context.has_whole_env() && context.cwd.is_absolute() {
            spellings.push(without_dots(&context.cwd.as_os_str().as_bytes().into()));
        }
        spellings.sort_unstable();
        spellings.dedup();
        self.pick(spellings).unwrap_or_else(Text::any)
    }

    pub(in crate::shell) fn physical_text(&mut self, cwd: &Cwd) -> Text {
        let place = self.world.view.locate(cwd).filter(|(_, is_doubtful)| !is_doubtful);
        place.map_or_else(Text::any, |(place, _)| place.to_text())
    }

    fn cwds(&mut self, from: &Cwd, path: &Text) -> Vec<Cwd> {
        let mut resolved = self.world.view.resolve(from, path, Follow::Yes).unwrap_or_default();
        // A descriptor may be open on any directory.
        resolved.doubtful |= resolved.places.iter().any(|place| place.descriptor().is_some());
        resolved.into_cwds()
    }

    fn is_directory(&mut self, path: &Text) -> Truth {
        let cwd = self.state.directory.physical.clone();
        self.world.view.kinds_at(&cwd, path, Follow::Yes).is(Kinds::DIR)
    }

    /// Whether `path` is surely a directory, and so is each that a `..` in it leads out of.
    fn is_passable(&mut self, path: &Text) -> bool {
        let parents = (1..path.len()).filter(|&end| path.outline()[end..].starts_with(b"/.."));
        parents
            .chain([path.len()])
            .all(|end| self.spend(end / 64) && self.is_directory(&path.slice(0..end)) == Truth::Yes)
    }

    /// Goes to `path`, and notes that the command may end in failure unless it is known to exist.
    fn change_directory(&mut self, path: &Text, physically: Truth) {
        let old = self.logical_directory();
        let path = &self.search_cdpath(path);
        let joined = if path.starts_with("/") { path.clone() } else { old.child(path) };
        let spelled = if joined.is_tame() { without_dots(&joined) } else { Text::any() };
        let from = self.state.directory.physical.clone();
        let has_dots = path.outline().split(|&byte| byte == b'/').any(|name| name == b"..");
        let is_sure =
            self.is_directory(&spelled) == Truth::Yes && (!has_dots || self.is_passable(&joined));
        // When the path as spelled leads nowhere, bash tries it from the physical directory.
        let mut ways = Vec::new();
        if physically != Truth::Yes && (spelled.is_tame() || has_dots) {
            ways.extend(
                self.cwds(&Cwd::Unknown, &spelled).into_iter().map(|cwd| (cwd, spelled.clone())),
            );
        }
        let mut may_fail = physically != Truth::Yes && !is_sure && (spelled.is_tame() || has_dots);
        if physically != Truth::No || !is_sure {
            may_fail = may_fail || !self.is_passable(path);
            let cwds = match *path == spelled && !ways.is_empty() {
                true => ways.iter().map(|way| way.0.clone()).collect(),
                false => self.cwds(&from, path),
            };
            for cwd in cwds {
                let logical = self.physical_text(&cwd);
                let is_covered =
                    ways.iter().any(|way| way.0 == cwd && (way.1 == logical || !logical.is_tame()));
                if !is_covered {
                    ways.push((cwd, logical));
                }
            }
        }
        if may_fail {
            self.may_leave(Flow::Next, Truth::No);
        }
        let (physical, logical) = self.pick(ways).unwrap_or((Cwd::Unknown, Text::any()));
        self.arrive(physical, logical);
    }

    fn arrive(&mut self, physical: Cwd, logical: Text) {
        let mut old = self.text("PWD").unwrap_or_default();
        if self.may(Difference::CdIgnoresVariables) {
            // The other shells go by where they were, whatever `PWD` is set to.
            let left = self.logical_directory();
            old = if left != old && self.choose(2) == 1 { left.clone() } else { old };
            self.state.variables_mut().put(PREVIOUS, Some(Variable::plain(Value::scalar(left))));
        }
        let is_noted = self.set_text("OLDPWD", old) & self.set_text("PWD", &logical);
        let stack = self.state.directory.stack.clone();
        self.state.directory = Rc::new(Directory { physical, logical: Some(logical), stack });
        if !is_noted {
            self.may_leave(Flow::Next, Truth::No);
        }
    }

    fn search_cdpath(&mut self, path: &Text) -> Text {
        let first = path.split(b'/').next().unwrap_or_default();
        let is_searched = !(first.is_empty() || first.is(".") || first.is(".."));
        let Some(places) = self.setting("CDPATH").filter(|it| is_searched && !it.is_empty()) else {
            return path.clone();
        };
        self.print(Text::any());
        let mut candidates = Vec::new();
        let expanded = |place: Text| if place.starts_with("~") { Text::any() } else { place };
        for candidate in places.split(b':').map(|place| expanded(place).child(path)) {
            let is_there = self.is_directory(&candidate);
            candidates.extend(is_there.is_possible().then_some(candidate));
            // Zsh looks in the working directory first.
            if is_there == Truth::Yes && !self.may(Difference::OwnCd) {
                return self.pick(candidates).unwrap_or_default();
            }
        }
        candidates.push(path.clone());
        self.pick(candidates).unwrap_or_default()
    }

    /// For a change of directory that is not followed.
    fn go_anywhere(&mut self) -> Truth {
        self.print(Text::any());
        self.arrive(Cwd::Unknown, Text::any());
        self.set_text("OLDPWD", Text::any());
        self.state.variables_mut().put(PREVIOUS, None);
        self.set_stack(None);
        Truth::Maybe
    }

    fn set_stack(&mut self, stack: Option<Vec<Text>>) {
        Rc::make_mut(&mut self.state.directory).stack = stack;
    }
}

/// An absolute path with `.` and `..` worked out by name.
fn without_dots(path: &Text) -> Text {
    if let Some([b'/', rest @ ..]) = path.known()
        && !rest.split(|&byte| byte == b'/').any(|name| matches!(name, b"" | b"." | b".."))
    {
        return path.clone();
    }
    let mut names = Vec::new();
    for name in path.split(b'/').filter(|name| !name.is_empty() && !name.is(".")) {
        if name.is("..") { _ = names.pop() } else { names.push(name) }
    }
    Text::from("/").plus(Text::joined(&names, b"/"))
}

fn physically(shell: &Shell, flags: &Flags) -> Truth {
    match flags.given.iter().rev().find(|(letter, _)| b"LP".contains(letter)) {
        // In zsh, `-P` wins wherever it stands.
        Some((b'L', _)) if flags.has("P") && shell.may(Difference::OwnCd) => Truth::Maybe,
        Some((letter, _)) => (*letter == b'P').into(),
        None => shell.option(Opt::Physical),
    }
}

pub(super) fn cd(shell: &mut Shell, _: &str, args: &[Arg]) -> Truth {
    let Some(flags) =
        Flags::parse(args, if shell.may(Difference::LacksCdCheck) { "LP" } else { "LPe" })
    else {
        return shell.go_anywhere();
    };
    let mut operands = flags.operands.to_vec();
    let first = shell.take_command_word(&mut operands);
    // Of two operands, bash refuses or drops the second, and zsh puts it in the place of the first.
    if !operands.is_empty() {
        shell.may_leave(Flow::Next, Truth::No);
    }
    let is_stack_entry =
        |path: &Arg| path.starts_with("+") && path.slice(1..path.len()).is_number();
    let is_zshs = operands.iter().any(|it| !it.loose) || first.as_ref().is_some_and(is_stack_entry);
    if is_zshs && shell.may(Difference::OwnCd) {
        return shell.go_anywhere();
    }
    let path = match first {
        None => shell.text("HOME"),
        Some(dash) if dash.is("-") => {
            shell.print(Text::any());
            shell.previous_directory()
        }
        Some(path) => Some(path.text),
    };
    let Some(mut path) = path else {
        return if shell.may(Difference::CdIgnoresVariables) { Truth::Maybe } else { Truth::No };
    };
    if path.is_empty() {
        shell.may_leave(Flow::Next, Truth::Maybe);
        // Even an empty name is looked for.
        if shell.setting("CDPATH").is_some() {
            return shell.go_anywhere();
        }
        path = ".".into();
    }
    shell.change_directory(&path, physically(shell, &flags));
    Truth::Yes
}

pub(super) fn pushd(shell: &mut Shell, _: &str, args: &[Arg]) -> Truth {
    shell.print(Text::any());
    let mut stack = shell.state.directory.stack.clone();
    shell.spend(stack.as_ref().map_or(0, Vec::len) / 4);
    let path = match args {
        [] => stack.as_mut().and_then(Vec::pop),
        [path] if !path.loose && !path.may_start_with_dash() && !path.starts_with("+") => {
            Some(path.text.clone())
        }
        _ => None,
    };
    let Some(path) = path.filter(|path| !path.is_empty()) else { return shell.go_anywhere() };
    stack.iter_mut().for_each(|stack| stack.push(shell.logical_directory()));
    shell.change_directory(&path, shell.option(Opt::Physical));
    shell.set_stack(stack);
    Truth::Yes
}

pub(super) fn popd(shell: &mut Shell, _: &str, args: &[Arg]) -> Truth {
    shell.print(Text::any());
    let stack = shell.state.directory.stack.clone();
    let Some(mut stack) = stack.filter(|_| args.is_empty()) else { return shell.go_anywhere() };
    // In a shell that lives on from one command to the next, the stack may not be empty.
    let Some(path) = stack.pop() else {
        return if shell.may(Difference::StartsAsUserLeftIt) {
            shell.go_anywhere()
        } else {
            Truth::No
        };
    };
    shell.change_directory(&path, shell.option(Opt::Physical));
    shell.set_stack(Some(stack));
    Truth::Yes
}

pub(super) fn dirs(shell: &mut Shell, _: &str, args: &[Arg]) -> Truth {
    shell.print(Text::any());
    if !args.iter().all(|arg| ["-l", "-p", "-v"].iter().any(|option| arg.is(option))) {
        shell.set_stack(None);
    }
    Truth::Maybe
}

pub(super) fn pwd(shell: &mut Shell, _: &str, args: &[Arg]) -> Truth {
    if shell.follows_output() {
        let flags = Flags::parse(args, "LP").filter(|flags| flags.operands.is_empty());
        let mut paths = Vec::new();
        let is_physical = flags.as_ref().map(|flags| physically(shell, flags));
        if is_physical.is_some_and(Truth::is_possible) {
            paths.push(shell.physical_text(&shell.state.directory.clone().physical));
        }
        if is_physical.is_some_and(|it| it != Truth::Yes) {
            paths.push(shell.logical_directory());
        }
        paths.dedup();
        let path = shell.pick(paths).map_or_else(Text::any, |path| path.plus("\n"));
        let is_known = path.is_tame();
        shell.print(path);
        return if is_known { write_status(shell) } else { Truth::Maybe };
    }
    Truth::Maybe
}
