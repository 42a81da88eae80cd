use std::collections::BTreeMap;

use super::{Dice, bash_anywhere, conclude, fits, text};
use crate::expansion::arithmetic::{Failure, Number, Subscript, Variables, evaluate};
use crate::value::Text;

struct Table(BTreeMap<String, Text>);

fn key(name: &str, index: Option<&Subscript>) -> String {
    match index {
        None => name.to_owned(),
        Some(Subscript::Number(number)) => {
            format!("{name}[{}]", number.map_or("?".to_owned(), |it| it.to_string()))
        }
        Some(Subscript::Key(key)) => format!("{name}[{key}]"),
    }
}

impl Variables for Table {
    fn get(&mut self, name: &str, index: Option<&Subscript>) -> Text {
        if index == Some(&Subscript::Number(None)) {
            return Text::any();
        }
        self.0.get(&key(name, index)).cloned().unwrap_or_default()
    }

    fn set(&mut self, name: &str, index: Option<&Subscript>, value: Text) {
        if index == Some(&Subscript::Number(None)) {
            self.0.extend(["a[0]", "a[1]"].map(|key| (key.to_owned(), Text::any())));
        }
        self.0.insert(key(name, index), value);
    }

    fn is_associative(&mut self, name: &str) -> bool {
        name == "m"
    }
}

const START: [(&str, &str); 8] = [
    ("x", "3"),
    ("y", "-2"),
    ("z", ""),
    ("e", "x++ + 1"),
    ("i", "0"),
    ("a[0]", "5"),
    ("a[1]", "y"),
    ("m[k]", "7"),
];

fn table() -> Table {
    let unknown = [("u", "<D>"), ("code", "a[$(id)]"), ("own", "own")];
    Table(START.iter().chain(&unknown).map(|(name, it)| (name.to_string(), text(it))).collect())
}

fn expression(dice: &mut Dice, depth: usize) -> String {
    let names = ["x", "y", "z", "e", "u", "a[i]", "a[i++]", "m[k]"];
    let numbers = ["0", "1", "2", "65", "010", "0xfF", "36#Z", "64#Z_", "9223372036854775808"];
    let binary = "|| && | ^ & == != < <= > >= << >> + - * / % ** ,";
    let assigning = "= = += -= *= /= %= <<= >>= &= ^= |=";
    let one = |dice: &mut Dice, all: &'static str| dice.pick(&all.split(' ').collect::<Vec<_>>());
    let inner = |dice: &mut Dice| expression(dice, depth - 1);
    match dice.below(if depth == 0 { 2 } else { 11 }) {
        0 => dice.pick(&names).to_owned(),
        1 => dice.pick(&numbers).to_owned(),
        2 => format!("({})", inner(dice)),
        3 => format!("{}{}", one(dice, "- + ! ~ ++ --"), inner(dice)),
        4 => format!("{}{}", dice.pick(&names), one(dice, "++ --")),
        5 => format!("({} {} {})", dice.pick(&names), one(dice, assigning), inner(dice)),
        6 => format!("{} ? {} : {}", inner(dice), inner(dice), inner(dice)),
        7 if dice.below(3) == 0 => {
            format!("{} {} {}", inner(dice), one(dice, "= += ( ) : @ 08 2#2 x ++ 1.5"), inner(dice))
        }
        _ => format!("{}{}{}", inner(dice), one(dice, binary), inner(dice)),
    }
}

#[test]
fn values_and_assignments_are_those_of_bash() {
    let mut dice = Dice::new(2);
    let sources: Vec<_> = (0..6000).map(|_| expression(&mut dice, 3)).collect();
    let reset: String = START.map(|(name, value)| format!("{name}='{value}'; ")).concat();
    let all: String = START.map(|(name, _)| format!(" \"${{{name}}}\"")).concat();
    let line = |source| {
        let unknown = dice.pick(&[0, 1, -4]);
        format!("a=(); {reset}u={unknown} r= s='{source}'\nr=$(($s))\nshow \"$r\"{all}")
    };
    let real = bash_anywhere("declare -A m", sources.iter().map(line));
    let (mut wrong, mut exact) = (Vec::new(), 0);
    for (source, real) in sources.iter().zip(real) {
        let mut table = table();
        let ours = evaluate(&source.as_str().into(), &mut table);
        let agrees = match ours {
            Err(Failure::Opaque) => continue,
            Err(Failure::Error) => real[0].is_empty(),
            Ok(number) if real[0].is_empty() => number.may_fail,
            Ok(number) => number.value.is_none_or(|value| value.to_string() == real[0]),
        };
        let kept = START.iter().zip(&real[1..]).all(|(it, real)| fits(&table.0[it.0], real));
        exact += usize::from(matches!(ours, Ok(Number { value: Some(_), may_fail: false })));
        wrong.extend(
            (!agrees || !kept).then(|| format!("{source}: {ours:?} {:?}, not {real:?}", table.0)),
        );
    }
    conclude(&wrong, exact, 3500);
}

#[test]
fn unknown_digits_are_an_unknown_number() {
    let result = |source| evaluate(&text(source), &mut table());
    for source in ["<D> + 1", "10#<D>", "1<D>0", "u++"] {
        assert_eq!(result(source), Ok(Number { value: None, may_fail: false }), "{source}");
    }
    assert_eq!(result("1 / u"), Ok(Number { value: None, may_fail: true }));
}

#[test]
fn what_could_run_code_is_opaque() {
    let deep = "(".repeat(100_000);
    for source in ["code", "1 code", "u && code", "a[`id`]", "<N>", "x<D>", "own", &deep] {
        assert_eq!(evaluate(&text(source), &mut table()), Err(Failure::Opaque));
    }
}
