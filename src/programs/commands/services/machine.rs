//! Programs that can change the machine, in the forms that report on it.

use super::{ask, does_more};
use crate::programs::framework::common::subcommands::{Form, dispatch};
use crate::programs::framework::common::surroundings::{refuse_assigned, refuse_settings};
use crate::programs::{Call, Options, Outcome, Parsed, Program};
use crate::value::Arg;

pub(super) const SYSTEMCTL: Program = Program {
    names: &["systemctl"],
    about: "`status`, `show` and its lists",
    options: None,
    run: |call| ask(call, &SYSTEMCTL_OPTIONS, SYSTEMCTL_FORMS),
};

pub(super) const MACOS: Program = Program {
    names: &["defaults", "diskutil", "launchctl", "xcode-select"],
    about: "their queries",
    options: None,
    run: |call| {
        let queries = match call.name {
            "defaults" => "read, read-type, domains, find",
            "diskutil" => "list, info, apfs list",
            "launchctl" => "list, print, getenv",
            _ => return dispatch(call, call.args, &[("-p, --print-path, -v", Form::ReadsAlone)]),
        };
        dispatch(call, call.args, &[(queries, Form::Reads)])
    },
};

pub(super) const IP: Program = Program {
    names: &["ip"],
    about: "showing addresses, links and routes",
    options: None,
    run: |call| ask(call, &IP_OPTIONS, IP_FORMS),
};

pub(super) const REPORTS: Program = Program {
    names: &[
        "arp",
        "crontab",
        "dmesg",
        "ifconfig",
        "journalctl",
        "man",
        "mount",
        "nvidia-smi",
        "route",
        "sysctl",
    ],
    about: "read-only in the forms that only print",
    options: None,
    run: report,
};

pub(super) const LOOKUPS: Program = Program {
    names: &["finger", "locate", "mlocate", "plocate", "lspci", "whatis", "apropos"],
    about: "read-only, with their usual options",
    options: None,
    run: |call| {
        const OPTIONS: Options =
            Options::anywhere("-a, -b, -c, -e, -i, -k, -l, -m, -n, -r, -s, -v, -w, -0");
        OPTIONS.parse(call).map(drop)
    },
};

const SYSTEMCTL_OPTIONS: Options = Options::anywhere(
    "--user, --system, --no-pager, --no-legend, --plain, -a --all, -l --full, -q --quiet, --failed,
     -t --type=, --state=, -p --property=, --value, -n --lines=, --version",
);

const SYSTEMCTL_FORMS: &[(&str, Form)] = &[(
    "status, show, cat, is-active, is-enabled, is-failed, is-system-running, list-units,
     list-unit-files, list-timers, list-sockets, list-dependencies",
    Form::Reads,
)];

const IP_OPTIONS: Options = Options::leading("-4, -6, -o, -s, -j, -c, -d, -br -brief, -json");

const IP_FORMS: &[(&str, Form)] = &[
    (
        "a s, a show, addr show, addr list, address show, link show, link list, route show,
         route list, route get, r get, neigh show",
        Form::Reads,
    ),
    ("a, addr, address, l, link, r, route, neigh", Form::ReadsAlone),
];

/// A program, its harmless options, and what else must hold for it only to print.
type Report = (&'static str, Options, fn(&Parsed) -> bool);

static REPORT_FORMS: &[Report] = &[
    ("arp", Options::anywhere("-a, -n, -e, -v, -i="), |_| true),
    // Only `-l` has no value, and without it the table is replaced.
    ("crontab", Options::anywhere("-l, -u="), |parsed| {
        parsed.operands.is_empty() && parsed.options.iter().any(|given| given.value.is_none())
    }),
    ("dmesg", Options::anywhere("-T --ctime, -k, -t, -x, -w, -l --level="), |_| true),
    ("ifconfig", Options::anywhere("-a, -l, -s, -v"), |it| match &it.operands[..] {
        [interface] => !interface.loose,
        operands => operands.is_empty(),
    }),
    (
        "journalctl",
        Options::anywhere(
            "-u --unit=, --user, --no-pager, -n --lines[=], -S --since=, -U --until=, -f --follow,
             -p --priority=, -o --output=, -g --grep=, -t --identifier=, -b, -e, -k, -q, -r, -x",
        ),
        |_| true,
    ),
    ("man", Options::anywhere("-a, -f, -k, -w"), |it| it.operands.iter().all(is_bare_word)),
    ("mount", Options::anywhere("-l, -v, -t="), |it| it.operands.is_empty()),
    (
        "nvidia-smi",
        Options::anywhere(
            "-L --list-gpus, -q --query, --query-gpu=, --query-compute-apps=, --format=",
        ),
        |it| it.operands.is_empty(),
    ),
    ("route", Options::anywhere("-n, -e"), |it| {
        it.operands.first().is_none_or(|it| it.is("get") && !it.loose)
    }),
    ("sysctl", Options::anywhere("-a, -n, -e, -h"), |it| it.operands.iter().all(is_bare_word)),
];

/// Neither a path nor an assignment.
fn is_bare_word(arg: &Arg) -> bool {
    arg.as_str().is_some_and(|word| !word.contains(['/', '=']))
}

fn report(call: &mut Call) -> Outcome {
    let Some((_, options, only_prints)) = REPORT_FORMS.iter().find(|form| form.0 == call.name)
    else {
        return Err(does_more(call));
    };
    if !only_prints(&options.parse(call)?) {
        return Err(does_more(call));
    }
    refuse_assigned(call, &["MANWIDTH"]);
    if call.name == "man" {
        refuse_settings(call, &["MANOPT", "MANROFFOPT"]);
    }
    Ok(())
}
