//! Loading and committing for Iceberg engines. Each call takes what the RPC with the same effect takes.

use tarn_connector::{
    Connector,
    iceberg::{Commit, Creation, Metadata, Support},
};
use tarn_proto::{
    AssetKind,
    names::{AssetName, CatalogName},
};

use super::{
    Source,
    permit::{Check, is_owner, may_alter},
    spelling::Purpose,
    validate,
};
use crate::{Caller, Core, Error, Result, access::Rights, index::Author, record::check_name};

/// A catalog as Iceberg engines see it.
#[derive(Clone, Copy, Debug)]
pub struct Warehouse {
    pub takes_commits: bool,
    pub has_nested_schemas: bool,
}

/// An engine deletes the files that it wrote if it is told that their commit was refused.
fn made_but_not_noted(error: Error) -> Error {
    Error::internal(format!("the source made the change, but Tarn could not record it: {error}"))
}

impl Source {
    /// Engines ask for a table as a view first. Whoever sees the table is told that there is no such view.
    async fn permit_as_kind(&self, name: &AssetName, check: Check) -> Result<()> {
        if self.rights.is_administrator {
            return self.check_spelling(name, Purpose::Use).await;
        }
        let either = name.schema.asset(AssetKind::Table, &name.name);
        if self.permitted_asset(&either, check).await?.kind() == name.kind {
            Ok(())
        } else {
            Err(Error::not_found(name.kind.word(), &name.full_name()))
        }
    }
}

impl Core {
    /// Takes USE_CATALOG.
    pub async fn get_warehouse(&self, caller: Caller, name: CatalogName) -> Result<Warehouse> {
        let source = self.source(&caller, &name).await?;
        let (provider, support) = (source.held.provider, source.connector.iceberg_support());
        if support == Support::Nothing {
            let message = format!(
                "catalog {} cannot be a warehouse: provider {} has no Iceberg metadata",
                name.catalog, provider.name
            );
            return Err(tarn_connector::Error::unsupported(message).into());
        }
        Ok(Warehouse {
            takes_commits: support == Support::Commits,
            has_nested_schemas: provider.nested_schemas,
        })
    }

    pub async fn load_iceberg(&self, caller: Caller, name: AssetName) -> Result<Metadata> {
        let source = self.source(&caller, &name.schema.catalog).await?;
        source.permit_as_kind(&name, Rights::require_sight).await?;
        source.ask(source.connector.load_iceberg(&source.asset(&name))).await
    }

    pub async fn create_iceberg(
        &self,
        caller: Caller,
        name: AssetName,
        creation: Creation,
    ) -> Result<Metadata> {
        let source = self.source(&caller, &name.schema.catalog).await?;
        source.require_to_create(&name.schema, name.kind)?;
        source.check_writable()?;
        check_name("name", &name.name)?;
        source.check_schema_spelling(&name.schema, Purpose::Keep).await?;
        source.vacate(&name).await?;
        let (created, metadata) =
            source.ask(source.connector.create_iceberg(&source.asset(&name), &creation)).await?;
        let is_staged = matches!(creation, Creation::Staged(_));
        let noted = self.write(move |db| {
            if is_staged {
                db.audit_detail("staged");
                return Ok(());
            }
            db.note_created_asset(&caller, &source.held, &name.schema.path, created)
        });
        noted.await.map_err(made_but_not_noted)?;
        Ok(metadata)
    }

    /// For a table or view that exists.
    pub async fn commit_iceberg(&self, caller: Caller, name: AssetName, commit: Commit) -> Result<Metadata> {
        let source = self.source(&caller, &name.schema.catalog).await?;
        source.permit_as_kind(&name, may_alter).await?;
        source.check_writable()?;
        validate::commit_to_existing(&commit)?;
        source.ask(source.connector.commit_iceberg(&source.asset(&name), &commit)).await
    }

    /// One transaction, on tables of `catalog`.
    pub async fn commit_iceberg_tables(
        &self,
        caller: Caller,
        catalog: CatalogName,
        commits: Vec<(AssetName, Commit)>,
    ) -> Result<()> {
        let source = self.source(&caller, &catalog).await?;
        if commits.is_empty() {
            return Err(Error::invalid("table-changes", "give a change to at least one table"));
        }
        let (mut permitted, mut tables) = (Vec::new(), Vec::new());
        for (name, commit) in commits {
            source.permit_as_kind(&name, may_alter).await?;
            validate::commit_to_existing(&commit)?;
            tables.push(name.full_name());
            permitted.push((source.asset(&name), commit));
        }
        source.check_writable()?;
        source.ask(source.connector.commit_iceberg_tables(&permitted)).await?;
        let noted = self.write(move |db| {
            db.audit_detail(format!("tables {}", tables.join(", ")));
            Ok(())
        });
        noted.await.map_err(made_but_not_noted)
    }

    /// `to` is in the same catalog. Other grants hold in another schema, so a move takes what it takes to
    /// drop the asset here and create it there.
    pub async fn rename_iceberg(&self, caller: Caller, from: AssetName, to: AssetName) -> Result<()> {
        let source = self.source(&caller, &from.schema.catalog).await?;
        if to.schema == from.schema {
            source.permit_as_kind(&from, may_alter).await?;
        } else {
            source.permit_as_kind(&from, is_owner).await?;
            source.require_to_create(&to.schema, from.kind)?;
        }
        source.check_writable()?;
        check_name("destination.name", &to.name)?;
        source.check_schema_spelling(&to.schema, Purpose::Keep).await?;
        source.ask(source.connector.rename_iceberg(&source.asset(&from), &source.asset(&to))).await?;
        let author = Author::person(&caller, source.held.catalog.metalake_id);
        self.write(move |db| {
            db.audit_detail(format!("to {}", to.full_name()));
            db.note_renamed_asset(&author, &source.held, &from, &to)
        })
        .await
    }
}
