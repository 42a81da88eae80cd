//! The `bashpaths` binary, as hosts and people use it. It never runs the commands here.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use rustix::pty::{self, OpenptFlags};
use serde_json::{Value, json};
use tempfile::TempDir;

/// A project that holds `src/x.py`, `src/.hidden` and `build/`. Output shows its path as `/p`.
struct Project {
    path: PathBuf,
    _removed_on_drop: TempDir,
}

struct Reply {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Project {
    fn new() -> Self {
        let dir = TempDir::with_prefix("bashpaths-").unwrap();
        let path = dir.path().canonicalize().unwrap();
        for name in ["src", "build"] {
            fs::create_dir(path.join(name)).unwrap();
        }
        for name in ["src/x.py", "src/.hidden"] {
            fs::write(path.join(name), "a\n").unwrap();
        }
        Self { path, _removed_on_drop: dir }
    }

    fn bashpaths(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_bashpaths"));
        command.args(arguments).current_dir(&self.path).env_clear();
        command
    }

    fn run(&self, arguments: &[&str], input: impl AsRef<[u8]>) -> Reply {
        self.reply(self.bashpaths(arguments).stdin(file_with(input)).output().unwrap())
    }

    fn reply(&self, output: Output) -> Reply {
        let text =
            |bytes| String::from_utf8(bytes).unwrap().replace(self.path.to_str().unwrap(), "/p");
        Reply {
            status: output.status.code().unwrap(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    /// The files of the answer to one request, which must be complete.
    #[track_caller]
    fn files(&self, arguments: &[&str], request: &Value) -> Value {
        let answer = self.run(arguments, request.to_string()).answer();
        assert_eq!(answer["complete"], true, "{request} gave {answer}");
        answer["files"].clone()
    }
}

impl Reply {
    fn answers(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    #[track_caller]
    fn answer(&self) -> Value {
        let [answer] = self.answers().try_into().expect("one answer");
        answer
    }
}

fn file_with(content: impl AsRef<[u8]>) -> File {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(content.as_ref()).unwrap();
    file.rewind().unwrap();
    file
}

/// Checks that `request` gets an error that names `cause`, and that the next one is answered.
#[track_caller]
fn assert_refused(request: impl AsRef<[u8]>, cause: &str) {
    let reply = Project::new().run(&[], [request.as_ref(), b"\n{\"command\":\">next\"}"].concat());
    let [refusal, next] = reply.answers().try_into().expect("two answers");
    let error = refusal["error"].as_str().expect("an error");
    assert!(error.contains(cause), "{error}");
    let empty = json!({"version": 1, "complete": false, "error": error,
        "files": [], "dirs": [], "effects": [], "unknown": []});
    assert_eq!(refusal, empty);
    assert_eq!(next["files"], json!(["/p/next"]));
    assert_eq!((reply.status, reply.stderr), (1, format!("bashpaths: {error}\n")));
}

mod requests {
    use super::*;

    #[test]
    fn the_whole_answer() {
        let command = "cd src && sed -i s/a/b/ x.py && rm -r ../build && make";
        let reply =
            Project::new().run(&[], json!({"command": command, "userland": "gnu"}).to_string());
        let answer = reply.answer();
        let message = answer["unknown"][0]["message"].as_str().unwrap();
        assert!(message.contains("make"));
        let expected = json!({
            "version": 1, "complete": false, "files": ["/p/src/x.py"], "dirs": ["/p/build"],
            "effects": [
                {"path": "/p/src/x.py", "op": "write", "scope": "entry", "by": "sed", "span": [10, 28]},
                {"path": "/p/build", "op": "delete", "scope": "tree", "by": "rm", "span": [32, 46]},
            ],
            "unknown": [{"reason": "program", "message": message, "span": [50, 54], "cwd": "/p/src"}],
        });
        assert_eq!(answer, expected);
        assert_eq!((reply.status, reply.stderr.as_str()), (0, ""));
    }

    #[test]
    fn any_layout_of_a_stream() {
        let input = "\u{feff}{\"command\":\">a\"}{\"command\":\">b\"} \r\n\r\n\
                     \u{feff}{\r\n  \"command\": \">c\",\r\n  \"cwd\": null\r\n}";
        let reply = Project::new().run(&[], input);
        let files: Vec<Value> =
            reply.answers().iter().map(|answer| answer["files"][0].clone()).collect();
        assert_eq!(files, ["/p/a", "/p/b", "/p/c"]);
        assert_eq!(reply.status, 0);
    }

    #[test]
    fn no_requests_is_no_error() {
        let reply = Project::new().run(&[], " \n");
        assert_eq!((reply.status, reply.stdout.as_str()), (0, ""));
    }

    #[test]
    fn each_answer_comes_before_more_input() {
        let project = Project::new();
        let mut child = (project.bashpaths(&[]).stdin(Stdio::piped()))
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let (sender, answers) = mpsc::channel();
        std::thread::spawn(move || {
            lines.map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        for (request, expected) in [
            (r#"{"command":"true","id":1}"#, r#""id":1"#),
            ("{\"command\":\"cut short\n", "not valid JSON"),
            ("{\n\"command\":\"true\",\"id\":2\n}", r#""id":2"#),
            ("junk\n", "JSON object"),
            (r#"{"id":3}"#, r#""id":3"#),
        ] {
            child.stdin.as_mut().unwrap().write_all(request.as_bytes()).unwrap();
            let answer = answers.recv_timeout(Duration::from_secs(60)).expect(request);
            assert!(answer.contains(expected), "{answer}");
        }
        assert_eq!(child.wait().unwrap().code(), Some(1));
    }

    #[test]
    fn the_id_is_repeated_as_written() {
        for id in
            ["123456789012345678901234567890", "1.50", r#""\ud800""#, r#"{"b": 1,"a":[]}"#, "null"]
        {
            for rest in [r#""command":"true""#, r#""command":1"#] {
                let reply = Project::new().run(&[], format!("{{\"id\":{id},{rest}}}"));
                assert!(reply.stdout.contains(&format!("\"id\":{id},")), "{}", reply.stdout);
            }
        }
        let reply = Project::new().run(&[], "{\"command\":\"\",\"id\":[\r\n1\r\n]}");
        assert_eq!(reply.answer()["id"], json!([1]));
    }

    #[test]
    fn ignored_fields_cannot_spoil_a_request() {
        let deep = "[".repeat(200_000) + &"]".repeat(200_000);
        let request = format!(r#"{{"x":{deep},"y":"\ud800","z":1e999,"input":1,"command":">a"}}"#);
        assert_eq!(Project::new().run(&[], request).answer()["files"], json!(["/p/a"]));
    }

    #[test]
    fn bad_requests() {
        assert_refused("rm -r build", "a request is a JSON object");
        assert_refused(r#"{"command": "ls",}"#, "not valid JSON");
        assert_refused(r#"{"command":"#, "not valid JSON");
        assert_refused(r#"[{"command":"ls"}]"#, "must be an object, not an array");
        assert_refused("{}", "no `command`");
        assert_refused(r#"{"command":["ls"]}"#, "`command` must be a string, not an array");
        assert_refused(r#"{"command":"ls","cwd":1}"#, "`cwd` must be a string, not a number");
        assert_refused(r#"{"command":"ls","cwd":"\u0000"}"#, "NUL");
        assert_refused(r#"{"command":"ls","env":"A=1"}"#, "`env` must be an object");
        assert_refused(r#"{"command":"ls","env":{"A":true}}"#, "in `env`, `A` must be a string");
        assert_refused(r#"{"command":"ls","shell":"fish"}"#, "one of bash, user, not \"fish\"");
        assert_refused(r#"{"command":"ls","userland":"GNU"}"#, "one of gnu, bsd, any");
        assert_refused(r#"{"command":">\ud800"}"#, "`command` holds a lone surrogate");
        assert_refused(b"{\"command\":\">\xff\"}", "not UTF-8");
        assert_refused("[".repeat(200_000), "not valid JSON");
    }

    #[test]
    fn a_request_over_the_size_limit() {
        let command = "{x".repeat(bashpaths::MAX_COMMAND_BYTES / 2 + 100);
        assert_refused(format!(r#"{{"command":"{command}"}}"#), "larger than 16 MiB");
    }

    #[test]
    fn env_is_whole_but_the_process_environment_is_not() {
        let project = Project::new();
        let ask = |request: Value| {
            let mut command = project.bashpaths(&[]);
            let output = command.env("A", "outer").stdin(file_with(request.to_string())).output();
            project.reply(output.unwrap()).answer()
        };
        assert_eq!(ask(json!({"command": ">$A"}))["files"], json!(["/p/outer"]));
        assert_eq!(ask(json!({"command": ">$B"}))["complete"], false);
        assert_eq!(ask(json!({"command": ">x$A$B", "env": {"B": "b"}}))["files"], json!(["/p/xb"]));
    }

    #[test]
    fn flags_are_defaults() {
        let project = Project::new();
        let elsewhere = json!({"command": ">a", "cwd": project.path.join("build")});
        assert_eq!(project.files(&["-C", "src"], &json!({"command": ">a"})), json!(["/p/src/a"]));
        assert_eq!(project.files(&["-C", "src"], &elsewhere), json!(["/p/build/a"]));

        let mut request = json!({"command": "rm src/*"});
        assert_eq!(
            project.files(&["--shell=user"], &request),
            json!(["/p/src/.hidden", "/p/src/x.py"])
        );
        request["shell"] = json!("bash");
        assert_eq!(project.files(&["--shell=user"], &request), json!(["/p/src/x.py"]));

        let mut request = json!({"command": "sed -i -e s/a/b/ src/x.py"});
        assert_eq!(
            project.files(&["--userland=bsd"], &request),
            json!(["/p/src/x.py", "/p/src/x.py-e"])
        );
        request["userland"] = json!("gnu");
        assert_eq!(project.files(&["--userland=bsd"], &request), json!(["/p/src/x.py"]));
    }

    #[test]
    fn a_name_that_is_not_utf8() {
        let project = Project::new();
        let command = r"touch src/$'\xff' src/y src.txt; rm -r build";
        let answer = project.run(&[command], "").answer();
        assert_eq!(answer["complete"], true);
        assert_eq!(answer["files"], json!(["/p/src.txt"]));
        assert_eq!(answer["dirs"], json!(["/p/build", "/p/src"]));
        let effects = answer["effects"].as_array().unwrap();
        assert!(
            effects.iter().any(|effect| effect["path"] == "/p/src" && effect["scope"] == "tree")
        );

        let answer = project.run(&[r"rm -r build; touch $'\xff'"], "").answer();
        assert_eq!((&answer["files"], &answer["dirs"]), (&json!([]), &json!(["/p"])));

        let exact = project.bashpaths(&["-0"]).arg(OsStr::from_bytes(b">\xff")).output().unwrap();
        assert_eq!(exact.stdout, [project.path.as_os_str().as_bytes(), b"/\xff\0"].concat());
    }
}

mod hosts {
    use super::*;

    fn call(event: &str, tool: &str, arguments: Value) -> Value {
        json!({"session_id": "s", "hook_event_name": event, "tool_name": tool, "tool_input": arguments})
    }

    fn with(mut payload: Value, more: Value) -> Value {
        payload.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        payload
    }

    #[test]
    fn every_host_runs_the_users_shell_in_its_own_directory() {
        let project = Project::new();
        let (root, src, command) = (&project.path, project.path.join("src"), "rm ./*");
        let plain = json!({"command": command});
        let cursor = |arguments| {
            with(call("preToolUse", "Shell", arguments), json!({"cursor_version": "3"}))
        };
        for payload in [
            with(call("PreToolUse", "Bash", plain.clone()), json!({"cwd": src})),
            with(call("PreToolUse", "Monitor", plain.clone()), json!({"cwd": src})),
            json!({"tool_name": "Bash", "tool_input": plain, "cwd": src}),
            with(
                call(
                    "BeforeTool",
                    "run_shell_command",
                    json!({"command": command, "dir_path": "src"}),
                ),
                json!({"cwd": root}),
            ),
            cursor(json!({"command": command, "working_directory": src})),
            with(cursor(json!({"command": command, "cwd": "src"})), json!({"cwd": root})),
            with(cursor(plain.clone()), json!({"cwd": "", "workspace_roots": [src]})),
            json!({"hook_event_name": "beforeShellExecution", "command": command, "cwd": src}),
            json!({"hook_event_name": "tool.execute.before", "directory": root, "input": {"tool": "bash"},
                "output": {"args": {"command": command, "workdir": "absent/../src"}}}),
            json!({"hook_event_name": "tool_call", "ctx": {"cwd": src},
                "event": {"type": "tool_call", "toolName": "bash", "input": plain}}),
        ] {
            let files = project.files(&["-C", "build"], &payload);
            assert_eq!(files, json!(["/p/src/.hidden", "/p/src/x.py"]), "{payload}");
        }
    }

    #[test]
    fn what_is_not_a_shell_call_about_to_run_is_refused() {
        let refused = |payload: Value, cause| assert_refused(payload.to_string(), cause);
        let harmless = || json!({"command": "true"});
        refused(call("PreToolUse", "Write", json!({"file_path": "a"})), "\"Write\" is not a shell");
        refused(call("PreToolUse", "apply_patch", harmless()), "is not a shell");
        refused(call("PreToolUse", "Bash", json!({})), "no `command`");
        refused(call("PostToolUse", "Bash", harmless()), "\"PostToolUse\" does not come before");
        refused(
            json!({"hook_event_name": "beforeMCPExecution", "command": "true"}),
            "does not come",
        );
        refused(json!({"tool_input": harmless()}), "names no tool");
        let remote = json!({"tool_target_is_remote": true});
        refused(with(call("PreToolUse", "Bash", harmless()), remote), "another machine");
        let two_roots = json!({"cursor_version": "3", "workspace_roots": ["/a", "/b"]});
        refused(
            with(call("preToolUse", "Shell", harmless()), two_roots),
            "where the command starts",
        );
    }

    #[test]
    fn a_directory_with_two_readings_is_refused() {
        let project = Project::new();
        symlink("../build", project.path.join("src/link")).unwrap();
        let arguments = json!({"command": ">a", "dir_path": "src/link/.."});
        let reply =
            project.run(&[], call("BeforeTool", "run_shell_command", arguments).to_string());
        assert!(reply.answer()["error"].as_str().unwrap().contains("ambiguous"));
    }
}

mod arguments {
    use super::*;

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
            project.reply(
                project.bashpaths(&["--format", format, ">a"]).stdout(stdout).output().unwrap(),
            )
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
}

mod terminal {
    use super::*;

    /// What `command` shows when its input and output are a terminal.
    fn on_a_terminal(mut command: Command) -> String {
        let screen = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        pty::grantpt(&screen).and_then(|()| pty::unlockpt(&screen)).unwrap();
        let name = pty::ptsname(&screen, Vec::new()).unwrap();
        let open = || File::options().read(true).write(true).open(name.to_str().unwrap()).unwrap();
        let mut child = command.stdin(open()).stdout(open()).spawn().unwrap();
        drop(command);
        let mut shown = Vec::new();
        // Linux reports the end of a terminal's output as an error.
        File::from(screen).read_to_end(&mut shown).ok();
        assert!(child.wait().unwrap().success());
        String::from_utf8(shown).unwrap().replace("\r\n", "\n")
    }

    #[test]
    fn no_command_prints_help() {
        assert!(on_a_terminal(Project::new().bashpaths(&[])).contains("--require-complete"));
    }

    #[test]
    fn colour_unless_no_color_is_set() {
        let project = Project::new();
        assert!(on_a_terminal(project.bashpaths(&["rm -r build"])).contains("\x1b[31m^^^"));
        let mut plain = project.bashpaths(&["touch a b; rm -r build"]);
        plain.env("NO_COLOR", "1");
        insta::assert_snapshot!(on_a_terminal(plain), @r"
        1 | touch a b; rm -r build
          | ^^^^^^^^^ writes a
          |           writes b
          |            ^^^^^^^^^^^ deletes build/**

        complete: 2 files and 1 tree may change
        ");
    }

    #[test]
    fn unknowns_and_many_paths() {
        let shown = Project::new().run(&["--format=text", "touch {1..30}\nmake"], "").stdout;
        assert!(shown.contains("and 21 more"), "{shown}");
        assert!(shown.contains("2 | make\n  | ???? unknown: "), "{shown}");
        assert!(
            shown
                .ends_with("incomplete: 30 files may change, and 1 unknown part may change more\n")
        );
    }

    #[test]
    fn no_control_character_reaches_the_terminal() {
        for format in ["text", "paths"] {
            let reply = Project::new().run(&["--format", format, "'\x1b[2J\u{202e}' $'\\a'"], "");
            let shown = reply.stdout + &reply.stderr;
            assert!(
                shown.contains("incomplete") && !shown.contains(['\x1b', '\x07', '\u{202e}']),
                "{shown}"
            );
        }
        assert!(
            Project::new().run(&["--format=text", r">$'\e'"], "").stdout.contains(r"writes \x1b")
        );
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
