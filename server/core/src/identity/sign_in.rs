//! Signing in to the console at an OpenID Connect issuer. The server redeems the code, so the page talks to
//! no other host and never holds the client's secret.

use url::Url;

use crate::{Code, Core, Error, Oidc, OidcClient, Result};

const RETURN_PATH: &str = "/ui/signed-in";

/// Where a browser goes to sign in, and what it asks for there.
pub struct OidcSignIn {
    pub authorization_endpoint: String,
    pub client_id: String,
    pub scope: String,
}

/// What a browser comes back with. Not `Debug`, because it is as good as a token.
pub struct AuthorizationCode {
    pub code: String,
    pub code_verifier: String,
    pub redirect_uri: String,
}

impl AuthorizationCode {
    /// Anyone can send one, so the client's secret is lent only to what the console itself would ask.
    fn check(&self) -> Result<()> {
        let is_unreserved = |byte: u8| byte.is_ascii_alphanumeric() || b"-._~".contains(&byte);
        let is_consoles = |url: Url| matches!(url.scheme(), "http" | "https") && url.path() == RETURN_PATH;
        if self.code.is_empty() {
            Err(Error::invalid("code", "`code` cannot be empty"))
        } else if !(43..=128).contains(&self.code_verifier.len())
            || !self.code_verifier.bytes().all(is_unreserved)
        {
            Err(Error::invalid("codeVerifier", "`codeVerifier` has 43 to 128 letters, digits and `-._~`"))
        } else if !Url::parse(&self.redirect_uri).is_ok_and(is_consoles) {
            Err(Error::invalid(
                "redirectUri",
                format!("`redirectUri` is the server's address and {RETURN_PATH}"),
            ))
        } else {
            Ok(())
        }
    }
}

fn refused(message: String) -> Error {
    Error::new(Code::Unauthenticated, "SIGN_IN_REFUSED", message)
}

async fn redeem(oidc: &Oidc, client: &OidcClient, code: &AuthorizationCode) -> Result<String> {
    let grant = oidc.issuer.exchange(client, code).await?;
    // Its description is left out, since it can repeat the request.
    if let Some(error) = grant["error"].as_str() {
        return Err(refused(format!("the issuer refused the code: {error:.64}")));
    }
    // Issuers differ in which of the two has the audience and the groups.
    let mut first_fault = None;
    for field in ["id_token", "access_token"] {
        let Some(token) = grant[field].as_str() else { continue };
        match oidc.verify(token).await {
            Ok(_) => return Ok(token.to_owned()),
            Err(fault) => first_fault = first_fault.or(Some(fault)),
        }
    }
    Err(first_fault.unwrap_or_else(|| refused("the issuer sent no token".into())))
}

impl Core {
    fn oidc_client(&self) -> Option<(&Oidc, &OidcClient)> {
        let oidc = self.options.oidc.as_ref()?;
        Some((oidc, oidc.options.client.as_ref()?))
    }

    /// `None` if people can sign in only with a token. It takes no caller.
    pub async fn oidc_sign_in(&self) -> Result<Option<OidcSignIn>> {
        let Some((oidc, client)) = self.oidc_client() else { return Ok(None) };
        let authorization_endpoint = oidc.issuer.authorization_endpoint().await?;
        Ok(Some(OidcSignIn {
            authorization_endpoint,
            client_id: client.id.clone(),
            scope: client.scope.clone(),
        }))
    }

    /// Gives a token that this server accepts. It takes no caller.
    pub async fn redeem_code(&self, code: AuthorizationCode) -> Result<String> {
        let (oidc, client) = self.oidc_client().ok_or_else(|| {
            Error::refused("OIDC_NOT_CONFIGURED", "the server has no --oidc-client-id; sign in with a token")
        })?;
        code.check()?;
        let token = redeem(oidc, client, &code).await;
        if let Err(error) = &token
            && error.code == Code::Unauthenticated
        {
            self.record_failed_authentication(error).await;
        }
        token
    }
}
