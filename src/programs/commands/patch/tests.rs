use crate::testing::{case, check};
use crate::{Context, Userland, analyze_patch};

const EDIT: &str = "--- a/c.txt\n+++ b/c.txt\n@@ -1 +1 @@\n-charlie\n+chuck\n";
const RENAME: &str = "diff --git a/src/lib/core.py b/new/core.py\nsimilarity index 100%\n\
                      rename from src/lib/core.py\nrename to new/core.py\n";

fn fed(command: &str, patch: &str) -> String {
    format!("{command} <<'EOF'\n{patch}EOF")
}

#[test]
fn patch_lists_backups_and_rejects() {
    for (options, expected) in [
        ("-p1", "c.txt c.txt.orig c.txt.rej"),
        ("", "c.txt c.txt.orig c.txt.rej"),
        ("-p1 --dry-run", ""),
        ("-p1 --no-backup-if-mismatch -r -", "c.txt"),
        ("-p1 -b -z .bak -r rejects", "c.txt c.txt.bak rejects"),
        ("-p1 -b -B old/ -Y x -r -", "c.txt old old/xc.txt"),
        ("-p1 -o new -r - --no-backup-if-mismatch", "new"),
        ("-f b.txt", "b.txt b.txt.orig b.txt.rej"),
        ("-fd src main.py", "src/main.py src/main.py.orig src/main.py.rej"),
    ] {
        check(&fed(&format!("patch {options}"), EDIT), expected);
    }
}

#[test]
fn patch_reads_every_format() {
    let command = "patch -p0 -r - --no-backup-if-mismatch";
    for (patch, expected) in [
        (
            "*** c.old\n--- c.txt\n***************\n*** 1 ****\n! charlie\n--- 1 ----\n! x\n",
            "c.txt",
        ),
        ("Index: c.txt\n1c1\n< charlie\n---\n> x\n", "c.txt"),
        ("  --- c.txt\n  +++ c.txt\n  @@ -1 +1 @@\n  -charlie\n  +x\n", "c.txt"),
        ("--- c.txt\r\n+++ c.txt\r\n@@ -1 +1 @@\r\n-charlie\r\n+x\r\n", "c.txt"),
        ("--- c.txt\n+++ c.txt\n@@ -1 +1 @@\n--- a.txt\n+++ b.txt\n", "c.txt"),
        ("--- /dev/null\n+++ \"d/[\\303\\251]\"\n@@ -0,0 +1 @@\n+x\n", "d d/[é]"),
        ("--- my file.txt\t1\n+++ my file.txt\t2\n@@ -1 +1 @@\n-spaced foo\n+x\n", "'my file.txt'"),
        ("Index: c.txt\n1c\nx\n.\n", "c.txt ?code"),
    ] {
        check(&fed(command, patch), expected);
    }
}

#[test]
fn a_rename_may_empty_a_directory() {
    let command = "patch -p1 -r - --no-backup-if-mismatch";
    check(&fed(command, RENAME), "new new/core.py src/lib src/lib/core.py");
}

#[test]
fn a_patch_that_cannot_be_read_is_unknown() {
    check("patch -p1 -i missing.diff", "?code");
    check("patch a.txt", "a.txt a.txt.orig a.txt.rej ?code");
}

#[test]
fn apply_patch_takes_input_or_an_argument() {
    let patch = "*** Begin Patch\n*** Add File: d/[n].txt\n+x\n*** Delete File: link.lnk\r\n\
                 *** Update File: b.txt\n*** Move to: ~/b\n@@\n-bravo\n+b\n*** End Patch\n";
    let expected = "d d/[n].txt link.lnk b.txt '~' '~'/b";
    case(&fed("apply_patch", patch)).analysis_only().check(expected);
    case(&format!("applypatch '{patch}'")).analysis_only().check(expected);
}

#[test]
fn codex_does_not_expand_a_here_document() {
    let command =
        "cd src && apply_patch <<E\n*** Begin Patch\n*** Add File: x$id\n*** End Patch\nE";
    case(command).analysis_only().check("src/x 'src/x$id'");
}

#[test]
fn the_library_takes_both_formats() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().canonicalize().unwrap();
    let context = Context::new(&root);
    for patch in [EDIT, "<<'EOF'\n*** Begin Patch\n *** Update File: c.txt \n*** End Patch\nEOF"] {
        let analysis = analyze_patch(patch, &context);
        assert!(analysis.is_complete());
        assert_eq!(analysis.files(), [root.join("c.txt")]);
    }
    assert!(!analyze_patch("hello", &context).is_complete());
}

#[test]
fn bsd_patch_has_its_own_backups_and_names() {
    let check = |options: &str, patch: &str, expected| {
        case(&fed(&format!("patch {options}"), patch)).userland(Userland::Bsd).check(expected);
    };
    check("-bp1 -r -", EDIT, "c.txt c.txtp1");
    let either_name = r"c.txt c.txt.orig c.txt\t2020 c.txt\t2020.orig";
    check("-r -", "Index: c.txt\t2020\n1d0\n< charlie\n", either_name);
    check("-f", "1d0\n< charlie\n", "Oops.orig Oops.rej");
    check("-p5 -r -", EDIT, "c.txt c.txt.orig");
    check("-p1 -B old. -z .x -r -", EDIT, "c.txt old.c.txt");

    let two = format!("{EDIT}{}", EDIT.replace("c.txt", "b.txt"));
    check("-p1 -o new -r -", &two, "new new.orig b.txt b.txt.orig b.txt.rej");
}
