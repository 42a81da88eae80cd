//! `fd`. Ignore files are not read, so any entry that passes the other filters may be found.

use Role::*;

use super::batches::substitute;
use super::{Action, Command, Entry, Expression, Links, Search, pattern, perform};
use crate::programs::framework::common::posix_regex::{Dialect, Regex};
use crate::programs::{Call, Options, Outcome, Parsed, Program, Stop, meanings, roles};
use crate::value::{Arg, Text, Truth};
use crate::view::Kinds;

pub(super) const FD: Program = Program {
    names: &["fd", "fdfind"],
    about: "the commands of `-x` and `-X`, for the entries that may match",
    options: None,
    run: fd,
};

roles! {
    enum Role {
        Base,
        Start,
        FollowsLinks,
        Depth,
        Null,
        Type,
        Extension,
        IgnoreCase,
        Glob,
        Fixed,
        /// The paths are not spelled from the starting points as they were given.
        OtherSpelling,
        OtherOutput,
        OtherMatching,
    }
}

/// Without `-x` and `-X`, which are taken out first.
const OPTIONS: Options<Role> = Options::anywhere(
    "-H --hidden, --no-hidden, -I --no-ignore, --ignore, --no-ignore-vcs, --ignore-vcs,
     --no-require-git, --require-git, --no-ignore-parent, --no-global-ignore-file,
     -u --unrestricted, -s --case-sensitive, --and=, --relative-path, --no-follow, --min-depth=,
     -E --exclude=, --prune, -S --size=,
     --changed-within --change-newer-than --newer --changed-after=,
     --changed-before --change-older-than --older=, -o --owner=, --batch-size=, --ignore-file=,
     -j --threads=, --max-results=, -1, -q --quiet, --show-errors,
     --one-file-system --mount --xdev",
)
.with(meanings! {
    "--base-directory=" => Base,
    "--search-path=" => Start,
    "-a --absolute-path, --path-separator=, --strip-cwd-prefix[=]" => OtherSpelling,
    "-L --follow" => FollowsLinks,
    "-d --max-depth --maxdepth=, --exact-depth=" => Depth,
    "-l --list-details, --format=, -c --color=, --hyperlink[=], -h --help, -V --version" =>
        OtherOutput,
    "-0 --print0" => Null,
    "-t --type=" => Type,
    "-e --extension=" => Extension,
    "-i --ignore-case" => IgnoreCase,
    "-p --full-path, --regex" => OtherMatching,
    "-g --glob" => Glob,
    "-F --fixed-strings" => Fixed,
});

const PLACEHOLDERS: &[&str] = &["{}", "{/}", "{//}", "{.}", "{/.}"];

fn fd(call: &mut Call) -> Outcome {
    let (args, commands) = take_commands(call.args)?;
    let parsed = OPTIONS.parse_args(call, &args)?;
    if commands.is_empty() && !call.wants_output() {
        return Ok(());
    }
    if let Some(directory) = parsed.value(Base) {
        call.chdir(directory);
    }
    let mut operands = parsed.operands.clone();
    let wanted = call.take_first(&mut operands);
    operands.extend(parsed.values(Start).cloned());
    let mut starts: Vec<Text> = operands.iter().map(Text::from).collect();
    let is_implicit = operands.iter().all(|arg| arg.loose);
    if is_implicit {
        starts.push(".".into());
    }
    if parsed.has(OtherSpelling) {
        starts = vec![Text::any()];
    }
    let mut search = Search {
        starts,
        links: if parsed.has(FollowsLinks) { Links::All } else { Links::Starts },
        min_depth: 1,
        max_depth: parsed.value(Depth).and_then(|it| it.as_str()?.parse().ok()),
        may_skip: true,
        ..Search::default()
    };
    let mut actions: Vec<Action> = commands.into_iter().map(Action::Run).collect();
    if actions.is_empty() {
        if parsed.has(OtherOutput) {
            return Ok(());
        }
        let end = Text::from(if parsed.has(Null) { "\0" } else { "\n" });
        actions.push(Action::Print(end, if is_implicit { print_from_here } else { print }));
    }
    let mut parts = filters(&parsed, wanted.as_ref());
    parts.extend(actions.into_iter().map(|action| search.add_action(action, Truth::Yes)));
    search.expression = Expression::All(parts);
    // It walks on other threads while the commands run.
    search.looks_inside = true;
    perform(call, &search)
}

/// Separates the commands from the other arguments.
fn take_commands(mut rest: &[Arg]) -> Outcome<(Vec<Arg>, Vec<Command>)> {
    let (mut others, mut commands) = (Vec::new(), Vec::new());
    while let Some((arg, after)) = rest.split_first().filter(|(arg, _)| !arg.is("--")) {
        rest = after;
        let is_batch = arg.is("-X") || arg.is("--exec-batch");
        if !(is_batch || arg.is("-x") || arg.is("--exec")) {
            others.push(arg.clone());
            continue;
        }
        let mut argv: Vec<Arg> = rest.iter().take_while(|arg| !arg.is(";")).cloned().collect();
        rest = rest.get(argv.len() + 1..).unwrap_or_default();
        let is_unclear = |it: &Arg| !it.is_tame() || it.loose && placeholder_in(it).is_some();
        // Newer versions read doubled braces as one.
        let has_escape = |it: &Arg| it.outline().windows(2).any(|two| two == b"{{" || two == b"}}");
        if arg.loose || argv.iter().any(|it| is_unclear(it) || has_escape(it)) {
            return Err(Stop::value("fd: where the names go in its command is not known"));
        }
        let at = argv.iter().position(|arg| placeholder_in(arg).is_some()).unwrap_or(argv.len());
        if at == argv.len() {
            argv.push(arg.with("{}"));
        }
        commands.push(Command {
            argv,
            fill,
            batch_at: is_batch.then_some(at),
            in_directory: false,
        });
    }
    others.extend_from_slice(rest);
    Ok((others, commands))
}

/// The first placeholder in the text, and where it starts.
fn placeholder_in(text: &Text) -> Option<(usize, &'static str)> {
    let find =
        |mark: &&'static str| Some((memchr::memmem::find(text.outline(), mark.as_bytes())?, *mark));
    PLACEHOLDERS.iter().filter_map(find).min()
}

fn fill(template: &Text, entry: &Entry) -> Text {
    let path = &entry.path;
    let (mut filled, mut rest) = (Text::default(), template.clone());
    while let Some((at, mark)) = placeholder_in(&rest) {
        let value = match mark {
            "{}" => path.clone(),
            "{/}" => path.basename(),
            "{//}" => path.dirname(),
            "{.}" => without_extension(&path.strip_prefix("./").unwrap_or_else(|| path.clone())),
            _ => without_extension(&path.basename()),
        };
        filled.push_text(&substitute(&rest.slice(0..at + mark.len()), mark.as_bytes(), &value));
        rest = rest.slice(at + mark.len()..rest.len());
    }
    filled.plus(rest)
}

fn without_extension(path: &Text) -> Text {
    let name = path.basename();
    let Some(bytes) = name.known() else { return Text::any() };
    let dot = bytes.iter().rposition(|&byte| byte == b'.').filter(|at| *at > 0);
    path.slice(0..path.len() - dot.map_or(0, |at| bytes.len() - at))
}

/// Versions differ in whether a directory ends in a slash, so both spellings are given.
fn print(end: &Text, entry: &Entry) -> Text {
    let line = entry.path.plus(end);
    if entry.kinds.may_be(Kinds::DIR) { line.plus(entry.path.plus("/").plus(end)) } else { line }
}

/// They also differ in whether `./` stands in front.
fn print_from_here(end: &Text, entry: &Entry) -> Text {
    let path = entry.path.strip_prefix("./").unwrap_or_else(|| entry.path.clone());
    print(end, entry).plus(print(end, &Entry { path, ..entry.clone() }))
}

/// Tests that every entry which is found passes.
fn filters(parsed: &Parsed<Role>, wanted: Option<&Arg>) -> Vec<Expression> {
    let kind = |name: &Arg| match name.as_str() {
        Some("f" | "file") => Expression::Kind(Kinds::FILE),
        Some("d" | "dir" | "directory") => Expression::Kind(Kinds::DIR),
        Some("l" | "symlink") => Expression::Kind(Kinds::LINK),
        _ => Expression::MAYBE,
    };
    let extension = |name: &Arg| match name.as_str().map(|it| it.trim_start_matches('.')) {
        Some(name) if is_made_of(name, ".") => {
            Expression::Name(pattern(format!("*.{name}").as_bytes(), true))
        }
        _ => Expression::MAYBE,
    };
    let choices: [Vec<_>; 2] = [
        parsed.values(Type).map(kind).collect(),
        parsed.values(Extension).map(extension).collect(),
    ];
    let choices = choices.into_iter().filter(|any| !any.is_empty()).map(Expression::Any);
    choices.chain(wanted.and_then(|it| name_filter(parsed, it.as_str()?))).collect()
}

/// Only for patterns that mean the same to `fd` as they do in POSIX.
fn name_filter(parsed: &Parsed<Role>, source: &str) -> Option<Expression> {
    let ignore_case = parsed.has(IgnoreCase) || !source.contains(char::is_uppercase);
    if parsed.has(OtherMatching) || source.is_empty() {
        None
    } else if parsed.has(Glob) {
        is_made_of(source, ".*?").then(|| Expression::Name(pattern(source.as_bytes(), ignore_case)))
    } else if parsed.has(Fixed) {
        let anywhere = format!("*{source}*");
        is_made_of(source, ".").then(|| Expression::Name(pattern(anywhere.as_bytes(), ignore_case)))
    } else if is_made_of(&source.replace("\\.", "."), ".*+^$|()") {
        let dialect = Dialect { extended: true, ignore_case, gnu: false };
        Some(Expression::NameRegex(Regex::new(source.as_bytes(), dialect)?.into()))
    } else {
        None
    }
}

fn is_made_of(source: &str, marks: &str) -> bool {
    source.chars().all(|it| it.is_ascii_alphanumeric() || "_- ".contains(it) || marks.contains(it))
}

#[cfg(test)]
mod tests {
    use crate::testing::{case, check};

    #[test]
    fn commands_run_for_what_may_match() {
        check("fdfind -e log -I -X rm", "logs/app.log logs/old.log");
        check("fdfind '^core' src -x cp {} {.}.bak", "src/lib/core.bak");
        check("fdfind -g '*.py' -d1 src -x touch out/{/.} ';' -t f", "out/main out/util");
        check("fdfind -e js | xargs rm", "src/app.js");
    }

    #[test]
    fn only_a_command_can_write() {
        check("fdfind -H foo . -x wc -l", "");
        case("fd $(uname -v)").analysis_only().check("?value");
        case("fd -Hx rm").analysis_only().check("?program");
    }
}
