use super::{Dice, bash_anywhere, conclude};
use crate::expansion::braces::{Braces, Ranges, expand};
use crate::syntax::{CommandKind, Part, Word, parse};

fn word(source: &str) -> Word {
    let script = parse(format!(": {source}").as_bytes());
    let CommandKind::Simple { words, .. } = &script.list[0].first.stages[0].kind else { panic!() };
    words[1].clone()
}

fn spell(parts: &[Part]) -> String {
    assert!(!parts.windows(2).any(|pair| matches!(pair, [Part::Bare(_), Part::Bare(_)])));
    let spell_one = |part: &Part| match part {
        Part::Bare(bytes) | Part::Quoted(bytes) => String::from_utf8(bytes.to_vec()).unwrap(),
        Part::DoubleQuoted(parts) => spell(parts),
        Part::Parameter(it) if it.name == "v" => "V".to_owned(),
        Part::Parameter(it) if it.name == "va" => "VA".to_owned(),
        _ => String::new(),
    };
    parts.iter().map(spell_one).collect()
}

#[test]
fn braces_expand_as_in_bash() {
    let pieces = [
        "{",
        "{",
        "{",
        "}",
        "}",
        "}",
        ",",
        ",",
        "..",
        "a",
        "c",
        "1",
        "03",
        "-2",
        ".",
        "{a,b}",
        "{1..3}",
        "{,}",
        "{}",
        "','",
        "\\}",
        "\"{\"",
        "\\ ",
        "$v",
        "${v}",
        "{e..a..2}",
        "{-03..2..2}",
        "{+1..03}",
        "{3..1..0}",
        "{1..7..-3}",
        "{-0..1}",
    ];
    let mut dice = Dice::new(1);
    let sources: Vec<_> = (0..6000).map(|_| dice.string(&pieces, 6) + dice.pick(&pieces)).collect();
    let real = bash_anywhere("v=V va=VA", sources.iter().map(|it| format!("show {it}")));
    let (mut wrong, mut exact) = (Vec::new(), 0);
    for (source, real) in sources.iter().zip(real) {
        let words = match expand(&word(source), Ranges::Current) {
            Braces::Unchanged => vec![word(source)],
            Braces::Words(words) => words,
            Braces::TooMany | Braces::Unsure => continue,
        };
        let ours: Vec<_> =
            words.iter().map(|it| spell(&it.parts)).filter(|it| !it.is_empty()).collect();
        exact += 1;
        wrong.extend((ours != real).then(|| format!("{source}: {ours:?}, not {real:?}")));
    }
    conclude(&wrong, exact, 5800);
}

#[test]
fn what_becomes_new_syntax_is_unsure() {
    for source in ["{$,}x", "{Z..a}", "{1..$n}", "{a..','}", "{a,$}{b}"] {
        assert!(matches!(expand(&word(source), Ranges::Current), Braces::Unsure), "{source}");
    }
}

#[test]
fn size_is_counted_before_anything_is_built() {
    let nested = "{a,".repeat(5000) + &"}".repeat(5000);
    let long = "x".repeat(1000) + "{1..9000}";
    for source in ["{1..99999999999}", &"{a,b}".repeat(200), &nested, &long] {
        assert!(matches!(expand(&word(source), Ranges::Current), Braces::TooMany));
    }
}
