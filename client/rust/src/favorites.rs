//! Listing the caller's favorites.

use tarn_proto::{AssetKind, Favorite, ListFavoritesRequest};

use crate::{Client, Items, lists::paged};

impl Client {
    /// Newest first. No kinds means all.
    pub fn list_favorites(&self, kinds: &[AssetKind]) -> Items<Favorite> {
        paged!(
            self.favorites(),
            list_favorites,
            favorites,
            ListFavoritesRequest {
                parent: self.metalake_name(),
                kinds: kinds.iter().map(|&kind| i32::from(kind)).collect()
            }
        )
    }
}
