//! Finding a justfile, and putting it together with what it imports.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::syntax;
use super::tree::{Expression, Item, Recipe};
use crate::programs::commands::tasks::files::{self, missing, not_followed, not_found, refuse};
use crate::programs::framework::common::words::is_among;
use crate::programs::{Call, Outcome, Stop};
use crate::value::Text;
use crate::view::Kinds;

const SETTINGS: &str =
    "allow-duplicate-recipes allow-duplicate-variables dotenv-filename dotenv-load
    dotenv-override dotenv-path dotenv-required export ignore-comments lazy no-exit-message
    positional-arguments quiet script-interpreter shell unstable windows-powershell windows-shell
    working-directory fallback";

const SYSTEMS: &str = "dragonfly freebsd linux macos netbsd openbsd unix windows";

#[derive(Default)]
pub(super) struct Justfile {
    pub path: Text,
    pub has_imports: bool,
    pub settings: BTreeMap<String, Vec<Expression>>,
    /// Each with whether it is exported.
    pub assignments: BTreeMap<String, (Expression, bool)>,
    pub unexported: Vec<String>,
    pub recipes: BTreeMap<String, Recipe>,
    pub aliases: BTreeMap<String, String>,
    pub default: Option<String>,
    /// What `os()` gives, once that has mattered.
    system: std::cell::OnceCell<&'static str>,
}

/// The one at `start` or nearest above it, in any case.
pub(super) fn find(call: &mut Call, start: &Text) -> Outcome<Text> {
    let mut failure = not_found(call, "a justfile");
    for directory in files::ancestors(start) {
        let Some(entries) = call.list(&directory) else {
            return Err(Stop::value(format!(
                "whether {directory} holds a justfile is only known at run time"
            )));
        };
        let is_justfile = |name: &Text| {
            name.as_str().is_some_and(|name| is_among(name.to_lowercase(), "justfile .justfile"))
        };
        let paths = entries
            .into_iter()
            .filter(|entry| is_justfile(&entry.name))
            .map(|entry| directory.child(entry.name));
        for path in paths {
            if files::is_there(call, &path, Kinds::FILE) {
                return Ok(path);
            }
            failure = missing(call, &path);
        }
    }
    Err(failure)
}

impl Justfile {
    pub fn load(call: &mut Call, path: &Text) -> Outcome<Self> {
        let mut justfile = Self { path: path.clone(), ..Self::default() };
        let (mut pending, mut seen) = (VecDeque::from([(path.clone(), false, 0)]), BTreeSet::new());
        let mut owners = Owners::new();

        while let Some((path, is_optional, depth)) = pending.pop_front() {
            if !seen.insert(path.clone()) {
                continue;
            }
            let source = match files::read(call, &path)? {
                Some(source) => source,
                None if is_optional => continue,
                None => return Err(missing(call, &path)),
            };
            let items = syntax::parse(&source)
                .ok_or_else(|| not_followed(call, format_args!("the syntax of {path}")))?;

            for item in items.into_iter().take_while(|_| crate::work::afford(crate::work::STEP)) {
                if let Item::Import { path: import, is_optional } = &item {
                    let import =
                        files::resolved_with_home(call, &path.dirname(), &import.as_str().into());
                    pending.push_back((import, *is_optional, depth + 1));
                }
                justfile.add(call, item, &mut owners, (depth, seen.len()));
            }
        }
        Ok(justfile)
    }

    fn add(&mut self, call: &mut Call, item: Item, owners: &mut Owners, file: (usize, usize)) {
        match item {
            Item::Import { .. } => self.has_imports = true,
            Item::Module => refuse(call, "a module"),
            Item::Alias { name, target } => drop(self.aliases.insert(name, target)),
            Item::Unexport(name) => self.unexported.push(name),
            Item::Setting { name, .. } if !is_among(&name, SETTINGS) => {
                refuse(call, format_args!("the setting {name}"))
            }
            Item::Setting { name, values } => drop(self.settings.insert(name, values)),
            Item::Assignment { name, value, is_exported } => {
                if takes_over(call, owners, format!("the variable {name}"), file) {
                    self.assignments.insert(name, (value, is_exported));
                }
            }
            Item::Recipe(recipe) => {
                if self.is_enabled(call, &recipe)
                    && takes_over(call, owners, format!("the recipe {}", recipe.name), file)
                {
                    if self.recipes.contains_key(&recipe.name)
                        && self.default.as_ref() == Some(&recipe.name)
                    {
                        refuse(call, "a first recipe that is defined again");
                    }
                    if recipe.attribute("default").is_some()
                        || self.default.is_none() && file.0 == 0
                    {
                        self.default = Some(recipe.name.clone());
                    }
                    self.recipes.insert(recipe.name.clone(), recipe);
                }
            }
        }
    }

    fn is_enabled(&self, call: &mut Call, recipe: &Recipe) -> bool {
        let systems: Vec<&str> = recipe
            .attributes
            .iter()
            .map(|own| own.name.as_str())
            .filter(|name| is_among(name, SYSTEMS))
            .collect();
        systems.is_empty()
            || systems.contains(&"unix")
            || systems != ["windows"] && systems.contains(&self.system(call))
    }

    pub fn system(&self, call: &mut Call) -> &'static str {
        self.system.get_or_init(|| match call.is_bsd() {
            true => call.pick(vec!["macos", "freebsd", "linux"]).unwrap_or_default(),
            false => "linux",
        })
    }

    pub fn is_on(&self, setting: &str) -> bool {
        matches!(self.settings.get(setting).map(Vec::as_slice), Some([Expression::Variable(value)]) if value == "true")
    }
}

/// For each definition, how deep its file is imported and which file that is.
type Owners = BTreeMap<String, (usize, usize)>;

/// A later definition in one file wins, and so does one in a file that is less deep.
fn takes_over(call: &mut Call, owners: &mut Owners, what: String, file: (usize, usize)) -> bool {
    let owner = *owners.entry(what.clone()).or_insert(file);
    if owner != file && owner.0 == file.0 {
        refuse(call, format_args!("{what}, which two imports define,"));
    }
    owner == file
}
