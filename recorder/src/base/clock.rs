//! Times, as seconds since 1970.

use std::time::{Duration, UNIX_EPOCH};

use crate::base::text::count;

pub(crate) const DAY: i64 = 24 * 60 * 60;

pub(crate) fn now() -> i64 {
    exact_now().as_secs().cast_signed()
}

pub(crate) fn exact_now() -> Duration {
    UNIX_EPOCH.elapsed().unwrap_or_default()
}

pub(crate) fn ago(time: i64) -> String {
    let seconds = usize::try_from(now() - time).unwrap_or(0);
    let units = [(DAY as usize, "day"), (60 * 60, "hour"), (60, "minute")];
    let unit = units.into_iter().find(|(length, _)| seconds >= *length);
    unit.map_or("just now".into(), |(length, name)| {
        format!("{} ago", count(seconds / length, name))
    })
}
