use tarn_connector::{Connector, Guarded};
use tarn_proto::{
    Audit, Catalog, ChangeType, Connection, ConnectionStatus, CreateConnectionRequest,
    DeleteConnectionRequest, GetConnectionRequest, ListConnectionsRequest, ListConnectionsResponse, Metalake,
    Properties, TestConnectionRequest, UpdateConnectionRequest, names::Collection,
};

use super::{Unknown, carry_secrets, edit::Edit, endpoint_of, masked, status_of};
use crate::{
    Caller, Core, Error, Result,
    db::Db,
    ingestions::SavedIngestion,
    record::{Body, Record, check_name},
};

impl Body for Connection {
    const KIND: &'static str = "connection";

    fn audit(&mut self) -> &mut Option<Audit> {
        &mut self.audit
    }
}

impl Db<'_> {
    /// Takes a connection's own name, or its resource name.
    pub fn named_connection(
        &mut self,
        metalake: &Record<Metalake>,
        name: &str,
    ) -> Result<Record<Connection>> {
        let short_name = match Collection::Connections.parse(name) {
            Ok((parent, short_name)) if parent == metalake.name => short_name,
            Ok(_) => return Err(Error::invalid("connection", "the connection must be in the same metalake")),
            Err(_) => name.to_owned(),
        };
        let missing = || {
            Error::invalid(
                "connection",
                format!("connection {short_name} does not exist; see `tarn connection list`"),
            )
        };
        self.find(metalake.id, &short_name)?.ok_or_else(missing)
    }

    /// One of the catalogs and ingestions that use a connection, if any does.
    pub fn user_of(&mut self, connection: &Record<Connection>) -> Result<Option<String>> {
        let catalogs = self.all::<Catalog>(connection.metalake_id)?;
        if let Some(catalog) = catalogs.iter().find(|catalog| catalog.body.connection == connection.name) {
            return Ok(Some(format!("catalog {}", catalog.name)));
        }
        let ingestions = self.all::<SavedIngestion>(connection.metalake_id)?;
        let user = ingestions
            .iter()
            .find(|it| it.body.ingestion.sources.iter().any(|source| source.connection == connection.name));
        Ok(user.map(|ingestion| format!("ingestion {}", ingestion.name)))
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

    fn new_connection(&self, given: Connection) -> Result<(Connection, Guarded)> {
        let Connection { provider, comment, mut properties, .. } = given;
        let provider = self.provider(&provider)?;
        carry_secrets(provider, &Properties::new(), &mut properties, |_| true)?;
        let connection =
            Connection { provider: provider.name.into(), comment, properties, ..Connection::default() };
        self.check_connection(&connection).map(|connector| (connection, connector))
    }

    pub async fn list_connections(
        &self,
        caller: Caller,
        request: ListConnectionsRequest,
    ) -> Result<ListConnectionsResponse> {
        self.read(move |db| {
            let metalake = db.parent(&caller, &request.parent)?;
            let (page, next_page_token) = db.page(metalake.id, request.page_size, &request.page_token)?;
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
            let metalake = db.parent(&caller, &request.parent)?;
            check_name("connection_id", &request.connection_id)?;
            let (body, _) = db.core.new_connection(request.connection.unwrap_or_default())?;
            let mut record = Record::new(metalake.id, request.connection_id, body);
            db.insert(&caller, &mut record)?;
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
            let (metalake, mut record) = db.member::<Connection>(&caller, Collection::Connections, &name)?;
            record.check_etag(&etag)?;
            let (provider, body) = (db.core.provider(&record.body.provider)?, &mut record.body);
            Edit { comment, properties, mask: request.update_mask }.apply_settings(
                provider,
                &mut body.comment,
                &mut body.properties,
            )?;
            db.core.check_connection(body)?;
            db.save(&caller, &mut record)?;
            Ok(db.core.present_connection(&metalake.name, record))
        })
        .await
    }

    pub async fn delete_connection(&self, caller: Caller, request: DeleteConnectionRequest) -> Result<()> {
        self.write(move |db| {
            let (_, record) = db.member::<Connection>(&caller, Collection::Connections, &request.name)?;
            record.check_etag(&request.etag)?;
            match db.user_of(&record)? {
                Some(user) => Err(Error::refused(
                    "CONNECTION_IN_USE",
                    format!("{user} uses connection {}; delete that first", record.name),
                )),
                None => db.remove_connection(&caller, &record),
            }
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
                db.parent(&caller, &request.name).and_then(|_| db.core.new_connection(unsaved))
            });
            return Ok(status_of(tried.await?.1.test(None).await.err().as_ref()));
        }
        let (_, record) = self
            .read(move |db| db.member::<Connection>(&caller, Collection::Connections, &request.name))
            .await?;
        let provider = self.provider(&record.body.provider)?;
        let tested = async { self.connector(&record, provider, &record.body.properties)?.test(None).await };
        let status = status_of(tested.await.err().as_ref());
        self.write(move |db| db.save_status(record.id, Some(&status)).map(|()| status)).await
    }
}
