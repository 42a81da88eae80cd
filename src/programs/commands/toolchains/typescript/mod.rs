//! `tsc`. It loads no plugin, so its settings say all that it writes.

mod project;
mod sources;

use std::collections::BTreeSet;

use project::{Project, resolved};
use serde_json::{Map, Value};

use crate::programs::framework::common::paths::{tidied, way_between};
use crate::programs::framework::common::surroundings::{refuse_settings, upwards};
use crate::programs::framework::common::words::is_among;
use crate::programs::{Call, Outcome, Program, Stop};
use crate::value::Text;
use crate::view::{Follow, Kinds};

pub(super) const TSC: Program = Program {
    names: &["tsc", "tsgo"],
    about: "what `tsconfig.json` and the options have it emit, also with `--build`",
    options: None,
    run: tsc,
};

/// Options are settings under their own names, in any case. These may be followed by a truth value.
const SWITCHES: &str =
    "noemit noemitonerror declaration declarationmap emitdeclarationonly sourcemap
    inlinesourcemap inlinesources incremental composite allowjs checkjs strict strictnullchecks
    noimplicitany nounusedlocals nounusedparameters skiplibcheck esmoduleinterop resolvejsonmodule
    allowsyntheticdefaultimports allowimportingtsextensions isolatedmodules removecomments pretty
    experimentaldecorators downleveliteration listfiles listemittedfiles explainfiles diagnostics
    extendeddiagnostics traceresolution noerrortruncation nocheck ignoreconfig verbose force clean
    dry build showconfig listfilesonly version help init";

const WITH_VALUE: &str =
    "project outdir outfile rootdir declarationdir tsbuildinfofile target module
    moduleresolution lib jsx types newline";

struct Request {
    settings: Map<String, Value>,
    operands: Vec<Text>,
}

fn read_arguments(call: &mut Call) -> Outcome<Request> {
    let words =
        call.args.iter().map(|arg| arg.as_str().filter(|_| !arg.loose || !arg.starts_with("-")));
    let words: Option<Vec<&str>> = words.collect();
    let words = words.ok_or(Stop::value("tsc gets an argument that is only known at run time"))?;

    let (mut settings, mut operands) = (Map::new(), Vec::new());
    let mut words = words.into_iter().peekable();
    while let Some(word) = words.next() {
        if !word.starts_with(['-', '@']) {
            operands.push(word.into());
            continue;
        }

        let name = word.trim_start_matches('-').to_ascii_lowercase();
        let name = match name.as_str() {
            "p" => "project",
            "b" => "build",
            "t" => "target",
            "m" => "module",
            "h" => "help",
            "v" if !settings.contains_key("build") => "version",
            "d" if !settings.contains_key("build") => "declaration",
            "v" => "verbose",
            "f" => "force",
            name => name,
        };
        let value = if is_among(name, SWITCHES) {
            let given = words.next_if(|next| ["true", "false", "null"].contains(next));
            Value::from(given.is_none_or(|given| given == "true"))
        } else if is_among(name, WITH_VALUE) {
            words.next().filter(|value| *value != "null").into()
        } else {
            return Err(Stop::program(format!("tsc: the option {word} is not known")));
        };
        settings.insert(name.to_owned(), value);
    }
    Ok(Request { settings, operands })
}

fn tsc(call: &mut Call) -> Outcome {
    refuse_settings(call, &["NODE_OPTIONS"]);
    let Request { settings, operands } = read_arguments(call)?;
    let is_on = |name: &str| settings.get(name) == Some(&Value::Bool(true));
    if is_on("init") {
        call.write(&"tsconfig.json".into());
    }
    if ["init", "version", "help", "showconfig", "listfilesonly", "dry"].into_iter().any(is_on) {
        return Ok(());
    }

    let here = call.physical(&".".into(), Follow::Yes).and_then(|all| call.pick(all));
    let here = here.ok_or(Stop::value("tsc runs in a directory that is only known at run time"))?;
    let named = settings.get("project").and_then(Value::as_str);
    let mut pending = match named {
        Some(path) => vec![resolved(&here, path)],
        None if is_on("build") && operands.is_empty() => vec![here.clone()],
        None if is_on("build") => operands.iter().map(|path| resolved(&here, path)).collect(),
        None if operands.is_empty() => nearest_configs(call)?,
        None => {
            let roots = operands.iter().map(|path| resolved(&here, path)).collect();
            return emit(call, &Project::of_files(roots).with(&settings, &here));
        }
    };

    let mut seen = BTreeSet::new();
    while let Some(path) = pending.pop().filter(|_| call.spend(16)) {
        let is_directory =
            call.kinds(&path, Follow::Yes).may_be(Kinds::DIR) && !path.ends_with(".json");
        let config = if is_directory { path.child("tsconfig.json") } else { path };
        if seen.insert(config.clone()) {
            let project = Project::read(call, &config)?.with(&settings, &here);
            pending.extend(project.references.iter().filter(|_| is_on("build")).cloned());
            emit(call, &project)?;
        }
    }
    Ok(())
}

fn nearest_configs(call: &mut Call) -> Outcome<Vec<Text>> {
    let mut configs = upwards(call, "tsconfig.json")?;
    let sure = configs.iter().position(|config| call.kinds(config, Follow::Yes) == Kinds::FILE);
    configs.truncate(sure.map_or(configs.len(), |at| at + 1));
    Ok(configs)
}

fn emit(call: &mut Call, project: &Project) -> Outcome {
    if let Some(name) = project.unfollowed_setting() {
        call.report(Stop::code(format!("tsc: the setting {name} is not followed")));
    }

    let mut files = Vec::from_iter(build_record(project));
    if !project.is_on("noemit") || project.is_on("clean") {
        let sources = sources::find(call, project).map_err(|stop| call.report(stop));
        for source in sources.unwrap_or_default() {
            files.extend(outputs_beside(project, &source));
        }
        if let Some(bundle) = project.path("outfile") {
            let declarations = without_ending(bundle).plus(".d.ts");
            files.extend([
                bundle.clone(),
                bundle.plus(".map"),
                declarations.plus(".map"),
                declarations,
            ]);
        }

        for directory in
            ["outdir", "declarationdir"].into_iter().filter_map(|name| project.path(name))
        {
            call.create_dirs(&directory.dirname());
            call.write_tree_through_links(directory);
            files.retain(|file| !file.starts_with(directory.child("").prefix()));
        }
    }

    for file in files {
        call.create_dirs(&file.dirname());
        call.write(&file);
        if project.is_on("clean") {
            call.remove(&file);
        }
    }
    Ok(())
}

fn without_ending(file: &Text) -> Text {
    let name = file.basename();
    let dot = name.outline().iter().rposition(|&byte| byte == b'.');
    file.slice(0..file.len() - dot.map_or(0, |dot| name.len() - dot))
}

/// The `.tsbuildinfo` file, which is written even with `noEmit`.
fn build_record(project: &Project) -> Option<Text> {
    if !["incremental", "composite", "build"].into_iter().any(|name| project.is_on(name)) {
        return None;
    }
    if let Some(file) = project.path("tsbuildinfofile") {
        return Some(file.clone());
    }

    let place = match (project.path("outfile"), project.path("outdir"), project.path("rootdir")) {
        (Some(bundle), ..) => bundle.clone(),
        (_, Some(out), Some(root)) => {
            tidied(&out.child(way_between(root, project.config.as_ref()?)))
        }
        (_, Some(out), None) => out.child(project.config.as_ref()?.basename()),
        _ => project.config.clone()?,
    };
    Some(without_ending(&place).plus(".tsbuildinfo"))
}

/// What has no directory of its own goes beside its source, and so does all from outside the root.
fn outputs_beside(project: &Project, source: &Text) -> Vec<Text> {
    let root =
        project.path("rootdir").cloned().or_else(|| Some(project.config.as_ref()?.dirname()));
    let is_inside = root.is_none_or(|root| source.starts_with(root.child("").prefix()));
    let goes_elsewhere = |name| is_inside && project.path(name).is_some();

    let stem = without_ending(source);
    let (code, declarations) = match source.suffix().get(stem.len()..).unwrap_or_default() {
        b".mts" | b".mjs" => (".mjs", ".d.mts"),
        b".cts" | b".cjs" => (".cjs", ".d.cts"),
        b".tsx" | b".jsx" if project.has_word("jsx", "preserve") => (".jsx", ".d.ts"),
        _ => (".js", ".d.ts"),
    };

    let mut outputs = Vec::new();
    if !goes_elsewhere("outdir") && !project.is_on("emitdeclarationonly") {
        outputs.push(stem.plus(code));
        outputs.extend(project.is_on("sourcemap").then(|| stem.plus(code).plus(".map")));
    }
    let declares = project.is_on("declaration") || project.is_on("composite");
    if declares && !goes_elsewhere("outdir") && !goes_elsewhere("declarationdir") {
        outputs.push(stem.plus(declarations));
        outputs
            .extend(project.is_on("declarationmap").then(|| stem.plus(declarations).plus(".map")));
    }
    outputs.retain(|output| output != source);
    outputs
}
