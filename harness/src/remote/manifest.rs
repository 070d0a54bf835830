//! The driver manifest of the Kubernetes end-to-end tests (`-storage.testdriver`), and the
//! StorageClass that it names. Keys that have nothing to do with expansion are passed over.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use resizelab_fake_csi::Mode;
use resizelab_scenarios::yaml::Source;
use resizelab_sim::Bytes;
use resizelab_sim::csi::{AccessMode, VolumeMode};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::config::{Config, parse, read_yaml};
use crate::Error;

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Manifest {
    storage_class: Option<ClassSource>,
    driver_info: DriverInfo,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
struct ClassSource {
    from_file: Option<PathBuf>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
struct DriverInfo {
    supported_size_range: Option<SizeRange>,
    supported_fs_type: Option<Set>,
    required_mount_option: Option<Set>,
    required_access_modes: Option<Vec<AccessMode>>,
    capabilities: Option<BTreeMap<String, bool>>,
}

/// Go's `sets.String` is a map whose values are empty.
type Set = BTreeMap<String, IgnoredAny>;

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
struct SizeRange {
    min: Option<Bytes>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct StorageClass {
    parameters: Option<BTreeMap<String, String>>,
    mount_options: Option<Vec<String>>,
}

/// The external provisioner keeps parameters with this prefix to itself.
const RESERVED: &str = "csi.storage.k8s.io/";

/// Fills in the keys that `config` leaves open. `source` is the text at `path`.
pub(super) fn apply(source: &Source, path: &Path, config: &mut Config) -> Result<(), Error> {
    let Manifest { storage_class, driver_info: info } = parse(source)?;
    let class: StorageClass = match storage_class.and_then(|source| source.from_file) {
        // The e2e suite looks in its working directory, and people keep it beside the manifest.
        Some(file) if file.exists() && !path.with_file_name(&file).exists() => read_yaml(&file)?,
        Some(file) => read_yaml(&path.with_file_name(file))?,
        None => StorageClass::default(),
    };
    let mut parameters = class.parameters.unwrap_or_default();
    let mut fs_types = Vec::from_iter(parameters.remove(&format!("{RESERVED}fstype")));
    let supported = info.supported_fs_type.unwrap_or_default().into_keys();
    fs_types.extend(supported.filter(|name| !fs_types.contains(name)).collect::<Vec<_>>());
    for (key, value) in parameters.into_iter().filter(|(key, _)| !key.starts_with(RESERVED)) {
        config.parameters.entry(key).or_insert(value);
    }
    let capability = |name: &str| info.capabilities.as_ref().and_then(|all| all.get(name).copied());
    let block = capability("block").unwrap_or(false).then_some(VolumeMode::Block);
    let required_options = info.required_mount_option.unwrap_or_default().into_keys();
    let mut access_modes = info.required_access_modes.unwrap_or_default();
    access_modes.retain(|mode| *mode != AccessMode::ReadOnlyMany);

    fill(&mut config.fs_types, fs_types);
    fill(&mut config.volume_modes, [VolumeMode::Filesystem].into_iter().chain(block));
    fill(&mut config.access_modes, access_modes);
    fill(
        &mut config.mount_flags,
        class.mount_options.into_iter().flatten().chain(required_options),
    );
    if capability("onlineExpansion") == Some(false) {
        config.mode.get_or_insert(Mode::Offline);
    }
    let minimum = info.supported_size_range.and_then(|range| range.min);
    config.start_size = config.start_size.or(minimum.filter(|min| *min > config.start_size()));
    Ok(())
}

fn fill<T>(list: &mut Vec<T>, with: impl IntoIterator<Item = T>) {
    if list.is_empty() {
        list.extend(with);
    }
}
