//! A lock file that goes back leaves the installed packages as they are.

use std::path::Path;

use crate::base::text::show_relative;
use crate::model::has_name;

const MOST_NOTICES: usize = 5;

/// Not those of tools, such as cargo and go, that catch up by themselves.
const INSTALLS: &[(&str, &str)] = &[
    ("package-lock.json", "npm install"),
    ("npm-shrinkwrap.json", "npm install"),
    ("pnpm-lock.yaml", "pnpm install"),
    ("yarn.lock", "yarn install"),
    ("bun.lock", "bun install"),
    ("bun.lockb", "bun install"),
    ("deno.lock", "deno install"),
    ("uv.lock", "uv sync"),
    ("poetry.lock", "poetry install"),
    ("pdm.lock", "pdm sync"),
    ("Pipfile.lock", "pipenv sync"),
    ("requirements.txt", "pip install -r requirements.txt"),
    ("pixi.lock", "pixi install"),
    ("Gemfile.lock", "bundle install"),
    ("composer.lock", "composer install"),
    ("mix.lock", "mix deps.get"),
    ("pubspec.lock", "dart pub get"),
    ("Podfile.lock", "pod install"),
    ("packages.lock.json", "dotnet restore"),
];

/// For the lock files among `paths`.
pub(crate) fn install_notices<'p>(
    paths: impl IntoIterator<Item = &'p Path>,
    root: &Path,
) -> Vec<String> {
    let notice = |path: &Path| {
        let (_, command) = INSTALLS.iter().find(|(name, _)| has_name(path, name))?;
        let is_a_packages_own = path.iter().any(|name| name == "node_modules" || name == "vendor");
        let file = show_relative(path, root);
        (!is_a_packages_own).then(|| {
            format!("{file} goes back, so run `{command}` beside it to have the packages match.")
        })
    };
    paths.into_iter().filter_map(notice).take(MOST_NOTICES).collect()
}
