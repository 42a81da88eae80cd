//! What `rg` prints.

use super::Role::{self, *};
use super::globs::Glob;
use super::ignore::Ignores;
use super::matcher::{Flavor, Matcher, Matching};
use super::walk::{Filter, Walk};
use super::{Report, Search, are_several, has_no_operands, take_patterns};
use crate::programs::Common::RunsCode;
use crate::programs::{Call, Parsed};
use crate::value::{Hole, Item, Text, Truth};

/// The extensions of the commonest types. Any other type is taken to hold every file.
const TYPES: &[(&str, &str)] = &[
    ("go", "*.go"),
    ("js", "*.{js,jsx,vue,cjs,mjs}"),
    ("py", "*.{py,pyi}"),
    ("rust", "*.rs"),
    ("ts", "*.{ts,tsx,cts,mts}"),
];

pub(in crate::programs) fn printed(call: &mut Call, mut parsed: Parsed<Role>) -> Option<Text> {
    let is_followed = parsed.understood
        && parsed.options.iter().all(|given| given.has_role() && !given.is(RunsCode));
    let reports: Vec<_> = parsed.given([Matches, Counts, FilesWith, FilesWithout, Files]).collect();
    if !is_followed
        || reports.len() > 1
        || parsed.values(Color).any(|when| !when.is("never") && !when.is("auto"))
        || parsed.has(FilesWithout) && parsed.has(MaxCount)
    {
        return None;
    }
    if parsed.has(Files) {
        let has_none = has_no_operands(call, &parsed.operands);
        let files = Item::all_loose(files(call, &parsed, has_none)?);
        let end = if parsed.has(Null) { 0 } else { b'\n' };
        return files.iter().all(|it| it.text.is_tame()).then(|| Text::from_records(files, end));
    }
    let report = match parsed.latest([FilesWith, FilesWithout, Counts, Matches]) {
        Some(FilesWith) => Report::FilesWith,
        Some(Counts) => Report::Counts,
        Some(Matches) => Report::Matches,
        Some(_) => Report::FilesWithout,
        None => Report::Lines,
    };
    let patterns = take_patterns(call, &mut parsed)?;
    let has_none = has_no_operands(call, &parsed.operands);
    // Without operands it reads standard input if that is a pipe or a file, which is not always seen.
    let lists_files = matches!(report, Report::FilesWith | Report::FilesWithout);
    let stdin = (has_none && (!lists_files || call.stdin_matters())).then(|| call.stdin());
    let is_fed = |text: &Text| !text.is_empty() && text.as_hole() != Some(&Hole::Any);
    let (files, are_several) = match &stdin {
        Some(text) if is_fed(text) || call.either() => (vec![Item::sure("-")], Truth::No),
        _ if has_none => (files(call, &parsed, true)?, Truth::Yes),
        _ => (files(call, &parsed, false)?, are_several(call, &parsed.operands, true)),
    };
    let search = Search {
        matcher: Matcher::new(&patterns, matching(&parsed)),
        report,
        shows_names: parsed
            .latest([Names, NoNames])
            .map_or(are_several, |last| (last == Names).into()),
        shows_numbers: parsed.latest([Numbers, NoNumbers]) == Some(Numbers),
        has_null: parsed.has(Null),
        // Files are searched side by side, so their order is not known.
        may_omit: files.len() > 1 || parsed.has([MaxCount, MaxSize, Counts]),
        stdin_name: "<stdin>",
    };
    search.output(call, files, stdin)
}

fn matching(parsed: &Parsed<Role>) -> Matching {
    let case = parsed.latest([IgnoreCase, HeedCase, SmartCase]);
    let bounds = parsed.latest([WholeWord, WholeLine]);
    Matching {
        flavor: if parsed.has(Fixed) { Flavor::Fixed } else { Flavor::Perl },
        gnu: true,
        ignore_case: matches!(case, Some(IgnoreCase | SmartCase)),
        whole_line: bounds == Some(WholeLine),
        invert: parsed.has(Invert),
        is_stricter: bounds == Some(WholeWord) || case == Some(SmartCase),
    }
}

fn files(call: &mut Call, parsed: &Parsed<Role>, has_no_operands: bool) -> Option<Vec<Item>> {
    let globs = parsed.values(Globs).map(|glob| Glob::parse(glob.as_str()?));
    let of_type = |name: &Text| Glob::parse(TYPES.iter().find(|row| name.is(row.0))?.1);
    let types: Option<Vec<_>> = parsed.values(Types).map(|name| of_type(name)).collect();
    let filter = Selection {
        globs: globs.collect::<Option<Vec<_>>>()?.into_iter().flatten().collect(),
        types: types.into_iter().flatten().flatten().collect(),
        ignores: Ignores::default(),
        obeys_ignores: !parsed.has([NoIgnore, FollowsLinks, Unrestricted]),
        shows_hidden: parsed.has(Hidden) || parsed.given(Unrestricted).count() > 1,
    };
    let mut walk = Walk { filter, follows_links: parsed.has(FollowsLinks), files: Vec::new() };
    let here = [call.arg("")];
    let operands = parsed.operands.iter().filter(|operand| !operand.is_empty());
    for operand in
        if has_no_operands { here.iter().collect::<Vec<_>>() } else { operands.collect() }
    {
        walk.add(call, operand)?;
    }
    Some(walk.files)
}

struct Selection {
    globs: Vec<Glob>,
    /// Empty if files of any type are searched.
    types: Vec<Glob>,
    ignores: Ignores,
    obeys_ignores: bool,
    shows_hidden: bool,
}

impl Filter for Selection {
    fn enter(&mut self, call: &mut Call, directory: &Text, depth: usize) {
        self.ignores.enter(call, directory, depth);
    }

    fn keeps(&self, path: &Text, is_directory: bool) -> bool {
        let relative = path.strip_prefix("./").unwrap_or_else(|| path.clone());
        let is_plain = relative.split(b'/').all(|name| !name.is_empty() && !name.is("."));
        for glob in self.globs.iter().rev() {
            let fits = match is_plain || !glob.is_anchored {
                true => glob.matches(&relative, is_directory),
                false => glob.matches_name(path, is_directory).and(Truth::Maybe),
            };
            if fits == Truth::Yes || fits.is_possible() && !glob.is_negated {
                return !glob.is_negated;
            }
        }
        let is_of_type = |glob: &Glob| glob.matches_name(path, false).is_possible();
        let is_wanted = self.globs.iter().all(|glob| glob.is_negated)
            && (self.types.is_empty() || self.types.iter().any(is_of_type));
        // Other hidden names are kept, since the user's own ignore file may ask for them.
        let is_skipped = || {
            !self.shows_hidden && is_directory && path.basename().is(".git")
                || self.obeys_ignores && self.ignores.ignores(path, is_directory)
        };
        (is_directory || is_wanted) && (!is_skipped() || self.ignores.may_keep(path, is_directory))
    }
}
