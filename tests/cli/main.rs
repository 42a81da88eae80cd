//! The `bashpaths` binary, as hosts and people use it. It never runs the commands here.

mod arguments;
#[path = "../../src/testing/case_file.rs"]
mod case_file;
mod hosts;
mod project;
mod requests;
#[path = "../../src/testing/sample_tree.rs"]
mod sample_tree;
mod schema;
mod terminal;
