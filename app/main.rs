// A double-click must not show a console. Subcommands attach to their parent's.
#![windows_subsystem = "windows"]

fn main() -> std::process::ExitCode {
    repobs::main()
}
