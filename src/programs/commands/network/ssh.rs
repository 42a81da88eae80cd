//! `ssh` and `ssh-keygen`.

use Role::*;

use super::ssh_config::connect;
use crate::programs::Common::Overwrites;
use crate::programs::{Call, Options, Outcome, Program, Stop, meanings, roles};

pub(super) const SSH: Program = Program {
    names: &["ssh"],
    about: "`known_hosts`, when the host is another machine and no setting runs a program",
    options: None,
    run: ssh,
};

pub(super) const KEYGEN: Program = Program {
    names: &["ssh-keygen"],
    about: "the pair of keys in `-f`; read-only with `-l`, `-y` or `-F`",
    options: None,
    run: keygen,
};

roles! {
    /// Those of `scp` too.
    pub(in crate::programs) enum Role {
        Forwards,
        NoInput,
        ConfigFile,
        Setting,
        OnlyReads,
        Key,
        Recursive,
    }
}

const OPTIONS: Options<Role> = Options::leading(
    "-4, -6, -A, -a, -C, -f, -G, -g, -K, -k, -N, -q, -s, -T, -t, -V, -v, -x, -B=, -b=, -c=, -e=,
     -i=, -J=, -l=, -m=, -p=, -Q=, -R=, -W=",
)
.with(meanings! {
    "-n" => NoInput,
    "-D=, -L=" => Forwards,
    "-E=" => Overwrites,
    "-F=" => ConfigFile,
    "-o=" => Setting,
});

const KEYGEN_OPTIONS: Options<Role> =
    Options::leading("-q, -v, -o, -a=, -b=, -C=, -E=, -m=, -N=, -P=, -t=").with(meanings! {
        "-l, -y, -F=" => OnlyReads,
        "-f=" => Key,
    });

fn ssh(call: &mut Call) -> Outcome {
    let mut parsed = OPTIONS.parse(call)?;
    let destination = call.take_first(&mut parsed.operands);
    // Options may also follow the destination.
    let more = OPTIONS.parse_args(call, &parsed.operands)?;
    parsed.options.extend(more.options);
    if parsed.values(Forwards).any(|it| !it.is_tame() || it.outline().contains(&b'/')) {
        call.report(Stop::value("ssh may make a socket for what it forwards"));
    }
    if !parsed.has(NoInput) {
        call.stdin();
    }
    destination.map_or(Ok(()), |host| connect(call, Some(&parsed), &[host.text]))
}

fn keygen(call: &mut Call) -> Outcome {
    let parsed = KEYGEN_OPTIONS.parse(call)?;
    call.stdin();
    if parsed.has(OnlyReads) {
        return Ok(());
    }
    let key = parsed.value(Key).ok_or(Stop::value("ssh-keygen asks where to save the key"))?;
    // It makes `~/.ssh` when the key is to go there.
    if key.outline().windows(5).any(|part| part == b"/.ssh") {
        call.create_dirs(&key.dirname());
    }
    call.write(key);
    call.write(&key.plus(".pub"));
    Ok(())
}
