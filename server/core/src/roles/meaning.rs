//! Which privileges mean something on which kinds of scope.

use tarn_proto::{AssetKind, Privilege};

use crate::{
    Error, Result,
    access::{Place, word},
};

/// Beneath the metalake, on which every privilege means something.
enum Reach {
    Nowhere,
    /// Whatever can have grants.
    Anywhere,
    Catalogs,
    /// And the catalogs above them.
    Schemas,
    /// And the schemas and catalogs above them.
    Assets(&'static [AssetKind]),
    /// What can run: ingestions, taps, pipelines, and flows with the schemas and catalogs above them.
    Items,
    /// Catalogs, schemas, assets, buckets and jobs.
    Objects,
    Root(AssetKind),
    Member(&'static str),
}

const MEMBERS_WITH_GRANTS: [&str; 8] =
    ["connection", "ingestion", "tap", "pipeline", "secret", "tag", "policy", "role"];

fn reach(privilege: Privilege) -> Reach {
    use AssetKind as K;
    use Privilege as P;
    match privilege {
        P::All | P::ManageGrants => Reach::Anywhere,
        P::UseCatalog => Reach::Catalogs,
        P::CreateSchema | P::UseSchema | P::CreateTable | P::CreateView => Reach::Schemas,
        P::CreateFileset | P::CreateTopic | P::RegisterModel | P::RegisterFunction => Reach::Schemas,
        P::CreateFlow => Reach::Schemas,
        P::SelectTable | P::ModifyTable => Reach::Assets(&[K::Table]),
        P::SelectView => Reach::Assets(&[K::View]),
        P::ReadFileset | P::WriteFileset => Reach::Assets(&[K::Fileset, K::Volume]),
        P::ProduceTopic | P::ConsumeTopic => Reach::Assets(&[K::Topic]),
        P::UseModel | P::LinkModelVersion => Reach::Assets(&[K::Model]),
        P::ExecuteFunction | P::ModifyFunction => Reach::Assets(&[K::Function]),
        P::RunFlow => Reach::Assets(&[K::Flow]),
        P::ReadArtifact | P::PublishArtifact => Reach::Assets(&[K::Artifact]),
        P::ViewRuns => Reach::Items,
        P::Annotate => Reach::Objects,
        P::ViewBucket => Reach::Root(K::Bucket),
        P::ViewJob | P::ReportLineage => Reach::Root(K::Job),
        P::ApplyTag => Reach::Member("tag"),
        P::ApplyPolicy => Reach::Member("policy"),
        P::UseConnection => Reach::Member("connection"),
        P::UseSecret => Reach::Member("secret"),
        P::RunIngestion | P::ApproveRun => Reach::Member("ingestion"),
        P::RunTap => Reach::Member("tap"),
        P::RunPipeline => Reach::Member("pipeline"),
        P::Unspecified | P::ManageUsers | P::ManageGroups | P::ReadAudit => Reach::Nowhere,
        P::CreateCatalog | P::CreateTag | P::CreatePolicy | P::CreateRole => Reach::Nowhere,
        P::CreateConnection | P::CreateIngestion | P::CreateSecret | P::CreateWebhook => Reach::Nowhere,
        P::CreateTap | P::CreatePipeline | P::ManageLabels => Reach::Nowhere,
        P::WriteScript | P::UseLanguageModel => Reach::Nowhere,
    }
}

fn is_grantable(privilege: Privilege, place: &Place) -> bool {
    match (reach(privilege), place) {
        (_, Place::Metalake) => privilege != Privilege::Unspecified,
        (Reach::Anywhere, Place::Member(kind, _)) => MEMBERS_WITH_GRANTS.contains(kind),
        (Reach::Member(wanted), Place::Member(kind, _)) => wanted == *kind,
        (Reach::Items, Place::Member(kind, _)) => ["ingestion", "tap", "pipeline"].contains(kind),
        (_, Place::Member(..)) => false,
        (Reach::Anywhere | Reach::Objects, _) | (Reach::Catalogs, Place::Catalog(_)) => true,
        (Reach::Schemas | Reach::Assets(_) | Reach::Items, Place::Catalog(_) | Place::Schema { .. }) => true,
        (Reach::Items, Place::Asset { kind, .. }) => *kind == AssetKind::Flow,
        (Reach::Assets(kinds), Place::Asset { kind, .. }) => kinds.contains(kind),
        (Reach::Root(wanted), Place::Root(kind, _)) => wanted == *kind,
        _ => false,
    }
}

/// Whether it can be granted on a place, or is needed on the way there.
pub(super) fn bears_on(privilege: Privilege, place: &Place) -> bool {
    let is_use = matches!(privilege, Privilege::UseCatalog | Privilege::UseSchema);
    let is_for_all = matches!(privilege, Privilege::All | Privilege::ManageGrants);
    let is_in_catalog = matches!(place, Place::Schema { .. } | Place::Asset { .. });
    is_for_all || (is_use && is_in_catalog) || is_grantable(privilege, place)
}

pub(super) fn check_grantable(field: &str, privilege: Privilege, place: &Place) -> Result<()> {
    if is_grantable(privilege, place) {
        return Ok(());
    }
    if privilege == Privilege::Unspecified {
        return Err(Error::invalid(field, "a grant needs a privilege that this server knows"));
    }
    let kind = match place {
        Place::Metalake => "metalake",
        Place::Member(kind, _) => *kind,
        Place::Catalog(_) => "catalog",
        Place::Schema { .. } => "schema",
        Place::Root(kind, _) | Place::Asset { kind, .. } => kind.word(),
    };
    let known = (1..i32::MAX).map_while(|number| Privilege::try_from(number).ok());
    let fitting: Vec<&str> = known.filter(|it| is_grantable(*it, place)).map(word).collect();
    let advice = if fitting.is_empty() { "no grants".to_owned() } else { fitting.join(", ") };
    Err(Error::invalid(
        field,
        format!("{} means nothing on this {kind}, which takes {advice}", word(privilege)),
    ))
}
