//! Starts the monitor and the window's model, and then opens the window.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::{Arc, OnceLock};

use eframe::egui::{Context, ViewportBuilder};
use eframe::egui_wgpu::WgpuSetup;
use eframe::wgpu::PowerPreference;
use repobs_core::{Config, Error};

use crate::platform::desktop::Desktop;
use crate::platform::first_window::FirstWindow;
use crate::platform::{desktop, libraries, logfile};
use crate::window::Workbench;
use crate::window::shell::model::Model;
use crate::window::shell::view_state::Dimensions;

const MIN_SIZE: [f32; 2] = [320.0, 200.0];

/// A running monitor that has no window yet, so that the first scan goes on while the window opens.
pub struct Launch {
    pub(crate) model: Model,
    pub(crate) context: Arc<OnceLock<Context>>,
    pub(crate) is_demo: bool,
}

impl Launch {
    pub fn new(config: Config) -> Result<Self, Error> {
        Self::start(config, None)
    }

    /// Starts a monitor whose window sends notifications and other requests to `desktop`.
    pub fn with_desktop(config: Config, desktop: Desktop) -> Result<Self, Error> {
        Self::start(config, Some(desktop))
    }

    fn start(config: Config, desktop: Option<Desktop>) -> Result<Self, Error> {
        let context = Arc::new(OnceLock::<Context>::new());
        let context_slot = context.clone();
        let wake = Arc::new(move || {
            if let Some(context) = context_slot.get() {
                context.request_repaint();
            }
        });
        let desktop = desktop.unwrap_or_else(|| Desktop::system(config.data_dir(), wake.clone()));
        Ok(Self { model: Model::start(config, wake, desktop)?, context, is_demo: false })
    }

    /// Marks the window as showing made-up data.
    pub fn as_demo(mut self) -> Self {
        self.model.desktop.is_demo = true;
        self.model.data.program = Err(Error::Refused("the demo has nothing to clean up".into()));
        Self { is_demo: true, ..self }
    }

    /// Sets the path of the repobs executable that clean-up scripts call, for a window that runs
    /// inside another program.
    pub fn with_program(mut self, program: PathBuf) -> Self {
        self.model.data.program = Ok(program);
        self
    }

    /// Makes the window start minimised, or hidden in the tray if the tray icon is turned on.
    pub fn in_background(mut self) -> Self {
        self.model.desktop.tray.start_in_background(&mut self.model.services);
        self
    }

    /// Opens the window, and returns when it is closed.
    pub fn open(self) -> ExitCode {
        self.open_with(None)
    }

    fn open_with(self, renderer: Option<Renderer>) -> ExitCode {
        let (measures, log) =
            (self.model.data.state.measures, logfile::path(self.model.data.config.data_dir()));
        let (mut launch, mut causes) = (Some(self), Vec::new());
        for renderer in renderer.map_or(vec![Renderer::Glow, Renderer::Wgpu], |only| vec![only]) {
            let run = AssertUnwindSafe(|| {
                eframe::run_native(
                    "repobs",
                    options(renderer, measures),
                    Box::new(|creation| {
                        Ok(Box::new(Workbench::new(
                            &creation.egui_ctx,
                            launch.take().ok_or("the window was already open")?,
                        )))
                    }),
                )
            });
            match catch_unwind(run) {
                Ok(Ok(())) => return ExitCode::SUCCESS,
                Ok(Err(error)) => causes.push(format!("{renderer:?}: {error}")),
                // No agent's log has been drawn before the window exists, so the panic cannot quote
                // one.
                Err(panic) if launch.is_some() => {
                    let text = panic
                        .downcast_ref::<String>()
                        .map(String::as_str)
                        .or(panic.downcast_ref::<&str>().copied());
                    causes.push(format!("{renderer:?}: {}", text.unwrap_or("it panicked")));
                }
                Err(_) => {
                    return fail_in_window(&format!(
                        "repobs failed and must close. Anything typed that could not be saved is in an unsaved-*.txt file beside the log.\n\n{} says where it failed.",
                        log.display()
                    ));
                }
            }
            if launch.is_none() {
                break;
            }
        }
        drop(launch);
        fail_in_window(&format!(
            "No window could be opened.\n\n{}\n\n`repobs status` works without one.",
            causes.join("\n")
        ))
    }
}

/// The graphics backend that draws the window.
#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Renderer {
    /// OpenGL, which uses the least memory
    Glow,
    /// DirectX 12 or Vulkan, which also works over remote desktop
    Wgpu,
}

pub fn open(
    config: Result<Config, Error>,
    renderer: Option<Renderer>,
    is_background: bool,
) -> ExitCode {
    if let Ok(config) = &config {
        let is_needless = if is_background {
            FirstWindow::claim(config.data_dir()).is_none()
        } else {
            desktop::show_hidden_window(config.data_dir())
        };
        if is_needless {
            return ExitCode::SUCCESS;
        }
    }
    match config.and_then(Launch::new) {
        Ok(launch) if is_background => launch.in_background().open_with(renderer),
        Ok(launch) => launch.open_with(renderer),
        Err(error) => fail(&error.to_string()),
    }
}

/// Reports a failure of the window, followed by any missing system library that may have caused it.
fn fail_in_window(text: &str) -> ExitCode {
    match libraries::describe_missing() {
        Some(missing) => fail(&format!("{text}\n\n{missing}")),
        None => fail(text),
    }
}

/// Shows a fatal error, and returns the exit code for it.
fn fail(text: &str) -> ExitCode {
    desktop::show_fatal(text);
    ExitCode::FAILURE
}

fn options(renderer: Renderer, measures: Dimensions) -> eframe::NativeOptions {
    let icon = eframe::icon_data::from_png_bytes(include_bytes!("../../assets/repobs.png"))
        .unwrap_or_default();
    let viewport = ViewportBuilder::default()
        .with_app_id("repobs")
        .with_icon(icon)
        .with_inner_size(measures.window)
        .with_min_inner_size(MIN_SIZE)
        .with_maximized(measures.is_maximized);
    let mut options = eframe::NativeOptions { viewport, ..Default::default() };
    options.renderer = match renderer {
        Renderer::Glow => eframe::Renderer::Glow,
        Renderer::Wgpu => eframe::Renderer::Wgpu,
    };
    if let WgpuSetup::CreateNew(setup) = &mut options.wgpu_options.wgpu_setup {
        // A window that is open all day must not keep a laptop's second GPU awake.
        setup.power_preference = PowerPreference::from_env().unwrap_or(PowerPreference::LowPower);
    }
    options
}
