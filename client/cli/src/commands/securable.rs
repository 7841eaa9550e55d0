//! From what people type for anything that has grants, an owner or tags, to its resource name.

use tarn_client::{Client, Code};
use tarn_proto::{
    AssetKind, GetAssetRequest, GetSchemaRequest, IndexState, Privilege,
    names::{self, Collection},
};

use super::args::managed_name;
use crate::{
    Failure,
    failure::Result,
    output::{note, text::printable},
};

const MEMBERS: [(&str, Collection); 13] = [
    ("catalog", Collection::Catalogs),
    ("connection", Collection::Connections),
    ("ingestion", Collection::Ingestions),
    ("tap", Collection::Taps),
    ("pipeline", Collection::Pipelines),
    ("label", Collection::Labels),
    ("webhook", Collection::Webhooks),
    ("secret", Collection::Secrets),
    ("tag", Collection::Tags),
    ("policy", Collection::Policies),
    ("role", Collection::Roles),
    ("user", Collection::Users),
    ("group", Collection::Groups),
];

/// Reads `metalake`, `KIND:NAME`, a dotted name, or a resource name.
pub async fn resource_name(client: &Client, text: &str) -> Result<String> {
    read_name(client, text, None).await
}

/// The same for a question about a privilege, which suggests the kind of what is hidden.
/// Says so if the kind is assumed.
pub async fn resource_name_for(client: &Client, text: &str, privilege: Privilege) -> Result<String> {
    read_name(client, text, Some(privilege)).await
}

/// The kinds that a privilege is most likely asked about. `None` is a schema, here and below.
fn suggested_kinds(privilege: Privilege) -> &'static [Option<AssetKind>] {
    use Privilege as P;
    match privilege {
        P::SelectView => &[Some(AssetKind::View)],
        P::ReadFileset | P::WriteFileset => &[Some(AssetKind::Fileset), Some(AssetKind::Volume)],
        P::ConsumeTopic | P::ProduceTopic => &[Some(AssetKind::Topic)],
        P::UseModel | P::LinkModelVersion => &[Some(AssetKind::Model)],
        P::ExecuteFunction | P::ModifyFunction => &[Some(AssetKind::Function)],
        P::RunFlow | P::ViewRuns => &[Some(AssetKind::Flow)],
        P::ReadArtifact | P::PublishArtifact => &[Some(AssetKind::Artifact)],
        P::CreateSchema | P::CreateTable | P::CreateView | P::CreateFileset => &[None],
        P::CreateTopic | P::RegisterModel | P::RegisterFunction | P::CreateFlow => &[None],
        _ => &[],
    }
}

async fn read_name(client: &Client, text: &str, asked: Option<Privilege>) -> Result<String> {
    if text == "metalake" {
        return Ok(client.metalake_name());
    }
    if text.starts_with("metalakes/") {
        return Ok(text.to_owned());
    }
    if let Some((word, name)) = text.split_once(':')
        && let Some(name) = of_kind(client, word, name)?
    {
        return Ok(name);
    }
    match names::parse_full_name(text).map_err(|error| Failure::usage(error.to_string()))?.as_slice() {
        // The name of a catalog, unless the index takes it for one in `General.default`.
        [catalog] => match client.resolve(text, AssetKind::Unspecified).await {
            Ok(found) if AssetKind::MANAGED.contains(&found.kind()) => Ok(found.name),
            _ => Ok(client.catalog_name(catalog)),
        },
        parts => of_unknown_kind(client, text, parts.len() > 2, asked).await,
    }
}

/// Nothing if `word` is no kind, since a name may hold a colon too.
fn of_kind(client: &Client, word: &str, name: &str) -> Result<Option<String>> {
    let metalake = client.metalake();
    if let Some((_, collection)) = MEMBERS.iter().find(|(known, _)| *known == word) {
        let parts = names::parse_full_name(name).unwrap_or_default();
        let unquoted = if let [part] = parts.as_slice() { part.as_str() } else { name };
        return Ok(Some(collection.name(metalake, unquoted)));
    }
    if let Some(kind) = AssetKind::IN_SCHEMA.into_iter().find(|kind| kind.word() == word) {
        let is_managed = AssetKind::MANAGED.contains(&kind);
        let name =
            if is_managed { managed_name(client, name, kind)? } else { client.asset_name(kind, name)? };
        return Ok(Some(name.to_string()));
    }
    Ok(match word {
        "schema" => Some(client.schema_name(name)?.to_string()),
        "bucket" => Some(Collection::Buckets.name(metalake, name)),
        "job" => Some(Collection::Jobs.name(metalake, name)),
        "s3" | "gs" | "abfss" if name.starts_with("//") => {
            Some(Collection::Buckets.name(metalake, &format!("{word}:{name}")))
        }
        _ => None,
    })
}

/// Asks the index, and then the source. What is hidden from the caller is taken for the kind that
/// `asked` suggests, or else for a table or schema, and the call that uses the name decides.
async fn of_unknown_kind(
    client: &Client,
    dotted: &str,
    may_be_asset: bool,
    asked: Option<Privilege>,
) -> Result<String> {
    let removed = match client.resolve(dotted, AssetKind::Unspecified).await {
        Ok(found) if found.state() == IndexState::Removed => Some(found.name),
        Ok(found) => return Ok(found.name),
        Err(error) if error.violations.iter().any(|violation| violation.field == "kind") => {
            let advice =
                format!("{dotted} names more than one thing; write KIND:NAME, such as table:{dotted}");
            return Err(Failure::Usage(advice));
        }
        Err(error) if matches!(error.code, Code::NotFound | Code::PermissionDenied) => None,
        Err(error) => return Err(error.into()),
    };
    // A name under `tables` also finds a view. The index has every flow and artifact.
    let kinds = AssetKind::IN_SOURCE.into_iter().filter(|kind| may_be_asset && *kind != AssetKind::View);
    let suggested = asked.filter(|_| may_be_asset).map(suggested_kinds).unwrap_or_default();
    let mut in_order = suggested.to_vec();
    in_order.extend(kinds.map(Some).chain([None]).filter(|kind| !suggested.contains(kind)));
    for kind in in_order {
        let (name, reply) = ask_source(client, dotted, kind).await?;
        match reply {
            Ok(found) => return Ok(found),
            Err(error) if error.code == Code::PermissionDenied => {
                if asked.is_some() && may_be_asset {
                    let assumed = kind.map_or("schema", |kind| kind.word());
                    note(printable(&format!(
                        "{dotted} is hidden from you or does not exist, so it is taken for a {assumed}. \
                         The answer does not hold for another kind; ask about that as KIND:NAME."
                    )));
                }
                return Ok(name);
            }
            Err(error)
                if matches!(error.code, Code::NotFound | Code::Unimplemented | Code::InvalidArgument) => {}
            Err(error) => return removed.ok_or_else(|| error.into()),
        }
    }
    removed.ok_or_else(|| Failure::Failed(format!("{dotted} does not exist")))
}

/// The name of an asset of this kind, or else of a schema: as it was asked for, and as the source has it.
async fn ask_source(
    client: &Client,
    dotted: &str,
    kind: Option<AssetKind>,
) -> Result<(String, tarn_client::Result<String>)> {
    let (name, reply) = match kind {
        Some(kind) => {
            let name = client.asset_name(kind, dotted)?.to_string();
            let request = GetAssetRequest { name: name.clone(), ..GetAssetRequest::default() };
            let reply = client.assets().get_asset(request).await;
            (name, reply.map(|asset| asset.into_inner().name))
        }
        None => {
            let name = client.schema_name(dotted)?.to_string();
            let request = GetSchemaRequest { name: name.clone(), ..GetSchemaRequest::default() };
            let reply = client.schemas().get_schema(request).await;
            (name, reply.map(|schema| schema.into_inner().name))
        }
    };
    Ok((name, reply.map_err(tarn_client::Error::from)))
}

/// A user's or group's resource name, as `user ann` or `group analysts`.
pub fn principal(name: &str) -> String {
    let kind = if Collection::Groups.parse(name).is_ok() { "group" } else { "user" };
    format!("{kind} {}", names::last_part(name))
}
