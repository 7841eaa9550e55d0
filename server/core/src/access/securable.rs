//! Anything that can have grants, an owner, tags or policies, by its resource name.

use std::collections::HashMap;

use tarn_proto::{
    AssetKind, Catalog, Metalake,
    names::{self, AssetName, CatalogName, Collection, SchemaName},
};
use tarn_store::{Id, MAX_KEYS, NameKey, Object};

use super::{NO_ROW, Place, Places};
use crate::{
    Caller, Result,
    db::Db,
    namespaces::{asset_words, catalog_words, metalake_words, schema_words},
    record::{Body, Record},
};

/// The resources other than catalogs, each with its `Body::KIND`.
const MEMBERS: [(Collection, &str); 12] = [
    (Collection::Connections, "connection"),
    (Collection::Ingestions, "ingestion"),
    (Collection::Taps, "tap"),
    (Collection::Pipelines, "pipeline"),
    (Collection::Onboardings, "onboarding"),
    (Collection::Webhooks, "webhook"),
    (Collection::Users, "user"),
    (Collection::Groups, "group"),
    (Collection::Roles, "role"),
    (Collection::Tags, "tag"),
    (Collection::Policies, "policy"),
    (Collection::Secrets, "secret"),
];

#[derive(Clone)]
pub(crate) struct Securable {
    pub metalake: Record<Metalake>,
    pub id: Id,
    pub place: Place,
    /// Its resource name, as its row spells it.
    pub name: String,
    /// For a denial: it says nothing that the request did not.
    pub what: String,
    /// The row of a catalog, schema, asset, bucket or job.
    pub object: Option<Object>,
}

/// What a resource name stands for in its metalake.
enum Named {
    Metalake,
    Member(&'static str, String),
    Root(AssetKind, String),
    Catalog(String),
    Schema(SchemaName),
    Asset(AssetName),
}

/// Also gives the metalake.
fn parse(text: &str) -> Result<(String, Named)> {
    if let Ok(metalake) = names::parse_metalake(text) {
        return Ok((metalake, Named::Metalake));
    }
    for (collection, kind) in MEMBERS {
        if let Ok((metalake, member)) = collection.parse(text) {
            return Ok((metalake, Named::Member(kind, member)));
        }
    }
    for (collection, kind) in [(Collection::Buckets, AssetKind::Bucket), (Collection::Jobs, AssetKind::Job)] {
        if let Ok((metalake, root)) = collection.parse(text) {
            return Ok((metalake, Named::Root(kind, root)));
        }
    }
    if let Ok(CatalogName { metalake, catalog }) = CatalogName::parse(text) {
        return Ok((metalake, Named::Catalog(catalog)));
    }
    if let Ok(schema) = SchemaName::parse(text) {
        return Ok((schema.catalog.metalake.clone(), Named::Schema(schema)));
    }
    let asset = AssetName::parse(text)?;
    Ok((asset.schema.catalog.metalake.clone(), Named::Asset(asset)))
}

/// As people type it. A table and a view go by their dotted names; other assets may share those.
fn typed(object: &Object, full_name: String) -> String {
    match AssetKind::try_from(object.kind) {
        Ok(AssetKind::Catalog) if full_name != "metalake" => full_name,
        Ok(AssetKind::Table | AssetKind::View) | Err(_) => full_name,
        Ok(kind) => format!("{}:{full_name}", kind.word()),
    }
}

impl Db<'_> {
    /// Asks no source and checks nothing but membership. `id` is [`NO_ROW`] if there is no row.
    pub fn securable(&mut self, caller: &Caller, resource_name: &str) -> Result<Securable> {
        let (metalake, named) = parse(resource_name)?;
        let metalake = self.metalake(caller, &metalake)?;
        let id_of = |object: &Option<Object>| object.as_ref().map_or(NO_ROW, |row| row.id);
        let nowhere = NameKey::default();
        let (id, place, what, object) = match named {
            Named::Metalake => (metalake.id, Place::Metalake, metalake_words(&metalake.name), None),
            Named::Member(kind, name) => {
                let id = self.resource_named(metalake.id, kind, &name)?.map_or(NO_ROW, |row| row.id);
                (id, Place::Member(kind, id), format!("{kind} {}", names::full_name([&name])), None)
            }
            Named::Root(kind, name) => {
                let row = self.child(metalake.id, kind.into(), &NameKey::new(&name, true))?;
                (id_of(&row), Place::Root(kind, id_of(&row)), format!("{} {name}", kind.word()), row)
            }
            Named::Catalog(name) => {
                let id = self.resource_named(metalake.id, Catalog::KIND, &name)?.map_or(NO_ROW, |row| row.id);
                (id, Place::Catalog(id), catalog_words(&name), self.object(id)?)
            }
            Named::Schema(name) => match self.catalog_unchecked(metalake.id, &name.catalog.catalog)? {
                Some(held) => {
                    let row = self.schema_object(&held, &name.path)?;
                    (id_of(&row), held.schema_place(&name.path), schema_words(&name), row)
                }
                None => (NO_ROW, Place::schema(NO_ROW, nowhere), schema_words(&name), None),
            },
            Named::Asset(name) => match self.catalog_unchecked(metalake.id, &name.schema.catalog.catalog)? {
                Some(held) => {
                    let row = self.asset_object(&held, &name)?;
                    (id_of(&row), held.place_by_name(&name, row.as_ref()), asset_words(&name), row)
                }
                None => (NO_ROW, Place::asset(NO_ROW, nowhere, name.kind, NO_ROW), asset_words(&name), None),
            },
        };
        let reference =
            if object.is_some() { self.references(&metalake.name, object.as_slice())?.pop() } else { None };
        let name = reference.map_or_else(|| resource_name.to_owned(), |reference| reference.name);
        Ok(Securable { metalake, id, place, name, what, object })
    }

    /// The resource name, the typed name and the place of each id that stands for something in the metalake.
    pub fn names_of_securables(
        &mut self,
        metalake: &Record<Metalake>,
        ids: &[Id],
    ) -> Result<HashMap<Id, (String, String, Place)>> {
        let (mut named, mut places) = (HashMap::new(), Places::default());
        for ids in ids.chunks(MAX_KEYS) {
            let mut objects = self.objects(ids)?;
            objects.retain(|object| object.metalake_id == metalake.id);
            let references = self.references(&metalake.name, &objects)?;
            for (object, reference) in objects.iter().zip(references) {
                let place = places.of(self, object)?;
                named.insert(object.id, (reference.name, typed(object, reference.full_name), place));
            }
        }
        for &id in ids {
            if id == metalake.id {
                named.insert(id, (names::metalake(&metalake.name), "metalake".to_owned(), Place::Metalake));
            } else if !named.contains_key(&id)
                && let Some(row) = self.resource(id)?.filter(|row| row.metalake_id == metalake.id)
                && let Some((collection, kind)) = MEMBERS.into_iter().find(|(_, kind)| *kind == row.kind)
            {
                let name = collection.name(&metalake.name, &row.name);
                named.insert(id, (name, format!("{kind}:{}", row.name), Place::Member(kind, id)));
            }
        }
        Ok(named)
    }
}
