#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Renderer {
    Glow,
    Wgpu,
}
pub struct Launch;
impl Launch {
    pub fn new(_: repobs_core::Config) -> Self {
        Self
    }
}
pub fn open(_: Result<Launch, repobs_core::Error>, _: Option<Renderer>) -> std::process::ExitCode {
    1.into()
}
