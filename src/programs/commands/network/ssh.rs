//! `ssh` and `ssh-keygen`.

use super::ssh_config::connect;
use crate::programs::framework::common::options::write_values;
use crate::programs::{Call, Options, Outcome, Program, Stop};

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

const OPTIONS: Options = Options::leading(
    "-4, -6, -A, -a, -C, -f, -G, -g, -K, -k, -N, -n, -q, -s, -T, -t, -V, -v, -x, -B=, -b=, -c=,
     -D=, -E=, -e=, -F=, -i=, -J=, -L=, -l=, -m=, -o=, -p=, -Q=, -R=, -W=",
);

const KEYGEN_OPTIONS: Options =
    Options::leading("-l, -y, -q, -v, -o, -a=, -b=, -C=, -E=, -F=, -f=, -m=, -N=, -P=, -t=");

fn ssh(call: &mut Call) -> Outcome {
    let mut parsed = OPTIONS.parse(call)?;
    let destination = call.take_first(&mut parsed.operands);
    // Options may also follow the destination.
    let more = OPTIONS.parse_args(call, &parsed.operands)?;
    parsed.options.extend(more.options);
    write_values(call, &parsed, "-E");
    if parsed.values("-L -D").any(|it| !it.is_tame() || it.outline().contains(&b'/')) {
        call.report(Stop::value("ssh may make a socket for what it forwards"));
    }
    if !parsed.has("-n") {
        call.stdin();
    }
    destination.map_or(Ok(()), |host| connect(call, Some(&parsed), &[host.text]))
}

fn keygen(call: &mut Call) -> Outcome {
    let parsed = KEYGEN_OPTIONS.parse(call)?;
    call.stdin();
    if parsed.has("-l -y -F") {
        return Ok(());
    }
    let key = parsed.value("-f").ok_or(Stop::value("ssh-keygen asks where to save the key"))?;
    // It makes `~/.ssh` when the key is to go there.
    if key.outline().windows(5).any(|part| part == b"/.ssh") {
        call.create_dirs(&key.dirname());
    }
    call.write(key);
    call.write(&key.plus(".pub"));
    Ok(())
}
