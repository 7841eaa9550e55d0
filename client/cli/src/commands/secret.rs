//! `tarn secret`.

use clap::Subcommand;
use tarn_client::Client;
use tarn_proto::{
    CreateSecretRequest, DeleteSecretRequest, GetSecretRequest, Secret, UpdateSecretRequest, names::last_part,
};

use super::args::{Description, Edits, Etag, Update};
use crate::{
    Format,
    failure::Result,
    output::{Facts, Show, text::fact},
};

#[derive(Subcommand)]
pub enum Verb {
    /// List the secrets that you may use
    List,
    /// Show a secret's keys. Its values cannot be read
    Get { name: String },
    /// Create a secret. A setting refers to one of its values as '${secret:NAME.KEY}'
    Create {
        name: String,
        #[command(flatten)]
        description: Description,
    },
    /// Change a secret, for the next call that uses it
    Update {
        name: String,
        #[command(flatten)]
        edits: Edits,
    },
    /// Delete a secret that nothing refers to
    Delete {
        name: String,
        #[command(flatten)]
        etag: Etag,
    },
}

pub async fn run(verb: Verb, client: &Client, format: Format) -> Result {
    let mut service = client.secrets();
    let reply = match verb {
        Verb::List => return format.list(client.list_secrets()).await,
        Verb::Get { name } => {
            service.get_secret(GetSecretRequest { name: client.secret_name(&name) }).await?
        }
        Verb::Create { name, description } => {
            let (comment, properties) = description.parse()?;
            let secret = Some(Secret { comment, properties, ..Secret::default() });
            let parent = client.metalake_name();
            service.create_secret(CreateSecretRequest { parent, secret_id: name, secret }).await?
        }
        Verb::Update { name, edits } => {
            let Update { comment, properties, etag, update_mask } = edits.parse()?;
            let name = client.secret_name(&name);
            let secret = Some(Secret { name, comment, properties, etag, ..Secret::default() });
            service.update_secret(UpdateSecretRequest { secret, update_mask }).await?
        }
        Verb::Delete { name, etag } => {
            let request = DeleteSecretRequest { name: client.secret_name(&name), etag: etag.text() };
            service.delete_secret(request).await?;
            return format.deleted("secret", &name);
        }
    };
    format.one(reply.get_ref())
}

impl Show for Secret {
    const HEADER: &'static [&'static str] = &["NAME", "KEYS", "COMMENT"];

    fn row(&self) -> Vec<String> {
        let keys: Vec<&str> = self.properties.keys().map(String::as_str).collect();
        vec![last_part(&self.name), keys.join(", "), self.comment.clone()]
    }

    fn more_facts(&self) -> Facts {
        vec![fact("etag", self.etag.as_str())]
    }
}
