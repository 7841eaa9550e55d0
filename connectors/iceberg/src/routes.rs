//! The URLs of one catalog, which depend on what its config says.

use serde_json::Value;
use tarn_connector::{AssetRef, Error, Result, Setting, Settings};
use tarn_http::escape;
use tarn_proto::AssetKind;

use crate::{PREFIX, VIEWS, wire};

const LIST_VIEWS: &str = "GET /v1/{prefix}/namespaces/{namespace}/views";

pub struct Routes {
    base: String,
    /// What joins a namespace's levels, as it stands in a URL.
    separator: String,
    pub has_views: bool,
}

impl Routes {
    pub fn new(root: &str, config: &wire::Config, settings: &Settings) -> Result<Self> {
        let chosen = |setting: &Setting| choose(config, setting.key, settings.get(setting));

        // A prefix comes escaped, and its slashes are real ones.
        let prefix = chosen(&PREFIX).unwrap_or_default().replace('?', "%3F").replace('#', "%23");
        let base = match prefix.trim_matches('/') {
            "" => format!("{root}/v1"),
            prefix => format!("{root}/v1/{prefix}"),
        };
        let separator = match choose(config, "namespace-separator", None).as_deref() {
            None | Some("") => "%1F".to_owned(),
            Some(ready) if ready == "." || ready.starts_with('%') => ready.to_owned(),
            Some(plain) => escape(plain)?,
        };
        let has_views = match config.endpoints.as_deref() {
            None | Some([]) => chosen(&VIEWS).as_deref() == Some("true"),
            Some(endpoints) => endpoints.iter().any(|endpoint| endpoint == LIST_VIEWS),
        };
        Ok(Self { base, separator, has_views })
    }

    pub fn namespaces(&self) -> String {
        format!("{}/namespaces", self.base)
    }

    /// A namespace as one value, for a path or a query.
    pub fn levels(&self, path: &[String]) -> Result<String> {
        let mut levels = Vec::with_capacity(path.len());
        for level in path {
            let escaped = escape(level)?;
            if escaped.contains(&self.separator) {
                return Err(Error::invalid(format!(
                    "{level:?} cannot be one level of a namespace: it holds the server's separator, {}",
                    self.separator
                )));
            }
            levels.push(escaped);
        }
        Ok(levels.join(self.separator.as_str()))
    }

    pub fn namespace(&self, path: &[String]) -> Result<String> {
        Ok(format!("{}/{}", self.namespaces(), self.levels(path)?))
    }

    pub fn assets(&self, kind: AssetKind, namespace: &[String]) -> Result<String> {
        Ok(format!("{}/{}", self.namespace(namespace)?, self.collection(kind)?))
    }

    pub fn asset(&self, asset: &AssetRef) -> Result<String> {
        Ok(format!("{}/{}", self.assets(asset.kind, &asset.schema.path)?, escape(&asset.name)?))
    }

    pub fn rename(&self, kind: AssetKind) -> Result<String> {
        Ok(format!("{}/{}/rename", self.base, self.collection(kind)?))
    }

    pub fn transaction(&self) -> String {
        format!("{}/transactions/commit", self.base)
    }

    fn collection(&self, kind: AssetKind) -> Result<&'static str> {
        match kind {
            AssetKind::View if self.has_views => Ok("views"),
            AssetKind::View => Err(Error::unsupported(
                "the server announces no views; if it is an old one that has them, set view-endpoints-supported",
            )),
            _ => Ok("tables"),
        }
    }
}

/// The server's overrides beat the client's own setting, which beats the server's defaults.
fn choose(config: &wire::Config, key: &str, own: Option<&str>) -> Option<String> {
    let sent = |values: &Value| values.get(key).and_then(Value::as_str).map(String::from);
    sent(&config.overrides).or_else(|| own.map(String::from)).or_else(|| sent(&config.defaults))
}
