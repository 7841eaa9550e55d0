//! Listing flows.

use tarn_proto::{Flow, ListFlowsRequest};

use crate::{Client, Items, lists::paged};

impl Client {
    /// `parent` is the resource name of a metalake or a schema.
    pub fn list_flows(&self, parent: &str) -> Items<Flow> {
        paged!(
            self.flows(),
            list_flows,
            flows,
            ListFlowsRequest { parent: parent.to_owned(), source_path: String::new() }
        )
    }

    /// The flows that came from the file with this absolute path.
    pub fn list_flows_from(&self, source_path: &str) -> Items<Flow> {
        paged!(
            self.flows(),
            list_flows,
            flows,
            ListFlowsRequest { parent: self.metalake_name(), source_path: source_path.to_owned() }
        )
    }
}
