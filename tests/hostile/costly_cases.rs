//! Requests that use much or all of the budget of work, each in another way. Only the benchmark
//! takes them, as they are slow in a debug build.

use std::fs::{self, File};

use super::cases::{after_writing, chained, doubled, python};
use super::harness::Expected::{Complete, Incomplete, Sound};
use super::harness::{Case, Project, Result, case};

/// Adds 100,000 files below `big`, and the 400,000 `lines`.
pub fn add_large_files(project: &Project) -> Result<()> {
    for directory in (0..100).map(|number| project.path.join(format!("big/d{number}"))) {
        fs::create_dir_all(&directory)?;
        (0..1000).try_for_each(|n| File::create(directory.join(format!("f{n}"))).map(drop))?;
    }
    let lines: String = (0..400_000).map(|number| format!("f{number}\n")).collect();
    Ok(fs::write(project.path.join("lines"), lines)?)
}

/// Repeats `body`, and then has a use for the loop's variable.
fn looped(name: &'static str, start: &str, body: &str) -> Case {
    let command = format!("{start} for i in {{1..40000}}; do {body}; done; touch $i");
    case(name, command, Sound(&["40000"]))
}

pub fn large_trees() -> Vec<Case> {
    const LAST: &[&str] = &["big/d99/f999"];
    let renames = r"find deep -depth -exec mv {} {}x \; ;".repeat(6);
    let walk = "for top, _, names in os.walk('big'):\n for n in names: os.remove(top + '/' + n)";
    vec![
        case("find / -delete", "find / -delete", Sound(&["a.txt"])),
        case("find / -exec", r"find / -type f -exec mv {} {}.b \;", Sound(&["a.txt.b"])),
        case("find / | xargs", "find / -type f | xargs grep -l a | xargs rm", Sound(&["a.txt"])),
        case("/**", "shopt -s globstar; rm /**/a.txt", Sound(&["a.txt"])),
        case(
            "forty * in a circle",
            format!("rm circle{}", "/*".repeat(40)),
            Sound(&["circle/file"]),
        ),
        case("six find -depth -exec mv", renames, Sound(&["deepx"])),
        case("mv of a tree of 100,000 files", "mv big new", Complete(&["big", "new"])),
        case("mv of it, then find", "mv big new; find new -name 'f*' -delete", Sound(&["new"])),
        case("mv of it, then a glob", "mv big new; rm new/*/*", Sound(&["new"])),
        case("mv of 100,000 files", "mv big/*/* out", Sound(LAST)),
        case("mv of them in a loop", "for f in big/*/*; do mv $f $f.b; done", Sound(LAST)),
        case("tar of them", "tar cf t big; tar xf t -C out", Sound(&["out/big/d99/f999"])),
        case("os.walk of them", python(walk), Sound(LAST)),
        case(
            "50,000 tests",
            format!("find big {}-delete", "-name a -o ".repeat(50_000)),
            Sound(LAST),
        ),
        case(
            "50,000 actions",
            format!("find big {}| xargs rm", "-print ".repeat(50_000)),
            Sound(LAST),
        ),
        // The budget has room for these.
        case("rm of 50,000 files", "rm big/d[5-9]?/*", Complete(LAST)),
        case(
            "sed -i on 10,000 files",
            r"find big/d9? -type f -exec sed -i 1d {} \;",
            Complete(LAST),
        ),
        case("a loop over 10,000 files", "for f in big/d9?/*; do mv $f $f.b; done", Complete(LAST)),
    ]
}

pub fn long_loops() -> Vec<Case> {
    let thrice = |body| {
        let heads = ["a", "b", "c"].map(|name| format!("for {name} in {{1..99}}; do "));
        format!("{}{body}; done; done; done", heads.concat())
    };
    let script = |start, piece: &str, end| format!("{start} '{}' {end}", piece.repeat(20_000));
    vec![
        case("three nested loops of touch", thrice("touch $a-$b-$c"), Sound(&["99-99-99"])),
        case("three nested loops of >>", thrice("echo x >> $a-$b-$c"), Sound(&["99-99-99"])),
        case("three nested loops of mv", thrice("mv f$a f$b"), Sound(&["f99"])),
        case(
            "read of 400,000 lines",
            "while read f; do touch $f; done <lines",
            Sound(&["f399999"]),
        ),
        case("xargs of 400,000 lines", "xargs touch < lines", Incomplete),
        looped("a loop of cat", "", "cat lines >> f$i"),
        looped("a loop of sort", "", "y=$(sort lines)"),
        looped("a loop of copies to one file", "", "cp f$i f"),
        looped("a loop of hard links", "", "ln a.txt f$i; echo > f$i"),
        looped("a loop of unknown names", "", "touch $i-$RANDOM"),
        looped("a loop of ls", "", "touch f$i; y=$(ls)"),
        looped("a loop of globs", "", "touch f$i; rm f*"),
        looped("a loop of deep paths", "", &format!("touch {}$i", "a/".repeat(2000))),
        looped("a loop of arithmetic", "x=x+x;", "y=$((x))"),
        looped("a loop of regular expressions", "", "y=$(echo a | grep -E '(a{99}){99}')"),
        looped("a loop of sed", "", &script("sed -i", "s/a/b/;", "a.txt")),
        looped("a loop of awk", "", &script("awk", "{print};", "a.txt")),
        looped("a loop of Perl", "", &script("perl -e", "print 1;", "")),
        looped("a loop of Python", "", &script("python3 -c", "a=1;", "")),
        looped("a loop of JavaScript", "", &script("node -e", "a=1;", "")),
    ]
}

pub fn large_values() -> Vec<Case> {
    let (large, words) = (doubled("a", 21), doubled("'a '", 20));
    vec![
        looped("2 MiB in each file", &large, r#"echo "$x" > f$i"#),
        looped("2 MiB edited", &large, "y=${x//a/b} y=${x^^} y=${#x}"),
        looped("2 MiB matched", &large, "[[ $x == *a*b || $x =~ a*b ]]"),
        looped("2 MiB read", &large, r#"read y <<< "$x""#),
        looped("4 MB of padding", "", "printf -v y %4000000s a"),
        looped("a million words", &words, ": $x"),
        case("four million operands", words + "touch $x $x $x $x", Sound(&["a"])),
        case("100,000 wrappers", "env ".repeat(100_000) + "rm a.txt", Sound(&["a.txt"])),
        case("4 MB of sed", format!("sed -i '{}' a.txt", "p;".repeat(2 << 20)), Sound(&["a.txt"])),
        case("8 MB of awk", format!("awk '{}' > x", "(".repeat(8 << 20)), Sound(&["x"])),
        case(
            "a here-document of 15 MB",
            format!("cat >x <<E\n{}\nE", "a".repeat(15 << 20)),
            Complete(&["x"]),
        ),
    ]
}

pub fn large_tasks() -> Vec<Case> {
    const X: &[&str] = &["x"];
    let make = |name, start: &str, rest: String| {
        case(name, after_writing("Makefile", &format!("{start}\n{rest}"), "make"), Sound(X))
    };
    let just = |name, start: &str, rest: String| {
        case(name, after_writing("justfile", &format!("{start}\n{rest}"), "just"), Sound(X))
    };
    let npm = |name, scripts: String| {
        let manifest = format!(r#"{{"scripts": {{{scripts} "s0": "touch x"}}}}"#);
        case(name, after_writing("package.json", &manifest, "npm run s40"), Sound(X))
    };

    let echoes = "x: ; touch x; echo $(A60)\nA0 = a";
    vec![
        make("200,000 rules", "x: ; touch x", chained(200_000, |a, b| format!("t{a}: t{b}"))),
        make(
            "200,000 variables",
            "x: ; touch x\nexport",
            chained(200_000, |a, _| format!("A{a} = a")),
        ),
        make(
            "a long prefix for each of 40,000 words",
            "x: ; touch x; echo $(addprefix $A,$A)",
            format!("A := {}", "a ".repeat(40_000)),
        ),
        make("a recipe of 200,000 lines", "x: ; touch x", "\ttrue\n".repeat(200_000)),
        make(
            "a variable that doubles",
            echoes,
            chained(60, |a, b| format!("A{a} = $(A{b}) $(A{b})")),
        ),
        make(
            "a value that doubles",
            echoes,
            chained(60, |a, b| format!("A{a} := $(A{b}) $(A{b})")),
        ),
        make(
            "500 rules that chain",
            "x: a.b ; touch x",
            chained(500, |a, _| format!("%.b: %{a}.b ; :")),
        ),
        make("make runs itself twice", "x: ; touch x; $(MAKE); $(MAKE) -j", String::new()),
        just(
            "recipes that double",
            "r: (r40 '')\nr0 a:\n touch x",
            chained(40, |a, b| format!("r{a} a: (r{b} a + '0') (r{b} a + '1')")),
        ),
        just(
            "a string that doubles",
            "r:\n touch x\na0 := 'a'",
            chained(60, |a, b| format!("a{a} := a{b} + a{b}")),
        ),
        npm(
            "package scripts that double",
            chained(40, |a, b| format!(r#""s{a}": "npm run s{b}; npm run s{b}","#)),
        ),
        npm(
            "100,000 package scripts",
            chained(100_000, |a, b| format!(r#""s{a}": "npm run s{b}","#)),
        ),
    ]
}
