//! Walking the index for objects that break built-in policies, a page to a transaction.

use std::collections::{HashMap, HashSet};

use async_stream::try_stream;
use tarn_proto::{CheckPoliciesRequest, CheckPoliciesResponse, Policy, PolicyViolation};
use tarn_store::{Id, Position};

use super::{covers, edit::all_kinds, rule::Rule};
use crate::{
    Caller, Core, Replies, Result,
    access::Places,
    db::Db,
    index::{CATALOG, SCHEMA},
    record::{Body, Record},
};

const OBJECTS_A_READ: usize = 200;
const VIOLATIONS_A_REPLY: usize = 500;

struct Check {
    caller: Caller,
    parent: String,
    /// By id, as they were when the check began.
    rules: HashMap<Id, (Record<Policy>, Rule)>,
    /// The catalogs and schemas that have one of the policies on something inside them.
    homes: HashSet<Id>,
    /// The parents whose children are still to be read, and from where. The last is next.
    pending: Vec<(Id, Position)>,
}

impl Check {
    fn begin(db: &mut Db<'_>, caller: Caller, request: CheckPoliciesRequest) -> Result<Self> {
        let metalake_id = db.parent(&caller, &request.parent)?.id;
        let (mut rules, mut homes) = (HashMap::new(), HashSet::new());
        let policies = db.marks_or_all::<Policy>(&caller, metalake_id, &request.policies)?;
        for policy in policies.into_iter().filter(|policy| !policy.body.disabled) {
            let Some(rule) = Rule::of(&policy.body)? else { continue };
            homes.extend(db.homes_of(policy.id)?.into_iter().flat_map(<[Id; 2]>::from));
            rules.insert(policy.id, (policy, rule));
        }
        let pending = if homes.is_empty() { Vec::new() } else { vec![(metalake_id, Position::default())] };
        Ok(Self { caller, parent: request.parent, rules, homes, pending })
    }

    /// Checks the next page of one parent's children.
    fn step(&mut self, db: &mut Db<'_>) -> Result<CheckPoliciesResponse> {
        let mut reply = CheckPoliciesResponse::default();
        let Some((parent_id, after)) = self.pending.pop() else { return Ok(reply) };
        let metalake = db.parent(&self.caller, &self.parent)?;
        let rights = db.rights(&self.caller, metalake.id)?;
        let page = db.active_children(parent_id, &all_kinds(), &after, OBJECTS_A_READ as i64)?;
        if let Some(last) = page.last().filter(|_| page.len() == OBJECTS_A_READ) {
            self.pending.push((parent_id, last.position()));
        }
        let (mut places, mut objects) = (Places::default(), Vec::new());
        for object in page {
            if rights.sees(&places.of(db, &object)?) {
                objects.push(object);
            }
        }

        let above = db.above_each(&objects)?;
        let ids = objects.iter().map(|object| object.id).chain(above.iter().flatten().copied());
        let attached = db.attached(Policy::KIND, ids)?;
        let (mut inside, mut subjects, mut rules_of_each) = (Vec::new(), Vec::new(), Vec::new());
        for (object, above) in objects.into_iter().zip(&above) {
            let applied = attached.applied(object.id, above);
            let mut rules: Vec<_> = applied.values().filter_map(|it| self.rules.get(&it.mark_id)).collect();
            rules.retain(|(policy, _)| rights.sees(&policy.place()));
            if matches!(object.kind, CATALOG | SCHEMA)
                && (!rules.is_empty() || self.homes.contains(&object.id))
            {
                inside.push((object.id, Position::default()));
            }
            rules.retain(|(policy, _)| covers(&policy.body, object.kind));
            if !rules.is_empty() {
                subjects.push(object);
                rules_of_each.push(rules);
            }
        }
        self.pending.extend(inside.into_iter().rev());

        let facts = db.policy_facts(metalake.id, &subjects)?;
        let references = db.references(&metalake.name, &subjects)?;
        for ((reference, facts), rules) in references.into_iter().zip(facts).zip(rules_of_each) {
            reply.checked_count += 1;
            for (policy, rule) in rules {
                reply.violations.extend(rule.problem(&facts).map(|problem| PolicyViolation {
                    policy: policy.name.clone(),
                    object: Some(reference.clone()),
                    problem,
                }));
            }
        }
        Ok(reply)
    }
}

/// In parts that any client accepts. A page that no policy applied to has none.
fn parts(whole: CheckPoliciesResponse) -> Vec<CheckPoliciesResponse> {
    let part = |violations: &[PolicyViolation]| CheckPoliciesResponse {
        violations: violations.to_vec(),
        checked_count: 0,
    };
    let mut parts: Vec<_> = whole.violations.chunks(VIOLATIONS_A_REPLY).map(part).collect();
    if whole.checked_count > 0 {
        parts.push(CheckPoliciesResponse { violations: Vec::new(), ..whole });
    }
    parts
}

impl Core {
    pub async fn check_policies(
        &self,
        caller: Caller,
        request: CheckPoliciesRequest,
    ) -> Result<Replies<CheckPoliciesResponse>> {
        let core = self.clone();
        let mut check = self.read(move |db| Check::begin(db, caller, request)).await?;
        Ok(Box::pin(try_stream! {
            while !check.pending.is_empty() {
                let (rest, reply) = core.next_of_check(check).await?;
                check = rest;
                for part in parts(reply) {
                    yield part;
                }
            }
        }))
    }

    async fn next_of_check(&self, mut check: Check) -> Result<(Check, CheckPoliciesResponse)> {
        self.read(move |db| {
            let reply = check.step(db)?;
            Ok((check, reply))
        })
        .await
    }
}
