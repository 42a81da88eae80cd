//! The binary's standard input: requests and hosts' payloads, and the answers that they get.

#![no_main]

#[path = "../../src/bin/bashpaths"]
#[expect(dead_code, reason = "the command line is not used")]
mod binary {
    pub mod input;
    pub mod options;
    pub mod output;
}

use std::sync::Arc;

use bashpaths::{Rules, analyze};
use bashpaths_fuzz::{PROJECT, Tree, check, pick};
use binary::input::{self, Frames, Object, Request};
use binary::options::{self, Format, Options};
use binary::output::Printer;

libfuzzer_sys::fuzz_target!(|stream: &[u8]| {
    let (&format, stream) = pick(&[Format::Json, Format::Text], stream);
    let options = Options { directory: Some(PROJECT.into()), ..Options::default() };
    let mut printer = Printer::new(format, false);
    for (count, frame) in Frames::new(stream).enumerate() {
        assert!(count < stream.len(), "there are more requests than bytes");
        let Ok(Ok(object)) = frame.as_deref().map(Object::parse) else { continue };
        let Ok(request) = Request::from_json(&object, &options) else { continue };
        assert!(request.cwd.is_absolute(), "a request starts in {:?}", request.cwd);
        let context = request.context.clone().with_rules(Rules::default());
        let analysis =
            analyze(&request.command, &context.with_file_system(Arc::new(Tree::sample())));
        check(&analysis, request.command.len());
        printer.answer(object.raw("id"), &request, &analysis).expect("the answer can be written");
    }
});
