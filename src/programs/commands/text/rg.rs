//! The options of `rg`. What it prints is worked out in `output/search/`.

use crate::programs::Common::RunsCode;
use crate::programs::commands::output::search::Role::{self, *};
use crate::programs::commands::output::{look_up, search};
use crate::programs::framework::common::input::read_input;
use crate::programs::framework::common::surroundings::refuse_settings;
use crate::programs::{Call, Options, Outcome, Program, meanings};

pub(super) const RG: Program = Program {
    names: &["rg"],
    about: "read-only, unless it is given a program to run",
    options: Some(&OPTIONS.untyped()),
    run: rg,
};

const OPTIONS: Options<Role> = Options::anywhere(
    "--pre-glob=, -z --search-zip, --crlf, --dfa-size-limit=, -E --encoding=, --engine=, --mmap,
     --no-mmap, -U --multiline, --multiline-dotall, --no-unicode, --null-data,
     --regex-size-limit=, --stop-on-nonmatch, --auto-hybrid-regex, --no-pcre2-unicode, --binary,
     --glob-case-insensitive, --no-hidden, --iglob=, --ignore-file=,
     --ignore-file-case-insensitive, --no-ignore-dot, --no-ignore-exclude, --no-ignore-files,
     --no-ignore-global, --no-ignore-parent, --no-require-git, --type-add=, --type-clear=,
     -A --after-context=, -B --before-context=, --block-buffered, -b --byte-offset, --colors=,
     --column, --no-column, -C --context=, --context-separator=, --no-context-separator,
     --field-context-separator=, --field-match-separator=, --heading, -h --help,
     --hyperlink-format=, --include-zero, --line-buffered, -M --max-columns=,
     --max-columns-preview, --path-separator=, --passthru --passthrough, -p --pretty, -q --quiet,
     -r --replace=, --trim, --vimgrep, --count-matches, --json, --debug, --no-ignore-messages,
     --stats, --trace, --generate=, --pcre2-version, --type-list, -V --version",
)
.with(meanings! {
    "--pre=, --hostname-bin=" => RunsCode,
    "-e --regexp=" => Patterns,
    "-f --file=" => PatternFile,
    "-F --fixed-strings" => Fixed,
    "-i --ignore-case" => IgnoreCase,
    "-s --case-sensitive" => HeedCase,
    "-S --smart-case" => SmartCase,
    "-v --invert-match" => Invert,
    "-x --line-regexp" => WholeLine,
    "-w --word-regexp" => WholeWord,
    "-m --max-count=" => MaxCount,
    "--max-filesize=" => MaxSize,
    "-L --follow" => FollowsLinks,
    "-g --glob=" => Globs,
    "-t --type=" => Types,
    "-. --hidden" => Hidden,
    "-u --unrestricted" => Unrestricted,
    "--no-ignore, --no-ignore-vcs" => NoIgnore,
    "-n --line-number" => Numbers,
    "-N --no-line-number" => NoNumbers,
    "-0 --null" => Null,
    "-H --with-filename" => Names,
    "-I --no-filename" => NoNames,
    "-o --only-matching" => Matches,
    "-c --count" => Counts,
    "-l --files-with-matches" => FilesWith,
    "--files-without-match" => FilesWithout,
    "--files" => Files,
    "--color=" => Color,
    "--no-config" => NoConfig,
    "-P --pcre2, -j --threads=, -a --text, -d --max-depth --maxdepth=, -T --type-not=,
     --no-messages, --no-heading, --sort=, --sortr=, --sort-files, --one-file-system" =>
        Harmless,
});

fn rg(call: &mut Call) -> Outcome {
    let parsed = OPTIONS.parse(call)?;
    if !parsed.has(NoConfig) {
        refuse_settings(call, &["RIPGREP_CONFIG_PATH"]);
    }
    let patterns = usize::from(!parsed.has([Patterns, PatternFile]));
    let files = parsed.operands.get(patterns..).unwrap_or_default().to_vec();
    look_up(call, |call| search::rg::printed(call, parsed))?;
    read_input(call, &files);
    Ok(())
}
