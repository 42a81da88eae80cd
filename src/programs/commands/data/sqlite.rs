//! The `sqlite3` shell.

use Role::*;

use crate::limits::MAX_INCLUDED_FILES;
use crate::programs::framework::common::sql::{Script, change, journals};
use crate::programs::framework::common::surroundings::{in_config_home, in_home, texts_of};
use crate::programs::{Call, Options, Outcome, Parsed, Program, Stop, meanings, roles};
use crate::value::{Hole, Text};
use crate::view::{Follow, Kinds};

pub(super) const SQLITE: Program = Program {
    names: &["sqlite3"],
    about: "its journals, the database unless it is only queried, `.output` and `.backup`",
    options: None,
    run: sqlite,
};

roles! {
    enum Role { Command, Informs, StartUp }
}

const OPTIONS: Options<Role> = Options::anywhere(
    "-ascii --ascii, -bail --bail, -batch --batch, -box --box, -column --column, -csv --csv,
     -echo --echo, -header --header -headers, -noheader --noheader, -html --html, -json --json,
     -line --line, -list --list, -markdown --markdown, -newline --newline=,
     -nullvalue --nullvalue=, -quote --quote, -readonly --readonly, -safe --safe,
     -separator --separator=, -stats --stats, -table --table, -tabs --tabs",
)
.with(meanings! {
    "-cmd --cmd=" => Command,
    "-init --init=" => StartUp,
    "-help --help, -version --version" => Informs,
});

fn sqlite(call: &mut Call) -> Outcome {
    let mut parsed = OPTIONS.parse(call)?;
    let database = call.take_first(&mut parsed.operands);
    let mut script = Script::default();
    if let Err(stop) = read_scripts(call, &parsed, &mut script) {
        script.changes_database = true;
        call.report(stop);
    }
    script.outputs.iter().for_each(|path| call.write(&path.as_str().into()));
    script.backups.iter().for_each(|path| change(call, &path.as_str().into()));
    let Some(database) = database.filter(|it| !it.is(":memory:") && !it.is_empty()) else {
        return Ok(());
    };
    if database.starts_with("file:") {
        return Err(Stop::program("sqlite3: a database given as a URI is not followed"));
    }
    // Even a query finishes what an earlier writer left in a journal.
    let has_journal =
        journals(call, &database).iter().any(|path| call.kinds(path, Follow::No) != Kinds::MISSING);
    if script.changes_database || has_journal || !call.all_known_so_far() {
        change(call, &database);
        return Ok(());
    }
    if call.kinds(&database, Follow::Yes) != Kinds::FILE {
        call.write(&database);
    }
    // A query that fails can leave an empty write-ahead log behind.
    let logs = journals(call, &database);
    logs.iter().filter(|path| !path.ends_with("-journal")).for_each(|path| call.write(path));
    Ok(())
}

fn read_scripts(call: &mut Call, parsed: &Parsed<Role>, script: &mut Script) -> Outcome {
    let mut startup = in_home(call, ".sqliterc");
    startup.extend(in_config_home(call, "sqlite3/sqliterc"));
    texts_of(call, &startup)?.iter().try_for_each(|text| script.add(text))?;
    let given = parsed.values(Command).chain(&parsed.operands);
    let mut texts: Vec<Text> = given.map(|arg| arg.text.clone()).collect();
    if parsed.operands.iter().all(|sql| sql.loose) && !parsed.has(Informs) {
        texts.push(call.stdin());
    }
    for path in parsed.values(StartUp) {
        texts.push(call.read_code(path)?.into());
    }
    let mut included = Vec::new();
    while let Some(text) = texts.pop() {
        if text.holes().any(|hole| *hole != Hole::Digits) {
            return Err(Stop::code("sqlite3 gets SQL that is only known at run time"));
        }
        script.add(String::from_utf8_lossy(text.outline()).trim_start_matches('\u{feff}'))?;
        while let Some(path) = script.includes.pop() {
            if included.len() >= MAX_INCLUDED_FILES {
                return Err(Stop::code("sqlite3 reads too many scripts"));
            }
            texts.push(call.read_code(&path.as_str().into())?.into());
            included.push(path);
        }
    }
    match included.is_empty() && !parsed.has(StartUp) || script.outputs.is_empty() {
        true => Ok(()),
        false => Err(Stop::code("sqlite3 may read a script that it has just written")),
    }
}
