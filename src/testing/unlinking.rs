//! Holds `unlinking_effects` against bash: the files get a second link, and the command is run.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::case;
use super::summary::name_of;
use crate::{Analysis, Context, Shell, analyze};

fn files_at(path: &Path) -> Vec<PathBuf> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => {
            path.read_dir().unwrap().flat_map(|entry| files_at(&entry.unwrap().path())).collect()
        }
        Ok(found) if found.is_file() => vec![path.to_owned()],
        _ => Vec::new(),
    }
}

/// `expected` names the effects, with a `?` after each that an unknown part may meet.
#[track_caller]
fn check(command: &str, expected: &str) {
    let case = case(command);
    let scratch = case.scratch().unwrap();
    let names = |analysis: &Analysis| {
        let names = analysis.unlinking_effects().map(|(effect, meets_unknown)| {
            name_of(&effect.path, &scratch) + if meets_unknown { "?" } else { "" }
        });
        Vec::from_iter(names.collect::<BTreeSet<_>>()).join(" ")
    };
    let analysis = analyze(command, &case.context(&scratch));
    assert_eq!(names(&analysis), expected, "{command}");
    let for_user = analyze(command, &case.context(&scratch).with_shell(Shell::User));
    assert_eq!(names(&for_user), expected, "in the user's shell: {command}");
    if !analysis.is_complete() {
        return;
    }

    let files = analysis.unlinking_effects().flat_map(|(effect, _)| files_at(&effect.path));
    let mut links = Vec::new();
    for file in files.filter(|file| !file.starts_with(scratch.cwd.join(".git"))) {
        links.push(scratch.root.join(format!("link{}", links.len())));
        fs::hard_link(file, links.last().unwrap()).unwrap();
    }
    let state = |link: &PathBuf| {
        let found = link.metadata().unwrap();
        (fs::read(link).unwrap(), found.mode(), found.modified().unwrap())
    };
    let before: Vec<_> = links.iter().map(state).collect();
    let finished = scratch.bash(command).unwrap();
    assert!(finished.succeeded || super::lacks_program(&finished.output), "{command}");
    assert_eq!(Vec::from_iter(links.iter().map(state)), before, "{command}");
}

#[test]
fn programs_that_only_change_names() {
    check("rm -rf docs a.txt; rmdir out; unlink b.txt", "a.txt b.txt docs out");
    check("mv a.txt b.txt; mv docs out", "a.txt b.txt docs out/docs");
    check("ln -f a.txt b.txt; ln -sf a.txt c.txt", "b.txt c.txt");
    check("find docs -name 'a*' -delete", "docs/api.md");
    check("find docs -name 'a*' -exec rm {} +", "docs/api.md");
    check("find docs -name 'a*' | xargs rm", "docs/api.md");
    check("git rm -q a.txt && git mv b.txt new", "a.txt b.txt new");
    check("git clean -fdx build; git clean -fd docs", "build docs");
    check(
        "python3 -c 'import os, shutil; os.remove(\"a.txt\"); shutil.rmtree(\"docs\")'",
        "a.txt docs",
    );
    check("node -e 'fs.rmSync(\"docs\", {recursive: true})'", "docs");
}

#[test]
fn programs_that_do_more() {
    check("gzip a.txt; shred -u b.txt; truncate -s0 c.txt; cp data.csv notes.md; : >.env", "");
    check("python3 -c 'import shutil; shutil.move(\"a.txt\", \"b.txt\")'", "");
    check("find docs -links 1 -delete", "");
    check("find docs -ctime +7 -delete", "");
    check("[ \"$(stat -c %h a.txt)\" = 1 ] && rm a.txt", "");
}

#[test]
fn another_part_that_touches_the_files_rules_the_effect_out() {
    check("chmod -R u+w docs; rm -rf docs a.txt", "a.txt");
    check("echo x >> docs/api.md; rm -rf docs", "");
    check("echo x >> link.lnk; rm a.txt", "");
    check("gzip -k a.txt; rm a.txt", "");
    check("bash -c 'shred -u a.txt; rm -f a.txt'", "");
    check("echo x > docs/\"$(date +%s)\".md; rm -r docs/api.md a.txt", "a.txt");
    check("echo x > docs/new; echo x > \"$(date +%s).log\"; rm -rf docs", "docs");
    check("sed s/a/b/ a.txt > new && mv new a.txt", "a.txt");
}

#[test]
fn files_are_followed_to_their_new_names() {
    check("mv a.txt new; echo x >> new", "");
    check("mv docs d; mv d e; touch e/api.md", "d e");
    check("mv a.txt out; chmod -R go= out", "");
    check("t=$(mktemp -d); mv a.txt \"$t\"; echo x >> \"$t/a.txt\"", "");
    check("ln a.txt new; rm a.txt && echo x >> new", "");
    check("rm -r src && mv docs src && echo x >> src/api.md", "src src/docs");
}

#[test]
fn a_write_after_a_sure_removal_meets_a_new_file() {
    check("rm -rf docs && mkdir docs && echo x > docs/api.md", "docs");
    check("d=docs; true && rm -rf \"$d\" && cp -r src \"$d\"", "docs");
    check("rm a.txt; echo x > a.txt", "");
    check("true || rm a.txt && echo x > a.txt; test -e b.txt || rm b.txt && : > b.txt", "");
    check("rm a.txt && false || echo x > a.txt", "");
    check("rm -f a.txt/ gone/../b.txt && tee a.txt b.txt", "");
    check("rm -i a.txt && echo x > a.txt", "");
    check("f=a.txt; test -e c.txt && f=b.txt; rm $f && echo x > a.txt", "b.txt");
}

#[test]
fn unknown_parts_that_may_meet_the_files() {
    check("rm -rf docs && make", "docs");
    check("bash -c 'rm -rf docs; make'", "docs");
    check("rm a.txt; make && rm -rf docs", "a.txt docs?");
    check("while test -e a.txt; do rm -rf docs; make; done", "docs?");
    check("rm -rf docs & make", "docs?");
    check("rm -rf docs | make", "docs?");
    check("mv a.txt b.txt && make", "a.txt? b.txt");
    check("find logs -name 'old*' -mtime +7 -delete; make", "logs/old.log?");
    check("git clean -fd docs && make", "docs?");
}

#[test]
fn effects_that_destroy_content() {
    let folder = tempfile::tempdir().unwrap();
    ["a", "b"].iter().for_each(|name| fs::write(folder.path().join(name), "x").unwrap());
    let destroyed = |command: &str| -> String {
        let analysis = analyze(command, &Context::new(folder.path()));
        assert!(!analysis.effects().is_empty(), "{command}");
        let effects = analysis.effects().iter().filter(|effect| effect.destroys_content());
        effects.filter_map(|effect| effect.path.file_name()?.to_str()).collect()
    };

    for command in ["rm a", ": > a", "truncate -s0 a", "cp b a", "mv b a", "sh -c ': >>a; : >a'"] {
        assert_eq!(destroyed(command), "a", "{command}");
    }
    for command in ["echo >> a", "tee -a a", "chmod 600 a", "touch a c", "mkdir c"] {
        assert_eq!(destroyed(command), "", "{command}");
    }
}
