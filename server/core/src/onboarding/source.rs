//! Settling on a source and listing its datasets, by chat or from an OpenAPI document.

use tarn_connector::secrets::mask_value;
use tarn_proto::{
    ChatMessage, ChatOnboardingRequest, ChatRole, Dataset, DiscoverDatasetsRequest, Onboarding,
    SuggestParameterValuesRequest, TapValues,
};

use super::{Opened, advice, openapi};
use crate::{
    Caller, Code, Core, Error, Result,
    db::Db,
    llm::{Model, Role},
};

const LONGEST_TEXT: usize = 8 << 10;
const MOST_MESSAGES: usize = 100;
const OPENAPI_ROUTE: &str =
    "start from an OpenAPI document, which needs no model: `tarn onboard --openapi FILE`";

/// As people paste it.
pub(super) fn typed_text<'a>(field: &str, text: &'a str) -> Result<&'a str> {
    let text = text.trim_start_matches('\u{feff}').trim();
    if text.is_empty() || text.len() > LONGEST_TEXT {
        return Err(Error::invalid(
            field,
            format!("`{field}` needs some text, of at most {} KiB", LONGEST_TEXT >> 10),
        ));
    }
    Ok(text)
}

/// For what a model has answered to `asked`.
fn opened_after(db: &mut Db<'_>, caller: &Caller, name: &str, asked: &Opened) -> Result<Opened> {
    let opened = Opened::idle(db, caller, name)?;
    if opened.record.id == asked.record.id && opened.onboarding().messages == asked.onboarding().messages {
        return Ok(opened);
    }
    Err(Error::new(
        Code::Aborted,
        "CHAT_CHANGED",
        "the chat went on while the model answered; read it, and ask again",
    ))
}

impl Opened {
    fn replace_datasets(&mut self, mut datasets: Vec<Dataset>) {
        datasets.sort_by(|left, right| left.category.cmp(&right.category));
        let (saved, is_known) = (&mut self.record.body, |id: &String| datasets.iter().any(|it| it.id == *id));
        saved.onboarding.selected_datasets.retain(is_known);
        saved.onboarding.settings.retain(|id, _| is_known(id));
        saved.progress.retain(|id, _| is_known(id));
        saved.onboarding.datasets = datasets;
    }
}

impl Core {
    /// `otherwise` says how to do without one.
    pub(super) async fn onboarding_model(&self, opened: &Opened, otherwise: &str) -> Result<Model> {
        self.model(&opened.caller, &opened.metalake.name, Role::Chat).await.map_err(|error| {
            match error.reason {
                "MODEL_NOT_SET" => Error { message: format!("{error}. Or {otherwise}"), ..error },
                _ => error,
            }
        })
    }

    pub async fn chat_onboarding(
        &self,
        caller: Caller,
        request: ChatOnboardingRequest,
    ) -> Result<Onboarding> {
        let (asking, name) = (caller.clone(), request.name.clone());
        let read = self.read(move |db| {
            let opened = Opened::idle(db, &asking, &request.name)?;
            let text = opened.masked(db, typed_text("text", &request.text)?)?;
            Ok((opened, text))
        });
        let (asked, text) = read.await?;
        let model = self.onboarding_model(&asked, OPENAPI_ROUTE).await?;
        let mut messages = asked.onboarding().messages.clone();
        if messages.len() >= MOST_MESSAGES {
            let message = format!("a chat has at most {MOST_MESSAGES} messages; begin another onboarding");
            return Err(Error::refused("CHAT_FULL", message));
        }
        messages.push(ChatMessage { role: ChatRole::User.into(), text });
        let reply = advice::chat(&model, &messages).await?;
        messages.push(ChatMessage { role: ChatRole::Assistant.into(), text: reply.text });
        let source = reply.source;
        self.write(move |db| {
            let mut opened = opened_after(db, &caller, &name, &asked)?;
            let onboarding = &mut opened.record.body.onboarding;
            onboarding.messages = messages;
            if let Some(source) = source {
                onboarding.source = source;
            }
            opened.save_grown(db)
        })
        .await
    }

    async fn datasets_by_model(&self, asked: &Opened) -> Result<Vec<Dataset>> {
        let (model, onboarding) = (self.onboarding_model(asked, OPENAPI_ROUTE).await?, asked.onboarding());
        if onboarding.source.is_empty() || onboarding.messages.is_empty() {
            let message =
                "the chat has not settled on one source yet; go on with it, or give an OpenAPI document";
            return Err(Error::refused("SOURCE_NOT_IDENTIFIED", message));
        }
        advice::datasets(&model, &onboarding.messages).await
    }

    pub async fn discover_datasets(
        &self,
        caller: Caller,
        request: DiscoverDatasetsRequest,
    ) -> Result<Onboarding> {
        let DiscoverDatasetsRequest { name, openapi_document, base_url } = request;
        let (asking, asked_name) = (caller.clone(), name.clone());
        let asked = self.read(move |db| Opened::idle(db, &asking, &asked_name)).await?;
        let (source, base_url, datasets) = if !openapi_document.is_empty() {
            let described =
                tokio::task::spawn_blocking(move || openapi::read(&openapi_document, &base_url)).await??;
            (described.title, described.base_url, described.datasets)
        } else if base_url.is_empty() {
            (asked.onboarding().source.clone(), base_url, self.datasets_by_model(&asked).await?)
        } else {
            return Err(Error::invalid(
                "base_url",
                "a base URL goes with an OpenAPI document, and that is empty",
            ));
        };
        if datasets.is_empty() {
            return Err(Error::refused("NO_DATASETS", "the source has no dataset that lists records"));
        }
        self.write(move |db| {
            let mut opened = opened_after(db, &caller, &name, &asked)?;
            if mask_value(&opened.credentials(db)?.mask_known(&base_url)) != base_url {
                return Err(Error::invalid(
                    "base_url",
                    "the base URL holds a credential, which belongs in a secret",
                ));
            }
            opened.replace_datasets(datasets);
            let onboarding = &mut opened.record.body.onboarding;
            (onboarding.source, onboarding.base_url) = (source, base_url);
            opened.save_grown(db)
        })
        .await
    }

    pub async fn suggest_parameter_values(
        &self,
        caller: Caller,
        request: SuggestParameterValuesRequest,
    ) -> Result<TapValues> {
        let SuggestParameterValuesRequest { name, instruction } = request;
        let opened = self.read(move |db| Opened::named(db, &caller, &name)).await?;
        let model = self.onboarding_model(&opened, "type the values, or take them from a column").await?;
        Ok(TapValues { values: advice::list_of(&model, typed_text("instruction", &instruction)?).await? })
    }
}
