//! `pnpm`.

use super::manifest::{Package, local_prefix, refuse_other_formats};
use super::runner::{Runner, check_node, default_start, major_version, refuse_loader};
use super::settings::{Settings, Spellings, kebab_case};
use super::{fetch_and_run, npmrc, other_subcommand, workspaces, yaml};
use crate::programs::commands::tasks::files::{self, ancestors, may_exist, not_followed, refuse};
use crate::programs::commands::tasks::{in_any_order, word};
use crate::programs::framework::common::surroundings::{in_config_home, in_home, refuse_settings};
use crate::programs::framework::common::words::is_among;
use crate::programs::{Call, Outcome, Program, Stop};
use crate::value::{Arg, Text};
use crate::view::Kinds;

pub(in crate::programs::commands::tasks) const PNPM: Program = Program {
    names: &["pnpm", "pnpx"],
    about: "[scripts](project-code.md#package-scripts), `exec`, and queries such as `ls`, unless the project has hooks",
    options: None,
    run: pnpm,
};

const SPELLINGS: Spellings = Spellings {
    switches: "aggregate-output bail color dev fail-if-no-match global if-present
        include-workspace-root json long parallel parseable prod recursive reverse sequential silent
        sort stream version workspace-root",
    valued: "depth dir filter filter-prod loglevel registry reporter workspace-concurrency",
    short: &[
        ("-C --prefix", "--dir"),
        ("-F", "--filter"),
        ("-g", "--global"),
        ("-r", "--recursive"),
        ("-s", "--silent"),
        ("-v", "--version"),
        ("-w", "--workspace-root"),
    ],
    is_custom: |_| false,
};

/// Any other first word names a script or a program.
const SUBCOMMANDS: &str = "access add adduser approve-builds audit bin bugs c cache cat-file
    cat-index ci clean-install completion config create dedupe deploy deprecate dislink dist-tag
    docs doctor edit env fetch find find-hash get help home i ic ignored-builds import init install
    install-clean install-test issues it la licenses link ll ln login logout m multi outdated owner
    pack patch patch-commit patch-remove ping pkg prefix profile prune publish rb rebuild recursive
    remove repo restart rm s se search self-update server set set-script setup show star stars store
    team token un uni uninstall unlink unpublish unstar up update upgrade v version whoami xmas";

/// From this version on, pnpm installs before it runs a script, and has these subcommands too.
const INSTALLS_FIRST: u32 = 11;
const NEWER_SUBCOMMANDS: &str = "clean peers pm purge rt runtime sbom stage with";

const QUERIES: &str = "info list ls root view why";

const FOLLOWED: &str = "ignore-scripts include-workspace-root node-linker node-options packages
    script-shell verify-deps-before-run workspace-concurrency";

fn pnpm(call: &mut Call) -> Outcome {
    if call.name == "pnpx" {
        return fetch_and_run(call, call.args);
    }
    let are_over = |operands: &[Arg]| match operands {
        [first] => !first.as_str().is_some_and(|first| {
            is_among(first, "run run-script exec dlx") || is_among(first, QUERIES)
        }),
        [first, ..] => !first.as_str().is_some_and(|first| is_among(first, QUERIES)),
        [] => false,
    };
    let mut settings = Settings::default();
    let operands = settings.read_options(call, &SPELLINGS, call.args, are_over)?;

    let Some((first, rest)) = operands.split_first() else {
        return Pnpm::new(call, settings).map(drop);
    };
    let subcommand = word(call, first)?;
    if is_among(subcommand, SUBCOMMANDS) {
        return Err(other_subcommand(call, subcommand));
    }

    let pnpm = Pnpm::new(call, settings)?;
    match (subcommand, rest) {
        ("dlx", words) => fetch_and_run(call, words),
        ("exec", words) => pnpm.exec(call, words),
        ("run" | "run-script", []) => Ok(()),
        ("run" | "run-script", [name, args @ ..]) => {
            pnpm.run(call, word(call, name)?, args).map(drop)
        }
        ("t" | "tst", args) => pnpm.run(call, "test", args).map(drop),
        (query, _) if is_among(query, QUERIES) => {
            // It hands some of these to npm.
            npmrc::list_logs(call, &pnpm.settings);
            Ok(())
        }
        (newer, _) if pnpm.is_new && is_among(newer, NEWER_SUBCOMMANDS) => {
            Err(other_subcommand(call, newer))
        }
        (name, args) if pnpm.run(call, name, args)? => Ok(()),
        _ => pnpm.exec(call, &operands),
    }
}

struct Pnpm {
    settings: Settings,
    start: Text,
    /// Where the project is taken to be.
    directory: Text,
    /// The root of the workspace, and the patterns for its members.
    workspace: Option<(Text, Option<Vec<String>>)>,
    is_new: bool,
}

impl Pnpm {
    fn new(call: &mut Call, mut settings: Settings) -> Outcome<Self> {
        check_node(call);
        refuse_settings(call, &["NPM_CONFIG_WORKSPACE_DIR", "npm_config_workspace_dir"]);
        let start = files::working_directory(call)?;
        let mut directory = match settings.get("dir") {
            Some(directory) => files::physical(call, &files::resolved(&start, directory))?,
            None => local_prefix(call, &start),
        };

        for below in ancestors(&start).take_while(|below| *below != directory) {
            refuse_other_formats(call, &below);
        }

        let is_root =
            |above: &Text| files::is_there(call, &above.child(WORKSPACE_FILE), Kinds::FILE);
        let root = ancestors(&directory).find(is_root);
        if let Some(root) = root.as_ref().filter(|_| settings.is("workspace-root", "true")) {
            directory = root.clone();
        }

        let patterns = read_settings(call, &mut settings, &start, &directory, root.as_ref())?;
        let version = major_version(call, "pnpm", &directory)?;
        let is_new = version.is_none_or(|major| major >= INSTALLS_FIRST);
        Ok(Self {
            settings,
            start,
            directory,
            workspace: root.map(|root| (root, patterns)),
            is_new,
        })
    }

    fn runner(&self, call: &mut Call) -> Runner {
        let verifies = self.settings.get("verify-deps-before-run");
        let only_checks = |how: &Text| how.is("false") || how.is("warn") || how.is("error");
        if verifies.map_or(self.is_new, |how| !only_checks(how)) {
            refuse(call, "the install that may come before a script (verifyDepsBeforeRun)");
        }
        if self
            .settings
            .get("node-linker")
            .is_some_and(|linker| !linker.is("hoisted") && !linker.is("isolated"))
        {
            refuse(call, "Plug'n'Play");
        }
        refuse_loader(call, &self.directory, ".pnp.cjs");

        let is_passed = |key: &str| is_among(key, "node-options script-shell");
        let runner = Runner::new("pnpm", &self.start).with_settings(&self.settings, is_passed);
        Runner { runs_hooks: !self.settings.is("enable-pre-post-scripts", "false"), ..runner }
    }

    /// Says whether any package has the script.
    fn run(&self, call: &mut Call, name: &str, args: &[Arg]) -> Outcome<bool> {
        if name.starts_with('/') {
            return Err(not_followed(call, "a regular expression for scripts"));
        }
        let mut packages = match self.chosen_members(call)? {
            Some(members) => members,
            None => vec![Package::at(call, &self.directory)?],
        };
        packages.retain(|package| {
            package.script(name).or(default_start(call, package, name)).is_some()
        });

        let runner = self.runner(call);
        in_any_order(call, &packages, |call, package| {
            // A script that runs its namesakes is not run again.
            let is_running =
                call.setting("npm_lifecycle_event").is_some_and(|event| event.is(name))
                    && call.setting("npm_package_json")
                        == Some(package.directory.child("package.json"));
            if !(is_running && self.is_recursive()) {
                let default = default_start(call, package, name);
                runner.run_script(call, package, name, default, args);
            }
            Ok(())
        })?;
        Ok(!packages.is_empty())
    }

    fn exec(&self, call: &mut Call, words: &[Arg]) -> Outcome {
        let words =
            if words.first().is_some_and(|first| first.is("--")) { &words[1..] } else { words };
        let runner = self.runner(call);
        if let Some(members) = self.chosen_members(call)? {
            return in_any_order(call, &members, |call, member| {
                runner.run_program(call, member, &member.directory, words);
                Ok(())
            });
        }

        // Versions differ in which of the two they run it in.
        let package = Package::read(call, &self.directory)?
            .unwrap_or_else(|| Package::absent(&self.directory));
        let in_start = self.start != self.directory && call.either();
        runner.run_program(
            call,
            &package,
            if in_start { &self.start } else { &self.directory },
            words,
        );
        Ok(())
    }

    fn filters(&self) -> impl Iterator<Item = &Text> {
        self.settings.all("filter").iter().chain(self.settings.all("filter-prod"))
    }

    fn is_recursive(&self) -> bool {
        self.filters().next().is_some()
            || self.settings.is("recursive", "true")
            || self.settings.is("parallel", "true")
    }

    /// `None` if pnpm does not act on the members of a workspace.
    fn chosen_members(&self, call: &mut Call) -> Outcome<Option<Vec<Package>>> {
        if !self.is_recursive() {
            return Ok(None);
        }
        let Some((root, Some(patterns))) = &self.workspace else {
            return Err(not_followed(call, "a search for packages that no workspace file lists"));
        };

        let mut members = workspaces::members(call, root, patterns)?;
        let is_filtered = self.filters().next().is_some();
        let wants_root = self.settings.get("include-workspace-root").is_some()
            || self.settings.is("workspace-root", "true");
        let has_root = members.iter().any(|member| member.directory == *root);
        if (is_filtered || wants_root || members.is_empty()) && !has_root {
            members.extend(Package::read(call, root)?);
        }

        let may_choose = |member: &Package, filter: &Text| {
            let starts = [&self.start, &self.directory];
            filter.as_str().is_none_or(|filter| {
                starts.iter().any(|start| workspaces::may_choose(filter, start, member))
            })
        };
        members.retain(|member| {
            !is_filtered
                || wants_root && member.directory == *root
                || self.filters().any(|filter| may_choose(member, filter))
        });
        Ok(Some(members))
    }
}

const WORKSPACE_FILE: &str = "pnpm-workspace.yaml";

/// Gives the patterns for the members of the workspace, if it has plain ones.
fn read_settings(
    call: &mut Call,
    settings: &mut Settings,
    start: &Text,
    directory: &Text,
    root: Option<&Text>,
) -> Outcome<Option<Vec<String>>> {
    settings.read_variables(call, "pnpm_config_");
    let mut patterns = None;
    let user_directories =
        [in_config_home(call, "pnpm"), in_home(call, "Library/Preferences/pnpm")].concat();
    let user_files = user_directories.iter().map(|directory| directory.child("config.yaml"));
    for file in root.map(|root| root.child(WORKSPACE_FILE)).into_iter().chain(user_files) {
        for field in yaml::fields(call, &file)? {
            patterns = patterns.or_else(|| field.list().filter(|_| field.key == "packages"));
            settings.add(&kebab_case(&field.key), field.text());
        }
    }

    settings.read_variables(call, "npm_config_");
    for directory in [directory].into_iter().chain(root) {
        settings.read_file(call, &directory.child(".npmrc"), '=')?;
        for hooks in [".pnpmfile.cjs", ".pnpmfile.mjs"] {
            if may_exist(call, &directory.child(hooks)) {
                return Err(Stop::code(format!("pnpm loads the project's {hooks}")));
            }
        }
        let package = Package::read(call, directory)?;
        for key in package
            .iter()
            .filter_map(|package| package.manifest["pnpm"].as_object())
            .flat_map(|own| own.keys())
        {
            settings.add(&kebab_case(key), Text::any());
        }
    }
    npmrc::read_outer_files(call, settings, start)?;
    for directory in user_directories {
        settings.read_file(call, &directory.child("rc"), '=')?;
    }

    settings.refuse_others(call, |key| is_among(key, FOLLOWED) || is_among(key, npmrc::PLACES));
    Ok(patterns)
}
