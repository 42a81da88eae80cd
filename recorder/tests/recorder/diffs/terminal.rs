//! What a person at a terminal gets.

use std::fs::File;
use std::io::Read;

use rustix::fs::{Mode, OFlags};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};

use crate::sandbox::Sandbox;

fn on_screen(sandbox: &Sandbox, environment: &[(&str, &str)]) -> String {
    let screen = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    grantpt(&screen).and_then(|()| unlockpt(&screen)).unwrap();
    let name = ptsname(&screen, Vec::new()).unwrap();
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let terminal = rustix::fs::open(name, flags, Mode::empty()).unwrap();
    let mut command = sandbox.takeback_command(&["diff"]);
    let mut child = command.envs(environment.iter().copied()).stdout(terminal).spawn().unwrap();
    drop(command);
    let mut shown = Vec::new();
    // A terminal that nobody has open any more ends with an error.
    File::from(screen).read_to_end(&mut shown).ok();
    assert!(child.wait().unwrap().success());
    String::from_utf8(shown).unwrap().replace("\r\n", "\n")
}

#[test]
fn words_are_marked_in_the_users_pager() {
    let sandbox = Sandbox::new(r"printf '\tone two three\r\n' > a");
    sandbox.agent("one").turn(&[r"printf '\tone 2 three\r\n' > a"]);
    let shown = on_screen(&sandbox, &[("PAGER", "sed 's/^/| /'")]);
    let added = "| \x1b[32m+\x1b[m\x1b[32m\tone \x1b[m\x1b[32;7m2\x1b[m\x1b[32m three\x1b[m\n";
    assert!(shown.ends_with(added), "{shown:?}");
    assert!(on_screen(&sandbox, &[("PAGER", "no-such-pager 2>&-")]).ends_with(&added[2..]));
    assert_eq!(on_screen(&sandbox, &[("PAGER", "true")]), "");
}

#[test]
fn no_recorded_byte_steers_the_terminal() {
    let sandbox = Sandbox::new("");
    let agent = sandbox.agent("one");
    agent.prompt("\x1b[2J");
    agent.write("a\x1b[1m\n", b"\x1b]0;x\x07\r\x9b\xe2\x80\xae\n");
    let expected = "1 file changed +1 −0  t1: \\u{1b}[2J\n\nnew +1 −0  a\\u{1b}[1m\\n\n\
                    @@ -0,0 +1 @@\n+\\u{1b}]0;x\\u{7}\\r\\x9b\\u{202e}\n";
    assert_eq!(on_screen(&sandbox, &[("PAGER", ""), ("NO_COLOR", "1")]), expected);
}
