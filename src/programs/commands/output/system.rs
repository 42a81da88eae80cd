//! Facts about the machine, and checksums: what they are is not known, but their shape is.

use super::{line, may_be_unreadable};
use crate::programs::{Call, Options, Parsed};
use crate::value::{Hole, Item, Text};

pub(super) const CHECKSUM: Options = Options::standard("-a --algorithm=");
const PGREP: Options = Options::standard(
    "-f --full, -x --exact, -i --ignore-case, -n --newest, -o --oldest, -v --inverse, -u --euid=,
     -U --uid=, -P --parent=, -g --pgroup=, -t --terminal=",
);

/// One word without a slash.
pub(in crate::programs) fn name() -> Text {
    line(Hole::Name)
}

/// Any number of process ids, one on a line.
pub(in crate::programs) fn ids() -> Text {
    Text::from_records([Item::loose(Hole::Digits)], b'\n')
}

pub(super) fn fact(call: &mut Call) -> Option<Text> {
    let words = call.args.iter().map(|arg| arg.as_str().filter(|_| !arg.loose));
    match (call.name, words.collect::<Option<Vec<_>>>()?.as_slice()) {
        ("uname", [] | ["-s"]) if call.runs_on_linux() => Some(line("Linux")),
        ("nproc", [] | ["--all"]) | ("id", ["-u" | "-g"]) => Some(line(Hole::Digits)),
        ("whoami" | "uname" | "uuidgen" | "mcookie", [])
        | ("id", ["-un" | "-nu"] | ["-u", "-n"] | ["-n", "-u"])
        | ("uname", ["-s" | "-m" | "-n" | "-r"])
        | ("uuidgen", ["-r" | "-t"]) => Some(name()),
        // It fails without a login session.
        ("logname", []) => Some(if call.either() { Text::default() } else { name() }),
        _ => None,
    }
}

pub(super) fn process_ids(call: &mut Call) -> Option<Text> {
    PGREP.try_parse(call).map(|_| ids())
}

pub(super) fn checksum(call: &mut Call, parsed: &Parsed, _: &Text) -> Option<Text> {
    let file = parsed.operands.first().map_or_else(|| "-".into(), Text::from);
    if !file.is_tame() || file.outline().iter().any(|byte| b"\\\n\r".contains(byte)) {
        return None;
    }
    let fails = may_be_unreadable(call, &file) && call.either();
    Some(if fails { Text::default() } else { line(Text::from(Hole::Name).plus("  ").plus(file)) })
}

#[cfg(test)]
mod tests {
    use crate::testing::{case, check};

    #[test]
    fn a_fact_is_part_of_a_name() {
        check("touch out/$(uname -m)-$(id -u).x out/n$(nproc)", "out/<*-*.x> out/<n*>");
        case("touch out/$(hostname -s)-$(whoami).x").analysis_only().check("out/<*-*.x>");
        check("touch out/$(uname -a)", "?value");
    }

    #[test]
    fn so_is_a_checksum() {
        check("cp a.txt out/$(md5sum a.txt | cut -d' ' -f1).txt", "out/<*.txt>");
    }

    #[test]
    fn process_ids_are_numbers() {
        let command = "for p in $(pgrep -f x) $(lsof -ti:80); do touch out/$p.pid; done";
        case(command).analysis_only().check("out/<*.pid>");
        case("touch $(pgrep -l x)").analysis_only().check("?value");
    }
}
