//! The options of `grep`, `egrep` and `fgrep`.

use super::Role::{self, *};
use super::matcher::{Flavor, Matcher, Matching};
use super::walk::{Filter, Walk};
use super::{Report, Search, are_several, has_no_operands, take_patterns};
use crate::programs::Common::NotOnBsd;
use crate::programs::commands::output::look_up;
use crate::programs::framework::common::input::read_unless_given_file;
use crate::programs::{Call, Options, Outcome, Parsed, meanings};
use crate::value::{Item, Pattern, Syntax, Text, Truth};

const OPTIONS: Options<Role> =
    Options::anywhere("-s --no-messages, --line-buffered, -a --text, -I").with(meanings! {
        "-e --regexp=" => Patterns,
        "-f --file=" => PatternFile,
        "-E --extended-regexp" => Extended,
        "-F --fixed-strings" => Fixed,
        "-G --basic-regexp" => Basic,
        "-P --perl-regexp" => Perl | NotOnBsd,
        "-i --ignore-case" => IgnoreCase,
        "-v --invert-match" => Invert,
        "-x --line-regexp" => WholeLine,
        "-w --word-regexp" => WholeWord,
        "-m --max-count=" => MaxCount,
        "-n --line-number" => Numbers,
        "-H --with-filename" => Names,
        "-h --no-filename" => NoNames,
        "-o --only-matching" => Matches,
        "-c --count" => Counts,
        "-l --files-with-matches" => FilesWith,
        "-L --files-without-match" => FilesWithout,
        "-q --quiet --silent" => Quiet,
        "-r --recursive" => Recursive,
        "-R --dereference-recursive" => Recursive | FollowsLinks,
        "--include=" => Include,
        "--exclude=" => Exclude,
        "--exclude-dir=" => ExcludeDirectory,
        "--null" => Null,
        "-Z" => Null | NullToGnu,
        "--color --colour[=]" => Color,
    });

pub(in crate::programs::commands::output) fn run(call: &mut Call) -> Outcome {
    look_up(call, printed)?;
    read_unless_given_file(call, 1)
}

fn printed(call: &mut Call) -> Option<Text> {
    if call.name == "ggrep" {
        call.assume_gnu();
    }
    let mut parsed = OPTIONS.try_parse(call)?;
    let is_colored = parsed.values(Color).any(|when| !when.is("never") && !when.is("auto"));
    if is_colored || ["GREP_OPTIONS", "POSIXLY_CORRECT"].iter().any(|it| call.setting(it).is_some())
    {
        return None;
    }
    if parsed.has(Quiet) {
        return Some(Text::default()).filter(|_| !parsed.has([Counts, FilesWith, FilesWithout]));
    }
    let gnu = !call.is_bsds_own();
    let report = match (parsed.latest([FilesWith, FilesWithout]), parsed.has(Counts)) {
        // To BSD's, `-Z` means compressed input.
        _ if parsed.has(NullToGnu) && !gnu => return None,
        (Some(_), true) if !gnu => return None,
        (Some(FilesWith), _) => Report::FilesWith,
        (Some(_), _) => Report::FilesWithout,
        (None, true) => Report::Counts,
        (None, false) if parsed.has(Matches) => Report::Matches,
        (None, false) => Report::Lines,
    };
    // With `-m 0` no file has a match.
    if report == Report::FilesWithout && parsed.has(MaxCount) {
        return None;
    }
    let patterns = take_patterns(call, &mut parsed)?;
    let (files, are_several) = files(call, &parsed, gnu)?;
    let search = Search {
        matcher: Matcher::new(&patterns, matching(call, &parsed, gnu)),
        report,
        shows_names: parsed
            .latest([Names, NoNames])
            .map_or(are_several, |last| (last == Names).into()),
        shows_numbers: parsed.has(Numbers),
        has_null: parsed.has(Null),
        may_omit: parsed.has([MaxCount, Include, Exclude]),
        stdin_name: "(standard input)",
    };
    search.output(call, files, None)
}

fn matching(call: &Call, parsed: &Parsed<Role>, gnu: bool) -> Matching {
    let flavor = match (parsed.latest([Extended, Fixed, Basic, Perl]), call.name) {
        (Some(Extended), _) | (None, "egrep") => Flavor::Extended,
        (Some(Fixed), _) | (None, "fgrep") => Flavor::Fixed,
        (Some(Perl), _) => Flavor::Perl,
        _ => Flavor::Basic,
    };
    let [ignore_case, whole_line, invert, is_stricter] =
        [IgnoreCase, WholeLine, Invert, WholeWord].map(|role| parsed.has(role));
    Matching { flavor, gnu, ignore_case, whole_line, invert, is_stricter }
}

/// The files that are searched, and whether their names are shown by default.
fn files(call: &mut Call, parsed: &Parsed<Role>, gnu: bool) -> Option<(Vec<Item>, Truth)> {
    let recurses = parsed.has(Recursive);
    let has_none = has_no_operands(call, &parsed.operands);
    if !recurses && has_none {
        return Some((vec![Item::sure("-")], Truth::No));
    }
    let are_several = are_several(call, &parsed.operands, recurses);
    if !recurses {
        return Some((parsed.operands.iter().map(|path| path.item()).collect(), are_several));
    }
    // Whether BSD's follows links depends on its version.
    let follows_links = parsed.has(FollowsLinks) || !gnu;
    let mut walk = Walk { filter: NameFilter::new(parsed)?, follows_links, files: Vec::new() };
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
struct NameFilter {
    /// In order, each with whether it includes.
    files: Vec<(Pattern, bool)>,
    directories: Vec<Pattern>,
}

impl NameFilter {
    fn new(parsed: &Parsed<Role>) -> Option<Self> {
        let compile = |glob: &Text| Some(Pattern::new(glob.known()?, Syntax::default()));
        let files = parsed.given([Include, Exclude]);
        let files = files.map(|it| Some((compile(it.value.as_ref()?)?, it.is(Include))));
        let directories = parsed.values(ExcludeDirectory).map(|glob| compile(glob));
        Some(Self {
            files: files.collect::<Option<_>>()?,
            directories: directories.collect::<Option<_>>()?,
        })
    }
}

impl Filter for NameFilter {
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
