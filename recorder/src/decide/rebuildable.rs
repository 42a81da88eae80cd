//! Tells the folders that a tool makes again from those that hold data. In doubt, it is data.

/// Nothing else has these names, so they count even where nobody has told git to ignore them.
const DEPENDENCIES: &[&str] = &["node_modules", "bower_components", "__pycache__", ".venv", ".tox"];

/// Manifests, and the folders that their tools make beside them. A `*` stands for any start.
const OUTPUTS: &[(&str, &str)] = &[
    ("Cargo.toml pom.xml build.sbt project.clj", "target"),
    (
        "package.json deno.json",
        "dist build out coverage storybook-static .docusaurus .expo .nx .output .pnpm-store \
         jspm_packages playwright-report",
    ),
    (
        "pyproject.toml setup.py setup.cfg requirements.txt",
        "build dist htmlcov .eggs .nox __pypackages__ *.egg-info",
    ),
    ("build.gradle build.gradle.kts settings.gradle settings.gradle.kts", "build .cxx"),
    ("CMakeLists.txt meson.build Makefile", "build _build builddir"),
    ("composer.json go.mod Gemfile", "vendor"),
    ("mix.exs rebar.config dune-project", "_build deps _opam"),
    ("*.csproj *.fsproj *.vbproj", "bin obj"),
    ("Podfile", "Pods"),
    ("Package.swift", ".build"),
    ("*.xcodeproj", "DerivedData build"),
    ("pubspec.yaml", "build .dart_tool"),
    ("*.cabal stack.yaml", "dist-newstyle .stack-work"),
    ("build.zig", "zig-out zig-cache .zig-cache"),
    ("elm.json", "elm-stuff"),
    ("_config.yml", "_site .jekyll-cache"),
    ("mkdocs.yml", "site"),
    ("hugo.toml gatsby-config.js", "public"),
    ("pixi.toml", ".pixi"),
    (".envrc", ".direnv"),
];

/// Whether `name` is one of the words in `list`.
fn is_among(name: &str, list: &str) -> bool {
    list.split(' ')
        .any(|word| word.strip_prefix('*').map_or(word == name, |end| name.ends_with(end)))
}

/// By what a tool leaves in a folder of its own making. `cmake .` and `python -m venv .` do that among source too.
pub(crate) fn is_marked_as_rebuildable(
    name: &str,
    is_ignored: bool,
    has: impl Fn(&str) -> bool,
) -> bool {
    has("CACHEDIR.TAG")
        || has("conda-meta")
        || has("CMakeCache.txt") && !has("CMakeLists.txt")
        || has("pyvenv.cfg") && (is_ignored || name.contains("env"))
}

/// Whether an entry of this name may decide that for its folder, or for those beside it.
#[cfg(target_os = "linux")]
pub(crate) fn bears_on_rebuildable(name: &str) -> bool {
    is_among(name, "CACHEDIR.TAG conda-meta CMakeCache.txt pyvenv.cfg")
        || OUTPUTS.iter().any(|(manifests, _)| is_among(name, manifests))
}

/// By its name, and by the names of the entries beside it.
pub(crate) fn is_named_as_rebuildable(
    name: &str,
    is_ignored: bool,
    siblings: impl FnOnce() -> Vec<String>,
) -> bool {
    let is_cache = is_ignored && super::logs::CACHES.contains(&name);
    let makers = OUTPUTS.iter().filter(|(_, folders)| is_ignored && is_among(name, folders));
    let manifests: Vec<&str> = makers.map(|(manifests, _)| *manifests).collect();
    let is_manifest = |sibling: &String| manifests.iter().any(|list| is_among(sibling, list));

    DEPENDENCIES.contains(&name)
        || is_cache
        || !manifests.is_empty() && siblings().iter().any(is_manifest)
}

#[test]
fn a_usual_name_needs_its_manifest() {
    for (name, is_ignored, sibling, expected) in [
        ("node_modules", false, "", true),
        (".cache", true, "", true),
        (".cache", false, "", false),
        ("target", true, "Cargo.toml", true),
        ("target", false, "Cargo.toml", false),
        ("target", true, "package.json", false),
        ("app.egg-info", true, "setup.py", true),
        ("obj", true, "App.csproj", true),
        ("out", true, "experiment.py", false),
        ("uploads", true, "package.json", false),
    ] {
        let found = is_named_as_rebuildable(name, is_ignored, || vec![sibling.into()]);
        assert_eq!(found, expected, "{name} beside {sibling}");
    }
}
