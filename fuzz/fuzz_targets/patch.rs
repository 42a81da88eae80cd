//! Patches, and the other files that are parsed.

#![no_main]

use bashpaths::{Rules, analyze_patch};
use bashpaths_fuzz::{Tree, check, context, examine, pick};

enum Reader {
    AnalyzePatch,
    Rules,
    Tar,
    /// Where the input is put, and a command that reads it.
    Command(&'static str, &'static str),
}

/// `fuzz/seed` knows these by their positions.
const READERS: &[Reader] = &[
    Reader::AnalyzePatch,
    Reader::Command("in", "patch -p1 < in; patch -b -R -i in"),
    Reader::Command("in", "git apply in; git apply -p0 --directory=src --reject in"),
    Reader::Command("in", "apply_patch < in"),
    Reader::Command(".git/index", "git restore src '*.txt'; touch $(git ls-files)"),
    Reader::Command(".git/config", "git st; git commit -am x; git diff; git pull"),
    Reader::Tar,
    Reader::Command("in.gz", "tar xzf in.gz -C out; gunzip -N in.gz"),
    Reader::Command("in.zip", "unzip -o in.zip; unzip -j in.zip -d out"),
    Reader::Command("/home/user/.ssh/config", "ssh host true"),
    Reader::Command(".gitignore", "rg -l foo | xargs touch; git clean -fd"),
    Reader::Command("in", "curl -K in https://example.com/a"),
    Reader::Command("in", "sqlite3 db < in"),
    Reader::Command("in", "ed a.txt < in"),
    Reader::Rules,
];

const DESCRIBED: &[u8] = b"peek a.txt; render -q -o x --site=out y; render tidy -- a.txt src";

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (reader, content) = pick(READERS, input);
    let tree = Tree::sample();
    match reader {
        Reader::AnalyzePatch => check(&analyze_patch(content, &context(tree)), content.len()),
        Reader::Rules => {
            if let Ok(rules) = String::from_utf8_lossy(content).parse::<Rules>() {
                examine(DESCRIBED, &context(tree).with_rules(rules));
            }
        }
        Reader::Tar => {
            let tree = tree.with_file("in", &with_checksums(content));
            examine(b"tar xf in; tar xf in -C out --strip-components=1", &context(tree));
        }
        Reader::Command(path, command) => {
            examine(command.as_bytes(), &context(tree.with_file(path, content)));
        }
    }
});

/// Without this, hardly any change to a header would get past its checksum.
fn with_checksums(archive: &[u8]) -> Vec<u8> {
    let mut archive = archive.to_vec();
    archive.resize(archive.len().next_multiple_of(512), 0);
    for header in archive.chunks_mut(512).filter(|block| block[257..].starts_with(b"ustar")) {
        header[148..156].fill(b' ');
        let sum: u32 = header.iter().copied().map(u32::from).sum();
        header[148..155].copy_from_slice(format!("{sum:06o}\0").as_bytes());
    }
    archive
}
