//! `stat` and `du`, in the forms that print one number. Scripts compute with those.

use Role::*;

use super::line;
use crate::programs::{Call, Options, meanings, roles};
use crate::value::{Hole, Text};

roles! {
    enum Role {
        Format,
        OnlyTotal,
    }
}

const GNU_STAT: Options<Role> = Options::standard("-L --dereference").with(meanings! {
    "-c --format=" => Format,
});
const BSD_STAT: Options<Role> = Options::leading("-L").with(meanings! {
    "-f=" => Format,
});
const DU: Options<Role> = Options::standard("-k, -m").with(meanings! {
    "-s --summarize" => OnlyTotal,
});

pub(super) fn stat(call: &mut Call) -> Option<Text> {
    let is_bsds = call.name == "stat" && call.is_bsds_own();
    let (options, numbers, refused) =
        if is_bsds { (BSD_STAT, b"zmacugi", "-c") } else { (GNU_STAT, b"sYXZugi", "-f%") };
    // Scripts try both forms.
    if call.args.first().is_some_and(|first| !first.loose && first.starts_with(refused)) {
        return Some(Text::default());
    }

    let parsed = options.try_parse(call)?;
    let ([b'%', letter], [file]) = (parsed.value(Format)?.known()?, &parsed.operands[..]) else {
        return None;
    };
    (numbers.contains(letter) && !file.loose).then(|| unless_it_fails(call, Hole::Digits.into()))
}

pub(super) fn du(call: &mut Call) -> Option<Text> {
    let parsed = DU.try_parse(call).filter(|parsed| parsed.has(OnlyTotal))?;
    let [path] = &parsed.operands[..] else { return None };
    let has_unit = ["DU_BLOCK_SIZE", "BLOCK_SIZE"].iter().any(|name| call.setting(name).is_some());

    // Versions differ on the slashes at its end.
    let is_plain = !path.loose && path.is_tame() && !path.ends_with("/") && !has_unit;
    is_plain.then(|| unless_it_fails(call, Text::from(Hole::Digits).plus("\t").plus(path)))
}

fn unless_it_fails(call: &mut Call, text: Text) -> Text {
    if call.either() { Text::default() } else { line(text) }
}

#[cfg(test)]
mod tests {
    use crate::Userland;
    use crate::testing::{case, check};

    #[test]
    fn a_size_is_a_number() {
        let either = "n=$(stat -c%s a.txt 2>/dev/null || stat -f%z a.txt); ((n > 3)) && rm a.txt";
        check(either, "a.txt");
        case(either).userland(Userland::Any).check("a.txt");
        check("[[ $(du -sk src | cut -f1) -gt 0 ]] && rm a.txt", "a.txt");
    }

    #[test]
    fn other_forms_are_not_followed() {
        for command in
            ["stat -c %n a.txt", "stat -f %z a.txt", "stat a.txt", "du src", "du -sh src"]
        {
            check(&format!("touch x$({command})"), "?value");
        }
    }
}
