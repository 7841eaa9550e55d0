//! Naming and listing schedules.

use tarn_proto::{ListSchedulesRequest, Schedule};

use crate::{Client, Items, lists::paged};

impl Client {
    /// The resource name of an ingestion's schedule.
    pub fn schedule_name(&self, ingestion: &str) -> String {
        self.schedule_name_of(&self.ingestion_name(ingestion))
    }

    /// The same for any item, given its resource name.
    pub fn schedule_name_of(&self, item: &str) -> String {
        format!("{item}/schedule")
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
