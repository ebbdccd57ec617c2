//! The `isitright` command.

fn main() -> std::process::ExitCode {
    isitright::run_command_line(std::env::args_os()).into()
}
