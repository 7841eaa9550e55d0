//! `tarn webhook`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use prost_types::FieldMask;
use tarn_client::Client;
use tarn_proto::{
    ChangeType, CreateWebhookRequest, DeleteWebhookRequest, GetWebhookRequest, UpdateWebhookRequest, Webhook,
    names::last_part,
};

use super::{
    args::Etag,
    masks::{mask_of, paths_of},
};
use crate::{
    Failure, Format,
    config::{self, env},
    failure::Result,
    output::{
        Facts, Show,
        text::{fact, time, word},
    },
};

/// In place of a list of types or kinds.
const ALL: &str = "all";

// `--url` and `--ca-cert` are taken: they are about the server.
#[derive(Args)]
pub struct WebhookSettings {
    /// The http or https URL to POST each change to. A new one needs the secret again
    #[arg(long, value_name = "URL")]
    endpoint: Option<String>,
    /// The signing key: whsec_ and 24 to 64 bytes in base64. Write it as '${env:NAME}'
    #[arg(long, value_name = "SECRET")]
    secret: Option<String>,
    /// Only changes of these types, such as removed,out_of_scope; or all
    #[arg(long = "type", value_name = "TYPE", value_delimiter = ',')]
    types: Vec<String>,
    /// Only changes to these kinds, such as table,view,schema; or all
    #[arg(long = "kind", value_name = "KIND", value_delimiter = ',')]
    kinds: Vec<String>,
    /// PEM certificates to trust for the endpoint, in place of the system's
    #[arg(long, value_name = "FILE")]
    endpoint_ca: Option<PathBuf>,
    /// What it is for
    #[arg(long, value_name = "TEXT")]
    comment: Option<String>,
}

#[derive(Subcommand)]
pub enum Verb {
    /// List webhooks
    List,
    /// Show a webhook and how its deliveries are going
    Get { name: String },
    /// Send the changes made from now on to an endpoint. Needs --endpoint and --secret
    Create {
        name: String,
        #[command(flatten)]
        settings: WebhookSettings,
        /// Send nothing until it is resumed
        #[arg(long)]
        paused: bool,
    },
    /// Change a webhook. It keeps its place in the change log
    Update {
        name: String,
        #[command(flatten)]
        settings: WebhookSettings,
        #[command(flatten)]
        etag: Etag,
    },
    /// Stop sending. Changes wait for as long as the log keeps them
    Pause { name: String },
    /// Send the changes that wait, and try a failed one again at once
    Resume { name: String },
    /// Delete a webhook
    Delete {
        name: String,
        #[command(flatten)]
        etag: Etag,
    },
}

fn type_word(change_type: ChangeType) -> String {
    word(change_type).replace(' ', "_")
}

fn parse_type(typed: &str) -> Result<i32> {
    let known = || (1..i32::MAX).map_while(|number| ChangeType::try_from(number).ok());
    known().find(|it| type_word(*it) == typed).map(i32::from).ok_or_else(|| {
        let words: Vec<String> = known().map(type_word).collect();
        Failure::Usage(format!("there is no type of change {typed:?}. Use one of: {}", words.join(", ")))
    })
}

/// The API says "all" with an empty list.
fn unless_all(words: Vec<String>) -> Vec<String> {
    if words.iter().any(|word| word == ALL) { Vec::new() } else { words }
}

impl WebhookSettings {
    fn given_fields(&self) -> Vec<String> {
        let fields = [
            ("url", self.endpoint.is_some()),
            ("secret", self.secret.is_some()),
            ("change_types", !self.types.is_empty()),
            ("kinds", !self.kinds.is_empty()),
            ("ca_cert", self.endpoint_ca.is_some()),
            ("comment", self.comment.is_some()),
        ];
        paths_of(&fields)
    }

    fn parse(self) -> Result<Webhook> {
        let types = unless_all(self.types);
        Ok(Webhook {
            url: env::expanded(&self.endpoint.unwrap_or_default())?,
            secret: env::expanded(&self.secret.unwrap_or_default())?,
            change_types: types.iter().map(String::as_str).map(parse_type).collect::<Result<Vec<i32>>>()?,
            kinds: unless_all(self.kinds),
            ca_cert: self.endpoint_ca.as_deref().map(config::read_text).transpose()?.unwrap_or_default(),
            comment: self.comment.unwrap_or_default(),
            ..Webhook::default()
        })
    }
}

fn update_of(webhook: Webhook, mask: FieldMask) -> UpdateWebhookRequest {
    UpdateWebhookRequest { webhook: Some(webhook), update_mask: Some(mask) }
}

fn pause_of(name: String, paused: bool) -> UpdateWebhookRequest {
    update_of(Webhook { name, paused, ..Webhook::default() }, FieldMask { paths: vec!["paused".to_owned()] })
}

pub async fn run(verb: Verb, client: &Client, format: Format) -> Result {
    let mut service = client.webhooks();
    let reply = match verb {
        Verb::List => return format.list(client.list_webhooks()).await,
        Verb::Get { name } => {
            service.get_webhook(GetWebhookRequest { name: client.webhook_name(&name) }).await?
        }
        Verb::Create { name, settings, paused } => {
            if settings.endpoint.is_none() || settings.secret.is_none() {
                return Err(Failure::usage("a webhook needs --endpoint and --secret"));
            }
            let (parent, webhook) = (client.metalake_name(), Some(Webhook { paused, ..settings.parse()? }));
            service.create_webhook(CreateWebhookRequest { parent, webhook_id: name, webhook }).await?
        }
        Verb::Update { name, settings, etag } => {
            let mask = mask_of(settings.given_fields())?;
            let webhook =
                Webhook { name: client.webhook_name(&name), etag: etag.text(), ..settings.parse()? };
            service.update_webhook(update_of(webhook, mask)).await?
        }
        Verb::Pause { name } => service.update_webhook(pause_of(client.webhook_name(&name), true)).await?,
        Verb::Resume { name } => service.update_webhook(pause_of(client.webhook_name(&name), false)).await?,
        Verb::Delete { name, etag } => {
            let request = DeleteWebhookRequest { name: client.webhook_name(&name), etag: etag.text() };
            service.delete_webhook(request).await?;
            return format.deleted("webhook", &name);
        }
    };
    format.one(reply.get_ref())
}

impl Show for Webhook {
    const HEADER: &'static [&'static str] = &["NAME", "ENDPOINT", "LAST DELIVERY", "STATUS"];

    fn row(&self) -> Vec<String> {
        let status = self.status.clone().unwrap_or_default();
        let state = if self.paused {
            "paused".to_owned()
        } else if status.failure_count > 0 {
            format!("failing: {}", status.failure)
        } else if status.behind {
            "sending".to_owned()
        } else {
            "up to date".to_owned()
        };
        vec![last_part(&self.name), self.url.clone(), time(status.delivery_time), state]
    }

    fn more_facts(&self) -> Facts {
        let status = self.status.clone().unwrap_or_default();
        let unless_zero = |number: i64| if number == 0 { String::new() } else { number.to_string() };
        let types: Vec<String> = self.change_types().map(type_word).collect();
        vec![
            fact("failures in a row", unless_zero(i64::from(status.failure_count))),
            fact("next attempt", time(status.retry_time)),
            fact("done up to change", status.delivered_sequence.to_string()),
            fact("missed up to change", unless_zero(status.missed_sequence)),
            fact("only types", types.join(", ")),
            fact("only kinds", self.kinds.join(", ")),
            fact("comment", self.comment.as_str()),
            fact("etag", self.etag.as_str()),
        ]
    }
}
