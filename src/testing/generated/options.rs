//! Makes rules such as `@cp` from the analyzer's own tables of options.

use std::collections::BTreeSet;

use super::grammar::Written;
use crate::programs::tables::{Entry, Takes, table_of};

/// Adds `@program`, which is any one of its options, for each program that a rule names so.
pub(super) fn add_rules(written: &mut Written) {
    let references = written.values().flatten().flat_map(|it| it.split("‹@").skip(1));
    let programs: BTreeSet<String> =
        references.filter_map(|rest| Some(rest.split_once('›')?.0.to_owned())).collect();
    for program in programs {
        let never = written.get(&format!("{program} never")).cloned().unwrap_or_default().join(" ");
        let entries: Vec<Entry> = table_of(&program).filter(|it| !it.is(&never)).collect();
        let letters = entries.iter().filter(|it| it.takes == Takes::Nothing);
        let letters = letters.flat_map(|it| it.spellings()).filter(|it| it.len() == 2);
        let mut letters: Vec<String> = letters.map(|it| it[1..].to_owned()).collect();
        letters.push("∅".into());
        written.insert(format!("@{program} letter"), letters);
        let mut options = Vec::new();
        for entry in entries {
            let value = value_rule(written, &program, entry);
            let forms = entry.spellings().flat_map(|it| forms(&program, it, entry.takes, &value));
            let name = format!("@{program} {}", entry.spellings().next().unwrap_or_default());
            options.push(format!("‹{name}›"));
            written.insert(name, forms.collect());
        }
        written.insert(format!("@{program}"), options);
    }
}

/// The rule `cp -t`, or else `any --target-directory`, or else `option-value`.
fn value_rule(written: &Written, program: &str, entry: Entry) -> String {
    let names = [program, "any"].map(|it| entry.spellings().map(move |own| format!("{it} {own}")));
    let name = names.into_iter().flatten().find(|name| written.contains_key(name));
    format!("‹{}›", name.as_deref().unwrap_or("option-value"))
}

/// The ways to write one spelling: alone, bundled or shortened, with its value apart or attached.
fn forms(program: &str, spelling: &str, takes: Takes, value: &str) -> Vec<String> {
    if spelling == "-NUM" {
        return vec!["-‹count›".into()];
    }
    let (other, glue) = match spelling.len() {
        2 => (format!("-‹@{program} letter›{}", &spelling[1..]), ""),
        length @ 6.. => (spelling[..length - 1].to_owned(), "="),
        _ => (spelling.to_owned(), "="),
    };
    let endings = match takes {
        Takes::Nothing => vec![String::new(); 2],
        Takes::Value => vec![format!(" {value}"), format!("{glue}{value}")],
        Takes::TwoValues => vec![format!(" {value} {value}"); 2],
        Takes::AttachedValue => vec![String::new(), format!("{glue}{value}")],
    };
    endings
        .iter()
        .flat_map(|end| [format!("4× {spelling}{end}"), format!("{other}{end}")])
        .collect()
}
