//! What sed, perl and awk have in common: they edit files in place, or filter their input.

use crate::programs::{Call, Copying};
use crate::value::{Arg, Text, Truth};
use crate::view::{Follow, Kinds};

/// Puts a new file in the place of `file`, and the old one at `backup`.
pub(crate) fn edit_in_place(call: &mut Call, file: &Text, backup: Option<Text>) {
    if call.kinds(file, Follow::Yes) == Kinds::DIR {
        return;
    }
    if let Some(backup) = backup.filter(|backup| backup != file) {
        let how = Copying { keep_named_link: true, replace: true, ..Copying::default() };
        call.copy(file, &backup, how);
    }
    call.replace(file);
}

/// The backup's path under GNU sed and perl. Each `*` stands for the file's path as it was given;
/// without one, the suffix follows that path.
pub(crate) fn backup_path(file: &Text, suffix: &Text) -> Text {
    if !suffix.is_tame() {
        return Text::any();
    }
    if !suffix.outline().contains(&b'*') {
        return file.plus(suffix);
    }
    let mut pieces = suffix.split(b'*');
    let mut path = pieces.next().unwrap_or_default();
    for piece in pieces {
        path.push_text(file);
        path.push_text(&piece);
    }
    path
}

/// Takes standard input if a filter with these operands may read it. Gives the whole input when the
/// output is wanted and there is only one source.
pub(crate) fn filter_input(call: &mut Call, files: &[Arg]) -> Option<Text> {
    let is_wanted = call.wants_output();
    let may_be_stdin =
        |file: &Arg| file.equals(&"-".into()) != Truth::No || file.starts_with("/dev/");
    let reads_stdin = files.iter().all(|file| file.loose) || files.iter().any(may_be_stdin);
    let stdin = (reads_stdin && (is_wanted || call.stdin_matters())).then(|| call.stdin());
    match files {
        _ if !is_wanted => None,
        [] => stdin,
        [file] if file.is("-") && !file.loose => stdin,
        [file] if !reads_stdin => Some(call.read(file).unwrap_or_default()),
        _ => None,
    }
}

/// The script that `-f` names. One that cannot be read is reported, and may be anything.
pub(crate) fn script_file(call: &mut Call, path: &Text) -> Text {
    if path.is("-") {
        return call.stdin();
    }
    call.read_code(path).map(Text::from).unwrap_or_else(|stop| {
        call.report(stop);
        Text::any()
    })
}
