//! Bearer tokens that an OpenID Connect issuer has signed.

mod issuer;

use std::sync::Arc;

use issuer::Issuer;
use jsonwebtoken::{AlgorithmFamily, Validation, errors::ErrorKind};
use serde_json::Value;
use tarn_proto::time;

use super::{
    Caller, Credential,
    authenticate::{refused_token, unknown_token},
};
use crate::{Error, Result, identity::check_principal_name};

const LONGEST_TOKEN: usize = 64 << 10;
const MOST_GROUPS: usize = 1000;

pub struct OidcOptions {
    /// Exactly as tokens spell it in `iss`.
    pub issuer: String,
    pub audience: String,
    pub user_claim: String,
    pub groups_claim: String,
    /// Unset means that the console takes only tokens.
    pub client: Option<OidcClient>,
}

/// How the console is registered at the issuer. Not `Debug`, because it holds the secret.
pub struct OidcClient {
    pub id: String,
    pub secret: Option<String>,
    pub scope: String,
}

pub struct Oidc {
    pub(crate) options: OidcOptions,
    pub(crate) issuer: Arc<Issuer>,
}

/// A claim by its whole name, which may be a URL, or else by a dotted path.
fn claim<'a>(claims: &'a Value, name: &str) -> Option<&'a Value> {
    claims.get(name).or_else(|| name.split('.').try_fold(claims, |value, part| value.get(part)))
}

fn explained(problem: &ErrorKind) -> Error {
    match problem {
        ErrorKind::ExpiredSignature => refused_token("the token has expired"),
        ErrorKind::ImmatureSignature => refused_token("the token is not valid yet"),
        ErrorKind::InvalidIssuer => refused_token("the token is from another issuer"),
        ErrorKind::InvalidAudience => refused_token("the token is for another audience"),
        ErrorKind::MissingRequiredClaim(name) | ErrorKind::InvalidClaimFormat(name) => lacking(name),
        _ => unknown_token(),
    }
}

fn lacking(claim: &str) -> Error {
    refused_token(format!("the token has no usable `{claim}` claim"))
}

impl Oidc {
    /// Contacts nothing, so a server starts while its issuer is down.
    pub fn new(options: OidcOptions) -> Result<Self> {
        if options.audience.is_empty() {
            return Err(Error::invalid("audience", "the OIDC audience cannot be empty"));
        }
        if options.client.as_ref().is_some_and(|client| client.id.is_empty()) {
            return Err(Error::invalid("client_id", "the OIDC client id cannot be empty"));
        }
        Ok(Self { issuer: Arc::new(Issuer::new(&options.issuer)?), options })
    }

    pub(crate) async fn verify(&self, token: &str) -> Result<Caller> {
        if token.len() > LONGEST_TOKEN {
            return Err(refused_token(format!("a token may be at most {} KiB long", LONGEST_TOKEN >> 10)));
        }
        let header = jsonwebtoken::decode_header(token).map_err(|_| unknown_token())?;
        if header.alg.family() == AlgorithmFamily::Hmac {
            return Err(refused_token("a token that is signed with a shared secret is not accepted"));
        }
        let mut validation = Validation::new(header.alg);
        validation.validate_nbf = true;
        validation.set_required_spec_claims(&["exp", "iss", "aud"]);
        validation.set_issuer(&[&self.options.issuer]);
        validation.set_audience(&[&self.options.audience]);
        for key in self.issuer.keys_for(&header).await? {
            match jsonwebtoken::decode::<Value>(token, &key, &validation) {
                Ok(verified) => return self.caller(&verified.claims),
                Err(error) if matches!(error.kind(), ErrorKind::InvalidSignature) => {}
                Err(error) => return Err(explained(error.kind())),
            }
        }
        Err(refused_token("the token is not signed with any of the issuer's keys"))
    }

    fn caller(&self, claims: &Value) -> Result<Caller> {
        let expiry = claims["exp"].as_f64().map_or(0, |seconds| (seconds * 1000.0) as i64);
        // The library's leeway is for `nbf` alone: `Db::rights` allows none.
        if expiry <= time::now_millis() {
            return Err(explained(&ErrorKind::ExpiredSignature));
        }
        let user_claim = self.options.user_claim.as_str();
        let user = claim(claims, user_claim).and_then(Value::as_str).ok_or_else(|| lacking(user_claim))?;
        check_principal_name(user_claim, user)
            .map_err(|error| refused_token(format!("the token's `{user_claim}` names no user: {error}")))?;
        let verified = &claims["email_verified"];
        if user_claim == "email" && (verified.as_bool() == Some(false) || verified.as_str() == Some("false"))
        {
            return Err(refused_token("the issuer has not verified the token's email address"));
        }
        Ok(Caller::new(user, Credential::Token { groups: self.groups(claims)?, expiry }))
    }

    /// A claim that cannot be read refuses the token, since a group may carry denials.
    fn groups(&self, claims: &Value) -> Result<Vec<String>> {
        let name = self.options.groups_claim.as_str();
        if claims["_claim_names"].get(name).is_some() {
            return Err(refused_token(format!("the issuer left the `{name}` claim out of the token")));
        }
        let listed: &[Value] = match claim(claims, name) {
            None | Some(Value::Null) => &[],
            Some(Value::Array(listed)) => listed.as_slice(),
            Some(one) => std::slice::from_ref(one),
        };
        if listed.len() > MOST_GROUPS {
            return Err(refused_token(format!("a token may name at most {MOST_GROUPS} groups")));
        }
        listed.iter().map(|group| group.as_str().map(str::to_owned).ok_or_else(|| lacking(name))).collect()
    }
}
