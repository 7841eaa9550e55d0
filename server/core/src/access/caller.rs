//! Someone who has proved who they are.

use tarn_store::Id;

/// What a caller showed. What it is good for is looked up at each use, so that streams feel a revocation.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Credential {
    /// The administrator's token, or the server itself.
    Administrator,
    Key(Id),
    /// An OIDC token. `expiry` is in milliseconds.
    Token {
        groups: Vec<String>,
        expiry: i64,
    },
    /// The server acting for a user or group, such as a webhook's owner.
    Principal(Id),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Caller {
    name: String,
    pub(crate) credential: Credential,
}

impl Caller {
    pub(crate) fn new(name: impl Into<String>, credential: Credential) -> Self {
        Self { name: name.into(), credential }
    }

    /// The server acting on its own, or for the person who started a run.
    pub(crate) fn trusted(name: impl Into<String>) -> Self {
        Self::new(name, Credential::Administrator)
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn is_administrator(&self) -> bool {
        self.credential == Credential::Administrator
    }
}
