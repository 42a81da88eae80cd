//! husky. Its hooks are shell scripts, which are followed as any are. Version 4's end in `husky-run`.

use serde_json::Value;

use super::Git;
use super::config::{Setting, edited};
use crate::programs::framework::common::settings::read_settings;
use crate::programs::framework::common::surroundings::{refuse_settings, upwards};
use crate::programs::{Call, Outcome, Spawn, Stop};
use crate::value::{Arg, Text};

const CONFIGS: &str = "package.json .huskyrc .huskyrc.json .huskyrc.yaml .huskyrc.yml .huskyrc.js \
    .huskyrc.cjs husky.config.js husky.config.cjs";

/// `husky` and `husky install` write their scripts, and point git at them.
pub(super) fn install(call: &mut Call) -> Outcome {
    refuse_settings(call, &["NODE_OPTIONS"]);
    let args = call.args;
    let words: Option<Vec<&str>> =
        args.iter().map(|arg| arg.as_str().filter(|_| !arg.loose)).collect();
    let directory = match words.as_deref() {
        Some([] | ["install"]) => Text::from(".husky"),
        Some([directory] | ["install", directory]) if directory.contains(['.', '/']) => {
            Text::from(*directory)
        }
        _ => return Err(Stop::program("husky is only known to install")),
    };

    // Version 9 takes `install` for all that it is given, and earlier ones use the folder itself.
    for directory in [Some(directory), (args.len() == 2).then(|| ".husky".into())].iter().flatten()
    {
        call.create_dirs(directory);
        call.write(&directory.child(".gitignore"));
        call.write_tree_through_links(&directory.child("_"));
    }
    Git::new(call)?.configure(edited(Some(&Setting::new("core.hookspath", Text::any()))))
}

pub(super) fn run(call: &mut Call) -> Outcome {
    refuse_settings(call, &["NODE_OPTIONS"]);
    let Some((hook, parameters)) = call.args.split_first() else { return Ok(()) };
    let Some(hook) = hook.as_str().filter(|_| !hook.loose) else {
        return Err(Stop::value("husky runs a hook that is only known at run time"));
    };

    let mut commands = Vec::new();
    for name in CONFIGS.split_ascii_whitespace() {
        for file in upwards(call, name)? {
            // That one is a shell script.
            if name == ".huskyrc" && call.setting("HOME") == Some(file.dirname()) {
                continue;
            }

            let settings = read_settings(call, &file)?;
            if name == "package.json" {
                commands.push(settings["husky"]["hooks"][hook].clone());
                commands.push(settings["scripts"][hook.replacen('-', "", 1)].clone());
            } else {
                commands.push(settings["hooks"][hook].clone());
            }
        }
    }

    let env = vec![("HUSKY_GIT_PARAMS".to_owned(), Some(joined(parameters)))];
    for command in commands {
        match command {
            Value::Null => {}
            Value::String(code) => _ = call.spawn(Spawn { env: env.clone(), ..Spawn::sh(code) }),
            _ => return Err(Stop::code(format!("husky's {hook} is not a command"))),
        }
    }
    Ok(())
}

fn joined(words: &[Arg]) -> Text {
    if words.iter().any(|word| word.loose) {
        return Text::any();
    }
    Text::joined(words.iter().map(|word| &word.text), b" ")
}
