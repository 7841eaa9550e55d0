use tarn_connector::{Connector, Guarded};
use tarn_proto::{
    Audit, Catalog, ChangeType, Connection, ConnectionStatus, CreateConnectionRequest,
    DeleteConnectionRequest, GetConnectionRequest, ListConnectionsRequest, ListConnectionsResponse, Metalake,
    Privilege, Properties, TestConnectionRequest, UpdateConnectionRequest, names::Collection,
};
use tarn_store::Id;

use super::{
    Unknown, carry_secrets, edit::Edit, endpoint_of, masked, metalake_words, permit::connection_words,
    status_of,
};
use crate::{
    Caller, Core, Error, Result,
    access::{NO_ROW, Place, Rights},
    db::Db,
    ingestions::SavedIngestion,
    members::Members,
    record::{Body, Record, check_name},
};

impl Body for Connection {
    const KIND: &'static str = "connection";

    fn audit(&mut self) -> &mut Option<Audit> {
        &mut self.audit
    }
}

/// `name` is a connection's own name, or its resource name.
fn own_name(metalake: &Record<Metalake>, name: &str) -> Result<String> {
    match Collection::Connections.parse(name) {
        Ok((parent, short_name)) if parent == metalake.name => Ok(short_name),
        Ok(_) => Err(Error::invalid("connection", "the connection must be in the same metalake")),
        Err(_) => Ok(name.to_owned()),
    }
}

impl Db<'_> {
    /// A connection to build on, which takes USE_CONNECTION.
    pub fn usable_connection(
        &mut self,
        rights: &Rights,
        metalake: &Record<Metalake>,
        name: &str,
    ) -> Result<Record<Connection>> {
        let short_name = own_name(metalake, name)?;
        let id = self.find::<Connection>(metalake.id, &short_name)?.map_or(NO_ROW, |found| found.id);
        let place = Place::Member(Connection::KIND, id);
        rights.require(Privilege::UseConnection, &place, &connection_words(&short_name))?;
        self.named_connection(metalake, name)
    }

    /// Takes a connection's own name, or its resource name, and no privilege.
    pub fn named_connection(
        &mut self,
        metalake: &Record<Metalake>,
        name: &str,
    ) -> Result<Record<Connection>> {
        let short_name = own_name(metalake, name)?;
        let missing = || {
            Error::invalid(
                "connection",
                format!("connection {short_name} does not exist; see `tarn connection list`"),
            )
        };
        self.find(metalake.id, &short_name)?.ok_or_else(missing)
    }

    /// One of the catalogs and ingestions that use a connection, if any does.
    pub fn user_of(&mut self, connection: &Record<Connection>) -> Result<Option<(String, Place)>> {
        let catalogs = self.all::<Catalog>(connection.metalake_id)?;
        if let Some(catalog) = catalogs.iter().find(|catalog| catalog.body.connection == connection.name) {
            return Ok(Some((format!("catalog {}", catalog.name), Place::Catalog(catalog.id))));
        }
        let ingestions = self.all::<SavedIngestion>(connection.metalake_id)?;
        let user = ingestions
            .iter()
            .find(|it| it.body.ingestion.sources.iter().any(|source| source.connection == connection.name));
        Ok(user.map(|ingestion| (format!("ingestion {}", ingestion.name), ingestion.place())))
    }

    fn owned_connection(
        &mut self,
        caller: &Caller,
        name: &str,
    ) -> Result<(Record<Metalake>, Record<Connection>)> {
        let (metalake, record) = self.member::<Connection>(caller, Collection::Connections, name)?;
        self.rights(caller, metalake.id)?.require_owner(&record.place(), &connection_words(&record.name))?;
        Ok((metalake, record))
    }

    /// The metalake, if the caller may create connections in it.
    fn parent_of_connection(&mut self, caller: &Caller, parent: &str) -> Result<Record<Metalake>> {
        let metalake = self.parent(caller, parent)?;
        let what = metalake_words(&metalake.name);
        self.rights(caller, metalake.id)?.require(Privilege::CreateConnection, &Place::Metalake, &what)?;
        Ok(metalake)
    }

    /// Checks the properties before they are saved or tried. `before` are those that are saved now.
    fn settle_connection(
        &mut self,
        caller: &Caller,
        metalake_id: Id,
        before: &Properties,
        connection: &Connection,
    ) -> Result<Guarded> {
        let provider = self.core.provider(&connection.provider)?;
        self.check_secret_references(caller, metalake_id, provider, before, &connection.properties)?;
        let properties = self.resolve_secrets(metalake_id, &connection.properties)?;
        self.core.check_connection(&Connection { properties, ..connection.clone() })
    }

    fn new_connection(
        &mut self,
        caller: &Caller,
        metalake_id: Id,
        given: Connection,
    ) -> Result<(Connection, Guarded)> {
        let Connection { provider, comment, mut properties, .. } = given;
        let provider = self.core.provider(&provider)?;
        carry_secrets(provider, &Properties::new(), &mut properties, |_| true)?;
        let connection =
            Connection { provider: provider.name.into(), comment, properties, ..Connection::default() };
        let connector = self.settle_connection(caller, metalake_id, &Properties::new(), &connection)?;
        Ok((connection, connector))
    }

    pub fn remove_connection(&mut self, caller: &Caller, connection: &Record<Connection>) -> Result<()> {
        self.core.connectors.forget(connection.id);
        self.delete_resource(connection.id)?;
        self.log(caller, connection, ChangeType::Removed)
    }
}

impl Core {
    fn present_connection(&self, metalake: &str, record: Record<Connection>) -> Connection {
        let provider = self.provider(&record.body.provider).ok();
        Connection {
            name: Collection::Connections.name(metalake, &record.name),
            id: record.id.to_string(),
            etag: record.etag(),
            endpoint: provider
                .map(|provider| endpoint_of(provider, &record.body.properties))
                .unwrap_or_default(),
            status: record.status,
            properties: masked(provider, record.body.properties),
            ..record.body
        }
    }

    fn check_connection(&self, connection: &Connection) -> Result<Guarded> {
        let provider = self.provider(&connection.provider)?;
        match connection
            .properties
            .keys()
            .find(|key| provider.setting(key).is_some_and(|setting| setting.per_catalog))
        {
            Some(key) => Err(Error::invalid(
                format!("properties.{key}"),
                format!("`{key}` belongs on a catalog, not on a connection"),
            )),
            None => self.check_settings(provider, &connection.properties, Unknown::Refuse(&[])),
        }
    }

    pub async fn list_connections(
        &self,
        caller: Caller,
        request: ListConnectionsRequest,
    ) -> Result<ListConnectionsResponse> {
        self.read(move |db| {
            let Members { metalake, page, next_page_token, .. } =
                db.members::<Connection>(&caller, &request.parent, request.page_size, &request.page_token)?;
            let connections =
                page.into_iter().map(|record| db.core.present_connection(&metalake.name, record)).collect();
            Ok(ListConnectionsResponse { connections, next_page_token })
        })
        .await
    }

    pub async fn get_connection(&self, caller: Caller, request: GetConnectionRequest) -> Result<Connection> {
        let (metalake, record) =
            self.read(move |db| db.member(&caller, Collection::Connections, &request.name)).await?;
        Ok(self.present_connection(&metalake.name, record))
    }

    pub async fn create_connection(
        &self,
        caller: Caller,
        request: CreateConnectionRequest,
    ) -> Result<Connection> {
        self.write(move |db| {
            let metalake = db.parent_of_connection(&caller, &request.parent)?;
            check_name("connection_id", &request.connection_id)?;
            let (body, _) =
                db.new_connection(&caller, metalake.id, request.connection.unwrap_or_default())?;
            let mut record = Record::new(metalake.id, request.connection_id, body);
            db.insert(&caller, &mut record)?;
            db.own(&caller, metalake.id, record.id)?;
            Ok(db.core.present_connection(&metalake.name, record))
        })
        .await
    }

    pub async fn update_connection(
        &self,
        caller: Caller,
        request: UpdateConnectionRequest,
    ) -> Result<Connection> {
        let Connection { name, comment, properties, etag, .. } = request.connection.unwrap_or_default();
        self.write(move |db| {
            let (metalake, mut record) = db.owned_connection(&caller, &name)?;
            record.check_etag(&etag)?;
            let before = record.body.properties.clone();
            let (provider, body) = (db.core.provider(&record.body.provider)?, &mut record.body);
            Edit { comment, properties, mask: request.update_mask }.apply_settings(
                provider,
                &mut body.comment,
                &mut body.properties,
            )?;
            db.settle_connection(&caller, metalake.id, &before, body)?;
            db.save(&caller, &mut record)?;
            Ok(db.core.present_connection(&metalake.name, record))
        })
        .await
    }

    pub async fn delete_connection(&self, caller: Caller, request: DeleteConnectionRequest) -> Result<()> {
        self.write(move |db| {
            let (metalake, record) = db.owned_connection(&caller, &request.name)?;
            record.check_etag(&request.etag)?;
            let Some((user, place)) = db.user_of(&record)? else {
                return db.remove_connection(&caller, &record);
            };
            let is_seen = db.rights(&caller, metalake.id)?.sees(&place);
            let user = if is_seen { user.as_str() } else { "a catalog or an ingestion" };
            let message = format!("{user} uses connection {}; delete that first", record.name);
            Err(Error::refused("CONNECTION_IN_USE", message))
        })
        .await
    }

    pub async fn test_connection(
        &self,
        caller: Caller,
        request: TestConnectionRequest,
    ) -> Result<ConnectionStatus> {
        if let Some(unsaved) = request.connection {
            let tried = self.read(move |db| {
                let metalake = db.parent_of_connection(&caller, &request.name)?;
                db.new_connection(&caller, metalake.id, unsaved)
            });
            return Ok(status_of(tried.await?.1.test(None).await.err().as_ref()));
        }
        let saved = self.read(move |db| {
            let (metalake, record) =
                db.member::<Connection>(&caller, Collection::Connections, &request.name)?;
            Ok((db.resolve_secrets(metalake.id, &record.body.properties)?, record))
        });
        let (properties, record) = saved.await?;
        let provider = self.provider(&record.body.provider)?;
        let tested = async { self.connector(&record, provider, &properties)?.test(None).await };
        let status = status_of(tested.await.err().as_ref());
        self.write(move |db| db.save_status(record.id, Some(&status)).map(|()| status)).await
    }
}
