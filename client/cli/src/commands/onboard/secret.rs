//! Step 3: the secret that the taps are given.

use clap::Args;
use futures::TryStreamExt;
use tarn_client::Code;
use tarn_proto::{CreateSecretRequest, Properties, Secret, names::last_part};

use super::{
    pair,
    questions::{ask_hidden, say},
    wizard::Wizard,
};
use crate::{Failure, config::env::expanded, failure::Result};

/// What a script from an OpenAPI document sends as a bearer token, where the document declares no auth.
const USUAL_KEY: &str = "API_TOKEN";

#[derive(Args)]
pub struct SecretFlags {
    /// The secret with the source's credentials
    #[arg(long, value_name = "NAME")]
    secret: Option<String>,
    /// Create that secret with this key. Write the value as '${env:NAME}'. Repeatable
    #[arg(long, value_name = "KEY=VALUE", requires = "secret")]
    secret_value: Vec<String>,
}

pub struct SecretChoice {
    name: Option<String>,
    values: Properties,
}

impl SecretFlags {
    pub fn read(self) -> Result<SecretChoice> {
        let mut values = Properties::new();
        for text in &self.secret_value {
            let (key, value) = pair(text, "--secret-value KEY=VALUE")?;
            values.insert(key.to_owned(), expanded(value)?);
        }
        Ok(SecretChoice { name: self.secret, values })
    }
}

impl Wizard {
    /// Tells whether anything has changed.
    pub async fn choose_secret(&mut self, choice: &SecretChoice) -> Result<bool> {
        let Some(name) = &choice.name else { return Ok(false) };
        let is_new = !choice.values.is_empty();
        if is_new {
            let created = self.create_secret(name, choice.values.clone()).await;
            if matches!(&created, Err(Failure::Server(error)) if error.code == Code::AlreadyExists) {
                say(format!("To use the secret {name} as it is, leave out --secret-value."));
            }
            created?;
        }
        Ok(self.use_secret(name).await? || is_new)
    }

    pub fn secret_keys(&self) -> Vec<String> {
        self.onboarding.needs.as_ref().map(|needs| needs.secret_keys.clone()).unwrap_or_default()
    }

    pub async fn ask_for_secret(&mut self) -> Result {
        let keys = self.secret_keys();
        if !keys.is_empty() {
            say(format!("The source needs a secret with the keys: {}", keys.join(", ")));
        }
        for secret in self.usable_secrets().await? {
            let keys: Vec<&str> = secret.properties.keys().map(String::as_str).collect();
            say(format!("  {} has {}", last_part(&secret.name), keys.join(", ")));
        }
        let kept = if self.onboarding.secret.is_empty() { "none" } else { self.onboarding.secret.as_str() };
        let question = format!("Name of the secret, old or new (Enter for {kept}):");
        self.insist(&question, Self::use_or_create_secret).await
    }

    async fn usable_secrets(&self) -> Result<Vec<Secret>> {
        Ok(self.client.list_secrets().try_collect::<Vec<Secret>>().await?)
    }

    async fn use_or_create_secret(&mut self, name: &str) -> Result {
        if name.is_empty() {
            return Ok(());
        }
        if self.usable_secrets().await?.iter().all(|secret| last_part(&secret.name) != name) {
            let (mut values, mut keys) = (Properties::new(), self.secret_keys());
            if keys.is_empty() {
                keys.push(USUAL_KEY.to_owned());
            }
            for key in keys {
                values.insert(key.clone(), ask_hidden(&format!("Value of {key}:"))?);
            }
            // Only now, so that a mistake does not leave the next value to be read as a name.
            values.retain(|_, value| !value.is_empty());
            for value in values.values_mut() {
                *value = expanded(value.as_str())?;
            }
            if values.is_empty() {
                return Err(Failure::usage("there is no such secret, and a new one needs a value"));
            }
            self.create_secret(name, values).await?;
        }
        self.use_secret(name).await.map(|_| ())
    }

    async fn create_secret(&self, name: &str, properties: Properties) -> Result {
        let secret = Some(Secret { properties, ..Secret::default() });
        let request =
            CreateSecretRequest { parent: self.client.metalake_name(), secret_id: name.to_owned(), secret };
        self.client.secrets().create_secret(request).await?;
        say(format!("Created the secret {name}."));
        Ok(())
    }

    async fn use_secret(&mut self, name: &str) -> Result<bool> {
        self.choose(|choices| choices.secret = name.to_owned()).await
    }
}
