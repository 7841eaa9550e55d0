//! A schema registry with Confluent's REST API.

use std::{collections::HashSet, time::Duration};

use futures::future::join_all;
use serde::{Deserialize, de::IgnoredAny};
use tarn_connector::{Error, ErrorKind, Result, Settings, common};
use tarn_http::{Auth, HttpClient, Method, Reply, base_url, escape};
use tarn_proto::{Asset, Detail, TopicSchema};
use tokio::{
    sync::Semaphore,
    time::{Instant, timeout_at},
};

use crate::{
    columns::{self, Import},
    settings::{REGISTRY_LOGIN, REGISTRY_TOKEN, REGISTRY_URL},
};

const SUBJECT_NOT_FOUND: i32 = 40401;
const VERSION_NOT_FOUND: i32 = 40402;
const TOPICS_AT_ONCE: usize = 8;
const MOST_IMPORTS: usize = 100;

pub struct Registry {
    http: HttpClient,
    root: String,
    /// Part of a call's time, so that a registry that hangs does not cost the topics too.
    patience: Duration,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Registered {
    version: i32,
    /// Left out for Avro.
    schema_type: Option<String>,
    schema: String,
    references: Option<Vec<Reference>>,
}

#[derive(Deserialize)]
struct Reference {
    name: String,
    subject: String,
    version: i32,
}

#[derive(Deserialize)]
struct ErrorBody {
    error_code: i32,
    message: Option<String>,
}

impl Registered {
    fn under(self, subject: String) -> TopicSchema {
        let format = self.schema_type.unwrap_or_else(|| "AVRO".to_owned());
        TopicSchema { subject, version: self.version, format, definition: self.schema }
    }
}

impl Registry {
    pub fn new(settings: &Settings) -> Result<Option<Self>> {
        let auth = match (settings.get(&REGISTRY_LOGIN), settings.get(&REGISTRY_TOKEN)) {
            (None, None) => Auth::None,
            (None, Some(token)) => Auth::Bearer(token.into()),
            (Some(login), None) => {
                let (user, password) = login.trim().split_once(':').ok_or_else(|| {
                    Error::config(format!("`{}` must be USER:PASSWORD", REGISTRY_LOGIN.key))
                })?;
                Auth::Basic { user: user.into(), password: password.into() }
            }
            (Some(_), Some(_)) => {
                return Err(Error::config("give the registry a login or a token, not both"));
            }
        };
        let Some(url) = settings.get(&REGISTRY_URL) else {
            return match auth {
                Auth::None => Ok(None),
                _ => Err(Error::config("the registry's credentials need `schema.registry.url`")),
            };
        };
        Ok(Some(Self {
            root: base_url(url)?,
            http: HttpClient::new(settings, auth)?,
            patience: Duration::from_secs_f64(settings.number(&common::TIMEOUT_SECONDS)) / 2,
        }))
    }

    pub async fn test(&self) -> Result<()> {
        let reply = self.get("subjects?limit=1").await.map_err(from_registry)?;
        let subjects =
            if reply.is_success() { reply.json::<Vec<IgnoredAny>>() } else { Err(refusal(&reply)) };
        subjects.map(drop).map_err(from_registry)
    }

    /// Gives a topic its schemas and columns.
    pub async fn fill(&self, asset: &mut Asset) -> Result<()> {
        self.fill_by(Instant::now() + self.patience, asset).await
    }

    /// Marks the topics whose schemas could not be read, so that none seems to have no columns.
    pub async fn fill_or_warn(&self, assets: &mut [Asset]) {
        let deadline = Instant::now() + self.patience;
        let turns = Semaphore::new(TOPICS_AT_ONCE);
        let turns = &turns;
        let mut reads = Vec::with_capacity(assets.len());
        for asset in assets {
            reads.push(async move {
                let _turn = turns.acquire().await;
                if let Err(error) = self.fill_by(deadline, asset).await {
                    asset.columns_omitted = true;
                    asset.partial = true;
                    asset.warnings.push(error.message);
                }
            });
        }
        join_all(reads).await;
    }

    async fn fill_by(&self, deadline: Instant, asset: &mut Asset) -> Result<()> {
        if Instant::now() < deadline
            && let Ok(read) = timeout_at(deadline, self.read_into(asset)).await
        {
            return read.map_err(from_registry);
        }
        let message = format!("the schema registry did not answer within {:?}", self.patience);
        Err(Error::new(ErrorKind::TimedOut, message))
    }

    /// Changes the asset only once everything has been read.
    async fn read_into(&self, asset: &mut Asset) -> Result<()> {
        // Exact names: a search by prefix would give topic `pay` the schema of `payroll`.
        let key_subject = format!("{}-key", asset.short_name);
        let value_subject = format!("{}-value", asset.short_name);
        let key = self.version(&key_subject, "latest").await?;
        let mut value = self.version(&value_subject, "latest").await?;
        let references = value.as_mut().and_then(|value| value.references.take()).unwrap_or_default();
        let imports = self.imports(references).await?;

        let value_schema = value.map(|value| value.under(value_subject));
        if let Some(schema) = &value_schema {
            match columns::read(schema, &imports) {
                Ok(found) => {
                    asset.columns = found.columns;
                    asset.warnings.extend(found.warnings);
                }
                Err(problem) => {
                    asset.columns_omitted = true;
                    asset.warnings.push(format!("cannot read the schema of {}: {problem}", schema.subject));
                }
            }
        }
        if let Some(Detail::Topic(topic)) = &mut asset.detail {
            topic.key_schema = key.map(|key| key.under(key_subject));
            topic.value_schema = value_schema;
        }
        Ok(())
    }

    /// What a schema refers to, directly or not. Types from one that is gone end up external.
    async fn imports(&self, mut pending: Vec<Reference>) -> Result<Vec<Import>> {
        let mut seen = HashSet::new();
        let mut imports = Vec::new();
        while seen.len() < MOST_IMPORTS
            && let Some(reference) = pending.pop()
        {
            if !seen.insert(reference.name.clone()) {
                continue;
            }
            // A version that was soft-deleted still serves the schemas that refer to it.
            let version = format!("{}?deleted=true", reference.version);
            if let Some(found) = self.version(&reference.subject, &version).await? {
                pending.extend(found.references.unwrap_or_default());
                imports.push(Import { name: reference.name, definition: found.schema });
            }
        }
        Ok(imports)
    }

    /// Nothing only if the registry itself says that there is none; a proxy's 404 is an error.
    async fn version(&self, subject: &str, version: &str) -> Result<Option<Registered>> {
        let path = format!("subjects/{}/versions/{version}", escape(subject)?);
        let reply = self.get(&path).await?;
        if reply.is_success() {
            return reply.json().map(Some);
        }
        match reply.json::<ErrorBody>() {
            Ok(ErrorBody { error_code: SUBJECT_NOT_FOUND | VERSION_NOT_FOUND, .. }) => Ok(None),
            _ => Err(refusal(&reply)),
        }
    }

    async fn get(&self, path: &str) -> Result<Reply> {
        let request = self.http.request(Method::GET, &format!("{}/{path}", self.root));
        self.http.send(request).await
    }
}

/// The registry's own words are left out when it refuses the credentials, which it might echo: this
/// may become a warning, and only errors are redacted.
fn refusal(reply: &Reply) -> Error {
    let detail = match reply.json::<ErrorBody>() {
        Ok(body) if matches!(reply.status, 401 | 403) => format!("error {}", body.error_code),
        Ok(body) => {
            let message: String = body.message.unwrap_or_default().chars().take(300).collect();
            format!("error {}: {message}", body.error_code)
        }
        Err(_) => "not a schema registry's reply".to_owned(),
    };
    reply.error(Some(detail))
}

fn from_registry(error: Error) -> Error {
    // Whatever the registry makes of a request, the caller's own was not wrong or unsupported.
    let kind = match error.kind {
        ErrorKind::Invalid | ErrorKind::Conflict | ErrorKind::Unsupported => ErrorKind::Source,
        kind => kind,
    };
    Error { kind, message: format!("schema registry: {}", error.message), retry_after: error.retry_after }
}
