use crate::testing::{case, check};

#[track_caller]
fn script(code: &str, expected: &str) {
    let imports = "import glob, json, os, re, shutil, subprocess, sys\nfrom pathlib import Path";
    check(&format!("python3 - <<'PY'\n{imports}\n{code}\nPY"), expected);
}

#[test]
fn a_start_up_file_that_the_command_writes_may_run() {
    check("echo 'import x' >out/a.pth; python3 -c pass", "out/a.pth ?code");
}

#[test]
fn code_comes_from_anywhere() {
    check("python3 -Bc \"open('x', 'w')\"", "x");
    check("python3 -u - b.txt <<< 'import sys; open(sys.argv[1], \"a\")'", "b.txt");
    check("echo 'open(__file__ + \".x\", \"w\")' > s.py; python3 s.py", "s.py s.py.x");
    check("printf 'if 1:\\r\\n\\topen(\"x\", \"w\")\\r\\n' | python3", "x");
    check("python3 -m json.tool --indent 2 config.json x; python3 --version", "x");
    check("python3 -m pytest", "?program");
    check("python3 -i -c 1", "?program");
    check("python3 missing.py", "?code");
}

#[test]
fn reading_and_printing_is_complete() {
    script(
        "def show(node, depth=0):
    if isinstance(node, dict):
        for key, value in sorted(node.items(), key=lambda it: it[0].lower()):
            print(f'{key!r:>{depth + 9}}', type(value).__name__, *map(str, node))
            show(value, depth + 1)
try:
    show(json.load(open('config.json')))
except (KeyError, ValueError) as error:
    sys.exit(str(error)[:80].replace('a', 'b'))
print(sum(len(p.read_text()) for p in Path('.').rglob('*.md') if p.is_file()))",
        "",
    );
}

#[test]
fn paths_are_followed() {
    script(
        "def edit(p, end='.x'):\n  open(p + end, 'w')\nedit('a'); edit(end='.y', p='b')",
        "a.x b.y",
    );
    script(
        "for k, v in {'a': 1, 'b': 2}.items(): Path('out', f'{k}{v:02d}').touch()",
        "out/a01 out/b02",
    );
    script("for i in range(2): open('%s-%d' % ('n', i), 'w')", "n-0 n-1");
    script("n = 0\nwhile n < 3:\n  n += 1\n  open(f'out/{n}.x', 'w')", "out/1.x out/2.x out/3.x");
    script(
        "os.chdir('docs'); Path('api.md').rename(Path('api.md').with_suffix('.x'))",
        "docs/api.md docs/api.x",
    );
    script(
        "import configparser
c = configparser.ConfigParser(); c.read('x.ini'); c.add_section('a'); c.set('a', 'b', 'c')
c['a']['d'] = 'e'; print(dir(c), c.sections()); c.write(open('x.ini', 'w'))",
        "x.ini",
    );
    script("shutil.copy('a.txt', 'out'); shutil.rmtree('build')", "out/a.txt build/");
    script("subprocess.run(['rm', 'api.md'], cwd='docs'); os.system('touch x')", "docs/api.md x");
}

#[test]
fn directories_are_listed() {
    script("for d in glob.glob('src/*/'): open(d + 'x', 'w')", "src/lib/x");
    script("for f in glob.glob('src/**/c*.py', recursive=True): os.remove(f)", "src/lib/core.py");
    script("[p.unlink() for p in Path('logs').iterdir() if p.stem != 'app']", "logs/old.log");
    script(
        "for root, dirs, files in os.walk('src'):
  for name in files:
    if name.endswith('.js'): os.remove(os.path.join(root, name))",
        "src/app.js",
    );
    script(
        "all = Path('out').glob('*/y'); os.mkdir('out/d'); open('out/d/y', 'w')\nfor p in all: p.rename('z')",
        "out/d out/d/y z",
    );
}

#[test]
fn every_way_through_is_covered() {
    script("p = 'x'\ntry:\n  p = 'y'; int('z'); p = 'z'\nexcept ValueError: open(p, 'w')", "x y z");
    script(
        "p = 'x'\ndef f():\n  global p\n  try: return\n  finally: p = 'y'\nf(); open(p, 'w')",
        "x y",
    );
    script("a = ['x']; b = a\nfor p in a:\n  open(p, 'w')\n  if p == 'x': b.append('y')", "x y");
    script(
        "def f(all=[]):\n  all.append('x')\n  return all\nf().append('y'); open(f()[1], 'w')",
        "y",
    );
    script("o = open\nif len(sys.argv) > 5: o = print\no('x', 'w')", "x");
}

#[test]
fn nothing_travels_unseen() {
    for code in [
        "d = json.loads('{}' * 1); d['p'] = Path('a.txt'); d['p'].replace('x')",
        "d = json.loads('{}' * 1); d['p'] = Path; d['p'].replace(Path('a.txt'), 'x')",
        "d = json.loads('{}' * 1); d['p'] = Path('x'); list(map(d['p'].open, 'w'))",
        "if len(sys.argv) > 5: eval = print\neval('1')",
        "().__class__.__base__",
        "getattr(os, input())('a.txt')",
        "os.environ['PATH'] = '.'",
        "class A:\n  def __del__(self): open('x', 'w')",
        "import sqlite3; sqlite3.connect(':memory:').execute('attach \"x\" as x')",
        "x: open('x', 'w') = 1",
        "\u{ff4f}pen('x', 'w')",
    ] {
        script(code, "?code");
    }
    script(
        "a = ['y', 'x']; z = zip(a, ['1', '2']); a.sort()\nfor p, q in z: open(p + q, 'w')",
        "?value",
    );
    script(
        "a = ['x', 'y']\nfor i, p in enumerate(a): open(f'{p}{i}', 'w'); a.reverse()",
        "x0 y1 ?value",
    );
    script("a = ['x']; json.loads('[]' * 1).append(a); open(a[0], 'w')", "?value");
    script("p = 'x'\nfor q in (p for _ in 'ab'): p = 'y'; open(q, 'w')", "x ?value");
    script("later = (open(p, 'w') for p in ['x']); os.chdir('out'); list(later)", "x ?value");
    script(
        "f = print; later = map(lambda p: f(p), ['a.txt']); f = os.remove; list(later)",
        "?code",
    );
    script("open('x', 'w'); import ctypes", "x ?code");
    script(&format!("x = {}1{}", "(".repeat(5000), ")".repeat(5000)), "?code");
    check("python3 <<< $'# coding: utf-7\\n#+AAo-open(\"x\", \"w\")'", "?code");
}

#[test]
fn callbacks_and_generators_may_change_files() {
    script("list(map(os.remove, ['a.txt']))", "a.txt");
    script(
        "open('.'.join(map(str, (1, 2))) + ''.join(c for c in 'aB' if c.isupper()), 'w')",
        "1.2B",
    );
    script("import functools; functools.partial(open, 'x', mode='r')(mode='w')", "x");
    script("def names():\n  yield 'x'\n  yield from ['y']\nfor p in names(): open(p, 'w')", "x y");
    script(
        "def clean(d):\n  for p in d.iterdir():\n    if p.is_dir(): clean(p)\n    elif p.name == 'core.py': p.unlink()\nclean(Path('src'))",
        "src/lib/core.py",
    );
}

#[test]
fn containers_are_edited_exactly_where_that_is_sure() {
    script("c = ['touch']; c += ['x']; c.append('y'); c.pop(); subprocess.run(c)", "x");
    script("d = {'p': 'x'}; e = d; e['p'] = 'y'; open(d['p'], 'w')", "y");
    script("d = {'p': 'x'}\nif os.path.exists('z'): d['p'] = 'y'\nopen(d['p'], 'w')", "x y");
    script(
        "d = {'p': 'x'}\ntry: int('z'); d['p'] = 'y'\nexcept ValueError: open(d['p'], 'w')",
        "x y",
    );
    script(
        "a, b = {'p': 'x'}, {'p': 'y'}\n(a if os.path.exists('z') else b)['p'] = 'z'; open(a['p'], 'w')",
        "x z",
    );
}

#[test]
fn a_walk_can_be_pruned() {
    let walk = |pruning: &str, expected| {
        let body = "for f in files:\n    if f.endswith('e.py'): os.remove(f'{top}/{f}')";
        script(
            &format!("for top, dirs, files in os.walk('src'):\n  {pruning}\n  {body}"),
            expected,
        );
    };
    walk("dirs[:] = [d for d in dirs if d != 'lib']", "");
    walk("if os.path.exists('z'): dirs[:] = []", "src/lib/core.py");
    walk("old = list(dirs); dirs[:] = []; dirs.extend(old)", "src/lib/core.py");
}

#[test]
fn own_modules_are_followed() {
    let setup = "mkdir -p p/q; touch p/__init__.py; echo 'N = \"x\"' > p/q/names.py
        echo 'from .q import names; open(names.N, \"w\")' > p/__main__.py
        echo 'import loop; open(__name__, \"w\")' > loop.py";
    let check = |command: &str, expected: &str| case(command).setup(setup).check(expected);
    check("python3 -Bm p", "x");
    check("python3 -Bc 'import p.q.names; open(p.q.names.N, \"w\")'", "x");
    check("python3 -Bc 'from p.q.names import *; open(N, \"w\")'", "x");
    check("python3 -B loop.py", "__main__ loop");
    check(
        "python3 -Bc 'import sys; sys.path.insert(0, \"p/q\"); from names import N; open(N, \"w\")'",
        "x",
    );
    // A bare directory gives way to an installed package.
    check("python3 -c 'import docs'", "?code");
    check("python3 -m build", "?program");
    check("touch loop.abi3.so; python3 -c 'import loop'", "loop loop.abi3.so ?code");
}

#[test]
fn arguments_are_parsed() {
    let code = "import argparse, pathlib
p = argparse.ArgumentParser()
p.add_argument('-n', '--dry-run', action='store_true')
make = p.add_subparsers(dest='command').add_parser('make')
make.add_argument('names', nargs='+')
make.add_argument('--into', type=pathlib.Path, default='out')
args = p.parse_args()
for name in args.names:
  if not args.dry_run: (args.into / name).touch()";
    let run =
        |args: &str, expected| check(&format!("python3 - {args} <<'PY'\n{code}\nPY"), expected);
    run("make x y", "out/x out/y");
    run("make --into=src x", "src/x");
    run("-n make x", "");
    run("-nn make x", "");
    run("make --in src x", "?code");
}

#[test]
fn classes_are_followed() {
    script(
        "from dataclasses import dataclass
@dataclass
class Page:
  name: str
  ending: str = '.html'
  @property
  def file(self): return self.name + self.ending
class Site:
  def __init__(self, root): self.root = Path(root)
  def add(self, page): (self.root / page.file).touch()
Site('out').add(Page('x'))",
        "out/x.html",
    );
}

#[test]
fn other_kinds_of_class_are_followed() {
    script(
        "class A:\n  def f(self, p): open(p, 'w')\nclass B(A):\n  def f(self, p): super().f(p + 'y')\nB().f('x')",
        "xy",
    );
    script(
        "class E(OSError):\n  def __init__(self): super().__init__('e'); open('x', 'w')\ntry: raise E\nexcept E: pass",
        "x",
    );
    script(
        "import collections; a = collections.namedtuple('A', 'p q')('x', q='y'); open(a.p + a[1], 'w')",
        "xy",
    );
    script("import enum\nclass M(enum.Enum):\n  A = 'x'\n  B = 'y'\nopen(M.B.value, 'w')", "y");
    script("def f(*t):\n  u = t; t += ('y',); open(u[-1], 'w')\nf('x')", "x y");
}

#[test]
fn threads_and_context_managers_run_at_any_time() {
    script(
        "from concurrent.futures import ThreadPoolExecutor as Pool\nwith Pool() as pool: pool.map(os.remove, ['a.txt'])",
        "a.txt",
    );
    script(
        "import contextlib\n@contextlib.contextmanager\ndef inside(d):\n  os.chdir(d)\n  yield 'x'\nwith inside('out') as p: open(p, 'w')",
        "out/x x",
    );
}

#[test]
fn names_come_from_files_patterns_and_the_clock() {
    script("v = json.load(open('config.json'))['version']; open(f'out/{v}', 'w')", "out/1.0.0");
    script("f = open('config.json'); f.readline(); open(f.read(), 'w')", "?value");
    script(r"open(re.sub(r'(\w+)\.md$', r'\1.x', 'docs/api.md'), 'w')", "docs/api.x");
    case("python3 -c 'import csv\nfor r in csv.DictReader(open(\"t\")): open(r[\"n\"], \"w\")'")
        .setup("printf 'n,m\\nx,1\\n' > t")
        .check("x");
    script("import time; open(time.strftime('out/%Y.x'), 'w')", "out/<*.x>");
}

#[test]
fn databases_archives_and_logs_are_listed() {
    script(
        "import sqlite3; sqlite3.connect('x').execute('create table t(a)')",
        "x x-journal x-shm x-wal",
    );
    script("import tarfile; tarfile.open('x.tgz', 'w:gz').close()", "x.tgz");
    script("shutil.make_archive('new/x', 'zip', 'docs')", "new new/x.zip");
    script("import xml.etree.ElementTree as E; E.ElementTree(E.Element('a')).write('x')", "x");
    script("import zipfile; zipfile.ZipFile('x.zip').extractall('new')", "new/");
    script("os.system(f'touch out/{os.getpid()}.x')", "out/<*.x>");
    script("shutil.rmtree('logs', onerror=lambda again, p, _: again(p))", "logs/");
    script("import argparse; argparse.FileType('w')('x')", "x");
    script(
        "import itertools\nfor p in itertools.chain(['x'], Path('logs').glob('o*')): open(p, 'w')",
        "logs/old.log x",
    );
    script("import logging; logging.basicConfig(filename='x')", "x");
    script("import fileinput; list(fileinput.input('a.txt', inplace=True))", "a.txt a.txt.bak");
    script("subprocess.run('touch $F', shell=True, env={**os.environ, 'F': 'x'})", "x");
}

#[test]
fn doubling_values_stay_small() {
    script(
        &format!("f = 0\n{}json.loads('[]' * 1).append(f)", "f = lambda a=f, b=f: 1\n".repeat(60)),
        "",
    );
    let tuples = format!("python3 -c 's = (1,)\n{}'", "s = (*s, *s)\n".repeat(60));
    let analysis = crate::analyze(&tuples, &crate::Context::new("/"));
    assert!(!analysis.is_complete());
}

#[test]
fn python_may_be_version_two() {
    check("python3 -c 'print(input())' < a.txt", "");
    check("python -c 'print(input())' < a.txt", "?code");
    case("python -m py_compile src/util.py").analysis_only().check("src/util.pyc src/util.pyo");
    case("python -c 'p = \"x\"; [p for p in [\"y\"]]; open(p, \"w\")'")
        .analysis_only()
        .check("x y");
}

#[test]
fn local_files_may_shadow_modules() {
    case("python3 -c 'import json'").setup("touch enum.py").check("?code");
    case("python3 -Ic 'import json'").setup("touch enum.py").check("");
    case("python3 -c 'import json'").setup("mkdir json").check("");
    check("touch out/re.py; PYTHONPATH=out python3 -m json.tool config.json", "out/re.py ?code");
    check("python3 -c 'open(\"json.py\", \"w\"); import json'", "json.py ?code");
}

#[test]
fn the_library_calls_the_methods_of_own_objects() {
    let class = "import contextlib
class Log:
    def write(self, text): open('x', 'a')
    def close(self): open('x', 'a')
    def fileno(self): open('x', 'a'); return 1
    @property
    def size(self): open('x', 'a')";
    for call in [
        "with contextlib.closing(Log()): pass",
        "print(file=Log())",
        "json.dump([], Log())",
        "hasattr(Log(), 'size')",
        "'{0[0].size}'.format([Log()])",
        "subprocess.run(['true'], stderr=Log())",
    ] {
        script(&format!("{class}\n{call}"), "x");
    }
    script("class Empty:\n    def keys(self): open('x', 'a'); return []\n{**Empty()}", "x");
    script("import xml.etree.ElementTree as E\nprint('x', file=E.ElementTree())", "?code");
}

#[test]
fn an_object_that_is_only_shown_is_still_followed() {
    script(
        "class Job: pass
job = Job(); job.out = 'x'
print(job, '{} {:.1f}.'.format(job, 1), hasattr(job, 'out'), isinstance(job, Job))
open(job.out, 'w')",
        "x",
    );
}

#[test]
fn a_child_may_reopen_the_files_that_it_is_given() {
    script("subprocess.run('echo > /dev/stdin', shell=True, stdin=open('a.txt'))", "?value");
    script("subprocess.run('echo > /dev/stdout', shell=True, stdout=open('a.txt'))", "?value");
    script("subprocess.run(['sort'], stdin=open('a.txt'), stdout=open('x', 'w'))", "x");
    check("python3 -c 'import os; os.system(\"echo > /dev/stdin\")' < a.txt", "?value");
}

#[test]
fn a_cached_function_may_give_an_earlier_result() {
    script(
        "import functools
@functools.lru_cache(maxsize=8)
def name(): return current
current = 'x'; name()
current = 'y'; open(name(), 'w')",
        "x y",
    );
    script(
        "import functools
class Job:
    @functools.cache
    def run(self, name): open(name, 'w')
Job().run('x')",
        "x",
    );
}

#[test]
fn names_from_products_archives_and_dates() {
    script(
        "import itertools\nfor a, b in itertools.product('xy', [1, 2]): open(f'{a}{b}', 'w')",
        "x1 x2 y1 y2",
    );
    script("open(shutil.make_archive('x', 'tar', 'docs') + '.sum', 'w')", "x.tar x.tar.sum");
    script("import datetime\nopen(f'out/{datetime.date.today()}.md', 'w')", "out/<*.md>");
}
