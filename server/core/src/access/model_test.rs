//! Compares the engine with a plain model of the rules, on random metalakes in a real store.

use std::{collections::HashSet, iter::successors, mem::discriminant, sync::Arc, time::Duration};

use fastrand::Rng;
use tarn_proto::{AssetKind, Metalake, Privilege as P, names};
use tarn_store::{Id, Location, NameKey, Object, Store, owners::Ownership};

use super::{
    Caller, Credential, NO_ROW, Place, Rights, SavedGrant, SavedGroup, SavedKey, SavedRole, SavedUser,
};
use crate::{
    Core, MasterKey, Options, Result,
    db::Db,
    index::SCHEMA,
    record::{Body, Record},
};

const SEEDS: u64 = 150;
const ASKED: [P; 8] = [
    P::UseCatalog,
    P::UseSchema,
    P::SelectTable,
    P::ModifyTable,
    P::SelectView,
    P::CreateSchema,
    P::UseConnection,
    P::WriteScript,
];

/// The metalake, or something in it.
#[derive(Debug)]
struct Node {
    id: Id,
    parent: Option<usize>,
    place: Place,
    owner_id: Option<Id>,
}

#[derive(Debug)]
struct Rule {
    role_id: Id,
    node: usize,
    privilege: P,
    is_denial: bool,
}

#[derive(Debug)]
struct Person {
    caller: Caller,
    /// Their user and their groups.
    principal_ids: Vec<Id>,
    role_ids: Vec<Id>,
    key_privileges: Vec<P>,
}

#[derive(Debug, Default)]
struct World {
    nodes: Vec<Node>,
    rules: Vec<Rule>,
    role_ids: Vec<Id>,
    principal_ids: Vec<Id>,
    people: Vec<Person>,
}

/// The rules, as docs/access.md states them.
impl World {
    fn upwards(&self, node: usize) -> impl Iterator<Item = usize> {
        successors(Some(node), |at| self.nodes[*at].parent)
    }

    fn is_owner(&self, person: &Person, node: usize) -> bool {
        self.upwards(node)
            .filter_map(|at| self.nodes[at].owner_id)
            .any(|id| person.principal_ids.contains(&id))
    }

    fn has(&self, person: &Person, privilege: P, node: usize) -> bool {
        let finds = |is_denial: bool, privilege: P| {
            self.rules.iter().any(|rule| {
                (rule.is_denial, rule.privilege) == (is_denial, privilege)
                    && person.role_ids.contains(&rule.role_id)
                    && self.upwards(node).any(|at| at == rule.node)
            })
        };
        let key = &person.key_privileges;
        let key_allows = key.is_empty() || key.contains(&privilege) || key.contains(&P::All);
        let is_implied = privilege != P::WriteScript && (finds(false, P::All) || self.is_owner(person, node));
        let is_denied = finds(true, privilege) || finds(true, P::All);
        key_allows && !is_denied && (is_implied || finds(false, privilege))
    }

    fn reaches(&self, person: &Person, node: usize) -> bool {
        let catalog = self.upwards(node).find(|at| matches!(self.nodes[*at].place, Place::Catalog(_)));
        let schema = self.upwards(node).find(|at| matches!(self.nodes[*at].place, Place::Schema { .. }));
        catalog.is_none_or(|at| self.has(person, P::UseCatalog, at))
            && schema.is_none_or(|at| self.has(person, P::UseSchema, at))
    }

    fn allows(&self, person: &Person, privilege: P, node: usize) -> bool {
        self.reaches(person, node) && self.has(person, privilege, node)
    }

    fn owns(&self, person: &Person, node: usize) -> bool {
        let key_allows = person.key_privileges.is_empty() || person.key_privileges.contains(&P::All);
        key_allows && self.reaches(person, node) && self.is_owner(person, node)
    }

    fn sees(&self, person: &Person, node: usize) -> bool {
        let allows = |privilege: P| self.allows(person, privilege, node);
        match self.nodes[node].place {
            Place::Metalake => true,
            Place::Catalog(_) | Place::Schema { .. } => self.reaches(person, node),
            Place::Asset { kind: AssetKind::View, .. } => allows(P::SelectView),
            Place::Asset { .. } => allows(P::SelectTable) || allows(P::ModifyTable),
            _ => allows(P::UseConnection),
        }
    }
}

fn some_of<T: Copy>(rng: &mut Rng, all: &[T]) -> Vec<T> {
    all.iter().copied().filter(|_| rng.bool()).collect()
}

/// Makes a world up, and stores it.
struct Maker<'a, 'b> {
    db: &'a mut Db<'b>,
    rng: Rng,
    world: World,
}

impl Maker<'_, '_> {
    fn metalake_id(&self) -> Id {
        self.world.nodes.first().map_or(0, |metalake| metalake.id)
    }

    fn insert<T: Body>(&mut self, name: &str, body: T) -> Result<Id> {
        let mut record = Record::new(self.metalake_id(), name, body);
        self.db.insert(&Caller::trusted("test"), &mut record)?;
        Ok(record.id)
    }

    fn add(&mut self, id: Id, parent: Option<usize>, place: Place) -> usize {
        self.world.nodes.push(Node { id, parent, place, owner_id: None });
        self.world.nodes.len() - 1
    }

    /// What is only live has no row.
    fn id_or_no_row(&mut self) -> Result<Id> {
        if self.rng.u8(..5) == 0 { Ok(NO_ROW) } else { Ok(self.db.new_ids(1)?) }
    }

    fn schemas(
        &mut self,
        catalog_id: Id,
        parent: usize,
        path: &[&str],
        is_case_sensitive: bool,
    ) -> Result<()> {
        // Names that start alike, differ in case alone, or hold a dot.
        let levels: &[&str] = if is_case_sensitive { &["a", "A", "ab", "a.b"] } else { &["A", "aB", "a.b"] };
        for level in some_of(&mut self.rng, levels) {
            let mut path = path.to_vec();
            path.push(level);
            let (id, name) = (self.id_or_no_row()?, names::full_name(&path));
            let key = NameKey::new(&name, is_case_sensitive);
            if id != NO_ROW {
                let row = Object {
                    id,
                    metalake_id: self.metalake_id(),
                    catalog_id,
                    parent_id: catalog_id,
                    family: SCHEMA,
                    kind: SCHEMA,
                    name,
                    name_key: key.folded.clone(),
                    case_key: key.case.clone(),
                    ..Object::default()
                };
                self.db.insert_objects(&[row])?;
            }
            let schema = self.add(id, Some(parent), Place::schema(catalog_id, key.clone()));
            for kind in some_of(&mut self.rng, &[AssetKind::Table, AssetKind::View]) {
                let id = self.id_or_no_row()?;
                self.add(id, Some(schema), Place::asset(catalog_id, key.clone(), kind, id));
            }
            if path.len() < 3 && self.rng.bool() {
                self.schemas(catalog_id, schema, &path, is_case_sensitive)?;
            }
        }
        Ok(())
    }

    fn objects(&mut self, name: &str) -> Result<()> {
        let id = self.insert(name, Metalake::default())?;
        let metalake = Some(self.add(id, None, Place::Metalake));
        let id = self.db.new_ids(1)?;
        self.add(id, metalake, Place::Member("connection", id));
        for is_case_sensitive in [true, false] {
            let id = self.db.new_ids(1)?;
            let catalog = self.add(id, metalake, Place::Catalog(id));
            self.schemas(id, catalog, &[], is_case_sensitive)?;
        }
        Ok(())
    }

    fn people(&mut self) -> Result<()> {
        for name in ["r1", "r2", "r3", "r4"] {
            let id = self.insert(name, SavedRole::default())?;
            self.world.role_ids.push(id);
        }
        let mut groups = Vec::new();
        for name in ["g1", "g2"] {
            let role_ids = some_of(&mut self.rng, &self.world.role_ids);
            let id = self.insert(name, SavedGroup { role_ids: role_ids.clone(), ..SavedGroup::default() })?;
            self.world.principal_ids.push(id);
            groups.push((id, name, role_ids));
        }
        for name in ["key", "narrowed", "token"] {
            let (mut joined, mut role_ids) =
                (some_of(&mut self.rng, &[0, 1]), some_of(&mut self.rng, &self.world.role_ids));
            let group_ids = joined.iter().map(|at: &usize| groups[*at].0).collect();
            let user = SavedUser { group_ids, role_ids: role_ids.clone(), ..SavedUser::default() };
            let user_id = self.insert(name, user)?;
            self.world.principal_ids.push(user_id);
            let mut key_privileges = Vec::new();
            if name == "narrowed" {
                key_privileges = some_of(&mut self.rng, &ASKED);
                key_privileges.extend((self.rng.u8(..5) == 0).then_some(P::All));
            }
            let credential = if name == "token" {
                let claimed: Vec<usize> = some_of(&mut self.rng, &[0, 1]);
                joined.extend(&claimed);
                let groups = claimed.iter().map(|at| groups[*at].1.to_owned()).collect();
                Credential::Token { groups, expiry: i64::MAX }
            } else {
                let privileges = key_privileges.iter().map(|it| i32::from(*it)).collect();
                Credential::Key(self.insert(name, SavedKey { user_id, privileges, ..SavedKey::default() })?)
            };
            role_ids.extend(joined.iter().flat_map(|at| &groups[*at].2));
            let principal_ids = joined.iter().map(|at| groups[*at].0).chain([user_id]).collect();
            let caller = Caller::new(name, credential);
            self.world.people.push(Person { caller, principal_ids, role_ids, key_privileges });
        }
        Ok(())
    }

    /// One that has a row. Those near the top are likelier, or hardly anything would be reached.
    fn any_node(&mut self) -> usize {
        loop {
            let mut node = self.rng.usize(..self.world.nodes.len());
            for _ in 0..self.rng.u8(..3) {
                node = self.world.nodes[node].parent.unwrap_or(node);
            }
            if self.world.nodes[node].id != NO_ROW {
                return node;
            }
        }
    }

    /// Replaces every grant, and transfers a few objects.
    fn deal(&mut self) -> Result<()> {
        self.world.rules.clear();
        for role_id in self.world.role_ids.clone() {
            let mut role = self.db.record::<SavedRole>(role_id)?.unwrap();
            role.body.grants.clear();
            for _ in 0..self.rng.u8(..10) {
                let (node, is_denial) = (self.any_node(), self.rng.u8(..6) == 0);
                let privilege = ASKED.get(self.rng.usize(..ASKED.len() + 2)).copied().unwrap_or(P::All);
                let scope_id = self.world.nodes[node].id;
                role.body.grants.push(SavedGrant { scope_id, privilege: privilege.into(), is_denial });
                self.world.rules.push(Rule { role_id, node, privilege, is_denial });
            }
            self.db.save(&Caller::trusted("test"), &mut role)?;
        }
        for _ in 0..3 {
            let (node, metalake_id) = (self.any_node(), self.metalake_id());
            let owner_id = self.world.principal_ids[self.rng.usize(..self.world.principal_ids.len())];
            self.world.nodes[node].owner_id = Some(owner_id);
            self.db.set_owner(Ownership { owned_id: self.world.nodes[node].id, metalake_id, owner_id })?;
        }
        Ok(())
    }
}

/// An empty world is made anew, and another is dealt again.
async fn shuffle(core: &Core, world: World, seed: u64) -> World {
    let write = core.write(move |db| {
        let mut maker = Maker { db, rng: Rng::with_seed(seed), world };
        if maker.world.nodes.is_empty() {
            maker.objects(&format!("m{seed}"))?;
            maker.people()?;
        }
        maker.deal()?;
        Ok(maker.world)
    });
    write.await.unwrap()
}

#[track_caller]
fn compare(world: &World, person: &Person, rights: &Rights, seed: u64) {
    for (node, Node { place, .. }) in world.nodes.iter().enumerate() {
        let case = |question: String| format!("seed {seed}: {question} at {place:?}\n{person:?}\n{world:#?}");
        assert_eq!(rights.owns(place), world.owns(person, node), "{}", case("owns".into()));
        assert_eq!(rights.sees(place), world.sees(person, node), "{}", case("sees".into()));
        for privilege in ASKED {
            let expected = world.allows(person, privilege, node);
            assert_eq!(rights.allows(privilege, place), expected, "{}", case(format!("{privilege:?}")));
            // Beneath its own level, a USE privilege is explained where it is needed.
            if !matches!(privilege, P::UseCatalog | P::UseSchema) {
                let is_explained = rights.trace(privilege, place).iter().all(|(_, _, step)| step.allows());
                assert_eq!(is_explained, expected, "{}", case(format!("the trace of {privilege:?}")));
            }
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn decisions_match_a_plain_model_before_and_after_a_change() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(Location::sqlite(&folder.path().join("tarn.db"))).await.unwrap();
    let day = Duration::from_secs(24 * 60 * 60);
    let options = Options {
        providers: Vec::new(),
        host: Arc::default(),
        master_key: Arc::new(MasterKey::parse(&MasterKey::generate().unwrap()).unwrap()),
        previous_master_key: None,
        admin_token: None,
        oidc: None,
        lease: day,
        change_retention: day,
        run_retention: day,
        audit_retention: day,
        workers: crate::Workers::default(),
        sql: crate::SqlLimits::default(),
    };
    let core = Core::start(store, options).await.unwrap();

    let mut outcomes = HashSet::new();
    for first_seed in (0..SEEDS).map(|number| number * 2) {
        let mut world = World::default();
        for seed in [first_seed, first_seed + 1] {
            world = shuffle(&core, world, seed).await;
            for person in &world.people {
                let (caller, metalake_id) = (person.caller.clone(), world.nodes[0].id);
                let rights = core.read(move |db| db.rights(&caller, metalake_id)).await.unwrap();
                compare(&world, person, &rights, seed);
                let traces = world.nodes.iter().map(|node| rights.trace(P::SelectTable, &node.place));
                let reached =
                    traces.filter(|steps| steps.len() == 3 && steps[..2].iter().all(|it| it.2.allows()));
                outcomes.extend(reached.map(|steps| discriminant(&steps[2].2)));
            }
        }
    }
    assert_eq!(
        outcomes.len(),
        5,
        "inside schemas, the worlds must show each decision but the administrator's"
    );
    core.stop().await;
}
