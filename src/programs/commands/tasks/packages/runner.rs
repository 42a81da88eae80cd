//! What all managers do alike to run a script or a program of a package.

use super::manifest::Package;
use super::settings::{Settings, left_open};
use crate::programs::commands::tasks::files::{
    ancestors, installed, may_exist, not_followed, refuse,
};
use crate::programs::commands::tasks::script::{child, in_shell, with_arguments};
use crate::programs::commands::tasks::{Env, variable};
use crate::programs::framework::common::surroundings::refuse_settings;
use crate::programs::framework::common::words::is_among;
use crate::programs::{Call, Outcome, Stop};
use crate::value::{Arg, Text};
use crate::view::{Follow, Kinds};

/// Variables that one manager or another sets for its scripts.
const SET_BY_MANAGERS: &str = "BERRY_BIN_FOLDER NODE PNPM_PACKAGE_NAME PNPM_SCRIPT_SRC_DIR
    npm_command npm_execpath npm_node_execpath npm_config_argv npm_config_cache
    npm_config_global_prefix npm_config_globalconfig npm_config_init_module
    npm_config_local_prefix npm_config_loglevel npm_config_node_gyp npm_config_npm_version
    npm_config_prefix npm_config_registry npm_config_userconfig";

/// Options that make Node neither load code nor write.
const QUIET_NODE_OPTIONS: &str = "--disable-warning --dns-result-order --enable-source-maps
    --experimental-vm-modules --max-old-space-size --no-deprecation --no-warnings
    --openssl-legacy-provider --trace-deprecation --trace-warnings --unhandled-rejections
    --use-openssl-ca --use-system-ca";

/// What npm and classic yarn leave unquoted in an argument.
pub(super) const BRACKETS: &[u8] = b"[]{}!^";

pub(super) struct Runner {
    /// The program and its options, up to the `-c`.
    pub shell: Vec<Text>,
    pub env: Env,
    /// Directories for the `PATH`, besides each `node_modules/.bin` at or above the package.
    pub more_path: Vec<Text>,
    /// `pre` and `post` scripts run too.
    pub runs_hooks: bool,
    /// What may stand unquoted in an argument.
    pub bare: &'static [u8],
    /// What the manager makes of a script before its shell gets it.
    pub prepare: fn(&mut Call, &str) -> String,
}

impl Runner {
    /// `start` is where the manager was started.
    pub fn new(manager: &str, start: &Text) -> Self {
        let open = SET_BY_MANAGERS.split_ascii_whitespace().map(|name| variable(name, left_open()));
        let agent = Text::from(manager).plus("/").plus(Text::any());
        let env = open.chain([variable("INIT_CWD", start), variable(USER_AGENT, agent)]).collect();

        let shell = vec!["sh".into(), "-c".into()];
        let prepare = |_: &mut Call, script: &str| script.to_owned();
        Self { shell, env, more_path: Vec::new(), runs_hooks: true, bare: b"", prepare }
    }

    /// Follows the settings that npm and pnpm share, and passes on those that `is_passed` picks.
    pub fn with_settings(mut self, settings: &Settings, is_passed: impl Fn(&str) -> bool) -> Self {
        if let Some(shell) = settings.get("script-shell") {
            self.shell[0] = shell.clone();
        }
        self.env
            .extend(settings.get("node-options").map(|options| variable("NODE_OPTIONS", options)));

        let passed = settings.variables(is_passed);
        self.env.extend(passed.into_iter().filter(|(name, _)| name != USER_AGENT));
        self
    }

    /// Runs the script with its hooks. `default` stands in if the package has none of this name.
    pub fn run_script(
        &self,
        call: &mut Call,
        package: &Package,
        name: &str,
        default: Option<&str>,
        args: &[Arg],
    ) {
        let own = package.script(name);
        let Some(script) = own.filter(|own| !own.is_empty()).or(default).or(own) else { return };
        let run_hook = |call: &mut Call, hook: String| {
            if let Some(script) = package.script(&hook).filter(|_| self.runs_hooks) {
                self.run_code(call, package, &package.directory, &hook, script, &[]);
            }
        };

        run_hook(call, format!("pre{name}"));
        self.run_code(call, package, &package.directory, name, script, args);
        run_hook(call, format!("post{name}"));
    }

    pub fn run_code(
        &self,
        call: &mut Call,
        package: &Package,
        directory: &Text,
        event: &str,
        script: &str,
        args: &[Arg],
    ) {
        let script = Text::from((self.prepare)(call, script));
        let mut env = self.env_in(call, package, directory);
        env.extend([
            variable("npm_lifecycle_event", event),
            variable("npm_lifecycle_script", &script),
        ]);

        let (code, args) = with_arguments(call, &script, args, self.bare);
        call.chdir(directory);
        let spawn = in_shell(call, &self.shell, &code, &args, &env);
        call.spawn(spawn);
    }

    pub fn run_program(&self, call: &mut Call, package: &Package, directory: &Text, argv: &[Arg]) {
        let env = self.env_in(call, package, directory);
        call.chdir(directory);
        let spawn = child(call, argv.to_vec(), &env);
        call.spawn(spawn);
    }

    fn env_in(&self, call: &mut Call, package: &Package, directory: &Text) -> Env {
        let inherited = call.setting("PATH").unwrap_or_else(|| "/usr/bin:/bin".into());
        let mut path = Vec::new();
        let bins = bin_directories(directory).chain(bin_directories(&package.directory));
        for entry in self.more_path.iter().cloned().chain(bins).chain(inherited.split(b':')) {
            if !path.contains(&entry) {
                path.push(entry);
            }
        }

        let mut env = [self.env.clone(), package.variables()].concat();
        env.push(variable("PATH", Text::joined(&path, b":")));
        env
    }
}

/// Starts with the name of the manager that runs the script.
pub(super) const USER_AGENT: &str = "npm_config_user_agent";

pub(super) fn bin_directories(directory: &Text) -> impl Iterator<Item = Text> + use<> {
    ancestors(directory).map(|above| above.child("node_modules/.bin"))
}

/// Whether a package at or above `directory` has surely brought a program of this name.
pub(super) fn has_local_program(call: &mut Call, directory: &Text, name: &str) -> bool {
    let mut files = bin_directories(directory).map(|bins| bins.child(name));
    !name.contains('/') && files.any(|file| call.kinds(&file, Follow::Yes) == Kinds::FILE)
}

/// What `start` runs in a package that has no such script.
pub(super) fn default_start(
    call: &mut Call,
    package: &Package,
    name: &str,
) -> Option<&'static str> {
    let server = package.directory.child("server.js");
    (name == "start" && call.kinds(&server, Follow::Yes).may_be(Kinds::FILE))
        .then_some("node server.js")
}

/// Node is made to load such a file of Plug'n'Play, whatever the settings say.
pub(super) fn refuse_loader(call: &mut Call, directory: &Text, name: &str) {
    if ancestors(directory).any(|above| may_exist(call, &above.child(name))) {
        refuse(call, name);
    }
}

/// The managers and their helpers are programs for Node themselves.
pub(super) fn check_node(call: &mut Call) {
    let is_quiet = |option: &str| {
        is_among(option.split('=').next().unwrap_or_default().replace('_', "-"), QUIET_NODE_OPTIONS)
    };
    let options = call.setting("NODE_OPTIONS").unwrap_or_default();
    if !options.as_str().is_some_and(|options| options.split_whitespace().all(is_quiet)) {
        call.report(Stop::code(format!("NODE_OPTIONS may load other code into {}", call.name)));
    }
    refuse_settings(
        call,
        &["NODE_V8_COVERAGE", "NODE_REDIRECT_WARNINGS", "NODE_COMPILE_CACHE", "OPENSSL_CONF"],
    );
}

/// The major version of the manager that a project pins, or else of the one that is installed.
/// `Ok(None)` if it cannot be told.
pub(super) fn major_version(call: &mut Call, manager: &str, start: &Text) -> Outcome<Option<u32>> {
    let major = |version: &str| version.split('.').next()?.parse().ok();

    let mut unpinned = Vec::new();
    for directory in ancestors(start) {
        let Some(package) = Package::read(call, &directory)? else { continue };
        if !package.manifest["devEngines"].is_null() {
            return Err(not_followed(call, "devEngines"));
        }
        match package.pinned(manager).map(major) {
            Some(None) => return Err(not_followed(call, "a packageManager that is not a version")),
            Some(pinned) => return Ok(pinned),
            None => unpinned.push(directory.child("package.json")),
        }
    }

    let Some(program) = installed(call, manager) else { return Ok(Some(0)) };
    let own = Package::read(call, &program.dirname().dirname())?;
    let own = own.filter(|own| own.name().is_some_and(|name| name.contains(manager)));
    if own.is_none() {
        // It may be Corepack, which pins its version in a project that names none.
        unpinned.iter().for_each(|manifest| drop(call.open_for_writing(manifest, false)));
    }
    Ok(own.and_then(|own| major(own.manifest["version"].as_str()?)))
}
