//! Gathering a caller's rights from the store, and keeping them until anything that decides has changed.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use tarn_proto::time;
use tarn_store::{Id, MAX_KEYS};

use super::{
    Caller, Credential, Rights, SavedGroup, SavedKey, SavedRole, SavedUser, denied, place::spelling,
};
use crate::{Code, Error, Result, db::Db, ids::distinct, index::SCHEMA, record::Record};

/// How long a replica goes without asking whether another has changed anything.
const TRUSTED_FOR: Duration = Duration::from_millis(500);
const MOST_CACHED: usize = 10_000;

/// A time before a read began.
#[derive(Clone, Copy)]
pub(crate) struct Moment {
    time: Instant,
    /// How many writes this replica had made.
    writes: u64,
}

#[derive(Default)]
struct Cached {
    epoch: i64,
    /// When the store last had that epoch.
    confirmed: Option<Moment>,
    rights: HashMap<(Caller, Id), Arc<Rights>>,
}

#[derive(Default)]
pub(crate) struct RightsCache {
    writes: AtomicU64,
    cached: Mutex<Cached>,
}

impl RightsCache {
    pub fn now(&self) -> Moment {
        Moment { time: Instant::now(), writes: self.writes.load(Ordering::SeqCst) }
    }

    /// So that a change holds at once on the replica that made it.
    pub fn note_write(&self) {
        self.writes.fetch_add(1, Ordering::SeqCst);
    }

    fn if_fresh(&self, key: &(Caller, Id)) -> Option<Arc<Rights>> {
        let (cached, now) = (self.cached.lock(), self.now());
        cached.confirmed.filter(|then| then.writes == now.writes && now.time - then.time < TRUSTED_FOR)?;
        cached.rights.get(key).cloned()
    }

    /// A write has no `moment`, and leaves the cache as it is, since its epoch may be rolled back.
    fn at_epoch(&self, key: &(Caller, Id), epoch: i64, moment: Option<Moment>) -> Option<Arc<Rights>> {
        let mut cached = self.cached.lock();
        if moment.is_some() && epoch > cached.epoch {
            *cached = Cached { epoch, ..Cached::default() };
        }
        if epoch != cached.epoch {
            return None;
        }
        cached.confirmed = moment.or(cached.confirmed);
        cached.rights.get(key).cloned()
    }

    fn keep(&self, key: (Caller, Id), epoch: i64, rights: Arc<Rights>) {
        let mut cached = self.cached.lock();
        if cached.rights.len() >= MOST_CACHED {
            cached.rights.clear();
        }
        if epoch == cached.epoch {
            cached.rights.insert(key, rights);
        }
    }
}

fn ended(why: &str) -> Error {
    Error::new(Code::Unauthenticated, "TOKEN_INVALID", why)
}

impl Db<'_> {
    /// Fails unless the caller is a member of the metalake.
    pub fn rights(&mut self, caller: &Caller, metalake_id: Id) -> Result<Arc<Rights>> {
        let own = Rights { name: caller.name().into(), metalake_id, ..Rights::default() };
        if caller.is_administrator() {
            return Ok(Arc::new(Rights { is_administrator: true, ..own }));
        }
        let (core, key) = (self.core, (caller.clone(), metalake_id));
        let rights = match self.read_at.and_then(|_| core.rights.if_fresh(&key)) {
            Some(rights) => rights,
            None => {
                let epoch = self.access_epoch()?;
                match core.rights.at_epoch(&key, epoch, self.read_at) {
                    Some(rights) => rights,
                    None => {
                        let rights = Arc::new(self.gather(caller, own)?);
                        if self.read_at.is_some() {
                            core.rights.keep(key, epoch, rights.clone());
                        }
                        rights
                    }
                }
            }
        };
        if rights.expiry.is_some_and(|expiry| expiry <= time::now_millis()) {
            return Err(ended("the token has expired"));
        }
        Ok(rights)
    }

    /// The caller's user, if they have one, and the groups that their credential names.
    fn identify(&mut self, caller: &Caller, rights: &mut Rights) -> Result<Option<Record<SavedUser>>> {
        match &caller.credential {
            Credential::Administrator => Ok(None),
            Credential::Key(id) => {
                let key = self.record::<SavedKey>(*id)?.filter(|key| key.body.revoke_time.is_none());
                let key = key.ok_or_else(|| ended("the key has been revoked"))?.body;
                (rights.narrowed_to, rights.expiry) = (key.privileges, key.expiry);
                self.record(key.user_id)
            }
            Credential::Token { groups, expiry } => {
                rights.expiry = Some(*expiry);
                for name in groups {
                    rights
                        .group_ids
                        .extend(self.find::<SavedGroup>(rights.metalake_id, name)?.map(|it| it.id));
                }
                self.find(rights.metalake_id, caller.name())
            }
            Credential::Principal(id) => {
                let group = self.record::<SavedGroup>(*id)?.filter(|it| it.metalake_id == rights.metalake_id);
                rights.principal_id = group.map(|group| group.id);
                rights.group_ids.extend(rights.principal_id);
                self.record(*id)
            }
        }
    }

    fn gather(&mut self, caller: &Caller, mut rights: Rights) -> Result<Rights> {
        let user = self.identify(caller, &mut rights)?.filter(|user| user.metalake_id == rights.metalake_id);
        let is_token = matches!(caller.credential, Credential::Token { .. });
        let is_barred = |user: &SavedUser| user.is_disabled || (is_token && user.is_service_account);
        if user.as_ref().map_or(rights.group_ids.is_empty(), |user| is_barred(&user.body)) {
            return Err(Rights::not_a_member(caller));
        }
        if let Some(user) = user {
            rights.principal_id = Some(user.id);
            rights.group_ids.extend(user.body.group_ids);
            rights.role_ids.extend(user.body.role_ids);
        }
        for id in distinct(std::mem::take(&mut rights.group_ids)) {
            let Some(group) = self.record::<SavedGroup>(id)? else { continue };
            rights.group_ids.push(id);
            rights.role_ids.extend(group.body.role_ids);
        }
        for id in distinct(std::mem::take(&mut rights.role_ids)) {
            let Some(role) = self.record::<SavedRole>(id)? else { continue };
            rights.role_ids.push(id);
            for grant in role.body.grants {
                rights.grants.entry(grant.scope_id).or_default().push((id, grant));
            }
        }
        let owners: Vec<Id> = rights.principal_id.iter().chain(&rights.group_ids).copied().collect();
        for owners in owners.chunks(MAX_KEYS) {
            rights.owned.extend(self.owned_by(owners)?.iter().map(|it| (it.owned_id, it.owner_id)));
        }
        let scopes: Vec<Id> = rights.grants.keys().chain(rights.owned.keys()).copied().collect();
        for ids in scopes.chunks(MAX_KEYS) {
            for schema in self.objects_of_kind(ids, SCHEMA)? {
                rights
                    .schemas
                    .entry(schema.catalog_id)
                    .or_default()
                    .insert(spelling(schema.key()), schema.id);
            }
        }
        self.add_labels_to_rights(caller, &mut rights)?;
        Ok(rights)
    }
}

impl Rights {
    /// Also the answer for a metalake that does not exist.
    pub fn not_a_member(caller: &Caller) -> Error {
        denied(format!("{} is not a member of this metalake", caller.name()))
    }
}
