//! The one question. Each sentence starts in lower case and has no full stop.

use super::gaps::listed;
use crate::base::text::{show_path, size};
use crate::model::{Sample, Why};

/// For the model, after the sentence with which its call was stopped.
pub(crate) const AFTER_A_STOP: &str = "The command was not run. Do not try another way: ask the \
    user. If they agree, the same command will pass after their next message.";

/// What is known of a loss to come.
pub(crate) struct Loss {
    /// As "delete".
    pub verb: &'static str,
    pub bytes: u64,
    /// Otherwise there is more.
    pub is_measured: bool,
    pub is_if_empty: bool,
}

impl Loss {
    /// `name` is what the place is to the user, as "your home directory".
    pub fn of_place(&self, name: Option<&str>, path: &std::path::Path, is_emptied: bool) -> String {
        let part = if is_emptied { "all or most of " } else { "" };
        let name = name.map(|name| format!("{name} ")).unwrap_or_default();
        format!(
            "{}, and that could not be taken back",
            self.start(part, &(name + &show_path(path)))
        )
    }

    pub fn of_files(&self, paths: &Sample, why: Why) -> String {
        format!("{}, of which no copy can be kept ({})", self.start("", &listed(paths)), why.text())
    }

    fn start(&self, part: &str, place: &str) -> String {
        let condition = if self.is_if_empty { "if a variable in it is empty, " } else { "" };
        let amount = match (self.is_measured, self.bytes) {
            (true, bytes) => size(bytes),
            (false, 0) => "size unknown".into(),
            (false, bytes) => format!("over {}", size(bytes)),
        };
        format!("{condition}this command may {} {part}{place} ({amount})", self.verb)
    }
}
