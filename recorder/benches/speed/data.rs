//! Projects with much ignored data.

use std::fs;
use std::io::{self, Read};
use std::path::Path;

use serde_json::json;

use crate::peers::{Hooks, Kind};
use crate::project::{Project, disk_use};
use crate::report::{fact, heading};
use crate::timing::{median, peak_memory, time};
use crate::{Bench, Result};

pub fn data(bench: &Bench) -> Result {
    let project = Project::at(&bench.scratch.join("home/data"), 100, &bench.programs)?;
    fs::write(project.root.join(".gitignore"), "build/\ndata/\n")?;
    let data = project.root.join("data");

    removal(bench, &project, &data)?;
    appends(bench, &project)?;

    heading("200,000 ignored images of 20 KiB");
    fill(&data, 200_000, 20 << 10)?;
    scans(bench, &project)?;
    fs::remove_dir_all(&data)?;

    heading("An ignored model of 50 GiB");
    fs::create_dir(&data)?;
    // Only its size matters, since it is never read.
    fs::File::create(data.join("model"))?.set_len(50 << 30)?;
    scans(bench, &project)
}

/// Bytes that do not compress.
fn noise(seed: usize, size: u64) -> impl Read {
    blake3::Hasher::new().update(&seed.to_le_bytes()).finalize_xof().take(size)
}

fn fill(folder: &Path, files: usize, size: u64) -> Result {
    let mut bytes = Vec::new();
    noise(0, size).read_to_end(&mut bytes)?;
    for number in 0..files {
        let part = folder.join((number / 1000).to_string());
        fs::create_dir_all(&part)?;
        bytes[..size_of::<usize>()].copy_from_slice(&number.to_le_bytes());
        fs::write(part.join(number.to_string()), &bytes)?;
    }
    rustix::fs::sync();
    Ok(())
}

fn removal(bench: &Bench, project: &Project, data: &Path) -> Result {
    heading("rm -rf of 10 GiB in 5,000 files");
    let hooks = Hooks::new(Kind::Takeback, &bench.programs, project)?;
    let remove = || time(hooks.command("rm").args(["-rf", "data"]), "");
    fill(data, 5000, (10 << 30) / 5000)?;
    let (bare, _) = remove()?;

    fill(data, 5000, (10 << 30) / 5000)?;
    let call =
        json!({"tool_name": "Bash", "tool_use_id": "rm", "tool_input": {"command": "rm -rf data"}});
    let fresh = Hooks::new(Kind::Takeback, &bench.programs, project)?;
    let mut hook = fresh.command(&bench.programs.takeback);
    let peak =
        peak_memory(hook.args(["hook", "claude"]), &fresh.payload("PreToolUse", call.clone()))?;
    drop(fresh);

    let before = hooks.send("PreToolUse", call.clone())?;
    bench.report.time("the before-hook, against the rm", before, bare, 3.0);
    bench.report.size("its peak memory", peak, 100.0, 1.0);
    bench.report.size(
        "the store until the rm, links aside",
        disk_use(hooks.store.path())? - disk_use(data)?,
        100.0,
        1.0,
    );
    remove()?;
    fact("the after-hook", hooks.send("PostToolUse", call)?);
    fact("the undo", time(hooks.command(&bench.programs.takeback).args(["undo", "--yes"]), "")?.0);
    if disk_use(data)? < 10_000.0 {
        return Err("the data did not come back".into());
    }
    Ok(fs::remove_dir_all(data)?)
}

fn appends(bench: &Bench, project: &Project) -> Result {
    heading("Twenty appends of 10 kB to a random file of 10 MB");
    let path = project.root.join("grows");
    let append = |seed, size| -> Result {
        let mut file = fs::File::options().create(true).append(true).open(&path)?;
        Ok(io::copy(&mut noise(seed, size), &mut file).map(drop)?)
    };
    append(0, 10_000_000)?;

    let hooks = Hooks::started(Kind::Takeback, &bench.programs, project)?;
    let times = (1..=20).map(|seed| hooks.call("cat more >> grows", || append(seed, 10_000)));
    fact("a call", median(times.collect::<Result<_>>()?));
    hooks.check_recorded(20)?;
    bench.report.size(
        "the store, against 15 MB",
        disk_use(hooks.store.path())?,
        15e6 / f64::from(1 << 20),
        1.0,
    );
    Ok(fs::remove_file(path)?)
}

fn scans(bench: &Bench, project: &Project) -> Result {
    let hooks = Hooks::new(Kind::Takeback, &bench.programs, project)?;
    fact("the first hook", hooks.start_turn()?);
    fact("the second", hooks.start_turn()?);
    for (what, command) in [("a call that scans", "make"), ("an edit", "echo > notes.md")] {
        let times = (0..5).map(|round| hooks.call(command, || project.edit(round)));
        fact(what, median(times.collect::<Result<_>>()?));
    }
    println!("  the store: {:.0} MiB", disk_use(hooks.store.path())?);
    hooks.check_recorded(10)
}
