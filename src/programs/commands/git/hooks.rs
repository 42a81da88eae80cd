//! Runs a repository's hooks and shell aliases, with the directory, arguments and variables that git gives them.

use super::Git;
use super::config::{Config, expand};
use super::marks::mark;
use super::repository::{Repository, Store, inside};
use super::triggers::Trigger;
use crate::limits::{MAX_HOOK_NESTING, MAX_SETTLING_ROUNDS};
use crate::programs::framework::common::words::is_among;
use crate::programs::{Call, Code, Interpreter, Outcome, Spawn, Stop};
use crate::value::{Arg, Hole, Text};
use crate::view::{Change, Follow, Kinds, Place};

#[derive(Clone, Copy)]
enum Argument {
    /// The file that holds the commit's message.
    Message,
    /// A hash, a flag or a fixed word.
    Word,
    /// Any number of those.
    Words,
    Anything,
}

use Argument::{Anything, Message, Word, Words};

/// In the order in which one subcommand runs them.
const HOOKS: &[(&str, &[Argument])] = &[
    ("pre-rebase", &[Anything, Anything]),
    ("applypatch-msg", &[Anything]),
    ("pre-applypatch", &[]),
    ("pre-merge-commit", &[]),
    ("pre-commit", &[]),
    ("prepare-commit-msg", &[Message, Words]),
    ("commit-msg", &[Message]),
    ("pre-push", &[Anything, Anything]),
    ("post-index-change", &[Word, Word]),
    ("reference-transaction", &[Word]),
    ("pre-auto-gc", &[]),
    ("post-applypatch", &[]),
    ("post-commit", &[]),
    ("post-checkout", &[Word, Word, Word]),
    ("post-merge", &[Word]),
    ("post-rewrite", &[Word]),
];

const WITH_INPUT: &str = "pre-push post-rewrite reference-transaction";

/// Hooks that run any number of times, in between the others.
const REPEATING: &str = "post-index-change reference-transaction";

/// Subcommands that run each of the other hooks once at most.
const SINGLE_STEP: &str = "commit checkout switch restore push fetch branch tag";

/// git sets these for some hooks or for all.
const VARIABLES: &str = "GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_AUTHOR_DATE GIT_EDITOR \
    GIT_SEQUENCE_EDITOR GIT_REFLOG_ACTION";

fn named_by(triggers: &[Trigger]) -> impl Iterator<Item = (&'static str, &'static [Argument])> {
    let is_named = |name: &str| triggers.iter().any(|trigger| is_among(name, trigger.hooks()));
    HOOKS.iter().copied().filter(move |(name, _)| is_named(name))
}

/// The files that may be this hook, as git spells them from the top of the work tree.
fn files_of(
    call: &mut Call,
    name: &str,
    config: &Config,
    store: &Store,
    root: Option<&Place>,
) -> Vec<Text> {
    let mut files = Vec::new();
    for directory in config.values("core.hookspath") {
        let (base, directory) = match directory {
            Some(path) if path.is("/dev/null") => continue,
            Some(path) if path.is_empty() => (&store.own, "/".into()),
            Some(path) => (root.unwrap_or(&store.own), expand(call, &path)),
            None => (&store.common, "hooks".into()),
        };

        let file = directory.child(name);
        if inside(call, base, |call| call.kinds(&file, Follow::Yes)).may_be(Kinds::FILE) {
            let is_below_base = !file.starts_with("/") && Some(base) != root;
            files.push(if is_below_base { spelled(base, root).child(file) } else { file });
        }
    }
    files
}

/// git's directory is `.git` where it can be, and otherwise absolute.
fn spelled(directory: &Place, root: Option<&Place>) -> Text {
    if root.is_some_and(|root| root.child(b".git") == *directory) {
        ".git".into()
    } else {
        directory.to_text()
    }
}

/// For a repository whose hooks are not followed: a submodule, or one that is being checked out.
pub(super) fn refuse_hooks(
    git: &mut Git,
    config: &Config,
    store: &Store,
    root: Option<&Place>,
    triggers: &[Trigger],
) -> Outcome {
    named_by(triggers).try_for_each(|(name, _)| refuse_hook(git, name, config, store, root))
}

pub(super) fn refuse_hook(
    git: &mut Git,
    name: &str,
    config: &Config,
    store: &Store,
    root: Option<&Place>,
) -> Outcome {
    match files_of(git.call, name, config, store, root).first() {
        Some(file) => Err(Stop::code(format!("git {} may run the hook {file}", git.name))),
        None => Ok(()),
    }
}

/// The value of `GIT_INDEX_FILE` in a hook: the index of this store, or a copy that replaces it.
pub(super) fn index_in_hook(store: &Store) -> Text {
    mark([store.own.to_text()])
}

/// The value of `GIT_EXEC_PATH` in a hook: where git's own programs are.
pub(super) fn exec_path_in_hook() -> Text {
    mark([])
}

impl Git<'_, '_, '_> {
    pub fn run_hooks(&mut self, triggers: &[Trigger]) -> Outcome {
        let before = self.call.view_version();
        let mut repeats = false;
        for (name, arguments) in named_by(triggers) {
            let has_run = self.run_hook(name, arguments)?;
            repeats |= has_run && (is_among(name, REPEATING) || !is_among(&self.name, SINGLE_STEP));
        }

        if repeats {
            self.call.set_repeating(true);
            let outcome = self.settle_hooks(triggers);
            self.call.set_repeating(false);
            outcome?;
        }
        if self.call.view_version() == before {
            return Ok(());
        }

        // git goes on after a hook, which may have changed its settings or what it tracks.
        if self.wrote_worktree {
            self.write_worktree()?;
        }
        self.check_programs(triggers)
    }

    fn settle_hooks(&mut self, triggers: &[Trigger]) -> Outcome {
        for _ in 0..MAX_SETTLING_ROUNDS {
            let before = self.call.view_version();
            for (name, arguments) in named_by(triggers) {
                self.run_hook(name, arguments)?;
            }
            if self.call.view_version() == before {
                return Ok(());
            }
        }
        Err(Stop::value("git's hooks may keep acting on files that they make"))
    }

    /// Says whether the hook may be there.
    fn run_hook(&mut self, name: &str, arguments: &[Argument]) -> Outcome<bool> {
        let repository = self.repository()?;
        let Some(store) = &repository.store else { return Ok(false) };
        let files = files_of(self.call, name, &repository.config, store, repository.root.as_ref());
        let Some(first) = files.first() else { return Ok(false) };

        let Some((store, root)) = self.followed_places(&repository) else {
            return Err(Stop::code(format!("git {} may run the hook {first}", self.name)));
        };

        let env = named(self.hook_variables(store, root)?);
        let arguments: Vec<Arg> =
            arguments.iter().map(|argument| self.hook_argument(*argument, store, root)).collect();
        let input = if is_among(name, WITH_INPUT) { Text::any() } else { Text::default() };
        for file in files {
            let argv = [self.call.arg(file)].into_iter().chain(arguments.clone()).collect();
            let spawn = Spawn { env: env.clone(), ..Spawn::program(argv) }.with_stdin(&input);
            self.spawn_at(root, spawn);
        }

        self.found = None;
        Ok(true)
    }

    /// Runs an alias that starts with `!`.
    pub fn run_alias(&mut self, code: &Text, args: &[Arg]) -> Outcome {
        let repository = self.repository()?;
        let (Some((store, root)), Some(known)) = (self.followed_places(&repository), code.known())
        else {
            return Err(Stop::code(format!("git {} is an alias that runs {code}", self.name)));
        };

        let has_args = args.iter().any(|arg| !arg.loose) || !args.is_empty() && self.call.either();
        let script = Code::Script {
            source: [known, if has_args { b" \"$@\"" } else { b"" }].concat(),
            interpreter: Interpreter::Sh,
            name: code.clone(),
            args: args.to_vec(),
            options: Vec::new(),
            is_file: false,
        };
        let env = named(self.child_variables(store, root)?);
        self.spawn_at(root, Spawn { env, ..Spawn::new(script) });
        Ok(())
    }

    /// git's directory and the top of the work tree, if what git starts there is followed.
    fn followed_places<'r>(&mut self, found: &'r Repository) -> Option<(&'r Store, &'r Place)> {
        let (store, root) = (found.store.as_ref()?, found.root.as_ref()?);
        let is_set_apart = self.work_tree.is_some()
            || self.git_dir.as_ref().is_some_and(|given| *given != store.own.to_text())
            || found.config.may_be_on("core.bare");
        (!is_set_apart && *self.call.hook_depth() < MAX_HOOK_NESTING).then_some((store, root))
    }

    fn spawn_at(&mut self, root: &Place, spawn: Spawn) {
        *self.call.hook_depth() += 1;
        inside(self.call, root, |call| call.spawn(spawn));
        *self.call.hook_depth() -= 1;
    }

    fn hook_argument(&mut self, argument: Argument, store: &Store, root: &Place) -> Arg {
        match argument {
            Word => self.call.arg(Hole::Name),
            Words => Arg { loose: true, ..self.call.arg(Hole::Name) },
            Anything => self.call.arg(Text::any()),
            Message => {
                let is_merge = self.name != "commit" && self.call.either();
                let name = if is_merge { "MERGE_MSG" } else { "COMMIT_EDITMSG" };
                let file = spelled(&store.own, Some(root)).child(name);
                inside(self.call, root, |call| {
                    call.note_unlisted(&file, &Change::File(Text::any()));
                });
                self.call.arg(file)
            }
        }
    }

    fn hook_variables(&mut self, store: &Store, root: &Place) -> Outcome<Variables> {
        let mut env = self.child_variables(store, root)?;
        env.extend(VARIABLES.split(' ').map(|name| (name, Some(Text::any()))));

        if self.call.setting("GIT_INDEX_FILE").is_none() {
            env.push(("GIT_INDEX_FILE", Some(index_in_hook(store))));
        }
        // Unseen, it is taken to be unset, as it is for git. husky's scripts go by it.
        if self.call.setting("XDG_CONFIG_HOME").is_none() {
            env.push(("XDG_CONFIG_HOME", None));
        }
        Ok(env)
    }

    fn child_variables(&mut self, store: &Store, root: &Place) -> Outcome<Variables> {
        let prefix = Text::from(self.prefix()?).child("");
        let mut env =
            vec![("GIT_EXEC_PATH", Some(exec_path_in_hook())), ("GIT_PREFIX", Some(prefix))];

        if root.child(b".git") != store.own {
            env.push(("GIT_DIR", Some(store.own.to_text())));
        }
        if !self.overrides.is_empty() {
            env.push(("GIT_CONFIG_PARAMETERS", Some(Text::any())));
        }
        Ok(env)
    }
}

type Variables = Vec<(&'static str, Option<Text>)>;

fn named(variables: Variables) -> Vec<(String, Option<Text>)> {
    variables.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}
