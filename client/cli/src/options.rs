//! The flags that every client command takes.

use std::path::PathBuf;

use clap::Args;
use tarn_client::{Client, ClientOptions, local};

use crate::{Format, config, failure::Result};

const HEADING: &str = "Client options";

// Not `Debug`, because it holds the token.
#[derive(Args, Clone)]
#[group(id = "client-options")]
pub struct Options {
    /// The server's address
    #[arg(long, global = true, env = "TARN_URL", default_value = "http://127.0.0.1:8090")]
    #[arg(help_heading = HEADING)]
    pub url: String,

    /// The token to send. Not needed for a server that you started on this machine
    #[arg(long, global = true, env = "TARN_TOKEN", hide_env_values = true, help_heading = HEADING)]
    pub token: Option<String>,

    /// The metalake to work in
    #[arg(long, global = true, env = "TARN_METALAKE", default_value = "default", help_heading = HEADING)]
    pub metalake: String,

    /// PEM certificates to trust for https, in place of the system's
    #[arg(long, global = true, env = "TARN_CA_CERT", value_name = "FILE", help_heading = HEADING)]
    pub ca_cert: Option<PathBuf>,

    /// How to print results
    #[arg(short, long, global = true, env = "TARN_OUTPUT", value_enum, default_value = "table")]
    #[arg(help_heading = HEADING)]
    pub output: Format,
}

impl Options {
    pub(crate) fn given_token(&self) -> Option<&str> {
        self.token.as_deref().filter(|token| !token.trim().is_empty())
    }

    pub(crate) fn connect(&self) -> Result<Client> {
        Ok(Client::connect(ClientOptions {
            url: self.url.clone(),
            token: self.given_token().map(str::to_owned).or_else(|| local::find_token(&self.url)),
            ca_cert: self.ca_cert.as_deref().map(config::read_text).transpose()?,
            metalake: self.metalake.clone(),
        })?)
    }
}
