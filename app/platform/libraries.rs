//! Finds out which of the system libraries that the window loads on Linux are missing.
//!
//! The windowing crates load them at run time, and on failure panic or give an error that does not
//! name the library.

/// A library's file name, and the Debian package that holds it.
type Library = (&'static str, &'static str);

/// The libraries that a window needs under X11.
const X11: &[Library] = &[
    ("libX11.so.6", "libx11-6"),
    ("libX11-xcb.so.1", "libx11-xcb1"),
    ("libXcursor.so.1", "libxcursor1"),
    ("libXi.so.6", "libxi6"),
    ("libxkbcommon.so.0", "libxkbcommon0"),
    ("libxkbcommon-x11.so.0", "libxkbcommon-x11-0"),
    ("libGL.so.1", "libgl1"),
];

/// The libraries that a window needs under Wayland.
const WAYLAND: &[Library] = &[
    ("libwayland-client.so.0", "libwayland-client0"),
    ("libwayland-egl.so.1", "libwayland-egl1"),
    ("libxkbcommon.so.0", "libxkbcommon0"),
    ("libEGL.so.1", "libegl1"),
];

/// Returns a paragraph that names the missing libraries and their packages, if any are missing.
pub fn describe_missing() -> Option<String> {
    let (files, packages): (Vec<&str>, Vec<&str>) =
        needed().iter().copied().filter(|(file, _)| is_missing(file)).unzip();
    (!files.is_empty()).then(|| {
        format!(
            "This system lacks {}. On Debian or Ubuntu, run `sudo apt install {}`.",
            files.join(", "),
            packages.join(" ")
        )
    })
}

/// The libraries for the display system that winit chooses, which is Wayland where both are there.
fn needed() -> &'static [Library] {
    let is_set = |name: &str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    if is_set("WAYLAND_DISPLAY") || is_set("WAYLAND_SOCKET") {
        WAYLAND
    } else if is_set("DISPLAY") {
        X11
    } else {
        &[]
    }
}

/// Whether the library with this file name cannot be loaded.
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "loading a library runs its initialisers")]
fn is_missing(file: &str) -> bool {
    // SAFETY: the window loads these same libraries. None is unloaded, so no finaliser runs.
    let loaded = unsafe { libloading::Library::new(file) };
    loaded.map(std::mem::forget).is_err()
}

#[cfg(not(target_os = "linux"))]
fn is_missing(_file: &str) -> bool {
    false
}
