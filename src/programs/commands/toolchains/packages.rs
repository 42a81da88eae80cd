//! The queries of `pip` and of the system's package managers.

use crate::programs::framework::common::subcommands::{Form, INSTALLS, dispatch};
use crate::programs::framework::common::surroundings::{
    in_config_home, in_home, refuse_assigned, refuse_mentions, refuse_settings, under,
};
use crate::programs::{Call, Options, Outcome, Program, Stop};
use crate::value::Arg;

pub(super) const PIP: Program = Program {
    names: &["pip", "pip3"],
    about: "`list`, `show`, `freeze` and `check`",
    options: None,
    run: pip,
};

pub(super) const BREW: Program = Program {
    names: &["brew"],
    about: "`list` and its directories",
    options: None,
    run: |call| query(call, BREW_FORMS),
};

pub(super) const APT: Program = Program {
    names: &["apt", "apt-cache", "apt-get"],
    about: "`list`, `show`, `search` and `policy`",
    options: None,
    run: |call| query(call, APT_FORMS),
};

pub(super) const DPKG: Program = Program {
    names: &["dpkg", "dpkg-query"],
    about: "its queries",
    options: None,
    run: |call| query(call, DPKG_FORMS),
};

const PIP_OPTIONS: Options = Options::anywhere(
    "-o --outdated, -e --editable, -l --local, --user, --format=, --not-required, -f --files,
     -v --verbose, -q --quiet, --all, --exclude-editable, --disable-pip-version-check",
);

const PIP_FORMS: &[(&str, Form)] = &[
    ("install, uninstall, download, wheel", INSTALLS),
    ("--version, -V", Form::ReadsAlone),
    ("list, show, freeze, check", Form::ReadsWith(&PIP_OPTIONS)),
];

const BREW_FORMS: &[(&str, Form)] = &[
    ("install, uninstall, reinstall, upgrade, update", INSTALLS),
    (
        "list, ls, --version, -v, --prefix, --cellar, --repository, leaves, config",
        Form::Run(brew_names),
    ),
];

const APT_FORMS: &[(&str, Form)] = &[
    ("install, remove, purge, upgrade, update", INSTALLS),
    (
        "list, show, search, policy, depends, rdepends, madison",
        Form::ReadsWith(&Options::anywhere("--installed, --upgradable, -a, -n --names-only, -q")),
    ),
];

const DPKG_FORMS: &[(&str, Form)] = &[(
    "-l, --list, -L, --listfiles, -s, --status, -S, --search, -W, --show, --get-selections,
     --print-architecture, --version",
    Form::ReadsWith(&Options::anywhere("-f --showformat=, --no-pager")),
)];

fn query(call: &mut Call, forms: &[(&str, Form)]) -> Outcome {
    dispatch(call, call.args, forms)?;
    refuse_assigned(call, &[]);
    Ok(())
}

fn pip(call: &mut Call) -> Outcome {
    query(call, PIP_FORMS)?;
    refuse_settings(
        call,
        &["PIP_LOG", "PIP_LOG_FILE", "PIP_LOCAL_LOG", "PIP_PYTHON", "PYTHONPATH"],
    );
    let mut files = [in_config_home(call, "pip/pip.conf"), in_home(call, ".pip/pip.conf")].concat();
    files.extend(under(call, "VIRTUAL_ENV", "pip.conf"));
    files.extend(call.setting("PIP_CONFIG_FILE"));
    files.push("/etc/pip.conf".into());
    refuse_mentions(call, &files, &["log", "python =", "python="]);
    Ok(())
}

/// A formula that is given as a file is Ruby code.
fn brew_names(call: &mut Call, args: &[Arg]) -> Outcome {
    const OPTIONS: Options = Options::anywhere(
        "--versions, --formula --formulae, --cask --casks, --full-name, -1, -l, -v",
    );
    let is_name =
        |arg: &Arg| arg.as_str().is_some_and(|it| !it.contains('/') && !it.ends_with(".rb"));
    match OPTIONS.parse_args(call, args)?.operands.iter().all(is_name) {
        true => Ok(()),
        false => Err(Stop::code("brew may load a formula from a file")),
    }
}
