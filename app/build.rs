//! Embeds the icon, version information and manifest in `repobs.exe`.

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=assets/repobs.ico");
    println!("cargo::rerun-if-changed=assets/repobs.manifest");
    if std::env::var("CARGO_CFG_TARGET_OS").as_deref() != Ok("windows") {
        return Ok(());
    }
    winresource::WindowsResource::new()
        .set_icon("assets/repobs.ico")
        .set_manifest_file("assets/repobs.manifest")
        .set("FileDescription", "repobs")
        .set("OriginalFilename", "repobs.exe")
        .set("LegalCopyright", "MIT licence")
        .compile()
}
