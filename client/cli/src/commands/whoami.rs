//! `tarn whoami`.

use tarn_client::Client;
use tarn_proto::{CredentialKind, Identity};

use super::access::privilege_word;
use crate::{
    Format,
    failure::Result,
    output::{
        Facts, Show,
        text::{fact, time},
    },
};

pub async fn run(client: &Client, format: Format) -> Result {
    format.one(&client.who_am_i().await?)
}

impl Show for Identity {
    const HEADER: &'static [&'static str] = &["USER", "METALAKE", "SIGNED IN WITH"];

    fn row(&self) -> Vec<String> {
        let credential = match self.credential() {
            CredentialKind::Administrator => "the administrator's token".to_owned(),
            CredentialKind::ApiKey => format!("the key {}", self.api_key),
            CredentialKind::Oidc => "an OIDC token".to_owned(),
            CredentialKind::Unspecified => String::new(),
        };
        vec![self.user.clone(), self.metalake.clone(), credential]
    }

    fn more_facts(&self) -> Facts {
        let privileges: Vec<String> = self.privileges().map(privilege_word).collect();
        vec![
            fact("narrowed to", privileges.join(", ")),
            fact("narrowed to label", self.label.as_str()),
            fact("expires", time(self.expire_time)),
            fact("groups", self.groups.join(", ")),
            fact("roles", self.roles.join(", ")),
        ]
    }
}
