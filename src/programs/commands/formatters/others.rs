//! clang-format, shfmt, shellcheck, taplo, `terraform fmt` and vale.

use Role::*;

use super::survey::{Search, paths, paths_or_here};
use super::{rewrite, unknown_subcommand};
use crate::programs::framework::common::surroundings::{
    in_config_home, in_home, refuse_mentions, refuse_settings, upwards,
};
use crate::programs::{Call, Options, Outcome, Stop, meanings, roles};
use crate::value::Arg;

roles! {
    enum Role { OnlyChecks, Writes, Config, Recursive }
}

const CLANG_FORMAT: Options<Role> = Options::anywhere(
    "--Werror -Werror, --style -style=, --fallback-style -fallback-style=,
     --assume-filename -assume-filename=, --lines -lines=, --offset -offset=, --length -length=,
     --sort-includes -sort-includes, --dump-config -dump-config, --ferror-limit -ferror-limit=,
     --output-replacements-xml -output-replacements-xml, --verbose -verbose, --version -version,
     -h --help -help",
)
.with(meanings! {
    "-i" => Writes,
    "-n --dry-run -dry-run" => OnlyChecks,
});

const SHFMT: Options<Role> = Options::leading(
    "-l --list, -d --diff, -s --simplify, -mn --minify, -ln --language-dialect=, -p --posix,
     --filename -filename=, -i --indent=, -bn --binary-next-line, -ci --case-indent,
     -sr --space-redirects, -kp --keep-padding, -fn --func-next-line, -f --find, --apply-ignore,
     --to-json, --from-json, --version -version, -h --help",
)
.with(meanings! {
    "-w --write" => Writes,
});

const TAPLO: Options<Role> = Options::anywhere(
    "--diff, -f --force, -o --option=, --no-auto-config, --colors=, --stdin-filepath=, --verbose",
)
.with(meanings! {
    "--check, -h --help" => OnlyChecks,
    "-c --config=" => Config,
});

const TERRAFORM_FMT: Options<Role> =
    Options::leading("-diff, -no-color, -list[=]").with(meanings! {
        "-check" => OnlyChecks,
        "-recursive" => Recursive,
        "-write[=]" => Writes,
    });

const VALE: Options<Role> = Options::anywhere(
    "--minAlertLevel=, --output=, --glob=, --filter=, --no-exit, --no-wrap, --no-global,
     -v --version, -h --help",
)
.with(meanings! { "--config=" => Config });

pub(super) fn clang_format(call: &mut Call) -> Outcome {
    let parsed = CLANG_FORMAT.parse(call)?;
    call.may_read_stdin();
    if parsed.operands.iter().any(|arg| arg.starts_with("@")) {
        return Err(Stop::value("clang-format reads more arguments from a file"));
    }
    let only_checks =
        parsed.given(OnlyChecks).next_back().is_some_and(|given| given.value.is_none());
    if parsed.has(Writes) && !only_checks {
        rewrite(call, &paths(&parsed.operands));
    }
    Ok(())
}

pub(super) fn shfmt(call: &mut Call) -> Outcome {
    let parsed = SHFMT.parse(call)?;
    call.may_read_stdin();
    if parsed.has(Writes) {
        let endings = ".sh .bash .mksh .bats .zsh";
        let search =
            Search { skipped: ".git", interpreter: Some("sh"), ..Search::for_files(endings) };
        let survey = search.run(call, &paths(&parsed.operands));
        rewrite(call, &survey.files);
    }
    Ok(())
}

pub(super) fn shellcheck(call: &mut Call) -> Outcome {
    call.may_read_stdin();
    Ok(())
}

pub(super) fn taplo(call: &mut Call) -> Outcome {
    let Some((subcommand, args)) = call.args.split_first() else { return Ok(()) };
    match subcommand.as_str() {
        Some("fmt" | "format") => {}
        Some("--version" | "-V" | "--help" | "-h") => return Ok(()),
        _ => return Err(unknown_subcommand(call)),
    }
    let parsed = TAPLO.parse_args(call, args)?;
    call.may_read_stdin();
    if parsed.has(OnlyChecks) {
        return Ok(());
    }
    let has_glob =
        parsed.operands.iter().any(|arg| arg.outline().iter().any(|byte| b"*?[".contains(byte)));
    let search = Search {
        configs: "taplo.toml .taplo.toml",
        follows_directory_links: true,
        ..Search::for_files(".toml")
    };
    let survey = search.run(call, &paths_or_here(&parsed.operands));
    let has_config =
        parsed.has(Config) || call.setting("TAPLO_CONFIG").is_some() || !survey.configs.is_empty();
    if has_glob || has_config && parsed.operands.iter().all(|arg| arg.loose) {
        call.report(Stop::value("taplo's files come from a glob or from its config"));
    }
    rewrite(call, &survey.files);
    Ok(())
}

pub(super) fn terraform(call: &mut Call) -> Outcome {
    let args = call.args.split_first().filter(|(first, _)| first.is("fmt"));
    let (_, args) = args.ok_or_else(|| unknown_subcommand(call))?;
    let parsed = TERRAFORM_FMT.parse_args(call, args)?;
    call.may_read_stdin();
    refuse_settings(call, &["TF_CLI_ARGS", "TF_CLI_ARGS_fmt", "TF_LOG_PATH"]);
    let last = |role: Role| parsed.given(role).next_back();
    let only_checks = last(OnlyChecks).is_some_and(|given| given.value.is_none())
        || last(Writes)
            .is_some_and(|given| given.value.as_ref().is_some_and(|value| value.is("false")));
    if !only_checks {
        let search = Search {
            recursive: parsed.has(Recursive),
            skipped: ".git .terraform",
            ..Search::for_files(".tf .tfvars .tofu .hcl")
        };
        let survey = search.run(call, &paths_or_here(&parsed.operands));
        rewrite(call, &survey.files);
    }
    Ok(())
}

/// For other formats than these, it starts a converter.
pub(super) fn vale(call: &mut Call) -> Outcome {
    let parsed = VALE.parse(call)?;
    call.may_read_stdin();
    refuse_settings(
        call,
        &["VALE_CONFIG_PATH", "VALE_STYLES_PATH", "XDG_DATA_HOME", "XDG_CONFIG_HOME"],
    );
    let is_plain = |file: &Arg| [".md", ".mdx", ".txt"].iter().any(|ending| file.ends_with(ending));
    if !parsed.operands.iter().all(is_plain) {
        return Err(Stop::program("vale is only known for files of Markdown or plain text"));
    }

    let mut configs = [upwards(call, ".vale.ini")?, upwards(call, "_vale.ini")?].concat();
    configs.extend(
        in_config_home(call, "vale/.vale.ini").into_iter().chain(in_home(call, ".vale.ini")),
    );
    configs.extend(parsed.values(Config).map(|file| file.text.clone()));
    refuse_mentions(call, &configs, &["transform", "dita", "adoc", "rst"]);

    let own: &[&str] = if call.is_bsd() {
        &["Library/Application Support/vale/styles"]
    } else {
        &[".config/vale", ".local/share/vale/styles"]
    };
    for directory in own {
        in_home(call, directory).iter().for_each(|path| call.create_dirs(path));
    }
    Ok(())
}
