//! `mktemp`.

use crate::programs::{Call, Options, Outcome, Parsed, Program, Stop};
use crate::value::{Hole, Text};
use crate::view::{Follow, Kinds};

pub(super) const MKTEMP: Program = Program {
    names: &["mktemp"],
    about: "the new name, by pattern, unless it is the default one in the temporary directory",
    options: Some(&GNU_OPTIONS),
    run: mktemp,
};

const GNU_OPTIONS: Options =
    Options::standard("-d --directory, -u --dry-run, -q --quiet, --suffix=, -p=, --tmpdir[=], -t");
const BSD_OPTIONS: Options =
    Options::anywhere("-d --directory, -u --dry-run, -q --quiet, -p=, --tmpdir[=], -t=");

const DEFAULT_PREFIX: &str = "tmp.";
const DEFAULT_TEMPLATE: &str = "tmp.XXXXXXXXXX";
/// GNU refuses a template with fewer.
const FEWEST_RANDOM_LETTERS: usize = 3;

/// A path with a random part.
struct Template {
    before: Text,
    after: Text,
}

fn mktemp(call: &mut Call) -> Outcome {
    let is_bsd = call.is_bsd();
    let parsed = if is_bsd { BSD_OPTIONS.parse(call)? } else { GNU_OPTIONS.parse(call)? };
    if parsed.operands.iter().any(|operand| operand.loose) {
        return Err(unknown_template());
    }
    call.print("");
    let templates =
        if is_bsd { bsd_templates(call, &parsed)? } else { gnu_templates(call, &parsed)? };
    for Template { before, after } in templates {
        let directory = before.plus("X").dirname();
        if call.kinds(&directory, Follow::Yes) != Kinds::DIR && call.either() {
            continue;
        }
        let path = if parsed.has("-u") {
            before.plus(Hole::Name).plus(after)
        } else {
            let is_default = before.basename().is(DEFAULT_PREFIX) && after.is_empty();
            let scratch = is_default && is_system_directory(call, &directory);
            call.create_fresh(&before, &after, parsed.has("-d"), scratch)
        };
        call.print(path.plus("\n"));
    }
    Ok(())
}

/// The one template, or none if it is refused.
fn gnu_templates(call: &mut Call, parsed: &Parsed) -> Outcome<Vec<Template>> {
    let template = match parsed.operands.as_slice() {
        [] => DEFAULT_TEMPLATE.into(),
        [template] => template.text.clone(),
        _ => return Ok(Vec::new()),
    };
    let (named, variable) = (named_directory(parsed)?, variable_directory(call)?);
    let directory = if parsed.has("-t") {
        variable.or(named).or(Some("/tmp".into()))
    } else if parsed.operands.is_empty() || parsed.has("-p --tmpdir") {
        named.or(variable).or(Some("/tmp".into()))
    } else {
        None
    };
    let tail = template.suffix().iter().rev().take_while(|&&byte| byte != b'X').count();
    let end = template.len() - tail;
    let letters = count_random_letters(&template.slice(0..end));
    if letters < FEWEST_RANDOM_LETTERS && template.known().is_none() {
        return Err(unknown_template());
    }
    let suffix = parsed.value("--suffix");
    let after = suffix.map_or_else(|| template.slice(end..template.len()), Text::from);
    let is_refused = letters < FEWEST_RANDOM_LETTERS
        || suffix.is_some() && tail > 0
        || after.outline().contains(&b'/')
        || parsed.has("-t") && template.outline().contains(&b'/')
        || directory.is_some() && template.starts_with("/");
    let before = directory.unwrap_or_default().child(template.slice(0..end - letters));
    Ok(if is_refused { Vec::new() } else { vec![Template { before, after }] })
}

fn bsd_templates(call: &mut Call, parsed: &Parsed) -> Outcome<Vec<Template>> {
    let named = named_directory(parsed)?;
    let mut starts = Vec::new();
    if parsed.has("-t") || parsed.operands.is_empty() {
        let prefix = parsed.value("-t").map_or(DEFAULT_PREFIX.into(), |prefix| prefix.plus("."));
        // Versions differ in whether they heed TMPDIR or ask the system, which starts it the same.
        let variable = variable_directory(call)?;
        if sets_tmpdir(call) || variable.is_none() && named.is_none() && parsed.has("-t") {
            call.report(Stop::value("mktemp on macOS picks its directory at run time"));
        }
        starts.push(named.clone().or(variable).unwrap_or("/tmp".into()).child(prefix));
    }
    for template in &parsed.operands {
        let letters = count_random_letters(template);
        if letters == 0 || parsed.has("-p --tmpdir") && named.is_none() {
            return Err(Stop::program(format!("mktemp on macOS may take {template} as it is")));
        }
        let start = template.slice(0..template.len() - letters);
        let directory = named.clone().filter(|_| !start.starts_with("/"));
        starts.push(directory.unwrap_or_default().child(start));
    }
    Ok(starts.into_iter().map(|before| Template { before, after: Text::default() }).collect())
}

fn count_random_letters(template: &Text) -> usize {
    template.suffix().iter().rev().take_while(|&&byte| byte == b'X').count()
}

fn named_directory(parsed: &Parsed) -> Outcome<Option<Text>> {
    let last = parsed.given("-p --tmpdir").next_back();
    unless_empty(last.and_then(|given| given.value.as_ref()).map(Text::from))
}

fn variable_directory(call: &mut Call) -> Outcome<Option<Text>> {
    unless_empty(call.setting("TMPDIR"))
}

fn unless_empty(directory: Option<Text>) -> Outcome<Option<Text>> {
    match directory {
        Some(directory) if !directory.is_tame() => {
            Err(Stop::value("mktemp's directory is only known at run time"))
        }
        directory => Ok(directory.filter(|directory| !directory.is_empty())),
    }
}

/// A directory that the command itself has put in `TMPDIR` is not the system's.
fn is_system_directory(call: &mut Call, directory: &Text) -> bool {
    let is_inherited = |variable: Text| variable.without_end_slashes() == *directory;
    directory.is("/tmp") || !sets_tmpdir(call) && call.setting("TMPDIR").is_some_and(is_inherited)
}

fn sets_tmpdir(call: &Call) -> bool {
    call.assigned_env().iter().any(|name| name == "TMPDIR")
}

fn unknown_template() -> Stop {
    Stop::value("mktemp's template is only known at run time")
}

#[cfg(test)]
mod tests {
    use crate::Userland;
    use crate::testing::{case, check};

    #[test]
    fn the_default_name_is_scratch() {
        check("t=$(mktemp) && sort a.txt > \"$t\" && mv \"$t\" a.txt", "a.txt");
        check("d=$(mktemp -d); touch \"$d/x\"; rm -r \"$d\"", "");
        case("t=$(mktemp -d); touch $t/x").userland(Userland::Bsd).check("");
    }

    #[test]
    fn any_other_name_is_listed() {
        check("mktemp out/aXXX.txt", "out/<a*.txt>");
        check("mktemp -p out", "out/<tmp.*>");
        check("TMPDIR=out mktemp", "out/<tmp.*>");
        check("mktemp --suffix=.c", "$TMPDIR/<tmp.*.c>");
        check("mktemp -p out -t aXXX", "$TMPDIR/<a*>");
        check("touch $(mktemp -u out/aXXX)", "out/<a*>");
        case("mktemp -t a -d").userland(Userland::Bsd).check("$TMPDIR/<a.*>");
    }

    #[test]
    fn a_failure_prints_nothing() {
        check("rm \"./$(mktemp aXX)a.txt\"", "a.txt");
        check("rm \"./$(mktemp no/XXX)a.txt\"", "a.txt no/<*> no/<*a.txt>");
    }
}
