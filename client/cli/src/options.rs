//! The flags that every client command takes.

use std::path::PathBuf;

use clap::Args;
use tarn_client::{Client, ClientOptions, local};

use crate::{
    Format, config,
    contexts::{Context, Contexts, no_such_context},
    failure::Result,
};

const HEADING: &str = "Client options";

// Not `Debug`, because it holds the token.
#[derive(Args, Clone)]
#[group(id = "client-options")]
pub struct Options {
    /// The server's address [default: the context's, or http://127.0.0.1:8090]
    #[arg(long, global = true, env = "TARN_URL", help_heading = HEADING)]
    pub url: Option<String>,

    /// The token to send. Not needed after `tarn login`, or for a server that you started on this machine
    #[arg(long, global = true, env = "TARN_TOKEN", hide_env_values = true, help_heading = HEADING)]
    pub token: Option<String>,

    /// The metalake to work in [default: the context's, or default]
    #[arg(long, global = true, env = "TARN_METALAKE", help_heading = HEADING)]
    pub metalake: Option<String>,

    /// The saved context to use, or for `tarn login` to save [default: the current one]
    #[arg(long, global = true, env = "TARN_CONTEXT", value_name = "NAME", help_heading = HEADING)]
    pub context: Option<String>,

    /// PEM certificates to trust for https, in place of the system's
    #[arg(long, global = true, env = "TARN_CA_CERT", value_name = "FILE", help_heading = HEADING)]
    pub ca_cert: Option<PathBuf>,

    /// How to print results
    #[arg(short, long, global = true, env = "TARN_OUTPUT", value_enum, default_value = "table")]
    #[arg(help_heading = HEADING)]
    pub output: Format,
}

/// Where a command goes: what the flags say, and what the context adds.
pub(crate) struct Target {
    pub url: String,
    pub metalake: String,
    pub ca_cert: Option<PathBuf>,
    /// With its name. Only one that was saved for this very URL, so that its token goes nowhere else.
    pub context: Option<(String, Context)>,
}

impl Target {
    pub fn connect(&self, token: Option<String>) -> Result<Client> {
        Ok(Client::connect(ClientOptions {
            url: self.url.clone(),
            token,
            ca_cert: self.ca_cert.as_deref().map(config::read_text).transpose()?,
            metalake: self.metalake.clone(),
        })?)
    }
}

impl Options {
    pub(crate) fn given_token(&self) -> Option<&str> {
        self.token.as_deref().filter(|token| !token.trim().is_empty())
    }

    pub(crate) fn named_context(&self) -> Option<&str> {
        self.context.as_deref().filter(|name| !name.is_empty())
    }

    pub(crate) fn target_among(&self, saved: &Contexts) -> Target {
        let name = self.named_context().or(saved.current.as_deref());
        let chosen = name.and_then(|name| saved.contexts.get_key_value(name));
        let chosen = chosen.filter(|(_, context)| self.url.as_deref().is_none_or(|url| context.is_for(url)));
        let (context, usual) = (chosen.map(|(_, context)| context), ClientOptions::default());
        Target {
            url: self.url.as_ref().or(context.map(|it| &it.url)).unwrap_or(&usual.url).clone(),
            metalake: self
                .metalake
                .as_ref()
                .or(context.map(|it| &it.metalake))
                .unwrap_or(&usual.metalake)
                .clone(),
            ca_cert: self.ca_cert.clone().or_else(|| context?.ca_cert.clone()),
            context: chosen.map(|(name, context)| (name.clone(), context.clone())),
        }
    }

    pub(crate) fn target(&self) -> Result<Target> {
        // A script that gives both is not swayed by whatever its user last signed in to.
        let is_complete =
            self.url.is_some() && self.given_token().is_some() && self.named_context().is_none();
        let saved = if is_complete { Contexts::default() } else { Contexts::load()? };
        match self.named_context() {
            Some(name) if !saved.contexts.contains_key(name) => Err(no_such_context(name)),
            _ => Ok(self.target_among(&saved)),
        }
    }

    pub(crate) fn token_for(&self, target: &Target) -> Option<String> {
        let saved = target.context.as_ref().map(|(_, context)| context.token.as_str());
        self.given_token().or(saved).map(str::to_owned).or_else(|| local::find_token(&target.url))
    }

    pub(crate) fn connect(&self) -> Result<Client> {
        let target = self.target()?;
        target.connect(self.token_for(&target))
    }
}
