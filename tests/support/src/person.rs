//! Someone other than the administrator.

use crate::{Setup, TOKEN, Tarn};

/// Has the methods of [`Tarn`] that reach the server, and sends `token` with them.
#[derive(Clone)]
pub struct Person {
    pub name: String,
    pub token: String,
    pub url: String,
    pub(crate) setup: Setup,
    pub(crate) http: reqwest::Client,
}

impl Tarn {
    /// Creates a user in `default`, with a role and a key that both have the user's name.
    pub async fn user(&self, name: &str) -> Person {
        self.cli(&["user", "create", name]).await.exits(0);
        self.cli(&["role", "create", name]).await.exits(0);
        self.cli(&["role", "assign", name, "--user", name]).await.exits(0);
        let key = self.cli(&["key", "create", name, "--user", name, "-o", "json"]).await.exits(0).json();
        Person { name: name.into(), ..self.with_token(key["token"].as_str().unwrap()) }
    }

    /// Whoever holds this token.
    pub fn with_token(&self, token: &str) -> Person {
        Person {
            name: String::new(),
            token: token.into(),
            url: self.url.clone(),
            setup: self.setup.clone(),
            http: self.http.clone(),
        }
    }
}

impl Person {
    pub(crate) fn bearer(&self) -> &str {
        &self.token
    }

    /// The same person, calling another replica or a restarted server.
    pub fn on(&self, server: &Tarn) -> Self {
        Self { url: server.url.clone(), ..self.clone() }
    }

    /// The administrator grants privileges, separated by commas, to this person's role.
    pub async fn grant(&self, privileges: &str, object: &str) {
        self.change_role("grant", privileges, object).await;
    }

    pub async fn deny(&self, privileges: &str, object: &str) {
        self.change_role("deny", privileges, object).await;
    }

    pub async fn revoke(&self, privileges: &str, object: &str) {
        self.change_role("revoke", privileges, object).await;
    }

    async fn change_role(&self, verb: &str, privileges: &str, object: &str) {
        let administrator = Self { token: TOKEN.into(), ..self.clone() };
        administrator.cli(&["role", verb, &self.name, privileges, object]).await.exits(0);
    }
}
