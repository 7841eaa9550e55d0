//! Creating and updating taps.

use tarn_proto::{CreateTapRequest, Metalake, Privilege, Tap, UpdateTapRequest, names::Collection};
use tarn_store::Id;

use super::{SavedTap, permit::Asked, save::Wanted};
use crate::{
    Caller, Core, Result,
    access::{NO_ROW, Place, Rights},
    db::Db,
    record::Record,
    update_mask::not_updatable,
};

/// A save that the script repository has yet to follow.
struct Saved {
    reply: Tap,
    metalake_id: Id,
    name: String,
    script_before: String,
}

/// Each field that can be updated, and whether it is set.
fn fields_of(tap: &Tap) -> [(&'static str, bool); 11] {
    [
        ("description", !tap.description.is_empty()),
        ("script", !tap.script.is_empty()),
        ("endpoint", !tap.endpoint.is_empty()),
        ("packages", !tap.packages.is_empty()),
        ("secret", !tap.secret.is_empty()),
        ("parameters", !tap.parameters.is_empty()),
        ("pipeline", !tap.pipeline.is_empty()),
        ("schedule", tap.schedule.is_some()),
        ("enabled", tap.enabled),
        ("depends_on", tap.depends_on.is_some()),
        ("label", !tap.label.is_empty()),
    ]
}

/// Copies the fields that the mask names. Without a mask, it copies those that are set.
fn apply_mask(mut tap: Tap, given: Tap, mask: &[String]) -> Result<Wanted> {
    let (fields, mut paths) = (fields_of(&given), mask.iter().map(String::as_str).collect::<Vec<_>>());
    if paths.contains(&"*") {
        return Ok(Wanted::whole(given));
    }
    if paths.is_empty() {
        paths.extend(fields.into_iter().filter(|(_, is_set)| *is_set).map(|(field, _)| field));
    }
    for &path in &paths {
        match path {
            "description" => tap.description.clone_from(&given.description),
            "script" => tap.script.clone_from(&given.script),
            "endpoint" => tap.endpoint.clone_from(&given.endpoint),
            "packages" => tap.packages.clone_from(&given.packages),
            "secret" => tap.secret.clone_from(&given.secret),
            "parameters" => tap.parameters.clone_from(&given.parameters),
            "pipeline" => tap.pipeline.clone_from(&given.pipeline),
            "schedule" => tap.schedule.clone_from(&given.schedule),
            "enabled" => tap.enabled = given.enabled,
            "depends_on" => tap.depends_on.clone_from(&given.depends_on),
            "label" => tap.label.clone_from(&given.label),
            _ => {
                let Some(key) = path.strip_prefix("parameters.") else {
                    return Err(not_updatable(path, &fields));
                };
                tap.parameters.remove(key);
                tap.parameters.extend(given.parameters.get(key).map(|value| (key.to_owned(), value.clone())));
            }
        }
    }
    Ok(Wanted { tap, sets_schedule: paths.contains(&"schedule"), sets_enabled: paths.contains(&"enabled") })
}

impl Db<'_> {
    fn edit_tap(
        &mut self,
        caller: &Caller,
        metalake: &Record<Metalake>,
        mut record: Record<SavedTap>,
        wanted: Wanted,
    ) -> Result<Saved> {
        let (script_before, stays_enabled) = (record.body.tap.script.clone(), wanted.tap.enabled);
        self.save_tap(caller, metalake, &mut record, wanted, Asked::Now)?;
        let mut reply = self.present_tap(caller, metalake, &record)?;
        if stays_enabled && !reply.enabled {
            let name = &record.name;
            reply
                .warnings
                .push(format!("tap {name} is now disabled; test it as it is now, and enable it again"));
        }
        Ok(Saved { reply, metalake_id: metalake.id, name: record.name, script_before })
    }
}

impl Core {
    async fn publish_tap(&self, caller: &Caller, saved: Saved) -> Tap {
        let Saved { mut reply, metalake_id, name, script_before } = saved;
        if reply.script != script_before {
            let warnings = self.push_script(caller, metalake_id, &name, &reply.script).await;
            reply.warnings.extend(warnings);
        }
        reply
    }

    pub async fn create_tap(&self, caller: Caller, request: CreateTapRequest) -> Result<Tap> {
        let asking = caller.clone();
        let saved = self.write(move |db| {
            let metalake = db.parent(&asking, &request.parent)?;
            db.rights(&asking, metalake.id)?.require(
                Privilege::CreateTap,
                &Place::Metalake,
                "this metalake",
            )?;
            let record = Record::new(metalake.id, request.tap_id, SavedTap::default());
            db.edit_tap(&asking, &metalake, record, Wanted::whole(request.tap.unwrap_or_default()))
        });
        Ok(self.publish_tap(&caller, saved.await?).await)
    }

    pub async fn update_tap(&self, caller: Caller, request: UpdateTapRequest) -> Result<Tap> {
        let UpdateTapRequest { tap, update_mask, allow_missing } = request;
        let (asking, given) = (caller.clone(), tap.unwrap_or_default());
        let saved = self.write(move |db| {
            let (metalake, record) = if allow_missing {
                let (metalake, name) = Collection::Taps.parse(&given.name)?;
                let metalake = db.metalake(&asking, &metalake)?;
                let record = db.owned_or_new_tap(&asking, &metalake, &name)?;
                (metalake, record)
            } else {
                db.checked_tap(&asking, &given.name, Rights::require_owner)?
            };
            record.check_etag(&given.etag)?;
            let wanted = if record.id == NO_ROW {
                db.audit_detail("created");
                Wanted::whole(given)
            } else {
                let current = Tap { label: db.label_of(record.id)?, ..record.body.tap.clone() };
                apply_mask(current, given, &update_mask.unwrap_or_default().paths)?
            };
            db.edit_tap(&asking, &metalake, record, wanted)
        });
        Ok(self.publish_tap(&caller, saved.await?).await)
    }
}
