//! Policies, and the objects that they are on.

use prost_types::FieldMask;
use serde_json::{Map, Value, json};
use tarn_core::{Code, Result};
use tarn_proto::{
    AppliedPolicy, AssetKind, AttachPoliciesRequest, CreatePolicyRequest, DeletePolicyRequest,
    DetachPoliciesRequest, GetPolicyRequest, ListObjectPoliciesRequest, ListPoliciesRequest,
    ListPolicyObjectsRequest, Policy, PolicyType, Properties, RenamePolicyRequest, UpdatePolicyRequest,
    names::{Collection, last_part},
};

use super::{
    Refusal, Reply,
    at::{At, all},
    fields::Fields,
    objects::{self, ASSET_KINDS, Association, Object},
    refusal::{not_found, unsupported},
    shown::{self, or_null},
    updates::updates,
};
use crate::face::call;

const NO_SUCH_POLICY: &str = "NoSuchPolicyException";
const TYPE_PREFIX: &str = "POLICY_TYPE_";
const RULES: &str = "customRules";
const PROPERTIES: &str = "properties";

/// Tarn's content is Gravitino's rules. With properties, which have no place of their own, it holds both.
fn holds_both(content: &Value) -> bool {
    let is_text_map = |map: &Map<String, Value>| map.values().all(Value::is_string);
    content.as_object().is_some_and(|keys| keys.len() == 2)
        && content[RULES].is_object()
        && content[PROPERTIES].as_object().is_some_and(is_text_map)
}

fn show(policy: &Policy) -> Value {
    let stored: Value = serde_json::from_str(&policy.content).unwrap_or_else(|_| json!({}));
    let mut content = if holds_both(&stored) { stored } else { json!({RULES: stored, PROPERTIES: {}}) };
    let known = ["catalog", "schema"].into_iter().chain(ASSET_KINDS.map(AssetKind::word));
    content["supportedObjectTypes"] =
        known.filter(|kind| policy.kinds.is_empty() || policy.kinds.iter().any(|it| it == kind)).collect();
    json!({
        "name": last_part(&policy.name),
        "comment": or_null(&policy.comment),
        "policyType": policy.r#type().as_str_name().trim_start_matches(TYPE_PREFIX).to_ascii_lowercase(),
        "enabled": !policy.disabled,
        "content": content,
        "audit": shown::audit(policy.audit.as_ref()),
    })
}

/// A policy's type, content and kinds.
fn read_rule(fields: Fields<'_>, content_key: &str) -> Result<Policy> {
    let word = fields.text("policyType")?;
    let kind = PolicyType::from_str_name(&format!("{TYPE_PREFIX}{}", word.to_ascii_uppercase()))
        .ok_or_else(|| unsupported(format!("Tarn has no policy type `{word:.100}`; use custom")))?;
    let given = Fields::of(&format!("`{content_key}`"), fields.required_value(content_key)?)?;
    let (rules, properties): (Value, Properties) =
        (Value::Object(given.optional(RULES)?), given.optional(PROPERTIES)?);
    let content = if properties.is_empty() && !holds_both(&rules) {
        rules
    } else {
        json!({RULES: rules, PROPERTIES: properties})
    };
    let kinds = given
        .optional::<Vec<String>>("supportedObjectTypes")?
        .iter()
        .map(|it| it.to_ascii_lowercase())
        .collect();
    Ok(Policy { r#type: kind.into(), content: content.to_string(), kinds, ..Policy::default() })
}

pub async fn list(at: &At) -> Reply {
    let policies = all!(at.list_policies(ListPoliciesRequest { parent: at.parent() }).policies)?;
    if at.flag("details")? {
        return Ok(json!({"policies": policies.iter().map(show).collect::<Value>()}));
    }
    Ok(shown::names(policies.iter().map(|policy| &policy.name)))
}

pub async fn get(at: &At) -> Reply {
    let policy = call!(at.get_policy(GetPolicyRequest { name: at.member(Collection::Policies) }))?;
    Ok(json!({"policy": show(&policy)}))
}

pub async fn create(at: &At) -> Reply {
    let body = at.body()?;
    let disabled = body.given::<bool>("enabled")? == Some(false);
    let policy = Some(Policy { comment: body.optional("comment")?, disabled, ..read_rule(body, "content")? });
    let request = CreatePolicyRequest { parent: at.parent(), policy_id: body.text("name")?, policy };
    let created = call!(at.create_policy(request))?;
    Ok(json!({"policy": show(&created)}))
}

async fn save(at: &At, given: Policy, fields: Vec<&str>) -> Result<Policy> {
    let update_mask = Some(FieldMask { paths: fields.into_iter().map(str::to_owned).collect() });
    let policy = Some(Policy { name: at.member(Collection::Policies), ..given });
    call!(at.update_policy(UpdatePolicyRequest { policy, update_mask }))
}

pub async fn alter(at: &At) -> Reply {
    let (mut policy, mut changed, mut new_name) = (Policy::default(), Vec::new(), None);
    for update in updates(at)? {
        match update.kind.as_str() {
            "rename" => new_name = Some(update.fields.text("newName")?),
            "updateComment" => {
                policy.comment = update.fields.optional("newComment")?;
                changed.push("comment");
            }
            "updateContent" => {
                policy = Policy { comment: policy.comment, ..read_rule(update.fields, "newContent")? };
                changed.extend(["type", "content", "kinds"]);
            }
            _ => return Err(update.unsupported().into()),
        }
    }
    if !changed.is_empty() {
        policy = save(at, policy, changed).await?;
    }
    if let Some(new_policy_id) = new_name {
        let request =
            RenamePolicyRequest { name: at.member(Collection::Policies), new_policy_id, etag: policy.etag };
        policy = call!(at.rename_policy(request))?;
    }
    Ok(json!({"policy": show(&policy)}))
}

pub async fn set_enabled(at: &At) -> Reply {
    let disabled = !at.body()?.required::<bool>("enable")?;
    save(at, Policy { disabled, ..Policy::default() }, vec!["disabled"]).await?;
    Ok(json!({}))
}

pub async fn delete(at: &At) -> Reply {
    let request = DeletePolicyRequest { name: at.member(Collection::Policies), etag: String::new() };
    at.dropped(call!(at.delete_policy(request))).await
}

pub async fn objects(at: &At) -> Reply {
    let marked = all!(
        at.list_policy_objects(ListPolicyObjectsRequest { name: at.member(Collection::Policies) }).objects
    )?;
    let shown: Value = marked.iter().filter_map(|object| objects::show(&object.name, "")).collect();
    Ok(json!({"metadataObjects": shown}))
}

/// Each with its own name.
async fn applied_to(at: &At, object: &str) -> Result<Vec<(String, AppliedPolicy)>> {
    let applied =
        all!(at.list_object_policies(ListObjectPoliciesRequest { name: object.to_owned() }).policies)?;
    Ok(applied.into_iter().filter_map(|it| Some((last_part(&it.policy.as_ref()?.name), it))).collect())
}

fn show_applied(applied: AppliedPolicy) -> Value {
    let mut shown = show(&applied.policy.unwrap_or_default());
    shown["inherited"] = json!(applied.inherited);
    shown
}

pub async fn list_on_object(at: &At) -> Reply {
    let object = Object::in_path(at).await?.unless_column()?;
    let applied = applied_to(at, &object).await?.into_iter();
    if at.flag("details")? {
        return Ok(json!({"policies": applied.map(|(_, it)| show_applied(it)).collect::<Value>()}));
    }
    Ok(json!({"names": applied.map(|(name, _)| name).collect::<Value>()}))
}

pub async fn get_on_object(at: &At) -> Reply {
    let (object, asked) = (Object::in_path(at).await?.unless_column()?, at.part("name"));
    match applied_to(at, &object).await?.into_iter().find(|(name, _)| name == asked) {
        Some((_, applied)) => Ok(json!({"policy": show_applied(applied)})),
        None => Err(Refusal::named(
            NO_SUCH_POLICY,
            not_found(format!("{} has no policy {asked}", at.part("object"))),
        )),
    }
}

async fn directly_on(at: &At, object: &str) -> Result<Vec<String>> {
    Ok(applied_to(at, object)
        .await?
        .into_iter()
        .filter(|(_, it)| !it.inherited)
        .map(|(name, _)| name)
        .collect())
}

pub async fn associate(at: &At) -> Reply {
    let object = Object::in_path(at).await?.unless_column()?;
    let held = directly_on(at, &object).await?;
    let Association { added, removed } =
        Association::of(at, ["policiesToAdd", "policiesToRemove"], &held, "Policy")?;
    if !added.is_empty() {
        let request =
            AttachPoliciesRequest { parent: at.parent(), policies: added, objects: vec![object.clone()] };
        call!(at.attach_policies(request))
            .map_err(|error| Refusal::named_if(Code::NotFound, NO_SUCH_POLICY, error))?;
    }
    if !removed.is_empty() {
        let request =
            DetachPoliciesRequest { parent: at.parent(), policies: removed, objects: vec![object.clone()] };
        call!(at.detach_policies(request))?;
    }
    let names = directly_on(at, &object).await?;
    Ok(json!({"names": names}))
}
