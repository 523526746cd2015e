//! Starts the monitor and the model, ahead of the window.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use eframe::egui::Context;
use repobs_core::{Config, Error};

use crate::platform::desktop::Desktop;
use crate::window::shell::model::Model;

/// A running monitor that has no window yet. The first scan goes on while one opens.
pub struct Launch {
    pub(crate) model: Model,
    pub(crate) context: Arc<OnceLock<Context>>,
    pub(crate) is_demo: bool,
}

impl Launch {
    pub fn new(config: Config) -> Result<Self, Error> {
        Self::start(config, None)
    }

    /// Sends what would reach the desktop, such as notifications, to `desktop` instead.
    pub fn with_desktop(config: Config, desktop: Desktop) -> Result<Self, Error> {
        Self::start(config, Some(desktop))
    }

    fn start(config: Config, desktop: Option<Desktop>) -> Result<Self, Error> {
        let context = Arc::new(OnceLock::<Context>::new());
        let sleeper = context.clone();
        let wake = Arc::new(move || {
            if let Some(context) = sleeper.get() {
                context.request_repaint();
            }
        });
        let desktop = desktop.unwrap_or_else(|| Desktop::system(config.data_dir(), wake.clone()));
        Ok(Self { model: Model::start(config, wake, desktop)?, context, is_demo: false })
    }

    /// Marks the window as showing made-up data.
    pub fn as_demo(mut self) -> Self {
        self.model.outside.is_demo = true;
        self.model.world.program = Err(Error::Refused("the demo has nothing to clean up".into()));
        Self { is_demo: true, ..self }
    }

    /// Has clean-up scripts run this repobs, for a window that runs inside another program.
    pub fn with_program(mut self, program: PathBuf) -> Self {
        self.model.world.program = Ok(program);
        self
    }

    /// Starts minimised, or in the tray if that is on.
    pub fn in_background(mut self) -> Self {
        self.model.outside.tray.start_in_background(&mut self.model.link);
        self
    }
}
