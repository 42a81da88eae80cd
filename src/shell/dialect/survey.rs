//! One pass over a script, for the differences that show in its text.

use super::old_substitution::{self, Ending};
use super::{BASH, Dialect, Difference, OLD};
use crate::shell::builtins;
use crate::shell::variables::is_name;
use crate::syntax::{
    ArmEnd, Assignment, Chain, Command, CommandKind, Connector, Descriptor, List, Note, Part,
    Pipeline, Redirect, RedirectOp, Script, Span, Spelling, Subscript, Test, Word,
};
use crate::work;

#[derive(Default)]
pub(super) struct Survey {
    /// The first place of each kind that a shell reads as something else.
    pub misread: Vec<(Difference, Span)>,
    pub may_be_refused: bool,
}

pub(super) fn of(script: &Script, source: &[u8], dialect: Dialect) -> Survey {
    let found = Survey::default();
    let mut pass = Pass { source, dialect, found, is_inner: false, in_process: false };
    if dialect != Dialect(BASH) {
        pass.list(&script.list);
        script.notes.iter().for_each(|note| pass.note(note));
    }
    pass.found
}

struct Pass<'s> {
    source: &'s [u8],
    dialect: Dialect,
    found: Survey,
    /// Inside a substitution.
    is_inner: bool,
    /// Inside `<(…)` or `>(…)`.
    in_process: bool,
}

impl Pass<'_> {
    fn misread(&mut self, difference: Difference, span: Span) {
        let found = &mut self.found.misread;
        if self.dialect.has(difference) && found.iter().all(|(other, _)| *other != difference) {
            found.push((difference, span));
        }
    }

    fn refused(&mut self, difference: Difference, span: Span) {
        self.found.may_be_refused |= self.dialect.has(difference);
        if self.is_inner && Dialect(self.dialect.0 & OLD).has(difference) {
            self.misread(Difference::LateSyntaxError, span);
        }
    }

    fn note(&mut self, &Note { spelling, span, is_inner }: &Note) {
        self.is_inner = is_inner;
        match spelling {
            Spelling::DollarQuotes => self.misread(Difference::BashQuotes, span),
            Spelling::NumberedAscii => self.misread(Difference::LacksUnicodeEscapes, span),
            Spelling::CompoundTest => self.misread(Difference::CompoundTest, span),
            Spelling::FunctionKeyword => self.misread(Difference::FunctionKeyword, span),
            Spelling::SubshellAfterDollar => self.misread(Difference::SubshellAfterDollar, span),
            Spelling::QuotedBrace => self.misread(Difference::QuotedBrace, span),
            Spelling::EscapedBrace => self.misread(Difference::KeepsBraceEscape, span),
            Spelling::SlashInPattern => self.misread(Difference::SlashEndsPattern, span),
            Spelling::LastBackslash => self.misread(Difference::LastBackslash, span),
            Spelling::BracedLoopBody => self.refused(Difference::LacksBashSyntax, span),
            Spelling::PipeBoth | Spelling::OddPrefix => {
                self.refused(Difference::LacksNewOperators, span);
            }
            Spelling::UnevenSubstitution { is_quoted } => {
                if self.dialect.has(Difference::CountsParentheses) {
                    match old_substitution::ending(self.source, span, is_quoted) {
                        Ending::Same => {}
                        Ending::Never => self.refused(Difference::CountsParentheses, span),
                        Ending::Elsewhere => self.misread(Difference::CountsParentheses, span),
                    }
                }
            }
            // These depend on an option, in any shell.
            Spelling::GlobGroup | Spelling::NegatedGroup => {}
        }
    }

    fn list(&mut self, list: &List) {
        for Chain { first, rest, background } in list {
            let mut has_jumped = self.pipeline(first);
            for (connector, pipeline) in rest {
                if has_jumped && *connector == Connector::And {
                    self.misread(Difference::RunsAfterJump, span_of(pipeline));
                }
                has_jumped |= self.pipeline(pipeline);
            }

            if *background {
                self.refused(Difference::RefusesSomeJobs, span_of(first));
            }
        }
    }

    /// Says whether it ends in `break` or `continue`.
    fn pipeline(&mut self, pipeline: &Pipeline) -> bool {
        for stage in &pipeline.stages {
            self.command(stage);
        }

        for stage in pipeline.stages.iter().filter(|_| pipeline.timed) {
            match &stage.kind {
                CommandKind::Simple { words, .. } if !words.is_empty() => continue,
                CommandKind::Subshell(_) => {}
                _ => self.misread(Difference::TimedAssignment, stage.span),
            }
            self.misread(Difference::TimeIsProgram, stage.span);
        }
        matches!(pipeline.stages.last().and_then(Command::name), Some(b"break" | b"continue"))
    }

    fn command(&mut self, command: &Command) {
        let span = command.span;
        work::charge(work::LOOKUP);
        command.redirects.iter().for_each(|redirect| self.redirect(redirect, command));

        match &command.kind {
            CommandKind::Simple { assignments, words } => {
                assignments.iter().for_each(|assignment| self.assignment(assignment, command));
                self.fields(words);
            }
            CommandKind::Subshell(list) | CommandKind::Group(list) => self.list(list),
            CommandKind::If { branches, otherwise } => {
                let lists = branches.iter().flat_map(|(condition, body)| [condition, body]);
                lists.chain(otherwise).for_each(|list| self.list(list));
            }
            CommandKind::While { condition, body, .. } => {
                self.list(condition);
                self.list(body);
            }
            CommandKind::For { select, words, body, .. } => {
                if *select {
                    self.refused(Difference::LacksBashSyntax, span);
                }
                self.fields(words.iter().flatten());
                self.list(body);
            }
            CommandKind::ArithmeticFor { init, condition, step, body } => {
                self.refused(Difference::LacksBashSyntax, span);
                self.words([init, condition, step]);
                self.list(body);
            }
            CommandKind::Case { subject, arms } => {
                self.words([subject]);
                for arm in arms {
                    if arm.end != ArmEnd::Break {
                        self.refused(Difference::LacksNewOperators, span);
                    }
                    if arm.end == ArmEnd::TestNext {
                        self.misread(Difference::NoTestNext, span);
                    }
                    self.words(&arm.patterns);
                    self.list(&arm.body);
                }
            }
            CommandKind::Function { name, body } => {
                if name.starts_with(b"TRAP") {
                    self.misread(Difference::TrapFunctions, span);
                }
                if !is_name(name) || builtins::is_special(name) {
                    self.refused(Difference::StrictFunctionNames, span);
                }
                self.command(body);
            }
            CommandKind::Arithmetic(expression) => {
                self.misread(Difference::ArithmeticCommand, span);
                self.words([expression]);
            }
            CommandKind::Test(test) => self.test(test, span),
            CommandKind::Coproc(inner) => self.command(inner),
        }
    }

    fn assignment(&mut self, assignment: &Assignment, command: &Command) {
        let Assignment { index, append, value, .. } = assignment;
        if index.is_some() || *append {
            self.misread(Difference::BashAssignment, command.span);
        }

        let reads = index.is_some() || value.as_plain().is_none();
        if reads && command.redirects.iter().any(|redirect| redirect.target.may_assign()) {
            self.misread(Difference::RedirectsFirst, command.span);
        }
        self.words(index.iter().chain([value]));
    }

    fn redirect(&mut self, redirect: &Redirect, command: &Command) {
        let span = redirect.span;
        match redirect.descriptor {
            Descriptor::Number(10..) => self.misread(Difference::LongDescriptor, span),
            Descriptor::Variable(_) => {
                self.misread(Difference::NamedDescriptor, span);
                if command.name().is_some_and(builtins::is_declaration) {
                    self.misread(Difference::DescriptorAfterDeclaration, span);
                }
            }
            _ => {}
        }

        match redirect.op {
            RedirectOp::HereDocument => {}
            RedirectOp::HereString => self.refused(Difference::LacksBashSyntax, span),
            _ if is_zsh_operator(redirect) => self.misread(Difference::OwnRedirects, span),
            _ => {}
        }
        if let RedirectOp::WriteBoth | RedirectOp::AppendBoth = redirect.op {
            self.misread(Difference::AmpersandRedirect, span);
        }
        if redirect.op == RedirectOp::AppendBoth {
            self.refused(Difference::LacksNewSyntax, span);
        }
        match redirect.op {
            RedirectOp::HereDocument | RedirectOp::HereString => self.words([&redirect.target]),
            _ => self.fields([&redirect.target]),
        }
    }

    fn test(&mut self, test: &Test, span: Span) {
        match test {
            Test::Word(word) => self.words([word]),
            Test::Unary(operator, word) => {
                if matches!(operator.as_str(), "-v" | "-R") {
                    self.refused(Difference::LacksNewSyntax, word.span);
                }
                self.words([word]);
            }
            Test::Binary(left, _, right) => self.words([left, right]),
            Test::Not(inner) => {
                if matches!(**inner, Test::Not(_)) {
                    self.misread(Difference::NegatesOnce, span);
                }
                self.test(inner, span);
            }
            Test::All(tests) | Test::Any(tests) => {
                tests.iter().for_each(|test| self.test(test, span))
            }
        }
    }

    /// Words in which braces expand.
    fn fields<'t>(&mut self, words: impl IntoIterator<Item = &'t Word>) {
        for word in words {
            if self.dialect.has(Difference::BracesInNestedQuotes)
                && old_substitution::finds_other_braces(self.source, word)
            {
                self.misread(Difference::BracesInNestedQuotes, word.span);
            }
            self.words([word]);
        }
    }

    fn words<'t>(&mut self, words: impl IntoIterator<Item = &'t Word>) {
        for word in words {
            word.parts.iter().for_each(|part| self.part(part, word.span));
        }
    }

    fn part(&mut self, part: &Part, span: Span) {
        work::charge(work::SCANNED_BYTE);
        match part {
            Part::Bare(bytes) => {
                if bytes.windows(2).any(|pair| pair == b"(e") {
                    self.misread(Difference::GlobQualifier, span);
                }
                if self.in_process && bytes.contains(&b'{') && !bytes.ends_with(b"{}") {
                    self.misread(Difference::BracesAroundProcess, span);
                }
            }
            Part::DoubleQuoted(parts) => parts.iter().for_each(|part| self.part(part, span)),
            Part::Parameter(parameter) => {
                if let Some(Subscript::Index(index)) = &parameter.subscript {
                    self.words([index]);
                }
                self.words(parameter.operation.words());
            }
            Part::Command(list) => self.substitution(list, false),
            Part::Process { list, .. } => {
                self.refused(Difference::LacksProcessSubstitution, span);
                self.substitution(list, true);
            }
            Part::Arithmetic(expression) => self.words([&**expression]),
            Part::Array(elements) => {
                self.refused(Difference::LacksBashSyntax, span);
                for element in elements.iter() {
                    self.fields(element.index.iter().chain([&element.value]));
                }
            }
            Part::Quoted(_) | Part::BashOnly | Part::Utf8Only | Part::Invalid(_) => {}
        }
    }

    fn substitution(&mut self, list: &List, is_process: bool) {
        let outer = (self.is_inner, self.in_process);
        (self.is_inner, self.in_process) = (true, is_process);
        self.list(list);
        (self.is_inner, self.in_process) = outer;
    }
}

fn span_of(pipeline: &Pipeline) -> Span {
    pipeline.stages.first().map(|stage| stage.span).unwrap_or_default()
}

/// `>! file`, the name in `>&3-`, or the range of numbers in `file<1-9>`.
fn is_zsh_operator(redirect: &Redirect) -> bool {
    let start = redirect.target.bare_start();
    let is_range =
        start.contains(&b'-') && start.iter().all(|byte| *byte == b'-' || byte.is_ascii_digit());
    let is_duplicate =
        matches!(redirect.op, RedirectOp::DuplicateInput | RedirectOp::DuplicateOutput);

    is_duplicate && matches!(start, [_, .., b'-'])
        || start.starts_with(b"!")
        || redirect.op == RedirectOp::Read && is_range
}
