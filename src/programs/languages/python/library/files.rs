//! The calls that change files.

use super::paths::{join, path};
use crate::programs::languages::python::machine::Machine;
use crate::programs::languages::python::value::{Arguments, Atom, Value};
use crate::programs::{Call, Copying, Unlinking};
use crate::value::Text;
use crate::view::{Follow, Kinds};

/// The methods of a path that are only accepted where the path is known.
pub(super) const PATH_METHODS: &str =
    "chmod mkdir rename rmdir symlink_to touch unlink write_bytes write_text";

/// Whether a mode of `open` may be one for writing.
pub(super) fn may_write(mode: Option<Value>) -> bool {
    let only_reads =
        |atom: &Atom| atom.as_str().is_some_and(|it| !it.contains(['w', 'a', 'x', '+']));
    mode.is_some_and(|mode| !mode.atoms().iter().all(only_reads))
}

impl Machine<'_, '_, '_> {
    pub(super) fn file_function(&mut self, name: &str, arguments: &Arguments) -> Option<Value> {
        let first = arguments.need(0, "path");
        let (from, to) = (arguments.need(0, "src"), arguments.need(1, "dst"));
        let fits = |count, keywords| arguments.fit(count, keywords).then_some(());
        match name {
            "open" | "io.open" | "codecs.open" | "gzip.open" | "zipfile.ZipFile" => {
                if may_write(arguments.get(1, "mode")) {
                    self.act(&arguments.need(0, "file"), |call, it| call.write(it));
                }
            }
            "os.remove" | "os.unlink" | "os.rmdir" => {
                fits(1, "path")?;
                self.act(&first, |call, it| call.remove(it));
            }
            "os.mkdir" => {
                fits(2, "path mode")?;
                self.act(&first, |call, it| call.create_dir(it));
            }
            "os.makedirs" => self.act(&arguments.need(0, "name"), |call, it| call.create_dirs(it)),
            "os.truncate" => self.act(&first, |call, it| call.write(it)),
            "os.chmod" | "os.utime" => {
                fits(2, "mode ns times")?;
                self.act(&first, |call, it| call.change_metadata(it, Follow::Yes));
            }
            "shutil.rmtree" => {
                fits(3, "path ignore_errors onerror onexc")?;
                self.act(&first, |call, it| call.remove_tree(it));
                // A handler is given the function that failed.
                if arguments.get(2, "onerror").or(arguments.keyword("onexc")).is_some() {
                    return None;
                }
            }
            "shutil.copytree" => {
                fits(2, "src dst dirs_exist_ok ignore")?;
                self.transfer(&from, &to, copy_tree);
            }
            "os.chdir" => self.change_directory(&first),
            _ if name.starts_with("tempfile.") => return self.temporary(name, arguments),
            _ => {
                fits(2, "src dst")?;
                self.two_paths(name, &from, &to)?;
            }
        }
        Some(self.consume(arguments))
    }

    fn two_paths(&mut self, name: &str, from: &Value, to: &Value) -> Option<()> {
        match name {
            "os.rename" | "os.replace" => self.transfer(from, to, |call, a, b| call.rename(a, b)),
            "os.symlink" => self.link(to, from),
            "os.link" => self.transfer(from, to, |call, existing, new| {
                call.hard_link(new, existing, Follow::No);
                call.hard_link(new, existing, Follow::Yes);
            }),
            "shutil.copyfile" => {
                self.transfer(from, to, |call, a, b| call.copy(a, b, Copying::default()))
            }
            "shutil.copy" | "shutil.copy2" => self.transfer(from, to, |call, from, to| {
                for to in destinations(call, from, to) {
                    call.copy(from, &to, Copying::default());
                }
            }),
            "shutil.move" => self.transfer(from, to, move_into),
            "shutil.copymode" | "shutil.copystat" => {
                self.act(to, |call, it| call.change_metadata(it, Follow::Yes));
            }
            _ => return None,
        }
        Some(())
    }

    pub(super) fn path_change(
        &mut self,
        own: &Value,
        name: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        match name {
            "open" if !may_write(arguments.get(0, "mode")) => {}
            "open" | "write_text" | "write_bytes" => self.act(own, |call, it| call.write(it)),
            "touch" => self.act(own, |call, it| call.touch(it)),
            "unlink" | "rmdir" => self.act(own, |call, it| call.remove(it)),
            "mkdir" if arguments.get(1, "parents").is_none() => {
                self.act(own, |call, it| call.create_dir(it))
            }
            "mkdir" => self.act(own, |call, it| call.create_dirs(it)),
            "chmod" if arguments.fit(1, "mode") => {
                self.act(own, |call, it| call.change_metadata(it, Follow::Yes));
            }
            "chmod" => return Some(self.refuse("`.chmod` in this way")),
            "symlink_to" => self.link(own, &arguments.need(0, "target")),
            "rename" | "replace" => {
                let target = arguments.need(0, "target");
                self.transfer(own, &target, |call, from, to| call.rename(from, to));
                return Some(target.map(|it| path(&it.text())));
            }
            _ => return None,
        }
        Some(Value::data())
    }

    fn temporary(&mut self, name: &str, arguments: &Arguments) -> Option<Value> {
        let system = self.call.setting("TMPDIR").unwrap_or("/tmp".into());
        let is_usual = system.starts_with("/")
            && !system.ends_with("/")
            && ["TEMP", "TMP"].iter().all(|it| self.call.setting(it).is_none())
            && self.call.kinds(&system, Follow::Yes) == Kinds::DIR;
        let system = Value::from(if is_usual { Atom::str(system) } else { Atom::Data });
        let is_dir = name != "tempfile.NamedTemporaryFile";
        if name == "tempfile.gettempdir" {
            return Some(system);
        }
        if !arguments.fit(usize::from(!is_dir), "delete dir encoding mode newline prefix suffix") {
            return None;
        }
        let affix = |name, default: &str| match arguments.keyword(name) {
            Some(value) => value.as_str().filter(|it| !it.contains('/')).map(Text::from),
            None => Some(default.into()),
        };
        let (prefix, suffix) = (affix("prefix", "tmp")?, affix("suffix", "")?);
        let is_scratch = name != "tempfile.mkdtemp" && arguments.keyword("delete").is_none();
        let directory = arguments.keyword("dir").unwrap_or(system);
        let directory = directory.flat_map(|it| self.physical(&it.text()));
        let made = self.targets(&directory).into_iter().map(|directory| {
            let path = self
                .call
                .create_fresh(&directory.child(&prefix), &suffix, is_dir, is_scratch)
                .into();
            if name == "tempfile.mkdtemp" {
                Atom::Str(path)
            } else {
                Atom::Temporary { path, is_dir }
            }
        });
        Some(made.collect())
    }
}
