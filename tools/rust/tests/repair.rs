use smemfix::{Error, Module, Severity};
use std::ffi::{c_char, c_void, CStr};
use std::ptr;

type Ref = *mut c_void;

extern "C" {
    fn LLVMContextCreate() -> Ref;
    fn LLVMCreateMemoryBufferWithMemoryRangeCopy(
        text: *const u8,
        size: usize,
        name: *const c_char,
    ) -> Ref;
    fn LLVMParseIRInContext(context: Ref, buffer: Ref, module: *mut Ref, error: *mut Ref) -> i32;
    fn LLVMPrintModuleToString(module: Ref) -> *const c_char;
}

const SIZED: &str = r#"
target triple = "nvptx64-nvidia-cuda"
@dyn = external addrspace(3) global i128
define void @kernel() {
  store i128 0, i128 addrspace(3)* @dyn
  ret void
}"#;

fn parse() -> Ref {
    let mut module = ptr::null_mut();
    unsafe {
        let buffer =
            LLVMCreateMemoryBufferWithMemoryRangeCopy(SIZED.as_ptr(), SIZED.len(), c"".as_ptr());
        assert_eq!(
            LLVMParseIRInContext(LLVMContextCreate(), buffer, &mut module, ptr::null_mut()),
            0
        );
    }
    module
}

#[test]
fn repairs_the_sized_extern() {
    let raw = parse();
    let mut module = unsafe { Module::from_raw(raw) };
    let before = module.check("").unwrap();
    assert!(before.has_errors() && !before.changed);
    assert_eq!(
        (&*before.findings[0].symbol, &*before.findings[0].function),
        ("dyn", "kernel")
    );
    let shown = before.findings[0].to_string();
    assert!(shown.contains("[sized-extern]\n  note: writes past them"));
    assert!(shown.ends_with("which 'smemfix fix' provides"));

    let report = module.fix("").unwrap();
    assert!(report.changed && report.findings[0].repaired);
    assert_eq!(report.findings[0].severity, Severity::Note);
    assert_eq!(module.fix("").unwrap().findings, []);
    let text = unsafe { CStr::from_ptr(LLVMPrintModuleToString(raw)) };
    assert!(text.to_string_lossy().contains("global [0 x i8], align 16"));
}

#[test]
fn takes_options() {
    let mut module = unsafe { Module::from_raw(parse()) };
    assert!(!module.fix("keep=dyn").unwrap().changed);
    assert_eq!(
        module.fix("bogus"),
        Err(Error::BadOption("unknown option 'bogus'".to_owned()))
    );
}
