//! What takeback takes for ignored is what `git check-ignore` does.
//!
//! `TAKEBACK_SEED` is the first seed, and `TAKEBACK_HISTORIES` says how many projects are tried.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::property::{Random, setting};
use crate::sandbox::{Entry, Sandbox};

const CONTENT: &[u8] = b"a few bytes\n";

/// Makes the files, and gives those that git ignores. Only those are too large to copy here, so
/// they are the ones that do not come back.
fn compare(sandbox: &Sandbox, files: &BTreeSet<PathBuf>, story: &str) -> BTreeSet<PathBuf> {
    for file in files.iter().map(|file| sandbox.project.join(file)) {
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, CONTENT).unwrap();
    }
    let list = files.iter().flat_map(|file| [b"./", file.as_os_str().as_bytes(), b"\0"]);
    fs::write(sandbox.home.join("list"), Vec::from_iter(list).concat()).unwrap();
    sandbox.by_hand("git check-ignore -z --stdin < ~/list > ~/ignored; (($? < 2))");
    let answer = fs::read(sandbox.home.join("ignored")).unwrap();
    let ignored = answer.split(|&byte| byte == 0).filter_map(|path| path.strip_prefix(b"./"));
    let ignored: BTreeSet<PathBuf> = ignored.map(|path| OsStr::from_bytes(path).into()).collect();

    sandbox.configure("max-ignored-file-size = 1");
    sandbox.agent("one").hidden_turn("xargs -0 rm < ~/list");
    sandbox.takeback(&["undo", "--yes"]);

    let tree = sandbox.tree();
    let is_back = |file: &&PathBuf| {
        let file = sandbox.project.strip_prefix(&sandbox.home).unwrap().join(file);
        matches!(tree.get(&file), Some(Entry::File { bytes, .. }) if bytes == CONTENT)
    };
    let wrong =
        Vec::from_iter(files.iter().filter(|file| is_back(file) == ignored.contains(*file)));
    assert!(wrong.is_empty(), "{story}\nwrong about {wrong:?}; git ignores {ignored:?}");
    ignored
}

#[test]
fn rules_and_settings_are_found_where_git_finds_them() {
    const INCLUDED: &str = r"printf '[core]\nexcludesFile = ~/rules\n' > ~/included";
    let files = ["a.x", "B.X", "sub/a.x"].map(PathBuf::from).into();
    for (setup, expected) in [
        ("ln -s ~/rules .gitignore", 0),
        ("ln -sf ~/rules .git/info/exclude", 2),
        ("mkdir -p ~/.config/git; ln -s ~/rules ~/.config/git/ignore", 2),
        ("mkdir -p ~/.config/git; cp ~/rules ~/.config/git/ignore; git config core.excludesFile ''", 0),
        ("mkdir -p ~/.config/git; cp ~/included ~/.config/git/config", 2),
        ("git config core.excludesFile ../rules", 2),
        ("cp ~/included ~/.gitconfig; git config core.excludesFile missing", 0),
        ("cp ~/included ~/.gitconfig; echo '!/a.x' > .git/info/exclude", 1),
        ("git config --global include.path included", 2),
        ("git config --global 'includeIf.gitdir:~/project/.path' included", 2),
        ("git config --global 'includeIf.gitdir:~/other/.path' included", 0),
        ("git config --global includeIf.onbranch:ma*.path included", 2),
        ("git config --global includeIf.onbranch:other.path included", 0),
        ("git remote add o h:r; git config --global 'includeIf.hasconfig:remote.*.url:h:*.path' included", 2),
        ("git config extensions.worktreeConfig true; cp ~/included .git/config.worktree", 2),
        ("cp ~/included .git/config.worktree", 0),
        ("git config core.ignoreCase true; cp ~/rules .gitignore", 3),
        (r"printf '[core]\nignorecase\n' >> .git/config; mkdir sub; echo A.X > sub/.gitignore", 1),
        (
            "git commit -qm m --allow-empty; mv .git ../main.git; git -C ../main.git config core.bare true
             git -C ../main.git worktree add -q ../project; cp ~/rules ../main.git/info/exclude",
            2,
        ),
    ] {
        let sandbox = Sandbox::new(&format!(
            "set -e; git init -qb main; git config core.ignoreCase false
             echo '*.x' > ~/rules; {INCLUDED}; {setup}"
        ));
        assert_eq!(compare(&sandbox, &files, setup).len(), expected, "{setup}");
    }
}

const FOLDERS: [&str; 6] = ["", "d", "d/e", "d/e/d", "E f", "{d,e}"];
/// No two differ in case alone, so that they fit on any disk.
const NAMES: &[&[u8]] = &[
    b"a",
    b"B",
    b"a.x",
    b"b.X",
    b"1",
    b"a ",
    b" a",
    b"{a,B}",
    b"#a",
    b"!a",
    b"[a]",
    b"a\\",
    b"$a",
    b"*",
    b"\xc3\x9f",
    b"\xff.x",
];
const PIECES: &[&[u8]] = &[
    b"a",
    b"A",
    b"B",
    b"d",
    b"e",
    b"E f",
    b"*",
    b"*",
    b"**",
    b"?",
    b"??",
    b"*.x",
    b"?.X",
    b"a*",
    b"{a,B}",
    b"{d,e}",
    b"{a",
    b"[[:alpha:]]",
    b"[[:upper:]]*",
    b"[[:digit:]]",
    b"[[:bad:]]",
    b"[a-c]",
    b"[!a]",
    b"[^b]*",
    b"[a",
    b"[]a]",
    b"\\[a]",
    b"\\*",
    b"a\\",
    b"a\\\\",
    b"a\\ ",
    b" a",
    b"#a",
    b"\\#a",
    b"\\!a",
    b"$a",
    b"\xff*",
    b"\xc3\x9f",
];

fn random_rules(random: &mut Random) -> Vec<u8> {
    let mut text = Vec::from(random.pick(&["", "", "\u{feff}"]));
    let end = random.pick(&["\n", "\n", "\r\n"]);
    for _ in 0..=random.below(4) {
        text.extend(random.pick(&["", "", "", "!", "!", "/", "!/", "**/"]).bytes());
        let pieces = (0..=random.below(4) / 2).map(|_| PIECES[random.below(PIECES.len())]);
        text.extend(Vec::from_iter(pieces).join(&b'/'));
        text.extend(random.pick(&["", "", "", "", "/", "/**", "  ", "\t"]).bytes());
        text.extend(end.bytes());
    }
    text.truncate(text.len() - random.below(2));
    text
}

#[test]
fn random_rules_mean_what_they_mean_to_git() {
    let in_folder =
        |folder| NAMES.iter().map(move |name| Path::new(folder).join(OsStr::from_bytes(name)));
    let mut files: BTreeSet<PathBuf> = FOLDERS.into_iter().flat_map(in_folder).collect();
    // A Mac's disk takes only UTF-8.
    if Sandbox::new("").bash(r"touch $'\xff'").status != 0 {
        files.retain(|file| file.to_str().is_some());
    }

    let (first, mut ignored): (u64, usize) = (setting("TAKEBACK_SEED", 1), 0);
    for seed in first..first + setting("TAKEBACK_HISTORIES", 20) {
        let mut random = Random(seed);
        let ignores_case = random.pick(&["true", "false"]);
        let sandbox = Sandbox::new(&format!(
            "git init -q; git config core.ignoreCase {ignores_case}; mkdir -p d/e ~/.config/git"
        ));

        let mut story = format!("TAKEBACK_SEED={seed}, ignoreCase={ignores_case}");
        for file in ["../.config/git/ignore", ".git/info/exclude", ".gitignore", "d/e/.gitignore"] {
            let rules = random_rules(&mut random);
            story += &format!("\n{file}: {}", rules.escape_ascii());
            fs::write(sandbox.project.join(file), rules).unwrap();
        }
        ignored += compare(&sandbox, &files, &story).len();
    }
    assert!(ignored > 0);
}
