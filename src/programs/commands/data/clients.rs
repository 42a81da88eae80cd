//! Clients of database servers. What a server writes is outside the promise.

use Role::*;

use crate::programs::Common::Overwrites;
use crate::programs::framework::common::surroundings::{in_home, refuse_assigned, refuse_settings};
use crate::programs::framework::common::words::is_among;
use crate::programs::{Call, Options, Outcome, Program, Stop, meanings, roles};
use crate::value::{Arg, Text};

pub(super) const PSQL: Program = Program {
    names: &["psql"],
    about: "`-o` and `-L`; unknown with a start-up file, or a backslash command that does not only describe",
    options: None,
    run: psql,
};

pub(super) const REDIS: Program = Program {
    names: &["redis-cli"],
    about: "read-only, with a command and the options that connect or format",
    options: None,
    run: redis,
};

roles! {
    enum Role { Command, Script, NoStartUp, Informs, Output }
}

const PSQL_OPTIONS: Options<Role> = Options::anywhere(
    "-h --host=, -p --port=, -U --username=, -d --dbname=, -w --no-password, -A --no-align, --csv,
     -t --tuples-only, -q --quiet, -x --expanded, -F --field-separator=, -1 --single-transaction",
)
.with(meanings! {
    "-c --command=" => Command,
    "-f --file=" => Script,
    "-X --no-psqlrc" => NoStartUp,
    "-l --list, -V --version" => Informs,
    "-o --output=" => Output,
    "-L --log-file=" => Overwrites,
});

const DESCRIBING: &str = r"\d \d+ \dt \dt+ \di \dn \du \dv \df \dx \l \l+ \conninfo";

const REDIS_OPTIONS: Options = Options::leading(
    "-h=, -p=, -s=, -a=, -u=, -n=, --user=, --pass=, --tls, --raw, --no-raw, --csv, --json, -c,
     --no-auth-warning",
);

fn psql(call: &mut Call) -> Outcome {
    let parsed = PSQL_OPTIONS.parse(call)?;
    refuse_assigned(call, &["PGHOST", "PGPORT", "PGUSER", "PGPASSWORD", "PGDATABASE", "PGSSLMODE"]);
    if !parsed.has(NoStartUp) {
        refuse_start_up(call);
    }

    for output in parsed.values(Output) {
        if output.prefix().first().is_none_or(|first| *first == b'|') {
            return Err(Stop::code("psql may pipe its output to a command"));
        }
        call.write(output);
    }

    // Only a whole command of `-c` can be one of psql's own.
    let is_harmless = |command: &Arg| match command.prefix().first() {
        Some(b'\\') => command.as_str().is_some_and(only_describes),
        first => first.is_some(),
    };
    let mut is_plain = parsed.values(Command).all(is_harmless);
    for file in parsed.values(Script) {
        let script = if file.is("-") { call.stdin() } else { call.read_code(file)?.into() };
        is_plain &= is_only_sql(&script);
    }
    if !parsed.has([Command, Script, Informs]) {
        is_plain &= is_only_sql(&call.stdin());
    }

    if is_plain {
        Ok(())
    } else {
        Err(Stop::code("psql may get a command that writes or runs more"))
    }
}

/// Its name may have a version after it.
fn refuse_start_up(call: &mut Call) {
    refuse_settings(call, &["PSQLRC"]);
    let homes = in_home(call, ".");
    let has_file = homes.iter().any(|home| {
        call.list(home).is_none_or(|all| all.iter().any(|entry| entry.name.starts_with(".psqlrc")))
    });
    if has_file || homes.is_empty() {
        call.report(Stop::code("psql may run ~/.psqlrc first"));
    }
}

fn only_describes(command: &str) -> bool {
    let (name, pattern) = command.split_once(' ').unwrap_or((command, ""));
    is_among(name, DESCRIBING) && !pattern.contains(['`', '\\'])
}

fn is_only_sql(script: &Text) -> bool {
    script.known().is_some_and(|bytes| !bytes.contains(&b'\\'))
}

/// Without a command it may keep a history.
fn redis(call: &mut Call) -> Outcome {
    if REDIS_OPTIONS.parse(call)?.operands.iter().all(|word| word.loose) {
        return Err(Stop::program("redis-cli is only known with a command"));
    }
    Ok(())
}
