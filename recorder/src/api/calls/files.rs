//! The files of a turn or a step, and their contents.

use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::Key;
use crate::api::changeset::{Changeset, File};
use crate::api::past::Span;
use crate::base::error::{ErrorKind, Result};
use crate::base::text::{show_path, show_relative};
use crate::compare::{Comparison, text_of};
use crate::model::{Id, Of, State};
use crate::{Recorder, Request};

const MAX_IMAGE_BYTES: u64 = 16 << 20;
const IMAGE_TYPES: &[(&str, &str)] = &[
    ("avif", "avif"),
    ("bmp", "bmp"),
    ("gif", "gif"),
    ("ico", "x-icon"),
    ("jpeg", "jpeg"),
    ("jpg", "jpeg"),
    ("png", "png"),
    ("svg", "svg+xml"),
    ("webp", "webp"),
];

impl Recorder {
    /// For a mark, what has changed since.
    pub(super) fn changes_of(
        &self,
        directory: &Path,
        id: Id,
        paths: &[PathBuf],
    ) -> Result<Changeset<'_>> {
        match self.is_bookmark(id)? {
            true => self.changeset_between(directory, Span { from: Some(id), to: None }, paths),
            false => self.changeset(directory, &Request::undo().with_ids([id]).with_paths(paths)),
        }
    }

    pub(super) fn file_list(&self, directory: &Path, id: Id) -> Result<Value> {
        let changeset = self.changes_of(directory, id, &[])?;
        let (kind, title) = match id.0 {
            Of::Step(step) if let Some(step) = self.store.step(step)? => {
                (json!(step.kind()), self.label_of(&step)?)
            }
            Of::Turn(turn) if let Some(turn) = self.store.turn(turn)? => {
                (json!("turn"), turn.prompt)
            }
            _ => (json!("conversation"), changeset.title.clone()),
        };
        Ok(json!({
            "kind": kind,
            "title": title,
            "undone": changeset.is_undone,
            "total": changeset.tally(),
            "files": Vec::from_iter(changeset.files.iter().map(|file| entry(file, changeset.root()))),
            "notices": changeset.notices,
        }))
    }

    pub(super) fn file_sides(
        &self,
        directory: &Path,
        id: Id,
        path: &Key,
        from: Option<Key>,
    ) -> Result<Value> {
        let paths =
            Vec::from_iter([Some(path), from.as_ref()].into_iter().flatten().map(Key::path));
        let changeset = self.changes_of(directory, id, &paths)?;
        let file = file_in(&changeset, &path.path())?;
        let (before, after) = (&file.edit.before, &file.edit.after);

        let comparison = Comparison::of(&self.store, before, after);
        let hunks = comparison.iter().flat_map(|it| &it.hunks).map(|hunk| {
            let runs = hunk.runs.iter().map(|(old, new)| [old.start, old.end, new.start, new.end]);
            json!({"runs": Vec::from_iter(runs), "start": hunk.new.start, "end": hunk.new.end})
        });
        Ok(json!({
            "file": entry(file, changeset.root()),
            "before": self.content(file.edit.old_path(), before),
            "after": self.content(&file.edit.path, after),
            "hunks": comparison.is_some().then(|| Vec::from_iter(hunks)),
            "divisible": file.is_divisible(),
        }))
    }

    pub(super) fn file_version(
        &self,
        directory: &Path,
        id: Option<Id>,
        path: &Key,
    ) -> Result<Value> {
        let version = self.version(directory, &path.path(), id)?;
        let content = self.content(&version.path, &version.state);
        Ok(json!({"content": content, "key": Key::of(&version.path), "notices": version.notices}))
    }

    /// `null` for a file that is not there.
    fn content(&self, path: &Path, state: &State) -> Value {
        if !state.exists() {
            return Value::Null;
        }
        let text =
            text_of(&self.store, state).map(|text| String::from_utf8_lossy(&text).into_owned());
        json!({"size": state.file().map(|it| it.size), "text": text, "image": self.image(path, state)})
    }

    /// As a `data:` address. In an `img`, even an SVG can neither run nor load anything.
    fn image(&self, path: &Path, state: &State) -> Option<String> {
        let ending = path.extension()?.to_ascii_lowercase();
        let (_, kind) = IMAGE_TYPES.iter().find(|(own, _)| ending == *own)?;
        state.file().filter(|file| file.size <= MAX_IMAGE_BYTES)?;

        let mut bytes = Vec::new();
        self.store.copy_content(&state.hash()?, &mut bytes).ok()?;
        Some(format!("data:image/{kind};base64,{}", BASE64_STANDARD.encode(bytes)))
    }
}

pub(super) fn file_in<'c>(changeset: &'c Changeset, path: &Path) -> Result<&'c File> {
    let missing =
        || ErrorKind::NotFound.error(format!("no change to {} is left here", show_path(path)));
    changeset.files.iter().find(|file| file.edit.path == path).ok_or_else(missing)
}

fn entry(file: &File, root: &Path) -> Value {
    let named = |path: &Path| json!({"key": Key::of(path), "name": show_relative(path, root)});
    let mut entry = named(&file.edit.path);
    entry["from"] = file.edit.from.as_ref().map(|from| named(&from.0)).into();
    entry["change"] = file.change().into();
    entry["lines"] = file.lines().map(|lines| vec![lines.added, lines.removed]).into();
    entry["observed"] = (!file.edit.is_named).into();
    entry["notes"] = file.notes().into();
    entry
}
