//! Readers whose result changes when a file gets one more hard link, which also sets its ctime.

use crate::value::Arg;

const FIND_TESTS: &[&str] = &["-links", "-ctime", "-cmin", "-cnewer", "-used"];

/// Whether the program is asked for a link count or a ctime. What `ls -l` shows does not count.
pub(super) fn are_read_by(name: &str, args: &[Arg]) -> bool {
    let has_field = |letters: &[u8]| {
        let fields = args.iter().flat_map(|arg| arg.outline().split(|&byte| byte == b'%').skip(1));
        let mut named = fields.filter_map(|field| field.iter().find(|it| it.is_ascii_alphabetic()));
        named.any(|letter| letters.contains(letter))
    };
    let is_test = |arg: &Arg| {
        FIND_TESTS.iter().any(|test| arg.is(test))
            || arg.starts_with("-newer") && arg.outline().contains(&b'c')
    };

    match name {
        "find" | "gfind" => args.iter().any(is_test) || has_field(b"ncC"),
        "stat" | "gstat" => has_field(b"hzZlc"),
        _ => false,
    }
}
