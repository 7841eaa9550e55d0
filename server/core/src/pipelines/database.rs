//! Reaching a destination in PostgreSQL or MongoDB, and who may.

use tarn_connector::{Settings, common, secrets::mask_value};
use tarn_proto::{
    Asset, GetAssetRequest, GetSchemaRequest, Privilege, WriteMode,
    names::{self, AssetName, GENERAL},
};
use tarn_store::Id;
use tarn_worker_api::{
    Database, DropDestination, EmptyDestination, Landed, MongoTarget, PostgresTarget, WriteMongo,
    WritePostgres, drop_destination, empty_destination,
};
use xxhash_rust::xxh3::xxh3_64;

use super::{Aim, aim::Login, unity::UNITY_PROVIDER};
use crate::{
    Caller, Code, Core, Error, Result,
    access::{NO_ROW, Place, Rights},
    db::Db,
    namespaces::{Registration, asset_words, catalog_words, schema_words},
    secrets::Reference,
    worker::Job,
};

const POSTGRES_PROVIDER: &str = "jdbc-postgresql";

/// It holds secrets.
#[derive(Clone)]
pub(super) enum Outside {
    Postgres(PostgresTarget),
    Mongo(MongoTarget),
}

pub(super) fn may_modify(rights: &Rights, place: &Place, what: &str) -> Result<()> {
    rights.require(Privilege::ModifyTable, place, what)
}

pub(super) fn check_provider(held: &Registration, wanted: &str) -> Result<()> {
    if held.provider.name == wanted {
        return Ok(());
    }
    let (catalog, provider) = (catalog_words(&held.catalog.name), held.provider.name);
    Err(Error::invalid(
        "destination",
        format!("{catalog} has provider {provider}, and this destination needs {wanted}"),
    ))
}

impl Outside {
    fn database(&self) -> Database {
        match self {
            Self::Postgres(PostgresTarget { database, .. }) | Self::Mongo(MongoTarget { database, .. }) => {
                database.clone().unwrap_or_default()
            }
        }
    }

    /// It changes when a secret or a catalog is pointed elsewhere, and not with the user or the password.
    pub fn key(&self) -> i64 {
        let Database { url, name, .. } = self.database();
        let url = mask_value(&url);
        let address = url.split('?').next().unwrap_or_default().rsplit('@').next().unwrap_or_default();
        let address = address.rsplit("://").next().unwrap_or_default();
        let table = match self {
            Self::Postgres(target) => names::full_name([&target.schema, &target.table]),
            Self::Mongo(target) => names::full_name([&target.collection]),
        };
        xxh3_64(format!("{address}\0{name}\0{table}").as_bytes()) as i64
    }

    pub async fn write(
        self,
        job: &mut Job,
        relation: u32,
        (mode, key_columns): (WriteMode, Vec<String>),
        must_exist: bool,
    ) -> Result<Landed> {
        let mode = i32::from(mode);
        match self {
            Self::Postgres(target) => {
                job.call(WritePostgres { target: Some(target), relation, mode, key_columns, must_exist })
                    .await
            }
            Self::Mongo(target) => {
                job.call(WriteMongo { target: Some(target), relation, mode, key_columns }).await
            }
        }
    }

    pub async fn delete_rows(self, job: &mut Job) -> Result<()> {
        let target = match self {
            Self::Postgres(target) => empty_destination::Target::Postgres(target),
            Self::Mongo(target) => empty_destination::Target::Mongo(target),
        };
        job.call(EmptyDestination { target: Some(target) }).await
    }

    pub async fn drop_table(self, job: &mut Job) -> Result<()> {
        let target = match self {
            Self::Postgres(target) => drop_destination::Target::Postgres(target),
            Self::Mongo(target) => drop_destination::Target::Mongo(target),
        };
        job.call(DropDestination { target: Some(target) }).await
    }
}

impl Db<'_> {
    /// Takes USE_SECRET. A secret may have yet to be made, as after a restore.
    pub(super) fn authorize_login(&mut self, caller: &Caller, metalake_id: Id, login: &Login) -> Result<()> {
        let references = [Reference::parse(&login.url), Reference::parse(&login.password)];
        for Reference { name, .. } in references.into_iter().flatten() {
            match self.secret_values(caller, metalake_id, name) {
                Err(error) if error.reason != "SECRET_MISSING" => return Err(error),
                _ => {}
            }
        }
        Ok(())
    }

    fn value_referred(&mut self, caller: &Caller, metalake_id: Id, text: &str) -> Result<String> {
        let Some(Reference { name, key }) = Reference::parse(text) else { return Ok(text.to_owned()) };
        self.secret_values(caller, metalake_id, name)?.remove(key).ok_or_else(|| {
            Error::refused(
                "SECRET_MISSING",
                format!("secret {name} has no key `{key}`; see `tarn secret get {name}`"),
            )
        })
    }

    fn database_of_login(&mut self, caller: &Caller, metalake_id: Id, login: &Login) -> Result<Database> {
        Ok(Database {
            url: self.value_referred(caller, metalake_id, &login.url)?.trim().to_owned(),
            password: self.value_referred(caller, metalake_id, &login.password)?,
            ca_cert: login.ca_cert.clone(),
            ..Database::default()
        })
    }

    fn database_of_catalog(&mut self, caller: &Caller, table: &AssetName) -> Result<Database> {
        let (held, _) = self.catalog_in_use(caller, &table.schema.catalog)?;
        check_provider(&held, POSTGRES_PROVIDER)?;
        held.check_writable()?;
        let settings = Settings::resolve(held.provider, &self.resolved_settings(&held)?)
            .map_err(|error| tarn_connector::Error::config(error.to_string()))?;
        let text = |key: &str| {
            held.provider
                .setting(key)
                .and_then(|setting| settings.get(setting))
                .unwrap_or_default()
                .to_owned()
        };
        Ok(Database {
            url: text("jdbc-url").trim().to_owned(),
            user: text("jdbc-user"),
            password: text("jdbc-password"),
            name: text("jdbc-database"),
            ca_cert: text(common::CA_CERT.key),
            ssl_mode: text("sslmode"),
        })
    }

    /// Takes USE_SECRET or USE_CATALOG, and nothing on a registered catalog's table.
    pub(super) fn outside_of(&mut self, caller: &Caller, metalake_id: Id, aim: &Aim) -> Result<Outside> {
        Ok(match aim {
            Aim::Delta { .. } => return Err(Error::internal("a managed table is in no other database")),
            Aim::Registered(name) => Outside::Postgres(PostgresTarget {
                database: Some(self.database_of_catalog(caller, name)?),
                schema: name.schema.path.concat(),
                table: name.name.clone(),
            }),
            Aim::Postgres { login, schema, table } => Outside::Postgres(PostgresTarget {
                database: Some(self.database_of_login(caller, metalake_id, login)?),
                schema: schema.clone(),
                table: table.clone(),
            }),
            Aim::Mongo { login, database, collection } => Outside::Mongo(MongoTarget {
                database: Some(Database {
                    name: database.clone(),
                    ..self.database_of_login(caller, metalake_id, login)?
                }),
                collection: collection.clone(),
            }),
        })
    }

    /// Whether the caller may modify a registered catalog's table, and whether they may create it.
    fn write_rights(&mut self, caller: &Caller, table: &AssetName) -> Result<(Result<()>, Result<()>)> {
        let (held, rights) = self.catalog_in_use(caller, &table.schema.catalog)?;
        let place = held.place_by_name(table, self.asset_object(&held, table)?.as_ref());
        let schema = held.schema_place(&table.schema.path);
        Ok((
            may_modify(&rights, &place, &asset_words(table)),
            rights.require(Privilege::CreateTable, &schema, &schema_words(&table.schema)),
        ))
    }

    /// By its name alone, whether or not the table exists.
    pub(super) fn authorize_modifying(&mut self, caller: &Caller, table: &AssetName) -> Result<()> {
        self.write_rights(caller, table)?.0
    }

    /// Refuses a mistyped catalog, as far as the caller may know of it.
    pub(super) fn check_catalogs_of(&mut self, caller: &Caller, aim: &Aim) -> Result<()> {
        let wanted: Vec<(&AssetName, &str)> = match aim {
            Aim::Delta { table, unity } => {
                let unity = unity.iter().map(|name| (name, UNITY_PROVIDER));
                unity.chain([(table, names::MANAGED_PROVIDER)]).collect()
            }
            Aim::Registered(table) => vec![(table, POSTGRES_PROVIDER)],
            Aim::Postgres { .. } | Aim::Mongo { .. } => Vec::new(),
        };
        for (table, provider) in wanted {
            let name = &table.schema.catalog;
            let metalake = self.metalake(caller, &name.metalake)?;
            let held = self.catalog_unchecked(metalake.id, &name.catalog)?;
            let place = Place::Catalog(held.as_ref().map_or(NO_ROW, |held| held.catalog.id));
            match held {
                _ if !self.rights(caller, metalake.id)?.sees(&place) => {}
                Some(held) => check_provider(&held, provider)?,
                None if name.catalog == GENERAL && provider == names::MANAGED_PROVIDER => {}
                None => return Err(Error::not_found("catalog", &names::full_name([&name.catalog]))),
            }
        }
        Ok(())
    }
}

impl Core {
    /// What the source has under the name now, whoever may see it.
    pub(super) async fn live_table(&self, caller: &Caller, name: &AssetName) -> Result<Option<Asset>> {
        let request = GetAssetRequest { name: name.to_string(), ..GetAssetRequest::default() };
        match self.get_asset(Caller::trusted(caller.name()), request).await {
            Err(error) if error.code == Code::NotFound => Ok(None),
            found => found.map(Some),
        }
    }

    /// A write makes the table's schema too, if there is none.
    async fn authorize_missing_schema(&self, caller: &Caller, table: &AssetName) -> Result<()> {
        let request = GetSchemaRequest { name: table.schema.to_string(), ..GetSchemaRequest::default() };
        match self.get_schema(Caller::trusted(caller.name()), request).await {
            Err(error) if error.code == Code::NotFound => {}
            found => return found.map(drop),
        }
        let (caller, name) = (caller.clone(), table.schema.catalog.clone());
        self.read(move |db| {
            let (held, rights) = db.catalog_in_use(&caller, &name)?;
            rights.require(
                Privilege::CreateSchema,
                &Place::Catalog(held.catalog.id),
                &catalog_words(&name.catalog),
            )
        })
        .await
    }

    /// Takes MODIFY_TABLE for a registered catalog's table that exists, and CREATE_TABLE for one that does
    /// not. Says whether it does.
    pub(super) async fn authorize_registered(&self, caller: &Caller, table: &AssetName) -> Result<bool> {
        let (writer, name) = (caller.clone(), table.clone());
        let (modifying, creating) = self.read(move |db| db.write_rights(&writer, &name)).await?;
        if creating.is_err() {
            // Whoever may do neither does not learn whether it exists.
            modifying?;
        }
        if self.live_table(caller, table).await?.is_none() {
            creating?;
            return self.authorize_missing_schema(caller, table).await.map(|()| false);
        }
        self.settled_securable(caller, &table.to_string(), may_modify).await.map(|_| true)
    }

    /// The maker of a table owns it, and so may go on writing it.
    pub(super) async fn own_registered(&self, caller: &Caller, table: &AssetName) -> Result<()> {
        let Some(asset) = self.live_table(caller, table).await? else { return Ok(()) };
        let (caller, table) = (caller.clone(), table.clone());
        self.write(move |db| {
            let (held, _) = db.catalog_in_use(&caller, &table.schema.catalog)?;
            db.note_created_asset(&caller, &held, &table.schema.path, asset)
        })
        .await
    }
}
