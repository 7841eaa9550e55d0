use tarn_proto::{GetProviderRequest, ListProvidersRequest, ListProvidersResponse, Provider};

use crate::{
    Caller, Core, Error, Result,
    paging::{Cursor, Pager},
};

impl Core {
    pub async fn list_providers(
        &self,
        _caller: Caller,
        request: ListProvidersRequest,
    ) -> Result<ListProvidersResponse> {
        let pager = Pager::new("providers", request.page_size, &request.page_token)?;
        let all = self.options.providers.iter().map(|provider| provider.describe());
        let mut providers: Vec<Provider> = all.filter(|provider| provider.name > pager.after.text).collect();
        providers.sort_by(|left, right| left.name.cmp(&right.name));
        let next_page_token = pager.cut(&mut providers, |provider| Cursor::text(&provider.name));
        Ok(ListProvidersResponse { providers, next_page_token })
    }

    pub async fn get_provider(&self, _caller: Caller, request: GetProviderRequest) -> Result<Provider> {
        let name = request
            .name
            .strip_prefix("providers/")
            .ok_or_else(|| Error::invalid("name", "expected providers/PROVIDER"))?;
        let provider = self.provider(name).map_err(|error| Error::missing(error.message))?;
        Ok(provider.describe())
    }
}
