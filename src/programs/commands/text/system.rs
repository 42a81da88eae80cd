//! Programs that report on the system, and have a form that does more.

use Role::*;

use crate::programs::Common::{NotFollowed, Outputs, Prompts};
use crate::programs::commands::output::date::Role::*;
use crate::programs::commands::output::{date, produce, system};
use crate::programs::framework::common::input::read_input;
use crate::programs::{Call, Options, Outcome, Program, Stop, meanings, roles};
use crate::value::Arg;

pub(super) const DATE: Program = Program {
    names: &["date", "gdate"],
    about: "read-only, unless it sets the clock",
    options: Some(&DATE_OPTIONS.untyped()),
    run: run_date,
};

const DATE_OPTIONS: Options<date::Role> =
    Options::anywhere("--debug, -n, -u --utc --universal, -z=").with(meanings! {
        "-s --set=" => Sets,
        "-d --date=" => OtherTime | NeverSets,
        "-j" => OtherTime | NeverSets | Parses,
        "-r --reference=, -v=" => OtherTime,
        "-f --file=" => File,
        "-I --iso-8601 --iso[=]" => Iso,
        "--rfc-3339=" => Rfc3339,
        "-R --rfc-email --rfc-2822, --resolution, --help, --version" => OtherFormat,
    });

fn run_date(call: &mut Call) -> Outcome {
    let parsed = DATE_OPTIONS.parse(call)?;
    let has_new_time = parsed.operands.iter().any(|operand| !operand.starts_with("+"));
    if parsed.has(Sets) || has_new_time && !parsed.has(NeverSets) {
        return Err(Stop::program(format!("{} sets the clock", call.name)));
    }
    if let Some(file) = parsed.value(File) {
        read_input(call, std::slice::from_ref(file));
    }
    produce(call, |call| date::printed(call, &parsed))
}

pub(super) const HOSTNAME: Program = Program {
    names: &["hostname"],
    about: "read-only, unless it sets the name",
    options: Some(&HOSTNAME_OPTIONS.untyped()),
    run: hostname,
};

roles! {
    enum Role {
        Renames,
        Short,
    }
}

const HOSTNAME_OPTIONS: Options<Role> = Options::standard(
    "-a --alias, -A --all-fqdns, -d --domain, -f --fqdn --long, -i --ip-address,
     -I --all-ip-addresses, -y --yp --nis, -h, -V",
)
.with(meanings! {
    "-b --boot, -F --file=" => Renames,
    "-s --short" => Short,
});

fn hostname(call: &mut Call) -> Outcome {
    let parsed = HOSTNAME_OPTIONS.parse(call)?;
    match parsed.operands.is_empty() && !parsed.has(Renames) {
        true => produce(call, |_| parsed.has_only(Short).then(system::name)),
        false => Err(Stop::program("hostname renames the machine")),
    }
}

pub(super) const ARCH: Program = Program {
    names: &["arch"],
    about: "read-only, without arguments",
    options: None,
    run: |call| match call.args.is_empty() || !call.is_bsd() {
        true => produce(call, |call| call.args.is_empty().then(system::name)),
        false => Err(Stop::program("arch on macOS runs another program")),
    },
};

pub(super) const SS: Program = Program {
    names: &["ss"],
    about: "read-only, without `-D`",
    options: Some(&SS_OPTIONS),
    run: |call| SS_OPTIONS.parse(call).map(drop),
};

const SS_OPTIONS: Options = Options::anywhere(
    "-h --help, -V --version, -n --numeric, -r --resolve, -a --all, -l --listening, -o --options,
     -e --extended, -m --memory, -p --processes, -T --threads, -i --info, --tipcinfo,
     -s --summary, --tos, --cgroup, -b --bpf, -E --events, -Z --context, -z --contexts, -N --net=,
     -4 --ipv4, -6 --ipv6, -0 --packet, -t --tcp, -M --mptcp, -S --sctp, -u --udp, -d --dccp,
     -w --raw, -x --unix, --tipc, --vsock, --xdp, -f --family=, -K --kill, -H --no-header,
     -O --oneline, --inet-sockopt, -A --query --socket=",
)
.with(meanings! {
    "-D --diag=" => NotFollowed,
    "-F --filter=" => Prompts,
});

pub(super) const MDLS: Program = Program {
    names: &["mdls"],
    about: "the file after `-plist`",
    options: None,
    run: |call| MDLS_OPTIONS.parse(call).map(drop),
};

const MDLS_OPTIONS: Options = Options::anywhere("-n -name --name=, -r -raw --raw, -nullMarker=")
    .with(meanings! {
        "-plist=" => Outputs,
    });

pub(super) const LSOF: Program =
    Program { names: &["lsof"], about: "read-only, without `-D`", options: None, run: lsof };

/// Its options follow no common grammar. Only `-D`, which builds a device cache, writes.
fn lsof(call: &mut Call) -> Outcome {
    let may_build_cache = |arg: &Arg| {
        let letters = arg.outline().iter().skip(1).take_while(|byte| byte.is_ascii_alphabetic());
        let mut before_value = letters.take_while(|letter| !b"cisu".contains(letter));
        let takes_rest = arg.prefix().iter().any(|letter| b"cipsu".contains(letter));
        arg.may_start_with_dash()
            && (before_value.any(|&letter| letter == b'D') || !arg.is_tame() && !takes_rest)
    };
    let is_terse = |arg: &Arg| !arg.loose && (arg.is("-t") || arg.starts_with("-ti"));
    // Others add a header, a marker or help.
    let only_selects = |arg: &Arg| {
        let is_selector = ["-i", "-s", "-n", "-P", "-a"].iter().any(|start| arg.starts_with(start));
        is_terse(arg) || is_selector || !arg.may_start_with_dash() && !arg.starts_with("+")
    };
    let prints_ids = call.args.iter().any(is_terse) && call.args.iter().all(only_selects);
    match call.args.iter().any(may_build_cache) {
        true => Err(Stop::program("lsof may be given -D, which writes a device cache")),
        false => produce(call, |_| prints_ids.then(system::ids)),
    }
}

pub(super) const TOP: Program =
    Program { names: &["top"], about: "batch mode", options: None, run: top };

/// Otherwise it takes commands, one of which saves its settings.
fn top(call: &mut Call) -> Outcome {
    let is_batch = |arg: &Arg| !arg.loose && (arg.starts_with("-b") || arg.starts_with("-l"));
    if !call.args.iter().any(is_batch) {
        return Err(Stop::program("top takes commands unless it is in batch mode"));
    }
    // Linux's makes the directory for its settings at every start.
    if !call.is_bsd() {
        let home = call.env("HOME").unwrap_or("/".into());
        let config = call.setting("XDG_CONFIG_HOME").unwrap_or(home.child(".config"));
        call.create_dirs(&config.child("procps"));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::testing::{case, check};

    #[test]
    fn reports_change_nothing() {
        check("date -u -d yesterday +%F; date -Iseconds; arch", "");
        let command = "hostname -s; ss -tlnp; lsof -ti:80 -iUDP +D src";
        case(command).analysis_only().check("");
        case("top -bn1").analysis_only().check("~/.config/procps");
    }

    #[test]
    fn the_other_forms_are_unknown() {
        for command in ["date -s now", "date 01010000", "hostname x", "ss -D x", "lsof -Db", "top"]
        {
            case(command).analysis_only().check("?program");
        }
    }
}
