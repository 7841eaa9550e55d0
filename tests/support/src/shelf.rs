use std::collections::BTreeMap;

use parking_lot::Mutex;
use tarn_connector::{Result, Shelf, ShelfTx, async_trait};

#[derive(Clone, Default)]
struct Entries(BTreeMap<(String, String), Vec<u8>>);

/// A shelf in memory, for connectors that are tested without a server.
#[derive(Default)]
pub struct MemoryShelf(Mutex<BTreeMap<i64, Entries>>);

#[async_trait]
impl Shelf for MemoryShelf {
    async fn transact(
        &self,
        catalog_id: i64,
        _writes: bool,
        work: Box<dyn for<'a> FnOnce(&'a mut dyn ShelfTx) -> Result<()> + Send>,
    ) -> Result<()> {
        let mut catalogs = self.0.lock();
        let mut draft = catalogs.get(&catalog_id).cloned().unwrap_or_default();
        work(&mut draft)?;
        catalogs.insert(catalog_id, draft);
        Ok(())
    }
}

impl ShelfTx for Entries {
    fn get(&mut self, folder: &str, name: &str) -> Result<Option<Vec<u8>>> {
        Ok(self.0.get(&(folder.into(), name.into())).cloned())
    }

    fn list(&mut self, folder: &str, after: &str, limit: usize) -> Result<Vec<(String, Vec<u8>)>> {
        let later = self.0.iter().filter(|((held, name), _)| held == folder && name.as_str() > after);
        Ok(later.take(limit).map(|((_, name), value)| (name.clone(), value.clone())).collect())
    }

    /// A shelf in memory serves one catalog.
    fn first_in_any_catalog(&mut self, folder: &str, from: &str) -> Result<Option<String>> {
        let first = self.0.keys().find(|(held, name)| held == folder && name.as_str() >= from);
        Ok(first.map(|(_, name)| name.clone()))
    }

    fn put(&mut self, folder: &str, name: &str, value: &[u8]) -> Result<()> {
        self.0.insert((folder.into(), name.into()), value.into());
        Ok(())
    }

    fn delete(&mut self, folder: &str, name: &str) -> Result<()> {
        self.0.remove(&(folder.into(), name.into()));
        Ok(())
    }

    fn delete_tree(&mut self, folder: &str) -> Result<()> {
        self.0.retain(|(held, _), _| held != folder && !held.starts_with(&format!("{folder}/")));
        Ok(())
    }
}
