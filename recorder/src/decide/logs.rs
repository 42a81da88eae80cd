//! Tells what tools write for themselves from what people would miss.

use std::path::Path;

pub(super) const CACHES: &[&str] = &[
    ".cache",
    ".mypy_cache",
    ".parcel-cache",
    ".pytest_cache",
    ".ruff_cache",
    ".turbo",
    "__pycache__",
];
const NAMES: &[&str] = &[".coverage", ".DS_Store", ".eslintcache", ".stylelintcache", "nohup.out"];
const EXTENSIONS: &[&str] = &["cache", "log", "pid", "pyc", "swp", "tsbuildinfo"];

/// By its name alone. It is one only if git ignores it, too. `path` is relative to its workspace.
pub(crate) fn looks_like_a_log(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    // As in dev.log.1 and dev.log.2026-01-31.
    let unrotated = name.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '-');
    let extension = unrotated.trim_end_matches('.').rsplit_once('.').map(|(_, end)| end);

    NAMES.contains(&&*name)
        || extension.is_some_and(|extension| EXTENSIONS.contains(&extension))
        || path.iter().any(|part| CACHES.iter().any(|folder| part == *folder))
}

#[test]
fn logs_and_caches_are_known_by_name() {
    for name in ["dev.log", "a/dev.log.1", "dev.log.2026-01-31", ".eslintcache", ".cache/a/b.js"] {
        assert!(looks_like_a_log(Path::new(name)), "{name}");
    }
    for name in [".env", "log", "catalog", "logs/notes.md", "dev.log.md", "app.db", "cache.py"] {
        assert!(!looks_like_a_log(Path::new(name)), "{name}");
    }
}
