//! From an object's name to its id in the model, and back.

use resizelab_sim::api::ApiServer;
use resizelab_sim::{
    Catalog, ClaimId, ClassId, Id, Name, NodeId, PodId, QuotaId, SecretId, Table, VolumeId,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::store::Key;
use crate::serve::wire::kinds::Kind;

/// Most objects have one id. The model has a pod for each claim of a pod, and a quota for each limit.
#[derive(Default)]
pub(super) struct Ids(FxHashMap<Key, SmallVec<[usize; 1]>>);

/// An id that stands for an object.
pub(super) trait Named: Id {
    const KIND: Kind;
    fn names(catalog: &Catalog) -> &Table<Self, Name>;
    fn names_mut(catalog: &mut Catalog) -> &mut Table<Self, Name>;

    fn key(self, api: &ApiServer) -> Key {
        let (catalog, name) = (api.catalog(), Self::names(api.catalog())[self]);
        Key::new(Self::KIND, catalog.text(name.namespace), &catalog.spell(name))
    }
}

macro_rules! named {
    ($($id:ident: $kind:ident in $table:ident),+) => {$(
        impl Named for $id {
            const KIND: Kind = Kind::$kind;
            fn names(catalog: &Catalog) -> &Table<Self, Name> {
                &catalog.$table
            }
            fn names_mut(catalog: &mut Catalog) -> &mut Table<Self, Name> {
                &mut catalog.$table
            }
        }
    )+};
}

named! {
    ClaimId: PersistentVolumeClaim in claims,
    VolumeId: PersistentVolume in volumes,
    PodId: Pod in pods,
    NodeId: Node in nodes,
    ClassId: StorageClass in classes,
    QuotaId: ResourceQuota in quotas,
    SecretId: Secret in secrets
}

impl Ids {
    /// Learns the names that the scenario gave.
    pub(super) fn learn<I: Named>(&mut self, api: &ApiServer) {
        for id in I::names(api.catalog()).ids() {
            self.0.entry(id.key(api)).or_default().push(id.index());
        }
    }

    pub(super) fn all<I: Named>(&self, key: &Key) -> impl Iterator<Item = I> + use<I> {
        self.0.get(key).cloned().unwrap_or_default().into_iter().map(I::from_index)
    }

    pub(super) fn find<I: Named>(&self, key: &Key) -> Option<I> {
        self.all(key).next()
    }

    /// Hands out an id if the name has none yet, whether or not such an object exists.
    pub(super) fn of<I: Named>(&mut self, api: &mut ApiServer, key: &Key) -> I {
        self.nth(api, key, 0)
    }

    pub(super) fn nth<I: Named>(&mut self, api: &mut ApiServer, key: &Key, index: usize) -> I {
        let ids = self.0.entry(key.clone()).or_default();
        while ids.len() <= index {
            let name = api.name(&key.namespace, &key.name);
            ids.push(I::names_mut(api.catalog_mut()).push(name).index());
        }
        I::from_index(ids[index])
    }

    /// A PV that is made again is a new volume of the driver.
    pub(super) fn replace(&mut self, key: &Key, id: VolumeId) {
        self.0.insert(key.clone(), [id.index()].into());
    }
}
