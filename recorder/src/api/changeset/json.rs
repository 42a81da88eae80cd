//! A changeset as the JSON of `takeback diff --json`.

use std::path::Path;

use serde::ser::{Error, SerializeSeq};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::{Changeset, File};
use crate::model::State;

#[derive(Serialize)]
struct Answer<'c> {
    files: Files<'c>,
    #[serde(flatten)]
    rest: Value,
}

/// Each file's JSON is made only when it is written.
struct Files<'c> {
    changeset: &'c Changeset<'c>,
    with_hunks: bool,
}

impl Changeset<'_> {
    /// `page` is where its HTML has been written.
    pub fn json(&self, with_hunks: bool, page: Option<&Path>) -> impl Serialize {
        let mut rest = json!({
            "workspace": self.workspace.as_ref().map(|root| root.to_string_lossy()),
            "title": self.title,
            "total": self.tally(),
            "repository": self.repository,
            "notices": self.notices,
        });
        if let Some(page) = page {
            rest["page"] = page.to_string_lossy().into();
        }
        Answer { files: Files { changeset: self, with_hunks }, rest }
    }
}

impl Serialize for Files<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut list = serializer.serialize_seq(None)?;
        for file in &self.changeset.files {
            let mut json = file.json();
            if self.with_hunks {
                let comparison = self.changeset.comparison(file).map_err(S::Error::custom)?;
                json["hunks"] = comparison.map_or(Value::Null, |comparison| {
                    comparison.hunks.iter().map(|hunk| comparison.json(hunk)).collect()
                });
            }
            list.serialize_element(&json)?;
        }
        list.end()
    }
}

impl File {
    fn json(&self) -> Value {
        let mode = |state: &State| super::patch::git_mode(state).map(|mode| format!("{mode:o}"));
        let lines = self.lines();
        json!({
            "path": self.edit.path.to_string_lossy(),
            "from": self.edit.from.as_ref().map(|from| from.0.to_string_lossy()),
            "change": self.change(),
            "added": lines.map(|lines| lines.added),
            "removed": lines.map(|lines| lines.removed),
            "old_mode": mode(&self.edit.before),
            "new_mode": mode(&self.edit.after),
            "observed": !self.edit.is_named,
            "in_patch": self.is_in_patch(),
            "notes": self.notes(),
        })
    }
}
