//! Plain Kubernetes manifests as a scenario's starting state.
//!
//! They are turned into the scenario's own sections when it is loaded, so nothing else knows them.
//! What would change an expansion and is not modelled is refused, and the rest is ignored.

mod objects;
mod read;

use std::path::Path;

pub(crate) use read::files_of;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;
use serde_json::Value;

use crate::validate::PROBLEMS_MAX;
use crate::yaml::{Place, Problem, Source};
use crate::{At, Scenario};

const MODELLED: [&str; 8] = [
    "StorageClass",
    "PersistentVolumeClaim",
    "PersistentVolume",
    "Pod",
    "ResourceQuota",
    "LimitRange",
    "Secret",
    "CSIDriver",
];
/// Kinds that have no part in an expansion.
const IGNORED: [&str; 9] = [
    "Namespace",
    "ConfigMap",
    "Service",
    "ServiceAccount",
    "Ingress",
    "NetworkPolicy",
    "PodDisruptionBudget",
    "Event",
    "Node",
];
const OWNERS: [&str; 6] =
    ["StatefulSet", "Deployment", "ReplicaSet", "DaemonSet", "Job", "CronJob"];

struct Manifest {
    file: String,
    place: Place,
    /// Its entry under `manifests`.
    entry: Place,
    object: Value,
}

/// What one manifest needs to know of the others.
struct Cluster<'a> {
    namespace: Option<&'a str>,
    default_class: Option<&'a str>,
    /// By the name of the claim.
    volumes: FxHashMap<&'a str, &'a Manifest>,
    bound_volumes: FxHashSet<&'a str>,
}

pub(crate) fn absorb(
    scenario: &mut Scenario,
    source: &Source,
    folder: &Path,
) -> Result<(), Vec<Problem>> {
    let entries = std::mem::take(&mut scenario.manifests);
    let all = read::all(entries, source, folder).map_err(|problem| vec![problem])?;
    let cluster = Cluster::of(&all);
    if scenario.driver == Default::default() {
        let named = all.iter().find_map(|manifest| manifest.text("/spec/csi/driver"));
        scenario.unmodelled_driver = named.map(str::to_owned);
    }
    let problems: Vec<Problem> = all
        .iter()
        .filter_map(|manifest| {
            let why = manifest.add_to(scenario, &cluster).err()?;
            let message = match (manifest.kind(), manifest.name()) {
                ("", _) | (_, "") => why,
                (kind, name) => format!("{kind} `{name}`: {why}"),
            };
            Some(Problem { file: manifest.file.clone(), ..source.problem(manifest.place, message) })
        })
        .take(PROBLEMS_MAX)
        .collect();
    if problems.is_empty() { Ok(()) } else { Err(problems) }
}

impl<'a> Cluster<'a> {
    fn of(all: &'a [Manifest]) -> Self {
        let of_kind = |kind: &'static str| all.iter().filter(move |one| one.kind() == kind);
        let volumes_by = |pointer: &str| -> FxHashMap<&str, &Manifest> {
            let volumes = of_kind("PersistentVolume").rev();
            volumes.filter_map(|volume| Some((volume.text(pointer)?, volume))).collect()
        };
        let (by_name, by_claim) = (volumes_by("/metadata/name"), volumes_by("/spec/claimRef/name"));
        let volumes: FxHashMap<_, _> = of_kind("PersistentVolumeClaim")
            .filter_map(|claim| {
                let named = claim.text("/spec/volumeName").and_then(|name| by_name.get(name));
                Some((claim.name(), *named.or(by_claim.get(claim.name()))?))
            })
            .collect();
        let is_default = |class: &&Manifest| {
            let mark = "/metadata/annotations/storageclass.kubernetes.io~1is-default-class";
            class.get(mark).is_some_and(|value| value == "true" || value == true)
        };
        Self {
            namespace: all.iter().find_map(|manifest| manifest.text("/metadata/namespace")),
            // `GetDefaultClass` takes the newest.
            default_class: of_kind("StorageClass")
                .filter(is_default)
                .max_by_key(|class| class.text("/metadata/creationTimestamp"))
                .map(Manifest::name),
            bound_volumes: volumes.values().map(|volume| volume.name()).collect(),
            volumes,
        }
    }
}

impl Manifest {
    fn add_to(&self, scenario: &mut Scenario, cluster: &Cluster) -> Result<(), String> {
        if self.text("/metadata/namespace").is_some_and(|own| Some(own) != cluster.namespace) {
            return Err("a second namespace is not modelled: keep the objects of one".to_owned());
        }
        if self.kind().is_empty() || self.name().is_empty() {
            return Err("a manifest needs a `kind` and a `metadata.name`".to_owned());
        }
        match self.kind() {
            "StorageClass" => scenario.storage_classes.push(self.placed(self.class()?)),
            "PersistentVolumeClaim" => {
                let claim = self.claim(cluster, scenario)?;
                scenario.claims.push(self.placed(claim));
            }
            "PersistentVolume" if !cluster.bound_volumes.contains(self.name()) => {
                return Err(
                    "no claim is bound to it, and a PV alone is not modelled: add its claim"
                        .to_owned(),
                );
            }
            "Pod" => scenario.pods.extend(self.pod()?.map(|pod| self.placed(pod))),
            "ResourceQuota" => {
                scenario.quotas.extend(self.quotas()?.into_iter().map(|quota| self.placed(quota)))
            }
            "LimitRange" => self.limit(scenario.limit_range.get_or_insert_default())?,
            "Secret" => scenario.secrets.push(self.name().to_owned()),
            "CSIDriver" => {
                scenario.driver.attach =
                    scenario.driver.attach.or(self.flag("/spec/attachRequired")?)
            }
            kind if kind == "PersistentVolume" || IGNORED.contains(&kind) => {}
            kind if OWNERS.contains(&kind) => {
                return Err("this kind is not modelled: give its claims, and its pods under `pods` with `recreateAfter: 0s`".to_owned());
            }
            kind => {
                return Err(match MODELLED.iter().find(|known| known.eq_ignore_ascii_case(kind)) {
                    Some(known) => format!("Kubernetes spells this kind `{known}`"),
                    None => {
                        format!("this kind is not modelled; the kinds are {}", MODELLED.join(", "))
                    }
                });
            }
        }
        Ok(())
    }

    fn placed<T>(&self, value: T) -> At<T> {
        At { value, place: self.entry }
    }

    fn kind(&self) -> &str {
        self.text("/kind").unwrap_or_default()
    }

    fn name(&self) -> &str {
        self.text("/metadata/name").unwrap_or_default()
    }

    fn get(&self, pointer: &str) -> Option<&Value> {
        self.object.pointer(pointer).filter(|value| !value.is_null())
    }

    fn text(&self, pointer: &str) -> Option<&str> {
        self.get(pointer)?.as_str()
    }

    fn list(&self, pointer: &str) -> &[Value] {
        self.get(pointer).and_then(Value::as_array).map_or(&[], Vec::as_slice)
    }

    fn flag(&self, pointer: &str) -> Result<Option<bool>, String> {
        let wrong = || format!("{} must be true or false", dotted(pointer));
        self.get(pointer).map(|value| value.as_bool().ok_or_else(wrong)).transpose()
    }

    /// A field that is written as one of our own values, such as a quantity.
    fn field<T: for<'de> Deserialize<'de>>(&self, pointer: &str) -> Result<Option<T>, String> {
        let read = |value: &Value| {
            T::deserialize(if value.is_number() { value.to_string().into() } else { value.clone() })
        };
        self.get(pointer)
            .map(read)
            .transpose()
            .map_err(|error| format!("{}: {error}", dotted(pointer)))
    }

    fn refuse_any(&self, pointers: &[&str]) -> Result<(), String> {
        match pointers.iter().find(|pointer| self.get(pointer).is_some_and(|value| value != "")) {
            Some(pointer) => {
                Err(format!("{} matters to an expansion and is not modelled", dotted(pointer)))
            }
            None => Ok(()),
        }
    }
}

fn dotted(pointer: &str) -> String {
    format!("`{}`", pointer[1..].replace('/', ".").replace("~1", "/"))
}
