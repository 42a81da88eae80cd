//! Every way in which another shell is known to differ from a current bash.

use super::{DASH, OLD, OLD_POSIX_BASH, SH, USERS, ZSH};

macro_rules! differences {
    ($($name:ident: $shells:expr, $message:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(in crate::shell) enum Difference {
            $(#[doc = $message] $name,)*
        }

        impl Difference {
            /// Those that may have it.
            #[inline]
            pub(super) const fn shells(self) -> u8 {
                match self {
                    $(Self::$name => $shells,)*
                }
            }

            pub fn message(self) -> &'static str {
                match self {
                    $(Self::$name => $message,)*
                }
            }
        }
    };
}

differences! {
    // Text that a shell reads as something else. The survey finds these, and they are unknown.
    AmpersandRedirect: DASH, "sh may be dash, which takes `&>` for the end of a job";
    ArithmeticCommand: DASH, "sh may be dash, which takes `((` for two subshells";
    BashAssignment: DASH, "sh may be dash, which takes `name+=` and `name[…]=` for commands";
    BashQuotes: DASH, "sh may be dash, which leaves the `$` of `$'`, `$\"` and `$[`";
    CompoundTest: DASH, "sh may be dash, which takes what is in this `[[` for its own operators";
    FunctionKeyword: DASH, "sh may be dash, which takes `function` for a command";
    SubshellAfterDollar: DASH, "sh may be dash, which takes any `$((` for arithmetic";
    TimeIsProgram: SH, "sh may take `time` for a program, which cannot run this";
    QuotedBrace: SH | ZSH, "only bash lets these quotes hide the `}`";
    RedirectsFirst: SH | ZSH, "shells differ in whether they redirect or assign first";
    LongDescriptor: DASH | ZSH, "only bash takes this number for a descriptor";
    NamedDescriptor: DASH | OLD, "dash and bash 3.2 take `{name}` before a redirect for a word";
    BracesAroundProcess: OLD, "bash 3.2 repeats a process substitution for the braces in it";
    BracesInNestedQuotes: OLD, "bash 3.2 takes quotes inside `\"$(…)\"` for its end, and expands braces there";
    CountsParentheses: OLD, "bash 3.2 may end this `$(…)` elsewhere, or change its here-document";
    SlashEndsPattern: OLD, "bash 3.2 ends this pattern at its first slash";
    KeepsBraceEscape: OLD, "bash 3.2 keeps the backslash before this `}`";
    NegatesOnce: OLD, "bash 3.2 takes two `!` in `[[ … ]]` for one";
    LateSyntaxError: OLD, "bash 3.2 refuses this, and goes on without the substitution's output";
    DescriptorAfterDeclaration: ZSH, "zsh misreads a named descriptor after a declaration";
    GlobQualifier: ZSH, "zsh may take this for a glob qualifier that runs code";
    LastBackslash: ZSH | OLD, "zsh and bash 3.2 drop a backslash at the end";
    NoTestNext: ZSH, "zsh has no `;;&`, and may go on after that error";
    OwnRedirects: ZSH, "zsh reads this redirection differently";
    RunsAfterJump: ZSH, "zsh may run the rest of this list after it is left";
    TimedAssignment: ZSH, "zsh may lose the assignments in a timed command";
    TrapFunctions: ZSH, "zsh may call a function whose name starts with TRAP at any time";

    // Text that a shell refuses. The survey finds these too, and the shell may stop at any line.
    LacksBashSyntax: DASH, "`<<<`, `select`, `for ((` and arrays are syntax errors";
    LacksNewOperators: DASH | OLD, "`|&`, `;&`, `;;&`, `! !` and a lone `!` are syntax errors";
    LacksNewSyntax: OLD, "`&>>` and `[[ -v` are syntax errors";
    LacksProcessSubstitution: SH, "`<(` and `>(` are syntax errors";
    StrictFunctionNames: SH, "a function needs a plain name that no special builtin has";
    RefusesSomeJobs: ZSH, "an assignment cannot be a job";

    // The state that a shell starts in.
    StartsAsUserLeftIt: USERS, "any variable, option or argument may be set from the start";
    LacksBraces: DASH, "braces do not expand";
    LacksBashEnv: SH | ZSH, "BASH_ENV is not read";
    LacksBashVariables: DASH | ZSH, "BASH_SOURCE and bash's version are not set";
    LacksCounters: DASH, "RANDOM, UID and the like are ordinary variables";
    LacksNewCounters: OLD, "BASHPID, SRANDOM and EPOCHSECONDS are ordinary variables";
    LacksLastArgument: SH, "`$_` is not kept up to date";
    OwnVariables: ZSH, "further variables are kept up to date, or steer the shell";
    RenamesItself: ZSH, "`$0` changes with each function and file";

    // Words.
    OldRanges: OLD, "ranges in braces have no padding and no step";
    OwnBraces: ZSH, "braces expand after parameters, by other rules, and not in assignments";
    RepeatsNoAssignment: ZSH, "zsh assigns once, however often braces repeat it";
    OwnWords: ZSH, "`=ls`, `$=x`, `$x[1]`, `$x:h` and some quotes mean something else";
    LacksUnicodeEscapes: OLD, "bash 3.2 leaves a \\u escape as it is, and its `echo` a \\e";
    NoSplitting: ZSH, "a value is neither split nor matched, and `$(…)` is only split";
    LastSeparatorCounts: ZSH, "a last separator that is not blank makes one more field";
    JoinsWithSeparator: SH | ZSH, "`$@` is joined by the first separator where no fields are made";
    EmptyQuotesJoin: OLD, "an empty value in quotes may keep the rest of its word in one field";
    ForgetsItems: OLD, "another expansion after `$@` in the same quotes joins its items";
    AssignedStaysQuoted: OLD, "`${x='a b'}` is not split";
    SplitsJoinedItems: OLD, "`$@` is split and joined again where no fields are made";
    SplitsHereStrings: OLD, "what is not quoted after `<<<` is split and joined again";
    KeepsNul: ZSH, "a value may hold a NUL";
    TildeOnlyInAssignments: SH | ZSH, "`~` does not expand in an argument such as `x=~`";
    TildeAfterColon: OLD_POSIX_BASH, "in an argument such as `x=~:~`, only the second `~` expands";
    TildeEndsAtSlash: DASH | ZSH, "`~:` expands only in an assignment";
    TildeIsSplit: DASH | OLD, "an empty home makes no field, and one in `${x:-~}` is split";
    LacksDirectoryTildes: DASH, "`~+` and `~-` stay as they are";
    OwnTildes: ZSH, "quoted text after `~` names a user, and `~+` and `~-` ignore the variables";

    // Patterns.
    CaretIsPlain: DASH, "sh may be dash, which takes the `^` in `[^` for a plain character";
    MatchesDots: SH | ZSH | OLD, "`.*` may match `.` and `..`";
    OwnOrder: SH | ZSH, "matches may be sorted otherwise";
    OwnPatterns: ZSH, "parentheses group, and an open `[` or a glob with no match is an error";
    OwnRegex: ZSH, "`=~` reads quotes otherwise, and sets other variables";
    ReplacesByCase: OLD, "`nocasematch` does not apply to `${x/a/b}`";

    // Parameters and arrays.
    LacksArrays: DASH, "a subscript, `${x/a/b}` and `${x:1}` are errors";
    LacksIndirection: DASH | ZSH, "`${!x}` is an error, or means something else";
    LacksCaseOperators: DASH | ZSH | OLD, "`${x,,}` and `${x@U}` are errors";
    IgnoresCaseOperators: OLD, "after a subscript, they do nothing";
    LacksNegativeIndex: OLD, "a negative subscript or length is an error";
    EvaluatesSubscriptTwice: OLD, "bash 3.2 may evaluate this subscript twice";
    SlicesWithoutName: OLD, "`${@:0}` leaves out `$0`";
    EditsJoinedItems: DASH, "`$@` and `$*` are joined before they are edited";
    GarblesEditedItems: OLD, "edited items are joined unless IFS starts with a blank, and empty ones are spoilt";
    KeepsQuotesInReplacement: ZSH | OLD, "inside double quotes, a replacement keeps its own";
    KeepsMoreInReplacement: OLD, "there it keeps its double quotes and a `~` too";
    OwnEdits: ZSH, "edits differ for `$*`, empty patterns, unset names, modifiers and early offsets";
    OwnArrays: ZSH, "arrays count from 1, have no gaps, and expand whole";
    ElementsIgnoreAttributes: ZSH | OLD, "`-i`, `-l` and `-u` do not convert an array's literal";
    LacksArithmeticOperators: DASH, "`++`, `--`, `**`, `,` and `#` are not operators";
    DividesWhereSkipped: OLD, "a division by zero is an error even in a branch that is not taken";
    OwnArithmetic: ZSH, "operators bind otherwise, and there are fractions but no octal numbers";

    // Declarations.
    LacksNewAttributes: OLD, "`declare` refuses `-A`, `-g`, `-l` and `-u`";
    ReadonlyComesFirst: OLD, "`declare -r` locks an array before it assigns an element";
    LacksAppendingDeclaration: DASH | ZSH, "`export x+=a` is an error";
    LacksExportedFunctions: SH | ZSH, "functions do not pass to another shell";
    LocalKeepsValue: SH, "a new local starts with the outer value";
    LocalMayNotExport: SH | ZSH, "a new local need not be exported as the outer one is";
    DeclarationGivesValue: ZSH | OLD, "a name that is declared is empty, not unset";
    OwnDeclarations: ZSH, "declarations print, convert and choose their scope by other rules";
    OwnUnset: SH | ZSH, "`unset` may leave a function, and uncovers nothing that a local hides";
    AssignmentsStay: SH | ZSH, "an assignment in front of a function or special builtin may stay";
    AssignmentsStayInside: SH | ZSH, "an assignment in front of `eval` or `.` may not be exported";
    StayInsideFunctions: SH, "nor may one in front of a function or of `command`";

    // Builtins.
    LacksBashBuiltins: DASH, "`source`, `declare`, `let`, `pushd`, `printf -v` and REPLY are missing";
    LacksConditional: DASH, "`[[` is not found";
    LacksBashOptions: DASH | ZSH, "`shopt` and some options of `read` and `export` are missing";
    LacksMapfile: DASH | ZSH | OLD, "`mapfile`, `read -i` and `read -N` are missing";
    LacksSetOptions: DASH, "`set` ends the shell at `pipefail` and other options of bash's";
    LacksNewOptions: OLD, "`shopt` refuses `globstar`, `lastpipe` and other later options";
    OtherOptions: SH | ZSH, "an option may be missing, or its letter mean another";
    OwnSet: ZSH, "a lone `-` or `+` ends the options of `set` as `--` does, and `-f` is no `noglob`";
    OptionChangesArrays: ZSH, "to zsh, the option P changes how arrays expand";
    CommandSkipsBuiltins: ZSH, "`command` finds only programs";
    SourceSkipsPipes: OLD, "`.` reads nothing from a pipe";
    LacksCdCheck: SH | ZSH | OLD, "`cd` has no `-e`";
    CdIgnoresVariables: SH | ZSH, "`cd` goes by where it was, and may do without HOME";
    OwnCd: ZSH, "`cd` takes two operands or `+1`, prefers `-P`, and looks in `.` before CDPATH";
    EchoReadsEscapes: SH | ZSH, "`echo` reads escapes, and other options";
    EchoPrintsOptions: SH, "`echo -e` prints the `-e`";
    OtherFormats: SH | ZSH, "`printf` has other escapes and directives";
    OldPrintf: OLD, "`printf` prints no time, and `-v` sets no element and nothing for an empty format";
    OwnRead: ZSH, "`read` takes no count, and splits for REPLY";
    ReadGoesOn: ZSH | OLD, "`read` goes on after a name that it cannot set, and may succeed";
    OtherGetopts: SH | ZSH, "`getopts` counts a bundle at once, and leaves old values";
    OwnGetopts: ZSH, "OPTIND is local to each function, and lags behind";
    LacksDoubleEquals: SH | ZSH, "`test` may refuse `==`";
    OtherSignals: SH | ZSH, "`trap` may refuse ERR, or a name with SIG";
    KeepsWholeStatus: SH | ZSH, "a status is not cut to one byte";

    // Redirections.
    PlainTargets: SH, "a target is neither split nor matched";
    LacksFileSubstitution: SH, "`$(<file)` gives nothing";
    LacksMoves: SH | ZSH, "`>&3-` may be an error";
    SeveralTargets: SH | ZSH, "a target that makes several fields is not refused";
    JoinsStreams: ZSH, "a descriptor that is given several streams gets them all";
    GarblesUnmatchedTarget: ZSH, "zsh garbles the name if this glob matches nothing";
    RunsCatForNothing: ZSH, "redirections without a command run `cat`";

    // Control flow.
    ErrorsAreFatal: SH | ZSH, "an error in a word or a special builtin may end the shell";
    BreakStaysInFile: SH | ZSH, "`break` in a sourced file may not reach the loop around it";
    StrayBreakIsFatal: ZSH, "`break` outside a loop is an error";
    JobIsLastPipeline: ZSH, "`&` applies only to a chain's last pipeline";
    OwnExitTraps: ZSH, "a trap on EXIT runs when its function returns, with redirections in place";
}
