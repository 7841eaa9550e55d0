//! `tarn llm`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use futures::stream;
use prost_types::Duration;
use tarn_client::{Client, Code};
use tarn_proto::{
    DeleteLanguageModelRequest, GenerateTapScriptRequest, GetLanguageModelRequest, LanguageModel,
    TestLanguageModelRequest, TestLanguageModelResponse, UpdateLanguageModelRequest, names::last_part,
};

use super::{
    args::Etag,
    masks::{mask_of, paths_of},
};
use crate::{
    Failure, Format,
    config::{self, env},
    failure::{Result, ignore_closed_output},
    output::{
        Facts, Show, note, print,
        text::{fact, printable, yes_no},
    },
};

const ROLES: [&str; 2] = ["chat", "code"];

#[derive(Args)]
pub struct ModelSettings {
    /// The start of the model's OpenAI-compatible API, such as http://localhost:11434/v1
    #[arg(long = "url", visible_alias = "endpoint", value_name = "URL")]
    endpoint: Option<String>,
    // It has the id of the global `--url`, which would otherwise clash with the flag above.
    /// Tarn's own address, which is --url in other commands
    #[arg(id = "url", long = "server", value_name = "URL")]
    _server: Option<String>,
    /// The model's name there
    #[arg(long)]
    model: Option<String>,
    /// Write it as '${env:NAME}' or '${secret:NAME.KEY}', or '' for none. A new URL needs it again
    #[arg(long, value_name = "KEY")]
    api_key: Option<String>,
    /// PEM certificates to trust for the model's URL, in place of the system's
    #[arg(long, value_name = "FILE")]
    endpoint_ca: Option<PathBuf>,
    /// How long one answer may take [default: 120]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u32>,
    /// The longest answer to ask for. 0 leaves it to the endpoint
    #[arg(long, value_name = "N")]
    max_tokens: Option<u32>,
}

#[derive(Subcommand)]
pub enum Verb {
    /// Set the chat model, or the one that writes SQL and scripts. Settings that are not given stay
    Set {
        #[arg(value_parser = ROLES)]
        role: String,
        #[command(flatten)]
        settings: ModelSettings,
        #[command(flatten)]
        etag: Etag,
    },
    /// Show one model, or list those that are set
    Get {
        #[arg(value_parser = ROLES)]
        role: Option<String>,
    },
    /// Unset a model. What it has generated stays
    Unset {
        #[arg(value_parser = ROLES)]
        role: String,
        #[command(flatten)]
        etag: Etag,
    },
    /// Ask a model one short question
    Test {
        #[arg(value_parser = ROLES)]
        role: String,
    },
    /// Have the code model write a tap's script, and print it
    WriteTap {
        /// What to fetch and from where, in plain words
        instruction: String,
        /// The secret that the tap will have. The model is told its keys, never its values
        #[arg(long, value_name = "NAME")]
        secret: Option<String>,
        /// The name of a parameter that the tap will have. Repeatable
        #[arg(long = "param", value_name = "KEY")]
        parameters: Vec<String>,
        /// An earlier script to repair
        #[arg(long, value_name = "FILE", requires = "failure")]
        repair: Option<PathBuf>,
        /// How that script failed
        #[arg(long, value_name = "TEXT", requires = "repair")]
        failure: Option<String>,
    },
}

impl ModelSettings {
    fn into_request(self, name: String, etag: String) -> Result<UpdateLanguageModelRequest> {
        let fields = [
            ("url", self.endpoint.is_some()),
            ("model", self.model.is_some()),
            ("api_key", self.api_key.is_some()),
            ("ca_cert", self.endpoint_ca.is_some()),
            ("timeout", self.timeout.is_some()),
            ("max_tokens", self.max_tokens.is_some()),
        ];
        let update_mask = Some(mask_of(paths_of(&fields))?);
        let model = LanguageModel {
            name,
            url: env::expanded(&self.endpoint.unwrap_or_default())?,
            model: self.model.unwrap_or_default(),
            api_key: env::expanded(&self.api_key.unwrap_or_default())?,
            ca_cert: self.endpoint_ca.as_deref().map(config::read_text).transpose()?.unwrap_or_default(),
            timeout: self.timeout.map(|seconds| Duration { seconds: seconds.into(), nanos: 0 }),
            max_tokens: self.max_tokens.unwrap_or_default(),
            audit: None,
            etag,
        };
        Ok(UpdateLanguageModelRequest { language_model: Some(model), update_mask })
    }
}

async fn list(client: &Client, format: Format) -> Result {
    let mut models = Vec::new();
    for role in ROLES {
        let request = GetLanguageModelRequest { name: client.language_model_name(role) };
        match client.language_models().get_language_model(request).await.map_err(tarn_client::Error::from) {
            Ok(model) => models.push(model.into_inner()),
            Err(error) if error.code == Code::NotFound && error.reason == "MODEL_NOT_SET" => {}
            Err(error) => return Err(error.into()),
        }
    }
    format.list(stream::iter(models.into_iter().map(Ok))).await
}

async fn write_tap(client: &Client, request: GenerateTapScriptRequest, format: Format) -> Result {
    let written = client.language_models().generate_tap_script(request).await?.into_inner();
    if format != Format::Table {
        return format.message(&written);
    }
    if !written.packages.is_empty() {
        note(format!("It needs these packages: {}", printable(&written.packages.join(" "))));
    }
    // The server lets no control character into a generated script.
    print(written.script.trim_end())
}

pub async fn run(verb: Verb, client: &Client, format: Format) -> Result {
    let mut service = client.language_models();
    match verb {
        Verb::Set { role, settings, etag } => {
            let request = settings.into_request(client.language_model_name(&role), etag.text())?;
            format.one(service.update_language_model(request).await?.get_ref())
        }
        Verb::Get { role: None } => list(client, format).await,
        Verb::Get { role: Some(role) } => {
            let request = GetLanguageModelRequest { name: client.language_model_name(&role) };
            format.one(service.get_language_model(request).await?.get_ref())
        }
        Verb::Unset { role, etag } => {
            let name = client.language_model_name(&role);
            service.delete_language_model(DeleteLanguageModelRequest { name, etag: etag.text() }).await?;
            format.deleted("language model", &role)
        }
        Verb::Test { role } => {
            let request = TestLanguageModelRequest { name: client.language_model_name(&role) };
            let tested = service.test_language_model(request).await?.into_inner();
            ignore_closed_output(format.one(&tested))?;
            match (tested.passed, tested.followed_instructions) {
                (true, true) => Ok(()),
                (true, false) => Err(Failure::Partial(tested.message)),
                (false, _) => Err(Failure::Failed(tested.message)),
            }
        }
        Verb::WriteTap { instruction, secret, parameters, repair, failure } => {
            let request = GenerateTapScriptRequest {
                parent: client.metalake_name(),
                instruction,
                secret: secret.unwrap_or_default(),
                parameters,
                failed_script: repair.as_deref().map(config::read_text).transpose()?.unwrap_or_default(),
                failure: failure.unwrap_or_default(),
            };
            write_tap(client, request, format).await
        }
    }
}

impl Show for LanguageModel {
    const HEADER: &'static [&'static str] = &["ROLE", "MODEL", "URL"];

    fn row(&self) -> Vec<String> {
        vec![last_part(&self.name), self.model.clone(), self.url.clone()]
    }

    fn more_facts(&self) -> Facts {
        let max_tokens = if self.max_tokens == 0 { String::new() } else { self.max_tokens.to_string() };
        vec![
            fact("api key", self.api_key.as_str()),
            fact("timeout", self.timeout.map(|timeout| timeout.to_string()).unwrap_or_default()),
            fact("max tokens", max_tokens),
            fact("etag", self.etag.as_str()),
        ]
    }
}

impl Show for TestLanguageModelResponse {
    const HEADER: &'static [&'static str] = &["ANSWERED", "AS ASKED", "LATENCY"];

    fn row(&self) -> Vec<String> {
        let latency = self.latency.unwrap_or_default();
        let millis =
            latency.seconds.saturating_mul(1000).saturating_add(i64::from(latency.nanos / 1_000_000));
        vec![yes_no(self.passed), yes_no(self.followed_instructions), format!("{millis} ms")]
    }
}
