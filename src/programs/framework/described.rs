//! Programs that the user's rules describe.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use crate::programs::{Call, Options, Outcome, Stop};
use crate::rules::{Operands, Rule};
use crate::value::{Arg, Text};
use crate::view::{Follow, Kinds};

/// Follows the user's rule for a program that was not understood, if there is one. `word` is the
/// program as the command names it.
pub(super) fn run_or(call: &mut Call, word: &Arg, stop: Stop) -> Outcome {
    let rules = call.rules().map_err(|error| match stop {
        Stop::Unknown(reason, ref message) => Stop::Unknown(reason, format!("{message} ({error})")),
        Stop::Done => Stop::Done,
    })?;
    let is_start = |words: &[String]| {
        let given = std::iter::once(word).chain(call.args);
        words.len() <= call.args.len() + 1
            && words.iter().zip(given).all(|(word, arg)| arg.is(word) && !arg.loose)
    };
    let fitting = rules.iter().filter(|(words, _)| is_start(words));
    let (words, rule) = fitting.max_by_key(|(words, _)| words.len()).ok_or(stop)?;
    // An argument that is not known may pick a longer rule.
    let has_longer = rules.iter().any(|(it, _)| it.len() > words.len() && it.starts_with(words));
    let args = &call.args[words.len() - 1..];
    if has_longer && args.first().is_some_and(|arg| arg.loose || arg.known().is_none()) {
        return Err(Stop::value(format!("the subcommand of {word} is only known at run time")));
    }
    call.stdin();
    if rule.read_only { Ok(()) } else { follow(call, rule, args) }
}

fn follow(call: &mut Call, rule: &Rule, args: &[Arg]) -> Outcome {
    let mut parsed = table_of(rule).parse_args(call, args)?;
    for (options, is_tree) in [(&rule.writes, false), (&rule.writes_tree, true)] {
        let is_named = |name| options.iter().any(|option| option.get_ref() == name);
        let given = parsed.options.iter().filter(|given| is_named(given.option.name()));
        for path in given.filter_map(|given| given.value.as_ref()) {
            write(call, path, is_tree);
        }
    }
    let written = match rule.operands {
        Operands::Read => Vec::new(),
        Operands::Write | Operands::WriteTree => parsed.operands,
        Operands::WriteFirst => call.take_first(&mut parsed.operands).into_iter().collect(),
        Operands::WriteLast => call.take_last(&mut parsed.operands).into_iter().collect(),
    };
    for path in &written {
        write(call, path, rule.operands == Operands::WriteTree);
    }
    Ok(())
}

/// A rule does not say how a path is written, so this covers each way.
fn write(call: &mut Call, path: &Text, is_tree: bool) {
    call.create_dirs(&path.dirname());
    if is_tree || call.kinds(path, Follow::Yes).may_be(Kinds::DIR) {
        call.write_tree_through_links(path);
    } else {
        call.write(path);
    }
    call.replace(path);
}

/// Tables live as long as the process, so each distinct one is made once and kept.
fn table_of(rule: &Rule) -> &'static Options {
    static TABLES: Mutex<BTreeMap<String, &Options>> = Mutex::new(BTreeMap::new());
    let flags = rule.flags.iter().map(|flag| format!("{},", flag.get_ref()));
    let valued = [&rule.values, &rule.writes, &rule.writes_tree].into_iter().flatten();
    let table: String = flags.chain(valued.map(|it| format!("{}=,", it.get_ref()))).collect();
    let mut tables = TABLES.lock().unwrap_or_else(PoisonError::into_inner);
    tables
        .entry(table)
        .or_insert_with_key(|it| Box::leak(Options::anywhere(it.clone().leak()).into()))
}

#[cfg(test)]
mod tests {
    use crate::testing::case;

    const RULES: &str = r#"
        [peek]
        read-only = true

        [render]
        flags = ["-q"]
        values = ["--theme"]
        writes = ["-o", "--output"]
        writes-tree = ["--site"]

        ["render tidy"]
        operands = "write"

        ["./tool"]
        operands = "write-last"

        [rm]
        read-only = true
    "#;

    fn check(command: &str, answer: &str) {
        case(command).rules(RULES).analysis_only().check(answer);
    }

    #[test]
    fn options_and_operands() {
        check("peek --anything $(peek)", "");
        check("render -q --theme b.txt -o x a.txt", "x");
        check("render --site=docs --output new/x", "docs/ new new/x");
        check("render tidy link.lnk src", "a.txt link.lnk src/");
        check("./tool a.txt b.txt", "b.txt");
    }

    #[test]
    fn what_a_rule_does_not_say_stays_unknown() {
        check("render --other x", "?program");
        check("render \"$(peek)\" a.txt", "?value");
        check("tool a.txt", "?program");
        check("./peek", "?program");
    }

    #[test]
    fn a_rule_cannot_hide_what_is_known() {
        check("rm a.txt", "a.txt");
    }
}
