//! `cat`, and the programs that stand in for the shell's own `echo`, `printf`, `true` and `false`.

use Role::*;

use crate::programs::framework::common::input::read_input;
use crate::programs::{Call, Options, Outcome, Program, meanings, roles};
use crate::value::{Arg, Text, printf};
use crate::view::{Follow, Kinds};

pub(super) const CAT: Program = Program {
    names: &["cat", "gcat"],
    about: "read-only; what it prints is followed",
    options: Some(&CAT_OPTIONS.untyped()),
    run: cat,
};

pub(super) const ECHO: Program =
    Program { names: &["echo"], about: "as the builtin", options: None, run: echo };

pub(super) const PRINTF: Program =
    Program { names: &["printf"], about: "as the builtin", options: None, run: print_formatted };

pub(super) const TRUE: Program =
    Program { names: &["true", "false"], about: "read-only", options: None, run: print_nothing };

roles! {
    enum Role {
        Verbatim,
    }
}

const CAT_OPTIONS: Options<Role> = Options::standard(
    "-A --show-all, -b --number-nonblank, -e, -E --show-ends, -l, -n --number, -s --squeeze-blank,
     -t, -T --show-tabs, -v --show-nonprinting",
)
.with(meanings! {
    "-u" => Verbatim,
});

fn cat(call: &mut Call) -> Outcome {
    let Some(parsed) = CAT_OPTIONS.try_parse(call) else {
        call.stdin();
        return Ok(());
    };
    let files = parsed.operands.as_slice();
    let is_verbatim = parsed.has_only(Verbatim);
    let has_only_input = files.iter().all(|file| file.is("-") && !file.loose) && files.len() <= 1;
    let output = if is_verbatim && has_only_input {
        call.stdin()
    } else if is_verbatim && call.wants_output() {
        concatenate(call, files)
    } else {
        read_input(call, files);
        Text::any()
    };
    call.print(output);
    Ok(())
}

fn concatenate(call: &mut Call, files: &[Arg]) -> Text {
    if files.iter().all(|file| file.loose) && call.either() {
        return call.stdin();
    }
    if let [file] = files
        && !file.loose
    {
        return call.read(file).unwrap_or_default();
    }
    let mut output = Text::default();
    for file in files {
        let mut versions = if file.is("-") { vec![call.stdin()] } else { call.contents(file) };
        let may_fail =
            !file.is("-") && call.kinds(file, Follow::Yes).has(Kinds::MISSING | Kinds::DIR);
        if file.loose || may_fail {
            versions.push(Text::default());
        }
        output.push_text(&Text::join_streams(versions));
    }
    output
}

fn echo(call: &mut Call) -> Outcome {
    // Each version has its own options and escapes.
    let is_plain = |arg: &Arg| !arg.may_start_with_dash() && !arg.outline().contains(&b'\\');
    let is_as_builtin = call.args.iter().all(is_plain)
        || printf::echo_is_portable(call.args)
            && !asks_for_help(call)
            && call.setting("POSIXLY_CORRECT").is_none()
            && !call.is_bsd();
    if is_as_builtin {
        call.print(printf::echo(call.args, false));
    }
    Ok(())
}

fn print_formatted(call: &mut Call) -> Outcome {
    let skipped = usize::from(call.args.first().is_some_and(|first| first.is("--")));
    if let [format, args @ ..] = &call.args[skipped..]
        && !format.loose
        && !format.may_start_with_dash()
        && printf::is_portable(format, args)
    {
        call.print(printf::printf(format, args));
    }
    Ok(())
}

fn print_nothing(call: &mut Call) -> Outcome {
    if !asks_for_help(call) {
        call.print("");
    }
    Ok(())
}

fn asks_for_help(call: &Call) -> bool {
    let may_be = |arg: &Arg, word: &str| arg.equals(&word.into()).is_possible();
    call.args.iter().any(|arg| may_be(arg, "--help") || may_be(arg, "--version"))
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    #[test]
    fn cat_prints_its_files_and_its_input() {
        check("rm $(cat list.txt)", "b.txt c.txt");
        check("rm $(echo a.txt | cat - missing list.txt)", "a.txt b.txt c.txt");
        check("cat > new <<< a.txt; rm $(cat new)", "a.txt new");
        check("rm $(cat -n list.txt)", "?value");
        check("cat $(uname -v) --odd", "");
    }

    #[test]
    fn the_programs_print_as_the_builtins_do() {
        check(
            "rm $(/bin/echo -n a).txt $(/usr/bin/printf '%s.txt\\n' b)$(/bin/true)",
            "a.txt b.txt",
        );
        check("rm $(/usr/bin/printf %q a.txt)", "?value");
    }
}
