//! What a justfile is made of.

pub(super) enum Item {
    Alias {
        name: String,
        target: String,
    },
    Assignment {
        name: String,
        value: Expression,
        is_exported: bool,
    },
    Import {
        path: String,
        is_optional: bool,
    },
    Module,
    Recipe(Recipe),
    /// A switch has `true` or `false` for its one value.
    Setting {
        name: String,
        values: Vec<Expression>,
    },
    Unexport(String),
}

pub(super) struct Recipe {
    pub name: String,
    pub attributes: Vec<Attribute>,
    pub parameters: Vec<Parameter>,
    pub before: Vec<Dependency>,
    pub after: Vec<Dependency>,
    pub lines: Vec<Vec<Expression>>,
}

impl Recipe {
    pub fn attribute(&self, name: &str) -> Option<&[String]> {
        self.attributes.iter().find(|own| own.name == name).map(|own| own.values.as_slice())
    }
}

pub(super) struct Attribute {
    pub name: String,
    pub values: Vec<String>,
}

pub(super) struct Parameter {
    pub name: String,
    pub default: Option<Expression>,
    pub is_variadic: bool,
    pub is_exported: bool,
}

pub(super) struct Dependency {
    pub recipe: String,
    pub args: Vec<Expression>,
}

pub(super) enum Expression {
    /// A string, or the text of a recipe's line between its `{{…}}`.
    Literal(String),
    Backtick(String),
    Variable(String),
    Call(String, Vec<Self>),
    Concatenation(Vec<Self>),
    /// The two sides of the comparison, and then the two branches.
    Conditional(Comparison, Box<[Self; 4]>),
    And(Box<[Self; 2]>),
    Or(Box<[Self; 2]>),
    /// A string in which variables and `~` are expanded.
    Expanded(String),
}

#[derive(Clone, Copy)]
pub(super) enum Comparison {
    Equal,
    Different,
    Regex,
}
