//! Named sets of values that can be written and used, but not read.

mod references;
pub(crate) mod service;
mod values;

pub(crate) use references::Reference;
use references::{is_key, is_name};
use tarn_proto::{
    Audit, CreateSecretRequest, DeleteSecretRequest, GetSecretRequest, ListSecretsRequest,
    ListSecretsResponse, MASK, Metalake, Privilege, Properties, Secret, UpdateSecretRequest,
    names::{self, Collection},
};

use crate::{
    Caller, Core, Error, Result,
    access::Place,
    db::Db,
    members::Members,
    namespaces::Edit,
    record::{Body, Record},
};

const MOST_KEYS: usize = 100;

impl Body for Secret {
    const KIND: &'static str = "secret";

    fn audit(&mut self) -> &mut Option<Audit> {
        &mut self.audit
    }
}

/// Every secret in a reply comes through here.
fn present(metalake: &str, record: Record<Secret>) -> Secret {
    Secret {
        name: Collection::Secrets.name(metalake, &record.name),
        id: record.id.to_string(),
        etag: record.etag(),
        properties: record.body.properties.into_keys().map(|key| (key, MASK.into())).collect(),
        ..record.body
    }
}

/// Checks keys and values, and puts back the values that were sent masked.
fn settle(before: &Properties, properties: &mut Properties) -> Result<()> {
    if !(1..=MOST_KEYS).contains(&properties.len()) {
        return Err(Error::invalid("properties", format!("a secret needs from 1 to {MOST_KEYS} keys")));
    }
    for (key, value) in properties {
        // Not quoted, since it may be a value in the wrong place.
        if !is_key(key) {
            let problem = "a secret's key needs from 1 to 255 ASCII letters, digits, `_`, `-` and `.`";
            return Err(Error::invalid("properties", problem));
        }
        if value.as_str() == MASK {
            *value = before.get(key).cloned().unwrap_or_default();
        }
        if value.is_empty() {
            let problem = format!("`{key}` needs a value; {MASK} stands only for one that is saved");
            return Err(Error::invalid(format!("properties.{key}"), problem));
        }
    }
    Ok(())
}

impl Db<'_> {
    fn owned_secret(&mut self, caller: &Caller, name: &str) -> Result<(Record<Metalake>, Record<Secret>)> {
        let (metalake, record) = self.member::<Secret>(caller, Collection::Secrets, name)?;
        self.rights(caller, metalake.id)?
            .require_owner(&record.place(), &format!("secret {}", record.name))?;
        Ok((metalake, record))
    }
}

impl Core {
    pub async fn list_secrets(
        &self,
        caller: Caller,
        request: ListSecretsRequest,
    ) -> Result<ListSecretsResponse> {
        self.read(move |db| {
            let Members { metalake, page, next_page_token, .. } =
                db.members::<Secret>(&caller, &request.parent, request.page_size, &request.page_token)?;
            let secrets = page.into_iter().map(|record| present(&metalake.name, record)).collect();
            Ok(ListSecretsResponse { secrets, next_page_token })
        })
        .await
    }

    pub async fn get_secret(&self, caller: Caller, request: GetSecretRequest) -> Result<Secret> {
        let (metalake, record) =
            self.read(move |db| db.member::<Secret>(&caller, Collection::Secrets, &request.name)).await?;
        Ok(present(&metalake.name, record))
    }

    pub async fn create_secret(&self, caller: Caller, request: CreateSecretRequest) -> Result<Secret> {
        self.write(move |db| {
            let metalake = db.parent(&caller, &request.parent)?;
            let what = format!("metalake {}", names::full_name([&metalake.name]));
            db.rights(&caller, metalake.id)?.require(Privilege::CreateSecret, &Place::Metalake, &what)?;
            if !is_name(&request.secret_id) {
                let problem = "a secret's name needs from 1 to 255 ASCII letters, digits, `_` and `-`";
                return Err(Error::invalid("secret_id", problem));
            }
            let Secret { comment, mut properties, .. } = request.secret.unwrap_or_default();
            settle(&Properties::new(), &mut properties)?;
            let body = Secret { comment, properties, ..Secret::default() };
            let mut record = Record::new(metalake.id, request.secret_id, body);
            db.insert(&caller, &mut record)?;
            db.own(&caller, metalake.id, record.id)?;
            Ok(present(&metalake.name, record))
        })
        .await
    }

    pub async fn update_secret(&self, caller: Caller, request: UpdateSecretRequest) -> Result<Secret> {
        let Secret { name, comment, properties, etag, .. } = request.secret.unwrap_or_default();
        let edit = Edit { comment, properties, mask: request.update_mask };
        self.write(move |db| {
            let (metalake, mut record) = db.owned_secret(&caller, &name)?;
            record.check_etag(&etag)?;
            let before = record.body.properties.clone();
            edit.apply_plain(&mut record.body.comment, &mut record.body.properties)?;
            settle(&before, &mut record.body.properties)?;
            let rights = db.rights(&caller, metalake.id)?;
            db.check_unused(&rights, &record, |key| !record.body.properties.contains_key(key))?;
            db.save(&caller, &mut record)?;
            Ok(present(&metalake.name, record))
        })
        .await
    }

    pub async fn delete_secret(&self, caller: Caller, request: DeleteSecretRequest) -> Result<()> {
        self.write(move |db| {
            let (metalake, record) = db.owned_secret(&caller, &request.name)?;
            record.check_etag(&request.etag)?;
            let rights = db.rights(&caller, metalake.id)?;
            db.check_unused(&rights, &record, |_| true)?;
            db.remove(&caller, &record)
        })
        .await
    }
}
