//! Every budget of an analysis. They are counts, not clocks, so that answers are repeatable.

/// The longest command that is analyzed, in bytes. A longer one is answered with [`Reason::Limit`].
///
/// [`Reason::Limit`]: crate::Reason::Limit
pub const MAX_COMMAND_BYTES: usize = 16 << 20;

/// How deep compound commands, substitutions and `${…}` may stand inside one another.
pub(crate) const MAX_SYNTAX_NESTING: usize = 64;

/// How many simple commands, operators and reserved words a text may hold. A line of an ordinary
/// script has two or three.
pub(crate) const MAX_TOKENS: usize = 50_000;

/// How many pipes one chain of `&&` and `||` may hold. The grammar reads pipes ambiguously, and
/// its time can grow with the square of their number.
pub(crate) const MAX_PIPES: usize = 100;

/// How much work the lexer may do. A step is a run of plain text, a quote, an escape, an
/// expansion, a line, or [`REREAD_BYTES_PER_STEP`] bytes that have to be read once more.
pub(crate) const MAX_LEXER_STEPS: usize = 600_000;

/// Backticks and here-documents are read twice, and so is a `((` that turns out to open subshells.
/// This rate lets the longest command be one here-document.
pub(crate) const REREAD_BYTES_PER_STEP: usize = 64;

/// The longest value, output or file that is kept. What is beyond it is unknown.
pub(crate) const MAX_VALUE_BYTES: usize = 4 << 20;

/// Work for one match of one pattern. Past it, the pattern may or may not match.
pub(crate) const MAX_PATTERN_STEPS: usize = 1 << 20;

/// Work for one brace expansion, glob, arithmetic expression or `${…}` edit. A step is about one
/// byte looked at.
pub(crate) const MAX_EXPANSION_STEPS: usize = 1 << 24;

/// Words that the braces of one word expand to.
pub(crate) const MAX_BRACE_WORDS: usize = 50_000;

/// Matches of one glob, and directories on the way to them.
pub(crate) const MAX_GLOB_PATHS: usize = 250_000;

/// The longest regular expression that is evaluated.
pub(crate) const MAX_REGEX_BYTES: usize = 4096;

/// Directory entries looked at.
pub(crate) const MAX_DIRECTORY_ENTRIES: usize = 500_000;

/// Bytes read from files.
pub(crate) const MAX_BYTES_READ: usize = 128 << 20;

/// Bytes that one gzip file is inflated to, to read the names in an archive.
pub(crate) const MAX_INFLATED_BYTES: usize = 32 << 20;

/// At this rate, all the steps of an analysis inflate about four such files.
pub(crate) const INFLATED_BYTES_PER_STEP: usize = 256;

/// Pieces of `split` that are listed by name. With more, its suffixes start to grow.
pub(crate) const MAX_NAMED_PIECES: usize = 90;

/// Contents, or symlink targets, that the command may have given one path. More are unknown.
pub(crate) const MAX_FILE_VERSIONS: usize = 4;

/// Places that one path may have been copied or moved from.
pub(crate) const MAX_COPY_SOURCES: usize = 32;

/// Spellings that one entry is listed under, on a disk that folds them.
pub(crate) const MAX_SPELLINGS: usize = 16;

/// Symlinks followed for one path, over all the ways that it may go.
pub(crate) const MAX_LINKS_FOLLOWED: usize = 256;

/// No system takes a longer path.
pub(crate) const MAX_PATH_BYTES: usize = 4096;

/// Directories below one another that a walk enters.
pub(crate) const MAX_TREE_DEPTH: usize = 128;

/// git's aliases, included settings or submodules inside one another.
pub(crate) const MAX_GIT_NESTING: usize = 10;

/// Hooks that run inside one another, through git commands of their own.
pub(crate) const MAX_HOOK_NESTING: usize = 3;

/// Ways through the braces of a glob that a tool expands itself.
pub(crate) const MAX_GLOB_ALTERNATIVES: usize = 256;

/// Nesting of a tool's settings in YAML, and files of settings that extend one another.
pub(crate) const MAX_SETTINGS_NESTING: usize = 32;

/// Tracked files that are listed one by one for a pathspec. More are listed as a work tree.
pub(crate) const MAX_GIT_LISTED_FILES: usize = 200;

/// Includes, references, prerequisites and dependencies of tasks inside one another.
pub(crate) const MAX_TASK_DEPTH: usize = 100;

/// Conditions in one reading of a makefile that may go either way. Each doubles the runs.
pub(crate) const MAX_OPEN_CONDITIONS: usize = 8;

/// Runs of one program, up to which each thing that its children may print gets its own.
pub(crate) const MAX_RUNS_FOR_OUTPUTS: usize = 16;

/// Effects listed.
pub(crate) const MAX_EFFECTS: usize = 100_000;

/// Unknowns listed. Further ones are left out; the answer is incomplete anyway.
pub(crate) const MAX_UNKNOWNS: usize = 200;

/// All the work of one analysis, in the units of [`crate::work`]: about a second, and under 1 GiB.
pub(crate) const MAX_WORK: usize = 600_000_000;

/// Work for a sed script whose output is worked out: its commands times the lines that it reads.
pub(crate) const MAX_SED_STEPS: usize = 62_500;

/// Times that something which feeds on its own effects is repeated before it counts as unknown.
pub(crate) const MAX_SETTLING_ROUNDS: usize = 8;

/// Repeated walks of one `find` that meet more of what its own commands made.
pub(crate) const MAX_GROWING_WALKS: usize = 2;

/// Commands in a sed script whose output is worked out.
pub(crate) const MAX_SCRIPT_COMMANDS: usize = 64;

/// How deep Perl code may stand inside the quotes of other Perl code.
pub(crate) const MAX_QUOTED_CODE_DEPTH: usize = 4;

/// The longest Python code that is parsed, in bytes.
pub(crate) const MAX_PYTHON_BYTES: usize = 512 << 10;

/// Different widths of indentation in Python code. With 383 levels, the grammar's scanner can write
/// past its buffer. Python itself takes 100.
pub(crate) const MAX_PYTHON_INDENTS: usize = 256;

/// Statements and expressions of Python or JavaScript inside one another, in the text.
pub(crate) const MAX_SCRIPT_NESTING: usize = 100;

/// The same when they run, through calls and imports too.
pub(crate) const MAX_SCRIPT_DEPTH: usize = 160;

/// The files of code that one run of Python or Node loads.
pub(crate) const MAX_SCRIPT_MODULES: usize = 200;

/// Bytes of other files that it reads, before their contents count as unknown.
pub(crate) const MAX_SCRIPT_READ_BYTES: usize = 64 << 10;

/// Statements and expressions followed in one run of Python or Node, and members looked at.
pub(crate) const MAX_SCRIPT_STEPS: usize = 400_000;

/// Strings or numbers that one of their values may be, and rounds of a loop that are run in order.
pub(crate) const MAX_SCRIPT_CANDIDATES: usize = 128;

/// Commands, function calls and child processes inside one another.
pub(crate) const MAX_RUN_DEPTH: usize = 100;

/// Ways that the shell may be at one point, before they are joined into fewer.
pub(crate) const MAX_STATES: usize = 32;

/// Values that one variable may have, before they are widened into one that is partly unknown.
pub(crate) const MAX_CANDIDATES: usize = 1024;

/// The same, inside a loop that stands for any number of rounds.
pub(crate) const MAX_CANDIDATES_IN_LOOPS: usize = 16;

/// Combinations of candidates that one command is run for.
pub(crate) const MAX_COMBINATIONS: usize = 4096;

/// Lines of output, or elements of arrays, that go into one join.
pub(crate) const MAX_JOINED_RECORDS: usize = 1 << 20;

/// Rounds of a `while` loop that are run one by one. The rest are covered all at once.
pub(crate) const MAX_LOOP_ROUNDS: usize = 1000;

/// The same for any loop, as long as it is not known whether the single rounds matter.
pub(crate) const MAX_QUICK_ROUNDS: usize = 8;

/// Entries that all walks of `find` visit together. The trees that are left are then taken whole.
pub(crate) const MAX_WALKED_ENTRIES: usize = 150_000;

/// The same, in a reading that takes variables to be empty.
pub(crate) const MAX_WALKED_IF_EMPTY: usize = 5000;

/// Variables that are each taken to be empty in a reading of their own.
pub(crate) const MAX_EMPTIED_ALONE: usize = 8;

/// Paths that are known to be gone after `rm … &&`. A write to a further one may meet the old file.
pub(crate) const MAX_CLEARED: usize = 64;

/// Names that `find` or `xargs` acts on one by one. Past it, they are taken together.
pub(crate) const MAX_SINGLE_RUNS: usize = 20_000;

/// Unsure words that are each tried as the value of one of `find`'s tests. More are unknown.
pub(crate) const MAX_LOOSE_VALUES: usize = 8;

/// Arguments of this size fit on one command line on every system.
pub(crate) const ONE_COMMAND_LINE_BYTES: usize = 8192;

/// The longest JavaScript that is followed.
pub(crate) const MAX_NODE_BYTES: usize = 128 << 10;

/// Work for parsing it. The parser reports once in about a hundred operations.
pub(crate) const MAX_NODE_PARSER_ROUNDS: usize = 2000;

/// Files of settings or SQL that one run of `ssh` or `sqlite3` reads.
pub(crate) const MAX_INCLUDED_FILES: usize = 64;

/// A filter's pass over this much text counts as one step.
pub(crate) const OUTPUT_BYTES_PER_STEP: usize = 256;

/// Lines of an unordered list that each get a run as its first. More stay a superset.
pub(crate) const MAX_PICKED_LINES: usize = 256;

/// Bytes that one `grep` or `rg` looks through. Any further file may match.
pub(crate) const MAX_SEARCHED_BYTES: usize = 16 << 20;

/// Those of them that a regular expression is run on.
pub(crate) const MAX_REGEX_SEARCHED_BYTES: usize = 1 << 20;

/// Rules of one directory's ignore files that `rg` is taken to obey.
pub(crate) const MAX_IGNORE_RULES: usize = 256;
