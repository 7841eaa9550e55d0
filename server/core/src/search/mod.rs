//! Finding assets by their words. Text is split here and not in the database, so that both stores
//! agree and nothing that is typed is syntax to either.

mod present;
mod query;
mod scan;
mod split;
mod terms;
mod write;

use present::Catalogs;
use query::Query;
use scan::{Counted, Scan};
use tarn_proto::{Catalog, SearchAssetsRequest, SearchAssetsResponse};
use tarn_store::{Id, search::Visibility};
pub(crate) use terms::Words;

use crate::{Caller, Core, Result, paging::Pager};

/// What a caller may find. Results, totals and facets all come through this.
fn visibility(_caller: &Caller, metalake_id: Id, catalogs: &Catalogs) -> Visibility {
    let disabled = catalogs.values().filter(|catalog| !catalog.body.in_use);
    Visibility { metalake_id, hidden_catalogs: disabled.map(|catalog| catalog.id).collect() }
}

impl Core {
    pub async fn search_assets(
        &self,
        caller: Caller,
        request: SearchAssetsRequest,
    ) -> Result<SearchAssetsResponse> {
        self.read(move |db| {
            let metalake = db.parent(&caller, &request.parent)?;
            let query = Query::parse(&request.query, &db.core.options.providers)?;
            let regex = scan::name_regex(&request.name_regex)?;
            let listed = ("search", metalake.id, &request.query, &request.name_regex);
            let pager = Pager::new(listed, request.page_size, &request.page_token)?;

            let catalogs: Catalogs =
                db.all::<Catalog>(metalake.id)?.into_iter().map(|catalog| (catalog.id, catalog)).collect();
            let mut scan = Scan {
                visibility: visibility(&caller, metalake.id, &catalogs),
                blocks: db.blocks_of_metalake(metalake.id)?,
                regex,
            };
            let is_first = request.page_token.is_empty();
            let counted = if is_first { scan.count(db, &query.condition())? } else { Counted::default() };
            let (page, next_page_token) = scan.page(db, &query.tiers(), &pager)?;
            let facets = if is_first && request.include_facets {
                present::facets(db, &catalogs, &counted.hits)?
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
