//! `wget`.

use Role::*;

use super::{any_names, is_web, path_and_query};
use crate::programs::Common::{Outputs, Overwrites};
use crate::programs::framework::common::surroundings::{in_home, setting_lines, texts_of};
use crate::programs::framework::common::words::is_among;
use crate::programs::{Call, Options, Outcome, Parsed, Program, Stop, meanings, roles};
use crate::value::{Arg, Hole, Text};
use crate::view::Follow;

pub(super) const WGET: Program = Program {
    names: &["wget"],
    about: "downloads, logs and cookies; the whole directory when it recurses",
    options: None,
    run: wget,
};

roles! {
    enum Role {
        MayReadInput,
        Directory,
        MakesTree,
        OneDocument,
        OnlyLooks,
        AnyName,
        NoConfig,
        Command,
    }
}

const OPTIONS: Options<Role> = Options::anywhere(
    "-V --version, -h --help, -d --debug, -q --quiet, -v --verbose, -nv --no-verbose, -t --tries=,
     --retry-connrefused, --retry-on-http-error=, -nc --no-clobber, --no-netrc, -c --continue,
     --progress=, --show-progress, -N --timestamping, -S --server-response, -T --timeout=,
     --dns-timeout=, --connect-timeout=, --read-timeout=, -w --wait=, --waitretry=, --random-wait,
     --no-proxy, -Q --quota=, --limit-rate=, -4 --inet4-only, -6 --inet6-only, --user=,
     --password=, -nd --no-directories, -nH --no-host-directories, --cut-dirs=, --http-user=,
     --http-password=, --no-cache, --header=, --compression=, --max-redirect=, --referer=,
     --save-headers, -U --user-agent=, --no-cookies, --load-cookies=, --keep-session-cookies,
     --post-data=, --method=, --body-data=, --content-on-error, --auth-no-challenge,
     --secure-protocol=, --https-only, --no-check-certificate, --certificate=, --private-key=,
     --ca-certificate=, --no-hsts, -l --level=, -A --accept=, -R --reject=, -D --domains=,
     -H --span-hosts, -L --relative, -I --include-directories=, -X --exclude-directories=,
     -np --no-parent",
)
.with(meanings! {
    "-e --execute=" => Command,
    "-o --output-file=, -a --append-output=, --rejected-log=" => Outputs,
    "-i --input-file=" => MayReadInput | AnyName,
    "--no-config" => NoConfig,
    "-O --output-document=" => Outputs | OneDocument,
    "--spider" => OnlyLooks,
    "-x --force-directories, -r --recursive, -k --convert-links, -m --mirror,
     -p --page-requisites" => MakesTree,
    "-P --directory-prefix=" => Directory,
    "-E --adjust-extension, --content-disposition, --trust-server-names" => AnyName,
    "--save-cookies=, --hsts-file=" => Overwrites,
    "--post-file=, --body-file=" => MayReadInput,
});

/// Commands of `.wgetrc` and `-e` that have no say in what is written, without their `_` and `-`.
const HARMLESS_COMMANDS: &str = "cacertificate checkcertificate connecttimeout ftpproxy header
    httpproxy httpsproxy limitrate noproxy passiveftp password progress proxypassword proxyuser
    quiet readtimeout retryconnrefused robots timeout tries useproxy user useragent verbose wait
    waitretry";

fn wget(call: &mut Call) -> Outcome {
    let parsed = OPTIONS.parse(call)?;
    if parsed.has(MayReadInput) {
        call.stdin();
    }
    let directory = parsed.value(Directory).map_or(".".into(), |it| it.text.clone());
    let has_ftp = parsed.operands.iter().any(|url| !is_web(url));
    if parsed.has(MakesTree) {
        call.create_dirs(&directory);
        call.write_tree_through_links(&directory);
    } else if !parsed.has(OneDocument) && (!parsed.has(OnlyLooks) || has_ftp) {
        save_downloads(call, &parsed, &directory);
    }
    check_commands(call, &parsed)
}

fn save_downloads(call: &mut Call, parsed: &Parsed<Role>, directory: &Text) {
    call.create_dirs(directory);
    let names: Option<Vec<_>> = parsed.operands.iter().map(local_name).collect();
    let is_open = parsed.has(AnyName);
    let may_repeat = call.may_repeat() || parsed.operands.iter().any(|url| url.loose);
    for name in names.filter(|_| !is_open).unwrap_or_else(any_names) {
        let path = directory.child(name);
        // A name that is taken gets a number.
        if may_repeat || call.may_exist(&path, Follow::No) {
            call.write(&path.plus(".").plus(Hole::Digits));
        }
        call.write(&path);
    }
}

/// The name of a download, where the URL needs no decoding or shortening.
fn local_name(url: &Arg) -> Option<Text> {
    let (path, query) = path_and_query(url).filter(|_| is_web(url))?;
    let name = path.rsplit('/').next().filter(|name| !name.is_empty()).unwrap_or("index.html");
    let name = format!("{name}{query}");
    let is_plain = |it: char| it.is_ascii_alphanumeric() || "._-+?=&".contains(it);
    let is_kept = name.chars().all(is_plain) && !name.starts_with('.') && !name.ends_with('?');
    (is_kept && name.len() < 200).then(|| name.into())
}

fn check_commands(call: &mut Call, parsed: &Parsed<Role>) -> Outcome {
    let mut paths = Vec::new();
    if !parsed.has(NoConfig) {
        paths = in_home(call, ".wgetrc");
        paths.extend(
            ["/etc/wgetrc", "/usr/local/etc/wgetrc", "/opt/homebrew/etc/wgetrc"].map(Text::from),
        );
        paths.extend(["WGETRC", "SYSTEM_WGETRC"].iter().filter_map(|name| call.setting(name)));
    }
    let mut texts = texts_of(call, &paths)?;
    texts.extend(
        parsed.values(Command).map(|it| String::from_utf8_lossy(it.outline()).into_owned()),
    );
    for line in texts.iter().flat_map(|text| setting_lines(text)) {
        let name = line.split('=').next().unwrap_or_default().trim();
        let key = name.to_lowercase().replace(['_', '-'], "");
        if !is_among(key, HARMLESS_COMMANDS) {
            return Err(Stop::code(format!("wget: the setting {name} is not followed")));
        }
    }
    Ok(())
}
