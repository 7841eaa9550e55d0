//! Naming and listing webhooks.

use tarn_proto::{ListWebhooksRequest, Webhook, names::Collection};

use crate::{Client, Items, lists::paged};

impl Client {
    pub fn webhook_name(&self, webhook: &str) -> String {
        Collection::Webhooks.name(self.metalake(), webhook)
    }

    pub fn list_webhooks(&self) -> Items<Webhook> {
        paged!(self.webhooks(), list_webhooks, webhooks, ListWebhooksRequest { parent: self.metalake_name() })
    }
}
