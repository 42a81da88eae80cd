//! Clients of daemons and of the operating system, in the forms that only ask.

mod containers;
mod machine;
mod terminals;

use crate::programs::framework::common::subcommands::{Form, dispatch};
use crate::programs::framework::common::surroundings::refuse_assigned;
use crate::programs::{Call, Options, Outcome, Program, Stop};

pub(in crate::programs) const PROGRAMS: &[Program] = &[
    containers::DOCKER,
    containers::KUBECTL,
    terminals::TMUX,
    terminals::SCREEN,
    machine::SYSTEMCTL,
    machine::MACOS,
    machine::IP,
    machine::REPORTS,
    machine::LOOKUPS,
];

/// Runs one of `forms`, after the options that may come before it.
fn ask(call: &mut Call, leading: &Options, forms: &[(&str, Form)]) -> Outcome {
    let parsed = leading.parse(call)?;
    if !parsed.operands.is_empty() || call.args.is_empty() {
        dispatch(call, &parsed.operands, forms)?;
    }
    refuse_assigned(call, &[]);
    Ok(())
}

fn does_more(call: &Call) -> Stop {
    Stop::program(format!("{} is only known when it reports, and this may do more", call.name))
}

#[cfg(test)]
mod tests {
    use crate::testing::case;

    #[test]
    fn asking_changes_nothing() {
        let commands = [
            "docker ps -a --format x; docker logs \"$(id)\"; docker compose -f c.yml ps; docker -v",
            "docker stop a; docker rm a; docker image rm -f b",
            "kubectl -n a get pods -o wide; systemctl --user status a; journalctl -u a -n 5",
            "tmux -S a capture-pane -p -t b; tmux -V; screen -ls; defaults read a",
            "mount; mount -t nfs; ifconfig eth0; ip -4 addr show; ip route; crontab -u a -l",
            "sysctl -n hw.ncpu; nvidia-smi; dmesg -T; finger a; locate b; man 1 ls",
        ];
        for command in commands {
            case(command).analysis_only().check("");
        }
    }

    #[test]
    fn tmux_makes_a_directory_for_its_sockets() {
        case("tmux -L a ls").analysis_only().check("/tmp/<tmux-*>");
    }

    #[test]
    fn acting_is_unknown() {
        let commands = [
            "docker run a",
            "docker compose config -o x",
            "kubectl get a --cache-dir=x",
            "systemctl start a",
            "journalctl --vacuum-size=1",
            "tmux -S a",
            "tmux -S a ls \\; new x",
            "tmux -S a ls -F '#(rm x)'",
            "screen -wipe",
            "mount a b",
            "mount -a",
            "ifconfig a down",
            "ip netns exec a b",
            "crontab x",
            "crontab",
            "sysctl a=1",
            "nvidia-smi -f x",
            "man -P x ls",
            "defaults write a b c",
        ];
        for command in commands {
            case(command).analysis_only().check("?program");
        }
    }

    #[test]
    fn a_plugin_for_credentials_is_code() {
        let setup = "mkdir ~/.kube; echo '    exec:' > ~/.kube/config";
        case("kubectl get pods").setup(setup).analysis_only().check("?code");
    }
}
