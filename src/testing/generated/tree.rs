//! The tree that generated scripts start in: small, so that it is quick, and full of odd cases.

use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::Path;

use crate::testing::sample_tree::write_old_file;
use crate::testing::scratch::Scratch;

/// Lets a script climb several levels and still be within the scratch root.
const HOME: &str = "1/2/3/home";

/// No line starts with a slash, since scripts take lines for paths.
const FILES: &[(&str, &str)] = &[
    ("a", "b\nc.txt\n"),
    ("b", "x y\n  Z,10 \n\nq\\t:2\nx y\n*.txt\n9\tend"),
    ("c.txt", "foo 3\nbar.txt 20\nFoo 1\n"),
    ("B.TXT", ""),
    ("s p", "a\n"),
    (".h", "n=h\n"),
    ("list", "a\nd/e.txt\ns p\nla\n"),
    ("d/a", "e.txt\n"),
    ("d/e.txt", "foo\n"),
    ("d/.k", "k\n"),
    ("d/s/f.txt", "bar\n"),
    ("d/s/-r", "\n"),
    ("../n", "home\n"),
];

const SYMLINKS: &[(&str, &str)] = &[("la", "a"), ("ld", "d/s"), ("lx", "o/gone"), ("d/up", "../b")];

/// What takes time to make, and the word for which a script gets it.
const EXTRAS: &[(&str, &str)] = &[
    ("t.tar", "tar cf t.tar a la ld d"),
    ("t.zip", "zip -qry t.zip a la ld d"),
    ("t.gz", "cp a u; gzip u; mv u.gz t.gz"),
    ("git ", "git init -q --template= -b main && git add a b d l? && git commit -qm 1 && echo >>a"),
];

pub(super) fn scratch_for(script: &str) -> Result<Scratch, String> {
    let scratch = Scratch::with_tree(HOME, write_tree);
    for (_, set_up) in EXTRAS.iter().filter(|(word, _)| script.contains(word)) {
        scratch.prepare(set_up)?;
    }
    Ok(scratch)
}

fn write_tree(project: &Path) -> io::Result<()> {
    fs::create_dir_all(project.join("d/s"))?;
    fs::create_dir(project.join("o"))?;
    FILES.iter().try_for_each(|(name, content)| write_old_file(&project.join(name), content))?;
    SYMLINKS.iter().try_for_each(|(name, target)| symlink(target, project.join(name)))
}
