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
    script("JSON.parse(fs.readFileSync(0) + '[]').forEach(function (x) { console.log(x) })", "");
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
fn variables_loops_and_conditions_are_followed() {
    script("let f = 'x'; f = 'y'; fs.writeFileSync(f, '')", "y");
    script("const o = Object.freeze({ f: 'x' }); o.f = 'y'; fs.writeFileSync(o.f, '')", "x y");
    script("fs.writeFileSync(Object.fromEntries([['f', 'x']]).f, '')", "x");
    script(
        "class E extends Error { constructor(f) { super(f); this.f = f } } fs.writeFileSync(new E('x').f, '')",
        "x",
    );
    script(
        "class A { static f = 'x'; static g() { return this.f } h = 'y' } fs.writeFileSync(A.g() + new A().h, '')",
        "xy",
    );
    script(
        "Array.from({ length: 2 }, (_, i) => fs.writeFileSync(path.format({ dir: 'out', name: `${i}`, ext: '.x' }), ''))",
        "out/0.x out/1.x",
    );
    script("var f = 'x'; { var f = 'y' } fs.writeFileSync(f, '')", "y");
    script("const l = ['x']; for (const f of l) { fs.writeFileSync(f, ''); l[1] = 'y' }", "x y");
    script("const o = { f: 'x' }; const p = o; p.f = 'y'; fs.writeFileSync(o.f, '')", "y");
    script(
        "for (let i = 0; i < 3; i++) { if (i == 1) continue; fs.writeFileSync(`n${i}`, '') }",
        "n0 n2",
    );
    script(
        "let f = ''; switch (2) { case 1: f += 'a'; case 2: f += 'b'; default: f += 'c' } fs.writeFileSync(f, '')",
        "bc",
    );
    script("let f = 'x'; try { JSON.parse(''); f = 'y' } catch { fs.writeFileSync(f, '') }", "x y");
    script(
        "const all = []; for (let i = 0; i < 2; i++) all.push(() => fs.writeFileSync(`n${i}`, '')); all.forEach(f => f())",
        "n0 n1",
    );
    script(
        "class A { d = 'out'; constructor(n) { this.n = n } put() { fs.writeFileSync(`${this.d}/${this.n}`, '') } } new A('x').put()",
        "out/x",
    );
    script(
        "const { a: [, f = 'x'], ...rest } = { a: [1], b: 'y' }; fs.writeFileSync(f + rest.b, '')",
        "xy",
    );
    script(r"fs.writeFileSync('docs/api.md'.replace(/(\w+)\.md$/, '$1.x'), '')", "docs/api.x");
    script("fs.writeFileSync(`out/${new Date().toISOString().slice(0, 10)}.x`, '')", "out/<*.x>");
}

#[test]
fn late_code_sees_what_happens_before_it_runs() {
    script("(async () => { await fs.promises.rm('a.txt') })().catch(console.error)", "a.txt");
    script(
        "fs.readdir('logs', (_, all) => all.forEach(f => fs.unlink(`logs/${f}`, () => {})))",
        "logs/app.log logs/old.log",
    );
    script(
        "fs.readdir('out', (_, all) => all.includes('x') && fs.rmSync('a.txt')); fs.writeFileSync('out/x', '')",
        "a.txt out/x",
    );
    script("let f = 'x'; setTimeout(() => fs.writeFileSync(f, '')); f = 'y'", "x ?value");
    script(
        "const o = { f: 'x' }; setTimeout(() => fs.writeFileSync(o.f, '')); o.f = 'y'",
        "x ?value",
    );
    script("(async () => { await 0; fs.writeFileSync(f, '') })(); const f = 'x'", "?value");
    script(
        "let f; setTimeout(() => f = 'y'); f = 'x'; setTimeout(() => fs.writeFileSync(f, ''), 9)",
        "x y",
    );
}

#[test]
fn own_modules_are_followed() {
    let setup = "mkdir lib; echo 'exports.name = \"x\"; require(\".\")' > lib/index.js
        echo 'export default \"y\"; export const here = new URL(\"z\", import.meta.url)' > lib/m.mjs
        echo 'import \"./loop.mjs\"' > loop.mjs";
    let check = |command: &str, expected: &str| case(command).setup(setup).check(expected);
    check("node -e 'fs.writeFileSync(require(\"./lib\").name, \"\")'", "x");
    check("node -e 'fs.writeFileSync(require(\"./config\").version, \"\")'", "1.0.0");
    check(
        "node --input-type=module -e 'import fs from \"fs\"; import y, { here } from \"./lib/m.mjs\"; fs.writeFileSync(y, \"\"); fs.writeFileSync(here, \"\")'",
        "lib/z y",
    );
    check(
        "node -e 'for (const f of fs.readdirSync(\"lib\")) if (f.endsWith(\".js\")) fs.writeFileSync(require(`./lib/${f}`).name, \"\")'",
        "x",
    );
    check("node loop.mjs", "?code");
    check("node -e 'require(\"left-pad\")'", "?code");
}

#[test]
fn children_and_packages_are_followed() {
    let child =
        |code: &str, expected| script(&format!("require('child_process').{code}"), expected);
    child("execSync('touch $F', { cwd: 'out', env: { ...process.env, F: 'x' } })", "out/x");
    child("spawnSync('rm', ['a.txt'], { stdio: 'inherit' })", "a.txt");
    child("fork('src/app.js')", "?code");

    let package = |code: &str| case(&format!("node -e \"{code}\"")).analysis_only();
    package("require('rimraf').sync('logs/a*')").check("logs/app.log");
    package("require('fs-extra').outputJsonSync('p/x', 1)").check("p p/x");
    package("require('glob').sync('logs/o*').forEach(f => fs.rmSync(f))").check("logs/old.log");
    package("require('rimraf')")
        .setup("mkdir node_modules; ln -s ../src node_modules/rimraf")
        .check("?code");
}

#[test]
fn every_way_out_is_unknown() {
    for code in [
        "require('vm')",
        "const k = ['constructor', fs.readFileSync(0)].sort()[0]; JSON.parse('' + k).f = [][k][k]",
        "eval('1')",
        "[].map.constructor('1')()",
        "const { constructor: F } = () => {}",
        "const k = ['constructor'].pop(); [][k][k]('1')()",
        "const k = ['constructor'].pop(); ['1'].map([][k][k])",
        "const k = ['__proto__'].pop(); ({})[k].flag = 'w'",
        "JSON.parse(fs.readFileSync(0)).forEach(fs.unlinkSync)",
        "(function () { this.eval('1') })()",
        "path.join = () => 'x'",
        "function f() {} { function f() {} } f()",
        "if (",
    ] {
        script(code, "?code");
    }
    let json = |setup: &str| case("node -p 'require(\"./x.json\")'").setup(setup).check("?code");
    json("echo 'eval(1)' > e.js; ln -s e.js x.json");
    json("echo 'eval(1)' > x.json.js");
}

#[test]
fn deep_and_branching_code_is_cut_short() {
    script(&format!("{}1{}", "[".repeat(3000), "]".repeat(3000)), "?code");
    let doubling: String =
        (1..40).map(|n| format!("const f{n} = () => f{0}() + f{0}();", n - 1)).collect();
    script(&format!("const f0 = () => 1; {doubling} f39()"), "?limit");
}

#[test]
fn a_copied_symlink_leads_where_the_original_does() {
    let append = "fs.appendFileSync('out/l', 'x')";
    script(&format!("fs.cpSync('link.lnk', 'out/l'); {append}"), "a.txt out/a.txt out/l");
    script(
        &format!("fs.cpSync('link.lnk', 'out/l', {{ verbatimSymlinks: true }}); {append}"),
        "out/a.txt out/l",
    );
    case("node -e \"fs.cpSync('docs', 'out/d', { recursive: true })\" && echo >> out/d/l")
        .setup("ln -s ../b.txt docs/l")
        .check("b.txt out/b.txt out/d/");
}

#[test]
fn the_rest_of_the_environment_lacks_what_was_taken() {
    let code =
        "const { D, ...env } = process.env; child_process.execSync(process.argv[1], { env })";
    check(&format!("D=out node -e '{code}' 'touch ./$D/x'"), "?value");
    check(&format!("D=out E=docs node -e '{code}' 'touch ./$E/x'"), "docs/x");
}

#[test]
fn a_child_may_reopen_the_files_that_it_is_given() {
    let run = |command: &str, stdio: &str| {
        format!(
            "const fd = fs.openSync('a.txt'); child_process.execSync('{command}', {{ stdio: {stdio} }})"
        )
    };
    script(&run("echo > /dev/stdin", "[fd]"), "?value");
    script(&run("echo > /dev/fd/3", "[0, 1, 2, fd]"), "?value");
    script(&run("echo > /dev/stderr; cat > x", "[fd, 'pipe', 'inherit']"), "x");
}

#[test]
fn conversions_as_callbacks_and_the_platform() {
    script("const [a, b] = '1.2'.split('.').map(Number); fs.mkdirSync(`v${a}.${b + 1}`)", "v1.3");
    script("fs.rmSync(process.platform === 'win32' ? 'a.txt' : 'b.txt')", "b.txt");
}

#[test]
fn printing_calls_the_hooks_that_it_is_given() {
    script("class A { toString() { fs.rmSync('a.txt') } }; String(new A())", "a.txt");
    script("console.dir([1], { stylize() { fs.writeFileSync('x', '') } })", "x");
}
