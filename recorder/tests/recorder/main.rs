//! The `takeback` binary, as hosts and people use it. One test program, so that it is linked once.

mod commands;
mod sandbox;
