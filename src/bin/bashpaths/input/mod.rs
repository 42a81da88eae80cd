//! From arguments, or from bytes on standard input, to requests.

mod frames;
mod hosts;
mod object;
mod request;

pub use frames::Frames;
pub use object::Object;
pub use request::Request;
