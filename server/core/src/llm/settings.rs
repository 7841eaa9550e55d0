//! The two settings, each a resource with its role's name.

use tarn_proto::{
    Audit, DeleteLanguageModelRequest, GetLanguageModelRequest, LanguageModel, Metalake, Privilege,
    UpdateLanguageModelRequest, names,
};

use super::endpoint::{completions_url, timeout_of};
use crate::{
    Caller, Code, Core, Error, Result,
    access::Place,
    db::Db,
    namespaces::metalake_words,
    record::{Body, Record, check_name},
    secrets::service::{CredentialEdit, shown, tls_config},
    update_mask::Replaced,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Chat,
    Code,
}

impl Role {
    pub fn word(self) -> &'static str {
        match self {
            Self::Chat => "chat",
            Self::Code => "code",
        }
    }

    pub(super) fn not_set(self, code: Code) -> Error {
        let role = self.word();
        let message = format!(
            "no {role} model is set; the metalake's owner can set one with \
             `tarn llm set {role} --url URL --model MODEL`"
        );
        Error::new(code, "MODEL_NOT_SET", message)
    }
}

impl Body for LanguageModel {
    const KIND: &'static str = "language_model";

    fn audit(&mut self) -> &mut Option<Audit> {
        &mut self.audit
    }
}

/// Returns the metalake and the role.
pub(super) fn parse_name(name: &str) -> Result<(String, Role)> {
    let split = name.rsplit_once("/languageModels/").and_then(|(parent, word)| {
        Some((parent, [Role::Chat, Role::Code].into_iter().find(|role| role.word() == word)?))
    });
    let (parent, role) = split.ok_or_else(|| {
        Error::invalid(
            "name",
            "a model's name is metalakes/METALAKE/languageModels/chat, or the same with code",
        )
    })?;
    Ok((names::parse_metalake(parent)?, role))
}

/// Every setting in a reply comes through here, which hides its key.
fn present(metalake: &str, record: Record<LanguageModel>) -> LanguageModel {
    let name = format!("{}/languageModels/{}", names::metalake(metalake), record.name);
    let (etag, api_key) = (record.etag(), shown(&record.body.api_key));
    LanguageModel { name, etag, api_key, ..record.body }
}

impl Db<'_> {
    /// A metalake whose models the caller may have called.
    pub(super) fn metalake_for_models(&mut self, caller: &Caller, name: &str) -> Result<Record<Metalake>> {
        let metalake = self.metalake(caller, name)?;
        let rights = self.rights(caller, metalake.id)?;
        rights.require(Privilege::UseLanguageModel, &Place::Metalake, &metalake_words(name))?;
        Ok(metalake)
    }

    /// A metalake in use whose own settings the caller may change.
    pub fn metalake_to_configure(&mut self, caller: &Caller, name: &str) -> Result<Record<Metalake>> {
        let metalake = self.metalake(caller, name)?;
        self.rights(caller, metalake.id)?.require_owner(&Place::Metalake, &metalake_words(name))?;
        Ok(metalake)
    }

    fn edited_model(
        &mut self,
        caller: &Caller,
        record: &Record<LanguageModel>,
        request: UpdateLanguageModelRequest,
    ) -> Result<LanguageModel> {
        let (old, given) = (&record.body, request.language_model.unwrap_or_default());
        let fields = [
            ("url", !given.url.is_empty()),
            ("model", !given.model.is_empty()),
            ("api_key", !given.api_key.is_empty()),
            ("ca_cert", !given.ca_cert.is_empty()),
            ("timeout", given.timeout.is_some()),
            ("max_tokens", given.max_tokens != 0),
        ];
        let replaced = Replaced::of(&request.update_mask.unwrap_or_default().paths, &fields)?;
        let new = LanguageModel {
            url: replaced.pick("url", given.url, &old.url),
            model: replaced.pick("model", given.model, &old.model),
            ca_cert: replaced.pick("ca_cert", given.ca_cert, &old.ca_cert),
            timeout: replaced.pick("timeout", given.timeout, &old.timeout),
            max_tokens: replaced.pick("max_tokens", given.max_tokens, &old.max_tokens),
            audit: old.audit.clone(),
            ..LanguageModel::default()
        };
        let edit = CredentialEdit {
            field: "api_key",
            saved: &old.api_key,
            given: replaced.has("api_key").then_some(given.api_key),
            has_moved: new.url != old.url || new.ca_cert != old.ca_cert,
        };
        let api_key = self.settle_credential(caller, record.metalake_id, edit)?;
        if new.url.is_empty() || new.model.is_empty() {
            let field = if new.url.is_empty() { "url" } else { "model" };
            return Err(Error::invalid(field, "a language model needs both `url` and `model`"));
        }
        completions_url(&new.url)?;
        check_name("model", &new.model)?;
        tls_config(&new.ca_cert)?;
        timeout_of(&new)?;
        Ok(LanguageModel { api_key, ..new })
    }
}

impl Core {
    pub async fn get_language_model(
        &self,
        caller: Caller,
        request: GetLanguageModelRequest,
    ) -> Result<LanguageModel> {
        let (metalake, role) = parse_name(&request.name)?;
        self.read(move |db| {
            let metalake = db.metalake_for_models(&caller, &metalake)?;
            let record = db.find(metalake.id, role.word())?.ok_or_else(|| role.not_set(Code::NotFound))?;
            Ok(present(&metalake.name, record))
        })
        .await
    }

    pub async fn update_language_model(
        &self,
        caller: Caller,
        request: UpdateLanguageModelRequest,
    ) -> Result<LanguageModel> {
        let LanguageModel { name, etag, .. } = request.language_model.clone().unwrap_or_default();
        let (metalake, role) = parse_name(&name)?;
        self.write(move |db| {
            let metalake = db.metalake_to_configure(&caller, &metalake)?;
            let saved = db.find::<LanguageModel>(metalake.id, role.word())?;
            let is_new = saved.is_none();
            let mut record =
                saved.unwrap_or_else(|| Record::new(metalake.id, role.word(), LanguageModel::default()));
            record.check_etag(&etag)?;
            record.body = db.edited_model(&caller, &record, request)?;
            if is_new {
                db.insert(&caller, &mut record)?;
            } else {
                db.save(&caller, &mut record)?;
            }
            Ok(present(&metalake.name, record))
        })
        .await
    }

    pub async fn delete_language_model(
        &self,
        caller: Caller,
        request: DeleteLanguageModelRequest,
    ) -> Result<()> {
        let (metalake, role) = parse_name(&request.name)?;
        self.write(move |db| {
            let metalake = db.metalake_to_configure(&caller, &metalake)?;
            let record = db.find::<LanguageModel>(metalake.id, role.word())?;
            let record = record.ok_or_else(|| role.not_set(Code::NotFound))?;
            record.check_etag(&request.etag)?;
            db.remove(&caller, &record)
        })
        .await
    }
}
