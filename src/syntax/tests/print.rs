//! A compact text for the tree. grammar-tests/README.md explains the notation.

use crate::syntax::*;

pub(super) fn script(script: &Script, source: &[u8]) -> String {
    let printer = Printer { source };
    let chains = script.list.iter().map(|chain| printer.chain(chain));
    let lines: Vec<_> = chains.chain(script.error.iter().map(|e| printer.error(e))).collect();
    lines.join("\n")
}

pub(super) fn word(word: &Word, source: &[u8]) -> String {
    Printer { source }.word(word)
}

struct Printer<'a> {
    source: &'a [u8],
}

fn text(bytes: &[u8]) -> String {
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                '\n' => text.push('⏎'),
                '\\' | '\'' | '"' => text.push(character),
                _ => text.extend(character.escape_debug()),
            }
        }
        text.push_str(&chunk.invalid().escape_ascii().to_string());
    }
    text
}

fn join<T>(items: &[T], separator: &str, print: impl Fn(&T) -> String) -> String {
    items.iter().map(print).collect::<Vec<_>>().join(separator)
}

fn when(condition: bool, text: &str) -> &str {
    if condition { text } else { "" }
}

impl Printer<'_> {
    /// Panics if the span is not in the source, so printing a tree also checks that.
    fn spanned(&self, span: Span) -> &[u8] {
        &self.source[span.start..span.end]
    }

    fn error(&self, error: &SyntaxError) -> String {
        let kind = if error.over_limit { "LIMIT" } else { "ERROR" };
        format!("{kind} at «{}»: {}", text(self.spanned(error.span)), error.message)
    }

    fn list(&self, list: &List) -> String {
        format!("{{{}}}", join(list, "; ", |chain| self.chain(chain)))
    }

    fn chain(&self, chain: &Chain) -> String {
        let rest = join(&chain.rest, "", |(connector, pipeline)| {
            let connector = if *connector == Connector::And { "&&" } else { "||" };
            format!(" {connector} {}", self.pipeline(pipeline))
        });
        format!("{}{rest}{}", self.pipeline(&chain.first), when(chain.background, " &"))
    }

    fn pipeline(&self, pipeline: &Pipeline) -> String {
        let stages = join(&pipeline.stages, " | ", |command| self.command(command));
        let stages = if pipeline.stages.len() == 1 { stages } else { format!("pipe({stages})") };
        format!("{}{stages}", when(pipeline.negated, "not "))
    }

    fn command(&self, command: &Command) -> String {
        self.spanned(command.span);
        let redirects = join(&command.redirects, "", |redirect| self.redirect(redirect));
        format!("{}{redirects}", self.kind(&command.kind))
    }

    fn kind(&self, kind: &CommandKind) -> String {
        match kind {
            CommandKind::Simple { assignments, words } => {
                let assignments = join(assignments, "", |each| {
                    self.spanned(each.value.span);
                    let value = self.assigned(&each.index, each.append, &each.value);
                    format!("set({}{value}) ", each.name)
                });
                format!("{assignments}[{}]", self.words(words))
            }
            CommandKind::Subshell(list) => format!("subshell{}", self.list(list)),
            CommandKind::Group(list) => format!("group{}", self.list(list)),
            CommandKind::If { branches, otherwise } => {
                let branches = join(branches, " el", |(condition, body)| {
                    format!("if{} then{}", self.list(condition), self.list(body))
                });
                branches
                    + &join(otherwise.as_slice(), "", |list| format!(" else{}", self.list(list)))
            }
            CommandKind::While { until, condition, body } => {
                let keyword = if *until { "until" } else { "while" };
                format!("{keyword}{} do{}", self.list(condition), self.list(body))
            }
            CommandKind::For { select, name, words, body } => {
                let keyword = if *select { "select" } else { "for" };
                let words = join(words.as_slice(), "", |all| format!(" in [{}]", self.words(all)));
                format!("{keyword} {name}{words} do{}", self.list(body))
            }
            CommandKind::ArithmeticFor { init, condition, step, body } => {
                let header = join(&[init, condition, step], "; ", |word| self.word(word));
                format!("for({header}) do{}", self.list(body))
            }
            CommandKind::Case { subject, arms } => {
                let arms = join(arms, ", ", |arm| {
                    format!(
                        "[{}] {} {:?}",
                        self.words(&arm.patterns),
                        self.list(&arm.body),
                        arm.end
                    )
                });
                format!("case {} in({arms})", self.word(subject))
            }
            CommandKind::Function { name, body } => {
                format!("function {}({})", text(name), self.command(body))
            }
            CommandKind::Arithmetic(word) => format!("arithmetic({})", self.word(word)),
            CommandKind::Test(test) => format!("test({})", self.test(test)),
            CommandKind::Coproc(command) => format!("coproc({})", self.command(command)),
        }
    }

    fn test(&self, test: &Test) -> String {
        match test {
            Test::Word(word) => self.word(word),
            Test::Unary(operator, word) => format!("{operator}({})", self.word(word)),
            Test::Binary(left, operator, right) => {
                format!("{operator}({}, {})", self.word(left), self.word(right))
            }
            Test::Not(test) => format!("not({})", self.test(test)),
            Test::All(tests) => format!("all({})", join(tests, ", ", |test| self.test(test))),
            Test::Any(tests) => format!("any({})", join(tests, ", ", |test| self.test(test))),
        }
    }

    fn assigned(&self, index: &Option<Word>, append: bool, value: &Word) -> String {
        let index = join(index.as_slice(), "", |index| format!("[{}]", self.word(index)));
        format!("{index} {}= {}", when(append, "+"), self.word(value))
    }

    fn redirect(&self, redirect: &Redirect) -> String {
        self.spanned(redirect.span);
        let descriptor = match &redirect.descriptor {
            Descriptor::Default => String::new(),
            Descriptor::Number(number) => format!("{number}:"),
            Descriptor::Variable(name) => format!("{name}:"),
        };
        format!(" {descriptor}{:?}({})", redirect.op, self.word(&redirect.target))
    }

    fn words(&self, words: &[Word]) -> String {
        join(words, ", ", |word| self.word(word))
    }

    fn word(&self, word: &Word) -> String {
        self.spanned(word.span);
        self.parts(&word.parts)
    }

    fn parts(&self, parts: &[Part]) -> String {
        join(parts, "·", |part| match part {
            Part::Bare(bytes) => text(bytes),
            Part::Quoted(bytes) => format!("‹{}›", text(bytes)),
            Part::DoubleQuoted(parts) => format!("“{}”", self.parts(parts)),
            Part::Parameter(parameter) => self.parameter(parameter),
            Part::Command(list) => format!("output{}", self.list(list)),
            Part::Process { reads: true, list } => format!("into{}", self.list(list)),
            Part::Process { reads: false, list } => format!("from{}", self.list(list)),
            Part::Arithmetic(word) => format!("arithmetic({})", self.word(word)),
            Part::Array(elements) => {
                let elements = join(elements, ", ", |element| match element.index {
                    Some(_) => self.assigned(&element.index, element.append, &element.value),
                    None => self.word(&element.value),
                });
                format!("array({elements})")
            }
            Part::BashOnly => "bash-only".into(),
            Part::Utf8Only => "utf8-only".into(),
            Part::Invalid(error) => format!("invalid({})", self.error(error)),
        })
    }

    fn parameter(&self, parameter: &Parameter) -> String {
        let subscript = match &parameter.subscript {
            None => String::new(),
            Some(Subscript::Index(index)) => format!("[{}]", self.word(index)),
            Some(all) => format!("[{all:?}]"),
        };
        let operation = match &parameter.operation {
            Operation::None => String::new(),
            Operation::Length => " Length".to_owned(),
            Operation::Names => " Names".to_owned(),
            Operation::Transform(letter) => format!(" Transform({})", char::from(*letter)),
            Operation::Fallback { kind, colon, word } => {
                format!(" {}{kind:?}({})", when(*colon, ":"), self.word(word))
            }
            Operation::Trim { suffix, longest, pattern } => {
                let end = if *suffix { "Suffix" } else { "Prefix" };
                format!(" {}{end}({})", when(*longest, "Longest"), self.word(pattern))
            }
            Operation::Replace { place, pattern, replacement } => {
                format!(" Replace{place:?}({}, {})", self.word(pattern), self.word(replacement))
            }
            Operation::Slice { offset, length } => {
                let length = join(length.as_slice(), "", |word| format!(", {}", self.word(word)));
                format!(" Slice({}{length})", self.word(offset))
            }
            Operation::Case { upper, all, pattern } => {
                let case = if *upper { "Upper" } else { "Lower" };
                format!(" {case}{}({})", when(*all, "All"), self.word(pattern))
            }
        };
        let kind = if parameter.braced { "Var" } else { "var" };
        let indirect = when(parameter.indirect, "Indirect ");
        format!("{kind}({indirect}{}{subscript}{operation})", parameter.name)
    }
}
