//! GNU make: 3.81, as a Mac has it, and 4.3 or later.
//!
//! Makefiles are read as make reads them, on text that may have holes. Then every recipe that may
//! be needed is run. Since the view only gains possibilities, that covers the runs in which fewer are.

mod builtin;
mod conditionals;
mod environment;
mod expand;
mod functions;
mod lines;
mod options;
mod read;
mod recipe;
mod rule_lines;
mod rules;
mod search;
#[cfg(test)]
mod tests;
mod update;
mod variables;
mod words;

use std::fmt::Display;
use std::rc::Rc;

use options::{Flags, Invocation};
use rules::Rules;
use update::Progress;
use variables::{Origin, Scope};

use super::files::{self, is_there, may_exist, not_found};
use super::{ascend, descend};
use crate::analysis::Reason;
use crate::limits::{MAX_OPEN_CONDITIONS, MAX_SETTLING_ROUNDS};
use crate::programs::{Call, Outcome, Program, Stop};
use crate::value::{Item, Text, Truth};
use crate::view::Kinds;

pub(super) const MAKE: Program = Program {
    names: &["make", "gmake"],
    about: "the recipes that may run, for [most of GNU make](project-code.md#makefiles)",
    options: None,
    run: make,
};

/// Which make this run stands for. Each question is only asked where the answer matters.
#[derive(Clone, Copy, Default)]
struct Version {
    is_old: Option<bool>,
    is_newest: Option<bool>,
}

/// One reading of the makefiles.
struct Make<'m, 'a, 'c> {
    call: &'m mut Call<'a, 'c>,
    flags: Flags,
    version: Version,
    globals: Scope,
    /// The variables of the target at hand and of those that need it, outermost first.
    scopes: Vec<Rc<Scope>>,
    /// Automatic variables, and those of `foreach` and `call`.
    locals: Vec<(String, Text)>,
    exports_all: bool,
    /// What `$(shell)` is given in the newest make is being worked out.
    is_exporting: bool,
    /// In a recipe, the variables that `$(eval)` has set.
    set_in_recipe: Option<Vec<String>>,
    rules: Rules,
    /// Those that were read or looked for.
    makefiles: Vec<Text>,
    progress: Progress,
    open_conditions: usize,
}

fn make(call: &mut Call) -> Outcome {
    if call.name == "make" && call.is_bsd() && may_exist(call, &"/usr/share/mk/sys.mk".into()) {
        return Err(Stop::program("BSD's own make is not followed"));
    }
    let invocation = Invocation::read(call)?;
    let mut version = Version::default();

    // After it has remade a makefile, make starts over.
    for _ in 0..MAX_SETTLING_ROUNDS {
        let before = call.view_version();
        let mut make = Make::new(call, &invocation, version)?;
        make.read_makefiles(&invocation)?;
        let may_start_over = make.remake_makefiles()? && make.call.view_version() != before;

        if !may_start_over || !make.call.all_known_so_far() {
            return make.make_goals(&invocation.goals);
        }
        version = make.version;
    }
    Err(Stop::value("make may keep remaking its makefiles"))
}

impl<'m, 'a, 'c> Make<'m, 'a, 'c> {
    fn new(call: &'m mut Call<'a, 'c>, invocation: &Invocation, version: Version) -> Outcome<Self> {
        let mut make = Self {
            call,
            flags: invocation.flags.clone(),
            version,
            globals: Scope::new(),
            scopes: Vec::new(),
            locals: Vec::new(),
            exports_all: false,
            is_exporting: false,
            set_in_recipe: None,
            rules: Rules::new(invocation.flags.has_builtin_rules()),
            makefiles: Vec::new(),
            progress: Progress::default(),
            open_conditions: 0,
        };
        make.define_own_variables(invocation)?;
        Ok(make)
    }

    fn read_makefiles(&mut self, invocation: &Invocation) -> Outcome {
        let mut names = invocation.makefiles.clone();
        if names.is_empty() {
            let mut usual = ["GNUmakefile", "makefile", "Makefile"].map(Text::from).to_vec();
            // Where case is folded, rules still name it as it is listed.
            if may_exist(self.call, &usual[1]) {
                let listed = self.call.list(&".".into()).unwrap_or_default();
                usual.sort_by_key(|name| !listed.iter().any(|entry| entry.name == *name));
            }
            // Where the command may have failed to make it, the built-in rules are left.
            if !usual.iter().any(|name| may_exist(self.call, name)) {
                return Err(not_found(self.call, "a makefile"));
            }
            names.extend(usual.into_iter().find(|name| is_there(self.call, name, Kinds::FILE)));
        }

        for name in names {
            let source = match name.is("-") {
                true => self.call.stdin(),
                false => self.call.read_code(&name)?.into(),
            };
            self.read_makefile(&name, &source)?;
        }
        self.finish_reading()
    }

    fn make_goals(&mut self, named: &[Text]) -> Outcome {
        let mut goals: Vec<Item> = named.iter().map(Item::sure).collect();
        if goals.is_empty() {
            let default = self.value(".DEFAULT_GOAL")?;
            goals = self.names(&default)?;
        }
        self.update_all(&goals)
    }

    /// Whether this is make 3.81.
    fn is_old(&mut self) -> bool {
        let call = &mut *self.call;
        *self
            .version
            .is_old
            .get_or_insert_with(|| call.name == "make" && call.is_bsd() && call.either())
    }

    /// Whether this is make 4.4 or later.
    fn is_newest(&mut self) -> bool {
        !self.is_old() && *self.version.is_newest.get_or_insert_with(|| self.call.either())
    }

    /// One of `count` possibilities that rest on a value with holes. The others get runs of their own.
    fn choose(&mut self, count: usize) -> Outcome<usize> {
        if count > 1 && !self.call.goes_deep() {
            return Err(Stop::value("a condition in the makefile is only known at run time"));
        }
        self.open_conditions += usize::from(count > 1);
        if self.open_conditions > MAX_OPEN_CONDITIONS {
            let message =
                format!("over {MAX_OPEN_CONDITIONS} conditions in the makefile cannot be decided");
            self.call.report(Stop::Unknown(Reason::Limit, message));
            return Ok(0);
        }
        Ok(self.call.choose(count))
    }

    fn decide(&mut self, truth: Truth) -> Outcome<bool> {
        Ok(truth == Truth::Yes || truth == Truth::Maybe && self.choose(2)? == 1)
    }

    fn deeper<T>(&mut self, run: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        descend(self.call)?;
        let outcome = run(self);
        ascend(self.call);
        outcome
    }

    fn refuse(&mut self, what: impl Display) {
        files::refuse(self.call, what);
    }

    fn refuse_value(&mut self, what: &str) {
        self.call.report(Stop::value(format!("{what} in the makefile is only known at run time")));
    }

    fn origin_of_environment(&self) -> Origin {
        if self.flags.has('e') { Origin::EnvironmentOverride } else { Origin::Environment }
    }
}
