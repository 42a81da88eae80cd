//! Changes to files.

use super::paths::join;
use crate::programs::languages::scripting::{Atom, Machine, Value};
use crate::programs::{Call, Copying, Unlinking};
use crate::value::Text;
use crate::view::{Follow, Kinds};

impl Machine<'_, '_, '_> {
    /// The paths that a change to `value` means, from where the program was started.
    pub fn targets(&mut self, value: &Value) -> Vec<Text> {
        if !self.may_act() {
            return Vec::new();
        }
        let value = value.filter(|atom| !matches!(atom, Atom::None | Atom::Null));
        let (cwd, mut all) = (self.cwd(), Vec::new());
        self.product(&cwd, &value, |_, cwd, atom| {
            let is_path = matches!(atom, Atom::Str(_) | Atom::Path(_));
            all.push(if is_path { join(&cwd.text(), &atom.text()) } else { Text::any() });
            Value::default()
        });
        all
    }

    pub fn act(&mut self, value: &Value, change: impl Fn(&mut Call, &Text)) {
        self.call.set_unlinking(Unlinking::Plain);
        for target in self.targets(value) {
            change(self.call, &target);
        }
    }

    pub fn transfer(&mut self, from: &Value, to: &Value, change: impl Fn(&mut Call, &Text, &Text)) {
        self.call.set_unlinking(Unlinking::Plain);
        let destinations = self.targets(to);
        for source in self.targets(from) {
            for destination in &destinations {
                if self.spend(1) {
                    change(self.call, &source, destination);
                }
            }
        }
    }

    pub fn link(&mut self, link: &Value, target: &Value) {
        for target in target.atoms() {
            self.act(link, |call, link| call.symlink(link, &target.text()));
        }
    }

    pub fn change_directory(&mut self, value: &Value) {
        if self.may_act() {
            let cwd = value.flat_map(|atom| match atom {
                Atom::Str(text) | Atom::Path(text) => self.physical(text),
                _ => Value::data(),
            });
            self.visited.extend(cwd.atoms().iter().map(Atom::text));
            self.set_cwd(cwd);
        }
    }

    /// The system's directory for temporary files.
    pub fn temporary_directory(&mut self) -> Value {
        let system = self.call.setting("TMPDIR").unwrap_or("/tmp".into());
        let is_usual = system.starts_with("/")
            && !system.ends_with("/")
            && ["TEMP", "TMP"].iter().all(|name| self.call.setting(name).is_none())
            && self.call.kinds(&system, Follow::Yes) == Kinds::DIR;
        if is_usual { Value::str(system) } else { Value::data() }
    }
}

pub fn hard_link(call: &mut Call, existing: &Text, new: &Text) {
    call.hard_link(new, existing, Follow::No);
    call.hard_link(new, existing, Follow::Yes);
}

/// `to` itself, or the entry in it if it is a directory.
pub fn destinations(call: &mut Call, from: &Text, to: &Text) -> Vec<Text> {
    let kinds = call.kinds(to, Follow::Yes);
    let inside = kinds.may_be(Kinds::DIR).then(|| to.child(from.basename()));
    inside.into_iter().chain((kinds != Kinds::DIR).then(|| to.clone())).collect()
}

pub fn copy_tree(call: &mut Call, from: &Text, to: &Text) {
    let how =
        Copying { recursive: true, follow_inner_links: true, preserve: true, ..Copying::default() };
    call.create_dirs(&to.dirname());
    call.copy(from, to, how);
}

/// Where renaming fails, `shutil.move` copies: that makes missing parents, and follows a symlink.
pub fn move_into(call: &mut Call, from: &Text, to: &Text) {
    for to in destinations(call, from, to) {
        if call.kinds(from, Follow::No).may_be(Kinds::DIR) {
            call.create_dirs(&to.dirname());
        }
        if call.kinds(&to, Follow::No).may_be(Kinds::LINK) {
            call.write(&to);
        }
        // That copy would also write into a file that is there.
        if call.kinds(&to, Follow::No).may_be(Kinds::FILE) {
            call.disturbs_links(&to);
        }
        call.rename(from, &to);
    }
}
