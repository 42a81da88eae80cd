//! A review as the JSON of `takeback review --json`.

use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::{File, Part, Review};
use crate::compare::{Comparison, change_word};
use crate::{Id, Recorder};

#[derive(Serialize)]
struct Answer<'r> {
    files: Files<'r>,
    #[serde(flatten)]
    rest: Value,
}

/// Each file is compared only when its JSON is written.
struct Files<'r> {
    recorder: &'r Recorder,
    review: &'r Review,
    with_hunks: bool,
}

impl Serialize for Files<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let &Self { recorder, review, with_hunks } = self;
        let files = review.files.iter().map(|file| recorder.file_json(review, file, with_hunks));
        serializer.collect_seq(files)
    }
}

impl Recorder {
    pub(crate) fn review_json<'r>(
        &'r self,
        review: &'r Review,
        with_hunks: bool,
    ) -> impl Serialize {
        let rest = json!({
            "workspace": review.session.workspace.root.to_string_lossy(),
            "session": Id::session(review.session.id),
            "until": review.until,
            "total": review.tally,
            "repository": review.repository,
        });
        Answer { files: Files { recorder: self, review, with_hunks }, rest }
    }

    fn file_json(&self, review: &Review, file: &File, with_hunks: bool) -> Value {
        let parts = file.parts.iter().map(|part| self.part_json(review, part, with_hunks));
        json!({
            "id": file.id(),
            "path": file.path().to_string_lossy(),
            "change": file.change(),
            "directory": file.is_dir(),
            "added": file.lines.map(|lines| lines.added),
            "removed": file.lines.map(|lines| lines.removed),
            "ignored": file.is_ignored,
            "external": file.is_external(),
            "observed": file.is_observed(),
            "parts": parts.collect::<Vec<_>>(),
        })
    }

    fn part_json(&self, review: &Review, part: &Part, with_hunks: bool) -> Value {
        let step = review.steps.get(&part.step);
        let mut json = json!({
            "id": part.id(),
            "step": Id::step(part.step),
            "turn": step.and_then(|step| step.turn).map(Id::turn),
            "title": step.map(|step| step.label()),
            "change": change_word(part.edit.before.exists(), part.edit.after.exists()),
            "external": part.is_external,
            "observed": part.is_observed(),
        });
        if with_hunks {
            json["hunks"] =
                self.compare(part).map(|comparison| hunks_json(&part.id(), &comparison)).into();
        }
        json
    }
}

fn hunks_json(part: &str, comparison: &Comparison) -> Vec<Value> {
    let hunks = comparison.hunks.iter().zip(1..).map(|(hunk, number)| {
        let mut json = comparison.json(hunk);
        json["id"] = format!("{part}.{number}").into();
        json
    });
    hunks.collect()
}
