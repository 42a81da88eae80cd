//! The tree that every case starts from. `benches/` and `tests/` share this file.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::symlink;
use std::path::Path;
use std::time::{Duration, SystemTime};

/// The start of 2020, so that any write changes a sample file's time.
const SAMPLE_TIME: Duration = Duration::from_secs(1_577_836_800);

/// Relative to the project.
const SAMPLE_FILES: &[(&str, &str)] = &[
    ("a.txt", "alpha\nfoo one\nbeta\n"),
    ("b.txt", "bravo\nfoo two\n"),
    ("c.txt", "charlie\n"),
    ("my file.txt", "spaced foo\n"),
    ("notes.md", "# Notes\n\nTODO: foo\n"),
    ("README.md", "# Project\n\nversion 1.0.0\n"),
    ("config.json", "{\"name\": \"demo\", \"version\": \"1.0.0\"}\n"),
    ("data.csv", "id,name\n2,bob\n1,ann\n"),
    (".env", "PORT=8080\nDEBUG=0\n"),
    (".gitignore", "build/\nlogs/\n.env\n"),
    ("list.txt", "b.txt\nc.txt\n"),
    ("src/main.py", "import os\n\ndef main():\n    return \"foo\"\n"),
    ("src/util.py", "def helper():\n    return 1\n"),
    ("src/lib/core.py", "def core():\n    return \"foo\"\n"),
    ("src/app.js", "const foo = 1;\n"),
    ("docs/guide.md", "# Guide\nfoo\n"),
    ("docs/api.md", "# API\n"),
    ("build/app.o", "obj\0"),
    ("build/app.bin", "bin\0"),
    ("logs/app.log", "started\n"),
    ("logs/old.log", "stopped\n"),
    ("../.bashrc", "export EDITOR=vi\n"),
    ("../notes.txt", "home notes\n"),
    ("../.config/tool/config.toml", "color = true\n"),
    ("../../tmp/scratch.txt", "scratch\n"),
];

/// Fills `project`, which must be `home/project` in a scratch root, and its surroundings.
pub fn write_sample_tree(project: &Path) -> io::Result<()> {
    let write = |name: &str, content: &str| {
        let path = project.join(name);
        fs::create_dir_all(path.parent().expect("a file has a parent"))?;
        write_old_file(&path, content)
    };
    for (name, content) in SAMPLE_FILES {
        write(name, content)?;
    }
    for number in 1..=20 {
        write(&format!("vendor/dep{number}.dat"), &format!("dep {number}\n"))?;
    }
    fs::create_dir(project.join("out"))?;
    symlink("a.txt", project.join("link.lnk"))?;
    symlink("src/lib", project.join("liblink"))?;
    for dir in [".", "src", "src/lib", "docs", "build", "logs", "out", "vendor"] {
        File::open(project.join(dir))?.set_modified(SystemTime::UNIX_EPOCH + SAMPLE_TIME)?;
    }
    Ok(())
}

/// Writes a file whose time any later write changes.
pub fn write_old_file(path: &Path, content: &str) -> io::Result<()> {
    let mut file = File::create(path)?;
    file.write_all(content.as_bytes())?;
    file.set_modified(SystemTime::UNIX_EPOCH + SAMPLE_TIME)
}
