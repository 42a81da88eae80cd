//! The inside of `[[ … ]]`, which has its own operators.

use super::Lexer;
use super::word::Context;
use crate::syntax::{Parsed, Spelling, Test, Word};

const UNARY_LETTERS: &[u8] = b"abcdefghknoprstuvwxzGLNORS";

const BINARY_WORDS: [&str; 13] =
    ["==", "=", "!=", "=~", "-eq", "-ne", "-lt", "-le", "-gt", "-ge", "-nt", "-ot", "-ef"];

impl Lexer<'_> {
    /// Reads what follows `[[`.
    pub(super) fn conditional(&mut self) -> Parsed<Test> {
        let start = self.position;
        let test = self.any_test()?;

        let has_lines = self.text[start..self.position].contains(&b'\n');
        if has_lines || !is_one_command(&test) {
            self.note(Spelling::CompoundTest, start);
        }

        if self.eat_word("]]") { Ok(test) } else { Err(self.unexpected("`]]`")) }
    }

    fn any_test(&mut self) -> Parsed<Test> {
        self.joined_tests(b'|', |lexer| lexer.joined_tests(b'&', Self::term, Test::All), Test::Any)
    }

    /// Tests with a doubled `operator` between them.
    fn joined_tests(
        &mut self,
        operator: u8,
        read: fn(&mut Self) -> Parsed<Test>,
        join: fn(Vec<Test>) -> Test,
    ) -> Parsed<Test> {
        let mut tests = Vec::new();
        loop {
            let test = read(self)?;
            self.skip_blanks();
            let more = self.eat_pair(operator, operator);
            if !more && tests.is_empty() {
                return Ok(test);
            }
            tests.push(test);
            if !more {
                return Ok(join(tests));
            }
        }
    }

    fn term(&mut self) -> Parsed<Test> {
        self.skip_lines()?;
        if self.eat_negation() {
            return Ok(Test::Not(Box::new(self.nested(Self::term)?)));
        }
        let test = if self.eat(b'(') {
            self.note(Spelling::CompoundTest, self.position - 1);
            let test = self.nested(Self::any_test)?;
            if !self.eat(b')') {
                return Err(self.unexpected("`)`"));
            }
            test
        } else {
            match self.comparison()? {
                // After a lone word bash looks for an operator, and a newline is none.
                word @ Test::Word(_) => return Ok(word),
                test => test,
            }
        };
        self.skip_lines()?;
        Ok(test)
    }

    fn comparison(&mut self) -> Parsed<Test> {
        let left = self.operand(Context::Word)?;
        if let Some(&[b'-', letter]) = left.as_bare()
            && UNARY_LETTERS.contains(&letter)
        {
            let operator = format!("-{}", char::from(letter));
            return Ok(Test::Unary(operator, self.operand(Context::Word)?));
        }
        let Some(operator) = self.binary_operator() else { return Ok(Test::Word(left)) };
        let right = self.operand(if operator == "=~" { Context::Regex } else { Context::Word })?;
        Ok(Test::Binary(left, operator.to_owned(), right))
    }

    fn binary_operator(&mut self) -> Option<&'static str> {
        if self.at_word() {
            BINARY_WORDS.into_iter().find(|operator| self.eat_word(operator))
        } else if self.eat(b'<') {
            Some("<")
        } else {
            self.eat(b'>').then_some(">")
        }
    }

    fn operand(&mut self, context: Context) -> Parsed<Word> {
        self.skip_blanks();
        let start = self.position;
        let word = self.word_in(context)?;
        if word.parts.is_empty() || word.as_bare() == Some(b"]]") {
            self.position = start;
            return Err(self.unexpected("an operand"));
        }
        Ok(word)
    }
}

/// Whether its operators are mere words outside `[[ … ]]`.
fn is_one_command(test: &Test) -> bool {
    match test {
        Test::Word(_) | Test::Unary(..) => true,
        Test::Binary(_, operator, _) => !matches!(operator.as_str(), "<" | ">" | "=~"),
        Test::Not(inner) => is_one_command(inner),
        Test::All(_) | Test::Any(_) => false,
    }
}
