use std::process::ExitCode;

fn main() -> ExitCode {
    portalscope::ui::cli::run()
}
