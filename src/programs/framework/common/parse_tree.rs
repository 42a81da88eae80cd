//! A tree-sitter tree, read once into a vector. Asking tree-sitter for a node's kind, children or
//! fields is slow, and the readers of Python and JavaScript ask many times.

use std::cell::RefCell;
use std::ops::Range;

use tree_sitter::{Point, Tree};

pub(crate) struct ParseTree<'t> {
    /// Each node, followed by all that are below it.
    entries: Vec<Entry<'t>>,
    /// The fields that have been asked for, with their numbers in the grammar.
    fields: RefCell<Vec<(&'static str, u16)>>,
}

struct Entry<'t> {
    own: tree_sitter::Node<'t>,
    kind: &'t str,
    /// The first entry that is not below it.
    end: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct Node<'t> {
    tree: &'t ParseTree<'t>,
    index: usize,
}

impl<'t> ParseTree<'t> {
    pub fn new(tree: &'t Tree) -> Self {
        let mut entries = Vec::with_capacity(tree.root_node().descendant_count());
        let (mut cursor, mut open) = (tree.walk(), Vec::new());
        'nodes: loop {
            let own = cursor.node();
            open.push(entries.len());
            entries.push(Entry { own, kind: own.kind(), end: 0 });
            if own.child_count() > 0 && cursor.goto_first_child() {
                continue;
            }
            while let Some(index) = open.pop() {
                entries[index].end = entries.len();
                if cursor.goto_next_sibling() {
                    continue 'nodes;
                }
                cursor.goto_parent();
            }
            return Self { entries, fields: RefCell::default() };
        }
    }

    pub fn root_node(&'t self) -> Node<'t> {
        Node { tree: self, index: 0 }
    }

    fn field_id(&self, name: &'static str) -> Option<u16> {
        let mut fields = self.fields.borrow_mut();
        if let Some((_, id)) = fields.iter().find(|(known, _)| *known == name) {
            return Some(*id);
        }
        let id = self.entries.first()?.own.language().field_id_for_name(name)?.get();
        fields.push((name, id));
        Some(id)
    }
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index
    }
}

/// The methods mean what tree-sitter's do.
impl<'t> Node<'t> {
    pub fn kind(self) -> &'t str {
        self.entry().kind
    }

    pub fn is_named(self) -> bool {
        self.entry().own.is_named()
    }

    pub fn is_extra(self) -> bool {
        self.entry().own.is_extra()
    }

    pub fn start_byte(self) -> usize {
        self.entry().own.start_byte()
    }

    pub fn end_byte(self) -> usize {
        self.entry().own.end_byte()
    }

    pub fn byte_range(self) -> Range<usize> {
        self.entry().own.byte_range()
    }

    pub fn start_position(self) -> Point {
        self.entry().own.start_position()
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        let end = self.entry().end;
        let below = move |index| (index < end).then_some(Self { index, ..self });
        std::iter::successors(below(self.index + 1), move |child| below(child.entry().end))
    }

    pub fn named_children(self) -> impl Iterator<Item = Self> {
        self.children().filter(|child| child.is_named())
    }

    pub fn child_by_field_name(self, name: &'static str) -> Option<Self> {
        let found = self.entry().own.child_by_field_id(self.tree.field_id(name)?)?;
        let further_down = (self.index + 1..self.entry().end).map(|index| Self { index, ..self });
        self.children().chain(further_down).find(|node| node.entry().own == found)
    }

    pub fn children_by_field_name(self, name: &str) -> Vec<Self> {
        let own = self.entry().own;
        let mut cursor = own.walk();
        let mut found = own.children_by_field_name(name, &mut cursor).peekable();
        self.children().filter(|child| found.next_if_eq(&child.entry().own).is_some()).collect()
    }

    fn entry(self) -> &'t Entry<'t> {
        &self.tree.entries[self.index]
    }
}

#[test]
fn it_answers_as_tree_sitter_does() {
    fn compare(ours: Node, theirs: tree_sitter::Node) {
        assert_eq!((ours.kind(), ours.byte_range()), (theirs.kind(), theirs.byte_range()));
        let mut cursor = theirs.walk();
        for name in ["name", "body", "left", "value", "operator", "no such field"] {
            let own = |node: Node| node.entry().own.id();
            let child = theirs.child_by_field_name(name).map(|it| it.id());
            assert_eq!(ours.child_by_field_name(name).map(own), child);
            let all = theirs.children_by_field_name(name, &mut cursor).map(|it| it.id());
            assert!(ours.children_by_field_name(name).into_iter().map(own).eq(all));
        }
        assert_eq!(ours.children().count(), theirs.children(&mut cursor).count());
        ours.children().zip(theirs.children(&mut cursor)).for_each(|(a, b)| compare(a, b));
    }
    let source = "from a import b, c as d\nfor x in y: # z\n  with e as (f, g): h(i=f'{j + 1}')\n";
    let mut parser = tree_sitter::Parser::new();
    parser.set_language(&tree_sitter_python::LANGUAGE.into()).unwrap();
    let tree = parser.parse(source, None).unwrap();
    compare(ParseTree::new(&tree).root_node(), tree.root_node());
}
