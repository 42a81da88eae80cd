//! `xargs`.

use super::batches::{in_any_order, substitute};
use crate::limits::{MAX_SINGLE_RUNS, ONE_COMMAND_LINE_BYTES};
use crate::programs::{Call, Options, Outcome, Parsed, Program, Spawn, Stop};
use crate::value::{Arg, Hole, Item, Text, Unit};

pub(super) const XARGS: Program = Program {
    names: &["xargs", "gxargs"],
    about: "the command that it runs, with the names on its input",
    options: Some(&OPTIONS),
    run: xargs,
};

const OPTIONS: Options = Options::leading(
    "-0 --null, -a --arg-file=, -d --delimiter=, -E=, -e --eof[=], -I=, -i --replace[=], -L=,
     -l --max-lines[=], -n --max-args=, -o --open-tty, -P --max-procs=, -p --interactive,
     --process-slot-var=, -r --no-run-if-empty, -s --max-chars=, --show-limits, -t --verbose,
     -x --exit, -J=, -R=, -S=, --help, --version",
);

/// Past these, the BSD version leaves the marker of `-I` as it is.
const BSD_REPLACED_ARGUMENTS: usize = 5;
const BSD_REPLACED_BYTES: usize = 254;

/// How the input is shared out among the runs.
enum Sharing {
    /// Each line takes the place of this marker.
    Replace(Vec<u8>),
    Lines(usize),
    Words(usize),
    Unknown,
}

/// The words of one line of input, or of one run.
#[derive(Clone, Default)]
struct Group {
    words: Vec<Item>,
    /// It may come any number of times.
    loose: bool,
}

impl Group {
    fn anything() -> Self {
        Self { words: vec![Item::anything()], loose: true }
    }
}

fn xargs(call: &mut Call) -> Outcome {
    if call.name == "gxargs" {
        call.assume_gnu();
    }
    let parsed = OPTIONS.parse(call)?;
    if parsed.has("--help --version") {
        return Ok(());
    }
    // It may refuse to start, or stop at a line that is too long.
    let has_bad_count = parsed.values("-P -n -L -l").any(|count| !count.is_number());
    if has_bad_count || parsed.has("-s -x") || parsed.has("-J -R -S") && !call.is_bsd() {
        call.print(Text::any());
    }
    let sharing = sharing(call, &parsed)?;
    let lines = read_lines(call, &parsed, matches!(sharing, Sharing::Replace(_)));
    let runs = share_out(call, &parsed, &sharing, lines);
    let is_parallel = parsed.value("-P").is_some_and(|count| !count.is("1")) && runs.len() > 1;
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

fn sharing(call: &mut Call, parsed: &Parsed) -> Outcome<Sharing> {
    let mut sharing = Sharing::Words(usize::MAX);
    for given in parsed.given("-I -i -L -l -n") {
        let count = match &given.value {
            Some(value) => value.as_str().and_then(|it| it.parse().ok()).filter(|it| *it > 0),
            None => Some(1),
        };
        let (replaces, by_words) = (matches!(sharing, Sharing::Replace(_)), given.option.is("-n"));
        sharing = if given.option.is("-I -i") {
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

/// `whole` means that blanks do not divide a line.
fn read_lines(call: &mut Call, parsed: &Parsed, whole: bool) -> Vec<Group> {
    let input = match parsed.value("-a").filter(|file| !file.is("-")) {
        Some(file) if call.goes_deep() => call.read(file).unwrap_or_default(),
        Some(_) => Text::any(),
        None => call.stdin(),
    };
    let delimiter = match (parsed.last_of("-0 -d"), parsed.value("-d").and_then(|it| it.known())) {
        (None, _) => None,
        (Some("-0"), _) | (_, Some(b"\\0")) => Some(0),
        (_, Some(b"\\n" | b"\n")) => Some(b'\n'),
        (_, Some(b"\\t")) if input.known().is_some() => Some(b'\t'),
        (_, Some([byte])) if input.known().is_some() => Some(*byte),
        _ => return vec![Group::anything()],
    };
    let mut lines = Vec::new();
    for Item { text, loose } in input.records(delimiter.unwrap_or(b'\n')) {
        let words = match delimiter {
            _ if !text.is_tame() => None,
            // A NUL also cuts off what follows the marker.
            _ if whole && text.outline().contains(&0) => None,
            Some(_) => Some(vec![text]),
            None if whole && call.is_bsd() => split(&text, false).map(|words| {
                if words.is_empty() { words } else { vec![Text::joined(&words, b" ")] }
            }),
            None => split(&text, whole),
        };
        match words {
            Some(words) if words.is_empty() => {}
            Some(words) => {
                let words = words.iter().map(|word| Item::sure(word.before_nul())).collect();
                // Any line may be past the end that `-E` names, or be declined.
                lines.push(Group { words, loose: loose || parsed.has("-E -e -p") });
            }
            None => lines.push(Group::anything()),
        }
    }
    // A blank at the end of a line joins the next to it.
    let joins = |line: Item| line.text.ends_with(" ") || line.text.ends_with("\t");
    if !whole && parsed.has("-L -l") && input.records(b'\n').into_iter().any(joins) {
        return vec![pooled(lines)];
    }
    lines
}

/// The words of a line, with quotes and backslashes removed. `None` if those are not closed in it.
fn split(line: &Text, whole: bool) -> Option<Vec<Text>> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<Text>, None);
    let mut units = line.units();
    while let Some(unit) = units.next() {
        match (unit, quote) {
            (Unit::Byte(byte), Some(open)) if byte == open => quote = None,
            (Unit::Byte(b' ' | b'\t'), None) if !whole || word.is_none() => {
                words.extend(word.take())
            }
            // Versions differ in whether these are skipped.
            (Unit::Byte(b'\r' | 0x0B | 0x0C), None) if word.is_none() => return None,
            (Unit::Byte(byte @ (b'\'' | b'"')), None) => {
                quote = Some(byte);
                word.get_or_insert_default();
            }
            (Unit::Byte(b'\\'), None) => word.get_or_insert_default().push(units.next()?),
            _ => word.get_or_insert_default().push(unit),
        }
    }
    words.extend(word);
    quote.is_none().then_some(words)
}

/// One group that stands for any run on any of the words.
fn pooled(groups: Vec<Group>) -> Group {
    Group { words: Item::all_loose(groups.into_iter().flat_map(|it| it.words)), loose: true }
}

fn share_out(call: &mut Call, parsed: &Parsed, sharing: &Sharing, lines: Vec<Group>) -> Vec<Group> {
    let words = || lines.iter().flat_map(|line| line.words.iter().cloned());
    let size: usize = words().map(|word| word.text.len() + 1).sum();
    let is_sure = lines.iter().all(|line| !line.loose);
    let fits = is_sure && size < ONE_COMMAND_LINE_BYTES && !parsed.has("-s");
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
    if lines.iter().all(|line| line.loose) && !parsed.has("-r") && !call.is_bsd() {
        runs.push(Group { words: Vec::new(), loose: !runs.is_empty() });
    }
    runs
}

fn run_command(
    call: &mut Call,
    parsed: &Parsed,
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
            let place = match parsed.value("-J").map(|marker| marker.as_str()) {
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
    if parsed.has("-o") {
        spawn.stdin = Some(Text::any());
    } else if parsed.value("-a").is_none_or(|file| file.is("-")) {
        spawn.stdin = Some(Text::default());
    }
    for name in parsed.values("--process-slot-var") {
        let name = name.as_str().ok_or(Stop::value("xargs sets a variable that is not known"))?;
        spawn.env.push((name.to_owned(), Some(Hole::Digits.into())));
    }
    Ok(call.spawn(spawn))
}

/// The program's own name is left as it is.
fn replace(call: &mut Call, parsed: &Parsed, argv: &mut [Arg], marker: &[u8], line: &Text) {
    let mut count = 0;
    for arg in argv.iter_mut().skip(1) {
        let filled = substitute(arg, marker, line);
        if filled != arg.text {
            count += 1;
            let is_past_limit = count > BSD_REPLACED_ARGUMENTS || filled.len() > BSD_REPLACED_BYTES;
            let is_unsure = (is_past_limit || parsed.has("-R -S")) && call.is_bsd();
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
}
