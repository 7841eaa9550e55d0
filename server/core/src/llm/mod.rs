//! A metalake's language models. What one says is input like any other, for its asker to check.

mod endpoint;
mod model;
pub(crate) mod reply;
mod settings;
mod write;

use std::time::Instant;

pub(crate) use model::{Message, Model};
use serde::Deserialize;
pub(crate) use settings::Role;
use tarn_proto::{
    GenerateTapScriptRequest, GenerateTapScriptResponse, TestLanguageModelRequest, TestLanguageModelResponse,
    names,
};
pub(crate) use write::is_package;

use crate::{Caller, Core, Error, Result};

const TEST_QUESTION: &str = r#"Answer with this JSON and nothing else: {"ready": true}"#;

#[derive(Deserialize)]
struct TestAnswer {
    ready: bool,
}

impl Core {
    pub async fn test_language_model(
        &self,
        caller: Caller,
        request: TestLanguageModelRequest,
    ) -> Result<TestLanguageModelResponse> {
        let (metalake, role) = settings::parse_name(&request.name)?;
        let model = self.model(&caller, &metalake, role).await?;
        let (question, start) = ([Message::user(TEST_QUESTION)], Instant::now());
        let (passed, followed_instructions, message) = match model.ask_json::<TestAnswer>(&question).await {
            Ok(TestAnswer { ready: true }) => (true, true, String::new()),
            Ok(_) => (true, false, "the model answered, but not as it was asked to".to_owned()),
            Err(error) => (error.reason == reply::UNUSABLE, false, error.message),
        };
        let latency = prost_types::Duration::try_from(start.elapsed()).ok();
        Ok(TestLanguageModelResponse { passed, followed_instructions, message, latency })
    }

    pub async fn generate_tap_script(
        &self,
        caller: Caller,
        request: GenerateTapScriptRequest,
    ) -> Result<GenerateTapScriptResponse> {
        let GenerateTapScriptRequest { parent, instruction, secret, parameters, failed_script, failure } =
            request;
        let model: Model = self.model(&caller, &names::parse_metalake(&parent)?, Role::Code).await?;
        let secret_keys = self.read(move |db| {
            if secret.is_empty() {
                return Ok(Vec::new());
            }
            let metalake = db.parent(&caller, &parent)?;
            Ok(db.secret_values(&caller, metalake.id, &secret)?.into_keys().collect::<Vec<String>>())
        });
        let secret_keys = secret_keys.await?;
        if failed_script.is_empty() != failure.is_empty() {
            return Err(Error::invalid("failure", "give both `failed_script` and `failure`, or neither"));
        }
        let failed = (!failure.is_empty()).then_some((failed_script.as_str(), failure.as_str()));
        let written = model.write_tap(&instruction, &secret_keys, &parameters, failed).await?;
        let model = model.name().to_owned();
        Ok(GenerateTapScriptResponse { script: written.script, packages: written.packages, model })
    }
}
