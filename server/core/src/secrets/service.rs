//! What the settings of an outside service share: a URL, and one credential that goes only there.

use tarn_connector::tls;
use tarn_proto::{LanguageModel, MASK, ScriptRepository, Secret};
use tarn_store::Id;
use url::Url;

use super::{Reference, references::OPENING};
use crate::{Caller, Error, Result, db::Db};

const LONGEST_URL: usize = 4096;
const LONGEST_CREDENTIAL: usize = 16 << 10;

/// Contacts nothing, and quotes nothing, since the text may hold a password.
pub(crate) fn checked_url(text: &str, schemes: &[&str], credential: &str) -> Result<Url> {
    let wrong = |problem: String| Error::invalid("url", problem);
    if text.len() > LONGEST_URL {
        return Err(wrong(format!("the URL may be at most {LONGEST_URL} bytes long")));
    }
    let url =
        Url::parse(text.trim()).ok().filter(|url| schemes.contains(&url.scheme())).ok_or_else(|| {
            wrong(format!("the URL must be a valid one that starts with {}://", schemes.join(":// or ")))
        })?;
    let has_secret = tarn_connector::secrets::mask_value(url.as_str()) != url.as_str()
        || url.query_pairs().any(|(key, _)| key == "key" || tarn_connector::secrets::looks_secret(&key));
    if has_secret || !url.username().is_empty() || url.password().is_some() {
        return Err(wrong(format!("the URL cannot hold credentials; give them as `{credential}`")));
    }
    tarn_http::base_url(url.as_str()).map_err(|error| wrong(error.message))?;
    Ok(url)
}

pub(crate) fn tls_config(ca_cert: &str) -> Result<tls::ClientConfig> {
    tls::client_config(tls::Verify::Full, Some(ca_cert).filter(|pem| !pem.is_empty()))
        .map_err(|error| Error::invalid("ca_cert", format!("`ca_cert` is not usable: {error}")))
}

/// A credential as replies show it.
pub(crate) fn shown(credential: &str) -> String {
    if credential.is_empty() || Reference::parse(credential).is_some() { credential } else { MASK }.to_owned()
}

pub(crate) struct CredentialEdit<'a> {
    pub field: &'static str,
    pub saved: &'a str,
    /// Unset if the update leaves it alone.
    pub given: Option<String>,
    /// Whether it would now go somewhere else.
    pub has_moved: bool,
}

impl Db<'_> {
    /// The credential to save.
    pub fn settle_credential(
        &mut self,
        caller: &Caller,
        metalake_id: Id,
        edit: CredentialEdit<'_>,
    ) -> Result<String> {
        let CredentialEdit { field, saved, given, has_moved } = edit;
        let wrong = |problem: &str| Error::invalid(field, format!("`{field}` {problem}"));
        let (credential, is_carried) = match given.as_deref().map(str::trim) {
            Some(MASK) if saved.is_empty() => return Err(wrong("is a mask, but no value is saved")),
            Some(MASK) | None => (saved, true),
            Some(given) => (given, false),
        };
        if let Some(reference) = Reference::parse(credential) {
            if has_moved || credential != saved {
                reference.value_in(self.usable_secret(caller, metalake_id, reference.name)?, field)?;
            }
        } else if credential.contains(OPENING) {
            return Err(wrong("must be a value, or ${secret:NAME.KEY} with nothing around it"));
        } else if credential.len() > LONGEST_CREDENTIAL || credential.contains(char::is_control) {
            return Err(wrong("must be one line of at most 16 KiB"));
        } else if is_carried && has_moved && !credential.is_empty() {
            let error = wrong("must be given again, or as an empty text, since the endpoint changed");
            return Err(Error { reason: "SECRET_REQUIRED", ..error });
        }
        Ok(credential.to_owned())
    }

    /// What a saved credential stands for now. It must not be saved or shown.
    pub fn credential_value(&mut self, metalake_id: Id, field: &str, credential: &str) -> Result<String> {
        let Some(reference) = Reference::parse(credential) else { return Ok(credential.to_owned()) };
        let value = reference.value_in(self.find::<Secret>(metalake_id, reference.name)?, field)?;
        Ok(value.trim().to_owned())
    }

    /// Each saved credential, after the words for its setting.
    pub(super) fn service_credentials(&mut self, metalake_id: Id) -> Result<Vec<(&'static str, String)>> {
        let models = self.all::<LanguageModel>(metalake_id)?.into_iter();
        let repositories = self.all::<ScriptRepository>(metalake_id)?.into_iter();
        let keys = models.map(|model| ("a language model", model.body.api_key));
        Ok(keys.chain(repositories.map(|it| ("the script repository", it.body.token))).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// On the check alone, which parses text and opens no socket.
    #[test]
    fn a_url_with_credentials_or_a_link_local_address_is_refused() {
        for (url, problem) in [
            ("https://169.254.0.7/v1", "link-local"),
            ("https://[fe80::1]/v1", "link-local"),
            ("https://user:dummy@127.0.0.1/v1", "credentials"),
            ("https://127.0.0.1/v1?api-key=dummy", "credentials"),
            ("ssh://127.0.0.1/scripts.git", "starts with https://"),
        ] {
            let error = checked_url(url, &["https"], "token").unwrap_err();
            assert!(error.message.contains(problem) && !error.message.contains("dummy"), "{url}: {error}");
        }
        assert!(checked_url("https://127.0.0.1/v1?api-version=1", &["https"], "token").is_ok());
    }
}
