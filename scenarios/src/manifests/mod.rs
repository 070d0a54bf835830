//! Plain Kubernetes manifests as a scenario's starting state.
//!
//! They are turned into the scenario's own sections when it is loaded, so nothing else knows them.
//! What would change an expansion and is not modelled is refused, and the rest is ignored.

mod objects;

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use crate::yaml::{Place, Problem, Source};
use crate::{At, Scenario};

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

pub(crate) fn absorb(
    scenario: &mut Scenario,
    source: &Source,
    folder: &Path,
) -> Result<(), Vec<Problem>> {
    let mut all = Vec::new();
    for At { value, place: entry } in std::mem::take(&mut scenario.manifests) {
        let Value::String(path) = value else {
            unpack(
                Manifest { file: source.name.clone(), place: entry, entry, object: value },
                &mut all,
            );
            continue;
        };
        let file = Source::read(&folder.join(path))
            .map_err(|problem| vec![source.problem(entry, problem.to_string())])?;
        for At { value: object, place } in file.parse_all().map_err(|problem| vec![problem])? {
            unpack(Manifest { file: file.name.clone(), place, entry, object }, &mut all);
        }
    }
    let namespace = all.iter().find_map(|manifest| manifest.text("/metadata/namespace"));
    let problems: Vec<Problem> = all
        .iter()
        .filter_map(|manifest| {
            let why = manifest.add_to(scenario, &all, namespace).err()?;
            let message = format!("{} `{}`: {why}", manifest.kind(), manifest.name());
            Some(Problem { file: manifest.file.clone(), place: manifest.place, message })
        })
        .collect();
    if problems.is_empty() { Ok(()) } else { Err(problems) }
}

/// The manifest files that a scenario refers to, even if it is not valid.
pub(crate) fn files_of(source: &Source) -> Vec<PathBuf> {
    #[derive(Deserialize)]
    struct Listing {
        manifests: Vec<Value>,
    }
    let folder = Path::new(&source.name).parent().unwrap_or(Path::new(""));
    let entries =
        source.parse::<Listing>().map_or_else(|_| Vec::new(), |listing| listing.manifests);
    entries.iter().filter_map(|entry| folder.join(entry.as_str()?).canonicalize().ok()).collect()
}

/// `kubectl get -o yaml` wraps several objects in a List.
fn unpack(mut manifest: Manifest, all: &mut Vec<Manifest>) {
    let is_list = manifest.kind().ends_with("List");
    match manifest.object.get_mut("items").filter(|_| is_list).map(Value::take) {
        Some(Value::Array(items)) => {
            all.extend(items.into_iter().map(|object| Manifest {
                object,
                file: manifest.file.clone(),
                ..manifest
            }));
        }
        _ => all.push(manifest),
    }
}

impl Manifest {
    fn add_to(
        &self,
        scenario: &mut Scenario,
        all: &[Manifest],
        namespace: Option<&str>,
    ) -> Result<(), String> {
        if self.text("/metadata/namespace").is_some_and(|own| Some(own) != namespace) {
            return Err("a second namespace is not modelled: keep the objects of one".to_owned());
        }
        if self.kind().is_empty() || self.name().is_empty() {
            return Err("a manifest needs a `kind` and a `metadata.name`".to_owned());
        }
        match self.kind() {
            "StorageClass" => scenario.storage_classes.push(self.placed(self.class()?)),
            "PersistentVolumeClaim" => {
                let claim = self.claim(all, scenario)?;
                scenario.claims.push(self.placed(claim));
            }
            "PersistentVolume" if !all.iter().any(|claim| claim.is_bound_to(self)) => {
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
            _ => {
                return Err("this kind is not modelled; the kinds are StorageClass, PersistentVolumeClaim, PersistentVolume, \
                    Pod, ResourceQuota, LimitRange, Secret and CSIDriver"
                    .to_owned());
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
