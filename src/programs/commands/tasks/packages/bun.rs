//! `bun run` and `bunx`.

use super::manifest::Package;
use super::runner::{Runner, bin_directories, has_local_program};
use super::settings::{Settings, Spellings};
use super::{fetch_and_run, other_subcommand, workspaces, yarn};
use crate::programs::commands::tasks::files::{self, not_followed, refuse};
use crate::programs::commands::tasks::{dotenv, in_any_order, variable, word};
use crate::programs::framework::common::surroundings::{in_home, refuse_settings, under};
use crate::programs::framework::common::words::is_among;
use crate::programs::{Call, Outcome, Program, Stop};
use crate::value::{Arg, Text};

pub(in crate::programs::commands::tasks) const BUN: Program = Program {
    names: &["bun", "bunx"],
    about: "[scripts](project-code.md#package-scripts) and the programs of packages; not files or tests",
    options: None,
    run: bun,
};

const SPELLINGS: Spellings = Spellings {
    switches: "if-present install silent version",
    valued: "cwd elide-lines filter",
    short: &[("-F", "--filter"), ("-v", "--version")],
    is_custom: |_| false,
};

/// Those of any version. Any other first word names a script or a program.
const SUBCOMMANDS: &str = "a add audit auth build c check ci cloud compile completions config create
    dedupe deploy discord exec fmt getcompletes help i info init install link lint list login logout
    outdated patch patch-commit pm prune publish r remove repl rm uninstall unlink update upgrade use
    whoami why";

const DOTENV_FILES: &str = ".env .env.local .env.development .env.development.local .env.production
    .env.production.local .env.test .env.test.local";

fn bun(call: &mut Call) -> Outcome {
    let is_bunx = call.name == "bunx";
    let are_over = |operands: &[Arg]| match operands {
        [] => false,
        [first] => is_bunx || !first.is("run") && !first.is("x"),
        _ => true,
    };
    let mut settings = Settings::default();
    let operands = settings.read_options(call, &SPELLINGS, call.args, are_over)?;
    refuse_settings(call, &["BUN_OPTIONS", "BUN_BE_BUN"]);

    let Some((first, rest)) = operands.split_first() else { return Ok(()) };
    match (word(call, first)?, rest) {
        _ if is_bunx => run_package(call, &settings, &operands),
        ("x", words) => run_package(call, &settings, words),
        ("run", []) => Ok(()),
        ("run", words) => run(call, &settings, words),
        ("test", _) => Err(Stop::program("bun test runs project code")),
        (other, _) if is_among(other, SUBCOMMANDS) => Err(other_subcommand(call, other)),
        // Without `run`, a file comes before a script.
        (file, _) if file.contains(['.', '/']) => Err(runs_file(file)),
        _ => run(call, &settings, &operands),
    }
}

fn runs_file(file: &str) -> Stop {
    Stop::program(format!("bun runs {file}, which is not followed"))
}

fn run(call: &mut Call, settings: &Settings, words: &[Arg]) -> Outcome {
    let Some((first, args)) = words.split_first() else { return Ok(()) };
    let name = word(call, first)?;
    let args = if args.first().is_some_and(|first| first.is("--")) { &args[1..] } else { args };

    let start = start_of(call, settings)?;
    let package = Package::nearest(call, &start)?;
    let mut runner = runner(call, &start)?;

    let filters = settings.all("filter");
    if !filters.is_empty() {
        let root = workspaces::root_above(call, &package.directory)?.unwrap_or(package);
        let patterns = workspaces::patterns_of(&root);
        if patterns.is_empty() {
            return Err(not_followed(call, "--filter outside a workspace"));
        }

        let mut members = workspaces::members(call, &root.directory, &patterns)?;
        let may_choose = |member: &Package, filter: &Text| {
            filter.as_str().is_none_or(|filter| workspaces::may_choose(filter, &start, member))
        };
        members.retain(|member| filters.iter().any(|filter| may_choose(member, filter)));
        runner.more_path.extend(members.iter().map(|member| member.directory.clone()));
        return in_any_order(call, &members, |call, member| {
            runner.run_script(call, member, name, None, args);
            Ok(())
        });
    }

    if start != package.directory {
        runner.more_path.push(package.directory.clone());
    }
    if package.script(name).is_some() {
        runner.run_script(call, &package, name, None, args);
        return Ok(());
    }

    // It tries the name with each extension that it knows, and as a directory.
    let is_namesake = |entry: &Text| {
        entry.is(name) || entry.starts_with(format!("{name}.")) || entry.known().is_none()
    };
    let may_be_file = call
        .list(&start)
        .is_none_or(|entries| entries.iter().any(|entry| is_namesake(&entry.name)));
    if may_be_file || !has_local_program(call, &start, name) {
        return Err(runs_file(name));
    }
    runner.run_program(call, &package, &start, &[std::slice::from_ref(first), args].concat());
    Ok(())
}

fn run_package(call: &mut Call, settings: &Settings, words: &[Arg]) -> Outcome {
    let start = start_of(call, settings)?;
    let name = words.first().and_then(|first| first.as_str());
    if !name.is_some_and(|name| has_local_program(call, &start, name))
        || words.iter().any(|word| word.is("--"))
    {
        return fetch_and_run(call, words);
    }

    let package = Package::nearest(call, &start).unwrap_or_else(|_| Package::absent(&start));
    runner(call, &start)?.run_program(call, &package, &start, words);
    Ok(())
}

fn start_of(call: &mut Call, settings: &Settings) -> Outcome<Text> {
    files::physical(call, settings.get("cwd").unwrap_or(&".".into()))
}

fn runner(call: &mut Call, start: &Text) -> Outcome<Runner> {
    let mut configs: Vec<Text> =
        files::ancestors(start).map(|above| above.child("bunfig.toml")).collect();
    configs.extend(in_home(call, ".bunfig.toml").into_iter().chain(under(
        call,
        "XDG_CONFIG_HOME",
        ".bunfig.toml",
    )));
    for config in configs {
        check_bunfig(call, &config)?;
    }

    // It sets no INIT_CWD, and only some versions pass on what these files set.
    let mut runner = Runner::new("bun", start);
    runner.env.retain(|(name, _)| name != "INIT_CWD");
    for file in DOTENV_FILES.split_ascii_whitespace() {
        for (name, _) in dotenv::load(call, &start.child(file))?.unwrap_or_default() {
            if call.setting(&name).is_none() {
                runner.env.push(variable(&name, Text::any()));
            }
        }
    }

    let shell = vec!["bash".into(), "-c".into()];
    Ok(Runner {
        shell,
        more_path: bin_directories(start).collect(),
        prepare: with_bun_for_others,
        ..runner
    })
}

fn check_bunfig(call: &mut Call, path: &Text) -> Outcome {
    let source = files::read(call, path)?.unwrap_or_default();
    let is_harmless = |(key, value): (&String, &toml::Value)| match value.as_table() {
        Some(run) if key == "run" => run.keys().all(|key| key == "silent"),
        _ => is_among(key, "define install jsx loader logLevel preload smol telemetry test"),
    };

    if !source.parse::<toml::Table>().is_ok_and(|table| table.iter().all(is_harmless)) {
        refuse(call, path);
    }
    Ok(())
}

/// Bun puts itself in the place of other managers, at the start of any word.
fn with_bun_for_others(_: &mut Call, script: &str) -> String {
    const REPLACED: &[(&str, &str)] = &[
        ("npm run ", "bun run "),
        ("pnpm run ", "bun run "),
        ("yarn run ", "bun run "),
        ("npx ", "bun x "),
        ("pnpx ", "bun x "),
        ("pnpm dlx ", "bun x "),
    ];
    let (mut changed, mut rest) = (String::new(), script);

    while !rest.is_empty() {
        let after_yarn = rest.strip_prefix("yarn ").filter(|after| {
            let next = after.split(' ').next().unwrap_or_default();
            !next.starts_with('-') && !is_among(next, yarn::SUBCOMMANDS)
        });
        let listed = REPLACED.iter().find_map(|(old, new)| Some((*new, rest.strip_prefix(old)?)));
        let word_end = rest.find([' ', '"', '\'']).map_or(rest.len(), |at| at + 1);

        let (done, after) = listed
            .or(after_yarn.map(|after| ("bun run ", after)))
            .unwrap_or(rest.split_at(word_end));
        changed.push_str(done);
        rest = after;
    }
    changed
}
