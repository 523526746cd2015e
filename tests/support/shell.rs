use super::Product;

/// A real shell to run a copied script in.
#[derive(Clone, Copy)]
pub enum Shell {
    #[cfg(unix)]
    Sh,
    Power,
    #[cfg(windows)]
    Cmd,
}

impl Shell {
    /// The shell that the window writes scripts for by default on this system.
    #[cfg(unix)]
    pub const USUAL: Self = Self::Sh;
    #[cfg(windows)]
    pub const USUAL: Self = Self::Power;

    pub fn flag(self) -> &'static str {
        match self {
            #[cfg(unix)]
            Self::Sh => "sh",
            Self::Power => "powershell",
            #[cfg(windows)]
            Self::Cmd => "cmd",
        }
    }

    /// Feeds `script` to the shell as if it were pasted, and returns its standard output and error.
    pub fn run(self, script: &str, product: &Product) -> String {
        let (program, flags): (_, &[&str]) = match self {
            #[cfg(unix)]
            Self::Sh => ("sh", &["-s"]),
            Self::Power if cfg!(windows) => ("powershell", &["-NoProfile", "-Command", "-"]),
            Self::Power => ("pwsh", &["-NoProfile", "-Command", "-"]),
            #[cfg(windows)]
            Self::Cmd => ("cmd", &["/d", "/q"]),
        };
        let pasted = product.scratch("pasted");
        repobs_fixtures::write(&pasted, script);
        let mut command = product.sandbox.command(program);
        command.args(flags).current_dir(product.home());
        command.envs([("POWERSHELL_TELEMETRY_OPTOUT", "1"), ("POWERSHELL_UPDATECHECK", "Off")]);
        let output = command.stdin(std::fs::File::open(pasted).unwrap()).output().unwrap();
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned()
    }
}
