//! Generates the CSI messages and services. protox stands in for `protoc`, so none need be installed.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=proto");
    #[cfg(feature = "grpc")]
    {
        use protox::prost::Message;

        let files = protox::compile(["expansion.proto"], ["proto"])?;
        let out = std::path::PathBuf::from(std::env::var("OUT_DIR")?);
        std::fs::write(out.join("descriptors.bin"), files.encode_to_vec())?;
        // A derived `Debug` would print the secrets of a request.
        let messages = files.file.iter().flat_map(|file| &file.message_type);
        let with_secrets = messages
            .filter(|message| message.field.iter().any(|field| field.name() == "secrets"))
            .map(|message| format!(".csi.v1.{}", message.name()));
        tonic_prost_build::configure()
            .build_client(false)
            .btree_map(".")
            .skip_debug(with_secrets.collect::<Vec<_>>())
            .compile_fds(files)?;
    }
    Ok(())
}
