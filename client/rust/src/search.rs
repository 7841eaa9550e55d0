//! Searching the index.

use tarn_proto::{SearchAssetsRequest, SearchAssetsResponse, SearchResult};

use crate::{
    Client, Items, Result,
    lists::{PAGE_SIZE, paged},
};

impl Client {
    /// Every match, best first. An empty `name_regex` lets any name through.
    pub fn search_assets(&self, query: &str, name_regex: &str) -> Items<SearchResult> {
        paged!(
            self.search(),
            search_assets,
            results,
            SearchAssetsRequest {
                parent: self.metalake_name(),
                query: query.to_owned(),
                name_regex: name_regex.to_owned(),
                include_facets: false
            }
        )
    }

    /// The best `limit` matches and the counts, as one reply, however many pages that takes.
    pub async fn search_best(
        &self,
        query: &str,
        name_regex: &str,
        include_facets: bool,
        limit: usize,
    ) -> Result<SearchAssetsResponse> {
        let request = |found: usize, page_token: String| SearchAssetsRequest {
            parent: self.metalake_name(),
            query: query.to_owned(),
            name_regex: name_regex.to_owned(),
            include_facets,
            page_size: (limit - found).clamp(1, PAGE_SIZE as usize) as i32,
            page_token,
        };
        let mut service = self.search();
        let mut reply = service.search_assets(request(0, String::new())).await?.into_inner();
        while reply.results.len() < limit && !reply.next_page_token.is_empty() {
            let next = request(reply.results.len(), reply.next_page_token.clone());
            let page = service.search_assets(next).await?.into_inner();
            reply.results.extend(page.results);
            reply.next_page_token = page.next_page_token;
        }
        reply.total_size = reply.total_size.max(i32::try_from(reply.results.len()).unwrap_or(i32::MAX));
        reply.results.truncate(limit);
        Ok(reply)
    }
}
