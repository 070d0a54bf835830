//! The library is embedded, so a file that is added to it must rebuild the crate.

fn main() {
    println!("cargo::rerun-if-changed=library");
}
