//! Tells what tools write for themselves from what people would miss.

use std::path::Path;

pub(super) const CACHES: &[&str] = &[
    ".angular",
    ".astro",
    ".cache",
    ".gradle",
    ".hypothesis",
    ".mypy_cache",
    ".next",
    ".nuxt",
    ".nyc_output",
    ".parcel-cache",
    ".pytest_cache",
    ".ruff_cache",
    ".svelte-kit",
    ".turbo",
    ".vite",
    "__pycache__",
];
/// These may hold what no tool would write again, so they are still copied.
const FOLDERS: &[&str] = &["cache", "caches", "coverage", "htmlcov", "log", "logs"];
const NAMES: &[&str] = &[".coverage", ".DS_Store", ".eslintcache", ".stylelintcache"];
const EXTENSIONS: &[&str] = &["cache", "err", "log", "out", "pid", "pyc", "swp", "tsbuildinfo"];

/// By its name alone. It is one only if git ignores it, too. `path` is relative to its workspace.
pub(crate) fn looks_like_a_log(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    // As in dev.log.1 and dev.log.2026-01-31.
    let unrotated = name.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '-');
    let extension = unrotated.trim_end_matches('.').rsplit_once('.').map(|(_, end)| end);

    let is_text = matches!(extension, Some("txt" | "jsonl" | "ndjson"));
    let mut words = name.split(|letter: char| !letter.is_ascii_alphabetic());
    let is_in =
        |folders: &[&str]| path.iter().any(|part| folders.iter().any(|folder| part == *folder));

    NAMES.contains(&&*name)
        || is_text && words.any(|word| ["log", "debug", "trace"].contains(&word))
        || extension.is_some_and(|extension| EXTENSIONS.contains(&extension))
        || is_in(CACHES)
        || is_in(FOLDERS) && !matches!(extension, Some("md" | "db" | "sqlite" | "sqlite3"))
}

/// Wherever it lies: a server's output goes to such a file.
pub(crate) fn is_named_as_a_log(path: &Path) -> bool {
    path.extension().is_some_and(|end| end == "log") || path.ends_with("nohup.out")
}

#[test]
fn logs_and_caches_are_known_by_name() {
    for name in [
        "dev.log",
        "a/dev.log.1",
        "dev.log.2026-01-31",
        ".eslintcache",
        ".cache/a/b.js",
        "logs/app",
        "tmp/cache/a",
        "nohup.out",
        "error-log.txt",
    ] {
        assert!(looks_like_a_log(Path::new(name)), "{name}");
    }
    for name in [
        ".env",
        "catalog.txt",
        "train.jsonl",
        "logs/notes.md",
        "dev.log.md",
        "cache/app.db",
        "cache.py",
    ] {
        assert!(!looks_like_a_log(Path::new(name)), "{name}");
    }
}
