//! Step 1: from a chat or an OpenAPI document to a source's datasets.

use std::path::{Path, PathBuf};

use clap::Args;
use tarn_proto::{ChatOnboardingRequest, DiscoverDatasetsRequest};

use super::{
    questions::{ask, heading, quote, say},
    wizard::{Wizard, forgive},
};
use crate::{Failure, config::read_text_up_to, failure::Result};

/// The server takes no more.
const LARGEST_DOCUMENT_MIB: u64 = 12;

#[derive(Args)]
pub struct SourceFlags {
    /// What to bring in, in English. The chat model answers
    #[arg(conflicts_with = "openapi")]
    request: Option<String>,
    /// An OpenAPI 3 or Swagger 2 document, in JSON or YAML. It needs no model
    #[arg(long, value_name = "FILE")]
    openapi: Option<PathBuf>,
    /// Where that API is [default: the document's server]
    #[arg(long, value_name = "URL", requires = "openapi")]
    base_url: Option<String>,
}

pub struct Source {
    request: Option<String>,
    document: Option<String>,
    base_url: String,
}

impl SourceFlags {
    pub fn read(self) -> Result<Source> {
        let document = self.openapi.as_deref().map(read_document).transpose()?;
        Ok(Source { request: self.request, document, base_url: self.base_url.unwrap_or_default() })
    }
}

impl Source {
    pub fn is_given(&self) -> bool {
        self.request.is_some() || self.document.is_some()
    }

    pub fn is_document(&self) -> bool {
        self.document.is_some()
    }
}

pub fn missing() -> Failure {
    Failure::usage("with --yes, say what to bring in, or give --openapi FILE")
}

fn read_document(path: &Path) -> Result<String> {
    let typed = path.to_string_lossy().to_ascii_lowercase();
    if typed.starts_with("http://") || typed.starts_with("https://") {
        return Err(Failure::usage("that is a URL: download the document first, and give its file"));
    }
    let document = read_text_up_to(path, LARGEST_DOCUMENT_MIB)?;
    // To the server, no document means that the model is to be asked.
    if document.trim_start_matches('\u{feff}').trim().is_empty() {
        return Err(Failure::Usage(format!("{} is empty", path.display())));
    }
    Ok(document)
}

impl Wizard {
    pub async fn find_datasets(&mut self, source: &Source) -> Result {
        if !source.is_given() && !self.onboarding.datasets.is_empty() {
            return Ok(());
        }
        heading(1, "the source");
        match &source.document {
            Some(document) => self.discover(document.clone(), source.base_url.clone()).await,
            None if self.asks => self.chat(source.request.clone()).await,
            None => self.chat_once(source.request.as_deref()).await,
        }
    }

    async fn discover(&mut self, openapi_document: String, base_url: String) -> Result {
        let request = DiscoverDatasetsRequest { name: self.name(), openapi_document, base_url };
        let found = self.client.onboardings().discover_datasets(request).await?.into_inner();
        say(format!("Datasets of {}: {}", found.source, found.datasets.len()));
        self.adopt(found);
        Ok(())
    }

    async fn discover_in_file(&mut self, path: &str) -> Result {
        let document = read_document(Path::new(path.trim()))?;
        let base_url = ask("Base URL of the API (Enter for the document's):")?;
        self.discover(document, base_url).await
    }

    fn show_last_message(&self) {
        if let Some(message) = self.onboarding.messages.last() {
            quote(&message.text);
        }
    }

    /// Says `text` to the model, or with none has it list the datasets. Tells whether they are listed.
    async fn take_turn(&mut self, text: &str) -> Result<bool> {
        if text.is_empty() {
            if self.onboarding.source.is_empty() {
                return Ok(false);
            }
            return self.discover(String::new(), String::new()).await.map(|()| true);
        }
        let request = ChatOnboardingRequest { name: self.name(), text: text.to_owned() };
        let answered = self.client.onboardings().chat_onboarding(request).await?.into_inner();
        self.adopt(answered);
        self.show_last_message();
        Ok(false)
    }

    async fn chat(&mut self, mut request: Option<String>) -> Result {
        self.show_last_message();
        loop {
            let question = match self.onboarding.source.as_str() {
                "" if self.onboarding.messages.is_empty() => {
                    "What do you want to bring in? (Or @FILE for an OpenAPI document.)".to_owned()
                }
                "" => ">".to_owned(),
                source => format!("Press Enter to list the datasets of {source}, or say more:"),
            };
            let text = request.take().map_or_else(|| ask(&question), Ok)?;
            let outcome = match text.strip_prefix('@') {
                Some(path) => self.discover_in_file(path).await.map(|()| true),
                None => self.take_turn(&text).await,
            };
            let is_without_model =
                matches!(&outcome, Err(Failure::Server(error)) if error.reason == "MODEL_NOT_SET");
            if forgive(outcome)? == Some(true) {
                return Ok(());
            }
            if is_without_model {
                let path = ask("OpenAPI file (Enter to chat again):")?;
                let path = path.trim_start_matches('@');
                if !path.is_empty() && forgive(self.discover_in_file(path).await)?.is_some() {
                    return Ok(());
                }
            }
        }
    }

    async fn chat_once(&mut self, request: Option<&str>) -> Result {
        if self.take_turn(request.unwrap_or_default()).await? || self.take_turn("").await? {
            Ok(())
        } else if request.is_some() {
            Err(Failure::failed(
                "the model has not settled on one source; resume with your answer as the request",
            ))
        } else {
            Err(missing())
        }
    }
}
