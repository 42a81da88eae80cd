use crate::testing::{case, check};

const HOSTS: &str = "~/.ssh ~/.ssh/known_hosts ~/.ssh/known_hosts.old";

#[track_caller]
fn offline(command: &str, expected: &str) {
    case(command).analysis_only().check(expected);
}

#[test]
fn curl_writes_only_what_it_is_told_to() {
    offline("curl -fsSL -X POST -d \"$(id)\" -o /dev/null -w '%{http_code}' https://h/x -D -", "");
    offline("curl -sSo a -D b -c c --trace d --stderr e --etag-save f https://h", "a b c d e f");
    offline("curl -w '%output{a}x%output{>>b}' https://h", "a b");
    offline("curl -O 'https://h/d/x.tgz?v=1'", "x.tgz 'x.tgz?v=1'");
    offline("curl -OJ --output-dir out https://h/x", "out/x out/<*> out/<.*>");
    offline("curl --no-clobber -o out/a https://h", "out/a out/<a.*>");
}

#[test]
fn curl_agrees_with_local_transfers() {
    check("curl -s --create-dirs --output-dir x -o y/z \"file://$PWD/a.txt\"", "x x/y x/y/z");
    check("curl -sO \"file://$PWD/docs/api.md\"", "api.md");
    check("curl -s -o link.lnk \"file://$PWD/b.txt\"", "a.txt");
}

#[test]
fn curl_reads_files_of_options() {
    let fetch = "curl -s \"file://$PWD/a.txt\"";
    case(fetch).setup("echo 'dump-header = \"h 1\"' > ~/.curlrc").check("'h 1'");
    case("curl -q -V").setup("echo 'stderr: x' > ~/.curlrc").check("");
    check(&format!("echo '-o got' > k; {fetch} -K k"), "k got");
    check(&format!("echo 'output=got' | {fetch} -K -"), "got");
}

#[test]
fn curl_is_unknown_where_names_are() {
    for command in ["curl \"$(id)\"", "curl -o '#1' 'https://h/{a,b}'", "curl -T a.txt file:///x"] {
        offline(command, "?value");
    }
    offline("curl --expand-output x https://h", "?program");
}

#[test]
fn wget_names_its_downloads() {
    offline("wget -qO- https://h/x; wget --spider https://h", "");
    offline("wget -nv -O x -o log https://h/y", "x log");
    offline("wget -P new https://h/d/x.zip https://h", "new new/x.zip new/index.html");
    offline("wget -P docs https://h/api.md", "docs/api.md docs/<api.md.*>");
    offline("wget -r -P out https://h/", "out/");
    offline("wget -e dir_prefix=x -O- https://h/", "?code");
}

#[test]
fn ssh_is_known_for_other_machines() {
    offline("ssh -p 22 me@far.example -o BatchMode=yes rm -rf x", HOSTS);
    offline("ssh me@localhost rm x", &format!("{HOSTS} ?program"));
    offline("ssh far.example -oProxyCommand=x", &format!("{HOSTS} ?code"));
    let setup =
        "mkdir -p ~/.ssh/d; echo 'Include d/*' > ~/.ssh/config; echo 'HostName ::1' > ~/.ssh/d/a";
    let expected = "~/.ssh/known_hosts ~/.ssh/known_hosts.old ?program";
    case("ssh box ls").setup(setup).analysis_only().check(expected);
    offline("ssh-keygen -t ed25519 -N '' -f key; ssh-keygen -lf other", "key key.pub");
}

#[test]
fn scp_lists_downloads() {
    offline("scp a.txt far.example:x", HOSTS);
    offline("scp far.example:d/x out", &format!("{HOSTS} out/x"));
    offline("scp far.example:~/d/x out", &format!("{HOSTS} out/x"));
    offline("scp -r far.example:d new", &format!("{HOSTS} new/"));
}

#[test]
fn netcat_only_talks() {
    offline("nc -zv -w3 h 80", "");
    offline("nc -l -p 1 -e x", "?program");
}
