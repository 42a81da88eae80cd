//! `xargs`.

use Role::*;

use super::batches::{in_any_order, substitute};
use super::xargs_input::{Group, pooled, read_lines};
use crate::limits::{MAX_SINGLE_RUNS, ONE_COMMAND_LINE_BYTES};
use crate::programs::Common::{NotOnBsd, Prints};
use crate::programs::{Call, Options, Outcome, Parsed, Program, Spawn, Stop, meanings, roles};
use crate::value::{Arg, Hole, Item, Text};

pub(super) const XARGS: Program = Program {
    names: &["xargs", "gxargs"],
    about: "the command that it runs, with the names on its input",
    options: Some(&OPTIONS.untyped()),
    run: xargs,
};

roles! {
    pub(super) enum Role {
        Null,
        Delimiter,
        File,
        /// Each line takes the place of its value.
        Marker,
        /// The words take the place of the argument that is its value.
        Place,
        MarkerLimit,
        LineCount,
        WordCount,
        Parallel,
        /// Any line may be past the end that it names, or be declined.
        MayLeaveOut,
        End,
        MaxLength,
        NotIfEmpty,
        Terminal,
        SlotVariable,
        BsdOnly,
        Informs,
    }
}

const OPTIONS: Options<Role> = Options::leading("--show-limits, -t --verbose").with(meanings! {
    "-0 --null" => Null,
    "-d --delimiter=" => Delimiter | NotOnBsd,
    "-a --arg-file=" => File | NotOnBsd,
    "-I=" => Marker,
    "-i --replace[=]" => Marker | NotOnBsd,
    "-J=" => Place | BsdOnly,
    "-R=, -S=" => MarkerLimit | BsdOnly,
    "-L=" => LineCount,
    "-l --max-lines[=]" => LineCount | NotOnBsd,
    "-n --max-args=" => WordCount,
    "-P --max-procs=" => Parallel,
    "-E=" => MayLeaveOut | End,
    "-e --eof[=]" => MayLeaveOut | NotOnBsd,
    "-p --interactive" => MayLeaveOut,
    "-s --max-chars=" => MaxLength | Prints,
    "-x --exit" => Prints,
    "-r --no-run-if-empty" => NotIfEmpty,
    "-o --open-tty" => Terminal,
    "--process-slot-var=" => SlotVariable,
    "--help, --version" => Informs,
});

/// Past these, the BSD version leaves the marker of `-I` as it is.
const BSD_REPLACED_ARGUMENTS: usize = 5;
const BSD_REPLACED_BYTES: usize = 254;
/// The most that it gives to one run.
const BSD_WORDS: usize = 5000;

/// How the input is shared out among the runs.
enum Sharing {
    /// Each line takes the place of this marker.
    Replace(Vec<u8>),
    Lines(usize),
    Words(usize),
    Unknown,
}

fn xargs(call: &mut Call) -> Outcome {
    if call.name == "gxargs" {
        call.assume_gnu();
    }
    let parsed = OPTIONS.parse(call)?;
    if parsed.has(Informs) {
        return Ok(());
    }
    if parsed.has(NotOnBsd) && call.wants_output() && call.may_fail_on_bsd() {
        return Ok(());
    }
    // It may refuse to start.
    let has_bad_count =
        parsed.values([LineCount, WordCount, Parallel]).any(|count| !count.is_number());
    if has_bad_count || parsed.has(BsdOnly) && !call.is_bsd() {
        call.print(Text::any());
    }
    let sharing = sharing(call, &parsed)?;
    let lines = read_lines(call, &parsed, matches!(sharing, Sharing::Replace(_)));
    let runs = share_out(call, &parsed, &sharing, lines);
    let is_parallel = parsed.value(Parallel).is_some_and(|count| !count.is("1")) && runs.len() > 1;
    let run_all = |call: &mut Call| -> Outcome<Vec<Text>> {
        runs.iter().map(|run| run_command(call, &parsed, &sharing, &run.words)).collect()
    };
    if !is_parallel && runs.iter().all(|run| !run.loose) {
        let outputs = run_all(call)?;
        call.print(Text::joined(&outputs, b""));
        return Ok(());
    }
    let mut outputs = Vec::new();
    call.until_settled(|call| run_all(call).map(|printed| outputs = printed))?;
    call.print(if is_parallel { Text::any() } else { in_any_order(outputs) });
    Ok(())
}

fn sharing(call: &mut Call, parsed: &Parsed<Role>) -> Outcome<Sharing> {
    if parsed.has(Place) && parsed.has(Marker) {
        return Err(Stop::program("xargs gets both -I and -J"));
    }
    // FreeBSD's heeds both counts at once.
    if parsed.has(LineCount) && parsed.has(WordCount) && !parsed.has(Marker) && call.is_bsd() {
        return Ok(Sharing::Unknown);
    }

    let mut sharing = Sharing::Words(usize::MAX);
    for given in parsed.given([Marker, LineCount, WordCount]) {
        let count = match &given.value {
            Some(value) => value.as_str().and_then(|it| it.parse().ok()).filter(|it| *it > 0),
            None => Some(1),
        };
        let (replaces, by_words) = (matches!(sharing, Sharing::Replace(_)), given.is(WordCount));
        sharing = if given.is(Marker) {
            let marker = given.value.as_ref().map_or(Some(&b"{}"[..]), |value| value.known());
            let marker = marker.filter(|marker| !marker.is_empty());
            Sharing::Replace(marker.ok_or(Stop::value("xargs: the marker is not known"))?.to_vec())
        } else if replaces && (by_words && count == Some(1) || call.is_bsd()) {
            sharing
        } else if replaces && count.is_none() {
            return Err(Stop::value("xargs: a count that is not known may cancel -I"));
        } else {
            count.map_or(Sharing::Unknown, if by_words { Sharing::Words } else { Sharing::Lines })
        };
    }
    Ok(sharing)
}

fn share_out(
    call: &mut Call,
    parsed: &Parsed<Role>,
    sharing: &Sharing,
    lines: Vec<Group>,
) -> Vec<Group> {
    let words = || lines.iter().flat_map(|line| line.words.iter().cloned());
    let size: usize = words().map(|word| word.text.len() + 1).sum();
    let is_sure = lines.iter().all(|line| !line.loose);
    let fits = is_sure
        && size < ONE_COMMAND_LINE_BYTES
        && !parsed.has(MaxLength)
        && (words().count() <= BSD_WORDS || !call.is_bsd());
    let sure = |words: Vec<Item>| Group { words, loose: false };
    let mut runs: Vec<Group> = match *sharing {
        Sharing::Replace(_) if lines.len() > MAX_SINGLE_RUNS => return vec![Group::anything()],
        Sharing::Replace(_) => return lines,
        Sharing::Lines(1) => lines.clone(),
        Sharing::Words(1) => words()
            .map(|word| Group { words: vec![Item::sure(word.text)], loose: !is_sure })
            .collect(),
        Sharing::Words(count) if fits => {
            words().collect::<Vec<_>>().chunks(count).map(|run| sure(run.to_vec())).collect()
        }
        Sharing::Lines(count) if fits => {
            let join = |run: &[Group]| sure(run.iter().flat_map(|it| it.words.clone()).collect());
            lines.chunks(count).map(join).collect()
        }
        _ if lines.is_empty() => Vec::new(),
        _ => return vec![pooled(lines)],
    };
    if runs.len() > MAX_SINGLE_RUNS {
        return vec![pooled(runs)];
    }
    if lines.iter().all(|line| line.loose) && !parsed.has(NotIfEmpty) && !call.is_bsd() {
        runs.push(Group { words: Vec::new(), loose: !runs.is_empty() });
    }
    runs
}

fn run_command(
    call: &mut Call,
    parsed: &Parsed<Role>,
    sharing: &Sharing,
    words: &[Item],
) -> Outcome<Text> {
    let mut argv = parsed.operands.clone();
    if argv.iter().all(|arg| arg.loose) {
        argv.push(Arg { loose: !argv.is_empty(), ..call.arg("echo") });
    }
    match (sharing, words) {
        (Sharing::Replace(marker), [line]) => replace(call, parsed, &mut argv, marker, &line.text),
        _ => {
            let place = match parsed.value(Place).map(|marker| marker.as_str()) {
                Some(Some(marker)) if argv.iter().all(|arg| arg.is_tame() && !arg.loose) => {
                    argv.iter().skip(1).position(|arg| arg.is(marker)).map(|at| at + 1..at + 2)
                }
                Some(_) => return Err(Stop::value("xargs: the place of -J is not known")),
                None => None,
            };
            let place = place.unwrap_or(argv.len()..argv.len());
            argv.splice(place, words.iter().map(|word| word.clone().at(call.span)));
        }
    }
    let mut spawn = Spawn::program(argv);
    if parsed.has(Terminal) {
        spawn.stdin = Some(Text::any());
    } else if parsed.value(File).is_none_or(|file| file.is("-")) {
        spawn.stdin = Some(Text::default());
    }
    for name in parsed.values(SlotVariable) {
        let name = name.as_str().ok_or(Stop::value("xargs sets a variable that is not known"))?;
        spawn.env.push((name.to_owned(), Some(Hole::Digits.into())));
    }
    Ok(call.spawn(spawn))
}

/// The program's own name is left as it is.
fn replace(call: &mut Call, parsed: &Parsed<Role>, argv: &mut [Arg], marker: &[u8], line: &Text) {
    let mut count = 0;
    for arg in argv.iter_mut().skip(1) {
        let filled = substitute(arg, marker, line);
        if filled != arg.text {
            count += 1;
            let is_past_limit = count > BSD_REPLACED_ARGUMENTS || filled.len() > BSD_REPLACED_BYTES;
            let is_unsure = (is_past_limit || parsed.has(MarkerLimit)) && call.is_bsd();
            arg.text = if is_unsure { Text::any() } else { filled };
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::Userland;
    use crate::testing::{case, check};

    #[test]
    fn input_is_split_at_blanks_outside_quotes() {
        check("echo a.txt b.txt | xargs rm", "a.txt b.txt");
        check(r#"xargs touch <<< "'x y' z\\ w""#, "'x y' 'z w'");
        check("xargs -d , touch < <(printf 'x y,z')", "'x y' z");
        check(r"printf 'x y\0z\0' | xargs -0 touch", "'x y' z");
        check("xargs -a list.txt rm", "b.txt c.txt");
        check(r#"echo "x 'y" | xargs touch"#, "?value");
        check(r"printf 'a\0b\n' | xargs -I{} touch x{}y", "?value");
    }

    #[test]
    fn words_are_shared_out_among_runs() {
        check("echo a.txt x b.txt y | xargs -n2 cp", "x y");
        check(r"printf 'a.txt x\nb.txt y\n' | xargs -L1 cp", "x y");
        check("xargs -I% cp % out/%.bak < list.txt", "out/b.txt.bak out/c.txt.bak");
        check("echo ' x y' | xargs -i -n1 touch {}.z", "'x y.z'");
        check("echo x y | xargs -I{} -n2 touch {}", "{} x y");
        case("echo a.txt | xargs -J% cp % out").userland(Userland::Bsd).check("out/a.txt");
    }

    #[test]
    fn empty_input_still_runs_the_command() {
        check("xargs touch x < /dev/null", "x");
        check("xargs -r touch x < /dev/null", "");
        check("xargs -I{} touch x < /dev/null", "");
    }

    #[test]
    fn unknown_input_matters_only_to_a_program_that_can_write() {
        check("uname -v | xargs wc -l", "");
        check("uname -v | xargs -I{} grep foo {}", "");
        check("uname -v | xargs rm", "?value");
    }

    #[test]
    fn bsd_divides_a_line_for_a_marker() {
        let check = |command, answer| case(command).userland(Userland::Bsd).check(answer);
        check("echo a b | xargs -n1 -I{} touch {}.o", "a.o b.o");
        check("echo a b c | xargs -I{} -n2 touch {}.o", "'a b.o' a.o b.o c.o");
        check(r"printf 'a\n\nb\n' | xargs -I{} touch {}.o", "a.o .o b.o");
        check("xargs -I{} -L2 touch {}.o < list.txt", "?value");
    }
}
