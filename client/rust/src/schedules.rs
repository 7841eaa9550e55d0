//! Naming and listing schedules.

use tarn_proto::{ListSchedulesRequest, Schedule};

use crate::{Client, Items, lists::paged};

impl Client {
    /// The resource name of an ingestion's schedule.
    pub fn schedule_name(&self, ingestion: &str) -> String {
        format!("{}/schedule", self.ingestion_name(ingestion))
    }

    pub fn list_schedules(&self) -> Items<Schedule> {
        paged!(
            self.schedules(),
            list_schedules,
            schedules,
            ListSchedulesRequest { parent: self.metalake_name() }
        )
    }
}
