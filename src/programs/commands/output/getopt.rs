//! What util-linux's `getopt` prints, for a script that then does `eval set -- "$words"`.

use Role::*;

use super::line;
use crate::programs::{Call, Options, meanings, roles};
use crate::value::Text;

roles! {
    enum Role {
        Letters,
        Names,
    }
}

const GETOPT: Options<Role> = Options::leading("-n --name=, -q --quiet").with(meanings! {
    "-o --options=" => Letters,
    "-l --long --longoptions=" => Names,
});

/// Nothing is worked out for arguments that are shortened or wrong.
pub(super) fn getopt(call: &mut Call) -> Option<Text> {
    let is_changed = ["GETOPT_COMPATIBLE", "POSIXLY_CORRECT"].map(|name| call.setting(name));
    if is_changed.iter().any(Option::is_some) || call.is_bsd() {
        return None;
    }

    let parsed = GETOPT.try_parse(call)?;
    let letters = parsed.value(Letters)?.as_str().filter(|all| !all.starts_with(['+', '-']))?;
    let lists = parsed.values(Names).map(|list| list.as_str()).collect::<Option<Vec<_>>>()?;
    let names: Vec<&str> =
        lists.iter().flat_map(|list| list.split([',', ' ', '\t', '\n'])).collect();
    let words = parsed.operands.iter().map(|word| word.as_str().filter(|_| !word.loose));
    let mut words = words.collect::<Option<Vec<_>>>()?.into_iter();

    let (mut options, mut operands) = (String::new(), String::new());
    while let Some(word) = words.next() {
        if word == "--" {
            operands.extend(words.by_ref().map(quoted));
        } else if let Some(long) = word.strip_prefix("--") {
            options += &long_option(long, &names, &mut words)?;
        } else if let Some(bundle) = word.strip_prefix('-').filter(|bundle| !bundle.is_empty()) {
            options += &short_options(bundle, letters, &mut words)?;
        } else {
            operands += &quoted(word);
        }
    }
    Some(line(format!("{options} --{operands}")))
}

fn long_option<'w>(
    word: &'w str,
    names: &[&str],
    rest: &mut impl Iterator<Item = &'w str>,
) -> Option<String> {
    let (name, attached) = word.split_once('=').map_or((word, None), |(a, b)| (a, Some(b)));
    let written = names.iter().find(|own| own.trim_end_matches(':') == name && !name.is_empty())?;

    let value = match (&written[name.len()..], attached) {
        ("", None) => String::new(),
        (":", None) => quoted(rest.next()?),
        (":" | "::", _) => quoted(attached.unwrap_or_default()),
        _ => return None,
    };
    Some(format!(" --{name}{value}"))
}

fn short_options<'w>(
    bundle: &'w str,
    letters: &str,
    rest: &mut impl Iterator<Item = &'w str>,
) -> Option<String> {
    let mut printed = String::new();
    for (at, letter) in bundle.char_indices() {
        let (_, after) = letters.split_once(letter).filter(|_| letter.is_ascii_alphanumeric())?;
        printed.extend([' ', '-', letter]);

        if after.starts_with(':') {
            let attached = &bundle[at + 1..];
            let is_next = attached.is_empty() && !after.starts_with("::");
            return Some(printed + &quoted(if is_next { rest.next()? } else { attached }));
        }
    }
    Some(printed)
}

fn quoted(word: &str) -> String {
    format!(" '{}'", word.replace('\'', r"'\''"))
}

#[test]
fn prints_the_options_first() {
    use super::check_prints;
    use crate::testing::check;

    check_prints(
        "getopt -o vo:c:: -l out:,all -l hue:: -- a -vob -c --out x --all --hue=y -- -v | tr \\' _",
        " -v -o _b_ -c __ --out _x_ --all --hue _y_ -- _a_ _-v_\n",
    );
    check("eval set -- \"$(getopt -o o: --long out: -- a\\'s --out b)\"; touch $2 $4", "\"a's\" b");
    check("eval set -- \"$(getopt -o o: --long out: -- --ou b)\"", "?code");
}
