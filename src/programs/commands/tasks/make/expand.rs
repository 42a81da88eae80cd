//! References to variables, and the functions that steer expansion.

use std::collections::BTreeSet;

use super::lines::{closing_bracket, from, is_space, trim};
use super::{Make, builtin, functions, words};
use crate::programs::Outcome;
use crate::programs::commands::tasks::files::not_followed;
use crate::programs::commands::tasks::script::is_plain;
use crate::programs::framework::common::words::is_among;
use crate::value::{Hole, Item, Text, Truth};
use crate::work;

impl Make<'_, '_, '_> {
    pub(super) fn expand(&mut self, text: &Text) -> Outcome<Text> {
        let may_hold_reference = text.holes().any(|hole| match hole {
            Hole::Records { items, .. } => items.iter().any(|item| item.outline().contains(&b'$')),
            hole => !hole.is_tame(),
        });
        if may_hold_reference {
            self.refuse_value("text that is expanded");
        }
        if !text.outline().contains(&b'$') {
            return Ok(text.clone());
        }
        self.deeper(|make| make.expand_references(text))
    }

    fn expand_references(&mut self, text: &Text) -> Outcome<Text> {
        let (bytes, mut expanded, mut start) = (text.outline(), Text::default(), 0);
        while let Some(dollar) = memchr::memchr(b'$', &bytes[start..]).map(|at| start + at)
            && work::afford(4 * work::LOOKUP)
        {
            expanded.push_text(&text.slice(start..dollar));
            start = (dollar + 2).min(bytes.len());

            expanded.push_text(&match bytes.get(dollar + 1) {
                None | Some(b'$') => "$".into(),
                Some(&opener @ (b'(' | b'{')) => {
                    let end = closing_bracket(bytes, dollar + 1)
                        .ok_or_else(|| not_followed(self.call, "an unclosed reference"))?;
                    start = end + 1;
                    self.bracketed(&text.slice(dollar + 2..end), opener)?
                }
                // A name of one byte, which may be half a letter.
                Some(128..) if text.known().is_some() => Text::default(),
                Some(_) => self.reference(&text.slice(dollar + 1..dollar + 2))?,
            });
        }
        Ok(expanded.plus(from(text, start)))
    }

    fn bracketed(&mut self, inside: &Text, opener: u8) -> Outcome<Text> {
        let bytes = inside.outline();
        let name_end = bytes.iter().position(|byte| !byte.is_ascii_lowercase() && *byte != b'-');
        if let Some(end) = name_end.filter(|&end| is_space(&bytes[end]))
            && let Some((name, most)) = functions::find(&bytes[..end])
        {
            let start = end + bytes[end..].iter().take_while(|byte| is_space(byte)).count();
            return self.function(name, &split_arguments(&from(inside, start), opener, most));
        }

        let inside = self.expand(inside)?;
        let bytes = inside.outline();
        let colon = bytes.iter().position(|&byte| byte == b':');
        let equals = colon
            .and_then(|colon| Some(colon + bytes[colon..].iter().position(|&byte| byte == b'=')?));
        let Some((colon, equals)) = colon.zip(equals) else { return self.reference(&inside) };

        // `$(name:.c=.o)`
        let value = self.reference(&inside.slice(0..colon))?;
        let (pattern, replacement) = (inside.slice(colon + 1..equals), from(&inside, equals + 1));
        let start = Text::from(if words::percent_in(&pattern).is_some() { "" } else { "%" });
        Ok(words::substituted(&start.plus(pattern), &start.plus(replacement), &value))
    }

    fn reference(&mut self, name: &Text) -> Outcome<Text> {
        match self.known_name(name)? {
            Some(name) => self.value(&name),
            None => Ok(Text::default()),
        }
    }

    /// For a name with holes, each variable that it may be gets a run, and so does `None`.
    pub(super) fn known_name(&mut self, name: &Text) -> Outcome<Option<String>> {
        if let Some(known) = name.as_str() {
            return Ok(Some(known.to_owned()));
        }
        if !name.is_tame() {
            self.refuse_value("the name of a variable");
            return Ok(None);
        }

        let mut all: BTreeSet<String> = self.call.env_names().into_iter().collect();
        all.extend(self.all_scopes().flat_map(|scope| scope.keys().cloned()));
        all.extend(self.locals.iter().map(|(name, _)| name.clone()));
        all.extend(builtin::variable_names().map(str::to_owned));
        all.retain(|other| name.equals(&other.as_str().into()).is_possible());

        let index = self.choose(all.len() + 1)?;
        Ok(all.into_iter().nth(index))
    }

    /// `args` are as they are written.
    fn function(&mut self, name: &str, args: &[Text]) -> Outcome<Text> {
        let nothing = Text::default();
        let arg = |index: usize| args.get(index).unwrap_or(&nothing);

        match name {
            "if" => {
                let condition = self.expand(&trim(arg(0)))?;
                let is_empty = self.decide(words::is_empty(&condition))?;
                self.expand(arg(1 + usize::from(is_empty)))
            }
            "or" | "and" => {
                let mut last = Text::default();
                for arg in args {
                    last = self.expand(&trim(arg))?;
                    let is_empty = self.decide(words::is_empty(&last))?;
                    if is_empty {
                        last = Text::default();
                    }
                    if is_empty == (name == "and") {
                        break;
                    }
                }
                Ok(last)
            }
            "foreach" => self.for_each(arg(0), arg(1), arg(2)),
            _ => {
                let values: Vec<Text> =
                    args.iter().map(|arg| self.expand(arg)).collect::<Outcome<_>>()?;
                if name == "call" { self.call_variable(&values) } else { self.apply(name, &values) }
            }
        }
    }

    fn for_each(&mut self, name: &Text, list: &Text, body: &Text) -> Outcome<Text> {
        let name = self.variable_name(name)?.unwrap_or_default();
        let mut results = Vec::new();
        for item in words::words(&self.expand(list)?) {
            let evaluations = self.progress.evaluations;
            self.locals.push((name.clone(), item.text));
            let text = self.deeper(|make| make.expand(body));
            self.locals.pop();
            let text = text?;

            // Plain words can be left out or put in another order. Code and definitions cannot.
            let is_list = words::words(&text).iter().all(|word| is_plain(&word.text));
            if item.loose && (self.progress.evaluations != evaluations || !is_list) {
                self.refuse_value("the list of a foreach");
            }
            results.push(Item { text, loose: item.loose && is_list });
        }
        Ok(words::joined(results))
    }

    fn call_variable(&mut self, values: &[Text]) -> Outcome<Text> {
        let Some((name, args)) = values.split_first() else { return Ok(Text::default()) };
        let Some(name) = self.known_name(&trim(name))? else { return Ok(Text::default()) };
        if let Some((function, _)) = functions::find(name.as_bytes()) {
            return match is_among(function, "and call foreach if or") {
                true => Err(not_followed(self.call, format_args!("$(call {function})"))),
                false => self.apply(function, args),
            };
        }

        // The arguments of an outer call do not show through.
        let outer = self.locals.len();
        let most = self
            .locals
            .iter()
            .filter_map(|(name, _)| name.parse().ok())
            .fold(args.len(), usize::max);
        self.locals.push(("0".to_owned(), name.as_str().into()));
        for number in 1..=most.min(outer + args.len()) {
            self.locals
                .push((number.to_string(), args.get(number - 1).cloned().unwrap_or_default()));
        }

        let value = self.value(&name);
        self.locals.truncate(outer);
        value
    }

    /// Whether `ifdef` holds.
    pub(super) fn is_defined(&mut self, name: &Text) -> Outcome<Truth> {
        let name = trim(&self.expand(name)?);
        let variable = self.known_name(&name)?.and_then(|name| self.definition(&name));
        Ok(variable.map_or(Truth::No, |variable| !words::is_empty(&variable.value)))
    }
}

/// Cuts at the commas outside brackets of the call's own kind. The last argument takes the rest.
fn split_arguments(text: &Text, opener: u8, most: usize) -> Vec<Text> {
    let bytes = text.outline();
    let (mut args, mut start, mut at) = (Vec::new(), 0, 0);
    while at < bytes.len() && args.len() + 1 < most {
        if bytes[at] == opener {
            at = closing_bracket(bytes, at).unwrap_or(bytes.len());
        } else if bytes[at] == b',' {
            args.push(text.slice(start..at));
            start = at + 1;
        }
        at += 1;
    }
    args.push(from(text, start));
    args
}
