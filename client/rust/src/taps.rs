//! Naming and listing taps.

use tarn_proto::{ListTapsRequest, Tap, names::Collection};

use crate::{Client, Items, lists::paged};

impl Client {
    pub fn tap_name(&self, tap: &str) -> String {
        Collection::Taps.name(self.metalake(), tap)
    }

    pub fn list_taps(&self) -> Items<Tap> {
        paged!(self.taps(), list_taps, taps, ListTapsRequest { parent: self.metalake_name() })
    }
}
