//! just's functions.

use super::evaluate::{Just, Scope, decide};
use crate::programs::commands::tasks::files::{self, not_followed};
use crate::programs::commands::tasks::script::quoted;
use crate::programs::framework::common::words::is_among;
use crate::programs::{Call, Outcome, Stop};
use crate::value::{Arg, Hole, Text};
use crate::view::Follow;

/// These change nothing, and give text that is worked out only in part or not at all.
const ONLY_COMPUTE: &str = "append canonicalize capitalize choose clean datetime
    datetime_utc encode_uri_component executable_directory extension file_name file_stem
    is_dependency join kebabcase lowercamelcase lowercase parent_directory prepend quote replace
    replace_regex require semver_matches shoutykebabcase shoutysnakecase snakecase source_directory
    source_file style titlecase trim trim_end trim_end_match trim_end_matches trim_start
    trim_start_match trim_start_matches uppercamelcase uppercase which without_extension";

impl Just<'_> {
    pub(super) fn apply(
        &self,
        call: &mut Call,
        name: &str,
        args: &[Text],
        scope: &Scope,
    ) -> Outcome<Text> {
        let name = name.strip_suffix("_native").unwrap_or(name);
        let name = if name.ends_with("_dir") { &format!("{name}ectory") } else { name };
        let is_own_source = !self.justfile.has_imports;

        Ok(match (name, args) {
            ("error", [_]) => return Err(Stop::Done),
            ("env" | "env_var" | "env_var_or_default", [name, default @ ..]) => {
                let Some(name) = name.as_str() else { return Ok(Text::any()) };
                let value = self.dotenv.get(name).cloned().or_else(|| call.env(name));
                value.or(default.first().cloned()).ok_or(Stop::Done)?
            }
            ("shell", [code, ..]) => {
                let args: Vec<Arg> = args.iter().map(|arg| call.arg(arg)).collect();
                self.output_of(call, code, &args, scope)
            }

            ("justfile", []) => self.justfile.path.clone(),
            ("justfile_directory", []) => self.justfile.path.dirname(),
            ("source_file", []) if is_own_source => self.justfile.path.clone(),
            ("source_directory", []) if is_own_source => self.justfile.path.dirname(),
            ("invocation_directory", []) => self.start.clone(),
            ("home_directory", []) => files::home(call),
            ("cache_directory", []) => self.user_directory(call, "XDG_CACHE_HOME", ".cache"),
            ("config_directory" | "config_local_directory", []) => {
                self.user_directory(call, "XDG_CONFIG_HOME", ".config")
            }
            ("data_directory" | "data_local_directory", []) => {
                self.user_directory(call, "XDG_DATA_HOME", ".local/share")
            }
            ("just_executable", []) => "just".into(),
            ("os", []) => self.justfile.system(call).into(),
            ("os_family", []) => "unix".into(),
            ("num_cpus" | "just_pid", []) => Hole::Digits.into(),
            ("arch" | "uuid", []) | ("sha256" | "sha256_file" | "blake3" | "blake3_file", [_]) => {
                Hole::Name.into()
            }

            ("absolute_path", [path]) => {
                files::resolved(&files::resolved(&"/".into(), &self.directory), path)
            }
            ("path_exists", [path]) => {
                call.chdir(&self.directory);
                let exists = call.kinds(path, Follow::Yes).exists();
                decide(call, exists).to_string().into()
            }
            ("read", [path]) => {
                call.chdir(&self.directory);
                call.read(path).ok_or(Stop::Done)?
            }
            ("quote", [text]) if text.is_tame() => quoted(text),
            ("datetime" | "datetime_utc", [format])
                if format.as_str().is_some_and(is_plain_date) =>
            {
                Hole::Name.into()
            }
            ("join", [first, rest @ ..]) if args.iter().all(Text::is_tame) => {
                rest.iter().fold(first.clone(), |path, more| {
                    if more.starts_with("/") { more.clone() } else { path.child(more) }
                })
            }

            _ if is_among(name, ONLY_COMPUTE) => {
                let known: Option<Vec<&str>> = args.iter().map(Text::as_str).collect();
                known.and_then(|args| on_strings(name, &args)).map_or_else(Text::any, Text::from)
            }
            _ => return Err(not_followed(call, format_args!("{name}()"))),
        })
    }

    fn user_directory(&self, call: &mut Call, variable: &str, in_home: &str) -> Text {
        match call.setting(variable) {
            _ if self.justfile.system(call) == "macos" => {
                let name = if in_home == ".cache" { "Caches" } else { "Application Support" };
                files::home(call).child("Library").child(name)
            }
            Some(directory) if directory.starts_with("/") => directory,
            Some(directory) if directory.known().is_none() => Text::any(),
            _ => files::home(call).child(in_home),
        }
    }
}

/// Whether the format gives one word that starts with a digit.
fn is_plain_date(format: &str) -> bool {
    let is_plain = |piece: &str| {
        piece.starts_with(['Y', 'm', 'd', 'H', 'M', 'S', 'F', 's', 'y'])
            && piece.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
    };
    format.strip_prefix('%').is_some_and(|rest| rest.split('%').all(is_plain))
}

fn on_strings(name: &str, args: &[&str]) -> Option<String> {
    let size = args.iter().map(|arg| arg.len() + 1).fold(1, usize::saturating_mul);
    if !crate::work::afford(size) {
        return None;
    }
    let path = std::path::Path::new(args.first()?);
    let each_word = |text: &str, change: &dyn Fn(&str) -> String| {
        text.split_whitespace().map(change).collect::<Vec<_>>().join(" ")
    };

    Some(match (name, args) {
        ("uppercase", [text]) => text.to_uppercase(),
        ("lowercase", [text]) => text.to_lowercase(),
        ("trim", [text]) => text.trim().to_owned(),
        ("trim_start", [text]) => text.trim_start().to_owned(),
        ("trim_end", [text]) => text.trim_end().to_owned(),
        ("trim_start_match", [text, start]) => text.strip_prefix(start).unwrap_or(text).to_owned(),
        ("trim_end_match", [text, end]) => text.strip_suffix(end).unwrap_or(text).to_owned(),
        ("replace", [text, old, new]) => text.replace(old, new),
        ("append", [end, text]) => each_word(text, &|word| format!("{word}{end}")),
        ("prepend", [start, text]) => each_word(text, &|word| format!("{start}{word}")),
        ("extension", [_]) => path.extension()?.to_str()?.to_owned(),
        ("file_name", [_]) => path.file_name()?.to_str()?.to_owned(),
        ("file_stem", [_]) => path.file_stem()?.to_str()?.to_owned(),
        ("parent_directory", [_]) => {
            path.parent()?.to_str().filter(|parent| !parent.is_empty())?.to_owned()
        }
        ("without_extension", [_]) => path.parent()?.join(path.file_stem()?).to_str()?.to_owned(),
        _ => return None,
    })
}
