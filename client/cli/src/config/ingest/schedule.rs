//! The `schedule` of `ingest.yaml`.

use tarn_proto::{Schedule, schedule::Cadence};

use super::Reader;
use crate::config::{
    cadence,
    yaml::{Node, Value},
};

const KEYS: [&str; 5] = ["interval", "cron", "preset", "time_zone", "paused"];

impl Reader {
    pub(super) fn schedule(&mut self, node: &Node) -> Schedule {
        let mut schedule = Schedule::default();
        if matches!(node.value, Value::Text(_)) {
            schedule.cadence = self.parsed(node, "schedule", cadence::any);
            return schedule;
        }
        for (key, node) in self.entries(node, "schedule") {
            let path = format!("schedule.{key}");
            match key {
                "interval" | "cron" | "preset" if schedule.cadence.is_some() => {
                    self.refuse(node, "give only one of `interval`, `cron` and `preset`");
                }
                "interval" => schedule.cadence = self.parsed(node, &path, cadence::interval),
                "cron" => schedule.cadence = self.try_text(node, &path).map(Cadence::Cron),
                "preset" => schedule.cadence = self.parsed(node, &path, cadence::preset),
                "time_zone" => schedule.time_zone = self.text(node, &path),
                "paused" => schedule.paused = self.switch(node, &path),
                _ => self.unknown_key(key, node, &KEYS),
            }
        }
        schedule
    }
}
