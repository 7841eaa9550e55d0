//! Asking a model. Every prompt passes through [`Model::ask`], which masks the metalake's secrets.

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tarn_connector::secrets::Redactor;
use tarn_proto::LanguageModel;

use super::{Role, endpoint::Endpoint, reply};
use crate::{Caller, Code, Core, Error, Result};

const LARGEST_PROMPT: usize = 2 << 20;
const LONGEST_ERROR: usize = 600;
/// Of an answer that is sent back with its fault.
const LONGEST_ECHO: usize = 32 << 10;

#[derive(Clone)]
pub(crate) struct Message {
    role: &'static str,
    content: String,
}

impl Message {
    pub fn system(content: impl Into<String>) -> Self {
        Self { role: "system", content: content.into() }
    }

    pub fn user(content: impl Into<String>) -> Self {
        Self { role: "user", content: content.into() }
    }

    pub fn assistant(content: impl Into<String>) -> Self {
        Self { role: "assistant", content: content.into() }
    }
}

/// It knows the secrets that there were when it was made, so keep it for one call only.
pub(crate) struct Model {
    endpoint: Endpoint,
    redactor: Redactor,
    core: Core,
}

impl Core {
    /// `metalake` is its own name. Takes USE_LANGUAGE_MODEL, and contacts nothing.
    pub(crate) async fn model(&self, caller: &Caller, metalake: &str, role: Role) -> Result<Model> {
        let (caller, metalake) = (caller.clone(), metalake.to_owned());
        self.read(move |db| {
            let metalake = db.metalake_for_models(&caller, &metalake)?;
            let setting = db.find::<LanguageModel>(metalake.id, role.word())?;
            let setting = setting.ok_or_else(|| role.not_set(Code::FailedPrecondition))?.body;
            let api_key = db.credential_value(metalake.id, "api_key", &setting.api_key)?;
            let (endpoint, redactor) =
                (Endpoint::new(role, setting, api_key)?, db.metalake_redactor(metalake.id)?);
            Ok(Model { endpoint, redactor, core: db.core.clone() })
        })
        .await
    }
}

impl Model {
    /// Its name at its endpoint.
    pub fn name(&self) -> &str {
        &self.endpoint.model
    }

    pub(super) fn mask(&self, text: &str) -> String {
        self.redactor.mask_known(text)
    }

    /// The answer, without the reasoning that some models put first.
    pub async fn ask(&self, messages: &[Message]) -> Result<String> {
        if messages.iter().map(|message| message.content.len()).sum::<usize>() > LARGEST_PROMPT {
            let problem = format!("a model may be sent at most {} MiB at once", LARGEST_PROMPT >> 20);
            return Err(Error::new(Code::InvalidArgument, "PROMPT_TOO_LARGE", problem));
        }
        let messages: Vec<Value> =
            messages.iter().map(|it| json!({"role": it.role, "content": self.mask(&it.content)})).collect();
        let answer = self.core.stopping.run_until_cancelled(self.endpoint.complete(messages)).await;
        let answer = answer.ok_or_else(Error::stopping)?.map_err(|error| self.safe(error))?;
        reply::without_reasoning(&answer).map(str::to_owned)
    }

    /// Fails with the reason `MODEL_REPLY_UNUSABLE` if the answer holds no such JSON.
    pub async fn ask_json<T: DeserializeOwned>(&self, messages: &[Message]) -> Result<T> {
        reply::json(&self.ask(messages).await?).map_err(|error| self.safe(error))
    }

    /// If `read` finds the answer unusable, the model is told why, and has one more try.
    pub async fn ask_twice<T>(&self, mut messages: Vec<Message>, read: fn(&str) -> Result<T>) -> Result<T> {
        let answer = self.ask(&messages).await?;
        let problem = match read(&answer).map_err(|error| self.safe(error)) {
            Err(error) if error.reason == reply::UNUSABLE => error.message,
            outcome => return outcome,
        };
        messages.push(Message::assistant(&answer[..answer.floor_char_boundary(LONGEST_ECHO)]));
        messages
            .push(Message::user(format!("That failed: {problem}\n\nAnswer in full again, as JSON alone.")));
        read(&self.ask(&messages).await?).map_err(|error| self.safe(error))
    }

    /// Cuts after masking, so that no secret is left half in.
    fn safe(&self, error: Error) -> Error {
        let message = self.redactor.redact(&error.message);
        let letters = message.chars().map(|letter| if letter.is_control() { ' ' } else { letter });
        Error { message: letters.take(LONGEST_ERROR).collect(), ..error }
    }
}
