//! Analyses against a file system that is only in memory.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, fs, thread};

use crate::{Analysis, Context, FileKind, FileSystem, Userland, analyze, fold_name};

/// It has only the methods that every file system must have.
struct Disk {
    /// With a file's text, or a symlink's target.
    entries: BTreeMap<PathBuf, (FileKind, &'static str)>,
    /// Names fold below this directory.
    folds_below: &'static str,
    questions: AtomicUsize,
}

const NOWHERE: &str = "/nowhere";

impl Disk {
    fn new(folds_below: &'static str) -> Arc<Self> {
        use FileKind::{Dir, File, Symlink};
        let entries = [
            ("/", Dir, ""),
            ("/ext", Dir, ""),
            ("/ext/link", Symlink, "/p/t"),
            ("/p", Dir, ""),
            ("/p/Readme.md", File, "old\n"),
            ("/p/Src", Dir, ""),
            ("/p/Src/main.c", File, ""),
            ("/p/café", File, ""),
            ("/p/empty", Dir, ""),
        ];
        let entries = entries.map(|(path, kind, text)| (path.into(), (kind, text))).into();
        Arc::new(Self { entries, folds_below, questions: AtomicUsize::new(0) })
    }

    fn find(&self, path: &Path) -> io::Result<(&PathBuf, &(FileKind, &'static str))> {
        self.questions.fetch_add(1, Ordering::Relaxed);
        let key = |path: &Path| match path.strip_prefix(self.folds_below) {
            Ok(rest) => Path::new(self.folds_below).join(fold_name(&rest.to_string_lossy())),
            Err(_) => path.to_owned(),
        };
        self.entries.iter().find(|(own, _)| key(own) == key(path)).ok_or(ErrorKind::NotFound.into())
    }
}

impl FileSystem for Disk {
    fn kind(&self, path: &Path) -> io::Result<FileKind> {
        Ok(self.find(path)?.1.0)
    }

    fn read_link(&self, path: &Path) -> io::Result<PathBuf> {
        Ok(self.find(path)?.1.1.into())
    }

    fn read_dir(&self, path: &Path, limit: usize) -> io::Result<Vec<(OsString, FileKind)>> {
        let (directory, _) = self.find(path)?;
        let inside = self.entries.iter().filter(|(own, _)| own.parent() == Some(directory));
        let entries = inside.filter_map(|(own, (kind, _))| Some((own.file_name()?.into(), *kind)));
        Ok(entries.take(limit).collect())
    }

    fn read(&self, path: &Path, limit: usize) -> io::Result<Vec<u8>> {
        Ok(self.find(path)?.1.1.bytes().take(limit).collect())
    }
}

fn answer(command: &str, disk: Arc<Disk>) -> Analysis {
    let context = Context::new("/p").with_env([("LANG", "C")]).with_userland(Userland::Gnu);
    analyze(command, &context.with_file_system(disk))
}

fn summary(analysis: &Analysis) -> String {
    let name = |path: &PathBuf| path.strip_prefix("/p").unwrap_or(path).display().to_string();
    let mut words: Vec<String> = analysis.files().iter().map(name).collect();
    words.extend(analysis.dirs().iter().map(|directory| name(directory) + "/"));
    words.extend((!analysis.is_complete()).then(|| "?".into()));
    words.join(" ")
}

#[test]
fn two_spellings_are_one_entry_only_where_the_disk_folds() {
    let cases = [
        ("echo >README.md", "Readme.md", "README.md"),
        ("touch SRC/MAIN.C src/new", "Src/main.c Src/new", "SRC/MAIN.C src/new"),
        ("rm cafe\u{301}", "café", "cafe\u{301}"),
        ("rm Readme.md; touch README.md", "README.md Readme.md", "README.md Readme.md"),
        ("ln -s t A; echo >a", "A a t", "A a"),
        ("ln -s t É; echo >e\u{301}", "e\u{301} t É", "e\u{301} É"),
        ("mkdir D; ln -s ../t D/A; echo >d/a", "D D/A D/a d/A d/a t", "D D/A d/a"),
        ("echo x >README.md; touch $(cat readme.md)", "Readme.md old x", "README.md"),
        ("ln -s t A; mv a b; echo >B", "A B a b t", "A B a b"),
        ("ln -s /ext/t 1.LOG; echo >$RANDOM.log", "/ext/t /", "/"),
        (
            "shopt -s nullglob; : >>README.MD; set -- *.MD; touch n${1-0}",
            "Readme.md n0 nREADME.MD",
            "README.MD n0 nREADME.MD",
        ),
        ("cp -a /ext d; echo >d/LINK", "d/ ?", "d/"),
        // Nothing there shows what kind of disk it is.
        ("ln -s ../t empty/A; echo >empty/a", "empty/A empty/a t", "empty/A empty/a t"),
    ];

    let found = cases.map(|(command, ..)| {
        let [folding, ordinary] =
            ["/p", NOWHERE].map(|top| summary(&answer(command, Disk::new(top))));
        (command, folding, ordinary)
    });
    assert_eq!(found, cases.map(|(command, a, b)| (command, a.to_owned(), b.to_owned())));
}

#[test]
fn a_file_that_is_written_under_another_spelling_is_not_only_unlinked() {
    let unlinked =
        |top| answer(": >README.md; rm Readme.md", Disk::new(top)).unlinking_effects().count();
    assert_eq!((unlinked("/p"), unlinked(NOWHERE)), (0, 1));
}

#[test]
fn an_ordinary_disk_is_asked_about_spelling_once_for_each_directory_whose_entries_change() {
    let questions = |command| {
        let disk = Disk::new(NOWHERE);
        answer(command, Arc::clone(&disk));
        disk.questions.load(Ordering::Relaxed)
    };
    assert_eq!(questions(": >Readme.md"), questions(": >New") + 1);
    assert_eq!(questions(": >Readme.md; : >empty"), questions(": >New; : >empty") + 1);
}

/// It runs again in a process that has variables and rules.
#[test]
fn nothing_is_taken_from_the_host() {
    if env::var_os("HOST_VALUE").is_none() {
        let config = tempfile::tempdir().unwrap();
        fs::create_dir(config.path().join("bashpaths")).unwrap();
        fs::write(config.path().join("bashpaths/rules.toml"), "[render]\nread-only = true")
            .unwrap();

        let mut test = Command::new(env::current_exe().unwrap());
        test.args(["--exact", thread::current().name().unwrap()]);
        test.env("HOST_VALUE", "x").env("CDPATH", "/").env("XDG_CONFIG_HOME", config.path());
        let output = String::from_utf8(test.output().unwrap().stdout).unwrap();
        return assert!(output.contains("1 passed"), "{output}");
    }

    let on_host = Context::new("/p");
    assert!(analyze("render; touch $HOST_VALUE", &on_host).is_complete());

    let own = on_host.with_file_system(Disk::new(NOWHERE));
    let listed = |command, context: &Context| summary(&analyze(command, context));
    assert_eq!(listed("render", &own), "?");
    assert_eq!(listed("touch $HOST_VALUE", &own), "?");
    assert_eq!(listed("cd ext && touch x", &own), "ext/x");
    assert_eq!(listed("touch x", &Context::new("p").with_file_system(Disk::new(NOWHERE))), "?");

    let given =
        own.with_env([("V", "y")]).with_rules("[render]\nread-only = true".parse().unwrap());
    assert_eq!(listed("render; touch $V$HOST_VALUE", &given), "y");
}
