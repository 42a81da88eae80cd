//! From `find`'s arguments to a [`Search`].

use super::batches::substitute;
use super::expression::{Action, Command, Expression, Links, Search};
use super::format::printf;
use super::primaries::{self, may_be, may_be_syntax, may_take_arguments, may_write};
use crate::limits::{MAX_LOOSE_VALUES, MAX_SYNTAX_NESTING};
use crate::programs::{Call, Outcome, Stop};
use crate::value::{Arg, Text, Truth};
use crate::view::Kinds;

/// Also creates the files of `-fprint` and its kin, which `find` opens as it reads its arguments.
/// [`Stop::Done`] means that it refuses them, and so does nothing else.
pub(super) fn parse(call: &mut Call) -> Outcome<Search> {
    let rest = call.args;
    let is_evaluated = rest.iter().any(may_write) || call.wants_output();
    let search = Search::default();
    let after_follow = rest.iter().rev().position(|arg| arg.is("-follow"));
    let mut parser =
        Parser { call, rest, search, flavor: None, is_evaluated, has_action: false, after_follow };
    parser.leading_options()?;
    parser.starts();
    let mut expression = Expression::default();
    if !parser.rest.is_empty() {
        expression = parser.sequence(0)?;
    }
    if !parser.rest.is_empty() {
        return Err(parser.unclear());
    }
    if !parser.has_action {
        expression = Expression::All(vec![expression, parser.print("%p\\n".into())]);
    }
    Ok(Search { expression, ..parser.search })
}

struct Parser<'p, 'a, 'c> {
    call: &'p mut Call<'a, 'c>,
    rest: &'a [Arg],
    search: Search,
    /// The dialect of regular expressions, if one was named.
    flavor: Option<String>,
    /// Whether the tests can matter.
    is_evaluated: bool,
    has_action: bool,
    /// How many arguments come after the last `-follow`.
    after_follow: Option<usize>,
}

impl<'a> Parser<'_, 'a, '_> {
    fn peek(&self) -> Option<&'a str> {
        self.rest.first().filter(|arg| !arg.loose)?.as_str()
    }

    fn advance(&mut self, count: usize) {
        self.rest = self.rest.get(count..).unwrap_or_default();
    }

    fn eat(&mut self, words: &[&str]) -> bool {
        let is_next = self.peek().is_some_and(|word| words.contains(&word));
        self.advance(is_next.into());
        is_next
    }

    /// For arguments that cannot be followed. They do no harm if none can be an action that writes.
    fn unclear(&self) -> Stop {
        let args = self.call.args;
        if !args.iter().any(may_write) {
            Stop::Done
        } else if args.iter().all(|arg| arg.known().is_some() && !arg.loose) {
            Stop::program("find: the expression is malformed")
        } else {
            Stop::value(
                "find gets an argument that is only known at run time, and may be an action",
            )
        }
    }

    fn leading_options(&mut self) -> Outcome {
        while let Some(letters) = self.peek().and_then(|word| word.strip_prefix('-')) {
            let is_bundle =
                !letters.is_empty() && letters.chars().all(|it| "HLPEXdsx".contains(it));
            if !(is_bundle || ["-", "D", "f"].contains(&letters) || letters.starts_with('O')) {
                break;
            }
            self.advance(1);
            for letter in letters.chars() {
                match letter {
                    'H' => self.search.links = Links::Starts,
                    'L' => self.search.links = Links::All,
                    'P' => self.search.links = Links::None,
                    'E' => self.flavor = Some("bsd-extended".into()),
                    'd' => self.search.ignores_prune = true,
                    'x' | 'X' => self.search.may_skip = true,
                    'D' => _ = self.value()?,
                    'f' => {
                        let start = self.value()?;
                        self.search.starts.push(start);
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }

    fn starts(&mut self) {
        let is_start = |arg: &&Arg| !may_be_syntax(arg) || arg.is(")") || arg.is(",");
        let given: Vec<&Arg> = self.rest.iter().take_while(is_start).collect();
        self.advance(given.len());
        if given.iter().all(|arg| arg.loose) && self.search.starts.is_empty() {
            self.search.starts.push(".".into());
        }
        self.search.may_skip |= given.iter().any(|arg| arg.loose);
        self.search.starts.extend(given.into_iter().map(Text::from));

        // Older versions on macOS keep a slash at the end, and add their own.
        let has_slash = |start: &Text| start.len() > 1 && start.ends_with("/");
        let may_double = self.is_evaluated && self.search.starts.iter().any(has_slash);
        if may_double && self.call.is_bsd() && self.call.either() {
            for start in self.search.starts.iter_mut().filter(|start| has_slash(start)) {
                start.push_bytes("/");
            }
        }
    }

    fn sequence(&mut self, depth: usize) -> Outcome<Expression> {
        let mut parts = vec![self.alternatives(depth)?];
        while self.eat(&[","]) {
            parts.push(self.alternatives(depth)?);
        }
        Ok(Expression::Sequence(parts))
    }

    fn alternatives(&mut self, depth: usize) -> Outcome<Expression> {
        let mut parts = vec![self.conjunction(depth)?];
        while self.eat(&["-o", "-or"]) {
            parts.push(self.conjunction(depth)?);
        }
        Ok(Expression::Any(parts))
    }

    fn conjunction(&mut self, depth: usize) -> Outcome<Expression> {
        let mut parts = vec![self.term(depth)?];
        while !self.rest.is_empty() && !matches!(self.peek(), Some("-o" | "-or" | "," | ")")) {
            self.eat(&["-a", "-and"]);
            parts.push(self.term(depth)?);
        }
        Ok(Expression::All(parts))
    }

    fn term(&mut self, depth: usize) -> Outcome<Expression> {
        if depth > MAX_SYNTAX_NESTING {
            return Err(self.unclear());
        }
        if self.eat(&["!", "-not"]) {
            return Ok(Expression::Not(self.term(depth + 1)?.into()));
        }
        if self.eat(&["("]) {
            let inner = self.sequence(depth + 1)?;
            return if self.eat(&[")"]) { Ok(inner) } else { Err(self.unclear()) };
        }
        match (self.rest.first(), self.peek()) {
            (Some(stray), _) if !stray.loose && !may_be_syntax(stray) => Err(Stop::Done),
            (_, None | Some("-o" | "-or" | "-a" | "-and" | "," | ")")) => Err(self.unclear()),
            (_, Some(word)) => {
                self.advance(1);
                self.primary(word)
            }
        }
    }

    /// The next argument. Of a run of loose ones, more than one would be refused.
    fn value(&mut self) -> Outcome<Text> {
        let (run, after) = self.rest.split_at(self.rest.iter().take_while(|it| it.loose).count());
        if run.iter().any(may_be_syntax) {
            return Err(self.unclear());
        }
        self.rest = after;
        if !run.is_empty() && self.call.either() {
            let is_few = run.len() <= MAX_LOOSE_VALUES;
            return Ok(if is_few {
                (&run[self.call.choose(run.len())]).into()
            } else {
                Text::any()
            });
        }
        self.advance(1);
        after.first().map(Text::from).ok_or(Stop::Done)
    }

    fn primary(&mut self, word: &str) -> Outcome<Expression> {
        let search = &mut self.search;
        match word {
            "-exec" | "-execdir" | "-ok" | "-okdir" => return self.command(word),
            "-delete" => {
                (search.ignores_prune, self.has_action) = (true, true);
                return Ok(search.add_action(Action::Delete, Truth::Maybe));
            }
            "-fprint" | "-fprint0" | "-fls" | "-fprintf" => self.print_to_file(word)?,
            "-print" => return Ok(self.print("%p\\n".into())),
            "-print0" => return Ok(self.print("%p\\0".into())),
            "-ls" => return Ok(self.print(Text::any())),
            "-prune" => return Ok(Expression::Prune),
            "-false" => return Ok(Expression::Constant(Truth::No)),
            "-empty" => {
                search.looks_inside = true;
                return Ok(Expression::Empty);
            }
            // BSD's `-depth 2` is a test.
            "-depth" | "-d" if self.rest.first().is_some_and(is_count) => {
                self.advance(1);
                return Ok(Expression::MAYBE);
            }
            "-depth" | "-d" => search.ignores_prune = true,
            "-follow" => search.links = Links::All,
            "-quit" | "-xdev" | "-mount" => search.may_skip = true,
            "-help" | "--help" | "-version" | "--version" => return Err(Stop::Done),
            "-true" | "-daystart" | "-noleaf" | "-warn" | "-nowarn" => {}
            _ if primaries::is_plain(word) => return Ok(Expression::MAYBE),
            _ if primaries::takes_value(word) => {
                let value = self.value()?;
                return self.with_value(word, value);
            }
            _ => return Err(Stop::program(format!("find: the primary {word} is not known"))),
        }
        Ok(Expression::default())
    }

    fn with_value(&mut self, word: &str, value: Text) -> Outcome<Expression> {
        let ignore_case = word.starts_with("-i");
        // Before `-follow`, a test may or may not see the link.
        let follows_later = self.after_follow.is_some_and(|count| self.rest.len() > count);
        let number = value.as_str().and_then(|digits| digits.parse().ok());
        let search = &mut self.search;
        match (word, value.known().filter(|_| self.is_evaluated)) {
            ("-printf", _) => return Ok(self.print(value)),
            ("-maxdepth", _) => {
                search.max_depth = number;
                search.may_skip |= number.is_none();
            }
            ("-mindepth", _) => {
                search.min_depth = number.unwrap_or(0);
                search.may_skip |= number.is_none();
                search.ignores_prune |= number.is_none();
            }
            ("-regextype", _) => self.flavor = Some(value.to_string()),
            ("-files0-from", _) => {
                let list =
                    if value.is("-") { Some(self.call.stdin()) } else { self.call.read(&value) };
                search.starts =
                    list.unwrap_or_default().records(0).into_iter().map(|it| it.text).collect();
                search.may_skip = true;
            }
            ("-name" | "-iname", Some(source)) => {
                return Ok(Expression::Name(primaries::pattern(source, ignore_case)));
            }
            ("-path" | "-ipath" | "-wholename" | "-iwholename", Some(source)) => {
                return Ok(Expression::Path(primaries::pattern(source, ignore_case)));
            }
            ("-regex" | "-iregex", Some(source)) => {
                let flavor = match &self.flavor {
                    Some(flavor) => flavor,
                    None if self.call.is_bsd() => "bsd-basic",
                    None => "emacs",
                };
                return Ok(
                    primaries::regex(source, flavor, ignore_case).unwrap_or(Expression::MAYBE)
                );
            }
            ("-size", Some(source)) => {
                search.looks_inside = true;
                return Ok(primaries::size(source).unwrap_or(Expression::MAYBE));
            }
            ("-xtype", Some(letters)) if search.links == Links::None && !follows_later => {
                search.looks_inside = true;
                return Ok(Expression::TargetKind(primaries::kinds(letters)));
            }
            ("-lname" | "-ilname", _) if !follows_later => {
                return Ok(Expression::All(vec![Expression::Kind(Kinds::LINK), Expression::MAYBE]));
            }
            ("-type", Some(letters)) if !follows_later => {
                // BSD's looks only at the first letter, so `-type file` works there.
                let is_cut = letters.len() > 1 && self.call.is_bsds_own();
                let letters = if is_cut { &letters[..1] } else { letters };
                return Ok(Expression::Kind(primaries::kinds(letters)));
            }
            _ => return Ok(Expression::MAYBE),
        }
        Ok(Expression::default())
    }

    fn print(&mut self, format: Text) -> Expression {
        self.has_action = true;
        self.search.add_action(Action::Print(format, printf), Truth::Yes)
    }

    fn print_to_file(&mut self, word: &str) -> Outcome {
        if self.rest.iter().take(2).any(|arg| arg.loose) {
            return Err(self.unclear());
        }
        let file = self.value()?;
        self.call.write(&file);
        if word == "-fprintf" {
            self.value()?;
        }
        self.has_action = true;
        if file.starts_with("/dev/") {
            self.call.print(Text::any());
        }
        Ok(())
    }

    fn command(&mut self, word: &str) -> Outcome<Expression> {
        let (rest, asks) = (self.rest, word.starts_with("-ok"));
        // BSD's looks only at the first character of the word that ends the command.
        let is_longer = |arg: &Arg| arg.len() > 1 && (arg.starts_with(";") || arg.starts_with("+"));
        let is_lax = rest.iter().any(is_longer) && self.call.is_bsd();
        let is_end =
            |at: usize, mark: &str| rest[at].is(mark) || is_lax && rest[at].starts_with(mark);
        let is_batch_end = |at: usize| !asks && at > 0 && is_end(at, "+") && rest[at - 1].is("{}");
        let end = (0..rest.len()).find(|&at| is_end(at, ";") || is_batch_end(at));

        // An argument that ends the command early leaves its real end astray, and `find` refuses
        // that, unless a primary takes it for a value.
        let may_end = |arg: &Arg| (arg.loose || arg.known().is_none()) && may_be(arg, ";");
        let Some(end) = end else {
            let is_known = rest.iter().all(|arg| arg.known().is_some());
            return Err(if is_known { Stop::Done } else { self.unclear() });
        };
        let argv = &rest[..end];
        let mut doubtful = argv.iter().skip_while(|arg| !may_end(arg)).enumerate();
        if rest[end].loose
            || doubtful.any(|(at, it)| (at > 0 || it.loose) && may_take_arguments(it))
        {
            return Err(self.unclear());
        }
        if asks {
            self.call.stdin();
        }
        self.advance(end + 1);
        self.has_action = true;
        let batch_at = is_batch_end(end).then(|| end - 1);
        let command = Command {
            argv: argv.to_vec(),
            fill: |template, entry| substitute(template, b"{}", &entry.path),
            batch_at,
            in_directory: word.ends_with("dir"),
        };
        let value = if batch_at.is_some() { Truth::Yes } else { Truth::Maybe };
        Ok(self.search.add_action(Action::Run(command), value))
    }
}

fn is_count(arg: &Arg) -> bool {
    !arg.loose && arg.strip_prefix("+").unwrap_or_else(|| arg.into()).is_number()
}
