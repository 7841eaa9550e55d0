//! Random writes, with a record of what the server has acknowledged.

use std::{collections::BTreeMap, sync::Arc};

use fastrand::Rng;
use futures::TryStreamExt;
use parking_lot::Mutex;
use tarn_client::{Client, Error, Result};
use tarn_proto::{
    Annotations, Asset, AssetKind, CreateSchemaRequest, CreateSecretRequest, DeclareAssetRequest,
    DeleteSchemaRequest, DeleteSecretRequest, Properties, Schema, Secret, UndeclareAssetRequest,
    UpdateAnnotationsRequest, UpdateSecretRequest, View,
};
use tarn_test_support::Tarn;

use super::{
    METALAKE, dice,
    index::{Indexed, assert_search_agrees, indexed, new_text},
};

const CATALOG: &str = "metalakes/default/catalogs/notes";

/// So few names of each kind that most writes change or delete what an earlier one made.
pub const FEW_NAMES: u32 = 20;
/// So many that no later write hides the loss of an earlier one.
pub const FRESH_NAMES: u32 = 1 << 30;

/// Each is kept in other tables of the store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    DeclaredAsset,
    /// Of a model catalog.
    Schema,
    Secret,
}

/// The name is `k` and the number.
type Key = (Kind, u32);

enum Write {
    Create(String),
    Replace(String),
    Describe(String),
    Delete,
}

#[derive(Clone, Debug, Default)]
struct State {
    /// Unset while the object does not exist.
    comment: Option<String>,
    /// An asset gets it back when it is declared again.
    description: String,
}

impl State {
    fn after(&self, write: &Write) -> Self {
        match write {
            Write::Create(text) | Write::Replace(text) => {
                Self { comment: Some(text.clone()), ..self.clone() }
            }
            Write::Describe(text) => Self { description: text.clone(), ..self.clone() },
            Write::Delete => Self { comment: None, ..self.clone() },
        }
    }

    fn looks_like(&self, other: &Self) -> bool {
        self.comment == other.comment && (self.comment.is_none() || self.description == other.description)
    }
}

#[derive(Debug, Default)]
struct Entry {
    acknowledged: State,
    /// What a write that was not acknowledged may have made of it.
    in_doubt: Option<State>,
}

struct Book {
    dice: Rng,
    names: u32,
    entries: BTreeMap<Key, Entry>,
    begun: usize,
    acknowledged: usize,
}

impl Book {
    fn begin(&mut self) -> (Key, Write) {
        let kind = [Kind::DeclaredAsset, Kind::Schema, Kind::Secret][self.dice.usize(..3)];
        let mut key = (kind, self.dice.u32(..self.names));
        while self.entries.get(&key).is_some_and(|entry| entry.in_doubt.is_some()) {
            key.1 += 1;
        }
        self.begun += 1;
        let text = new_text(&mut self.dice, self.begun);
        let entry = self.entries.entry(key).or_default();
        let write = match (kind, self.dice.u8(..3)) {
            _ if entry.acknowledged.comment.is_none() => Write::Create(text),
            (Kind::Schema, _) | (_, 0) => Write::Delete,
            (Kind::DeclaredAsset, 1) => Write::Describe(text),
            _ => Write::Replace(text),
        };
        entry.in_doubt = Some(entry.acknowledged.after(&write));
        (key, write)
    }

    fn end(&mut self, key: Key, answer: &Result<()>) {
        let entry = self.entries.get_mut(&key).unwrap();
        match answer {
            Ok(()) => {
                entry.acknowledged = entry.in_doubt.take().unwrap();
                self.acknowledged += 1;
            }
            Err(error) if was_shed(error) => entry.in_doubt = None,
            Err(_) => {}
        }
    }

    fn settle(&mut self, mut stored: BTreeMap<Key, State>) {
        for (key, entry) in &mut self.entries {
            let found = stored.remove(key).unwrap_or_default();
            match entry.in_doubt.take() {
                Some(state) if state.looks_like(&found) => entry.acknowledged = state,
                doubt => assert!(
                    entry.acknowledged.looks_like(&found),
                    "{key:?} is {found:?}, but {:?} was acknowledged and {doubt:?} in doubt",
                    entry.acknowledged
                ),
            }
        }
        assert!(stored.is_empty(), "nobody wrote {stored:?}");
    }
}

/// Such a write must leave no trace.
pub fn was_shed(error: &Error) -> bool {
    matches!(error.reason.as_str(), "SERVER_BUSY" | "SOURCE_THROTTLED")
}

pub struct Ledger(Mutex<Book>);

impl Ledger {
    /// For a store that has no other ledger.
    pub async fn open(tarn: &Tarn, names: u32) -> Arc<Self> {
        tarn.run("catalog create notes --type model").await.exits(0);
        let book =
            Book { dice: dice("the writes"), names, entries: BTreeMap::new(), begun: 0, acknowledged: 0 };
        Arc::new(Self(Mutex::new(book)))
    }

    pub fn acknowledged(&self) -> usize {
        self.0.lock().acknowledged
    }

    /// Any number may be under way at once.
    pub async fn write(&self, client: &Client) -> Result<()> {
        let (key, write) = self.0.lock().begin();
        let id = format!("k{}", key.1);
        let answer = match key.0 {
            Kind::DeclaredAsset => write_asset(client, id, write).await,
            Kind::Schema => write_schema(client, id, write).await,
            Kind::Secret => write_secret(client, id, write).await,
        };
        self.0.lock().end(key, &answer);
        answer
    }

    /// Each must succeed.
    pub async fn write_many(&self, tarn: &Tarn, count: usize) {
        let client = tarn.client();
        for _ in 0..count {
            self.write(&client).await.unwrap();
        }
    }

    /// The store has every acknowledged write, each other one whole or not at all, and a search index to
    /// match. No write may be under way.
    pub async fn assert_kept(&self, tarn: &Tarn) {
        let stored = read_back(&tarn.client()).await;
        self.0.lock().settle(stored);
        assert_search_agrees(tarn).await;
    }
}

async fn write_asset(client: &Client, id: String, write: Write) -> Result<()> {
    let (mut service, parent) = (client.annotations(), format!("{CATALOG}/schemas/declared"));
    let name = format!("{parent}/models/{id}");
    match write {
        Write::Create(comment) | Write::Replace(comment) => {
            let asset = Some(Asset { comment, ..Asset::new(AssetKind::Model, id) });
            service.declare_asset(DeclareAssetRequest { parent, asset }).await?;
        }
        Write::Describe(description) => {
            let name = format!("{name}/annotations");
            let annotations = Some(Annotations { name, description, ..Annotations::default() });
            service.update_annotations(UpdateAnnotationsRequest { annotations, update_mask: None }).await?;
        }
        Write::Delete => {
            service.undeclare_asset(UndeclareAssetRequest { name }).await?;
        }
    }
    Ok(())
}

async fn write_schema(client: &Client, id: String, write: Write) -> Result<()> {
    let mut service = client.schemas();
    if let Write::Create(comment) = write {
        let schema = Some(Schema { path: vec![id], comment, ..Schema::default() });
        service.create_schema(CreateSchemaRequest { parent: CATALOG.into(), schema }).await?;
    } else {
        let name = format!("{CATALOG}/schemas/{id}");
        service.delete_schema(DeleteSchemaRequest { name, cascade: false }).await?;
    }
    Ok(())
}

async fn write_secret(client: &Client, id: String, write: Write) -> Result<()> {
    let (mut service, name) = (client.secrets(), client.secret_name(&id));
    match write {
        Write::Create(comment) => {
            let properties = Properties::from([("token".to_owned(), "dummy".to_owned())]);
            let secret = Some(Secret { comment, properties, ..Secret::default() });
            service
                .create_secret(CreateSecretRequest { parent: METALAKE.into(), secret_id: id, secret })
                .await?;
        }
        Write::Replace(comment) | Write::Describe(comment) => {
            let secret = Some(Secret { name, comment, ..Secret::default() });
            service.update_secret(UpdateSecretRequest { secret, update_mask: None }).await?;
        }
        Write::Delete => {
            service.delete_secret(DeleteSecretRequest { name, etag: String::new() }).await?;
        }
    }
    Ok(())
}

async fn read_back(client: &Client) -> BTreeMap<Key, State> {
    let schemas: Vec<Schema> = client.list_schemas(CATALOG, View::Live).try_collect().await.unwrap();
    let secrets: Vec<Secret> = client.list_secrets().try_collect().await.unwrap();
    let assets = indexed(client).await;

    let mut stored = BTreeMap::new();
    let mut note = |kind: Kind, number: Option<&str>, comment: String, description: String| {
        if let Some(number) = number {
            let key: Key = (kind, number.parse().unwrap());
            let earlier = stored.insert(key, State { comment: Some(comment), description });
            assert!(earlier.is_none(), "{key:?} is listed twice");
        }
    };
    for (name, Indexed { comment, description }) in assets {
        note(Kind::DeclaredAsset, name.strip_prefix("notes.declared.k"), comment, description);
    }
    for Schema { full_name, comment, .. } in schemas {
        note(Kind::Schema, full_name.strip_prefix("notes.k"), comment, String::new());
    }
    for Secret { name, comment, .. } in secrets {
        note(Kind::Secret, name.strip_prefix("metalakes/default/secrets/k"), comment, String::new());
    }
    stored
}
