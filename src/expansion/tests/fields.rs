use super::{Dice, bash_anywhere, conclude, text};
use crate::expansion::fields::split_line;
use crate::value::Text;

#[test]
fn lines_split_as_read_splits_them() {
    let pieces = ["a", "b", " ", " ", "\t", ":", ":", ",", "\\ ", "\\:", "\\\\", "\\a"];
    let mut dice = Dice::new(4);
    let case = |_| {
        let (line, ifs) =
            (dice.string(&pieces, 8), dice.pick(&[" \t\n", ":", ": ", ",:", "", "\t"]));
        let (count, raw) = (dice.below(4), dice.below(2) == 0);
        let names = ["-a all", "x", "x y", "x y z"][count];
        let shown = ["\"${all[@]}\"", "\"$x\"", "\"$x\" \"$y\"", "\"$x\" \"$y\" \"$z\""][count];
        let flag = if raw { "-r" } else { "" };
        let ours = split_line(&text(&line), ifs.as_bytes(), (count > 0).then_some(count), raw);
        (format!("IFS='{ifs}' read {flag} {names} <<< '{line}'; show {shown}"), ours)
    };
    let cases: Vec<_> = (0..6000).map(case).collect();
    let real = bash_anywhere("", cases.iter().map(|it| it.0.clone()));
    let (mut wrong, mut exact) = (Vec::new(), 0);
    for ((line, ours), real) in cases.iter().zip(real) {
        let Some(ours) = ours else { continue };
        let real: Vec<_> = real.into_iter().map(Text::from).collect();
        exact += 1;
        wrong.extend((*ours != real).then(|| format!("{line:?}: {ours:?}, not {real:?}")));
    }
    conclude(&wrong, exact, 5800);
}

#[test]
fn a_hole_must_not_hide_a_separator() {
    let split = |line, ifs: &str| split_line(&text(line), ifs.as_bytes(), Some(2), false);
    assert_eq!(split("<D> a/<N>", " "), Some(vec![text("<D>"), text("a/<N>")]));
    assert_eq!(split("<D>:a", ":"), Some(vec![text("<D>"), text("a")]));
    for (line, ifs) in [("<N>:a", ":"), ("<D>", "-"), ("<A>", " "), ("a\\", " ")] {
        assert_eq!(split(line, ifs), None, "{line}");
    }
}
