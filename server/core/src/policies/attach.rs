//! Putting policies on objects, and asking what is where.

use tarn_proto::{
    AppliedPolicy, AttachPoliciesRequest, AttachPoliciesResponse, DetachPoliciesRequest,
    DetachPoliciesResponse, ListObjectPoliciesRequest, ListObjectPoliciesResponse, ListPolicyObjectsRequest,
    ListPolicyObjectsResponse, Policy, TagTarget,
};

use super::{covers, present};
use crate::{
    Caller, Core, Result,
    attachments::Batch,
    paging::{Cursor, Pager},
    record::Body,
};

fn batch(parent: String, policies: Vec<String>, objects: Vec<String>) -> Batch {
    let targets = objects.into_iter().map(|object| TagTarget { object, column: String::new() }).collect();
    Batch { parent, marks: policies, targets }
}

impl Core {
    pub async fn attach_policies(
        &self,
        caller: Caller,
        request: AttachPoliciesRequest,
    ) -> Result<AttachPoliciesResponse> {
        let batch = batch(request.parent, request.policies, request.objects);
        Ok(AttachPoliciesResponse { attached_count: self.attach::<Policy>(caller, batch).await? })
    }

    pub async fn detach_policies(
        &self,
        caller: Caller,
        request: DetachPoliciesRequest,
    ) -> Result<DetachPoliciesResponse> {
        let batch = batch(request.parent, request.policies, request.objects);
        Ok(DetachPoliciesResponse { detached_count: self.detach::<Policy>(caller, batch).await? })
    }

    pub async fn list_object_policies(
        &self,
        caller: Caller,
        request: ListObjectPoliciesRequest,
    ) -> Result<ListObjectPoliciesResponse> {
        let holder = self.holder(&caller, &request.name, false).await?;
        let pager = Pager::new(("object policies", &request.name), request.page_size, &request.page_token)?;
        self.read(move |db| {
            let rights = db.rights(&caller, holder.metalake.id)?;
            let sources = db.names_above(&holder.metalake.name, &holder.above)?;
            let attached = db.attached(Policy::KIND, holder.above.iter().copied().chain([holder.id]))?;
            let mut shown: Vec<(&str, AppliedPolicy)> = Vec::new();
            for ((_, name), how) in attached.applied(holder.id, &holder.above) {
                if name <= pager.after.text.as_str() || shown.len() > pager.size {
                    continue;
                }
                let Some(record) = db.record::<Policy>(how.mark_id)? else { continue };
                let is_for_kind = covers(&record.body, holder.kind);
                if rights.sees(&record.place()) && (is_for_kind || how.from.is_none()) {
                    let applied = AppliedPolicy {
                        inherited: how.from.is_some(),
                        inherited_from: how.from.and_then(|id| sources.get(&id).cloned()).unwrap_or_default(),
                        in_force: is_for_kind && !record.body.disabled,
                        policy: Some(present(&holder.metalake.name, record)),
                    };
                    shown.push((name, applied));
                }
            }
            let next_page_token = pager.cut(&mut shown, |last| Cursor::text(last.0));
            let policies = shown.into_iter().map(|(_, applied)| applied).collect();
            Ok(ListObjectPoliciesResponse { policies, next_page_token })
        })
        .await
    }

    pub async fn list_policy_objects(
        &self,
        caller: Caller,
        request: ListPolicyObjectsRequest,
    ) -> Result<ListPolicyObjectsResponse> {
        self.read(move |db| {
            let page = (request.page_size, request.page_token.as_str());
            let (marked, next_page_token) =
                db.page_of_marked::<Policy>(&caller, &request.name, page, request.show_removed)?;
            let objects = marked.into_iter().filter_map(|marked| marked.object).collect();
            Ok(ListPolicyObjectsResponse { objects, next_page_token })
        })
        .await
    }
}
