//! The credentials that an operation takes, and the keys of the secret that hold them.

use serde_json::Value;
use tarn_proto::{
    DatasetAuth, DatasetAuthKind, OpenApiAuthorization, OpenApiKey, OpenApiLocation,
    open_api_authorization::Scheme,
};

use super::{
    document::{Document, entries, invalid, items, text},
    parameters::{Parameter, location_of, name_of},
    servers::Servers,
    words::{folded, is_among, line, snake_case},
};
use crate::Result;

const MOST_ALTERNATIVES: usize = 20;
const MOST_TOGETHER: usize = 5;
const MOST_SCOPES: usize = 100;
const LONGEST_SCOPE: usize = 500;
/// Parameters that are credentials, though the document does not declare them as such.
const KEY_NAMES: &str = "apikey xapikey apitoken xapitoken accesstoken xauthtoken authorization";

#[derive(Default)]
pub(super) struct Security {
    pub keys: Vec<OpenApiKey>,
    pub authorization: Option<OpenApiAuthorization>,
}

/// The same header has the same key in every dataset, so that one secret serves them all.
fn key_of(name: &str, location: OpenApiLocation, required: bool) -> OpenApiKey {
    let own = snake_case(name, 60).to_ascii_uppercase();
    let own = own.strip_prefix("X_").unwrap_or(&own);
    let secret_key = match own.strip_prefix("API_").unwrap_or(own) {
        "" | "APIKEY" => "API_KEY".to_owned(),
        // Those are for the Authorization header.
        word @ ("TOKEN" | "USERNAME" | "PASSWORD") => format!("API_KEY_{word}"),
        word => format!("API_{word}"),
    };
    OpenApiKey { secret_key, name: name.to_owned(), location: location.into(), required }
}

fn authorization_by(scheme: Scheme, required: bool) -> OpenApiAuthorization {
    OpenApiAuthorization { scheme: scheme.into(), required, ..OpenApiAuthorization::default() }
}

/// A flow that needs a person at a browser leaves it to them to bring the token.
fn oauth(scheme: &Value, scopes: &Value, servers: &Servers, required: bool) -> Result<OpenApiAuthorization> {
    let flow = if scheme["flow"] == "application" { scheme } else { &scheme["flows"]["clientCredentials"] };
    let Some(url) = flow["tokenUrl"].as_str() else { return Ok(authorization_by(Scheme::Bearer, required)) };
    let scopes = items(scopes).iter().take(MOST_SCOPES).map(text).filter(|it| it.len() <= LONGEST_SCOPE);
    Ok(OpenApiAuthorization {
        token_url: servers.token_url(url)?.into(),
        scopes: scopes.map(str::to_owned).collect(),
        ..authorization_by(Scheme::ClientCredentials, required)
    })
}

impl Security {
    /// All the schemes of one requirement.
    fn meeting(document: &Document, requirement: &Value, servers: &Servers, required: bool) -> Result<Self> {
        let root = &document.root;
        let schemes = root.get("securityDefinitions").unwrap_or(&root["components"]["securitySchemes"]);
        let mut security = Self::default();
        for (index, (name, scopes)) in entries(requirement).enumerate() {
            document.spend(name.len());
            let scheme = document.resolve(&schemes[name]);
            let unsupported =
                || invalid(format!("its security scheme `{}` is not supported", line(name, 60)));
            let authorization = match (text(&scheme["type"]), folded(text(&scheme["scheme"])).as_str()) {
                _ if index == MOST_TOGETHER => return Err(unsupported()),
                ("apiKey", _) => {
                    let location = location_of(scheme).filter(|it| *it != OpenApiLocation::Path);
                    let (name, location) = name_of(scheme).zip(location).ok_or_else(unsupported)?;
                    security.keys.push(key_of(name, location, required));
                    continue;
                }
                ("http", "bearer") | ("openIdConnect", _) => authorization_by(Scheme::Bearer, required),
                ("http", "basic") | ("basic", _) => authorization_by(Scheme::Basic, required),
                ("oauth2", _) => oauth(scheme, scopes, servers, required)?,
                _ => return Err(unsupported()),
            };
            security.authorization = Some(authorization);
        }
        Ok(security)
    }

    /// The first of the operation's alternatives that a script can meet.
    pub fn of(document: &Document, operation: &Value, servers: &Servers) -> Result<Self> {
        let declared = items(operation.get("security").unwrap_or(&document.root["security"]));
        let alternatives = declared.iter().take(MOST_ALTERNATIVES);
        let (open, closed): (Vec<&Value>, Vec<&Value>) =
            alternatives.partition(|it| entries(it).next().is_none());
        let mut refusal = None;
        for requirement in closed {
            match Self::meeting(document, requirement, servers, open.is_empty()) {
                Ok(security) => return Ok(security),
                Err(error) => refusal = Some(error),
            }
        }
        refusal.filter(|_| open.is_empty()).map_or_else(|| Ok(Self::default()), Err)
    }

    /// Takes credentials out of the parameters, since those are not kept secret.
    pub fn take_over(&mut self, parameters: &mut Vec<Parameter<'_>>) {
        parameters.retain(|it| {
            let is_it =
                |key: &OpenApiKey| key.location() == it.location && key.name.eq_ignore_ascii_case(it.name);
            let is_met = self.keys.iter().any(is_it)
                || (self.authorization.is_some() && is_among(it.name, "authorization"));
            if is_met {
                return false;
            }
            let is_key = it.location != OpenApiLocation::Path && is_among(it.name, KEY_NAMES);
            if is_key {
                self.keys.push(key_of(it.name, it.location, it.required));
            }
            !is_key
        });
    }

    /// `None` if it works without credentials.
    pub fn needs(&self) -> Option<DatasetAuth> {
        let scheme = self.authorization.as_ref().filter(|it| it.required).map(OpenApiAuthorization::scheme);
        let (kind, own): (DatasetAuthKind, &[&str]) = match scheme {
            None | Some(Scheme::Unspecified) => (DatasetAuthKind::ApiKey, &[]),
            Some(Scheme::Bearer) => (DatasetAuthKind::Bearer, &["API_TOKEN"]),
            Some(Scheme::Basic) => (DatasetAuthKind::Basic, &["API_USERNAME", "API_PASSWORD"]),
            Some(Scheme::ClientCredentials) => (DatasetAuthKind::Oauth, &["CLIENT_ID", "CLIENT_SECRET"]),
        };
        let mut secret_keys: Vec<String> = own.iter().map(|key| (*key).to_owned()).collect();
        for key in self.keys.iter().filter(|it| it.required) {
            if !secret_keys.contains(&key.secret_key) {
                secret_keys.push(key.secret_key.clone());
            }
        }
        (!secret_keys.is_empty()).then(|| DatasetAuth { kind: kind.into(), secret_keys })
    }
}
