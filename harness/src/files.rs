//! Writing files whole or not at all, to places that were checked before the work began.

use std::io::{ErrorKind, Write};
use std::path::Path;

use tempfile::NamedTempFile;

use crate::Error;

pub(crate) fn check_writable(path: &Path) -> Result<(), Error> {
    draft_beside(path).map(drop).map_err(|cause| Error::bad_input(cannot_write(path, cause)))
}

/// Makes the folder if it is not there.
pub(crate) fn prepare_folder(folder: &Path) -> Result<(), Error> {
    let prepared =
        std::fs::create_dir_all(folder).and_then(|()| draft_beside(&folder.join("file")));
    prepared.map(drop).map_err(|cause| Error::bad_input(cannot_write(folder, cause)))
}

pub(crate) fn write(path: &Path, text: &str) -> Result<(), Error> {
    let write = || {
        let mut draft = draft_beside(path)?;
        draft.write_all(text.as_bytes())?;
        draft.persist(path).map(drop).map_err(|failure| failure.error)
    };
    write().map_err(|cause| Error::could_not_run(cannot_write(path, cause)))
}

fn draft_beside(path: &Path) -> std::io::Result<NamedTempFile> {
    if path.is_dir() {
        return Err(ErrorKind::IsADirectory.into());
    }
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    // Made like any other file, so that the umask decides who may read it.
    let create = |draft: &Path| std::fs::File::create_new(draft);
    tempfile::Builder::new().prefix(".resizelab-").make_in(folder.unwrap_or(Path::new(".")), create)
}

fn cannot_write(path: &Path, cause: std::io::Error) -> String {
    format!("cannot write {}: {}", path.display(), cause.kind())
}
