//! Someone who has proved who they are.

use serde::{Deserialize, Serialize};
use tarn_proto::names;
use tarn_store::Id;

use super::Rights;
use crate::Result;

/// No user or group has this id.
const NOBODY: Id = 0;

/// What a caller showed. What it is good for is looked up at each use, so that streams feel a revocation.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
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
    tap: Option<Box<Tap>>,
}

/// What a tap's token stands for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Tap {
    runner: Caller,
    metalake: String,
}

impl Caller {
    pub(crate) fn new(name: impl Into<String>, credential: Credential) -> Self {
        Self { name: name.into(), credential, tap: None }
    }

    /// A tap's script. It is a member of no metalake, except through [`Self::for_query`].
    pub(crate) fn tap(runner: Self, metalake: String) -> Self {
        let nobody = Self::new(runner.name.as_str(), Credential::Principal(NOBODY));
        Self { tap: Some(Box::new(Tap { runner, metalake })), ..nobody }
    }

    /// Set only for a tap's script.
    pub fn metalake_of_tap(&self) -> Option<&str> {
        self.tap.as_ref().map(|tap| tap.metalake.as_str())
    }

    /// Whose rights a query in the metalake `parent` has.
    pub(crate) fn for_query(self, parent: &str) -> Result<Self> {
        match &self.tap {
            None => Ok(self),
            Some(tap) if names::metalake(&tap.metalake) == parent => Ok(tap.runner.clone()),
            Some(_) => Err(Rights::not_a_member(&self)),
        }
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
