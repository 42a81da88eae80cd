//! Giving HISTFILESIZE a value cuts the history file short, even where no history is kept.

use crate::analysis::Reason;
use crate::shell::Shell;
use crate::value::Text;
use crate::view::{Follow, Kinds};

impl Shell<'_, '_> {
    pub(in crate::shell) fn truncate_history(&mut self) {
        let home = self.text("HOME").unwrap_or_else(Text::any);
        let file = self.text("HISTFILE").filter(|file| !file.is_empty());
        let file = file.unwrap_or_else(|| home.child(".history"));

        let is_link = self.as_program("HISTFILESIZE", |call| {
            if call.may_exist(&file, Follow::Yes) {
                call.write(&file);
            }
            Ok(call.kinds(&file, Follow::No).may_be(Kinds::LINK))
        });
        // It happens again when a scope ends, and a link's target is taken from the wrong directory.
        if is_link != Some(false) || !self.state.variables.frames.is_empty() {
            self.unknown(Reason::Value, "HISTFILESIZE may cut another file short");
        }
    }
}
