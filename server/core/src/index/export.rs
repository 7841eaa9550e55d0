//! The whole index as a stream, in little memory.

use std::collections::HashMap;

use async_stream::try_stream;
use prost::Message;
use tarn_proto::{
    Asset, AssetKind, Catalog, CatalogSummary, Detail, Edge, EdgeEnd, EdgeType, Evidence, ExportIndexRequest,
    ExportIndexResponse,
    names::{self, CatalogName, Collection, SchemaName},
};
use tarn_store::{Id, MAX_KEYS, Object, ObjectState, Position, UNRESOLVED};

use super::{BUCKET, CATALOG, FullNames, SCHEMA, kind_numbers, references::Target};
use crate::{Caller, Core, Replies, Result, db::Db};

const ASSETS_A_READ: usize = 200;
/// Well under the 4 MiB that gRPC clients accept by default.
const BYTES_A_REPLY: usize = 1 << 20;

fn end(id: Id, full_name: String) -> Option<EdgeEnd> {
    Some(EdgeEnd { id: id.to_string(), full_name })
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

    fn export_edges(&mut self, catalog: &Object, owners: &[Object]) -> Result<Vec<Edge>> {
        let mut rows = self.edges_of(&owners.iter().map(|owner| owner.id).collect::<Vec<_>>())?;
        // An edge from an asset to itself, as of a key to its own table, is no lineage.
        rows.retain(|row| row.target_id != UNRESOLVED && row.target_id != row.owner_id);
        let mut targets = HashMap::new();
        for rows in rows.chunks(MAX_KEYS) {
            let found = self.objects(&rows.iter().map(|row| row.target_id).collect::<Vec<_>>())?;
            targets.extend(
                found
                    .into_iter()
                    .filter(|it| it.state == ObjectState::Active || it.kind == BUCKET)
                    .map(|it| (it.id, it)),
            );
        }
        let (mut edges, mut names) = (Vec::<Edge>::new(), FullNames::default());
        let catalog = end(catalog.id, names.of(self, catalog)?);
        for owner in owners {
            let own = end(owner.id, names.of(self, owner)?);
            let first = edges.len();
            let (r#type, evidence) = (EdgeType::Contains.into(), Evidence::Declared.into());
            edges.push(Edge {
                r#type,
                from: catalog.clone(),
                to: own.clone(),
                evidence,
                columns: Vec::new(),
            });
            for row in rows.iter().filter(|row| row.owner_id == owner.id) {
                let Some(target) = targets.get(&row.target_id) else { continue };
                let other = end(target.id, names.of(self, target)?);
                let (from, to) = if row.edge_type == i32::from(EdgeType::ForeignKey) {
                    (own.clone(), other)
                } else {
                    (other, own.clone())
                };
                let columns = Target::decode(row.reference.as_slice())?.columns;
                match edges[first..]
                    .iter_mut()
                    .find(|edge| (edge.r#type, &edge.from, &edge.to) == (row.edge_type, &from, &to))
                {
                    Some(same) => same.columns.extend(columns),
                    None => {
                        edges.push(Edge { r#type: row.edge_type, from, to, evidence: row.evidence, columns })
                    }
                }
            }
        }
        Ok(edges)
    }

    fn export_page(
        &mut self,
        catalog: &Object,
        schema: (Id, &SchemaName),
        after: &Position,
    ) -> Result<(Vec<ExportIndexResponse>, Option<Position>)> {
        let objects = self.active_children(
            schema.0,
            &kind_numbers(&AssetKind::IN_SCHEMA),
            after,
            ASSETS_A_READ as i64,
        )?;
        let (mut replies, mut reply, mut bytes) = (Vec::new(), ExportIndexResponse::default(), 0);
        for asset in self.load_assets(schema.1, &objects)? {
            let size = asset.encoded_len();
            if bytes > 0 && bytes + size > BYTES_A_REPLY {
                replies.push(std::mem::take(&mut reply));
                bytes = 0;
            }
            bytes += size;
            reply.assets.push(asset);
        }
        reply.edges = self.export_edges(catalog, &objects)?;
        replies.extend(Some(reply).filter(|_| !objects.is_empty()));
        Ok((replies, objects.last().filter(|_| objects.len() == ASSETS_A_READ).map(Object::position)))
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
                metalake.name,
                [db.all_active(metalake.id, BUCKET)?, db.all_active(metalake.id, CATALOG)?].concat(),
            ))
        });
        let ((metalake, roots), core) = (start.await?, self.clone());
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
        }))
    }
}
