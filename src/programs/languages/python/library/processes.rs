//! `subprocess`, `os.system`, and pools of threads.

use crate::programs::languages::scripting::library::processes::Child;
use crate::programs::languages::scripting::{Arguments, Atom, Machine, Value};
use crate::value::Truth;

const KEYWORDS: &str = "args capture_output check cwd encoding env errors input shell stderr stdin
    stdout text timeout universal_newlines";

impl Machine<'_, '_, '_> {
    /// `map` and `submit`.
    pub(super) fn run_in_pool(&mut self, name: &str, arguments: &Arguments) -> Value {
        let mut rest = arguments.clone();
        let function =
            if rest.positional.is_empty() { Value::data() } else { rest.positional.remove(0) };
        let start = |this: &mut Self, given: &Arguments| {
            let result = this.later(|this| this.call_value(&function, given));
            this.escape(&result);
        };
        match (name, rest.plain()) {
            ("submit", _) => start(self, &rest),
            (_, Some([source])) => {
                _ = self.for_each(source, &mut |this, it| start(this, &Arguments::of([it.clone()])))
            }
            _ => _ = self.consume(arguments),
        }
        Value::data()
    }

    pub(super) fn process_function(&mut self, name: &str, arguments: &Arguments) -> Option<Value> {
        let given = |name| arguments.keyword(name).unwrap_or_else(Value::none);
        let in_shell = match name {
            "os.system" | "os.popen" | "subprocess.getoutput" if arguments.fit(1, "") => Truth::Yes,
            "subprocess.call"
            | "subprocess.check_call"
            | "subprocess.check_output"
            | "subprocess.run"
            | "subprocess.Popen"
                if arguments.fit(1, KEYWORDS) =>
            {
                given("shell").truth()
            }
            _ => return None,
        };
        let command = arguments.need(0, "args");
        let runs_beside = matches!(name, "subprocess.Popen" | "os.popen");
        let may_be_file = |stream: &Atom| match stream {
            Atom::Library(name) => &**name == "sys.stdin",
            other => *other != Atom::None,
        };
        let redirected = [(1, "stdout"), (2, "stderr")]
            .into_iter()
            .filter(|(_, stream)| given(stream).atoms().iter().any(may_be_file))
            .map(|(descriptor, _)| descriptor)
            .collect();
        let (cwd, env) = (given("cwd"), given("env"));
        let child = Child { command, in_shell, cwd, env, redirected, runs_beside };
        let printed = self.run_child(&child);

        let is_text = given("text").truth().or(given("universal_newlines").truth());
        let output = match is_text {
            _ if arguments.keyword("encoding").is_some()
                || given("stderr").only().is_none_or(|it| it.is_library("subprocess.STDOUT")) =>
            {
                Value::data()
            }
            Truth::Yes => printed,
            Truth::No => Value::object("bytes", printed),
            Truth::Maybe => Value::data(),
        };
        let is_captured = given("capture_output").truth() == Truth::Yes;
        Some(match name {
            "subprocess.check_output" => output,
            // Without `check`, the code goes on after a failure.
            "subprocess.run" if is_captured && given("check").truth() == Truth::Yes => {
                Value::object("result", output)
            }
            _ => Value::data(),
        })
    }
}
