//! A folder that only gets another spelling back is renamed, so that whatever else it holds stays in it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::model::Change;
use crate::observe::Looker;

/// Where the folder waits that `arrival` will give its name. Some disks take a direct rename for none.
pub(super) fn waiting_place(beside: &Path, draft_name: &str, arrival: &Change) -> PathBuf {
    beside.with_file_name(format!("{draft_name}-{}", arrival.id.0))
}

/// By the present paths of such folders, where they wait between the two passes.
pub(super) fn folders(changes: &[Change], draft_name: &str) -> HashMap<PathBuf, PathBuf> {
    let mut looker = Looker::default();
    let arrivals = changes.iter().filter(|change| change.after.is_dir() && !change.before.exists());
    let places = arrivals.filter_map(|arrival| {
        let present = looker.other_spelling(&arrival.path)?;
        let place = waiting_place(&present, draft_name, arrival);
        Some((present, place))
    });
    places.collect()
}
