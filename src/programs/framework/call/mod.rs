//! One run of one program: all that the code for a program can ask, and all that it can say.

mod changes;
mod copying;
mod host;
mod queries;
mod unlinking;

use std::panic::Location;
use std::rc::Rc;

pub(crate) use copying::Copying;
pub(crate) use host::{Code, Host, Interpreter, Spawn};
pub(crate) use unlinking::Unlinking;

use crate::analysis::Reason;
use crate::context::Userland;
use crate::limits::MAX_SETTLING_ROUNDS;
use crate::syntax::Span;
use crate::value::{Arg, Text};
use crate::view::{Cwd, Follow, View};
use crate::work;

/// Why the code for a program returns early.
#[derive(Debug)]
pub(crate) enum Stop {
    /// The program ends here without doing more, as after `--help`.
    Done,
    /// The rest of what it does is not known. The message is for a person.
    Unknown(Reason, String),
}

pub(crate) type Outcome<T = ()> = Result<T, Stop>;

impl Stop {
    pub fn program(message: impl Into<String>) -> Self {
        Self::Unknown(Reason::Program, message.into())
    }

    pub fn value(message: impl Into<String>) -> Self {
        Self::Unknown(Reason::Value, message.into())
    }

    pub fn code(message: impl Into<String>) -> Self {
        Self::Unknown(Reason::Code, message.into())
    }
}

pub(crate) struct Call<'a, 'c> {
    /// The program's name, without its directory.
    pub name: &'a str,
    /// The arguments after the name.
    pub args: &'a [Arg],
    pub span: Span,
    /// Where relative paths start. A program may move it, and the shell's stays.
    pub cwd: Cwd,
    host: &'a mut dyn Host<'c>,
    output: Option<Text>,
    userland: Userland,
    unlinking: Unlinking,
    /// When the call began, by the count of changes.
    began: usize,
}

impl<'a, 'c> Call<'a, 'c> {
    pub fn new(host: &'a mut dyn Host<'c>, name: &'a str, args: &'a [Arg], span: Span) -> Self {
        let (cwd, userland) = (host.cwd(), host.world().context.userland);
        let (unlinking, began) = (Unlinking::Unproven, host.world().unlinks.now());
        Self { name, args, span, cwd, host, output: None, userland, unlinking, began }
    }

    /// Ends the call, and gives what the program printed.
    pub fn finish(mut self, outcome: Outcome) -> Text {
        match outcome {
            Ok(()) => self.output.unwrap_or_else(Text::any),
            Err(stop) => {
                self.report(stop);
                Text::any()
            }
        }
    }

    /// Records that something is not known, and lets the caller go on with the rest.
    pub fn report(&mut self, stop: Stop) {
        let Stop::Unknown(reason, message) = stop else { return };
        let culprit =
            self.args.iter().find(|arg| !arg.is_tame()).filter(|_| reason == Reason::Value);
        let span = culprit.map_or(self.span, |arg| arg.span);
        // A program's changes are not always listed in the order in which it makes them.
        self.host.world().unlinks.note_unknown(self.began);
        self.host.world().unknown(reason, message, span, &self.cwd);
    }

    /// Whether nothing so far was unknown. After an unknown part, the view may be out of date.
    pub fn all_known_so_far(&mut self) -> bool {
        self.host.world().is_complete()
    }

    /// Counts work against the analysis's budget. On false, give up: the limit has been reported.
    pub fn spend(&mut self, steps: usize) -> bool {
        self.host.world().spend(steps, self.span)
    }

    /// The count of entries that walks have visited. It runs on from one call to the next.
    pub fn walked_entries(&mut self) -> &mut usize {
        &mut self.host.world().walked
    }

    /// How many of git's hooks this call runs in.
    pub fn hook_depth(&mut self) -> &mut usize {
        &mut self.host.world().hook_depth
    }

    pub fn task_depth(&mut self) -> &mut usize {
        &mut self.host.world().task_depth
    }

    /// How deep the scripts stand that this call runs in.
    pub fn script_depth(&mut self) -> &mut usize {
        &mut self.host.world().script_depth
    }

    /// An argument that the program makes up, as for a command that it runs.
    pub fn arg(&self, text: impl Into<Text>) -> Arg {
        Arg { text: text.into(), loose: false, span: self.span }
    }

    /// Picks one of `count` possibilities. The whole call is run again for each of the others, so
    /// straight-line code covers them all. Every choice multiplies the runs.
    #[track_caller]
    pub fn choose(&mut self, count: usize) -> usize {
        self.host.choose(count, Location::caller())
    }

    /// False in one run of the call, and true in another.
    #[track_caller]
    pub fn either(&mut self) -> bool {
        self.choose(2) == 1
    }

    /// One of `options`; the others get runs of their own.
    #[track_caller]
    pub fn pick<T>(&mut self, mut options: Vec<T>) -> Option<T> {
        let index = self.choose(options.len());
        (index < options.len()).then(|| options.swap_remove(index))
    }

    /// Whether this is the BSD version of the program. Under `userland: any`, both get a run.
    pub fn is_bsd(&mut self) -> bool {
        if self.userland == Userland::Any {
            self.userland = if self.either() { Userland::Bsd } else { Userland::Gnu };
        }
        self.userland == Userland::Bsd
    }

    /// As [`Self::is_bsd`], with one more run on BSD for a GNU version that comes first on the `PATH`,
    /// or a port that acts as GNU's does.
    #[track_caller]
    pub fn is_bsds_own(&mut self) -> bool {
        let is_covered = self.host.world().context.userland == Userland::Any;
        self.is_bsd() && (is_covered || self.either())
    }

    /// For a name, such as Homebrew's `gcp`, that means the GNU version on every system.
    pub fn assume_gnu(&mut self) {
        self.userland = Userland::Gnu;
    }

    /// For a name, such as `bsdtar`, that means the BSD version on every system.
    pub fn assume_bsd(&mut self) {
        self.userland = Userland::Bsd;
    }

    /// For a form that BSD's version may refuse. True in the run where it does, and prints nothing.
    #[track_caller]
    pub fn may_fail_on_bsd(&mut self) -> bool {
        let fails = self.is_bsd() && self.either();
        if fails {
            self.print("");
        }
        fails
    }

    /// Whether this one call stands for any number of them, as in a loop that is not unrolled.
    pub fn may_repeat(&mut self) -> bool {
        self.host.world().repeating > 0
    }

    /// Takes the first operand, for programs that give it a role of its own. Where the list starts
    /// with loose ones, each that may be first gets a run.
    pub fn take_first(&mut self, operands: &mut Vec<Arg>) -> Option<Arg> {
        let loose = operands.iter().take_while(|arg| arg.loose).count();
        let index = self.choose(loose + 1);
        if index < loose {
            return Some(Arg { loose: false, ..operands[index].clone() });
        }
        operands.drain(..operands.len().min(loose + 1)).nth(loose)
    }

    /// Takes the last operand, as [`Self::take_first`] does the first.
    pub fn take_last(&mut self, operands: &mut Vec<Arg>) -> Option<Arg> {
        operands.reverse();
        let last = self.take_first(operands);
        operands.reverse();
        last
    }

    /// Repeats `round`, which stands for any number of rounds in any order, until it adds no new
    /// possibility to the view.
    pub fn until_settled(&mut self, mut round: impl FnMut(&mut Self) -> Outcome) -> Outcome {
        self.host.world().repeating += 1;
        let mut outcome = Ok(());
        let settled = (0..MAX_SETTLING_ROUNDS).any(|_| {
            let before = self.view().version();
            outcome = round(self);
            outcome.is_err() || self.view().version() == before
        });
        self.host.world().repeating -= 1;
        match settled {
            true => outcome,
            false => {
                Err(Stop::value(format!("{} may keep acting on files that it makes", self.name)))
            }
        }
    }

    /// Enters or leaves code that stands for any number of rounds, for a caller that settles it itself.
    pub fn set_repeating(&mut self, enters: bool) {
        let depth = &mut self.host.world().repeating;
        *depth = if enters { *depth + 1 } else { depth.saturating_sub(1) };
    }

    /// Changes whenever the view gains a possibility.
    pub fn view_version(&mut self) -> usize {
        self.view().version()
    }

    /// A variable of the program's environment: `None` if it is surely unset.
    pub fn env(&mut self, name: &str) -> Option<Text> {
        let is_sure = self.host.knows_whole_env();
        self.host.exported(name).or_else(|| (!is_sure).then(Text::any))
    }

    /// A variable that changes how the program behaves. The promise takes those as unset unless seen.
    pub fn setting(&mut self, name: &str) -> Option<Text> {
        self.host.exported(name)
    }

    /// The names of all variables that are seen to be in the environment, in order.
    pub fn env_names(&mut self) -> Vec<String> {
        let mut names = self.host.world().context.var_names();
        names.append(&mut self.assigned_env());
        work::charge(4 * work::LOOKUP * names.len());

        names.sort_unstable();
        names.dedup();
        names.retain(|name| self.host.exported(name).is_some());
        names
    }

    /// The variables that the command itself has put into the program's environment.
    pub fn assigned_env(&self) -> Vec<String> {
        self.host.assigned_env("")
    }

    /// Those of them whose names have this start.
    pub fn assigned_env_starting(&self, start: &str) -> Vec<String> {
        self.host.assigned_env(start)
    }

    /// Parses code, unless that has just been done for another state or in the quick pass.
    pub fn parse_once<T: 'static>(&mut self, code: &[u8], parse: impl FnOnce() -> T) -> Rc<T> {
        let last = &mut self.host.world().last_parsed;
        let same = last.as_ref().filter(|(source, _)| source == code);
        same.and_then(|(_, tree)| Rc::clone(tree).downcast().ok()).unwrap_or_else(|| {
            let tree = Rc::new(parse());
            *last = Some((code.to_vec(), Rc::<T>::clone(&tree)));
            tree
        })
    }

    /// The shell's own value of a variable, whether it is exported or not.
    pub fn shell_variable(&self, name: &str) -> Option<Text> {
        self.host.variable(name)
    }

    pub fn shell_changed(&self, name: &str) -> bool {
        self.host.has_assigned(name)
    }

    /// A variable's value from before the command began.
    pub fn inherited(&mut self, name: &str) -> Option<Text> {
        self.host.world().context.var(name).map(|value| value.as_encoded_bytes().into())
    }

    /// Reads standard input. Call it whenever the program does, even if the text is of no use:
    /// what is left for a later `read` becomes unknown.
    pub fn stdin(&mut self) -> Text {
        let text = self.host.read_descriptor(0);
        work::charge(work::SCANNED_BYTE * text.len());
        text
    }

    /// As [`Self::stdin`], for a program that may read it, where the text is of no use.
    pub fn may_read_stdin(&mut self) {
        if self.stdin_matters() {
            self.stdin();
        }
    }

    /// Whether the shell is keeping track of what is left on standard input.
    pub fn stdin_matters(&self) -> bool {
        self.host.tracks_input()
    }

    pub fn may_print_to_terminal(&self) -> bool {
        self.host.may_print_to_terminal()
    }

    pub(super) fn rules(&mut self) -> Result<crate::Rules, crate::RulesError> {
        self.host.world().context.rules()
    }

    /// Whether it is worth working out what the program prints.
    pub fn wants_output(&mut self) -> bool {
        self.host.output_is_used() && self.host.world().goes_deep()
    }

    /// Whether a costly value is to be worked out. If not, leave it unknown: should that make the
    /// answer incomplete, the command is analyzed again.
    pub fn goes_deep(&mut self) -> bool {
        self.host.world().goes_deep()
    }

    /// Adds to standard output. A program that never calls this may print anything; one that does
    /// must account for all that it prints.
    pub fn print(&mut self, text: impl Into<Text>) {
        self.output.get_or_insert_default().push_text(&text.into());
    }

    /// Runs another program or a script, from [`Self::cwd`], and gives what it prints.
    pub fn spawn(&mut self, spawn: Spawn) -> Text {
        self.host.spawn(spawn, &self.cwd, self.span)
    }

    /// As [`Self::spawn`], and also gives the physical paths that the child may change.
    pub fn spawn_watched(&mut self, spawn: Spawn) -> (Text, Vec<Text>) {
        let outer = self.view().journal.replace(Vec::new());
        let output = self.spawn(spawn);
        let changed = std::mem::replace(&mut self.view().journal, outer).unwrap_or_default();
        if let Some(outer) = &mut self.view().journal {
            outer.extend_from_slice(&changed);
        }
        (output, changed.iter().map(|place| place.to_text()).collect())
    }

    /// Runs another program in this one's place.
    pub fn exec(&mut self, spawn: Spawn) -> Outcome {
        let output = self.spawn(spawn);
        self.print(output);
        Ok(())
    }

    /// Moves [`Self::cwd`], as `-C` does. Each directory that `path` may mean gets a run.
    pub fn chdir(&mut self, path: &Text) {
        let resolved = self.host.world().view.resolve(&self.cwd, path, Follow::Yes);
        let cwds = resolved.unwrap_or_default().into_cwds();
        self.cwd = self.pick(cwds).unwrap_or(Cwd::Unknown);
    }

    fn view(&mut self) -> &mut View<'c> {
        &mut self.host.world().view
    }
}
