//! Programs that can neither write a file nor run other code, whatever their arguments.
//! The lists differ only in when standard input is read.

use crate::programs::framework::common::input::read_unless_given_file;
use crate::programs::{Call, Outcome, Program};

pub(in crate::programs) const PROGRAMS: &[Program] = &[
    reader(INSPECTORS, "read-only: files, processes and the system", |_| Ok(())),
    reader(FILE_FILTERS, "read-only: filters and checksums", |call| {
        read_unless_given_file(call, 0)
    }),
    reader(CONSUMERS, "read-only: other text tools", |call| {
        call.stdin();
        Ok(())
    }),
];

const fn reader(
    names: &'static [&'static str],
    about: &'static str,
    run: fn(&mut Call) -> Outcome,
) -> Program {
    Program { names, about, options: None, run }
}

/// These never read standard input.
#[rustfmt::skip]
const INSPECTORS: &[&str] = &[
    // Files and paths.
    "dir", "vdir", "df", "pathchk", "namei", "lsattr", "mountpoint", "findmnt",
    "whereis", "test", "[", "mdfind", "sync",
    // Numbers and time.
    "jot", "yes", "sleep", "gsleep", "usleep", "cal", "ncal",  "zdump",
    // Users.
    "groups", "users", "who", "w", "pinky", "last", "getent", "tty",
    // The system.
    "hostid", "uptime", "free", "getconf", "locale", "printenv", "lsb_release", "lscpu", "lsblk",
    "lsmem", "lsmod", "lsusb", "lsipc", "lslocks", "lsns", "ipcs", "vmstat", "iostat", "mpstat",
    "systemd-detect-virt", "sw_vers", "vm_stat", "system_profiler", "ioreg", "hostinfo", "machine",
    "pagesize", "pbpaste", "clear",
    // Processes.
    "ps", "pidof", "pstree", "pmap", "pwdx", "kill", "pkill", "killall", "renice",
    // Networks.
    "netstat", "ping", "ping6", "traceroute", "traceroute6", "tracepath", "host", "whois",
];

/// These read standard input only when they are given no file, or `-`. No option of theirs takes
/// a value that looks like a file's name, except to name more input.
#[rustfmt::skip]
const FILE_FILTERS: &[&str] = &[
    "fold", "expand", "unexpand", "od", "strings", "comm", "diff", "tsort", "base32",
    "basenc", "zcat", "gzcat", "bzcat", "sum", "cksum", "b2sum", "sha224sum", "sha384sum", "crc32",
    "readelf", "size", "zipinfo",
];

/// These are taken to read standard input always.
#[rustfmt::skip]
const CONSUMERS: &[&str] = &[
    "nl", "join", "fmt", "pr", "column", "col", "colrm", "colcrt", "ul", "lam", "hexdump", "hd",
    "cmp", "md5", "sha1", "sha256", "sha512", "b3sum", "xxhsum", "factor", "numfmt", "bc",
    "envsubst", "c++filt", "addr2line", "otool", "getfacl", "getfattr", "getcap", "tput", "stty",
    "pbcopy", "dig", "nslookup", "banner", "figlet",
];

#[cfg(test)]
mod tests {
    use crate::testing::check;

    #[test]
    fn any_arguments_are_harmless() {
        check("ls $(uname -v) --odd; grep -r \"$(uname -v)\" . | wc -l; diff a.txt b.txt", "");
    }

    #[test]
    fn input_is_left_alone_only_when_that_is_sure() {
        let after = |reader: &str| format!("{{ {reader}; read f; rm \"$f\"; }} < list.txt");
        for reader in ["ls", "wc -l a.txt", "grep -q foo a.txt"] {
            check(&after(reader), "b.txt");
        }
        for reader in ["head -n 1", "diff - a.txt", "grep a.txt", "grep -m 1 a.txt", "tr a b"] {
            check(&after(reader), "?value");
        }
    }
}
