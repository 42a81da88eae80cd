//! Compressors that turn each file into one with a suffix, and back.

use super::extract::inflated;
use super::{listing, refuse_options_in};
use crate::limits::{MAX_TREE_DEPTH, MAX_VALUE_BYTES};
use crate::programs::{Call, Options, Outcome, Parsed, Program, Stop};
use crate::value::Text;
use crate::view::{Follow, Kinds};

const ABOUT: &str = "each file, and its name with or without the suffix";

pub(super) const GZIP: Program = Program {
    names: &["gzip", "gunzip", "pigz", "unpigz"],
    about: ABOUT,
    options: Some(&GZIP_OPTIONS),
    run: gzip,
};

pub(super) const BZIP2: Program =
    Program { names: &["bzip2", "bunzip2"], about: ABOUT, options: None, run: bzip2 };

pub(super) const XZ: Program = Program {
    names: &["xz", "unxz", "xzcat", "lzma", "unlzma", "lzcat"],
    about: ABOUT,
    options: None,
    run: xz,
};

pub(super) const ZSTD: Program =
    Program { names: &["zstd", "unzstd", "zstdcat"], about: ABOUT, options: None, run: zstd };

pub(super) const LZ4: Program =
    Program { names: &["lz4", "unlz4", "lz4cat"], about: ABOUT, options: None, run: lz4 };

/// Joins the options that all of them have to one program's own.
macro_rules! options {
    ($style:ident, $own:literal) => {
        Options::$style(concat!(
            "-c --stdout --to-stdout, -d --decompress --uncompress, -f --force, -k --keep,
             -q --quiet, -t --test, -v --verbose, -h --help -V --version,
             -0 -1 -2 -3 -4 -5 -6 -7 -8 -9 --best, ",
            $own
        ))
    };
}

const GZIP_OPTIONS: Options = options!(
    anywhere,
    "-l --list, -L --license, -n --no-name, -N --name, -r --recursive, --rsyncable, -S --suffix=,
     --synchronous, --fast, -p --processes="
);
const BZIP2_OPTIONS: Options = options!(anywhere, "-z --compress, -s --small, --fast");
const XZ_OPTIONS: Options = options!(
    anywhere,
    "-z --compress, -l --list, -e --extreme, -T --threads=, -S --suffix=, -C --check=, --fast,
     -M --memlimit=, --robot"
);
const ZSTD_OPTIONS: Options = options!(
    anywhere,
    "-z --compress, -l --list, -o=, --rm, -r, -T --threads[=], --ultra, --long[=], --fast[=],
     --no-progress, --progress, --check, --no-check"
);
const LZ4_OPTIONS: Options = options!(anywhere, "-z --compress, -m --multiple, --rm, --fast[=]");

/// What one run does to each file.
struct Plan {
    /// What compressing adds, or `None` to decompress.
    adds: Option<Text>,
    /// Suffixes that decompressing drops, and then those that it turns into `.tar`.
    drops: Vec<Text>,
    tar_suffixes: &'static [&'static str],
    /// What decompressing adds to a name with none of those.
    fallback: Option<&'static str>,
    removes: bool,
    recurses: bool,
}

impl Plan {
    fn new(call: &Call, parsed: &Parsed, modes: &str, suffixes: &[&str]) -> Self {
        let by_name = call.name.contains("un");
        let decompresses = parsed.last_of(modes).map_or(by_name, |mode| mode == "-d");
        let drops: Vec<Text> = suffixes.iter().map(|&suffix| suffix.into()).collect();
        let adds = drops.first().filter(|_| !decompresses).cloned();
        let removes = !parsed.has("-k");
        Self { adds, drops, tar_suffixes: &[], fallback: None, removes, recurses: false }
    }

    fn use_suffix(&mut self, suffix: Option<Text>) {
        if let Some(suffix) = suffix {
            self.adds = self.adds.take().map(|_| suffix.clone());
            self.drops.push(suffix);
        }
    }

    fn run(&self, call: &mut Call, inputs: impl Iterator<Item = Text>) -> Outcome {
        let mut pending: Vec<_> = inputs.filter(|it| !it.is("-")).map(|it| (it, 0)).collect();
        while let Some((path, depth)) = pending.pop().filter(|_| call.spend(1)) {
            let kinds = call.kinds(&path, Follow::Yes);
            if self.recurses && kinds.may_be(Kinds::DIR) {
                let name = call.name;
                let unknown = || Stop::value(format!("{name}: {path} cannot be listed beforehand"));
                let entries = call.list(&path).filter(|_| depth < MAX_TREE_DEPTH);
                let entries = entries.ok_or_else(unknown)?;
                pending.extend(entries.into_iter().map(|it| (path.child(it.name), depth + 1)));
            }
            if kinds.may_be(Kinds::FILE | Kinds::SPECIAL) || !call.all_known_so_far() {
                // Even with `-k`, some refuse a file that has other links.
                call.disturbs_links(&path);
                for output in self.outputs(call, &path)? {
                    put(call, &output);
                    if self.removes {
                        call.remove(&path);
                    }
                }
            }
        }
        Ok(())
    }

    fn outputs(&self, call: &Call, path: &Text) -> Outcome<Vec<Text>> {
        if let Some(suffix) = &self.adds {
            return Ok(vec![path.plus(suffix)]);
        }
        let end = path.suffix().to_ascii_lowercase();
        let dropped = self.drops.iter().map(|suffix| (suffix.outline(), ""));
        let turned = self.tar_suffixes.iter().map(|suffix| (suffix.as_bytes(), ".tar"));
        let fitting = dropped.chain(turned).filter(|it| end.ends_with(&it.0.to_ascii_lowercase()));
        let mut outputs: Vec<_> =
            fitting.map(|(old, new)| path.slice(0..path.len() - old.len()).plus(new)).collect();
        let is_unsure = outputs.is_empty() && path.known().is_none();
        if is_unsure || self.drops.iter().any(|suffix| suffix.known().is_none()) {
            let name = call.name;
            return Err(Stop::value(format!("{name}: the suffix of {path} is not known")));
        }
        let is_exact = self.drops.iter().any(|suffix| path.ends_with(suffix.outline()));
        outputs.extend(self.fallback.filter(|_| !is_exact).map(|suffix| path.plus(suffix)));
        Ok(outputs)
    }
}

/// Some replace a symlink in the output's place, and some write through it.
fn put(call: &mut Call, output: &Text) {
    call.write(output);
    call.create_file(output);
}

/// Reads the options, and ends the run if it writes to no file.
fn start(call: &mut Call, options: &'static Options, reads_only: &str) -> Outcome<Parsed> {
    let parsed = options.parse(call)?;
    call.stdin();
    if parsed.has(reads_only) { Err(Stop::Done) } else { Ok(parsed) }
}

/// Whether a mode such as `-t` is the last word: a later `-d` or `-z` may undo it.
fn only_checks(parsed: &Parsed, modes: &str) -> bool {
    parsed.last_of(modes).is_some_and(|mode| !matches!(mode, "-d" | "-z"))
}

fn operands(parsed: &Parsed) -> impl Iterator<Item = Text> {
    parsed.operands.iter().map(Text::from)
}

fn gzip(call: &mut Call) -> Outcome {
    refuse_options_in(call, &["GZIP", "PIGZ"])?;
    let parsed = GZIP_OPTIONS.parse(call)?;
    let mut plan = Plan::new(call, &parsed, "-d", &[".gz", "-gz", ".z", "-z", "_z"]);
    let input = call.stdin();
    if parsed.has("-l -t -h -L") {
        return Ok(());
    }
    if parsed.has("-c") || parsed.operands.is_empty() {
        pass_on(call, &parsed, input, plan.adds.is_none());
        return Ok(());
    }
    (plan.tar_suffixes, plan.recurses) = (&[".tgz", ".taz"], parsed.has("-r"));
    plan.use_suffix(parsed.value("-S").map(Text::from));
    let mut inputs: Vec<_> = operands(&parsed).collect();
    if plan.adds.is_none() {
        if parsed.has("-N") || call.name.contains("pigz") {
            call.report(Stop::value(format!("{} may take a name from inside a file", call.name)));
        }
        // A name that is not there is tried with each suffix.
        for path in operands(&parsed) {
            if call.kinds(&path, Follow::Yes).may_be(Kinds::MISSING) {
                let longer = plan.drops.iter().map(|it| path.plus(it)).chain([path.plus(".Z")]);
                inputs.extend(longer.filter(|it| call.kinds(it, Follow::No) != Kinds::MISSING));
            }
        }
    }
    plan.run(call, inputs.into_iter())
}

/// Prints what is known of gzip's output, so that a `tar` after it can be followed.
fn pass_on(call: &mut Call, parsed: &Parsed, input: Text, decompresses: bool) {
    if !parsed.understood || !call.wants_output() {
        return;
    }
    let input = match &parsed.operands[..] {
        [] => Some(input),
        [path] if !path.loose && !path.is("-") => call.read(path),
        _ => None,
    };
    let Some(input) = input else { return };
    if listing::members_in(&input).is_some() {
        return call.print(input);
    }
    let bytes = input.known().filter(|_| decompresses).and_then(|bytes| inflated(call, bytes));
    if let Some(bytes) = bytes.filter(|bytes| bytes.len() < MAX_VALUE_BYTES) {
        call.print(bytes);
    }
}

fn bzip2(call: &mut Call) -> Outcome {
    refuse_options_in(call, &["BZIP2", "BZIP"])?;
    let parsed = start(call, &BZIP2_OPTIONS, "-c")?;
    if only_checks(&parsed, "-t -d -z") {
        return Ok(());
    }
    let mut plan = Plan::new(call, &parsed, "-d -z", &[".bz2", ".bz"]);
    (plan.tar_suffixes, plan.fallback) = (&[".tbz2", ".tbz"], Some(".out"));
    plan.run(call, operands(&parsed))
}

fn xz(call: &mut Call) -> Outcome {
    refuse_options_in(call, &["XZ_OPT", "XZ_DEFAULTS"])?;
    let parsed = start(call, &XZ_OPTIONS, "-c -h")?;
    if call.name.ends_with("cat") || only_checks(&parsed, "-t -l -d -z") {
        return Ok(());
    }
    let mut plan = Plan::new(call, &parsed, "-d -z", &[".xz", ".lzma", ".lz"]);
    plan.tar_suffixes = &[".txz", ".tlz"];
    let own = call.name.contains("lzma").then(|| ".lzma".into());
    plan.use_suffix(parsed.value("-S").map(Text::from).or(own));
    plan.run(call, operands(&parsed))
}

fn zstd(call: &mut Call) -> Outcome {
    let parsed = start(call, &ZSTD_OPTIONS, "-h")?;
    let suffixes = [".zst", ".zstd", ".gz", ".xz", ".lzma", ".lz4"];
    let mut plan = Plan::new(call, &parsed, "-d -z", &suffixes);
    plan.tar_suffixes = &[".tzst", ".tgz", ".txz", ".tlz4"];
    (plan.removes, plan.recurses) = (parsed.has("--rm"), parsed.has("-r"));
    if let Some(output) = parsed.value("-o") {
        put(call, output);
    }
    let has_one_output = parsed.has("-c -o") || call.name.ends_with("cat");
    if !has_one_output && !only_checks(&parsed, "-t -l -d -z") {
        return plan.run(call, operands(&parsed));
    }
    if plan.removes && plan.recurses {
        return Err(Stop::value("zstd removes files that are only known at run time"));
    }
    operands(&parsed).filter(|_| plan.removes).for_each(|path| call.remove(&path));
    Ok(())
}

fn lz4(call: &mut Call) -> Outcome {
    let parsed = start(call, &LZ4_OPTIONS, "-h")?;
    let mut plan = Plan::new(call, &parsed, "-d -z", &[".lz4"]);
    let is_cat = call.name.ends_with("cat");
    plan.removes = false;
    operands(&parsed).filter(|_| parsed.has("--rm")).for_each(|path| call.remove(&path));
    let mut rest = parsed.operands.clone();
    if !parsed.has("-m") && !is_cat {
        // A second operand names the output.
        call.take_first(&mut rest);
        if let Some(output) = call.take_first(&mut rest) {
            if !output.is("-") {
                put(call, &output);
            }
            return Ok(());
        }
    }
    if is_cat || parsed.has("-c") || only_checks(&parsed, "-t -d -z") {
        return Ok(());
    }
    plan.run(call, operands(&parsed))?;
    // With no mode given, the suffix decides.
    plan.adds = None;
    plan.run(call, operands(&parsed))
}
