//! Looks for the evidence that a tool makes a folder again.

use std::fs;
use std::path::Path;

use super::Ignores;
use crate::base::patterns::Matcher;
use crate::decide::{is_marked_as_rebuildable, is_named_as_rebuildable};

/// `has` tells whether the folder has an entry of some name. The config file's `patterns` come first.
pub(super) fn is_rebuildable(
    folder: &Path,
    is_ignored: bool,
    patterns: &Matcher,
    has: impl Fn(&str) -> bool,
) -> bool {
    let siblings = || {
        let entries = folder.parent().and_then(|parent| fs::read_dir(parent).ok());
        let names = entries.into_iter().flatten().flatten().map(|entry| entry.file_name());
        names.filter_map(|name| name.into_string().ok()).collect()
    };
    let name = folder.file_name().unwrap_or_default().to_string_lossy();

    patterns.verdict(folder, true).unwrap_or_else(|| {
        is_named_as_rebuildable(&name, is_ignored, siblings)
            || is_marked_as_rebuildable(&name, is_ignored, has)
    })
}

/// Whether `folder` is such a one, or lies in one below the workspace's top.
pub(crate) fn is_in_rebuildable(folder: &Path, workspace: &Path, patterns: &Matcher) -> bool {
    folder.ancestors().take_while(|above| !workspace.starts_with(above)).any(|above| {
        let ignores =
            above.parent().map(|parent| Ignores::at(workspace, parent)).unwrap_or_default();
        is_rebuildable(above, ignores.has(above, true), patterns, |name| above.join(name).exists())
    })
}
