//! The hooks around a commit in a large repository.

use std::time::Duration;

use crate::peers::{Hooks, Kind};
use crate::project::disk_use;
use crate::report::{fact, heading};
use crate::timing::{median, time};
use crate::{Bench, Result};

const ROUNDS: usize = 11;
const COMMIT: &str = "git commit -qam work";

pub fn commits(bench: &Bench) -> Result {
    let project = bench.project(100_000)?;
    let shell =
        |script: &str| time(bench.programs.command("sh", &project.root).args(["-ec", script]), "");
    shell(
        "git config user.name bench; git config user.email bench@example.com; git config maintenance.auto false
         git add .; git commit -qm first
         seq 10000 | sed 's|.*|create refs/heads/topic-& HEAD|' | git update-ref --stdin",
    )?;

    for (layout, setup) in [("loose", "true"), ("packed", "git gc -q")] {
        heading(&format!("A commit among 100,000 files and 10,000 {layout} refs"));
        shell(setup)?;
        rustix::fs::sync();
        let hooks = Hooks::new(Kind::Takeback, &bench.programs, &project)?;
        fact("the first hook", hooks.start_turn()?);

        let (mut ours, mut gits, mut sizes) = (Vec::new(), Vec::<Duration>::new(), Vec::new());
        for round in 0..ROUNDS {
            project.edit(round)?;
            ours.push(hooks.call(COMMIT, || shell(COMMIT).map(|(spent, _)| gits.push(spent)))?);
            sizes.push(disk_use(hooks.store.path())?);
        }
        hooks.check_recorded(ROUNDS)?;

        bench.report.time("its hooks, against the commit", median(ours), median(gits), 1.0);
        let growth = (sizes[ROUNDS - 1] - sizes[0]) / (ROUNDS - 1) as f64;
        bench.report.size(
            "the store's growth, against the index",
            growth,
            disk_use(&project.root.join(".git/index"))?,
            0.05,
        );
    }
    Ok(())
}
