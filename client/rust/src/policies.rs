//! Naming, listing and checking policies.

use tarn_proto::{
    AppliedPolicy, CheckPoliciesRequest, CheckPoliciesResponse, ListObjectPoliciesRequest,
    ListPoliciesRequest, ListPolicyObjectsRequest, ObjectReference, Policy, names::Collection,
};

use crate::{Client, Items, lists::paged, streams::replies};

impl Client {
    pub fn policy_name(&self, policy: &str) -> String {
        Collection::Policies.name(self.metalake(), policy)
    }

    pub fn list_policies(&self) -> Items<Policy> {
        paged!(self.policies(), list_policies, policies, ListPoliciesRequest { parent: self.metalake_name() })
    }

    /// The policies of the object with this resource name.
    pub fn list_object_policies(&self, object: &str) -> Items<AppliedPolicy> {
        paged!(
            self.policies(),
            list_object_policies,
            policies,
            ListObjectPoliciesRequest { name: object.to_owned() }
        )
    }

    /// What the policy with this resource name is directly on.
    pub fn list_policy_objects(&self, policy: &str, with_removed: bool) -> Items<ObjectReference> {
        paged!(
            self.policies(),
            list_policy_objects,
            objects,
            ListPolicyObjectsRequest { name: policy.to_owned(), show_removed: with_removed }
        )
    }

    /// Checks the index against the policies with these own names, or against all if there are none.
    pub fn check_policies(&self, policies: Vec<String>) -> Items<CheckPoliciesResponse> {
        let (mut service, request) =
            (self.policies(), CheckPoliciesRequest { parent: self.metalake_name(), policies });
        replies(async move { service.check_policies(request).await })
    }
}
