//! `tarn key`.

use clap::{Args, Subcommand, builder::NonEmptyStringValueParser};
use jiff::{Span, SpanRelativeTo};
use tarn_client::Client;
use tarn_proto::{
    ApiKey, CreateApiKeyRequest, CredentialKind, DeleteApiKeyRequest, GetApiKeyRequest, RevokeApiKeyRequest,
    names::last_part,
    time::{from_millis, now_millis, to_millis},
};

use super::{
    access::{parse_privilege, privilege_word},
    args::Etag,
};
use crate::{
    Failure, Format,
    failure::Result,
    output::{
        Facts, Show, note,
        text::{fact, time},
    },
};

#[derive(Args)]
pub struct KeyName {
    name: String,
    /// Whose key it is [default: yours]
    #[arg(long)]
    user: Option<String>,
}

#[derive(Subcommand)]
pub enum Verb {
    /// List the keys that you may see
    List {
        /// Only this user's
        #[arg(long)]
        user: Option<String>,
    },
    /// Show a key, without its token
    Get(KeyName),
    /// Create a key, and show its token this once
    Create {
        #[command(flatten)]
        key: KeyName,
        /// Make it good for these privileges alone. Repeat it, or separate them with commas
        #[arg(long = "privilege", value_name = "PRIVILEGE", value_delimiter = ',')]
        privileges: Vec<String>,
        /// Make it good for this label's items, their runs and their tables alone
        #[arg(long, value_parser = NonEmptyStringValueParser::new())]
        label: Option<String>,
        /// Such as 12h or 90d [default: it does not expire]
        #[arg(long, value_name = "DURATION", value_parser = milliseconds)]
        expires_in: Option<i64>,
        /// What it is for
        #[arg(long, value_name = "TEXT")]
        comment: Option<String>,
    },
    /// End a key for good, and keep its record
    Revoke(KeyName),
    /// End a key, and free its name
    Delete {
        #[command(flatten)]
        key: KeyName,
        #[command(flatten)]
        etag: Etag,
    },
}

fn milliseconds(text: &str) -> Result<i64, &'static str> {
    let length = text.parse::<Span>().and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
    let length = length.ok().and_then(|length| i64::try_from(length.as_millis()).ok());
    length
        .filter(|length| *length > 0)
        .ok_or("expected a length of time in units up to weeks, such as 12h or 90d")
}

impl KeyName {
    async fn holder(&self, client: &Client) -> Result<String> {
        if let Some(user) = &self.user {
            return Ok(user.clone());
        }
        let identity = client.who_am_i().await?;
        if identity.credential() == CredentialKind::Administrator {
            return Err(Failure::usage("the administrator has no keys; say whose it is with --user"));
        }
        Ok(identity.user)
    }

    async fn resource_name(&self, client: &Client) -> Result<String> {
        Ok(client.api_key_name(&self.holder(client).await?, &self.name))
    }
}

pub async fn run(verb: Verb, client: &Client, format: Format) -> Result {
    let mut service = client.identity();
    let reply = match verb {
        Verb::List { user } => return format.list(client.list_api_keys(user.as_deref())).await,
        Verb::Get(key) => {
            service.get_api_key(GetApiKeyRequest { name: key.resource_name(client).await? }).await?
        }
        Verb::Create { key, privileges, label, expires_in, comment } => {
            let privileges = privileges.iter().map(|typed| parse_privilege(typed).map(i32::from));
            let privileges = privileges.collect::<Result<Vec<i32>>>()?;
            let parent = client.user_name(&key.holder(client).await?);
            let api_key = Some(ApiKey {
                privileges,
                label: label.unwrap_or_default(),
                expire_time: expires_in.map(|length| from_millis(now_millis().saturating_add(length))),
                comment: comment.unwrap_or_default(),
                ..ApiKey::default()
            });
            let reply =
                service.create_api_key(CreateApiKeyRequest { parent, api_key_id: key.name, api_key }).await?;
            note("Keep the token now: it is not shown again.");
            reply
        }
        Verb::Revoke(key) => {
            service.revoke_api_key(RevokeApiKeyRequest { name: key.resource_name(client).await? }).await?
        }
        Verb::Delete { key, etag } => {
            let request = DeleteApiKeyRequest { name: key.resource_name(client).await?, etag: etag.text() };
            service.delete_api_key(request).await?;
            return format.deleted("key", &key.name);
        }
    };
    format.one(reply.get_ref())
}

impl Show for ApiKey {
    const HEADER: &'static [&'static str] = &["NAME", "USER", "STATE", "EXPIRES", "NARROWED TO", "CREATOR"];

    fn row(&self) -> Vec<String> {
        let user = self.name.rsplit_once("/apiKeys/").map(|(user, _)| last_part(user)).unwrap_or_default();
        let state = if self.revoke_time.is_some() {
            "revoked"
        } else if self.expire_time.is_some_and(|expiry| to_millis(&expiry) <= now_millis()) {
            "expired"
        } else {
            "active"
        };
        let label = (!self.label.is_empty()).then(|| format!("label {}", self.label));
        let limits: Vec<String> = self.privileges().map(privilege_word).chain(label).collect();
        let creator = self.audit.clone().unwrap_or_default().creator;
        vec![
            last_part(&self.name),
            user,
            state.to_owned(),
            time(self.expire_time),
            limits.join(", "),
            creator,
        ]
    }

    fn more_facts(&self) -> Facts {
        vec![
            fact("revoked", time(self.revoke_time)),
            fact("comment", self.comment.as_str()),
            fact("etag", self.etag.as_str()),
            fact("token", self.token.as_str()),
        ]
    }
}
