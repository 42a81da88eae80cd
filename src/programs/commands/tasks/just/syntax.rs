//! The parser of justfiles. It gives `None` for whatever it does not know.

mod expressions;

use super::tree::{Attribute, Dependency, Expression, Item, Parameter, Recipe};

pub(super) fn parse(source: &str) -> Option<Vec<Item>> {
    let mut parser = Parser { rest: source, open: 0, depth: 0 };
    let (mut items, mut attributes) = (Vec::new(), Vec::new());

    while !parser.rest.is_empty() {
        if parser.line_end().is_some() {
            continue;
        }
        if parser.rest.starts_with([' ', '\t']) {
            return None;
        }
        if parser.take("[") {
            attributes.extend(parser.list("]", Parser::attribute)?);
        } else {
            items.push(parser.item(std::mem::take(&mut attributes))?);
        }
    }
    Some(items)
}

#[derive(Clone, Copy)]
pub(super) struct Parser<'s> {
    rest: &'s str,
    /// How many brackets are open. Inside them, a line may end anywhere.
    open: usize,
    depth: usize,
}

impl<'s> Parser<'s> {
    fn skip_blanks(&mut self) {
        loop {
            self.rest = self.rest.trim_start_matches(|letter| {
                " \t".contains(letter) || self.open > 0 && "\r\n".contains(letter)
            });
            match ["\\\n", "\\\r\n"]
                .into_iter()
                .find_map(|continued| self.rest.strip_prefix(continued))
            {
                Some(rest) => self.rest = rest,
                None => return,
            }
        }
    }

    fn sees(&self, token: &str) -> bool {
        let mut ahead = *self;
        ahead.take(token)
    }

    fn take(&mut self, token: &str) -> bool {
        self.attempt(|parser| {
            parser.skip_blanks();
            parser.rest = parser.rest.strip_prefix(token)?;
            Some(())
        })
        .is_some()
    }

    fn expect(&mut self, token: &str) -> Option<()> {
        self.take(token).then_some(())
    }

    /// Reads nothing if `read` fails.
    fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        let found = read(&mut ahead)?;
        *self = ahead;
        Some(found)
    }

    fn line_end(&mut self) -> Option<()> {
        let start = self.rest.trim_start_matches([' ', '\t']);
        let ends = start.is_empty() || start.starts_with(['#', '\n']) || start.starts_with("\r\n");
        ends.then(|| self.rest = start.split_once('\n').map_or("", |(_, rest)| rest))
    }

    fn name(&mut self) -> Option<&'s str> {
        self.attempt(|parser| {
            parser.skip_blanks();
            let end = parser
                .rest
                .find(|letter: char| !letter.is_ascii_alphanumeric() && !"_-".contains(letter));
            let (name, rest) = parser.rest.split_at(end.unwrap_or(parser.rest.len()));
            parser.rest = rest;
            name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
                .then_some(name)
        })
    }

    fn keyword(&mut self, keyword: &str) -> bool {
        self.attempt(|parser| parser.name().filter(|name| *name == keyword)).is_some()
    }

    /// What stands between commas, after an opening bracket.
    fn list<T>(
        &mut self,
        close: &str,
        mut read: impl FnMut(&mut Self) -> Option<T>,
    ) -> Option<Vec<T>> {
        let mut all = Vec::new();
        self.open += 1;
        while !self.take(close) {
            all.push(read(self)?);
            (self.take(",") || self.sees(close)).then_some(())?;
        }
        self.open -= 1;
        Some(all)
    }

    fn attribute(&mut self) -> Option<Attribute> {
        let name = self.name()?.to_owned();
        let values = match () {
            () if self.take(":") => vec![self.string()?],
            () if self.take("(") => self.list(")", Self::string)?,
            () => Vec::new(),
        };
        Some(Attribute { name, values })
    }

    fn item(&mut self, attributes: Vec<Attribute>) -> Option<Item> {
        let directive = self.attempt(|parser| {
            let item = parser.directive()?;
            parser.line_end().map(|()| item)
        });
        match directive {
            // Only some of these may be for one system alone.
            Some(item) => attributes
                .iter()
                .all(|own| ["private", "doc", "group"].contains(&own.name.as_str()))
                .then_some(item),
            None => self.recipe(attributes).map(Item::Recipe),
        }
    }

    fn directive(&mut self) -> Option<Item> {
        let first = self.name()?;
        if self.take(":=") {
            return Some(Item::Assignment {
                name: first.to_owned(),
                value: self.expression()?,
                is_exported: false,
            });
        }
        if first == "import" {
            return Some(Item::Import { is_optional: self.take("?"), path: self.string()? });
        }
        if first == "mod" {
            self.take("?");
            self.name()?;
            self.attempt(Self::string);
            return Some(Item::Module);
        }

        let name = self.name()?.to_owned();
        Some(match (first, self.take(":=")) {
            ("alias", true) => Item::Alias { name, target: self.name()?.to_owned() },
            ("export" | "eager", true) => {
                Item::Assignment { name, value: self.expression()?, is_exported: first == "export" }
            }
            ("unexport", false) => Item::Unexport(name),
            ("set", false) => {
                Item::Setting { name, values: vec![Expression::Variable("true".to_owned())] }
            }
            ("set", true) if self.take("[") => {
                Item::Setting { name, values: self.list("]", Self::expression)? }
            }
            ("set", true) => Item::Setting { name, values: vec![self.expression()?] },
            _ => return None,
        })
    }

    fn recipe(&mut self, attributes: Vec<Attribute>) -> Option<Recipe> {
        self.take("@");
        let name = self.name()?.to_owned();

        let mut parameters = Vec::new();
        while !self.take(":") {
            let is_variadic = self.take("+") || self.take("*");
            let is_exported = self.take("$");
            let name = self.name()?.to_owned();
            let default = if self.take("=") { Some(self.value()?) } else { None };
            parameters.push(Parameter { name, default, is_variadic, is_exported });
        }

        let before = self.dependencies()?;
        let after = if self.take("&&") { self.dependencies()? } else { Vec::new() };
        self.line_end()?;
        Some(Recipe { name, attributes, parameters, before, after, lines: self.body()? })
    }

    fn dependencies(&mut self) -> Option<Vec<Dependency>> {
        let mut all = Vec::new();
        loop {
            if let Some(name) = self.name() {
                all.push(Dependency { recipe: name.to_owned(), args: Vec::new() });
                continue;
            }
            if !self.take("(") {
                return Some(all);
            }

            self.open += 1;
            let mut dependency = Dependency { recipe: self.name()?.to_owned(), args: Vec::new() };
            while !self.take(")") {
                dependency.args.push(self.expression()?);
            }
            self.open -= 1;
            all.push(dependency);
        }
    }

    /// The first line that is not blank sets the indentation.
    fn body(&mut self) -> Option<Vec<Vec<Expression>>> {
        let (mut lines, mut indentation) = (Vec::new(), None);
        while !self.rest.is_empty() {
            let content = self.rest.trim_start_matches([' ', '\t']);
            if content.is_empty() || content.starts_with('\n') || content.starts_with("\r\n") {
                self.line_end()?;
                lines.extend(indentation.map(|_| Vec::new()));
                continue;
            }
            if content.len() == self.rest.len() {
                break;
            }

            let own = &self.rest[..self.rest.len() - content.len()];
            self.rest = self.rest.strip_prefix(*indentation.get_or_insert(own))?;
            lines.push(self.line()?);
        }

        while lines.pop_if(|last| last.is_empty()).is_some() {}
        Some(lines)
    }

    /// Text and what is put into it, in turns. It starts and ends with text.
    fn line(&mut self) -> Option<Vec<Expression>> {
        let (mut parts, mut text) = (Vec::new(), String::new());
        loop {
            let (plain, rest) =
                self.rest.split_at(self.rest.find(['{', '\n']).unwrap_or(self.rest.len()));
            text.push_str(if rest.starts_with('\n') {
                plain.strip_suffix('\r').unwrap_or(plain)
            } else {
                plain
            });

            if let Some(rest) = rest.strip_prefix("{{{{") {
                text.push_str("{{");
                self.rest = rest;
            } else if let Some(rest) = rest.strip_prefix("{{") {
                (self.rest, self.open) = (rest, 1);
                parts.extend([Expression::Literal(std::mem::take(&mut text)), self.expression()?]);
                self.expect("}}")?;
                self.open = 0;
            } else if let Some(rest) = rest.strip_prefix('{') {
                text.push('{');
                self.rest = rest;
            } else {
                self.rest = rest.strip_prefix('\n').unwrap_or(rest);
                parts.push(Expression::Literal(text));
                return Some(parts);
            }
        }
    }
}
