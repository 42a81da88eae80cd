//! `ls`, in the forms that print only names.

use Role::*;

use super::collate;
use crate::programs::{Call, Options, Parsed, meanings, roles};
use crate::value::{Item, Text, Truth};
use crate::view::{Follow, Kinds};

roles! {
    enum Role {
        All,
        AlmostAll,
        Directory,
        MarksDirectories,
        Reverse,
        Color,
        /// The order is not that of the names.
        Reorders,
    }
}

const OPTIONS: Options<Role> = Options::standard("-1, -h").with(meanings! {
    "-a --all" => All,
    "-A --almost-all" => AlmostAll,
    "-d --directory" => Directory,
    "-p" => MarksDirectories,
    "-r --reverse" => Reverse,
    "--color[=]" => Color,
    "-t, -S, -U, -X, -c, -u, -v, --group-directories-first" => Reorders,
});

pub(super) fn ls(call: &mut Call) -> Option<Text> {
    let mut parsed = OPTIONS.try_parse(call)?;
    let is_plain = |when: &Text| when.is("never") || when.is("auto");
    if !parsed.given(Color).all(|given| given.value.as_deref().is_some_and(is_plain))
        || ["QUOTING_STYLE", "CLICOLOR_FORCE"].iter().any(|name| call.setting(name).is_some())
    {
        return None;
    }
    if parsed.operands.iter().all(|path| path.loose)
        && (parsed.operands.is_empty() || call.either())
    {
        parsed.operands = vec![call.arg(".")];
    }
    // BSD's gives up at an empty name.
    if parsed.operands.iter().any(|path| path.is_empty()) && call.may_fail_on_bsd() {
        return None;
    }

    let (mut files, mut directories) = (Vec::new(), Vec::new());
    for path in &parsed.operands {
        let own = call.spend(1).then(|| call.kinds(path, Follow::No))?;
        let is_listed = match parsed.has(Directory) {
            true => Truth::No,
            false => call.kinds(path, Follow::Yes).is(Kinds::DIR),
        };
        // A missing operand is not printed, but a broken symlink is.
        let is_named = (!is_listed).and(own.exists());
        if is_named.is_possible()
            && (is_listed == Truth::No || own.without(Kinds::MISSING) != Kinds::DIR)
        {
            files.extend(shown(&parsed, path, own, path.loose || is_named == Truth::Maybe));
        }
        if is_listed.is_possible() {
            directories.push((path, entries(call, &parsed, path)?));
        }
    }
    let is_alone = matches!(&parsed.operands[..], [path] if !path.loose);
    let has_headings = !is_alone && !directories.is_empty();
    for (path, mut entries) in directories {
        if has_headings {
            files.extend([Item::loose(""), Item::loose(path.plus(":"))]);
        }
        if call.kinds(path, Follow::Yes) != Kinds::DIR {
            entries = Item::all_loose(entries);
        }
        files.append(&mut entries);
    }
    let is_by_name =
        !has_headings && !parsed.has(Reorders) && !parsed.has(MarksDirectories) || files.len() < 2;
    let mut items = if is_by_name { collate(call, files) } else { Item::all_loose(files) };
    if parsed.has(Reverse) {
        items.reverse();
    }
    items.iter().all(|item| item.text.is_tame()).then(|| Text::from_records(items, b'\n'))
}

fn entries(call: &mut Call, parsed: &Parsed<Role>, directory: &Text) -> Option<Vec<Item>> {
    // BSD's implies `-A` for root.
    let shows_hidden = parsed.has([All, AlmostAll])
        || call.setting("USER").is_some_and(|user| user.is("root")) && call.is_bsd();
    let mut items = Vec::new();
    if parsed.has(All) {
        for name in [".", ".."] {
            items.extend(shown(parsed, &name.into(), Kinds::DIR, parsed.has(AlmostAll)));
        }
    }
    for entry in call.list(directory)? {
        if shows_hidden || !entry.name.starts_with(".") {
            let loose = entry.kinds.exists() != Truth::Yes || entry.name.known().is_none();
            items.extend(shown(parsed, &entry.name, entry.kinds, loose));
        }
    }
    Some(items)
}

/// The name as it is printed: `-p` puts a slash after a directory's.
fn shown(parsed: &Parsed<Role>, name: &Text, kinds: Kinds, loose: bool) -> Vec<Item> {
    match kinds.is(Kinds::DIR).and(parsed.has(MarksDirectories).into()) {
        Truth::No => vec![Item { text: name.clone(), loose }],
        Truth::Yes => vec![Item { text: name.plus("/"), loose }],
        Truth::Maybe => vec![Item::loose(name), Item::loose(name.plus("/"))],
    }
}

#[cfg(test)]
mod tests {
    use super::super::check_prints;
    use crate::testing::{case, check};

    #[test]
    fn names_are_in_order() {
        check_prints("ls logs; ls -r liblink; ls -1a out", "app.log\nold.log\ncore.py\n.\n..\n");
        check_prints("ls -r a.txt missing b.txt; ls -d s*/", "b.txt\na.txt\nsrc/\n");
    }

    #[test]
    fn an_order_that_is_not_known_gives_every_name() {
        check("cd logs && rm $(ls -t | tail -n +2)", "logs/app.log logs/old.log");
        let mixed = case("rm $(ls README.md a.txt | head -1)");
        mixed.clone().check("README.md");
        mixed.env("LC_ALL", "en_US.UTF-8").check("README.md a.txt");
    }

    #[test]
    fn several_directories_get_headings() {
        check("touch $(ls logs out)", "app.log old.log logs: out:");
        check("touch $(ls out logs | head -1)", "app.log old.log logs: out:");
    }

    #[test]
    fn what_the_command_made_is_seen() {
        check("touch out/new; cp a.txt docs/$(ls out | head -1)", "out/new docs/new docs/a.txt");
        check("touch z; touch out/$(ls | tail -1)", "z out/z out/vendor");
    }

    #[test]
    fn other_formats_are_not_followed() {
        check("rm $(ls -l)", "?value");
        check("rm $(ls --color logs)", "?value");
    }
}
