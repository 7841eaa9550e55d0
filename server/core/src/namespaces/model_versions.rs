use tarn_connector::{Connector, secrets};
use tarn_proto::{
    AlterModelVersionRequest, CreateModelVersionRequest, DeleteModelVersionRequest, GetModelVersionRequest,
    ListModelVersionsRequest, ListModelVersionsResponse, ModelVersion, names::AssetName,
};

use super::{
    Source,
    permit::{Check, is_owner, may_link_version},
};
use crate::{Caller, Core, Result, access::Rights, paging::Pager};

fn present(mut version: ModelVersion, model: &AssetName) -> ModelVersion {
    secrets::mask_properties(None, &mut version.properties);
    secrets::mask_in_place(&mut version.uri);
    ModelVersion { name: model.model_version(&version.version.to_string()), ..version }
}

impl Core {
    async fn source_of_model(&self, caller: &Caller, model: &AssetName, check: Check) -> Result<Source> {
        let source = self.source(caller, &model.schema.catalog).await?;
        source.permit(model, check).await?;
        Ok(source)
    }

    pub async fn list_model_versions(
        &self,
        caller: Caller,
        request: ListModelVersionsRequest,
    ) -> Result<ListModelVersionsResponse> {
        let model = AssetName::parse(&request.parent)?;
        let source = self.source_of_model(&caller, &model, Rights::require_sight).await?;
        let mut pager = Pager::new(("versions", &request.parent), request.page_size, &request.page_token)?;
        let page = source
            .ask(source.connector.list_model_versions(&source.asset(&model), &pager.of_source()))
            .await?;
        pager.follow(&source, &page)?;
        let page = page.map(|version| present(version, &model));
        Ok(ListModelVersionsResponse {
            model_versions: page.items,
            next_page_token: pager.token_of_source(page.next),
        })
    }

    pub async fn get_model_version(
        &self,
        caller: Caller,
        request: GetModelVersionRequest,
    ) -> Result<ModelVersion> {
        let (model, version) = AssetName::parse_model_version(&request.name)?;
        let source = self.source_of_model(&caller, &model, Rights::require_sight).await?;
        Ok(present(
            source.ask(source.connector.get_model_version(&source.asset(&model), &version)).await?,
            &model,
        ))
    }

    pub async fn create_model_version(
        &self,
        caller: Caller,
        request: CreateModelVersionRequest,
    ) -> Result<ModelVersion> {
        let model = AssetName::parse(&request.parent)?;
        let source = self.source_of_model(&caller, &model, may_link_version).await?;
        source.check_writable()?;
        let wanted = request.model_version.unwrap_or_default();
        Ok(present(
            source.ask(source.connector.create_model_version(&source.asset(&model), &wanted)).await?,
            &model,
        ))
    }

    pub async fn alter_model_version(
        &self,
        caller: Caller,
        request: AlterModelVersionRequest,
    ) -> Result<ModelVersion> {
        let (model, version) = AssetName::parse_model_version(&request.name)?;
        let source = self.source_of_model(&caller, &model, is_owner).await?;
        source.check_writable()?;
        let change = request.change.unwrap_or_default();
        Ok(present(
            source
                .ask(source.connector.alter_model_version(&source.asset(&model), &version, &change))
                .await?,
            &model,
        ))
    }

    pub async fn delete_model_version(
        &self,
        caller: Caller,
        request: DeleteModelVersionRequest,
    ) -> Result<()> {
        let (model, version) = AssetName::parse_model_version(&request.name)?;
        let source = self.source_of_model(&caller, &model, is_owner).await?;
        source.check_writable()?;
        source.ask(source.connector.drop_model_version(&source.asset(&model), &version)).await
    }
}
