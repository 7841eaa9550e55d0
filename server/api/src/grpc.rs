//! Each RPC is the core function of the same name.

pub(crate) mod audit;
mod reflection;

use axum::Router;
use futures::{StreamExt, TryStreamExt, stream::BoxStream};
use tarn_core::{Caller, Code, Core, Error, Replies, Result};
use tarn_grpc::{MAX_REQUEST_BYTES, *};
use tarn_proto::*;
use tonic::{Request, Response, Status, Streaming, service::Routes};
use tonic_web::GrpcWebLayer;

use crate::status::{of_broken_upload, of_error};

struct Face(Core);

fn open<T>(request: Request<T>) -> Result<(Caller, T), Status> {
    let (_, mut extensions, message) = request.into_parts();
    Ok((
        extensions.remove().ok_or_else(|| Status::unauthenticated("the call did not pass authentication"))?,
        message,
    ))
}

/// The first message says what the upload is for.
async fn split_upload<T: Send + 'static>(parts: Streaming<T>) -> Result<(T, Replies<T>)> {
    let mut parts = parts.map_err(of_broken_upload).boxed();
    let empty = || Error::new(Code::InvalidArgument, "INVALID_ARGUMENT", "the upload has no message");
    Ok((parts.try_next().await?.ok_or_else(empty)?, parts))
}

macro_rules! services {
    ($(
        $module:ident::{$service:ident, $server:ident} {
            $($method:ident($request:ty) -> $reply:ty;)*
        }
        $(+ streams { $($streaming:ident($streaming_request:ty) -> $stream:ident<$item:ty>;)* })?
        $(+ uploads { $($upload:ident($part:ty) -> $upload_reply:ty;)* })?
    )*) => {
        $(
            #[tonic::async_trait]
            impl $module::$service for Face {
                $(async fn $method(&self, request: Request<$request>) -> Result<Response<$reply>, Status> {
                    let (caller, request) = open(request)?;
                    let (core, call) = (self.0.clone(), audit::call_of(&caller, &request));
                    let serve = Box::pin(async move { core.$method(caller, request).await });
                    self.0.audited(call, serve).await.map(Response::new).map_err(of_error)
                })*
                $($(
                    type $stream = BoxStream<'static, Result<$item, Status>>;

                    async fn $streaming(&self, request: Request<$streaming_request>) -> Result<Response<Self::$stream>, Status> {
                        let (caller, request) = open(request)?;
                        let (core, call) = (self.0.clone(), audit::call_of(&caller, &request));
                        let serve = Box::pin(async move { core.$streaming(caller, request).await });
                        let replies = self.0.audited_stream(call, serve).await.map_err(of_error)?;
                        Ok(Response::new(replies.map_err(of_error).boxed()))
                    }
                )*)?
                $($(
                    async fn $upload(&self, request: Request<Streaming<$part>>) -> Result<Response<$upload_reply>, Status> {
                        let (caller, parts) = open(request)?;
                        let (first, rest) = split_upload(parts).await.map_err(of_error)?;
                        let (core, call) = (self.0.clone(), audit::call_of(&caller, &first));
                        let serve = Box::pin(async move { core.$upload(caller, first, rest).await });
                        self.0.audited(call, serve).await.map(Response::new).map_err(of_error)
                    }
                )*)?
            }
        )*

        fn routes(core: &Core) -> Routes {
            Routes::default()$(.add_service($module::$server::new(Face(core.clone())).max_decoding_message_size(MAX_REQUEST_BYTES)))*
        }
    };
}

services! {
    metalake_service_server::{MetalakeService, MetalakeServiceServer} {
        list_metalakes(ListMetalakesRequest) -> ListMetalakesResponse;
        get_metalake(GetMetalakeRequest) -> Metalake;
        create_metalake(CreateMetalakeRequest) -> Metalake;
        update_metalake(UpdateMetalakeRequest) -> Metalake;
        rename_metalake(RenameMetalakeRequest) -> Metalake;
        enable_metalake(EnableMetalakeRequest) -> Metalake;
        disable_metalake(DisableMetalakeRequest) -> Metalake;
        delete_metalake(DeleteMetalakeRequest) -> ();
    }
    connection_service_server::{ConnectionService, ConnectionServiceServer} {
        list_connections(ListConnectionsRequest) -> ListConnectionsResponse;
        get_connection(GetConnectionRequest) -> Connection;
        create_connection(CreateConnectionRequest) -> Connection;
        update_connection(UpdateConnectionRequest) -> Connection;
        delete_connection(DeleteConnectionRequest) -> ();
        test_connection(TestConnectionRequest) -> ConnectionStatus;
    }
    catalog_service_server::{CatalogService, CatalogServiceServer} {
        list_catalogs(ListCatalogsRequest) -> ListCatalogsResponse;
        get_catalog(GetCatalogRequest) -> Catalog;
        create_catalog(CreateCatalogRequest) -> Catalog;
        update_catalog(UpdateCatalogRequest) -> Catalog;
        rename_catalog(RenameCatalogRequest) -> Catalog;
        enable_catalog(EnableCatalogRequest) -> Catalog;
        disable_catalog(DisableCatalogRequest) -> Catalog;
        delete_catalog(DeleteCatalogRequest) -> ();
        test_catalog(TestCatalogRequest) -> ConnectionStatus;
    }
    schema_service_server::{SchemaService, SchemaServiceServer} {
        list_schemas(ListSchemasRequest) -> ListSchemasResponse;
        get_schema(GetSchemaRequest) -> Schema;
        create_schema(CreateSchemaRequest) -> Schema;
        update_schema(UpdateSchemaRequest) -> Schema;
        delete_schema(DeleteSchemaRequest) -> ();
    }
    asset_service_server::{AssetService, AssetServiceServer} {
        list_assets(ListAssetsRequest) -> ListAssetsResponse;
        get_asset(GetAssetRequest) -> Asset;
        create_asset(CreateAssetRequest) -> Asset;
        alter_asset(AlterAssetRequest) -> Asset;
        delete_asset(DeleteAssetRequest) -> ();
        list_partitions(ListPartitionsRequest) -> ListPartitionsResponse;
        list_files(ListFilesRequest) -> ListFilesResponse;
        list_model_versions(ListModelVersionsRequest) -> ListModelVersionsResponse;
        get_model_version(GetModelVersionRequest) -> ModelVersion;
        create_model_version(CreateModelVersionRequest) -> ModelVersion;
        alter_model_version(AlterModelVersionRequest) -> ModelVersion;
        delete_model_version(DeleteModelVersionRequest) -> ();
    }
    provider_service_server::{ProviderService, ProviderServiceServer} {
        list_providers(ListProvidersRequest) -> ListProvidersResponse;
        get_provider(GetProviderRequest) -> Provider;
    }
    ingestion_service_server::{IngestionService, IngestionServiceServer} {
        list_ingestions(ListIngestionsRequest) -> ListIngestionsResponse;
        get_ingestion(GetIngestionRequest) -> Ingestion;
        create_ingestion(CreateIngestionRequest) -> Ingestion;
        update_ingestion(UpdateIngestionRequest) -> Ingestion;
        delete_ingestion(DeleteIngestionRequest) -> ();
    }
    + streams {
        preview_ingestion(PreviewIngestionRequest) -> PreviewIngestionStream<PreviewIngestionResponse>;
    }
    run_service_server::{RunService, RunServiceServer} {
        start_run(StartRunRequest) -> Run;
        list_runs(ListRunsRequest) -> ListRunsResponse;
        get_run(GetRunRequest) -> Run;
        approve_run(ApproveRunRequest) -> Run;
        cancel_run(CancelRunRequest) -> Run;
        list_run_scopes(ListRunScopesRequest) -> ListRunScopesResponse;
    }
    + streams {
        watch_run(WatchRunRequest) -> WatchRunStream<Run>;
    }
    index_service_server::{IndexService, IndexServiceServer} {
        resolve_name(ResolveNameRequest) -> ObjectReference;
        list_changes(ListChangesRequest) -> ListChangesResponse;
    }
    + streams {
        export_index(ExportIndexRequest) -> ExportIndexStream<ExportIndexResponse>;
    }
    schedule_service_server::{ScheduleService, ScheduleServiceServer} {
        list_schedules(ListSchedulesRequest) -> ListSchedulesResponse;
        get_schedule(GetScheduleRequest) -> Schedule;
        update_schedule(UpdateScheduleRequest) -> Schedule;
        pause_schedule(PauseScheduleRequest) -> Schedule;
        resume_schedule(ResumeScheduleRequest) -> Schedule;
        delete_schedule(DeleteScheduleRequest) -> ();
    }
    search_service_server::{SearchService, SearchServiceServer} {
        search_assets(SearchAssetsRequest) -> SearchAssetsResponse;
    }
    lineage_service_server::{LineageService, LineageServiceServer} {
        get_lineage(GetLineageRequest) -> Lineage;
        get_impact(GetImpactRequest) -> Impact;
        create_edge(CreateEdgeRequest) -> Edge;
        delete_edge(DeleteEdgeRequest) -> ();
    }
    history_service_server::{HistoryService, HistoryServiceServer} {
        list_asset_history(ListAssetHistoryRequest) -> ListAssetHistoryResponse;
        diff_run(DiffRunRequest) -> DiffRunResponse;
    }
    + streams {
        watch_changes(WatchChangesRequest) -> WatchChangesStream<WatchChangesResponse>;
    }
    webhook_service_server::{WebhookService, WebhookServiceServer} {
        list_webhooks(ListWebhooksRequest) -> ListWebhooksResponse;
        get_webhook(GetWebhookRequest) -> Webhook;
        create_webhook(CreateWebhookRequest) -> Webhook;
        update_webhook(UpdateWebhookRequest) -> Webhook;
        delete_webhook(DeleteWebhookRequest) -> ();
    }
    annotation_service_server::{AnnotationService, AnnotationServiceServer} {
        get_annotations(GetAnnotationsRequest) -> Annotations;
        update_annotations(UpdateAnnotationsRequest) -> Annotations;
        confirm_rename(ConfirmRenameRequest) -> Annotations;
        declare_asset(DeclareAssetRequest) -> Asset;
        undeclare_asset(UndeclareAssetRequest) -> ();
    }
    explain_service_server::{ExplainService, ExplainServiceServer} {
        explain_name(ExplainNameRequest) -> Explanation;
    }
    identity_service_server::{IdentityService, IdentityServiceServer} {
        who_am_i(WhoAmIRequest) -> Identity;
        list_users(ListUsersRequest) -> ListUsersResponse;
        get_user(GetUserRequest) -> User;
        create_user(CreateUserRequest) -> User;
        update_user(UpdateUserRequest) -> User;
        delete_user(DeleteUserRequest) -> ();
        list_groups(ListGroupsRequest) -> ListGroupsResponse;
        get_group(GetGroupRequest) -> Group;
        create_group(CreateGroupRequest) -> Group;
        update_group(UpdateGroupRequest) -> Group;
        delete_group(DeleteGroupRequest) -> ();
        add_group_members(AddGroupMembersRequest) -> Group;
        remove_group_members(RemoveGroupMembersRequest) -> Group;
        list_api_keys(ListApiKeysRequest) -> ListApiKeysResponse;
        get_api_key(GetApiKeyRequest) -> ApiKey;
        create_api_key(CreateApiKeyRequest) -> ApiKey;
        revoke_api_key(RevokeApiKeyRequest) -> ApiKey;
        delete_api_key(DeleteApiKeyRequest) -> ();
    }
    role_service_server::{RoleService, RoleServiceServer} {
        list_roles(ListRolesRequest) -> ListRolesResponse;
        get_role(GetRoleRequest) -> Role;
        create_role(CreateRoleRequest) -> Role;
        update_role(UpdateRoleRequest) -> Role;
        delete_role(DeleteRoleRequest) -> ();
        change_role_grants(ChangeRoleGrantsRequest) -> Role;
        assign_role(AssignRoleRequest) -> ();
        unassign_role(UnassignRoleRequest) -> ();
        list_role_holders(ListRoleHoldersRequest) -> ListRoleHoldersResponse;
        list_object_grants(ListObjectGrantsRequest) -> ListObjectGrantsResponse;
    }
    access_service_server::{AccessService, AccessServiceServer} {
        get_owner(GetOwnerRequest) -> Owner;
        set_owner(SetOwnerRequest) -> Owner;
        explain_access(ExplainAccessRequest) -> AccessExplanation;
    }
    tag_service_server::{TagService, TagServiceServer} {
        list_tags(ListTagsRequest) -> ListTagsResponse;
        get_tag(GetTagRequest) -> Tag;
        create_tag(CreateTagRequest) -> Tag;
        update_tag(UpdateTagRequest) -> Tag;
        rename_tag(RenameTagRequest) -> Tag;
        delete_tag(DeleteTagRequest) -> ();
        attach_tags(AttachTagsRequest) -> AttachTagsResponse;
        detach_tags(DetachTagsRequest) -> DetachTagsResponse;
        list_object_tags(ListObjectTagsRequest) -> ListObjectTagsResponse;
        list_tag_objects(ListTagObjectsRequest) -> ListTagObjectsResponse;
    }
    + streams {
        suggest_tags(SuggestTagsRequest) -> SuggestTagsStream<SuggestTagsResponse>;
    }
    policy_service_server::{PolicyService, PolicyServiceServer} {
        list_policies(ListPoliciesRequest) -> ListPoliciesResponse;
        get_policy(GetPolicyRequest) -> Policy;
        create_policy(CreatePolicyRequest) -> Policy;
        update_policy(UpdatePolicyRequest) -> Policy;
        rename_policy(RenamePolicyRequest) -> Policy;
        delete_policy(DeletePolicyRequest) -> ();
        attach_policies(AttachPoliciesRequest) -> AttachPoliciesResponse;
        detach_policies(DetachPoliciesRequest) -> DetachPoliciesResponse;
        list_object_policies(ListObjectPoliciesRequest) -> ListObjectPoliciesResponse;
        list_policy_objects(ListPolicyObjectsRequest) -> ListPolicyObjectsResponse;
    }
    + streams {
        check_policies(CheckPoliciesRequest) -> CheckPoliciesStream<CheckPoliciesResponse>;
    }
    secret_service_server::{SecretService, SecretServiceServer} {
        list_secrets(ListSecretsRequest) -> ListSecretsResponse;
        get_secret(GetSecretRequest) -> Secret;
        create_secret(CreateSecretRequest) -> Secret;
        update_secret(UpdateSecretRequest) -> Secret;
        delete_secret(DeleteSecretRequest) -> ();
    }
    audit_service_server::{AuditService, AuditServiceServer} {
        list_audit_entries(ListAuditEntriesRequest) -> ListAuditEntriesResponse;
    }
    artifact_service_server::{ArtifactService, ArtifactServiceServer} {
        list_artifacts(ListArtifactsRequest) -> ListArtifactsResponse;
        get_artifact(GetArtifactRequest) -> Artifact;
        delete_artifact(DeleteArtifactRequest) -> ();
        list_artifact_versions(ListArtifactVersionsRequest) -> ListArtifactVersionsResponse;
        get_artifact_version(GetArtifactVersionRequest) -> ArtifactVersion;
        delete_artifact_version(DeleteArtifactVersionRequest) -> ();
    }
    + streams {
        download_artifact(DownloadArtifactRequest) -> DownloadArtifactStream<DownloadArtifactResponse>;
    }
    favorite_service_server::{FavoriteService, FavoriteServiceServer} {
        list_favorites(ListFavoritesRequest) -> ListFavoritesResponse;
        add_favorite(AddFavoriteRequest) -> Favorite;
        remove_favorite(RemoveFavoriteRequest) -> ();
    }
    flow_service_server::{FlowService, FlowServiceServer} {
        list_flows(ListFlowsRequest) -> ListFlowsResponse;
        get_flow(GetFlowRequest) -> Flow;
        create_flow(CreateFlowRequest) -> Flow;
        update_flow(UpdateFlowRequest) -> Flow;
        rename_flow(RenameFlowRequest) -> Flow;
        delete_flow(DeleteFlowRequest) -> ();
        restore_flow(RestoreFlowRequest) -> Flow;
        check_flow(CheckFlowRequest) -> CheckFlowResponse;
        report_flow_source(ReportFlowSourceRequest) -> Flow;
    }
    overview_service_server::{OverviewService, OverviewServiceServer} {
        get_overview(GetOverviewRequest) -> Overview;
    }
    sql_service_server::{SqlService, SqlServiceServer} {
    }
    + streams {
        query(QueryRequest) -> QueryStream<QueryResponse>;
    }
    table_service_server::{TableService, TableServiceServer} {
        get_table(GetTableRequest) -> ManagedTable;
        list_tables(ListTablesRequest) -> ListTablesResponse;
        preview_table(PreviewTableRequest) -> PreviewTableResponse;
        list_table_versions(ListTableVersionsRequest) -> ListTableVersionsResponse;
        create_virtual_table(CreateVirtualTableRequest) -> ManagedTable;
        update_virtual_table(UpdateVirtualTableRequest) -> ManagedTable;
    }
    + uploads {
        write_table(WriteTableRequest) -> WriteTableResponse;
    }
    archive_service_server::{ArchiveService, ArchiveServiceServer} {
        export_label(ExportLabelRequest) -> ExportLabelResponse;
        restore_label(RestoreLabelRequest) -> RestoreLabelResponse;
    }
    enabling_service_server::{EnablingService, EnablingServiceServer} {
        get_enable_order(GetEnableOrderRequest) -> EnableOrder;
        enable_label(EnableLabelRequest) -> Run;
    }
    label_service_server::{LabelService, LabelServiceServer} {
        list_labels(ListLabelsRequest) -> ListLabelsResponse;
        get_label(GetLabelRequest) -> Label;
        create_label(CreateLabelRequest) -> Label;
        list_label_items(ListLabelItemsRequest) -> ListLabelItemsResponse;
        set_item_label(SetItemLabelRequest) -> LabelItem;
        rename_label(RenameLabelRequest) -> RenameLabelResponse;
        move_label_items(MoveLabelItemsRequest) -> MoveLabelItemsResponse;
        delete_label(DeleteLabelRequest) -> DeleteLabelResponse;
    }
    language_model_service_server::{LanguageModelService, LanguageModelServiceServer} {
        get_language_model(GetLanguageModelRequest) -> LanguageModel;
        update_language_model(UpdateLanguageModelRequest) -> LanguageModel;
        delete_language_model(DeleteLanguageModelRequest) -> ();
        test_language_model(TestLanguageModelRequest) -> TestLanguageModelResponse;
        generate_tap_script(GenerateTapScriptRequest) -> GenerateTapScriptResponse;
    }
    pipeline_service_server::{PipelineService, PipelineServiceServer} {
        list_pipelines(ListPipelinesRequest) -> ListPipelinesResponse;
        get_pipeline(GetPipelineRequest) -> Pipeline;
        create_pipeline(CreatePipelineRequest) -> Pipeline;
        update_pipeline(UpdatePipelineRequest) -> Pipeline;
        delete_pipeline(DeletePipelineRequest) -> DeletePipelineResponse;
        list_rejected_rows(ListRejectedRowsRequest) -> ListRejectedRowsResponse;
    }
    + uploads {
        load_pipeline(LoadPipelineRequest) -> LoadPipelineResponse;
    }
    script_repository_service_server::{ScriptRepositoryService, ScriptRepositoryServiceServer} {
        get_script_repository(GetScriptRepositoryRequest) -> ScriptRepository;
        update_script_repository(UpdateScriptRepositoryRequest) -> ScriptRepository;
        delete_script_repository(DeleteScriptRepositoryRequest) -> ();
        sync_script_repository(SyncScriptRepositoryRequest) -> SyncScriptRepositoryResponse;
    }
    tap_service_server::{TapService, TapServiceServer} {
        list_taps(ListTapsRequest) -> ListTapsResponse;
        get_tap(GetTapRequest) -> Tap;
        create_tap(CreateTapRequest) -> Tap;
        update_tap(UpdateTapRequest) -> Tap;
        delete_tap(DeleteTapRequest) -> DeleteTapResponse;
        test_tap(TestTapRequest) -> TapTest;
        enable_tap(EnableTapRequest) -> Tap;
        disable_tap(DisableTapRequest) -> Tap;
        reset_tap_cursor(ResetTapCursorRequest) -> Tap;
    }
    onboarding_service_server::{OnboardingService, OnboardingServiceServer} {
        list_onboardings(ListOnboardingsRequest) -> ListOnboardingsResponse;
        get_onboarding(GetOnboardingRequest) -> Onboarding;
        create_onboarding(CreateOnboardingRequest) -> Onboarding;
        update_onboarding(UpdateOnboardingRequest) -> Onboarding;
        delete_onboarding(DeleteOnboardingRequest) -> ();
        chat_onboarding(ChatOnboardingRequest) -> Onboarding;
        discover_datasets(DiscoverDatasetsRequest) -> Onboarding;
        suggest_parameter_values(SuggestParameterValuesRequest) -> TapValues;
        build_onboarding(BuildOnboardingRequest) -> Run;
        create_onboarding_pipelines(CreateOnboardingPipelinesRequest) -> Onboarding;
        suggest_schedule(SuggestScheduleRequest) -> Schedule;
        schedule_onboarding(ScheduleOnboardingRequest) -> Onboarding;
        run_onboarding(RunOnboardingRequest) -> Onboarding;
    }
}

pub fn router(core: &Core) -> Router {
    reflection::add_to(routes(core).prepare().into_axum_router()).layer(GrpcWebLayer::new())
}
