//! Archivers and compressors.

mod compress;
mod extract;
mod formats;
mod listing;
mod others;
mod tar;
#[cfg(test)]
mod tests;
mod zip;

use crate::programs::{Call, Outcome, Program, Stop};

pub(in crate::programs) const PROGRAMS: &[Program] = &[
    tar::TAR,
    zip::ZIP,
    zip::UNZIP,
    compress::GZIP,
    compress::BZIP2,
    compress::XZ,
    compress::ZSTD,
    compress::LZ4,
    others::CPIO,
    others::AR,
    others::SEVEN_ZIP,
];

/// For variables that hold more options. A compression level or a thread count is harmless.
fn refuse_options_in(call: &mut Call, variables: &[&str]) -> Outcome {
    let is_level = |word: &str| {
        let rest = word.strip_prefix('-').map(|rest| rest.trim_matches(['T', 'e', 'q']));
        rest.is_some_and(|rest| rest.bytes().all(|byte| byte.is_ascii_digit()))
    };
    for variable in variables {
        let Some(value) = call.setting(variable) else { continue };
        if !value.as_str().is_some_and(|value| value.split_whitespace().all(is_level)) {
            return Err(Stop::program(format!("{} takes more options from {variable}", call.name)));
        }
    }
    Ok(())
}
