//! Holds the imports in `src/` to the order of the layers in `docs/architecture.md`.

use std::fs;
use std::path::{Path, PathBuf};

/// The modules in the page's table, from the lowest up.
fn layers() -> Vec<&'static str> {
    let page = include_str!("../docs/architecture.md");
    let section = page.split("\n## ").find(|section| section.starts_with("Layers")).unwrap();
    section.lines().filter_map(|row| row.strip_prefix("| `")).map(first_name).collect()
}

fn first_name(text: &str) -> &str {
    let is_in_name = |letter: char| letter.is_alphanumeric() || letter == '_';
    text.trim_start().split(|letter| !is_in_name(letter)).next().unwrap_or_default()
}

/// The names that follow `crate::`. Of a group in braces, that is every member's.
fn names_used(source: &str) -> Vec<&str> {
    let paths = source.split("crate::").skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(group) => group.split(';').next().unwrap_or_default().split(',').collect(),
        None => vec![rest],
    });
    paths.map(first_name).filter(|name| !name.is_empty()).collect()
}

fn rust_files(path: PathBuf) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| rust_files(entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(path.extension().is_some_and(|it| it == "rs").then_some(path)),
    }
}

#[test]
fn no_module_uses_a_later_layer() {
    let (src, layers) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), layers());
    // What every layer may use is in none, and `None` sorts first.
    let rank = |module: &str| layers.iter().position(|layer| *layer == module);
    for file in rust_files(src.clone()) {
        let name = file.strip_prefix(&src).unwrap().to_str().unwrap();
        let module = first_name(name);
        if ["lib", "testing"].contains(&module) {
            continue;
        }
        assert!(rank(module).is_some() || !name.contains('/'), "{module}/ is not in the table");
        for used in names_used(&fs::read_to_string(&file).unwrap()) {
            assert!(rank(used) <= rank(module), "src/{name} uses {used}, which is a later layer");
        }
    }
}

#[test]
fn names_are_found_in_groups_and_in_code() {
    let source = "use crate::{\n    view::View,\n    shell,\n};\nfn f() { crate::world::g() }";
    assert_eq!(names_used(source), ["view", "shell", "world"]);
}
