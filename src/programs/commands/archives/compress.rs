//! Compressors that turn each file into one with a suffix, and back.

use Role::*;

use super::extract::inflated;
use super::{listing, refuse_options_in};
use crate::limits::{MAX_TREE_DEPTH, MAX_VALUE_BYTES};
use crate::programs::{Call, Options, Outcome, Parsed, Program, Stop, meanings, roles};
use crate::value::Text;
use crate::view::{Follow, Kinds};

const ABOUT: &str = "each file, and its name with or without the suffix";

pub(super) const GZIP: Program = Program {
    names: &["gzip", "gunzip", "pigz", "unpigz"],
    about: ABOUT,
    options: Some(&GZIP_OPTIONS.untyped()),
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

roles! {
    enum Role {
        Compress,
        Decompress,
        /// It tests or lists the files.
        Checks,
        Informs,
        ToStdout,
        Output,
        Keeps,
        Removes,
        Recursive,
        Suffix,
        StoredName,
        Multiple,
    }
}

/// Joins the options that all of them have to one program's own.
macro_rules! options {
    ($plain:literal, $($own:tt)*) => {
        Options::anywhere(concat!(
            "-f --force, -q --quiet, -v --verbose, -0 -1 -2 -3 -4 -5 -6 -7 -8 -9 --best, ",
            $plain
        ))
        .with(meanings! {
            "-c --stdout --to-stdout" => ToStdout,
            "-d --decompress --uncompress" => Decompress,
            "-k --keep" => Keeps,
            "-t --test" => Checks,
            "-h --help -V --version" => Informs,
            $($own)*
        })
    };
}

const GZIP_OPTIONS: Options<Role> = options! {
    "-n --no-name, --rsyncable, --synchronous, --fast, -p --processes=",
    "-l --list" => Checks,
    "-L --license" => Informs,
    "-N --name" => StoredName,
    "-r --recursive" => Recursive,
    "-S --suffix=" => Suffix,
};
const BZIP2_OPTIONS: Options<Role> = options! {
    "-s --small, --fast",
    "-z --compress" => Compress,
};
const XZ_OPTIONS: Options<Role> = options! {
    "-e --extreme, -T --threads=, -C --check=, --fast, -M --memlimit=, --robot",
    "-z --compress" => Compress,
    "-l --list" => Checks,
    "-S --suffix=" => Suffix,
};
const ZSTD_OPTIONS: Options<Role> = options! {
    "-T --threads[=], --ultra, --long[=], --fast[=], --no-progress, --progress, --check, --no-check",
    "-z --compress" => Compress,
    "-l --list" => Checks,
    "-o=" => Output,
    "--rm" => Removes,
    "-r" => Recursive,
};
const LZ4_OPTIONS: Options<Role> = options! {
    "--fast[=]",
    "-z --compress" => Compress,
    "-m --multiple" => Multiple,
    "--rm" => Removes,
};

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
    fn new(call: &Call, parsed: &Parsed<Role>, suffixes: &[&str]) -> Self {
        let by_name = call.name.contains("un");
        let decompresses =
            parsed.latest([Compress, Decompress]).map_or(by_name, |mode| mode == Decompress);
        let drops: Vec<Text> = suffixes.iter().map(|&suffix| suffix.into()).collect();
        let adds = drops.first().filter(|_| !decompresses).cloned();
        let removes = !parsed.has(Keeps);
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
fn start(call: &mut Call, options: &Options<Role>, reads_only: &[Role]) -> Outcome<Parsed<Role>> {
    let parsed = options.parse(call)?;
    call.stdin();
    if reads_only.iter().any(|role| parsed.has(*role)) { Err(Stop::Done) } else { Ok(parsed) }
}

/// Whether a mode such as `-t` is the last word: a later `-d` or `-z` may undo it.
fn only_checks(parsed: &Parsed<Role>) -> bool {
    parsed.latest([Checks, Compress, Decompress]) == Some(Checks)
}

fn operands(parsed: &Parsed<Role>) -> impl Iterator<Item = Text> {
    parsed.operands.iter().map(Text::from)
}

fn gzip(call: &mut Call) -> Outcome {
    refuse_options_in(call, &["GZIP", "PIGZ"])?;
    let parsed = GZIP_OPTIONS.parse(call)?;
    let mut plan = Plan::new(call, &parsed, &[".gz", "-gz", ".z", "-z", "_z"]);
    let input = call.stdin();
    if parsed.has([Checks, Informs]) {
        return Ok(());
    }
    if parsed.has(ToStdout) || parsed.operands.is_empty() {
        pass_on(call, &parsed, input, plan.adds.is_none());
        return Ok(());
    }
    (plan.tar_suffixes, plan.recurses) = (&[".tgz", ".taz"], parsed.has(Recursive));
    plan.use_suffix(parsed.value(Suffix).filter(|suffix| !suffix.is_empty()).map(Text::from));
    // BSD's unpacks the other formats too.
    if plan.adds.is_none() && call.is_bsd() {
        plan.drops.extend([".bz2", ".xz", ".lz", ".zst"].map(Text::from));
        plan.tar_suffixes = &[".tgz", ".taz", ".tbz", ".tbz2"];
    }

    let mut inputs: Vec<_> = operands(&parsed).collect();
    if plan.adds.is_none() {
        if parsed.has(StoredName) || call.name.contains("pigz") {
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
fn pass_on(call: &mut Call, parsed: &Parsed<Role>, input: Text, decompresses: bool) {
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
    let parsed = start(call, &BZIP2_OPTIONS, &[ToStdout])?;
    if only_checks(&parsed) {
        return Ok(());
    }
    let mut plan = Plan::new(call, &parsed, &[".bz2", ".bz"]);
    (plan.tar_suffixes, plan.fallback) = (&[".tbz2", ".tbz"], Some(".out"));
    plan.run(call, operands(&parsed))
}

fn xz(call: &mut Call) -> Outcome {
    refuse_options_in(call, &["XZ_OPT", "XZ_DEFAULTS"])?;
    let parsed = start(call, &XZ_OPTIONS, &[ToStdout, Informs])?;
    if call.name.ends_with("cat") || only_checks(&parsed) {
        return Ok(());
    }
    let mut plan = Plan::new(call, &parsed, &[".xz", ".lzma", ".lz"]);
    plan.tar_suffixes = &[".txz", ".tlz"];
    let own = call.name.contains("lzma").then(|| ".lzma".into());
    plan.use_suffix(parsed.value(Suffix).map(Text::from).or(own));
    plan.run(call, operands(&parsed))
}

fn zstd(call: &mut Call) -> Outcome {
    let parsed = start(call, &ZSTD_OPTIONS, &[Informs])?;
    let suffixes = [".zst", ".zstd", ".gz", ".xz", ".lzma", ".lz4"];
    let mut plan = Plan::new(call, &parsed, &suffixes);
    plan.tar_suffixes = &[".tzst", ".tgz", ".txz", ".tlz4"];
    (plan.removes, plan.recurses) = (parsed.has(Removes), parsed.has(Recursive));
    if let Some(output) = parsed.value(Output) {
        put(call, output);
    }
    let has_one_output = parsed.has([ToStdout, Output]) || call.name.ends_with("cat");
    if !has_one_output && !only_checks(&parsed) {
        return plan.run(call, operands(&parsed));
    }
    if plan.removes && plan.recurses {
        return Err(Stop::value("zstd removes files that are only known at run time"));
    }
    operands(&parsed).filter(|_| plan.removes).for_each(|path| call.remove(&path));
    Ok(())
}

fn lz4(call: &mut Call) -> Outcome {
    let parsed = start(call, &LZ4_OPTIONS, &[Informs])?;
    let mut plan = Plan::new(call, &parsed, &[".lz4"]);
    let is_cat = call.name.ends_with("cat");
    plan.removes = false;
    operands(&parsed).filter(|_| parsed.has(Removes)).for_each(|path| call.remove(&path));
    let mut rest = parsed.operands.clone();
    if !parsed.has(Multiple) && !is_cat {
        // A second operand names the output.
        call.take_first(&mut rest);
        if let Some(output) = call.take_first(&mut rest) {
            if !output.is("-") {
                put(call, &output);
            }
            return Ok(());
        }
    }
    if is_cat || parsed.has(ToStdout) || only_checks(&parsed) {
        return Ok(());
    }
    plan.run(call, operands(&parsed))?;
    // With no mode given, the suffix decides.
    plan.adds = None;
    plan.run(call, operands(&parsed))
}
