//! Builds libsmemfix for the LLVM that `LLVM_CONFIG` names, or takes the archive in `SMEMFIX_ARCHIVE`.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

fn output_of(command: &mut Command) -> String {
    let output = command
        .output()
        .unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let text = String::from_utf8_lossy(&output.stdout);
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success(),
        "{command:?} failed:\n{text}{errors}"
    );
    text.trim().to_owned()
}

fn ask_llvm(arguments: &[&str]) -> String {
    let program = env::var_os("LLVM_CONFIG").unwrap_or_else(|| "llvm-config".into());
    output_of(Command::new(program).args(arguments))
}

fn build_archive() -> PathBuf {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let build = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    println!("cargo:rerun-if-changed={}", source.join("pass").display());
    output_of(
        Command::new("cmake")
            .arg("-S")
            .arg(&source)
            .arg("-B")
            .arg(&build)
            .arg(format!(
                "-DSMEMFIX_LLVM_CONFIG={}/llvm-config",
                ask_llvm(&["--bindir"])
            ))
            .arg("-DSMEMFIX_TOOLS=OFF"),
    );
    let jobs = env::var("NUM_JOBS").unwrap_or_else(|_| "1".to_owned());
    output_of(Command::new("cmake").arg("--build").arg(&build).args([
        "--target",
        "smemfix_static",
        "--parallel",
        &jobs,
    ]));
    build.join("lib/libsmemfix.a")
}

fn link_archive(path: &Path) {
    let folder = path.parent().expect("an archive is in a folder");
    let name = path.file_name().expect("an archive has a name");
    println!("cargo:rustc-link-search=native={}", folder.display());
    println!(
        "cargo:rustc-link-lib=static:-bundle,+verbatim={}",
        name.to_string_lossy()
    );
}

fn main() {
    println!("cargo:rerun-if-env-changed=LLVM_CONFIG");
    println!("cargo:rerun-if-env-changed=SMEMFIX_ARCHIVE");
    link_archive(&env::var_os("SMEMFIX_ARCHIVE").map_or_else(build_archive, PathBuf::from));
    if env::var_os("CARGO_FEATURE_LINK_LLVM").is_some() {
        for path in
            ask_llvm(&["--link-static", "--libfiles", "irreader", "target"]).split_whitespace()
        {
            link_archive(Path::new(path));
        }
    }
    println!("cargo:rustc-link-lib=stdc++");
}
