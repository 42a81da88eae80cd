//! `npm` and `npx`.

use super::manifest::{Package, local_prefix};
use super::runner::{BRACKETS, Runner, check_node, default_start, has_local_program};
use super::settings::{Settings, Spellings, is_harmless, starts_harmless};
use super::{fetch_and_run, npmrc, other_subcommand, workspaces};
use crate::programs::commands::tasks::files::{not_followed, refuse, resolved, working_directory};
use crate::programs::commands::tasks::script::quoted;
use crate::programs::commands::tasks::{in_any_order, variable, word};
use crate::programs::framework::common::words::is_among;
use crate::programs::{Call, Outcome, Program, Stop};
use crate::value::{Arg, Hole, Text};
use crate::view::{Follow, Kinds};

pub(in crate::programs::commands::tasks) const NPM: Program = Program {
    names: &["npm"],
    about: "[scripts](project-code.md#package-scripts), `exec` of an installed program, `pkg`, and queries such as `ls`",
    options: None,
    run: npm,
};

pub(in crate::programs::commands::tasks) const NPX: Program = Program {
    names: &["npx"],
    about: "a program that is installed; one that would be fetched is unknown",
    options: None,
    run: |call| {
        let mut settings = Settings::default();
        let words =
            settings.read_options(call, &SPELLINGS, call.args, |words| !words.is_empty())?;
        Npm::new(call, settings)?.exec(call, &words)
    },
};

const SPELLINGS: Spellings = Spellings {
    switches: "all audit color dev force foreground-scripts fund git-tag-version global if-present ignore-scripts
        include-workspace-root json long offline parseable prefer-offline prod production progress
        silent update-notifier version workspaces yes",
    valued: "cache call depth globalconfig loglevel logs-dir node-options omit prefix registry
        script-shell userconfig workspace",
    short: &[
        ("-s -q -d --quiet --verbose", "--silent"),
        ("-C", "--prefix"),
        ("-w", "--workspace"),
        ("-ws --ws", "--workspaces"),
        ("-iwr --iwr", "--include-workspace-root"),
        ("-a", "--all"),
        ("-c", "--call"),
        ("-g", "--global"),
        ("-l", "--long"),
        ("-v", "--version"),
        ("-y", "--yes"),
        ("--no --no-install", "--no-yes"),
    ],
    is_custom,
};

/// Keys that bear on scripts, are followed, and reach the `npm` that a script starts.
const PASSED_ON: &str = "ignore-scripts node-options script-shell";

/// The rest of npm's own keys and their other spellings, or how they start.
const OTHER_KEYS: &str = "allow- also browser bypass-2fa cache-max cache-min call cidr cpu
    dangerously-allow-all-scripts diff- dry-run editor enjoy-by expect- expires git global-style
    globalconfig heading help if-present ignore-scripts include- init- iwr legacy-bundling libc
    link local-address location logs-dir logs-max min-release-age- node-gyp node-options omit- only
    onload-script orgs-permission os otp pack-destination package-lock-only packages-all
    packages-and-scopes-permission password porcelain prefix preid provenance-file quiet read-only
    readonly rebuild-bundle replace-registry-host save- sbom- scopes script-shell search shell
    strict- timing token-description umask usage userconfig verbose versions viewer which
    workspaces-update ws";

const QUERIES: &str = "explain info list ls outdated ping prefix root search show view whoami why";

/// Whether `--key` is surely none of npm's own options, which may be shortened or bundled.
fn is_custom(key: &str) -> bool {
    let is_own = |own: &str| own.starts_with(key) || own.ends_with('-') && key.starts_with(own);
    let is_word =
        key.bytes().all(|byte| byte.is_ascii_lowercase() || b"0123456789-_".contains(&byte));
    let is_bundle = key.bytes().all(|byte| b"acdfghlmnpqsvwy".contains(&byte));

    key == "name"
        || is_word
            && !is_bundle
            && !key.starts_with("search")
            && !starts_harmless(key)
            && !OTHER_KEYS.split_ascii_whitespace().any(is_own)
}

fn npm(call: &mut Call) -> Outcome {
    let mut settings = Settings::default();
    let operands = settings.read_options(call, &SPELLINGS, call.args, |_| false)?;
    if settings.is("version", "true") && call.args.len() == 1 {
        check_node(call);
        return Ok(());
    }

    let Some((first, rest)) = operands.split_first() else {
        return Err(Stop::program("npm may change files"));
    };
    let second_is = |names| {
        rest.first().and_then(|next| next.as_str()).is_some_and(|next| is_among(next, names))
    };
    match word(call, first)? {
        "run" | "run-script" | "rum" | "urn" => match rest.split_first() {
            Some((name, args)) => Npm::new(call, settings)?.run(call, word(call, name)?, args),
            None => Npm::new(call, settings).map(drop),
        },
        "test" | "t" | "tst" => Npm::new(call, settings)?.run(call, "test", rest),
        name @ ("start" | "stop" | "restart") => Npm::new(call, settings)?.run(call, name, rest),
        "exec" | "x" => Npm::new(call, settings)?.exec(call, rest),
        "config" | "pkg" if second_is("get list ls") => Npm::new(call, settings).map(drop),
        "pkg" if second_is("set delete") => Npm::new(call, settings)?.edit_manifests(call),
        "version"
            if let [wanted] = rest
                && settings.is("git-tag-version", "false") =>
        {
            Npm::new(call, settings)?.set_version(call, word(call, wanted)?)
        }
        query if is_among(query, QUERIES) => Npm::new(call, settings).map(drop),
        other => Err(other_subcommand(call, other)),
    }
}

struct Npm {
    settings: Settings,
    start: Text,
    /// The project, or the root of its workspace.
    root: Text,
    /// The member of that workspace in which npm was started.
    member: Option<Text>,
}

impl Npm {
    /// Does what npm does before any subcommand.
    fn new(call: &mut Call, mut settings: Settings) -> Outcome<Self> {
        check_node(call);
        let start = working_directory(call)?;

        let (root, member) = match settings.get("prefix") {
            Some(prefix) if prefix.starts_with("~") => {
                return Err(not_followed(call, "--prefix with ~"));
            }
            Some(prefix) => (resolved(&start, prefix), None),
            None => {
                let nearest = local_prefix(call, &start);
                let stands_alone =
                    settings.is("workspaces", "false") || settings.is("global", "true");
                match workspaces::root_above(call, &nearest)?.filter(|_| !stands_alone) {
                    Some(root) => (root.directory, Some(nearest)),
                    None => (nearest, None),
                }
            }
        };

        settings.read_variables(call, "npm_config_");
        if !settings.is("global", "true") {
            settings.read_file(call, &root.child(".npmrc"), '=')?;
        }
        npmrc::read_outer_files(call, &mut settings, &start)?;
        settings.refuse_others(call, is_passed_on);
        npmrc::list_logs(call, &settings);

        Ok(Self { settings, start, root, member })
    }

    fn runner(&self, call: &mut Call) -> Runner {
        let mut runner =
            Runner::new("npm", &self.start).with_settings(&self.settings, is_passed_on);
        let mut editors = ["EDITOR", "VISUAL"].into_iter().filter_map(|name| call.setting(name));
        let editor = editors.find(|editor| !editor.is_empty()).unwrap_or_else(|| "vi".into());
        runner.env.extend([variable("COLOR", Hole::Digits), variable("EDITOR", editor)]);

        // Without the packages for development, it is set to `production`.
        if ["omit", "prod", "production"].iter().any(|key| self.settings.get(key).is_some()) {
            runner.env.push(variable("NODE_ENV", Text::any()));
        }
        Runner { runs_hooks: !self.settings.is("ignore-scripts", "true"), bare: BRACKETS, ..runner }
    }

    fn packages(&self, call: &mut Call) -> Outcome<Vec<Package>> {
        match self.chosen_members(call)? {
            Some(members) => Ok(members),
            None => Ok(vec![Package::at(call, &self.root)?]),
        }
    }

    fn edit_manifests(&self, call: &mut Call) -> Outcome {
        for package in self.packages(call)? {
            call.write(&package.directory.child("package.json"));
        }
        Ok(())
    }

    /// `npm version`, where it leaves git alone.
    fn set_version(&self, call: &mut Call, wanted: &str) -> Outcome {
        if self.chosen_members(call)?.is_some() {
            return Err(not_followed(call, "a new version in a workspace"));
        }
        let mut package = Package::at(call, &self.root)?;
        let old = package.manifest["version"].as_str().unwrap_or_default().to_owned();
        let new = next_version(&old, wanted)
            .ok_or_else(|| not_followed(call, format_args!("the version {wanted} after {old}")))?;

        let mut runner = self.runner(call);
        runner.env.extend([
            variable("npm_old_version", old.as_str()),
            variable("npm_new_version", new.as_str()),
        ]);
        let run_hook = |call: &mut Call, package: &Package, hook| {
            if let Some(script) = package.script(hook).filter(|_| runner.runs_hooks) {
                runner.run_code(call, package, &self.root, hook, script, &[]);
            }
        };

        run_hook(call, &package, "preversion");
        for name in ["package.json", "package-lock.json", "npm-shrinkwrap.json"] {
            let file = self.root.child(name);
            if call.may_exist(&file, Follow::Yes) {
                call.write(&file);
            }
        }
        package.manifest["version"] = new.into();
        run_hook(call, &package, "version");
        run_hook(call, &package, "postversion");
        Ok(())
    }

    fn run(&self, call: &mut Call, name: &str, args: &[Arg]) -> Outcome {
        let packages = self.packages(call)?;
        let runner = self.runner(call);

        in_any_order(call, &packages, |call, package| {
            let default = match name {
                "restart" => Some("npm stop --if-present && npm start"),
                "env" => Some("env"),
                _ => default_start(call, package, name),
            };
            runner.run_script(call, package, name, default, args);
            Ok(())
        })
    }

    /// `None` if npm does not act on the members of a workspace.
    fn chosen_members(&self, call: &mut Call) -> Outcome<Option<Vec<Package>>> {
        let filters = match self.settings.all("workspace") {
            [] => self.member.as_slice(),
            filters => filters,
        };
        if filters.is_empty() && !self.settings.is("workspaces", "true") {
            return Ok(None);
        }

        let root = Package::at(call, &self.root)?;
        let mut members = workspaces::members(call, &self.root, &workspaces::patterns_of(&root))?;
        members.retain(|member| {
            filters.is_empty() || filters.iter().any(|filter| self.may_choose(filter, member))
        });
        if self.settings.is("include-workspace-root", "true") {
            members.push(root);
        }
        Ok(Some(members))
    }

    /// A filter is a name, a directory, or the directory above.
    fn may_choose(&self, filter: &Text, member: &Package) -> bool {
        let Some(written) =
            filter.as_str().filter(|written| !written.contains(['*', '?', '[', '{', '(', '!']))
        else {
            return true;
        };
        let has_name = member
            .name()
            .map_or(written.ends_with(&*member.directory.basename().to_string()), |name| {
                name == written
            });
        let places = [&self.start, &self.root].map(|start| resolved(start, filter));

        has_name
            || places.contains(&member.directory)
            || places.contains(&member.directory.dirname())
    }

    fn exec(&self, call: &mut Call, words: &[Arg]) -> Outcome {
        let root = Package::read(call, &self.root)?.unwrap_or_else(|| Package::absent(&self.root));
        match self.chosen_members(call)? {
            Some(members) => in_any_order(call, &members, |call, member| {
                self.exec_in(call, &root, member, &member.directory, words)
            }),
            None => self.exec_in(call, &root, &root, &self.start, words),
        }
    }

    fn exec_in(
        &self,
        call: &mut Call,
        root: &Package,
        package: &Package,
        directory: &Text,
        words: &[Arg],
    ) -> Outcome {
        let mut runner = self.runner(call);
        if let Some(code) = self.settings.get("call") {
            let Some(code) = code.as_str() else {
                return Err(Stop::value("npm runs code that is only known at run time"));
            };
            runner.run_code(call, root, directory, "npx", code, &[]);
            return Ok(());
        }

        let Some((first, args)) = words.split_first() else { return fetch_and_run(call, words) };
        let name = word(call, first)?;
        let global_bins = self.settings.get("prefix").map(|prefix| prefix.child("bin"));
        let is_global = |call: &mut Call, bins: &Text| {
            !name.contains('/') && call.kinds(&bins.child(name), Follow::Yes) == Kinds::FILE
        };

        if root.declares_program(name) || package.declares_program(name) {
            refuse(call, format_args!("installing the project's own {name}"));
        } else if !has_local_program(call, &package.directory, name) {
            match global_bins.filter(|bins| is_global(call, bins)) {
                Some(bins) => runner.more_path.push(bins),
                None => {
                    call.chdir(directory);
                    return fetch_and_run(call, words);
                }
            }
        }
        let program = quoted(first);
        runner.run_code(call, root, directory, "npx", program.as_str().unwrap_or_default(), args);
        Ok(())
    }
}

/// Only for versions of three plain numbers.
fn next_version(old: &str, wanted: &str) -> Option<String> {
    let numbers = |version: &str| {
        let numbers = version.split('.').map(|number| number.parse::<u32>().ok().map(u64::from));
        let [major, minor, patch] = numbers.collect::<Option<Vec<_>>>()?.try_into().ok()?;
        (format!("{major}.{minor}.{patch}") == version).then_some([major, minor, patch])
    };
    let [major, minor, patch] = numbers(old)?;
    let [major, minor, patch] = match wanted {
        "major" => [major + 1, 0, 0],
        "minor" => [major, minor + 1, 0],
        "patch" => [major, minor, patch + 1],
        _ => numbers(wanted)?,
    };
    Some(format!("{major}.{minor}.{patch}"))
}

fn is_passed_on(key: &str) -> bool {
    is_among(key, PASSED_ON)
        || is_among(key, npmrc::PLACES)
        || is_custom(key) && (key == "name" || !is_harmless(key))
}
