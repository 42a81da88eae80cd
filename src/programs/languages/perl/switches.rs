//! perl's switches. They bundle by rules of their own: `-0777pi.bak` is three.

use crate::programs::{Call, Outcome, Stop};
use crate::value::{Arg, Text};

/// Standard modules that only change how the code is compiled, or how text is encoded.
pub(super) const PRAGMAS: &[&str] = &["strict", "warnings", "utf8", "integer", "bytes"];

#[derive(Default)]
pub(super) struct Switches<'a> {
    /// The lines of `-e` and `-E`.
    pub code: Vec<Text>,
    /// The suffix of `-i`.
    pub in_place: Option<Text>,
    /// The code runs for each record of the operands.
    pub loops: bool,
    /// The arguments after the code or the script.
    pub operands: &'a [Arg],
}

impl<'a> Switches<'a> {
    pub fn read(call: &mut Call<'a, '_>) -> Outcome<Self> {
        let mut switches = Self { operands: call.args, ..Self::default() };
        while let Some((arg, rest)) = switches.operands.split_first() {
            if !arg.may_start_with_dash() || arg.is("-") {
                // If it is absent, switches go on after it.
                let mut after = rest.iter().skip_while(|it| it.loose && !it.may_start_with_dash());
                if arg.loose && after.next().is_some_and(|it| it.may_start_with_dash()) {
                    call.report(unknown_argument());
                }
                break;
            }
            switches.operands = rest;
            if arg.is("--") && !arg.loose {
                break;
            } else if arg.is("--version") || arg.is("--help") {
                return Err(Stop::Done);
            } else if arg.loose || !arg.starts_with("-") {
                call.report(unknown_argument());
            } else {
                match switches.bundle(arg) {
                    Err(stop @ Stop::Unknown(..)) => call.report(stop),
                    outcome => outcome?,
                }
            }
        }
        if switches.code.is_empty() {
            switches.operands = switches.operands.get(1..).unwrap_or_default();
        }
        Ok(switches)
    }

    fn bundle(&mut self, arg: &Arg) -> Outcome {
        let mut letters = &arg.prefix()[1..];
        while let Some(&letter) = letters.split_off_first() {
            let value = || arg.slice(arg.prefix().len() - letters.len()..arg.len());
            let count = |holds: fn(&u8) -> bool| letters.iter().take_while(|it| holds(it)).count();
            match letter {
                b'n' | b'p' | b'a' => self.loops = true,
                // Its digits are hexadecimal only if nothing else follows them.
                b'0' if letters.starts_with(b"x")
                    && letters[1..].iter().all(u8::is_ascii_hexdigit) =>
                {
                    break;
                }
                b'w' | b'W' | b'X' | b't' | b'T' | b'f' | b'g' | b'l' | b'0'..=b'7' => {}
                b'C' => letters = &letters[count(|it| b"0123456789IOESioDALa".contains(it))..],
                b'e' | b'E' => return self.add_code(value()),
                b'i' | b'F' | b'M' | b'm' => return self.take_value(letter, value()),
                b'v' | b'h' => return Err(Stop::Done),
                _ => {
                    let letter = letter.escape_ascii();
                    return Err(Stop::program(format!("perl: the switch -{letter} is not known")));
                }
            }
        }
        arg.known().map(drop).ok_or_else(unknown_argument)
    }

    fn add_code(&mut self, attached: Text) -> Outcome {
        if !attached.is_empty() {
            self.code.push(attached);
            return Ok(());
        }
        let next = self.operands.split_off_first().ok_or(Stop::Done)?;
        self.code.push(if next.loose { Text::any() } else { next.text.clone() });
        Ok(())
    }

    /// For the switches whose value is the rest of the word.
    fn take_value(&mut self, letter: u8, value: Text) -> Outcome {
        let refuse =
            |what| Err(Stop::code(format!("perl's -{}{value} {what}", char::from(letter))));
        if value.outline().iter().any(u8::is_ascii_whitespace) {
            // More switches or more code may follow the blank.
            return refuse("is not understood");
        }
        match (letter, value.as_str()) {
            (b'i', _) => self.in_place = Some(value),
            (_, None) => return Err(unknown_argument()),
            (b'F', Some(pattern)) => {
                self.loops = true;
                // A quoted pattern is pasted into the program.
                let is_code = pattern.starts_with(['/', '"', '\'']);
                let pasted = format!("split({pattern});");
                if is_code
                    && !super::code::check(pasted.as_bytes(), 0)
                        .is_ok_and(|usage| !usage.names_arguments)
                {
                    return refuse("is not known to be safe");
                }
            }
            (_, Some(module)) => {
                let is_layer = |layer| {
                    matches!(layer, ":std" | ":utf8" | ":locale" | ":encoding(UTF-8)" | "IO")
                };
                let layers = module.strip_prefix("open=");
                if !PRAGMAS.contains(&module)
                    && !layers.is_some_and(|it| it.split(',').all(is_layer))
                {
                    return refuse("loads a module");
                }
            }
        }
        Ok(())
    }
}

fn unknown_argument() -> Stop {
    Stop::value("perl gets an argument that is only known at run time")
}
