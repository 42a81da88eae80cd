//! Holds `src/` to the order of the modules in `docs/takeback/architecture.md`.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

fn first_name(text: &str) -> &str {
    text.trim_start().split(|it: char| !it.is_alphanumeric() && it != '_').next().unwrap()
}

/// The names that come right after each `mark`.
fn names_after<'t>(text: &'t str, mark: &'t str) -> impl Iterator<Item = &'t str> {
    text.split(mark).skip(1).map(first_name).filter(|name| !name.is_empty())
}

fn source_of(path: PathBuf) -> String {
    match path.read_dir() {
        Ok(entries) => entries.map(|entry| source_of(entry.unwrap().path())).collect(),
        Err(_) => fs::read_to_string(path).unwrap(),
    }
}

fn recorder_methods(source: &str) -> String {
    source.split("impl Recorder {").skip(1).map(|it| it.split("\n}\n").next().unwrap()).collect()
}

#[test]
fn no_module_uses_a_later_one() {
    let top = Path::new(env!("CARGO_MANIFEST_DIR"));
    let page = source_of(top.join("../docs/takeback/architecture.md"));
    let table = page.split("\n## ").find(|section| section.starts_with("Layers")).unwrap();
    let cells = table.lines().filter_map(|row| row.split('|').nth(1));
    let files: Vec<&str> = cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).collect();
    let sources: Vec<_> = files.iter().map(|it| source_of(top.join("src").join(it))).collect();
    let methods: Vec<_> = sources.iter().map(|it| recorder_methods(it)).collect();

    let root = source_of(top.join("src/lib.rs"));
    let mut rank: HashMap<&str, usize> = files.iter().map(|it| first_name(it)).zip(0..).collect();
    assert_eq!(files.len(), rank.len(), "a module is listed twice");
    names_after(&root, "mod ").for_each(|it| assert!(rank.contains_key(it), "{it} is not listed"));
    for (module, names) in
        root.lines().filter_map(|it| it.strip_prefix("pub use ")?.split_once("::"))
    {
        let own = rank[module];
        rank.extend(names.split(['{', ',']).map(|name| (first_name(name), own)));
    }
    let method_rank: HashMap<&str, usize> = methods
        .iter()
        .zip(0..)
        .flat_map(|(it, own)| names_after(it, "fn ").zip([own].into_iter().cycle()))
        .collect();

    for (own, source) in sources.iter().enumerate() {
        let groups = source.split("crate::{").skip(1).flat_map(|it| it.split(';').next());
        let grouped = groups.flat_map(|group| group.split(',')).map(first_name);
        for name in names_after(source, "crate::").chain(grouped).filter(|it| !it.is_empty()) {
            assert!(rank[name] <= own, "{} uses {name}", files[own]);
        }
        for name in names_after(&methods[own], "self.").chain(names_after(source, "recorder.")) {
            assert!(
                method_rank.get(name).is_none_or(|&it| it <= own),
                "{} calls {name}",
                files[own]
            );
        }
    }
}

#[test]
fn decisions_touch_no_disk_no_journal_and_no_clock() {
    for room in ["decide", "plan"] {
        let source = source_of(Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(room));
        for impure in ["std::fs", "rustix", "crate::journal", "crate::observe", "clock::"] {
            assert!(!source.contains(impure), "{room} uses {impure}");
        }
    }
}
