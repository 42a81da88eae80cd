use super::{Dice, bash, conclude, text};
use crate::Context;
use crate::expansion::glob::{Globbing, expand, has_wildcard};
use crate::value::{Item, Truth};
use crate::view::{Cwd, View};

const TREE: &str = "mkdir -p a/a/b a/.h a.d B .h/a empty; touch x a/x a/a/x a/a/b/x.c a/.h/x a.d/x \
    B/X .h/x .x 'x*'; ln -s a link; ln -s ../B a/up; ln -s nowhere broken; ln -s x alias";

fn pattern(dice: &mut Dice) -> String {
    let names = [
        "*", "*", "*", "**", "**", "a", "x", "?", ".*", "[a-b]*", "*.?", "x\\*", "link", ".", "",
        "@(a|B)", "!(a)", "b*", "missing", "a/..", "X", "[.]*", "?(.)x",
    ];
    let rest = (0..dice.below(4)).map(|_| format!("/{}", dice.pick(&names))).collect::<String>();
    dice.pick(&names[..14]).to_owned() + &rest
}

/// Whether `real` is one of the lists that `items` stands for.
fn covers(items: &[Item], real: &[String]) -> bool {
    let sure: Vec<_> = items.iter().filter(|it| !it.loose).map(|it| it.text.to_string()).collect();
    let not_loose = |path: &&String| !items.iter().any(|it| it.loose && it.text.is(path));
    real.iter().filter(not_loose).eq(&sure)
}

#[test]
fn globs_cover_what_bash_finds() {
    let directory = tempfile::tempdir().unwrap();
    let mut dice = Dice::new(5);
    let case = |_| {
        let mut line = String::new();
        let [dotglob, globstar, nocase] = ["dotglob", "globstar", "nocaseglob"].map(|option| {
            let on = dice.below(2) == 0;
            line += &format!("shopt {} {option}; ", if on { "-s" } else { "-u" });
            if dice.below(8) == 0 { Truth::Maybe } else { on.into() }
        });
        let how =
            Globbing { dotglob, globstar, nocase, extglob: true, c_locale: true, old_dots: false };
        let pattern = pattern(&mut dice);
        (format!("{line}show {pattern}"), text(&pattern), how)
    };
    let cases: Vec<_> = (0..4000).map(case).filter(|it| has_wildcard(&it.1, true)).collect();
    let setup = format!("{TREE}; shopt -s extglob nullglob");
    let real = bash(directory.path(), &setup, cases.iter().map(|it| it.0.clone()));
    let context = Context::new(directory.path());
    let (mut wrong, mut exact) = (Vec::new(), 0);
    for ((line, pattern, how), real) in cases.iter().zip(real) {
        let Some(ours) = expand(&mut View::new(&context), &Cwd::Start, pattern, *how) else {
            assert!(line.contains("**") && line.contains("//"), "{line}");
            continue;
        };
        let agrees = covers(&ours.items, &real) && ours.found != real.is_empty().into();
        exact += usize::from(!real.is_empty() && ours.items.iter().all(|it| !it.loose));
        let shown: Vec<_> = ours
            .items
            .iter()
            .map(|it| format!("{}{}", it.text, if it.loose { "?" } else { "" }))
            .collect();
        wrong.extend(
            (!agrees).then(|| format!("{line}:\n  {}\n  {}", shown.join(" "), real.join(" "))),
        );
    }
    conclude(&wrong, exact, 1000);
}

#[test]
fn what_is_not_sure_is_loose() {
    let directory = tempfile::tempdir().unwrap();
    bash(directory.path(), TREE, std::iter::empty());
    let context = Context::new(directory.path());
    let items = |pattern, how| {
        expand(&mut View::new(&context), &Cwd::Start, &text(pattern), how).map(|it| it.items)
    };
    let plain = Globbing::default();
    assert_eq!(items("[aB]", plain), Some(vec![Item::loose("B"), Item::loose("a")]));
    assert_eq!(items("[ax]", plain), Some(vec![Item::sure("a"), Item::sure("x")]));
    assert_eq!(items("<N>.?", plain), Some(vec![Item::loose("a.d")]));
    assert_eq!(items("<A>*", plain), None);
    let old = items("a/.?", Globbing { old_dots: true, c_locale: true, ..plain });
    assert_eq!(old, Some(vec![Item::loose("a/.."), Item::sure("a/.h")]));
    let zsh = items("***/x.c", Globbing { globstar: Truth::Maybe, ..plain });
    assert_eq!(zsh, Some(vec![Item::loose("a/a/b/x.c"), Item::loose("link/a/b/x.c")]));
}
