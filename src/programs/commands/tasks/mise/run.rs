//! Running tasks and what they depend on.

use std::collections::BTreeSet;

use super::config::Project;
use super::task::Task;
use crate::programs::commands::tasks::files::{not_followed, not_found, refuse};
use crate::programs::commands::tasks::script::{
    child, in_file, in_shell, interpreter_of, is_plain, with_arguments,
};
use crate::programs::commands::tasks::{ascend, descend, in_any_order, variable, word};
use crate::programs::{Call, Outcome};
use crate::value::{Arg, Pattern, Syntax, Text};

struct Run<'p> {
    name: &'p str,
    task: &'p Task,
    args: Vec<Arg>,
}

/// The runs, each after those that it depends on.
struct Schedule<'p> {
    project: &'p Project,
    runs: Vec<Run<'p>>,
    seen: BTreeSet<(&'p str, Vec<Text>)>,
    /// Some of them may run side by side.
    is_parallel: bool,
}

/// `:::` stands between one task with its arguments and the next.
pub(super) fn run_words(
    call: &mut Call,
    project: &Project,
    words: &[Arg],
    is_dry: bool,
) -> Outcome {
    let default = [call.arg("default")];
    let groups: Vec<&[Arg]> =
        if words.is_empty() { &default } else { words }.split(|word| word.is(":::")).collect();
    let mut schedule = Schedule {
        project,
        runs: Vec::new(),
        seen: BTreeSet::new(),
        is_parallel: groups.len() > 1,
    };

    for (name, args) in groups.into_iter().filter_map(<[Arg]>::split_first) {
        let args = if args.first().is_some_and(|first| first.is("--")) { &args[1..] } else { args };
        if args.iter().any(|arg| !arg.is_tame()) {
            refuse(call, "an argument that may name another task");
        }
        schedule.add(call, word(call, name)?, args)?;
    }

    let run = |call: &mut Call, run: &Run| run_task(call, project, run, is_dry);
    match schedule.is_parallel {
        true => in_any_order(call, &schedule.runs, run),
        false => schedule.runs.iter().try_for_each(|one| run(call, one)),
    }
}

impl<'p> Schedule<'p> {
    fn add(&mut self, call: &mut Call, pattern: &str, args: &[Arg]) -> Outcome {
        let tasks = self.matching(pattern);
        if tasks.is_empty() || pattern.contains(['{', '/']) {
            call.report(not_found(call, format_args!("the task {pattern}")));
        }
        self.is_parallel |= tasks.len() > 1;

        for (name, task) in tasks {
            if !self.seen.insert((name, args.iter().map(Text::from).collect())) {
                continue;
            }
            self.is_parallel |= task.before.len() > 1 || !task.after.is_empty();

            descend(call)?;
            let outcome = self.add_dependencies(call, task, &task.before).and_then(|()| {
                self.runs.push(Run { name, task, args: args.to_vec() });
                self.add_dependencies(call, task, &task.after)
            });
            ascend(call);
            outcome?;
        }
        Ok(())
    }

    fn add_dependencies(&mut self, call: &mut Call, of: &Task, dependencies: &[String]) -> Outcome {
        for template in dependencies {
            let line = self.project.environment.render(call, template, &of.root);
            let mut words = line.as_str().unwrap_or("=").split_ascii_whitespace();
            let pattern = words.next().unwrap_or_default();
            let args: Vec<Arg> = words.map(|word| call.arg(word)).collect();

            if pattern.contains('=') || !args.iter().all(|arg| is_plain(arg)) {
                return Err(not_followed(call, format_args!("the dependency {line}")));
            }
            self.add(call, pattern, &args)?;
        }
        Ok(())
    }

    fn matching(&self, pattern: &str) -> Vec<(&'p str, &'p Task)> {
        let compiled = Pattern::new(pattern.replace(":**", "*").as_bytes(), Syntax::default());
        let fits = |name: &String| {
            let stem = pattern.rsplit_once('.').map(|(stem, _)| stem);
            stem == Some(name) || compiled.matches_bytes(name.as_bytes()).is_possible()
        };

        let tasks = self
            .project
            .tasks
            .iter()
            .filter(|(name, task)| fits(name) || task.aliases.iter().any(fits));
        tasks.map(|(name, task)| (name.as_str(), task)).collect()
    }
}

fn run_task(call: &mut Call, project: &Project, run: &Run, is_dry: bool) -> Outcome {
    let Run { name, task, args } = run;
    if let Some(field) = &task.unfollowed {
        refuse(call, format_args!("{field} in the task {name}"));
    }

    // Versions differ in whether the project is that of the task or the nearest one.
    let is_innermost = project.innermost.as_ref().is_none_or(|root| *root == task.root);
    let project_root = if is_innermost { task.root.clone() } else { Text::any() };

    let mut environment = project.environment.clone();
    environment.env.extend([
        variable("MISE_ORIGINAL_CWD", &project.start),
        variable("MISE_CONFIG_ROOT", &task.root),
        variable("MISE_PROJECT_ROOT", project_root),
        variable("MISE_TASK_NAME", *name),
        variable("MISE_TASK_FILE", &task.source),
        variable("MISE_TASK_DIR", task.source.dirname()),
    ]);
    environment.apply(call, &task.env, &task.root)?;

    let directory = environment.path(call, task.directory.as_deref().unwrap_or("."), &task.root);
    let scripts: Vec<Text> =
        task.scripts.iter().map(|script| environment.render(call, script, &task.root)).collect();
    let file = task.file.as_ref().map(|file| environment.path(call, file, &task.root));
    let shell: Option<Vec<Text>> =
        task.shell.as_ref().map(|shell| shell.split_ascii_whitespace().map(Text::from).collect());
    if is_dry {
        return Ok(());
    }

    call.chdir(&directory);
    let env = &environment.env;
    if let Some(file) = file.or(task.is_script.then(|| task.source.clone())) {
        if shell.is_some() {
            refuse(call, "a shell for a file");
        }
        let spawn = child(call, [&[call.arg(file)], args.as_slice()].concat(), env);
        call.spawn(spawn);
    }

    let shell = shell.unwrap_or_else(|| ["sh", "-o", "errexit", "-c"].map(Text::from).into());
    for (index, script) in scripts.iter().enumerate() {
        // Only the last script gets the arguments.
        let args = if index + 1 == scripts.len() { args.as_slice() } else { &[] };
        let script = trimmed(script);

        let spawn = match interpreter_of(&script) {
            Some(interpreter) => in_file(call, &interpreter, &script, "", args, env),
            None => {
                let (code, after) = with_arguments(call, &script, args, b"");
                in_shell(call, &shell, &code, &after, env)
            }
        };
        call.spawn(spawn);
    }
    Ok(())
}

fn trimmed(script: &Text) -> Text {
    let bytes = script.outline();
    let start = bytes.len() - bytes.trim_ascii_start().len();
    script.slice(start..start + bytes.trim_ascii().len())
}
