//! Options and exit statuses.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::process::Stdio;

use serde_json::json;

use crate::project::Project;

#[test]
fn a_command_comes_from_an_argument_a_file_or_standard_input() {
    let project = Project::new();
    fs::write(project.path.join("script.sh"), "#!/bin/bash\n>a\n").unwrap();
    for arguments in
        [&["-Csrc", ">a"][..], &["-Csrc", "--file", "script.sh"], &["-Csrc", "--file", "-"]]
    {
        assert_eq!(project.run(arguments, ">a").answer()["files"], json!(["/p/src/a"]));
    }
    assert_eq!(project.run(&[""], ">a").answer()["files"], json!([]));
}

#[test]
fn an_endless_file_is_over_the_limit() {
    let answer = Project::new().run(&["--file", "/dev/zero"], "").answer();
    assert_eq!(answer["unknown"][0]["reason"], "limit");
}

#[test]
fn paths() {
    let project = Project::new();
    let reply = project.run(&["--format=paths", ">c; rm -r build; >a; make"], "");
    assert_eq!((reply.status, reply.stdout.as_str()), (0, "/p/a\n/p/build\n/p/c\n"));
    assert!(reply.stderr.starts_with("bashpaths: incomplete: "), "{}", reply.stderr);
    assert_eq!(project.run(&["-0", ">'a\nb' >c"], "").stdout, "/p/a\nb\0/p/c\0");
    assert!(project.run(&["--format=paths", ">'a\nb'"], "").stderr.contains("use -0"));
}

#[test]
fn exit_statuses() {
    for (arguments, input, status, complaint) in [
        (&["--help"][..], "", 0, ""),
        (&["--version"], "", 0, ""),
        (&["make"], "", 0, ""),
        (&["if then"], "", 0, ""),
        (&["--require-complete", ">a"], "", 0, ""),
        (&["--require-complete", "make"], "", 3, ""),
        (&["--require-complete"], r#"{"command":"make"}{"command":"true"}"#, 3, ""),
        (&["--require-complete"], r#"{}{"command":"make"}"#, 1, "no `command`"),
        (&["--file", "absent.sh"], "", 1, "cannot read absent.sh"),
        (&["--file", "-", "ls"], "", 1, "cannot be used with"),
        (&["--shell", "fish", "ls"], "", 1, "bash, user"),
        (&["--formt=json"], "", 1, "--format"),
        (&["-0", "--format=json", "ls"], "", 1, "-0 only goes with"),
        (&["rm", "-r", "build"], "", 1, "quote the command"),
    ] {
        let reply = Project::new().run(arguments, input);
        assert_eq!(reply.status, status, "{arguments:?}");
        assert!(reply.stderr.contains(complaint), "{arguments:?}: {}", reply.stderr);
    }
}

#[test]
fn a_closed_pipe_is_no_error_but_a_full_disk_is() {
    let project = Project::new();
    let run = |format, stdout: Stdio| {
        project
            .reply(project.bashpaths(&["--format", format, ">a"]).stdout(stdout).output().unwrap())
    };
    for format in ["json", "text", "paths"] {
        let reply = run(format, std::io::pipe().unwrap().1.into());
        assert_eq!((reply.status, reply.stderr.as_str()), (0, ""));
        if cfg!(target_os = "linux") {
            let reply = run(format, File::create("/dev/full").unwrap().into());
            assert_eq!(reply.status, 1);
            assert!(reply.stderr.contains("cannot write the answer"));
        }
    }
}

#[test]
fn rules_come_from_the_users_config_or_the_flag() {
    let project = Project::new();
    let file = project.path.join("config/bashpaths/rules.toml");
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    let with_config = |config: &OsStr| {
        let mut command = project.bashpaths(&["--require-complete", "peek"]);
        project.reply(command.env("XDG_CONFIG_HOME", config).output().unwrap())
    };
    let config = project.path.join("config").into_os_string();
    fs::write(&file, "[peek]\nread-only = true").unwrap();
    assert_eq!(with_config(&config).status, 0);
    assert_eq!(with_config("config".as_ref()).status, 3);
    let with_flag =
        || project.run(&["--rules", file.to_str().unwrap(), "--require-complete", "peek"], "");
    assert_eq!(with_flag().status, 0);

    fs::write(&file, "[peek]\nread-only = 1").unwrap();
    assert!(with_config(&config).stdout.contains("rules.toml: line 2: "));
    let reply = with_flag();
    assert!(reply.status == 1 && reply.stderr.contains("rules.toml: line 2: "), "{}", reply.stderr);
}

#[test]
fn completions_and_the_man_page_name_the_options() {
    let project = Project::new();
    assert!(project.run(&["--completions", "zsh"], "").stdout.contains("--require-complete"));
    project.run(&["--man", "man1"], "");
    let page = fs::read_to_string(project.path.join("man1/bashpaths.1")).unwrap();
    assert!(page.starts_with(['.', '\'']) && page.contains(r"require\-complete"));
}
