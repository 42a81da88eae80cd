//! Carrying out a search's actions, which may change the tree that it is walking.

use std::collections::BTreeMap;

use super::batches::in_any_order;
use super::expression::{Action, Command, Links, Search};
use super::walk::{Entry, guess, walk};
use crate::limits::{MAX_GROWING_WALKS, MAX_SINGLE_RUNS, ONE_COMMAND_LINE_BYTES};
use crate::programs::{Call, Outcome, Spawn, Stop, Unlinking};
use crate::value::{Arg, Text};
use crate::view::{Cwd, Follow, Kinds};

pub(super) fn perform(call: &mut Call, search: &Search) -> Outcome {
    let prints = call.wants_output();
    let only_prints = search.actions.iter().all(|action| matches!(action, Action::Print(..)));
    if only_prints && !prints {
        return Ok(());
    }
    // Most commands only read, and that shows without knowing the names.
    let deletes = search.actions.iter().any(|action| matches!(action, Action::Delete));
    let walks = deletes || call.goes_deep();
    let mut reached = if walks { walk(call, search) } else { guess(search) };
    if let ([Action::Print(format, fill)], [entries]) = (&search.actions[..], &reached[..])
        && let [entry @ Entry { is_sure: true, .. }] = &entries[..]
    {
        call.print(fill(format, entry));
        return Ok(());
    }
    let mut round = Round { search, prints, output: Vec::new(), disturbs_walk: false };
    let runs_commands = search.actions.iter().any(|action| matches!(action, Action::Run(_)));
    let mut growing_walks = 0;
    call.until_settled(|call| {
        if walks && round.disturbs_walk {
            let before = reached.iter().flatten().count();
            reached = walk(call, search);
            // Directories that are moved or copied into each other multiply with every walk.
            growing_walks += usize::from(reached.iter().flatten().count() > before);
            if runs_commands && growing_walks > MAX_GROWING_WALKS {
                let message = format!("{} may keep acting on files that it makes", call.name);
                return Err(Stop::value(message));
            }
        }
        round.output.clear();
        for (action, entries) in search.actions.iter().zip(&reached) {
            if call.spend(entries.len() / 8) {
                round.act(call, action, entries);
            }
        }
        Ok(())
    })?;
    if prints {
        call.print(in_any_order(round.output));
    }
    Ok(())
}

struct Round<'s> {
    search: &'s Search,
    prints: bool,
    output: Vec<Text>,
    /// An action may have changed what the walk had still to look at.
    disturbs_walk: bool,
}

impl Round<'_> {
    fn act(&mut self, call: &mut Call, action: &Action, entries: &[Entry]) {
        let is_batch = matches!(action, Action::Run(Command { batch_at: Some(_), .. }));
        let most = if is_batch { 4 * MAX_SINGLE_RUNS } else { MAX_SINGLE_RUNS };
        let whole_trees: Vec<_> = self.search.starts.iter().map(Entry::anywhere_in).collect();
        let affordable = if entries.len() > most { &whole_trees } else { entries };
        match action {
            Action::Print(format, fill) if self.prints => {
                self.output.extend(entries.iter().map(|entry| fill(format, entry)));
            }
            Action::Print(..) => {}
            Action::Delete => {
                affordable.iter().for_each(|entry| self.delete(call, entry));
                self.disturbs_walk |= self.search.looks_inside;
            }
            Action::Run(command) => self.run_all(call, command, affordable),
        }
    }

    fn delete(&self, call: &mut Call, entry: &Entry) {
        call.set_unlinking(Unlinking::Selective);
        match &entry.within {
            None if entry.path.is(".") => {}
            None => call.remove(&entry.path),
            Some(tree) => {
                call.remove_tree(&tree.child(""));
                if self.search.links == Links::All {
                    let message = format!("{} may follow a symlink below {tree}", call.name);
                    call.report(Stop::value(message));
                }
            }
        }
    }

    fn run_all(&mut self, call: &mut Call, command: &Command, entries: &[Entry]) {
        let mut groups: BTreeMap<Text, Vec<Entry>> = BTreeMap::new();
        for entry in entries {
            if entry.within.is_some() && only_removes(command) && call.goes_deep() {
                self.delete(call, entry);
                self.output.push(Text::any());
            } else if command.in_directory {
                // The BSD version passes the bare name.
                let dot = Text::from(if call.is_bsd() { "" } else { "./" });
                let slash = if entry.path.ends_with("/") { "/" } else { "" };
                let path = dot.plus(entry.path.basename()).plus(slash);
                // And it stays where it is for a starting point, and when it follows symlinks.
                let stays = entry.path.len() == entry.start_len || self.search.links == Links::All;
                if stays && call.is_bsd() {
                    let bare = if slash.is_empty() { path.clone() } else { Text::default() };
                    groups
                        .entry(".".into())
                        .or_default()
                        .push(Entry { path: bare, ..entry.clone() });
                }
                groups
                    .entry(entry.path.dirname())
                    .or_default()
                    .push(Entry { path, ..entry.clone() });
            } else {
                groups.entry(Text::default()).or_default().push(entry.clone());
            }
        }
        let home = call.cwd.clone();
        for (directory, entries) in &groups {
            if !directory.is_tame() {
                call.cwd = Cwd::Unknown;
            } else if command.in_directory {
                call.chdir(directory);
            }
            match command.batch_at {
                Some(at) => self.run_batch(call, command, at, entries),
                None => entries.iter().for_each(|entry| self.run_one(call, command, entry)),
            }
            call.cwd = home.clone();
        }
    }

    fn run_one(&mut self, call: &mut Call, command: &Command, entry: &Entry) {
        let argv = command.argv.iter().map(|arg| arg.with((command.fill)(arg, entry)));
        let (output, changed) = call.spawn_watched(Spawn::program(argv.collect()));
        self.output.push(output);
        if !self.disturbs_walk && !changed.is_empty() {
            self.disturbs_walk = !self.has_passed(call, entry, &changed);
        }
    }

    fn run_batch(&mut self, call: &mut Call, command: &Command, at: usize, entries: &[Entry]) {
        let (before, rest) = command.argv.split_at(at);
        let Some((template, after)) = rest.split_first() else { return };
        // It is never run for no entry.
        let loose = !matches!(entries, [only] if only.path.known().is_some());
        let fill = |entry| Arg { loose, ..template.with((command.fill)(template, entry)) };
        let argv = before.iter().cloned().chain(entries.iter().map(fill)).chain(after.to_vec());
        let argv: Vec<Arg> = argv.collect();
        let size: usize = argv.iter().map(|arg| arg.len() + 1).sum();
        // A command line that never fills up is run once the walk is over.
        let runs_last = size < ONE_COMMAND_LINE_BYTES && !command.in_directory;
        let (output, changed) = call.spawn_watched(Spawn::program(argv));
        self.output.push(output);
        self.disturbs_walk |= !runs_last && !changed.is_empty();
    }

    /// Whether the changes are all to plain files outside the tree, or in directories that were read
    /// before `entry` was reached. That is why `-exec cp {} {}.bak` never meets its own copies.
    fn has_passed(&self, call: &mut Call, entry: &Entry, changed: &[Text]) -> bool {
        let Search { starts, links, looks_inside, .. } = self.search;
        let [start] = &starts[..] else { return false };
        if *links == Links::All || *looks_inside {
            return false;
        }
        let roots = call.physical(start, Follow::Yes);
        let is_outside = |path: &Text| match roots.as_deref() {
            Some([root]) if root.known().is_some() && path.known().is_some() => {
                !path.child("").starts_with(root.child("").prefix())
            }
            _ => false,
        };
        let places = call.physical(&entry.path, Follow::No);
        let Some([place]) = places.as_deref() else { return false };
        changed.iter().all(|path| {
            let was_read = |parent: &[u8]| place.starts_with(parent);
            (path.dirname().child("").known().is_some_and(was_read) || is_outside(path))
                && call.kinds(path, Follow::No).must_be(Kinds::FILE | Kinds::MISSING)
        })
    }
}

/// Whether it is `rm` on the entry and nothing else, which reaches no further than `-delete` on a tree.
fn only_removes(command: &Command) -> bool {
    let [program, options @ .., operand] = &command.argv[..] else { return false };
    let is_plain =
        |arg: &Arg| ["-f", "-r", "-rf", "-fr", "-Rf", "-v", "--"].iter().any(|it| arg.is(it));
    program.is("rm") && operand.is("{}") && options.iter().all(is_plain)
}
