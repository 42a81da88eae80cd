//! `curl`.

use super::curl_options::Role::*;
use super::curl_options::{OPTIONS, Role};
use super::{any_names, is_web, path_and_query};
use crate::programs::framework::common::surroundings::{
    in_config_home, in_home, refuse_settings, setting_lines, texts_of, under,
};
use crate::programs::{Call, Outcome, Parsed, Program, Stop};
use crate::value::{Arg, Hole, Text};

pub(super) const CURL: Program = Program {
    names: &["curl"],
    about: "downloads, headers, cookies and traces, also as `-K` or `.curlrc` ask",
    options: Some(&OPTIONS.untyped()),
    run: curl,
};

fn curl(call: &mut Call) -> Outcome {
    let mut parsed = OPTIONS.parse(call)?;
    if let Err(stop) = add_configs(call, &mut parsed) {
        call.report(stop);
    }
    refuse_settings(call, &["QLOGDIR"]);
    if let Some(log) = call.setting("SSLKEYLOGFILE") {
        call.write(&log);
    }
    let urls: Vec<&Arg> = parsed.operands.iter().chain(parsed.values(Url)).collect();
    if parsed.has(Uploads) && !urls.iter().all(|url| is_web(url) || url.starts_with("ftp://")) {
        call.report(Stop::value("curl -T may upload to a file on this machine"));
    }
    if urls.iter().any(|url| url.starts_with("@")) {
        call.report(Stop::value("curl saves each URL that it reads from a file"));
    }
    for path in parsed.values(SideFile).filter(|path| !path.is("-")) {
        create_parents(call, &parsed, path);
        call.write(path);
    }
    // Newer versions save these by renaming, which replaces a symlink.
    parsed.values(Renamed).filter(|it| !it.is("-")).for_each(|it| call.replace(it));
    save_downloads(call, &parsed, &urls);
    let mut values = parsed.options.iter().filter_map(|given| given.value.as_ref());
    let may_be_input = |arg: &Arg| {
        !arg.is_tame() || arg.is("-") || arg.is(".") || {
            let text = String::from_utf8_lossy(arg.outline());
            ["@-", "<-", "/dev/", "/proc/", "telnet:"].iter().any(|mark| text.contains(mark))
                && !arg.is("/dev/null")
        }
    };
    if call.stdin_matters() && (values.any(may_be_input) || urls.iter().any(|it| !is_web(it))) {
        call.stdin();
    }
    parsed.values(Format).try_for_each(|format| write_out(call, format))
}

/// Adds the options of the user's `.curlrc` and of each `-K`.
fn add_configs(call: &mut Call, parsed: &mut Parsed<Role>) -> Outcome {
    let mut configs = Vec::new();
    let is_disabled = |first: &Arg| !first.loose && (first.is("-q") || first.is("--disable"));
    if !call.args.first().is_some_and(is_disabled) {
        let mut paths = in_home(call, ".curlrc");
        paths.extend(in_config_home(call, "curlrc"));
        paths.extend(in_config_home(call, ".curlrc"));
        for name in [".curlrc", ".config/curlrc"] {
            paths.extend(under(call, "CURL_HOME", name));
        }
        // Which one is read depends on the version, so each gets a run, and so does none.
        let mut found: Vec<_> = texts_of(call, &paths)?.into_iter().map(Some).collect();
        found.push(None);
        configs.extend(call.pick(found).flatten());
    }
    for path in parsed.values(Config) {
        let path = if path.is("-") { "/dev/stdin".into() } else { path.text.clone() };
        configs.push(String::from_utf8_lossy(&call.read_code(&path)?).into_owned());
    }
    for line in configs.iter().flat_map(|config| setting_lines(config)) {
        let args: Vec<_> = config_words(line)?.into_iter().map(|word| call.arg(word)).collect();
        let more = OPTIONS.parse_args(call, &args)?;
        if more.has(Config) {
            return Err(Stop::code("curl: one file of options names another"));
        }
        parsed.options.extend(more.options);
    }
    Ok(())
}

/// The option on one line of a config file, and its value.
fn config_words(line: &str) -> Outcome<Vec<String>> {
    let is_dashed = line.starts_with('-');
    let is_separator = |it: char| it.is_ascii_whitespace() || !is_dashed && "=:".contains(it);
    let (name, value) = line.split_once(is_separator).unwrap_or((line, ""));
    let mut words = vec![if is_dashed { name.to_owned() } else { format!("--{name}") }];
    let value = value.trim_start_matches(is_separator);
    let value = match value.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => value.split_ascii_whitespace().next(),
    };
    if value.is_some_and(|value| value.contains('\\')) {
        return Err(Stop::code("curl: a file of options holds an escape, which is not followed"));
    }
    words.extend(value.map(str::to_owned));
    Ok(words)
}

fn save_downloads(call: &mut Call, parsed: &Parsed<Role>, urls: &[&Arg]) {
    let has_globs = !parsed.has(NoGlobs) || parsed.has(Next);
    let mut names: Vec<Text> = Vec::new();
    for name in parsed.values(Download).filter(|name| !name.is("-")) {
        match has_globs && name.outline().contains(&b'#') {
            true => call.report(Stop::value("curl -o fills in `#` from a pattern in the URL")),
            false => names.push(name.text.clone()),
        }
    }
    if parsed.has(RemoteName) {
        for url in urls {
            names.extend(remote_names(url).unwrap_or_else(any_names));
        }
        if parsed.has(HeaderName) {
            names.extend(any_names());
        }
    }
    let mut directories: Vec<_> = parsed.values(Directory).map(|it| it.plus("/")).collect();
    if directories.is_empty() || parsed.has(Next) {
        directories.push(Text::default());
    }
    for path in directories.iter().flat_map(|dir| names.iter().map(|name| dir.plus(name))) {
        create_parents(call, parsed, &path);
        call.write(&path);
        if parsed.has(Numbers) {
            call.write(&path.plus(".").plus(Hole::Digits));
        }
        if parsed.has(MayRemove) {
            call.remove(&path);
        }
    }
}

/// The names that `-O` may give to a download, if the URL settles them.
fn remote_names(url: &Text) -> Option<Vec<Text>> {
    let (path, query) = path_and_query(url)?;
    let name = path.rsplit('/').next()?;
    // Older versions keep the query and the fragment in the name.
    let is_odd = url.outline().iter().any(|byte| b"{[\\#".contains(byte)) || query.contains('/');
    let is_plain = !is_odd && !["", ".", ".."].contains(&name);
    is_plain.then(|| vec![name.into(), format!("{name}{query}").into()])
}

fn create_parents(call: &mut Call, parsed: &Parsed<Role>, path: &Text) {
    if parsed.has(MakesParents) {
        call.create_dirs(&path.dirname());
    }
}

/// A `-w` format can send itself to files, with `%output{name}`.
fn write_out(call: &mut Call, format: &Text) -> Outcome {
    let format = match format.strip_prefix("@") {
        Some(path) if path.is("-") => call.stdin(),
        Some(path) => call.read_code(&path)?.into(),
        None => format.clone(),
    };
    if format.holes().any(|hole| *hole != Hole::Digits) {
        return Err(Stop::value("curl -w gets a format that is only known at run time"));
    }
    // Line ends in a file of formats are dropped, even inside a name.
    let format = String::from_utf8_lossy(format.outline()).replace(['\r', '\n'], "");
    for rest in format.split("%output{").skip(1) {
        let name = rest.split('}').next().unwrap_or_default();
        if name.contains(char::REPLACEMENT_CHARACTER) {
            return Err(Stop::value("curl -w writes a file that is only known at run time"));
        }
        call.write(&name.strip_prefix(">>").unwrap_or(name).into());
    }
    Ok(())
}
