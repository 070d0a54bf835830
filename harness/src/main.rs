//! The `resizelab` command.

fn main() -> std::process::ExitCode {
    resizelab::command_line()
}
