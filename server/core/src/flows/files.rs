//! Where a file node's file is, and who may read it.

use std::path::{Path, PathBuf};

use tarn_connector::cloud::location::{self, split_path};
use tarn_proto::{AssetKind, GetAssetRequest, Privilege, names::AssetName};
use tarn_worker_api::Location;

use super::{FlowState, action::FileSource, evaluate::Setting};
use crate::{
    Error, Result,
    access::{Place, Rights},
    db::Db,
    managed::{Managed, complete_name},
    namespaces::Registration,
    storage::Purpose,
};

fn may_read_fileset(rights: &Rights, place: &Place, what: &str) -> Result<()> {
    rights.require(Privilege::ReadFileset, place, what)
}

impl Db<'_> {
    /// Whoever may create a catalog could reach the file through one, and nobody else may.
    fn location_on_server(&mut self, flow: &Managed, path: &Path) -> Result<Location> {
        let owner = FlowState::of(flow)?.runner(self, flow.object.id)?;
        let what = "a file on the server that is in no fileset";
        self.rights(&owner, flow.object.metalake_id)?.require(
            Privilege::CreateCatalog,
            &Place::Metalake,
            what,
        )?;
        // This resolves `..`, which a location cannot hold.
        let real = self.core.options.host.check_path(path)?;
        self.location(&flow.held, &real.to_string_lossy(), Purpose::Outside)
    }

    fn location_in_fileset(&mut self, held: &Registration, top: &str, path: &str) -> Result<Location> {
        let (top, below) = (location::Location::parse(top)?, split_path(path)?.join("/"));
        // A fileset's folder is stored with its links followed.
        if top.bucket.is_none() {
            let real = self.core.options.host.check_path(&top.path().join(&below))?;
            if !real.starts_with(top.path()) {
                return Err(Error::invalid("path", format!("{path} leads out of its fileset by a link")));
            }
        }
        self.location(held, &format!("{}{below}", top.key()), Purpose::Outside)
    }
}

impl Setting<'_> {
    pub(super) async fn locate(&self, file: &FileSource) -> Result<Location> {
        match &file.fileset {
            Some(parts) => {
                let name = complete_name(parts.clone(), AssetKind::Fileset, self.home())?;
                self.locate_in_fileset(name, file.path.clone()).await
            }
            None => {
                let folder = Path::new(self.source_path).parent().map(PathBuf::from).unwrap_or_default();
                let (flow, path) = (self.flow.clone(), folder.join(&file.path));
                self.core.read(move |db| db.location_on_server(&flow, &path)).await
            }
        }
    }

    async fn locate_in_fileset(&self, name: AssetName, path: String) -> Result<Location> {
        let request = GetAssetRequest { name: name.to_string(), ..GetAssetRequest::default() };
        self.core.settled_securable(self.caller, &request.name, may_read_fileset).await?;
        let fileset = self.core.get_asset(self.caller.clone(), request).await?;
        let caller = self.caller.clone();
        let located = self.core.read(move |db| {
            let (held, _) = db.catalog_in_use(&caller, &name.schema.catalog)?;
            db.location_in_fileset(&held, &fileset.storage_location, &path)
        });
        located.await
    }
}
