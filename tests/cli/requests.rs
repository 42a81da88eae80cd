//! JSON in, JSON out.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::ffi::OsStrExt;
use std::process::Stdio;
use std::sync::mpsc;
use std::time::Duration;

use serde_json::{Value, json};

use crate::project::{Project, assert_refused, file_with};

#[test]
fn the_whole_answer() {
    let command = "cd src && sed -i s/a/b/ x.py && rm -r ../build && make";
    let reply = Project::new().run(&[], json!({"command": command, "userland": "gnu"}).to_string());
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
    std::thread::spawn(move || lines.map_while(Result::ok).try_for_each(|line| sender.send(line)));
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
    assert!(effects.iter().any(|effect| effect["path"] == "/p/src" && effect["scope"] == "tree"));

    let answer = project.run(&[r"rm -r build; touch $'\xff'"], "").answer();
    assert_eq!((&answer["files"], &answer["dirs"]), (&json!([]), &json!(["/p"])));

    let exact = project.bashpaths(&["-0"]).arg(OsStr::from_bytes(b">\xff")).output().unwrap();
    assert_eq!(exact.stdout, [project.path.as_os_str().as_bytes(), b"/\xff\0"].concat());
}
