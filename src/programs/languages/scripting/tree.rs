//! The small tree that both languages are lowered to.

use std::collections::BTreeSet;
use std::rc::Rc;

use crate::value::Text;

pub type Name = Rc<str>;
pub type Block = Vec<Statement>;

/// The variables that a scope declares.
pub type Locals = Rc<BTreeSet<Name>>;

/// One file, or the code that is given inline.
#[derive(Default)]
pub struct Script {
    pub main: Function,
    pub functions: Vec<Function>,
    /// The names that are assigned to after their declaration, in a language that has those.
    pub reassigned: Option<BTreeSet<Name>>,
    /// It has `import` or `export` statements of JavaScript's.
    pub is_es_module: bool,
}

#[derive(Default)]
pub struct Function {
    pub parameters: Vec<Parameter>,
    pub body: Block,
    /// `None` where an assignment makes a variable, unless it is among `globals` or `nonlocals`.
    pub locals: Option<Locals>,
    pub globals: Vec<Name>,
    pub nonlocals: Vec<Name>,
    pub yields: bool,
    pub is_async: bool,
    /// The body of a class: functions that are defined in it do not see its variables.
    pub is_class: bool,
}

pub struct Parameter {
    pub name: Name,
    pub default: Option<Expr>,
    pub takes: Takes,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Takes {
    PositionOrKeyword,
    Keyword,
    /// `*args` or `...args`.
    Rest,
    /// `**kwargs`.
    OtherKeywords,
    /// `this`.
    Receiver,
}

pub enum Statement {
    Evaluate(Vec<Expr>),
    Assign(Vec<Expr>, Expr),
    Delete(Expr),
    Scoped(Locals, Block),
    If(Vec<(Expr, Block)>, Block),
    /// Each case has a test, unless it is the default, and runs on into the next.
    Switch(Vec<(Option<Expr>, Block)>),
    For {
        target: Expr,
        source: Expr,
        /// Variables that each round has to itself.
        locals: Option<Locals>,
        body: Block,
        otherwise: Block,
    },
    While {
        test: Expr,
        body: Block,
        /// Runs after each round, even one that ends with `continue`.
        step: Block,
        otherwise: Block,
    },
    Try {
        body: Block,
        handlers: Vec<Block>,
        otherwise: Block,
        finally: Block,
    },
    /// The block of a context manager, which may swallow an exception.
    With(Block),
    Return(Expr),
    Raise(Vec<Expr>),
    Break,
    Continue,
}

pub enum Expr {
    Name(Name),
    /// A part of the language's library that syntax stands for, such as `import`.
    Builtin(&'static str),
    Str(Rc<Text>),
    Int(i64),
    Bool(bool),
    /// Python's `None`, and JavaScript's `undefined`.
    None,
    Null,
    /// Plain data that is computed from these, and keeps none of them.
    Opaque(Vec<Expr>),
    /// Syntax that is not followed, by its name.
    Unsupported(String),
    Format(Vec<Expr>),
    Index(Box<[Expr; 2]>),
    /// `subject.name`, in a language where that is not an index: a call of the builtin `.`.
    Attribute(Box<Expr>, Name),
    /// The subject, start, end and step.
    Slice(Box<[Expr; 4]>),
    Call(Box<Expr>, Vec<(Option<Name>, Expr)>),
    Await(Box<Expr>),
    Binary(Name, Box<[Expr; 2]>),
    Not(Box<Expr>),
    Logic(Logic, Box<[Expr; 2]>),
    /// `a if test else b`, in that order.
    Conditional(Box<[Expr; 3]>),
    /// Evaluates all, and gives the last.
    Sequence(Vec<Expr>),
    Tuple(Vec<Expr>),
    /// The members of a dict are pairs.
    Collection(Shape, Vec<Expr>),
    /// `*x`, `**x` or `...x`.
    Spread(Box<Expr>),
    Function(usize),
    /// A target and its value. It is assigned outside any comprehension.
    Assign(Box<[Expr; 2]>),
    /// As `target += value`.
    Update(Name, Box<[Expr; 2]>),
    /// As a target: keys, each with the target for what is found under it. The key
    /// [`Expr::None`] finds the whole.
    Pattern(Vec<[Expr; 2]>),
    /// As a target: another, and what it gets in the place of [`Expr::None`].
    Default(Box<[Expr; 2]>),
    /// As a target: another, which gets what this builtin makes of the value and these arguments.
    Through(&'static str, Vec<Expr>, Box<Expr>),
    Comprehension(Box<Comprehension>),
    Yield(Vec<Expr>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Logic {
    And,
    Or,
    /// `??`
    OrIfMissing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shape {
    List,
    Set,
    Dict,
    /// A dict of attributes.
    Instance,
    Class,
}

pub struct Comprehension {
    /// `None` for a generator.
    pub shape: Option<Shape>,
    pub member: Expr,
    pub clauses: Vec<Clause>,
}

pub enum Clause {
    For(Expr, Expr),
    If(Expr),
}

impl Shape {
    /// Whether its members are pairs of a key and a value.
    pub fn has_keys(self) -> bool {
        self >= Self::Dict
    }
}

impl Expr {
    pub fn str(text: &str) -> Self {
        Self::Str(Rc::new(text.into()))
    }

    pub fn builtin(name: &'static str, arguments: impl IntoIterator<Item = Self>) -> Self {
        let arguments = arguments.into_iter().map(|argument| (None, argument));
        Self::Call(Self::Builtin(name).into(), arguments.collect())
    }

    pub fn binary(operator: &str, left: Self, right: Self) -> Self {
        Self::Binary(operator.into(), [left, right].into())
    }

    pub fn index(subject: Self, key: Self) -> Self {
        Self::Index([subject, key].into())
    }
}

impl Statement {
    pub fn assign(name: &str, value: Expr) -> Self {
        Self::Assign(vec![Expr::Name(name.into())], value)
    }

    pub fn unsupported(kind: &str) -> Self {
        Self::Evaluate(vec![Expr::Unsupported(kind.replace('_', " "))])
    }
}
