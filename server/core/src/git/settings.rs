//! The setting, of which a metalake has at most one.

use tarn_proto::{
    Audit, DeleteScriptRepositoryRequest, GetScriptRepositoryRequest, Privilege, ScriptRepository,
    UpdateScriptRepositoryRequest, names,
};
use tarn_store::Id;

use super::remote::Remote;
use crate::{
    Caller, Code, Core, Error, Result,
    access::Place,
    db::Db,
    namespaces::metalake_words,
    record::{Body, Record},
    secrets::service::{CredentialEdit, shown},
    update_mask::Replaced,
};

const NAME: &str = "scriptRepository";

impl Body for ScriptRepository {
    const KIND: &'static str = "script_repository";

    fn audit(&mut self) -> &mut Option<Audit> {
        &mut self.audit
    }
}

/// Returns the metalake.
pub(super) fn parse_name(name: &str) -> Result<String> {
    match name.rsplit_once('/') {
        Some((parent, NAME)) => Ok(names::parse_metalake(parent)?),
        _ => Err(Error::invalid("name", format!("the name must be metalakes/METALAKE/{NAME}"))),
    }
}

pub(super) fn not_set(code: Code) -> Error {
    let message = "no script repository is set; the metalake's owner can set one with `tarn git set REMOTE`";
    Error::new(code, "REPOSITORY_NOT_SET", message)
}

/// Every setting in a reply comes through here, which hides its token.
fn present(metalake: &str, record: Record<ScriptRepository>) -> ScriptRepository {
    let (etag, token) = (record.etag(), shown(&record.body.token));
    ScriptRepository { name: format!("{}/{NAME}", names::metalake(metalake)), etag, token, ..record.body }
}

impl Db<'_> {
    /// It is checked again at each use, since what a path leads to can change.
    pub(super) fn script_remote(&mut self, metalake_id: Id) -> Result<Option<Remote>> {
        let Some(record) = self.find::<ScriptRepository>(metalake_id, NAME)? else { return Ok(None) };
        let token = self.credential_value(metalake_id, "token", &record.body.token)?;
        let remote = Remote::new(metalake_id, &record.body, token, &self.core.options.host);
        remote.map(Some).map_err(|error| Error::refused("GIT_FAILED", error.message))
    }

    fn edited_repository(
        &mut self,
        caller: &Caller,
        record: &Record<ScriptRepository>,
        request: UpdateScriptRepositoryRequest,
    ) -> Result<ScriptRepository> {
        let (old, given) = (&record.body, request.script_repository.unwrap_or_default());
        let fields = [
            ("url", !given.url.is_empty()),
            ("branch", !given.branch.is_empty()),
            ("folder", !given.folder.is_empty()),
            ("username", !given.username.is_empty()),
            ("token", !given.token.is_empty()),
            ("ca_cert", !given.ca_cert.is_empty()),
        ];
        let replaced = Replaced::of(&request.update_mask.unwrap_or_default().paths, &fields)?;
        let new = ScriptRepository {
            url: replaced.pick("url", given.url, &old.url),
            branch: replaced.pick("branch", given.branch, &old.branch),
            folder: replaced.pick("folder", given.folder, &old.folder),
            username: replaced.pick("username", given.username, &old.username),
            ca_cert: replaced.pick("ca_cert", given.ca_cert, &old.ca_cert),
            audit: old.audit.clone(),
            ..ScriptRepository::default()
        };
        let edit = CredentialEdit {
            field: "token",
            saved: &old.token,
            given: replaced.has("token").then_some(given.token),
            has_moved: new.url != old.url || new.ca_cert != old.ca_cert,
        };
        let token = self.settle_credential(caller, record.metalake_id, edit)?;
        Remote::new(record.metalake_id, &new, String::new(), &self.core.options.host)?;
        Ok(ScriptRepository { token, ..new })
    }
}

impl Core {
    pub async fn get_script_repository(
        &self,
        caller: Caller,
        request: GetScriptRepositoryRequest,
    ) -> Result<ScriptRepository> {
        let name = parse_name(&request.name)?;
        self.read(move |db| {
            let metalake = db.metalake(&caller, &name)?;
            let rights = db.rights(&caller, metalake.id)?;
            rights.require(Privilege::CreateTap, &Place::Metalake, &metalake_words(&name))?;
            Ok(present(&name, db.find(metalake.id, NAME)?.ok_or_else(|| not_set(Code::NotFound))?))
        })
        .await
    }

    pub async fn update_script_repository(
        &self,
        caller: Caller,
        request: UpdateScriptRepositoryRequest,
    ) -> Result<ScriptRepository> {
        let ScriptRepository { name, etag, .. } = request.script_repository.clone().unwrap_or_default();
        let name = parse_name(&name)?;
        self.write(move |db| {
            let metalake = db.metalake_to_configure(&caller, &name)?;
            let saved = db.find::<ScriptRepository>(metalake.id, NAME)?;
            let is_new = saved.is_none();
            let mut record =
                saved.unwrap_or_else(|| Record::new(metalake.id, NAME, ScriptRepository::default()));
            record.check_etag(&etag)?;
            record.body = db.edited_repository(&caller, &record, request)?;
            if is_new {
                db.insert(&caller, &mut record)?;
            } else {
                db.save(&caller, &mut record)?;
            }
            Ok(present(&name, record))
        })
        .await
    }

    pub async fn delete_script_repository(
        &self,
        caller: Caller,
        request: DeleteScriptRepositoryRequest,
    ) -> Result<()> {
        let name = parse_name(&request.name)?;
        self.write(move |db| {
            let metalake = db.metalake_to_configure(&caller, &name)?;
            let record = db.find::<ScriptRepository>(metalake.id, NAME)?;
            let record = record.ok_or_else(|| not_set(Code::NotFound))?;
            record.check_etag(&request.etag)?;
            db.remove(&caller, &record)
        })
        .await
    }
}
