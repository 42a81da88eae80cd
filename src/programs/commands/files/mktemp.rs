//! `mktemp`.

use Role::*;

use crate::programs::{Call, Options, Outcome, Parsed, Program, Stop, meanings, roles};
use crate::value::{Hole, Text};
use crate::view::{Follow, Kinds};

pub(super) const MKTEMP: Program = Program {
    names: &["mktemp"],
    about: "the new name, by pattern, unless it is the default one in the temporary directory",
    options: Some(&GNU_OPTIONS.untyped()),
    run: mktemp,
};

roles! {
    enum Role {
        Directory,
        DryRun,
        Parent,
        Suffix,
        /// The name is made in the temporary directory. To BSD's, the value is its start.
        InTemporary,
    }
}

const GNU_OPTIONS: Options<Role> = Options::standard("-q --quiet").with(meanings! {
    "-d --directory" => Directory,
    "-u --dry-run" => DryRun,
    "-p=, --tmpdir[=]" => Parent,
    "-t" => InTemporary,
    "--suffix=" => Suffix,
});
const BSD_OPTIONS: Options<Role> = Options::anywhere("-q --quiet").with(meanings! {
    "-d --directory" => Directory,
    "-u --dry-run" => DryRun,
    "-p=, --tmpdir[=]" => Parent,
    "-t=" => InTemporary,
});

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
    // Older versions on macOS have no `-p`.
    if parsed.has(Parent) && call.may_fail_on_bsd() {
        return Ok(());
    }

    let templates =
        if is_bsd { bsd_templates(call, &parsed)? } else { gnu_templates(call, &parsed)? };
    for Template { before, after } in templates {
        let directory = before.plus("X").dirname();
        if call.kinds(&directory, Follow::Yes) != Kinds::DIR && call.either() {
            continue;
        }
        let path = if parsed.has(DryRun) {
            before.plus(Hole::Name).plus(after)
        } else {
            let is_default = before.basename().is(DEFAULT_PREFIX) && after.is_empty();
            let scratch = is_default && is_system_directory(call, &directory);
            call.create_fresh(&before, &after, parsed.has(Directory), scratch)
        };
        call.print(path.plus("\n"));
    }
    Ok(())
}

/// The one template, or none if it is refused.
fn gnu_templates(call: &mut Call, parsed: &Parsed<Role>) -> Outcome<Vec<Template>> {
    let template = match parsed.operands.as_slice() {
        [] => DEFAULT_TEMPLATE.into(),
        [template] => template.text.clone(),
        _ => return Ok(Vec::new()),
    };
    let (named, variable) = (named_directory(parsed)?, variable_directory(call)?);
    let directory = if parsed.has(InTemporary) {
        variable.or(named).or(Some("/tmp".into()))
    } else if parsed.operands.is_empty() || parsed.has(Parent) {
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
    let suffix = parsed.value(Suffix);
    let after = suffix.map_or_else(|| template.slice(end..template.len()), Text::from);
    let is_refused = letters < FEWEST_RANDOM_LETTERS
        || suffix.is_some() && tail > 0
        || after.outline().contains(&b'/')
        || parsed.has(InTemporary) && template.outline().contains(&b'/')
        || directory.is_some() && template.starts_with("/");
    let before = directory.unwrap_or_default().child(template.slice(0..end - letters));
    Ok(if is_refused { Vec::new() } else { vec![Template { before, after }] })
}

fn bsd_templates(call: &mut Call, parsed: &Parsed<Role>) -> Outcome<Vec<Template>> {
    let named = named_directory(parsed)?;
    let mut starts = Vec::new();
    if parsed.has(InTemporary) || parsed.operands.is_empty() {
        let prefix =
            parsed.value(InTemporary).map_or(DEFAULT_PREFIX.into(), |prefix| prefix.plus("."));
        // Versions differ in whether they heed TMPDIR or ask the system, which starts it the same.
        let variable = variable_directory(call)?;
        if sets_tmpdir(call) || variable.is_none() && named.is_none() && parsed.has(InTemporary) {
            call.report(Stop::value("mktemp on macOS picks its directory at run time"));
        }
        starts.push(named.clone().or(variable).unwrap_or("/tmp".into()).child(prefix));
    }
    for template in &parsed.operands {
        let letters = count_random_letters(template);
        if letters == 0 || parsed.has(Parent) && named.is_none() {
            return Err(Stop::program(format!("mktemp on macOS may take {template} as it is")));
        }
        let start = template.slice(0..template.len() - letters);
        // Even an absolute one goes below the directory, but none does with `-t`.
        let directory = named.as_ref().filter(|_| !parsed.has(InTemporary));
        starts.push(
            directory.map_or_else(|| start.clone(), |directory| directory.plus("/").plus(&start)),
        );
    }
    Ok(starts.into_iter().map(|before| Template { before, after: Text::default() }).collect())
}

fn count_random_letters(template: &Text) -> usize {
    template.suffix().iter().rev().take_while(|&&byte| byte == b'X').count()
}

fn named_directory(parsed: &Parsed<Role>) -> Outcome<Option<Text>> {
    let last = parsed.given(Parent).next_back();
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
        case("mktemp -t x -p out fooXXXX").userland(Userland::Bsd).check("out/<x.*> ./<foo*>");
        case("mktemp -t a -d").userland(Userland::Bsd).check("$TMPDIR/<a.*>");
    }

    #[test]
    fn a_failure_prints_nothing() {
        check("rm \"./$(mktemp aXX)a.txt\"", "a.txt");
        check("rm \"./$(mktemp no/XXX)a.txt\"", "a.txt no/<*> no/<*a.txt>");
    }
}
