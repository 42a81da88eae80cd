//! Programs that mostly read and print, but are more than [`super::readers`]: an option or an
//! operand makes them write or run code, or what they print is followed.

mod filters;
mod printers;
mod rg;
mod sort;
mod system;
mod viewers;

use crate::programs::Program;

pub(in crate::programs) const PROGRAMS: &[Program] = &[
    printers::CAT,
    printers::ECHO,
    printers::PRINTF,
    printers::TRUE,
    sort::SORT,
    filters::UNIQ,
    filters::SHUF,
    filters::XXD,
    filters::BASE64,
    filters::ICONV,
    filters::DIFF3,
    filters::SDIFF,
    viewers::TREE,
    viewers::LESS,
    viewers::FILE,
    rg::RG,
    viewers::ZGREP,
    viewers::NM,
    system::DATE,
    system::HOSTNAME,
    system::ARCH,
    system::SS,
    system::LSOF,
    system::MDLS,
    system::TOP,
];
