//! Builtins that fill variables: `read` and `mapfile`.

use std::rc::Rc;

use super::{Flags, not_followed, store, target, unknown_argument};
use crate::expansion::fields::split_line;
use crate::shell::Shell;
use crate::shell::dialect::Difference;
use crate::shell::expand::Element;
use crate::shell::state::{Channel, Flow};
use crate::shell::streams::Record;
use crate::value::{Arg, Item, Text, Truth};

/// The descriptor that `-u` names and the delimiter that `-d` does, if they are known.
fn source(shell: &mut Shell, flags: &Flags) -> Option<(u32, u8)> {
    let descriptor = flags.value(b'u').map_or(Some(0), |number| number.as_str()?.parse().ok());
    let end = flags.value(b'd').map_or(Some(b'\n'), |it| Some(*it.known()?.first().unwrap_or(&0)));
    let source = descriptor.zip(end.filter(u8::is_ascii));
    let input = source.and_then(|(descriptor, _)| shell.state.channel_on(descriptor));
    // On a descriptor that cannot be read, the variables stay as they are.
    if !input.is_some_and(|(_, channel)| matches!(*channel, Channel::Input(_))) {
        shell.may_leave(Flow::Next, Truth::No);
    }
    if source.is_none() {
        shell.state.lose_track_of_all();
    }
    source
}

fn fill_array(shell: &mut Shell, by: &str, name: &Text, items: Vec<Item>) -> bool {
    let elements: Vec<Element> = items.into_iter().map(Element::from).collect();
    let array = target(shell, by, name).filter(|it| it.index.is_none());
    array.is_some_and(|it| shell.set_array(&it.name, &elements, false))
}

/// A name that is refused may be noticed before anything is read.
fn stored(shell: &mut Shell, is_done: bool) -> Truth {
    if !is_done {
        shell.state.lose_track_of_all();
    }
    if !is_done && shell.may(Difference::ReadGoesOn) { Truth::Maybe } else { is_done.into() }
}

pub(super) fn read(shell: &mut Shell, by: &str, args: &[Arg]) -> Truth {
    let flags = Flags::parse(args, "rsea:d:i:n:N:p:t:u:");
    let Some(flags) = flags.filter(|flags| flags.operands.iter().all(|name| !name.loose)) else {
        return unknown_argument(shell, by);
    };
    // To zsh the count is a name, and so one of the arguments.
    if flags.has("n") && shell.takes(Difference::OwnRead) {
        shell.state.arguments = Rc::new(vec![Item::anything()]);
    }
    let raw = flags.has("r");
    let mut record = Record { text: Text::any(), is_whole: Truth::Maybe };
    match source(shell, &flags) {
        Some((descriptor, _)) if flags.has("nNt") => {
            shell.may_leave(Flow::Next, Truth::Maybe);
            shell.read_rest(descriptor);
        }
        Some((descriptor, end)) => {
            record = shell.read_record(descriptor, end);
            // A backslash at the end joins the next line to this one.
            if !raw && record.text.ends_with("\\") || record.text.outline().contains(&0) {
                shell.read_rest(descriptor);
                record = Record { text: Text::any(), is_whole: Truth::Maybe };
            }
        }
        None => {}
    }
    let is_reply = flags.operands.is_empty() && !flags.has("a");
    let separators = if is_reply && !shell.takes(Difference::OwnRead) {
        Some(Vec::new())
    } else {
        shell.separators()
    };
    let split = |count| split_line(&record.text, separators.as_ref()?, count, raw);
    if let Some(array) = flags.value(b'a') {
        let items = split(None).map(|fields| fields.into_iter().map(Item::sure).collect());
        let is_done = fill_array(shell, by, array, items.unwrap_or(vec![Item::anything()]));
        return record.is_whole.and(stored(shell, is_done));
    }
    let reply = [Text::from("REPLY")];
    let names: Vec<&Text> = match is_reply {
        true => reply.iter().collect(),
        false => flags.operands.iter().map(|name| &name.text).collect(),
    };
    let mut fields = split(Some(names.len())).unwrap_or_default().into_iter();
    let is_done =
        names.iter().all(|name| store(shell, by, name, fields.next().unwrap_or_else(Text::any)));
    if !is_done && shell.takes(Difference::ReadGoesOn) {
        names.iter().for_each(|name| _ = store(shell, by, name, Text::any()));
        shell.may_abort();
    }
    record.is_whole.and(stored(shell, is_done))
}

pub(super) fn mapfile(shell: &mut Shell, by: &str, args: &[Arg]) -> Truth {
    let Some(flags) = Flags::parse(args, "td:n:O:s:u:") else { return not_followed(shell, by) };
    let mut items = vec![Item::anything()];
    if let Some((descriptor, end)) = source(shell, &flags) {
        let stream = shell.read_rest(descriptor);
        let is_plain = end == b'\n' && !stream.outline().contains(&0) || end == 0;
        if !flags.has("O") && (flags.has("t") || end == 0) && is_plain {
            items = stream.records(end);
        }
    }
    if flags.has("ns") {
        items = Item::all_loose(items);
    }
    let name = flags.operands.first().map_or("MAPFILE".into(), Text::from);
    let is_done = fill_array(shell, by, &name, items);
    Truth::Maybe.and(stored(shell, is_done))
}
