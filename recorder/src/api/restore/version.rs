//! Puts an earlier version of one file back, under the name that the file has now.

use std::path::Path;

use super::{Plan, Request};
use crate::Recorder;
use crate::base::error::Result;
use crate::model::{Edit, edits};

impl Recorder {
    /// `request` is a rewind of `path`, which is the name that the file had then.
    pub(crate) fn plan_version(
        &self,
        directory: &Path,
        request: &Request,
        path: &Path,
    ) -> Result<Plan> {
        let Some(mut selection) = self.select(directory, request)? else {
            return Ok(Plan::default());
        };
        let mut edits = edits(std::mem::take(&mut selection.changes));

        let now = self.name_now(path, selection.since.unwrap_or_default())?;
        let then = edits.first().filter(|edit| now != path && edit.before.file().is_some());
        // The rename stands, so nothing counts as taken back.
        if let Some(before) = then.map(|edit| edit.before.clone()) {
            edits = vec![Edit { path: now.clone(), before, is_named: true, ..Edit::default() }];
            (selection.steps, selection.pieces) = (Vec::new(), Vec::new());
            selection.paths = vec![now];
        }

        let plan = self.plan_edits(&selection, edits, request)?;
        request.check(&plan).map(|()| plan)
    }
}
