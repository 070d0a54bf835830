//! Each file of the bundled library as a named test, under 100 seeds.

fn main() -> std::process::ExitCode {
    resizelab::Suite::new("../scenarios/library").seeds(100).main()
}
