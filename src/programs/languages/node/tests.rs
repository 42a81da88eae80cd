use crate::testing::{case, check};

#[track_caller]
fn script(code: &str, expected: &str) {
    check(
        &format!("node - <<'JS'\nconst fs = require('fs'), path = require('path');\n{code}\nJS"),
        expected,
    );
}

#[test]
fn code_comes_from_options_input_and_files() {
    check("node --version; node --check src/app.js; node src/app.js", "");
    check("node -p \"require('./config.json').version\"", "");
    check("node -e 'fs.writeFileSync(process.argv[1], \"\")' new", "new");
    check("F=new node -pe 'fs.writeFileSync(process.env.F, \"\")'", "new");
    check(
        "node --input-type=module -e 'import { rmSync as rm } from \"fs\"; rm(`a.txt`)'",
        "a.txt",
    );
    check(
        "echo 'require(\"fs\").writeFileSync(__dirname + \"/\" + process.argv[2], \"\")' > out/s.js; node out/s.js x",
        "out/s.js out/x",
    );
    check("node missing.js", "?code");
    check("node -p -- src/app.js", "?program");
    check("node -r ./src/app.js -e 1", "?program");
    check("node -p 1 -r ./src/app.js", "?program");
    check("NODE_OPTIONS='-r ./src/app.js' node -e 1", "?code");
}

#[test]
fn reading_and_printing_is_complete() {
    script("let s = ''; process.stdin.on('data', d => s += d).on('end', () => console.log(s))", "");
    script(
        "const n = {}; for (const k of fs.readdirSync('.')) n[k] = (n[k] || 0) + 1; console.log(n)",
        "",
    );
    script(
        "function walk(d) { fs.readdirSync(d).forEach(f => { const p = path.join(d, f); if (fs.statSync(p).isDirectory()) walk(p) }) } walk('src')",
        "",
    );
}

#[test]
fn descriptors_and_streams_are_listed_when_opened() {
    script("const fd = fs.openSync('x', 'w'); fs.writeSync(fd, 'a'); fs.closeSync(fd)", "x");
    script("fs.readSync(fs.openSync('a.txt', 'r'), Buffer.alloc(1))", "");
    script("const s = fs.createWriteStream('x', { flags: 'a' }); s.write('a'); s.end()", "x");
    script("fs.createWriteStream('x').end().path = 'y'", "x ?code");
}

#[test]
fn paths_are_followed() {
    script("fs.writeFileSync(path.basename('docs/api.md', '.md') + '.x', '')", "api.x");
    script("fs.writeFileSync(process.env.NO_SUCH_NAME || 'x', '')", "x");
    script(
        "const put = (n, d = 'out') => fs.writeFileSync(`${d}/${n}`, ''); put('x'); put('y', 'src')",
        "out/x src/y",
    );
    script(
        "for (const [f, t] of Object.entries({ x: '1', y: '2' })) fs.writeFileSync(f, t)",
        "x y",
    );
    script(
        "for (const f of fs.readdirSync('src')) { if (!f.endsWith('.py')) continue; fs.unlinkSync(path.join('src', f)) }",
        "src/main.py src/util.py",
    );
    script("fs.writeFileSync(path.join('liblink', '..', 'x'), '')", "x");
    script(
        "fs.rmSync('build', { recursive: true }); fs.mkdirSync('p/q', { recursive: true })",
        "build/ p p/q",
    );
    script(
        "const a = 'x'; function g(h = () => a) { const a = 'y'; fs.writeFileSync(h(), '') } g()",
        "x",
    );
    script("fs.readFileSync('a.txt', { flag: 'w+' })", "a.txt");
    script("const f = 'x'; { const f = 'y'; fs.writeFileSync(f, '') }", "y");
    script(
        "setTimeout(() => fs.writeFileSync('x', ''), 1); fs.renameSync('link.lnk', 'x')",
        "x link.lnk a.txt",
    );
}

#[test]
fn what_may_change_is_not_followed() {
    for code in [
        "let f = 'x'; f = 'y'; fs.writeFileSync(f, '')",
        "const l = ['x']; for (const f of l) { fs.writeFileSync(f, ''); l[1] = 'y' }",
        "const o = { f: 'x' }; const p = o; p.f = 'y'; fs.writeFileSync(o.f, '')",
        "var f = 'x'; { var f = 'y' } fs.writeFileSync(f, '')",
        "process.argv.push('y'); fs.writeFileSync(process.argv[2] || 'x', '')",
    ] {
        script(code, "?value");
    }
}

#[test]
fn every_way_out_is_unknown() {
    for code in [
        "require('child_process')",
        "child_process.execSync('true')",
        "eval('1')",
        "[].map.constructor('1')()",
        "const { constructor: F } = () => {}",
        "const k = ['constructor'].pop(); [][k][k]('1')()",
        "const k = ['constructor'].pop(); ['1'].map([][k][k])",
        "const k = ['__proto__'].pop(); ({})[k].flag = 'w'",
        "['a.txt'].reverse().forEach(fs.unlinkSync)",
        "const o = { fs }",
        "(function () { this.x })()",
        "path.join = () => 'x'",
        "if (",
    ] {
        script(code, "?code");
    }
    case("node -p 'require(\"./x.json\")'").setup("ln -s src/app.js x.json").check("?code");
    case("node -p 'require(\"./x.json\")'").setup("touch x.json.js").check("?code");
}

#[test]
fn deep_and_branching_code_is_cut_short() {
    script(&format!("{}1{}", "[".repeat(3000), "]".repeat(3000)), "?code");
    let doubling: String =
        (1..40).map(|n| format!("const f{n} = () => f{0}() + f{0}();", n - 1)).collect();
    script(&format!("const f0 = () => 1; {doubling} f39()"), "?code");
}
