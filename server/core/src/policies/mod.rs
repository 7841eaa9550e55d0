//! Policies: rules on catalogs, schemas and assets, which Tarn checks or carries for engines.

mod attach;
mod check;
mod edit;
mod facts;
mod rule;

use tarn_proto::{
    Audit, CreatePolicyRequest, DeletePolicyRequest, GetPolicyRequest, ListPoliciesRequest,
    ListPoliciesResponse, Policy, Privilege, RenamePolicyRequest, UpdatePolicyRequest, names::Collection,
};

use crate::{
    Caller, Core, Error, Result,
    attachments::Mark,
    index::kind_word,
    members::Members,
    record::{Body, Record},
};

/// In one metalake. A check holds them all.
const MOST_POLICIES: usize = 1000;

impl Body for Policy {
    const KIND: &'static str = "policy";

    fn audit(&mut self) -> &mut Option<Audit> {
        &mut self.audit
    }
}

impl Mark for Policy {
    const COLLECTION: Collection = Collection::Policies;
    const CREATE: Privilege = Privilege::CreatePolicy;
    const APPLY: Privilege = Privilege::ApplyPolicy;
    const FIELDS: (&'static str, &'static str) = ("policies", "objects");
}

/// `kind` is that of an object's row.
fn covers(policy: &Policy, kind: i32) -> bool {
    policy.kinds.is_empty() || policy.kinds.iter().any(|word| word == kind_word(kind))
}

fn present(metalake: &str, record: Record<Policy>) -> Policy {
    Policy {
        name: Collection::Policies.name(metalake, &record.name),
        id: record.id.to_string(),
        etag: record.etag(),
        ..record.body
    }
}

impl Core {
    pub async fn list_policies(
        &self,
        caller: Caller,
        request: ListPoliciesRequest,
    ) -> Result<ListPoliciesResponse> {
        self.read(move |db| {
            let Members { metalake, page, next_page_token, .. } =
                db.members::<Policy>(&caller, &request.parent, request.page_size, &request.page_token)?;
            let policies = page.into_iter().map(|record| present(&metalake.name, record)).collect();
            Ok(ListPoliciesResponse { policies, next_page_token })
        })
        .await
    }

    pub async fn get_policy(&self, caller: Caller, request: GetPolicyRequest) -> Result<Policy> {
        self.read(move |db| {
            let (metalake, record) = db.member::<Policy>(&caller, Collection::Policies, &request.name)?;
            Ok(present(&metalake.name, record))
        })
        .await
    }

    pub async fn create_policy(&self, caller: Caller, request: CreatePolicyRequest) -> Result<Policy> {
        self.write(move |db| {
            let metalake = db.parent_of_new_mark::<Policy>(&caller, &request.parent)?;
            let body = edit::created(request.policy.unwrap_or_default())?;
            if db.resources(metalake.id, Policy::KIND, "", MOST_POLICIES as i64)?.len() >= MOST_POLICIES {
                let message =
                    format!("a metalake may have at most {MOST_POLICIES} policies; delete one first");
                return Err(Error::refused("TOO_MANY_POLICIES", message));
            }
            let mut record = Record::new(metalake.id, request.policy_id, body);
            db.insert_mark(&caller, &mut record)?;
            Ok(present(&metalake.name, record))
        })
        .await
    }

    pub async fn update_policy(&self, caller: Caller, request: UpdatePolicyRequest) -> Result<Policy> {
        let given = request.policy.unwrap_or_default();
        let paths = request.update_mask.unwrap_or_default().paths;
        self.write(move |db| {
            let (metalake, mut record) = db.owned_mark::<Policy>(&caller, &given.name, &given.etag)?;
            record.body = edit::updated(record.body.clone(), given, &paths)?;
            db.save(&caller, &mut record)?;
            Ok(present(&metalake.name, record))
        })
        .await
    }

    pub async fn rename_policy(&self, caller: Caller, request: RenamePolicyRequest) -> Result<Policy> {
        self.write(move |db| {
            let (metalake, mut record) = db.owned_mark::<Policy>(&caller, &request.name, &request.etag)?;
            db.rename_mark(&caller, &mut record, request.new_policy_id)?;
            Ok(present(&metalake.name, record))
        })
        .await
    }

    pub async fn delete_policy(&self, caller: Caller, request: DeletePolicyRequest) -> Result<()> {
        self.write(move |db| {
            let (_, record) = db.owned_mark::<Policy>(&caller, &request.name, &request.etag)?;
            db.remove_mark(&caller, &record)
        })
        .await
    }
}
