//! `sqlite3`.

use crate::programs::framework::common::sql;
use crate::programs::languages::scripting::{Arguments, Atom, Machine, Value};
use crate::view::{Follow, Kinds};

/// Of a connection or a cursor. The last few are data.
pub(super) const METHODS: &str = "close commit cursor execute executemany executescript fetchall
    fetchmany fetchone iterdump rollback description lastrowid rowcount total_changes";

impl Machine<'_, '_, '_> {
    pub(super) fn connect(&mut self, arguments: &Arguments) -> Value {
        let name = arguments.need(0, "database");
        // Some builds take a `file:` name for a URI without being asked.
        let is_uri = name.atoms().iter().any(|atom| atom.text().starts_with("file:"));
        if is_uri || !arguments.fit(1, "check_same_thread database isolation_level timeout") {
            return self.refuse("`sqlite3.connect` in this way");
        }

        let file = name.filter(|atom| !matches!(atom.as_str(), Some("" | ":memory:")));
        if !file.atoms().is_empty() {
            // A reader too makes a missing file, and finishes what a journal holds.
            self.act(&file, |call, file| {
                let journals = sql::journals(call, file);
                let is_at_rest = call.kinds(file, Follow::Yes) == Kinds::FILE
                    && journals
                        .iter()
                        .all(|journal| call.kinds(journal, Follow::No) == Kinds::MISSING);
                if !is_at_rest {
                    sql::change(call, file);
                }
            });
        }
        Value::object("database", self.absolute(&file))
    }

    pub(super) fn database_method(
        &mut self,
        database: &Atom,
        name: &str,
        arguments: &Arguments,
    ) -> Value {
        if name == "cursor" && arguments.fit(0, "") {
            return database.clone().into();
        }
        if !name.starts_with("execute") {
            return self.consume(arguments);
        }

        let mut script = sql::Script::default();
        for statement in arguments.need(0, "sql").atoms() {
            let text = statement.text();
            let outcome = text.as_str().map(|text| script.add_sql(&text.to_ascii_lowercase()));
            match outcome {
                Some(Ok(())) => {}
                Some(Err(stop)) => self.report(stop),
                None => drop(self.refuse("SQL that is only known at run time")),
            }
            script.changes_database |= text.known().is_none();
        }
        if let Some(file) = database.inside("database").filter(|it| !it.atoms().is_empty())
            && script.changes_database
        {
            self.act(file, sql::change);
        }
        database.clone().into()
    }
}
