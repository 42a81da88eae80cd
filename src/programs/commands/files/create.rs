//! `touch`, `mkdir`, `mkfifo` and `mknod`.

use Role::*;

use crate::programs::Common::Prints;
use crate::programs::{Call, Options, Outcome, Program, meanings, roles};
use crate::value::Text;
use crate::view::{Follow, Kinds};

pub(super) const TOUCH: Program = Program {
    names: &["touch"],
    about: "its operands",
    options: Some(&TOUCH_OPTIONS.untyped()),
    run: touch,
};

pub(super) const MKDIR: Program = Program {
    names: &["mkdir"],
    about: "the directories that are missing",
    options: Some(&MKDIR_OPTIONS.untyped()),
    run: mkdir,
};

pub(super) const MKFIFO: Program = Program {
    names: &["mkfifo"],
    about: "its operands",
    options: Some(&NODE_OPTIONS),
    run: mkfifo,
};

pub(super) const MKNOD: Program = Program {
    names: &["mknod"],
    about: "its first operand",
    options: Some(&NODE_OPTIONS),
    run: mknod,
};

roles! {
    enum Role {
        NoCreate,
        OnLink,
        Parents,
    }
}

const TOUCH_OPTIONS: Options<Role> = Options::standard(
    "-a, -A=, -d --date=, -f, -m, -r --reference=, -t=, --time=",
)
.with(meanings! {
    "-c --no-create" => NoCreate,
    "-h --no-dereference" => NoCreate | OnLink,
});
const MKDIR_OPTIONS: Options<Role> =
    Options::standard("-m --mode=, -Z, --context[=]").with(meanings! {
        "-p --parents" => Parents,
        "-v --verbose" => Prints,
    });
const NODE_OPTIONS: Options = Options::standard("-F=, -m --mode=, -Z, --context[=]");

fn touch(call: &mut Call) -> Outcome {
    let parsed = TOUCH_OPTIONS.parse(call)?;
    let follow = if parsed.has(OnLink) { Follow::No } else { Follow::Yes };
    let creates = !parsed.has(NoCreate);
    for path in &parsed.operands {
        if path.is("-") && !call.is_bsd() {
            call.change_metadata(&"/dev/stdout".into(), Follow::Yes);
        } else if creates {
            call.touch(path);
        } else if call.may_exist(path, follow) {
            call.change_metadata(path, follow);
        }
    }
    call.print("");
    Ok(())
}

fn mkdir(call: &mut Call) -> Outcome {
    let parsed = MKDIR_OPTIONS.parse(call)?;
    call.print("");
    let create = if parsed.has(Parents) { Call::create_dirs } else { Call::create_dir };
    parsed.operands.iter().for_each(|path| create(call, path));
    Ok(())
}

fn mkfifo(call: &mut Call) -> Outcome {
    NODE_OPTIONS.parse(call)?.operands.iter().for_each(|path| create_node(call, path));
    call.print("");
    Ok(())
}

fn mknod(call: &mut Call) -> Outcome {
    let mut operands = NODE_OPTIONS.parse(call)?.operands;
    if let Some(path) = call.take_first(&mut operands) {
        create_node(call, &path);
    }
    call.print("");
    Ok(())
}

fn create_node(call: &mut Call, path: &Text) {
    if call.kinds(path, Follow::No).may_be(Kinds::MISSING) {
        call.create_special(path);
    }
}

#[cfg(test)]
mod tests {
    use crate::Userland;
    use crate::testing::{case, check};

    #[test]
    fn touch_follows_and_creates_unless_told_not_to() {
        check("touch -r b.txt link.lnk new", "a.txt new");
        check("touch -h link.lnk new", "link.lnk");
        check("touch -c a.txt new", "a.txt");
    }

    #[test]
    fn a_dash_is_standard_output_to_gnu_touch() {
        check("touch -", "");
        case("touch -").userland(Userland::Bsd).check("-");
    }

    #[test]
    fn only_what_is_missing_is_made() {
        check("mkdir -m 700 src new", "new");
        check("mkdir -p liblink/x/y x/../y", "src/lib/x src/lib/x/y x y");
        check("mkfifo -m 600 a.txt pipe", "pipe");
        check("mknod pipe p", "pipe");
    }
}
