//! The options of `grep`, `egrep` and `fgrep`.

use super::matcher::{Flavor, Matcher, Matching};
use super::walk::{Filter, Walk};
use super::{Report, Search, are_several, has_no_operands, take_patterns};
use crate::programs::commands::output::look_up;
use crate::programs::framework::common::input::read_unless_given_file;
use crate::programs::{Call, Options, Outcome, Parsed};
use crate::value::{Item, Pattern, Syntax, Text, Truth};

const OPTIONS: Options = Options::anywhere(
    "-E --extended-regexp, -F --fixed-strings, -G --basic-regexp, -P --perl-regexp, -e --regexp=,
     -f --file=, -i --ignore-case, -w --word-regexp, -x --line-regexp, -v --invert-match,
     -s --no-messages, -m --max-count=, -n --line-number, --line-buffered, -H --with-filename,
     -h --no-filename, -o --only-matching, -q --quiet --silent, -a --text, -I, -r --recursive,
     -R --dereference-recursive, --include=, --exclude=, --exclude-dir=, -L --files-without-match,
     -l --files-with-matches, -c --count, -Z, --null, --color --colour[=]",
);

pub(in crate::programs::commands::output) fn run(call: &mut Call) -> Outcome {
    look_up(call, printed)?;
    read_unless_given_file(call, 1)
}

fn printed(call: &mut Call) -> Option<Text> {
    let mut parsed = OPTIONS.try_parse(call)?;
    let is_colored = parsed.values("--color").any(|when| !when.is("never") && !when.is("auto"));
    if is_colored || ["GREP_OPTIONS", "POSIXLY_CORRECT"].iter().any(|it| call.setting(it).is_some())
    {
        return None;
    }
    if parsed.has("-q") {
        return Some(Text::default()).filter(|_| !parsed.has("-c -l -L"));
    }
    let gnu = call.name == "ggrep" || !call.is_bsd();
    let report = match (parsed.last_of("-l -L"), parsed.has("-c")) {
        // To BSD's, `-Z` means compressed input.
        _ if parsed.has("-Z") && !gnu => return None,
        (Some(_), true) if !gnu => return None,
        (Some("-l"), _) => Report::FilesWith,
        (Some(_), _) => Report::FilesWithout,
        (None, true) => Report::Counts,
        (None, false) if parsed.has("-o") => Report::Matches,
        (None, false) => Report::Lines,
    };
    // With `-m 0` no file has a match.
    if report == Report::FilesWithout && parsed.has("-m") {
        return None;
    }
    let patterns = take_patterns(call, &mut parsed)?;
    let (files, are_several) = files(call, &parsed, gnu)?;
    let search = Search {
        matcher: Matcher::new(&patterns, matching(call, &parsed, gnu)),
        report,
        shows_names: parsed.last_of("-H -h").map_or(are_several, |last| (last == "-H").into()),
        shows_numbers: parsed.has("-n"),
        has_null: parsed.has("-Z --null"),
        may_omit: parsed.has("-m --include --exclude"),
        stdin_name: "(standard input)",
    };
    search.output(call, files, None)
}

fn matching(call: &Call, parsed: &Parsed, gnu: bool) -> Matching {
    let flavor = match parsed.last_of("-E -F -G -P").unwrap_or(call.name) {
        "-E" | "egrep" => Flavor::Extended,
        "-F" | "fgrep" => Flavor::Fixed,
        "-P" => Flavor::Perl,
        _ => Flavor::Basic,
    };
    let [ignore_case, whole_line, invert, is_stricter] =
        ["-i", "-x", "-v", "-w"].map(|it| parsed.has(it));
    Matching { flavor, gnu, ignore_case, whole_line, invert, is_stricter }
}

/// The files that are searched, and whether their names are shown by default.
fn files(call: &mut Call, parsed: &Parsed, gnu: bool) -> Option<(Vec<Item>, Truth)> {
    let recurses = parsed.has("-r -R");
    let has_none = has_no_operands(call, &parsed.operands);
    if !recurses && has_none {
        return Some((vec![Item::sure("-")], Truth::No));
    }
    let are_several = are_several(call, &parsed.operands, recurses);
    if !recurses {
        return Some((parsed.operands.iter().map(|path| path.item()).collect(), are_several));
    }
    // Whether BSD's follows links depends on its version.
    let follows_links = parsed.has("-R") || !gnu;
    let mut walk = Walk { filter: Names::new(parsed)?, follows_links, files: Vec::new() };
    if has_none {
        let here = call.arg("");
        walk.add(call, &here).filter(|()| gnu)?;
        return Some((walk.files, Truth::Yes));
    }
    for operand in parsed.operands.iter().filter(|operand| !operand.is_empty()) {
        let first = walk.files.len();
        walk.add(call, operand)?;
        // Some of BSD's keep a slash at the end, and add their own.
        if !gnu && operand.ends_with("/") {
            let rest = |file: &Item| file.text.slice(operand.len() - 1..file.text.len());
            let doubled = walk.files[first..].iter().map(|it| Item::loose(operand.plus(rest(it))));
            walk.files.extend(doubled.collect::<Vec<_>>());
        }
    }
    Some((walk.files, if gnu { are_several } else { Truth::Yes }))
}

/// `--include`, `--exclude` and `--exclude-dir`.
struct Names {
    /// In order, each with whether it includes.
    files: Vec<(Pattern, bool)>,
    directories: Vec<Pattern>,
}

impl Names {
    fn new(parsed: &Parsed) -> Option<Self> {
        let compile = |glob: &Text| Some(Pattern::new(glob.known()?, Syntax::default()));
        let files = parsed.given("--include --exclude");
        let files = files.map(|it| Some((compile(it.value.as_ref()?)?, it.option.is("--include"))));
        let directories = parsed.values("--exclude-dir").map(|glob| compile(glob));
        Some(Self {
            files: files.collect::<Option<_>>()?,
            directories: directories.collect::<Option<_>>()?,
        })
    }
}

impl Filter for Names {
    /// The last glob that matches decides. BSD's also tries each on the whole path.
    fn keeps(&self, path: &Text, is_directory: bool) -> bool {
        let name = path.basename();
        if is_directory {
            return self.directories.iter().all(|glob| glob.matches(&name) != Truth::Yes);
        }
        for (glob, includes) in self.files.iter().rev() {
            match glob.matches(&name) {
                fits if *includes && fits.or(glob.matches(path)).is_possible() => return true,
                Truth::Yes => return false,
                _ => {}
            }
        }
        self.files.first().is_none_or(|(_, includes)| !includes)
    }
}
