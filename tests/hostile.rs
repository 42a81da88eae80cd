//! Hostile sizes get a right answer, never a signal. `benches/hostile.rs` measures what they cost.

#[path = "hostile/cases.rs"]
mod cases;
#[path = "hostile/harness.rs"]
mod harness;

use harness::{Case, Project};

fn check(cases: Vec<Case>) {
    let project = Project::new().unwrap();
    let faults: Vec<String> = cases
        .iter()
        .filter_map(|case| Some(format!("{}: {}", case.name, project.ask(case, |_| ()).err()?)))
        .collect();
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn long_and_deep_text() {
    check(cases::long_and_deep_text());
}

#[test]
fn growing_values() {
    check(cases::growing_values());
}

#[test]
fn endless_code() {
    check(cases::endless_code());
}

#[test]
fn endless_files() {
    check(cases::endless_files());
}

#[test]
fn endless_tasks() {
    check(cases::endless_tasks());
}

#[test]
fn endless_scripts() {
    check(cases::endless_scripts());
}
