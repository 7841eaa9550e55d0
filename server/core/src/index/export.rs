//! The whole index as a stream, in little memory.

use async_stream::try_stream;
use prost::Message;
use tarn_proto::{
    Asset, AssetKind, Catalog, CatalogSummary, Detail, Edge, EdgeEnd, EdgeType, Evidence, ExportIndexRequest,
    ExportIndexResponse,
    names::{self, CatalogName, Collection, SchemaName},
};
use tarn_store::{Id, MAX_KEYS, Object, Position};

use super::{BUCKET, CATALOG, FullNames, JOB, SCHEMA, kind_numbers};
use crate::{Caller, Core, Replies, Result, db::Db};

const ASSETS_A_READ: usize = 200;
/// Well under the 4 MiB that gRPC clients accept by default.
const BYTES_A_REPLY: usize = 1 << 20;

fn end(id: Id, full_name: String) -> Option<EdgeEnd> {
    Some(EdgeEnd { id: id.to_string(), full_name })
}

/// The replies, and where the next page starts if there is one.
type Page = (Vec<ExportIndexResponse>, Option<Position>);

fn page(objects: &[Object], assets: Vec<Asset>, edges: Vec<Edge>) -> Page {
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
    replies.extend(Some(reply).filter(|_| !objects.is_empty()));
    (replies, objects.last().filter(|_| objects.len() == ASSETS_A_READ).map(Object::position))
}

impl Db<'_> {
    fn all_active(&mut self, parent_id: Id, kind: i32) -> Result<Vec<Object>> {
        Ok(self.active_children(parent_id, &[kind], &Position::default(), i64::MAX)?)
    }

    /// A catalog or bucket, and its schemas.
    fn export_root(&mut self, metalake: &str, root: &Object) -> Result<(Option<Asset>, Vec<Object>)> {
        let Some((_, mut asset)) = self.load_roots(std::slice::from_ref(root))?.pop() else {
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
        let mut summary = CatalogSummary { schema_count: schemas.len() as u64, table_count: 0 };
        for schemas in schemas.chunks(MAX_KEYS) {
            let ids: Vec<Id> = schemas.iter().map(|schema| schema.id).collect();
            summary.table_count += self.count_active_children(&ids, AssetKind::Table.into())? as u64;
        }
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

    fn export_page(&mut self, catalog: &Object, schema: (Id, &SchemaName), after: &Position) -> Result<Page> {
        let kinds = kind_numbers(&AssetKind::IN_SCHEMA);
        let objects = self.active_children(schema.0, &kinds, after, ASSETS_A_READ as i64)?;
        let assets = self.load_assets(schema.1, &objects)?;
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
        edges.extend(self.edges_owned_by(&schema.1.catalog.metalake, &objects)?);
        Ok(page(&objects, assets, edges))
    }

    fn export_jobs(&mut self, metalake: (Id, &str), after: &Position) -> Result<Page> {
        let jobs = self.active_children(metalake.0, &[JOB], after, ASSETS_A_READ as i64)?;
        let named = |(job, asset): (&Object, Asset)| Asset {
            name: Collection::Jobs.name(metalake.1, &job.name),
            full_name: job.name.clone(),
            ..asset
        };
        let assets = self.load_roots(&jobs)?.into_iter().map(named).collect();
        Ok(page(&jobs, assets, self.edges_owned_by(metalake.1, &jobs)?))
    }
}

impl Core {
    pub async fn export_index(
        &self,
        caller: Caller,
        request: ExportIndexRequest,
    ) -> Result<Replies<ExportIndexResponse>> {
        let start = self.read(move |db| {
            let metalake = db.parent(&caller, &request.parent)?;
            Ok((
                metalake.id,
                metalake.name,
                [db.all_active(metalake.id, BUCKET)?, db.all_active(metalake.id, CATALOG)?].concat(),
            ))
        });
        let ((metalake_id, metalake, roots), core) = (start.await?, self.clone());
        Ok(Box::pin(try_stream! {
            for root in roots {
                let (parent, row) = (metalake.clone(), root.clone());
                let (asset, schemas) = core.read(move |db| db.export_root(&parent, &row)).await?;
                yield ExportIndexResponse { assets: asset.into_iter().collect(), edges: Vec::new() };
                for schema in schemas {
                    let name = CatalogName::new(&metalake, &root.name).schema(names::parse_full_name(&schema.name)?);
                    let mut position = Some(Position::default());
                    while let Some(after) = position {
                        let (root, name) = (root.clone(), name.clone());
                        let (replies, next) = core.read(move |db| db.export_page(&root, (schema.id, &name), &after)).await?;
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
                let (replies, next) = core.read(move |db| db.export_jobs((metalake_id, &metalake), &after)).await?;
                position = next;
                for reply in replies {
                    yield reply;
                }
            }
        }))
    }
}
