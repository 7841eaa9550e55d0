//! Finding assets by their words. Text is split here and not in the database, so that both stores
//! agree and nothing that is typed is syntax to either.

mod labels;
mod present;
mod query;
mod scan;
mod scopes;
mod split;
mod tags;
mod terms;
mod visibility;
mod write;

use labels::Produced;
use present::Catalogs;
use query::Query;
use scan::{Counted, Scan};
use tags::Tags;
use tarn_proto::{Catalog, SearchAssetsRequest, SearchAssetsResponse};
use tarn_store::{Id, search::Extent};
pub(crate) use terms::Words;
use visibility::Visibility;

use crate::{Caller, Core, Result, paging::Pager};

fn extent(metalake_id: Id, catalogs: &Catalogs) -> Extent {
    let disabled = catalogs.values().filter(|catalog| !catalog.body.in_use);
    Extent { metalake_id, disabled_catalogs: disabled.map(|catalog| catalog.id).collect() }
}

impl Core {
    pub async fn search_assets(
        &self,
        caller: Caller,
        request: SearchAssetsRequest,
    ) -> Result<SearchAssetsResponse> {
        self.read(move |db| {
            let metalake = db.parent(&caller, &request.parent)?;
            let mut query = Query::parse(&request.query, &db.core.options.providers)?;
            let regex = scan::name_regex(&request.name_regex)?;
            let listed = ("search", metalake.id, &request.query, &request.name_regex);
            let pager = Pager::new(listed, request.page_size, &request.page_token)?;

            let catalogs: Catalogs =
                db.all::<Catalog>(metalake.id)?.into_iter().map(|catalog| (catalog.id, catalog)).collect();
            let tags = Tags::read(db, metalake.id, &catalogs)?;
            query.look_up_tags(db, &tags)?;
            let mut produced = None;
            if !query.labels.is_empty() {
                let found = Produced::read(db, metalake.id, &query.labels)?;
                query.narrow_to(found.condition(db, metalake.id)?);
                produced = Some(found);
            }
            let mut visibility = Visibility::new(db.rights(&caller, metalake.id)?);
            if let Some(seen) = visibility.condition(db, &catalogs)? {
                query.narrow_to(seen);
            }
            let mut scan = Scan {
                extent: extent(metalake.id, &catalogs),
                blocks: db.blocks_of_metalake(metalake.id)?,
                regex,
                produced,
                visibility,
            };
            let is_first = request.page_token.is_empty();
            let counted = if is_first { scan.count(db, &query.condition())? } else { Counted::default() };
            let (page, next_page_token) = scan.page(db, &query.tiers(), &pager)?;
            let facets = if is_first && request.include_facets {
                present::facets(db, metalake.id, &catalogs, &counted.hits)?
            } else {
                Vec::new()
            };
            Ok(SearchAssetsResponse {
                results: present::results(db, &metalake.name, &catalogs, &query, &page)?,
                next_page_token,
                total_size: counted.hits.len() as i32,
                counts_are_lower_bounds: counted.is_partial,
                facets,
            })
        })
        .await
    }
}
