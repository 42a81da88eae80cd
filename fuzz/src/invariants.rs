//! What holds for every answer, whatever the command.

use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bashpaths::Analysis;

/// Panics unless `analysis` is a well-formed answer to a text of `length` bytes.
pub fn check(analysis: &Analysis, length: usize) {
    let is_inside = |span: &Range<usize>| span.start <= span.end && span.end <= length;
    for effect in analysis.effects() {
        assert!(is_inside(&effect.span), "a span is outside the text: {effect:?}");
        assert!(is_physical(&effect.path), "a path is not physical: {effect:?}");
        assert!(analysis.covers(&effect.path), "an effect is not covered: {effect:?}");
    }
    for unknown in analysis.unknown() {
        assert!(is_inside(&unknown.span), "a span is outside the text: {unknown:?}");
        assert!(!unknown.message.is_empty(), "an unknown has no message: {unknown:?}");
        assert!(unknown.cwd.as_deref().is_none_or(is_physical), "a bad directory: {unknown:?}");
    }
    assert_eq!(analysis.is_complete(), analysis.unknown().is_empty());
    for paths in [analysis.files(), analysis.dirs()] {
        assert!(paths.is_sorted_by(|a, b| a.as_os_str() < b.as_os_str()), "unsorted: {paths:?}");
    }
}

fn is_physical(path: &Path) -> bool {
    let is_name = |name: &[u8]| !matches!(name, b"" | b"." | b"..") && !name.contains(&0);
    let below_root = path.as_os_str().as_bytes().strip_prefix(b"/");
    below_root.is_some_and(|rest| rest.is_empty() || rest.split(|&byte| byte == b'/').all(is_name))
}
