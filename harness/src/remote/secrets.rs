//! The secrets of each call, and keeping them out of every output.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use resizelab_sim::keywords;

pub(crate) type Secret = BTreeMap<String, String>;

keywords! {
    /// The calls that take secrets. The second spellings are those of csi-sanity's secrets file.
    pub enum SecretFor {
        Default = "default",
        CreateVolume = "CreateVolume" | "CreateVolumeSecret",
        DeleteVolume = "DeleteVolume" | "DeleteVolumeSecret",
        Validate = "ValidateVolumeCapabilities" | "ControllerValidateVolumeCapabilitiesSecret",
        Attach = "ControllerPublishVolume" | "ControllerPublishVolumeSecret",
        Detach = "ControllerUnpublishVolume" | "ControllerUnpublishVolumeSecret",
        ControllerExpand = "ControllerExpandVolume" | "ControllerExpandVolumeSecret",
        Stage = "NodeStageVolume" | "NodeStageVolumeSecret",
        Publish = "NodePublishVolume" | "NodePublishVolumeSecret",
        NodeExpand = "NodeExpandVolume" | "NodeExpandVolumeSecret",
    }
}

impl SecretFor {
    /// Its own secrets, or those that Kubernetes would share with it, or the default ones.
    pub(super) fn pick(self, secrets: &BTreeMap<Self, Secret>) -> Secret {
        let shared = match self {
            Self::DeleteVolume | Self::Validate => Self::CreateVolume,
            Self::Detach => Self::Attach,
            own => own,
        };
        [self, shared, Self::Default]
            .iter()
            .find_map(|key| secrets.get(key))
            .cloned()
            .unwrap_or_default()
    }
}

/// Replacing anything shorter would garble text and hide nothing.
const HIDDEN_BYTES_MIN: usize = 4;
/// A shorter value, such as `admin`, may be in a message by chance.
const TELLING_BYTES_MIN: usize = 8;
const TEXT_CHARS_MAX: usize = 1000;

/// Makes text from a driver safe to keep.
pub(crate) struct Redactor {
    telling: Vec<String>,
    /// Longest first, so that no part of a secret is left when another secret is inside it.
    hidden: Vec<String>,
}

impl Redactor {
    pub(super) fn new<'a>(values: impl Iterator<Item = &'a str>) -> Self {
        let (mut telling, mut hidden) = (Vec::new(), Vec::new());
        for value in values.map(str::trim).filter(|value| value.len() >= HIDDEN_BYTES_MIN) {
            let quoted = serde_json::Value::from(value).to_string();
            let unquoted = &quoted[1..quoted.len() - 1];
            let forms = [value.to_owned(), unquoted.to_owned(), STANDARD_NO_PAD.encode(value)];
            telling.extend(forms.iter().filter(|_| value.len() >= TELLING_BYTES_MIN).cloned());
            hidden.extend(forms);
            // However a driver escapes or wraps a value, its runs of letters and digits stay.
            let runs = value.split(|c: char| !c.is_ascii_alphanumeric());
            hidden.extend(runs.filter(|run| run.len() >= 2 * TELLING_BYTES_MIN).map(str::to_owned));
        }
        hidden.sort_by_key(|form| std::cmp::Reverse(form.len()));
        Self { telling, hidden }
    }

    pub fn finds_secret(&self, text: &str) -> bool {
        self.telling.iter().any(|form| text.contains(form))
    }

    /// A parameter may repeat a secret.
    pub fn clean_json(&self, value: &mut serde_json::Value) {
        match value {
            serde_json::Value::String(text) => *text = self.clean(text),
            serde_json::Value::Object(fields) => {
                fields.values_mut().for_each(|v| self.clean_json(v))
            }
            _ => {}
        }
    }

    pub fn clean(&self, text: &str) -> String {
        let mut text = self.hidden.iter().fold(text.to_owned(), |t, form| t.replace(form, "***"));
        if let Some((end, _)) = text.char_indices().nth(TEXT_CHARS_MAX) {
            text.replace_range(end.., "…");
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_hidden_however_it_is_written() {
        let redactor =
            Redactor::new(["pa\"ss\\word-1", "-----\nMIIEvQIBADANBgkqhkiG\n-----"].into_iter());
        for leak in ["pa\"ss\\word-1", r#"pa\"ss\\word-1"#, "cGEic3Ncd29yZC0x"] {
            assert!(redactor.finds_secret(leak), "{leak}");
            assert_eq!(redactor.clean(&format!("bad key {leak}.")), "bad key ***.");
        }
        assert_eq!(redactor.clean("line 2: MIIEvQIBADANBgkqhkiG"), "line 2: ***");
    }
}
