//! A changeset as the JSON of `takeback diff --json`.

use serde_json::{Value, json};

use super::{Changeset, File};
use crate::diff::Comparison;
use crate::state::State;

impl Changeset {
    pub fn json(&self, with_hunks: bool) -> Value {
        let mut json = json!({
            "workspace": self.workspace.as_ref().map(|root| root.to_string_lossy()),
            "title": self.title,
            "total": self.tally(),
            "notices": self.notices,
        });
        json["files"] = self.files.iter().map(|file| file.json(with_hunks)).collect();
        json
    }
}

impl File {
    fn json(&self, with_hunks: bool) -> Value {
        let mode = |state: &State| super::patch::git_mode(state).map(|mode| format!("{mode:o}"));
        let lines = self.lines();
        let mut json = json!({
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
        });
        if with_hunks {
            let hunks = |it: &Comparison| it.hunks.iter().map(|hunk| it.json(hunk)).collect();
            json["hunks"] = self.body.as_ref().map_or(Value::Null, hunks);
        }
        json
    }
}
