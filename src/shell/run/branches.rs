//! `if`, `case`, `(( … ))` and `[[ … ]]`.

use crate::shell::builtins::compare;
use crate::shell::dialect::Difference;
use crate::shell::state::{Flow, Opt, State, split_by_status};
use crate::shell::{Attempt, Shell};
use crate::syntax::{ArmEnd, CaseArm, List, Test, Word};
use crate::value::{Pattern, Syntax, Text, Truth};

/// The status of an `if` or a `case` in which nothing ran.
fn succeeding(states: Vec<State>) -> impl Iterator<Item = State> {
    states.into_iter().map(|it| if it.is_running() { it.with_status(Truth::Yes) } else { it })
}

impl Shell<'_, '_> {
    pub(super) fn run_if(
        &mut self,
        branches: &[(List, List)],
        otherwise: Option<&List>,
        mut states: Vec<State>,
    ) -> Vec<State> {
        let mut ends = Vec::new();
        for (condition, body) in branches {
            let taken;
            (taken, states) = split_by_status(self.run_list(condition, states), true);
            ends.append(&mut self.run_list(body, taken));
        }
        match otherwise {
            Some(list) => ends.append(&mut self.run_list(list, states)),
            None => ends.extend(succeeding(states)),
        }
        ends
    }

    pub(super) fn run_case(&mut self, subject: &Word, arms: &[CaseArm]) -> Attempt<Vec<State>> {
        let subject = self.expand_compared(subject)?;
        let (mut testing, mut falling, mut ends) =
            (self.finish(Truth::Yes), Vec::new(), Vec::new());
        for arm in arms {
            for pattern in &arm.patterns {
                let tested = self.explore_each(testing, self.span, |shell| {
                    let matches = shell.matches(&subject, pattern, shell.option(Opt::ExtGlob))?;
                    Ok(shell.finish(matches))
                });
                let (mut matched, others) = split_by_status(tested, true);
                falling.append(&mut matched);
                testing = self.merge(others);
            }
            let mut after = self.run_list(&arm.body, std::mem::take(&mut falling));
            if arm.body.is_empty() {
                after = succeeding(after).collect();
            }
            match arm.end {
                ArmEnd::Break => ends.append(&mut after),
                ArmEnd::FallThrough => falling = after,
                ArmEnd::TestNext => {
                    let doubt = |it: State| it.with_status(Truth::Maybe);
                    ends.extend(after.iter().cloned().map(doubt));
                    testing.append(&mut after);
                }
            }
        }
        ends.append(&mut falling);
        ends.extend(succeeding(testing));
        Ok(ends)
    }

    fn matches(&mut self, subject: &Text, pattern: &Word, extended: Truth) -> Attempt<Truth> {
        let tildes = self.tildes_in(pattern);
        let pattern = self.expand_pattern(pattern, tildes)?;
        let Some(source) = pattern.known() else {
            return Ok(self.may_end_alike(subject, &pattern));
        };
        if source.contains(&b'(') && (extended == Truth::Maybe || self.may(Difference::OwnPatterns))
        {
            return Ok(Truth::Maybe);
        }
        self.spend(subject.len() * source.len() / 1024);
        let read = |ignore_case| {
            let syntax = Syntax { extended: extended == Truth::Yes, ignore_case };
            Pattern::new(source, syntax).matches(subject)
        };
        Ok(match self.option(Opt::NoCaseMatch) {
            Truth::Maybe => read(false).join(read(true)),
            sure => read(sure == Truth::Yes),
        })
    }

    /// Whatever its holes are, a pattern matches only what ends in its own last letters.
    fn may_end_alike(&self, subject: &Text, pattern: &Text) -> Truth {
        let end = pattern.suffix().rsplit(|byte| !byte.is_ascii_alphanumeric()).next();
        let fits = Text::any().plus(end.unwrap_or_default()).equals(subject);
        Truth::Maybe.and(fits.or(self.option(Opt::NoCaseMatch)))
    }

    pub(super) fn run_arithmetic(&mut self, expression: &Word, states: Vec<State>) -> Vec<State> {
        self.explore_each(states, self.span, |shell| {
            let expression = shell.expand_text(expression)?;
            let status = shell.arithmetic_status(&expression);
            Ok(shell.finish(status))
        })
    }

    pub(super) fn test(&mut self, test: &Test) -> Attempt<Truth> {
        Ok(match test {
            Test::Word(word) => !self.expand_compared(word)?.equals(&Text::default()),
            Test::Unary(operator, word) => {
                let operand = self.expand_compared(word)?;
                self.test_one(operator, &operand)
            }
            Test::Binary(left, operator, right) => self.test_two(left, operator, right)?,
            Test::Not(test) => !self.nested(|shell| shell.test(test))?,
            Test::All(tests) => self.test_until(tests, Truth::No)?,
            Test::Any(tests) => self.test_until(tests, Truth::Yes)?,
        })
    }

    /// The tests after one that may give `decisive` may or may not be expanded.
    fn test_until(&mut self, tests: &[Test], decisive: Truth) -> Attempt<Truth> {
        let mut result = !decisive;
        for test in tests {
            if result == Truth::Maybe {
                self.may_leave(Flow::Next, Truth::Maybe);
            }
            match self.nested(|shell| shell.test(test))? {
                truth if truth == decisive => return Ok(decisive),
                truth => result = result.join(truth),
            }
        }
        Ok(result)
    }

    fn test_two(&mut self, left: &Word, operator: &str, right: &Word) -> Attempt<Truth> {
        let left = self.expand_compared(left)?;
        if let "=" | "==" | "!=" = operator {
            let matches = self.matches(&left, right, Truth::Yes)?;
            return Ok(if operator == "!=" { !matches } else { matches });
        }
        if operator == "=~" {
            return self.search(&left, right);
        }
        let right = self.expand_compared(right)?;
        if let "-eq" | "-ne" | "-lt" | "-le" | "-gt" | "-ge" = operator {
            let (left, right) = (self.arithmetic(&left), self.arithmetic(&right));
            return Ok(compare(left, operator, right));
        }
        Ok(Truth::Maybe)
    }
}
