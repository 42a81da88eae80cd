//! `yarn`, both the classic one and its successor.

use super::manifest::Package;
use super::runner::{
    BRACKETS, Runner, check_node, default_start, has_local_program, major_version, refuse_loader,
};
use super::settings::{Settings, Spellings, kebab_case};
use super::{fetch_and_run, npmrc, other_subcommand, workspaces, yaml};
use crate::programs::commands::tasks::files::{
    self, ancestors, may_exist, not_followed, not_found, refuse,
};
use crate::programs::commands::tasks::script::child;
use crate::programs::commands::tasks::{in_any_order, variable, word};
use crate::programs::framework::common::surroundings::{in_home, under};
use crate::programs::framework::common::words::is_among;
use crate::programs::{Call, Outcome, Program};
use crate::value::{Arg, Hole, Text};

pub(in crate::programs::commands::tasks) const YARN: Program = Program {
    names: &["yarn", "yarnpkg"],
    about: "[scripts](project-code.md#package-scripts) and the programs of packages, without plugins or Plug'n'Play",
    options: None,
    run: yarn,
};

const SPELLINGS: Spellings = Spellings {
    switches: "ignore-engines non-interactive offline progress silent verbose version",
    valued: "cwd",
    short: &[("-s", "--silent"), ("-v", "--version")],
    is_custom: |_| false,
};

/// Those of `workspaces foreach`. None chooses a package outside the workspace.
const FOR_EACH: Spellings = Spellings {
    switches: "all interlaced parallel private recursive topological topological-dev verbose worktree",
    valued: "exclude from include jobs",
    short: &[("-A -R -W -i -p -t -v -Ap -At -Apt -pt -Rpt", "--all"), ("-j", "--jobs")],
    is_custom: |_| false,
};

/// Any other first word names a script or a program.
pub(super) const SUBCOMMANDS: &str = "access add audit autoclean bin cache check config constraints
    create dedupe dlx exec explain generate-lock-entry generateLockEntry global help import info init
    install licenses link list login logout node npm outdated owner pack patch patch-commit plugin
    policies prune publish rebuild remove run search set stage tag team unlink unplug up upgrade
    upgrade-interactive upgradeInteractive version versions why workspace workspaces";

fn yarn(call: &mut Call) -> Outcome {
    let mut settings = Settings::default();
    let operands =
        settings.read_options(call, &SPELLINGS, call.args, |operands| !operands.is_empty())?;
    let Some((first, rest)) = operands.split_first() else {
        return match settings.is("version", "true") {
            true => Yarn::new(call, settings).map(drop),
            false => Err(other_subcommand(call, "install")),
        };
    };

    match (word(call, first)?, rest) {
        ("dlx", words) => fetch_and_run(call, words),
        ("run", [name, args @ ..]) if !name.may_start_with_dash() => {
            Yarn::new(call, settings)?.run(call, name, args)
        }
        ("workspace", [name, words @ ..]) => {
            let name = word(call, name)?;
            Yarn::new(call, settings)?
                .in_members(call, words, |_, member| member.name() == Some(name))
        }
        ("workspaces", [run, ..]) if run.is("run") => {
            let yarn = Yarn::new(call, settings)?;
            yarn.in_members(call, rest, |_, member| member.directory != yarn.root.directory)
        }
        ("workspaces", [each, args @ ..]) if each.is("foreach") => {
            let words = Settings::default()
                .read_options(call, &FOR_EACH, args, |words| !words.is_empty())?;
            Yarn::new(call, settings)?.for_each(call, &words)
        }
        (other, _) if is_among(other, SUBCOMMANDS) => Err(other_subcommand(call, other)),
        _ => Yarn::new(call, settings)?.run(call, first, rest),
    }
}

struct Yarn {
    /// Where it was started, and for the successor that is after `--cwd`.
    start: Text,
    package: Package,
    root: Package,
    is_classic: bool,
    settings: Settings,
}

impl Yarn {
    fn new(call: &mut Call, mut settings: Settings) -> Outcome<Self> {
        check_node(call);
        let mut start = files::working_directory(call)?;
        let directory =
            settings.get("cwd").map_or(start.clone(), |cwd| files::resolved(&start, cwd));
        let directory = files::physical(call, &directory)?;

        let package = Package::nearest(call, &directory)?;
        let root =
            workspaces::root_above(call, &package.directory)?.unwrap_or_else(|| package.clone());
        let mut places: Vec<Text> = ancestors(&directory).chain(call.setting("HOME")).collect();
        places.extend(ancestors(&start).filter(|_| start != directory));

        settings.read_variables(call, "yarn_");
        let mut newer = Settings::default();
        newer.read_variables(call, "yarn_");
        for place in &places {
            for field in yaml::fields(call, &place.child(".yarnrc.yml"))? {
                newer.add(&kebab_case(&field.key), field.text());
            }
        }

        let is_classic = match newer.get("yarn-path") {
            Some(release) if is_newer_release(release) => false,
            Some(other) => {
                return Err(not_followed(call, format_args!("the project's own {other}")));
            }
            None => major_version(call, "yarn", &directory)?.is_none_or(|major| major < 2),
        };
        if is_classic {
            start_classic(call, &mut settings, &start, &places)?;
        } else {
            start_newer(call, &newer, &root);
            (start, settings) = (directory, Settings::default());
        }
        Ok(Self { start, package, root, is_classic, settings })
    }

    fn runner(&self, call: &mut Call) -> Runner {
        let mut runner = Runner::new("yarn", &self.start).with_settings(&self.settings, |_| false);
        if self.is_classic {
            refuse_loader(call, &self.package.directory, ".pnp.js");
            let linked =
                [in_home(call, ".config/yarn/link/node_modules/.bin"), in_home(call, ".yarn/bin")];
            return Runner { more_path: linked.concat(), bare: BRACKETS, ..runner };
        }

        runner.env.push(variable("PROJECT_CWD", &self.root.directory));
        let shell = ["sh", "-a", "-c"].map(Text::from).into();
        Runner { shell, runs_hooks: false, prepare: check_portable, ..runner }
    }

    fn run(&self, call: &mut Call, name: &Arg, args: &[Arg]) -> Outcome {
        let mut args = args.to_vec();
        if self.is_classic {
            if args.iter().any(|arg| arg.starts_with("--cwd") || arg.starts_with("--use-yarnrc")) {
                refuse(call, "an option after the script that yarn may read too");
            }
            if let Some(dashes) = args.iter().position(|arg| arg.is("--")) {
                args.remove(dashes);
            }
        }

        let (runner, package, script) = (self.runner(call), &self.package, word(call, name)?);
        let default = default_start(call, package, script);
        if package.script(script).or(default).is_some() {
            runner.run_script(call, package, script, default, &args);
            return Ok(());
        }

        let words = [std::slice::from_ref(name), &args].concat();
        if !has_local_program(call, &package.directory, script) {
            call.report(not_found(call, format_args!("a script or a program called {script}")));
        }
        runner.run_program(
            call,
            package,
            if self.is_classic { &package.directory } else { &self.start },
            &words,
        );
        Ok(())
    }

    /// Runs yarn again in each package of the workspace that `is_chosen` picks.
    fn in_members(
        &self,
        call: &mut Call,
        words: &[Arg],
        is_chosen: impl Fn(&mut Call, &Package) -> bool,
    ) -> Outcome {
        let mut members =
            workspaces::members(call, &self.root.directory, &workspaces::patterns_of(&self.root))?;
        if members.iter().any(|member| !workspaces::patterns_of(member).is_empty()) {
            refuse(call, "a workspace inside another");
        }
        members.push(self.root.clone());
        members.retain(|member| is_chosen(call, member));

        in_any_order(call, &members, |call, member| {
            call.chdir(&member.directory);
            let spawn = child(call, [&[call.arg("yarn")], words].concat(), &Vec::new());
            call.spawn(spawn);
            Ok(())
        })
    }

    /// For a script, packages without it are left out, and so is the one that it is running in.
    fn for_each(&self, call: &mut Call, words: &[Arg]) -> Outcome {
        let script = match words {
            [run, name, ..] if run.is("run") => name.as_str().filter(|name| !name.starts_with('-')),
            _ => None,
        };
        self.in_members(call, words, |call, member| {
            script.is_none_or(|script| {
                let is_running =
                    call.setting("npm_lifecycle_event").is_some_and(|event| event.is(script))
                        && member.directory == self.package.directory;
                !is_running
                    && (member.script(script).is_some()
                        || has_local_program(call, &member.directory, script))
            })
        })
    }
}

/// Whether it is where `yarn set version` puts a version after the classic one.
fn is_newer_release(path: &Text) -> bool {
    let path = path.strip_prefix("./").unwrap_or_else(|| path.clone());
    let version = path.as_str().and_then(|path| path.strip_prefix(".yarn/releases/yarn-"));
    version.is_some_and(|version| version.starts_with(['2', '3', '4']) && !version.contains('/'))
}

fn start_classic(
    call: &mut Call,
    settings: &mut Settings,
    start: &Text,
    places: &[Text],
) -> Outcome {
    settings.read_variables(call, "npm_config_");
    let mut others = vec![Text::from("/etc/yarnrc"), "/usr/local/etc/yarnrc".into()];
    others.extend(
        [".config/yarnrc", ".config/yarn/config", ".yarn/config"]
            .into_iter()
            .flat_map(|name| in_home(call, name)),
    );
    for file in places.iter().map(|place| place.child(".yarnrc")).chain(others) {
        settings.read_file(call, &file, ' ')?;
    }
    for place in places {
        settings.read_file(call, &place.child(".npmrc"), '=')?;
    }
    if let Some(prefix) = settings.get("prefix") {
        let bins = files::resolved_with_home(call, start, prefix).child("bin");
        call.create_dirs(&bins);
    }
    npmrc::read_outer_files(call, settings, start)?;
    settings.refuse_others(call, |key| {
        is_among(key, "ignore-scripts script-shell") || is_among(key, npmrc::PLACES)
    });

    // It leaves a directory of wrappers behind each time.
    let temporary = files::temporary_directory(call);
    for start in ["yarn--", "v8-compile-cache-"] {
        call.create_dir(&temporary.child(start).plus(Hole::Name));
    }
    let cache =
        under(call, "XDG_CACHE_HOME", "yarn").or_else(|| under(call, "HOME", ".cache/yarn"));
    for directory in cache.map(|cache| cache.child("v6/.tmp")).into_iter().chain(under(
        call,
        "HOME",
        ".yarn/bin",
    )) {
        call.create_dirs(&directory);
    }
    Ok(())
}

fn start_newer(call: &mut Call, settings: &Settings, root: &Package) {
    settings.refuse_others(call, |key| is_among(key, "node-linker yarn-path"));
    if !settings.is("node-linker", "node-modules") && !settings.is("node-linker", "pnpm") {
        refuse(call, "Plug'n'Play");
    }
    if may_exist(call, &root.directory.child(".env.yarn")) {
        refuse(call, ".env.yarn");
    }
    call.create_dirs(&root.directory.child(".yarn"));
    call.write(&root.directory.child(".yarn/install-state.gz"));
}

/// The successor has a shell of its own, which is only followed where it agrees with `sh`.
fn check_portable(call: &mut Call, script: &str) -> String {
    if script.contains("**")
        || script.contains(['$', '`', '\\', '{', '(', '[', '~', '#', '!', '\n'])
    {
        refuse(call, "a script that yarn's own shell may read differently");
    }
    script.to_owned()
}
