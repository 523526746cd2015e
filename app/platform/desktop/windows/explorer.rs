//! Opens a folder in the file manager.

#![expect(clippy::disallowed_methods, reason = "the one place that asks Windows to open a path")]

use std::path::{Path, PathBuf};

use windows::Win32::System::Com::{COINIT_APARTMENTTHREADED, CoInitializeEx, CoUninitialize};
use windows::Win32::UI::Shell::{
    SEE_MASK_FLAG_NO_UI, SEE_MASK_NOASYNC, SHELLEXECUTEINFOW, ShellExecuteExW,
};
use windows::Win32::UI::WindowsAndMessaging::SW_SHOWNORMAL;
use windows::core::{HSTRING, PCWSTR, w};

pub fn show_folder(folder: &Path) -> Result<(), String> {
    // The last backslash keeps Windows from running `work.cmd` in place of opening `work`.
    let path = HSTRING::from(folder.components().collect::<PathBuf>().join("").as_path());
    let mut request = SHELLEXECUTEINFOW {
        cbSize: size_of::<SHELLEXECUTEINFOW>() as u32,
        fMask: SEE_MASK_NOASYNC | SEE_MASK_FLAG_NO_UI,
        lpVerb: w!("open"),
        lpFile: PCWSTR(path.as_ptr()),
        nShow: SW_SHOWNORMAL.0,
        ..Default::default()
    };
    // SAFETY: the strings outlive the call, and COM is left as it was found.
    let outcome = unsafe {
        let has_com = CoInitializeEx(None, COINIT_APARTMENTTHREADED).is_ok();
        let outcome = ShellExecuteExW(&mut request).map_err(|error| error.message());
        if has_com {
            CoUninitialize();
        }
        outcome
    };
    outcome.map_err(|cause| format!("The file manager did not open: {cause}"))
}
