//! How old things surely are. Any one reading of the clock may be wrong, so no row's own time says
//! that: the store keeps a list of readings, each with what had been recorded by then.

use crate::model::{StepId, TurnId};

/// A reading stands for the times this near to it. A clock that is wrong for less leaves only one.
pub(crate) const READING_SECONDS: i64 = 60 * 60;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Reading {
    pub id: i64,
    pub time: i64,
    /// The last of each that there was.
    pub step: StepId,
    pub turn: TurnId,
}

pub(crate) struct Calendar {
    /// Those that agree with both their neighbours, in the order in which they were taken.
    sound: Vec<Reading>,
    /// A time that has surely come.
    pub present: i64,
}

impl Calendar {
    /// `readings` are in the order in which they were taken.
    pub fn new(readings: &[Reading], now: i64) -> Self {
        let is_in_order = |three: &&[Reading]| three.is_sorted_by_key(|reading| reading.time);
        let sound: Vec<Reading> =
            readings.windows(3).filter(is_in_order).map(|three| three[1]).collect();
        Self { present: sound.last().map_or(0, |last| last.time.min(now)), sound }
    }

    /// All that there was at this reading is surely `age` seconds old.
    pub fn older_than(&self, age: i64) -> Option<Reading> {
        let latest = self.present - age - READING_SECONDS;
        self.sound.iter().rfind(|reading| reading.time <= latest).copied()
    }
}

#[test]
fn one_wrong_reading_makes_nothing_old() {
    // Times are in hours, and the last is now. Each reading comes after one more step.
    for (hours, last_old_step) in [
        (&[0, 100, 101, 102][..], None),
        (&[0, 100, 101, 130, 131], Some(2)),
        // Forwards: now, and earlier.
        (&[0, 100, 101, 900], None),
        (&[0, 100, 101, 900, 102], None),
        (&[0, 100, 101, 900, 102, 103, 104], None),
        // Backwards: now, earlier, and at first.
        (&[0, 100, 101, 5], None),
        (&[0, 100, 5, 101, 102, 103], None),
        (&[90, 5, 100, 101, 102], None),
        // What was recorded meanwhile is as old as the next sound reading.
        (&[0, 100, 5, 101, 102, 130, 131], Some(4)),
        (&[0, 100, 900, 101, 102, 130, 131], Some(4)),
        // A long pause counts an hour after it has ended.
        (&[0, 100, 900], None),
        (&[0, 100, 900, 901], Some(1)),
        // A clock that had been ahead all along was set right.
        (&[0, 900, 901, 100, 101, 130, 131], Some(4)),
    ] {
        let reading = |(step, hour): (i64, &i64)| Reading {
            time: hour * READING_SECONDS,
            step: StepId(step),
            ..Reading::default()
        };
        let readings: Vec<Reading> = (0..).zip(hours).map(reading).collect();
        let calendar = Calendar::new(&readings, readings[hours.len() - 1].time);

        let found = calendar.older_than(24 * READING_SECONDS).map(|reading| reading.step.0);
        assert_eq!(found, last_old_step, "{hours:?}");
    }
}
