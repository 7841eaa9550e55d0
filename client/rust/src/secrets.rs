//! Naming and listing secrets.

use tarn_proto::{ListSecretsRequest, Secret, names::Collection};

use crate::{Client, Items, lists::paged};

impl Client {
    pub fn secret_name(&self, secret: &str) -> String {
        Collection::Secrets.name(self.metalake(), secret)
    }

    pub fn list_secrets(&self) -> Items<Secret> {
        paged!(self.secrets(), list_secrets, secrets, ListSecretsRequest { parent: self.metalake_name() })
    }
}
