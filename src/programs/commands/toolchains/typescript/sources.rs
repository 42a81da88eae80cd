//! The files that tsc may compile: those that a project includes, and all that they import.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use serde_json::Value;

use super::project::{Alias, Project, resolved};
use super::without_ending;
use crate::limits::MAX_TREE_DEPTH;
use crate::programs::framework::common::settings::read_settings;
use crate::programs::{Call, Outcome, Stop};
use crate::value::Text;
use crate::view::{Follow, Kinds};

const ENDINGS: &[&str] = &[".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs"];

struct Search<'p> {
    project: &'p Project,
    endings: &'static [&'static str],
    seen: BTreeSet<Text>,
    pending: Vec<Text>,
    /// For each directory, the names that its package has for its own files.
    own_names: BTreeMap<Text, Rc<[Alias]>>,
}

/// Declarations are followed, and left out.
pub(super) fn find(call: &mut Call, project: &Project) -> Outcome<Vec<Text>> {
    let takes_scripts = project.is_on("allowjs") || project.is_on("checkjs");
    let endings = if takes_scripts { ENDINGS } else { &ENDINGS[..4] };
    let (seen, own_names) = (BTreeSet::new(), BTreeMap::new());
    let mut search = Search { project, endings, seen, pending: Vec::new(), own_names };
    search.add_included(call)?;

    let mut sources = Vec::new();
    while let Some(file) = search.pending.pop() {
        for content in call.contents(&file) {
            let unknown = || Stop::value(format!("what {file} imports is only known at run time"));
            let source = content.known().filter(|bytes| !bytes.contains(&0)).ok_or_else(unknown)?;
            let source = String::from_utf8_lossy(source);
            for name in imports(&source) {
                search.add_import(call, &file.dirname(), name)?;
            }
            for name in jsx_runtimes(project, &source) {
                search.add_import(call, &file.dirname(), &name)?;
            }
        }
        if !without_ending(&file).ends_with(".d") {
            sources.push(file);
        }
    }
    Ok(sources)
}

/// The strings that may name a module. Comments count too, which can only add.
fn imports(source: &str) -> impl Iterator<Item = &str> {
    source.match_indices(['"', '\'', '`']).filter_map(|(at, quote)| {
        let before = source[..at].trim_end();
        let call = before.strip_suffix('(').map_or(before, str::trim_end);
        let leads = ["from", "import", "require", "module", "path=", "path =", "*/"];
        let follows_remark = source[before.len()..at].contains(['\n', '\r'])
            && before.rsplit('\n').next().is_some_and(|line| line.contains("//"));

        let is_led = follows_remark || leads.iter().any(|lead| call.ends_with(lead));
        let rest = is_led.then(|| &source[at + 1..])?;
        rest.split(quote).next().filter(|name| !name.is_empty() && !name.contains('\n'))
    })
}

/// The modules that JSX imports unasked.
fn jsx_runtimes(project: &Project, source: &str) -> Vec<String> {
    let pragmas = source.split("@jsxImportSource").skip(1);
    let packages = pragmas.filter_map(|rest| rest.split_whitespace().next());
    let runtimes = |package| ["jsx", "jsx-dev"].map(|kind| format!("{package}/{kind}-runtime"));
    packages.chain(project.text("jsximportsource")).flat_map(runtimes).collect()
}

/// The part of a pattern before its first wildcard, in whole names.
fn fixed_start(pattern: &Text) -> Text {
    let names: Vec<Text> = pattern.split(b'/').collect();
    let is_plain = |name: &&Text| !name.outline().iter().any(|byte| b"*?".contains(byte));
    Text::joined(names.iter().take_while(is_plain), b"/")
}

impl Search<'_> {
    fn add_included(&mut self, call: &mut Call) -> Outcome {
        let project = self.project;
        let list = |name| project.lists.get(name).cloned();
        let whole = project.config.iter().filter(|_| list("files").is_none()).map(Text::dirname);
        let outputs =
            ["outdir", "declarationdir"].into_iter().filter_map(|name| project.path(name));
        let excluded = list("exclude").unwrap_or_else(|| outputs.cloned().collect());

        for file in list("files").unwrap_or_default() {
            self.add_module(call, &file)?;
        }
        for pattern in list("include").unwrap_or_else(|| whole.collect()) {
            self.add_tree(call, &fixed_start(&pattern), &excluded, 0)?;
        }

        let is_installed = |root: &Text| root.split(b'/').any(|name| name.is("node_modules"));
        for root in list("typeRoots").unwrap_or_default().iter().filter(|root| !is_installed(root))
        {
            self.add_tree(call, root, &[], 0)?;
        }
        Ok(())
    }

    fn add_file(&mut self, file: Text) {
        if self.seen.insert(file.clone()) {
            self.pending.push(file);
        }
    }

    fn add_tree(
        &mut self,
        call: &mut Call,
        path: &Text,
        excluded: &[Text],
        depth: usize,
    ) -> Outcome {
        let kinds = call.kinds(path, Follow::Yes);
        if kinds.may_be(Kinds::FILE) && self.endings.iter().any(|ending| path.ends_with(ending)) {
            self.add_file(path.clone());
        }
        if !kinds.may_be(Kinds::DIR) || excluded.contains(path) {
            return Ok(());
        }

        let entries = call.list(path).filter(|all| depth < MAX_TREE_DEPTH && call.spend(all.len()));
        let unknown = || Stop::value(format!("the files that tsc finds in {path} are not known"));
        for entry in entries.ok_or_else(unknown)? {
            if !entry.name.is("node_modules") && !entry.name.is(".git") {
                self.add_tree(call, &path.child(entry.name), excluded, depth + 1)?;
            }
        }
        Ok(())
    }

    fn add_import(&mut self, call: &mut Call, directory: &Text, name: &str) -> Outcome {
        let project = self.project;
        let own_names = self.own_names(call, directory)?;
        if !call.spend(1 + (project.aliases.len() + own_names.len()) / 16) {
            return Err(Stop::Done);
        }

        let path = resolved(directory, name);
        self.add_module(call, &path)?;
        let roots = project.lists.get("rootDirs").map_or(&[][..], Vec::as_slice);
        for rest in roots.iter().filter_map(|root| path.strip_prefix(root.child("").prefix())) {
            roots.iter().try_for_each(|root| self.add_module(call, &root.child(&rest)))?;
        }

        let configured = project.aliases.iter().map(|alias| (alias, project.path("baseurl")));
        for (alias, base) in configured.chain(own_names.iter().map(|alias| (alias, None))) {
            if let Some(target) = alias.target_for(name) {
                self.add_module(call, &project.place(base.unwrap_or(&alias.directory), &target))?;
            }
        }

        if name.starts_with(['.', '/']) {
            return Ok(());
        }
        if let Some(base) = project.path("baseurl") {
            self.add_module(call, &resolved(base, name))?;
        }

        // The classic way looks in each directory above.
        let is_classic =
            !project.is_set("moduleresolution") || project.has_word("moduleresolution", "classic");
        let mut above = directory.clone();
        while is_classic && above.len() > 1 {
            above = above.dirname();
            self.add_spellings(call, &above.child(name));
        }
        Ok(())
    }

    /// The `imports` of the nearest `package.json`, and its `exports` under its own name.
    fn own_names(&mut self, call: &mut Call, directory: &Text) -> Outcome<Rc<[Alias]>> {
        if let Some(known) = self.own_names.get(directory) {
            return Ok(Rc::clone(known));
        }

        let (mut top, mut manifest) = (directory.plus("/_"), Value::Null);
        while manifest.is_null() && top.len() > 1 && top.is_tame() {
            top = top.dirname();
            manifest = read_settings(call, &top.child("package.json"))?;
        }

        let (name, exports) = (manifest["name"].as_str().unwrap_or_default(), &manifest["exports"]);
        let mut aliases = Alias::all(call, name, exports, &top);
        for (key, targets) in exports.as_object().into_iter().flatten() {
            if call.spend(1 + name.len() / 256) {
                aliases.extend(Alias::all(call, &key.replacen('.', name, 1), targets, &top));
            }
        }
        for (key, targets) in manifest["imports"].as_object().into_iter().flatten() {
            aliases.extend(Alias::all(call, key, targets, &top));
        }

        let aliases = Rc::from(aliases);
        self.own_names.insert(directory.clone(), Rc::clone(&aliases));
        Ok(aliases)
    }

    fn add_module(&mut self, call: &mut Call, path: &Text) -> Outcome {
        if !self.seen.insert(path.plus("/")) {
            return Ok(());
        }
        self.add_spellings(call, path);
        if ENDINGS.iter().any(|ending| path.ends_with(ending)) {
            self.add_spellings(call, &without_ending(path));
        }
        if !call.kinds(path, Follow::Yes).may_be(Kinds::DIR) {
            return Ok(());
        }

        self.add_spellings(call, &path.child("index"));
        let manifest = read_settings(call, &path.child("package.json"))?;
        for entry in ["main", "types", "typings"].iter().filter_map(|key| manifest[key].as_str()) {
            let entry = resolved(path, entry);
            [without_ending(&entry), entry.child("index"), entry]
                .iter()
                .for_each(|stem| self.add_spellings(call, stem));
        }
        Ok(())
    }

    fn add_spellings(&mut self, call: &mut Call, stem: &Text) {
        for ending in self.endings.iter().chain(&[".d.ts", ".d.mts", ".d.cts"]) {
            let file = stem.plus(*ending);
            if call.kinds(&file, Follow::Yes).may_be(Kinds::FILE) {
                self.add_file(file);
            }
        }
    }
}
