//! `takeback review`, by ids and on the screen.

mod ids;
mod pty;
mod screen;

use crate::sandbox::Sandbox;

/// One turn: `s1` changes two distant lines of `list`, `s2` builds on the first, and `s3` moves on.
fn worked_on() -> Sandbox {
    let sandbox =
        Sandbox::new("seq -f 'line %g' 20 > list; echo old > gone; echo '*.log' > .gitignore");
    let agent = sandbox.agent("one");
    agent.prompt("tidy up");
    agent.write("list", list("line two", "line nineteen"));
    agent.write("list", list("line TWO", "line nineteen"));
    agent.bash("rm gone; mkdir -m 755 src; echo hi > src/new; echo x | tee a.log b.log");
    agent.stop();
    sandbox
}

fn list(second: &str, nineteenth: &str) -> String {
    let middle: String = (3..19).map(|number| format!("line {number}\n")).collect();
    format!("line 1\n{second}\n{middle}{nineteenth}\nline 20\n")
}
