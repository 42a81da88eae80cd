//! The `bashpaths` command.

fn main() {}
