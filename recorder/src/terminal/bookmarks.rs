//! `takeback mark`.

use std::path::Path;

use serde_json::json;

use super::output::{json, pass_on_notices, say};
use crate::Recorder;
use crate::api::bookmarks::Bookmark;
use crate::base::clock::ago;
use crate::base::error::Result;
use crate::base::text::show;

pub(super) fn run(
    recorder: &Recorder,
    directory: &Path,
    name: Option<String>,
    removes: bool,
    wants_json: bool,
) -> Result<u8> {
    let (answer, text) = match name {
        None => {
            let all = recorder.bookmarks_at(directory)?;
            let line = |it: &Bookmark| format!("{:<4} {}, {}", it.id, show(&it.name), ago(it.time));
            let lines = Vec::from_iter(all.iter().map(line)).join("\n");
            (
                json!({"marks": all}),
                if all.is_empty() { "There are no marks here.".into() } else { lines },
            )
        }
        Some(name) if removes => {
            recorder.drop_bookmark(directory, &name)?;
            (json!({"removed": name}), format!("Removed the mark {}.", show(name)))
        }
        Some(name) => {
            let (new, former) = recorder.add_bookmark(directory, &name)?;
            pass_on_notices(recorder);
            let word = if name.contains(' ') { format!("'{name}'") } else { name };
            let deed = former.as_ref().map_or("Marked".into(), |former| {
                format!("Moved the mark from {} to now", ago(former.time))
            });
            (
                json!({"mark": new, "replaced": former}),
                format!("{deed}. `takeback rewind {word}` comes back here."),
            )
        }
    };
    if wants_json { json(&answer) } else { say(text) }.map(|()| 0)
}
