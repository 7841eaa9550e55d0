//! Holding a source to its provider's word that case matters. Grants hang on rows, which go by exact
//! names, so a source that answers to another case must not be asked in it. Only its listings can be
//! trusted to tell: a get may repeat the name that it was given.

use tarn_connector::{Case, Connector, ErrorKind, Page, PageRequest};
use tarn_proto::names::{self, AssetName, SchemaName};
use tarn_store::{Id, Object};

use super::{Source, settle::LISTED_AT_ONCE};
use crate::{Error, Result, db::Db, index::SCHEMA, paging::Pager};

/// What a call does with a name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Use,
    /// It may get a row. A denial on a row in the wrong case would hold for nothing.
    Keep,
}

/// Why the source has to be asked.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Doubt {
    /// A row has the name in another case, so only a name that is listed passes.
    Contested,
    /// No row has it yet. It passes unless it is listed in another case alone.
    New,
}

impl Doubt {
    /// `alike` are the rows that have one of `spellings` in any case. The last spelling is the name's own.
    fn of(alike: &[Object], spellings: &[String], purpose: Purpose) -> Option<Self> {
        if alike.iter().any(|row| !spellings.contains(&row.name)) {
            return Some(Self::Contested);
        }
        let has_row = alike.iter().any(|row| spellings.last() == Some(&row.name));
        (purpose == Purpose::Keep && !has_row).then_some(Self::New)
    }

    fn passes(self, name: &str, listed: &[String]) -> bool {
        let folded = name.to_lowercase();
        listed.iter().any(|it| it == name)
            || (self == Self::New && listed.iter().all(|it| it.to_lowercase() != folded))
    }
}

/// The joined names of the schemas that lead to one, and then its own.
fn levels(path: &[String]) -> Vec<String> {
    (1..=path.len()).map(|depth| names::full_name(&path[..depth])).collect()
}

impl Db<'_> {
    /// The rows that have the name of a schema, or of one that leads to it, in any case.
    fn schemas_alike(&mut self, catalog_id: Id, path: &[String]) -> Result<Vec<Object>> {
        let folded: Vec<String> = levels(path).iter().map(|level| level.to_lowercase()).collect();
        let mut rows = self.children_named(catalog_id, &folded)?;
        rows.retain(|row| row.kind == SCHEMA);
        Ok(rows)
    }
}

impl Source {
    /// Fails, as for a schema that is not there, if the name could stand for one in another case.
    pub(super) async fn check_schema_spelling(&self, name: &SchemaName, purpose: Purpose) -> Result<()> {
        if self.held.provider.case != Case::Sensitive {
            return Ok(());
        }
        let (catalog_id, path) = (self.held.catalog.id, name.path.clone());
        let alike = self.core.read(move |db| db.schemas_alike(catalog_id, &path)).await?;
        self.check_schema_among(&alike, name, purpose).await
    }

    async fn check_schema_among(&self, alike: &[Object], name: &SchemaName, purpose: Purpose) -> Result<()> {
        let spellings = levels(&name.path);
        let Some(doubt) = Doubt::of(alike, &spellings, purpose) else { return Ok(()) };
        let listed = self.schema_names(doubt).await?;
        if spellings.iter().all(|level| doubt.passes(level, &listed)) {
            Ok(())
        } else {
            Err(Error::not_found("schema", &name.full_name()))
        }
    }

    /// The same for an asset, and for its schema.
    pub(super) async fn check_spelling(&self, name: &AssetName, purpose: Purpose) -> Result<()> {
        if self.held.provider.case != Case::Sensitive {
            return Ok(());
        }
        let (held, path, folded) = (self.held.clone(), name.schema.path.clone(), name.name.to_lowercase());
        let read = self.core.read(move |db| {
            let assets = match db.schema_object(&held, &path)? {
                Some(schema) => db.children_named(schema.id, &[folded.as_str()])?,
                None => Vec::new(),
            };
            Ok((db.schemas_alike(held.catalog.id, &path)?, assets))
        });
        let (schemas, mut alike) = read.await?;
        self.check_schema_among(&schemas, &name.schema, purpose).await?;
        alike.retain(|row| row.family == i32::from(name.kind.family()));
        let Some(doubt) = Doubt::of(&alike, std::slice::from_ref(&name.name), purpose) else { return Ok(()) };
        let assets = self.list_family(&name.schema, name.kind.family()).await?;
        let listed: Vec<String> = assets.into_iter().map(|asset| asset.short_name).collect();
        if doubt.passes(&name.name, &listed) {
            Ok(())
        } else {
            Err(Error::not_found(name.kind.word(), &name.full_name()))
        }
    }

    async fn schema_names(&self, doubt: Doubt) -> Result<Vec<String>> {
        let (at, mut all) = (self.held.reference(), Vec::new());
        let mut pager = Pager::new("spelling", LISTED_AT_ONCE, "")?;
        let mut next = Some(pager.of_source());
        while let Some(request) = next {
            let listed = async {
                match self.connector.list_schemas(&at, &request).await {
                    // An account may be good for a schema, and not for the list of them.
                    Err(error) if error.kind == ErrorKind::Denied && doubt == Doubt::New => {
                        Ok(Page::last(Vec::new()))
                    }
                    other => other,
                }
            };
            let page = self.ask(listed).await?;
            pager.follow(self, &page)?;
            for schema in &page.items {
                all.extend(levels(&schema.path));
            }
            next = page.next.map(|token| PageRequest { token: Some(token), size: request.size });
        }
        Ok(all)
    }
}
