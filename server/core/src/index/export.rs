//! All of the index that a caller may see, as a stream, in little memory.

mod conceal;

use async_stream::try_stream;
use prost::Message;
use tarn_proto::{
    Asset, AssetKind, Catalog, CatalogSummary, Detail, Edge, EdgeEnd, EdgeType, Evidence, ExportIndexRequest,
    ExportIndexResponse,
    names::{self, CatalogName, Collection, SchemaName},
};
use tarn_store::{Id, MAX_KEYS, Object, Position};

use super::{BUCKET, CATALOG, FullNames, SCHEMA, kind_numbers};
use crate::{Caller, Core, Replies, Result, db::Db, history::Sight};

const ASSETS_A_READ: usize = 200;
/// Well under the 4 MiB that gRPC clients accept by default.
const BYTES_A_REPLY: usize = 1 << 20;

fn end(id: Id, full_name: String) -> Option<EdgeEnd> {
    Some(EdgeEnd { id: id.to_string(), full_name })
}

/// The replies, and where the next page starts if there is one.
type Page = (Vec<ExportIndexResponse>, Option<Position>);

fn in_replies(assets: Vec<Asset>, edges: Vec<Edge>) -> Vec<ExportIndexResponse> {
    let (mut replies, mut reply, mut bytes) = (Vec::new(), ExportIndexResponse::default(), 0);
    let mut make_room = |reply: &mut ExportIndexResponse, size: usize| {
        if bytes > 0 && bytes + size > BYTES_A_REPLY {
            replies.push(std::mem::take(reply));
            bytes = 0;
        }
        bytes += size;
    };
    for asset in assets {
        make_room(&mut reply, asset.encoded_len());
        reply.assets.push(asset);
    }
    for edge in edges {
        make_room(&mut reply, edge.encoded_len());
        reply.edges.push(edge);
    }
    replies.extend(Some(reply).filter(|last| !last.assets.is_empty() || !last.edges.is_empty()));
    replies
}

impl Db<'_> {
    fn all_active(&mut self, parent_id: Id, kind: i32) -> Result<Vec<Object>> {
        Ok(self.active_children(parent_id, &[kind], &Position::default(), i64::MAX)?)
    }

    fn only_seen(&mut self, sight: &mut Sight<'_>, objects: Vec<Object>) -> Result<Vec<Object>> {
        let mut seen = Vec::with_capacity(objects.len());
        for object in objects {
            if sight.sees(self, &object)? {
                seen.push(object);
            }
        }
        Ok(seen)
    }

    /// What is seen of one read of children, and where the next starts if there is more.
    fn next_seen(
        &mut self,
        sight: &mut Sight<'_>,
        parent_id: Id,
        kinds: &[AssetKind],
        after: &Position,
    ) -> Result<(Vec<Object>, Option<Position>)> {
        let objects = self.active_children(parent_id, &kind_numbers(kinds), after, ASSETS_A_READ as i64)?;
        let next = objects.last().filter(|_| objects.len() == ASSETS_A_READ).map(Object::position);
        Ok((self.only_seen(sight, objects)?, next))
    }

    /// Views count too.
    fn count_seen_tables(&mut self, sight: &mut Sight<'_>, schemas: &[Object]) -> Result<u64> {
        let mut count = 0;
        if sight.sees_all_contents() {
            for schemas in schemas.chunks(MAX_KEYS) {
                let ids: Vec<Id> = schemas.iter().map(|schema| schema.id).collect();
                count += self.count_active_children(&ids, AssetKind::Table.into())? as u64;
            }
            return Ok(count);
        }
        for schema in schemas {
            let mut position = Some(Position::default());
            while let Some(after) = position {
                let (seen, next) =
                    self.next_seen(sight, schema.id, &[AssetKind::Table, AssetKind::View], &after)?;
                count += seen.len() as u64;
                position = next;
            }
        }
        Ok(count)
    }

    /// A catalog or bucket, and its schemas.
    fn export_root(
        &mut self,
        sight: &mut Sight<'_>,
        metalake: &str,
        root: &Object,
    ) -> Result<(Option<Asset>, Vec<Object>)> {
        let seen = self.only_seen(sight, vec![root.clone()])?;
        let Some((_, mut asset)) = self.load_roots(&seen)?.pop() else {
            return Ok((None, Vec::new()));
        };
        asset.full_name = FullNames::default().of(self, root)?;
        if root.kind == BUCKET {
            return Ok((
                Some(Asset { name: Collection::Buckets.name(metalake, &root.name), ..asset }),
                Vec::new(),
            ));
        }
        let schemas = self.all_active(root.id, SCHEMA)?;
        let schemas = self.only_seen(sight, schemas)?;
        let table_count = self.count_seen_tables(sight, &schemas)?;
        let summary = CatalogSummary { schema_count: schemas.len() as u64, table_count };
        // Where the source has no catalogs of its own, the registration is all there is to say.
        if asset.short_name.is_empty() {
            asset.short_name.clone_from(&root.name);
            asset.comment =
                self.record::<Catalog>(root.id)?.map(|record| record.body.comment).unwrap_or_default();
        }
        let name = Collection::Catalogs.name(metalake, &root.name);
        Ok((
            Some(Asset {
                name,
                catalog: root.name.clone(),
                detail: Some(Detail::CatalogSummary(summary)),
                ..asset
            }),
            schemas,
        ))
    }

    fn export_page(
        &mut self,
        sight: &mut Sight<'_>,
        catalog: &Object,
        schema: (Id, &SchemaName),
        after: &Position,
    ) -> Result<Page> {
        let (objects, next) = self.next_seen(sight, schema.0, &AssetKind::IN_SCHEMA, after)?;
        let mut assets = self.load_assets(schema.1, &objects)?;
        self.conceal_references(sight, &objects, &mut assets)?;
        let mut names = FullNames::default();
        let from = end(catalog.id, names.of(self, catalog)?);
        let mut edges = Vec::with_capacity(objects.len());
        for object in &objects {
            edges.push(Edge {
                r#type: EdgeType::Contains.into(),
                from: from.clone(),
                to: end(object.id, names.of(self, object)?),
                evidence: Evidence::Declared.into(),
                ..Edge::default()
            });
        }
        edges.extend(self.edges_owned_by(&schema.1.catalog.metalake, sight.rights, &objects)?);
        Ok((in_replies(assets, edges), next))
    }

    fn export_jobs(&mut self, sight: &mut Sight<'_>, metalake: (Id, &str), after: &Position) -> Result<Page> {
        let (jobs, next) = self.next_seen(sight, metalake.0, &[AssetKind::Job], after)?;
        let named = |(job, asset): (&Object, Asset)| Asset {
            name: Collection::Jobs.name(metalake.1, &job.name),
            full_name: job.name.clone(),
            ..asset
        };
        let assets = self.load_roots(&jobs)?.into_iter().map(named).collect();
        Ok((in_replies(assets, self.edges_owned_by(metalake.1, sight.rights, &jobs)?), next))
    }
}

impl Core {
    /// Each read takes the caller's rights anew, so that a revocation holds in the middle of an export.
    async fn read_for_export<T: Send + 'static>(
        &self,
        (caller, metalake_id): (Caller, Id),
        work: impl FnOnce(&mut Db<'_>, &mut Sight<'_>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.read(move |db| {
            let rights = db.rights(&caller, metalake_id)?;
            work(db, &mut Sight::new(&rights))
        })
        .await
    }

    pub async fn export_index(
        &self,
        caller: Caller,
        request: ExportIndexRequest,
    ) -> Result<Replies<ExportIndexResponse>> {
        let asker = caller.clone();
        let start = self.read(move |db| {
            let metalake = db.parent(&asker, &request.parent)?;
            Ok((
                metalake.id,
                metalake.name,
                [db.all_active(metalake.id, BUCKET)?, db.all_active(metalake.id, CATALOG)?].concat(),
            ))
        });
        let ((metalake_id, metalake, roots), core) = (start.await?, self.clone());
        let reader = (caller, metalake_id);
        Ok(Box::pin(try_stream! {
            for root in roots {
                let (parent, row) = (metalake.clone(), root.clone());
                let (asset, schemas) = core
                    .read_for_export(reader.clone(), move |db, sight| db.export_root(sight, &parent, &row))
                    .await?;
                if let Some(asset) = asset {
                    yield ExportIndexResponse { assets: vec![asset], edges: Vec::new() };
                }
                for schema in schemas {
                    let name = CatalogName::new(&metalake, &root.name).schema(names::parse_full_name(&schema.name)?);
                    let mut position = Some(Position::default());
                    while let Some(after) = position {
                        let (root, name) = (root.clone(), name.clone());
                        let (replies, next) = core
                            .read_for_export(reader.clone(), move |db, sight| {
                                db.export_page(sight, &root, (schema.id, &name), &after)
                            })
                            .await?;
                        position = next;
                        for reply in replies {
                            yield reply;
                        }
                    }
                }
            }
            let mut position = Some(Position::default());
            while let Some(after) = position {
                let metalake = metalake.clone();
                let (replies, next) = core
                    .read_for_export(reader.clone(), move |db, sight| {
                        db.export_jobs(sight, (metalake_id, &metalake), &after)
                    })
                    .await?;
                position = next;
                for reply in replies {
                    yield reply;
                }
            }
        }))
    }
}
