//! `argparse`.
//!
//! A parser is a number. The calls that have built it are in the heap's journal, and a fact says
//! which came last, so that they follow the flow of control.

use std::collections::BTreeMap;

use crate::programs::framework::common::words::is_among;
use crate::programs::languages::scripting::tree::Shape;
use crate::programs::languages::scripting::{Arguments, Atom, Entry, Machine, Members, Value};
use crate::value::{Text, Truth};

pub(super) const METHODS: &str = "add_argument add_argument_group add_mutually_exclusive_group
    add_parser add_subparsers error exit format_help format_usage parse_args print_help print_usage
    set_defaults";

const PARSER_KEYWORDS: &str = "aliases description epilog formatter_class help prog usage";
const ARGUMENT_KEYWORDS: &str =
    "action choices const default dest help metavar nargs required type version";

type Namespace = BTreeMap<String, Value>;

/// What one `add_argument` says.
struct Argument {
    /// None for a positional one.
    flags: Vec<String>,
    dest: String,
    action: String,
    /// How many words it takes, and whether they come as a list.
    least: usize,
    most: usize,
    is_list: bool,
    given: Arguments,
}

#[derive(Default)]
struct Parser {
    arguments: Vec<Argument>,
    defaults: Namespace,
    /// Where the name of a subcommand goes, if there are any.
    command_dest: Option<Value>,
    commands: Vec<(Value, Value)>,
}

impl Argument {
    fn new(given: &Arguments) -> Option<Self> {
        given.fit(usize::MAX, ARGUMENT_KEYWORDS).then_some(())?;
        let names: Vec<&str> = given.positional.iter().map(Value::as_str).collect::<Option<_>>()?;
        let flags: Vec<_> =
            names.iter().filter(|it| it.starts_with('-')).map(|it| it.to_string()).collect();
        let main = names.iter().find(|name| name.starts_with("--")).or(names.first())?;
        let dest = match given.keyword("dest") {
            Some(dest) => dest.as_str()?.into(),
            None if flags.is_empty() => main.to_string(),
            None => main.trim_start_matches('-').replace('-', "_"),
        };

        let action = given.keyword("action").unwrap_or(Value::str("store"));
        let is_switch = action.only()?.is_library("argparse.BooleanOptionalAction");
        let action = if is_switch { "switch" } else { action.as_str()? };
        let nargs = given.keyword("nargs").unwrap_or_else(Value::none);
        let (least, most, is_list) = match (action, nargs.only()?) {
            _ if is_among(action, "count store_const store_false store_true switch version") => {
                (0, 0, false)
            }
            _ if !is_among(action, "append store") => return None,
            (_, Atom::None) => (1, 1, false),
            (_, Atom::Int(count)) => usize::try_from((*count)?).ok().map(|it| (it, it, true))?,
            (_, mark) => match mark.as_str()? {
                "?" => (0, 1, false),
                "*" => (0, usize::MAX, true),
                "+" => (1, usize::MAX, true),
                _ => return None,
            },
        };
        Some(Self {
            flags,
            dest,
            action: action.into(),
            least,
            most,
            is_list,
            given: given.clone(),
        })
    }

    fn setting(&self, name: &str) -> Value {
        self.given.keyword(name).unwrap_or_else(Value::none)
    }
}

impl Machine<'_, '_, '_> {
    pub(super) fn new_parser(&mut self, arguments: &Arguments) -> Value {
        if !arguments.fit(1, PARSER_KEYWORDS) {
            return self.refuse("`ArgumentParser` in this way");
        }
        let id = self.heap.journal.len();
        self.heap.journal.push((None, String::new(), Arguments::default()));
        self.set_fact(&format!("parser {id}"), Value::int(id));
        Value::object("parser", Value::int(id))
    }

    fn last_call(&mut self, parser: &Value) -> Value {
        parser.as_int().map_or_else(Value::data, |id| self.fact(&format!("parser {id}")))
    }

    fn record(&mut self, parser: &Value, name: &str, arguments: Arguments) {
        let last = self.last_call(parser).filter(|atom| *atom != Atom::Unset).map(|last| {
            let Atom::Int(Some(last)) = last else { return Atom::Data };
            self.heap.journal.push((Some(*last as usize), name.into(), arguments.clone()));
            Atom::Int(Some(self.heap.journal.len() as i64 - 1))
        });
        match parser.as_int() {
            Some(id) => self.set_fact(&format!("parser {id}"), last),
            None => drop(self.refuse("a parser that is only known at run time")),
        }
    }

    pub(super) fn parser_method(
        &mut self,
        parser: &Value,
        name: &str,
        arguments: &Arguments,
    ) -> Value {
        match name {
            "error" | "exit" => return self.stop(),
            "parse_args" if arguments.fit(1, "args") => {
                let words = arguments.get(0, "args").unwrap_or_else(Value::none);
                return self.either(words.atoms(), |this, words| this.parse_args(parser, words));
            }
            "add_parser" => {
                let (child, mut names) = (self.new_parser(arguments), arguments.need(0, "name"));
                if let Some(aliases) = arguments.keyword("aliases") {
                    names = names.or(&self.members(&aliases).any());
                }
                let id = child
                    .only()
                    .and_then(|child| child.inside("parser"))
                    .cloned()
                    .unwrap_or_default();
                self.record(parser, name, Arguments::of([names, id]));
                return child;
            }
            "add_argument" | "add_subparsers" | "set_defaults" => {
                self.record(parser, name, arguments.clone())
            }
            "parse_args" => return self.refuse("`parse_args` in this way"),
            _ if !arguments.fit(2, "description file required title") => {
                return self.refuse("a parser in this way");
            }
            _ => {}
        }
        // Groups add to the same parser.
        if name.starts_with("add_") && name != "add_argument" {
            Value::object("parser", parser.clone())
        } else {
            Value::data()
        }
    }

    fn parser_at(&mut self, last: &Atom) -> Option<Parser> {
        let Atom::Int(Some(last)) = last else { return None };
        let journal = &self.heap.journal;
        let calls: Vec<_> =
            std::iter::successors(Some(*last as usize), |&at| journal[at].0).collect();

        let mut parser = Parser::default();
        for (_, name, given) in calls.iter().rev().map(|&at| &journal[at]) {
            match name.as_str() {
                // A positional argument after the subcommand is too odd.
                "add_argument" => parser.arguments.push(
                    Argument::new(given)
                        .filter(|it| !it.flags.is_empty() || parser.command_dest.is_none())?,
                ),
                "add_parser" => parser.commands.push((given.at(0), given.at(1))),
                "add_subparsers"
                    if given.fit(0, "description dest help metavar required title") =>
                {
                    parser.command_dest = Some(given.keyword("dest").unwrap_or_else(Value::none));
                }
                "set_defaults" if !given.is_open => {
                    parser.defaults.extend(
                        given.keywords.iter().map(|(key, it)| (key.to_string(), it.clone())),
                    );
                }
                "" => {}
                _ => return None,
            }
        }
        self.spend(calls.len()).then_some(parser)
    }

    fn parse_args(&mut self, parser: &Value, words: &Atom) -> Value {
        let site = self.heap.site;
        let source = if *words == Atom::None { self.argv() } else { words.clone().into() };
        let members = self.members(&source);
        let given = members.values.iter().skip(usize::from(*words == Atom::None));
        let words: Option<Vec<Text>> = given.map(|word| Some(word.only()?.text())).collect();
        let words = words.filter(|_| members.is_exact);

        let mut namespace = Namespace::new();
        if self.parse_with(parser, words.as_deref(), &mut namespace).is_none() {
            return self.refuse("`argparse` in this way");
        }
        self.heap.site = site;
        self.dict(
            Shape::Instance,
            namespace.iter().map(|(key, it)| Entry::sure(key, it.clone())).collect(),
        )
    }

    /// Without `words`, or where their meaning is not sure, each argument may have any value.
    fn parse_with(
        &mut self,
        parser: &Value,
        words: Option<&[Text]>,
        namespace: &mut Namespace,
    ) -> Option<()> {
        let last = self.last_call(parser).filter(|atom| *atom != Atom::Unset);
        let parser = self.parser_at(last.only()?)?;
        let mut own = parser.defaults.clone();
        for argument in &parser.arguments {
            let default = self.default_of(argument, parser.defaults.get(&argument.dest));
            let earlier = own.entry(argument.dest.clone()).or_default();
            *earlier = earlier.or(&default);
        }
        if let Some(dest) = parser.command_dest.as_ref().and_then(Value::as_str) {
            own.entry(dest.into()).or_insert_with(Value::none);
        }

        let mut parsed = own.clone();
        if words.and_then(|words| self.read_words(&parser, words, &mut parsed)).is_some() {
            namespace.append(&mut parsed);
            return Some(());
        }

        for argument in &parser.arguments {
            let converted = self.converted(argument, Value::data());
            self.escape(&converted.or(&argument.setting("const")).or(&argument.setting("default")));
            own.entry(argument.dest.clone()).and_modify(|value| *value = value.or(&Value::data()));
        }
        if let Some(dest) = parser.command_dest.as_ref().and_then(Value::as_str) {
            own.insert(dest.into(), Value::data());
        }
        for (_, child) in &parser.commands {
            let mut inner = Namespace::new();
            self.nested(|this| this.parse_with(child, None, &mut inner))?;
            for (key, value) in inner {
                let all = own.entry(key).or_default();
                *all = all.or(&value);
            }
        }
        namespace.append(&mut own);
        Some(())
    }

    fn default_of(&mut self, argument: &Argument, of_parser: Option<&Value>) -> Value {
        let usual = match argument.action.as_str() {
            "store_true" => Truth::No.into(),
            "store_false" => Truth::Yes.into(),
            _ if argument.flags.is_empty() && argument.is_list => self.list_of([]),
            _ => Value::none(),
        };
        let default = argument.given.keyword("default").or(of_parser.cloned()).unwrap_or(usual);
        default.or(&of_parser.cloned().unwrap_or_default()).flat_map(|atom| match atom {
            Atom::Str(_) | Atom::Data => self.converted(argument, atom.clone().into()),
            other => other.clone().into(),
        })
    }

    fn converted(&mut self, argument: &Argument, word: Value) -> Value {
        match argument.given.keyword("type") {
            Some(convert) => self.call_back(&convert, [word]),
            None => word,
        }
    }

    fn read_words(
        &mut self,
        parser: &Parser,
        mut words: &[Text],
        namespace: &mut Namespace,
    ) -> Option<()> {
        let positionals: Vec<_> =
            parser.arguments.iter().filter(|it| it.flags.is_empty()).collect();
        let (mut operands, mut runs) = (Vec::new(), 0);
        let before_command = positionals.iter().map(|it| it.most).fold(0, usize::saturating_add);

        while let Some((word, rest)) = words.split_first() {
            let count = words.iter().take_while(|word| !word.may_start_with_dash()).count();
            if count == 0 {
                words = self.read_option(parser, word.as_str()?, rest, namespace)?;
            } else if parser.command_dest.is_some() && operands.len() == before_command {
                break;
            } else {
                let count = if parser.command_dest.is_some() { 1 } else { count };
                operands.extend_from_slice(&words[..count]);
                (words, runs) = (&words[count..], runs + 1);
            }
        }

        // Versions differ in how they share out operands that options stand between.
        let is_fixed = positionals.iter().all(|argument| argument.least == argument.most);
        if !is_fixed && (runs > 1 || parser.command_dest.is_some()) {
            return None;
        }
        let mut operands = &operands[..];
        for (at, argument) in positionals.iter().enumerate() {
            let needed_later =
                positionals[at + 1..].iter().map(|it| it.least).fold(0, usize::saturating_add);
            let count = operands.len().checked_sub(needed_later)?.min(argument.most);
            let (own, rest) = operands.split_at(count);
            (count >= argument.least).then_some(())?;
            if count > 0 {
                self.take_words(argument, own, namespace);
            }
            operands = rest;
        }
        operands.is_empty().then_some(())?;

        let Some((command, rest)) = words.split_first() else { return Some(()) };
        let name = Atom::str(command.as_str()?);
        let (_, child) = parser.commands.iter().find(|(names, _)| names.has(&name))?;
        if let Some(dest) = parser.command_dest.as_ref()?.as_str() {
            namespace.insert(dest.into(), name.into());
        }
        self.nested(|this| this.parse_with(child, Some(rest), namespace))
    }

    /// Gives the words that are left.
    fn read_option<'w>(
        &mut self,
        parser: &Parser,
        word: &str,
        rest: &'w [Text],
        namespace: &mut Namespace,
    ) -> Option<&'w [Text]> {
        let (flag, attached) =
            word.split_once('=').map_or((word, None), |(flag, it)| (flag, Some(it)));
        let named =
            |flag: &str| parser.arguments.iter().find(|it| it.flags.iter().any(|own| own == flag));
        let Some(argument) = named(flag) else {
            if word == "--help" {
                self.stop();
                return Some(&[]);
            }
            if let Some((first, more)) =
                word.split_at_checked(2).filter(|_| !word.starts_with("--"))
            {
                // A longer option with one dash might be meant.
                let mut flags = parser.arguments.iter().flat_map(|argument| &argument.flags);
                let is_plain = flags.all(|flag| flag.len() == 2 || flag.starts_with("--"));
                let argument =
                    named(first).filter(|_| is_plain && !more.is_empty() && attached.is_none())?;
                if argument.most > 0 {
                    (argument.least <= 1)
                        .then(|| self.take_words(argument, &[more.into()], namespace))?;
                    return Some(rest);
                }
                self.take_words(argument, &[], namespace);
                return self
                    .nested(|this| this.read_option(parser, &format!("-{more}"), rest, namespace));
            }
            let negated = named(&format!("--{}", word.strip_prefix("--no-")?))
                .filter(|it| it.action == "switch")?;
            namespace.insert(negated.dest.clone(), Truth::No.into());
            return Some(rest);
        };

        if let Some(attached) = attached {
            (argument.least <= 1 && argument.most >= 1).then_some(())?;
            self.take_words(argument, &[attached.into()], namespace);
            return Some(rest);
        }
        let count =
            rest.iter().take(argument.most).take_while(|word| !word.may_start_with_dash()).count();
        (count >= argument.least).then_some(())?;
        self.take_words(argument, &rest[..count], namespace);
        Some(&rest[count..])
    }

    fn take_words(&mut self, argument: &Argument, words: &[Text], namespace: &mut Namespace) {
        let values: Vec<_> =
            words.iter().map(|word| self.converted(argument, Value::str(word))).collect();
        let value = match argument.action.as_str() {
            "store_true" | "switch" => Truth::Yes.into(),
            "store_false" => Truth::No.into(),
            "count" => Atom::Int(None).into(),
            _ if argument.is_list => self.list_of(values),
            _ => match values.into_iter().next() {
                Some(value) => value,
                None if argument.most == 0 => argument.setting("const"),
                None => argument.setting("const").flat_map(|atom| match atom {
                    Atom::Str(_) | Atom::Data => self.converted(argument, atom.clone().into()),
                    other => other.clone().into(),
                }),
            },
        };

        let own = namespace.entry(argument.dest.clone()).or_default();
        if argument.action != "append" {
            *own = value;
            return;
        }
        let mut all = if own.is_none() { Members::exact(Vec::new()) } else { self.members(own) };
        all.is_exact &= own.only().is_some();
        all.values.push(value);
        *own = self.container(Shape::List, all);
    }
}
