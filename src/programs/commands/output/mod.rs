//! What the usual producers and filters print, so that `$(…)` and pipes resolve.
//!
//! None of this code writes. Each table lists only the options whose effect on the output is
//! followed: with any other, the program is still harmless, and may print anything.

mod columns;
pub(in crate::programs) mod date;
mod getopt;
mod jq;
mod ls;
mod numbers;
pub(in crate::programs) mod order;
mod paths;
pub(in crate::programs) mod search;
mod sizes;
mod slices;
pub(in crate::programs) mod system;
mod tr;

use crate::limits::OUTPUT_BYTES_PER_STEP;
use crate::programs::framework::common::input::{read_input, read_unless_given_file};
use crate::programs::{Call, Options, Outcome, Parsed, Program};
use crate::value::{Arg, Hole, Item, Text, Unit, surely_in_order};
use crate::view::{Follow, Kinds};

pub(in crate::programs) const PROGRAMS: &[Program] = &[
    program(&["basename"], |call| produce(call, paths::basename)),
    program(&["dirname"], |call| produce(call, paths::dirname)),
    program(&["realpath", "grealpath"], |call| look_up(call, paths::realpath)),
    program(&["readlink", "greadlink"], |call| look_up(call, paths::readlink)),
    program(&["pwd"], |call| look_up(call, paths::pwd)),
    program(&["which"], |call| look_up(call, paths::which)),
    program(&["ls", "gls"], |call| look_up(call, ls::ls)),
    program(&["seq", "gseq"], |call| look_up(call, numbers::seq)),
    program(&["getopt"], |call| look_up(call, getopt::getopt)),
    program(&["stat", "gstat"], |call| look_up(call, sizes::stat)),
    program(&["du"], |call| read_unless_given_file(call, 0).and(look_up(call, sizes::du))),
    program(&["expr"], |call| produce(call, numbers::expr)),
    program(&["wc", "gwc"], |call| filter(call, &numbers::WC, numbers::wc)),
    program(&["head", "ghead"], |call| filter(call, &slices::ENDS, slices::head)),
    program(&["tail", "gtail"], |call| filter(call, &slices::ENDS, slices::tail)),
    program(&["tac", "gtac"], |call| filter(call, &NO_OPTIONS, order::tac)),
    program(&["cut", "gcut"], |call| filter(call, &columns::CUT, columns::cut)),
    program(&["rev"], |call| filter(call, &NO_OPTIONS, columns::rev)),
    program(&["paste"], |call| filter(call, &columns::PASTE, columns::paste)),
    program(&["jq"], jq::run),
    program(&["tr", "gtr"], tr::run),
    program(&["grep", "egrep", "fgrep", "ggrep"], search::grep::run),
    program(&["md5sum", "sha1sum", "sha256sum", "sha512sum", "shasum"], |call| {
        filter(call, &system::CHECKSUM, system::checksum)
    }),
    program(&["whoami", "logname", "id", "uname", "nproc", "uuidgen", "mcookie"], |call| {
        produce(call, system::fact)
    }),
    program(&["pgrep"], |call| produce(call, system::process_ids)),
];

const NO_OPTIONS: Options = Options::standard("");

const fn program(names: &'static [&'static str], run: fn(&mut Call) -> Outcome) -> Program {
    Program { names, about: "read-only; what it prints is followed", options: None, run }
}

/// Prints what `output` works out. If that is `None`, the program may print anything.
pub(super) fn produce(call: &mut Call, output: impl FnOnce(&mut Call) -> Option<Text>) -> Outcome {
    if let Some(text) = output(call) {
        call.print(text);
    }
    Ok(())
}

/// As [`produce`], for output that takes real work.
pub(super) fn look_up(call: &mut Call, output: impl FnOnce(&mut Call) -> Option<Text>) -> Outcome {
    if call.wants_output() { produce(call, output) } else { Ok(()) }
}

/// Runs a program that reads its operand, or else standard input.
fn filter<R>(
    call: &mut Call,
    options: &Options<R>,
    output: fn(&mut Call, &Parsed<R>, &Text) -> Option<Text>,
) -> Outcome {
    let Some(parsed) = call.wants_output().then(|| options.try_parse(call)).flatten() else {
        return read_unless_given_file(call, 0);
    };
    filter_files(call, &parsed.operands, |call, input| output(call, &parsed, input))
}

/// Reads `files`, or else standard input, and prints what `output` makes of a single source.
pub(super) fn filter_files(
    call: &mut Call,
    files: &[Arg],
    output: impl FnOnce(&mut Call, &Text) -> Option<Text>,
) -> Outcome {
    let input = match files {
        _ if !call.wants_output() => None,
        [] => Some(call.stdin()),
        [file] if file.loose => None,
        [file] if file.is("-") => Some(call.stdin()),
        [file] => Some(call.read(file).unwrap_or_default()),
        _ => None,
    };
    read_input(call, files);
    produce(call, |call| {
        let input = input.filter(|input| spend_on(call, input))?;
        output(call, &input)
    })
}

/// Counts one pass over the text against the budget.
fn spend_on(call: &mut Call, text: &Text) -> bool {
    call.spend(text.most_len().unwrap_or(text.len()) / OUTPUT_BYTES_PER_STEP)
}

/// The stream's records, if it is known where each of them ends.
pub(super) fn records(stream: &Text, end: u8) -> Option<Vec<Item>> {
    Some(stream.records(end)).filter(|items| items.iter().all(|item| item.text.is_tame()))
}

/// Whether the stream's last record surely has its `end`.
fn is_terminated(stream: &Text, end: u8) -> bool {
    match stream.len().checked_sub(1).and_then(|last| stream.at(last)) {
        None => true,
        Some(Unit::Byte(byte)) => byte == end,
        Some(Unit::Hole(hole)) => matches!(hole, Hole::Records { trimmed: false, .. }),
    }
}

/// The byte that ends a record.
fn record_end(is_zero: bool) -> u8 {
    if is_zero { 0 } else { b'\n' }
}

fn line(text: impl Into<Text>) -> Text {
    text.into().plus("\n")
}

pub(super) fn number<T: std::str::FromStr>(text: &Text) -> Option<T> {
    text.as_str().filter(|_| text.is_number())?.parse().ok()
}

/// Whether the file may not be there to read.
fn may_be_unreadable(call: &mut Call, file: &Text) -> bool {
    !file.is("-") && call.kinds(file, Follow::Yes) != Kinds::FILE
}

/// Sorts the items as the program's locale does. If that order is not sure, they become loose.
pub(super) fn collate(call: &mut Call, mut items: Vec<Item>) -> Vec<Item> {
    let mut settings = ["LC_ALL", "LC_COLLATE", "LANG"].iter().filter_map(|name| call.env(name));
    let by_bytes = settings.find(|locale| !locale.is_empty()).is_none_or(|it| is_c_locale(&it));
    items.sort_unstable();
    let in_order = |pair: &[Item]| {
        let known = pair[0].text.known().zip(pair[1].text.known());
        known.is_some_and(|(a, b)| by_bytes || surely_in_order(a, b))
    };
    if items.windows(2).all(in_order) { items } else { Item::all_loose(items) }
}

fn is_c_locale(locale: &Text) -> bool {
    locale.is("C") || locale.is("POSIX") || locale.starts_with("C.")
}

/// Checks that `command` is worked out to print exactly what it does print in real bash. The output
/// becomes a file's name, which the audit then has to find in the answer.
#[cfg(test)]
#[track_caller]
fn check_prints(command: &str, expected: &str) {
    let name = format!("out/={}=", expected.replace('\n', "+").replace('/', "%"));
    let command =
        format!("x=$({command}; echo =); x=${{x//$'\\n'/+}}; touch \"out/=${{x//\\//%}}\"");
    crate::testing::check(&command, &format!("'{name}'"));
}
