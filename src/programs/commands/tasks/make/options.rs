//! make's arguments, and those that `MAKEFLAGS` adds.

use Role::*;

use super::lines::split_assignment;
use crate::programs::commands::tasks::files::{self, not_followed};
use crate::programs::framework::common::surroundings::refuse_settings;
use crate::programs::{Call, Options, Outcome, Parsed, Stop, meanings, roles};
use crate::value::{Arg, Text, Unit};

roles! {
    enum Role { Letter, Directory, Makefile, IncludeDirectory, Jobs, TakesNumber, Ends }
}

const OPTIONS: Options<Role> = Options::anywhere(
    "-b, -m, -d, --debug[=], -p --print-data-base, --trace, -O --output-sync[=], --no-silent,
     -S --no-keep-going --stop, --no-print-directory, --warn-undefined-variables,
     --jobserver-auth=, --jobserver-fds=, --jobserver-style=",
)
.with(meanings! {
    "-B --always-make, -e --environment-overrides, -i --ignore-errors, -k --keep-going,
     -n --just-print --dry-run --recon, -q --question, -r --no-builtin-rules,
     -R --no-builtin-variables, -s --silent --quiet, -t --touch, -w --print-directory" => Letter,
    "-C --directory=" => Directory,
    "-f --file --makefile=" => Makefile,
    "-I --include-dir=" => IncludeDirectory,
    "-j --jobs[=]" => Jobs | TakesNumber,
    "-l --load-average --max-load[=]" => TakesNumber,
    "-v --version, -h --help" => Ends,
});

/// What a make passes on to those that it starts.
#[derive(Clone, Default)]
pub(super) struct Flags {
    pub letters: String,
    pub is_parallel: bool,
    pub include_directories: Vec<Text>,
    pub assignments: Vec<Text>,
    /// Any option at all was given, so that `$(MAKEFLAGS)` is not empty.
    pub has_any: bool,
}

impl Flags {
    pub fn has(&self, letter: char) -> bool {
        self.letters.contains(letter)
    }

    pub fn has_builtin_rules(&self) -> bool {
        !self.has('r') && !self.has('R')
    }

    /// Whether only the lines that start another make are run.
    pub fn skips_recipes(&self) -> bool {
        self.letters.contains(['n', 'q', 't'])
    }

    /// Adds the words of `MAKEFLAGS`.
    pub fn read_variable(&mut self, call: &mut Call, value: &Text) -> Outcome {
        let mut words = split_flags(value).ok_or_else(|| not_followed(call, "this MAKEFLAGS"))?;
        if let Some(first) = words.first_mut()
            && !first.starts_with("-")
            && !first.outline().contains(&b'=')
        {
            *first = Text::from("-").plus(&*first);
        }

        let args: Vec<Arg> = words.into_iter().map(|word| call.arg(word)).collect();
        let parsed = OPTIONS.parse_args(call, &args)?;
        self.add(&parsed).map(drop)
    }

    /// Gives the goals.
    fn add(&mut self, parsed: &Parsed<Role>) -> Outcome<Vec<Text>> {
        self.letters
            .extend(parsed.given(Letter).filter_map(|given| given.option.name().chars().nth(1)));
        self.is_parallel |=
            parsed.given(Jobs).any(|given| given.value.as_ref().is_none_or(|count| !count.is("1")));
        self.include_directories.extend(parsed.values(IncludeDirectory).map(Text::from));

        let mut goals = Vec::new();
        for (position, operand) in parsed.operands.iter().enumerate() {
            let follows_option = parsed
                .given(TakesNumber)
                .any(|given| given.position == position && given.value.is_none());
            let is_assignment = split_assignment(operand).is_some();
            if operand.loose || !is_assignment && !operand.is_tame() {
                return Err(Stop::value("make gets an argument that is only known at run time"));
            }

            if is_assignment {
                self.assignments.push(operand.into());
            } else if !(follows_option && operand.is_number()) {
                goals.push(super::words::without_leading_dots(operand));
            }
        }
        Ok(goals)
    }
}

pub(super) struct Invocation {
    pub flags: Flags,
    pub makefiles: Vec<Text>,
    pub goals: Vec<Text>,
    /// `$(CURDIR)`
    pub directory: Text,
    /// `$(PWD)`, which `-C` leaves as it was.
    pub first_directory: Text,
}

impl Invocation {
    /// Also moves the call into make's directory.
    pub fn read(call: &mut Call) -> Outcome<Self> {
        let parsed = OPTIONS.parse(call)?;
        if parsed.has(Ends) || !parsed.understood {
            return Err(Stop::Done);
        }
        refuse_settings(call, &["MAKEFILES", "MAKEOVERRIDES", "GPATH"]);

        let mut flags = Flags::default();
        for name in ["GNUMAKEFLAGS", "MAKEFLAGS"] {
            if let Some(value) = call.setting(name) {
                flags.read_variable(call, &value)?;
            }
        }
        let goals = flags.add(&parsed)?;
        // A goal alone does not show there.
        flags.has_any = !flags.assignments.is_empty()
            || !parsed.options.is_empty()
            || call.setting("MAKEFLAGS").is_some();

        let start = files::working_directory(call)?;
        let first_directory = inherited_directory(call, &start).unwrap_or_else(Text::any);
        for directory in parsed.values(Directory) {
            if directory.starts_with("~") {
                return Err(not_followed(call, "-C with ~"));
            }
            call.chdir(directory);
        }

        let makefiles =
            parsed.values(Makefile).map(|name| super::words::without_leading_dots(name)).collect();
        Ok(Self {
            flags,
            makefiles,
            goals,
            directory: files::working_directory(call)?,
            first_directory,
        })
    }
}

/// `PWD` is known after a `cd`, and where nothing has left the directory that the command began in.
fn inherited_directory(call: &mut Call, start: &Text) -> Option<Text> {
    if call.shell_changed("PWD") {
        return call.setting("PWD");
    }
    let is_nested = call.setting("MAKELEVEL").is_some();
    let inherited = call.inherited("PWD").filter(|_| !is_nested)?;
    (files::physical(call, &inherited).ok()? == *start).then_some(inherited)
}

/// The words of `MAKEFLAGS`, where a backslash quotes and `$$` stands for `$`.
fn split_flags(value: &Text) -> Option<Vec<Text>> {
    let (mut words, mut word, mut units) = (Vec::new(), Text::default(), value.units());
    while let Some(unit) = units.next() {
        match unit {
            Unit::Byte(b' ' | b'\t') => words.push(std::mem::take(&mut word)),
            Unit::Byte(b'\\') => word.push(units.next()?),
            Unit::Byte(b'$') => word.push(units.next().filter(|next| *next == unit)?),
            Unit::Hole(hole) if !hole.is_tame() => return None,
            _ => word.push(unit),
        }
    }
    words.push(word);
    words.retain(|word| !word.is_empty());
    Some(words)
}

/// A word for `MAKEFLAGS`.
pub(super) fn escaped_flag(word: &Text) -> Text {
    let mut escaped = Text::default();
    for unit in word.units() {
        match unit {
            Unit::Byte(b' ' | b'\t' | b'\\') => escaped.push_bytes("\\"),
            Unit::Byte(b'$') => escaped.push_bytes("$"),
            _ => {}
        }
        escaped.push(unit);
    }
    escaped
}
