//! From settings to a configured client: credentials, and the server's `/v1/config`.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use tarn_connector::{Error, Result, Settings};
use tarn_http::{Auth, ClientCredentials, HttpClient, Method, base_url, escape};
use tokio::sync::Mutex;

use crate::{
    CREDENTIAL, OAUTH_URI, SCOPE, TOKEN, URI, WAREHOUSE,
    api::{Api, checked},
    routes::Routes,
    wire,
};

/// A server can be upgraded, or a warehouse made again under a new prefix, while Tarn runs.
const CONFIG_LIFETIME: Duration = Duration::from_secs(300);

pub struct Connection {
    http: Arc<HttpClient>,
    root: String,
    settings: Settings,
    /// Locked while the config is fetched, so that concurrent calls share one request.
    configured: Mutex<Option<(Instant, Arc<Api>)>>,
}

impl Connection {
    pub fn new(settings: &Settings) -> Result<Self> {
        refuse_unsupported(settings)?;
        let root = base_url(settings.text(&URI))?;
        let http = Arc::new(HttpClient::new(settings, auth(settings, &root)?)?);
        Ok(Self { http, root, settings: settings.clone(), configured: Mutex::new(None) })
    }

    pub async fn api(&self) -> Result<Arc<Api>> {
        let mut configured = self.configured.lock().await;
        if let Some((fetched, api)) = configured.as_ref()
            && fetched.elapsed() < CONFIG_LIFETIME
        {
            return Ok(Arc::clone(api));
        }
        let api = Arc::new(self.configure().await?);
        *configured = Some((Instant::now(), Arc::clone(&api)));
        Ok(api)
    }

    /// Asks the server for its config now.
    pub async fn configure(&self) -> Result<Api> {
        let mut url = format!("{}/v1/config", self.root);
        if let Some(warehouse) = self.settings.get(&WAREHOUSE) {
            url = format!("{url}?warehouse={}", escape(warehouse)?);
        }
        let reply = self.http.send(self.http.request(Method::GET, &url)).await?;
        let is_missing = reply.status == 404;
        let reply = checked(reply).map_err(|error| match is_missing {
            true => Error::config(format!(
                "found no Iceberg catalog at /v1/config; check `uri` and `warehouse`: {error}"
            )),
            false => error,
        })?;
        let config: wire::Config = reply.json()?;
        let routes = Routes::new(&self.root, &config, &self.settings)?;
        Ok(Api::new(Arc::clone(&self.http), routes))
    }
}

/// Refuses ways to sign in or to protect the connection that would otherwise be ignored in silence.
fn refuse_unsupported(settings: &Settings) -> Result<()> {
    for (key, value) in settings.iter() {
        let name = key.trim_start_matches("gravitino.bypass.").to_ascii_lowercase();
        let value = value.trim().to_ascii_lowercase();
        let feature = match (name.as_str(), value.as_str()) {
            ("rest.sigv4-enabled", "false") | ("rest.auth.type", "none" | "oauth2") => continue,
            ("rest.sigv4-enabled", _) | ("rest.auth.type", "sigv4") => "AWS SigV4 signing",
            ("rest.auth.type", _) => "a sign-in other than `token` or `credential`",
            (name, _) if name.starts_with("rest.auth.basic.") => "basic authentication",
            _ => continue,
        };
        return Err(Error::config(format!("`{key}` asks for {feature}, which Tarn does not support")));
    }
    match settings.undeclared_tls_key(&crate::PROVIDER) {
        Some(key) => Err(Error::config(format!(
            "`{key}` is not supported; Tarn uses TLS as `uri`, `verify_ssl` and `ca_cert` say"
        ))),
        None => Ok(()),
    }
}

fn auth(settings: &Settings, root: &str) -> Result<Auth> {
    match (settings.get(&TOKEN), settings.get(&CREDENTIAL)) {
        (None, None) => Ok(Auth::None),
        (Some(token), None) => Ok(Auth::Bearer(token.into())),
        (None, Some(credential)) => {
            // Only the settings say where the secret goes; the server's config has no say in it.
            let token_url = match settings.get(&OAUTH_URI) {
                Some(url) => base_url(url)?,
                None => format!("{root}/v1/oauth/tokens"),
            };
            let (id, secret) = credential.split_once(':').unwrap_or(("", credential));
            Ok(Auth::OAuth(ClientCredentials::new(token_url, id, secret, settings.text(&SCOPE))))
        }
        (Some(_), Some(_)) => Err(Error::config("give either `token` or `credential`, not both")),
    }
}
