//! The calls that change files.

use super::reading::is_utf8;
use crate::programs::Copying;
use crate::programs::languages::scripting::library::files::{
    copy_tree, destinations, hard_link, move_into,
};
use crate::programs::languages::scripting::library::listing::Query;
use crate::programs::languages::scripting::library::paths::path;
use crate::programs::languages::scripting::tree::Shape;
use crate::programs::languages::scripting::{Arguments, Atom, Machine, Members, Value};
use crate::value::{Text, Truth};
use crate::view::Follow;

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
            "zipfile.ZipFile" if !may_write(arguments.get(1, "mode")) => {
                return Some(Value::object("zip", self.consume(arguments)));
            }
            "open" | "io.open" if !may_write(arguments.get(1, "mode")) => {
                self.consume(arguments);
                return Some(self.open_for_reading(&arguments.need(0, "file"), arguments, 1));
            }
            "open" | "io.open" | "codecs.open" | "gzip.open" | "bz2.open" | "lzma.open"
            | "zipfile.ZipFile" | "tarfile.open" => {
                // `r:xz` only reads.
                let without_format = |mode: &Atom| match mode.as_str() {
                    Some(mode) => Atom::str(mode.split([':', '|']).next().unwrap_or_default()),
                    None => Atom::Data,
                };
                if may_write(arguments.get(1, "mode").map(|mode| mode.map(without_format))) {
                    let file =
                        arguments.keyword("name").unwrap_or_else(|| arguments.need(0, "file"));
                    self.act(&file, |call, it| call.write(it));
                }
            }
            // The descriptor was listed when it was opened.
            "os.fdopen" => first.only()?.inside("descriptor").map(drop)?,
            "logging.FileHandler" => {
                self.act(&arguments.need(0, "filename"), |call, it| call.write(it))
            }
            "logging.basicConfig" => {
                if let Some(file) = arguments.keyword("filename") {
                    self.act(&file, |call, it| call.write(it));
                }
            }
            "fileinput.input" | "fileinput.FileInput" => return self.edit_in_place(arguments),
            "shutil.unpack_archive" => {
                fits(2, "extract_dir")?;
                first.as_str().filter(|archive| archive.ends_with(".zip"))?;
                self.extract_zip(&arguments.get(1, "extract_dir").unwrap_or_else(Value::none));
            }
            "shutil.make_archive" => return self.make_archive(arguments),
            "os.removedirs" => self.act(&arguments.need(0, "name"), |call, it| {
                let above = std::iter::successors(Some(it.clone()), |path| {
                    Some(path.dirname()).filter(|parent| parent != path && !parent.is("."))
                });
                above.for_each(|directory| call.remove(&directory));
            }),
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
                if let Some(handler) = arguments.get(2, "onerror").or(arguments.keyword("onexc")) {
                    self.handle_failures(&first, &handler);
                    return Some(Value::none());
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
            "os.link" => self.transfer(from, to, hard_link),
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
            "open" if !may_write(arguments.get(0, "mode")) => {
                return Some(self.open_for_reading(own, arguments, 0));
            }
            "read_text" if arguments.fit(0, "encoding") && is_utf8(arguments) => {
                return Some(self.contents(own));
            }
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

    /// The handler of `rmtree` gets a function that has failed, which at most removes, and its path.
    fn handle_failures(&mut self, root: &Value, handler: &Value) {
        let below = self.listings(root, &Query::PathGlob("**/*".into()));
        let mut paths = self.members(&below).values;
        paths.push(root.clone());
        let paths = paths.iter().map(|path| {
            path.map(|it| if *it == Atom::Data { Atom::Data } else { Atom::str(it.text()) })
        });
        let paths = self.container(Shape::List, Members::loose(paths.chain([root.clone()])));
        self.for_each(&paths, &mut |this, path| {
            this.call_back(handler, [Value::library("os.remove"), path.clone(), Value::data()]);
        });
    }

    /// Unlike `tarfile`, it keeps what it extracts inside the directory, and makes no symlinks.
    pub(super) fn extract_zip(&mut self, directory: &Value) -> Value {
        let directory =
            directory.map(|it| if *it == Atom::None { Atom::str(".") } else { it.clone() });
        self.act(&directory, |call, directory| {
            call.create_dirs(directory);
            call.write_tree_through_links(directory);
        });
        Value::none()
    }

    /// Each file is renamed to its backup and made anew, as the loop over the lines gets to it.
    fn edit_in_place(&mut self, arguments: &Arguments) -> Option<Value> {
        arguments.fit(2, "backup encoding files inplace").then_some(())?;
        if arguments.get(1, "inplace").is_none_or(|it| it.truth() == Truth::No) {
            return Some(self.consume(arguments));
        }
        let backup = arguments.keyword("backup").unwrap_or(Value::str(""));
        let ending =
            backup.as_str().map(|ending| if ending.is_empty() { ".bak" } else { ending })?;

        let files = arguments.get(0, "files")?.flat_map(|atom| match atom {
            Atom::Str(_) | Atom::Path(_) => atom.clone().into(),
            other => self.members(&other.clone().into()).any(),
        });
        // Without files, it takes the program's arguments.
        let may_be_empty = self.truth(&arguments.need(0, "files")) != Truth::Yes;
        let given = self.argv();
        let given = self.members(&given);
        let given =
            given.values.into_iter().skip(usize::from(given.is_exact)).filter(|_| may_be_empty);
        let files = files.or(&Value::any_of(given));

        self.later(|this| {
            this.act(&files, |call, file| {
                call.rename(file, &file.plus(ending));
                call.create_file(file);
            })
        });
        Some(Value::data())
    }

    fn make_archive(&mut self, arguments: &Arguments) -> Option<Value> {
        arguments.fit(4, "base_name format root_dir base_dir").then_some(())?;
        let ending = match arguments.need(1, "format").as_str()? {
            "zip" => ".zip",
            "tar" => ".tar",
            "gztar" => ".tar.gz",
            "bztar" => ".tar.bz2",
            "xztar" => ".tar.xz",
            _ => return None,
        };

        // With a `root_dir`, some versions first make the name absolute.
        let base = arguments.need(0, "base_name");
        let bases = base.or(&self.resolved(&base));
        let archives = bases.map(|base| Atom::str(base.text().plus(ending)));
        self.act(&archives, |call, file| {
            call.create_dirs(&file.dirname());
            call.write(file);
        });
        Some(archives)
    }

    fn temporary(&mut self, name: &str, arguments: &Arguments) -> Option<Value> {
        let system = self.temporary_directory();
        let is_dir = matches!(name, "tempfile.mkdtemp" | "tempfile.TemporaryDirectory");
        if name == "tempfile.gettempdir" {
            return Some(system);
        }
        if !arguments.fit(
            usize::from(name.ends_with("File")),
            "delete dir encoding mode newline prefix suffix text",
        ) {
            return None;
        }
        let affix = |name, default: &str| match arguments.keyword(name) {
            Some(value) => value.as_str().filter(|it| !it.contains('/')).map(Text::from),
            None => Some(default.into()),
        };
        let (prefix, suffix) = (affix("prefix", "tmp")?, affix("suffix", "")?);
        let is_scratch = !name.starts_with("tempfile.mk") && arguments.keyword("delete").is_none();
        let directory = arguments.keyword("dir").unwrap_or(system);
        let directory = directory.flat_map(|it| self.physical(&it.text()));
        let made = self.targets(&directory).into_iter().map(|directory| {
            let path =
                self.call.create_fresh(&directory.child(&prefix), &suffix, is_dir, is_scratch);
            match name {
                "tempfile.mkdtemp" => Atom::str(path),
                "tempfile.mkstemp" => {
                    Atom::pair(Value::object("descriptor", Value::data()), Atom::str(path))
                }
                _ if is_dir => Atom::object("temporary directory", [Value::str(path)]),
                _ => Atom::object("temporary file", [Value::str(path)]),
            }
        });
        Some(made.collect())
    }
}
