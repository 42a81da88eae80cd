//! The packages of a workspace.

use std::collections::BTreeSet;

use super::manifest::{Package, refuse_other_formats};
use crate::limits::MAX_TREE_DEPTH;
use crate::programs::commands::tasks::files::{ancestors, may_exist, not_followed};
use crate::programs::{Call, Outcome, Stop};
use crate::value::{Pattern, Syntax, Text};
use crate::view::Kinds;

/// The patterns in the `workspaces` of a manifest.
pub(super) fn patterns_of(root: &Package) -> Vec<String> {
    let declared = &root.manifest["workspaces"];
    let patterns = declared.as_array().or(declared["packages"].as_array());
    patterns
        .into_iter()
        .flatten()
        .filter_map(|pattern| pattern.as_str())
        .map(str::to_owned)
        .collect()
}

/// The nearest package above `directory` that has it for a member.
pub(super) fn root_above(call: &mut Call, directory: &Text) -> Outcome<Option<Package>> {
    for above in ancestors(directory).skip(1) {
        if let Some(root) = Package::read(call, &above)?
            && directories(call, &above, &patterns_of(&root))?.contains(directory)
        {
            return Ok(Some(root));
        }
    }
    Ok(None)
}

pub(super) fn members(call: &mut Call, root: &Text, patterns: &[String]) -> Outcome<Vec<Package>> {
    let mut found = Vec::new();
    for directory in directories(call, root, patterns)? {
        found.extend(Package::read(call, &directory)?);
    }
    Ok(found)
}

fn directories(call: &mut Call, root: &Text, patterns: &[String]) -> Outcome<BTreeSet<Text>> {
    let (mut found, mut has_excluded) = (BTreeSet::new(), false);
    for written in patterns {
        let excluded = written.strip_prefix('!');
        let pattern = excluded.unwrap_or(written);
        let names: Vec<&str> =
            pattern.split('/').filter(|name| !["", "."].contains(name)).collect();

        // The managers differ in whether a later pattern brings back what was excluded.
        let is_plain = !pattern.contains(['{', '(', '[', '\\', '!']) && !names.contains(&"..");
        if !is_plain || has_excluded && excluded.is_none() {
            return Err(not_followed(call, format_args!("the workspace pattern {written}")));
        }

        let matches = expand(call, root, &names)?;
        has_excluded |= excluded.is_some();
        match excluded {
            Some(_) => found.retain(|directory| !matches.contains(directory)),
            None => found.extend(matches),
        }
    }
    Ok(found)
}

/// The directories with a manifest that match, outside `node_modules`.
fn expand(call: &mut Call, root: &Text, names: &[&str]) -> Outcome<BTreeSet<Text>> {
    let (mut found, mut pending) = (BTreeSet::new(), vec![(root.clone(), names, 0)]);
    while let Some((directory, names, depth)) = pending.pop() {
        if !call.spend(1) {
            return Err(Stop::Done);
        }
        let Some((&name, rest)) = names.split_first() else {
            if may_exist(call, &directory.child("package.json")) {
                found.insert(directory);
            } else if call.name == "pnpm" {
                refuse_other_formats(call, &directory);
            }
            continue;
        };
        if !name.contains(['*', '?']) {
            pending.push((directory.child(name), rest, depth));
            continue;
        }

        let Some(entries) = call.list(&directory).filter(|_| depth < MAX_TREE_DEPTH) else {
            return Err(Stop::value(format!(
                "the packages in {directory} are only known at run time"
            )));
        };
        let pattern = Pattern::new(name.as_bytes(), Syntax::default());
        for entry in entries {
            let is_hidden = entry.name.starts_with(".") && !name.starts_with('.');
            if is_hidden
                || entry.name.is("node_modules")
                || !pattern.matches(&entry.name).is_possible()
            {
                continue;
            }
            if name == "**" && entry.kinds.may_be(Kinds::DIR) {
                pending.push((directory.child(entry.name), names, depth + 1));
            } else if entry.kinds.may_be(Kinds::DIR | Kinds::LINK) {
                pending.push((directory.child(entry.name), rest, depth + 1));
            }
        }
        if name == "**" {
            pending.push((directory, rest, depth));
        }
    }
    Ok(found)
}

/// Whether a filter of pnpm or bun may choose the package. One that goes by dependencies or by
/// git's history may choose any.
pub(super) fn may_choose(filter: &str, start: &Text, package: &Package) -> bool {
    if filter.contains("...") || filter.contains(['{', '[', '!', '(', '\\']) {
        return true;
    }
    let matches = |pattern: &[u8], text: &Text| {
        Pattern::new(pattern, Syntax::default()).matches(text).is_possible()
    };

    if filter.starts_with(['.', '/']) {
        let path = crate::programs::commands::tasks::files::resolved(start, &filter.into());
        let below = path.strip_suffix("/**").unwrap_or(path).child("");
        let directory = package.directory.child("");
        return directory.starts_with(below.outline())
            || matches(below.plus("*").outline(), &directory);
    }
    let name = package.name().unwrap_or_default();
    let unscoped = name.rsplit('/').next().unwrap_or_default();
    [name, unscoped].iter().any(|name| matches(filter.as_bytes(), &Text::from(*name)))
}
