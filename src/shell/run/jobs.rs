//! Which jobs a shell has started, and has not waited for.

use crate::jobs::{JobSet, seems_to_hold_job};
use crate::shell::Shell;
use crate::shell::state::{Channel, State, Stream};

impl Shell<'_, '_> {
    /// Puts what `body` changes down to `job`, which starts with the descriptors of `parent`.
    pub(super) fn as_job<T>(
        &mut self,
        job: JobSet,
        parent: &State,
        body: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.world.jobs.enclosing;
        self.world.jobs.enclosing |= job;
        self.inherit_open_files(parent);

        let result = body(self);
        self.world.jobs.enclosing = outer;
        result
    }

    /// The same for work that `wait` does not reach.
    pub(in crate::shell) fn detached<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        self.world.jobs.abandon(JobSet::DETACHED);
        self.as_job(JobSet::DETACHED, &self.state.clone(), body)
    }

    /// In `{ serve & } > log`, the shell opens the file and the job writes it.
    fn inherit_open_files(&mut self, parent: &State) {
        for (_, stream) in parent.descriptors.iter() {
            let files = match stream {
                Stream::Files(files) => files,
                Stream::Channel(id) => match parent.channels.get(id).map(AsRef::as_ref) {
                    Some(Channel::Output { files, .. }) => files,
                    _ => continue,
                },
                _ => continue,
            };
            files.iter().for_each(|file| self.world.note_open_in_job(file));
        }
    }

    /// Once a process has ended, nothing can wait for its jobs.
    pub(in crate::shell) fn abandon_jobs(&mut self, ends: &[State]) {
        ends.iter().for_each(|end| self.world.jobs.abandon(end.jobs));
    }

    pub(super) fn guess_at_jobs(&mut self, unread_code: &[u8]) {
        if seems_to_hold_job(unread_code) {
            self.detached(|_| ());
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::fs;

    use crate::{Analysis, Context, Shell, analyze};

    /// The answers for bash and for the user's shell. No command is run.
    fn answers(command: &str) -> [Analysis; 2] {
        let folder = tempfile::tempdir().unwrap();
        let project = folder.path().canonicalize().unwrap();
        fs::write(project.join("job.sh"), "touch y &\n").unwrap();

        let context = || Context::new(&project).with_env([("PATH", "/usr/bin:/bin")]);
        [Shell::Bash, Shell::User].map(|shell| analyze(command, &context().with_shell(shell)))
    }

    fn check_outliving(expected: bool, commands: &[&str]) {
        let is_wrong = |command: &&&str| {
            answers(command).iter().any(|answer| answer.may_outlive_command() != expected)
        };
        let wrong: Vec<_> = commands.iter().filter(is_wrong).collect();
        assert!(wrong.is_empty(), "{wrong:#?}");
    }

    #[test]
    fn a_job_that_may_not_be_waited_for_outlives_the_command() {
        let commands = [
            "serve &",
            "serve&echo x",
            "serve 'é'&wait_for it",
            "(serve >log 2>&1&)",
            "python3 - <<EOF &\npass\nEOF",
            "cat >a <<-'EOF'\ntext\n\tEOF\nserve &",
            "serve <<<$((1 << 2))\nserve &",
            "nohup serve & disown; wait",
            "wait; a &",
            "a & b & wait $!",
            "a & b & wait -n",
            "a & b && wait",
            "a & b || exit; wait",
            "set -e; a & b; wait",
            "a & (wait)",
            "a & wait | cat",
            "a & wait &",
            "a & bash -c wait",
            "(a &); wait",
            "x=$(a &); wait",
            "{ a & } & wait",
            "ls | while read f; do a & done; wait",
            "wait() { :; }; a & wait",
            "while a; do b & done",
            "for f in $(a); do wait; b & done",
            "a & exec b",
            "coproc a",
            "a > >(b)",
            "bash -lc 'serve&echo x'",
            "sh -c 'serve &'; wait",
            "eval 'a &'",
            "f() { a & }; f",
            ". ./job.sh",
            "bash job.sh",
            "trap 'a &' EXIT",
            "find . -exec sh -c 'a &' \\;",
            "python3 -c 'import os; os.system(\"a &\")'",
        ];
        check_outliving(true, &commands);
    }

    #[test]
    fn so_does_what_a_program_detaches() {
        let commands = [
            "setsid -f a; wait",
            "sudo -b a",
            "tmux new -d a",
            "tmux -L b send-keys a Enter",
            "screen -dmS name a",
            "echo a | at now",
            "sudo /usr/bin/systemd-run a",
            "docker run -itd a",
            "docker compose -f c.yml up --detach",
            "pm2 start a",
            "npx pm2 start a",
            "daemonize /bin/a",
            "uv run gunicorn -D a",
        ];
        check_outliving(true, &commands);
    }

    #[test]
    fn code_that_cannot_be_followed_is_judged_by_its_text() {
        let with_job =
            ["eval \"$(a) &\"", "bash -c \"$(a) &\"", "uv run sh -c 'a &'", "serve &!", "a &|"];
        check_outliving(true, &with_job);
        check_outliving(false, &["eval \"$(a) && b\"", "uv run sh -c 'a 2>&1'", "if a && b"]);
    }

    #[test]
    fn all_else_ends_with_the_command() {
        let commands = [
            "npm test",
            "a && b |& c &>log",
            "a&&b 2>&1 >& 2",
            "curl 'h?a&b' h?a\\&b",
            "git commit -m 'a & b' # c &",
            "cat >a <<'E'\nx & y\nE\nls",
            "echo $((1 & 2))",
            "a & b & wait",
            "cd x || exit; a & b; wait; c",
            "for f in $(a); do b \"$f\" & done; wait",
            "if a; then b & fi; wait",
            "f() { a & }; f; f; wait",
            "(a & wait); bash -c 'a & wait'",
            "trap wait EXIT; a &",
            "f() { a & }",
            "diff <(a) <(b)",
            "nohup a; setsid -w a",
            "tmux ls; screen -ls; pm2 list; docker run --rm a; docker ps",
        ];
        check_outliving(false, &commands);
    }

    #[test]
    fn a_spent_budget_hides_no_job() {
        let mut context = Context::new("/");
        context.max_work = 1;
        assert!(analyze("a; b &", &context).may_outlive_command());
        assert!(!analyze("a && b", &context).may_outlive_command());
    }

    #[test]
    fn late_effects_are_those_of_such_jobs() {
        let many = format!("{} wait; touch y &", "true &".repeat(100));
        let cases = [
            ("echo a > x; (sleep 9; echo b > y) &", "y"),
            ("touch y & touch x", "y"),
            ("touch x & wait; touch y &", "y"),
            ("touch x & wait", ""),
            ("touch x; serve &", ""),
            ("touch y; touch y &", "y"),
            ("f() { touch y; }; f; f &", "y"),
            ("bash -c 'touch x y; touch y &'", "y"),
            ("bash -c 'touch x & wait; touch y &'", "y"),
            ("touch x; . ./job.sh", "y"),
            ("{ touch y & touch x; } & wait", "y"),
            ("{ touch y & wait; touch z; } &", "y z"),
            ("serve > y 2> z &", "y z"),
            ("touch x; { serve & } > y", "y"),
            ("exec > y; serve &", "y"),
            ("bash -c 'serve &' > y", "y"),
            ("touch x; setsid -f touch y > z", "y z"),
            ("echo a | tee x >(cat > y)", "y"),
            ("touch x; coproc touch y", "y"),
            ("touch x; daemonize a > y", "y"),
            (&many, "y"),
        ];

        for (command, expected) in cases {
            for answer in answers(command) {
                let names = answer.late_effects().filter_map(|effect| effect.path.file_name());
                let names: BTreeSet<_> = names.filter_map(|name| name.to_str()).collect();
                assert_eq!(Vec::from_iter(names).join(" "), expected, "{command}");
            }
        }
    }
}
