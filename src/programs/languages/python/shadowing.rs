//! Local files that Python would import in the place of a standard module.

use crate::programs::framework::common::words::is_among;
use crate::programs::{Call, Stop};
use crate::value::Text;
use crate::view::{Follow, Kinds};

/// The modules that an accepted one, or the interpreter itself, may import in some version. So may
/// any whose name starts with one `_`.
const MODULES: &str = "\
    StringIO UserDict abc annotationlib apport apport_python_hook argparse array ast asyncio
    atexit base64 binascii bisect builtins bz2 cStringIO calendar cmath codecs codeop collections
    compression concurrent configparser
    contextlib contextvars copy copy_reg copyreg csv ctypes dataclasses
    datetime decimal difflib dis email encodings enum errno faulthandler fcntl filecmp fileinput fnmatch fractions
    functools gc genericpath getopt gettext glob grp gzip hashlib heapq hmac html http imp
    importlib inspect io ipaddress itertools json keyword linecache locale logging lzma marshal
    math mimetypes mmap msvcrt multiprocessing nt ntpath nturl2path numbers opcode operator org os
    pathlib pickle pkgutil platform posix posixpath pprint pty pwd py_compile pyexpat queue quopri
    random re readline reprlib resource runpy secrets select selectors shlex shutil signal site
    sitecustomize socket sqlite3 sre_compile sre_constants sre_parse ssl stat statistics string stringprep
    struct subprocess sys sysconfig tarfile tempfile termios textwrap threading time token
    tokenize tomllib traceback tracemalloc tty types typing unicodedata urllib usercustomize uuid
    warnings weakref winreg xml yaml zipfile zipimport zlib zoneinfo";

/// The other standard modules.
const OTHER_MODULES: &str = "\
    bdb cProfile cgi chunk cmd code colorsys compileall crypt curses dbm distutils doctest ensurepip
    ftplib getpass graphlib idlelib imaplib imghdr lib2to3 mailbox modulefinder netrc
    optparse pdb pickletools pipes plistlib poplib profile pstats pyclbr pydoc rlcompleter sched shelve
    smtplib socketserver symtable syslog tabnanny test this timeit tkinter trace turtle unittest venv
    wave webbrowser wsgiref xmlrpc zipapp";

/// Whether Python may have a module of its own by this name.
pub fn is_standard(name: &str) -> bool {
    is_among(name, MODULES) || is_among(name, OTHER_MODULES) || name.starts_with("__")
}

/// Reports a file in `directory` that may be run by an import.
pub fn check(call: &mut Call, directory: &Text) {
    let Some(entries) = call.list(directory) else {
        let message = format!(
            "{} may import code from {directory}, which cannot be read beforehand",
            call.name
        );
        return call.report(Stop::code(message));
    };
    for entry in entries {
        let path = directory.child(&entry.name);
        if is_importable(call, &entry.name, &path) {
            let message = format!("{} may run {path} in the place of a standard module", call.name);
            return call.report(Stop::code(message));
        }
    }
}

fn is_importable(call: &mut Call, name: &Text, path: &Text) -> bool {
    let start = String::from_utf8_lossy(name.prefix());
    let (stem, is_whole) =
        start.split_once('.').map_or((&*start, name.known().is_some()), |it| (it.0, true));
    let is_standard = match is_whole {
        true => {
            is_among(stem, MODULES)
                || stem.starts_with('_') && !is_among(stem, "__init__ __main__ __pycache__")
        }
        false => {
            stem.starts_with('_') || MODULES.split_ascii_whitespace().any(|it| it.starts_with(stem))
        }
    };
    if !is_standard {
        return false;
    }
    if name.outline().contains(&b'.') {
        let may_end = |end: &str| {
            name.ends_with(end) || name.known().is_none() && end.as_bytes().ends_with(name.suffix())
        };
        return [".py", ".pyc", ".so"].into_iter().any(may_end);
    }
    // Without `__init__`, a directory only counts where no module has its name, as for Jython's `org`.
    let is_package =
        |it: &Text| it.starts_with("__init__.") || stem == "org" && it.starts_with("python");
    call.kinds(path, Follow::Yes).may_be(Kinds::DIR)
        && call.list(path).is_none_or(|entries| entries.iter().any(|it| is_package(&it.name)))
}
