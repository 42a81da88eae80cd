//! ed, with a script that is known.
//!
//! When the address of `a`, `c` or `i` is not found, ed may go on and obey the text that follows.
//! So every line is read as a command.

use std::collections::BTreeSet;

use crate::programs::{Call, Options, Outcome, Program, Stop};
use crate::value::Text;

pub(in crate::programs) const PROGRAMS: &[Program] = &[Program {
    names: &["ed"],
    about: "`w` in a known script; `!` is unknown",
    options: Some(&OPTIONS),
    run: ed,
}];

const OPTIONS: Options = Options::standard(
    "-s --script, -q --quiet --silent, -E --extended-regexp, -G --traditional, -l --loose-exit-status, \
    -p --prompt=, -r --restricted, -v --verbose, --strip-trailing-cr, --unsafe-names, -h, -V",
);

fn ed(call: &mut Call) -> Outcome {
    let parsed = OPTIONS.parse(call)?;
    let mut files = Files::default();
    for operand in parsed.operands.iter().filter(|operand| !operand.is("-")) {
        if operand.starts_with("!") {
            call.report(runs_command());
        } else {
            files.current.insert(operand.text.clone());
        }
    }
    let script = call.stdin();
    let outcome = match script.known() {
        Some(script) => script.split(|&byte| byte == b'\n').try_for_each(|line| files.read(line)),
        None => Err(Stop::value("ed's script is only known at run time")),
    };
    if files.writes_current || outcome.is_err() {
        files.written.append(&mut files.current);
    }
    files.written.iter().for_each(|file| call.write(file));
    outcome
}

fn runs_command() -> Stop {
    Stop::code("ed may run a command with `!`")
}

#[derive(Default)]
struct Files {
    /// Each file that a bare `w` may mean.
    current: BTreeSet<Text>,
    writes_current: bool,
    written: BTreeSet<Text>,
}

impl Files {
    fn read(&mut self, mut line: &[u8]) -> Outcome {
        let (letter, rest) = loop {
            line = match line {
                [b'\'', _, rest @ ..] => rest,
                [delimiter @ (b'/' | b'?'), rest @ ..]
                | [b'g' | b'v' | b'G' | b'V', delimiter, rest @ ..] => {
                    let rest = after_pattern(rest, *delimiter);
                    rest.strip_prefix(b"I").unwrap_or(rest)
                }
                [byte, rest @ ..] if b"0123456789.$,;%+-^ \t".contains(byte) => rest,
                [letter, rest @ ..] => break (*letter, rest),
                [] => return Ok(()),
            };
        };
        let writes = match letter {
            b'!' => return Err(runs_command()),
            b'w' | b'W' => true,
            b'e' | b'E' | b'f' | b'r' => false,
            _ => return Ok(()),
        };
        let rest = if writes && matches!(rest, [b'q' | b'Q', ..]) { &rest[1..] } else { rest };
        // Unless a blank follows, it is a mistake; in the list of `g`, a backslash joins the next line.
        if rest.first().is_some_and(|byte| !byte.is_ascii_whitespace() && *byte != b'\\') {
            return Ok(());
        }
        match rest.trim_ascii_start() {
            [b'!', ..] => return Err(runs_command()),
            [] => self.writes_current |= writes,
            name if name.starts_with(b"~") || name.iter().any(|byte| b"\\\r".contains(byte)) => {
                return Err(Stop::code(
                    "versions of ed read a file's name in this script differently",
                ));
            }
            name => {
                self.written.extend(writes.then(|| name.into()));
                self.current.insert(name.into());
            }
        }
        Ok(())
    }
}

/// The rest of the line after a pattern, whose closing delimiter may be left out at the line's end.
fn after_pattern(mut rest: &[u8], delimiter: u8) -> &[u8] {
    loop {
        rest = match rest {
            [] => return rest,
            [byte, after @ ..] if *byte == delimiter => return after,
            [b'[', inside @ ..] => after_bracket(inside),
            [b'\\', _, after @ ..] | [_, after @ ..] => after,
        };
    }
}

fn after_bracket(inside: &[u8]) -> &[u8] {
    let inside = inside.strip_prefix(b"^").unwrap_or(inside);
    let mut rest = inside.strip_prefix(b"]").unwrap_or(inside);
    loop {
        rest = match rest {
            [] => return rest,
            [b']', after @ ..] => return after,
            [b'[', mark @ (b':' | b'.' | b'='), class @ ..] => {
                memchr::memmem::find(class, &[*mark, b']']).map_or(&[], |len| &class[len + 2..])
            }
            [_, after @ ..] => after,
        };
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::case;

    #[track_caller]
    fn check(script: &str, expected: &str) {
        case(&format!("ed -s a.txt <<'END'\n{script}\nEND")).analysis_only().check(expected);
    }

    #[test]
    fn writes_are_listed() {
        check(",p\nq", "");
        check("1a\nwhile true\n.\n,s/a/w x/\nwq", "a.txt");
        check("/[/]/,$w x\ng/foo/W y", "x y");
        check("e b.txt\nw", "a.txt b.txt");
    }

    #[test]
    fn text_may_be_obeyed() {
        check("/missing/a\nw x\n.", "x");
    }

    #[test]
    fn commands_are_unknown() {
        check("!touch x", "a.txt ?code");
        check("1r !touch x", "a.txt ?code");
    }
}
