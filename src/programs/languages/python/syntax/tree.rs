//! The part of Python that is followed, as a small tree.

use std::rc::Rc;

use crate::value::Text;

pub type Name = Rc<str>;
pub type Block = Vec<Statement>;

pub struct Script {
    pub body: Block,
    /// Every `def` and `lambda`.
    pub functions: Vec<Function>,
}

#[derive(Default)]
pub struct Function {
    pub parameters: Vec<Parameter>,
    pub body: Block,
    pub globals: Vec<Name>,
    pub nonlocals: Vec<Name>,
    pub yields: bool,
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
    /// `*args` or `**kwargs`.
    Rest,
}

pub enum Statement {
    Evaluate(Vec<Expr>),
    Assign(Vec<Expr>, Expr),
    Update(Expr, Name, Expr),
    Delete(Expr),
    /// `path` is a module, or something in one. With `binds_top`, the name gets its first part.
    Import {
        path: String,
        name: Name,
        binds_top: bool,
    },
    If(Vec<(Expr, Block)>, Block),
    For {
        target: Expr,
        source: Expr,
        body: Block,
        otherwise: Block,
    },
    While {
        test: Expr,
        body: Block,
        otherwise: Block,
    },
    Try {
        body: Block,
        handlers: Vec<Block>,
        otherwise: Block,
        finally: Block,
    },
    With(Vec<(Expr, Option<Expr>)>, Block),
    Return(Expr),
    Raise(Vec<Expr>),
    Break,
    Continue,
}

pub enum Expr {
    Name(Name),
    Str(Rc<Text>),
    Int(i64),
    Bool(bool),
    None,
    /// Plain data that is computed from these, and keeps none of them.
    Opaque(Vec<Expr>),
    /// Syntax that is not followed, by its name.
    Unsupported(String),
    Format(Vec<Expr>),
    Attribute(Box<Expr>, Name),
    Index(Box<[Expr; 2]>),
    /// The subject, start, end and step.
    Slice(Box<[Expr; 4]>),
    Call(Box<Expr>, Vec<(Option<Name>, Expr)>),
    Binary(Name, Box<[Expr; 2]>),
    Compare(Name, Box<[Expr; 2]>),
    Not(Box<Expr>),
    Logic {
        is_and: bool,
        sides: Box<[Expr; 2]>,
    },
    /// `a if test else b`, in that order.
    Conditional(Box<[Expr; 3]>),
    Tuple(Vec<Expr>),
    /// The members of a dict are pairs.
    Collection(Shape, Vec<Expr>),
    /// `*x` or `**x`.
    Spread(Box<Expr>),
    Function(usize),
    Walrus(Name, Box<Expr>),
    Comprehension(Box<Comprehension>),
    Yield(Vec<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shape {
    List,
    Set,
    Dict,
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
