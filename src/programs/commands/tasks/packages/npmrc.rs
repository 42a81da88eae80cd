//! npm's own files of settings, which pnpm and yarn read too, and the logs that they place.

use super::settings::Settings;
use crate::programs::commands::tasks::files::{home, installed, resolved_with_home};
use crate::programs::{Call, Outcome};
use crate::value::{Hole, Text};

/// The keys that this module follows. Each is a path.
pub(super) const PLACES: &str = "cache globalconfig logs-dir prefix userconfig";

/// Reads the user's, the global and the built-in file. Afterwards each of [`PLACES`] is absolute.
pub(super) fn read_outer_files(call: &mut Call, settings: &mut Settings, start: &Text) -> Outcome {
    let place = |call: &mut Call, settings: &Settings, key| {
        settings.get(key).map(|path| resolved_with_home(call, start, path))
    };

    let user =
        place(call, settings, "userconfig").or_else(|| Some(call.setting("HOME")?.child(".npmrc")));
    if let Some(user) = user {
        settings.read_file(call, &user, '=')?;
        settings.replace("userconfig", user);
    }

    // The weakest file still says where the global one is.
    let built_in_file = installed(call, "npm").map(|npm| npm.dirname().dirname().child("npmrc"));
    let mut built_in = Settings::default();
    if let Some(file) = &built_in_file {
        built_in.read_file(call, file, '=')?;
    }
    let first_of =
        |call: &mut Call, key| place(call, settings, key).or_else(|| place(call, &built_in, key));
    let prefix = first_of(call, "prefix").or_else(|| default_prefix(call));
    let global =
        first_of(call, "globalconfig").or(prefix.as_ref().map(|prefix| prefix.child("etc/npmrc")));

    for file in global.iter().chain(&built_in_file) {
        settings.read_file(call, file, '=')?;
    }
    for (key, default) in
        [("prefix", prefix), ("globalconfig", global), ("cache", None), ("logs-dir", None)]
    {
        if let Some(path) = place(call, settings, key).or(default) {
            settings.replace(key, path);
        }
    }
    Ok(())
}

fn default_prefix(call: &mut Call) -> Option<Text> {
    if let Some(prefix) = call.setting("PREFIX").filter(|prefix| !prefix.is_empty()) {
        return Some(prefix);
    }
    let of_node = installed(call, "node")?.dirname().dirname();
    Some(call.setting("DESTDIR").unwrap_or_default().plus(of_node))
}

/// Each run of npm writes a log, and prunes the old ones. The usual cache is outside the promise.
pub(super) fn list_logs(call: &mut Call, settings: &Settings) {
    let usual = call.inherited("HOME").map(|home| home.child(".npm"));
    let in_home = call.setting("HOME").map(|_| home(call).child(".npm"));
    let cache =
        settings.get("cache").cloned().or(in_home).filter(|cache| Some(cache) != usual.as_ref());

    let logs =
        settings.get("logs-dir").cloned().or(cache.as_ref().map(|cache| cache.child("_logs")));
    if let Some(logs) = logs {
        let log = logs.child(Hole::Name).plus(".log");
        call.create_dirs(&logs);
        call.write(&log);
        call.remove(&log);
    }
    if let Some(cache) = cache {
        call.create_dirs(&cache);
        call.write(&cache.child("_update-notifier-last-checked"));
        call.list_tree(&cache.child("_cacache"));
    }
}
