//! What metalakes, connections, catalogs and ingestions have in common in the store.

use prost::Message;
use tarn_proto::{Audit, ChangeType, ConnectionStatus, names, time};
use tarn_store::{ChangeRow, Id, Resource};

use crate::{
    Caller, Code, Error, Result,
    access::{Place, Rights},
    db::Db,
    paging::{Cursor, Pager},
};

const LONGEST_NAME: usize = 255;
const LARGEST_BODY: usize = 2 << 20;

pub(crate) trait Body: Message + Default + Clone + PartialEq {
    const KIND: &'static str;
    /// Whether a change to one can change what a caller may do.
    const DECIDES_ACCESS: bool = false;

    fn audit(&mut self) -> &mut Option<Audit>;
}

#[derive(Clone, Default)]
pub(crate) struct Record<T> {
    pub id: Id,
    /// 0 for a metalake.
    pub metalake_id: Id,
    pub name: String,
    version: i64,
    /// Holds secrets in the clear.
    pub body: T,
    pub status: Option<ConnectionStatus>,
}

impl<T: Body> Record<T> {
    /// Not saved yet.
    pub fn new(metalake_id: Id, name: impl Into<String>, body: T) -> Self {
        Self { metalake_id, name: name.into(), body, ..Self::default() }
    }

    fn change(&self, caller: &Caller, change: ChangeType) -> ChangeRow {
        ChangeRow {
            metalake_id: if self.metalake_id == 0 { self.id } else { self.metalake_id },
            change_time: time::now_millis(),
            change_type: change.into(),
            kind: T::KIND.into(),
            object_id: self.id,
            full_name: names::full_name([&self.name]),
            actor: caller.name().into(),
            ..ChangeRow::default()
        }
    }

    pub fn etag(&self) -> String {
        format!("{}-{}", self.id, self.version)
    }

    /// Not for a metalake or a catalog, which have places of their own.
    pub fn place(&self) -> Place {
        Place::Member(T::KIND, self.id)
    }

    /// An empty etag matches any.
    pub fn check_etag(&self, etag: &str) -> Result<()> {
        if etag.is_empty() || etag == self.etag() {
            return Ok(());
        }
        let message = format!("{} {} has changed since it was read; read it again", T::KIND, self.name);
        Err(Error::new(Code::Aborted, "ETAG_MISMATCH", message))
    }
}

/// The rule for the names that people give.
pub(crate) fn check_name(field: &str, name: &str) -> Result<()> {
    let problem = if name.is_empty() {
        "a name is required".into()
    } else if name.len() > LONGEST_NAME {
        format!("a name may be at most {LONGEST_NAME} bytes long")
    } else if name.trim() != name || name.contains(char::is_control) {
        format!("{name:?} cannot be a name: it has a control character, or a space at one end")
    } else {
        return Ok(());
    };
    Err(Error::invalid(field, problem))
}

impl Db<'_> {
    fn open<T: Body>(&self, mut row: Resource) -> Result<Record<T>> {
        Ok(Record {
            body: T::decode(self.core.options.master_key.open(row.id, &mut row.body)?)?,
            status: row.status.as_deref().map(ConnectionStatus::decode).transpose()?,
            id: row.id,
            metalake_id: row.metalake_id,
            name: row.name,
            version: row.version,
        })
    }

    fn seal<T: Body>(&self, record: &Record<T>) -> Result<Vec<u8>> {
        if record.body.encoded_len() > LARGEST_BODY {
            return Err(Error::invalid(
                T::KIND,
                format!("a {} may hold at most {} MiB", T::KIND, LARGEST_BODY >> 20),
            ));
        }
        self.core.options.master_key.seal(record.id, record.body.encode_to_vec())
    }

    pub fn record<T: Body>(&mut self, id: Id) -> Result<Option<Record<T>>> {
        self.resource(id)?.filter(|row| row.kind == T::KIND).map(|row| self.open(row)).transpose()
    }

    pub fn find<T: Body>(&mut self, metalake_id: Id, name: &str) -> Result<Option<Record<T>>> {
        if name.contains('\0') {
            return Ok(None);
        }
        self.resource_named(metalake_id, T::KIND, name)?.map(|row| self.open(row)).transpose()
    }

    /// Its own spelling comes first.
    pub fn find_in_any_case<T: Body>(&mut self, metalake_id: Id, name: &str) -> Result<Option<Record<T>>> {
        if let Some(exact) = self.find::<T>(metalake_id, name)? {
            return Ok(Some(exact));
        }
        let (folded, siblings) = (name.to_lowercase(), self.resource_names(metalake_id, T::KIND)?);
        match siblings.into_iter().find(|(_, other)| other.to_lowercase() == folded) {
            Some((id, _)) => self.record(id),
            None => Ok(None),
        }
    }

    /// Refuses a new name that differs from another only by case.
    pub fn check_case_free<T: Body>(&mut self, rights: &Rights, name: &str) -> Result<()> {
        let other = match self.find_in_any_case::<T>(rights.metalake_id, name)? {
            Some(other) if other.name != name => other,
            _ => return Ok(()),
        };
        let what = if rights.sees(&other.place()) {
            format!("{} {}", T::KIND, names::full_name([&other.name]))
        } else {
            format!("a {} that you cannot see", T::KIND)
        };
        let message = format!("{name} differs only by case from {what}; choose another name");
        Err(Error::new(Code::AlreadyExists, "ALREADY_EXISTS", message))
    }

    pub fn get<T: Body>(&mut self, metalake_id: Id, name: &str) -> Result<Record<T>> {
        self.find(metalake_id, name)?.ok_or_else(|| Error::not_found(T::KIND, &names::full_name([name])))
    }

    pub fn all<T: Body>(&mut self, metalake_id: Id) -> Result<Vec<Record<T>>> {
        self.resources(metalake_id, T::KIND, "", i64::MAX)?.into_iter().map(|row| self.open(row)).collect()
    }

    /// Returns a full page of those that `is_shown` lets through, and the next one's token.
    pub fn page<T: Body>(
        &mut self,
        metalake_id: Id,
        size: i32,
        token: &str,
        mut is_shown: impl FnMut(&Record<T>) -> bool,
    ) -> Result<(Vec<Record<T>>, String)> {
        let pager = Pager::new((T::KIND, metalake_id), size, token)?;
        let (mut shown, mut after) = (Vec::new(), Some(pager.after.text.clone()));
        while let Some(name) = after.filter(|_| shown.len() <= pager.size) {
            let rows = self.resources(metalake_id, T::KIND, &name, pager.limit())?;
            after = rows.last().filter(|_| rows.len() > pager.size).map(|row| row.name.clone());
            for row in rows {
                shown.extend(Some(self.open(row)?).filter(&mut is_shown));
            }
        }
        let next = pager.cut(&mut shown, |record| Cursor::text(&record.name));
        Ok((shown, next))
    }

    fn check_free<T: Body>(&mut self, metalake_id: Id, name: &str) -> Result<()> {
        match self.resource_named(metalake_id, T::KIND, name)? {
            Some(_) => Err(Error::new(
                Code::AlreadyExists,
                "ALREADY_EXISTS",
                format!("{} {name} already exists", T::KIND),
            )),
            None => Ok(()),
        }
    }

    pub fn insert<T: Body>(&mut self, caller: &Caller, record: &mut Record<T>) -> Result<()> {
        self.insert_unlogged(caller, record)?;
        self.log(caller, record, ChangeType::Added)
    }

    pub fn insert_unlogged<T: Body>(&mut self, caller: &Caller, record: &mut Record<T>) -> Result<()> {
        self.check_free::<T>(record.metalake_id, &record.name)?;
        let (by, now) = (caller.name().to_owned(), Some(time::now()));
        *record.body.audit() =
            Some(Audit { creator: by.clone(), create_time: now, updater: by, update_time: now });
        (record.id, record.version) = (self.new_ids(1)?, 1);
        let row = Resource {
            id: record.id,
            metalake_id: record.metalake_id,
            kind: T::KIND.into(),
            name: record.name.clone(),
            version: record.version,
            body: self.seal(record)?,
            status: None,
        };
        Ok(self.insert_resource(&row)?)
    }

    /// Saves a changed name or body. If nothing changed, the etag stays too.
    pub fn save<T: Body>(&mut self, caller: &Caller, record: &mut Record<T>) -> Result<()> {
        let stored = self.record::<T>(record.id)?.ok_or_else(|| Error::not_found(T::KIND, &record.name))?;
        let change = if stored.name != record.name {
            self.check_free::<T>(record.metalake_id, &record.name)?;
            ChangeType::Renamed
        } else if stored.body != record.body {
            ChangeType::Altered
        } else {
            return Ok(());
        };
        let audit = record.body.audit().get_or_insert_default();
        (audit.updater, audit.update_time) = (caller.name().into(), Some(time::now()));
        record.version = stored.version + 1;
        let body = self.seal(record)?;
        self.update_resource(record.id, &record.name, &body)?;
        let is_renamed = change == ChangeType::Renamed;
        let previous_full_name = if is_renamed { names::full_name([&stored.name]) } else { String::new() };
        self.log_change::<T>(ChangeRow { previous_full_name, ..record.change(caller, change) })
    }

    pub fn log<T: Body>(&mut self, caller: &Caller, record: &Record<T>, change: ChangeType) -> Result<()> {
        self.log_change::<T>(record.change(caller, change))
    }

    fn log_change<T: Body>(&mut self, change: ChangeRow) -> Result<()> {
        if T::DECIDES_ACCESS {
            self.advance_access_epoch()?;
        }
        Ok(self.append_changes(vec![change])?)
    }

    /// Deletes a resource that nothing else needs to be purged with.
    pub fn remove<T: Body>(&mut self, caller: &Caller, record: &Record<T>) -> Result<()> {
        self.delete_resource(record.id)?;
        self.log(caller, record, ChangeType::Removed)
    }

    pub fn save_status(&mut self, id: Id, status: Option<&ConnectionStatus>) -> Result<()> {
        Ok(self.set_resource_status(id, status.map(Message::encode_to_vec).as_deref())?)
    }
}
