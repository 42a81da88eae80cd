//! Programs whose job is to run other commands.

mod environment;
mod shells;
mod wrappers;

use crate::programs::Program;

pub(in crate::programs) const PROGRAMS: &[Program] = &[
    shells::SHELL,
    environment::ENV,
    environment::SUDO,
    wrappers::TIMEOUT,
    wrappers::NOHUP,
    wrappers::NICE,
    wrappers::IONICE,
    wrappers::STDBUF,
    wrappers::SETSID,
    wrappers::TASKSET,
    wrappers::CAFFEINATE,
    wrappers::TIME,
    wrappers::FLOCK,
    wrappers::WATCH,
];
