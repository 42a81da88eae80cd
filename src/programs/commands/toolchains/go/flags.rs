//! Options as Go's library reads them: whole words after one dash or two, and never a bundle.

use crate::programs::framework::getopt::Takes;
use crate::programs::{Call, Options, Outcome, Parsed, Stop};
use crate::value::Arg;

/// The table spells each option with one dash.
pub(super) fn parse_flags<R>(
    call: &mut Call,
    table: &Options<R>,
    args: &[Arg],
) -> Outcome<Parsed<R>> {
    let (mut words, mut rest) = (Vec::new(), args.iter());
    while let Some(arg) = rest.next() {
        if !arg.starts_with("-") {
            words.push(arg.clone());
            continue;
        }

        let flag = if arg.starts_with("--") { arg.slice(1..arg.len()) } else { arg.text.clone() };
        let name = flag.split(b'=').next().unwrap_or_default();
        let Some(entry) = name.known().filter(|_| !arg.loose).and_then(|name| table.find(name))
        else {
            return Err(Stop::program(format!("{}: the option {name} is not known", call.name)));
        };

        if entry.roles != 0 && entry.takes == Takes::Nothing && name.len() < flag.len() {
            return Err(Stop::program(format!(
                "{}: {name} is only known without a value",
                call.name
            )));
        }

        words.push(arg.with(&name));
        if entry.takes == Takes::Value {
            let attached =
                (name.len() < flag.len()).then(|| flag.slice(name.len() + 1..flag.len()));
            words.extend(attached.map(|value| arg.with(value)).or_else(|| rest.next().cloned()));
        }
    }
    table.parse_args(call, &words)
}
