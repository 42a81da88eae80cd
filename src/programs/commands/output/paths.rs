//! Programs that print a path: `basename`, `dirname`, `realpath`, `readlink`, `pwd` and `which`.

use Role::*;

use super::{NO_OPTIONS, line, record_end};
use crate::programs::Common::NotOnBsd;
use crate::programs::framework::common::paths::way_between;
use crate::programs::{Call, Options, meanings, roles};
use crate::value::{Arg, Item, Text, Truth};
use crate::view::{Follow, Kinds};

roles! {
    enum Role {
        Zero,
        Multiple,
        Suffix,
        Canonical,
        MustExist,
        MayBeMissing,
        RelativeTo,
        NoNewline,
    }
}

const BASENAME: Options<Role> = Options::leading("").with(meanings! {
    "-z --zero" => Zero | NotOnBsd,
    "-a --multiple" => Multiple,
    "-s --suffix=" => Multiple | Suffix,
});
const DIRNAME: Options<Role> = Options::standard("").with(meanings! {
    "-z --zero" => Zero | NotOnBsd,
});
const REALPATH: Options<Role> = Options::standard("-q --quiet").with(meanings! {
    "-z --zero" => Zero | NotOnBsd,
    "-e --canonicalize-existing" => MustExist | NotOnBsd,
    "-m --canonicalize-missing" => MayBeMissing | NotOnBsd,
    "--relative-to=" => RelativeTo,
    "-P --physical" => NotOnBsd,
});
const READLINK: Options<Role> = Options::standard("").with(meanings! {
    "-z --zero" => Zero | NotOnBsd,
    "-f --canonicalize" => Canonical,
    "-e --canonicalize-existing" => MustExist | NotOnBsd,
    "-m --canonicalize-missing" => MayBeMissing | NotOnBsd,
    "-n --no-newline" => NoNewline,
    "-q --quiet, -s --silent, -v --verbose" => NotOnBsd,
});

/// The records that one operand may give. `None` among them means that it gives none.
type Answers = Vec<Option<Text>>;

/// One record for each operand.
fn each(
    call: &mut Call,
    operands: &[Arg],
    end: u8,
    mut answer: impl FnMut(&mut Call, &Text) -> Option<Answers>,
) -> Option<Text> {
    let mut items = Vec::new();
    for operand in operands {
        let mut answers = call.spend(1).then(|| answer(call, operand))??;
        if operands.len() == 1 && !operand.loose {
            answers = vec![call.pick(answers)?];
        }
        let loose = operand.loose || answers.len() > 1;
        items.extend(answers.into_iter().flatten().map(|text| Item { text, loose }));
    }
    Some(Text::from_records(items, end))
}

pub(super) fn basename(call: &mut Call) -> Option<Text> {
    let parsed = BASENAME.try_parse(call)?;
    let (paths, suffix) = match parsed.operands.as_slice() {
        all if parsed.has(Multiple) => (all, parsed.value(Suffix)),
        all @ ([] | [_]) => (all, None),
        all @ [path, suffix] if !path.loose && !suffix.loose => (&all[..1], Some(suffix)),
        _ => return None,
    };
    // BSD's stops at an empty first name, and prints a dot for a later one.
    if paths.len() > 1 && paths.iter().any(|path| path.is_empty()) && call.is_bsd() {
        return None;
    }

    let suffix = suffix.map_or(Some(&b""[..]), |suffix| suffix.known())?;
    each(call, paths, record_end(parsed.has(Zero)), |_, path| {
        let name = path.basename();
        let may_end_so = Text::any().plus(suffix).equals(&name).is_possible();
        match name.strip_suffix(suffix) {
            Some(stem) if !stem.is_empty() => Some(vec![Some(stem)]),
            _ => (name.known().is_some() || !may_end_so).then(|| vec![Some(name)]),
        }
    })
}

pub(super) fn dirname(call: &mut Call) -> Option<Text> {
    let parsed = DIRNAME.try_parse(call)?;
    each(call, &parsed.operands, record_end(parsed.has(Zero)), |_, path| {
        Some(vec![Some(path.dirname())])
    })
}

/// The physical path. `mode` says how much of it must exist.
fn canonical(call: &mut Call, path: &Text, mode: Option<Role>) -> Option<Answers> {
    let kinds = Some(call.kinds(path, Follow::Yes)).filter(|kinds| !kinds.has(Kinds::OPAQUE))?;
    let mut answers: Answers = call.physical(path, Follow::Yes)?.into_iter().map(Some).collect();
    let has_parent = |call: &mut Call| {
        let mut ends = memchr::memchr_iter(b'/', path.outline());
        ends.all(|end| {
            call.spend(1) && call.kinds(&path.slice(0..end + 1), Follow::Yes) == Kinds::DIR
        })
    };
    let succeeds = match mode {
        Some(MayBeMissing) => true,
        _ if !has_parent(call) => false,
        _ if kinds.exists() == Truth::Yes => true,
        Some(MustExist) => false,
        _ => !call.kinds(path, Follow::No).may_be(Kinds::LINK) && !call.is_bsd(),
    };
    if !succeeds || answers.is_empty() {
        answers.push(None);
    }
    Some(answers)
}

pub(super) fn realpath(call: &mut Call) -> Option<Text> {
    let parsed = REALPATH.try_parse(call)?;
    let mode = parsed.latest([MustExist, MayBeMissing]);
    let base = match parsed.value(RelativeTo) {
        Some(base) => match canonical(call, base, mode)?.as_slice() {
            [Some(base)] => Some(base.clone()),
            _ => return None,
        },
        None => None,
    };
    each(call, &parsed.operands, record_end(parsed.has(Zero)), |call, path| {
        let mut answers = canonical(call, path, mode)?;
        if let Some(base) = &base {
            for path in answers.iter_mut().flatten() {
                path.known().and(base.known())?;
                *path = way_between(base, path);
            }
        }
        Some(answers)
    })
}

pub(super) fn readlink(call: &mut Call) -> Option<Text> {
    let parsed = READLINK.try_parse(call)?;
    let (mode, end) =
        (parsed.latest([Canonical, MustExist, MayBeMissing]), record_end(parsed.has(Zero)));
    let output = each(call, &parsed.operands, end, |call, path| {
        if mode.is_some() {
            return canonical(call, path, mode);
        }
        let mut answers: Answers = call.link_targets(path).into_iter().map(Some).collect();
        if call.kinds(path, Follow::No) != Kinds::LINK {
            answers.push(None);
        }
        Some(answers)
    })?;
    match parsed.has(NoNewline) && !output.is_empty() {
        true => output.strip_suffix([end]).filter(|_| parsed.operands.len() == 1),
        false => Some(output),
    }
}

/// The program, not the builtin.
pub(super) fn pwd(call: &mut Call) -> Option<Text> {
    let is_physical = match call.args {
        [] => call.setting("POSIXLY_CORRECT").is_none() && !call.is_bsd(),
        [option] => option.is("-P") && !option.loose,
        _ => false,
    };
    let paths = is_physical.then(|| call.physical(&".".into(), Follow::Yes))??;
    call.pick(paths).map(line)
}

/// Modes are not seen, so each file of that name on the `PATH` may be the first that can be run.
pub(super) fn which(call: &mut Call) -> Option<Text> {
    let parsed = NO_OPTIONS.try_parse(call)?;
    let directories = call.setting("PATH")?;
    each(call, &parsed.operands, b'\n', |call, name| {
        name.known().filter(|name| !name.contains(&b'/'))?;
        let (mut answers, mut is_found) = (Vec::new(), false);
        for directory in directories.split(b':') {
            let file = directory.child(name);
            let kinds = call.kinds(&file, Follow::Yes);
            if kinds.may_be(Kinds::FILE) {
                // Versions differ in how they spell the others.
                let is_plain = directory.starts_with("/") && !directory.ends_with("/");
                answers.push(Some(is_plain.then_some(file)?));
                is_found |= kinds == Kinds::FILE;
            }
        }
        answers.extend((!is_found).then_some(None));
        Some(answers)
    })
}

#[cfg(test)]
mod tests {
    use super::super::check_prints;
    use crate::Userland;
    use crate::testing::{case, check};

    #[test]
    fn parts_of_a_path() {
        check_prints(
            "basename src/main.py .py; basename .py .py; dirname a/b/ c",
            "main\n.py\na\n.\n",
        );
        check_prints("basename -s .md docs/*.md", "api\nguide\n");
        check("touch out/$(basename src/$RANDOM.py .py).o", "out/<*.o>");
        check("touch out/$(basename src/$RANDOM 1)", "?value");
    }

    #[test]
    fn symlinks_are_resolved() {
        check("rm $(realpath link.lnk) $(readlink -f liblink/core.py)", "a.txt src/lib/core.py");
        check_prints("readlink liblink a.txt; readlink -n link.lnk", "src/lib\na.txt");
        check_prints("realpath --relative-to=docs liblink docs new", "../src/lib\n.\n../new\n");
        check("cd liblink && touch $(/bin/pwd).new", "src/lib.new");
    }

    #[test]
    fn a_path_that_cannot_be_resolved_prints_nothing() {
        check("touch \"$(realpath -e new)x\"", "newx x");
        check("touch \"$(readlink -f no/new)x\"", "no/newx x");
        check("touch \"$(realpath no/../a.txt)x\"", "a.txtx x");
    }

    #[test]
    fn which_searches_the_path() {
        let in_out = case("rm $(PATH=$PWD/out /usr/bin/which tool absent)");
        in_out.setup("touch out/tool; chmod +x out/tool").check("out/tool");
    }

    #[test]
    fn bsd_may_refuse_an_option_and_print_nothing() {
        let check = |command, answer| case(command).userland(Userland::Bsd).check(answer);
        check("touch \"$(realpath -m new)x\"", "newx x");
        check("touch \"$(basename --suffix=.c a.c)x\"", "ax x");
        check("touch \"$(expr -1 + 2)x\" \"$(ls '' a.txt)y\"", "1x x a.txty y");
    }
}
