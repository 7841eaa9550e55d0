//! A metalake at a glance.

use tarn_proto::{AssetKind, GetOverviewRequest, Overview};
use tarn_store::Id;

use crate::{Caller, Code, Core, Error, Result, items::SeenItems, paging::Pager, runs::Veil};

const RUNS_SHOWN: i32 = 10;
const FAVORITES_SHOWN: usize = 100;

impl Core {
    pub async fn get_overview(&self, caller: Caller, request: GetOverviewRequest) -> Result<Overview> {
        self.read(move |db| {
            let parent = request.name.strip_suffix("/overview").ok_or_else(|| {
                let message = "the overview's name is metalakes/METALAKE/overview";
                Error::new(Code::InvalidArgument, "INVALID_NAME", message)
            })?;
            let metalake = db.parent(&caller, parent)?;
            let veil = Veil::new(db, &caller, metalake.id)?;
            let mut items = SeenItems::new(&veil.rights);
            let run_count = db.count_runs(metalake.id, &mut items)?;
            // Otherwise every run would be read to find that none may be seen.
            let recent_runs = match run_count {
                0 => Vec::new(),
                _ => db.run_page(&veil, None, &Pager::new("overview", RUNS_SHOWN, "")?)?.0,
            };
            let mut favorites = db.seen_favorites(&veil.rights, &[], Id::MAX, usize::MAX)?;
            let favorite_count = favorites.len() as u64;
            favorites.truncate(FAVORITES_SHOWN);
            Ok(Overview {
                name: request.name,
                flow_count: db.count_managed(&veil.rights, AssetKind::Flow)?,
                run_count,
                table_count: db.count_managed(&veil.rights, AssetKind::Table)?,
                virtual_table_count: db.count_managed(&veil.rights, AssetKind::View)?,
                favorite_count,
                artifact_count: db.count_managed(&veil.rights, AssetKind::Artifact)?,
                schedule_count: db.seen_schedules(metalake.id, &mut items, 0, usize::MAX)?.len() as u64,
                recent_runs,
                favorites: db.present_favorites(&metalake.name, favorites)?,
            })
        })
        .await
    }
}
