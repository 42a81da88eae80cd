use super::{Dice, bash_anywhere, conclude, fits, text};
use crate::expansion::edits::{change_case, length, replace, slice, trim};
use crate::syntax::ReplacePlace;
use crate::value::{Syntax, Text};

/// An expansion of `v` with the pattern `p`, and our result for it.
fn edit(dice: &mut Dice, value: &Text, pattern: &Text) -> (String, Text) {
    let syntax = Syntax { extended: true, ignore_case: false };
    let (first, second) = (dice.below(2), dice.below(2));
    match dice.below(12) {
        0..4 => {
            let operator = ["#", "%"][first].repeat(second + 1);
            (format!("v{operator}$p"), trim(value, pattern, first == 1, second == 1, syntax))
        }
        4..8 => {
            use ReplacePlace::{All, End, First, Start};
            let (mark, place) = dice.pick(&[("", First), ("/", All), ("#", Start), ("%", End)]);
            let new = dice.pick(&["", "X", "X", "\\&", "<&>"]);
            (format!("v/{mark}$p/{new}"), replace(value, pattern, &new.into(), place, syntax))
        }
        8 => {
            let operator = [",", "^"][first].repeat(second + 1);
            (format!("v{operator}$p"), change_case(value, pattern, first == 1, second == 1))
        }
        9 if first == 0 => ("#v".to_owned(), length(value)),
        _ => {
            let (offset, count) = (dice.below(11) as i64 - 4, dice.below(9) as i64 - 3);
            match first {
                0 => (format!("v: {offset}"), slice(value, Some(offset), None)),
                _ => {
                    (format!("v: {offset}:{count}"), slice(value, Some(offset), Some(Some(count))))
                }
            }
        }
    }
}

#[test]
fn edits_cover_what_bash_makes() {
    let values = [
        "a", "a", "b", "B", ".", "/", "1", "*", "ab", "[", "]", "a", ".", "<N>", "<D>", "<A>", "é",
    ];
    let patterns = [
        "a",
        "a",
        "b",
        ".",
        "/",
        "1",
        "*",
        "*",
        "*",
        "?",
        "[ab]",
        "[!a]",
        "\\*",
        "[",
        "]",
        "+(a)",
        "?(b)",
        "!(a)",
        "@(a|ab)",
        "[[:upper:]]",
        "[!]]",
    ];
    let mut dice = Dice::new(3);
    let case = |_| {
        let (value, pattern) = (dice.string(&values, 5), dice.string(&patterns, 3));
        let (expansion, ours) = edit(&mut dice, &text(&value), &text(&pattern));
        let value = value.replace("<N>", dice.pick(&["a", "a.b", "B1"]));
        let value = value.replace("<D>", "11").replace("<A>", dice.pick(&["", "a/.b"]));
        (format!("v='{value}' p='{pattern}'; show \"${{{expansion}}}\""), ours)
    };
    let cases: Vec<_> = (0..20_000).map(case).collect();
    let real =
        bash_anywhere("shopt -s extglob; LC_ALL=C.UTF-8", cases.iter().map(|it| it.0.clone()));
    let (mut wrong, mut exact) = (Vec::new(), 0);
    for ((line, ours), real) in cases.iter().zip(real) {
        let agrees = real.first().map_or(*ours == Text::any(), |real| fits(ours, real));
        exact += usize::from(ours.known().is_some());
        wrong.extend((!agrees).then(|| format!("{line}: {ours:?}, not {real:?}")));
    }
    conclude(&wrong, exact, 10_000);
}

#[test]
fn what_is_known_of_a_value_survives() {
    let cut = |value, pattern, suffix, longest| {
        trim(&text(value), &text(pattern), suffix, longest, Syntax::default())
    };
    assert_eq!(cut("out/<N>.txt", ".txt", true, false), text("out/<N>"));
    assert_eq!(cut("out/<N>.txt", ".*", true, false), text("out/<N>"));
    assert_eq!(cut("out/<N>.txt", ".*", true, true), text("out/<A>"));
    assert_eq!(cut("out/<N>.txt", "/*", true, false), text("out"));
    assert_eq!(cut("<A>/<N>.txt", "*/", false, true), text("<N>.txt"));
    assert_eq!(cut("a/b", "<N>/", false, false), Text::any());
    let flat =
        replace(&text("a/<N>"), &text("/"), &text("_"), ReplacePlace::All, Syntax::default());
    assert_eq!(flat, text("a_<N>"));
    assert_eq!(slice(&text("<N>"), Some(0), Some(Some(7))), text("<N>"));
}
