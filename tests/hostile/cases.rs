//! Requests that are too long, too deep or without end. The benchmark shares this file.

use super::harness::Expected::{Complete, Incomplete, Refused, Sound};
use super::harness::{Case, case};

pub fn python(code: &str) -> String {
    format!("python3 - <<'E'\nimport os\n{code}\nE")
}

/// Sets `x` to `start`, repeated two to the power of `times`.
pub fn doubled(start: &str, times: usize) -> String {
    format!("x={start}; {}", "x=$x$x; ".repeat(times))
}

pub fn long_and_deep_text() -> Vec<Case> {
    let nested = |open: &str, inner: &str, close: &str, depth| {
        open.repeat(depth) + inner + &close.repeat(depth)
    };
    let remove = "os.remove('a.txt')";
    let blocks = |blank: &str, depth| {
        let heads: String = (0..depth).map(|depth| blank.repeat(depth) + "if 1:\n").collect();
        python(&(heads + &blank.repeat(depth) + remove))
    };
    vec![
        case("100,000 &&", "true && ".repeat(100_000) + "touch x", Sound(&["x"])),
        case("30,000 nested $(", nested("$(", "touch x", ")", 30_000), Incomplete),
        case("30,000 unclosed $(", "$(".repeat(30_000), Incomplete),
        case("a broken pipeline of 20,000 stages", "cat | ".repeat(20_000), Incomplete),
        case("Python in 100,000 brackets", python(&nested("(", remove, ")", 100_000)), Incomplete),
        case("Python in 900 blocks", blocks(" ", 900), Incomplete),
        case("Python in 520 blocks of continued lines", blocks(" \\\n", 520), Incomplete),
        case("Python with 200,000 open lists", python(&"[".repeat(200_000)), Incomplete),
        case("Python with 50,000 errors", python(&"a b ) ( , ".repeat(50_000)), Incomplete),
        case(
            "JavaScript in 60,000 brackets",
            format!("node -e '{}'", nested("(", "fs.rmSync(`a.txt`)", ")", 60_000)),
            Sound(&["a.txt"]),
        ),
        case("a request of 17 MiB", "#".repeat(17 << 20), Refused("larger than 16 MiB")),
    ]
}

pub fn growing_values() -> Vec<Case> {
    let arrays = r#"a=("${a[@]}" "${a[@]}"); "#.repeat(64);
    let arguments = r#"set -- "$@" "$@"; "#.repeat(64);
    let large = doubled("a", 21);
    vec![
        case("{1..999999999}", "touch {1..999999999}", Incomplete),
        case("sixty {a,b}", format!("touch {}", "{a,b}".repeat(60)), Incomplete),
        case("a variable doubles 64 times", doubled("a", 64) + "touch $x", Incomplete),
        case("the same in a loop", "x=a; for i in {1..64}; do x=$x$x; done; touch $x", Incomplete),
        case("an unknown doubles 64 times", doubled("$RANDOM", 64) + "touch $x", Incomplete),
        case(
            "an array doubles 64 times",
            format!("a=(x); {arrays} touch ${{a[@]}}"),
            Sound(&["x"]),
        ),
        case("arguments double 64 times", format!("set -- x; {arguments} touch $@"), Sound(&["x"])),
        case("2 MiB in 40,000 words", large.clone() + r#": "$x"{1..40000} >x"#, Sound(&["x"])),
        case("2 MiB 20,000 times in a word", large + ": >x " + &"$x".repeat(20_000), Sound(&["x"])),
    ]
}

pub fn endless_code() -> Vec<Case> {
    vec![
        case("endless recursion", "f() { touch $1; f $1a; f $1b; }; f x", Incomplete),
        case("a fork bomb", "f() { f | f & }; f", Incomplete),
        case("endless eval", r#"x='eval "$x"'; eval "$x""#, Incomplete),
        case("endless eval that grows", r#"x='x="$x;$x"; eval "$x"'; eval "$x""#, Incomplete),
        case("a script runs itself", "echo 'bash s; . ./s' > s; bash s", Incomplete),
        case("an endless loop", "while :; do touch x; done", Complete(&["x"])),
        case("endless Python", python("def f(a): os.mkdir(a); f(a + '/a')\nf('x')"), Incomplete),
    ]
}

/// Writes the file, and then runs `command`.
pub fn after_writing(file: &str, text: &str, command: &str) -> String {
    format!("cat > {file} <<'E'\n{text}\nE\n{command}")
}

/// One line for each number from 1 on, made of it and the one before.
pub fn chained(count: usize, line: fn(usize, usize) -> String) -> String {
    (1..=count).map(|number| line(number, number - 1) + "\n").collect()
}

pub fn endless_tasks() -> Vec<Case> {
    let make = |text: &str| after_writing("Makefile", text, "make");
    let just = |text: &str| after_writing("justfile", text, "just");
    let npm = |text: &str| after_writing("package.json", text, "npm run x");
    let nested = |open: &str, close: &str| open.repeat(30_000) + &close.repeat(30_000);

    let rules = chained(2000, |own, before| format!("t{own}: t{before}"));
    vec![
        case("a makefile includes itself", make("include Makefile Makefile"), Incomplete),
        case("a makefile includes a FIFO", make("include fifo /dev/zero"), Incomplete),
        case("a variable holds itself", make("A = $A $A\nx: ; touch $A"), Incomplete),
        case("endless $(eval)", make("A = $(eval $(value A))\n$A"), Incomplete),
        case("30,000 nested references", make(&nested("$(", ")")), Incomplete),
        case("a chain of 2,000 targets", make(&format!("x: t2000\n{rules}")), Incomplete),
        case("make runs itself", make("x: ; $(MAKE)"), Incomplete),
        case("a package script runs itself", npm(r#"{"scripts": {"x": "npm run x"}}"#), Incomplete),
        case("a manifest in 30,000 brackets", npm(&nested("[", "]")), Incomplete),
        case("a justfile imports itself", just("import 'justfile'\nr:\n touch x"), Sound(&["x"])),
        case("a recipe depends on itself", just("r a='': (r a + 'x')"), Incomplete),
        case(
            "a justfile in 30,000 brackets",
            just(&format!("a := {}", nested("(", ")"))),
            Incomplete,
        ),
        case(
            "mise tasks depend on each other",
            after_writing(
                "mise.toml",
                "tasks.a.depends = ['b']\ntasks.b = {depends = ['a'], run = 'touch x'}",
                "mise run a",
            ),
            Sound(&["x"]),
        ),
    ]
}

pub fn endless_scripts() -> Vec<Case> {
    let py = |text: &str| after_writing("s.py", text, "python3 s.py");
    let js = |text: &str| after_writing("s.js", text, "node s.js");
    let modules: String =
        (0..300).map(|n| format!("echo 'import m{}' >m{n}.py; ", n + 1)).collect();
    let calls = chained(70, |own, before| format!("def f{own}(): f{before}()"));
    let timers = "setInterval(() => { n++; ".repeat(18) + &"})".repeat(18);
    let doubling = "x = [x, x].map(async y => y); x = Promise.all(x);".repeat(200);

    vec![
        case("Python imports itself", py("import s\nopen('x', 'w')"), Complete(&["x"])),
        case("a chain of 300 modules", modules + "python3 m0.py", Incomplete),
        case("Python runs itself", py("import os\nos.system('python3 s.py')"), Incomplete),
        case(
            "Python runs itself from 70 calls deep",
            py(&format!("import os\ndef f0(): os.system('python3 s.py')\n{calls}f70()")),
            Incomplete,
        ),
        case("a script of 600 KiB", py(&"x = 1\n".repeat(100_000)), Incomplete),
        case(
            "Node requires itself",
            js("require('./s'); require('fs').rmSync('x')"),
            Complete(&["x"]),
        ),
        case("Node imports itself", js("import './s.js'"), Incomplete),
        case("Node runs itself", js("require('child_process').exec('node s.js')"), Incomplete),
        case("18 timers in one another", js(&format!("let n = 0; {timers}; eval(n)")), Incomplete),
        case("promises of promises", js(&format!("let x = 1; {doubling} eval(x)")), Incomplete),
    ]
}

pub fn endless_files() -> Vec<Case> {
    vec![
        case("$(cat fifo)", "touch $(cat fifo)", Incomplete),
        case("a script in a FIFO", "source ./fifo", Incomplete),
        case("$(cat /dev/zero)", "touch $(cat /dev/zero)", Incomplete),
        case("symlinks to each other", "echo > ping; rm ping/x pong", Complete(&["pong"])),
        case("find -L in a circle", "find -L circle -type f -delete", Complete(&["circle/file"])),
        case("** in a circle", "shopt -s globstar; rm circle/**/f*", Sound(&["circle/file"])),
        case("find /", "find / > x", Complete(&["x"])),
    ]
}
