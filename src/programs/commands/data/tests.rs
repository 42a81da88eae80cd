use crate::testing::{case, check};

const DATABASE: &str = "sqlite3 d 'create table t(a); insert into t values (1)'";
const LOGS: &str = "d-wal d-shm";
const CHANGED: &str = "d d-journal d-wal d-shm";

#[track_caller]
fn with_database(command: &str, expected: &str) {
    case(command).setup(DATABASE).check(expected);
}

#[test]
fn a_query_leaves_the_database_alone() {
    with_database("sqlite3 -json d .tables 'pragma table_info(t)' \"select 'Edit' from t\"", LOGS);
    with_database("sqlite3 d 'pragma journal_mode=wal'", CHANGED);
    case("sqlite3 d 'select * from t'").setup("sqlite3 d 'pragma journal_mode=wal'").check(LOGS);
    case("sqlite3 d 'begin immediate; commit'").setup("touch d").check(CHANGED);
    check("sqlite3 new .tables", "new new-wal new-shm");
}

#[test]
fn statements_and_dot_commands_write() {
    with_database("sqlite3 d <<E\nDELETE FROM t;\nE", CHANGED);
    case("sqlite3 l 'drop table t'").setup(DATABASE).setup("ln -s d l").check(CHANGED);
    with_database("sqlite3 d '.once o.csv' 'select 1'", &format!("o.csv {LOGS}"));
    with_database("echo 'drop table t;' > s; sqlite3 d '.read s'", &format!("s {CHANGED}"));
}

#[test]
fn ways_out_of_the_database_are_unknown() {
    let scripts = [".shell ls", ".once |sh", "vacuum into 1", "attach 1 as b", "select [edit] (1)"];
    for script in scripts {
        with_database(&format!("sqlite3 d '{script}'"), &format!("{CHANGED} ?code"));
    }
}

#[test]
fn editors_write_their_files() {
    let offline = |command, expected| case(command).analysis_only().check(expected);
    offline("yq -o=json .a config.json; sd -p a b a.txt; sd a b < a.txt", "");
    offline("yq e -i '.a = 1' config.json", "config.json");
    offline("yq -iP config.json", "config.json");
    offline("yq -s .a config.json", "?program");
    offline("sd -F a.txt b.txt c.txt link.lnk", "c.txt link.lnk a.txt");
}

#[test]
fn openssl_writes_its_outputs() {
    check("openssl rand -hex 8; openssl dgst -sha256 -out sum a.txt", "sum");
    check("openssl req -x509 -newkey ed25519 -nodes -subj /CN=x -out c", "c privkey.pem");
    check("openssl rand -writerand x 1", "?program");
}

#[test]
fn clients_of_servers_write_only_what_they_are_told_to() {
    for (command, expected) in [
        (r"psql -h a -c 'select 1' -c '\dt users' -o rows; redis-cli -p 1 ping", "rows"),
        ("PGPASSWORD=a psql db <<<'select 1'", ""),
        (r"psql -c '\copy t to x'", "?code"),
        (r"psql db <<<'select 1 \g x'", "?code"),
        ("psql -l -o '|sh'", "?code"),
        ("touch ~/.psqlrc-17; psql -Xl; psql -l", "~/.psqlrc-17 ?code"),
        ("redis-cli --rdb x ping", "?program"),
    ] {
        case(command).analysis_only().check(expected);
    }
}

#[test]
fn ffmpeg_writes_its_outputs() {
    for (command, expected) in [
        ("ffprobe -v error -of csv a.mp4; ffmpeg -i a.mp4 -f null -", ""),
        (
            "ffmpeg -i a.mp4 -c:v copy b.mkv -lavfi 'fps=5 [x]; [x]scale=8:-1' -y c.gif",
            "b.mkv c.gif",
        ),
        ("ffmpeg -i a.mp4 out/%03d.png", "out/%03d.png out/<*.png>"),
        ("ffmpeg -i a.mp4 -vf fps=1,psnr=f=log b.mp4", "b.mp4 ?program"),
        ("ffmpeg -i a.mp4 -af loudnorm=I=-16,loudnorm b.mp4", "b.mp4"),
        ("ffmpeg -i a.mp4 -af loudnorm=stats_file=log b.mp4", "b.mp4 ?program"),
        ("ffmpeg -i a.mp4 list.m3u8", "?value"),
        ("ffmpeg -i a.mp4 -f segment b.mp4", "?program"),
        ("ffmpeg -i a.mp4 -pass 1 b.mp4", "?program"),
    ] {
        case(command).analysis_only().check(expected);
    }
}
