//! An SQLite database is one thing, and is restored under a program that has it open.

use rusqlite::Connection;
use serde_json::json;

use crate::sandbox::Sandbox;
use crate::undoing::assert_says;

fn server(sandbox: &Sandbox, mode: &str) -> Connection {
    let db = connect(sandbox);
    let rows = "INSERT INTO t VALUES (1), (2), (3)";
    db.execute_batch(&format!("PRAGMA journal_mode = {mode}; CREATE TABLE t (n); {rows}")).unwrap();
    db
}

fn connect(sandbox: &Sandbox) -> Connection {
    Connection::open(sandbox.project.join("app.db")).unwrap()
}

fn rows(db: &Connection) -> String {
    let sql = "SELECT integrity_check || ':' || (SELECT coalesce(group_concat(n), '') FROM t) FROM pragma_integrity_check";
    db.query_row(sql, [], |row| row.get(0)).unwrap()
}

fn turn(sandbox: &Sandbox, sql: &str) {
    let agent = sandbox.agent("one");
    agent.prompt("go");
    let call = agent.call("Bash", json!({"command": "mystery-tool"}));
    agent.around(call, || connect(sandbox).execute_batch(sql).unwrap());
    agent.stop();
}

#[test]
fn a_server_sees_the_old_rows() {
    for mode in ["WAL", "DELETE", "PERSIST"] {
        let sandbox = Sandbox::new("");
        let db = server(&sandbox, mode);
        turn(&sandbox, "DELETE FROM t WHERE n = 1");
        turn(&sandbox, "DROP TABLE t; CREATE TABLE t (n)");
        assert_eq!((rows(&db), sandbox.planned(&["undo"])), ("ok:".into(), "revert app.db".into()));

        for (verb, expected) in [("undo", "ok:2,3"), ("undo", "ok:1,2,3"), ("redo", "ok:2,3")] {
            sandbox.ok(&[verb, "--yes"]);
            assert_eq!(rows(&db), expected, "{mode}");
        }
        drop(db);
        assert_eq!(rows(&connect(&sandbox)), "ok:2,3");
    }
}

#[test]
fn a_server_that_closes_changes_nothing_and_one_that_writes_is_in_the_way() {
    let sandbox = Sandbox::new("");
    let db = server(&sandbox, "WAL");
    turn(&sandbox, "DELETE FROM t");
    drop(db);
    sandbox.ok(&["undo", "--yes"]);

    let db = connect(&sandbox);
    assert_eq!(rows(&db), "ok:1,2,3");
    turn(&sandbox, "DELETE FROM t");
    db.execute_batch("INSERT INTO t VALUES (4)").unwrap();
    let refused = sandbox.takeback(&["undo", "--yes"]);
    assert_says(&refused.stdout, "app.db  (changed since by you)");
    assert_eq!((refused.status, rows(&db)), (1, "ok:4".into()));
}

#[test]
fn rows_that_are_only_in_the_log_survive_a_removal() {
    for command in ["rm app.db*", "rm app.db", "rm app.db-wal", "mkdir old; mv app.db* old"] {
        // As a server leaves it that was killed.
        let (original, sandbox) = (Sandbox::new(""), Sandbox::new(""));
        let _db = server(&original, "WAL");
        sandbox.by_hand(&format!("cp {}/* .", original.project.display()));
        sandbox.agent("one").turn(&[command]);

        sandbox.ok(&["undo", "--yes"]);
        assert_eq!(sandbox.by_hand("ls"), "app.db\n", "{command}");
        assert_eq!(rows(&connect(&sandbox)), "ok:1,2,3", "{command}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_closed_database_comes_back_byte_for_byte() {
    let sandbox = Sandbox::new("");
    drop(server(&sandbox, "DELETE"));
    sandbox.comes_back(super::FILES, || turn(&sandbox, "VACUUM"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_server_keeps_a_database_that_is_moved_back() {
    for (mode, command) in
        [("WAL", "mv app.db app.bak"), ("WAL", "mv app.db* old"), ("DELETE", "mv app.db app.bak")]
    {
        let sandbox = Sandbox::new("mkdir old");
        let db = server(&sandbox, mode);
        sandbox.agent("one").turn(&[command]);

        sandbox.ok(&["undo", "--yes"]);
        db.execute_batch("INSERT INTO t VALUES (4)").unwrap();
        assert_eq!(rows(&connect(&sandbox)), "ok:1,2,3,4", "{mode}: {command}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_server_whose_database_was_removed_has_to_be_restarted() {
    let sandbox = Sandbox::new("");
    let _db = server(&sandbox, "WAL");
    sandbox.agent("one").turn(&["rm app.db*"]);
    assert_says(&sandbox.ok(&["undo", "--yes"]), "Restart the program that has app.db open");
}
